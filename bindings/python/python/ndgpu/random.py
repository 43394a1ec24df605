"""Random arrays, made on the device. The interface is NumPy's, but the numbers are not."""

import numbers
import operator
import secrets
from typing import Any, cast

import numpy

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike, DTypeLike, Ints, counts, lacking
from ndgpu._conversion import asarray, together
from ndgpu._ndgpu import Array, Device
from ndgpu._stranded import Stranded


def _shape(size: Ints | None) -> list[int]:
    return [] if size is None else counts("random", size)


def _drawn(x: Array, size: Ints | None) -> Array:
    """With no size, NumPy gives one of Python's floats, or one of its own integers."""
    if size is not None or x.ndim:
        return x
    return _ndgpu.scalar(x.astype(numpy.float64), True) if x.dtype.kind == "f" else _ndgpu.scalar(x)


def _are_numbers(*values: Any) -> bool:
    return all(isinstance(value, int | float | numpy.number) for value in values)


class Generator:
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

    def bits(self, size: Ints | None = None) -> Array:
        """Random uint64."""
        return _drawn(self._stream.bits(_shape(size)), size)

    def random(self, size: Ints | None = None, dtype: DTypeLike = None) -> Array:
        """Floats from 0 up to but not including 1."""
        return _drawn(self._stream.random(_shape(size), dtype), size)

    def uniform(
        self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Ints | None = None, *, dtype: DTypeLike = None
    ) -> Array:
        """Floats spread evenly from `low` to `high`."""
        if _are_numbers(low, high):
            return _drawn(self._stream.uniform(low, high, _shape(size), dtype), size)
        unit, lows, highs = self._with_parameters(self.random, low, high, size, dtype)
        return _drawn(asarray(lows + (highs - lows) * unit), size)

    def standard_normal(self, size: Ints | None = None, dtype: DTypeLike = None) -> Array:
        """Normally distributed floats, with mean 0 and deviation 1."""
        return _drawn(self._stream.normal(0.0, 1.0, _shape(size), dtype), size)

    def normal(
        self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Ints | None = None, *, dtype: DTypeLike = None
    ) -> Array:
        """Normally distributed floats."""
        if _are_numbers(loc, scale):
            return _drawn(self._stream.normal(loc, scale, _shape(size), dtype), size)
        unit, means, scales = self._with_parameters(self.standard_normal, loc, scale, size, dtype)
        if scale < 0 if _are_numbers(scale) else (scales < 0).any():
            raise ValueError("normal: the scale cannot be negative")
        return _drawn(asarray(means + scales * unit), size)

    @staticmethod
    def _with_parameters(draw: Any, a: ArrayLike, b: ArrayLike, size: Ints | None, dtype: DTypeLike) -> list[Array]:
        unit = draw(numpy.broadcast_shapes(numpy.shape(a), numpy.shape(b)) if size is None else size, dtype)
        return [_ndgpu.broadcast_to(asarray(x, unit.dtype), unit.shape) for x in together(unit, a, b)]

    def integers(
        self,
        low: int,
        high: int | None = None,
        size: Ints | None = None,
        dtype: DTypeLike = numpy.int64,
        endpoint: bool = False,
    ) -> Array:
        """Integers from `low` up to but not including `high`. One argument is the `high`."""
        low, high = (0, low) if high is None else (low, high)
        return _drawn(self._stream.integers(low, int(high) + endpoint, _shape(size), dtype), size)

    def permutation(self, x: ArrayLike) -> Array:
        """A copy shuffled along its first axis, or the integers below `x` in a random order."""
        is_length = isinstance(x, numbers.Integral)
        order = self.bits(int(x) if is_length else len(x)).argsort()
        if is_length:
            return order
        x = together(order, x)[1]
        return _ndgpu.take(x, order.to_device(x.device), 0)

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


def random(size: Ints | None = None) -> Array:
    """Floats from 0 up to but not including 1."""
    return _generator().random(size)


def standard_normal(size: Ints | None = None) -> Array:
    """Normally distributed floats, with mean 0 and deviation 1."""
    return _generator().standard_normal(size)


def uniform(low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Ints | None = None) -> Array:
    """Floats spread evenly from `low` to `high`."""
    return _generator().uniform(low, high, size)


def normal(loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Ints | None = None) -> Array:
    """Normally distributed floats."""
    return _generator().normal(loc, scale, size)


def randint(low: int, high: int | None = None, size: Ints | None = None, dtype: DTypeLike = int) -> Any:
    """Integers from `low` up to but not including `high`. One argument is the `high`."""
    drawn = _generator().integers(low, high, size, dtype)
    # Python's integers never wrap, which nothing on a device could stand for.
    return int(drawn) if size is None and dtype is int else drawn


def permutation(x: ArrayLike) -> Array:
    """A copy shuffled along its first axis, or the integers below `x` in a random order."""
    return _generator().permutation(x)


def shuffle(x: Any) -> None:
    """Shuffles an array along its first axis, or a list, in place."""
    _generator().shuffle(x)


def __getattr__(name: str) -> Any:
    known = name in numpy.random.__all__
    raise AttributeError(lacking(f"random.{name}") if known else f"module {__name__!r} has no attribute {name!r}")
