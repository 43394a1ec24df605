"""Decaying two-dimensional turbulence, by a spectral method. It draws the vorticity as a picture.

    python examples/turbulence.py turbulence.png

The vorticity w of a flow in a periodic square obeys dw/dt + u dw/dx + v dw/dy = viscosity * laplacian(w). Derivatives
are taken in Fourier space, and products on the grid. Random eddies merge into a few vortices, and thin filaments.
Only the last line of `main` needs ndgpu: the rest is plain NumPy.
"""

import argparse
import math
from typing import Any

import ndgpu as np

Field = Any


class Flow:
    """The state is the half spectrum of the vorticity, on `n` by `n` points of a square of side 2 pi."""

    def __init__(self, n: int, viscosity: float, dt: float) -> None:
        self.shape, self.dt = (n, n), dt
        self.kx = np.fft.rfftfreq(n, 1 / n).astype(np.float32)[None, :]
        self.ky = np.fft.fftfreq(n, 1 / n).astype(np.float32)[:, None]
        self.k2 = self.kx**2 + self.ky**2
        self.inverse_k2 = (self.k2 > 0) / np.maximum(self.k2, 1)
        # Products of waves under two thirds of the highest wavenumber alias only into those above it.
        self.is_resolved = self.k2 < (n / 3) ** 2
        self.half_decay = np.exp(-viscosity * dt / 2 * self.k2)

    def eddies(self, noise: Field, wavenumber: float) -> Field:
        """Filters white noise to eddies of about one size, which move at a speed of 1."""
        w = np.fft.rfft2(noise) * self.k2 * np.exp(-self.k2 / wavenumber**2) * self.is_resolved
        return w / np.sqrt(2 * self.energy(w))

    def gradient(self, spectrum: Field) -> tuple[Field, Field]:
        along_x, along_y = (np.fft.irfft2(1j * k * spectrum, self.shape) for k in (self.kx, self.ky))
        return along_x, along_y

    def velocity(self, w: Field) -> tuple[Field, Field]:
        stream_x, stream_y = self.gradient(w * self.inverse_k2)
        return stream_y, -stream_x

    def energy(self, w: Field) -> Field:
        u, v = self.velocity(w)
        return np.mean(u**2 + v**2) / 2

    def advected(self, w: Field) -> Field:
        """What advection alone adds in one step."""
        (u, v), (w_x, w_y) = self.velocity(w), self.gradient(w)
        return -self.dt * np.fft.rfft2(u * w_x + v * w_y) * self.is_resolved

    def step(self, w: Field) -> Field:
        """Runge and Kutta's fourth-order rule for advection, with the viscous decay taken exactly."""
        decay = self.half_decay
        first = self.advected(w)
        second = self.advected(decay * (w + first / 2))
        third = self.advected(decay * w + second / 2)
        fourth = self.advected(decay * (decay * w + third))
        return decay * (decay * (w + first / 6) + (second + third) / 3) + fourth / 6


def simulate(noise: Field, duration: float) -> Field:
    """The vorticity on the grid of `noise`, after this long."""
    n = len(noise)
    # The finer the grid, the thinner the filaments that it can hold, and the shorter the step that is stable.
    steps = math.ceil(duration * n / 2)
    flow = Flow(n, viscosity=40 / n**2, dt=duration / steps)
    w = flow.eddies(noise, wavenumber=8)
    for step in range(1, steps + 1):
        w = flow.step(w)
        if step % 100 == 0 or step == steps:
            print(f"t = {step * flow.dt:5.2f}   energy = {flow.energy(w):.5f}")
    return np.fft.irfft2(w, flow.shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("picture", help="the PNG file to write")
    parser.add_argument("--points", type=int, default=256, help="along each side of the grid")
    parser.add_argument("--duration", type=float, default=4.0)
    options = parser.parse_args()
    noise = np.random.default_rng(1).standard_normal((options.points, options.points), np.float32)
    np.save_png(options.picture, simulate(noise, options.duration))


if __name__ == "__main__":
    main()
