"""Arrays that are made from Python's own syntax: slices in brackets, nested lists and functions of indices."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy

from ndgpu._arguments import WEAK, ArrayLike, DTypeLike, counts
from ndgpu._conversion import array, asarray, together
from ndgpu._dtypes import result_type
from ndgpu._generated import functions
from ndgpu._host import for_numpy
from ndgpu._ndgpu import MAX_RANK, Array, Device

__all__ = ["block", "c_", "fromfunction", "indices", "mask_indices", "mgrid", "ogrid", "r_"]

NUMBERS = (bool, int, float, complex, *WEAK)


def indices(
    dimensions: Sequence[int], dtype: DTypeLike = int, sparse: bool = False, *, device: Device | None = None
) -> Any:
    """Every point's index along each axis of a grid: stacked, or if `sparse` as a tuple of arrays that broadcast."""
    if not sparse:
        return functions.indices(dimensions, dtype, device=device)
    lines = [functions.indices([length], dtype, device=device)[0] for length in counts("indices", dimensions)]
    return functions.meshgrid(*lines, indexing="ij", sparse=True)


def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DTypeLike = float,
    device: Device | None = None,
    **kwargs: Any,
) -> Any:
    """What `function` makes of the arrays that `indices` gives. Its arithmetic fuses with them."""
    return function(*functions.meshgrid(*indices(shape, dtype, True, device=device), indexing="ij"), **kwargs)


def mask_indices(n: int, mask_func: Callable[[Array, Any], ArrayLike], k: Any = 0) -> tuple[Array, ...]:
    """The indices of the elements that a function such as `triu` keeps of an `n` by `n` matrix."""
    return functions.nonzero(mask_func(functions.ones((n, n), int), k))


def _bounds(span: slice) -> tuple[Any, Any, Any]:
    start, stop, step = for_numpy((span.start, span.stop, span.step))
    if stop is None:
        raise ValueError("a slice that makes an array needs a stop")
    return 0 if start is None else start, stop, 1 if step is None else step


def _is_count(step: Any) -> bool:
    return isinstance(step, complex | numpy.complexfloating)


def _points(start: Any, stop: Any, step: Any, dtype: DTypeLike) -> Array:
    if _is_count(step):
        count = int(abs(step))
        step = (stop - start) / float(count - 1) if count != 1 else 1
    else:
        count = max(math.ceil((stop - start) / step), 0)
    return asarray(functions.arange(count, dtype=dtype) * step + start, dtype)


class Grid:
    """`mgrid[0:3, 0:1:5j]` gives the coordinates of a grid, stacked, and `ogrid` a tuple of arrays that broadcast.

    An imaginary step is a number of points, of which the last is the stop.
    """

    def __init__(self, sparse: bool) -> None:
        self.sparse = sparse

    def __getitem__(self, key: slice | Sequence[slice]) -> Any:
        spans = [_bounds(span) for span in ([key] if isinstance(key, slice) else key)]
        numbers = [abs(number) if _is_count(number) else number for span in spans for number in span]
        dtype = numpy.result_type(0, *numbers)
        if isinstance(key, slice):
            return _points(*spans[0], dtype) if _is_count(key.step) else functions.arange(*spans[0])
        lines = [_points(*span, dtype) for span in spans]
        grids = functions.meshgrid(*lines, indexing="ij", sparse=self.sparse)
        return grids if self.sparse else functions.stack(grids)


mgrid, ogrid = Grid(sparse=False), Grid(sparse=True)


class Concatenator:
    """`r_[1:4, 0, x]` joins ranges, numbers and arrays along the first axis, and `c_` joins them as columns.

    A first item such as `"1,2,0"` gives the axis, the least rank, and where an array's own axes go among new ones.
    """

    def __init__(self, axis: int, rank: int, place: int) -> None:
        self._defaults = [axis, rank, place]

    def _settings(self, directive: str) -> list[int]:
        if directive in ("r", "c"):
            raise ValueError("ndgpu has no matrix class; use the directive '0,2' for a row, or '0,2,0' for a column")
        try:
            given = [int(word) for word in directive.split(",")][:3]
        except ValueError:
            raise ValueError(f"unknown special directive {directive!r}") from None
        return given + self._defaults[len(given) :]

    def __getitem__(self, key: Any) -> Array:
        items = list(key) if isinstance(key, tuple) else [key]
        axis, rank, place = self._settings(items.pop(0)) if items and isinstance(items[0], str) else self._defaults
        if any(isinstance(item, str) for item in items):
            raise ValueError("a special directive must be the first item")
        device = next((item.device for item in items if isinstance(item, Array)), None)
        for number, item in enumerate(items):
            if isinstance(item, slice):
                start, stop, step = _bounds(item)
                make: Any = functions.linspace if _is_count(step) else functions.arange
                items[number] = make(start, stop, int(abs(step)) if _is_count(step) else step, device=device)
            elif type(item) not in NUMBERS:
                items[number] = asarray(item, device=device)
        dtype, parts = result_type(*items), []
        for item in items:
            part = array(item, dtype, copy=None, ndmin=rank, device=device)
            if 0 < (own := getattr(item, "ndim", 0)) < rank:
                first = place if place >= 0 else place + rank - own + 1
                part = functions.moveaxis(part, range(rank - own, rank), range(first, first + own))
            parts.append(part)
        return functions.concat(parts, axis)


r_, c_ = Concatenator(0, 1, -1), Concatenator(-1, 2, 0)


def _leaves(arrays: Any, path: str, depth: int) -> list[tuple[Any, int]]:
    """Each block, and how many lists it is in."""
    if isinstance(arrays, tuple):
        raise TypeError(f"block: {path} is a tuple, and only lists can arrange blocks")
    if not isinstance(arrays, list):
        return [(arrays, depth)]
    if not arrays:
        raise ValueError(f"block: the list at {path} cannot be empty")
    if depth == MAX_RANK:
        raise ValueError(f"block: the lists nest over {MAX_RANK} deep, or one contains itself")
    return [leaf for number, item in enumerate(arrays) for leaf in _leaves(item, f"{path}[{number}]", depth + 1)]


def block(arrays: Any) -> Array:
    """One array from nested lists of blocks. The innermost lists join along the last axis, and so on outwards."""
    leaves, depths = zip(*_leaves(arrays, "arrays", 0), strict=True)
    if min(depths) != max(depths):
        raise ValueError(f"block: the lists' depths are mismatched, from {min(depths)} to {max(depths)}")
    blocks = together(*leaves)
    rank, remaining = max(depths[0], *(part.ndim for part in blocks)), iter(blocks)

    def join(item: Any, depth: int) -> Array:
        if depth == 0:
            return array(next(remaining), copy=None, ndmin=rank)
        return functions.concat([join(part, depth - 1) for part in item], -depth)

    return join(arrays, depths[0]) if depths[0] else array(blocks[0])
