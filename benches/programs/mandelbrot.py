"""Escape times of the Mandelbrot set, with masks."""

from typing import Any

import numpy as np


def run(n: int = 1024) -> Any:
    c = np.linspace(-2, 1, n) + 1j * np.linspace(-1.2, 1.2, n)[:, None]
    z, counts = np.zeros_like(c), np.zeros(c.shape)
    for _ in range(12):
        inside = np.abs(z) < 2
        z[inside] = z[inside] ** 2 + c[inside]
        counts[inside] += 1
    return counts.mean(0)
