#!/usr/bin/env python3
"""Times factorisations, eigenproblems and FFTs beside NumPy, and beside CuPy, PyTorch and VkFFT where they can run.

Inputs are on the device before timing starts, and a call ends when the device is idle. The engines take turns, and a
figure is the median of their calls. Every result is checked on the host, in double precision: by its residual, or
against NumPy's transform. It needs SciPy and a release build of the package, and fails if one of our results is wrong.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg  # type: ignore[import-untyped]
from numpy.typing import NDArray

import ndgpu as nd

Host = NDArray[Any]
# A residual may be this many roundings of the largest value, for each square root of a row's length.
TOLERANCE = 30


@dataclass(frozen=True)
class Engine:
    name: str
    module: Any
    lu_factor: Callable[[Any], Any]
    upload: Callable[[Host], Any]
    download: Callable[[Any], Host]
    finish: Callable[[list[Any]], object]


@dataclass(frozen=True)
class Row:
    work: str
    shape: tuple[int, ...]
    # Of an FFT, how many of the last axes are transformed.
    axes: int = 0

    def __str__(self) -> str:
        return f"{self.work}{self.axes or ''} {'x'.join(map(str, self.shape))}"

    def inputs(self, real: str) -> list[Host]:
        normal = np.random.default_rng(0).standard_normal
        a = normal(self.shape)
        match self.work:
            case "fft":
                return [(a + 1j * normal(self.shape)).astype(np.result_type(real, np.complex64))]
            case "matmul":
                return [a.astype(real), normal(self.shape).astype(real)]
            case "solve":
                return [a.astype(real), normal((*self.shape[:-1], 1)).astype(real)]
            case "cholesky":
                a = a @ a.mT / len(a) + np.eye(len(a))
            case "eigh":
                a = a + a.mT
        return [a.astype(real)]

    def function(self, engine: Engine) -> Callable[..., Any]:
        xp = engine.module
        if self.work == "fft":
            return lambda x: xp.fft.fftn(x, None, tuple(range(-self.axes, 0)))
        special: dict[str, Callable[..., Any]] = {"matmul": xp.matmul, "lu": engine.lu_factor}
        return special.get(self.work) or getattr(xp.linalg, self.work)

    def error(self, inputs: list[Host], results: list[Host]) -> float:
        """The worst of a row's identities, each over the largest value that takes part in it."""
        a, *others = (x.astype(np.result_type(x, np.float64)) for x in inputs)
        x, *more = (x.astype(np.result_type(x, np.float64)) for x in results)

        def off(found: Host, wanted: Host, scale: Host | None = None) -> float:
            return float(np.abs(found - wanted).max() / np.abs(wanted if scale is None else scale).max())

        def skew(q: Host) -> float:
            return off(q.mT @ q, np.eye(q.shape[-1]))

        match self.work:
            case "fft":
                return off(x, np.fft.fftn(a, axes=tuple(range(-self.axes, 0))))
            case "matmul":
                return off(x, a @ others[0])
            case "solve":
                scale = np.abs(a).sum(-1, keepdims=True) * np.abs(x).max(-2, keepdims=True)
                return float((np.abs(a @ x - others[0]) / scale).max())
            case "cholesky":
                return off(x @ x.mT, a)
            case "lu":
                for row, pivot in enumerate(more[0].astype(int)):
                    a[[row, pivot]] = a[[pivot, row]]
                return off((np.tril(x, -1) + np.eye(len(x))) @ np.triu(x), a, x)
            case "qr":
                return max(off(x @ np.triu(more[0]), a), skew(x))
            case "eigh":
                return max(off(a @ more[0], more[0] * x[..., None, :], x), skew(more[0]))
        return max(off(x * more[0] @ more[1], a, more[0]), skew(x), skew(more[1]))


MATMULS = [Row("matmul", (n, n)) for n in (1024, 2048)]
ROWS = [
    *(Row(work, (2048, 2048)) for work in ("cholesky", "lu", "qr")),
    *(Row(work, (1024, 1024)) for work in ("eigh", "svd")),
    *(Row(work, shape) for work in ("solve", "eigh") for shape in ((100_000, 4, 4), (10_000, 16, 16))),
    Row("fft", (4096, 1024), 1),
    Row("fft", (2048, 2048), 2),
    Row("fft", (128, 128, 128), 3),
    Row("fft", (1000, 1000), 1),
    Row("fft", (256, 10007), 1),
]
# Flops, in matmuls of the same size. Householder's QR takes half of its own to form Q.
FLOPS = {"cholesky": 1 / 6, "lu": 1 / 3, "qr": 4 / 3}


