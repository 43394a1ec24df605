"""Toy studies, sWeights and goodness of fit, by the distributions that they must have."""

import pickle

import numpy as np
import pytest
from scipy import stats
from support import IS_FULL_RUN, run_python

import ndgpu as nd
from ndgpu import fit

P = fit.Parameter


def assert_standard_normal(pulls):
    """To 3.5 standard errors, and a tenth of a deviation for the bias of a finite sample."""
    count = len(pulls)
    assert abs(np.mean(pulls)) < 3.5 / count**0.5 + 0.1 and abs(np.std(pulls) - 1) < 3.5 / (2 * count) ** 0.5
    assert abs(np.mean(np.abs(pulls) < 1) - 0.6827) < 3.5 * 0.47 / count**0.5


def assert_study_is_sound(study):
    assert study.valid.mean() > 0.99
    for pulls in study.pulls.values():
        assert_standard_normal(pulls)


def peak_model(signal=300, background=700):
    mass = P("mass", bounds=(0, 10), ranges={"sides": [(0, 3), (7, 10)]})
    peak = fit.Gaussian("peak", mass, P("mean", 5, (3, 7)), P("width", 0.6, (0.1, 3)))
    yields = [P("signal", signal, (0, None)), P("background", background, (0, None))]
    return fit.AddPDFs("model", [peak, fit.Exponential("rest", mass, P("slope", -0.2))], yields), mass


@pytest.mark.parametrize(("fcn", "dtype"), [("ueml", "f8"), ("ueml", "f4"), ("beml", "f8")])
def test_toys_share_their_dispatches(fcn, dtype):
    model, _ = peak_model()
    before = nd.default_device().stats()["dispatches"]
    study = fit.toy_study(fcn, model, 500, bins=25, dtype=dtype, seed=1)
    assert nd.default_device().stats()["dispatches"] - before < 2 * len(study)
    assert_study_is_sound(study)
    total = study.values["signal"] + study.values["background"]
    assert total.var() == pytest.approx(1000, rel=0.25) and np.allclose(total, total.round(), atol=0.3)


def test_a_study_is_repeated_printed_drawn_and_pickled(tmp_path):
    x = P("x", bounds=(0, 10))
    pdf = fit.Gaussian("peak", x, P("mean", 5), 0.5)
    study, again = (fit.toy_study("uml", pdf, 600, 100, seed=7) for _ in range(2))
    assert study.values["mean"].tolist() == again.values["mean"].tolist() and len(set(study.values["mean"])) == 600
    np.testing.assert_allclose(study.errors["mean"], 0.05, rtol=1e-4)
    assert study.coverage["mean"] == np.mean(abs(study.values["mean"] - 5) <= study.errors["mean"])
    assert "600 of 600" in str(study) and str(pickle.loads(pickle.dumps(study))) == str(study)
    study.plot(tmp_path / "pulls.svg", "mean")
    assert "pull of mean" in (tmp_path / "pulls.svg").read_text()


def test_the_pulls_of_a_template_fit():
    x, rng, edges = P("x", bounds=(0, 2)), np.random.default_rng(1), np.linspace(0, 2, 16)
    samples = rng.normal(1, 0.2, 1000), rng.exponential(1, 1000)
    parts = [
        fit.Template(f"t{n}", fit.BinnedDataSet({x: edges}, np.histogram(s, edges)[0])) for n, s in enumerate(samples)
    ]
    model = fit.AddPDFs("model", parts, [P("signal", 250), P("background", 750)])
    assert_study_is_sound(fit.toy_study("beml", model, 500, bins=15, seed=2))


def test_the_pulls_of_a_conditional_fit():
    t, error = P("t", bounds=(-1, 8)), P("error")
    decay = fit.GaussianDecay("decay", t, P("tau", 1.5, (0.1, 9)), P("bias", 0), error)
    given = fit.DataSet({error: np.random.default_rng(2).uniform(0.1, 0.9, 500)})
    assert_study_is_sound(fit.toy_study("uml", decay, 500 if IS_FULL_RUN else 120, given=given, seed=3))


def test_constraints_categories_and_far_polynomials_are_drawn_too():
    x, mean, shift = P("x", bounds=(100, 110)), P("mean", 105), P("shift", 0.5)
    peak = fit.Gaussian("peak", x, fit.Formula("seen", "mean + shift", [mean, shift]), 1)
    line = fit.Polynomial("line", x, P("tilt", -0.008))
    categories = [
        fit.Category("uml", peak, peak.generate(200, 1)),
        fit.Category("bml", line, line.generate(9000, 1).make_binned(8)),
    ]
    for constraint in fit.Gaussian("survey", shift, 0.4, 0.3), fit.Gaussian("survey", P("measured", 0.4), shift, 0.3):
        study = fit.Cost.simultaneous(categories, constraints=[constraint]).toy_study(300, seed=4)
        assert_standard_normal(study.pulls["mean"])
        assert_standard_normal(study.pulls["shift"])
        assert study.valid.all() and np.median(study.values["tilt"]) == pytest.approx(-0.008, abs=3e-5)


