"""Reductions, running totals and histograms."""

from collections.abc import Sized
from typing import Any

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike, Axes, DTypeLike, axis_list, count, deliver
from ndgpu._conversion import asarray, beside
from ndgpu._ndgpu import UFUNCS, Array


def _masked(x: ArrayLike, where: ArrayLike, identity: bool) -> ArrayLike:
    return x if where is True else UFUNCS["where"](where, asarray(x), identity)


def _total(
    name: str, x: ArrayLike, axis: Axes, dtype: DTypeLike, keepdims: bool, initial: ArrayLike, where: ArrayLike
) -> Array:
    is_sum = name.endswith("sum")
    x = _masked(x, where, not is_sum)
    if dtype is None:
        total = _ndgpu.reduce(name, x, axis_list(axis), keepdims)
    else:
        if name.startswith("nan"):
            x = _masked(x, ~UFUNCS["isnan"](x), not is_sum)
        total = (_ndgpu.sum_as if is_sum else _ndgpu.prod_as)(x, axis_list(axis), keepdims, dtype)
    if initial is None:
        return total
    return UFUNCS["add" if is_sum else "multiply"](total, asarray(initial, total.dtype, device=total.device))


def _cast(x: ArrayLike, dtype: DTypeLike) -> ArrayLike:
    return x if dtype is None else asarray(x, dtype)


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
    return deliver("sum", _total("sum", x, axis, dtype, keepdims, initial, where), out)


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
    return deliver("prod", _total("prod", x, axis, dtype, keepdims, initial, where), out)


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
    return deliver("nansum", _total("nansum", x, axis, dtype, keepdims, initial, where), out)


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
    return deliver("nanprod", _total("nanprod", x, axis, dtype, keepdims, initial, where), out)


def mean(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The mean: float64 for integers and bool."""
    return deliver("mean", _cast(_ndgpu.reduce("mean", _cast(x, dtype), axis_list(axis), keepdims), dtype), out)


def nanmean(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The mean of the elements that are not NaN."""
    return deliver("nanmean", _cast(_ndgpu.reduce("nanmean", _cast(x, dtype), axis_list(axis), keepdims), dtype), out)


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
    result = _ndgpu.spread("var", _cast(x, dtype), axis_list(axis), keepdims, _correction(ddof, correction))
    return deliver("var", result, out)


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
    result = _ndgpu.spread("std", _cast(x, dtype), axis_list(axis), keepdims, _correction(ddof, correction))
    return deliver("std", result, out)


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
    result = _ndgpu.spread("nanvar", _cast(x, dtype), axis_list(axis), keepdims, _correction(ddof, correction))
    return deliver("nanvar", result, out)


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
    result = _ndgpu.spread("nanstd", _cast(x, dtype), axis_list(axis), keepdims, _correction(ddof, correction))
    return deliver("nanstd", result, out)


def min(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The least element, or NaN if there is one."""
    return deliver("min", _ndgpu.reduce("min", x, axis_list(axis), keepdims), out)


def max(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The greatest element, or NaN if there is one."""
    return deliver("max", _ndgpu.reduce("max", x, axis_list(axis), keepdims), out)


def nanmin(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The least element that is not NaN."""
    return deliver("nanmin", _ndgpu.reduce("nanmin", x, axis_list(axis), keepdims), out)


def nanmax(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The greatest element that is not NaN."""
    return deliver("nanmax", _ndgpu.reduce("nanmax", x, axis_list(axis), keepdims), out)


def any(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Whether any element is nonzero."""
    return deliver("any", _ndgpu.reduce("any", x, axis_list(axis), keepdims), out)


def all(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """Whether every element is nonzero."""
    return deliver("all", _ndgpu.reduce("all", x, axis_list(axis), keepdims), out)


def argmin(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The index of the first NaN, or else of the first least element."""
    return deliver("argmin", _ndgpu.reduce("argmin", x, axis_list(axis), keepdims), out)


def argmax(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The index of the first NaN, or else of the first greatest element."""
    return deliver("argmax", _ndgpu.reduce("argmax", x, axis_list(axis), keepdims), out)


def nanargmin(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The index of the first least element that is not NaN."""
    return deliver("nanargmin", _ndgpu.reduce("nanargmin", x, axis_list(axis), keepdims), out)


def nanargmax(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The index of the first greatest element that is not NaN."""
    return deliver("nanargmax", _ndgpu.reduce("nanargmax", x, axis_list(axis), keepdims), out)


amin = min
amax = max


def ptp(x: ArrayLike, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The greatest element less the least."""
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
    return deliver("cumulative_sum", _ndgpu.cumulative_sum(x, axis, dtype, include_initial), out)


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
    return deliver("cumulative_prod", _ndgpu.cumulative_prod(x, axis, dtype, include_initial), out)


def cumprod(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None) -> Array:
    """The running products along an axis, or of the flattened array."""
    return cumulative_prod(_ndgpu.ravel(x, "C") if axis is None else x, axis=axis, dtype=dtype, out=out)


def diff(x: ArrayLike, /, n: int = 1, axis: int = -1, prepend: ArrayLike = None, append: ArrayLike = None) -> Array:
    """The differences of neighbours along an axis, taken `n` times, after joining `prepend` and `append`."""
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
