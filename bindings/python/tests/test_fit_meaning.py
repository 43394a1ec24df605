"""What floats, what ranges and yields refer to, and errors that agree: against iminuit and closed forms."""

import numpy as np
import pytest
from scipy import integrate, special, stats
from test_fit_minima import assert_agrees, minuit

from ndgpu import fit

P = fit.Parameter


def truncated(x, mean, sigma, low, high):
    return stats.norm.pdf(x, mean, sigma) / (special.ndtr((high - mean) / sigma) - special.ndtr((low - mean) / sigma))


def test_a_measured_value_does_not_float():
    x, mu, measured = P("x", bounds=(-20, 20)), P("mu", 1), P("measured", 0)
    events = np.random.default_rng(1).normal(size=100)
    pdf, data = fit.Gaussian("g", x, mu, 1), fit.DataSet({x: events - events.mean() + 0.3})
    gap, centre = fit.Formula("gap", "mu - measured", [mu, measured]), P("centre", 1)
    for constraints in (
        [fit.Gaussian("c", mu, measured, 0.1)],
        [fit.Gaussian("c", measured, mu, 0.1)],
        [fit.Gaussian("c", mu, measured, P("error", 0.1))],
        [fit.Gaussian("c", gap, 0, 0.1)],
        # A parameter with a constraint of its own does float, and so adds its variance.
        [fit.Gaussian("c", mu, centre, 0.06), fit.Gaussian("d", centre, measured, 0.08)],
    ):
        result = fit.minimize("uml", pdf, data, constraints=constraints)
        assert result.valid and result.constants["measured"] == 0
        assert (result.values["mu"], result.errors["mu"]) == pytest.approx((0.15, 200**-0.5), abs=3e-4)
    with pytest.raises(ValueError, match="`measured` is only in constraints, and in several"):
        fit.Cost("uml", pdf, data, constraints=[fit.Gaussian(name, mu, measured, 0.1) for name in "cd"])


def events_with_widths(count=1500):
    rng = np.random.default_rng(2)
    widths = rng.uniform(0.2, 1.5, count)
    x = np.where(rng.random(count) < 0.7, rng.normal(0.4, 1.2 * widths), rng.uniform(-2, 3, count))
    return x[(x > -2) & (x < 3)], widths[(x > -2) & (x < 3)]


@pytest.mark.parametrize("kind", ["shape", "formula", "float32"])
def test_a_column_gives_each_event_its_own_width(kind, tmp_path):
    x, width, (events, widths) = P("x", bounds=(-2, 3)), P("width", 1), events_with_widths()
    mean, scale = P("mean", 0), P("scale", 1, bounds=(0.1, 5))
    peak = fit.Gaussian("peak", x, mean, fit.Formula("sigma", "scale * width", [scale, width]))
    if kind == "formula":
        peak = fit.FormulaPDF("peak", "exp(-((x - mean) / scale / width)**2 / 2)", x, [mean, scale, width])
    pdf = fit.AddPDFs("model", [peak, fit.Polynomial("flat", x)], [P("ns", 900), P("nb", 500)])
    data = fit.DataSet({x: events, width: widths})
    result = fit.minimize("ueml", pdf, data, dtype="float32" if kind == "float32" else "float64")
    rate = lambda p, x=events: p["ns"] * truncated(x, p["mean"], p["scale"] * widths, -2, 3) + p["nb"] / 5  # noqa: E731
    assert_agrees(result, minuit(lambda p: 2 * (p["ns"] + p["nb"] - np.log(rate(p)).sum()), result))
    result.apply()
    np.testing.assert_allclose(pdf(data), rate(result.values) / (result.values["ns"] + result.values["nb"]), rtol=1e-9)
    if kind == "shape":
        result.plot(tmp_path / "fit.svg", bins=5)
        mu = [integrate.quad(lambda x: rate(result.values, x).mean(), low, low + 1)[0] for low in range(-2, 3)]
        chi2 = stats.chisquare(np.histogram(events, range(-2, 4))[0], mu, sum_check=False).statistic
        assert float((tmp_path / "fit.svg").read_text().split("χ² = ")[1].split()[0]) == pytest.approx(chi2, abs=0.15)


