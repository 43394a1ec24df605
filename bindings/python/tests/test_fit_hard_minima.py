"""Minima that are hard to reach: polynomials far from zero, yields at zero, and an outlier."""

import json

import numpy as np
import pytest
from iminuit import Minuit
from numpy.polynomial import Chebyshev, Polynomial
from scipy import optimize, stats
from support import IS_FULL_RUN, ROOT
from test_fit_minima import assert_agrees, minuit

from ndgpu import fit

P = fit.Parameter


def best_polynomial(events, bounds, degree):
    """iminuit's fit of Chebyshev's polynomials on the range."""

    def cost(coefficients):
        series = Chebyshev([1, *coefficients], bounds)
        return -2 * np.log(np.maximum(series(events), 1e-9) / np.diff(series.integ()(np.array(bounds)))).sum()

    found = Minuit(cost, np.zeros(degree))
    found.tol = 1e-3
    assert found.migrad().hesse().valid
    return found


def rising(bounds, count=5000):
    return np.interp(np.sqrt(np.random.default_rng(1).uniform(0.04, 1, count)), [0.2, 1], bounds)


@pytest.mark.parametrize(
    ("bounds", "degree"), [((5000, 5600), 1), ((5000, 5600), 5), ((5.2, 5.3), 3), ((-9e5, -8e5), 2)]
)
def test_a_polynomial_is_fitted_on_any_range(bounds, degree):
    x, events = P("x", bounds=bounds), rising(bounds)
    found, data = best_polynomial(events, bounds, degree), fit.DataSet({x: events})
    coefficients = [P(f"p{power}", 0) for power in range(degree)]
    assert_agrees(fit.minimize("uml", fit.Chebyshev("line", x, *coefficients), data), found)
    for pdf in (
        fit.Chebyshev("line", x, *coefficients, domain=(-1, 1)),
        fit.ExpPoly("line", x, 0, *coefficients),
        fit.Polynomial("line", x, *coefficients),
    ):
        result = fit.minimize("uml", pdf, data)
        assert result.valid and result.fval == pytest.approx(found.fval, abs=1e-3), result
    single = fit.minimize("uml", pdf, data, dtype="float32")
    assert single.valid and single.fval == pytest.approx(found.fval, abs=0.01)
    series, points = Chebyshev([1, *found.values], bounds), np.linspace(*bounds, 7)
    result.apply()
    np.testing.assert_allclose(pdf(points), series(points) / np.diff(series.integ()(np.array(bounds))), rtol=1e-3)
    powers = Polynomial([1, *result.values.values()])(points)
    np.testing.assert_allclose(powers / powers[0], series(points) / series(points[0]), rtol=1e-3)


def test_a_steep_line_has_the_errors_of_its_own_coefficient():
    x, events = P("x", bounds=(5000, 5600)), rising((5000, 5600))
    cost = lambda p: -2 * np.log((1 + p["slope"] * events) / (600 + p["slope"] * 600 * 5300)).sum()  # noqa: E731
    for fixed in ([], [0]):
        result = fit.minimize(
            "uml", fit.Polynomial("line", x, P("slope", 0, bounds=(-1, 1)), *fixed), fit.DataSet({x: events})
        )
        assert result.fval == pytest.approx(best_polynomial(events, x.bounds, 1).fval, abs=1e-3)
        assert_agrees(result, found := minuit(cost, result))
        error, expected = result.minos()["slope"], found.minos().merrors["slope"]
        assert (error.lower, error.upper) == pytest.approx((expected.lower, expected.upper), rel=0.01)


def steep_line():
    x = P("x", bounds=(5000, 5600))
    events = 5000 + 150 * (np.sqrt(np.random.default_rng(1).uniform(1, 25, 5000)) - 1)
    cost = lambda slope: -2 * np.log((1 + slope * (events - 5300) / 300) / 600).sum()  # noqa: E731
    return x, fit.DataSet({x: events}), optimize.minimize_scalar(cost, bounds=(0, 1)).fun


def test_a_steep_line_may_have_a_derived_or_a_shared_coefficient():
    (x, data, least), a = steep_line(), P("a", 0)
    derived = fit.minimize("uml", fit.Polynomial("line", x, fit.Formula("slope", "a / 1000", a)), data)
    assert derived.valid and derived.fval == pytest.approx(least, abs=1e-3)
    shared = fit.Cost.simultaneous([fit.Category("uml", fit.Polynomial(name, x, a), data) for name in "pq"]).minimize()
    assert shared.valid and shared.fval == pytest.approx(2 * least, abs=1e-3)


@pytest.mark.parametrize("text", ["1 + a * x", "(1 + a * x) * exp(-(x - 5300)**2 * k**2)"])
def test_a_parameter_that_runs_to_infinity_makes_a_fit_invalid(text):
    x, data, least = steep_line()
    parameters = [P("a", 0), P("k", 1e-3)][: 1 + ("k" in text)]
    result = fit.minimize("uml", fit.FormulaPDF("line", text, x, parameters), data)
    assert result.fval > least + 100 and not result.valid


def test_coefficients_that_float64_cannot_hold_make_a_fit_invalid():
    x = P("x", bounds=(5.2, 5.3))
    pdf = fit.Polynomial("line", x, *(P(f"p{power}", 0) for power in range(9)))
    result = fit.minimize("uml", pdf, fit.DataSet({x: rising(x.bounds)}))
    assert not result.valid and "use a Chebyshev" in str(result)


def counting(upper=50, mean=5):
    x = P("x", bounds=(0, 10))
    yields = [P("ns", 1, bounds=(0, upper)), P("nb", 3, bounds=(0, upper))]
    return fit.AddPDFs("model", [fit.Gaussian("peak", x, mean, 0.3), fit.Polynomial("flat", x)], yields), x


