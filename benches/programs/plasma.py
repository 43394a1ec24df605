"""The two-stream instability, by particles in cells."""

from typing import Any

import numpy as np


def run(n: int = 1 << 20) -> Any:
    cells, length, dt = 256, 50.0, 0.1
    x = (np.arange(n) + 0.5) * length / n
    v = np.where(np.arange(n) % 2 == 0, 3.0, -3.0) * (1 + 0.1 * np.sin(2 * np.pi * x / length))
    for _ in range(5):
        x = (x + dt * v) % length
        position = x * cells / length
        left = np.floor(position).astype(int) % cells
        right, share = (left + 1) % cells, position - np.floor(position)
        charge = np.bincount(left, 1 - share, cells) + np.bincount(right, share, cells)
        field = np.cumsum(1 - charge * cells / n) * length / cells
        field -= field.mean()
        v -= dt * (field[left] * (1 - share) + field[right] * share)
    return v
