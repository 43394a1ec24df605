//! for T in c64 c128; R in f32 f64
// The inverse circular and hyperbolic functions of a complex number. The sign of a zero picks the side of a branch
// cut, and special values follow Annex G of C99.

// For z = x + iy: |Re asin(z)| = atan2(|x|, adjacent), Re acos(z) = atan2(adjacent, x), and both have the
// imaginary part `height`, but for its sign. `opposite` is x, scaled like `adjacent`.
struct Arcsine_T {
    opposite: R,
    adjacent: R,
    height: R,
}

// Kahan's formulas, from the roots of 1 - z and 1 + z. In the first quadrant they only add positive terms.
fn arcsine_T(z: T) -> Arcsine_T {
    // So far out, scaling z only shifts the height, and keeps the products finite.
    let shift = select(0, 2, common_exponent_R(real_T(z), imag_T(z)) > 64);
    let x = ldexp_R(abs_R(real_T(z)), -shift);
    let y = ldexp_R(abs_R(imag_T(z)), -shift);
    // A loop, so that the root is compiled once.
    var left = z;
    var right = z;
    for (var side = 0u; side < 2u; side++) {
        left = right;
        right = upper_sqrt_T(add_R(lit_R(1.0), negate_if_R(x, side == 0u)), y);
    }
    var adjacent = mul_add_R(real_T(left), real_T(right), multiply_R(imag_T(left), imag_T(right)));
    let stretch = mul_add_R(real_T(left), imag_T(right), multiply_R(imag_T(left), real_T(right)));
    let is_infinite = isinf_R(x) | isinf_R(y);
    adjacent = select(adjacent, y, is_infinite);
    // On the imaginary axis the angle is known even if y is NaN.
    adjacent = select(adjacent, lit_R(1.0), iszero_R(x));
    return Arcsine_T(copysign_R(x, real_T(z)), adjacent, select(asinh_shifted_R(stretch, shift), inf_R(), is_infinite));
}

fn asin_T(z: T) -> T {
    let parts = arcsine_T(z);
    return complex_T(atan2_R(parts.opposite, parts.adjacent), copysign_R(parts.height, imag_T(z)));
}

fn acos_T(z: T) -> T {
    let parts = arcsine_T(z);
    return complex_T(atan2_R(parts.adjacent, parts.opposite), copysign_R(parts.height, negative_R(imag_T(z))));
}

fn asinh_T(z: T) -> T {
    return over_i_T(asin_T(times_i_T(z)));
}

fn acosh_T(z: T) -> T {
    let parts = arcsine_T(z);
    return complex_T(parts.height, copysign_R(atan2_R(parts.adjacent, parts.opposite), imag_T(z)));
}

// log1p(4 x / ((1 - x)^2 + y^2)) / 4 + i atan2(2 y, (1 - x) (1 + x) - y^2) / 2, for x >= 0.
fn atanh_T(z: T) -> T {
    let x = abs_R(real_T(z));
    let y = imag_T(z);
    let gap = subtract_R(lit_R(1.0), x);
    let exponent = common_exponent_R(gap, y);
    let distance = sum_of_squares_R(ldexp_R(gap, -exponent), ldexp_R(y, -exponent));
    // Next to the pole the quotient would overflow, so part of its exponent goes straight to the logarithm.
    let kept = max(exponent, -40);
    let quotient = divide_R(ldexp_R(x, 2 - 2 * kept), distance);
    var re = multiply_R(lit_R(0.25), log1p_shifted_R(quotient, lit_R(0.0), 2 * (kept - exponent)));
    let across = mul_add_R(gap, add_R(lit_R(1.0), x), multiply_R(negative_R(y), y));
    var im = multiply_R(lit_R(0.5), atan2_R(add_R(y, y), across));

    let is_infinite = isinf_R(x) | isinf_R(y);
    re = select(re, lit_R(0.0), is_infinite | iszero_R(x));
    im = select(im, HALF_PI_R, (is_infinite | (exponent >= 60)) & !isnan_R(y));
    return complex_T(copysign_R(re, real_T(z)), copysign_R(im, y));
}

fn atan_T(z: T) -> T {
    return over_i_T(atanh_T(times_i_T(z)));
}
