"""Products of arrays."""

from collections.abc import Sequence

from ndgpu import _ndgpu, _reductions
from ndgpu._arguments import ArrayLike, DTypeLike, Ints, count, deliver, integers
from ndgpu._conversion import together
from ndgpu._ndgpu import Array
from ndgpu._scalars import computed


def matmul(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None) -> Array:
    """The matrix product, `x1 @ x2`. Leading axes are broadcast, and a vector stands for one row or column."""
    return deliver("matmul", _ndgpu.matmul(*together(x1, x2)), out)


def dot(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """Sums products over the last axis of `a` and the last but one of `b`, or its only one."""
    return deliver("dot", _ndgpu.dot(*together(a, b)), out)


def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The sum of `conj(a) * b`, with both flattened."""
    a, b = together(a, b)
    return vecdot(a.ravel(), b.ravel())


def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Sums products over the last axis of each."""
    a, b = together(a, b)
    return computed(tensordot(a, b, (-1, -1))) if a.ndim and b.ndim else dot(a, b)


def tensordot(x1: ArrayLike, x2: ArrayLike, /, axes: int | Sequence[Ints] = 2) -> Array:
    """Sums products over the last `axes` axes of `x1` and the first of `x2`, or over two lists of axes."""
    x1, x2 = together(x1, x2)
    if isinstance(axes, Sequence):
        first, second = axes
        return _ndgpu.tensordot_along(x1, x2, integers(first), integers(second))
    return _ndgpu.tensordot(x1, x2, count("tensordot", axes))


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The sum of `conj(x1) * x2` along one axis of each. The other axes are broadcast."""
    x1, x2 = together(x1, x2)
    return _ndgpu.vecdot(x1, x2, axis)


def outer(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The matrix of products of each element of `a` with each of `b`."""
    return deliver("outer", _ndgpu.outer(*together(a, b)), out)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a copy of `b` for each element of `a`, scaled by it."""
    return _ndgpu.kron(*together(a, b))


def trace(
    x: ArrayLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike = None, out: Array | None = None
) -> Array:
    """The sum along a diagonal of two axes."""
    return _reductions.sum(_ndgpu.diagonal(x, offset, axis1, axis2), -1, dtype, out)
