"""Smearing, distributions and searches under default settings, against plain integrals."""

import json
import subprocess
import sys
import warnings
from functools import partial

import numpy as np
import pytest
from scattering_integrals import cylinders, hard_spheres, pinhole, rule, slit, spheres
from scipy import special, stats
from support import IS_FULL_RUN, ROOT

import ndgpu as nd

Q = np.geomspace(0.003, 0.3, 100)
USANS = np.geomspace(3e-5, 3e-3, 60)
RELEASED = ROOT / "tests/data/scattering-0.1.0"
both_precisions = pytest.mark.parametrize("dtype", ["single", "double"])


def intensity(name, q, pars, resolution=None, dtype="double"):
    model = nd.sas.load_model(name, dtype)
    kernel = model.make_kernel(model.make_input(q if isinstance(q, list) else [q], resolution))
    return np.asarray(kernel({"background": 0} | pars), float)


def assert_within(actual, expected, tolerance):
    worst = np.abs(actual / expected - 1).max()
    print(f"off by {worst:.1e}")
    assert worst <= tolerance


def exact_fit(q, curve, name, error=0.01, **columns):
    options = {key: columns.pop(key) for key in ("start", "fixed", "search") if key in columns}
    return nd.sas.fit(nd.sas.DataSet(q, curve, error * curve, **columns), name, **options)


def sizes(kind, centre, width, panels=300):
    """Points and weights that leave out 1e-16 of the number."""
    shape = {
        "gaussian": stats.norm(centre, width * centre),
        "lognormal": stats.lognorm(width, scale=centre),
        "schulz": stats.gamma(width**-2, scale=centre * width**2),
        "uniform": stats.uniform(centre * (1 - width), 2 * width * centre),
        "rectangle": stats.uniform(centre * (1 - 3**0.5 * width), 12**0.5 * width * centre),
        "boltzmann": stats.laplace(centre, width * centre),
    }[kind]
    points, weights = rule(max(shape.ppf(1e-16), 0), shape.isf(1e-16), panels)
    return points, weights * shape.pdf(points)


@both_precisions
@pytest.mark.parametrize("radius", [200, 500])
def test_a_pinhole_converges(radius, dtype):
    smeared = intensity("sphere", Q, {"radius": radius}, {"type": "pinhole", "dq": 0.05 * Q}, dtype)
    assert_within(smeared, pinhole(partial(spheres, radii=radius), Q, 0.05 * Q), 1e-4)


@both_precisions
@pytest.mark.parametrize("seed", range(60 if IS_FULL_RUN else 6))
def test_smearing_converges_whatever_the_spacing(seed, dtype):
    random = np.random.default_rng(seed)

    def draw(low, high, size=None):
        return np.exp(random.uniform(np.log(low), np.log(high), size))

    radius, fraction = draw(20, 3000), random.uniform(0.3, 0.6)
    q = draw(0.1 / radius, min(300 / radius, 0.5), random.integers(1, 12))
    name, pars, curve = [
        ("sphere", {}, partial(spheres, radii=radius)),
        (
            "sphere@hardsphere",
            {"volfraction": fraction},
            lambda q: fraction * spheres(q, radius) * hard_spheres(q, radius, fraction),
        ),
        ("cylinder", {"length": 4 * radius}, partial(cylinders, radius=radius, length=4 * radius)),
    ][seed % 3]
    if seed % 2:
        length, width = draw(1, 100) / radius, draw(0.01, 2) / radius * (seed % 3 == 0)
        resolution, expected = {"type": "slit", "length": length, "width": width}, slit(curve, q, length, width, 1e-6)
    else:
        dq = q * draw(1e-3, 0.6, len(q))
        resolution, expected = {"type": "pinhole", "dq": dq}, pinhole(curve, q, dq, 1e-6)
    assert_within(intensity(name, q, pars | {"radius": radius}, resolution, dtype), expected, 2e-4)


def test_the_recorded_smeared_cases_are_the_plain_integrals():
    subprocess.run([sys.executable, ROOT / "scripts/scattering_integrals.py", "--check"], check=True)


