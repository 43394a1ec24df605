"""Formulas with narrow peaks and edges, convolutions and far tails, against closed forms and SciPy's quadrature."""

import numpy as np
import pytest
from scipy import integrate, special, stats
from support import IS_FULL_RUN

from ndgpu import fit

P = fit.Parameter
ROOT_2PI = np.sqrt(2 * np.pi)


def assert_gradient(cost, step=1e-6):
    for direction, slope in zip(np.eye(len(cost.start)), cost.grad(cost.start), strict=True):
        difference = (cost(cost.start + step * direction) - cost(cost.start - step * direction)) / (2 * step)
        assert slope == pytest.approx(difference, rel=1e-5, abs=1e-5)


# What is added to 1 between 0 and 1000, and its integral. None of them is anything at 100.
FEATURES = {
    "100/0.03 * exp(-0.5*((x - 417.3)/0.03)**2)": 100 * ROOT_2PI,
    "1e6 * exp(-0.5*((x - 417.3)/1e-4)**2)": 100 * ROOT_2PI,
    "1e-3 * exp(-0.5*((x - 417.3)/0.01)**2)": 1e-5 * ROOT_2PI,
    "-exp(-0.5*((x - 417.3)/0.01)**2)": -0.01 * ROOT_2PI,
    "exp(-(x*x - 2*417.25*x + 417.25**2) / 0.5)": 0.5 * ROOT_2PI,
    "exp(1e4 * log(x / 500) - 20 * (x - 500))": np.exp(special.gammaln(10001) - 1e4 * np.log(1e4) + 1e4) / 20,
    "1e4 * exp(-abs(x - 700.1) / 1e-3)": 20,
    "1e4 / (1 + ((x - 300.7) / 1e-3)**8)": 10 * np.pi / 4 / np.sin(np.pi / 8),
    "1e4 / cosh((x - 300.7) / 1e-3)": 10 * np.pi,
    "1e4 * (tanh((x - 600.1) / 1e-4) - tanh((x - 600.11) / 1e-4))": 200,
    "1e4 * (1 + ((x - 300.7) / 0.01)**2)**-50": 100 * special.beta(0.5, 49.5),
    "where((x > 512.3) & (x < 512.301), 1e5, 0)": 100,
    "1e5 * maximum(0, 1 - abs(x - 222.2) / 1e-3)": 100,
    "where(x % 170 < 0.001, 1e4, 0)": 60,
    "floor(x / 333.3)": 333.3 + 2 * 333.3 + 3 * 0.1,
    "1e6 * sqrt(maximum(0, 1e-4 - (x - 850.5)**2))": 50 * np.pi,
}


@pytest.mark.parametrize("text", FEATURES)
def test_a_narrow_feature_is_integrated(text):
    pdf = fit.FormulaPDF("f", f"1 + {text}", P("x", bounds=(0, 1000)))
    assert 1 / pdf([100.0]).item() == pytest.approx(1000 + FEATURES[text], rel=1e-10)


