#!/usr/bin/env python3
"""Times ndgpu beside its peers on one adapter, and checks every result. docs/performance.md gives the method."""

import argparse
import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from harness import engines, report
from harness.measure import Row, measure
from harness.worker import WorkerError

ROOT = Path(__file__).resolve().parent.parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="run only the rows whose name contains this")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results as JSON (- prints only JSON)")
    parser.add_argument("--ndgpu", type=Path, metavar="BINARY", help="a prebuilt ndgpu command (default: build it)")
    parser.add_argument("--burn", type=Path, metavar="BINARY", help="a prebuilt Burn peer (default: build it)")
    parser.add_argument(
        "--without", action="append", default=[], choices=engines.PEERS, help="leave a peer out (may be repeated)"
    )
    parser.add_argument("--rounds", type=int, default=7, help="turns that each engine takes on a row (default: 7)")
    arguments = parser.parse_args()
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


def main() -> int:
    arguments = parse_arguments()
    ndgpu = (arguments.ndgpu or build(ROOT / "cli")).resolve()
    peers = [peer for peer in engines.PEERS if peer not in arguments.without]
    burn = (arguments.burn or build(ROOT / "benches/peers/burn")).resolve() if "burn" in peers else None

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ndgpu-bench-")))
        try:
            field = engines.Field(stack, scratch, ndgpu)
        except WorkerError as error:
            sys.exit(f"error: ndgpu did not start: {error}")
        cases = [case for case in field.cases if arguments.filter.lower() in case.name.lower()]
        if not cases:
            sys.exit(f"error: no row matches '{arguments.filter}'; the rows: {', '.join(c.name for c in field.cases)}")
        if any(case.dtype == "float32" for case in cases):
            field.add_peers(peers, burn)
        if any(case.dtype == "float64" for case in cases):
            field.add_profiles()
        rows: list[Row] = []
        for case in cases:
            print(f"timing {case.name}", file=sys.stderr)
            rows.append(measure(case, field.entrants(case), arguments.rounds, scratch))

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