def engines() -> Iterator[Engine]:
    device = nd.default_device()

    def finish(results: list[Any]) -> None:
        for result in results:
            nd.eval(result)
        device.synchronize()

    yield Engine("ndgpu", nd, nd.linalg.lu_factor, nd.asarray, nd.asnumpy, finish)
    yield Engine("NumPy", np, partial(scipy.linalg.lu_factor, check_finite=False), np.asarray, np.asarray, len)
    with suppress(ImportError):
        import cupy
        from cupyx.scipy.linalg import lu_factor

        wait = cupy.cuda.Device().synchronize
        yield Engine("CuPy", cupy, partial(lu_factor, check_finite=False), cupy.asarray, cupy.asnumpy, lambda _: wait())
    with suppress(ImportError):
        import torch

        if torch.cuda.is_available():
            torch.backends.cuda.matmul.allow_tf32 = False
            upload = partial(torch.tensor, device="cuda")
            yield Engine(
                "PyTorch", torch, torch.linalg.lu_factor, upload, download_tensor, lambda _: torch.cuda.synchronize()
            )


def download_tensor(tensor: Any) -> Host:
    host = np.asarray(tensor.cpu())
    # The only integers are pivots, which it counts from 1.
    return host - 1 if host.dtype.kind == "i" else host


def timed(engine: Engine, function: Callable[..., Any], operands: list[Any]) -> tuple[float, list[Any]]:
    # After a call, the threads of NumPy's BLAS spin for a while, and would take cores from the next engine.
    time.sleep(0.15)
    start = time.perf_counter()
    result = function(*operands)
    results = list(result) if isinstance(result, tuple) else [result]
    engine.finish(results)
    return time.perf_counter() - start, results


def measure(row: Row, real: str, field: list[Engine], rounds: int) -> dict[str, float]:
    """Seconds by engine, for those that are right, and our first call's."""
    inputs, calls, seconds = row.inputs(real), {}, {}
    for engine in field:
        call = partial(timed, engine, row.function(engine), [engine.upload(x) for x in inputs])
        first, results = call()
        error = row.error(inputs, [engine.download(result) for result in results])
        if error <= TOLERANCE * np.finfo(real).eps * row.shape[-1] ** 0.5:
            calls[engine.name] = call
        if engine.name == "ndgpu":
            seconds["first call"] = first
    turns = [{name: call()[0] for name, call in calls.items()} for _ in range(rounds)]
    return seconds | {name: statistics.median(turn[name] for turn in turns) for name in calls}


def vkfft(program: Path, row: Row, real: str) -> float:
    """It checks its own result, and prints its median time."""
    command = [str(program), real, str(row.axes), *map(str, row.shape)]
    return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def comparison(row: Row, seconds: dict[str, float], matmuls: dict[tuple[int, ...], float]) -> str:
    ours = seconds["ndgpu"]
    notes = [f"{time / ours:.2f}x {name}" for name, time in seconds.items() if name not in ("ndgpu", "first call")]
    if row.work in FLOPS:
        notes.append(f"{FLOPS[row.work] * matmuls[row.shape] / ours:.0%} of matmul's rate")
    elif row.work in ("eigh", "svd") and row.shape in matmuls:
        notes.append(f"the time of {ours / matmuls[row.shape]:.0f} matmuls")
    return ", ".join(notes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", help="run only the rows whose name contains one of these")
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float32")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--vkfft", type=Path, help="a built benches/peers/vkfft")
    options = parser.parse_args()
    rows = [row for row in ROWS if any(word in str(row) for word in options.filters or [""])]
    yardsticks = [matmul for matmul in MATMULS if any(row.shape == matmul.shape and not row.axes for row in rows)]

    field, matmuls = list(engines()), {}
    print(f"{nd.default_device()}, {options.dtype}\n{'work':<24}{'ms':>9}{'first call':>12}  speed")
    for row in yardsticks + rows:
        seconds = measure(row, options.dtype, field, options.rounds)
        if "ndgpu" not in seconds:
            print(f"{row!s:<24}WRONG")
            return 1
        if row.axes and options.vkfft:
            with suppress(subprocess.CalledProcessError):
                seconds["VkFFT"] = vkfft(options.vkfft, row, options.dtype)
        if row in yardsticks:
            matmuls[row.shape] = seconds["ndgpu"]
        times = f"{1e3 * seconds['ndgpu']:>9.1f}{1e3 * seconds['first call']:>12.0f}"
        print(f"{row!s:<24}{times}  {comparison(row, seconds, matmuls)}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
