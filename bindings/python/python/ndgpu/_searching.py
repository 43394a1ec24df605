"""Sorting, searching, sets and gathering."""

from typing import Any, NamedTuple

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike, deliver
from ndgpu._conversion import asarray, beside, together
from ndgpu._ndgpu import Array


def sort(
    x: ArrayLike, /, axis: int | None = -1, kind: str | None = None, *, descending: bool = False, stable: bool = True
) -> Array:
    """A sorted copy, with NaN last. The sort is always stable."""
    return _ndgpu.sort(x, axis, descending)


def argsort(
    x: ArrayLike, /, axis: int | None = -1, kind: str | None = None, *, descending: bool = False, stable: bool = True
) -> Array:
    """The indices that sort an array. The sort is always stable."""
    return _ndgpu.argsort(x, axis, descending)


def searchsorted(x1: ArrayLike, x2: ArrayLike, /, side: str = "left", sorter: ArrayLike = None) -> Array:
    """The places at which `x2` would go into the ascending vector `x1` and keep it sorted."""
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side must be 'left' or 'right', not {side!r}")
    x1, x2 = together(x1, x2)
    return _ndgpu.searchsorted(x1, x2, side == "right", beside(x1, sorter))


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """For each axis, the indices of the nonzero elements."""
    return tuple(_ndgpu.nonzero(x))


def flatnonzero(x: ArrayLike, /) -> Array:
    """The indices of the nonzero elements in the flattened array."""
    return _ndgpu.flatnonzero(x)


def argwhere(x: ArrayLike, /) -> Array:
    """The indices of the nonzero elements, one to a row."""
    return _ndgpu.stack(_ndgpu.nonzero(x), 0).T


def take(x: ArrayLike, indices: ArrayLike, /, axis: int | None = None, out: Array | None = None) -> Array:
    """The elements at `indices` along an axis. It doesn't wait, so a bad index raises when the result is read."""
    x, indices = together(x, indices)
    return deliver("take", _ndgpu.take(x, indices, axis), out)


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int | None = -1) -> Array:
    """From each line along an axis, the elements that the same line of `indices` names."""
    x, indices = together(x, indices)
    return _ndgpu.take_along_axis(x, indices, axis)


class UniqueAll(NamedTuple):
    """The result of `unique_all`."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    """The result of `unique_counts`."""

    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    """The result of `unique_inverse`."""

    values: Array
    inverse_indices: Array


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct elements, in ascending order. Every NaN is distinct."""
    return _ndgpu.unique_values(x)


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """The distinct elements, and how often each occurs."""
    return UniqueCounts(*_ndgpu.unique_counts(x))


def unique_inverse(x: ArrayLike, /) -> UniqueInverse:
    """The distinct elements, and for each element its place among them."""
    return UniqueInverse(*_ndgpu.unique_inverse(x))


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """The distinct elements, with their first indices, inverse indices and counts."""
    return UniqueAll(*_ndgpu.unique_all(x))


def unique(
    x: ArrayLike,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
) -> Any:
    """The distinct elements, and whichever parts of `unique_all` are asked for. By default all NaNs count as one."""
    x = asarray(x)
    wanted = (True, return_index, return_inverse, return_counts)
    nans = int(_ndgpu.UFUNCS["isnan"](x).sum()) if equal_nan and x.dtype.kind in "fc" else 0
    if not any(wanted[1:]):
        values = unique_values(x)
        return values[: len(values) - nans + 1].copy() if nans > 1 else values
    values, indices, inverse, counts = unique_all(x)
    if nans > 1:
        last = len(values) - nans
        values, indices, counts = (part[: last + 1].copy() for part in (values, indices, counts))
        inverse, counts[last] = inverse.clip(max=last), nans
    return tuple(part for part, is_wanted in zip((values, indices, inverse, counts), wanted, strict=True) if is_wanted)
