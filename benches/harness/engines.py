"""Starts ndgpu, and then each peer that can run on the adapter that ndgpu chose."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path

from harness.cases import Case
from harness.measure import COPIER, VENDORS
from harness.worker import Worker, WorkerError

PEERS = ("burn", "tinygrad", "numpy", "numba", *VENDORS)
BENCHES = Path(__file__).resolve().parent.parent
# `portable` emulates f64 but also forces the real-GPU parameters; `gpu` shows what those do alone.
PROFILES = {"ndgpu-gpu": "gpu", "ndgpu-portable": "portable"}


def takes_part(engine: str, case: Case) -> bool:
    if engine in ("numba", COPIER):
        return case.op == "cross"
    if engine in PROFILES:
        # Emulation would take minutes over the largest product.
        return case.dtype == "float64" and (case.flops or 0) < 1e10
    # WebGPU has no f64.
    return engine in ("ndgpu", *VENDORS) or case.dtype == "float32"


class Field:
    """The engines of one run, and why the others are absent."""

    def __init__(self, stack: ExitStack, scratch: Path, ndgpu: Path, ndgpu_options: list[str]) -> None:
        self._stack, self._scratch = stack, scratch
        self._ndgpu = [str(ndgpu), "bench", "--serve", *ndgpu_options]
        self.workers: dict[str, Worker] = {}
        self.absent: dict[str, str] = {}
        self._start("ndgpu", self._ndgpu)
        greeting = self.workers["ndgpu"].greeting
        self.adapter: str = greeting["adapter"]
        self.backend: str = greeting["backend"]
        self.driver: str = greeting["driver"]
        self.native_f64: bool = greeting["native_f64"]
        self.is_software: bool = greeting["software"]
        self.tuning: dict[str, str] = greeting["tuning"]
        self.tccg_mib: int = greeting["tccg_mib"]
        self.cases = [Case(**case) for case in greeting["cases"]]

    def add_peers(self, peers: list[str], burn: Path | None) -> None:
        for peer in peers:
            if not any(takes_part(peer, case) for case in self.cases):
                continue
            program = [str(burn)] if peer == "burn" else [sys.executable, "-m", "peers.serve", peer]
            backend = "cpu" if self.is_software and peer in VENDORS else self.backend
            self._try_to_start(peer, [*program, self.adapter, backend])

    def add_variants(self) -> None:
        """The further ndgpu processes that the rows need."""
        for name in (*PROFILES, COPIER):
            if any(takes_part(name, case) for case in self.cases):
                self._try_to_start(name, self._ndgpu, **({"NDGPU_PROFILE": PROFILES[name]} if name in PROFILES else {}))

    def restart_ndgpu(self) -> None:
        self.workers["ndgpu"].close()
        self._start("ndgpu", self._ndgpu)

    def entrants(self, case: Case) -> dict[str, Worker]:
        return {name: worker for name, worker in self.workers.items() if takes_part(name, case)}

    def _try_to_start(self, name: str, command: list[str], **variables: str) -> None:
        try:
            self._start(name, command, **variables)
        except WorkerError as error:
            self.absent[name] = str(error)

    def _start(self, name: str, command: list[str], **variables: str) -> None:
        # Empty shader and autotuning caches make a first call a true first call.
        folder = self._scratch / name
        folder.mkdir(exist_ok=True)
        caches = ("XDG_CACHE_HOME", "MESA_SHADER_CACHE_DIR", "CUPY_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR")
        python_path = os.pathsep.join(filter(None, [str(BENCHES), os.environ.get("PYTHONPATH")]))
        environment = {**os.environ, **dict.fromkeys(caches, str(folder)), "PYTHONPATH": python_path, **variables}
        self.workers[name] = Worker(command, environment, folder)
        self._stack.callback(self.workers[name].close)
