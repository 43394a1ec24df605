"""Prints what Mesa's compiler for AMD cards makes of each generator's shaders. Run it through scripts/compiler-figures.

The shaders are those of the parameters for real GPUs. No card is needed, and nothing is timed. The exit status is 1 if
a shader spills, or a matmul misses its target.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ndgpu as nd
from ndgpu.scipy import ndimage
from ndgpu.scipy.spatial import distance


class Card(NamedTuple):
    title: str
    # The most waves that a SIMD holds, as the compiler counts them.
    waves: int


CARDS = {"navi21": Card("RDNA 2", 32), "vega10": Card("GCN 5", 10)}
LEAST_MATMUL_SHARE = 0.88
MOST_EMULATED_INSTRUCTIONS = 30
# In shaders/contract/slices.wgsl, the turns of the inner loop in a stage, and the multiply-adds of a turn.
SLICED_TURNS, SLICED_PRODUCTS = 8, 8

ARITHMETIC = re.compile(r"v_(pk_)?(fma|fmac|fmaak|fmamk|mad|mac|madak|madmk|mul|add|sub|subrev)_f(32|64)")
MEMORY = re.compile(r"(buffer|global)_(load|store|atomic)")
LOAD = re.compile(r"(?:buffer|global)_load_dword(?:x(\d))?")


class Inputs:
    """Makes operands, whose values no shader depends on."""

    def __init__(self, device: nd.Device) -> None:
        self.device, self.rng = device, np.random.default_rng(0)

    def __call__(self, *shape: int, dtype: str = "f4") -> Any:
        return nd.asarray(self.rng.random(shape).astype(dtype), device=self.device)

    def indices(self, count: int, below: int) -> Any:
        return nd.asarray(self.rng.integers(0, below, count), device=self.device)

    def definite(self, side: int, dtype: str) -> Any:
        return nd.asarray((np.eye(side) * side + 1).astype(dtype), device=self.device)


def assign(target: Any, index: Any, values: Any) -> Any:
    target[index] = values
    return target


def add_at(target: Any, index: Any, values: Any) -> Any:
    nd.add.at(target, index, values)
    return target


def laplacian(field: Any, order: int) -> Any:
    return nd.sca.create_kernel(nd.sca.create_descriptor(field).laplacian(order)).execute()


def diffuse(field: Any) -> Any:
    u = nd.sca.create_descriptor(field)
    nd.sca.create_stepper({u: u + 0.1 * u.laplacian()}, fuse=True).run(20)
    return field


class Workload(NamedTuple):
    name: str
    # The generator whose busiest shader stands for it in the table. All its shaders are checked for spills.
    generator: str
    run: Callable[[Inputs], Any]
    profile: str = "gpu"
    fusion: bool | None = None


MILLION = 1 << 20
MATMUL, EMULATED_MATMUL = "matmul", "emulated f64 matmul"
# A short sum gets the same shader as a long one.
WORKLOADS = [
    Workload(MATMUL, "contraction", lambda new: new(2048, 32) @ new(32, 2048)),
    Workload("f64 matmul", "contraction", lambda new: new(2048, 32, dtype="f8") @ new(32, 2048, dtype="f8")),
    Workload(EMULATED_MATMUL, "contraction", lambda new: new(64, 64, dtype="f8") @ new(64, 64, dtype="f8"), "portable"),
    Workload("many small matmuls", "contraction", lambda new: new(40_000, 4, 4) @ new(40_000, 4, 4)),
    Workload("a*b + c", "map", lambda new: new(MILLION) * new(MILLION) + new(MILLION)),
    Workload("f64 sin", "map", lambda new: nd.sin(new(MILLION, dtype="f8"))),
    Workload("transpose", "map", lambda new: nd.ascontiguousarray(new(1024, 1024).T)),
    Workload("sum", "reduce", lambda new: new(MILLION).sum()),
    Workload("sum of columns", "reduce", lambda new: new(1024, 1024).sum(axis=0)),
    Workload("5-point stencil", "stencil", lambda new: laplacian(new(1024, 1024), 2)),
    Workload("radius-6 cross in 3-D", "stencil", lambda new: laplacian(new(64, 64, 64), 12)),
    Workload("fused stencil steps", "stencil", lambda new: diffuse(new(512, 512))),
    Workload("f64 fused stencil steps", "stencil", lambda new: diffuse(new(512, 512, dtype="f8"))),
    Workload("cumsum", "scan", lambda new: nd.cumsum(new(MILLION))),
    Workload("cumsum of short rows", "scan", lambda new: nd.cumsum(new(4096, 100), 1)),
    Workload("x[mask]", "compaction", lambda new: new(MILLION)[new(MILLION) < 0.5]),
    Workload("x[indices]", "map", lambda new: new(MILLION)[new.indices(MILLION, MILLION)]),
    Workload("x[indices], unfused", "gather", lambda new: new(MILLION)[new.indices(MILLION, MILLION)], fusion=False),
    Workload(
        "x[indices] = v", "scatter", lambda new: assign(new(MILLION), new.indices(MILLION, MILLION), new(MILLION))
    ),
    Workload("histogram", "tally", lambda new: nd.histogram(new(MILLION), 256)[0]),
    Workload("weighted bincount", "tally", lambda new: nd.bincount(new.indices(1 << 16, 64), new(1 << 16))),
    Workload("add.at of wide rows", "update", lambda new: add_at(new(64, 8192), new.indices(8, 64), new(8, 8192))),
    Workload("add.reduceat", "fold", lambda new: nd.add.reduceat(new(1 << 16), new.indices(64, 1 << 16))),
    Workload("radix sort", "sort", lambda new: nd.argsort(new(1 << 16))),
    Workload("f64 radix sort", "sort", lambda new: nd.argsort(new(1 << 17, dtype="f8"))),
    Workload("sort of short rows", "sort", lambda new: nd.argsort(new(64, 512))),
    Workload("merge", "merge", lambda new: nd.sort(new(4096))),
    Workload("partition", "sort", lambda new: nd.partition(new(1 << 16), 1000)),
    Workload("searchsorted", "search", lambda new: nd.searchsorted(new(1024), new(1 << 16))),
    Workload("FFT of 1024", "fft", lambda new: nd.fft.fft(new(64, 1024, dtype="c8"))),
    Workload("f64 FFT of 1024", "fft", lambda new: nd.fft.fft(new(64, 1024, dtype="c16"))),
    Workload("Cholesky", "factorisation", lambda new: nd.linalg.cholesky(new.definite(96, "f4"))),
    Workload("f64 solve", "factorisation", lambda new: nd.linalg.solve(new.definite(96, "f8"), new(96, dtype="f8"))),
    Workload("eigh", "spectral", lambda new: nd.linalg.eigh(new.definite(96, "f4"))[1]),
    Workload("f64 eigh of many 4 by 4", "spectral", lambda new: nd.linalg.eigh(new(4096, 4, 4, dtype="f8"))[1]),
    Workload("maximum filter", "window", lambda new: ndimage.maximum_filter(new(256, 256), 31)),
    Workload("cdist", "pairs", lambda new: distance.cdist(new(256, 16), new(256, 16), "cityblock")),
    Workload("cubic zoom", "spline", lambda new: ndimage.zoom(new(64, 64), 2)),
    Workload("label", "forest", lambda new: ndimage.label(new(256, 256) < 0.5)[0]),
]


def loops(lines: list[str]) -> Iterator[range]:
    """The lines from each label to the last branch back to it."""
    labels = {line.removesuffix(":"): number for number, line in enumerate(lines) if line.endswith(":")}
    ends = {}
    for number, line in enumerate(lines):
        if "branch" in line and (start := labels.get(line.split()[-1], number)) < number:
            ends[start] = number
    return (range(start, end + 1) for start, end in ends.items())


@dataclass
class Shader:
    name: str
    card: Card
    statistics: dict[str, int]
    # Labels and instructions, without comments.
    lines: list[str]

    def count(self, lines: range, pattern: re.Pattern[str] = re.compile(r".*[^:]$")) -> int:
        return sum(bool(pattern.match(self.lines[number])) for number in lines)

    def useful(self, lines: range) -> int:
        return self.count(lines, ARITHMETIC) + self.count(lines, MEMORY)

    def inner_loop(self) -> range:
        """Of the loops with none inside, that with the most useful instructions, or else the whole shader."""
        every = [loop for loop in loops(self.lines) if self.useful(loop)]
        inner = [loop for loop in every if not any(other != loop and other.start in loop for other in every)]
        return max(inner, key=self.useful, default=range(len(self.lines)))

    def share(self) -> float:
        return self.useful(self.inner_loop()) / self.count(self.inner_loop())

    def load_width(self) -> str:
        """The bytes that most loads take."""
        widths = Counter(4 * int(found[1] or 1) for line in self.lines if (found := LOAD.match(line)))
        return str(max(widths, key=lambda width: width * widths[width], default=""))

    def spills(self) -> int:
        """Vector registers that go to memory. Scalar ones only go to lanes of a vector register."""
        return self.statistics["Spilled VGPRs"]

    def sliced_instructions(self) -> float:
        """For each multiply-add of float64, over a whole stage: loading, slicing, multiplying and carrying."""
        turn = self.inner_loop()
        stage = max((loop for loop in loops(self.lines) if turn.start in loop), key=len)
        return (self.count(stage) + (SLICED_TURNS - 1) * self.count(turn)) / (SLICED_TURNS * SLICED_PRODUCTS)


def compile_folder(folder: Path, card: str, options: argparse.Namespace) -> list[Shader]:
    variables = {"RADV_FORCE_FAMILY": card, "VK_ICD_FILENAMES": options.driver, "VK_DRIVER_FILES": options.driver}
    command = [options.radv, *sorted(folder.glob("*.wgsl"))]
    printed = subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=True).stdout
    shaders = []
    for report in map(json.loads, printed.splitlines()):
        Path(report["file"]).with_suffix(f".{card}.s").write_text(report["code"])
        lines = [line for text in report["code"].splitlines() if (line := text.partition(";")[0].strip())]
        shaders.append(Shader(Path(report["file"]).stem, CARDS[card], report["statistics"], lines))
    return shaders


def dump(workload: Workload, folder: Path) -> None:
    """On a device of its own, because a shader is dumped only when it is compiled."""
    os.environ["NDGPU_DUMP"] = str(folder)
    device = nd.Device(profile=workload.profile, fusion=workload.fusion)
    nd.eval(workload.run(Inputs(device)))
    device.synchronize()


def print_row(name: str, shaders: list[Shader]) -> None:
    """Each cell has a figure for each card."""
    figures: list[Callable[[Shader], object]] = [
        lambda shader: shader.statistics["VGPRs"],
        Shader.spills,
        lambda shader: f"{shader.statistics['Subgroups per SIMD'] / shader.card.waves:.0%}",
        Shader.load_width,
        lambda shader: shader.count(shader.inner_loop()),
        lambda shader: f"{shader.share():.1%}",
    ]
    cells = (" / ".join(str(figure(shader)) for shader in shaders) for figure in figures)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def spilling(shaders: Iterable[Shader], name: str) -> list[str]:
    """Scratch memory holds spills, and also any array that is indexed at run time."""
    return [
        f"{'MISSED: ' if shader.spills() else ''}{name}: {shader.name} on {shader.card.title} "
        f"spills {shader.spills()} registers, and takes {scratch} bytes of scratch memory a wave"
        for shader in shaders
        if (scratch := shader.statistics["Scratch size"])
    ]


def report(workload: Workload, compiled: dict[str, list[Shader]]) -> list[str]:
    """Prints its row, and gives the notes that go under the table."""
    first = next(iter(compiled.values()))
    own = [number for number, shader in enumerate(first) if shader.name.startswith(f"{workload.generator}-")]
    busiest = max(own, key=lambda number: first[number].useful(first[number].inner_loop()))
    print_row(workload.name, [shaders[busiest] for shaders in compiled.values()])
    notes = spilling(chain(*compiled.values()), workload.name)
    for card, shaders in compiled.items():
        shader, where = shaders[busiest], f"{workload.name} on {CARDS[card].title}"
        if workload.name == MATMUL and shader.share() < LEAST_MATMUL_SHARE:
            notes.append(f"MISSED: {where}: under {LEAST_MATMUL_SHARE:.0%} of the inner loop is useful")
        if workload.name == EMULATED_MATMUL:
            count = shader.sliced_instructions()
            verdict = "" if count < MOST_EMULATED_INSTRUCTIONS else "MISSED: "
            notes.append(f"{verdict}{where}: {count:.1f} instructions for each multiply-add")
    return notes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", help="take only the workloads whose name contains one of these")
    parser.add_argument("--keep", type=Path, help="leave each workload's WGSL and machine code in this folder")
    parser.add_argument("--dump", type=Path, help="give a row for each shader in a folder of NDGPU_DUMP instead")
    parser.add_argument("--radv", required=True, help="the program that benches/radv builds")
    parser.add_argument("--driver", required=True, help="RADV's manifest, radeon_icd.*.json")
    options = parser.parse_args()

    print(f"Each cell is for {' / '.join(f'{card.title} ({name})' for name, card in CARDS.items())}.\n")
    print(f"| Work | Registers | Spills | Occupancy | Bytes a load | Inner loop | Useful |\n|---|{'--:|' * 6}")
    notes = []
    if options.dump:
        compiled = {card: compile_folder(options.dump, card, options) for card in CARDS}
        for shaders in zip(*compiled.values(), strict=True):
            print_row(shaders[0].name, list(shaders))
        notes = spilling(chain(*compiled.values()), options.dump.name)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            for workload in WORKLOADS:
                if any(word in workload.name for word in options.filters or [""]):
                    folder = (options.keep or Path(scratch)) / re.sub(r"\W+", "-", workload.name)
                    dump(workload, folder)
                    notes += report(workload, {card: compile_folder(folder, card, options) for card in CARDS})
    print("", *notes, sep="\n")
    return int(any(note.startswith("MISSED") for note in notes))


if __name__ == "__main__":
    sys.exit(main())
