//! for T in c64 c128; R in f32 f64
// Complex exponentials, and the circular and hyperbolic functions. Special values follow Annex G of C99.

fn times_i_T(z: T) -> T {
    return complex_T(negative_R(imag_T(z)), real_T(z));
}

fn over_i_T(z: T) -> T {
    return complex_T(imag_T(z), negative_R(real_T(z)));
}

// a b 2^exponent, in which an exact zero beats NaN.
fn scaled_product_R(a: R, b: R, exponent: i32) -> R {
    let zero = negate_if_R(lit_R(0.0), (signbit_R(a) & !isnan_R(a)) != (signbit_R(b) & !isnan_R(b)));
    // Without the factor, a barely normal b would be flushed before a large exponent could lift it.
    let product = ldexp_R(multiply_R(multiply_R(a, lit_R(4.0)), b), exponent - 2);
    return select(product, zero, iszero_R(a) | iszero_R(b));
}

// exp(x + iy), from the parts of exp(x) and the sine and cosine of y.
fn exp_from_parts_T(z: T, growth: Scaled_R, turn: SinCos_R) -> T {
    let x = real_T(z);
    let modulus = add_R(lit_R(1.0), growth.value);
    let re = scaled_product_R(modulus, turn.cosine, growth.exponent);
    let im = scaled_product_R(modulus, turn.sine, growth.exponent);
    let without_angle = where_T(signbit_R(x), complex_T(lit_R(0.0), lit_R(0.0)), complex_T(x, nan_R()));
    return where_T(isinf_R(x) & !isfinite_R(imag_T(z)), without_angle, complex_T(re, im));
}

fn exp_T(z: T) -> T {
    return exp_from_parts_T(z, exp_parts_R(real_T(z)), sin_cos_R(imag_T(z)));
}

fn exp2_T(z: T) -> T {
    // The modulus comes from x itself, so only the angle has a rounding error to magnify.
    let bounded = saturate_R(real_T(z), add_R(EXP_LIMIT_R, EXP_LIMIT_R));
    let count = nearest_whole_R(bounded);
    let growth = Scaled_R(expm1_reduced_R(multiply_R(subtract_R(bounded, count.value), LN2_R)), count.integer);
    return exp_from_parts_T(z, growth, sin_cos_R(multiply_R(imag_T(z), LN2_R)));
}

fn expm1_T(z: T) -> T {
    let growth = exp_parts_R(real_T(z));
    let turn = sin_cos_R(imag_T(z));
    let whole = exp_from_parts_T(z, growth, turn);
    // exp(x) cos(y) - 1 = expm1(x) cos(y) - (1 - cos(y)), and 1 - cos(y) = sin(y)^2 / (1 + cos(y)).
    let versine = divide_R(multiply_R(turn.sine, turn.sine), add_R(lit_R(1.0), turn.cosine));
    let near_zero = mul_add_R(expm1_from_parts_R(growth), turn.cosine, negative_R(versine));
    let cancels = is_below_R(real_T(z), lit_R(2.0)) & !signbit_R(turn.cosine);
    return complex_T(select(subtract_R(real_T(whole), lit_R(1.0)), near_zero, cancels), imag_T(whole));
}

// (a cos(y) + i b sin(y)) 2^exponent, where a and b are sinh(x) and cosh(x) in either order.
fn hyperbolic_from_parts_T(z: T, a: R, b: R, exponent: i32) -> T {
    let turn = sin_cos_R(imag_T(z));
    let without_angle = isinf_R(real_T(z)) & !isfinite_R(imag_T(z));
    let re = select(scaled_product_R(a, turn.cosine, exponent), copysign_R(inf_R(), a), without_angle);
    return complex_T(re, scaled_product_R(b, turn.sine, exponent));
}

fn sinh_T(z: T) -> T {
    let parts = sinh_cosh_R(real_T(z));
    return hyperbolic_from_parts_T(z, parts.sine, parts.cosine, parts.exponent);
}

fn cosh_T(z: T) -> T {
    let parts = sinh_cosh_R(real_T(z));
    return hyperbolic_from_parts_T(z, parts.cosine, parts.sine, parts.exponent);
}

// (sinh(x) cosh(x) + i sin(y) cos(y)) / (sinh(x)^2 + cos(y)^2), in which nothing cancels.
fn tanh_T(z: T) -> T {
    let x = real_T(z);
    let y = imag_T(z);
    let parts = sinh_cosh_R(x);
    let turn = sin_cos_R(y);
    let shrink = -2 * parts.exponent;
    let denominator = mul_add_R(parts.sine, parts.sine, ldexp_R(multiply_R(turn.cosine, turn.cosine), shrink));
    var re = divide_R(multiply_R(parts.sine, parts.cosine), denominator);
    var im = divide_R(ldexp_R(multiply_R(turn.sine, turn.cosine), shrink), denominator);
    let saturates = isinf_R(x) | (isfinite_T(z) & !is_below_R(x, lit_R(20.0)));
    re = select(re, copysign_R(lit_R(1.0), x), saturates);
    im = select(im, copysign_R(lit_R(0.0), y), iszero_R(y) | (isinf_R(x) & !isfinite_R(y)));
    return complex_T(select(re, x, iszero_R(x)), im);
}

fn sin_T(z: T) -> T {
    return over_i_T(sinh_T(times_i_T(z)));
}

fn cos_T(z: T) -> T {
    return cosh_T(times_i_T(z));
}

fn tan_T(z: T) -> T {
    return over_i_T(tanh_T(times_i_T(z)));
}
