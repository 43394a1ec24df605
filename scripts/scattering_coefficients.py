"""Derives the polynomials in shaders/sas/table_f32.wgsl with mpmath. With --check, only compares them."""

import sys
from pathlib import Path

from coefficients import F32, Fit, solve, unweighted
from mpmath import mp, mpf

TABLE = Path(__file__).resolve().parent.parent / "shaders/sas/table_f32.wgsl"
TOLERANCE = mpf("4e-8")


def disc_wave(z: mpf) -> mp.mpc:
    """Twice the Hankel function of order 1 at 1/sqrt(z), without its decay and its leading phase."""
    x = 1 / mp.sqrt(z)
    return 2 * mp.hankel1(1, x) * mp.sqrt(x) * mp.expj(3 * mp.pi / 4 - x)


def fits() -> list[Fit]:
    reach, far = mpf("1.6") ** 2, mpf(1) / 16
    return [
        Fit("sin", "sin x = x + x^3 P(x^2)", lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z, 0, reach, lambda z: z),
        Fit("cos", "cos x = 1 + x^2 P(x^2)", lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, 0, reach, lambda z: z),
        Fit(
            "disc",
            "2 J1(x) / x = 1 + x^2 P(x^2)",
            lambda z: (2 * mp.besselj(1, mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
            0,
            16,
            lambda z: z,
        ),
        Fit("disc_height", "2 |H1(x)| = P(1/x^2) / sqrt(x)", lambda z: abs(disc_wave(z)), 0, far, unweighted),
        Fit(
            "disc_phase",
            "arg H1(x) = x - 3 pi/4 + P(1/x^2) / x",
            lambda z: mp.arg(disc_wave(z)) / mp.sqrt(z),
            0,
            far,
            mp.sqrt,
        ),
    ]


def polynomial(fit: Fit) -> str:
    first, *rest = (F32.literal(term).removeprefix("lit_f32(")[:-1] for term in reversed(solve(fit, TOLERANCE)))
    steps = "".join(f"    sum = sum * x + {term};\n".replace("+ -", "- ") for term in rest)
    return (
        f"\n// {fit.meaning}, with P fitted on [0, {mp.nstr(mpf(fit.high), 4)}].\n"
        f"fn sas_{fit.name}_poly(x: f32) -> f32 {{\n    var sum = {first};\n{steps}    return sum;\n}}\n"
    )


def main() -> None:
    text = "// Written by scripts/scattering_coefficients.py.\n" + "".join(polynomial(fit) for fit in fits())
    if "--check" not in sys.argv:
        TABLE.write_text(text)
    elif TABLE.read_text() != text:
        sys.exit(f"{TABLE} is out of date: run scripts/scattering_coefficients.py")


if __name__ == "__main__":
    main()
