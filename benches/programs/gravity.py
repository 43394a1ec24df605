"""A thousand bodies under softened gravity."""

from typing import Any

import numpy as np


def run(n: int = 1024) -> Any:
    x = np.sin(np.arange(3.0 * n) ** 1.3).reshape(n, 3)
    v, mass = np.zeros((n, 3)), np.linspace(0.5, 1.5, n) / n
    for _ in range(5):
        d = x[None, :, :] - x[:, None, :]
        r2 = (d * d).sum(-1) + 0.01
        v += 0.01 * (d * (mass / (r2 * np.sqrt(r2)))[:, :, None]).sum(1)
        x += 0.01 * v
    return x
