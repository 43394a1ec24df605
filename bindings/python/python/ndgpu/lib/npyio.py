"""The type of what `load` gives for a .npz file."""

from ndgpu._files import NpzFile

__all__ = ["NpzFile"]
