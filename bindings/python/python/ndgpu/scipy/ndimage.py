"""Filters, morphology, interpolation and measurements, for arrays of any rank."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy

from ndgpu._arguments import ArrayLike, destination
from ndgpu._generated import scipy_ndimage as _rows
from ndgpu._ndgpu import Array
from ndgpu.scipy._lacking import lacking as _lacking

__all__ = ["sum"]
__getattr__ = _lacking(__name__)


def label(input: ArrayLike, structure: ArrayLike = None, output: Any = None) -> Any:
    """Numbers the connected components from 1. It gives the labels and their count, or the count alone if `output` is
    an array."""
    if not isinstance(output, Array | numpy.ndarray):
        labels, count = _rows.label(input, structure, output)
        return labels, int(count)
    labels, count = _rows.label(input, structure, destination("label", output).dtype)
    _store("label", labels, output)
    return int(count)


def center_of_mass(input: ArrayLike, labels: ArrayLike = None, index: ArrayLike = None) -> Any:
    """The mean index, weighted by the input, as a tuple of numbers. For several labels it is a list of those."""
    centres = numpy.asarray(_rows.center_of_mass(input, labels, index))
    return tuple(centres) if centres.ndim == 1 else [tuple(centre) for centre in centres]


def find_objects(input: ArrayLike, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """For each label from 1, the slices of the box around it, or `None` if it is absent."""
    boxes = _rows.find_objects(input, max_label).tolist()
    return [tuple(slice(*ends) for ends in box) if box[0][1] else None for box in boxes]


def _store(name: str, result: Array, output: Any) -> Any:
    if output.shape != result.shape:
        raise ValueError(f"{name}: output has shape {output.shape}, not {result.shape}")
    if result.dtype.kind == "c" and output.dtype.kind != "c":
        raise TypeError(f"{name}: cannot store a {result.dtype} result in a {output.dtype} array")
    output[...] = result
    return output


def _storing(row: Callable[..., Array]) -> Callable[..., Array]:
    """Lets `output`, which a row takes as a dtype, be an array too."""
    signature = inspect.signature(row)
    if "output" not in signature.parameters:
        return row
    place = list(signature.parameters).index("output")

    @functools.wraps(row)
    def function(*arguments: Any, **options: Any) -> Any:
        output = arguments[place] if place < len(arguments) else options.get("output")
        if not isinstance(output, Array | numpy.ndarray):
            return row(*arguments, **options)
        given = signature.bind(*arguments, **options).arguments
        given["output"] = destination(row.__name__, output).dtype
        if "output_shape" in signature.parameters and given.get("output_shape") is None:
            given["output_shape"] = output.shape
        return _store(row.__name__, row(**given), output)

    return function


if TYPE_CHECKING:  # A type checker believes the first definition that it sees.
    from ndgpu._generated.scipy_ndimage import *  # type: ignore[assignment]  # noqa: F403
else:
    __all__ += _rows.__all__
    globals().update({name: _storing(getattr(_rows, name)) for name in _rows.__all__ if name not in globals()})

sum = _rows.sum_labels
