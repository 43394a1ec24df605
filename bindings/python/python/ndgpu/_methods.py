"""The methods that `Array` gets from Python. Its operators, attributes and indexing are compiled."""

import math
import pickle
from collections.abc import Callable, Iterator
from typing import Any

import numpy
from numpy.typing import NDArray

from ndgpu import _choosing, _composed, _elementwise, _files, _ndgpu
from ndgpu._arguments import ArrayLike, DTypeLike, counts, order_of
from ndgpu._conversion import OPERAND_TYPES, asarray, asnumpy
from ndgpu._files import text
from ndgpu._flat import flatiter
from ndgpu._generated import functions
from ndgpu._memory import Flags
from ndgpu._ndgpu import UFUNCS, Array, Device
from ndgpu._scalars import viewing


def _is_operand(other: Any) -> bool:
    return isinstance(other, (Array, *OPERAND_TYPES))


def _in_place(name: str) -> Callable[[Any, ArrayLike], Array]:
    function = UFUNCS[name]

    def update(self: Array, other: ArrayLike, /) -> Any:
        return function(self, other, out=self)

    return update


def _number(x: Array) -> Any:
    if x.ndim:
        raise TypeError(f"only an array of rank 0 converts to a Python number, not one of shape {x.shape}")
    return x._item()


