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


class BreitWigner(PDF):
    """`1 / ((x - center)**2 + width**2 / 4)`, where `width` is the full width at half maximum."""

    def __init__(
        self, name: str, x: Parameter, center: Argument, width: Argument, *, backend: Backend | None = None
    ) -> None:
        self._handle = FitPdf.shape(device_of(backend), "BreitWigner", name, x, [center, width])


class RelativisticBreitWigner(PDF):
    """`1 / ((x**2 - mass**2)**2 + mass**2 * width**2)`."""

    def __init__(
        self, name: str, x: Parameter, mass: Argument, width: Argument, *, backend: Backend | None = None
    ) -> None:
        self._handle = FitPdf.shape(device_of(backend), "RelativisticBreitWigner", name, x, [mass, width])


class Voigtian(PDF):
    """A `BreitWigner` of the full width `width`, convolved with a Gaussian of the standard deviation `sigma`."""

    def __init__(
        self,
        name: str,
        x: Parameter,
        center: Argument,
        sigma: Argument,
        width: Argument,
        *,
        backend: Backend | None = None,
    ) -> None:
        self._handle = FitPdf.shape(device_of(backend), "Voigtian", name, x, [center, sigma, width])


class DoubleCrystalBall(PDF):
    """A Gaussian that turns into a power `-n` on each side, `alpha` widths from its centre. All four are positive."""

    def __init__(
        self,
        name: str,
        x: Parameter,
        center: Argument,
        sigma: Argument,
        alpha_left: Argument,
        n_left: Argument,
        alpha_right: Argument,
        n_right: Argument,
        *,
        backend: Backend | None = None,
    ) -> None:
        self._handle = FitPdf.shape(
            device_of(backend), "DoubleCrystalBall", name, x, [center, sigma, alpha_left, n_left, alpha_right, n_right]
        )


class BifurcatedGaussian(PDF):
    """Two halves of Gaussians, of one height."""

    def __init__(
        self,
        name: str,
        x: Parameter,
        center: Argument,
        sigma_left: Argument,
        sigma_right: Argument,
        *,
        backend: Backend | None = None,
    ) -> None:
        self._handle = FitPdf.shape(
            device_of(backend), "BifurcatedGaussian", name, x, [center, sigma_left, sigma_right]
        )


class JohnsonSU(PDF):
    """SciPy's `johnsonsu(gamma, delta, center, sigma)`: `gamma + delta * asinh((x - center) / sigma)` is normal."""

    def __init__(
        self,
        name: str,
        x: Parameter,
        center: Argument,
        sigma: Argument,
        gamma: Argument,
        delta: Argument,
        *,
        backend: Backend | None = None,
    ) -> None:
        self._handle = FitPdf.shape(device_of(backend), "JohnsonSU", name, x, [center, sigma, gamma, delta])


class GaussianDecay(PDF):
    """`exp(-x / tau)` from zero on, convolved with a Gaussian. `sigma` may be a column of the data."""

    def __init__(
        self,
        name: str,
        x: Parameter,
        tau: Argument,
        center: Argument,
        sigma: Argument,
        *,
        backend: Backend | None = None,
    ) -> None:
        self._handle = FitPdf.shape(device_of(backend), "GaussianDecay", name, x, [tau, center, sigma])


class Bernstein(PDF):
    """The sum of `c[i] * comb(n, i) * u**i * (1 - u)**(n - i)`, where `u` runs from 0 to 1 over the bounds of `x`.

    It is positive if the coefficients are. Only their ratios count, so give a number for one of them.
    """

    def __init__(self, name: str, x: Parameter, *coefficients: Argument, backend: Backend | None = None) -> None:
        self._handle = FitPdf.shape(device_of(backend), "Bernstein", name, x, [*coefficients])
