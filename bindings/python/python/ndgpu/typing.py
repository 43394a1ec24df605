"""The names of `numpy.typing`, for annotations."""

from typing import TypeAlias

from ndgpu._arguments import ArrayLike, DTypeLike
from ndgpu._ndgpu import Array

NDArray: TypeAlias = Array

__all__ = ["ArrayLike", "DTypeLike", "NDArray"]