def test_columns_as_a_centre_a_fraction_a_tag_and_a_resolution():
    x, width, other = P("x", bounds=(-2, 3)), P("width"), P("other")
    events, widths = (column[:100] for column in events_with_widths())
    others, flat = np.random.default_rng(3).random(100), fit.Polynomial("flat", x)
    data = fit.DataSet({x: events, width: widths, other: others})
    np.testing.assert_allclose(fit.Gaussian("g", x, other, width)(data), truncated(events, others, widths, -2, 3))
    mixed = fit.AddPDFs("sum", [fit.Gaussian("g", x, 0, 1), flat], [other])
    np.testing.assert_allclose(mixed(data), others * truncated(events, 0, 1, -2, 3) + (1 - others) / 5)
    tags = np.round(2 * others) - 1
    tagged = fit.FormulaPDF("tagged", "where(other == 0, 3, 1) + 0.3 * other * x", x, other)
    expected = (np.where(tags == 0, 3, 1) + 0.3 * tags * events) / (np.where(tags == 0, 15, 5) + 0.75 * tags)
    np.testing.assert_allclose(tagged(fit.DataSet({x: events, other: tags})), expected)

    smeared = fit.ConvPDFs("smeared", fit.Exponential("decay", x, -1), fit.Gaussian("blur", x, 0, width), (0, np.inf))
    exact = stats.exponnorm(1 / widths[:4], 0, widths[:4])
    found = smeared(data.subset(np.arange(100) < 4))
    np.testing.assert_allclose(found, exact.pdf(events[:4]) / (exact.cdf(3) - exact.cdf(-2)), rtol=1e-8)

    with pytest.raises(ValueError, match="sigma must be positive, not -"):
        fit.Cost("uml", fit.Gaussian("g", x, 0, width), fit.DataSet({x: events, width: widths - 0.3}))
    with pytest.raises(ValueError, match="a yield cannot have a value for each event"):
        fit.Cost("ueml", fit.AddPDFs("sum", [flat], [other]), data)
    with pytest.raises(ValueError, match="`other` is a column of some data, and would float elsewhere"):
        fit.Cost.simultaneous([fit.Category("uml", mixed, each) for each in (data, fit.DataSet({x: events}))])


def test_a_width_may_have_a_density_of_its_own():
    x, width = P("x", bounds=(-2, 3), ranges={"core": (0, 1)}), P("width", bounds=(0.2, 1.5))
    pdf = fit.ProdPDFs(
        "joint", [fit.Gaussian("peak", x, P("mean", 0.4), width), fit.Exponential("of", width, P("k", -1))]
    )

    def joint(x, w, p):
        return (
            truncated(x, p["mean"], w, -2, 3)
            * p["k"]
            * np.exp(p["k"] * w)
            / np.diff(np.exp(p["k"] * np.array(width.bounds)))[0]
        )

    core = integrate.dblquad(joint, 0.2, 1.5, 0, 1, [{"mean": 0.4, "k": -1}])[0]
    assert pdf.integral("core") == pytest.approx(core, rel=1e-8)
    toy = pdf.generate(2000, seed=1)
    assert stats.binomtest(len(toy.subset("core")), 2000, core).pvalue > 1e-3
    result, columns = fit.minimize("uml", pdf, toy), [np.asarray(toy[name]) for name in ("x", "width")]
    assert_agrees(result, minuit(lambda p: -2 * np.log(joint(*columns, p)).sum(), result))


@pytest.mark.parametrize("bounds", [(5.2, 5.3), (0.1, 0.7), (5279.1, 5279.9)])
def test_edges_from_float32_keep_the_end_bins(bounds):
    mass = P("mass", bounds=bounds, ranges={"half": (bounds[0], np.mean(bounds))})
    counts, edges = np.histogram(np.random.default_rng(1).uniform(*bounds, 10_000).astype("f4"), 20, bounds)
    assert edges.dtype == "f4"
    pdf, data = (
        fit.AddPDFs("flat", [fit.Polynomial("p", mass)], [P("n", 5000)]),
        fit.BinnedDataSet({mass: edges}, counts),
    )
    result = fit.minimize("beml", pdf, data)
    assert result.events == [(counts.sum(), 0)] and result.values["n"] == pytest.approx(10_000, abs=5)
    assert fit.Cost("beml", pdf, data, range="half").events[0].used == counts[:10].sum()


