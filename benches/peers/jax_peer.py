"""JAX on the GPU that has the adapter's name, or on the host beside a software adapter."""

import os
from collections.abc import Callable
from typing import Any

# By default JAX takes most of the GPU's memory, which the other engines need too.
os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", NVIDIA_TF32_OVERRIDE="0")

import jax
import numpy as np

from peers.numpy_peer import array_idioms
from peers.serve import Peer
from peers.work import Cross, Idioms


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    jitted = jax.jit(function)
    return lambda *inputs: jitted(*inputs).block_until_ready()


class Jax:
    version: str = jax.__version__

    def __init__(self, adapter: str, backend: str) -> None:
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")
        devices = jax.devices("cpu") if backend == "cpu" else [d for d in jax.devices() if d.device_kind == adapter]
        if not devices:
            raise LookupError(f"the adapter is not among its devices, {[d.device_kind for d in jax.devices()]}")
        self.adapter, self.device = adapter, devices[0]

    def idioms(self) -> dict[str, Idioms]:
        plain = array_idioms(jax.numpy, np.asarray)
        plain["transpose"] = {"T": lambda x: x.T}
        idioms = {op: {name: compiled(idiom) for name, idiom in ways.items()} for op, ways in plain.items()}
        return {**idioms, "add_and_read": plain["add_and_read"]}

    def einsum(self, subscripts: str) -> Idioms:
        return {"einsum": compiled(lambda a, b: jax.numpy.einsum(subscripts, a, b))}

    def cross(self, cross: Cross) -> Idioms:
        def steps(u: Any) -> Any:
            last = jax.lax.fori_loop(0, cross.steps, lambda _, u: u.at[cross.interior].set(cross.slices(u)), u)
            return last[cross.interior]

        return {"slices": compiled(cross.slices if cross.steps == 1 else steps)}

    def upload(self, array: Any) -> Any:
        return jax.device_put(array, self.device).block_until_ready()

    def download(self, array: Any) -> Any:
        return np.asarray(array)

    def synchronize(self) -> None:
        """Each call has waited for its own result."""


def start(adapter: str, backend: str) -> Peer:
    return Jax(adapter, backend)
