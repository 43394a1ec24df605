"""Rules for bins, histograms of several coordinates, and `digitize`."""

import numpy as np
import pytest
from support import assert_matches

import ndgpu as nd

RNG = np.random.default_rng(0)
POINTS = RNG.gamma(2.0, size=(2000, 3))


@pytest.mark.parametrize("rule", ["auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt"])
def test_rules(rule):
    x = POINTS[:, 0].copy()
    for data, limits in [(x, None), (x, (1, 30)), (x.astype(int), None), (x[:1], None), (x[:0], None)]:
        expected = np.histogram_bin_edges(data, rule, limits)
        assert_matches(nd.histogram_bin_edges(data, rule, limits), expected)
    assert_matches(nd.histogram(x, rule), np.histogram(x, rule))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_elements_at_and_beside_even_edges(dtype):
    # In the last two ranges, rounding moves the edges by much of a bin.
    step = float(np.finfo(dtype).eps)
    for limits, bins in [((-0.7, 2.3), 300), ((1, 1 + 40 * step), 37), ((1, 1 + 1000 * step), 50)]:
        edges = np.histogram_bin_edges(np.zeros(0, dtype), bins, limits)
        x = np.concatenate([edges, np.nextafter(edges, -9), np.nextafter(edges, 9)])
        assert_matches(nd.histogram(x, bins, limits), np.histogram(x, edges))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2"])
def test_the_ends_of_a_range_widen_the_edges(dtype):
    x = np.linspace(0, 1, 11).astype(dtype)
    for limits in [(np.float64(0), np.float64(1)), np.array([0, 1]), (0, np.float32(1)), (np.uint8(0), 1), (0.0, 1.0)]:
        assert_matches(nd.histogram(x, 10, limits), np.histogram(x, 10, limits), ulps=1)
        assert_matches(nd.histogram_bin_edges(x, 10, limits), np.histogram_bin_edges(x, 10, limits), ulps=1)
    limits = (np.float64(0), np.float64(1))
    assert_matches(nd.histogram(x, "sqrt", limits), np.histogram(x, "sqrt", limits), ulps=1)
    on_device = nd.asarray([0.0, 1.0])
    assert_matches(nd.histogram(x, range=(on_device.min(), on_device.max())), np.histogram(x, range=on_device.get()))


def test_host_data_go_to_the_device_of_their_weights():
    x = np.linspace(0, 1, 11, dtype="f4")
    weights = nd.ones(11, device=nd.Device())
    for limits in [None, (np.float64(0), np.float64(1))]:
        counts, edges = nd.histogram(x, 4, limits, weights=weights)
        assert counts.device == weights.device
        assert_matches((counts, edges), np.histogram(x, 4, limits, weights=np.ones(11)))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bins": [3, [0, 1, 2.5, 4], 5], "range": [(0, 4), None, None], "density": True},
        {"bins": 60, "weights": RNG.integers(0, 9, 2000)},
    ],
    ids=["even", "mixed", "many bins"],
)
def test_histogramdd(options):
    assert_matches(nd.histogramdd(POINTS, **options), np.histogramdd(POINTS, **options), ulps=8)


def test_histogram2d():
    x, y = POINTS[:, 0].copy(), POINTS[:, 1].copy()
    for bins in (4, [2, 5], [0, 1, 3], [[0.5, 2.0], 3]):
        assert_matches(nd.histogram2d(x, y, bins), np.histogram2d(x, y, bins))
    assert_matches(nd.histogramdd([x, y], 3), np.histogramdd([x, y], 3))
    x[:3] = np.nan, np.inf, 3.0
    assert_matches(nd.histogram2d(x, y, range=[(0, 3), (0, 3)]), np.histogram2d(x, y, range=[(0, 3), (0, 3)]))


@pytest.mark.parametrize("right", [False, True])
def test_digitize(right):
    x = np.array([[-np.inf, 0, 0.5, 1], [2, 2.5, 3, np.nan]])
    for edges in ([0.0, 1, 1, 3], [3.0, 1, 1, 0], [1.0, 1], [1.0], []):
        assert_matches(nd.digitize(x, edges, right), np.digitize(x, edges, right))
    assert nd.digitize(1, [0.0, 1.0], right) == np.digitize(1, [0.0, 1.0], right)


def test_mistakes_are_named():
    x = POINTS[:, 0].copy()
    for error, message, attempt in [
        (ValueError, "ascending or descending", lambda: nd.digitize(x, [0.0, 2.0, 1.0])),
        (ValueError, "ascending", lambda: nd.histogram2d(x, x, [0.0, 2.0, 1.0])),
        (ValueError, "same length", lambda: nd.histogram2d(x, x[1:])),
        (ValueError, "2 items for 3", lambda: nd.histogramdd(POINTS, [2, 2])),
        (ValueError, "not finite", lambda: nd.histogram_bin_edges([1.0, np.inf])),
        (ValueError, "not finite", lambda: nd.histogram_bin_edges([1.0, np.nan], "auto")),
        (ValueError, "sturges", lambda: nd.histogram(x, "best")),
        (TypeError, "weighted", lambda: nd.histogram(x, "auto", weights=x)),
        (MemoryError, "", lambda: nd.histogramdd(POINTS, 100_000)),
    ]:
        with pytest.raises(error, match=message or None):
            attempt()
