"""The dtypes, which are NumPy's own objects, and questions about them."""

from dataclasses import dataclass
from typing import Any

import numpy

from ndgpu._arguments import WEAK, DTypeLike
from ndgpu._ndgpu import MAX_RANK, Array, Device, default_device

NAMES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
)


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating-point dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    smallest_subnormal: float
    tiny: float
    resolution: float
    precision: int
    dtype: numpy.dtype[Any]


def _dtype_of(x: Any) -> Any:
    return x.dtype if isinstance(x, Array) else x


def finfo(type: DTypeLike | Array, /) -> FloatInfo:
    """The limits of a floating-point dtype, as Python numbers."""
    info = numpy.finfo(_dtype_of(type))
    limits = (info.eps, info.max, info.min, info.smallest_normal, info.smallest_subnormal, info.tiny, info.resolution)
    eps, greatest, least, normal, subnormal, tiny, resolution = map(float, limits)
    return FloatInfo(info.bits, eps, greatest, least, normal, subnormal, tiny, resolution, info.precision, info.dtype)


def iinfo(type: DTypeLike | Array, /) -> "numpy.iinfo[Any]":
    """The limits of an integer dtype."""
    return numpy.iinfo(_dtype_of(type))


def result_type(*arrays_and_dtypes: Any) -> numpy.dtype[Any]:
    """The dtype that these arrays, dtypes and Python numbers promote to."""
    operands = (x.dtype.type().item() if isinstance(x, WEAK) else _dtype_of(x) for x in arrays_and_dtypes)
    return numpy.result_type(*operands)


def can_cast(from_: DTypeLike | Array, to: DTypeLike, /, casting: Any = "safe") -> bool:
    """Whether the rule `casting` allows a cast."""
    return numpy.can_cast(_dtype_of(from_), to, casting)


def iscomplexobj(x: Any, /) -> bool:
    """Whether its dtype is complex."""
    return x.dtype.kind == "c" if isinstance(x, Array) else numpy.iscomplexobj(x)


def isrealobj(x: Any, /) -> bool:
    """Whether its dtype is not complex."""
    return not iscomplexobj(x)


class __array_namespace_info__:
    """The Array API's questions about what ndgpu offers."""

    def capabilities(self) -> dict[str, Any]:
        """The optional parts of the standard."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> Device:
        """The device that arrays go to when none is named."""
        return default_device()

    def devices(self) -> list[Device]:
        """The default device. `ndgpu.devices` lists the adapters that more can be opened on."""
        return [default_device()]

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, numpy.dtype[Any]]:
        """NumPy's defaults, on every device."""
        names = {"real floating": "f8", "complex floating": "c16", "integral": "i8", "indexing": "i8"}
        return {kind: numpy.dtype(name) for kind, name in names.items()}

    def dtypes(self, *, device: Device | None = None, kind: Any = None) -> dict[str, numpy.dtype[Any]]:
        """The standard's dtypes of a kind. Every device has them all, and float16 too."""
        standard = {name: numpy.dtype(name) for name in NAMES if name != "float16"}
        return {name: dtype for name, dtype in standard.items() if kind is None or numpy.isdtype(dtype, kind)}
