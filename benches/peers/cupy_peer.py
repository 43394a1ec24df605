"""CuPy on the CUDA device that has the adapter's name."""

import os
from typing import Any

# CuPy reads the first when it is imported, and cuBLAS the second.
os.environ.update(CUPY_TF32="0", NVIDIA_TF32_OVERRIDE="0")

import cupy

from peers.numpy_peer import array_idioms, cross_idioms, einsum_idioms
from peers.serve import Peer
from peers.work import Cross, Idioms


class CuPy:
    version: str = cupy.__version__

    def __init__(self, adapter: str) -> None:
        runtime = cupy.cuda.runtime
        names = [runtime.getDeviceProperties(index)["name"].decode() for index in range(runtime.getDeviceCount())]
        if adapter not in names:
            raise LookupError(f"the adapter is not among its devices, {names}")
        self.adapter = adapter
        self.device = cupy.cuda.Device(names.index(adapter))
        self.device.use()

    def idioms(self) -> dict[str, Idioms]:
        idioms = array_idioms(cupy, cupy.asnumpy)
        idioms["chain"]["fuse"] = cupy.fuse(kernel_name="chain")(lambda a, b, c: a * b + cupy.sin(c))
        return idioms

    def einsum(self, subscripts: str) -> Idioms:
        return einsum_idioms(cupy, subscripts)

    def cross(self, cross: Cross) -> Idioms:
        fused = cupy.fuse(kernel_name="cross")(lambda *taps: cross.combine(*taps))
        return {**cross_idioms(cupy, cross), "fuse": cross.stepped(lambda u: fused(*cross.taps(u)), cupy.copy)}

    def upload(self, array: Any) -> Any:
        return cupy.asarray(array)

    def download(self, array: Any) -> Any:
        return cupy.asnumpy(array)

    def synchronize(self) -> None:
        self.device.synchronize()


def start(adapter: str, backend: str) -> Peer:
    return CuPy(adapter)
