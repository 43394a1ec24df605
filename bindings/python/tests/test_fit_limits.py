"""Significances, limits and contours, against pyhf, iminuit and Poisson's distribution."""

import pickle

import iminuit
import numpy as np
import pyhf
import pytest
from scipy import optimize, stats
from support import IS_FULL_RUN

from ndgpu import fit

pytestmark = pytest.mark.filterwarnings("ignore:jsonschema:DeprecationWarning")
P = fit.Parameter
SIGNAL, BACKGROUND, TILT = np.array([2, 9, 14, 5.0]), np.array([60, 45, 30, 20.0]), np.array([5, 1, -2, -4.0])


def both_models(observed):
    """A signal strength, over a background whose shape and size are uncertain."""
    x, mu, shape, size = P("x", bounds=(0, 4)), P("mu", 1, (0, 10)), P("shape", 0, (-5, 5)), P("size", 0, (-5, 5))

    def histogram(contents):
        return fit.BinnedDataSet({x: range(5)}, contents)

    shapes = {at: fit.HistPDF(f"b{at}", histogram(BACKGROUND + at * TILT)) for at in (-1, 0, 1)}
    parts = [fit.HistPDF("s", histogram(SIGNAL)), fit.MorphPDF("b", shape, shapes)]
    yields = [fit.Formula("ns", f"{SIGNAL.sum()} * mu", mu), fit.Formula("nb", f"{BACKGROUND.sum()} * 1.1**size", size)]
    constraints = [fit.Gaussian(f"on {p.name}", p, 0, 1) for p in (shape, size)]
    ours = fit.minimize("beml", fit.AddPDFs("model", parts, yields), histogram(observed), constraints=constraints)

    varied = {"hi_data": (BACKGROUND + TILT).tolist(), "lo_data": (BACKGROUND - TILT).tolist()}
    modifiers = [
        {"name": "shape", "type": "histosys", "data": varied},
        {"name": "size", "type": "normsys", "data": {"hi": 1.1, "lo": 1 / 1.1}},
    ]
    samples = [
        {"name": "s", "data": SIGNAL.tolist(), "modifiers": [{"name": "mu", "type": "normfactor", "data": None}]},
        {"name": "b", "data": BACKGROUND.tolist(), "modifiers": modifiers},
    ]
    pyhf.set_backend("numpy", pyhf.optimize.scipy_optimizer(tolerance=1e-10))
    theirs = pyhf.Model({"channels": [{"name": "c", "samples": samples}]}, poi_name="mu")
    return ours, theirs, [*observed, *theirs.config.auxdata]


@pytest.mark.parametrize("observed", [[58, 55, 48, 24], [66, 40, 22, 21]], ids=["excess", "deficit"])
def test_the_asymptotic_formulas_agree_with_pyhf(observed):
    ours, model, data = both_models(observed)
    assert ours.significance("mu").p_value == pytest.approx(
        pyhf.infer.hypotest(0, data, model, test_stat="q0"), rel=1e-3
    )
    cls, bands = pyhf.infer.hypotest(1.2, data, model, return_expected_set=True)
    found = ours.cls("mu", 1.2)
    np.testing.assert_allclose([found.observed, *found.expected], [cls, *bands], rtol=2e-3)

    limit = ours.upper_limit("mu")
    at_limit = [
        pyhf.infer.hypotest(mu, data, model, return_expected_set=True)[1][n] for n, mu in enumerate(limit.expected)
    ]
    np.testing.assert_allclose([pyhf.infer.hypotest(limit.observed, data, model), *at_limit], 0.05, rtol=3e-3)
    assert np.interp(limit.observed, limit.values, limit.cls) == pytest.approx(0.05, rel=0.2)
    assert str(pickle.loads(pickle.dumps(limit))) == str(limit)


def test_toys_agree_with_the_asymptotic_formulas_where_counts_are_high():
    ours, toys = both_models([58, 52, 40, 23])[0], 4000 if IS_FULL_RUN else 500
    exact, drawn = ours.significance("mu"), ours.significance("mu", toys=toys, seed=1)
    assert drawn.p_value == pytest.approx(exact.p_value, abs=3.5 * (exact.p_value / toys) ** 0.5) and not drawn.is_bound
    assert ours.cls("mu", 1.2, toys=toys, seed=2).observed == pytest.approx(
        ours.cls("mu", 1.2).observed, abs=2 / toys**0.5
    )


def counting(observed, background):
    x = P("x", bounds=(0, 1))
    model = fit.AddPDFs("count", [fit.Polynomial(name, x) for name in "sb"], [P("signal", 1, (0, None)), background])
    return fit.minimize("ueml", model, fit.DataSet({x: np.linspace(0, 1, observed)}))


