"""Saving, pickling, blinding, other libraries' data, and plots."""

import copy
import json
import pickle
import re

import dask
import hist
import numpy as np
import pandas as pd
import pytest
import uproot
from scipy import stats
from support import ROOT, run_examples, run_python

from ndgpu import fit

P = fit.Parameter


def analysis():
    """A cost with every kind of part."""
    x, y, rng = (
        P("x", bounds=(0, 10), ranges={"most": [(0, 4), (4.5, 10)]}),
        P("y", bounds=(0, 1)),
        np.random.default_rng(0),
    )
    mean, signal = P("mean", 5, (None, 9)), P("signal", 200, (0, None))
    parts = [
        fit.Voigtian("peak", x, fit.Formula("moved", "d = mean - 1; d + 1", mean), 0.4, P("width", 0.3, constant=True)),
        fit.ConvPDFs("smeared", fit.Exponential("decay", x, -0.5), fit.Gaussian("blur", x, 0, 0.3), (0, np.inf)),
        fit.KernelDensity("estimate", x, rng.normal(8, 1, 50)),
        fit.InterpPDF("curve", x, [0, 3, 10], [1, 2, 1]),
        fit.HistPDF("steps", fit.BinnedDataSet({x: [0, 4, 10]}, [1, 2])),
    ]
    mixed = fit.AddPDFs("mixed", parts, [signal, P("smeared", 300), 50, 60, 70])
    model = fit.ProdPDFs("model", [mixed, fit.FormulaPDF("tilted", "1 + tilt * y", y, P("tilt", 0.5))])
    other = fit.Gaussian("other", x, mean, 1)
    events = model.generate(seed=1)
    weighted = fit.DataSet({x: other.generate(99, 2)[x]}, rng.uniform(1, 2, 99)).make_binned(20)
    categories = [fit.Category("ueml", model, events, range="most"), fit.Category("bml", other, weighted)]
    cost = fit.Cost.simultaneous(categories, constraints=[fit.Gaussian("survey", mean, 5.1, 0.2)])
    return {"cost": cost, "model": model, "events": events, "bins": weighted, "mean": mean}


@pytest.mark.parametrize("how", ["pickle", "deepcopy", "file"])
def test_things_come_back_whole_and_share_their_parameters(how, tmp_path):
    things = analysis()
    # The cost keeps the parameters as they were.
    things["mean"].value = 5.2
    if how == "file":
        fit.save(tmp_path / "all.json", things)
        loaded = fit.load(tmp_path / "all.json")
    else:
        loaded = pickle.loads(pickle.dumps(things)) if how == "pickle" else copy.deepcopy(things)
    cost, again = things["cost"], loaded["cost"]
    assert repr(again) == repr(cost) and again.start.tolist() == cost.start.tolist() and again.bounds == cost.bounds
    assert again(cost.start * 1.01) == cost(cost.start * 1.01) and again.events == cost.events
    assert loaded["model"](loaded["events"]).tolist() == things["model"](things["events"]).tolist()
    assert loaded["bins"].variances.tolist() == things["bins"].variances.tolist()
    assert loaded["mean"] == loaded["model"].parameters["mean"] == again.parameters[0] != things["mean"]
    assert loaded["mean"].value == 5.2 and isinstance(loaded["model"], fit.PDF if how == "file" else fit.ProdPDFs)


def test_a_file_of_version_1_opens():
    loaded = fit.load(ROOT / "tests/data/workspace-1.json")
    result = loaded["cost"].minimize()
    assert result.blind == ["mean"] and result.unblind("key").values["mean"] == pytest.approx(2, abs=1e-3)


def test_a_damaged_file_is_refused(tmp_path):
    path = tmp_path / "damaged.json"
    analysis()["events"].save(path)
    text = path.read_text()
    path.write_text(text, "utf-16")
    assert len(fit.load(path)) > 500
    for message, damaged in [
        ("not a saved workspace", text[:-40]),
        ("version 9", text.replace('"version": 1', '"version": 9')),
        ("entry 7", text.replace('"Data": 0', '"Data": 7')),
        ("cut short", re.sub(r'"[\w+/=]{99,}"', '"AAAA"', text)),
    ]:
        path.write_text(damaged)
        with pytest.raises(ValueError, match=f"damaged.json.*{message}"):
            fit.load(path)


