"""Making, choosing, editing and restriding give NumPy's results, and its errors."""

# ruff: noqa: E501

import itertools

import numpy as np
import pytest
from support import assert_matches

import ndgpu as nd


def names(xp):
    x = xp.asarray(np.arange(24.0).reshape(2, 3, 4) ** 2 % 11)
    v, i = xp.asarray([3.0, 0, 1, 4, 0, 5]), xp.asarray([2, 0, 1, 2])
    return {"xp": xp, "st": xp.lib.stride_tricks, "x": x, "m": x[1].copy(), "v": v, "i": i}


RESULTS = """
xp.indices((2, 3, 4)), xp.indices((2, 3), 'f4', sparse=True), xp.indices(()), xp.indices((0, 2)), xp.indices([3], sparse=True)
xp.fromfunction(lambda i, j, k: i * k - j, (2, 3), k=3), xp.fromfunction(lambda i: i, (3,), dtype=int)
xp.mgrid[0:3, 1:2:3j], xp.mgrid[:4], xp.mgrid[-1:1:5j], xp.mgrid[0:2, 5:0:-2], xp.ogrid[0:1:0.25, 2:4], xp.mgrid[0:1:1j]
xp.r_[1:4, 0, v], xp.r_[0:1:3j], xp.r_[i.astype('i1'), 3], xp.r_['1,2,0', v, v], xp.r_['0,2', v, v], xp.r_['-1', m, m]
xp.c_[v, v], xp.c_[m, 0:3], xp.c_[1, 2.5], xp.r_['0,3,1', v, v]
xp.block([[m, m], [xp.ones((1, 8))]]), xp.block([1, v]), xp.block(m), xp.block([[[1]], [[2]]])
xp.tri(3), xp.tri(2, 4, 1, int), xp.tri(0), xp.diagflat(m[:2, :2], -1), xp.mask_indices(3, xp.triu, 1)
xp.diag_indices(3, 3), xp.diag_indices_from(m[:, :3]), xp.tril_indices_from(m, 1), xp.triu_indices_from(m, -1)
xp.unravel_index(i * 11, (2, 3, 4)), xp.unravel_index(7, (3, 4), 'F'), xp.unravel_index(x.argmax(), x.shape)
xp.unravel_index([2**40 + 5], (2**21, 2**21)), xp.unravel_index(i.astype('u1'), (1, 300)), xp.unravel_index(i[:0], (0, 2))
xp.ravel_multi_index((i, [[0], [1]]), (3, 2)), xp.ravel_multi_index((i - 1, i), (2, 2), ('wrap', 'clip'), 'F')
xp.ravel_multi_index(xp.asarray([[1, 0], [2, 1]]), (2, 3)), xp.ravel_multi_index([1, 2], (2, 3))
xp.select([v > 3, v > 0], [v, -v], 9), xp.select([v > 3], [v.astype('f4')]), xp.select([i > 1, i < 1], [1, 2.5])
xp.choose(i, [m[0], 7, m[2]]), i.choose(m), xp.choose(i * 2 - 1, m, mode='wrap'), xp.choose(i * 2 - 1, m, mode='clip')
xp.choose(i > 0, (1, i.astype('i2'))), xp.choose(i * 0, [5]), xp.choose(1, [2, 3])
xp.piecewise(v, [v < 1, v > 3], [-1, lambda t, k: t * k, 7], 2), xp.piecewise(v, v > 1, [1]), xp.piecewise(2.0, [False, True], [1, 2])
xp.compress([0, 1], x, 1), x.compress(v > 1), xp.compress([1, 0, 0, 0, 0], m, 0), xp.extract(x > 4, x.T), xp.compress([], v)
xp.delete(x, 1, 1), xp.delete(x, -1), xp.delete(v, [0, 0, -2]), xp.delete(v, v > 1), xp.delete(v, []), xp.delete(m.T, i[:2], 0)
xp.delete(m, slice(1, 3), -1), xp.delete(m, slice(None, None, -5)), xp.delete(v, slice(4, 2)), xp.delete(v, i[0])
xp.insert(v, 2, 9), xp.insert(v, -1, [7, 8]), xp.insert(m, 1, [7, 8, 9], 1), xp.insert(m, [1], [[7], [8], [9]], 1)
xp.insert(m, [1], [7, 8, 9], 1), xp.insert(v, [6, 1, 1, -6], [6, 7, 8, 9]), xp.insert(m, slice(0, 3, 2), -1, 0), xp.insert(v, [], [])
xp.insert(i, i > 1, 7.5), xp.insert(x, 3, 5, -1), xp.insert(v[:0], 0, 1)
xp.resize(v, (3, 5)), xp.resize(m.T, 5), xp.resize(v[:0], (2, 2)), xp.resize(v, (0, 2)), xp.resize(v, ())
xp.trim_zeros(v[1:5]), xp.trim_zeros(v[1:5], 'f'), xp.trim_zeros(v * 0, 'b'), xp.trim_zeros(xp.pad(m, 1)), xp.trim_zeros(xp.pad(m, 1), axis=1)
[xp.rot90(x, k, (2, 0)) for k in range(-1, 4)], [xp.rollaxis(x, a, s) for a in (0, -1) for s in (0, 1, 3, -1)]
xp.dstack([v, v]), xp.dstack([m, x[:1].reshape(3, 4, 1)]), xp.dstack([1, 2]), xp.hsplit(v, 2), xp.hsplit(m, [1]), xp.vsplit(x, 2), xp.dsplit(x, [3])
xp.packbits(x > 3), xp.packbits(x.astype(int), axis=1, bitorder='little'), xp.packbits(m[:, :0] > 0, axis=1), xp.packbits(x.astype('i1').ravel()[3:19] * -64)
[xp.unpackbits(m.astype('u1') * 23, axis=a, count=c, bitorder=o) for a, c, o in [(None, None, 'big'), (0, -3, 'little'), (1, 40, 'big')]]
st.sliding_window_view(x, (2, 2), (1, 2)), st.sliding_window_view(v, (2, 3), (0, 0)), st.sliding_window_view(v[::-1] * 2, 3).sum(-1)
st.sliding_window_view(m + 1, (2, 3)) * 2, st.sliding_window_view(v, 0), st.sliding_window_view(v, 4) @ v[:4]
st.as_strided(v[2:], (3, 2), (-8, 16)), st.as_strided(v, (2, 3)), st.as_strided(v + 1, (4, 3), (8, 8)).max(0), st.as_strided(m.T)
m.T.flat[5], m.T.flat[1::3], m.flat[[[0, -1]]], m.T.flat[m.ravel() > 3], list(m.T.flat)[:3], m.flat[...], m.flat == 3, xp.asarray(m.T.flat)
xp.apply_along_axis(lambda t: xp.outer(t, t[:2]), 1, x), xp.apply_along_axis(xp.sum, 0, v), xp.apply_over_axes(xp.sum, x, (0, -1))
i.byteswap(), i.astype('i2').byteswap(), m.astype('c8').byteswap().view('u4')
xp.ndarray((2, 2), 'f8', m, 16), xp.ndarray(3, 'i2', bytes(range(8)), 2), xp.ndarray((2, 2), buffer=v, strides=(8, 16))
xp.frombuffer(bytes(range(8)), '<u2', 2, 2), xp.fromiter((k * k for k in range(4)), 'f4'), xp.fromstring('1, 2', int, sep=',')
xp.require(m.T, 'f4', 'CW'), xp.asarray_chkfinite([1, 2], 'f4')
"""

