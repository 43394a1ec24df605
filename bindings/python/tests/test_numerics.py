"""Statistics, sets, the calculus of samples, polynomials and NumPy's less common keywords, against NumPy."""

import math
import pickle
import random
import warnings

import numpy as np
import pytest
from support import IS_FULL_RUN, assert_matches

import ndgpu as nd

RNG = np.random.default_rng(5)
SPECIAL = [-np.inf, -2.5, -1, -0.0, 0, 0.5, 1, 3, 1000.25, np.inf, np.nan]
OPERANDS = {
    "v": RNG.normal(size=40),
    "w": RNG.random(40) + 0.1,
    "m": RNG.normal(size=(4, 5)),
    "k": RNG.integers(-9, 9, (4, 5)),
    "z": RNG.normal(size=6) + 1j * RNG.normal(size=6),
    "i": RNG.integers(0, 30, 40),
    "j": RNG.integers(10, 40, 25),
    "s": np.array(SPECIAL),
    "keep": RNG.random((4, 5)) < 0.7,
    "holes": np.where(RNG.random((4, 5)) < 0.2, np.nan, RNG.normal(size=(4, 5))),
}


def run(xp, source, operands):
    *statements, last = source.split("; ")
    names = {"xp": xp, "np": np, "nan": np.nan, "inf": np.inf} | {name: xp.array(x) for name, x in operands.items()}
    exec("\n".join(statements), names)
    return eval(last, names)


def check(source, ulps=64, **operands):
    with warnings.catch_warnings(action="ignore"):
        expected = run(np, source, OPERANDS | operands)
    assert_matches(run(nd, source, OPERANDS | operands), expected, ulps, 1)


def cases(quick, full=""):
    return pytest.mark.parametrize("source", (quick + full * IS_FULL_RUN).replace("\n\n", "\n").strip().splitlines())


@cases(
    """
xp.average(m), xp.average(m, 1, w[:5], True), xp.average(k, (1, 0), abs(k.T), keepdims=True)
xp.cov(m), xp.cov(v), xp.cov(m, rowvar=False, bias=True), xp.corrcoef(v, w), xp.corrcoef(v)
xp.cov(m, fweights=i[:5], aweights=w[:5], ddof=2)
m.mean(1, where=keep), m.var(0, where=keep), xp.nanmean(holes, where=keep), holes.std(1, where=keep[0])
m.max(1, initial=0, where=keep), xp.nanmin(holes, 0, initial=0.5), m[:0].min(0, initial=7), (m > 0).all(1, where=keep)
xp.var(m, 1, ddof=1, mean=m.mean(1, keepdims=True))
xp.isin(i, j), xp.isin(k, [1, -2], invert=True), xp.isin(s, s), xp.isin(i, [])
xp.union1d(i, j), xp.intersect1d(i, j, return_indices=True), xp.setdiff1d(i, j), xp.setxor1d(i, j)
xp.unique(k % 2, True, True, True, axis=1), xp.unique(i.reshape(10, 2, 2) // 20, axis=0)
""",
    """
xp.average(m, 0, returned=True), xp.average(z, weights=w[:6].astype("f4")), xp.average(m.astype("f4"), 0, i[:4])
xp.cov(z, z**2), xp.corrcoef(z, z**2), xp.cov(m, dtype="f4"), xp.cov(m[:1, :1]), xp.cov(m[:0]), xp.cov(v, aweights=w)
k.mean(where=keep), k.var(where=keep), xp.nanstd(holes, 0, where=keep), xp.nanvar(holes, mean=xp.nanmean(holes))
k.min(initial=-20), xp.maximum.reduce(k, initial=5), xp.any(k, 0, where=keep), xp.nanmax(s[-1:], initial=1)
xp.isin(xp.array([2**63, 2**53 + 1, 7], "u8"), xp.array([-(2**63), 2**53, 7] * 3)), xp.isin(z, xp.tile(z[:3], 3))
xp.intersect1d(s, s), xp.setxor1d(s, s), xp.setdiff1d(s, s[:4], True), xp.union1d(k, v), xp.setxor1d(i[:0], j[:0])
xp.intersect1d(i[:0], j), xp.intersect1d([3, 1, 2], [2, 3], True, True)
xp.unique(xp.array([[nan, 1], [0, 1], [nan, 1], [-0.0, 1]]), return_counts=True, axis=0), xp.unique(k[:, :0], axis=0)
""",
)
def test_statistics_and_sets(source):
    check(source)


