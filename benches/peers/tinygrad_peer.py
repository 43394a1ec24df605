"""tinygrad's WebGPU backend, on Dawn, with every idiom under TinyJit."""

import importlib.metadata
import importlib.util
import math
import os
import platform
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from peers.serve import Peer
from peers.work import Cross, Idioms

DAWN_BACKENDS = {"vulkan": "Vulkan", "metal": "Metal", "dx12": "D3D12", "gl": "OpenGLES"}
MOST_STEPS_IN_A_JIT = 10


def dawn_library() -> Path:
    """The library in the dawn-python package, which tinygrad does not find by itself."""
    package = importlib.util.find_spec("pydawn")
    if package is None or not package.submodule_search_locations:
        raise ModuleNotFoundError(name="dawn-python")
    endings = {"win32": ".dll", "darwin": f"_{platform.machine()}.dylib"}
    ending = endings.get(sys.platform, f"_{platform.machine()}.so")
    return Path(package.submodule_search_locations[0], "lib", f"libwebgpu_dawn{ending}")


def dawn_adapter() -> str:
    """Repeats tinygrad's request for an adapter, since it keeps no record of the answer."""
    runtime: Any = importlib.import_module("tinygrad.runtime.ops_webgpu")
    webgpu = runtime.webgpu
    options = webgpu.WGPURequestAdapterOptions(
        powerPreference=webgpu.WGPUPowerPreference_HighPerformance,
        backendType=runtime.backend_types[os.environ["WEBGPU_BACKEND"]],
    )
    info = webgpu.WGPUAdapterInfo()
    webgpu.wgpuAdapterGetInfo(runtime.InstanceRequestAdapter(runtime.instance, options), info)
    return str(runtime.from_wgpu_str(info.device))


def by_matmul(subscripts: str, a: Any, b: Any) -> Any:
    """An einsum with no batch label, as transposed copies around a product of two matrices."""
    inputs, output = subscripts.split("->")
    left, right = inputs.split(",")
    if output[-1] in left:
        left, right, a, b = right, left, b, a
    extents = dict(zip(left + right, a.shape + b.shape, strict=True))
    rows, columns = ([label for label in output if label in term] for term in (left, right))
    summed = [label for label in left if label not in output]

    def matrix(x: Any, term: str, *groups: list[str]) -> Any:
        moved = x.permute([term.index(label) for group in groups for label in group])
        return moved.reshape([math.prod(extents[label] for label in group) for group in groups]).contiguous()

    product, labels = (matrix(a, left, rows, summed) @ matrix(b, right, summed, columns)).contiguous(), rows + columns
    return product.reshape([extents[label] for label in labels]).permute([labels.index(label) for label in output])


def by_windows(cross: Cross, u: Any) -> Any:
    """One step as a sum over a sliding window along each axis. Every window holds the centre."""
    interior = cross.interior
    lines = [u[(*interior[:axis], slice(None), *interior[axis + 1 :])] for axis in range(u.ndim)]
    sums = [line.unfold(axis, 2 * cross.radius + 1, 1).sum(-1) for axis, line in enumerate(lines)]
    return (cross.centre - u.ndim * cross.weight) * u[interior] + cross.weight * sum(sums[1:], sums[0])


class Tinygrad:
    def __init__(self, adapter: str, backend: str) -> None:
        # tinygrad reads these when it is imported.
        os.environ.update(DEV="WEBGPU", WEBGPU_BACKEND=f"WGPUBackendType_{DAWN_BACKENDS[backend]}")
        if "WEBGPU_PATH" not in os.environ:
            os.environ["WEBGPU_PATH"] = str(dawn_library())
        self.tinygrad: Any = importlib.import_module("tinygrad")
        self.version = importlib.metadata.version("tinygrad")
        self.adapter = dawn_adapter()
        if self.adapter != adapter:
            raise LookupError(f"it chooses another adapter, {self.adapter}")
        self.device = self.tinygrad.Device["WEBGPU"]

    def jit(self, function: Callable[..., Any]) -> Any:
        return self.tinygrad.TinyJit(lambda *inputs: function(*inputs).contiguous().realize())

    def idioms(self) -> dict[str, Idioms]:
        jit = self.jit
        add = jit(lambda a, b: a + b)
        return {
            "matmul": {"@": jit(lambda a, b: a @ b)},
            "chain": {"operators": jit(lambda a, b, c: a * b + c.sin())},
            "sum": {"sum": jit(lambda x: x.sum())},
            "sum_axis_0": {"sum": jit(lambda x: x.sum(0))},
            "sum_axis_1": {"sum": jit(lambda x: x.sum(1))},
            "transpose": {"contiguous": jit(lambda x: x.T)},
            "add_and_read": {"+": lambda a, b: add(a, b).numpy()},
            "copy": {"clone": jit(lambda x: x.clone())},
        }

    def einsum(self, subscripts: str) -> Idioms:
        return {
            "einsum": self.jit(lambda a, b: self.tinygrad.Tensor.einsum(subscripts, a, b)),
            "copies and matmul": self.jit(lambda a, b: by_matmul(subscripts, a, b)),
        }

    def cross(self, cross: Cross) -> Idioms:
        rim = ((cross.radius, cross.radius),) * len(cross.shape)
        if cross.steps > 1:

            def keep_rim(u: Any, new: Any) -> Any:
                return u[cross.interior].const_like(1).cast("bool").pad(rim).where(new, u)

            def pad_input(u: Any) -> Any:
                return keep_rim(u, cross.slices(u.pad(rim)))

            return {
                "padded slices": self.stepped(cross, pad_input, 1),
                "padded result": self.stepped(cross, lambda u: keep_rim(u, cross.slices(u).pad(rim)), 1),
                "two steps fused": self.stepped(cross, lambda u: pad_input(pad_input(u)), 2),
            }
        # An output as large as the input has extents that divide into workgroups.
        padded = self.jit(lambda u: cross.slices(u.pad(rim)))
        idioms = {"slices": self.jit(cross.slices), "padded slices": lambda u: padded(u)[cross.interior]}
        if cross.radius == 1:
            weights = self.upload(cross.weights())
            return {**idioms, "conv": self.jit(lambda u: u[None, None].conv2d(weights))}
        return {**idioms, "windows": self.jit(lambda u: by_windows(cross, u))}

    def stepped(self, cross: Cross, advance: Callable[[Any], Any], steps_at_once: int) -> Callable[[Any], Any]:
        """All the steps, in blocks, so that the first call is enough to record and replay."""
        block = math.gcd(cross.steps, MOST_STEPS_IN_A_JIT)

        def run_block(u: Any) -> Any:
            for _ in range(block // steps_at_once):
                u = advance(u).contiguous()
            return u

        # A replay writes to the same output as before, so two take turns.
        blocks = [self.jit(run_block), self.jit(run_block)]

        def run(u: Any) -> Any:
            for number in range(cross.steps // block):
                u = blocks[number % 2](u)
            return u[cross.interior]

        return run

    def upload(self, array: Any) -> Any:
        return self.tinygrad.Tensor(array).contiguous().realize()

    def download(self, array: Any) -> Any:
        return array.numpy()

    def synchronize(self) -> None:
        self.device.synchronize()


def start(adapter: str, backend: str) -> Peer:
    return Tinygrad(adapter, backend)
