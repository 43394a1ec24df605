#!/usr/bin/env python3
"""Runs the NumPy kernels of NPBench (github.com/spcl/npbench) with only their import changed, and times them.

Each engine runs a kernel in a process of its own, with empty shader caches. As in NPBench, the inputs are made by NumPy
and copied before the clock starts. What a kernel returns, and every array that it changes, must be NumPy's to NPBench's
tolerance. The first run includes compiling, and the warm figure is the median of the later ones. It needs a release
build of the package, and fails if one of our results is wrong or late.
"""

import argparse
import importlib.util
import json
import os
import pickle
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from whole_programs import load

ENGINES = {"NumPy": "numpy", "ndgpu": "ndgpu", "CuPy": "cupy"}


class Run(NamedTuple):
    first: float
    warm: float
    dispatches: int
    shaders: int
    results: dict[str, Any]


class Kernel:
    """One entry of the checkout's bench_info/."""

    def __init__(self, checkout: Path, name: str) -> None:
        self.info = json.loads((checkout / "bench_info" / f"{name}.json").read_text())["benchmark"]
        self.stem = checkout / "npbench/benchmarks" / self.info["relative_path"] / self.info["module_name"]

    def inputs(self, preset: str, changes: list[str]) -> dict[str, Any]:
        data = dict(self.info["parameters"][preset])
        data |= {name: json.loads(value) for name, value in (change.split("=") for change in changes)}
        if init := self.info.get("init"):
            made = runpy.run_path(f"{self.stem}.py")[init["func_name"]](*(data[name] for name in init["input_args"]))
            data |= zip(init["output_args"], made if len(init["output_args"]) > 1 else [made], strict=True)
        return {name: data[name] for name in self.info["input_args"]}

    def agrees(self, found: Any, expected: Any) -> bool:
        """NPBench's test: every element is close, or else the whole is in norm."""
        if found.shape != expected.shape or found.dtype != expected.dtype:
            return False
        if np.allclose(found, expected, self.info.get("rtol", 1e-5), self.info.get("atol", 1e-8)):
            return True
        return bool(np.linalg.norm(found - expected) < self.info.get("norm_error", 1e-5) * np.linalg.norm(expected))


def finish(xp: Any, values: list[Any]) -> None:
    if xp.__name__ == "ndgpu":
        xp.eval(*(value for value in values if isinstance(value, xp.Array)))
        xp.default_device().synchronize()
    elif xp.__name__ == "cupy":
        xp.cuda.Device().synchronize()


def work(kernel: Kernel, module: str, options: argparse.Namespace) -> Run:
    """Runs in the engine's process. It makes fewer warm runs where they would pass the time limit."""
    began, clock = time.perf_counter(), time.process_time if options.cpu_time else time.perf_counter
    program, inputs = load(Path(f"{kernel.stem}_numpy.py"), module), kernel.inputs(options.preset, options.set)
    xp, seconds, last = program["np"], list[float](), 0.0
    stats = xp.default_device().stats if module == "ndgpu" else lambda: {"dispatches": 0, "shaders_compiled": 0}
    while len(seconds) <= options.rounds and time.perf_counter() - began + 2 * last < options.limit:
        arrays = {name: xp.array(inputs[name]) for name in kernel.info["array_args"]}
        finish(xp, [*arrays.values()])
        before, wall, start = stats(), time.perf_counter(), clock()
        returned = program[kernel.info["func_name"]](*(inputs | arrays).values())
        returned = [] if returned is None else returned if isinstance(returned, tuple | list) else [returned]
        finish(xp, [*returned, *arrays.values()])
        seconds.append(clock() - start)
        last = time.perf_counter() - wall
    after = stats()
    named = arrays | {f"result {number}": value for number, value in enumerate(returned)}
    results = {name: np.asarray(x.get() if hasattr(x, "get") else x) for name, x in named.items()}
    changed = {name: x for name, x in results.items() if not np.array_equal(x, inputs.get(name, ()))}
    warm = statistics.median(seconds[1:] or seconds)
    return Run(seconds[0], warm, after["dispatches"] - before["dispatches"], after["shaders_compiled"], changed)


