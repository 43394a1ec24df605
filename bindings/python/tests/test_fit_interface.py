"""Backends, data sets, messages, files and Ctrl-C."""

import json
import pickle
import re

import numpy as np
import pytest
from support import run_examples, run_python

import ndgpu as nd
from ndgpu import fit

P = fit.Parameter
EVENTS = np.random.default_rng(0).normal(5, 1, 200)


def gaussian(mean=5.0, width=1.0):
    x = P("x", bounds=(0, 10))
    return fit.Gaussian("peak", x, P("mean", mean, bounds=(1, 9)), P("width", width)), x


def test_backends_coexist_and_objects_move():
    (pdf, x), other = gaussian(), fit.Backend("auto", device=0)
    data = other.DataSet.from_array(EVENTS, x)
    assert pdf.backend == fit.Backend() != other == data.backend == other.Landau("a", x, 1, 2).backend
    with pytest.raises(ValueError, match=r"different backends.*to_backend"):
        fit.minimize("uml", pdf, data)
    with pytest.raises(ValueError, match="different backends"):
        fit.AddPDFs("sum", [pdf, pdf.to_backend(other)], [0.5])
    here, there = (
        fit.minimize("uml", pdf, data.to_backend(pdf.backend)),
        fit.minimize("uml", pdf.to_backend(other), data),
    )
    assert here.values == there.values and pdf.parameters["mean"].value == 5
    here.apply()
    assert pdf.parameters["mean"].value == here.values["mean"]
    with pytest.raises(ValueError, match="auto"):
        fit.Backend("cuda")


def test_the_environment_chooses_the_default_backend():
    script = """
        import os
        os.environ["NDGPU_BACKEND"] = "gl"
        from ndgpu import fit
        print(fit.Gaussian("a", fit.Parameter("x"), 0, 1).backend.device.info.backend, fit.Backend(device=0))
    """
    assert re.fullmatch(r"gl Backend\(.*gl.*\)\n", run_python(script))


def test_data_sets_are_cut_merged_and_binned():
    x, y = P("x", bounds=(0, 4), ranges={"low": (0, 1)}), P("y", bounds=(0, 2))
    source = nd.asarray([0.5, 1, 3, 4, 9])
    data = fit.DataSet.from_records({"x": source, "y": [0, 1, 2, 0.5, 1]}, [x, y], [1, 2, 3, 4, 5])
    source[0] = 7
    assert data.subset("low")["x"].tolist() == [0.5, 1] and data.subset(data[y] > 0.7).weights.tolist() == [2, 3, 5]
    merged = data.subset().merge(fit.DataSet({y: [1], x: [2]}))
    assert merged[x].tolist() == [0.5, 1, 3, 4, 2] and merged.weights.tolist() == [1, 2, 3, 4, 1]
    binned = data.make_binned(2)
    assert binned.contents.tolist() == [[1, 2], [4, 3]] and binned.variances.tolist() == [[1, 4], [16, 9]]
    assert data.make_binned([1, 1]).contents.tolist() == [[10]] and binned.edges[0].tolist() == [0, 2, 4]


def line(slope):
    x = P("x", bounds=(0, 10))
    return fit.Polynomial("line", x, P("slope", slope)), x


def uml(pdf_and_x, events=EVENTS, fcn="uml", **keywords):
    pdf, x = pdf_and_x
    return fit.minimize(fcn, pdf, fit.DataSet.from_array(events, x), **keywords)


X = P("x", bounds=(0, 10))


def boxes():
    box = fit.FormulaPDF("box", "abs(x - 2) < 1", X)
    return fit.ConvPDFs("far", box, box)


def constrained():
    pdf, x = gaussian()
    return fit.Cost("uml", pdf, fit.DataSet({x: EVENTS}), constraints=[fit.Gaussian("known", P("other", 0), 0, 1)])


