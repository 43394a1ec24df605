"""Histograms of several coordinates, whose arguments and results Python nests."""

from typing import Any

from ndgpu._arguments import ArrayLike
from ndgpu._conversion import asarray
from ndgpu._generated import functions
from ndgpu._ndgpu import Array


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
