"""Random arrays, made on the device. The interface is NumPy's, but the numbers are not."""

import operator
import secrets
from typing import Any, cast

import numpy

from ndgpu import _ndgpu
from ndgpu._arguments import DTypeLike, Ints, lacking
from ndgpu._generated.random import *  # noqa: F403
from ndgpu._generated.random import GeneratorMethods
from ndgpu._ndgpu import Array, Device
from ndgpu._stranded import Stranded


class Generator(GeneratorMethods):
    """A counter-based source of random arrays. Streams of one seed never overlap, so each worker can have its own."""

    def __init__(self, seed: int | None = None, *, stream: int = 0, device: Device | None = None) -> None:
        seed = None if seed is None else operator.index(seed)
        if seed is not None and not 0 <= seed < 1 << 64:
            raise ValueError(f"a seed must be from 0 to 2**64 - 1, not {seed}")
        self._origin = secrets.randbits(64) if seed is None else seed, stream
        self._stream = _ndgpu.Stream(*self._origin, device)

    @property
    def position(self) -> int:
        """The number of the next element in the stream. Setting it jumps there."""
        return self._stream.position()

    @position.setter
    def position(self, position: int) -> None:
        self._stream.seek(position)

    def __getstate__(self) -> tuple[int, int, int, int]:
        return 1, *self._origin, self.position

    def __setstate__(self, state: tuple[int, int, int, int]) -> None:
        if state[0] != 1:
            raise ValueError(f"the pickled generator has format {state[0]}, and this ndgpu reads only format 1")
        self._origin = state[1:3]
        if _ndgpu.is_forked():
            self._stream = cast(_ndgpu.Stream, Stranded(()))
            return
        self._stream = _ndgpu.Stream(*self._origin, None)
        self.position = state[3]

    def shuffle(self, x: Any) -> None:
        """Shuffles an array along its first axis, or a list, in place. An array may be on any device or the host."""
        if isinstance(x, Array):
            x[...] = self.permutation(x)
            return
        order = self.permutation(len(x)).tolist()
        x[:] = x[order] if isinstance(x, numpy.ndarray) else [x[place] for place in order]


def default_rng(seed: int | Generator | None = None, *, device: Device | None = None) -> Generator:
    """A new generator. With no seed it takes one from the system."""
    return seed if isinstance(seed, Generator) else Generator(seed, device=device)


_shared: Generator | None = None


def _generator() -> Generator:
    global _shared
    if _shared is None:
        _shared = Generator()
    return _shared


def seed(seed: int | None = None) -> None:
    """Restarts the generator behind this module's functions."""
    global _shared
    _shared = Generator(seed)


def rand(*shape: int, dtype: DTypeLike = None) -> Array:
    """Floats from 0 up to but not including 1."""
    return _generator().random(shape or None, dtype)


def randn(*shape: int, dtype: DTypeLike = None) -> Array:
    """Normally distributed floats, with mean 0 and deviation 1."""
    return _generator().standard_normal(shape or None, dtype)


def randint(low: int, high: int | None = None, size: Ints | None = None, dtype: DTypeLike = int) -> Any:
    """Integers from `low` up to but not including `high`. One argument is the `high`."""
    drawn = _generator().integers(low, high, size, dtype)
    # Python's integers never wrap, which nothing on a device could stand for.
    return int(drawn) if size is None and dtype is int else drawn


def shuffle(x: Any) -> None:
    """Shuffles an array along its first axis, or a list, in place."""
    _generator().shuffle(x)


def __getattr__(name: str) -> Any:
    known = name in numpy.random.__all__
    raise AttributeError(lacking(f"random.{name}") if known else f"module {__name__!r} has no attribute {name!r}")