def test_a_range_cuts_every_column_of_the_data():
    m, t = (
        P("m", bounds=(0, 1), ranges={"signal": (0.4, 0.6), "left": (0, 0.3)}),
        P("t", bounds=(0, 9), ranges={"signal": (1, 5)}),
    )
    rng = np.random.default_rng(1)
    masses = rng.uniform(0, 1.1, 3000)
    times = rng.exponential(0.5 + masses)
    pdf, data = fit.Exponential("decay", t, P("k", -1)), fit.DataSet({m: masses, t: times})
    for name in ("signal", "left", None):
        assert fit.Cost("uml", pdf, data, range=name).events[0].used == len(data.subset(name))
    result, inside = (
        fit.minimize("uml", pdf, data, range="signal"),
        times[(abs(masses - 0.5) < 0.1) & (abs(times - 3) < 2)],
    )
    assert_agrees(
        result, minuit(lambda p: -2 * stats.truncexpon.logpdf(inside, -4 * p["k"], 1, -1 / p["k"]).sum(), result)
    )


def peak_on_flat(*coefficients):
    x = P("x", bounds=(0, 10), ranges={"core": (4, 6), "left": (0, 4), "right": (7, 10), "sides": [(0, 4), (7, 10)]})
    rng = np.random.default_rng(1)
    data = fit.DataSet({x: np.append(rng.normal(5, 0.5, 2100), rng.uniform(0, 10, 7900))})
    return fit.AddPDFs("model", [fit.Gaussian("peak", x, 5, 0.5), fit.Polynomial("flat", x)], coefficients), data


def test_applied_coefficients_keep_their_range():
    (pdf, data), in_core = peak_on_flat(fraction := P("fraction", 0.5, bounds=(0, 1))), special.erf(2**0.5)
    result = fit.minimize("uml", pdf, data, range="core")
    result.apply()
    share = result.values["fraction"]
    assert pdf.integral("core") == pytest.approx(1 / (share / in_core + (1 - share) / 0.2), rel=1e-9)
    assert pdf.integral("core") == pytest.approx(0.360, abs=0.015)
    assert pdf([5.2], range="core").item() == pytest.approx(pdf([5.2]).item() / pdf.integral("core"), rel=1e-9)
    assert fit.minimize("uml", pdf, data).values["fraction"] == pytest.approx(0.21, abs=0.015)
    fraction.value = 0.21
    assert pdf.integral("core") == pytest.approx(0.21 * in_core + 0.79 * 0.2, rel=1e-9)

    # A background from the sidebands is carried over to the whole range.
    pdf, data = peak_on_flat(signal := P("signal", 0, constant=True), background := P("background", 5000))
    fit.minimize("ueml", pdf, data, range="sides").apply()
    assert background.value == pytest.approx(len(data.subset("sides")), abs=0.3)
    assert len(pdf.generate(seed=1)) == pytest.approx(background.value / 0.7, abs=400)
    signal.constant, background.constant = False, True
    result, shape = fit.minimize("ueml", pdf, data), stats.norm.pdf(np.asarray(data["x"]), 5, 0.5)
    assert_agrees(
        result, minuit(lambda p: 2 * (p["signal"] - np.log(p["signal"] * shape + background.value / 7).sum()), result)
    )


def test_an_applied_model_has_one_shape_in_every_range():
    model, data = peak_on_flat(inner := P("inner", 0.2, bounds=(0, 1)))
    x, outer = model.observables[0], P("outer", 0, constant=True)
    parts = [fit.Gaussian("line", x, 5, 0.01), fit.Gaussian("peak", x, 5, 2), fit.Polynomial("flat", x)]
    pdf = fit.AddPDFs("three", parts, [outer, inner])
    for name in ("sides", None):
        fit.minimize("uml", pdf, data, range=name).apply()
        for other in ("sides", "core"):
            assert pdf([3], range=other).item() == pytest.approx(pdf([3]).item() / pdf.integral(other), rel=1e-9)


