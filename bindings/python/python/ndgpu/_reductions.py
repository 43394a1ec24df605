"""Reductions, running totals and histograms."""

from collections.abc import Sized
from typing import Any

import numpy

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike, Axes, DTypeLike, axis_list, count, deliver, destination
from ndgpu._conversion import asarray, beside
from ndgpu._ndgpu import UFUNCS, Array
from ndgpu._scalars import computed
from ndgpu._shaping import ndim


def _masked(x: ArrayLike, where: ArrayLike, identity: bool) -> ArrayLike:
    return x if where is True else UFUNCS["where"](where, asarray(x), identity)


def _dtype(x: ArrayLike) -> numpy.dtype[Any]:
    dtype: numpy.dtype[Any] = x.dtype if hasattr(x, "dtype") else asarray(x).dtype
    return dtype


def _accumulator(x: ArrayLike, dtype: DTypeLike, out: Array | None) -> DTypeLike:
    """As in NumPy, an `out` that is wider than `x` is not only filled but computed in."""
    if dtype is not None or out is None:
        return dtype
    return numpy.promote_types(_dtype(x), destination("reduction", out).dtype)


def _axes(x: ArrayLike, axis: Axes) -> list[int] | None:
    """NumPy's ufuncs let what has no axes be reduced along the first or the last."""
    return None if type(axis) is int and axis in (0, -1) and ndim(x) == 0 else axis_list(axis)


def _reduce(name: str, x: ArrayLike, axis: Axes, out: Array | None, keepdims: bool) -> Array:
    return deliver(name, _ndgpu.reduce(name, x, _axes(x, axis), keepdims), out, casts_freely=True)


def _total(
    name: str,
    x: ArrayLike,
    axis: Axes,
    dtype: DTypeLike,
    out: Array | None,
    keepdims: bool,
    initial: ArrayLike,
    where: ArrayLike,
) -> Array:
    is_sum = name.endswith("sum")
    x = _masked(x, where, not is_sum)
    if (dtype := _accumulator(x, dtype, out)) is None:
        total = _ndgpu.reduce(name, x, _axes(x, axis), keepdims)
    else:
        if name.startswith("nan"):
            x = _masked(x, ~UFUNCS["isnan"](x), not is_sum)
        total = (_ndgpu.sum_as if is_sum else _ndgpu.prod_as)(x, _axes(x, axis), keepdims, dtype)
    if initial is not None:
        total = UFUNCS["add" if is_sum else "multiply"](total, asarray(initial, total.dtype, device=total.device))
    return deliver(name, total, out, casts_freely=True)


def _cast(x: ArrayLike, dtype: DTypeLike) -> ArrayLike:
    return x if dtype is None or _dtype(x) == dtype else computed(asarray(x, dtype))


def _widened(x: ArrayLike, dtype: DTypeLike, out: Array | None) -> ArrayLike:
    """`x` in a dtype that holds it, and is as precise as `dtype` or else `out`. Integers are left to the engine."""
    wanted = _accumulator(x, dtype, out)
    return x if wanted is None or _dtype(x).kind in "biu" else _cast(x, numpy.promote_types(_dtype(x), wanted))


def _mean(name: str, x: ArrayLike, axis: Axes, dtype: DTypeLike, out: Array | None, keepdims: bool) -> Array:
    # With an integer dtype, NumPy truncates each element before it adds them.
    truncates = dtype is not None and numpy.dtype(dtype).kind in "biu"
    result = _ndgpu.reduce(name, _cast(x, dtype) if truncates else _widened(x, dtype, out), axis_list(axis), keepdims)
    return deliver(name, _cast(result, dtype), out, casts_freely=True)


def _spread(
    name: str, x: ArrayLike, axis: Axes, dtype: DTypeLike, out: Array | None, keepdims: bool, correction: float
) -> Array:
    result = _ndgpu.spread(name, _widened(x, dtype, out), axis_list(axis), keepdims, correction)
    return deliver(name, _cast(result, dtype), out, casts_freely=True)


def _correction(ddof: float, correction: float | None) -> float:
    if correction is not None and ddof != 0:
        raise ValueError("ddof and correction are the same thing; give only one")
    return ddof if correction is None else correction


