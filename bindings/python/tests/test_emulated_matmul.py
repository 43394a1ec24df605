"""Products of emulated float64 against exact integer arithmetic. Each element must keep a native product's bound."""

import numpy as np
import pytest

import ndgpu as nd

# The tiniest float64 is 2**-PLACES.
PLACES = 1074
SHRUNK = {"max_binding_size": 4096, "max_bindings": 6, "max_workgroups": 2, "max_loop_iterations": 20}


@pytest.fixture(scope="module")
def device():
    return nd.Device(profile="portable")


@pytest.fixture(scope="module")
def shrunk():
    return nd.Device(profile="portable", limits=SHRUNK)


@np.vectorize(otypes=[object])
def whole(x):
    numerator, denominator = float(x).as_integer_ratio()
    return (numerator << PLACES) // denominator


def in_slices(device, work):
    timings = device.time_kernels(lambda: np.asarray(work()))
    assert any(kernel["name"].startswith("contraction") for kernel in timings.kernels)
    return timings.result


def product(device, a, b):
    return in_slices(device, lambda: nd.asarray(a, device=device) @ nd.asarray(b, device=device))


def assert_bounded(found, a, b, units=None):
    """Each error is at most `units` (or k) times 2**-53 of the sum of its terms' magnitudes, and their underflow."""
    a, b, depth = whole(a), whole(b), a.shape[-1]
    error = abs((whole(found) << PLACES) - a @ b)
    assert (error <= ((units or depth) * (abs(a) @ abs(b)) >> 53) + (depth << PLACES - 1)).all()


def scaled(rng, shape, scales_shape, places):
    return np.ldexp(rng.normal(size=shape), rng.integers(-places, places, scales_shape))


def operands(kind, rows=33, columns=35, depth=42):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(rows, depth)), rng.normal(size=(depth, columns))
    steps = np.ldexp(1.0, rng.integers(-300, 300, depth))
    return {
        "normal": (a, b),
        # Every slice is as large as it can be, with one sign, so the levels come closest to overflowing.
        "full slices": (np.full_like(a, 1 - 2**-11 - 2**-21 - 2**-31 - 2**-41), np.full_like(b, 2**-53 - 1)),
        "scaled lines": (scaled(rng, a.shape, (rows, 1), 500), scaled(rng, b.shape, columns, 500)),
        "scaled steps": (a * steps, b / steps[:, None]),
        "a few binades": (scaled(rng, a.shape, a.shape, 6), scaled(rng, b.shape, b.shape, 6)),
        "all binades": (scaled(rng, a.shape, a.shape, 500), scaled(rng, b.shape, b.shape, 500)),
        "triangular": (np.triu(a), np.triu(b)),
        "cancelling": (np.hstack([a, a]), np.vstack([b, -b * (1 + 2**-40)])),
        "subnormal operand": (a * 2.0**-1060, b * 2.0**1000),
        "subnormal result": (a * 2.0**-530, b * 2.0**-530),
        "near overflow": (a * 2.0**509, b * 2.0**509),
    }[kind]


@pytest.mark.parametrize(
    "kind",
    [
        *("normal", "full slices", "scaled lines", "scaled steps", "a few binades", "all binades", "triangular"),
        *("cancelling", "subnormal operand", "subnormal result", "near overflow"),
    ],
)
def test_every_element_keeps_the_native_bound(device, kind):
    a, b = operands(kind)
    assert_bounded(product(device, a, b), a, b)


def test_operands_of_even_scale_lose_hardly_more_than_one_rounding(device):
    a, b = operands("scaled lines")
    assert_bounded(product(device, a, b), a, b, units=1)


@pytest.mark.parametrize("kind", ["normal", "a few binades"])
def test_launches_that_are_cut_along_every_group(shrunk, kind):
    a, b = operands(kind)
    assert_bounded(product(shrunk, a, b), a, b)


def test_what_is_exact_natively_is_exact(device):
    a, b = operands("all binades")
    np.testing.assert_array_equal(product(device, a, np.eye(42)), a)
    np.testing.assert_array_equal(product(device, np.eye(42), operands("normal")[1]), operands("normal")[1])
    a, b = (np.random.default_rng(1).integers(-(2**23), 2**23, x.shape) for x in (a, b))
    np.testing.assert_array_equal(product(device, a.astype(float), b.astype(float)), a @ b)


def test_infinities_and_nans_reach_only_their_own_elements(device, shrunk):
    a, b = (np.round(4 * x) for x in operands("normal"))
    a[1, 5], a[2, 40], a[3, [0, 9]], b[7, 4], b[41, 34] = np.inf, np.nan, [np.inf, -np.inf], -np.inf, np.nan
    a[8], a[9], b[:, 6] = 0, 1e300, 1e300
    with np.errstate(all="ignore"):
        expected = (a[:, :, None] * b).sum(axis=1)
    for each in device, shrunk:
        found = product(each, a, b)
        is_huge = np.isfinite(expected) & (abs(expected) > 1e200)
        is_huge[9] = is_huge[:, 6] = True
        np.testing.assert_array_equal(found[~is_huge], expected[~is_huge])
        np.testing.assert_array_equal(*(np.where(np.isfinite(x), 0, x) for x in (found, expected)))


def test_long_sums_carry_and_are_cut_into_stretches(device):
    rng = np.random.default_rng(2)
    a, b = rng.integers(2**18 - 9, 2**18, (20, 20_001)), rng.integers(-(2**18), 9 - 2**18, (20_001, 16))
    np.testing.assert_array_equal(product(device, a.astype(float), b.astype(float)), a @ b)


def test_batches_views_groups_of_axes_and_other_dtypes(device):
    rng = np.random.default_rng(3)
    a, b = rng.normal(size=(2, 5, 6, 14, 7)), rng.normal(size=(7, 30, 2, 6)).astype("f4")
    x, y = nd.asarray(a, device=device)[:, :, :, ::-2], nd.asarray(b, device=device)
    found = in_slices(device, lambda: nd.einsum("bikjl,lcbk->bijc", x, y))
    left, right = a[:, :, :, ::-2].transpose(0, 1, 3, 2, 4), b.transpose(2, 3, 0, 1)
    assert_bounded(found.reshape(2, 35, 30), left.reshape(2, 35, 42), right.reshape(2, 42, 30))


def test_complex_parts_keep_the_bound(device):
    (a, b), (c, d) = operands("scaled lines"), operands("a few binades")
    found, left = product(device, a + 1j * c, b + 1j * d), np.hstack([a, c])
    assert_bounded(found.real, left, np.vstack([b, -d]))
    assert_bounded(found.imag, left, np.vstack([d, b]))


def test_a_memory_limit_takes_the_output_in_parts(device):
    a, b = operands("normal")
    x, y = (nd.asarray(x, device=device) for x in (a, b))
    assert_bounded(in_slices(device, lambda: nd.einsum("ik,kj", x, y, optimize=("greedy", 1500))), a, b)
