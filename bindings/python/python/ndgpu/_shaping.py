"""Questions and writes that take NumPy's arrays as well as ours, and leave them on the host."""

from typing import Any

import numpy
from numpy.typing import NDArray

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike
from ndgpu._conversion import asarray, together
from ndgpu._generated import functions
from ndgpu._host import for_numpy
from ndgpu._ndgpu import Array


def shape(x: ArrayLike, /) -> tuple[int, ...]:
    """The length of each axis."""
    return x.shape if isinstance(x, Array) else numpy.shape(x)


def ndim(x: ArrayLike, /) -> int:
    """The number of axes."""
    return len(shape(x))


def size(x: ArrayLike, /, axis: int | None = None) -> int:
    """The number of elements, in all or along an axis."""
    return int(numpy.prod(shape(x))) if axis is None else shape(x)[axis]


def may_share_memory(a: ArrayLike, b: ArrayLike, /) -> bool:
    """Whether a write to one might show in the other. It may say yes wrongly, but never no."""
    return isinstance(a, Array) and isinstance(b, Array) and _ndgpu.may_share_memory(a, b)


def store_where(out: Array, value: Array, mask: ArrayLike) -> None:
    """Stores `value` where the mask holds. If either is the result of a failure, it raises that and writes nothing."""
    for operand in together(out, value, mask)[1:]:
        _ndgpu.verify(operand)
    out[...] = _ndgpu.UFUNCS["where"](mask, value, out)


def copyto(dst: Array | NDArray[Any], src: ArrayLike, casting: Any = "same_kind", where: ArrayLike = True) -> None:
    """Stores `src` in `dst`, where the mask holds. `dst` may be on the host."""
    if not isinstance(dst, Array):
        numpy.copyto(dst, for_numpy(src), casting, for_numpy(where))
        return
    value = src if type(src) in (bool, int, float, complex) else asarray(src, device=dst.device)
    dtype = value.dtype if isinstance(value, Array) else numpy.result_type(value, dst.dtype)
    if not numpy.can_cast(dtype, dst.dtype, casting):
        raise TypeError(f"copyto: cannot cast {dtype} to {dst.dtype} by the rule {casting!r}")
    if where is True:
        dst[...] = value
    else:
        store_where(dst, asarray(value, dst.dtype, device=dst.device), where)


def fill_diagonal(x: Array | NDArray[Any], value: ArrayLike, wrap: bool = False) -> None:
    """Stores a value, or several in turn, on the main diagonal, which may `wrap` round a tall matrix.

    `x` may be on the host.
    """
    if not isinstance(x, Array):
        numpy.fill_diagonal(x, for_numpy(value), wrap)
    elif wrap and x.ndim == 2:
        x.flat[:: x.shape[1] + 1] = value
    else:
        functions.fill_diagonal(x, value)
