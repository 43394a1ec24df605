"""NumPy reads what ndgpu writes, and the other way round. A write that fails leaves the earlier file."""

import io
import pickle

import numpy as np
import pytest
from support import assert_matches

import ndgpu as nd

HOST = np.arange(6.0).reshape(2, 3) / 7


def test_an_open_file_takes_several_arrays():
    stream = io.BytesIO()
    nd.save(stream, nd.asarray(HOST).T)
    np.save(stream, nd.arange(3))
    stream.seek(0)
    assert_matches([nd.load(stream), nd.load(stream)], [HOST.T, np.arange(3)])


@pytest.mark.parametrize("name", ["savez", "savez_compressed"])
def test_an_archive(name, tmp_path):
    getattr(nd, name)(tmp_path / "all", nd.asarray(HOST), count=nd.arange(4).sum(), label="words")
    with np.load(tmp_path / "all.npz") as theirs, nd.load(tmp_path / "all.npz") as ours:
        assert ours.files == list(ours) == theirs.files and "label" in ours and "other" not in ours
        assert_matches([ours["arr_0"], ours["count"]], [HOST, np.array(6)])
        np.testing.assert_array_equal(theirs["arr_0"], HOST, strict=True)
        with pytest.raises(TypeError, match="strings"):
            ours["label"]


def test_nothing_is_unpickled_or_mapped_for_writing(tmp_path):
    np.savez(tmp_path / "objects", x=np.array([None]))
    with nd.load(tmp_path / "objects.npz", allow_pickle=True) as archive, pytest.raises(ValueError, match="Object"):
        archive["x"]
    np.save(tmp_path / "x", HOST)
    assert not nd.load(tmp_path / "x.npy", mmap_mode="r").flags.writeable
    with pytest.raises(ValueError, match="write through"):
        nd.load(tmp_path / "x.npy", mmap_mode="r+")


@pytest.mark.parametrize("name", ["x.csv", "x.csv.gz", "x.csv.bz2", "x.csv.xz"])
def test_a_table_as_text(name, tmp_path):
    nd.savetxt(tmp_path / name, nd.asarray(HOST), delimiter=",", header="a,b,c")
    np.testing.assert_array_equal(np.loadtxt(tmp_path / name, delimiter=","), HOST)
    assert_matches(nd.loadtxt(tmp_path / name, delimiter=",", usecols=(0, 2), unpack=True), HOST.T[::2])


@pytest.mark.parametrize("read", [nd.loadtxt, nd.genfromtxt])
def test_a_table_from_a_spreadsheet(read, tmp_path):
    (path := tmp_path / "x.csv").write_text("1,2 # µm\r\n3,4\r\n", "utf-8-sig")
    assert_matches(read(path, delimiter=","), np.array([[1.0, 2], [3, 4]]))
    path.write_text("1,2 # µm\n", "utf-16")
    assert_matches(read(path, delimiter=",", encoding="utf-16"), np.array([1.0, 2]))


def test_text_in_open_files():
    ours, theirs, x = io.StringIO(), io.StringIO(), nd.asarray(HOST)
    nd.savetxt(ours, (x[0], x[1]), "%.2f")
    np.savetxt(theirs, HOST, "%.2f")
    assert ours.getvalue() == theirs.getvalue()
    assert_matches(nd.genfromtxt(io.StringIO("1,,3"), delimiter=","), np.array([1, np.nan, 3]))
    assert_matches(nd.loadtxt(["1 2", "3 4"], "i4,f4", unpack=True), [np.int32([1, 3]), np.float32([2, 4])])


@pytest.mark.parametrize("options", [{}, {"sep": ","}, {"sep": " ", "format": "%.3f"}])
def test_bare_elements(options, tmp_path):
    host = HOST.astype("f4").T
    nd.asarray(host).tofile(tmp_path / "ours", **options)
    host.tofile(tmp_path / "theirs", **options)
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()
    reading = (tmp_path / "ours", "f4", 4, options.get("sep", ""))
    assert_matches(nd.fromfile(*reading), np.fromfile(*reading))


def test_a_pickle_in_a_file(tmp_path):
    nd.asarray(HOST).dump(tmp_path / "x")
    assert_matches([pickle.loads((tmp_path / "x").read_bytes()), pickle.loads(nd.asarray(HOST).dumps())], [HOST] * 2)


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "x.npz"
    path.write_text("precious")
    with pytest.raises(ValueError, match="inhomogeneous"):
        nd.savez(path, nd.ones(3), [[1], [2, 3]])
    with pytest.raises(ValueError, match="NaN"):
        nd.savetxt(path, nd.asarray([1, np.nan]), "%d")
    assert path.read_text() == "precious" and list(tmp_path.iterdir()) == [path]
