//! for T in f32 f64
// Bessel functions of orders 0 and 1, beyond the library's own j0 and j1.

// J or Y, of order 0 or 1, for x >= 0.
fn cylinder_function_T(x: T, order: u32, is_second_kind: bool) -> T {
    let inverse = divide_T(lit_T(1.0), x);
    if is_below_T(x, lit_T(2.0)) {
        let z = multiply_T(x, x);
        var j: T;
        var regular: T;
        if order == 0u {
            j = mul_add_T(z, j0_near_poly_T(z), lit_T(1.0));
            regular = y0_near_poly_T(z);
        } else {
            j = multiply_T(x, mul_add_T(z, j1_near_poly_T(z), lit_T(0.5)));
            regular = mul_add_T(x, y1_near_poly_T(z), multiply_T(inverse, negative_T(TWO_OVER_PI_T)));
        }
        let y = mul_add_T(multiply_T(log_T(x), TWO_OVER_PI_T), j, regular);
        return select(j, select(y, negative_T(inf_T()), iszero_T(x)), is_second_kind);
    }
    if is_below_T(x, lit_T(6.0)) {
        let t = subtract_T(x, lit_T(4.0));
        if order == 0u {
            return select(j0_middle_poly_T(t), y0_middle_poly_T(t), is_second_kind);
        }
        return select(j1_middle_poly_T(t), y1_middle_poly_T(t), is_second_kind);
    }
    let z = multiply_T(inverse, inverse);
    var modulus: T;
    var phase: T;
    if order == 0u {
        modulus = j0_modulus_poly_T(z);
        phase = j0_phase_poly_T(z);
    } else {
        modulus = j1_modulus_poly_T(z);
        phase = j1_phase_poly_T(z);
    }
    // Y is a quarter turn behind J.
    return bessel_wave_T(x, order + u32(is_second_kind), modulus, multiply_T(inverse, phase));
}

// I(x) exp(-x) or I(x), of order 0 or 1.
fn first_modified_T(x: T, order: u32, is_scaled: bool) -> T {
    let magnitude = abs_T(x);
    let is_near = is_below_T(x, lit_T(8.0));
    var factor: T;
    if is_near {
        factor = first_modified_near_T(magnitude, order);
    } else {
        let t = subtract_T(divide_T(lit_T(16.0), magnitude), lit_T(1.0));
        factor = divide_T(select(i0_far_poly_T(t), i1_far_poly_T(t), order == 1u), sqrt_T(magnitude));
    }
    let exponent = select(lit_T(0.0), negate_if_T(magnitude, is_scaled), is_near == is_scaled);
    let result = select(scaled_exp_T(factor, 0, exponent, lit_T(0.0)), inf_T(), isinf_T(x) & !is_scaled);
    return negate_if_T(result, signbit_T(x) & (order == 1u));
}

fn first_modified_near_T(x: T, order: u32) -> T {
    let z = multiply_T(x, x);
    let series = mul_add_T(z, select(i0_near_poly_T(z), i1_near_poly_T(z), order == 1u), lit_T(1.0));
    return select(series, multiply_T(series, multiply_T(x, lit_T(0.5))), order == 1u);
}

// K(x) exp(x) or K(x), of order 0 or 1.
fn second_modified_T(x: T, order: u32, is_scaled: bool) -> T {
    let is_near = is_below_T(x, lit_T(1.0));
    var factor: T;
    if is_near {
        let z = multiply_T(x, x);
        let regular = select(k0_near_poly_T(z), mul_add_T(x, k1_near_poly_T(z), divide_T(lit_T(1.0), x)), order == 1u);
        factor = mul_add_T(negate_if_T(log_T(x), order == 0u), first_modified_near_T(x, order), regular);
    } else {
        let t = subtract_T(divide_T(lit_T(6.0), add_T(x, lit_T(2.0))), lit_T(1.0));
        factor = divide_T(select(k0_far_poly_T(t), k1_far_poly_T(t), order == 1u), sqrt_T(x));
    }
    let exponent = select(lit_T(0.0), negate_if_T(x, !is_scaled), is_near == is_scaled);
    return select(scaled_exp_T(factor, 0, exponent, lit_T(0.0)), inf_T(), iszero_T(x));
}

//! for T in f32 f64
//! for NAME in y0 y1; ORDER in 0u 1u
fn NAME_T(x: T) -> T {
    return select(cylinder_function_T(abs_T(x), ORDER, true), nan_T(), less_T(x, lit_T(0.0)));
}

//! for T in f32 f64
//! for NAME in i0 i1 i0e i1e; ORDER in 0u 1u 0u 1u; SCALING in false false true true
fn NAME_T(x: T) -> T { return first_modified_T(x, ORDER, SCALING); }

//! for T in f32 f64
//! for NAME in k0 k1 k0e k1e; ORDER in 0u 1u 0u 1u; SCALING in false false true true
fn NAME_T(x: T) -> T { return second_modified_T(x, ORDER, SCALING); }