WRITES = """
xp.put(m, [0, -1, 0], [7, 8]); m.T.put(i + 3, v); xp.put(v, [9, -9], -1, 'clip'); v.put(8, 2.5, mode='wrap'); v.put([], [])
xp.put(m.T, [-12, -1], [1, 2]); xp.put(m[::2, 1:], i.astype('u1'), 9); xp.put(v, 0, [])
xp.putmask(m, m > 3, [-1, -2, -3, -4, -5]); xp.putmask(x.T, x > 4, 0); xp.putmask(v, v > 1, v * v)
xp.place(m, m > 3, [-1, -2, -3]); xp.place(x.T, x > 4, v); xp.place(v, v > 9, []); xp.place(v, v > 1, 8)
xp.put_along_axis(x, x.argsort(1)[:, :2], -1, 1); xp.put_along_axis(m, i[None], m[:1] + 9, 0); xp.put_along_axis(v, i, 7, None)
m.flat[::5] += 100; x.T.flat[2:9:3] = [1, 2]; v.flat = [1, 2, 3, 4]; m.T.flat[-2] = 7; m.flat[m.ravel() > 99] = v; x.T.flat = v
m.shape = 2, -1; m[1] = 0; x.shape = 24; v = v[::2]; v.shape = 3, 1
m.resize(2, 7, refcheck=False); v.resize((2, 2), refcheck=False); x = x.T.copy('F'); x.resize((5, 5), refcheck=False)
st.as_strided(m, (3,), (40,))[...] = -1; st.sliding_window_view(v, 2, writeable=True)[::2] = 8; xp.rot90(x)[0] = 1
xp.fill_diagonal(x[:, :2, 1:3], [7, 8]); xp.fill_diagonal(m.T[:, :1], -1, True); v[xp.ix_([])] = 0
m.flags.writeable = False; m.setflags(write=True); m += 1
"""

