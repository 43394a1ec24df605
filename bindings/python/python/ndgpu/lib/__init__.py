"""The parts of `numpy.lib` that programs reach for."""

from numpy.lib import NumpyVersion, array_utils

from ndgpu.lib import npyio, stride_tricks

__all__ = ["NumpyVersion", "array_utils", "npyio", "stride_tricks"]
