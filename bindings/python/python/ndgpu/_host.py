"""Work that belongs on the host, and so is one call to NumPy: text, and questions about dtypes."""

from collections.abc import Iterable
from typing import Any

import numpy

from ndgpu._arguments import ArrayLike, DTypeLike
from ndgpu._conversion import asnumpy, upload
from ndgpu._ndgpu import Array, Device, Scalar, __version__, devices
from ndgpu._scalars import on_host

__all__ = [
    "array2string",
    "array_repr",
    "array_str",
    "common_type",
    "format_float_positional",
    "format_float_scientific",
    "fromiter",
    "fromstring",
    "min_scalar_type",
    "mintypecode",
    "show_config",
    "show_runtime",
]


def for_numpy(value: Any) -> Any:
    """The value, with copies on the host in place of our arrays, inside plain lists, tuples and dicts too."""
    if isinstance(value, Array):
        return on_host(value) if isinstance(value, Scalar) else asnumpy(value)
    if type(value) in (list, tuple):
        return type(value)(map(for_numpy, value))
    return {key: for_numpy(item) for key, item in value.items()} if type(value) is dict else value


def _stand_in(x: Any) -> Any:
    """A host array of the same dtype, which costs no transfer."""
    return numpy.empty(0, x.dtype) if isinstance(x, Array) else x


def array2string(a: ArrayLike, *arguments: Any, **options: Any) -> str:
    """The array as text, with all of NumPy's options."""
    return str(numpy.array2string(asnumpy(a), *arguments, **options))


def array_repr(arr: ArrayLike, *arguments: Any, **options: Any) -> str:
    """`repr(arr)`, with a width and a precision of one's choice."""
    return numpy.array_repr(asnumpy(arr), *arguments, **options)


def array_str(a: ArrayLike, *arguments: Any, **options: Any) -> str:
    """`str(a)`, with a width and a precision of one's choice."""
    return numpy.array_str(asnumpy(a), *arguments, **options)


def format_float_positional(x: Any, *arguments: Any, **options: Any) -> str:
    """A number as text with no exponent, by default with the fewest digits that identify it."""
    return numpy.format_float_positional(for_numpy(x[()] if isinstance(x, Array) else x), *arguments, **options)


def format_float_scientific(x: Any, *arguments: Any, **options: Any) -> str:
    """A number as text with an exponent, by default with the fewest digits that identify it."""
    return numpy.format_float_scientific(for_numpy(x[()] if isinstance(x, Array) else x), *arguments, **options)


def fromiter(iter: Iterable[Any], dtype: DTypeLike, count: int = -1, *, device: Device | None = None) -> Array:
    """An array of an iterable's items, or of its first `count`."""
    return upload(numpy.fromiter(map(for_numpy, iter), dtype, count), device)


def fromstring(
    string: str | bytes, dtype: DTypeLike = float, count: int = -1, *, sep: str, device: Device | None = None
) -> Array:
    """A vector of the numbers in a text, which `sep` separates."""
    return upload(numpy.fromstring(string, dtype, count, sep=sep), device)


def common_type(*arrays: ArrayLike) -> Any:
    """The floating-point scalar type that holds the elements of all the arrays."""
    return numpy.common_type(*map(_stand_in, arrays))


def min_scalar_type(a: ArrayLike, /) -> numpy.dtype[Any]:
    """The smallest dtype that holds a number. For an array with axes, it is the array's own."""
    return numpy.min_scalar_type(_stand_in(a) if getattr(a, "ndim", 0) else for_numpy(a))


def mintypecode(typechars: Iterable[Any], typeset: str = "GDFgdf", default: str = "d") -> str:
    """The character of the smallest type in `typeset` to which all of these types or arrays cast safely."""
    return numpy.mintypecode([_stand_in(item) for item in typechars], typeset, default)


def show_config() -> None:
    """Prints the versions of ndgpu and NumPy, and the adapters that there are."""
    print(f"ndgpu {__version__}, with NumPy {numpy.__version__}")
    for info in devices():
        print(f"{info.backend}: {info.name} ({info.kind}, {info.driver})")


show_runtime = show_config
