"""`import ndgpu.einops` lets `einops.rearrange` and its kin take ndgpu's arrays."""

from typing import Any

from einops._backends import NumpyBackend

import ndgpu


class Backend(NumpyBackend):
    """einops finds its backends among the subclasses of its own."""

    framework_name = "ndgpu"

    def __init__(self) -> None:
        self.np: Any = ndgpu

    def from_numpy(self, x: Any) -> ndgpu.Array:
        """A copy on the device."""
        return ndgpu.asarray(x)

    def to_numpy(self, x: Any) -> Any:
        """A copy on the host."""
        return ndgpu.asnumpy(x)
