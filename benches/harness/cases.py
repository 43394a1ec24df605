"""A row's inputs and its right answer. The list of rows comes from the ndgpu command (cli/src/bench/cases.rs)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

HostArray = NDArray[np.floating[Any]]


def cross(u: HostArray, radius: int, centre: float, weight: float, steps: int) -> HostArray:
    """By distances in the flat array, so that it shares nothing with the peers' slices."""
    u = u.copy()
    flat, strides = u.reshape(-1), [stride // u.itemsize for stride in u.strides]
    first, end = radius * strides[0], u.size - radius * strides[0]
    interior = (slice(radius, -radius),) * u.ndim
    total = np.empty_like(flat)
    for _ in range(steps):
        np.multiply(flat, centre / weight, out=total)
        for distance in (n * stride for stride in strides for n in range(-radius, radius + 1) if n):
            total[first:end] += flat[first + distance : end + distance]
        np.multiply(total.reshape(u.shape)[interior], weight, out=u[interior])
    return u[interior]


REFERENCES: dict[str, Callable[..., Any]] = {
    "matmul": lambda a, b: a @ b,
    "einsum": lambda a, b, subscripts: np.einsum(subscripts, a, b, optimize=True),
    "cross": cross,
    "chain": lambda a, b, c: a * b + np.sin(c),
    "sum": lambda x: x.sum(),
    "sum_axis_0": lambda x: x.sum(axis=0),
    "sum_axis_1": lambda x: x.sum(axis=1),
    "transpose": lambda x: x.T,
    "add_and_read": lambda a, b: a + b,
    "copy": lambda x: x,
}


@dataclass(frozen=True)
class Case:
    name: str
    # "op", which is a key of REFERENCES, and that function's settings.
    work: dict[str, Any]
    dtype: str
    shapes: list[list[int]]
    tolerance: float
    flops: float | None = None

    @property
    def op(self) -> str:
        return str(self.work["op"])

    @property
    def steps(self) -> int:
        return int(self.work.get("steps", 1))

    def shortened(self) -> "Case":
        """The same kernels, in few enough steps to try each idiom."""
        return replace(self, work={**self.work, "steps": 2}) if self.steps > 2 else self

    def as_copy(self) -> "Case":
        return replace(self, work={"op": "copy"}, tolerance=0.0)

    def inputs(self) -> list[HostArray]:
        """Uniform in [0, 1): nothing cancels in a sum, so a term that is dropped shows."""
        generator = np.random.default_rng(0)
        return [generator.random(shape).astype(self.dtype) for shape in self.shapes]

    def expected(self, inputs: list[HostArray]) -> HostArray:
        settings = {name: value for name, value in self.work.items() if name != "op"}
        return np.asarray(REFERENCES[self.op](*(array.astype(np.float64) for array in inputs), **settings))


def relative_error(result: HostArray, expected: HostArray) -> float:
    """The largest difference over the largest expected value. A NaN or another shape is infinitely wrong."""
    # Engines differ in the axes of length 1 that they keep after a sum.
    result, expected = np.squeeze(result), np.squeeze(expected)
    if result.shape != expected.shape:
        return math.inf
    error = float(np.max(np.abs(result - expected)) / np.max(np.abs(expected)))
    return math.inf if math.isnan(error) else error
