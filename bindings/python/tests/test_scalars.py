"""Where NumPy has a scalar, ndgpu has a value that stays on the device."""

import copy
import math
import numbers
import pickle
import statistics
from collections import OrderedDict, namedtuple
from collections.abc import Iterable, Sized
from dataclasses import make_dataclass
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from support import assert_matches

import ndgpu as nd

SCALARS = """
x.sum(); x[1]; x.mean(dtype="f4"); x.std(dtype="f4"); x.var(dtype="f8"); x.sum(initial=1); xp.ptp(x)
s.real; s.imag; s.astype("f4"); s.copy(); s.T; s.conj(); s.squeeze(); s.reshape(()); s.view("i8"); s[()]; s.round(1)
s.clip(0, 9); xp.real(s); xp.transpose(s); xp.astype(s, "f4"); xp.moveaxis(s, [], []); xp.clip(s, None, None)
copy.copy(s); copy.deepcopy(s); pickle.loads(pickle.dumps(s)); round(s, 1); divmod(s, 4)[0]; abs(s); x @ x
xp.kron(s, s)
xp.flip(z); z + 1; z[()]; xp.round(z, 1); xp.einsum("", z); xp.unstack(x)[1]; next(iter(x)); xp.diag(x).trace()
x.take(1)
xp.inner(x, x); xp.einsum("i,i", x, x, order="C")
xp.linalg.norm(x); xp.searchsorted(x, 1); xp.count_nonzero(x); xp.random.default_rng().integers(1); xp.diff(s, 0)
"""
ARRAYS = """
xp.asarray(s); xp.array(s); xp.copy(s); s[...]; s[None]; s.reshape(1); s.ravel(); s.flatten(); xp.atleast_1d(s)
xp.expand_dims(s, 0); xp.where(True, s, s); xp.broadcast_arrays(s)[0]; z.copy(); z.astype("f4"); xp.tensordot(x, x, 1)
pickle.loads(pickle.dumps(z)); xp.random.default_rng().random(()) * 0 + x; xp.tile(s, ()); xp.roll(s, 1)
"""


def run(source, xp):
    x = xp.arange(4.0)
    names = {"xp": xp, "copy": copy, "pickle": pickle, "x": x, "s": x.sum(), "z": xp.asarray(2.5)}
    return eval(source, names), names


def rows(table):
    return table.replace("; ", "\n").strip().splitlines()


@pytest.mark.parametrize("source", rows(SCALARS))
def test_numpys_scalar_is_a_value(source):
    (expected, _), (ours, names) = run(source, np), run(source, nd)
    assert isinstance(expected, np.generic)
    assert isinstance(ours, nd.Scalar)
    other = ours
    other += 1
    names["x"] += 10
    names["z"] += 10
    assert_matches(ours, expected, 2)
    assert_matches(other, expected + 1, 2)


@pytest.mark.parametrize("source", rows(ARRAYS))
def test_an_array_made_from_a_scalar_is_its_own(source):
    (expected, _), (ours, names) = run(source, np), run(source, nd)
    assert type(ours) is nd.Array
    assert_matches(ours, expected)
    alias = ours
    alias += 1
    assert_matches([ours, names["s"]], [expected + 1, np.float64(6)])


def test_nothing_writes_to_a_scalar():
    total = nd.arange(4.0).sum()
    writes = [
        lambda: total.__setitem__(..., 1),
        lambda: total.fill(1),
        lambda: nd.add(1, 2, out=total),
        lambda: nd.copyto(total, 1),
        lambda: nd.ones(2).sum(out=total),
        lambda: nd.einsum("i->", nd.ones(2), out=total),
        lambda: nd.ElementwiseKernel("x + 1")(x=total, out=total),
    ]
    for write in writes:
        with pytest.raises((TypeError, ValueError)):
            write()
    assert total == 6


def test_a_metropolis_sampler_finds_the_variance():
    nd.random.seed(3)
    x, samples = nd.random.randn(), []
    for _ in range(2000):
        proposal = x
        proposal += nd.random.uniform(-3, 3)
        if nd.random.rand() < nd.exp((x * x - proposal * proposal) / 2):
            x = proposal
        samples.append(float(x))
    assert 0.8 < np.var(samples) < 1.2


def test_a_scalar_serves_as_pythons_number():
    count, mean = (nd.asarray([1, 5, 9]) > 2).sum(), nd.asarray([1.0, 4.0]).mean()
    assert ([7] * count, count * (7,), "ab" * count) == ([7, 7], (7, 7), "abab")
    with pytest.raises(TypeError, match="only an integer can repeat"):
        [7] * mean
    repeated = count
    repeated *= [1]
    assert repeated == [1, 1]
    assert not isinstance(count, Iterable | Sized)
    assert {2: "x"}[count] == "x"
    assert len({count, 2, mean, 2.5, np.float32(2.5)}) == 2
    assert hash(nan := mean * math.nan) == hash(nan)
    assert all(check(x) for check in (nd.isscalar, np.isscalar) for x in (count, mean))
    assert not nd.isscalar(nd.asarray(1))
    assert [isinstance(x, numbers.Integral) for x in (count, mean)] == [True, False]
    assert (math.floor(mean), math.ceil(mean), math.trunc(mean), round(mean), Fraction(count)) == (2, 3, 2, 2, 2)
    assert statistics.fmean([mean, count]) == 2.25
    assert repr([count, mean]) == repr([np.int64(2), np.float64(2.5)])
    with pytest.raises(TypeError, match="unhashable"):
        hash(nd.asarray(1))


