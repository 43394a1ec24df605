//! for T in f32 f64
// What the special functions share.

// factor * 2^shift * exp(high + low), where nothing overflows on the way and low is below the last place of high.
fn scaled_exp_T(factor: T, shift: i32, high: T, low: T) -> T {
    let reduced = reduce_by_ln2_T(high);
    let growth = expm1_reduced_T(add_T(reduced.value, low));
    let product = select(factor, mul_add_T(factor, growth, factor), isfinite_T(factor));
    return ldexp_T(product, reduced.exponent + shift);
}

// sin(pi x) / pi, for |x| up to 1/2.
fn sinpi_reduced_T(x: T) -> T {
    let z = multiply_T(x, x);
    return mul_add_T(x, multiply_T(z, sinpi_poly_T(z)), x);
}

// For a whole x.
fn is_odd_whole_T(x: T) -> bool {
    let half = multiply_T(x, lit_T(0.5));
    return !equal_T(half, floor_T(half));
}

// sin(pi x) / pi
fn sinpi_over_pi_T(x: T) -> T {
    let whole = round_T(x);
    return negate_if_T(sinpi_reduced_T(subtract_T(x, whole)), is_odd_whole_T(whole));
}

// lgamma(x) - (x - 1/2) log(x) + x - log(2 pi) / 2, for x from 8 on.
fn stirling_remainder_T(x: T) -> T {
    let inverse = divide_T(lit_T(1.0), x);
    return multiply_T(inverse, stirling_poly_T(multiply_T(inverse, inverse)));
}

//! once
// A sequence whose differences rise by `bend`.
struct Progression {
    value: F64,
    step: F64,
    bend: F64,
}

// 1 / (first - a1 / (b1 - a2 / (b2 - ...))), as the series of its convergents' differences. The b rise by `step`.
// Its callers need at most 100 terms.
fn continued_fraction(first: F64, second: F64, step: F64, numerators: Progression) -> F64 {
    var a = numerators;
    var previous = first;
    var b = second;
    var ratio = lit_f64(0.0);
    var term = lit_f64(1.0);
    var sum = lit_f64(1.0);
    for (var k = 0u; k < 160u; k++) {
        let above = mul_add_f64(a.value, ratio, a.value);
        ratio = divide_f64(above, mul_add_f64(previous, b, negative_f64(above)));
        term = multiply_f64(term, ratio);
        sum = add_f64(sum, term);
        if is_below_f64(term, two_to_the_f64(-56)) | isnan_f64(term) {
            break;
        }
        a = Progression(add_f64(a.value, a.step), add_f64(a.step, a.bend), a.bend);
        previous = b;
        b = add_f64(b, step);
    }
    return divide_f64(sum, first);
}