def sum(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """The pairwise sum. Integers and bool are summed in 64 bits."""
    return _total("sum", x, axis, dtype, out, keepdims, initial, where)


def prod(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """The product, in the dtype that `sum` would give."""
    return _total("prod", x, axis, dtype, out, keepdims, initial, where)


def nansum(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """The sum of the elements that are not NaN."""
    return _total("nansum", x, axis, dtype, out, keepdims, initial, where)


def nanprod(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    """The product of the elements that are not NaN."""
    return _total("nanprod", x, axis, dtype, out, keepdims, initial, where)


def mean(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The mean: float64 for integers and bool."""
    return _mean("mean", x, axis, dtype, out, keepdims)


def nanmean(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The mean of the elements that are not NaN."""
    return _mean("nanmean", x, axis, dtype, out, keepdims)


def var(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float | None = None,
) -> Array:
    """The variance: the sum of squared distances from the mean, over the count less `ddof`."""
    return _spread("var", x, axis, dtype, out, keepdims, _correction(ddof, correction))


def std(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float | None = None,
) -> Array:
    """The standard deviation: the square root of `var`."""
    return _spread("std", x, axis, dtype, out, keepdims, _correction(ddof, correction))


def nanvar(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float | None = None,
) -> Array:
    """The variance of the elements that are not NaN."""
    return _spread("nanvar", x, axis, dtype, out, keepdims, _correction(ddof, correction))


def nanstd(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float | None = None,
) -> Array:
    """The standard deviation of the elements that are not NaN."""
    return _spread("nanstd", x, axis, dtype, out, keepdims, _correction(ddof, correction))


def min(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The least element, or NaN if there is one."""
    return _reduce("min", x, axis, out, keepdims)


def max(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The greatest element, or NaN if there is one."""
    return _reduce("max", x, axis, out, keepdims)


def nanmin(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The least element that is not NaN."""
    return _reduce("nanmin", x, axis, out, keepdims)


def nanmax(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The greatest element that is not NaN."""
    return _reduce("nanmax", x, axis, out, keepdims)


def any(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Whether any element is nonzero."""
    return _reduce("any", x, axis, out, keepdims)


def all(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Whether every element is nonzero."""
    return _reduce("all", x, axis, out, keepdims)


def argmin(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The index of the first NaN, or else of the first least element."""
    return _reduce("argmin", x, axis, out, keepdims)


def argmax(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The index of the first NaN, or else of the first greatest element."""
    return _reduce("argmax", x, axis, out, keepdims)


def nanargmin(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The index of the first least element that is not NaN."""
    return _reduce("nanargmin", x, axis, out, keepdims)


def nanargmax(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The index of the first greatest element that is not NaN."""
    return _reduce("nanargmax", x, axis, out, keepdims)


amin = min
amax = max


def ptp(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The greatest element less the least."""
    x = _cast(x, _accumulator(x, None, out))
    return deliver("ptp", max(x, axis, keepdims=keepdims) - min(x, axis, keepdims=keepdims), out)


def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are nonzero."""
    return _ndgpu.reduce("count_nonzero", x, axis_list(axis), keepdims)


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sums along an axis."""
    totals = _ndgpu.cumulative_sum(x, axis, _accumulator(x, dtype, out), include_initial)
    return deliver("cumulative_sum", totals, out, casts_freely=True)


def cumsum(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None) -> Array:
    """The running sums along an axis, or of the flattened array."""
    return cumulative_sum(_ndgpu.ravel(x, "C") if axis is None else x, axis=axis, dtype=dtype, out=out)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running products along an axis."""
    totals = _ndgpu.cumulative_prod(x, axis, _accumulator(x, dtype, out), include_initial)
    return deliver("cumulative_prod", totals, out, casts_freely=True)


def cumprod(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None) -> Array:
    """The running products along an axis, or of the flattened array."""
    return cumulative_prod(_ndgpu.ravel(x, "C") if axis is None else x, axis=axis, dtype=dtype, out=out)


def diff(x: ArrayLike, /, n: int = 1, axis: int = -1, prepend: ArrayLike = None, append: ArrayLike = None) -> Array:
    """The differences of neighbours along an axis, taken `n` times, after joining `prepend` and `append`."""
    if n == 0 and isinstance(x, Array):
        return x
    x = asarray(x)
    return _ndgpu.diff(x, count("diff", n), axis, beside(x, prepend), beside(x, append))


def histogram(
    x: ArrayLike,
    /,
    bins: Any = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[Array, Array]:
    """The counts of the elements in bins, and the bins' edges. `bins` is their number or their edges."""
    if isinstance(bins, str):
        raise ValueError(f"histogram: bins must be a number or the edges; numpy.histogram_bin_edges knows {bins!r}")
    x = asarray(x)
    has_edges = getattr(bins, "ndim", isinstance(bins, Sized)) > 0
    number, edges = (0, beside(x, bins)) if has_edges else (count("histogram", bins), None)
    ends = None if range is None else (range[0], range[1])
    totals, edges = _ndgpu.histogram(x, number, edges, ends, beside(x, weights), bool(density))
    return totals, edges


def bincount(x: ArrayLike, /, weights: ArrayLike = None, minlength: int = 0) -> Array:
    """How often each of 0, 1, 2, ... occurs in a vector of integers, or the sum of its weights."""
    x = asarray(x)
    return _ndgpu.bincount(x, beside(x, weights), count("bincount", minlength))
