"""A write lands or is refused, and an error loses nothing else."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import ndimage
from support import assert_matches

import ndgpu as nd

HOST = np.arange(9.0).reshape(3, 3)


def test_a_copy_that_was_not_asked_for_is_read_only():
    x = nd.asarray(HOST)
    for unasked in (np.asarray(x), np.ascontiguousarray(x), np.from_dlpack(x), np.asarray(x, x.dtype)):
        with pytest.raises(ValueError, match="read-only"):
            unasked[0] = 1
    with pytest.raises((ValueError, RuntimeError), match="read-only"):
        ndimage.uniform_filter(x, 2, output=nd.zeros((3, 3)))
    asked = [np.array(x), x.get(), x.to_numpy(), nd.asnumpy(x), np.asarray(x, "f4"), np.from_dlpack(x, copy=True)]
    for host in asked:
        np.testing.assert_array_equal(host, HOST)
        host[0] = 7
    assert_matches(x, HOST)


@pytest.mark.parametrize("xp", [np, nd])
def test_a_destination_on_the_host_is_written(xp):
    host, x = np.zeros((3, 3)), nd.asarray(HOST)
    xp.copyto(host, x, where=x > 0)
    xp.fill_diagonal(host, x[0, 1])
    np.testing.assert_array_equal(host, np.where(np.eye(3), 1, HOST))


@pytest.mark.parametrize("value", [7, [1, 2], [[1], [2], [3]], [1, 2, 3, 4]])
def test_fill_diagonal_takes_values_in_turn(value):
    host, x = HOST.copy(), nd.asarray(HOST)
    np.fill_diagonal(host, value)
    nd.fill_diagonal(x, value)
    assert_matches(x, host)


def test_shuffle_writes_wherever_its_argument_is():
    nd.random.seed(1)
    for x in (nd.arange(20, device=nd.Device()), nd.arange(20), np.arange(20), list(range(20))):
        nd.random.shuffle(x)
        order = np.asarray(x).tolist()
        assert order != sorted(order) == list(range(20))


@pytest.mark.parametrize(
    "view",
    ["xp.diag(m)", "m.diagonal(1)", "xp.broadcast_to(m, (3, 3))", "xp.broadcast_to(m, (2, 3, 3))[0].T", "m.imag"],
)
def test_numpys_read_only_views_are_read_only(view):
    for xp in (np, nd):
        m = xp.array(HOST)
        d = eval(view, {"xp": xp, "m": m})
        for write in ("d += 1", "d[0] = 1", "d[[0]] = 1", "d[d > -1] = 1", "d.sort()", "xp.negative(d, out=d)"):
            with pytest.raises(ValueError, match="read-only"):
                exec(write, {"xp": xp, "d": d})
        np.testing.assert_array_equal(m, HOST)
        assert d.copy().flags.writeable


def test_a_snapshot_of_a_mapped_view_is_read_only():
    with pytest.raises(ValueError, match="read-only"):
        nd.GPUView(HOST.copy(), nd.MAP).array()[0] = 1


def test_a_write_through_ravel_lands():
    a = nd.sort(nd.asarray(HOST), axis=0)
    a.ravel()[0] = 9
    assert a[0, 0] == 9


def test_a_failed_write_spares_the_rest_and_can_be_repeated():
    device = nd.Device()
    r, table = nd.arange(6, device=device), nd.ones((4, 2), int, device=device)
    r[:2] = nd.take(r, [0, 99])
    r += 1
    table[2] = nd.histogram(nd.asarray([1, np.nan], device=device), 2)[0]
    assert_matches([r[2:], table[0], table[::3].sum()], [np.arange(3, 7), np.ones(2, int), np.int64(4)])
    for spoilt, kind in [(r, IndexError), (table[:, 0], ValueError)]:
        with pytest.raises(kind):
            spoilt.tolist()
    r[:2] = table[2] = 0
    assert_matches([r, table.sum()], [np.array([0, 0, 3, 4, 5, 6]), np.int64(6)])
    device.synchronize()


@pytest.mark.parametrize(
    "write",
    [
        *("r[[0, 1]] = bad", "r[r < 2] = bad[0]", "r[bad] = 1", "r[r > bad[0]] = 1"),
        *("nd.copyto(r, bad[0], where=r < 2)", "nd.add(r, 1, out=r, where=r > bad[0])"),
    ],
)
def test_a_failure_that_could_land_anywhere_is_raised_at_the_call(write):
    device = nd.Device()
    r = nd.arange(6, device=device)
    with pytest.raises(IndexError):
        exec(write, {"nd": nd, "r": r, "bad": nd.take(r, [0, 99])})
    assert_matches(r, np.arange(6))


@pytest.mark.parametrize(
    ("source", "kind"),
    [("nd.take(x, [9])", IndexError), ("x ** (x - 1)", ValueError), ("nd.nanargmax(x * nd.nan)", ValueError)],
)
def test_an_error_that_nobody_reads_is_raised_by_synchronize(source, kind):
    device = nd.Device()
    eval(source, {"nd": nd, "x": nd.arange(3, device=device)})
    with pytest.raises(kind):
        device.synchronize()
    device.synchronize()


def test_equality_with_any_object_is_elementwise():
    for other in (None, "a", object(), Fraction(1), {}):
        assert_matches([nd.arange(2) == other, other != nd.arange(2)], [np.arange(2) == other, other != np.arange(2)])
    assert None not in nd.ones(2)


def test_errstate_refuses_what_it_cannot_do():
    with pytest.raises(ValueError, match="cannot raise"):
        nd.errstate(divide="raise")
    with nd.errstate(all="ignore"):
        assert nd.ones(1) / 0 == np.float64(1) / 0


def test_matplotlib_sees_columns_as_data_sets():
    from matplotlib.figure import Figure

    host = np.random.default_rng(0).random((100, 3))
    counts, _, _ = Figure().subplots().hist(nd.asarray(host))
    np.testing.assert_array_equal(counts, Figure().subplots().hist(host)[0])
