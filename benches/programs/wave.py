"""A pulse in a medium of varying speed, by leapfrog steps."""

from typing import Any

import numpy as np


def run(n: int = 1024) -> Any:
    x, y = np.meshgrid(np.linspace(-1, 1, n), np.linspace(-1, 1, n))
    courant = (0.3 + 0.2 * (x > 0.1)) ** 2
    u = np.exp(-200 * (x**2 + y**2))
    old = u.copy()
    for _ in range(20):
        new = np.zeros_like(u)
        laplacian = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        new[1:-1, 1:-1] = 2 * u[1:-1, 1:-1] - old[1:-1, 1:-1] + courant[1:-1, 1:-1] * laplacian
        old, u = u, new
    return u
