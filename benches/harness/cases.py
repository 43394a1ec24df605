"""A row's inputs and its right answer. The list of rows comes from the ndgpu command (cli/src/bench/cases.rs)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

HostArray = NDArray[np.floating[Any]]

REFERENCES: dict[str, Callable[..., Any]] = {
    "matmul": lambda a, b: a @ b,
    "five_point": lambda u: 0.6 * u[1:-1, 1:-1] + 0.1 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]),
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
    op: str
    dtype: str
    shapes: list[list[int]]
    tolerance: float

    def inputs(self) -> list[HostArray]:
        """Uniform in [0, 1): nothing cancels in a sum, so a term that is dropped shows."""
        generator = np.random.default_rng(0)
        return [generator.random(shape).astype(self.dtype) for shape in self.shapes]

    def expected(self, inputs: list[HostArray]) -> HostArray:
        return np.asarray(REFERENCES[self.op](*(array.astype(np.float64) for array in inputs)))


def relative_error(result: HostArray, expected: HostArray) -> float:
    """The largest difference over the largest expected value. A NaN or another shape is infinitely wrong."""
    # Engines differ in the axes of length 1 that they keep after a sum.
    result, expected = np.squeeze(result), np.squeeze(expected)
    if result.shape != expected.shape:
        return math.inf
    error = float(np.max(np.abs(result - expected)) / np.max(np.abs(expected)))
    return math.inf if math.isnan(error) else error
