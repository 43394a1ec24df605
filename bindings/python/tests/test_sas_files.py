"""NXcanSAS, 2-D text, SESANS and sasdata's objects, against sasdata's reader."""

import warnings
from pathlib import Path

import h5py
import numpy as np
import pytest
import sasdata
from sasdata.dataloader.loader import Loader
from sasmodels import data as sasmodels_data
from support import IS_FULL_RUN

import ndgpu as nd

EXAMPLES = Path(sasdata.__file__).parent / "example_data"
IMAGES = sorted([*EXAMPLES.glob("2d_data/*"), *EXAMPLES.glob("magnetic_data/*.dat")])
SMALL = EXAMPLES / "2d_data/P123_D2O_30_percent.dat"


def theirs(path):
    with warnings.catch_warnings(action="ignore"):
        return Loader().load(str(path))


@pytest.mark.parametrize("path", [p for p in IMAGES if IS_FULL_RUN or p.stat().st_size < 1.1e6], ids=lambda p: p.name)
def test_an_image_reads_as_sasdata_reads_it(path):
    (ours,), (other,) = nd.sas.load_data(path), theirs(path)
    # sasdata drops a pixel that has any NaN.
    kept = np.isfinite([ours.qx, ours.qy, ours.intensity, ours.intensity if ours.error is None else ours.error]).all(0)
    if path.suffix == ".sans":
        # sasdata divides millimetres by 100 for metres, so its angles are ten times too large.
        most = 4 * np.pi / other.source.wavelength
        other.qx_data, other.qy_data = (most * np.sin(np.arcsin(q / most) / 10) for q in (other.qx_data, other.qy_data))
    if path.name == "BAM_2D.h5":
        # Its intensities are in 1/m, which sasdata leaves as they are.
        other.data, other.err_data = other.data / 100, other.err_data / 100
    for mine, expected in (ours.qx, other.qx_data), (ours.qy, other.qy_data), (ours.intensity, other.data):
        np.testing.assert_allclose(mine[kept], expected, rtol=1e-14, atol=1e-16)
    np.testing.assert_array_equal(ours.active[kept], other.mask)
    if path.name.startswith("S50"):
        # sasdata takes the fourth column for qz, although it is larger than any q.
        np.testing.assert_array_equal(ours.error, np.loadtxt(path, skiprows=1)[:, 3])
    elif ours.error is None or (path.suffix == ".sans" and not ours.error.all()):
        # It makes up errors for a file that has none, or that has a zero among them.
        np.testing.assert_allclose(other.err_data[other.data != 0], np.sqrt(np.abs(other.data[other.data != 0])))
    else:
        np.testing.assert_allclose(ours.error[kept], other.err_data, rtol=1e-14)
    for mine, expected in (ours.dq_par, other.dqx_data), (ours.dq_perp, other.dqy_data):
        assert (mine is None) == (expected is None)
        if mine is not None:
            np.testing.assert_allclose(mine[kept], expected, rtol=1e-12)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("sesans_data/*")), ids=lambda path: path.name)
def test_sesans_reads_as_sasdata_reads_it(path):
    (ours,), (other,) = nd.sas.load_data(path), theirs(path)
    for data in ours, nd.sas.from_sasdata(other):
        columns = [data.length, data.depolarisation, data.error, data.wavelength]
        np.testing.assert_allclose(columns, [other.x, other.y, other.dy, other.source.wavelength], rtol=1e-15)
        assert data.acceptance == other.sample.zacceptance[0]


@pytest.mark.parametrize("path", [SMALL, EXAMPLES / "sesans_data/sphere_isis.ses"], ids=lambda path: path.suffix)
def test_text_as_it_is_really_saved(path, tmp_path):
    text, copy = "\n".join(path.read_text().splitlines()[:30]), tmp_path / "copy"

    def read(contents):
        copy.write_bytes(contents)
        return [value for value in vars(nd.sas.load_data(copy)[0]).values() if isinstance(value, np.ndarray)]

    for contents in text.replace("\n", "\r\n\r\n").encode("utf-8-sig"), text.replace("\n", "\r").encode("utf-16"):
        np.testing.assert_array_equal(read(contents), read(text.encode()))
    with pytest.raises(ValueError, match="line 30 has 3 numbers, but the first row has 4"):
        read(text.rsplit(maxsplit=1)[0].encode())
    with pytest.raises(ValueError, match="must be numbers with decimal points"):
        read(text.replace(".", ",").encode())