@pytest.mark.parametrize("observed", [0, 3])
def test_a_limit_by_toys_is_that_of_a_poisson_count(observed):
    def exact(count):
        return optimize.brentq(lambda s: stats.poisson.cdf(count, s + 1.2) / stats.poisson.cdf(count, 1.2) - 0.1, 0, 30)

    limit = counting(observed, 1.2).upper_limit("signal", 0.9, toys=2000 if IS_FULL_RUN else 300, seed=3)
    tolerance = 0.1 if IS_FULL_RUN else 0.25
    assert limit.observed == pytest.approx(exact(observed), rel=tolerance)
    np.testing.assert_allclose(limit.expected[:4], [exact(count) for count in (0, 0, 1, 2)], rtol=tolerance)


def test_a_significance_of_a_count():
    result = counting(9, 3.0)
    assert result.significance("signal").z == pytest.approx((2 * (9 * np.log(3) - 6)) ** 0.5, rel=1e-5)
    assert counting(4, 3.0).significance("signal", toys=500, seed=4).p_value == pytest.approx(
        stats.poisson.sf(3, 3), abs=0.07
    )
    beyond = counting(30, 3.0).significance("signal", toys=50, seed=4)
    assert beyond.is_bound and beyond.p_value == 1 / 51 and "over" in str(beyond)


def test_the_expected_limits_of_events_are_those_of_very_fine_bins(tmp_path):
    x = P("x", bounds=(0, 10))
    parts = [fit.Gaussian("peak", x, 5, 0.3), fit.Exponential("rest", x, P("slope", -0.2))]
    model = fit.AddPDFs("model", parts, [P("signal", 10, (-50, 500)), P("background", 500)])
    events = model.generate(seed=5)
    fits = fit.minimize("ueml", model, events), fit.minimize("beml", model, events.make_binned(500))
    unbinned, binned = (each.upper_limit("signal") for each in fits)
    np.testing.assert_allclose(unbinned.expected, binned.expected, rtol=1e-3)
    assert unbinned.observed == pytest.approx(binned.observed, rel=0.02)
    unbinned.plot(tmp_path / "limit.svg")
    assert "95% level" in (tmp_path / "limit.svg").read_text()


@pytest.mark.parametrize(
    ("message", "mistake"),
    [
        ("between 0.5 and 1, not 95", lambda result: result.upper_limit("mu", 95)),
        ("beyond its upper bound, 10", lambda result: result.upper_limit("mu", 1 - 1e-15, null=9.9)),
        ("null value -1 is outside", lambda result: result.significance("mu", null=-1)),
        ("not among the free", lambda result: result.significance("ns")),
        ("cannot draw 0 toys", lambda result: result.significance("mu", toys=0)),
        ("two different", lambda result: result.contour("mu", "mu")),
    ],
)
def test_mistakes_name_their_cause(message, mistake):
    with pytest.raises(ValueError, match=message):
        mistake(both_models([58, 55, 48, 24])[0])


def test_a_contour_lies_where_iminuit_finds_the_profile_that_high():
    x = P("x", bounds=(0, 10))
    parts = [fit.Gaussian("peak", x, 5, P("width", 0.6, (0.3, 3))), fit.Exponential("rest", x, P("slope", -0.2))]
    model = fit.AddPDFs("model", parts, [P("signal", 60, (0, None)), P("background", 200, (0, None))])
    cost = fit.Cost("ueml", model, model.generate(seed=6))
    result = cost.minimize()
    line = result.contour("signal", "width", 0.9, points=8)
    assert line.shape == (9, 2) and line[0].tolist() == line[-1].tolist()
    for signal, width in line[:-1]:
        held = iminuit.Minuit(cost, **result.values | {"signal": signal, "width": width})
        held.fixed["signal", "width"] = True
        rise = held.migrad().fval - result.fval
        assert rise == pytest.approx(stats.chi2.ppf(0.9, 2), abs=0.01) or (width == 0.3 and rise < 4.6)


def test_a_contour_follows_the_bound_that_its_minimum_lies_on():
    x = P("x", bounds=(0, 10))
    parts = [fit.Gaussian("peak", x, 5, 0.01), fit.Polynomial("flat", x)]
    model = fit.AddPDFs("model", parts, [P("signal", 5, (0, None)), P("background", 30, (0, None))])
    line = fit.minimize("ueml", model, fit.DataSet({x: np.linspace(0, 4, 40)})).contour(
        "signal", "background", points=8
    )

    def excess(background):
        return 2 * (background - 40 - 40 * np.log(background / 40)) - stats.chi2.ppf(0.6827, 2)

    ends = [optimize.brentq(excess, *bracket) for bracket in ((20, 40), (40, 60))]
    on_bound = line[line[:, 0] == 0, 1]
    np.testing.assert_allclose([on_bound.min(), on_bound.max()], ends, rtol=1e-3)
