"""Recordings and kernel times."""

import numpy as np
import pytest
from support import assert_matches

import ndgpu as nd


def test_a_replay_follows_its_inputs_even_for_work_that_ctrl_c_could_stop():
    device, host = nd.Device(), (np.arange(1 << 21) % 7).astype("f4").reshape(2048, 1024)
    x = nd.zeros(host.shape, dtype="f4", device=device)
    recording = device.capture(lambda: (nd.einsum("ij,ij->i", x, x), nd.sort(x[:, 0]), x.max()))
    x[...] = host
    before = device.stats()
    results = recording.replay()
    assert device.stats()["dispatches"] - before["dispatches"] == recording.dispatches
    assert results[0] is recording.result[0]
    assert_matches(results, ((host * host).sum(1), np.sort(host[:, 0]), host.max()))


def test_exceptions_pass_through_and_end_the_capture():
    device = nd.Device()
    x = nd.arange(4, device=device)
    with pytest.raises(ZeroDivisionError):
        device.capture(lambda: 1 / 0)
    with pytest.raises(ValueError, match="reading an array cannot be captured"):
        device.capture(lambda: float(x.sum()))
    with pytest.raises(KeyError):
        device.time_kernels(lambda: {}[0])
    assert int(x.sum()) == 6


def test_kernels_are_timed():
    device = nd.Device()
    x = nd.asarray(np.ones((64, 64), "f4"), device=device)
    timings = device.time_kernels(lambda: [x @ x, x @ x])
    [kernel] = timings.kernels
    assert kernel["dispatches"] == 2
    assert 0 < kernel["longest"] < kernel["total"]
    assert kernel["name"] in str(timings)
    assert timings.peak_bytes == 3 * x.nbytes == device.stats()["peak_bytes_in_use"]
    assert float(timings.result[1][0, 0]) == 64
