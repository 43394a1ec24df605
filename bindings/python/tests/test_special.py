"""`scipy.special`: its accuracy against mpmath, and its special values and keywords against SciPy.

With `-s` it prints the worst errors, which docs/scipy.md records.
"""

import functools
import itertools
import math

import mpmath as mp
import numpy as np
import pytest
import scipy.special
from support import IS_FULL_RUN, assert_matches

import ndgpu as nd
from ndgpu.scipy import special

COUNT = 200 if IS_FULL_RUN else 5
ODDITIES = [0.0, -0.0, 1, -1, 0.5, -0.5, 2, -2, 3, -7.5, 30, math.inf, -math.inf, math.nan]
RANDOM = np.random.default_rng(3)


def evenly(low, high):
    return RANDOM.uniform(low, high, COUNT)


def decades(low, high):
    return 10 ** evenly(low, high)


def whole(low, high):
    return np.floor(evenly(low, high + 1))


def inverse_ndtr(p):
    return (
        mp.findroot(lambda x: mp.log(mp.ncdf(x) / p), scipy.special.ndtri(float(p)))
        if p < 0.5
        else -inverse_ndtr(1 - p)
    )


def lower_gamma(a, x):
    return (
        x**a * mp.exp(-x - mp.loggamma(a + 1)) * mp.hyp1f1(1, a + 1, x, maxterms=10**6)
        if x < a
        else 1 - upper_gamma(a, x)
    )


def upper_gamma(a, x):
    if x < a:
        return 1 - lower_gamma(a, x)
    if a < 100:
        return mp.gammainc(a, x, regularized=True)
    # mpmath's own gives up on some large arguments.
    return (
        x**a
        * mp.exp(-x - mp.loggamma(a))
        * mp.quad(lambda t: mp.exp(a * t - x * mp.expm1(t)), [k / (mp.sqrt(a) + x - a) for k in (0, 1, 3, 10, 30, 100)])
    )


low_order_k = functools.cache(mp.besselk)


def bessel_k(n, x):
    """mpmath's own is slow at high whole orders."""
    values = low_order_k(0, x), low_order_k(1, x)
    for k in range(1, abs(int(n)) + 1):
        values = values[1], values[0] + 2 * k / x * values[1]
    return values[0]


# What a bound counts the ulp of, as a function of the result and the arguments.
def result(y, *_):
    return abs(y)


def envelope(y, *arguments):
    *order, x = arguments
    return max(abs(y), mp.sqrt(2 / (mp.pi * abs(x))) if abs(x) > max([0.5, *map(abs, order)]) else 0)


def by_order(y, n, _):
    return abs(y) * (1 + abs(n) / 16)


def by_logarithm(y, *_):
    return abs(y) * (1 + abs(mp.log(abs(y))) / 8) if y else 0


