"""Discrete Fourier transforms of any length, with NumPy's conventions."""

from ndgpu._generated.fft import *  # noqa: F403
from ndgpu._generated.fft import __all__ as __all__