def test_toys_run_on_dask_processes():
    pdf = fit.Gaussian("peak", P("x", bounds=(0, 10)), P("mean", 5), 1)
    tasks = [dask.delayed(fit.toy_study)("uml", pdf, 5, 50, seed=seed) for seed in range(2)]
    studies = dask.compute(*tasks, scheduler="processes", num_workers=1)
    assert studies[1].values["mean"].tolist() == fit.toy_study("uml", pdf, 5, 50, seed=1).values["mean"].tolist()


def test_data_come_from_frames_trees_and_histograms(tmp_path):
    x, y, rng = P("x", bounds=(0, 1)), P("y", bounds=(0, 2)), np.random.default_rng(1)
    columns = {"x": rng.random(50).astype("f4"), "y": rng.integers(0, 2, 50), "w": rng.random(50)}
    weighted = (
        hist.Hist.new.Var([0, 0.5, 2], name="y")
        .Reg(4, 0, 1, name="x")
        .Weight()
        .fill(columns["y"], columns["x"], weight=columns["w"])
    )
    with uproot.recreate(tmp_path / "run.root") as file:
        file.mktree("events", columns)
        file["plain"] = np.histogram(columns["x"], 4, (0, 1))
    with uproot.open(tmp_path / "run.root") as file:
        tree = file["events"]
        for records in columns, pd.DataFrame(columns).convert_dtypes(), tree, tree.arrays(), tree.arrays(library="np"):
            data = fit.DataSet.from_records(records, [x, y], "w")
            assert [data[x].tolist(), data[y].tolist(), data.weights.tolist()] == [c.tolist() for c in columns.values()]
        plain = fit.BinnedDataSet.from_hist(file["plain"], x)
    assert plain.variances is None and plain.contents.tolist() == np.histogram(columns["x"], 4, (0, 1))[0].tolist()
    binned = fit.BinnedDataSet.from_hist(weighted, [x, y])
    assert binned.observables == [y, x] and binned.edges[0].tolist() == [0, 0.5, 2]
    assert binned.variances.tolist() == weighted.variances().tolist()

    with pytest.raises(ValueError, match="`x` is NaN in 1"):
        fit.DataSet.from_records(pd.DataFrame({"x": [1, None]}).convert_dtypes(), x)
    with pytest.raises(ValueError, match="one number for each event"):
        fit.DataSet.from_records({"x": [[1, 2], [3]]}, x)
    with pytest.raises(KeyError, match="no column 'y'"):
        fit.DataSet.from_records({"x": [1]}, [x, y])
    with pytest.raises(ValueError, match="Weight storage"):
        fit.BinnedDataSet.from_hist(hist.Hist.new.Reg(2, 0, 1).Double().fill([0.5], weight=2), x)


def peak_fit(blind=None, **options):
    x = P("x", bounds=(0, 10), ranges={"sides": [(0, 3), (7, 10)]})
    parameters = {
        "mean": P("mean", 5.1, (3, 7), constant="range" in options),
        "signal": P("signal", 300, (0, None), constant="range" in options),
    }
    parts = [fit.Gaussian("peak", x, parameters["mean"], 1), fit.Exponential("rest", x, P("slope", -0.5))]
    model = fit.AddPDFs("model", parts, [parameters["signal"], P("background", 700)])
    if blind:
        parameters[blind].blind("a phrase", 0.1 * parameters[blind].value)
    cost = fit.Cost("ueml", model, model.generate(seed=1), **options)
    return cost.minimize(), cost, model


def assert_hides(text, value, error):
    numbers = np.array(re.findall(r"\d+\.\d+", text), float)
    assert not (abs(numbers - value) < 0.03 * error).any()


