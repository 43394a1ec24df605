"""What fits of both kinds share: intervals, priors and progress, against SciPy."""

import json
import math

import numpy as np
import pytest
from scattering_integrals import pinhole, spheres
from scipy import optimize

import ndgpu as nd
from ndgpu import fit

P = fit.Parameter
Q = np.linspace(0.005, 0.04, 14)
START = {"scale": 0.02, "background": 5.0, "radius": 60.0}


def curve(scale, background, radius, dq=None):
    def shape(q):
        return spheres(q, radii=radius, contrast=5)

    return scale * (shape(Q) if dq is None else pinhole(shape, Q, dq)) + background


def measured(dq=None):
    """So few and noisy points that χ² is far from a parabola."""
    truth = curve(*START.values(), dq)
    error = np.full(len(Q), 0.04 * truth[0])
    return nd.sas.DataSet(Q, np.random.default_rng(2).normal(truth, error), error, dq)


def least(residuals, held=None):
    """SciPy's least χ², with some parameters held, and the values that give it."""
    free = [name for name in START if name not in (held or {})]

    def of_free(x):
        return residuals(**dict(zip(free, x, strict=True)), **(held or {}))

    found = optimize.least_squares(of_free, [START[name] for name in free], x_scale="jac", xtol=1e-12, ftol=1e-12)
    return 2 * found.cost, dict(zip(free, found.x, strict=True))


def residuals_of(data, error=None):
    return lambda **values: (curve(**values, dq=data.dq) - data.intensity) / (error or data.error)


def assert_same_intervals(result, residuals):
    chi2, values = least(residuals)
    for name, error in result.minos().items():
        assert result.values[name] == pytest.approx(values[name], abs=0.01 * result.errors[name])
        rises = [least(residuals, {name: result.values[name] + end})[0] - chi2 for end in (error.lower, error.upper)]
        assert rises == pytest.approx([1, 1], abs=0.005) and error.lower < 0 < error.upper


@pytest.mark.parametrize(
    ("dtype", "dq"), [("double", None), ("single", None), ("double", 0.1 * Q), ("single", 0.1 * Q)]
)
def test_scattering_intervals_agree_with_scipy(dtype, dq):
    data = measured(dq)
    result = nd.sas.fit(data, nd.sas.load_model("sphere", dtype), start=START, search=False)
    assert_same_intervals(result, residuals_of(data))
    error = result.asymmetric_errors["background"]
    assert abs(error.upper / error.lower + 1) > 0.1 and "(-" in str(result)
    assert json.loads(result.to_json())["parameters"]["background"]["asymmetric_error"]["upper"] == error.upper
    profile = result.profile("radius", [66, 52, 58])
    expected = [least(residuals_of(data), {"radius": radius})[0] - result.chi2 for radius in profile.values]
    assert profile.converged.all() and profile.rises == pytest.approx(expected, abs=0.005)


def test_intervals_without_errors_follow_the_scatter():
    data = measured()
    with pytest.warns(UserWarning, match="no errors"):
        result = nd.sas.fit(nd.sas.DataSet(Q, data.intensity), "sphere", start=START, search=False)
    assert_same_intervals(result, residuals_of(data, error=math.sqrt(result.chi2 / result.degrees_of_freedom)))


def test_a_prior_adds_to_chi2():
    data = measured()
    result = nd.sas.fit(data, "sphere", priors={"radius": (57, 1.5)})

    def residuals(**values):
        return np.r_[residuals_of(data)(**values), (values["radius"] - 57) / 1.5]

    assert_same_intervals(result, residuals)
    assert (result.chi2, result.degrees_of_freedom) == (pytest.approx(least(residuals)[0], abs=1e-4), len(Q) - 2)
    for options, cause in [
        ({"priors": {"radius": (57, 0)}}, "positive sigma"),
        ({"priors": {"raduis": (57, 1)}}, 'did you mean "radius"'),
        ({"priors": {"radius": (57, 1)}, "fixed": "radius"}, "cannot have a prior"),
    ]:
        with pytest.raises(ValueError, match=cause):
            nd.sas.fit(data, "sphere", **options)
    with pytest.raises(ValueError, match="no errors"):
        nd.sas.fit(nd.sas.DataSet(Q, data.intensity), "sphere", priors={"radius": (57, 1)})


def test_a_formula_has_the_error_of_the_covariance():
    data = measured()
    twice = nd.sas.DataSet(Q, 2 * data.intensity, data.error)
    result = nd.sas.fit([data, twice], "sphere", start=START, separate="scale", search=False)
    first, second = result.values["scale[1]"], result.values["scale[2]"]
    gradient = np.array([-second / first**2, 1 / first, 0, 0]) * result.values["sld_solvent"]
    expected = 6 * second / first, math.sqrt(gradient @ result.covariance @ gradient)
    assert result.propagate("sld_solvent * scale[2] / scale[1]") == pytest.approx(expected, rel=1e-9)
    with pytest.raises(ValueError, match='did you mean "radius"'):
        result.propagate("2 * raduis")
    with pytest.raises(ValueError, match=r'unknown parameter "scale\[3\]"'):
        result.propagate("scale[3]")
    with pytest.raises(ValueError, match="unknown varied parameter"):
        result.minos("sld")


def test_one_rule_chooses_among_the_curves_of_files(tmp_path):
    data = measured()
    table = "".join(f"{q} {i} {e}\n" for q, i, e in zip(Q, data.intensity, data.error, strict=True))
    one, two = tmp_path / "one.txt", tmp_path / "two.txt"
    one.write_text(table)
    two.write_text(f"{table}\n{table}")
    assert len(nd.sas.fit([one, two], "sphere", dataset="2", start=START, search=False).curves) == 2
    with pytest.raises(ValueError, match="no data set matches"):
        nd.sas.fit([one, one], "sphere", dataset="2")


def test_a_likelihood_fit_reports_its_progress_and_can_be_stopped():
    x = P("x", bounds=(-10, 10))
    data = fit.DataSet({x: np.random.default_rng(1).normal(size=200)})
    cost, heard = fit.Cost("uml", fit.Gaussian("peak", x, P("mean", 1), P("width", 2)), data), []
    result = cost.minimize(progress=lambda *now: heard.append(now))
    calls, least = zip(*heard, strict=True)
    assert result.valid and calls == tuple(range(1, result.calls + 1)) and sorted(least, reverse=True) == list(least)
    assert (least[0], least[-1]) == (cost(cost.start), pytest.approx(result.fval, abs=1e-5))

    stopped = cost.minimize(progress=lambda calls, _: calls == 6)
    assert not stopped.valid and stopped.problems == ["it was stopped after 6 calls"]
    assert stopped.fval == least[5] == cost(*stopped.values.values()) and math.isnan(stopped.errors["mean"])
    assert fit.FitResult.from_json(stopped.to_json()).values == stopped.values
    with pytest.raises(ZeroDivisionError):
        cost.minimize(progress=lambda *_: 1 / 0)


def test_a_likelihood_fit_names_what_the_data_leave_open():
    x, a, b = P("x", bounds=(-10, 10)), P("a", 1), P("b", 2)
    data = fit.DataSet({x: np.random.default_rng(1).normal(size=200)})
    for text in "a + b", "a * b - 1":
        result = fit.minimize("uml", fit.Gaussian("peak", x, fit.Formula("mean", text, [a, b]), P("width", 2)), data)
        assert not result.valid and "`a`, `b` can make up for each other there" in result.problems, result
