"""Moving data between the host and a device."""

import operator
from typing import Any, cast

import numpy
from numpy.typing import NDArray

from ndgpu import _ndgpu
from ndgpu._arguments import WEAK, ArrayLike, DTypeLike, order_of
from ndgpu._generated.functions import stack, zeros
from ndgpu._ndgpu import Array, Device, Scalar

# What an operator takes. Anything else gets the chance to use its own.
OPERAND_TYPES = (float, int, complex, numpy.ndarray, numpy.generic, list, tuple, range)


def upload(data: Any, device: Device | None = None, dtype: DTypeLike = None, depth: int = 0) -> Array:
    if isinstance(data, list | tuple) and starts_with_array(data, depth):
        parts: list[Array] = []
        for item in data:
            beside = parts[0].device if parts else device
            part = item if isinstance(item, Array) else upload(item, beside, dtype, depth + 1)
            part = _stored(part, dtype) if isinstance(part, Scalar) and dtype is not None else part
            parts.append(asarray(part, dtype, device=device) if dtype is not None or device is not None else part)
        return asarray(stack(parts), order="C")
    if isinstance(data, numpy.ma.MaskedArray):
        raise TypeError(
            "asarray: masked arrays stay on the host, since this would lose the mask; pass its filled() or its data"
        )
    try:
        host = numpy.asarray(data, dtype)
    except ValueError:
        # In a program whose import was changed, a class's `__array__` gives one of ours, which NumPy refuses.
        if not hasattr(data, "__array__") or not isinstance(own := data.__array__(), Array):
            raise
        return asarray(own, dtype, device=device, copy=True)
    if not host.dtype.isnative:
        host = host.astype(host.dtype.newbyteorder("="))
    return _ndgpu.upload(host, device)


def _stored(x: Scalar, dtype: DTypeLike) -> Array:
    """`x` as an element of this dtype would hold it. Unlike a cast, that checks an integer's range."""
    if numpy.dtype(dtype).kind not in "iu":
        return _ndgpu.astype(x, dtype)
    element = zeros((), dtype, device=x.device)
    element[()] = x
    return element


def starts_with_array(data: Any, depth: int = 0) -> bool:
    while isinstance(data, list | tuple) and data:
        data, depth = data[0], depth + 1
        if depth > _ndgpu.MAX_RANK:
            raise ValueError(f"asarray: the lists nest over {_ndgpu.MAX_RANK} deep, or one contains itself")
    return isinstance(data, Array)


def asnumpy(x: ArrayLike, /) -> NDArray[Any]:
    """A copy on the host that can be written. What is on the host already goes to `numpy.asarray`."""
    if not isinstance(x, Array):
        return numpy.asarray(x)
    shape, axes = x.shape, x._memory_order()
    host = numpy.empty([shape[axis] for axis in axes], x.dtype)
    if axes != sorted(axes):
        host = host.transpose(numpy.argsort(axes))
    _ndgpu.download(x, host)
    return host


def together(*operands: ArrayLike) -> list[Array]:
    """All as arrays, with host data on the device of the first that is one already."""
    device = next((x.device for x in operands if isinstance(x, Array)), None)
    return [x if isinstance(x, Array) else upload(x, device) for x in operands]


def as_index(item: Any, device: Device) -> int | Array:
    return as_selector(item, device)[0]


def as_selector(item: Any, device: Device) -> tuple[int | Array, tuple[int, int] | None]:
    """An item of an index, with its least and greatest position if it is an array of them that the host knows."""
    if hasattr(item, "__index__") and not isinstance(item, bool | numpy.bool | numpy.ndarray | Array):
        return operator.index(item), None
    if starts_with_array(item):
        return upload(item, device), None
    host = numpy.asarray(item)
    if host.size == 0 and not isinstance(item, numpy.ndarray):
        host = host.astype(numpy.int64)
    if host.dtype.kind not in "biu":
        raise IndexError("only integers, slices, the ellipsis, None and integer or boolean arrays are valid indices")
    return upload(host, device), (int(host.min()), int(host.max())) if host.size and host.dtype != bool else None


def asarray(
    obj: ArrayLike,
    /,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: Device | None = None,
    copy: bool | None = None,
) -> Array:
    """An array of `obj`: itself if it already is what is asked for, and otherwise a copy on the device."""
    if not isinstance(obj, Array):
        if copy is False:
            raise ValueError("asarray: host data cannot reach a device without a copy")
        return asarray(upload(obj, device, dtype), order=order)
    x = _stored(obj, dtype) if isinstance(obj, WEAK) and dtype is not None else obj
    if device is not None and device != x.device:
        x = _ndgpu.to_device(x, device)
    if dtype is not None and x.dtype != dtype:
        x = _ndgpu.astype(x, dtype)
    if order not in (None, "K", "A") and not x._flags()[order_of(x, order) == "F"]:
        x = _ndgpu.copy_in(x, order_of(x, order))
    if x is obj and (copy or isinstance(x, Scalar)):
        x = _ndgpu.astype(x, x.dtype)
    if x is not obj and copy is False:
        raise ValueError("asarray: a scalar, or another dtype, order or device, needs a copy")
    return x


asanyarray = asarray


def array(
    obj: ArrayLike,
    dtype: DTypeLike = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: Device | None = None,
) -> Array:
    """Like `asarray`, but a copy by default, and with at least `ndmin` axes."""
    x = asarray(obj, dtype, order, device=device, copy=copy)
    return x[(None,) * (ndmin - x.ndim)] if ndmin > x.ndim else x


def ascontiguousarray(x: ArrayLike, /, dtype: DTypeLike = None) -> Array:
    """The array in C order, copied only if it has to be."""
    return array(x, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(x: ArrayLike, /, dtype: DTypeLike = None) -> Array:
    """The array in Fortran order, copied only if it has to be."""
    return array(x, dtype, copy=None, order="F", ndmin=1)


def copy(x: ArrayLike, /, order: str = "K", subok: bool = False) -> Array:
    """A copy, which costs nothing until one of the two is written or read."""
    return asarray(x, order=order, copy=True)


def astype(x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: Device | None = None) -> Array:
    """The array cast to a dtype. With `copy=False` it is `x` itself where nothing changes."""
    formula: Any = x
    if isinstance(formula, _ndgpu.Description | _ndgpu.Expr):
        return cast(Array, formula.astype(dtype))
    cast_x = asarray(asarray(x), numpy.dtype(dtype), device=device, copy=copy or None)
    return _ndgpu.scalar(cast_x) if isinstance(x, Scalar | numpy.generic) else cast_x


def from_dlpack(x: Any, /, *, device: Device | None = None, copy: bool | None = None) -> Array:
    """An array of anything that speaks DLPack. Another library's data goes through the host."""
    if isinstance(x, Array):
        return asarray(x, device=device, copy=copy)
    if copy is False:
        raise BufferError("from_dlpack: another library's data cannot reach the device without a copy")
    is_on_host = x.__dlpack_device__()[0] == 1
    return upload(numpy.from_dlpack(x) if is_on_host else numpy.from_dlpack(x, device="cpu"), device)


def eval(*arrays: Array) -> None:
    """Queues the computation of deferred arrays, without waiting. `Device.synchronize` waits."""
    for x in arrays:
        _ndgpu.evaluate(x)