LENS = 4 * integrate.quad(lambda y: np.sqrt(0.04 - y * y), 0.19995, 0.2, epsabs=0, epsrel=1e-11)[0]
# A formula on the unit square or cube, its integral, and a point where it is 1.
REGIONS = {
    "where(a + b < 1, 1.0, 0.0)": (0.5, [0.2, 0.3]),
    "where((a - 0.37)**2 + (b - 0.61)**2 < 1e-6, 1.0, 0.0)": (1e-6 * np.pi, [0.37, 0.61]),
    "where((a > 0.6) & (a + b < 0.601), 1.0, 0.0)": (5e-7, [0.6002, 0.0002]),
    "where(abs(a - b) < 0.01, 1.0, 0.0)": (1 - 0.99**2, [0.5, 0.5]),
    "1 + 1e7 * exp(-((a - 0.3)**2 + (b - 0.7)**2) / 2e-8)": (1 + 0.2 * np.pi, [0.9, 0.1]),
    "1 + 1e4 * b * exp(-(a - 0.3)**2 / 2e-8)": (1 + ROOT_2PI / 2, [0.9, 0.1]),
    # Slivers between two edges, and between an edge and a bound. A parabola fills two thirds of its rectangle.
    "1 + 1e8 * (b > 0.5 + (a - 0.4137)**2 / 2) * (b < 0.500001 - (a - 0.4137)**2 / 2)": (1 + 0.4 / 3, [0.9, 0.1]),
    "1 + 1e8 * (b > 0.2 + 0.7 * a + (a - 0.3301)**2) * (b < 0.200001 + 0.7 * a)": (1 + 0.4 / 3, [0.9, 0.1]),
    "1 + 1e8 * (maximum(0.5 + (a - 0.4137)**2 - b, b - 0.500001) < 0)": (1 + 0.4 / 3, [0.9, 0.1]),
    "1 + 1e8 * (b > 0.999999 + (a - 0.4137)**2)": (1 + 0.4 / 3, [0.9, 0.1]),
    "1 + 1e6 * (hypot(a - 0.42, b - 0.3) < 0.2) * (hypot(a - 0.42, b - 0.6999) < 0.2)": (1 + 1e6 * LENS, [0.9, 0.1]),
    # Edges that coincide, touch, or are made of pieces.
    "1 + (a*a + b*b > 1) + (sqrt(a*a + b*b) >= 1) + (b > sqrt(1 - a*a))": (4 - 0.75 * np.pi, [0.1, 0.2]),
    "1 + (hypot(a - 0.5, b - 0.5) < 0.5) + (hypot(a - 0.5, b - 0.9) < 0.1)": (1 + 0.26 * np.pi, [0.01, 0.01]),
    "1 + (maximum(abs(a - 0.5), abs(b - 0.5)) < 0.2)": (1.16, [0.1, 0.1]),
    "1 + maximum(0, minimum(a - 0.2, minimum(b - 0.2, 1 - a - b)))": (1.012, [0.1, 0.1]),
    "1 + floor(2 * (a + b)) % 2": (1.5, [0.1, 0.1]),
}
if IS_FULL_RUN:
    REGIONS["1 + (a < b) * (b < c) * (a < c)"] = (7 / 6, [0.3, 0.2, 0.1])
    REGIONS["1 + 1e8 * (c > 0.5 + (a - 0.4137)**2 + (b - 0.3)**2) * (c < 0.5001)"] = (1 + np.pi / 2, [0.3, 0.2, 0.1])
    REGIONS["where(a + b + c < 1, 1.0, 0.0)"] = (1 / 6, [0.2, 0.3, 0.1])
    REGIONS["exp(-(a - b)**2 / 2e-4)"] = (0.01 * ROOT_2PI - 2e-4, [0.5, 0.5])


@pytest.mark.parametrize("text", REGIONS)
def test_an_edge_or_a_spot_in_several_observables_is_integrated(text):
    area, point = REGIONS[text]
    pdf = fit.FormulaPDF("f", text, [P(name, bounds=(0, 1)) for name in "abc"[: len(point)]])
    assert 1 / pdf(*point).item() == pytest.approx(area, rel=1e-9)


def test_what_cannot_be_integrated_with_certainty_is_an_error():
    x = P("x", bounds=(0, 1000))
    for text in ("1 + 1e30 * exp(-((x - 417.3) / 1e-15)**2)", "where(sin(1e6 * x) > 0, 1.0, 2.0)"):
        with pytest.raises(ValueError, match="cannot be found with certainty"):
            fit.FormulaPDF("f", text, x)([1])


def test_toys_and_the_search_for_a_negative_density_see_a_narrow_feature():
    x = P("x", bounds=(0, 1000), ranges={"peak": (417, 417.6)})
    toy = fit.FormulaPDF("f", "1 + 100/0.03 * exp(-0.5*((x - 417.3)/0.03)**2)", x).generate(20_000, seed=1)
    assert (
        stats.binomtest(len(toy.subset("peak")), 20_000, (100 * ROOT_2PI + 0.6) / (100 * ROOT_2PI + 1000)).pvalue > 1e-3
    )
    with pytest.raises(ValueError, match="negative at x = 417"):
        fit.FormulaPDF("f", "1 - 2 * exp(-0.5*((x - 417.3)/0.003)**2)", x).generate(5)


def test_the_gradient_follows_a_moving_jump():
    x, y, edge = P("x", bounds=(0, 1)), P("y", bounds=(0, 1)), P("edge", 0.53, bounds=(0, 1))
    events = np.random.default_rng(1).random((2, 200))
    step = fit.FormulaPDF("step", "where(x < edge, 2 + x, 1)", x, edge)
    assert_gradient(fit.Cost("bml", step, fit.DataSet({x: events[0]}).make_binned(5)))
    slanted = fit.FormulaPDF("slanted", "where(x + y < edge, 2, 1)", [x, y], edge)
    assert_gradient(fit.Cost("uml", slanted, fit.DataSet({x: events[0], y: events[1]})))
    blur = fit.Gaussian("blur", x, 0, 0.1)
    for shape in (fit.FormulaPDF("box", "(x > 0) & (x < edge)", x, edge), fit.Amoroso("late", x, edge, 0.3, 1, 1)):
        assert_gradient(fit.Cost("uml", fit.ConvPDFs("smeared", shape, blur), fit.DataSet({x: events[0]})))
    with pytest.raises(ValueError, match="`edge` moves a jump in `step`"):
        fit.minimize("uml", step, fit.DataSet({x: events[0]}))


