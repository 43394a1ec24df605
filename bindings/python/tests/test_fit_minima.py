"""Fits against iminuit on likelihoods written with NumPy: values within 0.02 of an error, and errors within 2%."""

import numpy as np
import pytest
from iminuit import Minuit
from scipy import optimize, special, stats
from support import IS_FULL_RUN

from ndgpu import fit

P = fit.Parameter
LOW, HIGH = 60, 120
TRUTH = {"mean": 90, "width": 3, "slope": -0.03, "signal": 1500, "background": 3500}
START = {"mean": 88.5, "width": 4, "slope": -0.01, "signal": 1000, "background": 5000, "fraction": 0.5}
LIMITS = {"mean": (80, 100), "width": (0.1, 10), "fraction": (0, 1)}


def sample(seed=0, signal=1500, background=3500):
    rng = np.random.default_rng(seed)
    return np.append(rng.normal(90, 3, signal), stats.truncexpon.rvs(1.8, LOW, 1 / 0.03, background, random_state=rng))


def model(backend=None, extended=True, start=START):
    bk, mass = backend or fit.Backend(), P("mass", bounds=(LOW, HIGH))
    p = {name: P(name, value, LIMITS.get(name)) for name, value in start.items()}
    parts = [bk.Gaussian("peak", mass, p["mean"], p["width"]), bk.Exponential("rest", mass, p["slope"])]
    return bk.AddPDFs("model", parts, [p["signal"], p["background"]] if extended else [p["fraction"]]), mass


def shapes(p, x, intervals=((LOW, HIGH),)):
    """The densities and the distribution functions of the two parts, at `x`."""
    peak = lambda x: special.ndtr((x - p["mean"]) / p["width"])  # noqa: E731
    rest = lambda x: np.exp(p["slope"] * x) / p["slope"]  # noqa: E731
    areas = np.array([[sum(part(b) - part(a) for a, b in intervals)] for part in (peak, rest)])
    gaussian = np.exp(-0.5 * ((x - p["mean"]) / p["width"]) ** 2) / (p["width"] * np.sqrt(2 * np.pi))
    return np.array([gaussian, np.exp(p["slope"] * x)]) / areas, np.array([peak(x), rest(x)]) / areas


def coefficients(p):
    return np.array([p["fraction"], 1 - p["fraction"]] if "fraction" in p else [p["signal"], p["background"]])


def unbinned(p, x, weights=1, intervals=((LOW, HIGH),)):
    expected = 0 if "fraction" in p else p["signal"] + p["background"]
    return 2 * expected - 2 * np.sum(weights * np.log(coefficients(p) @ shapes(p, x, intervals)[0]))


def minuit(function, result):
    """Starts away from our result, so that it has to find the minimum itself."""
    names = list(result.values)
    start = [result.values[name] + 1.5 * result.errors[name] for name in names]
    found = Minuit(lambda values: function(dict(zip(names, values, strict=True))), start, name=names)
    found.errors, found.tol = list(result.errors.values()), 1e-3
    assert found.migrad().hesse().valid
    return found


def assert_agrees(result, found, covariance=None):
    covariance = np.array(found.covariance if covariance is None else covariance)
    errors = np.sqrt(np.diag(covariance))
    assert result.valid, result
    np.testing.assert_allclose((list(result.values.values()) - np.array(found.values)) / errors, 0, atol=0.02)
    np.testing.assert_allclose(list(result.errors.values()), errors, rtol=0.02)
    np.testing.assert_allclose((result.covariance - covariance) / np.outer(errors, errors), 0, atol=0.04)


@pytest.mark.parametrize(("fcn", "dtype"), [("uml", "float64"), ("ueml", "float64"), ("ueml", "float32")])
def test_unbinned_fits(fcn, dtype):
    (pdf, mass), x = model(extended=fcn == "ueml"), sample()
    result = fit.minimize(fcn, pdf, fit.DataSet.from_array(x, mass), dtype=dtype)
    assert_agrees(result, found := minuit(lambda p: unbinned(p, x), result))
    assert result.fval == pytest.approx(found.fval, abs=1e-4 if dtype == "float64" else 1e-2)


