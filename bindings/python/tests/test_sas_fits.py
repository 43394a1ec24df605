"""Reading and fitting scattering data, against sasdata's examples and its reader, and against SciPy."""

import json
import re
import shutil
import signal
import warnings
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import sasdata
from sasdata.dataloader.loader import Loader
from scattering_integrals import hard_spheres, pinhole, slit, spheres
from scipy.optimize import curve_fit
from support import IS_FULL_RUN, run_examples

import ndgpu as nd

EXAMPLES = Path(sasdata.__file__).parent / "example_data"
LATEX = EXAMPLES / "1d_data/latex_smeared.xml"
CONTRAST = {"sld": 1.4, "sld_solvent": 6.3}
PATTERNS = "1d_data/*", "convertible_files/*.xml", "magnetic_data/*.txt", "reflectometry_data/*"
CURVES = sorted(path for pattern in PATTERNS for path in EXAMPLES.glob(pattern))
REFUSED = {
    "APS_DND-CAT.TXT": "dq is mostly larger than q",
    "CoreXY_ShellZ.txt": "no 1-D curve",
    "beam profile.DAT": "names no unit of q",
}


@pytest.mark.parametrize("path", CURVES, ids=lambda path: path.name)
def test_an_example_reads_as_sasdata_reads_it(path):
    if path.name == "VTMA.h5" and not IS_FULL_RUN:
        pytest.skip("sasdata takes seconds over its 240 curves")
    if reason := REFUSED.get(path.name):
        with pytest.raises(ValueError, match=reason):
            nd.sas.load_data(path)
        return
    with warnings.catch_warnings(action="ignore"):
        ours, theirs = nd.sas.load_data(path), Loader().load(str(path))
    # These say that q is in 1/nm, which sasdata overlooks.
    to_angstroms = 10 if path.suffix == ".pdh" else 1
    # sasdata converts this one's float32 to another unit in float32.
    rounding = 2e-7 if path.suffix == ".hdf" else 1e-15
    for data, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(data.q * to_angstroms, expected.x, rtol=rounding)
        np.testing.assert_allclose(data.intensity, expected.y, rtol=1e-15)
        for mine, other in [
            (data.error, expected.dy),
            (data.dq, expected.dx),
            (data.slit_length, expected.dxl),
            (data.slit_width, expected.dxw),
        ]:
            if other is None or not other.any():
                assert mine is None
            else:
                np.testing.assert_allclose(mine, other, rtol=rounding)


def test_an_example_that_sasdata_cannot_read():
    path = EXAMPLES / "other_formats/1000A_sphere_sm.xml"
    (data,), tree = nd.sas.load_data(path), ElementTree.parse(path)
    for column, tag in (data.q, "Q"), (data.intensity, "I"), (data.error, "Idev"), (data.slit_length, "dQl"):
        assert column.tolist() == [float(node.text) for node in tree.iterfind(f".//{{*}}Idata/{{*}}{tag}")]


def test_what_is_no_scattering_is_refused():
    others = list(EXAMPLES.glob("dls_data/*"))
    assert others and len(CURVES) > 60
    for path in others:
        with pytest.raises(ValueError, match=r"1-D curve|not q"):
            nd.sas.load_data(path)


def test_rows_that_are_left_out_are_reported():
    with pytest.warns(UserWarning, match="cyl_400_20.txt: line 2 is left out"):
        data = nd.sas.load_data(EXAMPLES / "1d_data/cyl_400_20.txt", q_unit="1/nm")
    assert [(line.line, line.is_row) for line in data.skipped] == [(1, False), (2, True)] and data[0].q[0] == 0.0025


@pytest.mark.parametrize("dtype", ["double", "single"])
def test_the_usans_latex_gives_the_reference_fit(dtype):
    model = nd.sas.load_model("sphere", dtype=dtype)
    for radius in 1500, 2000, 2300, 2600, 3000:
        result = nd.sas.fit(LATEX, model, dataset="usans", start={"radius": radius}, fixed=CONTRAST, search=False)
        assert (result.status, result.degrees_of_freedom) == ("converged", 79)
        assert result.values["radius"] == pytest.approx(2316.0, abs=0.05)
        assert result.errors["radius"] == pytest.approx(3.0, abs=0.05)
        assert result.chi2 == pytest.approx(103.775, abs=0.005)
    (curve,), values = result.curves, result.values
    shape = slit(partial(spheres, radii=values["radius"], contrast=4.9), curve.q, 0.117)
    np.testing.assert_allclose(curve.fit, values["scale"] * shape + values["background"], rtol=1e-5)


