"""Error, gamma and Bessel functions, and sums of exponentials. The elementwise ones fuse."""

from ndgpu._generated.scipy_special import *  # noqa: F403
from ndgpu._generated.scipy_special import __all__ as __all__
from ndgpu.scipy._lacking import lacking as _lacking

__getattr__ = _lacking(__name__)
