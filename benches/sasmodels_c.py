"""Times sasmodels' C models on the device against the same C compiled by sasmodels, and checks that they agree.

    pip install ".[sas]"
    python benches/sasmodels_c.py [--points 35] [--dtype double] [--first] [FILTER]

Each oriented model is called through `call_kernel` at 200 q, with its first two sizes dispersed. The engines take
turns, and the median counts. A model that would take sasmodels over 0.3 s gets fewer points in both engines, which
the table shows. With --first it times each C model's first call instead: translation, compilation and 200 q.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sasmodels import core
from sasmodels.direct_model import call_kernel

import ndgpu as nd

Q = np.geomspace(1e-3, 0.5, 200)
ROUNDS = 3
TOLERANCE = {"double": 1e-5, "single": 1e-2}


def timed(call: Callable[[], Any], clock: Callable[[], float]) -> tuple[float, Any]:
    start = clock()
    result = call()
    return clock() - start, result


def dispersed(info: Any, points: int) -> dict[str, float]:
    sizes = [each.name for each in info.parameters.call_parameters if each.name in info.parameters.pd_1d][:2]
    return {f"{name}_pd{key}": value for name in sizes for key, value in [("", 0.1), ("_n", points)]}


def compare(info: Any, points: int, dtype: str, clock: Callable[[], float]) -> float:
    ours, theirs = (
        model.make_kernel([Q]) for model in (nd.sas.build_model(info, dtype), core.build_model(info, dtype, "dll"))
    )
    each = timed(partial(call_kernel, theirs, {}), clock)[0]
    points = int(np.clip((0.3 / each) ** 0.5, 2, points))
    pars = dispersed(info, points)
    call_kernel(ours, {})
    rounds = range(ROUNDS if each * points**2 < 1 else 1)
    runs = [[timed(partial(call_kernel, kernel, pars), clock) for kernel in (ours, theirs)] for _ in rounds]
    mine, other = (statistics.median(run[engine][0] for run in runs) for engine in (0, 1))
    error = np.abs(runs[0][0][1] / runs[0][1][1] - 1).max()
    row = f"{info.id:<44}{points:>5}²{1e3 * mine:>10.1f}{1e3 * other:>11.1f}{other / mine:>8.2f}x{error:>10.1e}"
    print(row, flush=True)
    if not error <= TOLERANCE[dtype]:
        sys.exit(f"{info.id} is more than {TOLERANCE[dtype]} from sasmodels' result")
    return other / mine


def first_call(info: Any, dtype: str, clock: Callable[[], float]) -> float:
    seconds = timed(lambda: call_kernel(nd.sas.build_model(info, dtype).make_kernel([Q]), {}), clock)[0]
    print(f"{info.id:<44}{seconds:>8.2f} s", flush=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("filter", nargs="?", default="", help="only the models whose name contains this")
    parser.add_argument("--points", type=int, default=35, help="in each of the two sizes")
    parser.add_argument("--dtype", choices=list(TOLERANCE), default="double")
    parser.add_argument("--first", action="store_true", help="time first calls")
    parser.add_argument("--cpu", action="store_true", help="count the time of all processors, for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter
    if options.first:
        os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"
    print(nd.default_device())
    infos = [core.load_model_info(name) for name in core.list_models("c") if options.filter in name]
    if options.first:
        seconds = [first_call(info, options.dtype, clock) for info in infos]
        print(f"median {statistics.median(seconds):.2f} s, longest {max(seconds):.2f} s")
        return
    infos = [
        info for info in infos if info.parameters.orientation_parameters and (info.single or options.dtype == "double")
    ]
    print(f"{'model':<44}{'mesh':>6}{'ndgpu ms':>10}{'C ms':>11}{'speed':>9}{'error':>10}")
    ratios = [compare(info, options.points, options.dtype, clock) for info in infos]
    print(f"geometric mean of {len(ratios)} models: {statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()
