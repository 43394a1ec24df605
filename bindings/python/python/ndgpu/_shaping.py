"""Views, and arrays put together from others."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import NDArray

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike, Axes, DTypeLike, Ints, axis_list, count, counts, deliver, integers, order_of
from ndgpu._conversion import asarray, asnumpy, together
from ndgpu._ndgpu import Array, Scalar
from ndgpu._scalars import computed, on_host, viewing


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


def reshape(x: ArrayLike, /, shape: Ints, order: str = "C", *, copy: bool | None = None) -> Array:
    """The same elements under another shape, in which one length may be -1. It is a view where strides allow."""
    if isinstance(x, Scalar | numpy.generic):
        return viewing(reshape, x, shape)
    x = asarray(x)
    result = _ndgpu.reshape(x, integers(shape), order_of(x, order))
    if copy is False and result.size and not may_share_memory(x, result):
        raise ValueError(
            f"reshape: shape {x.shape} with strides {x.strides} cannot become {result.shape} without a copy"
        )
    return asarray(result, copy=copy or None)


def ravel(x: ArrayLike, /, order: str = "C") -> Array:
    """The elements as a contiguous vector: a view if they already lie that way."""
    x = asarray(x)
    if order == "K":
        x = transpose(x, x._memory_order())
    return _ndgpu.ravel(x, order_of(x, order))


def permute_dims(x: ArrayLike, /, axes: Ints | None = None) -> Array:
    """A view with the axes in this order, or reversed."""
    return viewing(_ndgpu.transpose, x, range(ndim(x))[::-1] if axes is None else integers(axes))


transpose = permute_dims


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view with the last two axes exchanged."""
    return _ndgpu.matrix_transpose(x)


def moveaxis(x: ArrayLike, source: Ints, destination: Ints) -> Array:
    """A view with some axes in new places, and the others in their old order."""
    return viewing(_ndgpu.moveaxis, x, integers(source), integers(destination))


def swapaxes(x: ArrayLike, /, axis1: int, axis2: int) -> Array:
    """A view with two axes exchanged."""
    return _ndgpu.swapaxes(x, axis1, axis2)


def expand_dims(x: ArrayLike, /, axis: Ints = 0) -> Array:
    """A view with new axes of length 1."""
    return viewing(_ndgpu.expand_dims, x, integers(axis))


def squeeze(x: ArrayLike, /, axis: Axes = None) -> Array:
    """A view without these axes of length 1, or without all of them."""
    return viewing(_ndgpu.squeeze, x, axis_list(axis))


def flip(x: ArrayLike, /, axis: Axes = None) -> Array:
    """A view with the elements reversed along these axes, or along all."""
    return computed(_ndgpu.flip(x, axis_list(axis)))


def flipud(x: ArrayLike, /) -> Array:
    """`flip` along the first axis."""
    return flip(x, 0)


def fliplr(x: ArrayLike, /) -> Array:
    """`flip` along the second axis."""
    return flip(x, 1)


