"""Elementwise functions that take more than operands, and the rest of NumPy's ufunc interface."""

import inspect
import math
import operator
from typing import Any

import numpy
from numpy.typing import NDArray

from ndgpu import _ndgpu
from ndgpu._arguments import WEAK, ArrayLike, Axes, DTypeLike, destination, lacking
from ndgpu._conversion import asarray, asnumpy, together
from ndgpu._dtypes import result_type
from ndgpu._generated import functions
from ndgpu._generated import ufunc as methods
from ndgpu._ndgpu import UFUNCS, Array, Description, Expr, ufunc
from ndgpu._scalars import viewing
from ndgpu._shaping import store_where

_REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "fmax": "nanmax",
    "fmin": "nanmin",
    "logical_and": "all",
    "logical_or": "any",
}


def _only_axis(x: Array, axis: Any) -> int:
    axes = range(max(x.ndim, 1)) if axis is None else axis if isinstance(axis, tuple) else [axis]
    if len(axes) != 1:
        raise ValueError(f"accumulate and reduceat take one axis, not {len(axes)}")
    return operator.index(axes[0])


def _only_output(out: Any) -> Any:
    return out[0] if isinstance(out, tuple) and len(out) == 1 else out


class UfuncMethods:
    """What `ufunc` gets from Python."""

    def _call_with_options(
        self: Any,
        operands: tuple[Any, ...],
        out: Any,
        *,
        where: ArrayLike = True,
        dtype: DTypeLike = None,
        casting: Any = "same_kind",
        order: str = "K",
        subok: bool = True,
    ) -> Any:
        name = self.__name__
        if len(operands) == self.nin + 1 and out is None:
            operands, out = operands[:-1], operands[-1]
        if len(operands) != self.nin:
            raise TypeError(f"{name} takes {self.nin} operands, but {len(operands)} were given")
        out = _only_output(out)
        if dtype is not None:
            arrays = zip(operands, together(*operands), strict=True)
            operands = tuple(
                asarray(given, dtype, device=x.device)
                if type(given) in (bool, int, float, complex, *WEAK) and result_type(given, dtype) == dtype
                else x.astype(dtype, casting=casting, copy=False)
                for given, x in arrays
            )
        result = self(*operands)
        if out is None:
            # NumPy leaves the elements outside `where` unspecified.
            return asarray(result, order=order) if type(result) is Array else result
        if not numpy.can_cast(result.dtype, destination(name, out).dtype, casting):
            raise TypeError(f"{name}: cannot store a {result.dtype} result in a {out.dtype} array")
        if where is True:
            out[...] = result[...]
        else:
            store_where(out, result.astype(out.dtype), where)
        return out

    def reduce(self: Any, x: ArrayLike, /, axis: Axes = 0, **options: Any) -> Array:
        """The reduction that this function stands for, such as `sum` for `add`."""
        if self.__name__ not in _REDUCTIONS:
            raise TypeError(lacking(f"{self.__name__}.reduce"))
        given = {name: value for name, value in options.items() if value is not None}
        result: Array = getattr(functions, _REDUCTIONS[self.__name__])(x, axis, **given)
        return result

    def accumulate(self: Any, x: ArrayLike, /, axis: int | None = 0, dtype: DTypeLike = None, out: Any = None) -> Array:
        """The running results along an axis, such as `cumsum` for `add`."""
        x = asarray(x)
        return methods.accumulate(self.__name__, x, _only_axis(x, axis), dtype, _only_output(out))

    def reduceat(
        self: Any, x: ArrayLike, /, indices: ArrayLike, axis: int | None = 0, dtype: DTypeLike = None, out: Any = None
    ) -> Array:
        """The reductions of the slices from each of `indices` to the next, and from the last to the end."""
        x, indices = together(x, indices)
        return methods.reduceat(self.__name__, x, indices, _only_axis(x, axis), dtype, _only_output(out))

    def at(self: Any, a: Array | NDArray[Any], indices: Any, b: ArrayLike = None, /) -> None:
        """Applies it in place to `a[indices]`, with `b` if it takes two operands. A repeated index counts again."""
        if isinstance(a, numpy.ndarray):
            # NumPy hands over its own array if the indices or the values are ours.
            ours = together(a, *[x for x in (indices, b) if isinstance(x, Array)])[0]
            self.at(ours, indices, b)
            a[...] = asnumpy(ours)
        else:
            _ndgpu.update_at(self.__name__, destination(f"{self.__name__}.at", a), indices, b)

    def outer(self: Any, a: ArrayLike, b: ArrayLike, /, **options: Any) -> Array:
        """The function of each element of `a` with each of `b`."""
        a, b = together(a, b)
        result: Array = self(a[(..., *[None] * b.ndim)], b, **options)
        return result

    def __repr__(self: Any) -> str:
        return f"<ndgpu.ufunc {self.__name__!r}>"

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return ufunc_named, (self.__name__,)


