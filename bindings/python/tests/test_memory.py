"""Memory follows what the program keeps."""

import numpy as np
import pytest

import ndgpu as nd

FIELD = 500 * 500 * 8


@pytest.mark.parametrize(
    "step", ["u += 1", "u = u + 1", "u = nd.roll(u, 1, 0) + 1", "old = u.copy(); u += 1; nd.eval(old)"]
)
@pytest.mark.parametrize("probe", ["u[5, 5]", "u[0].copy()", "u[::100, ::100] * 1"])
def test_a_trace_keeps_no_old_fields(step, probe):
    device = nd.Device()
    names = {"nd": nd, "u": nd.asarray(np.zeros((500, 500)), device=device), "trace": []}
    exec(f"for _ in range(30): {step}; trace.append({probe})", names)
    stats = device.stats()
    assert stats["peak_bytes_in_use"] < (1.2 if step == "u += 1" else 4) * FIELD
    assert [float(np.asarray(value).max()) for value in names["trace"]] == list(range(1, 31))


def test_a_small_result_outlives_its_source():
    device = nd.Device()
    small = nd.arange(250_000.0, device=device).cumsum()[3]
    assert device.stats()["bytes_in_use"] < 1000
    assert small == 6
