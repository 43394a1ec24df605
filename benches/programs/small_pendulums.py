"""Driven pendulums, by Runge and Kutta's fourth-order method."""

from typing import Any

import numpy as np

IS_SMALL = True


def rates(t: float, angle: Any, speed: Any) -> tuple[Any, Any]:
    return speed, 0.5 * np.cos(0.7 * t) - 0.2 * speed - np.sin(angle)


def run(n: int = 500) -> Any:
    angle, speed, dt = np.linspace(-2, 2, n), np.zeros(n), 0.05
    for step in range(60):
        t = step * dt
        a1, s1 = rates(t, angle, speed)
        a2, s2 = rates(t + dt / 2, angle + dt / 2 * a1, speed + dt / 2 * s1)
        a3, s3 = rates(t + dt / 2, angle + dt / 2 * a2, speed + dt / 2 * s2)
        a4, s4 = rates(t + dt, angle + dt * a3, speed + dt * s3)
        angle = angle + dt / 6 * (a1 + 2 * a2 + 2 * a3 + a4)
        speed = speed + dt / 6 * (s1 + 2 * s2 + 2 * s3 + s4)
    return angle