def test_a_scalar_stays_on_the_device_until_it_is_read():
    device = nd.Device()
    x = nd.arange(4.0, device=device)
    y = x.astype("f4") * ((x.sum().real + 1).astype("f4").copy() + nd.random.default_rng(device=device).random() * 0)
    x[0] = x[1] + x[2]
    assert device.stats()["submissions"] == 0
    assert_matches([y, x[0]], [np.arange(4, dtype="f4") * 7, np.float64(3)])


@pytest.mark.parametrize(
    "draw",
    [
        "rand()",
        "randn()",
        "random()",
        "uniform(1, 2)",
        "normal()",
        "default_rng().random(dtype='f4')",
        "rand() * 2 - 1",
    ],
)
def test_a_random_number_promotes_as_pythons_float(draw):
    def dtypes(xp):
        r = eval(f"xp.random.{draw}")
        weak = [r, -r, r**2, r.real, 1j * r, copy.copy(r), pickle.loads(pickle.dumps(r))]
        results = [xp.ones(2, dtype) * w for w in [*weak, xp.exp(r)] for dtype in ("f4", "i2", "c8")]
        small = xp.ones(2, "f4")
        results += [xp.where(small > 0, small, r), xp.maximum(small, r), np.ones(2, "f4") * r, xp.asarray(r)]
        return [x.dtype for x in results], xp.result_type(small, r), (r < 9) + (r < 9)

    assert dtypes(nd) == dtypes(np)


def test_a_random_integer_never_wraps():
    assert 2 ** nd.random.randint(100, 101) == 2**100
    assert (nd.ones(2, "i1") * nd.random.randint(5)).dtype == "i1"


@pytest.mark.parametrize("dtype", ["i4", "u1"])
@pytest.mark.parametrize("index", [0, slice(None), [0]])
@pytest.mark.parametrize("value", [np.float64("nan"), np.float32("inf"), np.int64(2**40 + 1), np.float64(-2.7)])
def test_storing_a_scalar_is_checked_as_in_numpy(dtype, index, value):
    expected = np.ones(1, dtype)
    try:
        with np.errstate(invalid="ignore"):
            expected[index] = value
    except (ValueError, OverflowError) as error:
        for given in (value, nd.asarray([value])[0]):
            ours = nd.ones(1, dtype)
            with pytest.raises(type(error)):
                ours[index] = given
            assert_matches(ours, np.ones(1, dtype))
    else:
        ours = nd.ones(1, dtype)
        ours[index] = nd.asarray([value])[0]
        assert_matches(ours, expected)


def test_a_list_of_scalars_is_checked_as_in_numpy():
    for scalar, kind in [(nd.asarray([math.nan])[0], ValueError), (nd.asarray([300])[0], OverflowError)]:
        with pytest.raises(kind):
            nd.array([scalar], "i1")
    with pytest.raises(ValueError, match="NaN"):
        nd.asarray(nd.random.rand() * math.nan, "i4")


@pytest.mark.parametrize(
    "holder", [dict, OrderedDict, SimpleNamespace, namedtuple("N", "a"), make_dataclass("D", ["a"], frozen=True)]
)
def test_a_replay_returns_scalars_to_keep(holder):
    device = nd.Device()
    x = nd.zeros(2, device=device)
    recording = device.capture(lambda: [holder(a=x.sum())])
    history = []
    for _ in range(3):
        x += 1
        history += recording.replay()
    assert history == [holder(a=total) for total in (2, 4, 6)]
    with pytest.raises(TypeError, match="unhashable"):
        hash(device.capture(x.sum).result)


def test_a_replay_checks_a_scalar_that_it_stores():
    device = nd.Device()
    x, counts = nd.ones(2, device=device), nd.zeros(2, "i4", device=device)
    recording = device.capture(lambda: counts.__setitem__(0, x.sum()))
    for bad, kind in [(math.nan, ValueError), (2e9, OverflowError)]:
        x[:] = bad
        recording.replay()
        with pytest.raises(kind):
            counts.tolist()
    x[:] = -1.4
    recording.replay()
    assert counts.tolist() == [-2, 0]


def test_a_capture_refuses_to_accumulate_in_a_scalar():
    device = nd.Device()
    x = nd.arange(4.0, device=device)
    total = x.sum()

    def accumulate():
        nonlocal total
        step = x.sum()
        step += 1
        total += step
        return step

    with pytest.raises(ValueError, match=r"ndgpu\.array\(total\)"):
        device.capture(accumulate)
    total = nd.array(total)
    recording = device.capture(accumulate)
    steps = [recording.replay()]
    x += 1
    steps.append(recording.replay())
    assert (total, steps, recording.result) == (6 + 7 + 7 + 11, [7, 11], 11)


def test_a_scalar_that_the_first_release_pickled_opens():
    # pickle.dumps(ndgpu.arange(4.0).sum(), 0), which holds an array of rank 0.
    stored = (
        b"cndgpu._protocols\nunpickle\np0\n(I1\ncnumpy._core.multiarray\n_reconstruct\np1\n(cnump"
        b"y\nndarray\np2\n(I0\ntp3\nc_codecs\nencode\np4\n(Vb\np5\nVlatin1\np6\ntp7\nRp8\ntp9\nRp10\n(I1\n("
        b"tcnumpy\ndtype\np11\n(Vf8\np12\nI00\nI01\ntp13\nRp14\n(I3\nV<\np15\nNNNI-1\nI-1\nI0\ntp16\nbI00\n"
        b"g4\n(V\\u0000\\u0000\\u0000\\u0000\\u0000\\u0000\x18@\np17\ng6\ntp18\nRp19\ntp20\nbtp21\nRp22\n."
    )
    assert_matches(pickle.loads(stored), np.float64(6))
