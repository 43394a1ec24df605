"""How an array lies in memory: its flags, what it shares, and arrays that are made over bytes."""

import math
from collections.abc import Iterable
from typing import Any

import numpy

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike, DTypeLike, Ints, counts
from ndgpu._conversion import asarray, upload
from ndgpu._generated import functions
from ndgpu._ndgpu import UFUNCS, Array, Device

__all__ = ["asarray_chkfinite", "frombuffer", "isfortran", "require", "shares_memory"]

_FLAGS = {"C": "c_contiguous", "CONTIGUOUS": "c_contiguous", "F": "f_contiguous", "FORTRAN": "f_contiguous"}
_FLAGS |= {"W": "writeable", "A": "aligned"}
_FLAGS |= {name.upper(): name for name in (*_FLAGS.values(), "fnc", "forc")}


class Flags:
    """How an array lies in memory. Like NumPy's, it also answers to `flags["C_CONTIGUOUS"]`."""

    __slots__ = ("_array",)
    aligned = True

    def __init__(self, array: Array) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        """Whether its elements lie in C order with no gaps."""
        return self._array._flags()[0]

    @property
    def f_contiguous(self) -> bool:
        """Whether its elements lie in Fortran order with no gaps."""
        return self._array._flags()[1]

    contiguous, fortran = c_contiguous, f_contiguous

    @property
    def fnc(self) -> bool:
        """Whether it is contiguous in Fortran order only."""
        return self.f_contiguous and not self.c_contiguous

    @property
    def forc(self) -> bool:
        """Whether it is contiguous in either order."""
        return self.f_contiguous or self.c_contiguous

    @property
    def writeable(self) -> bool:
        """Whether it can be written. Turning that off also holds for the views that are made afterwards."""
        return self._array._flags()[2]

    @writeable.setter
    def writeable(self, value: bool) -> None:
        self._array._set_writeable(bool(value))

    def __getitem__(self, key: str) -> bool:
        return bool(getattr(self, _FLAGS[key]))

    def __setitem__(self, key: str, value: bool) -> None:
        setattr(self, _FLAGS[key], value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Flags) and self._array._flags() == other._array._flags()

    def __repr__(self) -> str:
        return "".join(f"  {key} : {self[key]}\n" for key in ("C_CONTIGUOUS", "F_CONTIGUOUS", "WRITEABLE", "ALIGNED"))


def construct(
    shape: Ints,
    dtype: DTypeLike = None,
    buffer: Any = None,
    offset: int = 0,
    strides: Ints | None = None,
    order: Any = None,
    *,
    device: Device | None = None,
) -> Array:
    """`ndarray(shape)`. Over one of our arrays it is a view, and over host memory a read-only copy."""
    lengths, dtype = counts("ndarray", shape), numpy.dtype(dtype)
    if buffer is not None and not isinstance(buffer, Array):
        return _ndgpu.read_only(upload(numpy.ndarray(lengths, dtype, buffer, offset, strides, order), device))
    if buffer is None:
        x = functions.empty(lengths, dtype, order, device=device)
        return x if strides is None else functions.as_strided(x, lengths, strides)
    if not buffer.flags.forc:
        raise ValueError("ndarray: the buffer is not contiguous")
    if not 0 <= offset <= buffer.nbytes:
        raise ValueError(f"ndarray: offset {offset} is outside the buffer's {buffer.nbytes} bytes")
    rest = buffer.ravel("K").view("u1")[offset:]
    elements = rest[: rest.size - rest.size % dtype.itemsize].view(dtype)
    if strides is not None:
        return functions.as_strided(elements, lengths, strides)
    if math.prod(lengths) > elements.size:
        raise TypeError(f"ndarray: the buffer is too small for shape {tuple(lengths)} of {dtype}")
    return elements[: math.prod(lengths)].reshape(lengths, order=order or "C")


def frombuffer(
    buffer: Any, dtype: DTypeLike = float, count: int = -1, offset: int = 0, *, device: Device | None = None
) -> Array:
    """A vector of the elements in some bytes. It is a copy, and read-only since a write would not reach them."""
    if isinstance(buffer, Array):
        itemsize = numpy.dtype(dtype).itemsize
        if count < 0 and (buffer.nbytes - offset) % itemsize:
            raise ValueError("frombuffer: the buffer's size must be a multiple of the element's")
        return construct(max(buffer.nbytes - offset, 0) // itemsize if count < 0 else count, dtype, buffer, offset)
    return _ndgpu.read_only(upload(numpy.frombuffer(buffer, dtype, count, offset), device))


def _outline(x: Array, origin: Any) -> Any:
    """A host array with the same layout from the same origin. It has no memory, so nothing may read it."""
    start = origin.ctypes.data + x._byte_offset()
    interface = {"version": 3, "data": (start, True), "shape": x.shape, "strides": x.strides, "typestr": x.dtype.str}
    return numpy.asarray(type("Outline", (), {"__array_interface__": interface})())


def shares_memory(a: ArrayLike, b: ArrayLike, /, max_work: Any = -1) -> bool:
    """Whether some byte belongs to both. Unlike `may_share_memory`, it is exact."""
    if not isinstance(a, Array) and not isinstance(b, Array):
        return numpy.shares_memory(a, b, max_work)
    if not (isinstance(a, Array) and isinstance(b, Array) and _ndgpu.may_share_memory(a, b)):
        return False
    origin = numpy.empty(1)
    return numpy.shares_memory(_outline(a, origin), _outline(b, origin), max_work)


def isfortran(a: ArrayLike) -> bool:
    """Whether it is contiguous in Fortran order, and not in C order."""
    return bool(a.flags.fnc)


def require(a: ArrayLike, dtype: DTypeLike = None, requirements: Iterable[str] | None = None) -> Array:
    """The array with this dtype and these flags, copied only if it has to be. To own its data, it is always copied."""
    others = {"O": "owndata", "OWNDATA": "owndata", "E": "ensurearray", "ENSUREARRAY": "ensurearray"}
    wanted = {(_FLAGS | others)[name.upper()] for name in requirements or ()}
    if {"c_contiguous", "f_contiguous"} <= wanted:
        raise ValueError('require: cannot specify both "C" and "F" order')
    x = asarray(a, dtype, "C" if "c_contiguous" in wanted else "F" if "f_contiguous" in wanted else None)
    return x.copy("A") if "owndata" in wanted or ("writeable" in wanted and not x.flags.writeable) else x


def asarray_chkfinite(a: ArrayLike, dtype: DTypeLike = None, order: str | None = None) -> Array:
    """Like `asarray`, but it waits, and refuses infinities and NaN."""
    x = asarray(a, dtype, order)
    if not functions.all(UFUNCS["isfinite"](x)):
        raise ValueError("asarray_chkfinite: the array must not contain infs or NaNs")
    return x
