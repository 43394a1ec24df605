"""The shallow-water equations on a periodic square, by the Lax-Friedrichs scheme."""

from typing import Any

import numpy as np


def difference(f: Any, axis: int) -> Any:
    return (np.roll(f, -1, axis) - np.roll(f, 1, axis)) / 2


def average(f: Any) -> Any:
    return (np.roll(f, 1, 0) + np.roll(f, -1, 0) + np.roll(f, 1, 1) + np.roll(f, -1, 1)) / 4


def run(n: int = 1024) -> Any:
    t = np.linspace(-1, 1, n)
    h = 1 + 0.3 * np.exp(-30 * (t[:, None] ** 2 + t**2))
    hu, hv = np.zeros((n, n)), np.zeros((n, n))
    g, dt = 9.81, 0.1
    for _ in range(8):
        u, v, pressure = hu / h, hv / h, 0.5 * g * h**2
        h, hu, hv = (
            average(h) - dt * (difference(hu, 0) + difference(hv, 1)),
            average(hu) - dt * (difference(hu * u + pressure, 0) + difference(hu * v, 1)),
            average(hv) - dt * (difference(hv * u, 0) + difference(hv * v + pressure, 1)),
        )
    return np.stack([h, hu, hv])
