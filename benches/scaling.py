#!/usr/bin/env python3
"""Times tenfold sizes against the usual ones, and the submissions of contractions that run for many seconds.

It needs a release build of the package, as `pip install .` makes. It fails if a target is missed.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import ndgpu as nd

# The usual array is already larger than a processor's cache, which would otherwise flatter it.
ROWS, COLUMNS, ROUNDS = 4096, 1024, 9
# Tenfold, with room for noise.
GROWTH_TARGET, SUBMISSION_TARGET_MS = 12, 100

WORKS: dict[str, Callable[[Any], Any]] = {
    "chain": lambda x: x * x + nd.sin(x),
    "sum": lambda x: x.sum(),
    "column sums": lambda x: x.sum(axis=0),
    "transpose": lambda x: nd.ascontiguousarray(x.T),
    "product": lambda x: x @ x[:COLUMNS, :64],
    "stencil": lambda x: nd.sca.create_kernel(nd.sca.create_descriptor(x).laplacian()).execute(),
    "scan": lambda x: nd.cumulative_sum(x, axis=0),
    "sort": lambda x: nd.sort(x[:, :64], axis=1),
}

LONG_CONTRACTIONS: list[tuple[str, str, list[tuple[int, ...]]]] = [
    ("ik,kj->ij", "float32", [(3072, 3072), (3072, 3072)]),
    ("ik,kj->ij", "float64", [(2048, 2048), (2048, 2048)]),
    ("ik,kj->ij", "complex64", [(1536, 1536), (1536, 1536)]),
    ("bik,bkj->bij", "float32", [(4096, 128, 128), (4096, 128, 128)]),
]


def cost(work: Callable[[Any], Any], rows: int) -> tuple[float, int]:
    """The warm median in seconds, and the peak of memory in bytes."""
    device = nd.Device()
    x = nd.ones((rows, COLUMNS), dtype="float32", device=device)
    nd.eval(x)
    times = []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        nd.eval(work(x))
        device.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]), device.stats()["peak_bytes_in_use"]


def growth(name: str) -> float:
    (seconds, memory), (tenfold_seconds, tenfold_memory) = (cost(WORKS[name], rows) for rows in (ROWS, 10 * ROWS))
    slower, larger = tenfold_seconds / seconds, tenfold_memory / memory
    print(f"{name:<12} {seconds * 1e3:7.1f} ms   tenfold: {slower:4.1f}x the time, {larger:4.1f}x the memory")
    return max(slower, larger)


def longest_submission(subscripts: str, dtype: str, shapes: list[tuple[int, ...]]) -> float:
    """In ms. A long contraction's dispatches each fill a submission, so the longest dispatch stands for one."""
    device = nd.Device()
    operands = [nd.ones(shape, dtype=dtype, device=device) for shape in shapes]
    nd.eval(*operands)
    # A driver may finish compiling a shader in its first dispatch.
    nd.eval(nd.einsum(subscripts, *operands))
    timings = device.time_kernels(lambda: nd.eval(nd.einsum(subscripts, *operands)))
    seconds = sum(kernel["total"] for kernel in timings.kernels)
    longest = 1e3 * float(max(kernel["longest"] for kernel in timings.kernels))
    dispatches = sum(kernel["dispatches"] for kernel in timings.kernels)
    print(f"{subscripts} {dtype} {shapes[0]}: {seconds:.1f} s in {dispatches} parts, the longest {longest:.0f} ms")
    return longest


def main() -> int:
    print(nd.default_device())
    growths = [growth(name) for name in WORKS]
    submissions = [longest_submission(*contraction) for contraction in LONG_CONTRACTIONS]
    return int(max(growths) > GROWTH_TARGET or max(submissions) > SUBMISSION_TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
