"""Sorts, partitions, medians and quantiles, against NumPy's."""

import warnings

import numpy as np
import pytest
from support import assert_matches

import ndgpu as nd

METHODS = [
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
]


def sample(shape, dtype="f8", nans=0.0, seed=0):
    rng = np.random.default_rng(seed)
    x = 20 * rng.normal(size=shape)
    x[rng.random(shape) < nans] = np.nan
    return (abs(x) if np.dtype(dtype).kind == "u" else x).astype(dtype)


def check(name, x, *arguments, ulps=2, **options):
    with warnings.catch_warnings(action="ignore"):
        expected = getattr(np, name)(x, *arguments, **options)
    assert_matches(getattr(nd, name)(nd.asarray(x), *arguments, **options), expected, ulps, scale=20)


def assert_partitions(x, kth, axis=-1):
    on_device, expected = nd.asarray(x), np.sort(x, axis)
    indices = np.asarray(on_device.argpartition(kth, axis))
    assert indices.dtype == np.int64
    np.testing.assert_array_equal(np.sort(indices, axis), np.indices(x.shape)[axis])
    places = np.unique(np.mod(kth, x.shape[axis]))
    for parted in np.asarray(nd.partition(on_device, kth, axis)), np.take_along_axis(x, indices, axis):
        parts = np.split(parted, np.stack([places, places + 1], 1).ravel(), axis)
        np.testing.assert_array_equal(np.concatenate([np.sort(part, axis) for part in parts], axis), expected)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_at_and_between_its_steps(method):
    # Row n has n + 1 numbers.
    x = np.where(np.tri(12, dtype=bool), sample((12, 12)), np.nan)
    check("nanquantile", x, np.arange(121) / 120, 1, method=method)


def test_quantiles_have_numpys_shapes_and_dtypes():
    x = sample((3, 4, 5))
    for axis in None, 1, (-1, 0), ():
        check("percentile", x, [[10, 50, 99.5]], axis, keepdims=axis != 1)
        check("median", x, axis, keepdims=axis == 1)
    check("quantile", x.astype("f4"), 0.3, 0)
    check("quantile", x.astype("f4"), [0.3], 0, ulps=2**30)
    check("quantile", x.astype("i2"), 1)
    check("percentile", x.astype("i2"), 40, method="nearest")
    check("quantile", np.arange(10.0), np.float32(0.1), method="inverted_cdf")
    check("quantile", np.array(3.0), 0.5)
    check("quantile", x[:0], [0.1, 0.2], 1)
    out = nd.zeros((2, 3, 4))
    assert nd.quantile(x, [0.2, 0.7], 2, out) is out
    assert_matches(out, np.quantile(x, [0.2, 0.7], 2), 2)


def test_nans_spoil_a_line_or_are_skipped():
    x = sample((9, 6), nans=0.15)
    x[2] = np.nan
    for prefix in "", "nan":
        check(prefix + "median", x, 1)
        check(prefix + "percentile", x, [0, 35, 100], 1)
        check(prefix + "quantile", x, [0, 0.35, 1], 1, method="inverted_cdf", weights=np.arange(54).reshape(9, 6) + 1)
    check("nanmedian", x[:0], 0)
    check("nanquantile", x[:0], 0.5, 0)
    check("median", np.array([1.7e308, 1.7e308, 0]))


def test_weights():
    x, q = sample((4, 50, 3)), np.arange(21) / 20
    weights = np.random.default_rng(1).integers(0, 3, x.shape)
    for axis, shaped in (None, weights), (1, weights[0, :, 0]), ((1, 0), weights[..., 0].T / 4):
        check("quantile", x, q, axis, method="inverted_cdf", weights=shaped)
    # However the sums round, an element of no weight is never the answer.
    weights = np.pad(np.random.default_rng(2).random(3000), 1000)
    assert nd.quantile(np.arange(5000.0), [0, 1], method="inverted_cdf", weights=weights).tolist() == [1000, 3999]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("nd.quantile(x, 1.5)", ValueError, r"range \[0, 1\]"),
        ("nd.nanpercentile(x, [50, np.nan])", ValueError, r"range \[0, 100\]"),
        ("nd.quantile(x * 1j, 0.5)", TypeError, "must be real"),
        ("nd.quantile(x > 0, 0.5)", TypeError, "between bools"),
        ("nd.quantile(x[:0], 0.5)", IndexError, "no elements"),
        ("nd.quantile(x, 0.5, method='cubic')", ValueError, "hazen"),
        ("nd.quantile(x, 0.5, weights=x)", ValueError, "only inverted_cdf"),
        ("nd.quantile(x, 0.5, method='inverted_cdf', weights=x - 1)", ValueError, "negative"),
        ("nd.quantile(x, 0.5, method='inverted_cdf', weights=x * 0)", ValueError, "all zero"),
        ("nd.quantile(x, 0.5, method='inverted_cdf', weights=x[0])", TypeError, "need an axis"),
        ("nd.quantile(x, 0.5, 0, method='inverted_cdf', weights=x[0])", ValueError, "don't fit"),
        ("nd.partition(x, [0, -4])", ValueError, "kth -4"),
        ("nd.argpartition(x, 0, 2)", np.exceptions.AxisError, "axis 2"),
        ("nd.top_k(x, 4)", ValueError, "4 elements from an axis of 3"),
        ("nd.lexsort([])", TypeError, "at least one key"),
        ("nd.lexsort([x, x.T])", ValueError, "differ in shape"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        eval(call, {"nd": nd, "np": np, "x": nd.arange(6.0).reshape(2, 3)})


def test_partitions():
    x = sample((7, 40), nans=0.1).round()
    assert_partitions(x, 3, 0)
    assert_partitions(x, [-1, 20, 5, 20])
    assert nd.partition(x, 100, None)[100] == np.sort(x, None)[100]
    assert nd.partition(x[:, :0], 0).shape == (7, 0)
    y = nd.asarray(x)
    assert y.partition(9) is None
    assert_matches(y[:, 9], np.sort(x)[:, 9])


def test_long_rows_give_their_ranks_without_a_sort():
    # Each row has its own number of NaNs, and so its own ranks.
    x = sample((3, 9000), nans=np.array([[0], [0.3], [0.999]])).round(1)
    check("nanmedian", x, 1)
    check("nanpercentile", x.T, [0, 35], 0)
    check("median", x, 1)
    assert_partitions(x, [0, 4000, -1])


def test_top_k_is_the_start_of_a_stable_sort():
    x = sample((30, 4)).round(-1)
    for k, mode, sign in (7, "largest", -1), (30, "smallest", 1), (0, "largest", -1):
        indices = np.argsort(sign * x, 0, stable=True)[:k]
        assert_matches(nd.top_k(x, k, 0, mode=mode), (np.take_along_axis(x, indices, 0), indices))


def test_several_keys():
    keys = sample((3, 5, 60), nans=0.1).round(-1)
    check("lexsort", keys)
    check("lexsort", keys, 0)
    check("lexsort", keys[:, 0, 0])
    mixed = [keys[0, 0], keys[1, 0] > 0]
    assert_matches(nd.lexsort(mixed), np.lexsort(mixed))
    check("sort_complex", keys[0])
    check("sort_complex", sample(9, "i2"))
    check("sort_complex", (keys[0] + 1j * keys[1]).astype("c8"))
