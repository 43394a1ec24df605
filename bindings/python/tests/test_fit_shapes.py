"""Resonances, skewed peaks, decays and estimates from samples, against SciPy and plain integrals."""

import itertools

import numpy as np
import pytest
from scipy import integrate, interpolate, special, stats

from ndgpu import fit

P = fit.Parameter


def double_crystal_ball(x, center, sigma, left, n_left, right, n_right):
    t = (x - center) / sigma
    halves = [stats.crystalball(alpha, n) for alpha, n in ((left, n_left), (right, n_right))]
    return np.where(t < 0, halves[0].pdf(t) / halves[0].pdf(0), halves[1].pdf(-t) / halves[1].pdf(0))


def bernstein(x, *coefficients):
    return interpolate.BPoly(np.array(coefficients)[:, None], [-4, 12])(x)


# Each has its density before it is normalised, and sets of arguments.
SHAPES = {
    "BreitWigner": (lambda x, c, w: stats.cauchy(c, w / 2).pdf(x), [(3, 1.5), (3, 1e-3), (-400, 0.1)]),
    "RelativisticBreitWigner": (lambda x, m, w: stats.rel_breitwigner(m / w, scale=w).pdf(abs(x)), [(5, 1), (9, 0.02)]),
    "Voigtian": (
        lambda x, c, s, w: special.voigt_profile(x - c, s, w / 2),
        [(3, 1, 2), (3, 0.5, 1e-9), (3, 1e-3, 1), (2, 0.2, 3.2), (3, 1, 0)],
    ),
    "DoubleCrystalBall": (double_crystal_ball, [(3, 1, 1.2, 3, 2, 1.5), (-5, 0.5, 1, 2, 0.5, 20), (12, 1, 1, 2, 1, 2)]),
    "BifurcatedGaussian": (
        lambda x, c, left, right: stats.norm.pdf((x - c) / np.where(x < c, left, right)),
        [(3, 1, 2), (-4, 1, 2), (20, 2, 1)],
    ),
    "JohnsonSU": (lambda x, c, s, g, d: stats.johnsonsu(g, d, c, s).pdf(x), [(3, 1, 0.7, 1.3), (1, 0.05, -2, 0.6)]),
    "Bernstein": (bernstein, [(1, 3, 0.2, 2), (2,), (0, 1)]),
    "GaussianDecay": (
        lambda x, tau, c, s: stats.exponnorm(tau / s, c, s).pdf(x),
        [(1.5, 0.1, 0.4), (0.02, 0, 1), (3, 0, 0.15), (1e7, 0, 0.5), (2, 15, 1)],
    ),
}
CASES = [(name, arguments) for name, (_, sets) in SHAPES.items() for arguments in sets]


def integral(density, low, high, arguments):
    marks = np.unique(np.clip([low, high, 0, *arguments, *(-a for a in arguments)], low, high))
    return sum(
        integrate.quad(density, a, b, epsabs=0, epsrel=1e-12, limit=500)[0] for a, b in itertools.pairwise(marks)
    )


@pytest.mark.parametrize(("name", "arguments"), CASES)
def test_a_shape_agrees_with_scipy(name, arguments):
    x, points = P("x", bounds=(-4, 12), ranges={"part": (2.5, 7)}), np.linspace(-4, 12, 321)
    pdf, density = getattr(fit, name)("shape", x, *arguments), lambda x: SHAPES[name][0](x, *arguments)
    total = integral(density, -4, 12, arguments)
    np.testing.assert_allclose(pdf(points).get(), density(points) / total, rtol=1e-9, atol=1e-250)
    assert pdf.integral("part") == pytest.approx(integral(density, 2.5, 7, arguments) / total, rel=1e-9, abs=0)


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("fcn", ["uml", "bml"])
def test_a_cost_has_the_gradient_of_its_value(name, fcn):
    x, start = P("x", bounds=(-4, 12)), np.array(SHAPES[name][1][0], float)
    pdf = getattr(fit, name)("shape", x, *(P(f"p{n}", value) for n, value in enumerate(start)))
    data = pdf.generate(300, seed=1)
    cost = fit.Cost(fcn, pdf, data if fcn == "uml" else data.make_binned(12))
    differences = [(cost(start + step) - cost(start - step)) / 2e-6 for step in 1e-6 * np.eye(len(start))]
    np.testing.assert_allclose(cost.grad(start), differences, rtol=1e-6, atol=2e-6)