def nxcansas(path, **columns):
    with h5py.File(path, "w") as file:
        group = file.create_group("entry/data")
        group.attrs["canSAS_class"] = "SASdata"
        for name, (values, unit) in columns.items():
            group.create_dataset(name, data=values).attrs["units"] = np.bytes_(unit)
    return path


def test_nxcansas_units_slits_masks_and_frames(tmp_path):
    columns = {"Q": ([3, 1, 2, 0], "1/nm"), "I": ([[30, 10, 20, 5], [3, 1, 2, 5]], "1/m"), "dQl": (0.5, "1/nm")}
    with pytest.warns(UserWarning, match="1 points are left out"):
        first, second = nd.sas.load_data(nxcansas(tmp_path / "a.h5", **columns, Mask=([0, 0, 1, 0], "")))
    np.testing.assert_allclose([first.q, first.intensity, first.slit_length], [[0.1, 0.3], [0.1, 0.3], [0.05, 0.05]])
    assert (first.intensity_unit, second.name, second.intensity[1]) == ("1/cm", "entry 2", pytest.approx(0.03))
    bare = nxcansas(tmp_path / "b.h5", Q=([1, 2], ""), I=([4, 3], ""))
    assert nd.sas.load_data(bare, q_unit="1/nm")[0].q.tolist() == [0.1, 0.2]


def test_bad_nxcansas_names_the_cause(tmp_path):
    for columns, message in [
        ({"Q": ([1, 2], ""), "I": ([4, 3], "")}, "Q has no unit; give it as `q_unit`"),
        ({"Q": ([1, 2], "degrees"), "I": ([4, 3], "")}, "not a unit of q"),
        ({"Q": ([1, 2, 3], "1/A"), "I": ([4, 3], "")}, "don't all have the shape"),
        ({"Q": ([1, 2], "1/A")}, "/entry/data: it has no I"),
    ]:
        with pytest.raises(ValueError, match=message):
            nd.sas.load_data(nxcansas(tmp_path / "bad.h5", **columns))
    (tmp_path / "cut.h5").write_bytes((tmp_path / "bad.h5").read_bytes()[:900])
    with pytest.raises(ValueError, match=r"cannot read .*cut.h5.*truncated"):
        nd.sas.load_data(tmp_path / "cut.h5")


def test_sasdatas_objects_fit_as_their_files_do():
    path, options = EXAMPLES / "1d_data/latex_smeared.xml", {"start": {"radius": 2300}, "search": False}
    expected = nd.sas.fit(path, "sphere", dataset="usans", **options)
    assert nd.sas.fit(theirs(path)[1], "sphere", **options).chi2 == pytest.approx(expected.chi2, rel=1e-9)


def test_the_two_meanings_of_a_mask():
    (plain,), inverted = theirs(SMALL), sasmodels_data.load_data(str(SMALL))
    assert nd.sas.from_sasdata(plain).active.all() and nd.sas.from_sasdata(inverted).active.all()
    inverted.mask = np.hypot(inverted.qx_data, inverted.qy_data) < 0.02
    with pytest.raises(ValueError, match="say what true means"):
        nd.sas.from_sasdata(inverted)
    np.testing.assert_array_equal(nd.sas.from_sasdata(inverted, mask="drop").active, ~inverted.mask)
    own = sasmodels_data.empty_data1D([0.1, 0.2, 0.3])
    own.y, own.mask = np.ones(3), np.array([False, True, False])
    assert nd.sas.from_sasdata(own).q.tolist() == [0.1, 0.3]
