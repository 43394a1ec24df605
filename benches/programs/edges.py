"""Blurs a picture, finds its edges by Sobel's filter, and keeps the strong ones."""

from typing import Any

import numpy as np


def blurred(image: Any) -> Any:
    p = np.pad(image, 1, mode="edge")
    rows = (p[:-2] + 2 * p[1:-1] + p[2:]) / 4
    return (rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / 4


def run(n: int = 1024) -> Any:
    t = np.linspace(0, 20, n)
    colour = np.sin(t[:, None, None] * np.array([1, 1.3, 1.7])) * np.cos(t[:, None] ** 1.2) > 0.2
    grey = (colour * np.array([0.299, 0.587, 0.114])).sum(-1)
    for _ in range(3):
        grey = blurred(grey)
    p = np.pad(grey, 1, mode="reflect")
    gx = p[:-2, 2:] + 2 * p[1:-1, 2:] + p[2:, 2:] - p[:-2, :-2] - 2 * p[1:-1, :-2] - p[2:, :-2]
    gy = p[2:, :-2] + 2 * p[2:, 1:-1] + p[2:, 2:] - p[:-2, :-2] - 2 * p[:-2, 1:-1] - p[:-2, 2:]
    strength = np.sqrt(gx**2 + gy**2)
    strength[strength < strength.mean() + strength.std()] = 0
    return strength / strength.max()
