"""Convolution and correlation."""

from ndgpu._generated.scipy_signal import *  # noqa: F403
from ndgpu._generated.scipy_signal import __all__ as __all__
from ndgpu.scipy._lacking import lacking as _lacking

__getattr__ = _lacking(__name__)