def test_a_toy_may_have_no_events():
    x = P("x", bounds=(0, 1))
    study = fit.toy_study(
        "ueml", fit.AddPDFs("few", [fit.Polynomial("flat", x)], [P("n", 1.5, (0, None))]), 300, seed=5
    )
    found = np.bincount(study.values["n"].round().astype(int))
    assert found[0] == pytest.approx(300 * np.exp(-1.5), abs=25) and study.values["n"].mean() == pytest.approx(
        1.5, abs=0.25
    )


def test_ctrl_c_stops_a_study():
    script = """
        import signal, threading
        from ndgpu import fit
        pdf = fit.Gaussian("peak", fit.Parameter("x", bounds=(-5, 5)), fit.Parameter("mean", 0), 1)
        fit.toy_study("uml", pdf, 2, 100)
        threading.Timer(0.5, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()
        try:
            fit.toy_study("uml", pdf, 10**7, 100)
        except KeyboardInterrupt:
            print(len(fit.toy_study("uml", pdf, 3, 100)))
    """
    assert run_python(script) == "3\n"


def events_with_times(rng, mass, time):
    counts = rng.poisson([300, 700])
    masses = [stats.truncnorm(-5 / 0.6, 5 / 0.6, 5, 0.6), stats.truncexpon(2, scale=5)]
    times = [stats.truncexpon(10 / tau, scale=tau) for tau in (1.0, 3.0)]
    columns = [
        np.concatenate([each.rvs(n, random_state=rng) for each, n in zip(pair, counts, strict=True)])
        for pair in (masses, times)
    ]
    return fit.DataSet({mass: columns[0], time: columns[1]})


def test_sweights_follow_their_definition():
    (model, mass), time = peak_model(), P("time")
    data = events_with_times(np.random.default_rng(5), mass, time).merge(fit.DataSet({mass: [11], time: [1]}))
    result = fit.minimize("ueml", model, data)
    found, m = result.values, data["mass"].get()[:-1]
    peak = stats.truncnorm(*(np.array([0, 10]) - found["mean"]) / found["width"], found["mean"], found["width"])
    densities = np.array([peak.pdf(m), stats.truncexpon(-10 * found["slope"], scale=-1 / found["slope"]).pdf(m)])
    shares = densities / ([found["signal"], found["background"]] @ densities)
    weights = result.sweights()
    assert list(weights) == ["signal", "background"] and isinstance(weights["signal"], nd.ndarray)
    expected = np.c_[np.linalg.solve(shares @ shares.T, shares), [0, 0]]
    np.testing.assert_allclose([each.get() for each in weights.values()], expected, atol=1e-10)
    assert float(weights["signal"].sum()) == pytest.approx(found["signal"], abs=0.1)
    assert result.sweighted("signal").weights.tolist() == weights["signal"][:-1].tolist()
    with pytest.raises(ValueError, match="ueml"):
        fit.minimize("beml", model, fit.DataSet({mass: m}).make_binned(20)).sweights()


def test_the_pulls_of_an_sweighted_fit():
    (model, mass), time, rng = peak_model(), P("time", bounds=(0, 10)), np.random.default_rng(6)
    decay, pulls = fit.Exponential("decay", time, P("rate", -1)), []
    for _ in range(500 if IS_FULL_RUN else 60):
        data = events_with_times(rng, mass, time)
        result = fit.minimize("ueml", model, data)
        samples = result.sweighted("signal"), fit.DataSet({time: data[time]}, result.sweights()["signal"])
        fits = [fit.minimize("uml", decay, sample) for sample in samples]
        pulls.append([(each.values["rate"] + 1) / each.errors["rate"] for each in fits])
    assert_standard_normal(np.array(pulls)[:, 0])
    assert np.std(pulls, 0)[1] < 1 + 3.5 / (2 * len(pulls)) ** 0.5


def test_goodness_of_fit_is_the_saturated_likelihood_ratio():
    model, mass = peak_model(3000, 7000)
    events = model.generate(seed=8)
    result = fit.minimize("beml", model, events.make_binned(30))
    found, view = result.goodness_of_fit(), result.projection()
    expected = stats.power_divergence(view.counts, view.expected * len(events) / view.expected.sum(), 4, lambda_=0)
    assert (found.statistic, found.ndf, found.p_value) == pytest.approx(
        (expected.statistic, 25, expected.pvalue), rel=1e-4
    )
    assert result.goodness_of_fit(toys=400, seed=1).p_value == pytest.approx(found.p_value, abs=0.08)

    wrong = fit.AddPDFs(
        "wrong", [fit.BreitWigner("peak", mass, P("mean", 5), P("width", 1)), fit.Polynomial("flat", mass)], [0.3]
    )
    assert fit.minimize("uml", wrong, events).goodness_of_fit().p_value < 1e-6
    constrained = fit.minimize(
        "beml", model, events.make_binned(30), constraints=[fit.Gaussian("c", model.parameters["mean"], 5, 1e3)]
    )
    assert (constrained.goodness_of_fit().statistic, constrained.goodness_of_fit().ndf) == pytest.approx(
        (found.statistic, 26), rel=1e-4
    )


def test_the_goodness_of_right_unbinned_fits_is_uniform():
    model, _ = peak_model()
    fits = (fit.minimize("ueml", model, model.generate(seed=seed)) for seed in range(300 if IS_FULL_RUN else 25))
    assert stats.kstest([each.goodness_of_fit().p_value for each in fits], "uniform").pvalue > 0.01