MISTAKES = {
    "the data set is empty": lambda: uml(gaussian(), []),
    "all 2 events lie outside": lambda: uml(gaussian(), [11, -1]),
    "`x` is NaN in 1 of the 3 events": lambda: uml(gaussian(), [1, np.nan, 2]),
    "1 of the 2 weights are NaN": lambda: fit.DataSet({X: [1, 2]}, [1, np.nan]),
    "positive sum": lambda: fit.minimize("uml", gaussian()[0], fit.DataSet({X: [1, 2]}, [1, -2])),
    "`line` is negative at x = 10, with slope = -0.12": lambda: uml(line(-0.12), [1, 2]),
    "`line`: the density is negative": lambda: uml(line(-0.5)),
    "is negative at x = 10": lambda: fit.minimize("bml", line(-0.12)[0], fit.DataSet({X: EVENTS}).make_binned(5)),
    "`far` is zero at 1 of the 2 events": lambda: uml((boxes(), X), [5, 9]),
    "constraint `known` is negative, zero or NaN": lambda: constrained().evaluate(5, 1, 1.6e154),
    "cannot merge events of (x) and of (x, y)": lambda: fit.DataSet({X: [1]}).merge(fit.DataSet({X: [2], P("y"): [3]})),
    "`edge` is zero at 1 of the 2 events": lambda: uml((fit.Argus("edge", X, 5, 1, 0.5), X), [4, 6]),
    "`mean` starts at 9.5, outside its bounds 1 to 9": lambda: uml(gaussian(9.5)),
    "`peak`: sigma must be positive": lambda: uml(gaussian(width=-1)),
    "`mean` has no value": lambda: uml(gaussian(None)),
    "ueml needs yields": lambda: uml(gaussian(), fcn="ueml"),
    "chi2 needs binned data": lambda: uml(gaussian(), fcn="chi2"),
    "use bml or beml": lambda: fit.minimize("chi2", gaussian()[0], fit.DataSet({X: [4, 5]}, [1, 2]).make_binned(5)),
    "unknown cost": lambda: uml(gaussian(), fcn="nll"),
    'no range named "signal"': lambda: uml(gaussian(), range="signal"),
    "no observable `x`": lambda: uml((gaussian()[0], P("y"))),
    "`a` is given twice": lambda: uml((fit.Gaussian("g", X, P("a", 1), P("a", 2)), X)),
    "`b` is not among the names": lambda: fit.FormulaPDF("f", "x + b", X),
    "does not converge": lambda: fit.FormulaPDF("f", "1 / (10 - x)", X)([1]),
    "integral over the range is inf": lambda: fit.PowerLaw("f", X, 5, 2)([1]),
    "needs finite bounds": lambda: fit.Exponential("f", P("y"), -1)([1]),
    "histogram is empty": lambda: fit.minimize("bml", gaussian()[0], fit.BinnedDataSet({X: [0, 5, 10]}, [0, 0])),
    "intervals that overlap": lambda: P("x", ranges={"a": [(0, 2), (1, 3)]}),
    "number of events must be given": lambda: gaussian()[0].generate(),
    "negative at x = 10": lambda: line(-0.12)[0].generate(5),
}  # fmt: skip


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_names_its_cause(message):
    with pytest.raises(ValueError, match=re.escape(message)):
        MISTAKES[message]()


