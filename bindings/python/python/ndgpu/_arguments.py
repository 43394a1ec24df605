"""The forms that NumPy's arguments take, reduced to the one that the engine takes."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

from ndgpu._ndgpu import Array, WeakComplex, WeakFloat

# An array, or whatever `asarray` takes.
ArrayLike: TypeAlias = Any
DTypeLike: TypeAlias = Any
Ints: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = Ints | None
Number: TypeAlias = complex
# The scalars that stand for Python's numbers.
WEAK = (WeakFloat, WeakComplex)


def integers(value: Any) -> list[int]:
    """One integer or several, as a list."""
    if isinstance(value, Iterable) and getattr(value, "ndim", None) != 0:
        return [operator.index(item) for item in value]
    return [operator.index(value)]


def axis_list(axis: Axes) -> list[int] | None:
    return None if axis is None else integers(axis)


def count(operation: str, value: SupportsIndex) -> int:
    if (number := operator.index(value)) < 0:
        raise ValueError(f"{operation}: a length or count cannot be negative, but {number} was given")
    return number


def counts(operation: str, value: Ints) -> list[int]:
    return [count(operation, item) for item in integers(value)]


def order_of(x: Array, order: str | None) -> Literal["C", "F"]:
    """Resolves the orders `A` and `K`, which follow the array's own."""
    match (order or "C").upper():
        case "C":
            return "C"
        case "F":
            return "F"
        case "A" | "K":
            is_c, is_fortran, _ = x._flags()
            return "F" if is_fortran and not is_c else "C"
    raise ValueError(f"order must be one of 'C', 'F', 'A' or 'K', not {order!r}")


def destination(operation: str, out: object) -> Array:
    if not isinstance(out, Array):
        raise TypeError(f"{operation}: out must be an ndgpu array, not {type(out).__name__}")
    return out


def lacking(name: str) -> str:
    return f"ndgpu has no {name}; copy the arrays to the host with numpy.asarray, and call NumPy's"
