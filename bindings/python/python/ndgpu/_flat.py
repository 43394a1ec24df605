"""Going through arrays side by side, or element by element. Each element that is read waits for the device."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy
from numpy.typing import NDArray

from ndgpu._arguments import ArrayLike, DTypeLike
from ndgpu._choosing import put
from ndgpu._conversion import as_index, asarray, asnumpy, starts_with_array, together
from ndgpu._generated import functions
from ndgpu._ndgpu import Array

__all__ = ["broadcast", "broadcast_arrays", "flatiter", "ndenumerate"]


def _comparison(compare: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: compare(self.copy(), other.copy() if isinstance(other, flatiter) else other)


class flatiter:
    """`x.flat`: the elements of `x` in C order, to iterate over, to index and to write."""

    def __init__(self, base: Array) -> None:
        self.base, self.index = base, 0

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Array:
        if self.index >= len(self):
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    @property
    def coords(self) -> tuple[int, ...]:
        """The full index of the next element."""
        rest, parts = self.index, []
        for length in reversed(self.base.shape[1:]):
            rest, part = divmod(rest, max(length, 1))
            parts.append(part)
        return (rest, *reversed(parts))[: self.base.ndim]

    def _place(self, index: int) -> tuple[int, ...]:
        if not -len(self) <= index < len(self):
            raise IndexError(f"index {index} is out of bounds for size {len(self)}")
        return tuple(map(int, numpy.unravel_index(index % len(self), self.base.shape)))

    def _key(self, key: Any) -> int | slice | Array:
        if isinstance(key, tuple):
            if len(key) > 1:
                raise IndexError(f"too many indices: a flat iterator has one axis, but {len(key)} were given")
            key = key[0] if key else ...
        if key is ... or isinstance(key, slice):
            return slice(None) if key is ... else key
        index = key if isinstance(key, Array) else as_index(key, self.base.device)
        if isinstance(index, Array) and index.dtype.kind not in "biu":
            raise IndexError("arrays used as indices must be of integer or boolean type")
        return index

    def __getitem__(self, key: Any) -> Array:
        index = self._key(key)
        if isinstance(index, int):
            return self.base[self._place(index)]
        chosen = self.base.reshape(-1)[index]
        return chosen.copy() if isinstance(index, slice) else chosen

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        x, index = self.base, self._key(key)
        if isinstance(index, int):
            x[self._place(index)] = value
            return
        values = asarray(value, x.dtype, device=x.device)
        if isinstance(index, slice):
            span = range(x.size)[index]
            if values.size and (x.flags.c_contiguous or len(span) == x.size):
                target = x.reshape(-1)[index] if x.flags.c_contiguous else x if span.step > 0 else functions.flip(x)
                target[...] = values.reshape(()) if values.size == 1 else functions.resize(values, target.shape)
                return
            index = functions.arange(span.start, span.stop, span.step, device=x.device)
        elif index.dtype == bool:
            if index.shape != (x.size,):
                raise IndexError(f"a mask of shape {index.shape} does not match the {x.size} elements")
            index = functions.flatnonzero(index)
        put(x, index, values)

    def copy(self) -> Array:
        """The elements as a vector."""
        return self.base.flatten()

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        return numpy.asarray(asnumpy(self.base).ravel(), dtype)

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)


class ndenumerate:
    """Each element's full index and its value, in C order."""

    def __init__(self, arr: ArrayLike) -> None:
        self.iter = flatiter(asarray(arr))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[tuple[int, ...], Array]:
        return self.iter.coords, next(self.iter)


def broadcast_arrays(*args: ArrayLike, subok: bool = False) -> tuple[Any, ...]:
    """Views of the arrays with one common shape. Strings and objects, such as a plot's labels, stay on the host."""
    parts = [x if isinstance(x, Array) or starts_with_array(x) else numpy.asanyarray(x) for x in args]
    stay = [isinstance(x, numpy.ndarray) and x.dtype.kind not in "biufc" for x in parts]
    outlines = [numpy.zeros(numpy.shape(x), bool) if stays else x for x, stays in zip(parts, stay, strict=True)]
    views = functions.broadcast_arrays(*outlines)
    return tuple(
        numpy.broadcast_to(x, view.shape) if stays else view for x, stays, view in zip(parts, stay, views, strict=True)
    )


class broadcast:
    """The shape that some arrays broadcast to. Iterating gives their elements side by side."""

    iters: tuple[flatiter, ...]

    def __init__(self, *arrays: ArrayLike) -> None:
        parts: list[Any] = []
        for x in arrays:
            parts += [part.base for part in x.iters] if isinstance(x, broadcast) else [x]
        self.iters = tuple(map(flatiter, functions.broadcast_arrays(*together(*parts))))
        self.shape = self.iters[0].base.shape if parts else ()
        self.ndim = self.nd = len(self.shape)
        self.size, self.numiter, self.index = math.prod(self.shape), len(parts), 0

    def __iter__(self) -> Iterator[tuple[Array, ...]]:
        return self

    def __next__(self) -> tuple[Array, ...]:
        if self.index >= self.size:
            raise StopIteration
        self.index += 1
        return tuple(next(part) for part in self.iters)

    def reset(self) -> None:
        """Goes back to the first element."""
        self.index = 0
        for part in self.iters:
            part.index = 0
