"""The distances between rows."""

from ndgpu._generated.scipy_spatial_distance import *  # noqa: F403
from ndgpu._generated.scipy_spatial_distance import __all__ as __all__
from ndgpu.scipy._lacking import lacking as _lacking

__getattr__ = _lacking(__name__)
