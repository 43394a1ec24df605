"""`ufunc.at`, `reduceat` and `accumulate`, and assignment through repeated indices."""

import numpy as np
import pytest
from support import DTYPES, IS_FULL_RUN, assert_matches

import ndgpu as nd

BINARY = sorted(
    {f.__name__ for name in nd.__all__ if isinstance(f := getattr(np, name, None), np.ufunc) and f.nin == 2}
    & {name for name in nd.__all__ if isinstance(getattr(nd, name), nd.ufunc)}
)
# One case for each way of running: trees, scans, atomics, stores and folds in order.
SAMPLE = [
    ("add", "f8"),
    ("add", "i8"),
    ("subtract", "u1"),
    ("multiply", "f4"),
    ("maximum", "f4"),
    ("bitwise_and", "i4"),
    ("logical_or", "?"),
    ("floor_divide", "i4"),
]
CASES = [(name, dtype) for name in BINARY for dtype in DTYPES] if IS_FULL_RUN else SAMPLE

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def numbers(rng, shape, dtype, name):
    """Small whole numbers, so that sums are exact in any order."""
    if name in ("multiply", "divide", "power", "floor_divide") and np.dtype(dtype).kind != "b":
        return rng.choice([1, 1, 1, 1, 1, 1, 1, 2] if name == "power" else [1, -1], shape).astype(dtype)
    return rng.integers(-3, 4, shape).astype(dtype)


def agree(work, name):
    """`work` gives the same under both, or neither has a loop for its dtypes."""
    try:
        expected = work(np)
    except TypeError:
        with pytest.raises(TypeError):
            work(nd)
        return
    assert_matches(work(nd), expected, ulps=64 * (name in ("hypot", "logaddexp", "arctan2", "power")), scale=1)


def updated(xp, name, target, index, *value):
    target = xp.array(target)
    getattr(xp, name).at(target, index, *value)
    return target


