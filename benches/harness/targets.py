"""How near ndgpu comes to the hardware's limit: each ratio is over a ceiling from the same run."""

import math
import statistics
from dataclasses import dataclass

from harness.measure import VENDORS, Row

# The arrays that a row reads or writes once, each of its first input's size. A copy moves two.
ARRAYS_MOVED = {"chain": 4, "sum": 1, "sum_axis_0": 1, "sum_axis_1": 1, "transpose": 2, "copy": 2}


@dataclass(frozen=True)
class Target:
    work: str
    ceiling: str
    ratio: float
    # What a real GPU should reach.
    wanted: float


def _bandwidth(row: Row, engine: str) -> float | None:
    seconds = row.median(engine)
    return seconds and 4 * ARRAYS_MOVED[row.case.op] * math.prod(row.case.shapes[0]) / seconds


def _over_vendors(row: Row, vendors: tuple[str, ...]) -> float | None:
    theirs, ours = [median for vendor in vendors if (median := row.median(vendor))], row.median("ndgpu")
    return min(theirs) / ours if theirs and ours else None


def targets(rows: list[Row]) -> list[Target]:
    """Those whose row and ceiling both gave a right result."""
    copies = [_bandwidth(row, engine) for row in rows if row.case.op == "copy" for engine in ("ndgpu", *VENDORS)]
    ceiling, found = max(filter(None, copies), default=None), []
    for row in rows:
        case = row.case
        if case.op in ARRAYS_MOVED and case.op != "copy" and case.dtype == "float32":
            if ceiling and (bandwidth := _bandwidth(row, "ndgpu")):
                found.append(Target(case.name, "the fastest copy", bandwidth / ceiling, 0.85))
        elif case.op == "matmul" and case.shapes == [[4096, 4096]] * 2:
            if ratio := _over_vendors(row, VENDORS):
                found.append(Target(case.name, "the vendor's matmul", ratio, 0.8))
        elif case.op == "cross" and case.work["radius"] == 1 and row.copies:
            found.append(Target(case.name, "a copy for each step", 1 / row.copies, 0.85 if case.steps == 1 else 1.5))
    if tccg := [ratio for row in rows if row.case.op == "einsum" and (ratio := _over_vendors(row, ("torch", "cupy")))]:
        work = f"{len(tccg)} TCCG rows, geometric mean"
        found.append(Target(work, "the faster of torch and cupy", statistics.geometric_mean(tccg), 1.0))
    return found
