#!/usr/bin/env python3
"""Derives the constants and polynomials of the maths library, and writes shaders/math/table_*.wgsl.

Needs mpmath. With --check it writes nothing, and fails if the files differ from what it derives.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp
from mpmath import mpf

mp.mp.prec = 256

TABLES = Path(__file__).resolve().parent.parent / "shaders" / "math"
NOTICE = "// Written by scripts/coefficients.py. Edit that script, not this file.\n"
NODES = 96

Function = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Format:
    """A binary floating-point format, and the choices that depend on it."""

    name: str
    precision: int
    exp_limit: int  # exp of this overflows even when multiplied by the smallest subnormal
    erf_limit: int  # erf of this rounds to 1
    moderate_angle_bits: int  # angles below 2 ** this are reduced in floating point

    def literal(self, value: mpf) -> str:
        """The shortest decimal that reads back as the rounded value."""
        rounded = keep_bits(value, self.precision)
        texts = (repr(float(mp.nstr(rounded, digits))) for digits in range(1, 18))
        text = next(text for text in texts if keep_bits(mpf(text), self.precision) == rounded)
        return f"lit_{self.name}({text})"


F32 = Format("f32", 24, 200, 4, 12)
F64 = Format("f64", 53, 1500, 6, 20)


@dataclass(frozen=True)
class Fit:
    """A polynomial to find. `weight` turns its error into the relative error of its user's result."""

    name: str
    meaning: str
    function: Function
    low: mpf
    high: mpf
    weight: Function


