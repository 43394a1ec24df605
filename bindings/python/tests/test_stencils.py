"""`ndgpu.sca`, against scipy.ndimage and NumPy."""

import functools

import numpy as np
import pytest
from scipy import ndimage
from support import IS_FULL_RUN, assert_matches, run_python

import ndgpu as nd
from ndgpu import sca

MODES = ["interior", "constant", "nearest", "wrap", "reflect", "mirror"]
SHRUNK = {
    "max_binding_size": 1024,
    "max_bindings": 6,
    "max_workgroups": 2,
    "max_loop_iterations": 16,
    "max_submission_work": 20_000,
}
DEVICES = {"auto": {"profile": "auto"}, "gpu": {"profile": "gpu"}, "portable": {"profile": "portable"}}
DEVICES["shrunk"] = {"limits": SHRUNK}
# Outside the full run, a rank and a mode meet on one device. Every rank and every mode still meets every device.
CASES = [
    (device, rank, mode)
    for turn, device in enumerate(DEVICES)
    for rank in (1, 2, 3, 4)
    for number, mode in enumerate(MODES)
    if IS_FULL_RUN or (rank + number) % len(DEVICES) == turn
]


@functools.cache
def opened(device):
    return nd.Device(**DEVICES[device])


def random_case(rng, rank, mode, radius):
    """Data, and a few small whole weights, so that several steps are exact in float32."""
    shape = rng.choice([[3, 50, 700], [2, 9, 45], [2, 5, 11], [1, 4, 6]][rank - 1], rank)
    if mode == "interior":
        shape = np.maximum(shape, 2 * radius + 2)
    weights = np.zeros((2 * radius + 1,) * rank, "f4")
    weights.flat[rng.choice(weights.size, 3, replace=False)] = rng.choice([-1, 1, 2], 3)
    return rng.integers(-4, 5, shape).astype("f4"), weights


def correlate(x, weights, mode, unwritten):
    if mode == "interior":
        result = ndimage.correlate(x, weights, mode="constant", cval=np.nan)
        return np.where(np.isnan(result), unwritten, result)
    return ndimage.correlate(x, weights, mode=mode, cval=3)


def seeded(rank, mode):
    return [np.random.default_rng([rank, MODES.index(mode), seed]) for seed in range(2 if IS_FULL_RUN else 1)]


@pytest.mark.parametrize(("device", "rank", "mode"), CASES)
def test_kernels_agree_with_scipy(device, rank, mode):
    for rng in seeded(rank, mode):
        x, weights = random_case(rng, rank, mode, [5, 3, 2, 1][rank - 1])
        description = sca.create_descriptor(nd.asarray(x, device=opened(device))).correlate(weights)
        assert_matches(sca.create_kernel(description, boundary=mode, cval=3).execute(), correlate(x, weights, mode, 0))


@pytest.mark.parametrize("fuse", [False, True])
@pytest.mark.parametrize(("device", "rank", "mode"), CASES)
def test_steppers_agree_with_scipy(device, rank, mode, fuse):
    for rng in seeded(rank, mode):
        x, weights = random_case(rng, rank, mode, 2 if rank == 1 else 1)
        d = sca.create_descriptor(nd.asarray(x, device=opened(device)))
        assert sca.create_stepper({d: d.correlate(weights)}, mode, 3, fuse=fuse).run(7) == 7
        for _ in range(7):
            x = correlate(x, weights, mode, x)
        assert_matches(d.arr, x)


def test_each_axis_and_side_has_its_own_mode():
    x = np.arange(12.0, dtype="f4").reshape(3, 4)
    d = sca.create_descriptor(nd.asarray(x))
    ours = sca.create_kernel(d[-2, 1] + 100 * d[1, -1], boundary=[("mirror", "constant=7"), "wrap"]).execute()
    padded = np.pad(np.pad(x, [(2, 0), (0, 0)], "reflect"), [(0, 1), (0, 0)], constant_values=7)
    assert_matches(ours, np.roll(padded[:3], -1, 1) + 100 * np.roll(padded[3:], 1, 1))


