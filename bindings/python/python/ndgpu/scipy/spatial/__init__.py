"""Distances between points."""

from ndgpu.scipy._lacking import lacking as _lacking
from ndgpu.scipy.spatial import distance

__all__ = ["distance"]
__getattr__ = _lacking(__name__)
