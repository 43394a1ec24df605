"""`ndgpu.fft` beside `numpy.fft`. The Rust suite has the many lengths, the strides and the small limits."""

import importlib.util

import numpy as np
import pytest
from support import DTYPES, ROOT, assert_matches

import ndgpu as nd

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
SEVERAL_AXES = ["fft2", "ifft2", "rfft2", "irfft2", "fftn", "ifftn", "rfftn", "irfftn"]


def sample(name, shape, dtype="f4"):
    real, imag = np.random.default_rng(0).standard_normal((2, *shape)).astype(dtype)
    return real if name.startswith(("rfft", "ihfft")) else real + 1j * imag


def check(name, x, *arguments, **options):
    """Through NumPy's own function, which hands an ndgpu array to ours."""
    function = getattr(np.fft, name)
    expected = function(x, *arguments, **options)
    ours = function(nd.asarray(x), *arguments, **options)
    assert_matches(ours, expected, ulps=8, scale=float(np.abs(expected).max(initial=0)))
    return ours, expected


def test_it_has_all_of_numpys_names():
    assert sorted(nd.fft.__all__) == sorted(np.fft.__all__)


@pytest.mark.parametrize("name", ONE_AXIS)
@pytest.mark.parametrize("norm", [None, "backward", "ortho", "forward"])
def test_along_one_axis(name, norm):
    x = sample(name, (4, 5, 6))
    check(name, x, norm=norm)
    check(name, x, 3, 1, norm)
    check(name, x, n=8, axis=-3, norm=norm)


@pytest.mark.parametrize("name", SEVERAL_AXES)
def test_along_several_axes(name):
    x = sample(name, (4, 5, 6))
    check(name, x)
    check(name, x, axes=(2, 0), norm="ortho")
    check(name, x, (-1, 3), (0, 1), "forward")
    check(name, x, s=(8, -1), axes=(-1, 0))
    check(name, x, axes=None)


def test_lengths_alone_are_those_of_the_last_axes():
    x = sample("fftn", (4, 5, 6))
    assert_matches(nd.fft.fftn(x, (3, 8)), np.fft.fftn(x, (3, 8), (1, 2)), ulps=8, scale=10)


@pytest.mark.parametrize("dtype", DTYPES)
def test_dtypes(dtype):
    x = np.array([1, 0, 3, 2]).astype(dtype)
    for name in ["fft", "irfft", "hfft"] + ([] if x.dtype.kind == "c" else ["rfft", "ihfft"]):
        check(name, x, 4)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft", "fftn", "irfftn"])
def test_a_result_keeps_the_order_in_memory(name):
    ours, expected = check(name, np.asfortranarray(sample(name, (4, 5, 6))))
    assert ours.strides == expected.strides


def test_empty_input():
    check("fft", np.zeros((0, 4), "c8"))
    check("rfft", np.zeros((3, 0), "f4"), 4)
    check("irfft2", np.zeros((0, 3, 3), "c8"))


def test_out_may_be_the_input():
    x = sample("fft2", (6, 6))
    ours = nd.asarray(x)
    assert nd.fft.fft2(ours.T, out=ours) is ours
    assert_matches(ours, np.fft.fft2(x.T), ulps=8, scale=10)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda xp: xp.fft.fft([]), ValueError),
        (lambda xp: xp.fft.fft([1, 2], -1), ValueError),
        (lambda xp: xp.fft.fft([1, 2], 2.0), TypeError),
        (lambda xp: xp.fft.fft([1, 2], norm="unit"), ValueError),
        (lambda xp: xp.fft.fft(1.0), IndexError),
        (lambda xp: xp.fft.fft2([1, 2]), IndexError),
        (lambda xp: xp.fft.rfft([1j, 2]), TypeError),
        (lambda xp: xp.fft.irfft([1j]), ValueError),
        (lambda xp: xp.fft.fftn([1, 2], (2, 2), (0,)), ValueError),
        (lambda xp: xp.fft.fft(xp.ones(4), out=xp.zeros(3, complex)), ValueError),
        (lambda xp: xp.fft.fft(xp.ones(4), out=xp.zeros(4)), TypeError),
        (lambda xp: xp.fft.fftshift([1, 2], 1), IndexError),
    ],
)
def test_errors_are_numpys(call, error):
    for xp in (np, nd):
        with pytest.raises(error):
            call(xp)


@pytest.mark.parametrize("n", [1, 2, 9, 10])
def test_frequencies(n):
    assert_matches(nd.fft.fftfreq(n), np.fft.fftfreq(n))
    assert_matches(nd.fft.rfftfreq(n, 0.3), np.fft.rfftfreq(n, 0.3))
    assert_matches(nd.fft.fftfreq(n, d=-7, dtype=nd.float32), np.fft.fftfreq(n, -7).astype("f4"))


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
@pytest.mark.parametrize("axes", [None, 0, (-1, 1), (1, 1), ()])
def test_shifts(name, axes):
    x = np.arange(60, dtype="i4").reshape(3, 5, 4)
    assert_matches(getattr(nd.fft, name)(x, axes), getattr(np.fft, name)(x, axes))


def test_the_turbulence_example_agrees_with_numpy(tmp_path, monkeypatch):
    specification = importlib.util.spec_from_file_location("turbulence", ROOT / "examples/turbulence.py")
    example = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(example)
    monkeypatch.setattr("sys.argv", ["turbulence.py", str(tmp_path / "flow.png"), "--points=32", "--duration=0.1"])
    example.main()
    assert (tmp_path / "flow.png").read_bytes().startswith(b"\x89PNG")

    noise = np.random.default_rng(0).standard_normal((32, 32), np.float32)
    ours = example.simulate(nd.asarray(noise), 0.5)
    monkeypatch.setattr(example, "np", np)
    expected = example.simulate(noise, 0.5)
    assert_matches(ours, expected, ulps=100, scale=float(np.abs(expected).max()))

    # With no viscosity the flow changes, and its energy does not.
    flow = example.Flow(32, viscosity=0, dt=0.01)
    start = w = flow.eddies(noise, 4)
    for _ in range(50):
        w = flow.step(w)
    assert flow.energy(w) == pytest.approx(0.5, rel=1e-4)
    assert flow.energy(w - start) > 0.1
