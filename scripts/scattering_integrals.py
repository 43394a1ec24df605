"""Scattering by plain integrals in NumPy, which share nothing with the engine. The tests compare against them.

As a script, it writes the smeared 1-D cases of tests/data/scattering-cases.json. With --check, it only compares them.
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special  # type: ignore[import-untyped]

CASES = Path(__file__).resolve().parent.parent / "tests/data/scattering-cases.json"
Floats = NDArray[np.float64]
Curve = Callable[[Floats], Floats]
NODES, WEIGHTS = np.polynomial.legendre.leggauss(16)


def rule(low: float, high: float, panels: int) -> tuple[Floats, Floats]:
    """Equal panels of 16 Gauss-Legendre points."""
    step = (high - low) / panels
    return low + step * (np.arange(panels)[:, None] + (NODES + 1) / 2).ravel(), np.tile(WEIGHTS * step / 2, panels)


def converged(estimate: Callable[[int], float], tolerance: float) -> float:
    """Doubles the panels until three estimates in a row agree."""
    values = [estimate(1), estimate(2)]
    for power in range(2, 18):
        values.append(estimate(2**power))
        if np.ptp(values[-3:]) <= tolerance * abs(values[-1]):
            return values[-1]
    raise ArithmeticError("the integral does not converge")


def pinhole(curve: Curve, q: Floats, dq: Any, tolerance: float = 1e-7) -> Floats:
    """The mean under a Gaussian that is cut off at -2.5 and 3 deviations."""

    def estimate(centre: float, sigma: float, panels: int) -> float:
        t, weights = rule(-2.5, 3, panels)
        return float(np.average(curve(np.abs(centre + sigma * t)), weights=weights * np.exp(-t * t / 2)))

    points = zip(*np.broadcast_arrays(q, dq), strict=True)
    return np.array([converged(partial(estimate, *point), tolerance) for point in points])


def slit(curve: Curve, q: Floats, length: float, width: float = 0.0, tolerance: float = 1e-7) -> Floats:
    """The mean over a rectangle: `width` to either side along q, and `length` at right angles."""

    def estimate(centre: float, panels: int) -> float:
        along, shares = rule(centre - width, centre + width, 1 + panels // 8) if width else (np.array([centre]), None)
        # The points crowd towards the near end, where most of the intensity is.
        t, weights = rule(0, 1, panels)
        return float(np.average(curve(np.hypot(along[:, None], length * t * t)) @ (2 * t * weights), weights=shares))

    return np.array([converged(partial(estimate, centre), tolerance) for centre in q])


def spheres(q: Floats, radii: Any, weights: Any = 1.0, contrast: float = 5.0) -> Floats:
    """In 1/cm, for a volume fraction of 1."""
    volumes, x = 4 / 3 * np.pi * np.atleast_1d(radii) ** 3, q[..., None] * radii
    form = np.where(x < 0.01, 1 - x * x / 10 + x**4 / 280, 3 * (np.sin(x) - x * np.cos(x)) / np.maximum(x, 0.01) ** 3)
    return np.asarray(1e-4 * contrast**2 * form**2 @ (weights * volumes**2) / np.sum(weights * volumes))


def cylinders(q: Floats, radius: float, length: float, contrast: float = 3.0) -> Floats:
    """In 1/cm, for a volume fraction of 1, averaged over orientation."""
    angles, weights = rule(0, np.pi / 2, 2 + int(q.max() * (2 * radius + length) / 10))
    across, along = q[..., None] * radius * np.sin(angles), q[..., None] * length / 2 * np.cos(angles)
    form = 2 * special.j1(across) / across * np.sinc(along / np.pi)
    return np.asarray(1e-4 * contrast**2 * np.pi * radius**2 * length * form**2 @ (weights * np.sin(angles)))


def hard_spheres(q: Floats, radius: float, fraction: float) -> Floats:
    """Percus and Yevick's structure factor, from the direct correlation function."""
    (r, weights), alpha = rule(0, 1, 1 + int(q.max() * radius / 5)), (1 + 2 * fraction) ** 2
    direct = (alpha - 6 * fraction * (1 + fraction / 2) ** 2 * r + fraction * alpha / 2 * r**3) / (1 - fraction) ** 4
    transform = np.sinc(2 * q[..., None] * radius * r / np.pi) @ (direct * r * r * weights)
    return np.asarray(1 / (1 + 24 * fraction * transform))


def smeared_case(case: dict[str, Any]) -> Floats:
    pars, resolution, q = case["pars"], case["resolution"], np.array(case["q"])
    contrast, fraction = pars["sld"] - pars["sld_solvent"], pars.get("volfraction")
    steps = np.linspace(-1, 1, pars["radius_pd_n"]) * pars["radius_pd_nsigma"] if pars["radius_pd"] else np.zeros(1)
    radii, weights = pars["radius"] * (1 + pars["radius_pd"] * steps), np.exp(-steps * steps / 2)
    curves: dict[str, Curve] = {
        "sphere": lambda q: spheres(q, radii, weights, contrast),
        "cylinder": lambda q: cylinders(q, pars["radius"], pars["length"], contrast),
        "sphere@hardsphere": lambda q: fraction * curves["sphere"](q) * hard_spheres(q, pars["radius"], fraction),
    }
    if resolution["type"] == "pinhole":
        smeared = pinhole(curves[case["model"]], q, resolution["dq"], 1e-10)
    else:
        smeared = slit(curves[case["model"]], q, resolution["length"], resolution["width"], 1e-10)
    return np.asarray(pars["scale"] * smeared + pars["background"])


def main() -> None:
    lines = CASES.read_text().splitlines()
    for number, line in enumerate(lines[1:-1], 1):
        case = json.loads(line.removesuffix(","))
        if case.get("resolution", {}).get("type") in ("pinhole", "slit"):
            intensity = smeared_case(case)
            if "--check" in sys.argv:
                np.testing.assert_allclose(case["intensity"], intensity, rtol=2e-9, err_msg=case["name"])
            case["resolution"].pop("q_calc", None)
            case["intensity"] = [float(f"{value:.9e}") for value in intensity]
            lines[number] = json.dumps(case, separators=(",", ":")) + "," * line.endswith(",")
    if "--check" not in sys.argv:
        CASES.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
