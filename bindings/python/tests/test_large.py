"""Arrays that span many buffers, and those that the device has no room for, against NumPy and SciPy."""

import functools
import os
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
import scipy.spatial.distance
from support import IS_FULL_RUN, assert_matches, run_python

import ndgpu as nd
import ndgpu.scipy.ndimage
import ndgpu.scipy.signal
import ndgpu.scipy.spatial.distance

# On most cards a binding is as large as a buffer, and so longer than a part.
LIMITS = [{"max_buffer_size": 8160}, {"max_buffer_size": 4096, "max_binding_size": 2048}]
DEVICES = [(profile, limits) for profile in ("auto", "gpu", "portable") for limits in (0, 1)]


@functools.cache
def opened(profile, limits):
    return nd.Device(profile=profile, limits=LIMITS[limits])


def written(target, index, values):
    target[index] = values
    return target


def updated(ufunc, target, *arguments):
    ufunc.at(target, *arguments)
    return target


def operands():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(76, 92)).astype("f4")
    return {
        "x": x,
        "v": rng.normal(size=7001).astype("f4"),
        "cube": rng.normal(size=(19, 20, 21)).astype("f4"),
        "square": x[:, :76] + 20 * np.eye(76, dtype="f4"),
        "stack": rng.normal(size=(40, 12, 12)).astype("f4"),
        "small": rng.integers(0, 100, 20_001).astype("u1"),
        "picks": rng.integers(0, 7001, 3000).astype("i4"),
    }


CASES = [
    "a.x * 2 + a.x[::-1, ::-1]",
    "a.x.T.copy(), a.cube.transpose(2, 0, 1).copy()",
    "a.small[3:] + a.small[:-3], a.v.astype('c16')[1:]",
    "written(a.v, slice(1, None), a.v[:-1]), written(a.small, slice(1, None, 3), 7)",
    "a.x.sum(), a.x.sum(0), a.x.sum(1), a.cube.max((0, 2)), a.v.argmin()",
    "a.x @ a.x.T, a.x.T @ a.x, a.x @ a.v[:92]",
    "xp.einsum('ijk,lj,il->kl', a.cube, a.x[:76, :20], a.x.T[:19, :76])",
    "a.x[2:, 1:-1] + a.x[:-2, 1:-1] + a.x[1:-1, 2:] + a.x[1:-1, :-2]",
    "a.v.cumsum(), a.x.cumsum(0)",
    "xp.sort(a.v), xp.argsort(a.v), xp.sort(a.x, 0)",
    "xp.median(a.v), xp.searchsorted(xp.sort(a.v), a.x)",
    "a.v[a.picks], a.v[a.picks].sum(), xp.roll(a.x, 5, 0), xp.pad(a.x, 2, 'wrap')",
    "written(a.v, a.picks, a.x.ravel()[:3000])",
    "updated(xp.add, a.v, a.picks, 1), updated(xp.multiply, a.x.ravel(), a.picks[:500] // 2, 2)",
    "xp.maximum.reduceat(a.v, xp.sort(a.picks[:50])), xp.bincount(a.picks), xp.histogram(a.small, 10)[0]",
    "a.v[a.v > 0], xp.flatnonzero(a.small > 50), written(a.small, a.small > 90, a.small[a.small > 90] - 9)",
    "xp.fft.fft2(a.x[:64, :64]), xp.fft.rfft(a.v[:4096])",
    "xp.linalg.solve(a.square, a.x), xp.linalg.cholesky(a.square @ a.square.T)",
    "xp.linalg.eigvalsh(a.stack), xp.linalg.det(a.stack / 2)",
    "sp.ndimage.laplace(a.x), sp.ndimage.uniform_filter(a.x, 3), sp.ndimage.median_filter(a.x, 3)",
    "sp.ndimage.shift(a.x, 0.5, order=1), sp.spatial.distance.cdist(a.x, a.x, 'cityblock').astype('f4')",
]


@pytest.mark.parametrize(
    ("case", "device"),
    [
        (case, device)
        for number, case in enumerate(CASES)
        for turn, device in enumerate(DEVICES)
        if IS_FULL_RUN or number % len(DEVICES) == turn
    ],
)
def test_every_generator_works_across_seams(case, device):
    on_device = {name: nd.asarray(x, device=opened(*device)) for name, x in operands().items()}
    ours = eval(f"[{case}]", globals(), {"xp": nd, "sp": nd.scipy, "a": SimpleNamespace(**on_device)})
    theirs = eval(f"[{case}]", globals(), {"xp": np, "sp": scipy, "a": SimpleNamespace(**operands())})
    for mine, expected in zip(ours, theirs, strict=True):
        assert_matches(mine, expected, ulps=64, scale=np.abs(expected).max())