@pytest.mark.parametrize("fcn", ["bml", "beml", "chi2", "echi2"])
def test_binned_fits(fcn):
    (pdf, mass), edges = model(extended="e" in fcn), np.geomspace(LOW, HIGH, 41)
    n = np.histogram(sample(), edges)[0]

    def cost(p):
        mu = np.diff(coefficients(p) @ shapes(p, edges)[1]) * (1 if "e" in fcn else n.sum())
        return np.sum((n - mu) ** 2 / mu if "chi2" in fcn else 2 * (special.xlogy(n, n / mu) + mu - n))

    result = fit.minimize(fcn, pdf, fit.BinnedDataSet.from_array(edges, mass, n))
    assert_agrees(result, found := minuit(cost, result))
    assert result.fval == pytest.approx(found.fval, abs=1e-4)


def test_a_convolution_may_span_a_hundred_widths():
    x, points = P("x", bounds=(-50, 50)), np.linspace(-12, 12, 9)
    pdf = fit.ConvPDFs("wide", fit.Gaussian("shape", x, 0, 1), fit.Gaussian("blur", x, 0, 0.5))
    np.testing.assert_allclose(pdf(points), stats.norm.pdf(points, 0, np.hypot(1, 0.5)), rtol=1e-8)


def test_float32_keeps_events_near_zero_in_a_wide_range():
    x, events = P("x", bounds=(1, 1e8)), np.random.default_rng(3).pareto(1.7, 5000) + 1
    pdf = fit.PowerLaw("tail", x, 0, P("n", 2.5, bounds=(1.1, 5)))
    result = fit.minimize("uml", pdf, fit.DataSet({x: events}), dtype="float32")
    assert result.values["n"] == pytest.approx(1 + 1 / np.log(events).mean(), abs=0.02 * result.errors["n"])


def test_toys_find_a_narrow_peak_in_two_observables():
    x, y = (P(name, bounds=(0, 1), ranges={"near": (0.55, 0.59)}) for name in "xy")
    pdf = fit.FormulaPDF("spot", "1 + exp(-((x - 0.571)**2 + (y - 0.571)**2) / 1.8e-5) / (1.8e-5 * pi)", [x, y])
    assert 120 < len(pdf.generate(300, 0).subset("near")) < 180


def test_a_range_of_two_intervals_counts_what_it_leaves_out():
    (pdf, mass), x, intervals = model(), sample(), [(60, 75), (84, 114)]
    mass.set_range("some", intervals)
    inside = x[(x <= 75) | ((x >= 84) & (x <= 114))]
    data = fit.DataSet.from_array([*x, 130, np.inf], mass)
    result = fit.minimize("ueml", pdf, data, range="some")
    assert_agrees(result, minuit(lambda p: unbinned(p, inside, intervals=intervals), result))
    assert result.events == [(len(inside), 5002 - len(inside))] and f"{5002 - len(inside)} outside" in str(result)
    binned = fit.minimize("beml", pdf, data.make_binned(120), range="some")
    assert binned.events == result.events
    assert all(abs(binned.values[name] - result.values[name]) < 0.3 * result.errors[name] for name in result.values)


def test_weights_give_the_sandwich_covariance():
    (pdf, mass), x = model(), sample()
    weights = np.random.default_rng(1).normal(1, 0.7, x.size) * (x / 90) ** 3
    data = fit.DataSet.from_array(x, mass, weights)
    result = fit.minimize("ueml", pdf, data)
    found = minuit(lambda p: unbinned(p, x, weights), result)

    def score(name):
        step = 1e-4 * found.errors[name]
        points = [found.values.to_dict() | {name: found.values[name] + change} for change in (-step, step)]
        return np.diff([np.log(coefficients(p) @ shapes(p, x)[0]) for p in points], axis=0)[0] / (2 * step)

    scores, inverse = weights * np.array([score(name) for name in found.parameters]), np.array(found.covariance)
    assert_agrees(result, found, inverse @ scores @ scores.T @ inverse)
    error = result.minos("mean")["mean"]
    assert (error.upper - error.lower) / 2 == pytest.approx(result.errors["mean"], rel=0.02)
    binned = fit.minimize("beml", pdf, data.make_binned(200))
    np.testing.assert_allclose(list(binned.errors.values()), list(result.errors.values()), rtol=0.03)


