"""A Fourier series and a running mean of it, on few points."""

from typing import Any

import numpy as np

IS_SMALL = True


def run(n: int = 1000) -> Any:
    x = np.linspace(0, 3, n)
    y, a = np.zeros(n), np.zeros(n)
    for k in range(50):
        y = y + np.sin(k * x) / (k + 1)
        a = 0.99 * a + 0.01 * np.cos(y)
    return a