def test_smeared_fits_give_the_true_radius():
    curve = 0.01 * pinhole(partial(spheres, radii=1000), Q, 0.1 * Q) + 0.001
    assert exact_fit(Q, curve, "sphere", dq=0.1 * Q).values["radius"] == pytest.approx(1000, abs=0.01)
    curve = 0.01 * slit(partial(spheres, radii=5000), USANS, 0.117) + 0.001
    assert exact_fit(USANS, curve, "sphere", slit_length=0.117).values["radius"] == pytest.approx(5000, abs=0.05)


def test_the_intensity_is_smooth_where_the_points_change():
    model, q = nd.sas.load_model("sphere", "double"), Q[::10]
    kernel = model.make_kernel(model.make_input([q], {"type": "pinhole", "dq": 0.05 * q}))
    radii = np.linspace(380, 460, 60)
    rows = np.log([np.asarray(kernel({"radius": radius, "radius_pd": 0.1})) for radius in radii])
    assert np.abs(np.diff(rows, 6, axis=0)).max() < 2e-5


@both_precisions
@pytest.mark.parametrize("kind", ["gaussian", "lognormal", "schulz", "uniform", "rectangle", "boltzmann"])
def test_a_distribution_is_covered(kind, dtype):
    q = np.geomspace(1e-4, 0.5, 25)
    for radius in (20, 200, 2000) if IS_FULL_RUN else (100,):
        for width in 0.02, 0.2, 0.5:
            pars = {"radius": radius, "radius_pd": width, "radius_pd_type": kind}
            expected = spheres(q, *sizes(kind, radius, width, 2000 + 4 * radius if width > 0.1 else 300))
            assert_within(intensity("sphere", q, pars, dtype=dtype), expected, 5e-4)


@pytest.mark.parametrize("kind", ["gaussian", "lognormal", "schulz"])
def test_lengths_and_thicknesses_are_covered(kind):
    q = np.geomspace(1e-3, 0.3, 12)
    lengths, weights = sizes(kind, 60, 0.5, 40)
    rods = sum(weight * length * cylinders(q, 30, length) for length, weight in zip(lengths, weights, strict=True))
    pars = {"radius": 30, "length": 60, "length_pd": 0.5, "length_pd_type": kind}
    assert_within(intensity("cylinder", q, pars, dtype="single"), rods / (weights @ lengths), 5e-4)
    sheets = 2e-4 * np.pi * 25 * lengths * np.sinc(q[:, None] * lengths / 2 / np.pi) ** 2 @ weights / q**2
    pars = {"thickness": 60, "thickness_pd": 0.5, "thickness_pd_type": kind}
    assert_within(intensity("lamellar", q, pars), sheets / weights.sum(), 5e-4)


@pytest.mark.parametrize("width", [5, 40])
def test_a_jitter_is_covered(width):
    qx, qy = np.linspace(0.002, 0.2, 9), np.linspace(0.1, -0.05, 9)
    jitter, weights = rule(-180, 180, 400)
    weights = weights * np.exp(-((jitter / width) ** 2) / 2) * np.abs(np.cos(np.radians(jitter)))
    along = qx[:, None] * np.sin(np.radians(50 + jitter))
    across = 20 * np.sqrt((qx**2 + qy**2)[:, None] - along**2)
    form = 2 * special.j1(across) / across * np.sinc(along * 200 / np.pi)
    expected = 9e-4 * np.pi * 400 * 400 * form**2 @ weights / weights.sum()
    assert_within(intensity("cylinder", [qx, qy], {"theta": 50, "phi": 0, "theta_pd": width}), expected, 5e-4)


def test_a_lognormal_width_is_recovered():
    curve = 0.01 * spheres(Q, *sizes("lognormal", 50, 0.3)) + 0.001
    result = exact_fit(Q, curve, "sphere", start={"radius_pd": 0.1}, fixed={"radius_pd_type": "lognormal"})
    assert (result.values["radius"], result.values["radius_pd"]) == pytest.approx((50, 0.3), rel=1e-4)
    assert_within(intensity("sphere", Q, result.values), curve, 1e-4)