def test_the_status_is_honest():
    a, b, data = P("a", 2), P("b", 3), fit.DataSet({X: EVENTS})
    for text in ("a + b", "a * b", "a + 0 * b"):
        open_ended = fit.minimize("uml", fit.Gaussian("peak", X, fit.Formula("mean", text, [a, b]), 1), data)
        assert not (open_ended.valid or open_ended.hessian_is_positive) and np.isnan(open_ended.errors["a"]), text
        assert "NOT VALID" in str(open_ended) and "not positive definite" in str(open_ended)

    held = fit.minimize("uml", fit.Gaussian("peak", X, P("mean", 4, bounds=(0, 4.9)), P("width", 2)), data)
    assert held.valid and held.at_bound == ["mean"] and held.problems == ["`mean` is at a bound"]
    assert held.values["width"] == pytest.approx(np.sqrt(np.mean((EVENTS - 4.9) ** 2)), abs=1e-3)
    error = held.minos("mean")["mean"]
    assert error.upper_at_limit and not error.lower_at_limit and error.upper == pytest.approx(0, abs=1e-9)

    # With no events on the right, the likelihood gains from a density that is negative there.
    cheated = uml(line(0), np.random.default_rng(1).triangular(0, 0, 7, 300))
    assert not cheated.valid and cheated.density_is_negative and "negative at x = 10" in str(cheated)


def test_a_result_is_saved_loaded_and_drawn(tmp_path):
    pdf, x = gaussian()
    cost = fit.Cost("uml", pdf, fit.DataSet({x: EVENTS}))
    result = cost.minimize()
    result.minos()
    result.save(path := tmp_path / "fit.json")
    loaded = fit.FitResult.load(path)
    assert (loaded.to_json(), loaded.asymmetric_errors) == (result.to_json(), result.asymmetric_errors)
    with pytest.raises(ValueError, match="attach its cost"):
        loaded.minos()
    with pytest.raises(ValueError, match="model or data differ"):
        fit.FitResult.load(path, fit.Cost("uml", pdf, fit.DataSet({x: EVENTS[1:]})))
    with pytest.raises(ValueError, match="version 9"):
        fit.FitResult.from_json(json.dumps(json.loads(path.read_text()) | {"version": 9}))
    fit.FitResult.load(path, cost).plot(tmp_path / "fit.svg", bins=20)
    assert all(text in (tmp_path / "fit.svg").read_text() for text in ("pull", "peak", "events / 0.5"))


def test_ctrl_c_stops_a_scan():
    script = """
        import os, signal, threading
        from ndgpu import fit
        x = fit.Parameter("x", bounds=(0, 10))
        pdf = fit.Gaussian("peak", x, fit.Parameter("mean", 5), fit.Parameter("width", 1))
        result = fit.minimize("uml", pdf, fit.DataSet({x: [4, 5, 7]}))
        values = [4 + step / 1e6 for step in range(10**6)]
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            result.profile("mean", values)
        except KeyboardInterrupt:
            print("stopped", result.profile("mean", [5]).converged)
    """
    assert run_python(script) == "stopped [ True]\n"


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("docs/fits.md")
    assert names["result"].valid and names["joint"].valid and (tmp_path / "fit.png").exists()
    assert [name for name in fit.__all__ if not getattr(fit, name).__doc__] == []


def test_the_examples_of_densities_run():
    names = run_examples("docs/pdfs.md")
    assert names["peak"].integral("signal") == pytest.approx(0.683, abs=5e-4) and names["result"].valid


def test_a_negative_density_is_found_between_bins_and_without_bounds():
    binned = fit.minimize("bml", line(-0.05)[0], fit.BinnedDataSet({X: np.linspace(0, 10, 5)}, [500, 330, 170, 10]))
    assert binned.values["slope"] < -0.1 and binned.density_is_negative
    y = P("y")
    mixture = fit.AddPDFs("sum", [fit.Gaussian("a", y, 5, 1.1), fit.Gaussian("b", y, 5, 2)], [P("share", 0.9)])
    unbounded = fit.minimize("uml", mixture, fit.DataSet({y: EVENTS}))
    assert unbounded.values["share"] > 1 and unbounded.density_is_negative


def test_a_weighted_histogram_counts_weights_outside_too():
    data = fit.DataSet({X: [1, 5, 6, 11, 12]}, [100] * 5).make_binned(5)
    assert fit.Cost("bml", gaussian()[0], data).events == [(300, 200)]


def test_a_result_can_be_pickled():
    result = uml(gaussian())
    assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()
