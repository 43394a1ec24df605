#!/usr/bin/env python3
"""Derives the polynomials of SciPy's special functions, and writes shaders/special/table_*.wgsl.

Needs mpmath. With --check it writes nothing, and fails if the files differ from what it derives.
"""

import functools
import sys
from collections.abc import Iterator
from dataclasses import replace

import mpmath as mp
from coefficients import F32, F64, TABLES, Fit, Format, Function, keep_bits, lookup, polynomial, solve, unweighted
from mpmath import mpf

NOTICE = "// Written by scripts/special_coefficients.py. Edit that script, not this file.\n"
UNIFORM_TERMS = 26

# Twice what the fits need, and Bessel functions are slow at more.
mp.mp.prec = 128


def relative(name: str, meaning: str, function: Function, low: mpf, high: mpf) -> Fit:
    cached = functools.cache(function)
    return Fit(name, meaning, cached, low, high, lambda x: 1 / cached(x))


def erfcx_slope(t: mpf) -> mpf:
    x = 3 * (1 + t) / (1 - t)
    return (mp.exp(-x * x) / mp.erfc(x) - 1) / x


def erfinv_centre(t: mpf) -> mpf:
    x = mp.sqrt(-mp.expm1(-(t + 3)))
    return mp.erfinv(x) / x


def erfinv_tail(t: mpf) -> mpf:
    root = (t + mpf(0.375)) ** -2
    return mp.findroot(lambda y: mp.log(mp.erfc(y)) + root**2, root) / root


@functools.cache
def digamma_root() -> mpf:
    return mp.findroot(mp.digamma, 1.46) - 1


def error_and_gamma_fits() -> Iterator[Fit]:
    yield relative("erfcx", "1 / erfcx(x) = 1 + x P((x - 3) / (x + 3))", erfcx_slope, -1, 1)
    yield relative("erfinv_centre", "erfinv(x) = x P(-log(1 - x^2) - 3)", erfinv_centre, -3, 3.25)
    yield relative("erfinv_tail", "erfcinv(exp(-x^2)) = x P(1 / sqrt(x) - 3/8)", erfinv_tail, -0.184, 0.242)
    yield Fit("gamma", "gamma(2 + x) = 1 + x P(x)", lambda x: (mp.gamma(2 + x) - 1) / x, -0.5, 0.5, unweighted)
    yield relative(
        "digamma",
        "digamma(3/2 + x) = (x + 1/2 - root) P(x)",
        lambda x: mp.digamma(1.5 + x) / (x + 0.5 - digamma_root()),
        -0.5,
        0.5,
    )
    yield Fit(
        "digamma_far",
        "digamma(x) = log(x) + (P(1/x^2) / x - 1/2) / x",
        lambda z: (mp.digamma(1 / mp.sqrt(z)) + mp.log(z) / 2 + mp.sqrt(z) / 2) / z,
        0,
        mpf(1) / 64,
        lambda z: z,
    )