def test_categories_in_different_ranges_share_a_yield_over_both():
    pdf, data = peak_on_flat(P("signal", 10, bounds=(0, None)), P("background", 5000))
    whole = fit.minimize("ueml", pdf, data, range="sides")
    parts = fit.Cost.simultaneous(
        [fit.Category("ueml", pdf, data, range=name) for name in ("left", "right")]
    ).minimize()
    assert parts.fval == pytest.approx(whole.fval, abs=1e-4) and parts.values == pytest.approx(whole.values, abs=0.3)


def test_a_product_or_a_convolution_with_an_extended_part_is_extended():
    (model, data), y = peak_on_flat(P("signal", 1000), P("background", 5000)), P("y", bounds=(0, 30))
    x, events, decays = model.observables[0], np.asarray(data["x"]), np.random.default_rng(2).exponential(1, 10_000)
    data = fit.DataSet({x: events, y: decays})

    def check(pdf, peak, rest, more=lambda p: 0):
        result = fit.minimize("ueml", pdf, data)

        def cost(p):
            return p["signal"] + p["background"] - np.sum(np.log(p["signal"] * peak + p["background"] * rest) + more(p))

        assert_agrees(result, minuit(lambda p: 2 * cost(p), result))

    peak = stats.norm.pdf(events, 5, 0.5)
    product = fit.ProdPDFs("both", [fit.Exponential("decay", y, P("k", -0.7)), model])
    check(product, peak, 0.1, lambda p: stats.expon.logpdf(decays, 0, -1 / p["k"]))
    # The yields count the events that pass the efficiency.
    efficiency = 1 + 0.01 * events**2
    check(
        fit.ProdPDFs("seen", [model, fit.Polynomial("efficiency", x, 0, 0.01)]),
        peak * efficiency / 1.2525,
        efficiency * 0.075,
    )
    smeared = fit.ConvPDFs("smeared", model, fit.Gaussian("blur", x, 0, 0.2), (-np.inf, np.inf))
    check(smeared, stats.norm.pdf(events, 5, np.hypot(0.5, 0.2)), 0.1)


def test_a_weighted_profile_has_risen_by_1_at_the_ends_of_the_interval():
    t, events = P("t", bounds=(0, 10)), stats.truncexpon.rvs(10, size=3000, random_state=1)
    weights = np.exp(0.45 * events)
    result = fit.minimize("uml", fit.Exponential("decay", t, P("k", -1)), fit.DataSet({t: events}, weights))
    k, error = result.values["k"], result.minos("k")["k"]
    exact = stats.truncexpon(-10 * k, 0, -1 / k)
    sandwich = np.linalg.norm(weights * (events - exact.mean())) / (weights.sum() * exact.var())
    assert [result.errors["k"], (error.upper - error.lower) / 2] == pytest.approx([sandwich] * 2, rel=0.01)
    np.testing.assert_allclose(result.profile("k", [k + error.lower, k + error.upper]).rises, 1, atol=2e-3)


@pytest.mark.parametrize("count", [2000, 301])
def test_a_parameter_that_moves_a_kink_has_an_error(count):
    x, m, b = P("x", bounds=(-40, 40)), P("m", 0.7), P("b", 1.4, bounds=(0.1, 5))
    events = np.random.default_rng(1).laplace(0.2, 1, count)
    for text in ("exp(-abs(x - m))", "exp(-maximum(x - m, m - x) / b)"):
        result = fit.minimize("uml", fit.FormulaPDF("laplace", text, x, [m, b]), fit.DataSet({x: events}))
        spread = np.mean(abs(events - np.median(events)))
        scale = spread if "b" in result.values else 1
        assert result.valid and result.fval == pytest.approx(2 * count * (np.log(2 * scale) + spread / scale), abs=1e-3)
        assert result.errors["m"] == pytest.approx(scale / np.sqrt(count), rel=0.01)
        error = result.minos("m")["m"]
        ends = result.values["m"] + np.array([[error.lower], [error.upper]])
        spreads = np.mean(abs(events - ends), axis=1)
        rises = 2 * count * (np.log(spreads / spread) if "b" in result.values else spreads - spread)
        np.testing.assert_allclose(rises, 1, atol=0.01)