def test_a_bad_index_is_reported_and_a_recording_replays_across_seams():
    device, host = opened("auto", 0), np.arange(5000, dtype="i4")
    x = nd.asarray(host, device=device)
    with pytest.raises(IndexError):
        np.asarray(x[x + 1] * 2)

    def step():
        x[1:-1] = x[2:] - x[:-2] + x[1:-1] * 3

    device.capture(step).replay()
    for _ in range(2):
        host[1:-1] = host[2:] - host[:-2] + host[1:-1] * 3
    assert_matches(x, host)


@pytest.mark.parametrize("dtype", ["u1", ">f4", "c16"])
def test_files_cross_seams_and_chunks(dtype, tmp_path):
    device, path = nd.Device(limits={"max_buffer_size": 3 << 20}), tmp_path / "x.npy"
    host = np.resize(np.arange(251).astype(dtype), (17_000_000 // np.dtype(dtype).itemsize // 7, 7)).T.astype(dtype)
    np.save(path, host)
    x = nd.load(path, device=device)
    assert_matches(x, host.astype(host.dtype.newbyteorder("=")))
    nd.save(path, x.T[3:])
    np.testing.assert_array_equal(np.load(path), host.T[3:])
    os.truncate(path, 9_000_000)
    with pytest.raises(ValueError, match="truncated"):
        nd.load(path, device=device)


@pytest.mark.skipif(not os.path.exists("/proc/self/status"), reason="it reads Linux's count of memory")
def test_files_need_little_host_memory(tmp_path):
    source = """
        import sys, ndgpu as nd
        peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) << 10
        x = nd.ones(400 << 20, "u1")
        nd.eval(x)
        x.device.synchronize()
        before = peak()
        nd.save(sys.argv[1], x)
        del x
        x = nd.load(sys.argv[1])
        x.device.synchronize()
        print(peak() - before, int(x[-1]))
    """
    grown, last = map(int, run_python(source, tmp_path / "x.npy").split())
    assert grown < 200 << 20
    assert last == 1


def test_what_is_fused_away_needs_no_room():
    size = 100_000 if IS_FULL_RUN else 5000
    device = nd.Device(limits={"max_memory": 400 * size})
    x = nd.asarray(np.arange(size, dtype="f4"), device=device)
    distances, i = abs(x[:, None] - x), np.arange(size)
    assert_matches(distances.sum(1), ((i * (i + 1) + (size - i) * (size - i - 1)) / 2).astype("f4"), ulps=8)
    assert_matches(nd.sqrt(distances).max(0), np.sqrt(np.maximum(i, size - 1 - i)).astype("f4"), ulps=1)
    assert_matches(distances.argmin(1), i)
    assert distances[-1, :9].max() == size - 1
    x[:3] = distances[3:6, 0] + 1
    assert x[:3].tolist() == [4, 5, 6]
    with pytest.raises(MemoryError, match=f"{4 * size * size} more bytes"):
        nd.eval(distances)


@pytest.mark.parametrize("features", [3, 12])
def test_the_nearest_centres_need_no_room(features):
    device, rng = nd.Device(limits={"max_memory": 3 << 20}), np.random.default_rng(1)
    host = [rng.integers(0, 99, (count, features)).astype("f4") for count in (2000, 500)]
    points, centres = (nd.asarray(x, device=device) for x in host)
    for _ in range(2):
        distances, expected = (
            ((points[:, None] - centres) ** 2).sum(2),
            scipy.spatial.distance.cdist(*host, "sqeuclidean"),
        )
        assert_matches(distances.argmin(1), expected.argmin(1))
        centres[0], host[1][0] = points[0], host[0][0]
        centres[nd.asarray([7], device=device)] = host[1][7] = 50
        assert_matches(distances.argmin(0), expected.argmin(0))
        assert_matches(centres, host[1])


def test_more_than_the_device_has_is_refused_and_it_goes_on():
    device = nd.Device(limits={"max_memory": 1 << 20, "max_buffer_size": 1 << 16})
    x = nd.asarray(np.ones(768 << 10, "u1"), device=device)
    with pytest.raises(MemoryError, match=f"{512 << 10} more bytes, with {768 << 10} in use"):
        nd.eval(x[: 512 << 10] + 1)
    assert x.sum() == 768 << 10
    for make in (nd.zeros, nd.arange, nd.random.random):
        with pytest.raises(MemoryError, match=f"{8 * 10**15} more bytes"):
            make(10**15)


def test_an_einsum_slices_itself_to_fit():
    device, host = nd.Device(limits={"max_memory": 1 << 20}), np.random.default_rng(2).random((64, 64), "f4")
    # Every order of this network has an intermediate of 64³ elements, which is all the memory.
    network = "ab,ac,ad,bc,bd,cd->"
    total = nd.einsum(network, *[nd.asarray(host, device=device)] * 6)
    assert_matches(total, np.einsum(network, *[host.astype("f8")] * 6).astype("f4"), ulps=64)