def test_both_latex_curves_give_the_reference_fit():
    with pytest.raises(ValueError, match=r"latex_sans.*latex_usans.*`joint`"):
        nd.sas.fit(LATEX, "sphere")
    sans, usans = nd.sas.load_data(LATEX)

    def residuals(scale, background, radius):
        curve = partial(spheres, radii=radius, contrast=4.9)
        shape = np.r_[pinhole(curve, sans.q, sans.dq), slit(curve, usans.q, 0.117)]
        return (scale * shape + background - np.r_[sans.intensity, usans.intensity]) / np.r_[sans.error, usans.error]

    for radius in range(2000, 2401, 100) if IS_FULL_RUN else (2000, 2400):
        result = nd.sas.fit(LATEX, "sphere", joint=True, start={"radius": radius}, fixed=CONTRAST)
        assert [curve.smearing for curve in result.curves] == ["pinhole", "slit"] and result.status == "converged"
        assert (result.values["radius"], result.errors["radius"]) == pytest.approx((2328.0, 1.6), abs=0.06)
    # By the plain integrals, χ² is the same there, and 1 higher at one error to either side.
    best, step = (
        np.array([result.values[name] for name in result.varied]),
        result.covariance[2] / result.errors["radius"],
    )
    chi2 = [np.sum(residuals(*(best + side * step)) ** 2) for side in (-1, 0, 1)]
    assert chi2 == pytest.approx(result.chi2 + np.array([1, 0, 1]), abs=0.03)


def coil(q, background, i_zero, rg):
    x = (q * rg) ** 2
    return i_zero * 2 * (np.exp(-x) + x - 1) / x**2 + background


def test_a_fit_agrees_with_scipy(tmp_path):
    (data,) = nd.sas.load_data(EXAMPLES / "1d_data/ISIS_Polymer_Blend_TK49.xml")
    result = nd.sas.fit(nd.sas.DataSet(list(data.q), data.intensity, data.error), "mono_gauss_coil", q_min=0.02)
    kept = data.q >= 0.02
    values, covariance = curve_fit(coil, data.q[kept], data.intensity[kept], [0, 70, 75], data.error[kept], True)
    assert result.varied == ["background", "i_zero", "rg"]
    np.testing.assert_allclose([result.values[name] for name in result.varied], values, rtol=1e-4)
    np.testing.assert_allclose(result.covariance, covariance, rtol=5e-3)
    np.testing.assert_allclose(result.curves[0].fit, coil(data.q[kept], *values), rtol=1e-4)
    result.save(tmp_path / "fit.json")
    assert json.loads((tmp_path / "fit.json").read_text())["parameters"]["rg"]["error"] == result.errors["rg"]


FUZZY_SPHERE = """/*
format = 1
parameters = [
    { name = "contrast", default = 2, kind = "sld" },
    { name = "radius", default = 60, limits = [0, inf], kind = "volume" },
    { name = "fuzziness", default = 5, limits = [0, inf] },
]
radius_effective_modes = ["radius"]
*/
fn form_volume(p: Parameters) -> real { return 4.0 / 3.0 * PI * cube(p.radius); }
fn radius_effective(mode: u32, p: Parameters) -> real { return p.radius; }
fn Fq(q: real, p: Parameters) -> real {
    return 1e-2 * p.contrast * form_volume(p) * sphere_form(q * p.radius) * exp(-0.5 * square(q * p.fuzziness));
}
"""


def fuzzy_spheres(q, radius, width, fuzziness, fraction):
    """Gaussian sizes, times Percus and Yevick's structure factor by quadrature."""
    steps, q = np.linspace(-5, 6, 35), q[..., None]
    weights, radii = np.exp(-(steps**2) / 2), radius * (1 + width * steps)
    volumes, x = 4 / 3 * np.pi * radii**3, q * radii
    amplitudes = 2e-2 * volumes * 3 * (np.sin(x) - x * np.cos(x)) / x**3 * np.exp(-((q * fuzziness) ** 2) / 2)
    structure = hard_spheres(q[..., 0], radius, fraction)
    return fraction * (amplitudes**2 @ weights) / (volumes @ weights) * structure


def test_a_users_model_fits_dispersed_smeared_and_interacting(tmp_path):
    truth = {"radius": 80, "radius_pd": 0.12, "fuzziness": 8, "volfraction": 0.25}
    q, steps = np.linspace(0.005, 0.12, 300), np.arange(-2.475, 3, 0.05)
    weights = np.exp(-(steps**2) / 2)
    intensity = fuzzy_spheres(q[:, None] * (1 + 0.06 * steps), *truth.values()) @ weights / weights.sum() + 0.01
    noisy = np.random.default_rng(1).normal(intensity, 0.02 * intensity)
    table = np.column_stack([10 * q, noisy, 0.02 * intensity, 0.6 * q])
    np.savetxt(tmp_path / "gel.dat", table, header="q (1/nm) I dI dq")
    (tmp_path / "fuzzy.wgsl").write_text(FUZZY_SPHERE)

    model = f"{tmp_path / 'fuzzy.wgsl'}@hardsphere"
    result = nd.sas.fit(
        tmp_path / "gel.dat", model, start={"radius": 70}, bounds={"radius_pd": (0, 0.3)}, fixed="scale"
    )
    assert result.status == "converged" and 0.7 < result.chi2 / result.degrees_of_freedom < 1.3
    assert re.search(r"radius_effective +50 unused", str(result))
    for name, value in truth.items():
        assert abs(result.values[name] - value) < 4 * result.errors[name] < 0.1 * value, result


