"""What makes a `Scalar` a value: whatever is made from one is another scalar, or an array of its own."""

import copy
import dataclasses
import math
import numbers
import operator
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, cast

import numpy

from ndgpu import _ndgpu
from ndgpu._arguments import WEAK, DTypeLike
from ndgpu._conversion import asarray, asnumpy
from ndgpu._ndgpu import Array, Device, Scalar


def isscalar(x: Any, /) -> bool:
    """Whether it is a scalar: Python's, NumPy's or ndgpu's. An array of rank 0 is not."""
    return isinstance(x, Scalar) or numpy.isscalar(x)


def computed(result: Array) -> Array:
    """A result for which NumPy has a scalar if its rank is 0."""
    return _ndgpu.scalar(result) if type(result) is Array and not result.ndim else result


def viewing(view: Callable[..., Array], x: Any, *arguments: Any) -> Array:
    """`view(x, *arguments)`. For a scalar, that is a scalar again or a view of a copy."""
    if not isinstance(x, Scalar | numpy.generic):
        return view(x, *arguments)
    result = view(asarray(x), *arguments)
    return result if result.ndim else _ndgpu.scalar(result, isinstance(x, WEAK))


def on_host(x: Scalar) -> Any:
    """The scalar that NumPy would have in its place."""
    return x._item() if isinstance(x, WEAK) else asnumpy(x)[()]


def snapshot(result: Any) -> Any:
    """`result` with the present values of the scalars in it. If there are none, it is the same object."""
    if isinstance(result, Scalar):
        return result.copy()
    if isinstance(result, dict):
        parts = dict(result)
    elif isinstance(result, tuple | list):
        parts = dict(enumerate(result))
    elif dataclasses.is_dataclass(result) and not isinstance(result, type):
        parts = {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
    else:
        parts = dict(vars(result)) if isinstance(result, SimpleNamespace) else {}
    copies = {key: snapshot(part) for key, part in parts.items()}
    if all(copies[key] is part for key, part in parts.items()):
        return result
    if isinstance(result, tuple):
        return getattr(result, "_make", type(result))(copies.values())
    rebuilt = copy.copy(result)
    put: Any = operator.setitem if isinstance(result, dict | list) else object.__setattr__
    for key, part in copies.items():
        put(rebuilt, key, part)
    return rebuilt


class ScalarMethods:
    """Where a scalar's methods differ from an array's."""

    def _rebind(self: Any, other: Any, /) -> Any:
        self._ensure_can_rebind()
        # Python then falls back on the plain operator.
        return NotImplemented

    __iadd__ = __isub__ = __itruediv__ = __ifloordiv__ = __imod__ = __ipow__ = _rebind
    __iand__ = __ior__ = __ixor__ = __ilshift__ = __irshift__ = __imatmul__ = _rebind

    def __imul__(self: Any, other: Any, /) -> Any:
        self._ensure_can_rebind()
        # Python's own fallback would not let a list be repeated.
        return self * other

    def __hash__(self: Any) -> int:
        if cast(Scalar, self)._is_recorded:
            raise TypeError("a scalar that a replay overwrites is unhashable; use its copy()")
        # Python hashes a NaN by its address, which differs at each read.
        value = on_host(cast(Scalar, self))
        return hash(value) if value == value else 0

    def __setitem__(self: Any, index: Any, value: Any, /) -> None:
        raise TypeError("a scalar does not support item assignment; ndgpu.array(scalar) gives an array that does")

    def __divmod__(self: Any, other: Any, /) -> Any:
        return self // other, self % other

    def __rdivmod__(self: Any, other: Any, /) -> Any:
        return other // self, other % self

    @property
    def T(self: Any) -> Any:
        """The scalar itself."""
        return self

    def copy(self: Any, order: str = "C") -> Array:
        """Its value, which stays as it is when a recording that made the scalar is replayed."""
        return _ndgpu.scalar(self, isinstance(self, WEAK))

    def __copy__(self: Any) -> Any:
        return self.copy()

    def __deepcopy__(self: Any, memo: Any) -> Any:
        return self.copy()

    def astype(self: Any, dtype: DTypeLike, *arguments: Any, **options: Any) -> Array:
        """The scalar cast to a dtype."""
        return _ndgpu.scalar(asarray(self).astype(dtype, *arguments, **options))

    def conj(self: Any) -> Array:
        """The complex conjugate."""
        return _ndgpu.scalar(_ndgpu.UFUNCS["conj"](self), isinstance(self, WEAK))

    conjugate = conj

    def to_device(self: Any, device: Device, /, *, stream: None = None) -> Array:
        """The scalar on a device."""
        return _ndgpu.scalar(asarray(self).to_device(device, stream=stream), isinstance(self, WEAK))

    def is_integer(self: Any) -> bool:
        """Whether it is a whole number."""
        return float(self).is_integer()

    def as_integer_ratio(self: Any) -> tuple[int, int]:
        """The numerator and denominator of its exact value."""
        numerator, denominator = self._item().as_integer_ratio()
        return numerator, denominator

    def __trunc__(self: Any) -> int:
        return int(self)

    def __floor__(self: Any) -> int:
        whole: int = math.floor(self._item())
        return whole

    def __ceil__(self: Any) -> int:
        whole: int = math.ceil(self._item())
        return whole

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        return round(self._item(), ndigits) if ndigits is None or isinstance(self, WEAK) else self.round(ndigits)

    def __repr__(self: Any) -> str:
        return repr(on_host(self))


class IntegerMethods:
    """What `numbers.Integral` asks for besides."""

    @property
    def numerator(self: Any) -> int:
        """Its value."""
        return int(self)

    @property
    def denominator(self: Any) -> int:
        """One."""
        return 1


def register_as_numbers() -> None:
    """Other libraries then take them for numbers and not for containers, as they do NumPy's."""
    for name in ("__iter__", "__len__"):
        setattr(Scalar, name, None)
    numbers.Integral.register(_ndgpu.IntegerScalar)
    for real in (_ndgpu.FloatScalar, _ndgpu.WeakFloat):
        numbers.Real.register(real)
    for kind in (_ndgpu.ComplexScalar, _ndgpu.WeakComplex):
        numbers.Complex.register(kind)