MISTAKES = """
xp.unravel_index(24, x.shape) | xp.unravel_index(i - 1, (3,)) | xp.unravel_index(v, (9,)) | xp.unravel_index([0], (0, 2))
xp.ravel_multi_index((i, i), (3, 2)) | xp.ravel_multi_index((i,), (2,)) | xp.ravel_multi_index((i,), (3, 3))
xp.select([v], [v]) | xp.select([], []) | xp.select([v > 0], [v, v]) | xp.choose(i, [1, 2]) | xp.choose(v, [1, 2])
xp.compress([0, 0, 0, 1], m, 0) | xp.compress(m > 0, m) | xp.piecewise(v, [v > 0], [1, 2, 3])
xp.put(m, [0, 12], 1) | xp.put(m.T, [0, -13], 1) | xp.put(v[:0], 0, 1) | xp.put([1], 0, 1) | xp.put(v, 0, 1, 'loop')
xp.putmask(m, v > 0, 1) | xp.place(v, v > 0, []) | xp.put_along_axis(m, i, 1, 0) | xp.put_along_axis(m, i[None] + 1, 1, 0)
xp.delete(v, 6) | xp.delete(v, [0, 6]) | xp.delete(v, [True]) | xp.delete(v, [1.0, 2.0]) | xp.delete(v, 0, 1) | xp.delete(v, True)
xp.insert(v, 7, 0) | xp.insert(v, [0, 8], 0) | xp.insert(v, [[1]], 0) | xp.insert(m, 0, [1, 2], 0) | xp.resize(v, -1)
xp.block([[1], 2]) | xp.block([(1, 2)]) | xp.block([]) | xp.r_[v, '0'] | xp.r_['a', v] | xp.indices((-1,))
xp.rot90(v) | xp.rot90(m, 1, (0, 0)) | xp.rollaxis(m, 0, 3) | xp.vsplit(v, 2) | xp.dsplit(m, 2) | xp.diag_indices_from(m)
xp.packbits(v) | xp.unpackbits(i) | xp.unpackbits(i.astype('u1'), count=-33) | xp.trim_zeros(v, 'x')
st.sliding_window_view(v, 7) | st.sliding_window_view(m, 2) | st.sliding_window_view(v, 1).fill(0)
m.flat[12] | m.flat[0, 0] | setattr(m.T, 'shape', 12) | setattr(m, 'shape', 5) | m[:, ::2].resize(3)
m.setflags(write=False) or m[0].fill(0) | xp.ndarray(7, buffer=v) | xp.asarray_chkfinite([xp.inf])
"""


@pytest.mark.parametrize("source", RESULTS.strip().splitlines())
def test_a_result_is_numpys(source):
    assert_matches(eval(source, names(nd)), eval(source, names(np)))


@pytest.mark.parametrize("source", WRITES.strip().splitlines())
def test_a_write_is_numpys(source):
    ours, theirs = names(nd), names(np)
    exec(source, ours)
    exec(source, theirs)
    assert_matches([ours[name] for name in "xmv"], [theirs[name] for name in "xmv"])


@pytest.mark.parametrize("source", " | ".join(MISTAKES.strip().splitlines()).split(" | "))
def test_a_mistake_raises_numpys_exception_and_writes_nothing(source):
    with pytest.raises(Exception) as theirs:
        eval(source, names(np))
    ours = names(nd)
    with pytest.raises(theirs.type):
        eval(source, ours)
    assert_matches([ours[name] for name in "xmv"], [names(np)[name] for name in "xmv"])


@pytest.mark.parametrize("name", ["tril_indices", "triu_indices"])
def test_every_small_triangle_and_some_long_ones(name):
    small = itertools.product((0, 1, 4), range(-5, 6), (0, 1, 3, 6))
    for n, k, m in [*small, (700, 3, 500), (3, 99_998, 100_000), (100_000, -99_998, 3)]:
        assert_matches(getattr(nd, name)(n, k, m), getattr(np, name)(n, k, m))


