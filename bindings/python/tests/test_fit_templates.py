"""Histograms as densities: their values, their statistical errors, and morphs between them."""

import iminuit.cost
import numpy as np
import pytest
from scipy import interpolate, stats

from ndgpu import fit

P = fit.Parameter
EDGES = np.linspace(0, 2, 16)


def counts(rng, signal, background):
    samples = rng.normal(1, 0.2, rng.poisson(signal)), rng.exponential(1, rng.poisson(background))
    return np.histogram(np.concatenate(samples), EDGES)[0].astype(float)


def mixture(x, templates, kind=fit.Template):
    parts = [kind(f"t{n}", fit.BinnedDataSet({x: EDGES}, *each)) for n, each in enumerate(templates)]
    return fit.AddPDFs("model", parts, [P("signal", 200, (0, None)), P("background", 700, (0, None))])


def test_a_histogram_of_two_observables_is_flat_in_each_bin():
    x, y, rng = P("x", bounds=(0, 5), ranges={"cut": (0.5, 3)}), P("y", bounds=(0, 2)), np.random.default_rng(0)
    edges, contents = {y: [0, 0.5, 2], x: [0, 1, 3, 4]}, np.array([[1, 0, 2], [3, 4, 5.0]])
    pdf = fit.HistPDF("flat", fit.BinnedDataSet(edges, contents))
    expected = contents / np.outer(*map(np.diff, edges.values())) / 15
    np.testing.assert_allclose(pdf([[0.2], [2]], [0, 2, 4, 4.5]).get(), np.c_[expected, [0, 0]], rtol=1e-14)
    assert pdf.integral("cut") == pytest.approx((0.5 * 4 + 4) / 15, rel=1e-14)
    toy = pdf.generate(3000, seed=int(rng.integers(99)))
    drawn = np.histogram2d(toy[y].get(), toy[x].get(), list(edges.values()))[0]
    assert drawn[0, 1] == 0 and stats.chisquare(drawn[contents > 0], 200 * contents[contents > 0]).pvalue > 0.01


@pytest.mark.parametrize("case", ["plain", "sparse", "weighted templates", "weighted data"])
def test_templates_agree_with_iminuit(case):
    rng, x = np.random.default_rng(1), P("x", bounds=(0, 2))
    size = 30 if case == "sparse" else 400
    data, templates = [counts(rng, 250, 750)], [[counts(rng, size, 0)], [counts(rng, 0, size)]]
    if case == "sparse":
        templates[0][0][-1] = templates[1][0][-1] = 0
    if case == "weighted templates":
        templates = [[0.3 * each, rng.uniform(0.1, 0.2, 15) * each] for (each,) in templates]
    if case == "weighted data":
        data.append(rng.uniform(1, 2, 15) * data[0])
    ours = fit.minimize("beml", mixture(x, templates), fit.BinnedDataSet({x: EDGES}, *data))

    joined = [np.transpose(each) if len(each) > 1 else each[0] for each in [data, *templates]]
    theirs = iminuit.Minuit(iminuit.cost.Template(joined[0], EDGES, joined[1:], method="da"), 200, 700)
    theirs.limits, theirs.tol, theirs.strategy = (0, None), 1e-4, 2
    theirs.migrad().hesse()
    assert ours.valid and ours.fval == pytest.approx(theirs.fval, abs=1e-5)
    np.testing.assert_allclose(list(ours.values.values()), theirs.values, atol=3e-3 * min(theirs.errors))
    np.testing.assert_allclose(list(ours.errors.values()), theirs.errors, rtol=5e-3)
    assert any("every template is empty" in problem for problem in ours.problems) == (case == "sparse")


def test_a_template_beside_a_shape_has_the_gradient_of_its_value():
    rng, x = np.random.default_rng(2), P("x", bounds=(0, 2))
    shapes = {at: counts(rng, 40 * (2 + at), 300) for at in (-1, 0, 1)}
    templates = {at: fit.Template(f"t{at}", fit.BinnedDataSet({x: EDGES}, each)) for at, each in shapes.items()}
    parts = [fit.Gaussian("peak", x, P("mean", 1.1), 0.2), fit.MorphPDF("rest", P("shift", 0.3), templates)]
    data = fit.BinnedDataSet({x: EDGES}, counts(rng, 250, 750))
    cost = fit.Cost("beml", fit.AddPDFs("model", parts, [P("signal", 100), P("background", 700)]), data)
    differences = [(cost(cost.start + step) - cost(cost.start - step)) / 2e-5 for step in 1e-5 * np.eye(4)]
    np.testing.assert_allclose(cost.grad(cost.start), differences, rtol=1e-6)


@pytest.mark.parametrize("method", ["spline", "linear"])
def test_a_morph_follows_a_spline_through_its_parts(method):
    x, shift, points = P("x", bounds=(0, 2)), P("shift", 0), np.linspace(0, 2, 9)
    parts = {at: fit.Exponential(f"e{at}", x, 0.1 * at * at - 0.5) for at in (2.0, -1.0, 0.0, 0.5)}
    morph, at = fit.MorphPDF("morph", shift, parts, method), sorted(parts)
    heights = [parts[each](points).get() for each in at]
    shape = {"k": 3, "bc_type": "natural"} if method == "spline" else {"k": 1}
    spline = interpolate.make_interp_spline(at, heights, **shape)
    for shift.value in (-1.5, -1, -0.3, 0, 0.2, 1.7, 2, 2.4):
        end = np.clip(shift.value, -1, 2)
        expected = spline(end) + (shift.value - end) * spline(end, nu=1)
        np.testing.assert_allclose(morph(points).get(), expected, rtol=1e-12)


def test_errors_that_a_fit_cannot_count_are_refused():
    rng, x = np.random.default_rng(3), P("x", bounds=(0, 2))
    templates = [[counts(rng, 400, 0)], [counts(rng, 0, 400)]]
    model, exact = mixture(x, templates), mixture(x, templates, fit.HistPDF)
    events = model.generate(seed=1)
    assert fit.minimize("ueml", exact, events).valid and fit.minimize("beml", model, events.make_binned(5)).valid
    with pytest.raises(ValueError, match="need the cost bml or beml"):
        fit.Cost("ueml", model, events)
    with pytest.raises(ValueError, match=r"an edge at `x` = 0\.1;"):
        fit.Cost("beml", model, events.make_binned(20))
    with pytest.raises(ValueError, match="through a product"):
        fit.Cost("beml", fit.ProdPDFs("seen", [model, fit.Polynomial("efficiency", x, 1)]), events.make_binned(15))
    with pytest.raises(ValueError, match="1 of its bins are negative"):
        fit.Template("t", fit.BinnedDataSet({x: [0, 1, 2]}, [1, -1], [1, 1]))
