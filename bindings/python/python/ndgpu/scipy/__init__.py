"""The most used parts of SciPy, on the device.

from ndgpu.scipy import ndimage
"""

from ndgpu.scipy import fft, linalg, ndimage, signal, spatial, special
from ndgpu.scipy._lacking import lacking as _lacking

__all__ = ["fft", "linalg", "ndimage", "signal", "spatial", "special"]
__getattr__ = _lacking(__name__)