TINY, VAST = decades(-300, -30), decades(30, 300)
LINE = [evenly(-1, 1), evenly(-7, 7), evenly(-40, 40), decades(-30, 0), decades(0, 30)]
CHANCES = [evenly(0, 1), decades(-5, -1), decades(-37, -5), 1 - decades(-7, -1), 0.5 + decades(-7, -1), TINY]
POSITIVE = [evenly(0, 2), evenly(1, 10), evenly(5, 90), evenly(90, 700), decades(-30, 0)]
GAMMAS = [*LINE[:4], evenly(-180, 180), whole(1, 170), evenly(1.4, 1.5)]
BETAS = [(evenly(0, 9), evenly(0, 9)), (decades(-5, 3), decades(-5, 12)), (evenly(-20, 20), evenly(-20, 20))]
# The sum of the first pair, and the difference of the second, round near a pole.
BETAS += [([-14.428812833028255, -3.9829371889104195], [-4.548126893810522, 86])]
LARGE = decades(1, 6)
INCOMPLETE = [
    (evenly(0, 20), evenly(0, 30)),
    (decades(-12, 0), decades(-3, 1)),
    (decades(-1, 1), decades(-30, 2.5)),
    (LARGE, abs(LARGE + evenly(-8, 8) * np.sqrt(LARGE))),
    (LARGE**0.45, LARGE**0.45 * evenly(0.1, 4)),
]
ORDERS = whole(20, 1000)
ORDERED = [
    (whole(-5, 5), evenly(0, 12)),
    (whole(-30, 30), decades(-5, 3)),
    (whole(0, 3), TINY),
    (ORDERS[: COUNT // 5], (ORDERS * evenly(0.6, 1.3))[: COUNT // 5]),
]

# For each function: its definition, its arguments, its bound in ulp, and what that counts the ulp of.
ACCURACY = {
    "erfc": (mp.erfc, LINE[:4], 6, result),
    "erfcx": (
        lambda x: mp.hyperu(0.5, 0.5, x * x) / mp.sqrt(mp.pi) if x > 9 else mp.erfc(x) * mp.exp(x * x),
        LINE,
        6,
        result,
    ),
    "erfinv": (mp.erfinv, [evenly(-1, 1), *CHANCES], 6, result),
    "erfcinv": (lambda x: -inverse_ndtr(x / 2) / mp.sqrt(2), [evenly(0, 2), *CHANCES], 6, result),
    "ndtr": (mp.ncdf, LINE[:4], 6, result),
    "ndtri": (inverse_ndtr, CHANCES, 6, result),
    "log_ndtr": (
        lambda x: mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x)),
        [*LINE[:4], -decades(0, 9)],
        6,
        result,
    ),
    "gamma": (mp.gamma, GAMMAS, 10, result),
    "digamma": (mp.digamma, [*GAMMAS, LINE[4]], 6, lambda y, x: max(abs(y), 0 if x > 0 else 1 + mp.log(1 - x))),
    "expit": (lambda x: 1 / (1 + mp.exp(-x)), [*LINE[:4], evenly(-700, 0)], 4, result),
    "logit": (lambda x: mp.log(x / (1 - x)), CHANCES, 4, result),
    "log_expit": (lambda x: -mp.log1p(mp.exp(-x)), [*LINE[:4], evenly(-700, 700)], 4, result),
    "rel_entr": (
        lambda x, y: x * mp.log(x / y),
        [(evenly(1, 1.01), evenly(1, 1.01)), (VAST, TINY), BETAS[0]],
        4,
        result,
    ),
    "y0": (lambda x: mp.bessely(0, x), [*POSITIVE, LINE[4]], 6, envelope),
    "y1": (lambda x: mp.bessely(1, x), [*POSITIVE, LINE[4]], 6, envelope),
    "i0": (lambda x: mp.besseli(0, x), [*POSITIVE, LINE[1]], 8, result),
    "i1": (lambda x: mp.besseli(1, x), [*POSITIVE, LINE[1]], 8, result),
    "i0e": (lambda x: mp.besseli(0, x) * mp.exp(-abs(x)), LINE, 8, result),
    "i1e": (lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), LINE, 8, result),
    "k0": (lambda x: low_order_k(0, x), POSITIVE, 6, result),
    "k1": (lambda x: low_order_k(1, x), POSITIVE, 6, result),
    "k0e": (lambda x: low_order_k(0, x) * mp.exp(x), [*POSITIVE, LINE[4]], 6, result),
    "k1e": (lambda x: low_order_k(1, x) * mp.exp(x), [*POSITIVE, LINE[4]], 6, result),
    "beta": (mp.beta, BETAS, 100, by_logarithm),
    "betaln": (lambda a, b: mp.log(abs(mp.beta(a, b))), BETAS, 16, lambda y, *_: max(abs(y), 8)),
    "binom": (
        mp.binomial,
        [BETAS[0], *BETAS[2:], (whole(0, 1000), whole(0, 300)), (evenly(-50, 50), whole(0, 90))],
        100,
        by_logarithm,
    ),
    "gammainc": (lower_gamma, INCOMPLETE, 100, by_logarithm),
    "gammaincc": (upper_gamma, INCOMPLETE, 100, by_logarithm),
    "jv": (mp.besselj, [*ORDERED, (whole(-9, 9), -LINE[4])], 16, lambda y, n, x: by_order(envelope(y, n, x), n, x)),
    "yv": (mp.bessely, ORDERED, 16, lambda y, n, x: by_order(envelope(y, n, x), n, x)),
    "iv": (lambda n, x: mp.besseli(abs(n), x), ORDERED, 16, by_order),
    "ive": (lambda n, x: mp.besseli(abs(n), x) * mp.exp(-abs(x)), [*ORDERED, (whole(0, 9), -LINE[4])], 16, by_order),
    "kv": (bessel_k, ORDERED, 16, by_order),
    "kve": (lambda n, x: bessel_k(n, x) * mp.exp(x), [*ORDERED, (whole(0, 9), LINE[4])], 16, by_order),
}
SINGLES = [name for name, row in ACCURACY.items() if not isinstance(row[1][0], tuple)]
CASES = [(name, "f8") for name in ACCURACY]
CASES += [(name, "f4") for name in (SINGLES if IS_FULL_RUN else ["log_ndtr", "ndtri", "gamma", "y1", "k0"])]