@pytest.mark.parametrize("name", ["Voigtian", "GaussianDecay", "DoubleCrystalBall"])
def test_float32_finds_the_same_minimum(name):
    x = P("x", bounds=(-4, 12))
    pdf = getattr(fit, name)("shape", x, *(P(f"p{n}", v, constant=n > 2) for n, v in enumerate(SHAPES[name][1][0])))
    data = pdf.generate(3000, seed=2)
    wide, narrow = (fit.minimize("uml", pdf, data, dtype=dtype) for dtype in ("f8", "f4"))
    assert narrow.valid and all(
        abs(narrow.values[p] - value) < 0.02 * wide.errors[p] for p, value in wide.values.items()
    )


def test_a_decay_is_normalised_for_each_events_resolution():
    t, error, rng = P("t", bounds=(-1, 6)), P("error"), np.random.default_rng(3)
    errors = rng.gamma(4, 0.1, 400)
    decay = fit.GaussianDecay("decay", t, P("tau", 1.5), 0, error)
    data = decay.generate(4000, seed=1, given=fit.DataSet({error: errors}))
    times, drawn = data["t"].get(), data["error"].get()
    each = stats.exponnorm(1.5 / drawn, 0, drawn)
    inside = each.cdf(6) - each.cdf(-1)
    np.testing.assert_allclose(decay(data).get(), each.pdf(times) / inside, rtol=1e-9)
    assert stats.kstest((each.cdf(times) - each.cdf(-1)) / inside, "uniform").pvalue > 0.01
    assert np.isin(drawn, errors).all() and stats.ks_2samp(drawn, errors).pvalue > 0.01


@pytest.mark.parametrize("weighted", [False, True])
def test_a_kernel_estimate_agrees_with_scipy(weighted):
    x, rng, points = P("x", bounds=(-6, 14)), np.random.default_rng(4), np.linspace(-6, 14, 401)
    sample = np.concatenate([rng.normal(0, 1, 300), rng.normal(6, 0.5, 100), [12.5]])
    weights = rng.uniform(0.5, 2, sample.size) if weighted else None
    theirs = stats.gaussian_kde(sample, weights=weights)
    ours = fit.KernelDensity("estimate", x, fit.DataSet({x: sample}, weights))
    np.testing.assert_allclose(ours(points).get(), theirs(points) / theirs.integrate_box_1d(-6, 14), rtol=1e-8)


def test_a_mirrored_estimate_stays_level_at_the_bounds():
    x, sample = P("x", bounds=(0, 1)), np.linspace(0.0025, 0.9975, 200)
    mirrored, plain = (fit.KernelDensity("flat", x, sample, 0.05, mirror=mirror) for mirror in (True, False))
    np.testing.assert_allclose(mirrored([0, 0.5, 1]).get(), 1, rtol=1e-9)
    assert float(plain(0) / plain(0.5)) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("message", "mistake"),
    [
        ("width must be positive", lambda x: fit.BreitWigner("a", x, 1, -1)(1)),
        ("width cannot be -1", lambda x: fit.Voigtian("a", x, 1, 1, -1)(1)),
        ("n_right must be positive", lambda x: fit.DoubleCrystalBall("a", x, 1, 1, 1, 1, 1, 0)(1)),
        ("takes 1 arguments", lambda x: fit.Bernstein("a", x)),
        ("bandwidth must be positive", lambda x: fit.KernelDensity("a", x, [2, 2])),
        ("needs events", lambda x: fit.KernelDensity("a", x, [])),
        ("no column", lambda x: fit.Gaussian("a", x, 1, 1).generate(given=fit.DataSet({P("y"): [1]}))),
    ],
)
def test_mistakes_name_their_cause(message, mistake):
    with pytest.raises(ValueError, match=message):
        mistake(P("x", bounds=(0, 5)))