@cases(
    """
[f(a, b, mode) for f in (xp.convolve, xp.correlate) for a, b in [(v, w[:4]), (w[:4], v)] for mode in ("full", "same")]
xp.convolve(v, w[:35], "valid"), xp.convolve(xp.tile(v, 3), w[:35], "valid"), xp.convolve(v[:9], [inf, 1, 2])
xp.interp(v, xp.sort(v[:9]), w[:9]), xp.interp(s, [0, 1, 3], [1, inf, 2], -1, 9), xp.interp(v, w, v, period=0.7)
xp.gradient(m), xp.gradient(m, 0.5, axis=1, edge_order=2), xp.gradient(v, w.cumsum(), edge_order=2)
xp.trapezoid(m), xp.trapezoid(m, w[:4], axis=0), xp.unwrap(4 * v), xp.unwrap(i, period=6), xp.ediff1d(k, 5, [1, 2])
xp.cross(m[:, :3], m[0, 2:]), xp.cross(m[:2], m[1:], axis=0), xp.matvec(m, v[:5]), xp.vecmat(v[:4], m)
xp.hanning(9), xp.hamming(8), xp.blackman(7), xp.bartlett(6), xp.hanning(1), xp.hamming(-1)
xp.kaiser(9, 14), xp.kaiser(4, -2), xp.kaiser(1, 3), xp.kaiser(0, 3), xp.i0(5 * v), xp.i0(k), xp.i0(0.5)
xp.linspace(0, 1, 5, retstep=True), xp.linspace(v[:3], 2, 4, False, True, axis=1), xp.geomspace(-1, [-8, -1e3], 4)
xp.pad(m, 2, constant_values=((1, 2), (3, 4))), xp.pad(m, (1, 3), "linear_ramp", end_values=(5, -1))
xp.pad(k, 2, "mean", stat_length=2), xp.pad(m, {1: 2}, "maximum"), xp.pad(v[:3], 7, "reflect", reflect_type="odd")
xp.vstack([m, k], dtype="i4", casting="unsafe"), xp.hstack([i, j], dtype="f4"), xp.eye(2, M=3, order="F").ravel("K")
xp.atleast_3d(1, v, m), xp.add(m, 1, order="F").ravel("K"), xp.array([xp.array_equiv(x, k[0]) for x in (k, k[:1], i)])
xp.atleast_1d(1, v), xp.atleast_2d(v, m), xp.angle(z, deg=True)
xp.take(v, 9 * k, mode="wrap"), m.take(k, 1, mode="clip")
""",
    """
xp.correlate(z, z[:3], "full"), xp.correlate(z[:3], z), xp.convolve(i, j), xp.convolve(i > 9, j > 30), xp.convolve(2, 3)
xp.convolve(i.astype("f2"), j[:3].astype("i1")), xp.convolve(xp.tile(i, 3).astype("i1"), i.astype("i1"))
xp.interp(0.5, [0, 1], z[:2]), xp.interp(s, [1], [5]), xp.interp(s, [0, 1, 1, 3], [inf, inf, 0, -inf])
xp.interp([], [1], [1])
xp.gradient(k, w[:4].cumsum(), 2), xp.gradient(z), xp.gradient(v.astype("f4"), 0.1), xp.gradient(s, xp.arange(11))
xp.trapezoid(k, m), xp.trapezoid(z, dx=0.5), xp.trapezoid(v[:1]), xp.unwrap(5 * m, 4, 0), xp.unwrap(i, period=5)
xp.cross(k[:, :2], k[:, 2:4]), xp.cross(k[:, :3], k[:, 3:], axisc=0), xp.vecmat(z[:4], m), xp.ediff1d(v[:0], 1)
xp.logspace(v[:2], 3, 4, base=[2, 3], axis=-1), xp.geomspace(1j, -100, 3), xp.linspace(k[0], 20, 7, dtype="i2")
xp.pad(m, 3, "median"), xp.pad(k, 1, "minimum", stat_length=((1, 2), (9, 3))), xp.pad(k, 2, "linear_ramp")
xp.pad(k, (9, 11), "symmetric", reflect_type="odd"), xp.pad(k[:1], 2, "reflect", reflect_type="odd")
""",
)
def test_samples(source):
    check(source)


