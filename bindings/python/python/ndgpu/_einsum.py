"""Einsum: any expression, in a good order."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy

from ndgpu import _ndgpu
from ndgpu._arguments import ArrayLike, DTypeLike, Ints, count, counts, destination
from ndgpu._conversion import asarray, together
from ndgpu._generated.functions import zeros
from ndgpu._ndgpu import Array
from ndgpu._shaping import shape


def _labels(sublist: Sequence[Any]) -> list[int | None]:
    return [None if label is Ellipsis else count("einsum", operator.index(label)) for label in sublist]


def _describe(arguments: Sequence[Any], optimize: Any, memory_limit: int | None) -> tuple[_ndgpu.Einsum, Sequence[Any]]:
    """Separates subscripts from operands, in either of NumPy's call forms."""
    if len(arguments) < 2:
        raise ValueError("einsum: give the subscripts and at least one operand, or each operand and its list of labels")
    subscripts: Any
    if isinstance(arguments[0], str | bytes):
        subscripts, *operands = arguments
        subscripts = subscripts.decode() if isinstance(subscripts, bytes) else subscripts
    else:
        pairs = len(arguments) // 2 * 2
        operands = list(arguments[0:pairs:2])
        output = _labels(arguments[-1]) if pairs < len(arguments) else None
        subscripts = [_labels(sublist) for sublist in arguments[1:pairs:2]], output

    match optimize:
        case None | bool():
            optimize = str(bool(optimize))
        case str():
            pass
        case ["einsum_path", *steps]:
            optimize = [counts("einsum", step) for step in steps]
        case [str() as name, int() | float() as elements]:
            optimize, memory_limit = name, int(elements) if memory_limit is None else memory_limit
        case [*steps]:
            optimize = [counts("einsum", step) for step in steps]
        case _:
            raise TypeError(f"einsum: optimize must be a bool, a name or a path, not {optimize!r}")
    limit = None if memory_limit is None else count("einsum", int(memory_limit))
    return _ndgpu.Einsum(subscripts, optimize, limit), operands


def _run(runner: _ndgpu.Einsum | _ndgpu.Schedule, operands: list[Array], out: Array | None) -> Array:
    if out is None:
        return runner.run(operands)
    runner.run_into(operands, destination("einsum", out))
    return out


def einsum(
    *arguments: Any,
    out: Array | None = None,
    optimize: Any = "auto",
    memory_limit: int | None = None,
    dtype: DTypeLike = None,
    order: str = "K",
    casting: Any = "safe",
) -> Array:
    """NumPy's `einsum`, as `einsum("ij,jk->ik", a, b)` or `einsum(a, [0, 1], b, [1, 2], [0, 2])`.

    `optimize` is "auto", "greedy", "optimal", True, False (left to right) or a path from `einsum_path`.
    `memory_limit` bounds the elements that temporaries hold at once. `out` may overlap an operand.
    """
    described, operands = _describe(arguments, optimize, memory_limit)
    arrays = together(*operands) if out is None else together(destination("einsum", out), *operands)[1:]
    if dtype is not None:
        arrays = [x.astype(dtype, casting=casting, copy=False) for x in arrays]
    if out is not None and casting != "safe":
        common = numpy.result_type(*(x.dtype for x in arrays))
        if not numpy.can_cast(common, out.dtype) and numpy.can_cast(common, out.dtype, casting):
            scratch = zeros(out.shape, common, device=out.device)
            out[...] = _run(described, arrays, scratch)
            return out
    result = _run(described, arrays, out)
    return result if order == "K" or out is not None or not result.ndim else asarray(result, order=order)


class EinsumStep(NamedTuple):
    """One contraction of a plan: its kernel's kind, and the elements of its result."""

    subscripts: str
    kind: str
    flops: float
    elements: float


class EinsumPlan:
    """The steps of an einsum for operands of certain shapes. Call it with such operands, or print it."""

    def __init__(self, schedule: _ndgpu.Schedule) -> None:
        self._schedule = schedule
        output_shape, self.flops, self.peak_memory, self.slices = schedule.totals()
        self.output_shape = tuple(output_shape)
        self.steps = [EinsumStep(*step) for step in schedule.steps()]
        self.path = [tuple(step) for step in schedule.path()]

    def __call__(self, *operands: ArrayLike, out: Array | None = None) -> Array:
        return _run(self._schedule, together(*operands), out)

    def __str__(self) -> str:
        return str(self._schedule)


def einsum_plan(
    *arguments: Any, optimize: Any = "auto", memory_limit: int | None = None, shapes: bool = False
) -> EinsumPlan:
    """The plan that `einsum` would follow, for reuse. With `shapes`, give each operand's shape in its place."""
    described, operands = _describe(arguments, optimize, memory_limit)
    if all(isinstance(x, Array) for x in operands):
        return EinsumPlan(described.plan(operands))
    lengths: list[Ints] = [x if shapes else shape(x) for x in operands]
    return EinsumPlan(described.plan_shapes([counts("einsum", each) for each in lengths]))


def einsum_path(*arguments: Any, optimize: Any = "auto", memory_limit: int | None = None) -> tuple[list[Any], str]:
    """The order that `einsum` would follow, as `optimize` takes it, and a table of its steps."""
    plan = einsum_plan(*arguments, optimize=optimize, memory_limit=memory_limit)
    return ["einsum_path", *plan.path], str(plan)
