"""Seeds, and the saved state of a stream of random numbers."""

import operator
import secrets
import threading
from typing import Any, Self, cast

import numpy
from numpy.random import SeedSequence

from ndgpu import _ndgpu
from ndgpu._arguments import Ints
from ndgpu._ndgpu import FUNCTIONS, Array, Device
from ndgpu._stranded import Stranded

_NAME = "Philox4x32"
_WORD = 1 << 64
# It is odd, so no two counts of jumps meet, and far from the small numbers that users give to `stream`.
_JUMP = 0x9E3779B97F4A7C15


def _origin_of(sequence: Any) -> tuple[int, int]:
    """The key and the stream of a seed sequence. As in NumPy, one made of an integer gives what that integer does."""
    entropy = getattr(sequence, "entropy", None)
    if isinstance(entropy, int) and entropy < _WORD and not sequence.spawn_key and sequence.pool_size == 4:
        return entropy, 0
    key, stream = sequence.generate_state(2, numpy.uint64).tolist()
    return key, stream


class BitGenerator:
    """A place in one of the streams of Philox4x32-10. The streams of a seed never overlap.

    A seed is an integer that is not negative, a sequence of those, or a `SeedSequence`.
    """

    def __init__(self, seed: Any = None, *, stream: int = 0, device: Device | None = None) -> None:
        seed = secrets.randbits(64) if seed is None else seed.tolist() if hasattr(seed, "tolist") else seed
        if isinstance(seed, numpy.random.Generator):
            seed = seed.bit_generator
        if isinstance(seed, numpy.random.BitGenerator):
            seed = seed.random_raw(4).tolist()
        if not 0 <= operator.index(stream) < _WORD:
            raise ValueError(f"a stream must be from 0 to 2**64 - 1, not {stream}")
        if hasattr(seed, "__index__") and (seed := operator.index(seed)) < 0:
            raise ValueError(f"a seed cannot be negative, but {seed} was given")
        self._sequence: Any = None
        self.lock = threading.RLock()
        self._device = device
        key, first = seed, 0
        if not (isinstance(seed, int) and seed < _WORD):
            sequence = seed if hasattr(seed, "generate_state") else SeedSequence(seed)
            key, first = _origin_of(sequence)
            self._sequence = None if stream else sequence
        self._go_to(key, (first + operator.index(stream)) % _WORD, 0)

    def _go_to(self, key: int, stream: int, position: int) -> None:
        moved = _ndgpu.Stream(key, stream, self._device)
        moved.seek(position)
        self._origin, self._stream = (key, stream), moved

    @property
    def seed_seq(self) -> Any:
        """The `SeedSequence` that `spawn` takes its children from."""
        if self._sequence is None:
            key, stream = self._origin
            self._sequence = SeedSequence(key + stream * _WORD)
        return self._sequence

    @property
    def state(self) -> dict[str, Any]:
        """The place in the stream, as plain data that JSON can hold. Setting it goes back there."""
        place = {"key": self._origin[0], "stream": self._origin[1], "position": self._stream.position()}
        return {"bit_generator": _NAME, "version": 1, "state": place}

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        if not isinstance(state, dict):
            raise TypeError(f"a state must be a dict from ndgpu's own generator, not a {type(state).__name__}")
        if (name := state.get("bit_generator")) != _NAME:
            raise ValueError(f"the state is that of {name}, and ndgpu's generator is {_NAME}")
        if (version := state.get("version")) != 1:
            raise ValueError(f"the state has format {version}, and this ndgpu reads only format 1")
        try:
            self._go_to(*(state["state"][part] for part in ("key", "stream", "position")))
        except (KeyError, TypeError, OverflowError):
            raise ValueError("the state needs a key, a stream and a position, each from 0 to 2**64 - 1") from None

    def spawn(self, n_children: int) -> list[Self]:
        """Independent generators, on the same device. Each call gives new ones."""
        return [type(self)(child, device=self._device) for child in self.seed_seq.spawn(n_children)]

    def advance(self, delta: int) -> Self:
        """Skips this many elements."""
        self._stream.seek((self._stream.position() + operator.index(delta)) % _WORD)
        return self

    def jumped(self, jumps: int = 1) -> Self:
        """A new generator at the same position in another stream."""
        key, stream = self._origin
        jumped = type(self)(key, stream=(stream + operator.index(jumps) * _JUMP) % _WORD, device=self._device)
        return jumped.advance(self._stream.position())

    def random_raw(self, size: Ints | None = None) -> Array:
        """Random uint64."""
        return cast(Array, FUNCTIONS["random.bits"](self._stream, size))

    def __getstate__(self) -> tuple[Any, ...]:
        sequence = self._sequence.state if isinstance(self._sequence, SeedSequence) else None
        return 2, *self._origin, self._stream.position(), sequence

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        # Format 1 is the same without the seed sequence.
        if state[0] not in (1, 2):
            raise ValueError(f"the pickled generator has format {state[0]}, and this ndgpu reads only formats 1 and 2")
        self._sequence = SeedSequence(**state[4]) if state[0] == 2 and state[4] else None
        self._device, self.lock = None, threading.RLock()
        if _ndgpu.is_forked():
            self._origin, self._stream = state[1:3], cast(_ndgpu.Stream, Stranded(()))
        else:
            self._go_to(*state[1:4])
