//! for T in f32 f64
// sinh, cosh, tanh and their inverses.

// sinh and cosh, both divided by 2^exponent.
struct SinhCosh_T {
    sine: T,
    cosine: T,
    exponent: i32,
}

// With |x| = k ln(2) + r, the addition formulas need only sinh and cosh of k ln(2), which are 2^(k-1) (1 -+ 4^-k).
fn sinh_cosh_T(x: T) -> SinhCosh_T {
    let reduced = reduce_by_ln2_T(abs_T(x));
    let r = reduced.value;
    let z = multiply_T(r, r);
    let sinh_excess = multiply_T(r, multiply_T(z, sinh_poly_T(z)));
    let cosh_excess = multiply_T(z, cosh_poly_T(z));
    let decay = two_to_the_T(-2 * clamp(reduced.exponent, 0, 30));
    let minus = subtract_T(lit_T(1.0), decay);
    let plus = add_T(lit_T(1.0), decay);
    let sine = add_T(mul_add_T(plus, r, minus), mul_add_T(plus, sinh_excess, multiply_T(minus, cosh_excess)));
    let cosine = add_T(plus, mul_add_T(minus, add_T(r, sinh_excess), multiply_T(plus, cosh_excess)));
    return SinhCosh_T(copysign_T(sine, x), cosine, reduced.exponent - 1);
}

fn sinh_T(x: T) -> T {
    let parts = sinh_cosh_T(x);
    return select(rescale_T(parts.sine, parts.exponent), x, is_below_T(x, two_to_the_T(-60)));
}

fn cosh_T(x: T) -> T {
    let parts = sinh_cosh_T(x);
    return rescale_T(parts.cosine, parts.exponent);
}

fn tanh_T(x: T) -> T {
    let magnitude = abs_T(saturate_T(x, lit_T(32.0)));
    let z = multiply_T(magnitude, magnitude);
    let near_zero = mul_add_T(magnitude, multiply_T(z, tanh_poly_T(z)), magnitude);
    let growth = exp_T(add_T(magnitude, magnitude));
    let near_one = subtract_T(lit_T(1.0), divide_T(lit_T(2.0), add_T(growth, lit_T(1.0))));
    return unless_faint_T(x, copysign_T(select(near_one, near_zero, is_below_T(x, lit_T(0.625))), x));
}

// asinh(x * 2^shift), for x >= 0. The shift is 0 unless x is vast.
fn asinh_shifted_T(x: T, shift: i32) -> T {
    // log1p(x + x^2 / (1 + sqrt(1 + x^2))), which is log(2 x) for a vast x.
    let is_vast = is_vast_T(x);
    let square = multiply_T(x, x);
    let excess = divide_T(square, add_T(lit_T(1.0), sqrt_T(add_T(lit_T(1.0), square))));
    let sum = ordered_sum_T(x, select(excess, lit_T(0.0), is_vast));
    return log1p_shifted_T(sum.high, sum.low, shift + i32(is_vast));
}

fn asinh_T(x: T) -> T {
    return unless_faint_T(x, copysign_T(asinh_shifted_T(abs_T(x), 0), x));
}

fn acosh_T(x: T) -> T {
    // log1p(t + sqrt(t^2 + 2 t)) with t = x - 1, which is log(2 x) for a vast x.
    let is_vast = is_vast_T(x);
    let t = subtract_T(x, lit_T(1.0));
    let root = select(sqrt_T(mul_add_T(t, t, add_T(t, t))), lit_T(0.0), is_vast);
    let sum = ordered_sum_T(root, t);
    return select(log1p_shifted_T(sum.high, sum.low, i32(is_vast)), nan_T(), signbit_T(t));
}

fn atanh_T(x: T) -> T {
    // log1p(2 x + 2 x^2 / (1 - x)) / 2
    let magnitude = abs_T(x);
    let doubled = add_T(magnitude, magnitude);
    let excess = divide_T(multiply_T(doubled, magnitude), subtract_T(lit_T(1.0), magnitude));
    let is_small = is_below_T(x, lit_T(0.5));
    let sum = ordered_sum_T(select(excess, doubled, is_small), select(doubled, excess, is_small));
    let result = multiply_T(lit_T(0.5), log1p_shifted_T(sum.high, sum.low, 0));
    return unless_faint_T(x, copysign_T(select(result, nan_T(), greater_T(magnitude, lit_T(1.0))), x));
}
