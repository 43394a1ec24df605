"""Each PDF against scipy.stats or quadrature, each gradient against finite differences, and toys against the PDFs."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.polynomial import Chebyshev
from scipy import integrate, interpolate, special, stats

import ndgpu as nd
from ndgpu import fit

P = fit.Parameter
KNOTS = np.array([-1, 0, 0.7, 2, 3.1, 4, 6.0])
HEIGHTS = np.array([1, 2, 3.5, 4, 2, 1.5, 1.0])
SPLINE = interpolate.CubicSpline(KNOTS, HEIGHTS)
LANDAU = np.pi / 2


def shape(kind, **keywords):
    return lambda x, *arguments: getattr(fit, kind)("pdf", x, *arguments, **keywords)


def formula(text):
    return lambda x, *arguments: fit.FormulaPDF("pdf", text, x, arguments)


def voigt(x, m, w, s):
    return fit.ConvPDFs("pdf", formula("1 / ((x - p0)**2 + p1**2)")(x, m, w), fit.Gaussian("resolution", x, 0, s))


def smeared_decay(x, k, s):
    return fit.ConvPDFs("pdf", fit.Exponential("decay", x, k), fit.Gaussian("resolution", x, 0, s), (0, np.inf))


def mixture(x, m, s, k, fraction):
    return fit.AddPDFs("pdf", [fit.Gaussian("peak", x, m, s), fit.Exponential("rest", x, k)], [fraction])


def mixture_density(x, m, s, k, fraction):
    peak = stats.truncnorm.pdf(x, -m / s, (5 - m) / s, m, s)
    return fraction * peak + (1 - fraction) * k * np.exp(k * x) / np.expm1(5 * k)


def accepted(x, m, s):
    return fit.ProdPDFs("pdf", [fit.Gaussian("peak", x, m, s), fit.InterpPDF("efficiency", x, KNOTS, HEIGHTS)])


def crystal_ball(c, s, a, n):
    return lambda x: stats.crystalball.pdf(np.sign(a) * (x - c) / s, abs(a), n)


def power_tail(x, a, n):
    return np.where(x > -a, np.exp(-(x**2) / 2), np.exp(-(a**2) / 2) / (1 - a / n * np.minimum(x + a, 0)) ** n)


def rising_argus(x):
    u = np.maximum(1 - x * x / 4, 0)
    return x * u**1.5 * np.exp(4.5 * u)


def lines(x):
    return np.interp(x, KNOTS, HEIGHTS, right=0)


# How to make it, its bounds, its parameters, and the density up to a factor or a distribution of SciPy's.
CASES = {
    "gaussian": (shape("Gaussian"), (0, 5), [2, 0.4], stats.norm(2, 0.4)),
    "gaussian tail": (shape("Gaussian"), (6, 8), [-1, 1], stats.truncnorm(7, 9, -1)),
    "gaussian far tail": (shape("Gaussian"), (-61, -60), [0, 1], stats.truncnorm(-61, -60)),
    "exponential": (shape("Exponential"), (5000, 5500), [-0.3], stats.expon(5000, 1 / 0.3)),
    "exponential rising": (shape("Exponential"), (0, 5), [0.2], lambda x: np.exp(0.2 * x)),
    "exponential flat": (shape("Exponential"), (0, 5), [0], stats.uniform(0, 5)),
    "uniform": (shape("Polynomial"), (1, 5), [], stats.uniform(1, 4)),
    "polynomial": (shape("Polynomial"), (-1, 3), [0.5, -0.2, 0.1], lambda x: 1 + 0.5 * x - 0.2 * x**2 + 0.1 * x**3),
    "chebyshev": (shape("Chebyshev"), (-1, 0.9), [0.3, -0.2, 0.1], Chebyshev([1, 0.3, -0.2, 0.1], (-1, 0.9))),
    "chebyshev mapped": (shape("Chebyshev", domain=(5, 9)), (6, 9), [0.3, 0.2], Chebyshev([1, 0.3, 0.2], (5, 9))),
    "chebyshev far": (shape("Chebyshev", domain=(-1, 1)), (6, 9), [-0.3, -0.2], Chebyshev([1, -0.3, -0.2])),
    "exp poly": (shape("ExpPoly"), (1, 9), [-0.8, 0.5, 2], lambda x: (1 + 0.5 * x + 2 * x**2) * np.exp(-0.8 * x)),
    "exp poly flat": (shape("ExpPoly"), (1, 9), [0, 0.5, 2], lambda x: 1 + 0.5 * x + 2 * x**2),
    "power law": (shape("PowerLaw"), (2, 9), [1, 3.5], stats.pareto(2.5, 1)),
    "power law of 1": (shape("PowerLaw"), (2, 9), [10, 1], lambda x: 1 / (10 - x)),
    "power law pole": (shape("PowerLaw"), (-1, 2), [0, 0.5], lambda x: abs(x) ** -0.5),
    "crystal ball": (shape("CrystalBall"), (-9, 5), [0, 1.1, 1.3, 2.5], crystal_ball(0, 1.1, 1.3, 2.5)),
    "crystal ball right": (shape("CrystalBall"), (-3, 9), [1, 0.7, -0.9, 6], crystal_ball(1, 0.7, -0.9, 6)),
    "crystal ball of 1": (shape("CrystalBall"), (-9, 5), [0, 1, 2, 1], lambda x: power_tail(x, 2, 1)),
    "argus": (shape("Argus"), (5.2, 5.3), [5.29, 40, 0.5], stats.argus(40**0.5, scale=5.29)),
    "argus rising": (shape("Argus"), (0, 3), [2, -9, 1.5], rising_argus),
    "amoroso": (shape("Amoroso"), (0, 9), [1, 2, 2.5, 1.5], stats.gengamma(2.5, 1.5, 1, 2)),
    "amoroso pole": (shape("Amoroso"), (0, 9), [1, 2, 0.6, 0.9], stats.gengamma(0.6, 0.9, 1, 2)),
    "amoroso inverse": (shape("Amoroso"), (0.5, 9), [0, 2, 3, -1], stats.invgamma(3, 0, 2)),
    "amoroso mirrored": (shape("Amoroso"), (-4, 1), [1, -2, 2, 2], lambda x: stats.gengamma.pdf(1 - x, 2, 2, 0, 2)),
    "landau": (shape("Landau"), (-3, 60), [3, 1.5], stats.landau(3 + 1.5 * np.log(LANDAU), 1.5 * LANDAU)),
    "landau far": (shape("Landau"), (50, 9e5), [3, 1.5], stats.landau(3 + 1.5 * np.log(LANDAU), 1.5 * LANDAU)),
    "formula": (formula("p1 / ((x - p0)**2 + p1**2)"), (0, 100), [41, 0.02], stats.cauchy(41, 0.02)),
    "formula with poles": (formula("x**p0 * (1 - x)**p1"), (0, 1), [-0.7, -0.5], stats.beta(0.3, 0.5)),
    "spline": (lambda x: fit.InterpPDF("pdf", x, KNOTS, HEIGHTS), (0, 6), [], SPLINE),
    "lines": (lambda x: fit.InterpPDF("pdf", x, KNOTS, HEIGHTS, "linear"), (0, 7), [], lines),
    "sum": (mixture, (0, 5), [2, 0.4, -0.5, 0.3], lambda x: mixture_density(x, 2, 0.4, -0.5, 0.3)),
    "product": (accepted, (0, 5), [2, 0.9], lambda x: stats.norm.pdf(x, 2, 0.9) * SPLINE(x)),
    "voigt": (voigt, (0, 8), [3, 0.5, 0.7], lambda x: special.voigt_profile(x - 3, 0.7, 0.5)),
    "smeared decay": (smeared_decay, (-1, 5), [-1.25, 0.4], stats.exponnorm(2, 0, 0.4)),
}  # fmt: skip
KINKS = [-2, -1.43, 0, 0.7, 1, 1.63, 2, 3.1, 4, 6]


def build(name):
    make, bounds, values, _ = CASES[name]
    x = P("x", bounds=bounds)
    return make(x, *(P(f"p{number}", value) for number, value in enumerate(values))), x


def reference(name):
    """The normalised density, and the probability between two points."""
    _, (low, high), _, oracle = CASES[name]

    def area(a, b):
        if hasattr(oracle, "pdf"):
            return oracle.sf(a) - oracle.sf(b) if oracle.sf(low) < 0.5 else oracle.cdf(b) - oracle.cdf(a)
        edges = [a, *(kink for kink in KINKS if a < kink < b), b]
        return sum(integrate.quad(oracle, *ends, epsabs=0, epsrel=1e-12)[0] for ends in pairwise(edges))

    total = area(low, high)
    return lambda x: getattr(oracle, "pdf", oracle)(x) / total, lambda a, b: area(a, b) / total


def points_in(x, count):
    low, high = x.bounds
    return low + (high - low) * np.random.default_rng(1).random(count)


@pytest.mark.parametrize("name", CASES)
def test_a_pdf_and_its_integrals_agree_with_scipy(name):
    (pdf, x), (density, probability) = build(name), reference(name)
    points = points_in(x, 256) if name != "landau far" else np.geomspace(*x.bounds, 256)
    np.testing.assert_allclose(pdf(points), density(points), rtol=1e-9, atol=1e-300)
    a, b, c, d = np.interp([0.02, 0.3, 0.55, 0.97], [0, 1], x.bounds)
    x.set_range("sides", [(a, b), (c, d)])
    assert pdf.integral("sides") == pytest.approx(probability(a, b) + probability(c, d), rel=1e-9)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case[2]])
def test_a_gradient_agrees_with_finite_differences(name):
    pdf, x = build(name)
    points = points_in(x, 400)
    events = fit.DataSet.from_array(points[reference(name)[0](points) > 0][:64], x)
    costs = [fit.Cost("uml", pdf, events)]
    if name not in ("gaussian", "exponential", "formula"):  # Their far bins have no probability to speak of.
        costs.append(fit.Cost("bml", pdf, events.make_binned(7)))
    for cost in costs:
        value, gradient = cost.evaluate(cost.start)
        for direction, slope in zip(np.eye(len(gradient)), gradient, strict=True):
            step = 1e-6 if name in ("argus", "formula") else 1e-5
            far_behind, behind, ahead, far_ahead = (cost(cost.start + n * step * direction) for n in (-2, -1, 1, 2))
            difference = (8 * (ahead - behind) - (far_ahead - far_behind)) / (12 * step)
            assert slope == pytest.approx(difference, rel=1e-6, abs=1e-13 * (abs(value) + 64) / step)


@pytest.mark.parametrize("name", ["sum", "amoroso pole", "argus", "formula", "lines"])
def test_toys_follow_the_pdf(name):
    pdf, x = build(name)
    edges = np.quantile(np.asarray(pdf.generate(2000, seed=1)[x]), np.linspace(0, 1, 21))
    edges[[0, -1]] = x.bounds
    counts = np.histogram(pdf.generate(50_000, seed=2)[x], edges)[0]
    expected = [50_000 * reference(name)[1](*ends) for ends in pairwise(edges)]
    assert stats.chisquare(counts, expected).pvalue > 1e-3


def test_toys_are_seeded_and_keep_to_a_range():
    pdf, x = build("sum")
    x.set_range("sides", [(0, 1), (1.9, 2.1), (4, 5)])
    events = np.asarray(pdf.generate(20_000, seed=3, range="sides")[x])
    np.testing.assert_array_equal(pdf.generate(100, seed=3, range="sides")[x], events[:100])
    assert not np.array_equal(pdf.generate(100, seed=4, range="sides")[x], events[:100])
    counts = np.histogram(events, [0, 1, 1.9, 2.1, 4, 5])[0]
    x.set_range("middle", (1.9, 2.1))
    share = pdf.integral("middle", "sides")
    assert counts[1] == counts[3] == 0 and abs(counts[2] - 20_000 * share) < 4 * np.sqrt(20_000 * share)


def test_two_observables_by_a_product_or_a_formula():
    x, y, rho = P("x", bounds=(-9, 9)), P("y", bounds=(-9, 9)), P("rho", 0.6, bounds=(-0.9, 0.9))
    points = np.random.default_rng(2).normal(size=(50, 2))
    product = fit.ProdPDFs("product", [fit.Gaussian("a", x, 0, 1), fit.Gaussian("b", y, 0.5, 0.8)])
    expected = stats.multivariate_normal([0, 0.5], [1, 0.64]).pdf(points)
    np.testing.assert_allclose(product(fit.DataSet.from_array(points[:, ::-1], [y, x])), expected, rtol=1e-9)

    joint = fit.FormulaPDF("joint", "exp(-(x*x + y*y - 2*rho*x*y) / (2 - 2*rho**2))", [x, y], rho)
    expected = stats.multivariate_normal(cov=[[1, 0.6], [0.6, 1]]).pdf(points)
    np.testing.assert_allclose(joint(*points.T), expected, rtol=1e-9)
    toy = joint.generate(5000, seed=1)
    assert isinstance(toy["x"], nd.Array) and np.corrcoef(np.asarray(toy["x"]), np.asarray(toy["y"]))[
        0, 1
    ] == pytest.approx(0.6, abs=0.03)
