"""Stencils: formulas of neighbouring cells, described once and run many times.

    du = nd.sca.create_descriptor(u)
    smooth = nd.sca.create_kernel((du[-1] + du[0] + du[1]) / 3, boundary="nearest").execute()
    nd.sca.create_stepper({du: du + 0.1 * du.laplacian()}, boundary="wrap").run(1000)

A `boundary` is one mode, or a list with a mode or a `(low, high)` pair of modes for each axis. The modes are
"interior", where a cell whose taps leave the array is not written, and "constant", "nearest", "wrap", "reflect" and
"mirror" as in `scipy.ndimage`. A constant is `cval`, unless it is written as "constant=1.5".
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, overload

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike, DTypeLike, Ints, Number, count, counts
from ndgpu._conversion import asarray
from ndgpu._ndgpu import Array, Description, Descriptor, Device, Kernel, Stepper, empty_description, step_number

__all__ = [
    "Description",
    "Descriptor",
    "Kernel",
    "Stepper",
    "batch_run",
    "computation_shape",
    "convert_optimized_array",
    "create_descriptor",
    "create_kernel",
    "create_optimized_array",
    "create_stepper",
    "destroy_kernel",
    "empty_description",
    "parse",
    "step_number",
]

Boundary: TypeAlias = str | Sequence[str | Sequence[str]]


def _as_text(boundary: Boundary) -> str:
    if isinstance(boundary, str):
        return boundary
    return ",".join(axis if isinstance(axis, str) else ":".join(axis) for axis in boundary)


@overload
def create_descriptor(arrays: Array) -> Descriptor: ...
@overload
def create_descriptor(arrays: list[Array] | tuple[Array, ...]) -> list[Descriptor]: ...
def create_descriptor(arrays: Array | list[Array] | tuple[Array, ...]) -> Descriptor | list[Descriptor]:
    """Prepares an array for relative indexing, or each of several that have one rank, from 1 to 4."""
    listed = arrays if isinstance(arrays, list | tuple) else [arrays]
    for array in listed:
        if not isinstance(array, Array):
            raise TypeError(f"create_descriptor: expected an ndgpu array, not {type(array).__name__}")
        if array.ndim != listed[0].ndim:
            raise ValueError(f"create_descriptor: the arrays have ranks {listed[0].ndim} and {array.ndim}")
    return Descriptor(arrays) if isinstance(arrays, Array) else [Descriptor(array) for array in arrays]


def parse(text: str, /, **names: Array | Number) -> Any:
    """The description in a text such as `"u[-1] + k * u[1]"`, or a tuple if the text lists several."""
    descriptions = _ndgpu.parse_stencils(text, list(names.items()))
    return descriptions[0] if len(descriptions) == 1 else tuple(descriptions)


def computation_shape(description: Description, boundary: Boundary = "interior") -> tuple[int, ...]:
    """The number of cells computed along each axis, which is the shape that a coefficient array must have."""
    return tuple(description._computation_shape(_as_text(boundary)))


def create_kernel(
    desc_i: Description, desc_o: Description | None = None, boundary: Boundary = "interior", cval: Number = 0
) -> Kernel:
    """Binds a stencil to an output, which may overlap its inputs.

    `desc_o` is one cell, whose offset shifts where results go. Cells that no result goes to keep their values.
    Without it, one zeroed array is made, and every `execute()` returns it.
    """
    return Kernel(desc_i, desc_o, _as_text(boundary), cval)


def destroy_kernel(kernel: Kernel) -> None:
    """Lets go of a kernel's arrays now. Any later use is a RuntimeError."""
    kernel._destroy()


def batch_run(kernels: Sequence[Kernel], iteration: int) -> Array:
    """Executes the kernels in turn, over and over, `iteration` times in all, and returns the last one's output."""
    return _ndgpu.batch_run(kernels, count("batch_run", iteration))


def create_stepper(
    updates: Mapping[Descriptor, Description | Number],
    boundary: Boundary = "interior",
    cval: Number = 0,
    *,
    fuse: bool | None = None,
) -> Stepper:
    """A stepper that replaces each descriptor's array by its description. Every description reads the old values.

    Two time levels are two fields: `{du: 2 * du - dold + c * du.laplacian(), dold: du}`. All the fields are computed
    at the same cells, and the others keep their values. `fuse` says whether to take several steps in one pass over
    memory where that is possible. By default that starts once the runs are long enough to repay compiling it.
    """
    return Stepper(list(updates.items()), _as_text(boundary), cval, fuse)


def create_optimized_array(shape: Ints, dtype: DTypeLike = "float64", *, device: Device | None = None) -> Array:
    """Zeros whose rows start on a multiple of 4 elements, or of 128 bytes if they are 1 KiB or longer."""
    return _ndgpu.create_optimized_array(counts("create_optimized_array", shape), dtype, device)


def convert_optimized_array(a: ArrayLike, dtype: DTypeLike = None) -> Array:
    """A copy that is padded as by `create_optimized_array`. By default, integers and bool become float64."""
    return _ndgpu.convert_optimized_array(asarray(a), dtype)