def test_a_kernel_returns_its_output_itself():
    x, y = nd.arange(10, dtype="f4"), nd.zeros(10, "f4")
    dx, dy = sca.create_descriptor((x, y))
    total = sum((dx[i] for i in (-1, 0, 1)), sca.empty_description())
    own, shifted = sca.create_kernel(total), sca.create_kernel(total, desc_o=dy[1])
    assert dx.arr is x and own.execute() is own.execute() and sca.batch_run([own, shifted], 4) is y
    assert y.tolist() == [0, 0, 3, 6, 9, 12, 15, 18, 21, 24]
    assert str(total).startswith("stencil description\n  in_0[0, 0, 0, -1] +\n")
    assert repr(dx) == "assigned array : 1-dim (10,)"
    sca.destroy_kernel(own)
    assert own.destroyed and not shifted.destroyed
    for use in (own.execute, lambda: sca.destroy_kernel(own)):
        with pytest.raises(RuntimeError, match="destroyed"):
            use()


def test_only_device_coefficients_are_live():
    d, ours, host = sca.create_descriptor(nd.arange(10, dtype="f4")), nd.asarray([0.5, 1.5], "f4"), np.array([0.5, 1.5])
    live, weighted = sca.create_kernel(ours[0] * d[-1] - ours[1] * d[1]), sca.create_kernel(d.arr * d[0])
    frozen = sca.create_kernel(host[0] * d[-1] - host[1] * d[1])
    ours *= 2
    host *= 2
    assert live.execute().tolist() == [0, -6, -8, -10, -12, -14, -16, -18, -20, 0]
    assert_matches(frozen.execute(), np.array([0, -3, -4, -5, -6, -7, -8, -9, -10, 0], "f4"))
    assert weighted.execute().tolist() == [n * n for n in range(10)]


def test_an_element_of_a_device_array_is_a_live_scalar():
    d, c = sca.create_descriptor(nd.arange(4, dtype="f4")), nd.asarray([0.5, 1.5], "f4")
    live, frozen = sca.create_kernel(c[1] * d[0]), sca.create_kernel(1.0 * c[1] * d[0])
    c *= 2
    assert (live.execute().tolist(), frozen.execute().tolist()) == ([0, 3, 6, 9], [0, 1.5, 3, 4.5])


def test_offsets_take_colons_an_ellipsis_and_lists():
    d = sca.create_descriptor(nd.zeros((5, 5, 5, 5), "f4"))
    shapes = [sca.computation_shape(cell) for cell in (d[...], d[..., 1], d[..., 1, :], d[:, 1, ...], d[[2, 1]])]
    assert shapes == [(5, 5, 5, 5), (5, 5, 5, 4), (5, 5, 4, 5), (5, 4, 5, 5), (3, 4, 5, 5)]
    assert sca.computation_shape(d[1], "wrap") == (5, 5, 5, 5)


def test_any_elementwise_expression_is_a_stencil():
    x = np.random.default_rng(0).random(20, "f4")
    d = sca.create_descriptor(nd.asarray(x))
    expected = np.where(np.roll(x, -1) > x, np.sin(x * np.roll(x, 1)), 2 - x**2)
    ours = nd.where(d[1] > d, np.sin(d * d[-1]), 2 - d**2)
    text = sca.parse("where(u[1] > u, sin(u * u[-1]), k - u**2)", u=d.arr, k=2)
    for description in (ours, text):
        assert_matches(sca.create_kernel(description, boundary="wrap").execute(), expected, ulps=4, scale=1)


