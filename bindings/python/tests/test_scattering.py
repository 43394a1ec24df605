"""Scattering models, as Python's arguments reach them."""

import json

import numpy as np
import pytest
from support import ROOT, run_examples

import ndgpu as nd

CASES = {case["name"]: case for case in json.loads((ROOT / "tests/data/scattering-cases.json").read_text())}


def kernel_for(name, q, dtype="single", **options):
    model = nd.sas.load_model(name, dtype)
    return model.make_kernel(model.make_input(q, **options))


@pytest.mark.parametrize("name", ["sphere@hardsphere/pinhole", "sphere/slit-with-width", "cylinder/2d-pinhole-high"])
def test_each_resolution_agrees_with_its_record(name):
    case = CASES[name]
    q = [case[axis] for axis in ("q", "qx", "qy") if axis in case]
    intensity = kernel_for(case["model"], q, resolution=case["resolution"])(case["pars"], cutoff=case["cutoff"])
    assert isinstance(intensity, nd.Array) and intensity.dtype == np.float32
    np.testing.assert_allclose(np.asarray(intensity), case["intensity"], rtol=1e-3)


def test_the_manuals_examples_run():
    names = run_examples("docs/scattering.md") | run_examples("docs/scattering-models.md")
    np.testing.assert_allclose(np.asarray(names["rows"])[1], np.asarray(names["intensity"]), rtol=1e-5)
    np.testing.assert_allclose(np.asarray(names["half"]), [0.5], rtol=1e-6)


def test_images_masks_and_numpy_values_convert():
    qx, qy = np.meshgrid(np.linspace(-0.1, 0.1, 5, dtype="f4"), np.linspace(0, 0.1, 4))
    mask = (qx > 0).T
    given = {"radius": (np.array([30, 60]), np.array([3.0, 1.0])), "sld": np.float32(2)}
    masked = kernel_for("sphere", [nd.asarray(qx.T), qy.T], mask=mask)(given)
    flat = kernel_for("sphere", [np.hypot(qx, qy).T[mask]])(given)
    np.testing.assert_allclose(np.asarray(masked), np.asarray(flat), rtol=1e-6)
    np.testing.assert_array_equal(nd.sas.load_model("sphere").weights("radius", given), [[30, 60], [0.75, 0.25]])


def test_a_model_describes_itself():
    model = nd.sas.load_model("cylinder@hardsphere", np.float32)
    assert model.parameters["length"][:5] == ("length", "Ang", 400, (0, np.inf), "volume")
    assert "2: equivalent volume sphere" in model.parameters["radius_effective_mode"].description
    assert (model.name, model.dtype, model.device) == ("cylinder@hardsphere", np.float32, nd.default_device())
    assert model.device in nd.sas.environment().devices and nd.sas.get_warp() > 0


def test_double_falls_back_with_a_warning():
    portable = nd.Device(profile="portable")
    with pytest.warns(RuntimeWarning, match="falls back to float32") as caught:
        assert nd.sas.load_model("sphere", "d", portable).dtype == np.float32
    assert caught[0].filename == __file__ and not nd.sas.has_double(portable)


def test_programs_and_files_make_models(tmp_path):
    source, environment = nd.sas.built_in_models()["power_law"], nd.sas.environment()
    program = environment.compile_program("mine", source, "f")
    assert program == environment.compile_program("mine", source) != nd.sas.compile_model(nd.default_device(), source)
    assert environment.release_program("mine") == 1
    (tmp_path / "mine.wgsl").write_text(source)
    for model in (nd.sas.Model.from_program(program), nd.sas.load_model(tmp_path / "mine.wgsl")):
        with model.make_kernel(model.make_input([[0.5]])) as kernel:
            assert kernel({"background": 0}).tolist() == [16]
        with pytest.raises(RuntimeError, match="released"):
            kernel()


@pytest.mark.parametrize(
    ("kind", "message", "mistake"),
    [
        (ValueError, 'did you mean "radius"', lambda: kernel_for("sphere", [[0.1]])({"raduis": 1})),
        (TypeError, "radius must be a number", lambda: kernel_for("sphere", [[0.1]])({"radius": None})),
        (ValueError, "not q alone", lambda: kernel_for("sphere", [0.1, 0.2])),
        (TypeError, "complex", lambda: kernel_for("sphere", [[0.1j]])),
        (TypeError, "bool", lambda: kernel_for("sphere", [[0.1, 0.2]], mask=[0, 1])),
        (ValueError, "unknown precision", lambda: kernel_for("sphere", [[0.1]], np.float16)),
        (ValueError, "one of pinhole", lambda: kernel_for("sphere", [[0.1]], resolution={"dq": 1})),
        (ValueError, "needs 'length'", lambda: kernel_for("sphere", [[0.1]], resolution={"type": "slit"})),
        (ValueError, "no 'dx'", lambda: kernel_for("sphere", [[0.1]], resolution={"type": "pinhole", "dx": 1})),
        (TypeError, '"type": "pinhole"', lambda: kernel_for("sphere", [[0.1]], resolution=0.05)),
        (TypeError, '"5%"', lambda: nd.sas.fit(nd.sas.DataSet([1], [1]), "sphere", resolution=0.05)),
        (TypeError, "in `bounds`", lambda: nd.sas.fit([], "sphere", start={"radius": (10, 90)})),
        (TypeError, "as .low, high.", lambda: nd.sas.fit([], "sphere", bounds={"radius": 90})),
        (TypeError, "DataSet.q, intensity", lambda: nd.sas.fit((np.ones(3), np.ones(3)), "sphere")),
        (TypeError, r"model.make_input\(\[q\]\)", lambda: nd.sas.load_model("sphere").make_kernel([[0.1]])),
        (ValueError, '"teapot"', lambda: nd.sas.load_model("teapot")),
        (ValueError, 'did you mean "cylinder"', lambda: nd.sas.load_model("cilinder")),
        (nd.ShaderError, "line 2", lambda: nd.sas.Model("fn Iq(q: real) {\n? }", nd.sas.Table())),
    ],
)
def test_mistakes_name_their_cause(kind, message, mistake):
    with pytest.raises(kind, match=message):
        mistake()


def test_a_detectors_grids_must_have_one_shape():
    qx = np.linspace(0.01, 0.1, 12).reshape(3, 4)
    with pytest.raises(ValueError, match="one shape"):
        kernel_for("sphere", [qx, qx], mask=(qx > 0.05).T)