def test_what_is_given_of_a_distribution_is_used():
    q, pars, model = np.array([0.001]), {"radius": 120, "radius_pd": 0.2}, nd.sas.load_model("sphere")
    assert_within(intensity("sphere", q, pars), spheres(q, *sizes("gaussian", 120, 0.2)), 1e-5)
    assert_within(intensity("sphere", q, pars | {"radius_pd_n": 0}), spheres(q, 120), 1e-9)
    # Both: sasmodels' points.
    both = model.weights("radius", pars | {"radius_pd_n": 5, "radius_pd_nsigma": 2})
    np.testing.assert_allclose(both[0], [72, 96, 120, 144, 168])
    # A reach alone: the integral over it.
    radii, weights = rule(72, 168, 4)
    expected = spheres(q, radii, weights * stats.norm(120, 24).pdf(radii))
    assert_within(intensity("sphere", q, pars | {"radius_pd_nsigma": 2}), expected, 1e-5)
    # A count alone: so many points, over all that counts.
    for kind in "gaussian", "lognormal", "schulz":
        counted = pars | {"radius_pd": 0.5, "radius_pd_n": 35, "radius_pd_type": kind}
        assert len(model.weights("radius", counted)[0]) == 35
        assert_within(intensity("sphere", q, counted), spheres(q, *sizes(kind, 120, 0.5)), 1e-3)


def test_a_given_effective_radius_is_used():
    def expected(radius):
        return 0.2 * spheres(Q, 50) * hard_spheres(Q, radius, 0.2)

    assert_within(intensity("sphere@hardsphere", Q, {"radius_effective": 70}), expected(70), 1e-8)
    mixed = intensity("sphere@hardsphere+guinier", Q, {"A_radius_effective": 70, "B_scale": 0})
    assert_within(mixed, expected(70), 1e-8)
    for pars in (
        {"radius_effective": 70, "radius_effective_mode": 1},
        {"radius_effective_mode": 1, "radius_effective": 70},
    ):
        assert_within(intensity("sphere@hardsphere", Q, pars), expected(50), 1e-8)
    for option in {"start": {"radius_effective": 60}}, {"bounds": {"radius_effective": (40, 90)}}:
        data = nd.sas.DataSet(Q, expected(70) + 0.1, 0.01 * expected(70) + 0.001)
        values = nd.sas.fit(data, "sphere@hardsphere", **option, search=False).values
        assert (values["radius_effective"], values["radius_effective_mode"]) == pytest.approx((70, 0), rel=1e-4)


def test_an_impossible_packing_is_refused():
    with pytest.raises(ValueError, match=r"hollows.*packing of 1\.247"):
        intensity("vesicle@hardsphere", Q, {"radius": 500, "thickness": 30, "volfraction": 0.2})
    for name in "hardsphere", "sphere@squarewell":
        with pytest.raises(ValueError, match=r"packing of 1\.200"):
            intensity(name, Q, {"volfraction": 1.2})
    # A fit steps around them.
    truth = {"radius": 300, "thickness": 30, "volfraction": 0.1, "background": 0.01}
    result = exact_fit(Q, intensity("vesicle@hardsphere", Q, truth), "vesicle@hardsphere", fixed=["thickness"])
    assert {name: result.values[name] for name in truth} == pytest.approx(truth, rel=1e-3)


def test_a_files_units_and_relative_columns_reach_the_fit(tmp_path):
    curve = 0.01 * pinhole(partial(spheres, radii=80), Q, 0.1 * Q) + 0.001
    table = np.column_stack([10 * Q, 100 * curve, np.full(100, 2), np.full(100, 0.1)])
    np.savetxt(tmp_path / "a.csv", table, delimiter=",", header="q (1/nm),I (1/m),dI (%),dq/q", comments="")
    for data in tmp_path / "a.csv", nd.sas.DataSet(Q, 100 * curve, 2 * curve, 0.1 * Q, intensity_unit="1/m"):
        result = nd.sas.fit(data, "sphere")
        assert (result.values["radius"], result.values["scale"]) == pytest.approx((80, 0.01), rel=1e-5)
        np.testing.assert_allclose(result.curves[0].error, 0.02 * curve)


