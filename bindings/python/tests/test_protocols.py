"""NumPy's protocols, DLPack, pickle, files, text and random numbers."""

import copy
import pickle

import numpy as np
import pytest
from support import DTYPES, assert_matches

import ndgpu as nd

HOST = np.arange(6.0).reshape(2, 3)


def test_numpys_functions_run_on_the_device():
    x = nd.asarray(HOST)
    for function in (np.sum, np.sqrt, np.arctan, np.transpose, np.linalg.norm, np.maximum.reduce, np.zeros_like):
        assert_matches(function(x), function(HOST), 2)
    assert_matches(np.concatenate([HOST, x]), np.concatenate([HOST, HOST]))
    assert_matches(HOST.T @ x, HOST.T @ HOST)
    assert_matches(np.ones(2, like=x), np.ones(2))


def test_a_numpy_array_is_updated_in_place():
    host = HOST.copy()
    alias = host
    host += nd.asarray(HOST)
    assert host is alias
    np.testing.assert_array_equal(host, 2 * HOST)


@pytest.mark.parametrize("dtype", DTYPES)
def test_round_trips_keep_dtype_and_values(dtype, tmp_path):
    host = HOST.astype(dtype).T
    x = nd.asarray(host)
    assert_matches(pickle.loads(pickle.dumps(x)), host)
    assert_matches(nd.from_dlpack(np.from_dlpack(x)), host)
    nd.save(tmp_path / "x", x)
    np.testing.assert_array_equal(np.load(tmp_path / "x.npy"), host, strict=True)
    assert_matches(nd.load(tmp_path / "x.npy"), host)
    assert (repr(x), str(x), x.tolist(), x.tobytes()) == (repr(host), str(host), host.tolist(), host.tobytes())


def test_a_pickle_of_another_format_is_refused():
    rebuild, (version, *contents) = nd.ones(1).__reduce__()
    with pytest.raises(ValueError, match="format 2"):
        rebuild(version + 1, *contents)


def test_copies_are_independent_and_views_are_not():
    x = nd.asarray(HOST)
    copies, view = [copy.copy(x), copy.deepcopy(x), x.copy(), nd.array(x), x.flatten().reshape(2, 3)], x.T
    x += 1
    assert_matches(copies, [HOST] * 5)
    assert_matches(view, HOST.T + 1)
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(x, copy=False)


def test_rank_0_acts_as_a_number():
    third = nd.asarray(1.0, "f4") / 3
    assert f"{third:.3f} {third} {nd.asarray(255):#x}" == f"0.333 {np.float32(1) / 3} 0xff"
    assert (float(third), round(third * 8), complex(third).imag) == (float(np.float32(1) / 3), 3, 0)
    assert "abc"[nd.asarray([5, 9, 1]).argmax()] == "b"
    assert [int(value) for value in nd.arange(3)] == [0, 1, 2]
    assert nd.asarray(HOST).item(1, 2) == nd.asarray(HOST).item(5) == 5.0


def test_random_numbers_are_seeded_and_well_spread():
    nd.random.seed(1)
    first = nd.random.rand(100, 200)
    nd.random.seed(1)
    assert nd.array_equal(first, nd.random.rand(100, 200))
    assert abs(np.asarray(first).mean() - 0.5) < 0.01

    generator = nd.random.default_rng(2)
    normal = np.asarray(generator.normal([0, 10], 2, (10_000, 2)))
    np.testing.assert_allclose([normal.mean(0), normal.std(0)], [[0, 10], [2, 2]], atol=0.1)
    assert set(generator.integers(1, 3, 100, endpoint=True).tolist()) == {1, 2, 3}
    shuffled = generator.permutation(50).tolist()
    assert shuffled != sorted(shuffled) == list(range(50))
    assert nd.array_equal(pickle.loads(pickle.dumps(generator)).random(3), generator.random(3))
