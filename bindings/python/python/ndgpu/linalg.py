"""Norms and products. For decompositions and solvers, copy to the host with `numpy.asarray`."""

from typing import Any

import numpy

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike, Axes, axis_list, lacking
from ndgpu._conversion import asarray
from ndgpu._ndgpu import Array
from ndgpu._products import matmul, tensordot, vecdot
from ndgpu._shaping import matrix_transpose

__all__ = ["matmul", "matrix_norm", "matrix_transpose", "norm", "tensordot", "vecdot", "vector_norm"]


def norm(x: ArrayLike, /, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """A vector norm along one axis, or a matrix norm along two: Frobenius, 1, infinity or their negatives."""
    x, axes = asarray(x), axis_list(axis)
    if isinstance(ord, str):
        if ord != "fro" or (x.ndim if axes is None else len(axes)) != 2:
            raise ValueError(lacking(f"norm of order {ord!r} for these axes"))
        ord = None
    return _ndgpu.norm(x, ord, axes, keepdims)


def vector_norm(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """`sum(abs(x) ** ord) ** (1 / ord)`, with all of these axes taken as one vector."""
    return _ndgpu.vector_norm(x, ord, axis_list(axis), keepdims)


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    """`norm` along the last two axes."""
    return norm(x, ord, (-2, -1), keepdims)


def __getattr__(name: str) -> Any:
    known = name in numpy.linalg.__all__
    raise AttributeError(lacking(f"linalg.{name}") if known else f"module {__name__!r} has no attribute {name!r}")
