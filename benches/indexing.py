"""Times sorts, scans, masks, bins and arrays of indices, and prints each ratio beside its target.

On every adapter they are timed beside NumPy's, on four million float64. On a real GPU, scans and sorts of float32 come
first, beside a copy and PyTorch's.
"""

import argparse
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

import ndgpu as nd

SIZE = 1 << 22
# Far more than a GPU's cache holds.
GPU_SIZE = 1 << 25
ROUNDS = 5
LEAST_SCAN_BANDWIDTH, LEAST_SORT_SPEED = 0.6, 0.5


class Row(NamedTuple):
    name: str
    work: Callable[[Any, SimpleNamespace], Any]
    # The most times NumPy's time that it should take on lavapipe.
    target: int | None = None


def assign(target: Any, index: Any, values: Any) -> Any:
    target[index] = values
    return target


def add_at(xp: Any, length: int, index: Any, values: Any) -> Any:
    target = xp.zeros(length)
    xp.add.at(target, index, values)
    return target


ROWS = [
    Row("stable argsort", lambda xp, a: xp.argsort(a.x, stable=True), 1),
    Row("histogram", lambda xp, a: xp.histogram(a.x, 256)[0], 1),
    Row("cumsum", lambda xp, a: xp.cumsum(a.x), 2),
    Row("x[mask]", lambda _, a: a.x[a.mask], 2),
    Row("weighted bincount", lambda xp, a: xp.bincount(a.bins, a.x), 5),
    Row("x[indices] = v", lambda _, a: assign(a.target, a.indices, a.x), 5),
    Row("stable argsort, rows of 16", lambda xp, a: xp.argsort(a.x.reshape(-1, 16), stable=True)),
    Row("median", lambda xp, a: xp.median(a.x)),
    Row("histogram, uneven edges", lambda xp, a: xp.histogram(a.x, a.edges)[0]),
    Row("bincount", lambda xp, a: xp.bincount(a.bins)),
    Row("weighted bincount, 10,000 bins", lambda xp, a: xp.bincount(a.many_bins, a.x)),
    Row("add.at", lambda xp, a: add_at(xp, SIZE, a.indices, a.x)),
    Row("x[mask], long runs", lambda _, a: a.x[a.stripes]),
    Row("x[mask] = v", lambda _, a: assign(a.target, a.mask, a.chosen)),
    Row("flatnonzero", lambda xp, a: xp.flatnonzero(a.mask)),
    Row("x[indices]", lambda _, a: a.x[a.indices]),
]


def operands() -> dict[str, Any]:
    rng = np.random.default_rng(0)
    x, mask = rng.normal(size=SIZE), rng.random(SIZE) < 0.5
    return {
        "x": x,
        "mask": mask,
        "chosen": x[mask],
        "target": np.zeros(SIZE),
        "stripes": np.arange(SIZE) // 1000 % 2 == 0,
        "bins": rng.integers(0, 256, SIZE),
        "many_bins": rng.integers(0, 10_000, SIZE),
        "edges": np.sort(rng.normal(size=65)),
        "indices": rng.integers(0, SIZE, SIZE),
    }


def finished(work: Callable[..., Any], *arguments: Any) -> Any:
    result = work(*arguments)
    nd.eval(result)
    result.device.synchronize()
    return result


def race(calls: list[Callable[[], Any]], clock: Callable[[], float]) -> tuple[list[float], list[Any]]:
    """Each call's best time in ms, and its result. They take turns, so that noise falls on all alike."""
    best, results = [np.inf] * len(calls), [call() for call in calls]
    for _ in range(ROUNDS):
        for number, call in enumerate(calls):
            start = clock()
            call()
            best[number] = min(best[number], 1000 * (clock() - start))
    return best, results


def print_beside_numpy(rows: list[Row], clock: Callable[[], float]) -> None:
    host = operands()
    theirs, ours = SimpleNamespace(**host), SimpleNamespace(**{name: nd.asarray(x) for name, x in host.items()})
    print("| Work | NumPy, ms | ndgpu, ms | Times NumPy's time | Target on lavapipe |\n|---|--:|--:|--:|--:|")
    for name, work, target in rows:
        best, results = race([partial(work, np, theirs), partial(finished, work, nd, ours)], clock)
        np.testing.assert_allclose(np.asarray(results[1]), results[0], atol=1e-7, err_msg=name)
        print(f"| {name} | {best[0]:.1f} | {best[1]:.1f} | {best[1] / best[0]:.2f} | {target or ''} |", flush=True)


def pytorch_sorts(x: Any) -> list[Callable[[], Any]]:
    """Its stable sort, if it has a GPU. That gives the indices too."""
    with suppress(ImportError):
        import torch

        if torch.cuda.is_available():
            tensor = torch.tensor(x, device="cuda")
            return [lambda: (torch.sort(tensor, stable=True), torch.cuda.synchronize())]
    return []


def print_beside_ceilings(size: int, clock: Callable[[], float]) -> None:
    def print_row(name: str, ceiling: str, best: list[float], target: float) -> None:
        theirs, ratio = (f"{best[1]:.2f}", f"{best[1] / best[0]:.0%}") if best[1:] else ("absent", "")
        print(f"| {name} | {best[0]:.2f} | {ceiling} | {theirs} | {ratio} | {target:.0%} |", flush=True)

    host = np.random.default_rng(0).standard_normal(size, "f4")
    x = nd.asarray(host)
    print(f"| Work, on {size:,} float32 | ms | Ceiling | Its ms | Share of its speed | Target |")
    print("|---|--:|---|--:|--:|--:|")
    for length in size, 128:
        name, rows = "" if length == size else f", rows of {length}", host.reshape(-1, length)
        ours = x.reshape(-1, length)
        best, results = race([partial(finished, nd.cumsum, ours, 1), partial(finished, nd.copy, ours)], clock)
        np.testing.assert_allclose(np.asarray(results[0]), rows.cumsum(1, "f8"), atol=1e-5 * length**0.5)
        print_row(f"cumsum{name}", "a copy", best, LEAST_SCAN_BANDWIDTH)

        best, results = race([partial(finished, nd.argsort, ours), *pytorch_sorts(rows)], clock)
        np.testing.assert_array_equal(np.take_along_axis(rows, np.asarray(results[0]), 1), np.sort(rows))
        print_row(f"stable argsort{name}", "PyTorch", best, LEAST_SORT_SPEED)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", help="time only the rows beside NumPy whose name contains one of these")
    parser.add_argument("--cpu-time", action="store_true", help="count the time of all threads, for a busy machine")
    parser.add_argument("--ceilings", type=int, metavar="SIZE", help="time a GPU's rows on this many elements")
    options = parser.parse_args()
    if options.ceilings is not None and (options.ceilings <= 0 or options.ceilings % 128):
        parser.error("--ceilings takes a positive multiple of 128")
    clock = time.process_time if options.cpu_time else time.perf_counter
    if options.ceilings or not (options.filters or nd.default_device().info.kind == "software"):
        print_beside_ceilings(options.ceilings or GPU_SIZE, clock)
    print_beside_numpy([row for row in ROWS if any(word in row.name for word in options.filters or [""])], clock)


if __name__ == "__main__":
    main()