def bessel_fits(order: int) -> Iterator[Fit]:
    def regular_y(z: mpf) -> mpf:
        x = mp.sqrt(z)
        return (mp.bessely(order, x) - 2 / mp.pi * (mp.log(x) * mp.besselj(order, x) - order / x)) / x**order

    def regular_k(z: mpf) -> mpf:
        x = mp.sqrt(z)
        return (mp.besselk(order, x) + (-1) ** order * mp.log(x) * mp.besseli(order, x) - order / x) / x**order

    def far_i(t: mpf) -> mpf:
        x = 16 / (1 + t)
        return mp.besseli(order, x) * mp.exp(-x) * mp.sqrt(x)

    def far_k(t: mpf) -> mpf:
        x = 6 / (1 + t) - 2
        return mp.besselk(order, x) * mp.exp(x) * mp.sqrt(x)

    def near_i(z: mpf) -> mpf:
        return mp.besseli(order, mp.sqrt(z)) / (mp.sqrt(z) / 2) ** order

    y_near = "2/pi (log(x) J1(x) - 1/x) + x P(x^2)" if order else "2/pi log(x) J0(x) + P(x^2)"
    k_near = "log(x) I1(x) + 1/x + x P(x^2)" if order else "-log(x) I0(x) + P(x^2)"
    i_near = f"I{order}(x) = {'x/2 (1 + x^2 P(x^2))' if order else '1 + x^2 P(x^2)'}"
    yield Fit(f"y{order}_near", f"Y{order}(x) = {y_near}", regular_y, 0, 4, lambda _: 4)
    yield Fit(f"y{order}_middle", f"Y{order}(4 + x) = P(x)", lambda x: mp.bessely(order, 4 + x), -2, 2, lambda _: 2)
    yield Fit(f"i{order}_near", i_near, lambda z: (near_i(z) - 1) / z, 0, 64, lambda z: z / near_i(z))
    yield relative(f"i{order}_far", f"I{order}(x) = exp(x) P(16/x - 1) / sqrt(x)", far_i, -1, 1)
    yield Fit(f"k{order}_near", f"K{order}(x) = {k_near}", regular_k, 0, 1, lambda _: 2)
    yield relative(f"k{order}_far", f"K{order}(x) = exp(-x) P(6 / (x + 2) - 1) / sqrt(x)", far_k, -1, 1)


def uniform_terms() -> list[mpf]:
    """The Taylor coefficients of eta / mu, where eta^2 / 2 = mu - log(1 + mu), from the first power on."""
    # Differentiating gives mu mu' = eta (1 + mu), which fixes each coefficient of mu by the earlier ones.
    mu = [mpf(0), mpf(1)]
    for n in range(2, UNIFORM_TERMS + 2):
        mu.append((mu[n - 1] - sum(k * mu[k] * mu[n + 1 - k] for k in range(2, n))) / (n + 1))
    terms = [mpf(1)]
    for n in range(1, UNIFORM_TERMS + 1):
        terms.append(-sum(mu[k + 1] * terms[n - k] for k in range(1, n + 1)))
    return terms[1:]


def constants() -> str:
    text = "// Where digamma(1 + x) is 0, as a sum of two numbers.\n"
    for form in (F32, F64):
        text += f"const DIGAMMA_ROOT_{form.name} = {form.literal(digamma_root())};\n"
        rest = digamma_root() - keep_bits(digamma_root(), form.precision)
        text += f"const DIGAMMA_ROOT_REST_{form.name} = {form.literal(rest)};\n"
    text += "\n// The coefficient of eta^(i + 1) in eta / mu, where eta^2 / 2 = mu - log(1 + mu).\n"
    text += f"const GAMMAINC_TERMS = {UNIFORM_TERMS}u;\n"
    return text + lookup("gammainc_term", "F64", [F64.literal(term) for term in uniform_terms()])


def files() -> dict[str, str]:
    both = [*error_and_gamma_fits(), *bessel_fits(0), *bessel_fits(1)]
    both = [replace(fit, function=functools.cache(fit.function)) for fit in both]
    atanh = relative(
        "atanh", "atanh(x) = x + x^3 P(x^2)", lambda z: (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z, 0, 0.112
    )
    # At most a quarter of an ulp.
    single = [(fit, solve(fit, mp.ldexp(1, -F32.precision - 2))) for fit in both]
    double = [(fit, solve(fit, mp.ldexp(1, -F64.precision - 2))) for fit in [*both, atanh]]

    def polynomials(form: Format, solved: list[tuple[Fit, list[mpf]]], looped: bool) -> str:
        return NOTICE + "".join(polynomial(form, fit, terms, looped) for fit, terms in solved)

    return {
        "table_constants.wgsl": NOTICE + "\n" + constants(),
        "table_f32.wgsl": polynomials(F32, single, looped=False),
        "table_f64_native.wgsl": "//! only native\n" + polynomials(F64, double, looped=False),
        "table_f64_emulated.wgsl": "//! only emulated\n" + polynomials(F64, double, looped=True),
    }


def main() -> None:
    for name, text in files().items():
        path = TABLES.with_name("special") / name
        if "--check" not in sys.argv:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path} is out of date: run scripts/special_coefficients.py")


if __name__ == "__main__":
    main()