def test_a_simultaneous_fit_with_a_formula_and_a_constraint():
    (first, mass), x, y = model(), sample(), np.random.default_rng(5).normal(92, 3, 800).clip(LOW, HIGH)
    shared, shift = first.parameters, P("shift", 1)
    moved = fit.Formula("moved", "mean + shift", [shared["mean"], shift])
    second = fit.Gaussian("second", mass, moved, shared["width"])
    parts = [fit.Category(fcn, pdf, fit.DataSet({mass: z})) for fcn, pdf, z in [("ueml", first, x), ("uml", second, y)]]
    result = fit.Cost.simultaneous(parts, constraints=[fit.Gaussian("known", shift, 1.7, 0.2)]).minimize()

    def cost(p):
        other = np.log(shapes(p | {"mean": p["mean"] + p["shift"]}, y)[0][0]).sum()
        return unbinned(p, x) - 2 * other - 2 * stats.norm.logpdf(p["shift"], 1.7, 0.2)

    assert_agrees(result, found := minuit(cost, result))
    assert result.fval == pytest.approx(found.fval, abs=1e-4)
    variance = sum(found.covariance[a, b] for a in ("mean", "shift") for b in ("mean", "shift"))
    assert result.propagate(moved)[1] == pytest.approx(np.sqrt(variance), rel=0.02)


def test_a_constraint_joins_the_sandwich():
    x, mean, events = P("x", bounds=(-50, 50)), P("mean", 1), np.random.default_rng(1).normal(size=50)
    weights, known = np.random.default_rng(2).random(50), fit.Gaussian("known", mean, 0.5, 0.2)
    result = fit.minimize("uml", fit.Gaussian("a", x, mean, 1), fit.DataSet({x: events}, weights), constraints=[known])
    scaled = weights * weights.sum() / (weights**2).sum()
    best = (scaled @ events + 0.5 * 25) / (scaled.sum() + 25)
    error = np.sqrt(np.sum((scaled * (events - best)) ** 2) + 25) / (scaled.sum() + 25)
    assert (result.values["mean"], result.errors["mean"]) == pytest.approx((best, error), rel=1e-3)


def test_bins_of_two_observables_in_either_order(tmp_path):
    x, y, rng = P("x", bounds=(-4, 4)), P("y", bounds=(0, 3)), np.random.default_rng(4)
    edges = np.linspace(0, 3, 7), np.linspace(-4, 4, 11)
    n = np.histogram2d(rng.exponential(1, 3000), rng.normal(size=3000), edges)[0]
    pdf = fit.ProdPDFs("both", [fit.Gaussian("a", x, P("m", 0.3), P("s", 2)), fit.Exponential("b", y, P("k", -0.5))])
    result = fit.minimize("bml", pdf, fit.BinnedDataSet({y: edges[0], x: edges[1]}, n))

    def cost(p):
        mu = np.outer(np.diff(np.exp(p["k"] * edges[0])), np.diff(special.ndtr((edges[1] - p["m"]) / p["s"])))
        return 2 * special.xlogy(n, n * mu.sum() / (n.sum() * mu)).sum()

    assert_agrees(result, minuit(cost, result))
    result.plot(tmp_path / "y.svg", y)
    mu = np.diff(np.exp(result.values["k"] * edges[0])) / np.expm1(3 * result.values["k"]) * n.sum()
    assert f"χ² = {np.sum((n.sum(axis=1) - mu) ** 2 / mu):.1f} in 6 bins" in (tmp_path / "y.svg").read_text()


