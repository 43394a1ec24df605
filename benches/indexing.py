"""Times masks, bins, scans and arrays of indices beside NumPy's, on four million elements."""

import argparse
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

import ndgpu as nd

SIZE = 1 << 22


def assign(target: Any, index: Any, values: Any) -> Any:
    target[index] = values
    return target


ROWS: dict[str, Callable[[Any, SimpleNamespace], Any]] = {
    "weighted bincount": lambda xp, a: xp.bincount(a.bins, a.x),
    "bincount": lambda xp, a: xp.bincount(a.bins),
    "histogram": lambda xp, a: xp.histogram(a.x, 256)[0],
    "histogram, uneven edges": lambda xp, a: xp.histogram(a.x, a.edges)[0],
    "x[mask]": lambda _, a: a.x[a.mask],
    "x[mask], long runs": lambda _, a: a.x[a.stripes],
    "x[mask] = v": lambda _, a: assign(a.target, a.mask, a.chosen),
    "flatnonzero": lambda xp, a: xp.flatnonzero(a.mask),
    "cumsum": lambda xp, a: xp.cumsum(a.x),
    "x[indices]": lambda _, a: a.x[a.indices],
    "x[indices] = v": lambda _, a: assign(a.target, a.indices, a.x),
}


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
        "edges": np.sort(rng.normal(size=65)),
        "indices": rng.integers(0, SIZE, SIZE),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu-time", action="store_true", help="count the time of all threads, for a busy machine")
    clock = time.process_time if parser.parse_args().cpu_time else time.perf_counter
    host = operands()
    sides = {np: SimpleNamespace(**host), nd: SimpleNamespace(**{name: nd.asarray(x) for name, x in host.items()})}
    print("| Work | NumPy, ms | ndgpu, ms | Times NumPy's time |\n|---|---|---|---|")
    for name, work in ROWS.items():
        best, results = [], []
        for xp, arrays in sides.items():
            times = []
            for _ in range(7):
                start = clock()
                result = work(xp, arrays)
                if xp is nd:
                    nd.eval(result)
                    result.device.synchronize()
                times.append(clock() - start)
            best.append(1000 * min(times))
            results.append(np.asarray(result))
        np.testing.assert_allclose(results[1], results[0], atol=1e-7, err_msg=name)
        print(f"| {name} | {best[0]:.1f} | {best[1]:.1f} | {best[1] / best[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
