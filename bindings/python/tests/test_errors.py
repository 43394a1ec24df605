"""Mistakes raise what NumPy raises, and lose nothing."""

import numpy as np
import pytest
from support import assert_matches

import ndgpu as nd

MISTAKES = [
    "x + xp.ones(4)",
    "x.reshape(4, 2)",
    "x.sum(axis=2)",
    "x[2]",
    "x[0, 0, 0]",
    "x[10**30]",
    "x[1.5]",
    "x['a']",
    "x[[0, 2]]",
    "x[xp.asarray([0, -3])].tolist()",
    "x[xp.ones(2)]",
    "x[xp.ones(3, bool)]",
    "x[::0]",
    "x @ x",
    "x & 1",
    "x + object()",
    "bool(x)",
    "float(x)",
    "len(x[0, 0, ...])",
    "x.astype('u1') + 256",
    "x.astype('i8') + 10**40",
    "x[:0].max()",
    "xp.zeros(-1)",
    "xp.zeros(2.5)",
    "xp.zeros(2, 'f3')",
    "xp.asarray([[1], [2, 3]])",
    "xp.add(x, x, out=xp.ones((2, 3), int))",
    "xp.add(x)",
    "xp.concatenate([])",
    "xp.einsum('ij,ij->k', x, x)",
    "xp.einsum('ij,ji', x, x)",
    "xp.broadcast_to(x, (2, 2, 3)).fill(0)",
    "xp.load('no such file.npy')",
    "f'{x:.2f}'",
]


@pytest.mark.parametrize("source", MISTAKES)
def test_a_mistake_raises_numpys_exception(source):
    with pytest.raises(Exception) as theirs:
        eval(source, {"xp": np, "x": np.ones((2, 3))})
    public = next(kind for kind in theirs.type.__mro__ if kind.__module__ in ("builtins", "numpy.exceptions"))
    with pytest.raises(public):
        eval(source, {"xp": nd, "x": nd.ones((2, 3))})


def test_a_bad_index_leaves_the_destination_as_it_was():
    x = nd.arange(4)
    with pytest.raises(IndexError):
        x[nd.asarray([0, 4])] = 9
    assert_matches(x, np.arange(4))


def test_what_is_lacking_points_to_numpy():
    x = nd.eye(2)
    for attempt in (lambda: nd.nditer, lambda: nd.asmatrix):
        with pytest.raises(AttributeError, match=r"numpy\.asarray"):
            attempt()
    for attempt in (lambda: np.is_busday(x), lambda: np.isnat(x), lambda: np.ldexp.reduce(x)):
        with pytest.raises(TypeError, match=r"numpy\.asarray"):
            attempt()


def test_devices_do_not_mix():
    other = nd.Device()
    x = nd.ones(2, device=other)
    assert (x + np.ones(2)).device == other != nd.default_device()
    with pytest.raises(nd.DeviceError, match="different devices"):
        x + nd.ones(2)
    assert_matches(x.to_device(nd.default_device()) + nd.ones(2), np.full(2, 2.0))
    with pytest.raises(ValueError, match="auto"):
        nd.Device("cuda")


def test_a_list_that_contains_itself_is_refused():
    alone, after_array = [], [nd.ones(1)]
    alone += [alone, alone]
    after_array += [after_array, after_array]
    for endless in (alone, after_array):
        for use in (nd.asarray, nd.ones(2).__add__, nd.ones(2).__getitem__):
            with pytest.raises(ValueError, match="contains itself"):
                use(endless)


def test_the_engines_warnings_are_pythons(capfd):
    with pytest.warns(RuntimeWarning, match="no such adapter") as caught:
        nd.Device(name="no such adapter")
    assert caught[0].filename == __file__
    assert capfd.readouterr().err == ""
