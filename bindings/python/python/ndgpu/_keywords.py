"""The table's functions, where NumPy's take arguments or give results in forms that only Python has."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from ndgpu._arguments import ArrayLike, DTypeLike
from ndgpu._conversion import asarray
from ndgpu._generated import functions
from ndgpu._ndgpu import UFUNCS, Array, Device, Scalar
from ndgpu._scalars import computed
from ndgpu._shaping import copyto, ndim

__all__ = ["atleast_1d", "atleast_2d", "atleast_3d", "eye", "linspace", "nan_to_num", "pad"]


def _of_each(function: Callable[[ArrayLike], Array], arrays: tuple[ArrayLike, ...]) -> Any:
    return function(arrays[0]) if len(arrays) == 1 else tuple(map(function, arrays))


def atleast_1d(*arrays: ArrayLike) -> Any:
    """A view with at least one axis, or a tuple of them for several arrays."""
    return _of_each(functions.atleast_1d, arrays)


def atleast_2d(*arrays: ArrayLike) -> Any:
    """A view with at least two axes, or a tuple of them for several arrays."""
    return _of_each(functions.atleast_2d, arrays)


def atleast_3d(*arrays: ArrayLike) -> Any:
    """A view with at least three axes, or a tuple of them for several arrays."""
    return _of_each(functions.atleast_3d, arrays)


def eye(
    N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = None, order: str = "C", *, device: Device | None = None
) -> Array:
    """A matrix of `N` rows and `M` columns, with ones on diagonal `k` and zeros elsewhere."""
    return asarray(functions.eye(N, M, k, dtype, device=device), order=order)


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: Device | None = None,
) -> Any:
    """`num` evenly spaced numbers from `start` to `stop`, along a new `axis`. `retstep` adds their step."""
    samples = functions.linspace(start, stop, num, endpoint, dtype=dtype, device=device, axis=axis)
    if not retstep:
        return samples
    intervals = operator.index(num) - bool(endpoint)
    if intervals <= 0:
        return samples, math.nan
    ends = functions.linspace(start, stop, 2, device=samples.device)
    return samples, UFUNCS["divide"](ends[1] - ends[0], intervals)


def nan_to_num(
    x: ArrayLike, copy: bool | None = True, nan: ArrayLike = 0.0, posinf: ArrayLike = None, neginf: ArrayLike = None
) -> Any:
    """`x` with numbers for NaN and the infinities, by default the extreme finite ones. Without `copy`, `x` changes."""
    result = functions.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf)
    if copy or isinstance(x, Scalar) or not isinstance(x, Array | numpy.ndarray):
        return result
    copyto(x, result)
    return x if x.ndim else computed(asarray(result))


def pad(x: ArrayLike, pad_width: Any, mode: str = "constant", **options: Any) -> Array:
    """A copy with margins. `pad_width` is one width, a pair, a pair for each axis, or a dict from axes to those.

    The options are NumPy's: `constant_values`, `end_values`, `stat_length` and `reflect_type`.
    """
    if callable(mode):
        raise TypeError("pad: a function cannot be the mode, since it would be called for every line on the host")
    if isinstance(pad_width, dict):
        given = {normalize_axis_index(axis, ndim(x)): width for axis, width in pad_width.items()}
        pad_width = [numpy.broadcast_to(given.get(axis, 0), 2) for axis in range(ndim(x))]
    return functions.pad(x, pad_width, mode, **options)