def test_default_starts_find_known_sizes():
    curve = 0.01 * spheres(Q, 100) + 0.001
    assert exact_fit(Q, curve, "sphere").values["radius"] == pytest.approx(100, rel=1e-5)
    with pytest.warns(UserWarning, match="false minimum"):
        assert exact_fit(Q, curve, "sphere", search=False).values["radius"] < 90
    with pytest.warns(UserWarning, match="no errors"):
        result = nd.sas.fit(nd.sas.DataSet(Q, cylinders(Q, 20, 400) + 0.001), "cylinder", start={"length": 300})
    assert (result.values["radius"], result.values["length"]) == pytest.approx((20, 400), rel=1e-5)


@pytest.mark.parametrize("kind", ["spheres", "spheres at even q", "smeared spheres", "cylinders"])
def test_seeded_fits_find_the_true_minimum(kind):
    """A fit has found it if its χ² is no higher than that of the true values."""
    q = np.linspace(0.002, 0.3, 150) if "even" in kind else np.geomspace(1e-3, 0.3, 100)
    model = nd.sas.load_model("cylinder", "single") if kind == "cylinders" else "sphere"
    dq, misses = 0.05 * q if "smeared" in kind else None, []
    for seed in range(30 if IS_FULL_RUN or kind == "spheres" else 4):
        random = np.random.default_rng(seed)
        scale, background, radius, thin, length = np.exp(
            random.uniform(np.log([1e-3, 1e-4, 20, 10, 50]), np.log([0.1, 0.1, 2000, 200, 2000]))
        )
        shape = (
            partial(cylinders, radius=thin, length=length) if kind == "cylinders" else partial(spheres, radii=radius)
        )
        truth = scale * (shape(q) if dq is None else pinhole(shape, q, dq)) + background
        noise = random.normal(size=len(q))
        with warnings.catch_warnings(action="ignore"):
            result = nd.sas.fit(nd.sas.DataSet(q, truth * (1 + 0.02 * noise), 0.02 * truth, dq), model)
        if result.chi2 > noise @ noise or result.status != "converged":
            misses.append(seed)
    print(f"misses: {misses}")
    assert len(misses) <= (1 if IS_FULL_RUN else 0)


def test_a_size_that_the_data_cannot_measure_stops():
    q = np.geomspace(0.01, 0.2, 30)
    endless = intensity("fractal", q, {"fractal_dim": 1.8, "cor_length": 1e9, "background": 0.01})
    with pytest.warns(UserWarning, match="cor_length is too large for the data's least q.* 5000"):
        result = exact_fit(q, endless, "fractal", fixed={"fractal_dim": 1.8})
    assert result.status == "at_bound" and result.values["radius"] == pytest.approx(5, rel=0.05)


def test_the_first_releases_files_still_open():
    saved = json.loads((RELEASED / "fit.json").read_text())
    values = {name: parameter["value"] for name, parameter in saved["parameters"].items()}
    for name, settings in saved["dispersity"].items():
        values |= {f"{name}_pd_{setting}": value for setting, value in settings.items()}
    (curve,), name = saved["curves"], f"{RELEASED / 'ball.wgsl'}@hardsphere"
    assert_within(intensity(name, np.array(curve["q"]), values), curve["fit"], 1e-12)

    with pytest.warns(UserWarning, match="not used"):
        data = nd.sas.load_data(RELEASED / "fit.csv")
    assert data[0].intensity.tolist() == curve["intensity"] and data[0].error.tolist() == curve["error"]
    fixed = {"radius_pd_n": 35, "radius_pd_nsigma": 3, "scale": 1}
    again = json.loads(nd.sas.fit(data, name, start={"radius": 55, "radius_pd": 0.1}, fixed=fixed).to_json())
    assert again.keys() == saved.keys() and again["curves"][0].keys() >= curve.keys()
    assert (again["version"], again["dispersity"]) == (saved["version"], saved["dispersity"])
    assert again["chi2"] == pytest.approx(saved["chi2"], rel=1e-6)
