#!/usr/bin/env python3
"""Times the NumPy programs in programs/ as they are, and with only their import changed.

Each engine runs a program in a process of its own, with empty shader caches. A run ends when its result is on the host,
and that result must be NumPy's. The first run includes compiling but not opening the device, and the warm figure is the
median of the later ones. It needs a release build of the package, and fails if one of our results is wrong.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

PROGRAMS = Path(__file__).with_name("programs")
# The module that takes NumPy's place, and what it finds in its environment.
ENGINES: dict[str, tuple[str, dict[str, str]]] = {
    "NumPy": ("numpy", {}),
    "ndgpu": ("ndgpu", {}),
    "unfused": ("ndgpu", {"NDGPU_FUSION": "0"}),
    "CuPy": ("cupy", {}),
    "torch": ("torch._numpy", {}),
    "JAX": ("jax.numpy", {"JAX_ENABLE_X64": "1"}),
}


class Times(NamedTuple):
    first: float
    warm: float
    dispatches: int
    shaders: int


def load(path: Path, module: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(compile(path.read_text().replace("import numpy as np", f"import {module} as np"), path, "exec"), names)
    return names


def to_host(values: Any) -> Any:
    if hasattr(values, "tensor"):
        return values.tensor.cpu().numpy()
    return values.get() if hasattr(values, "get") else np.asarray(values)


def work(path: Path, module: str, rounds: int, result: Path, counts_cpu: bool) -> None:
    """Runs in the engine's process, and prints its times."""
    program, clock = load(path, module), time.process_time if counts_cpu else time.perf_counter
    device = program["np"].default_device() if module == "ndgpu" else None
    if module == "torch._numpy" and (torch := sys.modules["torch"]).cuda.is_available():
        torch.set_default_device("cuda")
    seconds = []
    for _ in range(1 + rounds):
        before, start = device and device.stats(), clock()
        values = program["run"]()
        values = to_host(values)
        seconds.append(clock() - start)
    np.save(result, values)
    after = device and device.stats()
    counts = (after["dispatches"] - before["dispatches"], after["shaders_compiled"]) if after and before else (0, 0)
    print(json.dumps([seconds[0], statistics.median(seconds[1:]), *counts]))


def measure(path: Path, engine: str, folder: Path) -> Times | None:
    module, variables = ENGINES[engine]
    caches = dict.fromkeys(("XDG_CACHE_HOME", "MESA_SHADER_CACHE_DIR", "CUPY_CACHE_DIR"), str(folder / engine))
    command = [sys.executable, *sys.argv, "--work", str(path), module, str(folder / f"{engine}.npy")]
    done = subprocess.run(command, env=os.environ | caches | variables, capture_output=True, text=True, check=False)
    if done.returncode:
        print(f"{path.stem} under {engine}: {done.stderr.strip().splitlines()[-1]}", file=sys.stderr)
        return None
    found, expected = (np.load(folder / f"{name}.npy") for name in (engine, "NumPy"))
    if not np.abs(found - expected).max() <= load(path, "numpy").get("TOLERANCE", 1e-9) * np.abs(expected).max():
        print(f"{path.stem} under {engine}: the result is wrong", file=sys.stderr)
        return None
    return Times(*json.loads(done.stdout))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", help="run only the programs whose name contains one of these")
    parser.add_argument("--rounds", type=int, default=3, help="the warm runs")
    parser.add_argument("--without", action="append", default=[], choices=list(ENGINES)[2:])
    parser.add_argument("--cpu-time", action="store_true", help="count all threads' processor time, on a busy machine")
    parser.add_argument("--work", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        path, module, result = options.work
        work(Path(path), module, options.rounds, Path(result), options.cpu_time)
        return 0

    installed = [name for name, (module, _) in ENGINES.items() if importlib.util.find_spec(module.split(".")[0])]
    engines = [name for name in installed if name not in options.without]
    print(f"{'warm ms (first run)':<20}{''.join(f'{name:>16}' for name in engines)}  speed  dispatches  shaders")
    speeds, is_wrong = [], False
    for program in sorted(PROGRAMS.glob("*.py")):
        if not any(word in program.stem for word in options.filters or [""]):
            continue
        with tempfile.TemporaryDirectory() as folder:
            times = {engine: measure(program, engine, Path(folder)) for engine in engines}
        cells = [f"{1e3 * t.warm:.1f} ({1e3 * t.first:.0f})" if t else "failed" for t in times.values()]
        line = f"{program.stem:<20}{''.join(f'{cell:>16}' for cell in cells)}"
        if (ours := times["ndgpu"]) and (theirs := times["NumPy"]):
            line += f"{theirs.warm / ours.warm:>7.2f}{ours.dispatches:>12}{ours.shaders:>9}"
            speeds += [] if load(program, "numpy").get("IS_SMALL") else [theirs.warm / ours.warm]
        is_wrong |= any(not t for engine, t in times.items() if ENGINES[engine][0] == "ndgpu")
        print(line, flush=True)
    if speeds:
        print(f"On large arrays, {statistics.geometric_mean(speeds):.2f} times NumPy's speed in geometric mean")
    return int(is_wrong)


if __name__ == "__main__":
    sys.exit(main())
