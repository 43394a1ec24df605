"""The most used parts of SciPy, on the device.

from ndgpu.scipy import ndimage
"""

from ndgpu.scipy._lacking import lacking as _lacking

__all__: list[str] = []
__getattr__ = _lacking(__name__)
