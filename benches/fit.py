#!/usr/bin/env python3
"""Times an extended likelihood fit of a Gaussian on an exponential to a million events, against iminuit with NumPy.

A time runs from events in host memory to values and a covariance, so ours includes the upload and the checks of the
data. All start from the same values and bounds, and take turns; the figure is the median of the rounds. Our first fit,
which compiles the kernels, is reported apart. The NumPy likelihood works in place, in blocks that stay in the cache.
iminuit runs it with its defaults, and again with a gradient derived by hand, and skips HESSE if MIGRAD has run it.

It needs iminuit and a release build of the package, as `pip install .` makes. It fails if the results disagree, or if
our float64 fit is not twice as fast as iminuit with its defaults.
"""

import argparse
import math
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from iminuit import Minuit  # type: ignore[import-untyped]
from numpy.typing import NDArray

from ndgpu import fit

Floats = NDArray[np.float64]

LOW, HIGH = 60.0, 120.0
TARGET, BLOCK = 2.0, 1 << 15
START = {"mean": 89.0, "width": 4.0, "slope": -0.02, "signal": 0.2, "background": 0.9}
BOUNDS = {
    "mean": (80, 100),
    "width": (0.1, 10),
    "slope": (-1, -1e-6),
    "signal": (0, math.inf),
    "background": (0, math.inf),
}


class Outcome(NamedTuple):
    values: Floats
    errors: Floats
    calls: int


def make_events(count: int) -> Floats:
    rng = np.random.default_rng(1)
    falling = LOW - np.log1p(rng.random(count) * math.expm1(-0.03 * (HIGH - LOW))) / 0.03
    return np.where(rng.random(count) < 0.3, rng.normal(90, 3, count), falling)


def start_for(events: Floats) -> dict[str, float]:
    return {name: value * events.size if name in ("signal", "background") else value for name, value in START.items()}


def likelihood(events: Floats, values: Floats, with_gradient: bool) -> tuple[float, Floats]:
    mean, width, slope, signal, background = values
    ends = np.array([LOW - mean, HIGH - mean]) / width
    peak_area = width * math.sqrt(math.pi / 2) * (math.erf(ends[1] / math.sqrt(2)) - math.erf(ends[0] / math.sqrt(2)))
    rest_area = (math.exp(slope * HIGH) - math.exp(slope * LOW)) / slope
    total, sums = 0.0, np.zeros(5)
    for first in range(0, events.size, BLOCK):
        x = events[first : first + BLOCK]
        distance = x - mean
        peak = np.square(distance)
        peak *= -0.5 / width**2
        np.exp(peak, out=peak)
        peak *= signal / peak_area
        rest = x * slope
        np.exp(rest, out=rest)
        rest *= background / rest_area
        density = np.add(peak, rest, out=rest)
        if with_gradient:
            share = np.divide(peak, density, out=peak)
            sums[:2] += share.sum(), x.sum() - share @ x
            share *= distance
            sums[2:4] += share.sum(), share @ distance
        total += np.log(density, out=density).sum()

    in_peak, in_rest, heights = sums[0], events.size - sums[0], np.exp(-(ends**2) / 2)
    rest_mean = (HIGH * math.exp(slope * HIGH) - LOW * math.exp(slope * LOW)) / (slope * rest_area) - 1 / slope
    scores = [
        sums[2] / width**2 - in_peak * (heights[0] - heights[1]) / peak_area,
        sums[3] / width**3 - in_peak * (1 / width + (ends[0] * heights[0] - ends[1] * heights[1]) / peak_area),
        sums[1] - in_rest * rest_mean,
        in_peak / signal - 1,
        in_rest / background - 1,
    ]
    return 2 * (signal + background - total), -2 * np.array(scores)


def with_iminuit(events: Floats, with_gradient: bool) -> Outcome:
    def value(values: Floats) -> float:
        return likelihood(events, values, False)[0]

    def gradient(values: Floats) -> Floats:
        return likelihood(events, values, True)[1]

    start = np.array(list(start_for(events).values()))
    minuit = Minuit(value, start, grad=gradient if with_gradient else None)
    minuit.limits = list(BOUNDS.values())
    if not minuit.migrad().accurate:
        minuit.hesse()
    if not minuit.valid:
        sys.exit("iminuit failed")
    return Outcome(np.array(minuit.values), np.array(minuit.errors), minuit.nfcn + minuit.ngrad)


def with_ndgpu(events: Floats, dtype: str) -> Outcome:
    mass = fit.Parameter("mass", bounds=(LOW, HIGH))
    mean, width, slope, *yields = (
        fit.Parameter(name, start, BOUNDS[name]) for name, start in start_for(events).items()
    )
    pdf = fit.AddPDFs("model", [fit.Gaussian("peak", mass, mean, width), fit.Exponential("rest", mass, slope)], yields)
    result = fit.minimize("ueml", pdf, fit.DataSet.from_array(events, mass), dtype=dtype)
    if not result.valid:
        sys.exit(str(result))
    values, errors = (np.array([table[name] for name in START]) for table in (result.values, result.errors))
    return Outcome(values, errors, result.calls)


def timed(run: Callable[[], Outcome]) -> tuple[float, Outcome]:
    start = time.perf_counter()
    outcome = run()
    return time.perf_counter() - start, outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    events = make_events(options.events)
    runs = {
        "iminuit, NumPy": partial(with_iminuit, events, False),
        "iminuit, NumPy with a gradient": partial(with_iminuit, events, True),
        "ndgpu, float64": partial(with_ndgpu, events, "float64"),
        "ndgpu, float32": partial(with_ndgpu, events, "float32"),
    }
    print(f"{fit.Backend().device}, {events.size} events")
    first = {name: timed(run) for name, run in runs.items()}
    rounds = [{name: timed(run)[0] for name, run in runs.items()} for _ in range(options.rounds)]
    seconds = {name: statistics.median(times[name] for times in rounds) for name in runs}

    reference, all_agree = first["iminuit, NumPy"][1], True
    for name, (cold, outcome) in first.items():
        shift = np.max(abs(outcome.values - reference.values) / reference.errors)
        spread = np.max(abs(outcome.errors / reference.errors - 1))
        all_agree &= bool(shift < 0.02 and spread < 0.02)
        print(
            f"{name:<31} {seconds[name]:6.3f} s  {seconds['iminuit, NumPy'] / seconds[name]:5.2f}x  first {cold:6.3f} s"
            f"  {outcome.calls:3} calls  values within {shift:.4f} sigma, errors within {spread:.2%}"
        )
    return int(not all_agree or seconds["iminuit, NumPy"] < TARGET * seconds["ndgpu, float64"])


if __name__ == "__main__":
    sys.exit(main())
