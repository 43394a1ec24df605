"""sasmodels' own models on the device, against the same C compiled by sasmodels."""

import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from sasmodels import core, model_test
from sasmodels.data import empty_data1D, empty_data2D
from sasmodels.direct_model import DirectModel, call_Fq, call_kernel
from support import IS_FULL_RUN, run_examples

import ndgpu as nd

SAMPLE = ["core_multi_shell", "cylinder", "parallelepiped", "rpa"]
MODELS = core.list_models("c") if IS_FULL_RUN else SAMPLE
Q = np.geomspace(2e-3, 0.5, 16)
PIXELS = [Q / 2 * np.cos(np.arange(16)), Q / 2 * np.sin(np.arange(16))]


def spread(**widths):
    return {f"{name}_pd{key}": value for name, width in widths.items() for key, value in [("", width), ("_n", 3)]}


def theirs(name, q, pars, cutoff=0.0):
    return call_kernel(core.load_model(name, "double", "dll").make_kernel(q), pars, cutoff)


def assert_agrees(name, q, pars, cutoff=0.0, rtol=1e-5, **options):
    pars = {"background": 0} | pars
    ours = call_kernel(nd.sas.build_model(name, **options).make_kernel(q), pars, cutoff)
    np.testing.assert_allclose(ours, theirs(name, q, pars, cutoff), rtol=rtol, atol=1e-300, equal_nan=False)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_agrees_with_its_compiled_c(name):
    table = core.load_model_info(name).parameters
    sizes = spread(**dict.fromkeys(sorted(table.pd_1d)[:1], 0.1))
    assert_agrees(name, [Q], {})
    assert_agrees(name, [Q[::3]], sizes)
    jitter = spread(**{each.name: 10 for each in table.orientation_parameters})
    angles = {each.name: value for each, value in zip(table.orientation_parameters, (35, 20, 50), strict=False)}
    assert_agrees(name, PIXELS, sizes | jitter | angles)


@pytest.mark.filterwarnings("ignore:.*written in Python")
@pytest.mark.parametrize("name", MODELS)
def test_a_model_passes_its_listed_tests(name, monkeypatch):
    built = []
    monkeypatch.setattr(model_test, "build_model", lambda info, **_: built.append(info) or nd.sas.build_model(info))
    passed, report = model_test.check_model(core.load_model_info(name))
    assert passed and built, report


@pytest.mark.parametrize("name", MODELS)
def test_our_own_kernels_take_the_name(name):
    """With every radius of P@S, and with the amplitudes of the beta approximation."""
    info = core.load_model_info(name)
    if info.structure_factor or not info.radius_effective_modes:
        sets, names = [{}], (f"sasmodels:{name}", name)
    else:
        modes = range(1, 1 + len(info.radius_effective_modes))
        beta = {"structure_factor_mode": 1} if info.have_Fq else {}
        sets = [{"radius_effective_mode": mode, "volfraction": 0.05} | beta for mode in modes]
        names = f"sasmodels:{name}@sasmodels:stickyhardsphere", f"{name}@stickyhardsphere"
    model, q = nd.sas.load_model(names[0], "double"), Q[:12:3]
    ours = model.make_kernel(model.make_input([q]))(sets)
    np.testing.assert_allclose(ours, [theirs(names[1], [q], pars) for pars in sets], rtol=1e-5, equal_nan=False)


@pytest.mark.skipif(not IS_FULL_RUN, reason="it takes 400,000 rounds of pringle's loops for each q")
def test_the_longest_loops():
    assert_agrees("pringle", [np.array([0.01, 0.5, 0.9])], {"radius": 2000}, rtol=1e-9)


def test_loops_outlast_the_drivers_budget():
    # Neighbours take 76 by 500 and 500 by 76 directions, and share the driver's count.
    assert_agrees("parallelepiped", [np.geomspace(0.01, 0.9, 9)], {"length_b": 900, "length_c": 4000}, rtol=1e-10)


def test_vector_parameters_and_their_dispersity():
    pars = {"n": 3, "thickness1": 20, "thickness2": 35, "thickness3": 9, "sld2": 4, "sld3": -1}
    assert_agrees("core_multi_shell", [Q], pars | spread(radius=0.1, thickness2=0.3), cutoff=1e-3, rtol=1e-10)


