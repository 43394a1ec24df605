//! for T in c64 c128; R in f32 f64
// Complex abs, sign, sqrt, logarithms and pow. Special values follow Annex G of C99.

fn abs_T(z: T) -> R {
    return hypot_R(real_T(z), imag_T(z));
}

// z / |z|. One infinite part gives the direction of its axis, and two give NaN.
fn sign_T(z: T) -> T {
    let x = real_T(z);
    let y = imag_T(z);
    let exponent = common_exponent_R(x, y);
    let a = ldexp_R(x, -exponent);
    let b = ldexp_R(y, -exponent);
    let modulus = sqrt_R(sum_of_squares_R(a, b));
    var result = complex_T(divide_R(a, modulus), divide_R(b, modulus));
    result = where_T(isinf_R(x) & isfinite_R(y), complex_T(copysign_R(lit_R(1.0), x), lit_R(0.0)), result);
    result = where_T(isfinite_R(x) & isinf_R(y), complex_T(lit_R(0.0), copysign_R(lit_R(1.0), y)), result);
    return where_T(iszero_R(modulus), complex_T(lit_R(0.0), lit_R(0.0)), result);
}

// The root of a finite x + iy, with y >= 0. Its larger part is sqrt((|x| + |z|) / 2), in which nothing cancels.
fn upper_sqrt_T(x: R, y: R) -> T {
    let half_exponent = common_exponent_R(x, y) >> 1u;
    let a = ldexp_R(abs_R(x), -2 * half_exponent);
    let modulus = sqrt_R(sum_of_squares_R(a, ldexp_R(y, -2 * half_exponent)));
    let doubled = multiply_R(sqrt_R(multiply_R(lit_R(2.0), add_R(a, modulus))), two_to_the_R(half_exponent));
    let larger = multiply_R(lit_R(0.5), doubled);
    let smaller = select(divide_R(y, doubled), lit_R(0.0), iszero_R(doubled));
    return where_T(signbit_R(x), complex_T(smaller, larger), complex_T(larger, smaller));
}

fn sqrt_T(z: T) -> T {
    let x = real_T(z);
    let y = imag_T(z);
    let vanishing = select(lit_R(0.0), y, isnan_R(y));
    let on_axis = where_T(signbit_R(x), complex_T(vanishing, inf_R()), complex_T(inf_R(), vanishing));
    var root = where_T(isinf_R(x), on_axis, upper_sqrt_T(x, abs_R(y)));
    root = where_T(isinf_R(y), complex_T(inf_R(), inf_R()), root);
    return complex_T(real_T(root), copysign_R(imag_T(root), y));
}

// log|x + iy|. Near 1, `x_less_one` may hold bits that x has lost.
fn log_modulus_R(x: R, y: R, x_less_one: R) -> R {
    let is_steep = greater_R(abs_R(y), abs_R(x));
    let found = common_exponent_R(x, y);
    let exponent = select(found, 0, found == -1);
    let smaller = ldexp_R(select(y, x, is_steep), -exponent);
    var excess = subtract_R(ldexp_R(abs_R(select(x, y, is_steep)), -exponent), lit_R(1.0));
    excess = select(excess, x_less_one, (exponent == 0) & !is_steep & !signbit_R(x));
    // |z|^2 - 1, from the distance of the larger part to 1.
    let square_less_one = add_R(add_R(excess, excess), sum_of_squares_R(excess, smaller));
    let result = multiply_R(lit_R(0.5), log1p_shifted_R(square_less_one, lit_R(0.0), 2 * exponent));
    return select(result, inf_R(), isinf_R(x) | isinf_R(y));
}

fn log_T(z: T) -> T {
    let x = real_T(z);
    return complex_T(log_modulus_R(x, imag_T(z), subtract_R(x, lit_R(1.0))), atan2_R(imag_T(z), x));
}

fn log1p_T(z: T) -> T {
    let x = add_R(lit_R(1.0), real_T(z));
    return complex_T(log_modulus_R(x, imag_T(z), real_T(z)), atan2_R(imag_T(z), x));
}

fn times_real_T(z: T, factor: R) -> T {
    return complex_T(multiply_R(real_T(z), factor), multiply_R(imag_T(z), factor));
}

fn log2_T(z: T) -> T {
    return times_real_T(log_T(z), LOG2_E_R);
}

fn log10_T(z: T) -> T {
    return times_real_T(log_T(z), LOG10_E_R);
}

// z^n by squaring, for n > 0. The first factor is copied, since a product with 1 would turn an infinity into NaN.
fn whole_power_T(z: T, n: u32) -> T {
    var result = z;
    // Each bit after the leading one takes two steps: a square, and a product with z if the bit is set.
    for (var step = 2u * firstLeadingBit(n); step > 0u; step--) {
        let squares = (step & 1u) == 0u;
        let product = multiply_T(result, where_T(squares, result, z));
        result = where_T(squares | (((n >> (step >> 1u)) & 1u) != 0u), product, result);
    }
    return result;
}

// As in NumPy, a whole power under 100 is a product, so that the square of i is exactly -1.
fn pow_T(z: T, w: T) -> T {
    let power = real_T(w);
    if iszero_T(w) {
        return complex_T(lit_R(1.0), lit_R(0.0));
    }
    if iszero_T(z) {
        let part = select(nan_R(), lit_R(0.0), greater_R(power, lit_R(0.0)));
        return complex_T(part, part);
    }
    let whole = nearest_whole_R(power);
    if iszero_R(imag_T(w)) & is_below_R(power, lit_R(100.0)) & (whole.integer != 0) & equal_R(whole.value, power) {
        let product = whole_power_T(z, u32(abs(whole.integer)));
        return where_T(whole.integer < 0, reciprocal_T(product), product);
    }
    return exp_T(multiply_T(w, log_T(z)));
}