def test_a_wave_has_a_source_and_probes():
    now, before, spot = np.zeros((3, 12, 9))
    spot[5, 4] = 1
    u, old, source = sca.create_descriptor([nd.asarray(x) for x in (now, before, spot)])
    new = 2 * u - old + 0.2 * u.laplacian(spacing=(1, 2)) + source * nd.cos(0.5 * sca.step_number())
    stepper = sca.create_stepper({u: new, old: u}, "reflect")
    trace, seen, recorded = stepper.probe(u, [(6, 4), (-1, 0)], 15), [], []
    stepper.run(15, seen.append)
    for step in range(15):
        bend = sum(ndimage.correlate1d(now, [1, -2, 1], axis) / spacing**2 for axis, spacing in enumerate((1, 2)))
        now, before = 2 * now - before + 0.2 * bend + spot * np.cos(0.5 * step), now
        recorded.append([now[6, 4], now[-1, 0]])
    assert_matches((u.arr, old.arr, trace), (now, before, recorded), ulps=100, scale=1)
    assert seen[-1] == stepper.step == 15


def test_a_run_ends_early_at_a_whole_step():
    d = sca.create_descriptor(nd.zeros(4, "i4"))
    stepper = sca.create_stepper({d: d + 1}, fuse=False)
    taken = stepper.run(10**12, lambda _: False)
    assert d.arr.tolist() == [taken] * 4
    with pytest.raises(RuntimeError, match="busy"):
        stepper.run(10**12, lambda _: stepper.run())
    assert d.arr.tolist() == [stepper.step] * 4 and stepper.step > taken


def test_ctrl_c_stops_a_long_run():
    # The timer is a Python thread, so it fires only if the run lets go of the GIL.
    printed = run_python("""
        import signal, threading
        import ndgpu as nd

        d = nd.sca.create_descriptor(nd.zeros((64, 64), "i4"))
        stepper = nd.sca.create_stepper({d: d[1, 0] + 1}, "wrap", fuse=False)
        kernel = nd.sca.create_kernel(d[1, 0])
        stepper.run()
        for run in (stepper.run, lambda count: nd.sca.batch_run([kernel], count)):
            threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
            try:
                run(10**12)
            except KeyboardInterrupt:
                print(stepper.step > 1, bool((d.arr == stepper.step).all()))
    """)
    assert printed == "True True\n" * 2


def test_optimized_arrays_have_padded_rows():
    assert sca.create_optimized_array((3, 1000)).strides == (8064, 8)
    copy = sca.convert_optimized_array(np.arange(6).reshape(3, 2).T)
    assert copy.strides == (32, 8)
    assert_matches(copy, np.arange(6.0).reshape(3, 2).T)


@pytest.mark.parametrize(
    ("error", "mistake"),
    [
        (TypeError, lambda d: sca.create_descriptor(np.zeros(3))),
        (ValueError, lambda d: sca.create_descriptor((d.arr, nd.zeros((2, 2))))),
        (IndexError, lambda d: d[1:3]),
        (IndexError, lambda d: d[0, 0]),
        (IndexError, lambda d: d[10**30]),
        (ValueError, lambda d: d[..., ...]),
        (TypeError, lambda d: d[1.0]),
        (TypeError, list),
        (TypeError, lambda d: bool(d[1] > 0)),
        (TypeError, lambda d: d[0] * np.ones(4)),
        (TypeError, lambda d: np.ones(4) * d[0]),
        (TypeError, lambda d: d[0] * nd.ones(4, "f8")),
        (ValueError, lambda d: d[0] * nd.ones((2, 2), "f4")),
        (ValueError, lambda d: sca.create_kernel(d[1] * d.arr)),
        (IndexError, lambda d: sca.create_kernel(d[4])),
        (ValueError, lambda d: sca.create_kernel(d[0], d[0] + d[1])),
        (ValueError, lambda d: sca.create_kernel(d[1], boundary="torus")),
        (ValueError, lambda d: sca.parse("u +", u=d.arr)),
        (ValueError, lambda d: sca.parse("(" * 5000, u=d.arr)),
        (ValueError, lambda d: sca.parse("u+" * 40_000, u=d.arr)),
        (ValueError, lambda d: sca.batch_run([], 1)),
        (ValueError, lambda d: sca.create_optimized_array(0)),
    ],
)
def test_mistakes_raise(error, mistake):
    with pytest.raises(error):
        mistake(sca.create_descriptor(nd.zeros(4, "f4")))