@pytest.mark.parametrize("name", ["cylinder", "core_multi_shell"])
def test_magnetism(name):
    sld = "sld" if name == "cylinder" else "sld1"
    pars = {f"{sld}_M0": 3, f"{sld}_mtheta": 40, f"{sld}_mphi": 25, "sld_solvent_M0": 1, "up_theta": 70, "up_phi": 15}
    pars |= {"up_frac_i": 0.3, "up_frac_f": 0.8, "radius_pd_nsigma": 3} | spread(radius=0.1)
    assert_agrees(name, PIXELS, pars, rtol=1e-10)
    model = nd.sas.load_model(f"sasmodels:{name}", "double")
    sets = [pars, {"up_frac_i": 0.3}]
    ours = model.make_kernel(model.make_input(PIXELS))(sets)
    np.testing.assert_allclose(ours, [theirs(name, PIXELS, each) for each in sets], rtol=1e-10)


def test_orientation_in_our_own_kernels():
    for name, angles in ("cylinder", {}), ("parallelepiped", {"psi": 50, "psi_pd_nsigma": 3} | spread(psi=8)):
        model = nd.sas.load_model(f"sasmodels:{name}", "double")
        pars = {"theta": 35, "phi": 20, "theta_pd_nsigma": 3} | spread(theta=10) | angles
        np.testing.assert_allclose(model.make_kernel(model.make_input(PIXELS))(pars), theirs(name, PIXELS, pars), 1e-10)


def test_default_dispersity_and_smearing_converge_as_for_a_built_in_model():
    pars, curves = {"radius_pd": 0.2, "radius": 40}, []
    for name in "cylinder", "sasmodels:cylinder":
        model = nd.sas.load_model(name, "double")
        curves.append(model.make_kernel(model.make_input([Q[:9]], {"type": "pinhole", "dq": 0.05 * Q[:9]}))(pars))
    np.testing.assert_allclose(*curves, rtol=1e-3)


def test_sasmodels_calculators_accept_it():
    info, pars = core.load_model_info("cylinder@stickyhardsphere+core_multi_shell"), {"A_radius": 30, "B_n": 2}
    ours, reference = nd.sas.build_model(info), core.build_model(info, "double", "dll")
    for data in empty_data1D(Q, resolution=0.05), empty_data2D(np.linspace(-0.1, 0.1, 4), resolution=0.05):
        np.testing.assert_allclose(DirectModel(data, ours)(**pars), DirectModel(data, reference)(**pars), rtol=1e-9)
    ours, reference = (
        call_Fq(build("cylinder").make_kernel([Q]), {"radius_effective_mode": 2} | spread(length=0.2))
        for build in (nd.sas.build_model, lambda name: core.load_model(name, "double", "dll"))
    )
    np.testing.assert_allclose(np.hstack(ours), np.hstack(reference), rtol=1e-10)


def test_a_reparameterised_model():
    rows = [["aspect", "", 3, [0, np.inf], "volume", ""]]
    info = core.reparameterize("cylinder", rows, "diameter = 2 * radius\nlength = aspect * diameter", name="stubby")
    ours = call_kernel(nd.sas.build_model(info).make_kernel([Q]), {"aspect": 4})
    np.testing.assert_allclose(ours, theirs("cylinder", [Q], {"length": 160}), rtol=1e-10)


def test_single_precision():
    assert_agrees("cylinder", [Q], {}, rtol=1e-4, dtype="single")


def test_double_precision_is_emulated_where_it_is_not_native():
    device = nd.Device(profile="portable")
    assert not device.has_native_f64
    assert_agrees("core_multi_shell" if IS_FULL_RUN else "lamellar", [Q], {}, rtol=1e-11, device=device)
    model = nd.sas.load_model("dab", "double", device)
    assert model.dtype == np.float64
    np.testing.assert_allclose(model.make_kernel(model.make_input([Q]))(), theirs("dab", [Q], {}), rtol=1e-13)


