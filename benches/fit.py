#!/usr/bin/env python3
"""Times extended likelihood fits of a Gaussian on an exponential, against iminuit with NumPy.

The rows are a fit to a million events, one to a thousand, and a study of a thousand such toys, drawing included.

A time runs from events in host memory to values and a covariance, so ours includes the upload and the checks of the
data. All start from the same values and bounds, and take turns; the figure is the median of the rounds. Our first fit,
which compiles the kernels, is reported apart. The NumPy likelihood works in place, in blocks that stay in the cache.
iminuit runs it with its defaults, and again with a gradient derived by hand, and skips HESSE if MIGRAD has run it.

It needs iminuit and a release build of the package, as `pip install .` makes. It fails if the results disagree, or if
float64 misses a target over iminuit with its defaults: twice its speed, half its speed, and three times.
"""

import argparse
import math
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from iminuit import Minuit  # type: ignore[import-untyped]
from numpy.typing import NDArray

from ndgpu import fit

Floats = NDArray[np.float64]
Found = TypeVar("Found")
Judge = Callable[[Found, Found], tuple[str, bool]]

LOW, HIGH = 60.0, 120.0
LARGE_TARGET, SMALL_TARGET, TOYS_TARGET = 2.0, 0.5, 3.0
BLOCK, SMALL = 1 << 15, 1000
TRUTH = {"mean": 90.0, "width": 3.0, "slope": -0.03, "signal": 0.3 * SMALL, "background": 0.7 * SMALL}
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


def make_events(count: int, rng: np.random.Generator) -> Floats:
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


def with_iminuit(events: Floats, start: dict[str, float], with_gradient: bool) -> Outcome:
    def value(values: Floats) -> float:
        return likelihood(events, values, False)[0]

    def gradient(values: Floats) -> Floats:
        return likelihood(events, values, True)[1]

    minuit = Minuit(value, np.array(list(start.values())), grad=gradient if with_gradient else None)
    minuit.limits = list(BOUNDS.values())
    if not minuit.migrad().accurate:
        minuit.hesse()
    if not minuit.valid:
        sys.exit("iminuit failed")
    return Outcome(np.array(minuit.values), np.array(minuit.errors), minuit.nfcn + minuit.ngrad)


def model(start: dict[str, float]) -> fit.PDF:
    mass = fit.Parameter("mass", bounds=(LOW, HIGH))
    mean, width, slope, *yields = (fit.Parameter(name, value, BOUNDS[name]) for name, value in start.items())
    return fit.AddPDFs("model", [fit.Gaussian("peak", mass, mean, width), fit.Exponential("rest", mass, slope)], yields)


def with_ndgpu(events: Floats, start: dict[str, float], dtype: str) -> Outcome:
    pdf = model(start)
    result = fit.minimize("ueml", pdf, fit.DataSet.from_array(events, pdf.observables), dtype=dtype)
    if not result.valid:
        sys.exit(str(result))
    values, errors = (np.array([table[name] for name in START]) for table in (result.values, result.errors))
    return Outcome(values, errors, result.calls)


def iminuit_pulls(toys: int, with_gradient: bool) -> Floats:
    rng = np.random.default_rng(2)
    fits = (with_iminuit(make_events(count, rng), TRUTH, with_gradient) for count in rng.poisson(SMALL, toys))
    return np.array([(each.values - list(TRUTH.values())) / each.errors for each in fits])


def ndgpu_pulls(toys: int, dtype: str) -> Floats:
    return np.transpose(list(fit.toy_study("ueml", model(TRUTH), toys, dtype=dtype, seed=2).pulls.values()))


def compare(
    theirs: Callable[[bool], Found], ours: Callable[[str], Found], rounds: int, target: float, judge: Judge[Found]
) -> bool:
    """Prints a row for each engine. `judge` describes what it found, and says whether that is right."""
    runs = {
        "iminuit, NumPy": partial(theirs, False),
        "iminuit, NumPy with a gradient": partial(theirs, True),
        "ndgpu, float64": partial(ours, "float64"),
        "ndgpu, float32": partial(ours, "float32"),
    }

    def timed(run: Callable[[], Found]) -> tuple[float, Found]:
        start = time.perf_counter()
        found = run()
        return time.perf_counter() - start, found

    first = {name: timed(run) for name, run in runs.items()}
    times = [{name: timed(run)[0] for name, run in runs.items()} for _ in range(rounds)]
    seconds = {name: statistics.median(each[name] for each in times) for name in runs}
    passes = seconds["iminuit, NumPy"] >= target * seconds["ndgpu, float64"]
    for name, (cold, found) in first.items():
        verdict, is_right = judge(found, first["iminuit, NumPy"][1])
        passes &= is_right
        speed = seconds["iminuit, NumPy"] / seconds[name]
        print(f"  {name:<31} {seconds[name]:7.4f} s  {speed:5.2f}x  first {cold:6.3f} s  {verdict}")
    return passes


def judge_fit(outcome: Outcome, reference: Outcome) -> tuple[str, bool]:
    shift = np.max(abs(outcome.values - reference.values) / reference.errors)
    spread = np.max(abs(outcome.errors / reference.errors - 1))
    verdict = f"{outcome.calls:3} calls  values within {shift:.4f} sigma, errors within {spread:.2%}"
    return verdict, bool(shift < 0.02 and spread < 0.02)


def judge_pulls(pulls: Floats, _: Floats) -> tuple[str, bool]:
    shift, spread, noise = abs(pulls.mean(0)).max(), abs(pulls.std(0) - 1).max(), 4 / math.sqrt(len(pulls))
    verdict = f"{len(pulls)} valid  means of pulls within {shift:.3f} of 0, widths within {spread:.3f} of 1"
    return verdict, bool(shift < 0.1 + noise and spread < noise)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--toys", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    options, passes = parser.parse_args(), True
    print(fit.Backend().device)
    for count, rounds, target in (options.events, options.rounds, LARGE_TARGET), (SMALL, 31, SMALL_TARGET):
        print(f"{count} events, with a target of {target}x")
        events = make_events(count, np.random.default_rng(1))
        theirs, ours = partial(with_iminuit, events, start_for(events)), partial(with_ndgpu, events, start_for(events))
        passes &= compare(theirs, ours, rounds, target, judge_fit)
    print(f"{options.toys} toys of {SMALL} events, with a target of {TOYS_TARGET}x")
    studies = partial(iminuit_pulls, options.toys), partial(ndgpu_pulls, options.toys)
    return int(not (compare(*studies, options.rounds, TOYS_TARGET, judge_pulls) and passes))


if __name__ == "__main__":
    sys.exit(main())