@pytest.mark.parametrize("dtype", ["double", "single"])
def test_a_width_that_vanishes_ends_at_its_bound(dtype):
    q = np.linspace(0.003, 0.15, 80)
    x = 60 * q
    intensity = 45 * (3 * (np.sin(x) - x * np.cos(x)) / x**3) ** 2 + 0.3
    data = nd.sas.DataSet(q, np.random.default_rng(1).normal(intensity, 0.02 * intensity), 0.02 * intensity)
    with pytest.warns(UserWarning, match="radius_pd is at its bound"):
        result = nd.sas.fit(data, nd.sas.load_model("sphere", dtype=dtype), start={"radius": 55, "radius_pd": 0.1})
    assert (result.status, result.values["radius_pd"]) == ("at_bound", 0)
    assert abs(result.values["radius"] - 60) < 3 * result.errors["radius"]


def test_the_terms_of_a_sum_get_their_own_scales():
    q = np.geomspace(0.002, 0.1, 80)
    intensity = 40 * np.exp(-((q * 45) ** 2) / 3) + 2e-8 * q**-3.7 + 0.1
    result = nd.sas.fit(nd.sas.DataSet(q, intensity, 0.01 * intensity), "guinier+power_law")
    expected = {"scale": 1, "background": 0.1, "A_scale": 40, "A_rg": 45, "B_scale": 2e-8, "B_power": 3.7}
    assert result.status == "converged" and result.values == pytest.approx(expected, rel=2e-3)


def test_a_fit_can_be_stopped():
    def fit(progress):
        return nd.sas.fit(LATEX, "sphere", dataset="usans", start={"radius": 1500}, progress=progress)

    with pytest.warns(UserWarning, match="stopped after 2 iterations"):
        result = fit(lambda iterations, chi2: iterations == 2)
    assert result.status == "stopped" and np.isnan(result.errors["radius"])
    with pytest.raises(ZeroDivisionError):
        fit(lambda iterations, chi2: 1 / 0)
    with pytest.raises(KeyboardInterrupt):
        # Only once: a second signal could arrive after the fit has ended.
        fit(lambda iterations, chi2: iterations == 1 and signal.raise_signal(signal.SIGINT))


def test_the_manuals_example_runs(tmp_path, monkeypatch, capsys):
    shutil.copy(LATEX, tmp_path)
    monkeypatch.chdir(tmp_path)
    run_examples("docs/scattering-fits.md")
    assert "2315.9" in capsys.readouterr().out and "latex_usans" in (tmp_path / "latex.svg").read_text()


def made_by(name, pars):
    q, model = np.geomspace(2e-3, 0.1, 40), nd.sas.load_model(name)
    intensity = np.asarray(model.make_kernel(model.make_input([q]))(pars), float)
    return nd.sas.DataSet(q, intensity, 0.02 * intensity)


def test_the_scale_varies_where_nothing_else_can_do_its_job():
    result = nd.sas.fit(made_by("vesicle", {"scale": 100}), "vesicle", fixed={"thickness": None})
    assert result.values["scale"] == pytest.approx(100, rel=1e-3) and "volfraction" not in result.varied
    name = "guinier+guinier*power_law"
    held = {"AB_scale": 1, "A_rg": None, "B_power": 1, "C_rg": None}
    assert "scale" in nd.sas.fit(made_by(name, {"scale": 5, "B_power": 1}), name, fixed=held).varied


def test_a_result_tells_what_was_really_used():
    points = ([40.0, 80.0], [0.25, 0.75])
    data = made_by("sphere@hardsphere", {"radius": points, "radius_pd_type": "gaussian"})
    fixed = {"radius": points, "radius_effective": 65, "radius_effective_mode": 1}
    with warnings.catch_warnings(action="ignore"):
        result = nd.sas.fit(data, "sphere@hardsphere", fixed=fixed, bounds={"volfraction": (0, 0.9)})
    assert result.chi2 < 1e-3 and result.values["radius"] == points and re.search(r"radius +70 fixed", str(result))
    assert result.warnings == [
        "radius_effective has no effect unless radius_effective_mode is fixed at 0",
        "the model's limits narrow the bounds of volfraction to 0 to 0.74",
    ]
