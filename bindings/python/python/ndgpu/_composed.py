"""NumPy's ufuncs that are no operation of the engine, but a formula of several."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ndgpu._arguments import ArrayLike, Axes, DTypeLike, destination, lacking
from ndgpu._conversion import asarray
from ndgpu._elementwise import UfuncMethods
from ndgpu._generated import functions
from ndgpu._ndgpu import UFUNCS, Array
from ndgpu._scalars import computed
from ndgpu._shaping import copyto

__all__ = [
    "bitwise_count",
    "deg2rad",
    "degrees",
    "divmod",
    "fabs",
    "float_power",
    "frexp",
    "gcd",
    "heaviside",
    "lcm",
    "ldexp",
    "logaddexp2",
    "modf",
    "rad2deg",
    "radians",
    "rint",
    "spacing",
]


class ComposedUfunc:
    """Gives an elementwise function the interface of a ufunc. One with an `identity` is associative, and can reduce."""

    def __init__(self, function: Callable[..., Any], nout: int = 1, identity: float | None = None) -> None:
        self._function, self.nout, self.identity = function, nout, identity
        self.__name__, self.__doc__ = function.__name__.lstrip("_"), function.__doc__
        self.nin = len(inspect.signature(function).parameters)

    def __call__(
        self, *operands: Any, out: Any = None, where: Any = True, dtype: DTypeLike = None, casting: Any = "same_kind"
    ) -> Any:
        name, extra = self.__name__, operands[self.nin :]
        if len(operands) < self.nin or len(extra) > (self.nout if out is None else 0):
            raise TypeError(f"{name} takes {self.nin} operands, but {len(operands)} were given")
        operands = operands[: self.nin]
        outputs = (extra + (None,) * self.nout)[: self.nout] if out is None else out if type(out) is tuple else (out,)
        if len(outputs) != self.nout:
            raise ValueError(f"{name}: out must be a tuple of {self.nout} arrays")
        # The first operand sets the dtype of `ldexp`, and `bitwise_count` has only one.
        cast = {"ldexp": 1, "bitwise_count": 0}.get(name, self.nin) if dtype is not None else 0
        operands = tuple(_cast(x, dtype, casting) if place < cast else x for place, x in enumerate(operands))
        results = self._function(*operands)
        results = [results] if self.nout == 1 else list(results)
        for place, target in enumerate(outputs):
            if target is not None:
                copyto(destination(name, target), results[place], casting, where)
                results[place] = target
        return results[0] if self.nout == 1 else tuple(results)

    outer = UfuncMethods.outer

    def _foldable(self, method: str, x: ArrayLike, dtype: DTypeLike) -> Array:
        if self.identity is None:
            raise TypeError(lacking(f"{self.__name__}.{method}"))
        x = asarray(x, dtype)
        return asarray(x, self(x, x).dtype)

    def reduce(
        self,
        x: ArrayLike,
        /,
        axis: Axes = 0,
        dtype: DTypeLike = None,
        out: Array | None = None,
        keepdims: bool = False,
        initial: ArrayLike = None,
        where: ArrayLike = True,
    ) -> Any:
        """The function of all the elements along these axes, taken as a tree of pairs."""
        x = self._foldable("reduce", x, dtype)
        axes = normalize_axis_tuple(range(x.ndim) if axis is None or not x.ndim else axis, x.ndim)  # type: ignore[arg-type]
        x = x if where is True else UFUNCS["where"](where, x, self.identity)
        for along in axes:
            x = functions.moveaxis(x, along, 0)
            x = x if len(x) else functions.full_like(x, self.identity, shape=(1, *x.shape[1:]))
            while (half := len(x) // 2) > 0:
                paired = self(x[:half], x[half : 2 * half])
                x = functions.concat([paired, x[2 * half :]])
            x = functions.moveaxis(x, 0, along)
        x = self(x, asarray(self.identity if initial is None else initial, x.dtype, device=x.device))
        return _stored(x if keepdims else functions.squeeze(x, axes), out)

    def accumulate(self, x: ArrayLike, /, axis: int = 0, dtype: DTypeLike = None, out: Array | None = None) -> Any:
        """The running values of the function along an axis."""
        x = self._foldable("accumulate", x, dtype).copy()
        line, reach = functions.moveaxis(x, normalize_axis_index(axis, x.ndim), 0), 1
        while reach < len(line):
            line[reach:] = self(line[:-reach], line[reach:])
            reach *= 2
        return _stored(x, out)

    def __repr__(self) -> str:
        return f"<ndgpu.ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__


def _cast(x: ArrayLike, dtype: DTypeLike, casting: Any) -> Array:
    is_weak = type(x) in (bool, int, float, complex) and numpy.result_type(x, dtype) == dtype
    return asarray(x, dtype) if is_weak else asarray(x).astype(dtype, casting=casting, copy=False)


def _stored(result: Array, out: Array | None) -> Array:
    if out is None:
        return computed(result)
    copyto(out, result, "unsafe")
    return out


def _as_float(x: ArrayLike) -> Any:
    """An array in the smallest float that holds it. Anything else, such as an expression, is left as it is."""
    if not isinstance(x, Array | numpy.ndarray | numpy.generic | list | tuple | int):
        return x
    x = x if isinstance(x, Array) else asarray(x)
    return x if x.dtype.kind in "fc" else x.astype(numpy.promote_types(x.dtype, "f2"))


def _rint(x: ArrayLike) -> Any:
    """`x` rounded to the nearest whole number, as a float."""
    return UFUNCS["round"](_as_float(x))


def _fabs(x: ArrayLike) -> Any:
    """The absolute value of real `x`, as a float."""
    return UFUNCS["copysign"](x, True)


def _radians(x: ArrayLike) -> Any:
    """Degrees as radians."""
    return UFUNCS["multiply"](x, math.pi / 180)


def _degrees(x: ArrayLike) -> Any:
    """Radians as degrees."""
    return UFUNCS["multiply"](x, 180 / math.pi)


def _divmod(x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array]:
    """`floor_divide` and `remainder`."""
    return UFUNCS["floor_divide"](x1, x2), UFUNCS["remainder"](x1, x2)


bitwise_count = ComposedUfunc(functions.bitwise_count)
degrees = rad2deg = ComposedUfunc(_degrees)
divmod = ComposedUfunc(_divmod, nout=2)
fabs = ComposedUfunc(_fabs)
float_power = ComposedUfunc(functions.float_power)
frexp = ComposedUfunc(functions.frexp, nout=2)
gcd = ComposedUfunc(functions.gcd, identity=0)
heaviside = ComposedUfunc(functions.heaviside)
lcm = ComposedUfunc(functions.lcm, identity=1)
ldexp = ComposedUfunc(functions.ldexp)
logaddexp2 = ComposedUfunc(functions.logaddexp2, identity=-math.inf)
modf = ComposedUfunc(functions.modf, nout=2)
radians = deg2rad = ComposedUfunc(_radians)
rint = ComposedUfunc(_rint)
spacing = ComposedUfunc(functions.spacing)
