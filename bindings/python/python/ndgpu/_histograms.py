"""Histograms, whose arguments and results have forms that only Python has."""

from typing import Any

import numpy

from ndgpu._arguments import ArrayLike
from ndgpu._conversion import asarray
from ndgpu._generated import functions
from ndgpu._ndgpu import Array

__all__ = ["histogram", "histogram_bin_edges", "histogramdd"]


def _bins_in_range(a: ArrayLike, bins: Any, range: Any, weights: ArrayLike) -> Any:
    """In NumPy the dtypes of a range's ends decide the edges' dtype and rounding. The engine takes plain numbers."""
    dtypes = {end.dtype for end in (range if numpy.iterable(range) else ()) if hasattr(end, "dtype")}
    if not dtypes or numpy.ndim(bins) > 0:
        return bins
    dtype = (a if hasattr(a, "dtype") else asarray(a)).dtype
    if dtypes == {dtype} == {numpy.dtype("float64")}:
        return bins
    count = functions.histogram_bin_edges(a, bins, range, weights).size - 1
    ends: Any = [end.get()[()] if isinstance(end, Array) else end for end in range]
    return numpy.histogram_bin_edges(numpy.empty(0, dtype), count, ends)


def histogram(
    a: ArrayLike, bins: Any = 10, range: Any = None, density: bool | None = None, weights: ArrayLike = None
) -> tuple[Array, ...]:
    """The counts of the elements in bins, and the bins' edges. `bins` is their number, their edges, or a rule."""
    return functions.histogram(a, _bins_in_range(a, bins, range, weights), range, bool(density), weights)


def histogram_bin_edges(a: ArrayLike, bins: Any = 10, range: Any = None, weights: ArrayLike = None) -> Array:
    """The edges that `histogram` would give. The rules are auto, fd, doane, scott, stone, rice, sturges and sqrt."""
    return functions.histogram_bin_edges(a, _bins_in_range(a, bins, range, weights), range, weights)


def histogramdd(
    sample: ArrayLike, bins: Any = 10, range: Any = None, density: bool | None = None, weights: ArrayLike = None
) -> tuple[Array, list[Array]]:
    """The counts of points in a grid of bins, and a list of its edges along each axis.

    An array has a row for each point, and a list has an item for each coordinate. `bins` is a number, or for each axis
    a number or the edges.
    """
    points = sample if hasattr(sample, "shape") else asarray(sample).T
    counts, *edges = functions.histogramdd(points, bins, range, bool(density), weights)
    return counts, edges
