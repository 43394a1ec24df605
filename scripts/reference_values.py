#!/usr/bin/env python3
"""Writes tests/suite/accuracy/reference.bin: correctly rounded values of the maths functions, from mpmath.

The file starts with the line `ndgpu reference values 1`. Each table is a line `NAME KIND ROWS`, where KIND is `real`
or `complex`, and then its rows as little-endian float64: the operands and the result, a complex number as two.
"""

import math
import random
import struct
from collections.abc import Callable, Sequence
from pathlib import Path

import mpmath as mp

TARGET = Path(__file__).resolve().parent.parent / "tests" / "suite" / "accuracy" / "reference.bin"
ROWS = 160

# The float64 that is nearest to a multiple of pi/2, for its size.
HARDEST_ANGLE = math.ldexp(6381956970095103, 797)

rng = random.Random(1)
Draw = Callable[[], float]


def sign() -> int:
    return rng.choice((-1, 1))


def binades(low: int, high: int) -> float:
    """A positive number whose exponent is uniform in a range."""
    return math.ldexp(1 + rng.random(), rng.randrange(low, high))


def anywhere(low: int = -1022, high: int = 1024) -> float:
    kinds = (binades(low, high), binades(-30, 30), rng.uniform(0, 2), rng.uniform(0, 10), 1 + sign() * binades(-52, -1))
    return sign() * rng.choice(kinds)


def positive() -> float:
    return abs(anywhere())


def within(limit: float) -> Draw:
    def draw() -> float:
        x = anywhere()
        return x if abs(x) < limit else rng.uniform(-limit, limit)

    return draw


def angle() -> float:
    kinds = (anywhere(), anywhere(), sign() * binades(20, 1024), float(mp.pi / 2 * int(binades(0, 50))))
    return HARDEST_ANGLE if rng.random() < 0.02 else rng.choice(kinds)


def gamma_argument() -> float:
    x = rng.choice((anywhere(high=1000), rng.uniform(0, 3), 2 + sign() * binades(-50, -1)))
    return -x if x < 0 and x.is_integer() else x


def power_operands() -> tuple[float, ...]:
    """The results span the whole range, since the error grows with their exponent."""
    x = positive()
    return x, rng.uniform(-1020, 1020) / math.log2(x)


def similar_operands() -> tuple[float, ...]:
    x = anywhere(-1000, 1020)
    return x, rng.choice((anywhere(), x * rng.uniform(-3, 3)))


UNARY: list[tuple[str, Callable[..., mp.mpf], Draw]] = [
    ("exp", mp.exp, within(709)),
    ("expm1", mp.expm1, within(709)),
    ("exp2", lambda x: mp.power(2, x), within(1023)),
    ("log", mp.log, positive),
    ("log1p", mp.log1p, lambda: rng.choice((positive(), within(1)()))),
    ("log2", lambda x: mp.log(x, 2), positive),
    ("log10", mp.log10, positive),
    ("cbrt", mp.cbrt, positive),
    ("sin", mp.sin, angle),
    ("cos", mp.cos, angle),
    ("tan", mp.tan, angle),
    ("asin", mp.asin, within(1)),
    ("acos", mp.acos, within(1)),
    ("atan", mp.atan, anywhere),
    ("sinh", mp.sinh, within(710)),
    ("cosh", mp.cosh, within(710)),
    ("tanh", mp.tanh, within(25)),
    ("asinh", mp.asinh, anywhere),
    ("acosh", mp.acosh, lambda: 1 + positive()),
    ("atanh", mp.atanh, within(1)),
    ("erf", mp.erf, within(7)),
    ("lgamma", lambda x: mp.loggamma(x).real, gamma_argument),
    ("j0", mp.j0, anywhere),
    ("j1", mp.j1, anywhere),
]

BINARY: list[tuple[str, Callable[..., mp.mpf], Callable[[], tuple[float, ...]]]] = [
    ("pow", mp.power, power_operands),
    ("atan2", mp.atan2, similar_operands),
    ("hypot", mp.hypot, similar_operands),
    ("logaddexp", lambda a, b: max(a, b) + mp.log1p(mp.exp(max(-abs(a - b), -9999))), similar_operands),
]

# Each has limits on its real and imaginary parts: beyond them it only overflows, or its bound says nothing.
COMPLEX: list[tuple[str, Callable[..., mp.mpc], float, float]] = [
    ("abs", abs, math.inf, math.inf),
    ("sign", mp.sign, math.inf, math.inf),
    ("sqrt", mp.sqrt, math.inf, math.inf),
    ("exp", mp.exp, 712, math.inf),
    ("expm1", mp.expm1, 712, math.inf),
    ("exp2", lambda z: mp.power(2, z), 1026, 100),
    ("log", mp.log, math.inf, math.inf),
    ("log1p", mp.log1p, math.inf, math.inf),
    ("log2", lambda z: mp.log(z, 2), math.inf, math.inf),
    ("log10", mp.log10, math.inf, math.inf),
    ("sin", mp.sin, math.inf, 712),
    ("cos", mp.cos, math.inf, 712),
    ("tan", mp.tan, math.inf, 400),
    ("sinh", mp.sinh, 712, math.inf),
    ("cosh", mp.cosh, 712, math.inf),
    ("tanh", mp.tanh, 400, math.inf),
    ("asin", mp.asin, math.inf, math.inf),
    ("acos", mp.acos, math.inf, math.inf),
    ("atan", mp.atan, math.inf, math.inf),
    ("asinh", mp.asinh, math.inf, math.inf),
    ("acosh", mp.acosh, math.inf, math.inf),
    ("atanh", mp.atanh, math.inf, math.inf),
]


def part(row: int, limit: float) -> float:
    """Every other row holds float32 values, so that it serves complex64 too."""
    is_single = row % 2 == 0
    x = anywhere(-126, 127) if is_single else anywhere()
    if abs(x) > limit:
        x = rng.uniform(-limit, limit) / (7.9 if is_single else 1)
    return float(struct.unpack("f", struct.pack("f", x))[0]) if is_single else x


def table(name: str, kind: str, function: Callable[..., mp.mpc], rows: Sequence[tuple[complex, ...]]) -> bytes:
    values: list[float] = []
    for operands in rows:
        for number in (*operands, complex(function(*map(mp.mpmathify, operands)))):
            values += [number.real] if kind == "real" else [number.real, number.imag]
    return f"{name} {kind} {len(rows)}\n".encode() + struct.pack(f"<{len(values)}d", *values)


def main() -> None:
    data = b"ndgpu reference values 1\n"
    mp.mp.prec = 200
    for name, function, draw in UNARY:
        data += table(name, "real", function, [(draw(),) for _ in range(ROWS)])
    for name, function, draw_both in BINARY:
        data += table(name, "real", function, [draw_both() for _ in range(ROWS)])
    # Enough for textbook formulas to survive the sum of the largest square and the smallest.
    mp.mp.prec = 4400
    for name, function, re, im in COMPLEX:
        data += table(name, "complex", function, [(complex(part(i, re), part(i, im)),) for i in range(ROWS)])
    powers = [(complex(part(i, 100), part(i, 100)), complex(part(i, 4), part(i, 4))) for i in range(ROWS)]
    powers += [(z, complex(rng.randrange(-12, 13))) for z, _ in powers if abs(z) > 0.1]
    TARGET.write_bytes(data + table("pow", "complex", mp.power, powers))


if __name__ == "__main__":
    main()