def test_an_element_is_live_through_any_view_unless_it_has_changed():
    m, ones = nd.ones((2, 2)), sca.create_descriptor(nd.ones(2))
    kernels = [sca.create_kernel(ones * element) for element in (m[0][1], m.T[1, 0], m.ravel()[1])]
    saved = m[0, 1]
    m[0, 1] = 9
    assert [kernel.execute().tolist() for kernel in kernels] == [[9, 9]] * 3
    assert sca.create_kernel(ones * saved).execute().tolist() == [1, 1]


def test_numpys_integers_keep_their_dtype_beside_integers():
    small, two = nd.asarray([100], "i1"), np.int64(2)
    assert sca.create_kernel(sca.create_descriptor(small) * two).execute().tolist() == [200]
    assert sca.create_kernel(sca.parse("u * k + f", u=small, k=two, f=nd.zeros(1, "f4"))).execute().tolist() == [200]
    assert nd.ElementwiseKernel(nd.Expr.variable("x") * two)(x=small).tolist() == [200]
    assert sca.create_kernel(sca.create_descriptor(nd.ones(1, "f4")) * two).execute().dtype == np.float32


def test_numpys_functions_apply_to_descriptions():
    u = sca.create_descriptor(nd.asarray([-1.5, 0.5, 2.5]))
    result = sca.create_kernel(nd.astype(np.where(u > 0, np.clip(u, 1, 2), 7), "i4")).execute()
    assert result.dtype == np.int32 and result.tolist() == [7, 1, 2]


DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
CVALS = [0, 0.5, -1, 300, 1e5, 0.1, -(2**40), np.nan]
PAIRS = [
    (field, weight, CVALS[(row + column * 3) % len(CVALS)])
    for row, field in enumerate(DTYPES)
    for column, weight in enumerate(DTYPES)
    if IS_FULL_RUN or (row - column) % 7 == 1
]


def far_and_wide(rng, dtype, count):
    """Numbers that fill an integer dtype, and whose products overflow float16."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, endpoint=True)
    values = rng.uniform(-1000, 1000, count) + (1j * rng.uniform(-9, 9, count) if dtype.kind == "c" else 0)
    return values > 0 if dtype.kind == "b" else values.astype(dtype)


@pytest.mark.parametrize(("field", "weight", "cval"), PAIRS)
def test_correlate_equals_scipy_for_every_pair_of_dtypes(field, weight, cval):
    rng = np.random.default_rng([DTYPES.index(field), DTYPES.index(weight)])
    x, weights = far_and_wide(rng, field, 9), far_and_wide(rng, weight, 4)
    wide = np.result_type(x, weights, "f8")
    out = sca.create_descriptor(nd.zeros(9, wide))
    ours = sca.create_kernel(sca.create_descriptor(nd.asarray(x)).correlate(weights), out, "constant", cval).execute()
    # SciPy has no float16, and converts everything to double precision itself.
    x, weights = (array.astype(np.result_type(array, "f8")) for array in (x, weights))
    expected = ndimage.correlate(x, weights, output=wide, mode="constant", cval=cval)
    sizes = ndimage.correlate(abs(x), abs(weights), mode="constant", cval=abs(cval))
    assert np.array_equal(np.isnan(np.asarray(ours)), np.isnan(expected))
    assert not (abs(np.asarray(ours) - expected) > 1e-15 * sizes).any()


def test_progress_reads_and_writes_the_fields():
    d, seen = sca.create_descriptor(nd.zeros(4, "i8")), []

    def drain(done):
        seen.append(int(d.arr[0]))
        d.arr[...] = 0
        assert sum(seen) == done
        return len(seen) < 3

    assert sca.create_stepper({d: d[1] + 1}, "wrap", fuse=False).run(10**12, drain) == sum(seen)
    assert len(seen) == 3 and d.arr.tolist() == [0] * 4
