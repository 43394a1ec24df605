"""Devices, precisions and programs."""

import warnings
from typing import TypeAlias

import numpy as np

from ndgpu import _ndgpu
from ndgpu._arguments import DTypeLike
from ndgpu._ndgpu import Device, default_device

Program: TypeAlias = _ndgpu.SasProgram


def precision(dtype: DTypeLike) -> str:
    """The name that the engine has for float32 or float64, however it is spelled."""
    return _ndgpu.sas_precision(dtype if isinstance(dtype, str) else np.dtype(dtype).name).name


def settle(dtype: DTypeLike, device: Device | None) -> tuple[str, Device]:
    """What a model gets. The engine would fall back too, but its warning is not Python's."""
    device = device or default_device()
    if precision(dtype) == "float64" and not has_double(device):
        warnings.warn(
            f"{device} has no native float64, so the model falls back to float32", RuntimeWarning, stacklevel=3
        )
        return "float32", device
    return precision(dtype), device


def has_double(device: Device | None = None) -> bool:
    """Whether a device can run models in double precision."""
    return _ndgpu.sas_has_double(device or default_device())


def get_warp(device: Device | None = None) -> int:
    """How many invocations a device runs in step, at most. It is 32 if the driver doesn't tell."""
    return _ndgpu.sas_get_warp(device or default_device())


def compile_model(device: Device, source: str, dtype: DTypeLike = "single") -> Program:
    """Compiles the text of a model file for one device. It is kept out of the environment, and doesn't fall back."""
    return _ndgpu.sas_compile_model(device, source, precision(dtype))


class Environment:
    """Keeps the 256 programs that were last used, by name, source and precision. `environment()` gives it."""

    _handle = _ndgpu.SasEnvironment()

    @property
    def devices(self) -> list[Device]:
        """The devices of the models that exist and have not been released, or else the default device."""
        return self._handle.devices()

    @property
    def has_double(self) -> bool:
        """Whether all of `devices` can run models in double precision."""
        return self._handle.has_double()

    def compile_program(self, name: str, source: str, dtype: DTypeLike = "single") -> Program:
        """The program for the text of a model file, compiled for all of `devices`."""
        return self._handle.compile_program(name, source, precision(dtype))

    def release_program(self, name: str) -> int:
        """Forgets the programs with this name or path, and tells how many there were. Their models go on working."""
        return self._handle.release_program(name)


_ENVIRONMENT = Environment()


def environment() -> Environment:
    """The process's one environment."""
    return _ENVIRONMENT
