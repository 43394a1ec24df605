"""Conway's Game of Life on a torus."""

from typing import Any

import numpy as np


def run(n: int = 1024) -> Any:
    cells = (np.arange(n * n).reshape(n, n) ** 2 % 1009 < 400).astype(int)
    for _ in range(12):
        around = sum(np.roll(cells, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)
        cells = ((around == 3) | ((cells == 1) & (around == 2))).astype(int)
    return cells