@pytest.mark.parametrize(("name", "dtype"), CASES)
def test_it_is_within_its_bound(name, dtype):
    exact, samples, bound, scale = ACCURACY[name]
    limits = np.finfo(dtype)
    arguments = np.concatenate([np.atleast_2d(sample) for sample in samples], axis=1).astype(dtype)
    arguments = np.ascontiguousarray(arguments[:, abs(arguments[-1]) > limits.tiny])
    found = getattr(special, name)(*map(nd.asarray, arguments)).get()
    assert found.dtype == dtype
    errors = []
    with mp.workprec(130):
        for ours, *point in zip(found.tolist(), *arguments.tolist(), strict=True):
            if name in ("gamma", "digamma") and point[0] < 0 and point[0].is_integer():
                continue
            expected = exact(*map(mp.mpf, point))
            if abs(expected) > float(limits.max):
                assert ours == math.copysign(math.inf, mp.sign(expected)), point
                continue
            # A result that is not normal may be flushed.
            unit = mp.ldexp(float(limits.eps), mp.frexp(scale(expected, *point))[1] - 1)
            unit = unit if abs(expected) > float(limits.tiny) else float(limits.tiny)
            errors.append((math.inf if math.isnan(ours) else float(abs(ours - expected) / unit), point))
    print(f"\n{name} {dtype}: {max(errors)}")
    assert max(errors)[0] <= bound, max(errors)


@pytest.mark.parametrize("name", [*ACCURACY, "erf", "gammaln", "entr", "xlogy", "xlog1py"])
def test_its_special_values_are_scipys(name):
    theirs, is_ordered = getattr(scipy.special, name), name in ("jv", "yv", "iv", "ive", "kv", "kve")
    firsts = [0.0, 1, -1, 2, -3] if is_ordered else ODDITIES
    arguments = np.array(list(itertools.product(*[firsts, ODDITIES][2 - theirs.nin :]))).T.copy()
    if is_ordered or name in ("i0", "i1", "y0", "y1", "beta", "betaln", "binom"):
        # SciPy often has NaN where there is a limit.
        arguments = np.ascontiguousarray(arguments[:, ~np.isinf(arguments).any(0)])
    if name.startswith("beta"):
        # It takes a pole to outweigh a NaN, and gives a sign to a double pole.
        is_pole = (arguments <= 0) & (arguments % 1 == 0)
        arguments = np.ascontiguousarray(arguments[:, ~np.isnan(arguments).any(0) & ~is_pole.all(0)])
    ours = getattr(special, name)(*map(nd.asarray, arguments)).get()
    with np.errstate(all="ignore"):
        is_close = np.isclose(ours, theirs(*arguments), rtol=1e-12, atol=1e-14 * (name == "betaln"), equal_nan=True)
    assert is_close.all(), (arguments.T[~is_close], ours[~is_close], theirs(*arguments)[~is_close])


