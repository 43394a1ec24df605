"""The harness must never give a time, or a ratio, for a wrong result."""

import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from harness.cases import Case
from harness.measure import TRIAL_CALLS, WARM_UP_CALLS, Row, measure
from harness.worker import WorkerError

CASE = Case("transpose", "transpose", "float32", [[3, 3]], 0.0)


class Scripted:
    """An engine whose idioms each claim a fixed time."""

    def __init__(self, **idioms: tuple[float, Callable[[Any], Any]]) -> None:
        self.idioms = idioms
        self.calls = 0

    def ask(self, do: str, **details: Any) -> dict[str, Any]:
        if do == "load":
            self.input = np.load(details["inputs"][0]["path"])
            return {"idioms": list(self.idioms)}
        if do == "time":
            seconds, function = self.idioms[details["idiom"]]
            self.calls += details["calls"]
            self.result = function(self.input)
            return {"seconds": [seconds] * details["calls"]}
        np.save(details["path"], self.result)
        return {}


def run(**engines: Scripted) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        return measure(CASE, engines, 1, Path(scratch))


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
        burn: Scripted = Scripted(only=(1.0, lambda x: x.T if burn.calls <= WARM_UP_CALLS + TRIAL_CALLS else x))
        result = run(burn=burn).results["burn"]
        self.assertEqual((result.status, result.median), ("wrong", None))
