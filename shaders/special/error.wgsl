//! for T in f32 f64
// The complementary error function, the normal distribution, and their inverses.

// For x >= 0.
fn erfcx_positive_T(x: T) -> T {
    let bounded = saturate_T(x, two_to_the_T(60));
    let t = divide_T(subtract_T(bounded, lit_T(3.0)), add_T(bounded, lit_T(3.0)));
    return divide_T(lit_T(1.0), mul_add_T(x, erfcx_poly_T(t), lit_T(1.0)));
}

// factor * exp(rate x^2), for a rate that is a power of 2 in size. exp would magnify the square's rounding error.
fn times_gaussian_T(factor: T, rate: T, x: T) -> T {
    let bounded = saturate_T(x, lit_T(40.0));
    let head = head_T(bounded);
    let square = ordered_sum_T(multiply_T(head, head), multiply_T(subtract_T(bounded, head), add_T(bounded, head)));
    return scaled_exp_T(factor, 0, multiply_T(square.high, rate), multiply_T(square.low, rate));
}

fn erfc_T(x: T) -> T {
    let tail = times_gaussian_T(erfcx_positive_T(abs_T(x)), lit_T(-1.0), x);
    return select(tail, subtract_T(lit_T(2.0), tail), signbit_T(x));
}

fn erfcx_T(x: T) -> T {
    let positive = erfcx_positive_T(abs_T(x));
    return select(positive, subtract_T(times_gaussian_T(lit_T(2.0), lit_T(1.0), x), positive), signbit_T(x));
}

// ndtr(-|x|) exp(x^2 / 2)
fn normal_tail_ratio_T(x: T) -> T {
    return multiply_T(erfcx_positive_T(multiply_T(abs_T(x), lit_T(0.7071067811865476))), lit_T(0.5));
}

fn ndtr_T(x: T) -> T {
    let tail = times_gaussian_T(normal_tail_ratio_T(x), lit_T(-0.5), x);
    return select(subtract_T(lit_T(1.0), tail), tail, signbit_T(x));
}

fn log_ndtr_T(x: T) -> T {
    let ratio = normal_tail_ratio_T(x);
    let below = mul_add_T(multiply_T(x, lit_T(-0.5)), x, log_T(ratio));
    return select(log1p_T(negative_T(times_gaussian_T(ratio, lit_T(-0.5), x))), below, signbit_T(x));
}

// erfinv(x), where `gap` is 1 - |x| and may be the more precise of the two.
fn erfinv_with_gap_T(x: T, gap: T) -> T {
    let is_tail = is_below_T(gap, two_to_the_T(-10));
    let depth = negative_T(log_T(select(multiply_T(gap, subtract_T(lit_T(2.0), gap)), gap, is_tail)));
    var result = multiply_T(x, erfinv_centre_poly_T(subtract_T(depth, lit_T(3.0))));
    if is_tail {
        let root = sqrt_T(depth);
        let t = subtract_T(divide_T(lit_T(1.0), sqrt_T(root)), lit_T(0.375));
        result = copysign_T(select(multiply_T(root, erfinv_tail_poly_T(t)), inf_T(), iszero_T(gap)), x);
    }
    return result;
}

fn erfinv_T(x: T) -> T {
    return erfinv_with_gap_T(x, subtract_T(lit_T(1.0), abs_T(x)));
}

fn erfcinv_T(x: T) -> T {
    return erfinv_with_gap_T(subtract_T(lit_T(1.0), x), minimum_T(x, subtract_T(lit_T(2.0), x)));
}

fn ndtri_T(x: T) -> T {
    let doubled = ldexp_T(x, 1);
    let gap = minimum_T(doubled, subtract_T(lit_T(2.0), doubled));
    return multiply_T(erfinv_with_gap_T(subtract_T(doubled, lit_T(1.0)), gap), lit_T(1.4142135623730951));
}