def ufunc_named(name: str) -> ufunc:
    return UFUNCS[name]


def describe_ufuncs() -> None:
    """Gives each the signature that `help` and `inspect` show."""
    for function in UFUNCS.values():
        names = ["x"] if function.nin == 1 else [f"x{number + 1}" for number in range(function.nin)]
        operands = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in names]
        defaults = {"out": None, "where": True, "dtype": None, "casting": "same_kind"}
        options = [inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=defaults[key]) for key in defaults]
        function.__signature__ = inspect.Signature(operands + options)


def where(condition: ArrayLike, x1: ArrayLike = None, x2: ArrayLike = None, /) -> Any:
    """`x1` where the condition holds, and `x2` elsewhere. With only a condition, it is `nonzero`."""
    if x1 is None and x2 is None:
        return functions.nonzero(condition)
    if x1 is None or x2 is None:
        raise ValueError("where: give both of x1 and x2, or neither")
    chosen = UFUNCS["where"](condition, x1, x2)
    # NumPy's is no ufunc, and gives no scalar.
    return asarray(chosen) if isinstance(chosen, Array) else chosen


def clip(
    x: ArrayLike,
    /,
    min: ArrayLike = None,
    max: ArrayLike = None,
    out: Array | None = None,
    *,
    a_min: ArrayLike = None,
    a_max: ArrayLike = None,
) -> Any:
    """`x` limited to the range from `min` to `max`, either of which may be `None`."""
    low, high = a_min if min is None else min, a_max if max is None else max
    if isinstance(x, Array) and x.dtype.kind in "iu":
        # As in NumPy, a Python integer beyond the dtype's range is no bound at all.
        limits = numpy.iinfo(x.dtype)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    if low is None and high is None:
        # The greater of a number and itself is a copy, of any dtype.
        return UFUNCS["maximum"](x, x, out=out)
    if low is None or high is None:
        return UFUNCS["minimum"](x, high, out=out) if low is None else UFUNCS["maximum"](x, low, out=out)
    return UFUNCS["clip"](x, low, high, out=out)


def round(x: ArrayLike, /, decimals: int = 0, out: Array | None = None) -> Any:
    """`x` rounded to this many decimal places, and halves to the even neighbour."""
    # The ufunc also takes an expression.
    return UFUNCS["round"](x, out=out) if decimals == 0 else functions.around(x, decimals, out)


def _refuse_traps(operation: str, settings: dict[str, Any]) -> None:
    for kind, action in settings.items():
        if action in ("raise", "call", "print", "log"):
            raise ValueError(
                f"{operation}: ndgpu cannot {action} on {kind} errors, since a device doesn't report them; "
                "test the result with isfinite"
            )


class errstate(numpy.errstate):
    """NumPy's `errstate`, for the settings that a device can keep to: it never raises or calls on an overflow."""

    __slots__ = ()

    def __init__(self, **settings: Any) -> None:
        _refuse_traps("errstate", settings)
        super().__init__(**settings)


def seterr(all: Any = None, divide: Any = None, over: Any = None, under: Any = None, invalid: Any = None) -> Any:
    """NumPy's `seterr`, for the settings that `errstate` takes. It gives the former ones."""
    settings = {"all": all, "divide": divide, "over": over, "under": under, "invalid": invalid}
    _refuse_traps("seterr", settings)
    return numpy.seterr(**settings)


def _part(name: str, x: ArrayLike) -> Any:
    if type(x) in (bool, int, float, complex):
        return getattr(x, name)
    return UFUNCS[name](x) if isinstance(x, Expr | Description) else viewing(getattr(_ndgpu, name), x)


def real(x: ArrayLike, /) -> Any:
    """A view of the real parts."""
    return _part("real", x)


def imag(x: ArrayLike, /) -> Any:
    """A view of the imaginary parts, or read-only zeros if `x` is not complex."""
    return _part("imag", x)


def angle(x: ArrayLike, /, deg: bool = False) -> Any:
    """The argument of complex `x`, in radians or in degrees."""
    radians = UFUNCS["atan2"](imag(x), real(x))
    return radians * (180 / math.pi) if deg else radians