@pytest.mark.parametrize("upper", [50, None])
def test_a_yield_gets_to_zero(upper):
    pdf, x = counting(upper)
    result = fit.minimize("ueml", pdf, fit.DataSet({x: [1, 2.2, 8]}))
    assert result.valid and result.values["ns"] == 0 and result.at_bound == ["ns"]
    assert [result.values["nb"], *result.errors.values()] == pytest.approx([3, 0.5, 3**0.5], rel=3e-3)
    error = result.minos()["ns"]
    assert (error.lower, error.upper) == pytest.approx((0, 0.5), abs=1e-3) and error.lower_at_limit
    nothing = fit.minimize("ueml", pdf, fit.DataSet({x: []}))
    assert (
        nothing.valid
        and nothing.values == {"ns": 0, "nb": 0}
        and nothing.minos()["ns"].upper == pytest.approx(0.5, abs=1e-3)
    )


def test_the_shape_of_a_part_without_events_has_no_error():
    pdf, x = counting(mean=P("mean", 5, bounds=(4.9, 5.1)))
    result = fit.minimize("ueml", pdf, fit.DataSet({x: [1, 2.2, 8]}))
    assert result.valid and result.values["ns"] == 0 and np.isnan(result.errors["mean"]) and "no effect" in str(result)
    assert result.minos("ns")["ns"].upper == pytest.approx(0.5, abs=1e-3)
    # But it is moved to where there are events.
    pdf, x = counting(mean=P("mean", 5, bounds=(3, 9)))
    result = fit.minimize("ueml", pdf, fit.DataSet({x: [1, 2.2, 8]}))
    assert result.valid and result.values["mean"] == pytest.approx(8, abs=0.01) and result.values["ns"] > 0.5


@pytest.mark.parametrize("size", [3, 10])
@pytest.mark.parametrize("is_poisson", [False, True])
def test_no_toy_of_background_alone_fails(size, is_poisson):
    (pdf, x), rng = counting(None if is_poisson else 50), np.random.default_rng(size)
    for _ in range(200 if IS_FULL_RUN else 6):
        events = rng.uniform(0, 10, rng.poisson(size) if is_poisson else size)
        shape = stats.norm.pdf(events, 5, 0.3)

        def cost(ns, nb, shape=shape):
            return 2 * (ns + nb - np.log(np.maximum(ns * shape + nb / 10, 1e-300)).sum())

        def least(function):
            return min(optimize.minimize_scalar(function, bounds=(0, 50), options={"xatol": 1e-9}).fun, function(0))

        result = fit.minimize("ueml", pdf, fit.DataSet({x: events}))
        # At the minimum the yields add up to the number of events.
        lowest = least(lambda step, n=events.size: cost(n * step / 50, n - n * step / 50))
        assert result.valid and result.fval == pytest.approx(lowest, abs=1e-4), (events, result)
        errors = result.minos()
        for name, profile in (
            ("ns", lambda v: least(lambda o: cost(v, o))),
            ("nb", lambda v: least(lambda o: cost(o, v))),
        ):
            value, error = result.values[name], errors[name]
            assert profile(value + error.upper) - lowest == pytest.approx(1, abs=5e-3), (events, result)
            rise = profile(value + error.lower) - lowest
            assert rise < 1 and value + error.lower == 0 if error.lower_at_limit else rise == pytest.approx(1, abs=5e-3)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_an_outlier_does_not_stop_a_sum(dtype):
    x, rng = P("x", bounds=(-100, 100)), np.random.default_rng(1)
    events = np.concatenate([rng.normal(0, 1, 30_000), rng.normal(0, 2, 10_000), [95]])
    parts = [fit.Gaussian(name, x, 0, P(name, start, bounds=(0.1, 20))) for name, start in (("s1", 0.8), ("s2", 2.6))]
    result = fit.minimize(
        "uml", fit.AddPDFs("sum", parts, [P("f", 0.5, bounds=(0, 1))]), fit.DataSet({x: events}), dtype=dtype
    )

    def cost(p):
        logs = [
            np.log(share / p[name]) - (events / p[name]) ** 2 / 2
            for name, share in (("s1", p["f"]), ("s2", 1 - p["f"]))
        ]
        return -2 * np.logaddexp(*logs).sum()

    assert_agrees(result, minuit(cost, result))


def test_a_saved_fit_of_version_1_opens_with_its_cost():
    x, path = P("x", bounds=(1, 11), ranges={"most": (2, 10)}), ROOT / "tests/fixtures/fit-result-v1.json"
    parts = [
        fit.Gaussian("peak", x, P("mean", 5), P("width", 1, constant=True)),
        fit.Polynomial("line", x, P("slope", 0)),
    ]
    events = np.append(stats.norm.ppf(np.arange(0.5, 100) / 100, 5.5), np.linspace(1, 11, 200))
    data = fit.DataSet({x: events}, 1 + events / 10)
    cost = fit.Cost("ueml", fit.AddPDFs("model", parts, [P("ns", 100), P("nb", 200)]), data, range="most")
    assert json.loads(fit.FitResult.load(path).to_json()) == json.loads(path.read_text())
    loaded, fresh = fit.FitResult.load(path, cost), cost.minimize()
    assert all(abs(fresh.values[name] - value) < 0.01 * fresh.errors[name] for name, value in loaded.values.items())
    assert fresh.errors == pytest.approx(loaded.errors, rel=0.01)
    saved = loaded.asymmetric_errors["ns"]
    assert loaded.minos("ns")["ns"].upper == pytest.approx(saved.upper, rel=0.01)
