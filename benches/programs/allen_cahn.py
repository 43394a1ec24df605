"""Phase separation by the Allen-Cahn equation, with diffusion taken implicitly in Fourier space."""

from typing import Any

import numpy as np


def run(n: int = 1024) -> Any:
    t = np.linspace(0, 2 * np.pi, n, endpoint=False)
    u = 0.3 * np.sin(5 * t[:, None] + 2 * np.cos(3 * t)) + 0.1 * np.cos(11 * t)
    k2 = (n * np.fft.fftfreq(n))[:, None] ** 2 + (n * np.fft.rfftfreq(n)) ** 2
    dt = 0.2
    for _ in range(6):
        u = np.fft.irfft2(np.fft.rfft2(u + dt * (u - u * u * u)) / (1 + dt * 1e-3 * k2), u.shape)
    return u
