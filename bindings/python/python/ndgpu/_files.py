"""Files, and text. Printing follows NumPy's `set_printoptions`."""

import os
from typing import TypeAlias

import numpy

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike
from ndgpu._ndgpu import Array, Device

Path: TypeAlias = str | os.PathLike[str]


def load(file: Path, *, device: Device | None = None) -> Array:
    """Reads a .npy file."""
    os.stat(file)  # For Python's own FileNotFoundError.
    return _ndgpu.load(file, device)


def save(file: Path, arr: ArrayLike) -> None:
    """Writes a .npy file, whole or not at all. As in NumPy, `.npy` is added to a name that lacks it."""
    _ndgpu.save(arr, os.fspath(file).removesuffix(".npy") + ".npy")


def save_png(file: Path, arr: ArrayLike) -> tuple[float, float]:
    """Draws a real matrix with the viridis colour map, and gives the values at the map's ends."""
    return _ndgpu.save_png(arr, file)


def text(x: Array, as_repr: bool) -> str:
    options = numpy.get_printoptions()
    sizes = options["precision"], options["threshold"], options["edgeitems"], options["linewidth"]
    return _ndgpu.text(x, as_repr, [int(min(size, 1 << 31)) for size in sizes], options["suppress"])