def test_strides_cannot_leave_the_storage():
    x = nd.arange(6.0)
    for shape, strides in [((7,), (8,)), ((2,), (-8,)), ((2,), (4,)), ((2, 2), (8,)), ((2,), (2**62,))]:
        with pytest.raises(ValueError, match="as_strided"):
            nd.lib.stride_tricks.as_strided(x, shape, strides)
    with pytest.raises(ValueError, match="elements repeat"):
        nd.lib.stride_tricks.as_strided(x, (3, 3), (8, 8)).fill(0)


def test_numpys_functions_reach_ours_and_write_to_the_host():
    host, x = np.zeros(4), nd.arange(4.0)
    np.put(host, nd.asarray([0]), 5)
    np.putmask(host, x > 2, x)
    assert host.tolist() == [5, 0, 0, 3]
    assert_matches(np.lib.stride_tricks.sliding_window_view(x, 3), [np.arange(3.0), np.arange(1.0, 4)])
    assert_matches(np.block([x, 1]), np.array([0.0, 1, 2, 3, 1]))


ANSWERS = """
xp.shares_memory(v[::2], v[1::2]), xp.shares_memory(v[::2], v[3::-3]), xp.shares_memory(m[:, 0], m.ravel()[1::5]), xp.shares_memory(v, m)
xp.isfortran(m.T), xp.isfortran(v), m.T.flags['F'], m.flags.forc, xp.iterable(v), xp.iterable(v[0]), xp.ndarray((2, 3), order='F').strides
xp.array2string(m, precision=1, separator=','), xp.array_repr(v / 3, precision=2), xp.array_str(i), xp.binary_repr(i[0], 4)
xp.format_float_positional(v.astype('f4')[2] / 3), xp.format_float_scientific(v[0], 2), xp.base_repr(35, 36)
xp.common_type(i, v.astype('f4')), xp.min_scalar_type(i[0]), xp.min_scalar_type(v), xp.mintypecode([v, 'F'])
[(index, float(value)) for index, value in xp.ndenumerate(m.T)], list(xp.ndindex(2, 1)), len(m.flat)
(b := xp.broadcast(m[:2, :1], i)).shape, b.size, b.numiter, [(float(p), int(q)) for p, q in b], b.index
"""


@pytest.mark.parametrize("source", ANSWERS.strip().splitlines())
def test_an_answer_on_the_host_is_numpys(source):
    assert eval(source, names(nd)) == eval(source, names(np))


def test_numpys_own_as_strided_sees_our_strides():
    def windows(x):
        return np.lib.stride_tricks.as_strided(x, (x.shape[0] - 1, 2, x.shape[1]), (x.strides[0], *x.strides))

    for view in ("m[:, 1:]", "m[::-1, ::2]", "xp.broadcast_to(v, (3, 6))"):
        np.testing.assert_array_equal(windows(eval(view, names(nd))), windows(eval(view, names(np))))
    assert np.asarray(nd.zeros((100, 100))[:, 0]).flags.c_contiguous


def test_a_class_may_offer_one_of_our_arrays():
    class Samples:
        def __array__(self, dtype=None, copy=None):
            return nd.arange(3, dtype=dtype)

    assert_matches([nd.asarray(Samples(), "f4"), nd.bincount(Samples())], [np.arange(3, dtype="f4"), np.ones(3, int)])


def test_the_type_serves_in_annotations():
    assert nd.typing.NDArray[nd.float32].__origin__ is nd.ndarray


def test_assertions_take_our_arrays():
    x = nd.arange(3.0)
    nd.testing.assert_equal({"x": [x, x[1]]}, {"x": [np.arange(3.0), 1]})
    with pytest.raises(AssertionError, match="Mismatched elements: 1 / 3"):
        nd.testing.assert_allclose(x, [0, 1, 2.1])


def test_what_stays_out_says_so():
    for host, kind in [(["a"], "strings"), (np.zeros(1, "M8[s]"), "dates"), ([None], "objects")]:
        with pytest.raises(TypeError, match=f"{kind}.* stay on the host"):
            nd.asarray(host)
    for host, kind in [(np.zeros(1, "f4,i4"), "records"), (np.ma.zeros(1), "masked arrays")]:
        with pytest.raises(TypeError, match=f"{kind} stay on the host"):
            nd.asarray(host)
    for name in ("str_", "datetime64", "object_", "recarray", "ma"):
        with pytest.raises(AttributeError, match="stay on the host"):
            getattr(nd, name)
    with pytest.raises(ValueError, match="cannot raise"):
        nd.seterr(all="raise")
    with pytest.raises(AttributeError, match="scalar"):
        nd.ones(1).sum().shape = 1