def test_python_models_run_on_the_host_and_say_so():
    with pytest.warns(UserWarning, match="broad_peak is written in Python, so sasmodels runs it on the host"):
        model = nd.sas.load_model("sphere+broad_peak", "double")
    pars = {"A_radius": 30, "B_peak_pos": 0.07}
    expected = theirs("sphere+broad_peak", [Q], pars)
    np.testing.assert_allclose(model.make_kernel(model.make_input([Q]))(pars), expected, rtol=1e-9)
    with pytest.warns(UserWarning, match="on the host"):
        assert_agrees("cylinder*broad_peak", [Q], {})


def test_a_fit_takes_the_name():
    intensity = theirs("dab", [Q], {"cor_length": 80, "scale": 1e-3, "background": 0.1})
    result = nd.sas.fit(nd.sas.DataSet(Q, intensity, 0.01 * intensity), "dab")
    assert result.status == "converged" and result.values["cor_length"] == pytest.approx(80, rel=1e-4)


def test_a_name_never_runs_a_file(tmp_path, monkeypatch):
    (tmp_path / "barbel.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SAS_MODELPATH", str(tmp_path))
    with pytest.raises(ValueError, match='did you mean "barbell"'):
        nd.sas.load_model("barbel")
    with pytest.raises(FileNotFoundError):
        nd.sas.load_model("barbell.py")


def test_models_can_be_pickled():
    ours = pickle.loads(pickle.dumps(nd.sas.build_model("cylinder")))
    np.testing.assert_allclose(call_kernel(ours.make_kernel([Q]), {}), theirs("cylinder", [Q], {}), rtol=1e-10)
    table = nd.sas.Table("line", [nd.sas.Parameter("slope", default=2)])
    line = nd.sas.Model("fn Iq(q: real, p: Parameters) -> real { return p.slope * q; }", table, "double")
    for model in line, nd.sas.load_model("sphere+dab", "double"):
        copy = pickle.loads(pickle.dumps(model))
        assert (copy.name, copy.dtype, copy.parameters) == (model.name, model.dtype, model.parameters)
        np.testing.assert_array_equal(*(each.make_kernel(each.make_input([Q]))() for each in (model, copy)))


def test_the_manuals_examples_run():
    names = run_examples("docs/sasmodels.md")
    expected = theirs("core_multi_shell+guinier", [names["q"]], {"A_n": 2, "A_thickness2": 15, "B_rg": 400})
    np.testing.assert_allclose(names["intensity"], expected, rtol=1e-9)


BUMPS_SCRIPT = """
import numpy as np
from bumps.names import FitProblem
from sasmodels.bumps_model import Experiment, Model
from sasmodels.core import load_model
from sasmodels.data import Data1D
from sasmodels.direct_model import Iq

q = np.geomspace(0.004, 0.2, 24)
intensity = Iq("cylinder", q, radius=24, length=300)
model = Model(load_model("cylinder"), radius=20, length=260)
model.radius.range(10, 40)
model.length.range(100, 500)
problem = FitProblem(Experiment(data=Data1D(x=q, y=intensity, dy=0.01 * intensity), model=model))
"""


def test_a_bumps_script_runs_with_one_line_changed(tmp_path):
    script = BUMPS_SCRIPT.replace(
        "from sasmodels.core import load_model", "from ndgpu.sas import build_model as load_model"
    )
    if IS_FULL_RUN:
        (tmp_path / "rods.py").write_text(script)
        command = [sys.executable, "-m", "bumps", "rods.py", "--fit=lm", "--batch", "--parallel=1", "--export=out"]
        subprocess.run(command, cwd=tmp_path, check=True, timeout=900)
        (saved,) = (tmp_path / "out").glob("*.par")
        found = [float(line.split()[-1]) for line in saved.read_text().splitlines()]
        np.testing.assert_allclose(sorted(found), [24, 300], rtol=1e-4)
    with warnings.catch_warnings(action="ignore"):
        from bumps.fitters import fit

        exec(script, names := {})
        result = fit(names["problem"], method="lm")
    np.testing.assert_allclose(sorted(result.x), [24, 300], rtol=1e-4)
