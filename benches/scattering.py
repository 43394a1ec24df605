"""Times scattering models against sasmodels' compiled C and its OpenCL path, and checks that the results agree.

    pip install . -r benches/requirements.txt   # and an OpenCL driver, such as pocl-opencl-icd
    python benches/scattering.py [--seconds 3] [FILTER]

A time covers one whole call with new parameters: the dispersity weights, the evaluation and the result as a NumPy
array. Kernels are made and warmed first. The engines take turns in short rounds, so that a busy machine slows them
alike, and the median counts. sasmodels' C runs in both precisions, and the ratio is against its fastest path. Every
result must be within 1e-3 of its C in float64 at each point, or the run fails.

The cases named "smeared" are checked against a plain integral instead, and need no OpenCL. sasmodels gets the smallest
geometric grid, in steps of 19% more points, that brings it within 1e-3 at each point. Its default grid is shown too,
and is not held to that.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sasmodels import core, direct_model, kernelcl, resolution

import ndgpu as nd

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts"))
import scattering_integrals as plain

Engine = Callable[[dict[str, float]], NDArray[Any]]
REFERENCE = "sasmodels C f64"
UNCONVERGED = "default grid of sasmodels C f64"
TOLERANCE = 1e-3
ROUNDS = 5


@dataclass(frozen=True)
class Case:
    name: str
    model: str
    q: list[NDArray[np.float64]]
    pars: dict[str, float]
    resolution: dict[str, Any] | None = None
    # What a smeared case is the integral of.
    curve: plain.Curve | None = None


def dispersed(count: int, **widths: float) -> dict[str, float]:
    settings = {"_n": count, "_nsigma": 3}
    return {f"{name}_pd{key}": value for name in widths for key, value in ({"": widths[name]} | settings).items()}


def smeared(name: str, q: NDArray[np.float64], blur: dict[str, Any], radius: float, curve: plain.Curve) -> Case:
    return Case(f"smeared {name}", name.split(",")[0], [q], {"radius": radius, "background": 0}, blur, curve)


def cases() -> list[Case]:
    axis = np.linspace(-0.2, 0.2, 128)
    detector = [grid.ravel() for grid in np.meshgrid(axis, axis)]
    sans, usans = np.geomspace(3e-3, 0.3, 100), np.geomspace(3e-5, 3e-3, 60)
    pinhole, slit = {"type": "pinhole", "dq": 0.05 * sans}, {"type": "slit", "length": 0.117}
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
        smeared("sphere, 100 q, pinhole", sans, pinhole, 500, partial(plain.spheres, radii=500)),
        smeared("sphere, 60 q, slit", usans, slit, 5000, partial(plain.spheres, radii=5000)),
        smeared("cylinder, 100 q, pinhole", sans, pinhole, 100, partial(plain.cylinders, radius=100, length=400)),
    ]


def ours(case: Case, dtype: str) -> Engine:
    model = nd.sas.load_model(case.model, dtype)
    kernel = model.make_kernel(model.make_input(case.q, case.resolution))
    return lambda pars: np.asarray(kernel(pars))


def theirs(case: Case, dtype: str, platform: str) -> Engine:
    model = core.build_model(core.load_model_info(case.model), dtype=dtype, platform=platform)
    if (platform == "ocl") != isinstance(model, kernelcl.GpuModel):
        sys.exit(f"sasmodels did not give its {platform} path: is pyopencl installed, with a driver?")
    return partial(direct_model.call_kernel, model.make_kernel(case.q), cutoff=0.0)


def all_of_ours(case: Case) -> dict[str, Engine]:
    return {"ndgpu f32": ours(case, "single")} | ({"ndgpu f64": ours(case, "double")} if nd.sas.has_double() else {})


def engines(case: Case) -> dict[str, Engine]:
    return all_of_ours(case) | {
        REFERENCE: theirs(case, "double", "dll"),
        "sasmodels C f32": theirs(case, "single", "dll"),
        "sasmodels OpenCL f32": theirs(case, "single", "ocl"),
    }


def theirs_smeared(case: Case, dtype: str, platform: str, points: int | None) -> Engine:
    """On a geometric grid of so many points, or on sasmodels' own."""
    assert case.resolution
    (q,) = case.q
    if "dq" in case.resolution:
        dq = case.resolution["dq"]
        smear, ends = partial(resolution.Pinhole1D, q, dq), ((q - 2.5 * dq).min(), (q + 3 * dq).max())
    else:
        length = case.resolution["length"]
        smear, ends = partial(resolution.Slit1D, q, q_length=length), (q.min(), np.hypot(q.max(), length))
    smearing = smear(q_calc=np.geomspace(*ends, points) if points else None)
    sharp = theirs(replace(case, q=[smearing.q_calc]), dtype, platform)
    return lambda pars: smearing.apply(sharp(pars))


def smeared_engines(case: Case, expected: NDArray[np.float64]) -> dict[str, Engine]:
    grids = (round(128 * 2 ** (step / 4)) for step in range(40))
    points = next(n for n in grids if error(theirs_smeared(case, "double", "dll", n)(case.pars), expected) <= TOLERANCE)
    paths = {"C f64": ("double", "dll"), "C f32": ("single", "dll")}
    paths |= {"OpenCL f32": ("single", "ocl")} if kernelcl.use_opencl() else {}
    named = {f"sasmodels {name}, {points} q": theirs_smeared(case, *path, points) for name, path in paths.items()}
    return all_of_ours(case) | named | {UNCONVERGED: theirs_smeared(case, "double", "dll", None)}


def integral(case: Case) -> NDArray[np.float64]:
    assert case.curve and case.resolution
    if "dq" in case.resolution:
        return plain.pinhole(case.curve, case.q[0], case.resolution["dq"])
    return plain.slit(case.curve, case.q[0], case.resolution["length"])


def error(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    return float(np.abs(actual / expected - 1).max())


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
    pars = {"radius": nd.sas.load_model(case.model).parameters["radius"].default} | case.pars
    if case.resolution:
        expected = integral(case)
        named = smeared_engines(case, expected)
    else:
        named = engines(case)
        expected = named[REFERENCE](pars)
    errors = {name: error(engine(pars), expected) for name, engine in named.items()}
    samples: dict[str, list[float]] = {name: [] for name in named}
    for _ in range(ROUNDS):
        for name, engine in named.items():
            samples[name] += times(engine, pars, seconds / ROUNDS / len(named))
    medians = {name: statistics.median(taken) for name, taken in samples.items()}
    best = min(median for name, median in medians.items() if name.startswith("sasmodels"))
    print(f"\n{case.name:<36}{'ms':>10}{'speed':>9}{'error':>10}")
    for name, median in medians.items():
        print(f"  {name:<34}{1e3 * median:>10.3f}{best / median:>8.2f}x{errors[name]:>10.1e}")
    return all(worst <= TOLERANCE for name, worst in errors.items() if name.startswith("ndgpu") or not case.resolution)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("filter", nargs="?", default="", help="only the cases whose name contains this")
    parser.add_argument("--seconds", type=float, default=3.0, help="about how long to time each case")
    options = parser.parse_args()
    print(nd.default_device())
    verdicts = [report(case, options.seconds) for case in cases() if options.filter in case.name]
    if not all(verdicts):
        sys.exit(f"a result is more than {TOLERANCE} from its reference")


if __name__ == "__main__":
    main()
