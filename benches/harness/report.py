"""The results as Markdown tables and as JSON."""

import math
import os
import platform
import statistics
from collections.abc import Callable

from harness.engines import Field
from harness.measure import Result, Row

FORMAT_VERSION = 1


def as_text(field: Field, rows: list[Row]) -> str:
    versions = ", ".join(f"{name} {worker.greeting['version']}" for name, worker in field.workers.items())
    sections = [f"{field.adapter}, {field.backend}, {field.driver}; {os.cpu_count()} CPU threads\n{versions}"]
    if single := [row for row in rows if row.case.dtype == "float32"]:
        title = "Warm median, ms. Speed-up: the time of the faster of Burn and tinygrad over ndgpu's."
        sections += [title, _table(single, lambda result: result.median, ("speed-up", lambda row: row.speedup))]
    if double := [row for row in rows if row.case.dtype == "float64"]:
        title = "f64, warm median, ms. Cost: the portable profile's time (emulated) over ndgpu's"
        title += " (native)." if field.native_f64 else ", which emulates too on this adapter."
        sections += [title, _table(double, lambda result: result.median, ("cost", lambda row: row.emulation_cost))]
    sections += ["First call, ms.", _table(rows, lambda result: result.first_call)]

    notes = [f"- {name} did not run: {reason}" for name, reason in field.absent.items()]
    for row in rows:
        for name, result in row.results.items():
            timed = [f"timed with '{result.idiom}'"] if result.status == "ok" else []
            if result.notes:
                notes.append(f"- {name}, {row.case.name}: {'; '.join(result.notes + timed)}")
    return "\n\n".join(filter(None, [*sections, "\n".join(notes)]))


def as_json(field: Field, rows: list[Row], rounds: int) -> dict[str, object]:
    return {
        "version": FORMAT_VERSION,
        "adapter": field.adapter,
        "backend": field.backend,
        "driver": field.driver,
        "native_f64": field.native_f64,
        "host": {"platform": platform.platform(), "cpu_threads": os.cpu_count()},
        "rounds": rounds,
        "engines": {name: worker.greeting["version"] for name, worker in field.workers.items()},
        "absent": field.absent,
        "rows": [
            {
                "name": row.case.name,
                "dtype": row.case.dtype,
                "tolerance": row.case.tolerance,
                "speedup": row.speedup,
                "emulation_cost": row.emulation_cost,
                "results": {name: _result_as_json(result) for name, result in row.results.items()},
            }
            for row in rows
        ],
    }


def _result_as_json(result: Result) -> dict[str, object]:
    quartiles = statistics.quantiles(result.seconds, method="inclusive") if len(result.seconds) > 1 else None
    return {
        "status": result.status,
        "idiom": result.idiom,
        "median_ms": result.median and 1e3 * result.median,
        "quartiles_ms": quartiles and [1e3 * quartiles[0], 1e3 * quartiles[2]],
        "first_call_ms": result.first_call and 1e3 * result.first_call,
        "calls": len(result.seconds),
        "relative_error": None if result.error == math.inf else result.error,
        "notes": result.notes,
    }


def _table(
    rows: list[Row],
    seconds_of: Callable[[Result], float | None],
    ratio: tuple[str, Callable[[Row], float | None]] | None = None,
) -> str:
    def cell(result: Result | None) -> str:
        if result is None:
            return ""
        seconds = seconds_of(result)
        return _three_figures(1e3 * seconds) if seconds else result.status

    engines = list(dict.fromkeys(name for row in rows for name in row.results))
    lines = [["work", *engines]] + [[row.case.name, *(cell(row.results.get(e)) for e in engines)] for row in rows]
    if ratio:
        heading, ratio_of = ratio
        lines[0].append(heading)
        for line, row in zip(lines[1:], rows, strict=True):
            line.append(f"{value:.2f}x" if (value := ratio_of(row)) else "")
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    return "\n".join(
        "| " + " | ".join([name.ljust(first), *map(str.rjust, cells, widths)]) + " |" for name, *cells in lines
    )


def _three_figures(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"
