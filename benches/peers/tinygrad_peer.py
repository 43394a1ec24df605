"""tinygrad's WebGPU backend, on Dawn, with every idiom under TinyJit."""

import importlib.metadata
import importlib.util
import os
import platform
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from peers.serve import HEAT_WEIGHTS, Idioms, Peer, heat, neighbours

DAWN_BACKENDS = {"vulkan": "Vulkan", "metal": "Metal", "dx12": "D3D12", "gl": "OpenGLES"}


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

    def idioms(self) -> Idioms:
        jit, weights = self.jit, self.upload(HEAT_WEIGHTS)
        add = jit(lambda a, b: a + b)
        return {
            "matmul": {"@": jit(lambda a, b: a @ b)},
            "five_point": {
                "slices": jit(lambda u: heat(*neighbours(u))),
                "conv2d": jit(lambda u: u[None, None].conv2d(weights)),
                # An output as large as the input has extents that divide into workgroups.
                "padded slices": self.interior(jit(lambda u: heat(*neighbours(u.pad((1, 1, 1, 1)))))),
            },
            "chain": {"operators": jit(lambda a, b, c: a * b + c.sin())},
            "sum": {"sum": jit(lambda x: x.sum())},
            "sum_axis_0": {"sum": jit(lambda x: x.sum(0))},
            "sum_axis_1": {"sum": jit(lambda x: x.sum(1))},
            "transpose": {"contiguous": jit(lambda x: x.T)},
            "add_and_read": {"+": lambda a, b: add(a, b).numpy()},
            "copy": {"clone": jit(lambda x: x.clone())},
        }

    @staticmethod
    def interior(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda u: function(u)[1:-1, 1:-1]

    def upload(self, array: Any) -> Any:
        return self.tinygrad.Tensor(array).contiguous().realize()

    def download(self, array: Any) -> Any:
        return array.numpy()

    def synchronize(self) -> None:
        self.device.synchronize()


def start(adapter: str, backend: str) -> Peer:
    return Tinygrad(adapter, backend)
