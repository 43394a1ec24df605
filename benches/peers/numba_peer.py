"""Numba's parallel loops on the host's processor, as a yardstick for the stencils."""

import math
from typing import Any

import numba
import numpy as np

from peers.numpy_peer import NumPy
from peers.serve import Peer
from peers.work import Cross, Idioms


def compile_sum(distances: list[int]) -> Any:
    """Adds the cells at these distances in straight-line code: Numba turns a loop over them into gathers."""
    if len(distances) == 1:
        [distance] = distances
        # An unsigned index needs no test for wrapping around.
        return numba.njit(lambda flat, at: flat[np.uint64(at + distance)], inline="always")
    left, right = compile_sum(distances[::2]), compile_sum(distances[1::2])
    return numba.njit(lambda flat, at: left(flat, at) + right(flat, at), inline="always")


def compile_step(cross: Cross) -> Any:
    """One step, from a flat array to another, over the rows that start at the given cells."""
    radius, shape = cross.radius, cross.shape
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    neighbours = compile_sum([n * stride for stride in strides for n in range(-radius, radius + 1) if n])
    centre, weight, length = np.float32(cross.centre), np.float32(cross.weight), shape[-1] - 2 * radius

    def step(u: Any, out: Any, starts: Any) -> None:
        for row in numba.prange(len(starts)):
            start = starts[row]
            for column in range(length):
                at = start + column
                out[np.uint64(at)] = centre * u[np.uint64(at)] + weight * neighbours(u, at)

    return numba.njit(step, parallel=True, fastmath=True)


class Numba(NumPy):
    version = numba.__version__

    def cross(self, cross: Cross) -> Idioms:
        step = compile_step(cross)
        starts = np.arange(math.prod(cross.shape)).reshape(cross.shape)[cross.interior][..., 0].flatten()
        buffers: list[Any] = []

        def run(u: Any) -> Any:
            # Made in the warm-up. Steps leave their rims alone.
            if not buffers:
                buffers.extend([u.copy(), u.copy()])
            for number in range(cross.steps):
                step(u.ravel(), buffers[number % 2].ravel(), starts)
                u = buffers[number % 2]
            return u[cross.interior]

        return {"prange": run}


def start(adapter: str, backend: str) -> Peer:
    return Numba()