def test_limits_at_infinity():
    orders, far = nd.asarray([0.0, 1, 4]), nd.asarray([math.inf] * 3)
    for function, limit in (special.jn, 0), (special.yn, 0), (special.iv, math.inf), (special.ive, 0), (special.kn, 0):
        assert function(orders, far).tolist() == [limit] * 3
    assert special.i1(-far).tolist() == [-math.inf] * 3


def test_whole_numbers_are_exact():
    assert special.factorial(nd.arange(-1, 23)).tolist() == [0, *map(math.factorial, range(23))]
    assert_matches(special.factorial([-1, 0, 20], exact=True), np.array([0, 1, math.factorial(20)]))
    with pytest.raises(OverflowError, match="above 20"):
        special.factorial([3, 21], exact=True)
    assert (special.beta(1, 1), special.betaln(1, 1)) == (1, 0)
    pairs = list(itertools.product(range(50), repeat=2))
    assert special.binom(*map(nd.asarray, np.array(pairs, float).T.copy())).tolist() == [math.comb(*it) for it in pairs]


def test_an_order_that_it_cannot_do_is_refused():
    for order in 0.5, 1001, math.nan, [1, 2.5]:
        with pytest.raises(ValueError, match="jv: the order must be a whole number"):
            special.jv(order, nd.ones(2))
    with pytest.raises(TypeError, match="complex"):
        special.gamma(nd.ones(2, "c8"))


def test_dtypes_broadcasting_and_out():
    assert [special.erfc(nd.ones(2, dtype)).dtype for dtype in ("?", "i1", "f2", "f4")] == ["f8", "f8", "f4", "f4"]
    assert special.jv(2, nd.ones(2, "f4")).dtype == "f4"
    assert isinstance(special.psi(1), nd.Scalar)
    out = nd.zeros((2, 3))
    assert special.xlogy([[1], [2]], [1, 2, 3], out) is out
    assert_matches(out, scipy.special.xlogy([[1], [2]], [1, 2, 3]), ulps=4)


def test_it_fuses():
    x = nd.asarray(np.linspace(-3, 3, 100_000, dtype="f4"))
    before = x.device.stats()["dispatches"]
    nd.eval(y := special.ndtri(special.ndtr(2 * x)) / 2)
    assert x.device.stats()["dispatches"] == before + 1
    assert_matches(y[:50_000], x.get()[:50_000], ulps=8, scale=1)


ROWS = np.array([[1, 2, 3], [1000, 1000, -1000], [0, -40, -50], [-math.inf] * 3, [math.inf, 0, 1], [math.nan, 0, 1]])


@pytest.mark.parametrize(
    ("x", "options"),
    [
        (ROWS, {"axis": 1}),
        (ROWS[:3].astype("f4"), {"keepdims": True}),
        (ROWS[:3], {"axis": -1, "b": [1, -2, 0.5]}),
        (ROWS[:3], {"axis": -1, "b": [-3, 1, 0], "return_sign": True}),
        (np.zeros((2, 0)), {"axis": 1}),
        (np.array(3), {}),
    ],
)
def test_logsumexp(x, options):
    assert_matches(special.logsumexp(x, **options), scipy.special.logsumexp(x, **options), ulps=8)


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_softmax(name):
    with np.errstate(all="ignore"):
        for x, axis in (ROWS, 1), (ROWS[:1].astype("f4"), None):
            assert_matches(getattr(special, name)(x, axis), getattr(scipy.special, name)(x, axis), ulps=8, scale=1)
