"""Numba's parallel loops on the host's processor, as a yardstick for the stencils."""

from typing import Any

import numba
import numpy as np

from peers.numpy_peer import NumPy
from peers.serve import Peer
from peers.work import Cross, Idioms


def compile_step(cross: Cross) -> Any:
    # Numba takes these as constants, so the loop over the taps unrolls and the loop over a row vectorises.
    r, centre, weight = cross.radius, np.float32(cross.centre), np.float32(cross.weight)

    def plane(u: Any, out: Any) -> None:
        for row in numba.prange(u.shape[0] - 2 * r):
            i = np.int64(row) + r
            for k in range(r, u.shape[1] - r):
                total = np.float32(0)
                for d in range(1, r + 1):
                    total += u[i - d, k] + u[i + d, k] + u[i, np.uint64(k - d)] + u[i, np.uint64(k + d)]
                out[i, k] = centre * u[i, k] + weight * total

    def volume(u: Any, out: Any) -> None:
        for layer in numba.prange(u.shape[0] - 2 * r):
            i = np.int64(layer) + r
            for j in range(r, u.shape[1] - r):
                for k in range(r, u.shape[2] - r):
                    total = np.float32(0)
                    for d in range(1, r + 1):
                        total += u[i - d, j, k] + u[i + d, j, k] + u[i, j - d, k] + u[i, j + d, k]
                        total += u[i, j, np.uint64(k - d)] + u[i, j, np.uint64(k + d)]
                    out[i, j, k] = centre * u[i, j, k] + weight * total

    return numba.njit(plane if len(cross.shape) == 2 else volume, parallel=True, fastmath=True)


class Numba(NumPy):
    version = numba.__version__

    def cross(self, cross: Cross) -> Idioms:
        step = compile_step(cross)
        buffers: list[Any] = []

        def run(u: Any) -> Any:
            # Made in the warm-up. Steps leave their rims alone.
            if not buffers:
                buffers.extend([u.copy(), u.copy()])
            for number in range(cross.steps):
                step(u, buffers[number % 2])
                u = buffers[number % 2]
            return u[cross.interior]

        return {"prange": run}


def start(adapter: str, backend: str) -> Peer:
    return Numba()
