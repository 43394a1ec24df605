"""Launches a translated function until each point has finished."""

import numpy as np

import ndgpu as nd
from ndgpu.sas._c.printer import Shader

# The rounds of its loops that a point takes in a launch. Mesa 22 gives eight invocations 65,535 between them, and
# emulated rounds take so long that a watchdog would come first.
BUDGET = 7000
EMULATED_BUDGET = 1000

_PARAMETERS = dict.fromkeys(["c_points", "c_width", "c_resumes", "c_first"], np.uint32) | {"c_budget": np.int32}


class Runner:
    """A shader on a device."""

    def __init__(self, shader: Shader, dtype: np.dtype[np.floating], device: nd.Device) -> None:
        self.shader, self._device = shader, device
        self._tables = nd.asarray(np.array([*shader.tables, 0], dtype), device=device)
        self._is_emulated = dtype == np.float64 and not device.has_native_f64

    def run(self, grid: tuple[int, int], steps: int, inputs: dict[str, nd.Array], outputs: dict[str, nd.Array]) -> None:
        """`steps` is how often the outermost loop runs, which tells how long a launch may take."""
        shader, points = self.shader, grid[0] * grid[1]
        budget = EMULATED_BUDGET if self._is_emulated else BUDGET
        inputs = inputs | {"c_tables": self._tables}
        outputs = outputs | {"c_state": nd.empty(max(1, shader.words * points), np.uint32, device=self._device)}
        queue = nd.zeros(1 + (2 << (points - 1).bit_length()), np.uint32, device=self._device)
        rounds = min(budget, steps * 50 ** min(shader.loops - 1, 3))
        kernel = nd.RawKernel(
            shader.source,
            inputs=list(inputs),
            outputs=list(outputs),
            atomics=["c_queue"],
            parameters=_PARAMETERS,
            contiguous=True,
            work_per_invocation=rounds * (shader.size + 1) * (100 if self._is_emulated else 1),
        )
        arguments = inputs | outputs | {"c_queue": queue, "c_points": points, "c_width": grid[0], "c_budget": budget}
        count, first, end, resumes = points, 0, 0, 0
        while count:
            kernel.launch(count, **arguments, c_resumes=resumes, c_first=first)
            first, end, resumes = end, int(np.asarray(queue[:1])[0]), 1
            count = (end - first) % 2**32
