"""The built-in shapes of one observable. Each is given before it is normalised."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ndgpu._ndgpu import FitPdf, Parameter
from ndgpu.fit._pdf import PDF, Argument
from ndgpu.fit._resident import device_of

if TYPE_CHECKING:
    from ndgpu.fit._backend import Backend


class Gaussian(PDF):
    """`exp(-t**2 / 2)`, with `t = (x - center) / sigma`."""

    def __init__(
        self, name: str, x: Parameter, center: Argument, sigma: Argument, *, backend: Backend | None = None
    ) -> None:
        self._handle = FitPdf.shape(device_of(backend), "Gaussian", name, x, [center, sigma])


class Exponential(PDF):
    """`exp(k * x)`."""

    def __init__(self, name: str, x: Parameter, k: Argument, *, backend: Backend | None = None) -> None:
        self._handle = FitPdf.shape(device_of(backend), "Exponential", name, x, [k])


class Polynomial(PDF):
    """`1 + p1 * x + p2 * x**2 + ...`. With no coefficients it is uniform.

    Over a range without zero it may be negative throughout, and its sign then drops out.
    """

    def __init__(self, name: str, x: Parameter, *coefficients: Argument, backend: Backend | None = None) -> None:
        self._handle = FitPdf.shape(device_of(backend), "Polynomial", name, x, [*coefficients])


class Chebyshev(PDF):
    """`1 + p1 * T1(u) + p2 * T2(u) + ...`, where `u` runs from -1 to 1 as `x` runs over `domain`.

    By default that is the bounds that `x` has now. With `domain=(-1, 1)`, `u` is `x` itself.
    """

    def __init__(
        self,
        name: str,
        x: Parameter,
        *coefficients: Argument,
        domain: tuple[float, float] | None = None,
        backend: Backend | None = None,
    ) -> None:
        self._handle = FitPdf.shape(device_of(backend), "Chebyshev", name, x, [*coefficients], domain)


class ExpPoly(PDF):
    """`(1 + p1 * x + p2 * x**2 + ...) * exp(k * x)`."""

    def __init__(
        self, name: str, x: Parameter, k: Argument, *coefficients: Argument, backend: Backend | None = None
    ) -> None:
        self._handle = FitPdf.shape(device_of(backend), "ExpPoly", name, x, [k, *coefficients])


class PowerLaw(PDF):
    """`abs(x - c)**-n`."""

    def __init__(self, name: str, x: Parameter, c: Argument, n: Argument, *, backend: Backend | None = None) -> None:
        self._handle = FitPdf.shape(device_of(backend), "PowerLaw", name, x, [c, n])


class CrystalBall(PDF):
    """A Gaussian that turns into a power `-n`, `alpha` widths to its left, or to its right if `alpha` is negative."""

    def __init__(
        self,
        name: str,
        x: Parameter,
        center: Argument,
        sigma: Argument,
        alpha: Argument,
        n: Argument,
        *,
        backend: Backend | None = None,
    ) -> None:
        self._handle = FitPdf.shape(device_of(backend), "CrystalBall", name, x, [center, sigma, alpha, n])


class Argus(PDF):
    """`x * u**p * exp(-c * u / 2)` from 0 to `m`, with `u = 1 - (x / m)**2`."""

    def __init__(
        self, name: str, x: Parameter, m: Argument, c: Argument, p: Argument, *, backend: Backend | None = None
    ) -> None:
        self._handle = FitPdf.shape(device_of(backend), "Argus", name, x, [m, c, p])


class Amoroso(PDF):
    """`d**(alpha * beta - 1) * exp(-d**beta)`, where `d = (x - a) / theta` is positive."""

    def __init__(
        self,
        name: str,
        x: Parameter,
        a: Argument,
        theta: Argument,
        alpha: Argument,
        beta: Argument,
        *,
        backend: Backend | None = None,
    ) -> None:
        self._handle = FitPdf.shape(device_of(backend), "Amoroso", name, x, [a, theta, alpha, beta])


class Landau(PDF):
    """Landau's density of `(x - center) / sigma`, whose mode is at -0.2228.

    In SciPy that is `landau(center + sigma * log(pi / 2), sigma * pi / 2)`.
    """

    def __init__(
        self, name: str, x: Parameter, center: Argument, sigma: Argument, *, backend: Backend | None = None
    ) -> None:
        self._handle = FitPdf.shape(device_of(backend), "Landau", name, x, [center, sigma])
