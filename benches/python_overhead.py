#!/usr/bin/env python3
"""Times what Python adds to a small op over Rust, and the planning of a 60-operand einsum.

It fails if a target is missed. It needs opt_einsum, and a release build of the package with its Rust baseline:

    MATURIN_PEP517_ARGS="--features baseline" pip install .
"""

import statistics
import sys
import time
import timeit
from collections.abc import Callable
from functools import partial

from opt_einsum.testing import rand_equation

import ndgpu as nd
from ndgpu._ndgpu import add_repeatedly

OVERHEAD_TARGET_US, PLANNING_TARGET_MS = 5, 100
ROUNDS, CALLS = 31, 1000


def microseconds_a_call(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    nd.default_device().synchronize()
    return (time.perf_counter() - start) / CALLS * 1e6


def overhead(statement: str, evaluates: bool) -> float:
    """The same additions in a Python loop and in a Rust loop, in turns, on one engine."""
    a, b = nd.asarray([1, 2, 3, 4], "f4"), nd.asarray([5, 6, 7, 8], "f4")
    in_python = partial(timeit.Timer(statement, globals={"nd": nd, "a": a, "b": b}).timeit, CALLS)
    in_rust = partial(add_repeatedly, a, b, CALLS, evaluates)
    rounds = [(microseconds_a_call(in_python), microseconds_a_call(in_rust)) for _ in range(ROUNDS)]
    python, rust = map(statistics.median, zip(*rounds, strict=True))
    added = statistics.median(ours - baseline for ours, baseline in rounds)
    print(f"{statement:<16} Python {python:6.2f} µs   Rust {rust:6.2f} µs   added {added:5.2f} µs")
    return added


def planning() -> float:
    """Each network is new, so that no plan comes from the cache."""
    times = []
    for seed in range(11):
        subscripts, shapes = rand_equation(60, 3, n_out=2, seed=seed, d_max=6)
        start = time.perf_counter()
        nd.einsum_plan(subscripts, *shapes, shapes=True)
        times.append((time.perf_counter() - start) * 1e3)
    print(f"planning 60 operands: median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms")
    return max(times)


def main() -> int:
    print(nd.default_device())
    added = [overhead("a + b", False), overhead("nd.add(a, b)", False), overhead("nd.eval(a + b)", True)]
    slowest = planning()
    return int(max(added) >= OVERHEAD_TARGET_US or slowest >= PLANNING_TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