def test_a_moving_pole_is_an_error():
    x = P("x", bounds=(0, 1))
    with pytest.raises(ValueError, match="moves a pole"):
        fit.Cost("uml", fit.FormulaPDF("pole", "abs(x - m)**-0.5", x, P("m", 0.3)), fit.DataSet({x: [0.5]}))


def test_an_angular_distribution_whose_terms_integrate_to_zero():
    angles = [P("c", bounds=(-1, 1)), P("d", bounds=(-1, 1)), P("phi", bounds=(-np.pi, np.pi))]
    pdf = fit.FormulaPDF("angular", "1 + a * (1 - c*c) * (1 - d*d) * cos(2 * phi)", angles, P("a", 0.3))
    cost, term = fit.Cost("uml", pdf, fit.DataSet.from_array([[0.5, 0.5, 1]], angles)), 0.75**2 * np.cos(2)
    assert cost(0.3) == pytest.approx(-2 * np.log((1 + 0.3 * term) / (8 * np.pi)), rel=1e-10)
    assert cost.grad(0.3) == pytest.approx(-2 * term / (1 + 0.3 * term), rel=1e-10)


def normalised(function, x):
    return lambda points: function(points) / integrate.quad(function, *x.bounds, epsabs=0, epsrel=1e-12, limit=200)[0]


def assert_convolves(first, second, expected, points, support=None):
    for parts in ((first, second), (second, first)):
        np.testing.assert_allclose(fit.ConvPDFs("both", *parts, support)(points), expected(points), rtol=1e-8)


def test_a_convolution_commutes():
    x, points = P("x", bounds=(70, 110)), np.array([70, 85, 91, 110.0])
    peak, blur = fit.FormulaPDF("peak", "1 / ((x - 91)**2 + 1.25**2)", x), fit.Gaussian("blur", x, 0, 2)
    expected = normalised(lambda x: special.voigt_profile(x - 91, 2, 1.25), x)
    assert expected(91) == pytest.approx(0.1344, abs=1e-4)
    assert_convolves(peak, blur, expected, points)

    double = fit.AddPDFs("double", [blur, fit.Gaussian("wide", x, 0.5, 5)], [0.7])
    both = lambda x: 0.7 * stats.norm.pdf(x, 91, np.hypot(1, 2)) + 0.3 * stats.norm.pdf(x, 91.5, np.hypot(1, 5))  # noqa: E731
    assert_convolves(fit.Gaussian("line", x, 91, 1), double, normalised(both, x), points)


def test_a_convolution_runs_as_far_as_it_must():
    x, points = P("x", bounds=(-1, 1)), np.array([-1, 0.2, 1])
    wide, wider = (fit.FormulaPDF("wide", f"1 / (x**2 + {width}**2)", x) for width in (3, 5))
    assert_convolves(wide, wider, normalised(stats.cauchy(0, 8).pdf, x), points)
    left, right = fit.Gaussian("left", x, -50, 0.3), fit.FormulaPDF("right", "exp(-(x - 50.1)**2 / 0.32)", x)
    assert_convolves(left, right, normalised(stats.norm(0.1, 0.5).pdf, x), points)


def test_a_narrow_peak_far_from_zero_and_a_landau_are_convolved():
    x, points = P("x", bounds=(5000, 5600)), np.array([5279, 5279.003])
    line, blur = fit.Gaussian("line", x, 5279, 1e-3), fit.Gaussian("blur", x, 0, 1e-3)
    assert_convolves(line, blur, stats.norm(5279, 2**0.5 * 1e-3).pdf, points)

    x, (offsets, weights) = P("x", bounds=(0, 60)), np.polynomial.hermite_e.hermegauss(80)
    loss = stats.landau(20 + 2 * np.log(np.pi / 2), np.pi)
    expected = normalised(lambda x: loss.pdf(np.add.outer(x, offsets)) @ weights, x)
    assert_convolves(fit.Landau("loss", x, 20, 2), fit.Gaussian("blur", x, 0, 1), expected, np.array([15, 20, 60]))


def test_two_boxes_make_a_trapezium():
    x = P("x", bounds=(-30, 30))
    first, second = (fit.FormulaPDF("box", f"where((x > -10) & (x < {end}), 1.0, 0.0)", x) for end in (10, 15))
    assert_convolves(first, second, lambda _: [0, 0.01, 0.04, 0.04, 0.01, 0], [-25, -15, 0, 4, 20, 26])


