//! for T in f32 f64
// erf, lgamma, and the Bessel functions j0 and j1.

fn erf_T(x: T) -> T {
    let magnitude = abs_T(x);
    // The lift keeps the product from being flushed where x is barely normal, or less.
    let lifted = ldexp_T(magnitude, 60);
    let near_zero = rescale_T(mul_add_T(lifted, erf_poly_T(multiply_T(x, x)), lifted), -60);
    let beyond_one = subtract_T(saturate_T(magnitude, ERF_LIMIT_T), lit_T(1.0));
    let near_one = subtract_T(lit_T(1.0), exp_T(erfc_poly_T(beyond_one)));
    return copysign_T(select(near_one, near_zero, is_below_T(x, lit_T(1.0))), x);
}

// For a finite x > 0.
fn lgamma_positive_T(x: T) -> T {
    // Below 8, gamma(x + 1) = x gamma(x) leads from x = n + t to 2 + t. The product of the steps is a divisor of
    // gamma(2 + t) for n < 2, and a factor for n > 2.
    let is_small = is_below_T(x, lit_T(8.0));
    let bounded = select(lit_T(2.0), x, is_small);
    let n = nearest_whole_T(bounded);
    let t = subtract_T(bounded, n.value);
    var product = lit_T(1.0);
    for (var i = min(n.integer, 2); i < max(n.integer, 2); i++) {
        product = multiply_T(product, add_T(t, from_integer_T(i)));
    }
    let logarithm = log_T(select(x, product, is_small & !is_faint_T(x)));
    let stepped = mul_add_T(t, lgamma_poly_T(t), negate_if_T(logarithm, n.integer < 2));

    let inverse = divide_T(lit_T(1.0), x);
    let remainder = mul_add_T(inverse, stirling_poly_T(multiply_T(inverse, inverse)), STIRLING_OFFSET_T);
    let stirling = mul_add_T(subtract_T(x, lit_T(0.5)), subtract_T(logarithm, lit_T(1.0)), remainder);
    return select(stirling, stepped, is_small);
}

fn lgamma_T(x: T) -> T {
    let magnitude = abs_T(x);
    let positive = lgamma_positive_T(magnitude);
    // |gamma(-x)| gamma(x) = pi / |x sin(pi x)|, which is infinite at the integers.
    let t = abs_T(subtract_T(magnitude, round_T(magnitude)));
    let z = multiply_T(t, t);
    let sine = mul_add_T(t, multiply_T(z, sinpi_poly_T(z)), t);
    let reflected = negative_T(add_T(log_T(multiply_T(magnitude, sine)), positive));
    let is_reflected = signbit_T(x) & !is_below_T(x, two_to_the_T(-60));
    let result = select(positive, reflected, is_reflected);
    return select(result, inf_T(), isinf_T(x) | (is_reflected & iszero_T(t)));
}

// modulus / sqrt(x) * cos(x - pi/4 - order pi/2 + phase), which is J(x) far from 0. The phase is small.
fn bessel_wave_T(x: T, order: u32, modulus: T, phase: T) -> T {
    let angle = reduce_angle_T(x);
    // -pi/4 is also pi/4 less a quarter turn. One of the two leaves the angle reduced.
    let small = add_T(angle.low, phase);
    let is_behind = signbit_T(add_T(angle.high, small));
    let half = select(lit_T(-0.5), lit_T(0.5), is_behind);
    let r = add_T(mul_add_T(half, HALF_PI_HEAD_T, angle.high), mul_add_T(half, HALF_PI_REST_T, small));
    let wave = turned_sine_T(sin_cos_reduced_T(r), angle.quadrant + 5u - order - u32(is_behind));
    return select(divide_T(multiply_T(modulus, wave), sqrt_T(x)), lit_T(0.0), isinf_T(x));
}

fn j0_T(x: T) -> T {
    let magnitude = abs_T(x);
    if is_below_T(x, lit_T(2.0)) {
        let z = multiply_T(x, x);
        return mul_add_T(z, j0_near_poly_T(z), lit_T(1.0));
    }
    if is_below_T(x, lit_T(6.0)) {
        return j0_middle_poly_T(subtract_T(magnitude, lit_T(4.0)));
    }
    let inverse = divide_T(lit_T(1.0), magnitude);
    let z = multiply_T(inverse, inverse);
    return bessel_wave_T(magnitude, 0u, j0_modulus_poly_T(z), multiply_T(inverse, j0_phase_poly_T(z)));
}

fn j1_positive_T(x: T) -> T {
    if is_below_T(x, lit_T(2.0)) {
        let z = multiply_T(x, x);
        let product = multiply_T(x, mul_add_T(z, j1_near_poly_T(z), lit_T(0.5)));
        return select(product, ldexp_T(x, -1), is_faint_T(product));
    }
    if is_below_T(x, lit_T(6.0)) {
        return j1_middle_poly_T(subtract_T(x, lit_T(4.0)));
    }
    let inverse = divide_T(lit_T(1.0), x);
    let z = multiply_T(inverse, inverse);
    return bessel_wave_T(x, 1u, j1_modulus_poly_T(z), multiply_T(inverse, j1_phase_poly_T(z)));
}

fn j1_T(x: T) -> T {
    return negate_if_T(j1_positive_T(abs_T(x)), signbit_T(x));
}
