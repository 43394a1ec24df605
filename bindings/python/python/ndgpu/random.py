"""Random arrays, made on the device. The interface is NumPy's, but the numbers are not."""

import builtins
import inspect
import operator
import warnings
from collections.abc import MutableSequence
from typing import Any, Self

import numpy
from numpy.random import SeedSequence as SeedSequence

from ndgpu._arguments import ArrayLike, DTypeLike, Ints
from ndgpu._bit_generator import BitGenerator as BitGenerator
from ndgpu._generated.random import *  # noqa: F403
from ndgpu._generated.random import GeneratorMethods
from ndgpu._ndgpu import Array, Device, Stream

# There is one algorithm. A program that names one of NumPy's gets it too.
Philox = PCG64 = PCG64DXSM = MT19937 = SFC64 = BitGenerator


def _of_objects(x: Any) -> Any:
    """`x` as NumPy's array, if it holds strings or anything else that no device can."""
    is_sequence = isinstance(x, list | tuple) and not any(isinstance(first, Array) for first in x[:1])
    if not is_sequence and not (isinstance(x, numpy.ndarray) and x.ndim > 0):
        return None
    host = numpy.asarray(x)
    return None if host.dtype.kind in "biufc" else host


class _Methods(GeneratorMethods):
    """What the table's methods need from Python, in both kinds of generator."""

    _bit_generator: BitGenerator

    @property
    def _stream(self) -> Stream:
        return self._bit_generator._stream

    def __getstate__(self) -> tuple[Any, ...]:
        return self._bit_generator.__getstate__()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._bit_generator = BitGenerator.__new__(BitGenerator)
        self._bit_generator.__setstate__(state)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(Philox4x32)"

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike = None,
        size: Ints | None = None,
        dtype: DTypeLike = "int64",
        endpoint: bool = False,
    ) -> Array:
        """Integers from `low` up to but not including `high`, which may be arrays. One argument is the `high`."""
        if not any(isinstance(end, list | tuple | range) or getattr(end, "ndim", 0) for end in (low, high)):
            return super().integers(low, high, size, dtype, endpoint)
        low, high = (0, low) if high is None else (low, high)
        return self.integers_each(low, high, size, dtype, endpoint)

    def choice(
        self,
        a: ArrayLike,
        size: Ints | None = None,
        replace: bool = True,
        p: ArrayLike = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """A sample of the slices of `a` along an axis, or of the integers below it, with chances `p`.

        Strings and other objects stay on the host, and give NumPy's arrays.
        """
        if (host := _of_objects(a)) is None:
            drawn = super().choice(a, size, replace, p, axis, shuffle)
            return drawn[...] if size is not None and drawn.ndim == 0 else drawn
        return host.take(super().choice(host.shape[axis], size, replace, p).get(), axis)

    def permutation(self, x: ArrayLike, axis: int = 0) -> Any:
        """A copy shuffled along an axis, or the integers below `x` in a random order."""
        if (host := _of_objects(x)) is None:
            return super().permutation(x, axis)
        return host.take(super().permutation(host.shape[axis]).get(), axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Shuffles an array along an axis, or a list, in place. An array may be on any device or the host."""
        if isinstance(x, Array):
            if x.ndim == 0:
                raise TypeError("shuffle: an array of rank 0 has no axis to shuffle")
            x[...] = super().permutation(x, axis)
        elif isinstance(x, numpy.ndarray) and x.ndim > 0:
            lines = x.swapaxes(0, axis)
            lines[...] = lines[super().permutation(len(lines)).get()]
        elif axis != 0:
            raise NotImplementedError("shuffle: only an array can be shuffled along another axis")
        else:
            items = [x[place] for place in super().permutation(len(x)).tolist()]
            if isinstance(x, MutableSequence) and not isinstance(x, list):
                for place, item in enumerate(items):
                    x[place] = item
            else:
                x[:] = items

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Ints | None = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
        dtype: DTypeLike = "float64",
    ) -> Array:
        """Normal vectors, along a last axis. `check_valid` says what an impossible covariance does."""
        draw = super().multivariate_normal
        if check_valid != "warn":
            return draw(mean, cov, size, check_valid, tol, method=method, dtype=dtype)
        try:
            return draw(mean, cov, size, "raise", tol, method=method, dtype=dtype)
        except ValueError as error:
            # Any other error comes again.
            drawn = draw(mean, cov, size, "ignore", tol, method=method, dtype=dtype)
            warnings.warn(str(error), RuntimeWarning, stacklevel=2)
            return drawn

    def bytes(self, length: int) -> builtins.bytes:
        """Random bytes, on the host."""
        return numpy.asarray(self.bits(-(-operator.index(length) // 8))).tobytes()[:length]


class Generator(_Methods):
    """A counter-based source of random arrays. Streams of one seed never overlap, so each worker can have its own."""

    def __init__(self, seed: Any = None, *, stream: int = 0, device: Device | None = None) -> None:
        if not isinstance(seed, BitGenerator):
            seed = BitGenerator(seed, stream=stream, device=device)
        elif stream or device is not None:
            raise TypeError("a bit generator has its own stream and device")
        self._bit_generator = seed

    @property
    def bit_generator(self) -> BitGenerator:
        """Its place in its stream, whose `state` can be saved and set."""
        return self._bit_generator

    @property
    def position(self) -> int:
        """The number of the next element in the stream. Setting it jumps there."""
        return self._stream.position()

    @position.setter
    def position(self, position: int) -> None:
        self._stream.seek(position)

    def spawn(self, n_children: int) -> list[Self]:
        """Independent generators, on the same device. Each call gives new ones."""
        return [type(self)(child) for child in self._bit_generator.spawn(n_children)]


class RandomState(_Methods):
    """NumPy's older interface to the same generator."""

    def __init__(self, seed: Any = None, *, device: Device | None = None) -> None:
        self._bit_generator = seed if isinstance(seed, BitGenerator) else BitGenerator(seed, device=device)

    def seed(self, seed: Any = None) -> None:
        """Starts again from a seed."""
        self._bit_generator = BitGenerator(seed, device=self._bit_generator._device)

    def get_state(self, legacy: bool = True) -> dict[str, Any]:
        """What `set_state` takes. It is always a dict."""
        return self._bit_generator.state

    def set_state(self, state: dict[str, Any]) -> None:
        """Goes back to where `get_state` was called."""
        self._bit_generator.state = state

    def rand(self, *shape: int, dtype: DTypeLike = None) -> Array:
        """Floats from 0 up to but not including 1."""
        return self.random(shape or None, dtype)

    def randn(self, *shape: int, dtype: DTypeLike = None) -> Array:
        """Normally distributed floats, with mean 0 and deviation 1."""
        return self.standard_normal(shape or None, dtype)

    def random_sample(self, size: Ints | None = None) -> Array:
        """Floats from 0 up to but not including 1."""
        return self.random(size)

    def randint(self, low: ArrayLike, high: ArrayLike = None, size: Ints | None = None, dtype: DTypeLike = int) -> Any:
        """Integers from `low` up to but not including `high`. One argument is the `high`."""
        drawn = self.integers(low, high, size, dtype)
        # Python's integers never wrap, which nothing on a device could stand for.
        return int(drawn) if size is None and dtype is int and drawn.ndim == 0 else drawn

    def random_integers(self, low: int, high: int | None = None, size: Ints | None = None) -> Any:
        """Integers from `low` to `high`, or from 1 to `low`, with both ends."""
        return self.randint(1, low + 1, size) if high is None else self.randint(low, high + 1, size)

    def tomaxint(self, size: Ints | None = None) -> Any:
        """Int64 that are not negative."""
        return self.randint(0, 1 << 63, size)


def default_rng(seed: Any = None, *, device: Device | None = None) -> Generator:
    """A new generator. With no seed it takes one from the system."""
    if isinstance(seed, Generator):
        return seed
    return Generator(seed._bit_generator if isinstance(seed, RandomState) else seed, device=device)


_shared: RandomState | None = None


def _generator() -> RandomState:
    global _shared
    if _shared is None:
        _shared = RandomState()
    return _shared


def seed(seed: Any = None) -> None:
    """Restarts the generator behind this module's functions."""
    global _shared
    _shared = RandomState(seed)


def _of_shared(name: str) -> Any:
    """A method of the shared generator, as a function. That generator is made only when one is called."""
    method = getattr(RandomState, name)

    def function(*arguments: Any, **options: Any) -> Any:
        return method(_generator(), *arguments, **options)

    signature = inspect.signature(method)
    function.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = name
    function.__doc__ = method.__doc__
    return function


bytes = _of_shared("bytes")
choice = _of_shared("choice")
get_state = _of_shared("get_state")
integers = _of_shared("integers")
multivariate_normal = _of_shared("multivariate_normal")
permutation = _of_shared("permutation")
rand = _of_shared("rand")
randint = _of_shared("randint")
randn = _of_shared("randn")
random_integers = _of_shared("random_integers")
random_sample = ranf = sample = _of_shared("random_sample")
set_state = _of_shared("set_state")
shuffle = _of_shared("shuffle")
