"""New arrays."""

from typing import Any

import numpy

from ndgpu import _ndgpu
from ndgpu._arguments import WEAK, ArrayLike, DTypeLike, Ints, Number, count, counts, order_of
from ndgpu._conversion import asarray, laid_out, together
from ndgpu._dtypes import iscomplexobj
from ndgpu._ndgpu import Array, Device


def full(
    shape: Ints, fill_value: ArrayLike, dtype: DTypeLike = None, order: str = "C", *, device: Device | None = None
) -> Array:
    """An array of one value. It takes no memory until it is needed."""
    lengths = counts("full", shape)
    if isinstance(fill_value, int | float | complex | numpy.generic):
        dtype = numpy.asarray(fill_value).dtype if dtype is None else dtype
        return _ndgpu.full(lengths, fill_value, dtype, order, device)
    return _ndgpu.copy_in(_ndgpu.broadcast_to(asarray(fill_value, dtype, device=device), lengths), order)


def zeros(shape: Ints, dtype: DTypeLike = None, order: str = "C", *, device: Device | None = None) -> Array:
    """An array of zeros, float64 by default."""
    return _ndgpu.full(counts("zeros", shape), 0, dtype, order, device)


def ones(shape: Ints, dtype: DTypeLike = None, order: str = "C", *, device: Device | None = None) -> Array:
    """An array of ones, float64 by default."""
    return _ndgpu.full(counts("ones", shape), 1, dtype, order, device)


def empty(shape: Ints, dtype: DTypeLike = None, order: str = "C", *, device: Device | None = None) -> Array:
    """An array whose contents are unspecified, float64 by default."""
    return _ndgpu.full(counts("empty", shape), 0, dtype, order, device)


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: str = "K",
    subok: bool = True,
    shape: Ints | None = None,
    *,
    device: Device | None = None,
) -> Array:
    """An array of one value, by default with the shape, dtype, order and device of `x`."""
    x = asarray(x)
    dtype = x.dtype if dtype is None else dtype
    lengths, device = x.shape if shape is None else counts("full_like", shape), device or x.device
    if order != "K":
        return full(lengths, fill_value, dtype, order_of(x, order), device=device)
    axes = x._memory_order() if len(lengths) == x.ndim else list(range(len(lengths)))
    if not isinstance(fill_value, int | float | complex | numpy.generic):
        fill_value = _ndgpu.transpose(_ndgpu.broadcast_to(asarray(fill_value, device=device), lengths), axes)
    return laid_out(lambda stored: full(stored, fill_value, dtype, device=device), lengths, axes)


def zeros_like(
    x: ArrayLike, /, dtype: DTypeLike = None, order: str = "K", *, device: Device | None = None, **options: Any
) -> Array:
    """`full_like` with zeros."""
    return full_like(x, 0, dtype, order, device=device, **options)


def ones_like(
    x: ArrayLike, /, dtype: DTypeLike = None, order: str = "K", *, device: Device | None = None, **options: Any
) -> Array:
    """`full_like` with ones."""
    return full_like(x, 1, dtype, order, device=device, **options)


def empty_like(
    x: ArrayLike, /, dtype: DTypeLike = None, order: str = "K", *, device: Device | None = None, **options: Any
) -> Array:
    """`full_like` with unspecified contents."""
    return full_like(x, 0, dtype, order, device=device, **options)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float | None = 1,
    dtype: DTypeLike = None,
    *,
    device: Device | None = None,
) -> Array:
    """The numbers from `start` in steps of `step`, up to but not including `stop`. One argument is the `stop`."""
    start, stop = (0, start) if stop is None else (start, stop)
    return _ndgpu.arange(start, stop, 1 if step is None else step, dtype, device)


def linspace(
    start: Number,
    stop: Number,
    /,
    num: int = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike = None,
    device: Device | None = None,
) -> Array:
    """`num` evenly spaced numbers from `start` to `stop`."""
    if dtype is None:
        ends = [end.dtype for end in (start, stop) if hasattr(end, "dtype") and not isinstance(end, WEAK)]
        kind = 1j if iscomplexobj(start) or iscomplexobj(stop) else 1.0
        dtype = numpy.result_type(*ends, kind)
    return _ndgpu.linspace(start, stop, count("linspace", num), endpoint, dtype, device)


def logspace(
    start: float,
    stop: float,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike = None,
    *,
    device: Device | None = None,
) -> Array:
    """`base` to the powers that `linspace` gives."""
    return asarray(base ** linspace(start, stop, num, endpoint, device=device), dtype)


def eye(
    n_rows: int, n_cols: int | None = None, /, k: int = 0, dtype: DTypeLike = None, *, device: Device | None = None
) -> Array:
    """A matrix of zeros with ones on diagonal `k`."""
    return _ndgpu.eye(count("eye", n_rows), count("eye", n_rows if n_cols is None else n_cols), k, dtype, device)


def identity(n: int, dtype: DTypeLike = None, *, device: Device | None = None) -> Array:
    """The identity matrix."""
    return eye(n, dtype=dtype, device=device)


def tril(x: ArrayLike, /, k: int = 0) -> Array:
    """A copy with zeros above diagonal `k` of the last two axes."""
    return _ndgpu.tril(x, k)


def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """A copy with zeros below diagonal `k` of the last two axes."""
    return _ndgpu.triu(x, k)


def diag(x: ArrayLike, /, k: int = 0) -> Array:
    """A read-only view of diagonal `k` of a matrix, or a square matrix with a vector on that diagonal."""
    return _ndgpu.diag(x, k)


def meshgrid(*arrays: ArrayLike, indexing: str = "xy", sparse: bool = False) -> tuple[Array, ...]:
    """Coordinate arrays for the grid that these vectors span."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    grids = _ndgpu.meshgrid(together(*arrays), indexing == "xy")
    if not sparse:
        return tuple(grids)
    axes = list(range(len(grids)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    lines = (tuple(slice(None if other == axis else 1) for other in range(len(axes))) for axis in axes)
    return tuple(grid[line].copy() for grid, line in zip(grids, lines, strict=True))


def ix_(*vectors: ArrayLike) -> tuple[Array, ...]:
    """Gives each vector of indices an axis of its own, so that together they select a block."""
    return tuple(_ndgpu.ix_(together(*vectors)))
