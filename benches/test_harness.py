"""The harness must never give a time, or a ratio, for a wrong result."""

import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from harness.cases import Case
from harness.measure import COPIER, FEWEST_CALLS, WARM_UP_CALLS, Result, Row, measure
from harness.report import of_matmul, tccg_summary
from harness.targets import targets
from harness.worker import WorkerError
from peers.numpy_peer import NumPy
from peers.work import Cross

CASE = Case("transpose", {"op": "transpose"}, "float32", [[3, 3]], 0.0)


class Scripted:
    """An engine whose idioms each claim a fixed time."""

    def __init__(self, **idioms: tuple[float, Callable[[Any], Any]]) -> None:
        self.idioms = idioms
        self.calls = 0

    def ask(self, do: str, **details: Any) -> dict[str, Any]:
        if do == "load":
            self.input = np.load(details["inputs"][0]["path"])
            self.work = details["work"]
            return {"idioms": list(self.idioms)}
        if do == "time":
            seconds, function = self.idioms[details["idiom"]]
            self.calls += details["calls"]
            self.result = function(self.input)
            return {"seconds": [seconds] * details["calls"]}
        np.save(details["path"], self.result)
        return {}


def run(case: Case = CASE, rounds: int = 1, /, **engines: Scripted) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        return measure(case, engines, rounds, Path(scratch))


def refuse(_: Any) -> Any:
    raise WorkerError("no such kernel")


class HarnessTest(unittest.TestCase):
    def test_the_ratio_is_against_the_faster_rival(self) -> None:
        times = {"ndgpu": 1.0, "burn": 4.0, "tinygrad": 3.0, "numpy": 0.5}
        row = run(**{name: Scripted(only=(seconds, np.transpose)) for name, seconds in times.items()})
        self.assertEqual(row.speedup, 3.0)

    def test_a_wrong_peer_has_no_time(self) -> None:
        mistakes: list[Callable[[Any], Any]] = [np.copy, np.ravel, lambda x: x.T * np.nan, lambda x: x.T.astype(float)]
        for mistake in mistakes:
            row = run(ndgpu=Scripted(only=(1.0, np.transpose)), burn=Scripted(only=(0.1, mistake)))
            self.assertEqual((row.results["burn"].status, row.median("burn"), row.speedup), ("wrong", None, None))

    def test_the_fastest_right_idiom_is_timed(self) -> None:
        burn = Scripted(slow=(3.0, np.transpose), fast=(2.0, np.transpose), wrong=(1.0, np.copy), broken=(1.0, refuse))
        result = run(burn=burn).results["burn"]
        self.assertEqual((result.status, result.idiom, result.median, len(result.notes)), ("ok", "fast", 2.0, 2))

    def test_a_result_that_goes_wrong_later_is_caught(self) -> None:
        burn: Scripted = Scripted(only=(1.0, lambda x: x.T if burn.calls <= WARM_UP_CALLS + 1 else x))
        result = run(burn=burn).results["burn"]
        self.assertEqual((result.status, result.median), ("wrong", None))

    def test_a_slow_engine_takes_few_turns_and_is_still_checked(self) -> None:
        times = {"ndgpu": 0.1, "burn": 1.0, "tinygrad": 20.0}
        late: Scripted = Scripted(only=(1.0, lambda x: x.T if late.calls < WARM_UP_CALLS + 1 + FEWEST_CALLS else x))
        row = run(CASE, 7, late=late, **{name: Scripted(only=(time, np.transpose)) for name, time in times.items()})
        self.assertEqual([len(row.results[name].seconds) for name in times], [7, FEWEST_CALLS, 1])
        self.assertEqual(row.results["late"].status, "wrong")

    def test_a_row_of_many_steps_is_checked_at_its_full_length(self) -> None:
        def stepper(most_steps: int) -> Scripted:
            def step(u: Any) -> Any:
                return NumPy().cross(Cross(u.shape, 1, 0.6, 0.1, min(engine.work["steps"], most_steps)))["slices"](u)

            engine = Scripted(only=(2.0, step))
            return engine

        work = {"op": "cross", "radius": 1, "centre": 0.6, "weight": 0.1, "steps": 8}
        engines = {"ndgpu": stepper(8), "burn": stepper(7), COPIER: Scripted(only=(0.5, np.copy))}
        row = run(Case("steps", work, "float32", [[9, 7]], 1e-4), **engines)
        self.assertEqual([result.status for result in row.results.values()], ["ok", "wrong", "ok"])
        self.assertEqual(row.copies, 0.5)

    def test_tccg_is_summed_up_over_the_rows_that_have_a_ratio(self) -> None:
        def row(op: str, flops: float, **times: float) -> Row:
            results = {name: Result("ok", seconds=[time]) for name, time in times.items()}
            return Row(Case(op, {"op": op}, "float32", [], 0.0, flops), results)

        rows = [row("matmul", 8e9, ndgpu=1, burn=100), row("einsum", 4e9, ndgpu=2)]
        rows += [row("einsum", 1e9, ndgpu=1, burn=time) for time in (2, 8)]
        summary = tccg_summary(rows) or {}
        self.assertEqual((summary["rows"], summary["compared"], summary["least"]), (3, 2, 2))
        self.assertAlmostEqual(summary["geometric_mean"], 4)
        self.assertEqual((rows[1].gflops, of_matmul(rows[1], rows)), (2, 0.25))

    def test_targets_are_ratios_to_the_best_ceiling_that_was_right(self) -> None:
        def row(op: str, shapes: list[list[int]], **times: float) -> Row:
            results = {name: Result("ok", seconds=[time] if time else []) for name, time in times.items()}
            return Row(Case(op, {"op": op}, "float32", shapes, 0.0), results)

        rows = [row("copy", [[100]], ndgpu=4, torch=2, cupy=0, numpy=1), row("chain", [[50]] * 3, ndgpu=4)]
        rows += [row("sum", [[100]], ndgpu=0), row("matmul", [[4096, 4096]] * 2, ndgpu=4, cupy=2, jax=1)]
        rows += [row("einsum", [], ndgpu=1, torch=time, jax=0.1) for time in (1, 4)]
        self.assertEqual([round(target.ratio, 9) for target in targets(rows)], [0.5, 0.25, 2])
