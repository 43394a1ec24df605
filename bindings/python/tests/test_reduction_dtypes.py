"""`out` and `dtype` decide what a reduction computes in, as in NumPy."""

import warnings

import numpy as np
import pytest
from support import assert_matches

import ndgpu as nd

# Each column overflows its own dtype, or loses digits in it.
COLUMNS = {
    "f2": np.full((300, 2), 500) + np.arange(300)[:, None] % 2 * 100,
    "f4": np.array([[1e8, 3e38], [1, 3e38], [-1e8, 3e38]]),
    "i1": np.array([[100, -100], [100, 120], [-90, 120]]),
    "c8": np.array([[1j, 3e38], [-1j, 3e38]]),
}
WIDER = {"f2": "f4", "f4": "f8", "i1": "f8", "c8": "c16"}


@pytest.mark.parametrize("dtype", COLUMNS)
@pytest.mark.parametrize("name", ["sum", "nansum", "mean", "nanmean", "cumsum", "ptp", "max", "add.reduce"])
def test_a_wide_out_is_computed_in(name, dtype):
    host = COLUMNS[dtype].astype(dtype)
    expected = eval(f"np.{name}")(host.astype(WIDER[dtype]), axis=0)
    out = nd.zeros(expected.shape, WIDER[dtype])
    assert eval(f"nd.{name}")(nd.asarray(host), axis=0, out=out) is out
    assert_matches(out, expected, 4)


@pytest.mark.parametrize(
    "source",
    [
        "xp.asarray([1j, -1j], 'c8').std(dtype='f8'), xp.nanvar(xp.asarray([2j, -2j]), dtype='f4')",
        "xp.asarray([1j, 3j], 'c8').var(dtype='c16'), xp.asarray([1j, 3j], 'c8').mean(dtype='c16')",
        "xp.asarray([1, 2, 9]).var(dtype='f4'), xp.asarray([1, 2, 9]).std(dtype='i4'), xp.arange(4).mean(dtype='i4')",
        "xp.asarray([6e4, -6e4], 'f2').var(dtype='f8'), xp.asarray([1.9, 1.9, 0.9]).mean(dtype=int)",
        "xp.asarray([0.6] * 3).sum(out=xp.zeros((), int)), xp.asarray([0.6] * 3).cumsum(out=xp.zeros(3, int))",
        "xp.asarray([200, 200], 'u1').sum(out=xp.zeros((), 'u1')), xp.full(4, 200, 'f2').prod(out=xp.zeros((), 'f4'))",
        "xp.asarray([2**30, 2**30], 'i8').sum(out=xp.zeros((), 'i4')), xp.full((2, 2), 6e4, 'f2').trace(dtype='f4')",
        "xp.linspace(np.float32(0), 1, 5), xp.linspace(xp.ones(2, 'f4')[0], xp.ones(2, 'f4').sum(), 3)",
        "xp.linspace(np.int8(0), 1, 3), xp.linspace(np.float32(0), 1j, 3), xp.logspace(np.float32(0), 2, 3)",
    ],
)
def test_dtypes_follow_numpy(source):
    with warnings.catch_warnings(action="ignore"):
        expected = eval(source, {"xp": np, "np": np})
    assert_matches(eval(source, {"xp": nd, "np": np}), expected, 2)
