"""Times scattering models against sasmodels' compiled C and its OpenCL path, and checks that the results agree.

    pip install . -r benches/requirements.txt   # and an OpenCL driver, such as pocl-opencl-icd
    python benches/scattering.py [--seconds 3] [FILTER]

A time covers one whole call with new parameters: the dispersity weights, the evaluation and the result as a NumPy
array. Kernels are made and warmed first. The engines take turns in short rounds, so that a busy machine slows them
alike, and the median counts. sasmodels' C runs in both precisions, and the ratio is against its fastest path. Every
result must be within 1e-3 of its C in float64 at each point, or the run fails.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sasmodels import core, direct_model, kernelcl

import ndgpu as nd

Engine = Callable[[dict[str, float]], NDArray[Any]]
REFERENCE = "sasmodels C f64"
TOLERANCE = 1e-3
ROUNDS = 5


@dataclass(frozen=True)
class Case:
    name: str
    model: str
    q: list[NDArray[np.float64]]
    pars: dict[str, float]


def dispersed(count: int, **widths: float) -> dict[str, float]:
    return {f"{name}_pd{key}": value for name in widths for key, value in [("", widths[name]), ("_n", count)]}


def cases() -> list[Case]:
    axis = np.linspace(-0.2, 0.2, 128)
    detector = [grid.ravel() for grid in np.meshgrid(axis, axis)]
    return [
        Case("sphere, 1000 q x 35", "sphere", [np.geomspace(1e-3, 0.5, 1000)], dispersed(35, radius=0.1)),
        Case(
            "cylinder, 200 q x 35 x 35",
            "cylinder",
            [np.geomspace(1e-3, 0.5, 200)],
            dispersed(35, radius=0.1, length=0.1),
        ),
        Case("cylinder, 128^2 q x 10 x 10 sizes", "cylinder", detector, dispersed(10, radius=0.1, length=0.1)),
        Case("cylinder, 128^2 q x 10 x 10 angles", "cylinder", detector, dispersed(10, theta=10, phi=10)),
    ]


def ours(case: Case, dtype: str) -> Engine:
    model = nd.sas.load_model(case.model, dtype)
    kernel = model.make_kernel(model.make_input(case.q))
    return lambda pars: np.asarray(kernel(pars))


def theirs(case: Case, dtype: str, platform: str) -> Engine:
    model = core.build_model(core.load_model_info(case.model), dtype=dtype, platform=platform)
    if (platform == "ocl") != isinstance(model, kernelcl.GpuModel):
        sys.exit(f"sasmodels did not give its {platform} path: is pyopencl installed, with a driver?")
    return partial(direct_model.call_kernel, model.make_kernel(case.q), cutoff=0.0)


def engines(case: Case) -> dict[str, Engine]:
    return {
        "ndgpu f32": ours(case, "single"),
        **({"ndgpu f64": ours(case, "double")} if nd.sas.has_double() else {}),
        REFERENCE: theirs(case, "double", "dll"),
        "sasmodels C f32": theirs(case, "single", "dll"),
        "sasmodels OpenCL f32": theirs(case, "single", "ocl"),
    }


def times(engine: Engine, pars: dict[str, float], seconds: float) -> list[float]:
    taken: list[float] = []
    while sum(taken) < seconds:
        changed = pars | {"radius": pars["radius"] * (1 + 1e-4 * (len(taken) % 100))}
        start = time.perf_counter()
        engine(changed)
        taken.append(time.perf_counter() - start)
    return taken


def report(case: Case, seconds: float) -> bool:
    """Prints a case's table, and tells whether every result was right."""
    named = engines(case)
    pars = case.pars | {"radius": nd.sas.load_model(case.model).parameters["radius"].default}
    expected = named[REFERENCE](pars)
    errors = {name: np.abs(engine(pars) / expected - 1).max() for name, engine in named.items()}
    samples: dict[str, list[float]] = {name: [] for name in named}
    for _ in range(ROUNDS):
        for name, engine in named.items():
            samples[name] += times(engine, pars, seconds / ROUNDS / len(named))
    medians = {name: statistics.median(taken) for name, taken in samples.items()}
    best = min(median for name, median in medians.items() if name.startswith("sasmodels"))
    print(f"\n{case.name:<36}{'ms':>10}{'speed':>9}{'error':>10}")
    for name, median in medians.items():
        print(f"  {name:<34}{1e3 * median:>10.3f}{best / median:>8.2f}x{errors[name]:>10.1e}")
    return all(error <= TOLERANCE for error in errors.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("filter", nargs="?", default="", help="only the cases whose name contains this")
    parser.add_argument("--seconds", type=float, default=3.0, help="about how long to time each case")
    options = parser.parse_args()
    print(nd.default_device())
    verdicts = [report(case, options.seconds) for case in cases() if options.filter in case.name]
    if not all(verdicts):
        sys.exit(f"a result is more than {TOLERANCE} from {REFERENCE}")


if __name__ == "__main__":
    main()