class ArrayMethods:
    """NumPy's methods that the table of functions doesn't give."""

    clip = _elementwise.clip
    round = _elementwise.round
    put = _choosing.put
    tofile = _files.tofile

    __iadd__ = _in_place("add")
    __isub__ = _in_place("subtract")
    __imul__ = _in_place("multiply")
    __itruediv__ = _in_place("divide")
    __ifloordiv__ = _in_place("floor_divide")
    __imod__ = _in_place("remainder")
    __ipow__ = _in_place("pow")
    __iand__ = _in_place("bitwise_and")
    __ior__ = _in_place("bitwise_or")
    __ixor__ = _in_place("bitwise_xor")
    __ilshift__ = _in_place("bitwise_left_shift")
    __irshift__ = _in_place("bitwise_right_shift")

    def __matmul__(self: Any, other: ArrayLike, /) -> Array:
        return functions.matmul(self, other) if _is_operand(other) else NotImplemented

    def __rmatmul__(self: Any, other: ArrayLike, /) -> Array:
        return functions.matmul(other, self) if _is_operand(other) else NotImplemented

    def __imatmul__(self: Any, other: ArrayLike, /) -> Array:
        return functions.matmul(self, other, self)

    def __divmod__(self: Any, other: ArrayLike, /) -> tuple[Array, Array]:
        return _composed.divmod(self, other) if _is_operand(other) else NotImplemented

    def __rdivmod__(self: Any, other: ArrayLike, /) -> tuple[Array, Array]:
        return _composed.divmod(other, self) if _is_operand(other) else NotImplemented

    @property
    def mT(self: Any) -> Array:
        """A view with the last two axes exchanged."""
        return functions.matrix_transpose(self)

    @property
    def real(self: Any) -> Array:
        """A view of the real parts."""
        return viewing(_ndgpu.real, self)

    @real.setter
    def real(self: Any, value: ArrayLike) -> None:
        self.real[...] = value

    @property
    def imag(self: Any) -> Array:
        """A view of the imaginary parts, or read-only zeros if it is not complex."""
        return viewing(_ndgpu.imag, self)

    @imag.setter
    def imag(self: Any, value: ArrayLike) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"a {self.dtype} array has no imaginary part to set")
        self.imag[...] = value

    @property
    def flags(self: Any) -> Flags:
        """Whether it is contiguous, and whether it can be written."""
        return Flags(self)

    def setflags(self: Any, write: bool | None = None) -> None:
        """Allows or forbids writing through this array."""
        if write is not None:
            self._set_writeable(bool(write))

    @property
    def flat(self: Any) -> flatiter:
        """The elements in C order, to iterate over, to index and to write."""
        return flatiter(self)

    @flat.setter
    def flat(self: Any, values: ArrayLike) -> None:
        flatiter(self)[...] = values

    def choose(self: Any, *choices: Any, out: Array | None = None, mode: str = "raise") -> Array:
        """At each place, the element of the choice that this array numbers there."""
        return _choosing.choose(self, choices[0] if len(choices) == 1 else choices, out, mode)

    def compress(self: Any, condition: ArrayLike, axis: int | None = None, out: Array | None = None) -> Array:
        """The slices along an axis, or the elements of the flattened array, at which a vector is nonzero."""
        return functions.compress(condition, self, axis, out)

    def resize(self: Any, *shape: Any, refcheck: bool = True) -> None:
        """Changes its shape in place, cutting its memory or adding zeros. If the size changes, views keep the old."""
        if not shape or shape[0] is None:
            return
        lengths, order = counts("resize", shape[0] if len(shape) == 1 else shape), order_of(self, "A")
        if not self.flags.forc:
            raise ValueError("resize: only a contiguous array can be resized in place")
        elements, size = self.ravel(order), math.prod(lengths)
        if size != self.size:
            extra = functions.zeros(max(size - self.size, 0), self.dtype, device=self.device)
            elements = functions.concat([elements[:size], extra])
        self._become(elements.reshape(lengths, order=order))

    def byteswap(self: Any, inplace: bool = False) -> Array:
        """The array with the bytes of each number reversed."""
        part = self.dtype.itemsize // (2 if self.dtype.kind == "c" else 1)
        words = self.flatten().view(f"u{part}")
        # Neighbouring bytes change places, then pairs of them, and so on.
        for bits in (8, 16, 32)[: part.bit_length() - 1]:
            mask = ((1 << 8 * part) - 1) // ((1 << bits) + 1)
            words = (words & mask) << bits | (words >> bits) & mask
        swapped: Array = words.view(self.dtype).reshape(self.shape)
        if inplace:
            self[...] = swapped
        return self if inplace else swapped

    def dumps(self: Any) -> bytes:
        """Its pickle."""
        return pickle.dumps(self)

    def dump(self: Any, file: _files.File) -> None:
        """Writes its pickle to a file."""
        with _files.writing(file) as stream:
            pickle.dump(self, stream)

    def astype(
        self: Any, dtype: DTypeLike, order: str = "K", casting: Any = "unsafe", subok: bool = True, copy: bool = True
    ) -> Array:
        """The array cast to a dtype. With `copy=False` it is the array itself where nothing changes."""
        if casting != "unsafe" and not numpy.can_cast(self.dtype, dtype, casting):
            raise TypeError(f"astype: cannot cast {self.dtype} to {numpy.dtype(dtype)} by the rule {casting!r}")
        return asarray(self, numpy.dtype(dtype), order, copy=copy or None)

    def copy(self: Any, order: str = "C") -> Array:
        """A copy, which costs nothing until one of the two is written or read."""
        return asarray(self, copy=True) if order == "K" else _ndgpu.copy_in(self, order_of(self, order))

    def conj(self: Any) -> Array:
        """The complex conjugate."""
        return UFUNCS["conj"](self) if self.dtype.kind == "c" else asarray(self)

    conjugate = conj

    def fill(self: Any, value: ArrayLike) -> None:
        """Sets every element."""
        self[...] = value

    def flatten(self: Any, order: str = "C") -> Array:
        """Like `ravel`, but always a copy."""
        return asarray(functions.ravel(self, order), copy=True)

    def reshape(self: Any, *shape: Any, order: str = "C", copy: bool | None = None) -> Array:
        """The same elements under another shape: a view where strides allow."""
        return functions.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy=copy)

    def transpose(self: Any, *axes: Any) -> Array:
        """A view with the axes in this order, or reversed."""
        return functions.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def sort(self: Any, axis: int = -1, kind: str | None = None, *, stable: bool = True) -> None:
        """Sorts it in place."""
        self[...] = functions.sort(self, axis)

    def partition(self: Any, kth: Any, axis: int = -1, kind: str = "introselect") -> None:
        """Partitions it in place."""
        self[...] = functions.partition(self, kth, axis, kind)

    def view(self: Any, dtype: DTypeLike = None) -> Array:
        """A view of the same bytes, as another dtype."""
        return viewing(_ndgpu.view, self, self.dtype if dtype is None else dtype)

    def to_device(self: Any, device: Device, /, *, stream: None = None) -> Array:
        """The array on a device: itself if it is there, and otherwise a copy made through the host."""
        if stream is not None:
            raise ValueError("to_device: ndgpu has no streams")
        return asarray(self, device=device)

    def item(self: Any, *index: Any) -> Any:
        """The only element as a Python number, or the one at a flat index or a full one."""
        if len(index) == 1:
            return (self if isinstance(index[0], tuple) else self.ravel())[index[0]]._item()
        return (self[index] if index else self)._item()

    def get(self: Any) -> NDArray[Any]:
        """A copy on the host that can be written."""
        return asnumpy(self)

    # The name that matplotlib and xarray look for.
    to_numpy = get

    def tolist(self: Any) -> Any:
        """The elements as nested lists of Python numbers."""
        return asnumpy(self).tolist()

    def tobytes(self: Any, order: Any = "C") -> bytes:
        """The elements' bytes."""
        return asnumpy(self).tobytes(order_of(self, order) if order == "A" else order)

    def __len__(self: Any) -> int:
        if not self.ndim:
            raise TypeError("an array of rank 0 has no len()")
        return int(self.shape[0])

    def __iter__(self: Any) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self: Any, value: ArrayLike) -> bool:
        return bool(functions.any(self == value))

    def __bool__(self: Any) -> bool:
        if self.size != 1:
            raise ValueError(f"the truth value of an array of shape {self.shape} is ambiguous; use any() or all()")
        return bool(self._item())

    def __int__(self: Any) -> int:
        return int(_number(self))

    def __float__(self: Any) -> float:
        return float(_number(self))

    def __complex__(self: Any) -> complex:
        return complex(_number(self))

    def __index__(self: Any) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer array of rank 0 can be an index, not a {self.dtype} one")
        return int(_number(self))

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        return round(_number(self)) if ndigits is None else _elementwise.round(self, ndigits)

    def __format__(self: Any, spec: str) -> str:
        if spec and self.ndim:
            raise TypeError(f"the format {spec!r} needs an array of rank 0, not one of shape {self.shape}")
        return str(self) if self.ndim else format(asnumpy(self)[()], spec)

    def __str__(self: Any) -> str:
        return text(self, False)

    def __repr__(self: Any) -> str:
        return text(self, True)
