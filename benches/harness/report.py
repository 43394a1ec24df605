"""The results as Markdown tables and as JSON."""

import math
import os
import platform
import statistics
from collections.abc import Callable
from dataclasses import asdict

from harness.engines import Field
from harness.measure import Result, Row
from harness.targets import targets

FORMAT_VERSION = 1
# A heading, and each row's figure with its format.
Column = tuple[str, Callable[[Row], float | None], str]
SPEEDUP: Column = ("speed-up", lambda row: row.speedup, "{:.2f}x")
RATE: Column = ("GFLOP/s", lambda row: row.gflops, "{:.1f}")


def of_matmul(row: Row, rows: list[Row]) -> float | None:
    """ndgpu's rate on a TCCG row over its rate on the first matmul row, which comes with them."""
    matmul = next((other.gflops for other in rows if other.case.op == "matmul"), None)
    return row.gflops / matmul if row.case.op == "einsum" and row.gflops and matmul else None


def tccg_summary(rows: list[Row]) -> dict[str, float] | None:
    tccg = [row for row in rows if row.case.op == "einsum"]
    if not (speedups := [row.speedup for row in tccg if row.speedup]):
        return None
    mean = statistics.geometric_mean(speedups)
    return {"rows": len(tccg), "compared": len(speedups), "geometric_mean": mean, "least": min(speedups)}


def as_text(field: Field, rows: list[Row]) -> str:
    versions = ", ".join(f"{name} {worker.greeting['version']}" for name, worker in field.workers.items())
    sections = [f"{field.adapter}, {field.backend}, {field.driver}; {os.cpu_count()} CPU threads\n{versions}"]
    if field.tuning:
        sections.append("Tuned: " + ", ".join(f"{name} = {value}" for name, value in field.tuning.items()))
    if single := [row for row in rows if row.case.dtype == "float32" and row.case.op not in ("cross", "einsum")]:
        sections += ["Warm median, ms.", _table(single, _median, SPEEDUP, RATE)]
    if stencils := [row for row in rows if row.case.op == "cross"]:
        title = "Stencils, warm median, ms. Copies: ndgpu's time for a step over that of its plain copy of the array."
        copies: Column = ("copies", lambda row: row.copies, "{:.2f}")
        numba: Column = ("over Numba", lambda row: row.numba_speedup, "{:.2f}x")
        sections += [title, _table(stencils, _median, SPEEDUP, copies, numba)]
    if tccg := [row for row in rows if row.case.op == "einsum"]:
        title = f"TCCG at {field.tccg_mib} MiB, warm median, ms. Of matmul: ndgpu's rate over its rate on matmul."
        fraction: Column = ("of matmul", lambda row: of_matmul(row, rows), "{:.0%}")
        sections += [title, _table(tccg, _median, SPEEDUP, RATE, fraction)]
    if summary := tccg_summary(rows):
        line = "TCCG's speed-up on {compared} of {rows} rows: geometric mean {geometric_mean:.2f}x, least {least:.2f}x."
        sections.append(line.format(**summary))
    if single or stencils or tccg:
        sections.append("Speed-up: the time of the faster of Burn and tinygrad over ndgpu's. GFLOP/s is ndgpu's.")
    if double := [row for row in rows if row.case.dtype == "float64"]:
        title = "f64, warm median, ms. Cost: the portable profile's time (emulated) over ndgpu's"
        title += " (native)." if field.native_f64 else ", which emulates too on this adapter."
        sections += [title, _table(double, _median, ("cost", lambda row: row.emulation_cost, "{:.2f}x"))]
    if reached := targets(rows):
        lines = [[target.work, target.ceiling, f"{target.ratio:.0%}", f"{target.wanted:.0%}"] for target in reached]
        title = "ndgpu's speed over each ceiling's." + " The targets are for real GPUs, not this." * field.is_software
        sections += [title, _markdown([["work", "ceiling", "reached", "target"], *lines])]
    sections += ["First call, ms.", _table(rows, lambda result: result.first_call)]

    notes = [f"- {name} did not run: {reason}" for name, reason in field.absent.items()]
    if untimed := [case.name for case in field.cases[len(rows) :]]:
        notes.append(f"- out of time before {len(untimed)} rows, from {untimed[0]} on")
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
        "tuning": field.tuning,
        "untimed": [case.name for case in field.cases[len(rows) :]],
        "targets": [asdict(target) for target in targets(rows)],
        "tccg_mib": field.tccg_mib,
        "tccg_speedup": tccg_summary(rows),
        "rows": [
            {
                "name": row.case.name,
                "dtype": row.case.dtype,
                "shapes": row.case.shapes,
                "tolerance": row.case.tolerance,
                "speedup": row.speedup,
                "gflops": row.gflops,
                "of_matmul": of_matmul(row, rows),
                "copies": row.copies,
                "numba_speedup": row.numba_speedup,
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


def _median(result: Result) -> float | None:
    return result.median


def _table(rows: list[Row], seconds_of: Callable[[Result], float | None], *columns: Column) -> str:
    def cell(result: Result | None) -> str:
        if result is None:
            return ""
        seconds = seconds_of(result)
        return _three_figures(1e3 * seconds) if seconds else result.status

    engines = list(dict.fromkeys(name for row in rows for name in row.results))
    lines = [["work", *engines]] + [[row.case.name, *(cell(row.results.get(e)) for e in engines)] for row in rows]
    for heading, figure_of, form in columns:
        lines[0].append(heading)
        for line, row in zip(lines[1:], rows, strict=True):
            line.append(form.format(value) if (value := figure_of(row)) else "")
    return _markdown(lines)


def _markdown(lines: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    return "\n".join(
        "| " + " | ".join([name.ljust(first), *map(str.rjust, cells, widths)]) + " |" for name, *cells in lines
    )


def _three_figures(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"
