"""What PDFs and data sets share: a handle in the engine, which belongs to one backend."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

from ndgpu._conversion import asarray
from ndgpu._ndgpu import Array, Device, FitBins, FitEvents, FitPdf, Parameter, default_device
from ndgpu.fit._workspace import Saved

if TYPE_CHECKING:
    from ndgpu.fit._backend import Backend

Handle = TypeVar("Handle", FitPdf, FitEvents, FitBins)


def device_of(backend: "Backend | None", like: object = None) -> Device:
    """The backend's device, or else that of a device array, or else the default one."""
    if backend is None:
        return like.device if isinstance(like, Array) else default_device()
    if not isinstance(device := getattr(backend, "device", None), Device):
        raise TypeError(f"expected a Backend, not {type(backend).__name__}")
    return device


def on_device(values: Any, device: Device) -> Array:
    return values.to_device(device) if isinstance(values, Array) else asarray(values, device=device)


def floats(values: Any) -> list[float]:
    return [float(value) for value in (values.tolist() if hasattr(values, "tolist") else values)]


def listed(parameters: Parameter | Sequence[Parameter]) -> list[Parameter]:
    return [parameters] if isinstance(parameters, Parameter) else list(parameters)


class Resident(Saved[Handle]):
    @property
    def backend(self) -> "Backend":
        """The backend that it belongs to."""
        from ndgpu.fit._backend import Backend  # It has a constructor for each subclass.

        return Backend(self._handle.device())

    @property
    def observables(self) -> list[Parameter]:
        """Its observables, in order."""
        return self._handle.observables()

    def to_backend(self, backend: "Backend") -> Self:
        """A copy on another backend, with the same parameters."""
        return self._wrap(self._handle.to_device(device_of(backend)))

    def __repr__(self) -> str:
        return repr(self._handle)
