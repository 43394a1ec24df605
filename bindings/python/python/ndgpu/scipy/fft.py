"""Fourier, cosine and sine transforms. `overwrite_x` and `workers` change nothing here."""

from collections.abc import Callable
from typing import Any

import ndgpu
from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike, count
from ndgpu._generated import fft as _fourier
from ndgpu._generated import scipy_fft as _rows
from ndgpu._generated.fft import fftfreq, fftshift, ifftshift, rfftfreq
from ndgpu._generated.scipy_fft import *  # noqa: F403
from ndgpu._ndgpu import Array
from ndgpu.scipy._lacking import lacking as _lacking

# fmt: off
__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift", "ihfft", "irfft",
    "irfft2", "irfftn", "next_fast_len", "rfft", "rfft2", "rfftfreq", "rfftn",
]
# fmt: on
__all__ += _rows.__all__
__getattr__ = _lacking(__name__)


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` up whose prime factors are at most 11, or at most 5 for `real` data."""
    return _ndgpu.next_fast_len(count("next_fast_len", target), bool(real))


def _operand(x: ArrayLike, plan: None) -> Array:
    if plan is not None:
        raise NotImplementedError("a transform takes no plan: the device keeps its own")
    array = ndgpu.asarray(x)
    # SciPy never gives float16.
    return array.astype(ndgpu.float32) if array.dtype == ndgpu.float16 else array


def _like(row: Callable[..., Array], function: Callable[..., Array]) -> Callable[..., Array]:
    function.__name__ = function.__qualname__ = row.__name__
    function.__doc__ = row.__doc__
    return function


def _along_one(row: Callable[..., Array]) -> Callable[..., Array]:
    def function(
        x: ArrayLike,
        n: int | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
    ) -> Array:
        return row(_operand(x, plan), n, axis, norm)

    return _like(row, function)


def _along_several(row: Callable[..., Array], default: tuple[int, int] | None = None) -> Callable[..., Array]:
    def function(
        x: ArrayLike,
        s: Any = None,
        axes: Any = default,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: None = None,
    ) -> Array:
        return row(_operand(x, plan), s, axes, norm)

    return _like(row, function)


fft = _along_one(_fourier.fft)
ifft = _along_one(_fourier.ifft)
rfft = _along_one(_fourier.rfft)
irfft = _along_one(_fourier.irfft)
hfft = _along_one(_fourier.hfft)
ihfft = _along_one(_fourier.ihfft)
fftn = _along_several(_fourier.fftn)
fft2 = _along_several(_fourier.fft2, (-2, -1))
ifftn = _along_several(_fourier.ifftn)
ifft2 = _along_several(_fourier.ifft2, (-2, -1))
rfftn = _along_several(_fourier.rfftn)
rfft2 = _along_several(_fourier.rfft2, (-2, -1))
irfftn = _along_several(_fourier.irfftn)
irfft2 = _along_several(_fourier.irfft2, (-2, -1))
