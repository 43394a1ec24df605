//! for T in f32 f64
// log, log2, log10, log1p and logaddexp.

// log(1 + f) - f, for 1 + f between sqrt(1/2) and sqrt(2). A longer polynomial costs less than an exact division.
fn log_curve_T(f: T) -> T {
    return multiply_T(multiply_loose_T(f, f), log_poly_T(f));
}

// exponent * ln(2) + f + small
fn log_from_parts_T(exponent: i32, f: T, small: T) -> T {
    let k = from_integer_T(exponent);
    return mul_add_T(k, LN2_HEAD_T, add_T(f, mul_add_T(k, LN2_REST_T, small)));
}

// `ordinary` where x is positive and finite, and what every logarithm of x is elsewhere.
fn with_log_limits_T(x: T, ordinary: T) -> T {
    let unbounded = select(x, nan_T(), signbit_T(x));
    let result = select(unbounded, ordinary, top_word_T(x) < top_word_T(inf_T()));
    return select(result, negative_T(inf_T()), iszero_T(x));
}

fn log_T(x: T) -> T {
    let parts = split_near_one_T(x);
    let f = subtract_T(parts.value, lit_T(1.0));
    return with_log_limits_T(x, log_from_parts_T(parts.exponent, f, log_curve_T(f)));
}

// The logarithm in the base where those of 2 and e are as given, each as a head and a rest. The leading products
// are exact, so that the logarithm of a power of the base is an integer.
fn log_in_base_T(x: T, of_two: Sum_T, of_e: Sum_T, of_e_rounded: T) -> T {
    let parts = split_near_one_T(x);
    let k = from_integer_T(parts.exponent);
    let f = subtract_T(parts.value, lit_T(1.0));
    let natural = head_and_rest_T(f, log_curve_T(f));
    let leading = ordered_sum_T(multiply_T(k, of_two.high), multiply_T(natural.high, of_e.high));
    var small = mul_add_T(k, of_two.low, leading.low);
    small = mul_add_T(natural.high, of_e.low, small);
    small = mul_add_T(natural.low, of_e_rounded, small);
    return with_log_limits_T(x, add_T(leading.high, small));
}

fn log2_T(x: T) -> T {
    return log_in_base_T(x, Sum_T(lit_T(1.0), lit_T(0.0)), Sum_T(LOG2_E_HEAD_T, LOG2_E_REST_T), LOG2_E_T);
}

fn log10_T(x: T) -> T {
    return log_in_base_T(x, Sum_T(LOG10_2_HEAD_T, LOG10_2_REST_T), Sum_T(LOG10_E_HEAD_T, LOG10_E_REST_T), LOG10_E_T);
}

// log((1 + x + low) * 2^shift), where `low` is a correction below the last place of x.
fn log1p_shifted_T(x: T, low: T, shift: i32) -> T {
    let rounded = add_T(lit_T(1.0), x);
    let exponent = split_near_one_T(rounded).exponent;
    // (1 + x) 2^-k - 1 comes from x itself, since `rounded` has lost its last bits.
    let unit = two_to_the_T(-clamp(exponent, -60, 60));
    let f = ordered_sum_T(subtract_T(unit, lit_T(1.0)), ldexp_T(x, -exponent));
    let lost = mul_add_T(select(lit_T(0.0), low, exponent < 60), unit, f.low);
    let small = mul_add_T(lost, subtract_T(lit_T(1.0), f.high), log_curve_T(f.high));
    return with_log_limits_T(rounded, log_from_parts_T(exponent + shift, f.high, small));
}

fn log1p_T(x: T) -> T {
    return select(log1p_shifted_T(x, lit_T(0.0), 0), x, is_below_T(x, two_to_the_T(-60)));
}

fn logaddexp_T(a: T, b: T) -> T {
    let larger = maximum_T(a, b);
    let lowered = negative_T(larger);
    let smaller = minimum_T(a, b);
    // exp magnifies the rounding error of the difference, so that error is kept.
    let in_order = greater_T(abs_T(smaller), abs_T(larger));
    let gap = ordered_sum_T(select(lowered, smaller, in_order), select(smaller, lowered, in_order));
    let ratio = exp_T(gap.high);
    let correction = multiply_T(ratio, select(lit_T(0.0), gap.low, is_below_T(gap.high, EXP_LIMIT_T)));
    let excess = unless_faint_T(ratio, log1p_shifted_T(ratio, correction, 0));
    return select(larger, gradual_add_T(larger, excess), isfinite_T(larger));
}