@pytest.mark.parametrize("name", ["mean", "signal"])
def test_a_blind_value_appears_nowhere(name, tmp_path):
    (plain, _, _), (result, cost, model) = peak_fit(), peak_fit(name)
    truth, error, parameter = plain.values[name], plain.errors[name], model.parameters[name]
    offset = result.values[name] - truth
    assert 0.05 <= abs(offset) / parameter.value <= 0.1 and result.errors == plain.errors and result.blind == [name]
    assert result.minos(name) == plain.minos(name)
    assert result.profile(name, [truth + offset + error]).rises == pytest.approx(
        plain.profile(name, [truth + error]).rises
    )
    np.testing.assert_allclose(
        result.contour(name, "slope", points=3), plain.contour(name, "slope", points=3) + np.array([offset, 0])
    )

    result.apply()
    result.plot(tmp_path / "plot.svg")
    later = fit.Cost("ueml", model, model.generate(seed=2))
    fit.save(tmp_path / "all.json", {"model": model, "cost": later})
    doubled, study = fit.Formula("doubled", f"2 * {name}", parameter), result.toy_study(3, seed=1)
    legend = " ".join(re.findall(r">([^<]+)</text>", (tmp_path / "plot.svg").read_text()))
    shown = [result, result.to_json(), vars(result), parameter, later.start, study.truth, legend]
    shown += [
        doubled.value / 2,
        result.propagate(doubled)[0] / 2,
        pickle.dumps(parameter),
        (tmp_path / "all.json").read_text(),
    ]
    assert_hides(" ".join(map(str, shown)), truth, error)
    assert f"{name} is blind" in legend and bool(result.projection().components) == (name == "mean")

    refused = [lambda: cost(cost.start), lambda: result.significance(name), lambda: result.profile(name, [-99])]
    for mistake in refused + [result.sweights] * (name == "signal"):
        with pytest.raises(ValueError, match=name) as caught:
            mistake()
        assert not re.search(r"\d", str(caught.value))
    with pytest.raises(ValueError, match="by that key"):
        result.unblind("another")

    loaded = fit.FitResult.from_json(result.to_json(), cost)
    assert json.loads(result.to_json())["version"] == 2 and loaded.projection().curve == pytest.approx(
        plain.projection().curve
    )
    for each in result, loaded, pickle.loads(pickle.dumps(result)):
        assert (
            each.unblind("a phrase").values == pytest.approx(plain.values, rel=1e-14)
            and not each.unblind("a phrase").blind
        )
    again = fit.load(tmp_path / "all.json")["model"].parameters[name]
    again.unblind("a phrase")
    assert again.value == pytest.approx(truth, rel=1e-14)


def test_a_blind_yield_is_not_seen_to_lie_on_its_bound():
    x = P("x", bounds=(0, 10))
    parts = [fit.Gaussian("peak", x, 5, 0.1), fit.Polynomial("flat", x)]
    model = fit.AddPDFs("model", parts, [P("signal", 5, (0, None)).blind("key", 20), P("background", 5)])
    result = fit.minimize("ueml", model, fit.DataSet({x: [1, 2, 3, 8, 9]}))
    assert not result.at_bound and "bound" not in str(result) + result.to_json().replace("at_bound", "")
    with pytest.raises(ValueError, match="would reveal"):
        result.minos("signal")
    assert result.unblind("key").at_bound == ["signal"] and result.unblind("key").values["signal"] == 0


def test_the_numbers_behind_a_plot_of_sidebands(tmp_path):
    result, _, _ = peak_fit(range="sides")
    view, slope = result.projection(bins=200), result.values["slope"]
    assert not ((view.centers > 3) & (view.centers < 7)).any() and view.counts.sum() == result.events[0].used
    sides = np.diff(np.exp(slope * np.array([0, 3, 7, 10])))[::2].sum() / slope
    expected = result.values["background"] * np.exp(slope * view.x) / sides * view.width
    np.testing.assert_allclose(view.components["rest"], expected, rtol=1e-4)
    np.testing.assert_allclose(view.curve, sum(view.components.values()))
    np.testing.assert_allclose(view.pulls, (view.counts - view.expected) / view.expected**0.5)
    ends = np.nan_to_num(stats.gamma.ppf(stats.norm.cdf([[-1], [1]]), [view.counts, view.counts + 1]))
    assert (view.counts == 0).any()
    np.testing.assert_allclose(view.errors, abs(ends - view.counts), rtol=1e-7)

    result.plot(tmp_path / "plot.svg", bins=50, xlabel="m(K<π)", unit="GeV/c²", title="Run 1", parameters=["slope"])
    texts = re.findall(r">([^<]+)</text>", (tmp_path / "plot.svg").read_text())
    assert {"m(K&lt;π) (GeV/c²)", "events / (0.2 GeV/c²)", "Run 1", "peak"} <= set(texts)
    assert [text.split(" = ")[0] for text in texts if "±" in text] == ["slope"]


def test_the_example_goes_from_events_to_a_limit(tmp_path):
    printed = run_python((ROOT / "examples/analysis.py").read_text(), tmp_path, "2")
    lifetime, error = map(float, re.search(r"lifetime: (\S+) ± (\S+)", printed).groups())
    assert abs(lifetime - 1.52) < 3 * error < 0.3 and "confidence" in printed
    assert len(list(tmp_path.glob("*.png"))) == 4


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("docs/inference.md")
    final = names["blind"].unblind("our phrase")
    assert abs(final.values["lifetime"] - 1) < 3 * final.errors["lifetime"] and names["limit"].observed > 100
