"""The table's functions that choose and write, for what only Python has: slices, callables and NumPy's arrays."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray

from ndgpu._arguments import WEAK, ArrayLike
from ndgpu._conversion import asarray, together
from ndgpu._dtypes import result_type
from ndgpu._generated import functions
from ndgpu._host import for_numpy
from ndgpu._ndgpu import Array, Device
from ndgpu._shaping import shape, size

__all__ = [
    "apply_along_axis",
    "apply_over_axes",
    "choose",
    "delete",
    "insert",
    "piecewise",
    "place",
    "put",
    "put_along_axis",
    "putmask",
    "select",
]


def _device(*operands: Any) -> Device | None:
    return next((x.device for x in operands if isinstance(x, Array) and not isinstance(x, WEAK)), None)


def _promoted(choices: Iterable[ArrayLike], device: Device | None) -> list[Array]:
    """Arrays of one dtype, in which Python's numbers have had the say that they have in arithmetic."""
    items = list(choices)
    device = device or _device(*items)
    items = [x if type(x) in (bool, int, float, complex, *WEAK) else asarray(x, device=device) for x in items]
    dtype = result_type(*items) if items else None
    return [asarray(x, dtype, device=device) for x in items]


def select(condlist: Iterable[ArrayLike], choicelist: Iterable[ArrayLike], default: ArrayLike = 0) -> Array:
    """At each place, the choice whose condition is the first to hold there, or else `default`."""
    conditions = list(condlist)
    *choices, otherwise = _promoted([*choicelist, default], _device(*conditions))
    return functions.select(conditions, choices, otherwise)


def choose(a: ArrayLike, choices: Iterable[ArrayLike], out: Array | None = None, mode: str = "raise") -> Array:
    """At each place, the element of the choice that `a` numbers there."""
    return functions.choose(a, _promoted(choices, _device(a)), out, mode)


def _values_for(target: Array, values: ArrayLike) -> Array:
    """Host data takes the target's dtype at once, so that a number that doesn't fit is refused."""
    return values if type(values) is Array else asarray(values, target.dtype, device=target.device)


def _on_host(function: Callable[..., None], target: Any, *arguments: Any) -> None:
    if not isinstance(target, numpy.ndarray):
        raise TypeError(f"{function.__name__}: it writes only to an array, not {type(target).__name__}")
    function(target, *for_numpy(arguments))


def put(a: Array | NDArray[Any], ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    """Stores values at indices of the flattened array, going round the values as often as it takes."""
    if not isinstance(a, Array):
        return _on_host(numpy.put, a, ind, v, mode)
    functions.put(a, ind, _values_for(a, v), mode)


def putmask(a: Array | NDArray[Any], /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where the mask is nonzero, stores the value that has that place when the values are repeated."""
    if not isinstance(a, Array):
        return _on_host(numpy.putmask, a, mask, values)
    functions.putmask(a, mask, _values_for(a, values))


def place(arr: Array | NDArray[Any], mask: ArrayLike, vals: ArrayLike) -> None:
    """Where the mask is nonzero, stores the values in turn, going round them as often as it takes."""
    if not isinstance(arr, Array):
        return _on_host(numpy.place, arr, mask, vals)
    values = _values_for(arr, vals)
    if values.size or size(mask) != arr.size or functions.any(mask):
        functions.place(arr, mask, values)


def put_along_axis(arr: Array | NDArray[Any], indices: ArrayLike, values: ArrayLike, axis: int | None = -1) -> None:
    """In each line along an axis, stores values at the places that the same line of `indices` names."""
    if not isinstance(arr, Array):
        return _on_host(numpy.put_along_axis, arr, indices, values, axis)
    functions.put_along_axis(arr, indices, _values_for(arr, values), axis)


def _span(x: Array, places: slice, axis: int | None) -> range:
    extent = x.size if axis is None else x.shape[numpy.lib.array_utils.normalize_axis_index(axis, x.ndim)]
    return range(extent)[places]


def _places(x: Array, places: Any, axis: int | None) -> ArrayLike:
    if isinstance(places, slice):
        span = _span(x, places, axis)
        return functions.arange(span.start, span.stop, span.step, device=x.device)
    if isinstance(places, bool | numpy.bool | float):
        return asarray(places, device=x.device)
    return places


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy with values put in before an index, or before those that a slice, an array or a mask names."""
    x = asarray(arr, device=_device(arr, obj, values))
    return functions.insert(x, _places(x, obj, axis), _values_for(x, values), axis)


def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    """A copy without the slice at an index, or without those that a slice, an array or a mask names."""
    x = asarray(arr, device=_device(arr, obj))
    if isinstance(obj, slice) and (span := _span(x, obj, axis)) and span.step == 1:
        before, _, after = functions.split(x.ravel() if axis is None else x, [span.start, span.stop], axis or 0)
        return functions.concat([before, after], axis or 0)
    return functions.delete(x, _places(x, obj, axis), axis)


def piecewise(x: ArrayLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
    """Where each condition holds, its number, or its function of those elements. One more serves for the rest."""
    x = asarray(x)
    # One condition may come by itself, and not in a list.
    if isinstance(condlist, list | tuple):
        is_lone = x.ndim > 0 and not shape(condlist[0])
    else:
        is_lone = len(shape(condlist)) <= x.ndim
    conditions = [asarray(mask, bool) for mask in together(x, *([condlist] if is_lone else condlist))[1:]]
    if len(funclist) == len(conditions) + 1:
        rest = ~conditions[0]
        for mask in conditions[1:]:
            rest = rest & ~mask
        conditions.append(rest)
    elif len(funclist) != len(conditions):
        count = len(conditions)
        raise ValueError(f"piecewise: with {count} condition(s), either {count} or {count + 1} functions are expected")
    result = functions.zeros_like(x)
    for mask, piece in zip(conditions, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (chosen := x[mask]).size:
            result[mask] = piece(chosen, *args, **kw)
    return result


def apply_along_axis(func1d: Callable[..., ArrayLike], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any) -> Array:
    """What a function makes of each line along an axis. It is called once for each, so prefer an `axis` of its own."""
    x = asarray(arr)
    axis = numpy.lib.array_utils.normalize_axis_index(axis, x.ndim)
    lines = functions.moveaxis(x, axis, -1)
    if 0 in (outer := lines.shape[:-1]):
        raise ValueError("apply_along_axis: there is no line to learn the result's shape from")
    results = None
    for index in numpy.ndindex(outer):
        result = asarray(func1d(lines[(*index, ...)], *args, **kwargs), device=x.device)
        if results is None:
            results = functions.empty(outer + result.shape, result.dtype, device=x.device)
        results[index] = result
    return functions.moveaxis(results, range(len(outer), len(outer) + result.ndim), range(axis, axis + result.ndim))


def apply_over_axes(func: Callable[[Array, int], ArrayLike], a: ArrayLike, axes: int | Sequence[int]) -> Array:
    """Applies `func(a, axis)` for each axis in turn, and puts back any axis that it removes."""
    x = asarray(a)
    for given in numpy.atleast_1d(for_numpy(axes)).tolist():
        axis = numpy.lib.array_utils.normalize_axis_index(given, x.ndim)
        result = asarray(func(x, axis))
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(f"apply_over_axes: the function made shape {result.shape} of shape {x.shape}")
        x = result if result.ndim == x.ndim else functions.expand_dims(result, axis)
    return x
