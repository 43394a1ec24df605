"""Poisson's equation on a square, by conjugate gradients."""

from typing import Any

import numpy as np


def run(n: int = 1024) -> Any:
    t = np.linspace(0, 1, n)
    r = np.zeros((n, n))
    r[1:-1, 1:-1] = (t[:, None] * np.sin(7 * t))[1:-1, 1:-1]
    x, q, p = np.zeros((n, n)), np.zeros((n, n)), r.copy()
    rho = np.sum(r * r)
    for _ in range(20):
        q[1:-1, 1:-1] = 4 * p[1:-1, 1:-1] - p[2:, 1:-1] - p[:-2, 1:-1] - p[1:-1, 2:] - p[1:-1, :-2]
        alpha = rho / np.vdot(p, q)
        x += alpha * p
        r -= alpha * q
        rho, previous = np.sum(r * r), rho
        if rho < 1e-20:
            break
        p = r + rho / previous * p
    return x
