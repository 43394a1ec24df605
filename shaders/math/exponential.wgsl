//! for T in f32 f64
// exp, exp2 and expm1.

// x = exponent * ln(2) + value, with |value| at most about ln(2)/2. An x beyond EXP_LIMIT counts as that limit.
fn reduce_by_ln2_T(x: T) -> Scaled_T {
    let bounded = saturate_T(x, EXP_LIMIT_T);
    let count = nearest_whole_product_T(bounded, LOG2_E_T);
    let exact = mul_add_T(count.value, negative_T(LN2_HEAD_T), bounded);
    return Scaled_T(mul_add_T(count.value, negative_T(LN2_REST_T), exact), count.integer);
}

fn expm1_reduced_T(r: T) -> T {
    return mul_add_T(multiply_loose_T(r, r), exp_poly_T(r), r);
}

// exp(x) = (1 + value) * 2^exponent
fn exp_parts_T(x: T) -> Scaled_T {
    let reduced = reduce_by_ln2_T(x);
    return Scaled_T(expm1_reduced_T(reduced.value), reduced.exponent);
}

fn exp_T(x: T) -> T {
    let parts = exp_parts_T(x);
    return rescale_T(add_T(lit_T(1.0), parts.value), parts.exponent);
}

fn exp2_T(x: T) -> T {
    let bounded = saturate_T(x, EXP_LIMIT_T);
    let count = nearest_whole_T(bounded);
    let r = multiply_T(subtract_T(bounded, count.value), LN2_T);
    return rescale_T(add_T(lit_T(1.0), expm1_reduced_T(r)), count.integer);
}

// (1 + p) 2^k - 1 = (p + (1 - 2^-k)) 2^k. Past 60 binades, one of the two terms no longer counts.
fn expm1_from_parts_T(parts: Scaled_T) -> T {
    let exponent = max(parts.exponent, -60);
    let offset = subtract_T(lit_T(1.0), two_to_the_T(-min(exponent, 60)));
    return rescale_T(add_T(parts.value, offset), exponent);
}

fn expm1_T(x: T) -> T {
    return select(expm1_from_parts_T(exp_parts_T(x)), x, is_below_T(x, two_to_the_T(-60)));
}
