#!/usr/bin/env python3
"""Times ndgpu beside its peers on one adapter, and checks every result. docs/benchmarks.md gives the method."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from harness import engines, report
from harness.measure import Row, measure, tune
from harness.worker import WorkerError

ROOT = Path(__file__).resolve().parent.parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="*", help="run only the rows whose name contains one of these")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results as JSON (- prints only JSON)")
    parser.add_argument("--ndgpu", type=Path, metavar="BINARY", help="a prebuilt ndgpu command (default: build it)")
    parser.add_argument("--burn", type=Path, metavar="BINARY", help="a prebuilt Burn peer (default: build it)")
    parser.add_argument(
        "--without", action="append", default=[], choices=engines.PEERS, help="leave a peer out (may be repeated)"
    )
    parser.add_argument("--rounds", type=int, default=7, help="turns that each engine takes on a row (default: 7)")
    parser.add_argument(
        "--tccg-mib", type=int, metavar="MIB", help="the TCCG rows' target size (default: 200; software adapters: 3)"
    )
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no row after this long")
    parser.add_argument(
        "--tune-first", action="store_true", help="let Burn autotune every row, then wait for Enter before timing"
    )
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    for binary in (arguments.ndgpu, arguments.burn):
        if binary and not binary.is_file():
            parser.error(f"{binary}: no such file")
    if arguments.json and not arguments.json.parent.is_dir():
        parser.error(f"{arguments.json.parent}: no such folder")
    return arguments


def build(package: Path) -> Path:
    """Builds a package's one binary for release, and returns its path."""
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    try:
        output = subprocess.run(command, cwd=package, stdout=subprocess.PIPE, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: cannot build {package} (--ndgpu and --burn take prebuilt binaries): {error}")
    return next(Path(path) for line in output.splitlines() if (path := json.loads(line).get("executable")))


def tune_burn(field: engines.Field, scratch: Path) -> dict[str, dict[str, float]]:
    """Returns the first calls' seconds by row and idiom, once the user says to go on."""
    first_calls = {}
    for case in field.cases:
        if burn := field.entrants(case).get("burn"):
            progress(f"tuning {case.name}")
            first_calls[case.name] = tune(case, burn, scratch)
    progress("tuned; press Enter to start timing")
    sys.stdin.readline()
    # The command may have been rebuilt meanwhile.
    field.restart_ndgpu()
    return first_calls


def progress(message: str) -> None:
    print(time.strftime("%H:%M:%S"), message, file=sys.stderr)


def main() -> int:
    arguments, start = parse_arguments(), time.monotonic()
    ndgpu = (arguments.ndgpu or build(ROOT / "cli")).resolve()
    peers = [peer for peer in engines.PEERS if peer not in arguments.without]
    burn = (arguments.burn or build(ROOT / "benches/peers/burn")).resolve() if "burn" in peers else None

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ndgpu-bench-")))
        size = [] if arguments.tccg_mib is None else [f"--tccg-mib={arguments.tccg_mib}"]
        try:
            field = engines.Field(stack, scratch, ndgpu, [*size, "--", *arguments.filter])
            field.add_peers(peers, burn)
            burn_first_calls = tune_burn(field, scratch) if arguments.tune_first else {}
        except WorkerError as error:
            sys.exit(f"error: ndgpu did not start: {error}")
        field.add_variants()
        rows: list[Row] = []
        for case in field.cases:
            if rows and time.monotonic() - start > arguments.seconds:
                break
            progress(f"timing {case.name}")
            rows.append(measure(case, field.entrants(case), arguments.rounds, scratch))
            if case == case.shortened() and (result := rows[-1].results.get("burn")) and result.idiom:
                result.first_call = burn_first_calls.get(case.name, {}).get(result.idiom, result.first_call)

    document = json.dumps(report.as_json(field, rows, arguments.rounds), indent=1)
    if arguments.json == Path("-"):
        print(document)
    else:
        print(report.as_text(field, rows))
        if arguments.json:
            arguments.json.write_text(document + "\n")
    ours = [result for row in rows for name, result in row.results.items() if name.startswith("ndgpu")]
    return 0 if all(result.status == "ok" for result in ours) else 1


if __name__ == "__main__":
    sys.exit(main())