@pytest.mark.parametrize(("name", "dtype"), CASES)
def test_each_method_agrees_with_numpy(name, dtype):
    rng = np.random.default_rng(0)
    x, starts = numbers(rng, 300, dtype, name), [0, 3, 290, 5, 5, 6, 299, 10]
    agree(lambda xp: getattr(xp, name).accumulate(xp.asarray(x)), name)
    agree(lambda xp: getattr(xp, name).reduceat(xp.asarray(x), starts), name)
    # The larger array has no room for private bins.
    for size in (7, 70_000):
        target, index = numbers(rng, size, dtype, name), rng.integers(-7, 7, 300) * (size // 7)
        agree(lambda xp: updated(xp, name, target, index, x), name)  # noqa: B023


INDICES = [
    np.s_[[1, 1, 3]],
    np.s_[:, [[0, 2], [2, -3]]],
    np.s_[[0, 3, 0], ::-2, [1, 2, 1]],
    np.s_[1, [0, 0, 4], None],
    np.s_[np.array([True, False, True, True]), [4, 4, 0]],
    np.s_[..., np.arange(12) % 3],
    np.s_[1:3],
    np.s_[[]],
]


@pytest.mark.parametrize("index", INDICES, ids=str)
def test_any_index_of_any_view(index):
    base = np.arange(4 * 5 * 6.0).reshape(6, 5, 4)
    values = np.random.default_rng(0).integers(1, 9, base.T[::-1, :, ::2][index].shape) * 1.0
    for write in (
        lambda xp, x: xp.add.at(x, index, values),
        lambda xp, x: xp.divide.at(x, index, values),
        lambda _, x: x.__setitem__(index, values),
    ):
        ours, theirs = nd.array(base), base.copy()
        write(nd, ours.T[::-1, :, ::2])
        write(np, theirs.T[::-1, :, ::2])
        assert_matches(ours, theirs)


def test_each_step_is_cast_to_the_target():
    for name, target, value in [
        ("add", np.zeros(2, "u1"), 300),
        ("add", np.zeros(2, "i4"), 1.6),
        ("maximum", np.zeros(2, "i1"), np.array([300, 50, 7])),
        ("add", np.ones(2, "f4"), np.array([-0.5 + 1e-9, -0.5, 1])),
    ]:
        expected = updated(np, name, target, [0, 0, 1], value)
        assert_matches(updated(nd, name, target, [0, 0, 1], value), expected, ulps=1, scale=1)
    assert_matches(updated(nd, "negative", [1.0, 2.0, 3.0], [0, 1, 1]), [-1.0, 2.0, 3.0])


def test_sums_of_integers_carry():
    values, target = np.array([2**32 - 1, 2**32 - 1, -5, 2**62, 2**62]), np.full(70_000, 7)
    assert_matches(updated(nd, "add", target, [3] * 5, values), updated(np, "add", target, [3] * 5, values))


@pytest.mark.parametrize("size", [50, 200_000])
def test_float_sums_are_the_same_on_every_run(size):
    rng = np.random.default_rng(0)
    index, values = rng.integers(0, 50, 100_000) * (size // 50), rng.normal(size=100_000)
    runs = [updated(nd, "add", np.zeros(size), index, values) for _ in range(3)]
    assert_matches(runs[0], updated(np, "add", np.zeros(size), index, values), ulps=100, scale=100)
    assert_matches(runs[1:], [np.asarray(runs[0])] * 2)


def test_untouched_elements_keep_their_bits():
    target = np.array([-0.0, 5e-324, np.nan, -0.0])
    assert (
        np.asarray(updated(nd, "add", target, [3], [0.0])).tobytes() == updated(np, "add", target, [3], [0.0]).tobytes()
    )


@pytest.mark.parametrize("name", ["add", "maximum", "fmin"] if IS_FULL_RUN else ["add"])
@pytest.mark.parametrize("size", [400, 70_000])
def test_special_values_reach_only_their_own_slots(name, size):
    rng = np.random.default_rng(0)
    specials, odds = [np.nan, np.inf, -np.inf, -0.0, 0.0, 1.0], [0.05, 0.05, 0.05, 0.65, 0.1, 0.1]
    target, values = rng.choice(specials, size, p=odds), rng.choice(specials, 900, p=odds)
    index = rng.integers(0, 400, 900) * (size // 400)
    ours, expected = (updated(xp, name, target, index, values) for xp in (nd, np))
    assert_matches(ours, expected)
    if name == "add":
        np.testing.assert_array_equal(np.signbit(np.asarray(ours))[expected == 0], np.signbit(expected[expected == 0]))


def test_operands_may_overlap_the_target():
    x = nd.arange(6)
    nd.add.at(x, x[::-1], x)
    assert_matches(x, np.full(6, 5))
    y = nd.arange(6.0)
    y[[5, 4, 3, 2, 1, 0]] = y
    assert_matches(y, np.arange(6.0)[::-1])


def test_a_failure_leaves_the_target_untouched():
    for size in (4, 70_000):
        x = nd.ones(size, "i8")
        for attempt in (nd.add.at, nd.maximum.at, nd.floor_divide.at, nd.Array.__setitem__):
            with pytest.raises(IndexError, match="out of bounds"):
                attempt(x, nd.asarray([0, size, 1]), nd.asarray([2, 3, 4]))
        with pytest.raises(ValueError, match="negative integer powers"):
            nd.power.at(x, [0, 1], [2, -1])
        assert_matches(x, np.ones(size, "i8"))
    x.device.synchronize()


def test_long_and_overlapping_ranges_along_any_axis():
    x = np.random.default_rng(0).integers(-9, 9, (3, 40_000)) * 1.0
    starts = [0, 39_999, 63, 8193, 64, 4096, 4097]
    for name in ("add", "subtract"):
        assert_matches(getattr(nd, name).reduceat(x, starts, axis=1), getattr(np, name).reduceat(x, starts, axis=1))
    assert_matches(nd.add.reduceat(x.T[::-1], starts), np.add.reduceat(x.T[::-1], starts))
    factors = 1 + x / 1000
    assert_matches(nd.divide.accumulate(factors, axis=-1), np.divide.accumulate(factors, axis=-1))


def test_numpy_hands_its_methods_over():
    x, host = nd.arange(4.0), np.zeros(4)
    np.add.at(x, (slice(1, 3),), 1.0)
    np.add.at(host, nd.asarray([0, 0]), x[2:])
    assert host.tolist() == [6, 0, 0, 0]
    assert_matches(np.maximum.accumulate(x), [0.0, 2.0, 3.0, 3.0])
    assert_matches(np.add.reduceat(x, [0, 2]), [2.0, 6.0])


def test_mistakes_are_named():
    x = nd.ones(3)
    for error, message, attempt in [
        (IndexError, "add.reduceat.*out of bounds", lambda: nd.add.reduceat(x, [0, 3])),
        (IndexError, "out of bounds", lambda: nd.add.reduceat(x, [-1])),
        (TypeError, "own results", lambda: nd.less.accumulate(x)),
        (ValueError, "two operands", lambda: nd.sin.accumulate(x)),
        (ValueError, "takes 2 operands", lambda: nd.add.at(x, [0])),
        (ValueError, "broadcast", lambda: nd.add.at(x, [0, 1], [1, 2, 3])),
        (ValueError, "read-only", lambda: nd.add.at(nd.broadcast_to(x, (2, 3)), [0], 1)),
    ]:
        with pytest.raises(error, match=message):
            attempt()


def test_running_totals_skip_nan():
    x = np.array([[np.nan, 2.0, 3.0], [4.0, np.nan, 0.5]])
    assert_matches((nd.nancumsum(x), nd.nancumprod(x, 1)), (np.nancumsum(x), np.nancumprod(x, 1)))
