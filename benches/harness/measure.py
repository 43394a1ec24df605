"""Times one row: each engine's fastest right idiom, in interleaved rounds."""

import statistics
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np

from harness.cases import Case, HostArray, relative_error
from harness.worker import WorkerError

# TinyJit records on the second call and replays from the third; autotuners settle as quickly.
WARM_UP_CALLS = 3
TRIAL_CALLS = 3
TURN_SECONDS = 0.25
MOST_CALLS_IN_A_TURN = 200
# Thread pools spin for a while after their last job, which would slow the next engine.
PAUSE_SECONDS = 0.1
RIVALS = ("burn", "tinygrad")


class Engine(Protocol):
    def ask(self, do: str, **details: object) -> dict[str, Any]: ...


@dataclass
class Result:
    """One engine on one row. `seconds` stays empty unless the result is right."""

    status: Literal["ok", "wrong", "failed"] = "failed"
    idiom: str | None = None
    first_call: float | None = None
    error: float | None = None
    seconds: list[float] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def median(self) -> float | None:
        return statistics.median(self.seconds) if self.seconds else None


@dataclass
class Row:
    case: Case
    results: dict[str, Result]

    def median(self, engine: str) -> float | None:
        return self.results[engine].median if engine in self.results else None

    @property
    def speedup(self) -> float | None:
        """How many times as fast ndgpu is as the faster of Burn and tinygrad, among those that are right."""
        rivals = [median for rival in RIVALS if (median := self.median(rival))]
        ours = self.median("ndgpu")
        return min(rivals) / ours if rivals and ours else None

    @property
    def emulation_cost(self) -> float | None:
        emulated, native = self.median("ndgpu-portable"), self.median("ndgpu")
        return emulated / native if emulated and native else None


class Entrant:
    def __init__(self, engine: Engine, case: Case, expected: HostArray, scratch: Path) -> None:
        self.engine, self.case, self.expected = engine, case, expected
        self.output = scratch / "result.npy"
        self.result = Result()
        self.calls_in_a_turn = 1

    def choose_idiom(self, inputs: list[dict[str, object]]) -> None:
        try:
            idioms = self.engine.ask("load", op=self.case.op, inputs=inputs)["idioms"]
        except WorkerError as error:
            self.result.notes.append(f"failed: {error}")
            return
        result, fastest = self.result, float("inf")
        for idiom in idioms:
            try:
                seconds = self._time(idiom, WARM_UP_CALLS + TRIAL_CALLS)
                error_seen = self._error()
            except WorkerError as error:
                result.notes.append(f"'{idiom}' failed: {error}")
                continue
            trial = min(seconds[WARM_UP_CALLS:])
            if error_seen > self.case.tolerance:
                result.notes.append(f"'{idiom}' is wrong: relative error {error_seen:.2g}")
                if result.status != "ok":
                    result.status, result.error = "wrong", error_seen
            elif trial < fastest:
                fastest = trial
                result.status, result.idiom, result.first_call, result.error = "ok", idiom, seconds[0], error_seen
                self.calls_in_a_turn = max(1, min(MOST_CALLS_IN_A_TURN, int(TURN_SECONDS / trial)))

    def take_turn(self, check: bool) -> None:
        result = self.result
        if result.status != "ok":
            return
        time.sleep(PAUSE_SECONDS)
        try:
            result.seconds += self._time(result.idiom, self.calls_in_a_turn)
            if check and (error_seen := self._error()) > self.case.tolerance:
                note = f"'{result.idiom}' is wrong when repeated: relative error {error_seen:.2g}"
                self.result = Result("wrong", error=error_seen, notes=[*result.notes, note])
        except WorkerError as error:
            self.result = Result("failed", notes=[*result.notes, f"'{result.idiom}' failed: {error}"])

    def _time(self, idiom: str | None, calls: int) -> list[float]:
        return list(self.engine.ask("time", idiom=idiom, calls=calls)["seconds"])

    def _error(self) -> float:
        # Another engine's answer must not pass for this one's.
        self.output.unlink(missing_ok=True)
        self.engine.ask("save", path=str(self.output))
        saved = np.load(self.output)
        return relative_error(saved, self.expected) if saved.dtype == self.case.dtype else float("inf")


def measure(case: Case, engines: Mapping[str, Engine], rounds: int, scratch: Path) -> Row:
    arrays = case.inputs()
    expected = case.expected(arrays)
    inputs: list[dict[str, object]] = []
    for index, array in enumerate(arrays):
        path = scratch / f"input-{index}.npy"
        np.save(path, array)
        inputs.append({"path": str(path), "shape": array.shape})

    entrants = {name: Entrant(engine, case, expected, scratch) for name, engine in engines.items()}
    order = list(entrants.values())
    for entrant in order:
        entrant.choose_idiom(inputs)
    for round_index in range(rounds):
        for entrant in order:
            entrant.take_turn(check=round_index == rounds - 1)
        order = order[1:] + order[:1]
    return Row(case, {name: entrant.result for name, entrant in entrants.items()})
