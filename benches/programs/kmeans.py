"""Lloyd's clustering of points in eight dimensions."""

from typing import Any

import numpy as np


def run(n: int = 131072) -> Any:
    points = np.sin(np.arange(1, n + 1.0)[:, None] * np.sqrt(np.arange(2.0, 10.0)))
    centres = points[:8].copy()
    for _ in range(4):
        labels = ((points[:, None, :] - centres[None, :, :]) ** 2).sum(-1).argmin(1)
        for k in range(len(centres)):
            centres[k] = points[labels == k].mean(0)
    return centres