def test_asymmetric_errors_and_profiles():
    (pdf, mass), x = model(start=TRUTH | {"signal": 40, "background": 90}), sample(3, 40, 100)
    result = fit.minimize("ueml", pdf, fit.DataSet.from_array(x, mass))
    assert_agrees(result, found := minuit(lambda p: unbinned(p, x), result))
    for name, error in result.minos("width", "signal").items():
        expected = found.minos(name).merrors[name]
        assert (error.lower, error.upper) == pytest.approx((expected.lower, expected.upper), rel=0.01)
        assert error.upper > -1.05 * error.lower and not (error.lower_at_limit or error.upper_at_limit)
    profile = result.profile("width", grid := np.linspace(2, 5, 4))
    np.testing.assert_allclose(profile.rises, found.mnprofile("width", grid=grid)[1] - found.fval, atol=2e-3)
    assert profile.converged.all()


def test_strongly_correlated_coefficients():
    x, z = P("x", bounds=(0, 1000)), 1000 * np.random.default_rng(1).beta(1.1, 1.2, 4000)
    result = fit.minimize("uml", fit.Polynomial("cubic", x, *(P(name, 0) for name in "abc")), fit.DataSet({x: z}))

    # Minuit's differences are too coarse here, so the oracle is the exact Hessian.
    powers, areas = z ** np.arange(4)[:, None], 1000.0 ** np.arange(1, 5) / np.arange(1, 5)
    best = np.array([1, *result.values.values()])
    scores, expected = powers[1:] / (best @ powers), areas[1:] / (best @ areas)
    covariance = np.linalg.inv(scores @ scores.T - z.size * np.outer(expected, expected))
    slope = scores.sum(axis=1) - z.size * expected
    assert result.valid and slope @ covariance @ slope < 0.02**2
    np.testing.assert_allclose(result.covariance, covariance, rtol=0.01)


def test_a_cost_plugs_into_iminuit_and_scipy():
    pdf, mass = model(extended=False)
    cost = fit.Cost("uml", pdf, fit.DataSet.from_array(sample(), mass))
    result, found = cost.minimize(), Minuit(cost, *cost.start)
    assert found.parameters == tuple(result.values) and found.limits["width"] == LIMITS["width"]
    assert_agrees(result, found.migrad().hesse())
    assert found.ngrad > 0
    by_scipy = optimize.minimize(cost, cost.start, jac=cost.grad, bounds=cost.bounds, tol=1e-14)
    np.testing.assert_allclose((by_scipy.x - found.values) / found.errors, 0, atol=0.02)


def test_one_script_gives_the_same_fit_on_vulkan_and_gl():
    backends = [fit.Backend("vulkan"), fit.Backend("GL")]
    assert [backend.device.has_native_f64 for backend in backends] == [True, False]
    results = []
    for backend in backends:
        pdf, _ = model(backend, start=TRUTH)
        results.append(fit.minimize("ueml", pdf, pdf.generate(seed=7)))
    first, second = results
    assert first.valid and second.valid and first.events == second.events
    assert first.values == pytest.approx(second.values, rel=1e-8) and first.fval == pytest.approx(
        second.fval, rel=1e-13
    )
    assert first.errors == pytest.approx(second.errors, rel=1e-6)


def test_the_pulls_of_toys_have_mean_0_and_width_1():
    (pdf, _), count = model(start=TRUTH), 200 if IS_FULL_RUN else 25
    results = [fit.minimize("ueml", pdf, pdf.generate(seed=seed)) for seed in range(count)]
    assert all(result.valid for result in results)
    pulls = np.array([[(each.values[name] - TRUTH[name]) / each.errors[name] for name in TRUTH] for each in results])
    print("means", pulls.mean(axis=0), "widths", pulls.std(axis=0, ddof=1))
    # Ten numbers are checked, so each gets three of its own standard errors.
    np.testing.assert_allclose(pulls.mean(axis=0), 0, atol=3 / np.sqrt(count))
    np.testing.assert_allclose(pulls.std(axis=0, ddof=1), 1, atol=3 / np.sqrt(2 * count))