def test_long_correlations_are_exact():
    """The ends are halved, and the middle is a matrix product."""
    a, b = RNG.integers(-9, 9, 2300).astype("f4"), RNG.integers(-9, 9, 1501).astype("f4")
    a[1000] = np.nan
    check("xp.correlate(a, b, 'full')", 0, a=a, b=b)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"] if IS_FULL_RUN else ["f8"])
def test_floats_are_taken_apart_exactly(dtype):
    limits = np.finfo(dtype)
    x = np.array([*SPECIAL, limits.max, -limits.tiny, 3 * limits.smallest_subnormal], dtype)
    check("xp.frexp(x), xp.modf(x), xp.spacing(x), xp.heaviside(x, 0.5), xp.nan_to_num(x, nan=2)", 0, x=x)
    check("xp.ldexp(x[:, None], n)", 0, x=x, n=np.array([-(2**40), -1075, -140, -20, -1, 0, 3, 140, 1080, 2**40]))


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u4", "i8", "u8"] if IS_FULL_RUN else ["i1", "i8"])
def test_divisors_and_bits(dtype):
    limits = np.iinfo(dtype)
    x = np.array([0, 1, 12, 18, limits.min, limits.max, limits.max // 3, limits.max // 8 + 1], dtype)
    x = np.concatenate([x, RNG.integers(limits.min, limits.max, 20, dtype) // 6 * 6])
    check("xp.gcd(x, x[:, None]), xp.lcm(x, x[:, None]), xp.bitwise_count(x)", x=x)


@cases(
    """
xp.sinc(s), xp.logaddexp2(s, s[:, None]), xp.float_power(i, 0.5), xp.isposinf(s), xp.isneginf(s), xp.iscomplex(z)
xp.real_if_close(z.real + 1e-15j), xp.real_if_close(z), xp.emath.sqrt(v), xp.emath.sqrt(w)
xp.nan_to_num(s, False, posinf=1); s
xp.gcd.reduce(6 * k, 1), xp.lcm.accumulate(i[:7] + 1), xp.gcd.outer(i[:2], j), np.gcd(i, 6)
a, b = xp.zeros((2, 40)); xp.modf(v, a, b, where=v > 0); np.divmod(a, 0.25, out=(a, None)), b
""",
    """
xp.sinc(i), xp.sinc(z), xp.sinc(v.astype("f2")), xp.isreal(z), xp.isreal(i), xp.nan_to_num(s * (1 + 1j))
xp.nan_to_num(i)
xp.heaviside(k.astype("i1"), 1), xp.ldexp(k, 2), xp.modf(k), xp.float_power(z, 2), xp.logaddexp2(1, 2)
xp.emath.log(k), xp.emath.arccos(v.astype("f4")), xp.emath.logn(2, v), xp.emath.power(i + 1, -2), xp.emath.power(k, 2)
xp.logaddexp2.reduce(m, None, keepdims=True), xp.gcd.reduce(k[:0]), xp.gcd(i, 4, dtype="i4"), xp.rint(i), xp.fabs(k)
""",
)
def test_elementwise(source):
    check(source)


@cases(
    """
xp.polyval(v[:5], m), xp.vander(v[:6], 5), xp.polyadd(v[:2], w[:4]), xp.polyder(v[:5], 2), xp.polyint(v[:3], 2, [1, 2])
xp.polymul([0, 1.0, 2], v[:3]), xp.polydiv([1.0, 3, 5, 3], [1.0, 1]), xp.poly(v[:4])
xp.sort(xp.roots([0, 1, -3, 2, 0]))
xp.polyfit(v, w, 2), xp.polyfit(v, w, 1, w=w, cov=True)
p = xp.poly1d([0, 1.0, 2]); q = (p**2 - 1).deriv() * p + 3; q.c, q(v), (q / p)[1].c, p(p).integ().c
""",
    """
xp.polyval(k[0], k), xp.polyval(m, v[:5]), xp.polyval(z, 2), xp.vander(i[:4], increasing=True), xp.vander(z, 1)
xp.polysub(1, k[0]), xp.polyder(k[0], 7), xp.polydiv(z, k[0, :2]), xp.polydiv([1], [1, 2]), xp.polyint(k[0])
xp.poly([1j, -1j, 2]), xp.poly(z[:2]), xp.poly(m[:2, :2]), xp.roots([0, 0]), xp.roots([2, 0])
xp.polyfit(v[:4], m, 1, full=True)[:4], xp.polyfit(v[:4], m, 1, cov="unscaled"), xp.polyfit(i, w, 0)
""",
)
def test_polynomials(source):
    check(source, 1024)


@pytest.mark.parametrize(
    "source",
    """
xp.average(m, weights=w[:5])
xp.average(m, 0, w[:5])
xp.average(v[:2], weights=[1, -1])
xp.cov(m, aweights=-w[:5])
xp.cov(m, fweights=w[:5])
xp.cov(m[None])
m.max(where=keep)
xp.nanmean(holes, dtype=int)
xp.nanvar(holes, dtype=int)
xp.nanstd(holes, dtype=bool)
xp.convolve(m, v)
xp.correlate(v, [])
xp.convolve(v, v, "most")
xp.interp(v, v, w[:3])
xp.interp(v, [], [])
xp.interp(v, v, w, period=0)
xp.gradient(m, 1, 2, 3)
xp.gradient(v, w[:3])
xp.gradient(v[:2], edge_order=2)
xp.cross(m, m)
xp.matvec(v, v)
xp.ediff1d(i, 0.5)
xp.geomspace(0, 1)
xp.gcd(v, 2)
xp.ldexp(v, v)
xp.heaviside(z, 1)
xp.isposinf(z)
xp.pad(m, 1, "maximum", stat_length=0)
xp.pad(m[:0], 1, "mean")
xp.pad(m, 1, "edge", end_values=1)
xp.unique(m, axis=2)
xp.polyfit(v, w[:3], 1)
xp.polyfit(v, w, -1)
xp.vander(m)
xp.concatenate([i, v], casting="no")
xp.hstack([v], dtype="f4", casting="safe")
""".strip().splitlines(),
)
def test_what_numpy_refuses_is_refused(source):
    kinds = (TypeError, ZeroDivisionError, IndexError, ValueError)
    with pytest.raises(kinds) as refusal:
        run(np, source, OPERANDS)
    with pytest.raises(next(kind for kind in kinds if refusal.errisinstance(kind))):
        np.asarray(run(nd, source, OPERANDS))


def test_a_poor_fit_warns():
    with pytest.warns(RuntimeWarning, match="poorly conditioned"):
        nd.polyfit([1.0, 1.0, 1.0], [1.0, 2.0, 3.0], 1)


def test_composed_ufuncs_pickle_by_name():
    assert pickle.loads(pickle.dumps(nd.gcd)) is nd.gcd


@cases("""
xp.vectorize(lambda a, b=2: np.sin(a) * b + abs(a) ** 2)(m, b=v[:5])
xp.vectorize(lambda a, b: (a // b, a > b, 1.5))(i, 4)
xp.vectorize(otypes="f", excluded={"p"})(lambda x, p: sum(c * x**n for n, c in enumerate(p)))(i, p=[1, 2, 3])
""")
def test_vectorize(source):
    check(source)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x if x > 0 else 0, "`where` in place of `if`"),
        (math.sin, "cannot be traced"),
        (str, "returned a str"),
        (lambda x: x + random.random(), "differs from call to call"),
    ],
)
def test_vectorize_refuses_what_it_cannot_trace(function, message):
    with pytest.raises(TypeError, match=message):
        nd.vectorize(function)(nd.arange(3.0))