def keep_bits(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +mpf(value)


def solve(fit: Fit, tolerance: mpf) -> list[mpf]:
    """The coefficients, constant first, of the lowest degree whose weighted error is within tolerance.

    Weighted least squares on Chebyshev nodes is close to minimax. The polynomials that are
    orthogonal on those nodes obey a three-term recurrence, so each degree adds one projection.
    """
    middle, radius = mpf(fit.low + fit.high) / 2, mpf(fit.high - fit.low) / 2
    nodes = [middle + radius * mp.cospi(mpf(2 * i + 1) / (2 * NODES)) for i in range(NODES)]
    weights = [abs(fit.weight(x)) for x in nodes]
    residual = [w * fit.function(x) for w, x in zip(weights, nodes, strict=True)]
    values, previous_values = weights, [mpf(0)] * NODES
    basis: list[mpf] = [mpf(1)]
    previous_basis: list[mpf] = []
    previous_norm = mpf(1)
    result: list[mpf] = []
    while max(abs(r) for r in residual) > tolerance:
        norm = mp.fdot(values, values)
        share = mp.fdot(residual, values) / norm
        residual = [r - share * v for r, v in zip(residual, values, strict=True)]
        result = [c + share * b for c, b in zip([*result, 0], basis, strict=True)]
        shift = mp.fdot(nodes, [v * v for v in values]) / norm
        ratio = norm / previous_norm
        following_values = [(x - shift) * v - ratio * p for x, v, p in zip(nodes, values, previous_values, strict=True)]
        following_basis = [
            a - shift * b - ratio * p for a, b, p in zip([0, *basis], [*basis, 0], [*previous_basis, 0, 0], strict=True)
        ]
        previous_values, previous_basis, previous_norm = values, basis, norm
        values, basis = following_values, following_basis
    return result


def odd(name: str, function: Function, reach: mpf, meaning: str = "", gain: int = 1) -> Fit:
    """P in f(x) = x + x^3 P(x^2), for |x| up to `reach`."""
    return Fit(
        name,
        f"{meaning or name + '(x)'} = x + x^3 P(x^2)",
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        0,
        mpf(reach) ** 2,
        lambda z: gain * z * mp.sqrt(z) / function(mp.sqrt(z)),
    )


def even(name: str, function: Function, reach: mpf) -> Fit:
    """P in f(x) = 1 + x^2 P(x^2), for |x| up to `reach`."""
    return Fit(
        name,
        f"{name}(x) = 1 + x^2 P(x^2)",
        lambda z: (function(mp.sqrt(z)) - 1) / z,
        0,
        mpf(reach) ** 2,
        lambda z: z / function(mp.sqrt(z)),
    )


def unweighted(_: mpf) -> mpf:
    return mpf(1)


def stirling_remainder(z: mpf) -> mpf:
    x = 1 / mp.sqrt(z)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def bessel_fits(order: int) -> Iterator[Fit]:
    name = f"j{order}"

    def wave(z: mpf) -> mp.mpc:
        """The Hankel function, without its decay and its leading phase."""
        x = 1 / mp.sqrt(z)
        return mp.hankel1(order, x) * mp.sqrt(x) * mp.expj((2 * order + 1) * mp.pi / 4 - x)

    yield Fit(
        f"{name}_near",
        f"J{order}(x) = {'x (1/2 + x^2 P(x^2))' if order else '1 + x^2 P(x^2)'}",
        lambda z: (mp.besselj(order, mp.sqrt(z)) / mp.sqrt(z) ** order - mpf(1) / 2**order) / z,
        0,
        4,
        lambda z: 2 * z,
    )
    yield Fit(f"{name}_middle", f"J{order}(4 + x) = P(x)", lambda x: mp.besselj(order, 4 + x), -2, 2, lambda _: 2)
    far = mpf(1) / 36
    yield Fit(f"{name}_modulus", f"|H{order}(x)| = P(1/x^2) / sqrt(x)", lambda z: abs(wave(z)), 0, far, unweighted)
    yield Fit(
        f"{name}_phase",
        f"arg H{order}(x) = x - {2 * order + 1} pi/4 + P(1/x^2) / x",
        lambda z: mp.arg(wave(z)) / mp.sqrt(z),
        0,
        far,
        mp.sqrt,
    )


def fits(form: Format) -> Iterator[Fit]:
    # The margins cover a quotient that was rounded to the second nearest integer.
    exp_reach, angle_reach = mp.ln2 / 2 + 0.001, mp.pi / 4 + 0.001
    yield Fit(
        "exp",
        "exp(x) = 1 + x + x^2 P(x)",
        lambda x: (mp.expm1(x) - x) / x**2,
        -exp_reach,
        exp_reach,
        lambda x: x**2 / mp.expm1(x),
    )
    yield Fit(
        "log",
        "log(1 + x) = x + x^2 P(x)",
        lambda x: (mp.log1p(x) - x) / x**2,
        mp.sqrt(0.5) - 1.001,
        mp.sqrt(2) - 0.999,
        lambda x: x**2 / mp.log1p(x),
    )
    yield Fit(
        "pow",
        "3 atanh(x) = x (3 + x^2 + x^4 P(x^2))",
        lambda z: (3 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 3 - z) / z**2,
        0,
        mpf(0.172) ** 2,
        lambda z: form.exp_limit * z**2 / 3,
    )
    yield odd("sin", mp.sin, angle_reach)
    yield even("cos", mp.cos, angle_reach)
    yield odd("sinpi", lambda x: mp.sinpi(x) / mp.pi, 0.5, "sin(pi x) / pi")
    yield odd("asin", mp.asin, 0.5, gain=2)
    yield odd("atan", mp.atan, 0.5)
    yield odd("sinh", mp.sinh, exp_reach, gain=2)
    yield even("cosh", mp.cosh, exp_reach)
    yield odd("tanh", mp.tanh, 0.625)
    yield Fit(
        "erf",
        "erf(x) = x + x P(x^2)",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        0,
        1,
        unweighted,
    )
    # The floor under the weight keeps the far end, where erfc hardly counts, close to the truth.
    yield Fit(
        "erfc",
        "erfc(1 + x) = exp(P(x))",
        lambda x: mp.log(mp.erfc(1 + x)),
        0,
        form.erf_limit - 1,
        lambda x: mp.erfc(1 + x) + mp.ldexp(1, 4 - form.precision),
    )
    yield Fit("lgamma", "lgamma(2 + x) = x P(x)", lambda x: mp.loggamma(2 + x) / x, -0.5, 0.5, lambda _: 4)
    yield Fit(
        "stirling",
        "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi)/2 + P(1/x^2) / x",
        stirling_remainder,
        0,
        mpf(1) / 64,
        lambda z: mp.sqrt(z) / 8,
    )
    yield from bessel_fits(0)
    yield from bessel_fits(1)


def constants(form: Format) -> Iterator[tuple[str, mpf]]:
    """X is the nearest value to a number. X_HEAD has few bits, and X_HEAD + X_REST is more precise than X."""
    half = form.precision // 2
    for name, value, head_bits in [
        ("LN2", mp.ln2, half),
        ("LOG2_E", 1 / mp.ln2, half),
        ("LOG10_E", 1 / mp.ln10, half),
        ("LOG10_2", mp.ln2 / mp.ln10, half),
        ("TWO_THIRDS_LOG2_E", 2 / (3 * mp.ln2), half),
        ("HALF_PI", mp.pi / 2, half),
    ]:
        head = keep_bits(value, head_bits)
        yield from [(name, value), (f"{name}_HEAD", head), (f"{name}_REST", value - head)]
    # Each of the first three parts can be multiplied exactly by a moderate count of quarter turns.
    rest = mp.pi / 2
    step = form.precision - form.moderate_angle_bits
    for index, grid in enumerate([step - 1, form.precision - 1, form.precision - 1 + step]):
        part = mp.ldexp(mp.nint(mp.ldexp(rest, grid)), -grid)
        yield f"HALF_PI_PART{index + 1}", part
        rest -= part
    yield "HALF_PI_PART4", rest
    yield "TWO_OVER_PI", 2 / mp.pi
    yield "STIRLING_OFFSET", (mp.log(2 * mp.pi) - 1) / 2
    yield "MODERATE_ANGLE", mp.ldexp(1, form.moderate_angle_bits)
    yield "EXP_LIMIT", mpf(form.exp_limit)
    yield "ERF_LIMIT", mpf(form.erf_limit)
    yield "ROUNDING_SHIFT", mp.ldexp(3, form.precision - 2)


def words(value: Callable[[], mpf], leading_zeros: int, count: int) -> list[str]:
    """The binary fraction of a number below 1, after some zeros, in 32-bit words."""
    with mp.workprec(32 * count + 64):
        bits = int(mp.ldexp(value(), 32 * count - leading_zeros))
    return [f"0x{(bits >> (32 * index)) & 0xFFFFFFFF:08x}u" for index in reversed(range(count))]


def lookup(name: str, kind: str, items: list[str]) -> str:
    """A table as a function. Indexing a constant array makes some drivers copy all of it on each access."""
    steps = "".join(f"    item = select(item, {item}, i == {i}u);\n" for i, item in enumerate(items) if i)
    return f"fn {name}(i: u32) -> {kind} {{\n    var item = {items[0]};\n{steps}    return item;\n}}\n"


def constants_file() -> str:
    text = NOTICE + "// X_HEAD fills half a significand, and X_HEAD + X_REST is X to one and a half.\n"
    for form in (F32, F64):
        text += "\n" + "".join(f"const {name}_{form.name} = {form.literal(x)};\n" for name, x in constants(form))
    text += "\n// The bits of 2/pi after 24 zeros, for f32.\n"
    text += f"const TWO_OVER_PI_WORDS = array(\n    {', '.join(words(lambda: 2 / mp.pi, 24, 7))},\n);\n"
    text += "\n// The bits of 2/pi after 53 zeros, for f64.\n"
    text += lookup("two_over_pi_word", "u32", words(lambda: 2 / mp.pi, 53, 38))
    high, low = words(lambda: mp.pi / 4, 0, 2)
    return text + f"\n// The first 64 bits of pi/4, low word first.\nconst QUARTER_PI_BITS = vec2u({low}, {high});\n"


def polynomial(form: Format, fit: Fit, coefficients: list[mpf], looped: bool) -> str:
    literals = [form.literal(c) for c in reversed(coefficients)]
    alias, step = form.name.upper(), f"sum = fma_loose_{form.name}(sum, x, "
    text = f"\n// {fit.meaning}, with P fitted on [{mp.nstr(mpf(fit.low), 4)}, {mp.nstr(mpf(fit.high), 4)}].\n"
    if looped:
        table = f"{fit.name}_term_{form.name}"
        text += lookup(table, alias, literals[1:])
        body = f"    for (var i = 0u; i < {len(literals) - 1}u; i++) {{\n        {step}{table}(i));\n    }}\n"
    else:
        body = "".join(f"    {step}{literal});\n" for literal in literals[1:])
    text += f"fn {fit.name}_poly_{form.name}(x: {alias}) -> {alias} {{\n    var sum = {literals[0]};\n"
    return text + body + "    return sum;\n}\n"


def files() -> dict[str, str]:
    # At most a quarter of an ulp.
    single, double = (
        [(fit, solve(fit, mp.ldexp(1, -form.precision - 2))) for fit in fits(form)] for form in (F32, F64)
    )
    # Only a first guess, which both precisions refine.
    cbrt = Fit("cbrt", "cbrt(1 + x) is about P(x)", lambda x: mp.cbrt(1 + x), -0.293, 0.415, unweighted)
    single.append((cbrt, solve(cbrt, mp.ldexp(1, -21))))

    def polynomials(form: Format, solved: list[tuple[Fit, list[mpf]]], looped: bool) -> str:
        return NOTICE + "".join(polynomial(form, fit, terms, looped) for fit, terms in solved)

    return {
        "table_constants.wgsl": constants_file(),
        "table_f32.wgsl": polynomials(F32, single, looped=False),
        "table_f64_native.wgsl": "//! only native\n" + polynomials(F64, double, looped=False),
        # Each emulated operation is inlined and slow to compile, so these loop over one.
        "table_f64_emulated.wgsl": "//! only emulated\n" + polynomials(F64, double, looped=True),
    }


def main() -> None:
    for name, text in files().items():
        if "--check" not in sys.argv:
            (TABLES / name).write_text(text)
        elif (TABLES / name).read_text() != text:
            sys.exit(f"{TABLES / name} is out of date: run scripts/coefficients.py")


if __name__ == "__main__":
    main()