def test_a_convolution_of_a_convolution():
    x = P("x", bounds=(-3, 5))
    inner = fit.ConvPDFs("inner", fit.Gaussian("a", x, 1, 2), fit.Gaussian("b", x, 0, 3))
    pdf = fit.ConvPDFs("outer", inner, fit.Gaussian("c", x, 0, 6))
    np.testing.assert_allclose(pdf([-3, 0, 5]), normalised(stats.norm(1, 7).pdf, x)([-3, 0, 5]), rtol=1e-8)


def test_a_short_lifetime_is_seen_beside_a_long_one():
    t, points = P("t", bounds=(-1, 100)), np.array([0, 0.5, 3])
    both = lambda t: fit.AddPDFs("both", [fit.Exponential("short", t, -1e6), fit.Exponential("long", t, -1)], [0.3])  # noqa: E731
    # What the short lifetime adds to the resolution's width is below rounding.
    exact = lambda t: 0.3 * stats.norm.pdf(t, 1e-6, 0.2) + 0.7 * stats.exponnorm.pdf(t, 5, 0, 0.2)  # noqa: E731
    assert_convolves(both(t), fit.Gaussian("blur", t, 0, 0.2), normalised(exact, t), points, (0, np.inf))
    t = P("t", bounds=(0, 100))
    seen = fit.ProdPDFs("seen", [both(t), fit.Polynomial("efficiency", t, 1)])
    assert seen([1]).item() == pytest.approx(1.4 / np.e / (1.7 + 0.3e-6), rel=1e-9)


def test_a_decay_needs_its_support():
    t, rng = P("t", bounds=(0, 10)), np.random.default_rng(1)
    decay, blur = fit.Exponential("decay", t, P("k", -0.667)), fit.Gaussian("blur", t, 0, 0.3)
    data = fit.DataSet({t: rng.exponential(1.5, 20_000) + rng.normal(0, 0.3, 20_000)})
    for parts in ((decay, blur), (blur, decay)):
        with pytest.raises(ValueError, match=r"`decay` does not fall off.*support"):
            fit.minimize("uml", fit.ConvPDFs("smeared", *parts), data)
    with pytest.raises(ValueError, match="neither `decay` nor `flat`"):
        fit.ConvPDFs("smeared", decay, fit.Polynomial("flat", t), (0, np.inf))([1])
    points = np.array([0, 0.4, 10])
    assert_convolves(decay, blur, normalised(stats.exponnorm(1 / 0.667 / 0.3, 0, 0.3).pdf, t), points, (0, np.inf))
    assert_convolves(decay, blur, normalised(stats.expon(0, 1 / 0.667).pdf, t), points, (-np.inf, np.inf))
    result = fit.minimize("uml", fit.ConvPDFs("smeared", blur, decay, (0, np.inf)), data)
    assert result.valid and result.values["k"] == pytest.approx(-0.667, abs=3 * result.errors["k"])


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_far_tails_keep_their_logarithms(dtype):
    x, events = P("x", bounds=(-100, 100)), np.array([0.5, -3, 95])
    narrow, wide = fit.Gaussian("narrow", x, 0, P("s", 1)), fit.Gaussian("wide", x, 0, 2)
    mixed = np.logaddexp(np.log(0.7) + stats.norm.logpdf(events), np.log(0.3) + stats.norm.logpdf(events, 0, 2))
    inner = fit.AddPDFs("inner", [narrow, wide], [0.4])
    cases = [
        (fit.AddPDFs("sum", [narrow, wide], [0.7]), mixed),
        (fit.AddPDFs("nested", [inner, narrow, wide], [0.5, 0.5]), mixed),
        (fit.FormulaPDF("formula", "0.7 * exp(-x**2 / 2 / s**2) + 0.15 * exp(-x**2 / 8)", x, P("s", 1)), mixed),
        (fit.ConvPDFs("convolved", narrow, wide), stats.norm.logpdf(events, 0, np.sqrt(5))),
    ]
    for pdf, logs in cases:
        cost = fit.Cost("uml", pdf, fit.DataSet({x: events}), dtype=dtype)
        assert cost(cost.start) == pytest.approx(-2 * logs.sum(), rel=1e-10 if dtype == "float64" else 1e-6), pdf


def test_a_bin_far_out_in_a_tail_has_a_finite_cost():
    x, edges, counts = P("x", bounds=(0, 100)), np.array([0, 1, 90, 100]), np.array([6, 3, 1])
    cost = fit.Cost("bml", fit.Gaussian("peak", x, 0, P("s", 1)), fit.BinnedDataSet({x: edges}, counts))
    beyond = special.log_ndtr(-edges)
    logs = np.log(2 * counts.sum()) + beyond[:-1] + np.log1p(-np.exp(np.diff(beyond)))
    assert cost(1) == pytest.approx(2 * counts @ (np.log(counts) - logs), rel=1e-10)
    assert_gradient(cost)
