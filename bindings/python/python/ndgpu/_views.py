"""Host memory tied to a device."""

import enum
import math
from typing import Any, Self

import numpy
from numpy.typing import NDArray

from ndgpu import _ndgpu
from ndgpu._ndgpu import Array, Device


class GPUViewMode(enum.Enum):
    """How a `GPUView` keeps the host and the device in step."""

    COPY = 0
    """Uploads at creation, and afterwards transfers only on `update_H2D` and `update_D2H`."""
    MAP = 1
    """The host's writes are seen by the next call, and results are on the host when it returns."""
    DEVICE_TENSOR = 2
    """An array that is already on the device. Only a C extension can make such a view."""


COPY = GPUViewMode.COPY
MAP = GPUViewMode.MAP
DEVICE_TENSOR = GPUViewMode.DEVICE_TENSOR


def host_memory(buffer: Any) -> NDArray[Any]:
    """The memory of a buffer, never a copy. A `memoryview` keeps its owner from resizing it."""
    return numpy.asarray(memoryview(buffer))


class GPUView:
    """Ties anything with the buffer protocol to a device, and keeps it alive. A read-only one serves as an input."""

    def __init__(self, buffer: Any, mode: GPUViewMode, device: Device | None = None) -> None:
        if (mode := GPUViewMode(mode)) is DEVICE_TENSOR:
            raise ValueError("GPUView: only a C extension can make a DEVICE_TENSOR view; use an ndgpu array as it is")
        self._adopt(_ndgpu.View(host_memory(buffer), mode is MAP, device), mode)

    @classmethod
    def _of_device_tensor(cls, view: _ndgpu.View) -> Self:
        adopted = cls.__new__(cls)
        adopted._adopt(view, DEVICE_TENSOR)
        return adopted

    def _adopt(self, view: _ndgpu.View, mode: GPUViewMode) -> None:
        self._view, self.mode = view, mode
        self._dims, self._strides, self.dtype, self._format, self.device = view.describe()

    def dims(self) -> list[int]:
        """The length of each axis."""
        return list(self._dims)

    def strides(self) -> list[int]:
        """The strides in bytes."""
        return list(self._strides)

    def _axis(self, axis: int) -> int:
        if not -self.rank() <= axis < self.rank():
            raise IndexError(f"axis {axis} is out of bounds for a view of rank {self.rank()}")
        return axis

    def dim(self, axis: int) -> int:
        """The length of one axis. A negative one counts from the end."""
        return self._dims[self._axis(axis)]

    def stride(self, axis: int) -> int:
        """The stride of one axis, in bytes. A negative one counts from the end."""
        return self._strides[self._axis(axis)]

    def rank(self) -> int:
        """The number of axes."""
        return len(self._dims)

    def size(self) -> int:
        """The number of elements."""
        return math.prod(self._dims)

    __len__ = size

    def itemsize(self) -> int:
        """The size of one element in bytes."""
        return self.dtype.itemsize

    def fmt_spec(self) -> str:
        """The elements' format in the buffer protocol, such as `f` or `Zd`."""
        return self._format

    def update_H2D(self) -> None:
        """Copies the host's elements to the device."""
        self._view.update_h2d()

    def update_D2H(self) -> None:
        """Copies the device's elements to the host, and leaves the gaps of a strided buffer alone."""
        self._view.update_d2h()

    def array(self) -> Array:
        """The elements on the device, with no copy. Under MAP it is a read-only snapshot."""
        return self._view.array()

    def __repr__(self) -> str:
        return f"<GPUView {self.mode.name} of {self.dtype} with shape {tuple(self._dims)}>"
