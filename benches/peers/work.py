"""A row's work as the peers see it (cli/src/bench/cases.rs defines it), and the steps that their idioms share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

# The ways to write a row, by name. The driver times the fastest that is right.
Idioms = dict[str, Callable[..., Any]]


@dataclass(frozen=True)
class Cross:
    """`centre` times a cell plus `weight` times the sum of its neighbours along each axis, `steps` times over.

    The rim keeps its values, and the result is the interior.
    """

    shape: Sequence[int]
    radius: int
    centre: float
    weight: float
    steps: int

    @property
    def interior(self) -> tuple[slice, ...]:
        return (slice(self.radius, -self.radius),) * len(self.shape)

    def taps(self, u: Any) -> list[Any]:
        """The interior, and then its view at each neighbour's distance."""
        radius, interior = self.radius, self.interior
        return [u[interior]] + [
            u[(*interior[:axis], slice(start, start + extent - 2 * radius), *interior[axis + 1 :])]
            for axis, extent in enumerate(u.shape)
            for start in range(2 * radius + 1)
            if start != radius
        ]

    def combine(self, centre: Any, *neighbours: Any) -> Any:
        return self.centre * centre + self.weight * sum(neighbours[1:], neighbours[0])

    def slices(self, u: Any) -> Any:
        return self.combine(*self.taps(u))

    def weights(self) -> Any:
        """For a dense convolution with one channel."""
        rank, radius = len(self.shape), self.radius
        weights = np.zeros((2 * radius + 1,) * rank, np.float32)
        for axis in range(rank):
            np.moveaxis(weights, axis, -1)[(radius,) * (rank - 1)] = self.weight
        weights[(radius,) * rank] = self.centre
        return weights[None, None]

    def stepped(self, step: Callable[[Any], Any], copy: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """All the steps, for arrays that can be assigned to. `step` returns the new interior."""

        def run(u: Any) -> Any:
            u = copy(u)
            for _ in range(self.steps):
                u[self.interior] = step(u)
            return u[self.interior]

        return step if self.steps == 1 else run
