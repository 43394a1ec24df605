"""How NumPy, pickle, DLPack and Dask see an array."""

import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy
from numpy.typing import NDArray

from ndgpu import _ndgpu
from ndgpu._arguments import DTypeLike, lacking
from ndgpu._conversion import OPERAND_TYPES, asarray, asnumpy, upload
from ndgpu._generated.functions import full_like
from ndgpu._ndgpu import Array, Scalar
from ndgpu._scalars import computed, on_host
from ndgpu._stranded import Stranded

PICKLE_FORMAT = 1
API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12")
DLPACK_CPU = 1
# Enough for every 20th row of a surface plot. A column of a wide matrix stays dense.
MOST_SPREAD = 32


def unpickle(version: int, *contents: Any) -> Array | Stranded:
    """Pickles name this function, so it keeps its name and module for good. They hold NumPy's array or scalar."""
    if version != PICKLE_FORMAT:
        raise ValueError(f"the pickled array has format {version}, and this ndgpu reads only format {PICKLE_FORMAT}")
    if _ndgpu.is_forked():
        return Stranded((unpickle, (version, *contents)))
    host = contents[0]
    return (
        upload(host) if isinstance(host, numpy.ndarray) else _ndgpu.scalar(upload(host), type(host) in (float, complex))
    )


def _has_no_equality(other: Any) -> bool:
    return not any("__eq__" in vars(kind) for kind in type(other).__mro__[:-1])


def compare_with_object(x: Array, other: Any, is_equal: bool) -> Any:
    """`x == other` or `x != other`, for what no operator takes."""
    if hasattr(other, "__array_ufunc__") or hasattr(other, "__array_priority__"):
        return NotImplemented
    if isinstance(other, str | bytes) or _has_no_equality(other):
        return computed(full_like(x, not is_equal, bool))
    # Only Python can ask an object, such as a Fraction, about each element.
    return computed(upload(asnumpy(x) == other if is_equal else asnumpy(x) != other, x.device))


def _guarded(x: Array, host: NDArray[Any], copy: bool | None) -> NDArray[Any]:
    """Whoever didn't ask for a copy may write to it and expect `x` to change, so that is refused."""
    host.flags.writeable = bool(copy) or isinstance(x, Scalar)
    return host


def _with_strides(host: NDArray[Any], strides: tuple[int, ...]) -> NDArray[Any]:
    """The elements as far apart as on the device, unless that takes far more memory.

    NumPy's `as_strided` applies an array's `strides` to its `asarray`, and would read outside a dense copy.
    """
    steps = [(length - 1) * stride for length, stride in zip(host.shape, strides, strict=True)]
    span = sum(map(abs, steps)) + host.itemsize
    is_alike = all(length == 1 or a == b for length, a, b in zip(host.shape, host.strides, strides, strict=True))
    if is_alike or not host.size or span > MOST_SPREAD * host.nbytes:
        return host
    first = -sum(step for step in steps if step < 0)
    spread: NDArray[Any] = numpy.ndarray(host.shape, host.dtype, numpy.zeros(span, "u1"), first, strides)
    spread[...] = host
    return spread


def _counterpart(module: str | None, name: str) -> Any:
    """Our function for one of NumPy's, or of SciPy's ufuncs, which have no module."""
    package, dot, namespace = (module or "numpy").replace("lib.scimath", "emath").partition(".")
    ours = sys.modules.get(f"ndgpu{dot}{namespace}") if package == "numpy" else None
    if (function := getattr(ours, name, None)) is None:
        raise TypeError(lacking(f"counterpart of {module}.{name}" if module else name))
    return function


class ArrayProtocols:
    """The protocols that `Array` gets from Python."""

    # Above NumPy's own, for libraries such as Dask that pick one type from several.
    __array_priority__ = 10.0

    def __array_namespace__(self: Any, /, *, api_version: str | None = None) -> Any:
        """The `ndgpu` module."""
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"ndgpu follows the Array API up to {API_VERSIONS[-1]}, not {api_version!r}")
        return sys.modules["ndgpu"]

    def __array__(self: Any, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an ndgpu array cannot reach the host without a copy")
        host = numpy.asarray(asnumpy(self), dtype)
        if not copy and host.dtype == self.dtype:
            host = _with_strides(host, self.strides)
        return _guarded(self, host, copy or host.dtype != self.dtype)

    def __array_ufunc__(self: Any, ufunc: numpy.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
        outputs = options.pop("out", ())
        # The second input of `at` is an index.
        operands = inputs[::2] if method == "at" else inputs
        if not all(isinstance(x, (Array, *OPERAND_TYPES)) for x in (*operands, *outputs) if x is not None):
            return NotImplemented
        function = _counterpart(getattr(ufunc, "__module__", None), ufunc.__name__)
        if method != "__call__" and (function := getattr(function, method, None)) is None:
            raise TypeError(lacking(f"{ufunc.__name__}.{method}"))
        if len(outputs) > 1:
            return function(*inputs, out=outputs, **options)
        if not outputs:
            return function(*inputs, **options)
        if isinstance(out := outputs[0], Array):
            return function(*inputs, out=out, **options)
        # `host += x`: the result belongs in NumPy's array.
        out[...] = asnumpy(function(*inputs, out=asarray(out, device=self.device), **options))
        return out

    def __array_function__(
        self: Any, function: Callable[..., Any], types: Collection[type], args: Any, kwargs: dict[str, Any]
    ) -> Any:
        if not all(issubclass(each, Array | numpy.ndarray) for each in types):
            return NotImplemented
        return _counterpart(function.__module__, function.__name__)(*args, **kwargs)

    def __dlpack__(
        self: Any,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A capsule of a copy on the host."""
        if copy is False:
            raise BufferError("an ndgpu array is exported through a copy on the host, which copy=False forbids")
        # Before version 1, DLPack could not say that memory is read-only.
        host: Any = _guarded(self, asnumpy(self), copy or max_version is None or max_version[0] < 1)
        return host.__dlpack__(stream=stream, max_version=max_version, dl_device=dl_device, copy=copy)

    def __dlpack_device__(self: Any) -> tuple[int, int]:
        """The host, since that is where `__dlpack__` puts the data."""
        return DLPACK_CPU, 0

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return unpickle, (PICKLE_FORMAT, on_host(self) if isinstance(self, Scalar) else asnumpy(self))

    def __copy__(self: Any) -> Array:
        return asarray(self, copy=True)

    def __deepcopy__(self: Any, memo: Any) -> Array:
        return asarray(self, copy=True)

    def __sizeof__(self: Any) -> int:
        return object.__sizeof__(self) + int(self.nbytes)
