"""Fits of several curves, batches, detectors, SESANS and posteriors, against SciPy and closed forms."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import sasdata
from sasmodels.core import load_model
from sasmodels.data import Data2D
from sasmodels.direct_model import DirectModel
from scipy.optimize import least_squares
from support import IS_FULL_RUN, run_examples

import ndgpu as nd

Q = np.geomspace(4e-3, 0.15, 40)


def sphere(radius, contrast=5.0, scale=0.01, background=0.02):
    x = Q * radius
    form = 3 * (np.sin(x) - x * np.cos(x)) / x**3
    return 1e-4 * scale * 4 / 3 * np.pi * radius**3 * (contrast * form) ** 2 + background


def guinier(rg, scale, background=0.02):
    return scale * np.exp(-((Q * rg) ** 2) / 3) + background


def measured(*curves):
    random = np.random.default_rng(1)
    return [nd.sas.DataSet(Q, curve * (1 + 0.02 * random.normal(size=len(Q))), 0.02 * curve) for curve in curves]


def assert_matches_scipy(result, data, curves, weights=None, **start):
    def residuals(x):
        terms = zip(data, curves(*x), weights or [1] * len(data), strict=True)
        return np.concatenate([np.sqrt(weight) * (curve - d.intensity) / d.error for d, curve, weight in terms])

    best = least_squares(residuals, list(start.values()), "3-point", x_scale="jac", xtol=1e-14, ftol=1e-14)
    errors = np.sqrt(np.diag(np.linalg.inv(best.jac.T @ best.jac)))
    names = [re.sub(r"_(\d)$", r"[\1]", name) for name in start]
    assert result.status == "converged" and sorted(result.varied) == sorted(names)
    assert result.chi2 == pytest.approx(2 * best.cost, abs=1e-4)
    np.testing.assert_allclose(([result.values[name] for name in names] - best.x) / errors, 0, atol=0.01)
    np.testing.assert_allclose([result.errors[name] for name in names], errors, rtol=1e-3)


def test_values_starts_and_weights_for_each_curve():
    data = measured(sphere(50, 5), sphere(50, 2, background=0.1), sphere(70, 3))
    fixed = {"sld_solvent[1]": 6, "sld_solvent[2]": 3, "sld_solvent": 4, "background[3]": 0.02}
    options = {"bounds": {"radius[3]": (60, 90)}, "separate": ["background"], "weights": [1, 0.25, 2]}
    result = nd.sas.fit(data, "sphere", fixed=fixed, **options)

    def curves(scale, first, second, shared, own):
        return sphere(shared, 5, scale, first), sphere(shared, 2, scale, second), sphere(own, 3, scale)

    start = {"scale": 0.01, "background_1": 0.02, "background_2": 0.1, "radius": 50, "radius_3": 70}
    assert_matches_scipy(result, data, curves, options["weights"], **start)
    assert [result.values[f"sld_solvent{curve}"] for curve in ("[1]", "[2]", "")] == [6, 3, 4]
    assert result.curves[1].chi2 == pytest.approx(0.25 * np.sum(result.curves[1].residuals ** 2))


def test_a_model_for_each_curve_and_constraints_between_them():
    data = measured(sphere(50), guinier(50 * 0.6**0.5, 9))
    constraints = {"rg": "sqrt(3 / 5) * radius", "scale[2]": "ratio * scale[1]", "background[2]": "background[1]"}
    result = nd.sas.fit(data, ["sphere", "guinier"], constraints=constraints, start={"ratio": 500, "radius": 45})

    def curves(scale, background, radius, ratio):
        return sphere(radius, 5, scale, background), guinier(radius * 0.6**0.5, ratio * scale, background)

    assert_matches_scipy(result, data, curves, scale=0.01, background=0.02, radius=50, ratio=900)
    expected = 0.6**0.5 * np.array([result.values["radius"], result.errors["radius"]])
    np.testing.assert_allclose(result.propagate("rg"), expected, rtol=1e-6)
    assert result.propagate("rg / radius")[1] < 1e-8 and "= sqrt(3 / 5) * radius" in str(result)
    saved = json.loads(result.to_json())
    assert saved["parameters"]["rg"]["state"] == "constrained" and saved["curves"][1]["model"] == "guinier"
    assert result.minos("radius")["radius"].upper == pytest.approx(result.errors["radius"], rel=0.05)


def test_a_constraint_within_a_curve():
    (data,) = measured(sphere(60))
    options = {"fixed": {"sld_core": 1, "sld_shell": 1, "sld_solvent": 6}, "constraints": {"thickness": "radius / 2"}}
    result = nd.sas.fit(data, "core_shell_sphere", **options)
    assert_matches_scipy(
        result, [data], lambda s, b, r: [sphere(1.5 * r, 5, s, b)], scale=0.01, background=0.02, radius=40
    )


@pytest.mark.parametrize(
    "options, message",
    [
        ({"fixed": {"sld[3]": 1}}, r"sld\[3\] names no curve"),
        ({"fixed": {"sld[0]": 1}}, r"sld\[0\] names no curve"),
        ({"start": {"raduis[1]": 1}}, 'did you mean "radius"'),
        ({"constraints": {"radius": "2 * raduis"}}, 'the constraint on radius.*did you mean "radius"'),
        ({"constraints": {"radius[1]": "radius[2]", "radius[2]": "radius[1]"}}, "in a circle"),
        ({"constraints": {"radius": "sld[5]"}}, r"sld\[5\] names no curve"),
        ({"constraints": {"radius": "50 * sld"}, "start": {"radius": 3}}, "can be given nothing else"),
        ({"constraints": {"radius": "2 *"}}, "the constraint on radius"),
        ({"weights": [1]}, "1 weights for 2 data sets"),
        ({"weights": [1, 0]}, "must be positive"),
        ({"model": ["sphere"] * 3}, "3 models for 2 data sets"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        nd.sas.fit(measured(sphere(50), sphere(50)), **{"model": "sphere"} | options)


@pytest.mark.parametrize("chain", [False, True])
def test_a_batch_goes_on_past_a_bad_file(tmp_path, chain):
    data, paths = measured(*map(sphere, (50, 52, 55))), [tmp_path / f"{name}.txt" for name in "abcde"]
    for each, path in zip(data, paths[::2], strict=True):
        np.savetxt(path, np.transpose([each.q, each.intensity, each.error]))
    paths[1].write_text("no numbers")
    with pytest.warns(UserWarning, match="[bd].txt: the fit failed"):
        batch = nd.sas.fit_batch(paths, "sphere", chain=chain, x=[20, 25, 30, 35, 40], x_label="T")
    assert list(batch.failures) == [1, 3] and np.isnan(batch.values["radius"][1::2]).all()
    for each, result in zip(data, batch.results[::2], strict=True):
        start = {"scale": 0.01, "background": 0.02, "radius": result.values["radius"]}
        assert_matches_scipy(result, [each], lambda s, b, r: [sphere(r, 5, s, b)], **start)
    np.testing.assert_allclose(batch.values["radius"][::2], [50, 52, 55], rtol=0.01)
    batch.save(tmp_path / "series.csv")
    batch.save(tmp_path / "series.svg")
    rows = list(csv.DictReader((tmp_path / "series.csv").read_text().splitlines()))
    assert [row["status"] for row in rows[:2]] == ["converged", "failed"] and rows[4]["T"] == "40.0"
    assert float(rows[2]["radius_error"]) == pytest.approx(batch.errors["radius"][2]) and "failed: " in str(batch)
    assert "radius (Ang)" in (tmp_path / "series-radius.svg").read_text()


@pytest.mark.parametrize("blur", [None, 0.002] if IS_FULL_RUN else [None])
def test_a_detector_is_masked_fitted_and_plotted(tmp_path, blur):
    qx, qy = np.meshgrid(*[np.linspace(-0.08, 0.08, 14)] * 2)
    truth = {"radius": 25, "length": 120, "theta": 90, "phi": 30, "background": 0.5}
    widths = {} if blur is None else {"dx": np.full(196, blur), "dy": np.full(196, blur / 2)}
    source = Data2D(qx.ravel(), qy.ravel(), **widths)
    source.accuracy = "xhigh"
    image = DirectModel(source, load_model("cylinder", "double", "dll"))(**truth).reshape(qx.shape)
    data = nd.sas.DataSet2D(qx, qy, np.where(np.hypot(qx, qy) < 0.015, 0, image), 0.02 * image, blur, blur and blur / 2)
    data = data.without(data.q < 0.015)
    options = {"start": {"phi": 20, "length": 100}, "fixed": {"theta": 90}, "search": False}
    result = nd.sas.fit(data, "cylinder", **options)
    assert result.status == "converged" and result.degrees_of_freedom == 196 - 4 - 5
    assert {name: result.values[name] for name in truth} == pytest.approx(truth, rel=2e-3 if blur else 1e-4)
    np.testing.assert_allclose(np.hypot(result.curves[0].qx, result.curves[0].qy), result.curves[0].q)
    for name in "fit.svg", "fit.csv":
        result.save(tmp_path / name)
    assert "phi = 30" in (tmp_path / "fit.svg").read_text().replace("29.9", "30")
    assert (tmp_path / "fit.csv").read_text().startswith("q (1/A),I,dI,fit,residual,set,qx,qy\n")


def test_sesans_of_spheres_has_its_closed_form(tmp_path):
    radius, length = 5000.0, np.linspace(400, 15000, 30)
    # Krouglov's correlation function, and a total cross-section of 3/2 φ Δρ² R in 1/(Å² cm).
    z = np.minimum(length / radius, 2)
    root = np.sqrt(1 - z**2 / 4)
    correlation = root * (1 + z**2 / 8) + z**2 / 2 * (1 - z**2 / 16) * np.log(z / (2 + 2 * root))
    exact = 1.5e-4 * 0.01 * 25 * radius * (correlation - 1)
    result = nd.sas.fit(nd.sas.SesansData(length, exact, 1e-3, wavelength=2), "sphere")
    assert result.varied == ["scale", "radius"] and result.values["background"] == 0
    np.testing.assert_allclose([result.values["radius"], result.values["scale"]], [radius, 0.01], rtol=1e-4)
    np.testing.assert_allclose(result.curves[0].fit, exact, atol=2e-5 * abs(exact[-1]))
    result.save(tmp_path / "fit.svg")
    assert all(text in (tmp_path / "fit.svg").read_text() for text in ("spin-echo length", "radius = "))


def test_a_posterior_is_the_integral_of_its_density(tmp_path):
    (data,) = measured(guinier(30, 1))
    data.error *= 20
    result = nd.sas.fit(data, "guinier", fixed={"background": 0.02}, bounds={"rg": (29, 60)}, search=False)
    posterior = result.sample(500, seed=3)
    scale, rg = np.linspace(0.5, 1.5, 400), np.linspace(29, 40, 400)
    curves = guinier(rg[:, None], scale[:, None, None])
    density = np.exp(-np.sum(((curves - data.intensity) / data.error) ** 2, -1) / 2)
    for name, grid, marginal in ("scale", scale, density.sum(1)), ("rg", rg, density.sum(0)):
        expected = np.interp([0.1587, 0.5, 0.8413], (marginal.cumsum() - marginal / 2) / marginal.sum(), grid)
        np.testing.assert_allclose(posterior.interval(name), expected, atol=0.06 * np.ptp(expected))
    assert posterior.chain.shape == (500, 32, 2) and posterior.samples["rg"].min() >= 29
    posterior.save(tmp_path / "corner.png")
    assert (tmp_path / "corner.png").read_bytes().startswith(b"\x89PNG")
    with pytest.warns(UserWarning, match="too few to trust"):
        np.testing.assert_array_equal(*(result.sample(10, seed=1).chain for _ in range(2)))


@pytest.mark.skipif(not IS_FULL_RUN, reason="its fits are smeared and dispersed")
def test_the_manuals_walk_throughs_run(tmp_path, monkeypatch):
    examples = Path(sasdata.__file__).parent / "example_data"
    for pattern in "1d_data/AOT_*", "1d_data/VTMA.h5", "1d_data/P123*", "2d_data/P123*", "sesans_data/*":
        for path in examples.glob(pattern):
            shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    names = run_examples("docs/scattering-series.md")
    assert names["contrasts"].status == "converged" and not names["batch"].failures
