"""Times one row: each engine's fastest right idiom, in interleaved rounds."""

import statistics
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np

from harness.cases import Case, HostArray, relative_error
from harness.worker import WorkerError

# TinyJit records on the second call and replays from the third; autotuners settle as quickly.
WARM_UP_CALLS = 3
TRIAL_CALLS = 3
TURN_SECONDS = 0.1
MOST_CALLS_IN_A_TURN = 200
# A call that takes longer gets one trial, and no more than FEWEST_CALLS turns.
SLOW_SECONDS = 0.25
FEWEST_CALLS = 3
# An engine whose timed calls add up to this takes no more turns.
MOST_SECONDS = 10.0
# The host's thread pools spin for a while after their last job, which would slow the next engine.
PAUSE_SECONDS = 0.1
RIVALS = ("burn", "tinygrad")
VENDORS = ("torch", "cupy", "jax")
ON_THE_HOST = ("numpy", "numba")
# On a stencil row, this engine copies the input once.
COPIER = "ndgpu-copy"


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
    def gflops(self) -> float | None:
        """ndgpu's rate on a contraction."""
        ours = self.median("ndgpu")
        return 1e-9 * self.case.flops / ours if self.case.flops and ours else None

    @property
    def copies(self) -> float | None:
        """ndgpu's time for a stencil's step over that of a plain copy of the array."""
        ours, copy = self.median("ndgpu"), self.median(COPIER)
        return ours / self.case.steps / copy if ours and copy else None

    @property
    def numba_speedup(self) -> float | None:
        ours, numba = self.median("ndgpu"), self.median("numba")
        return numba / ours if ours and numba else None

    @property
    def emulation_cost(self) -> float | None:
        emulated, native = self.median("ndgpu-portable"), self.median("ndgpu")
        return emulated / native if emulated and native else None


class Problem:
    """A row's inputs as files, and the right answer to each form of it."""

    def __init__(self, case: Case, scratch: Path) -> None:
        self._arrays, self._answers = case.inputs(), dict[str, HostArray]()
        self.output = scratch / "result.npy"
        self.inputs: list[dict[str, object]] = []
        for index, array in enumerate(self._arrays):
            path = scratch / f"input-{index}.npy"
            np.save(path, array)
            self.inputs.append({"path": str(path), "shape": array.shape})

    def load(self, engine: Engine, case: Case) -> list[str]:
        return list(engine.ask("load", work=case.work, inputs=self.inputs)["idioms"])

    def expected(self, case: Case) -> HostArray:
        if (key := str(case.work)) not in self._answers:
            self._answers[key] = case.expected(self._arrays)
        return self._answers[key]


class Entrant:
    def __init__(self, name: str, engine: Engine, case: Case, problem: Problem) -> None:
        self.engine, self.problem = engine, problem
        self.case = case.as_copy() if name == COPIER else case
        self.pause = PAUSE_SECONDS if name in ON_THE_HOST else 0.0
        self.result = Result()
        self.call_seconds = float("inf")
        self.is_done = False

    def prepare(self) -> None:
        shortened = self.case.shortened()
        self._choose_idiom(shortened)
        if self.result.status == "ok" and shortened != self.case:
            try:
                self.problem.load(self.engine, self.case)
                [self.call_seconds] = self._time(self.result.idiom, 1)
                self.result.first_call = self.call_seconds
            except WorkerError as error:
                self._fail(error)

    def _choose_idiom(self, case: Case) -> None:
        try:
            idioms = self.problem.load(self.engine, case)
        except WorkerError as error:
            self.result.notes.append(f"failed: {error}")
            return
        result = self.result
        for idiom in idioms:
            try:
                seconds = self._time(idiom, WARM_UP_CALLS + 1)
                if seconds[-1] < SLOW_SECONDS:
                    seconds += self._time(idiom, TRIAL_CALLS - 1)
                error_seen = self._error(case)
            except WorkerError as error:
                result.notes.append(f"'{idiom}' failed: {error}")
                continue
            trial = min(seconds[WARM_UP_CALLS:])
            if error_seen > self.case.tolerance:
                result.notes.append(f"'{idiom}' is wrong: relative error {error_seen:.2g}")
                if result.status != "ok":
                    result.status, result.error = "wrong", error_seen
            elif trial < self.call_seconds:
                self.call_seconds = trial
                result.status, result.idiom, result.first_call, result.error = "ok", idiom, seconds[0], error_seen

    def take_turn(self, is_last: bool) -> None:
        result = self.result
        if result.status != "ok" or self.is_done:
            return
        calls = max(1, min(MOST_CALLS_IN_A_TURN, int(TURN_SECONDS / self.call_seconds)))
        try:
            result.seconds += self._time(result.idiom, calls)
            has_enough = self.call_seconds > SLOW_SECONDS and len(result.seconds) >= FEWEST_CALLS
            self.is_done = is_last or has_enough or sum(result.seconds) >= MOST_SECONDS
            if self.is_done:
                result.error = error_seen = self._error(self.case)
                if error_seen > self.case.tolerance:
                    note = f"'{result.idiom}' is wrong when repeated: relative error {error_seen:.2g}"
                    self.result = Result("wrong", error=error_seen, notes=[*result.notes, note])
        except WorkerError as error:
            self._fail(error)
        time.sleep(self.pause)

    def _fail(self, error: WorkerError) -> None:
        self.result = Result("failed", notes=[*self.result.notes, f"'{self.result.idiom}' failed: {error}"])

    def _time(self, idiom: str | None, calls: int) -> list[float]:
        return list(self.engine.ask("time", idiom=idiom, calls=calls)["seconds"])

    def _error(self, case: Case) -> float:
        output = self.problem.output
        # Another engine's answer must not pass for this one's.
        output.unlink(missing_ok=True)
        self.engine.ask("save", path=str(output))
        saved = np.load(output)
        return relative_error(saved, self.problem.expected(case)) if saved.dtype == case.dtype else float("inf")


def measure(case: Case, engines: Mapping[str, Engine], rounds: int, scratch: Path) -> Row:
    problem = Problem(case, scratch)
    # Now, so that BLAS's threads are at rest again by the first turn.
    problem.expected(case)
    entrants = {name: Entrant(name, engine, case, problem) for name, engine in engines.items()}
    order = list(entrants.values())
    for entrant in order:
        entrant.prepare()
        time.sleep(entrant.pause)
    for round_index in range(rounds):
        for entrant in order:
            entrant.take_turn(is_last=round_index == rounds - 1)
        order = order[1:] + order[:1]
    return Row(case, {name: entrant.result for name, entrant in entrants.items()})


def tune(case: Case, engine: Engine, scratch: Path) -> dict[str, float]:
    """Calls each idiom once, so that the engine autotunes it, and returns how long those first calls took."""
    first_calls = {}
    # `measure` meets any failure again, and reports it.
    with suppress(WorkerError):
        for idiom in Problem(case, scratch).load(engine, case.shortened()):
            with suppress(WorkerError):
                first_calls[idiom] = engine.ask("time", idiom=idiom, calls=1)["seconds"][0]
    return first_calls