def measure(name: str, engine: str, limit: float) -> Run | str:
    """A run, or a word on why there is none."""
    with tempfile.TemporaryDirectory() as folder:
        caches = dict.fromkeys(("XDG_CACHE_HOME", "MESA_SHADER_CACHE_DIR", "CUPY_CACHE_DIR"), folder)
        command = [sys.executable, *sys.argv, "--work", name, ENGINES[engine], saved := os.path.join(folder, "run")]
        try:
            subprocess.run(command, env=os.environ | caches, capture_output=True, text=True, timeout=limit, check=True)
        except subprocess.TimeoutExpired:
            return "late"
        except subprocess.CalledProcessError as failure:
            print(f"{name} under {engine}: {(failure.stderr.splitlines() or [failure])[-1]}", file=sys.stderr)
            return "failed"
        return Run(*pickle.loads(Path(saved).read_bytes()))


def checked(kernel: Kernel, run: Run | str, reference: Run | str) -> Run | str:
    if isinstance(run, str) or run is reference:
        return run
    if isinstance(reference, str):
        return "unchecked"
    found, expected = run.results, reference.results
    is_right = found.keys() == expected.keys() and all(kernel.agrees(found[name], expected[name]) for name in found)
    return run if is_right else "wrong"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("names", nargs="*", help="run only these kernels")
    parser.add_argument("--preset", default="S", choices=["S", "M", "L", "paper"], help="NPBench's sizes")
    parser.add_argument("--set", action="append", default=[], metavar="N=20", help="change one of the preset's sizes")
    parser.add_argument("--rounds", type=int, default=3, help="the warm runs")
    parser.add_argument("--limit", type=float, default=60, help="the seconds that an engine has for a kernel")
    parser.add_argument("--cpu-time", action="store_true", help="count all threads' processor time, on a busy machine")
    parser.add_argument("--work", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    if options.work:
        name, module, saved = options.work
        Path(saved).write_bytes(pickle.dumps(tuple(work(Kernel(options.checkout, name), module, options))))
        return 0

    known = sorted(path.stem for path in options.checkout.glob("bench_info/*.json"))
    if not known or not set(options.names) <= set(known):
        parser.error(f"the kernels in {options.checkout / 'bench_info'} are: {', '.join(known) or 'none'}")
    engines = [name for name, module in ENGINES.items() if importlib.util.find_spec(module)]
    print(f"{'warm ms (first run)':<25}{''.join(f'{name:>18}' for name in engines)}   speed  dispatches  shaders")
    speeds: dict[str, list[float]] = {engine: [] for engine in engines[1:]}
    for name in options.names or known:
        kernel, runs = Kernel(options.checkout, name), {it: measure(name, it, options.limit) for it in engines}
        runs = {engine: checked(kernel, run, runs["NumPy"]) for engine, run in runs.items()}
        cells = [it if isinstance(it, str) else f"{1e3 * it.warm:.1f} ({1e3 * it.first:.0f})" for it in runs.values()]
        line = f"{name:<25}{''.join(f'{cell:>18}' for cell in cells)}"
        for engine, ratios in speeds.items():
            if isinstance(run := runs[engine], Run) and isinstance(reference := runs["NumPy"], Run):
                ratios.append(reference.warm / run.warm)
                line += f"{ratios[-1]:>8.3f}{run.dispatches:>12}{run.shaders:>9}" if engine == "ndgpu" else ""
        print(line, flush=True)
    for engine, ratios in speeds.items():
        mean = f", at {statistics.geometric_mean(ratios):.3f} times NumPy's speed in geometric mean" if ratios else ""
        print(f"{engine}: {len(ratios)} of {len(options.names or known)} are right{mean}")
    return int(len(speeds["ndgpu"]) < len(options.names or known))


if __name__ == "__main__":
    sys.exit(main())
