#!/usr/bin/env python3
"""Writes src/fit/shape/landau_table.rs: polynomials for the logarithm of Landau's density, from its integrals.

With s = log(λ + SHIFT), the rest log φ(λ) + exp(-λ - 1) + 2s is smooth, and tends to 0 on the right. Each piece is the
longest on which a Chebyshev interpolant of the rest stays within the tolerance.
"""

import math
from pathlib import Path

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.polynomial.chebyshev import cheb2poly
from scipy.integrate import quad  # type: ignore[import-untyped]

SHIFT, FIRST, LAST = 12.0, math.log(4.0), 34.0
DEGREE, TOLERANCE = 14, 2e-11


def rest(s: float) -> float:
    x = math.exp(s) - SHIFT
    if x > 3:
        # Landau's own integral, with u = λt.
        def oscillating(u: float) -> float:
            return math.exp(-u - u / x * math.log(u / x)) * math.sin(math.pi * u / x) * x / math.pi

        area = quad(oscillating, 0, 60, points=[1e-6, 1e-3, 1, 10], epsabs=0, epsrel=1e-13, limit=200)[0]
        return math.log(area) + math.exp(-x - 1) + 2 * (s - math.log(x))

    # The path of steepest descent, on which the integrand is positive.
    def positive(angle: float) -> float:
        log_height = math.log(angle / math.sin(angle)) + 1 - angle / math.tan(angle)
        return math.exp(log_height - math.exp(-x - 1) * math.expm1(log_height))

    area = quad(positive, 0, 3.1, points=[0.1, 0.5, 2], epsabs=0, epsrel=2e-13, limit=200)[0]
    return math.log(area / math.pi) - x - 1 + 2 * s


def interpolant(low: float, high: float) -> Chebyshev | None:
    series = Chebyshev.interpolate(np.vectorize(rest), DEGREE, domain=[low, high])
    # The error peaks between the nodes.
    checks = (low + high) / 2 + (high - low) / 2 * np.cos(np.linspace(0, np.pi, DEGREE + 2))
    return series if max(abs(series(s) - rest(s)) for s in checks) < TOLERANCE else None


def main() -> None:
    rows, low, width = [], FIRST, 1.0
    while low < LAST:
        high = min(low + width, LAST)
        if (series := interpolant(low, high)) is None:
            width *= 0.92
            continue
        middle, half = (low + high) / 2, (high - low) / 2
        powers = np.asarray(cheb2poly(series.coef), float) / half ** np.arange(DEGREE + 1)
        numbers = [repr(float(number)) for number in [low, middle, *powers]]
        lines = [", ".join(numbers[start : start + 4]) for start in range(0, len(numbers), 4)]
        rows.append("    [" + ",\n     ".join(lines) + "],\n")
        low, width = high, width * 4
    (Path(__file__).parents[1] / "src/fit/shape/landau_table.rs").write_text(
        "//! Written by scripts/landau_table.py, which explains it.\n\n"
        f"pub const SHIFT: f64 = {SHIFT};\npub const LAST: f64 = {LAST};\n\n"
        "/// Each piece's start, its middle, and the coefficients of the powers of the distance from that.\n"
        f"#[rustfmt::skip]\npub const PIECES: [[f64; {DEGREE + 3}]; {len(rows)}] = [\n{''.join(rows)}];\n"
    )


if __name__ == "__main__":
    main()