def diagonal(x: ArrayLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view whose last axis runs along a diagonal of two axes."""
    return _ndgpu.diagonal(x, offset, axis1, axis2)


def broadcast_to(x: ArrayLike, /, shape: Ints) -> Array:
    """A read-only view that repeats the elements to fill a shape."""
    return _ndgpu.broadcast_to(x, counts("broadcast_to", shape))


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """Views of the arrays with one common shape."""
    return tuple(_ndgpu.broadcast_arrays([asarray(x) for x in together(*arrays)]))


def atleast_1d(x: ArrayLike, /) -> Array:
    """A view with at least one axis."""
    array = asarray(x)
    return array if array.ndim else array[None]


def atleast_2d(x: ArrayLike, /) -> Array:
    """A view with at least two axes."""
    array = atleast_1d(x)
    return array if array.ndim > 1 else array[None]


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view for each index along an axis, or a scalar for each element of a vector."""
    return tuple(map(computed, _ndgpu.unstack(x, axis)))


def array_split(x: ArrayLike, indices_or_sections: Ints, axis: int = 0) -> list[Array]:
    """Views of the parts between these indices, or of this many nearly equal parts."""
    x = asarray(x)
    axis = normalize_axis_index(axis, x.ndim)
    cuts = integers(indices_or_sections)
    if ndim(indices_or_sections) == 0:
        if cuts[0] < 1:
            raise ValueError("array_split: the number of sections must be positive")
        length, longer = divmod(x.shape[axis], cuts[0])
        cuts = [part * length + min(part, longer) for part in range(1, cuts[0])]
    return [x[(*[slice(None)] * axis, slice(start, stop))] for start, stop in pairwise([0, *cuts, None])]


def split(x: ArrayLike, indices_or_sections: Ints, axis: int = 0) -> list[Array]:
    """Like `array_split`, but a number of parts must divide the axis."""
    parts = array_split(x, indices_or_sections, axis)
    if ndim(indices_or_sections) == 0 and parts[0].shape != parts[-1].shape:
        raise ValueError(f"split: {len(parts)} equal parts cannot be made of {size(x, axis)} elements")
    return parts


def _joinable(arrays: Iterable[ArrayLike], dtype: DTypeLike) -> list[Array]:
    return [x if dtype is None else x.astype(dtype, casting="same_kind", copy=False) for x in together(*arrays)]


def concat(
    arrays: Iterable[ArrayLike], /, axis: int | None = 0, out: Array | None = None, *, dtype: DTypeLike = None
) -> Array:
    """Joins arrays along an axis that they have. With `None` they are flattened first."""
    return deliver("concat", _ndgpu.concat(_joinable(arrays, dtype), axis), out)


concatenate = concat


def stack(arrays: Iterable[ArrayLike], /, axis: int = 0, out: Array | None = None, *, dtype: DTypeLike = None) -> Array:
    """Joins arrays of one shape along a new axis."""
    return deliver("stack", _ndgpu.stack(_joinable(arrays, dtype), axis), out)


def vstack(arrays: Sequence[ArrayLike], /) -> Array:
    """Joins arrays along their first axis, taking vectors as rows."""
    return concat(map(atleast_2d, together(*arrays)))


def hstack(arrays: Sequence[ArrayLike], /) -> Array:
    """Joins arrays along their second axis, or vectors end to end."""
    parts = [atleast_1d(x) for x in together(*arrays)]
    return concat(parts, 1 if parts and parts[0].ndim > 1 else 0)


def column_stack(arrays: Sequence[ArrayLike], /) -> Array:
    """Joins arrays along their second axis, taking vectors as columns."""
    return concat([x if x.ndim > 1 else atleast_2d(x).T for x in together(*arrays)], 1)


def append(x: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """`concat` of two arrays, by default flattened."""
    return concat([x, values], axis)


def roll(x: ArrayLike, /, shift: Ints, axis: Axes = None) -> Array:
    """A copy with the elements moved forward along these axes, and around the end."""
    return _ndgpu.roll(x, integers(shift), axis_list(axis))


def tile(x: ArrayLike, reps: Ints) -> Array:
    """The whole array repeated this many times along each axis."""
    return _ndgpu.tile(x, counts("tile", reps))


def repeat(x: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    """Each element repeated along an axis, or in the flattened array. `repeats` is one count, or one for each."""
    if isinstance(repeats, int | numpy.integer):
        return _ndgpu.repeat(x, count("repeat", repeats), axis)
    x, repeats = together(x, repeats)
    return _ndgpu.repeat_each(x, repeats, axis)


def pad(x: ArrayLike, pad_width: Any, mode: str = "constant", *, constant_values: complex = 0) -> Array:
    """A copy with margins. The modes are constant, edge, wrap, reflect and symmetric."""
    x = asarray(x)
    pairs = numpy.broadcast_to(numpy.asarray(pad_width), (x.ndim, 2))
    return _ndgpu.pad(x, [(count("pad", low), count("pad", high)) for low, high in pairs], mode, constant_values)


def _for_numpy(operand: ArrayLike) -> ArrayLike:
    return (
        on_host(operand) if isinstance(operand, Scalar) else asnumpy(operand) if isinstance(operand, Array) else operand
    )


def store_where(out: Array, value: Array, mask: ArrayLike) -> None:
    """Stores `value` where the mask holds. If either is the result of a failure, it raises that and writes nothing."""
    for operand in together(out, value, mask)[1:]:
        _ndgpu.verify(operand)
    out[...] = _ndgpu.UFUNCS["where"](mask, value, out)


def copyto(dst: Array | NDArray[Any], src: ArrayLike, casting: Any = "same_kind", where: ArrayLike = True) -> None:
    """Stores `src` in `dst`, where the mask holds. `dst` may be on the host."""
    if not isinstance(dst, Array):
        numpy.copyto(dst, _for_numpy(src), casting, _for_numpy(where))
        return
    value = src if type(src) in (bool, int, float, complex) else asarray(src, device=dst.device)
    dtype = value.dtype if isinstance(value, Array) else numpy.result_type(value, dst.dtype)
    if not numpy.can_cast(dtype, dst.dtype, casting):
        raise TypeError(f"copyto: cannot cast {dtype} to {dst.dtype} by the rule {casting!r}")
    if where is True:
        dst[...] = value
    else:
        store_where(dst, asarray(value, dst.dtype, device=dst.device), where)


def fill_diagonal(x: Array | NDArray[Any], value: ArrayLike) -> None:
    """Stores a value, or several in turn, on the main diagonal of a matrix, which may be on the host."""
    if not isinstance(x, Array):
        numpy.fill_diagonal(x, _for_numpy(value))
    elif x.ndim != 2:
        raise ValueError(f"fill_diagonal: the array must be a matrix, not of shape {x.shape}")
    else:
        side = min(x.shape)
        if size(value) not in (1, side) or ndim(value) > 1:
            values = together(x, value)[1].ravel()
            value = tile(values, -(-side // values.size))[:side]
        _ndgpu.Einsum("ii->i", "auto", None).run([x[:side, :side]])[...] = value
