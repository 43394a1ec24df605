//! for T in f32 f64; NEAR in -4 -10
// Rejection samplers of floats. Each has rounds enough that all fail less than once in 2^80 draws, and then gives NaN.

// value * exp(boost). A small shape gives numbers that only their logarithm can hold.
struct GammaVariate_T {
    value: T,
    boost: T,
}

// Marsaglia and Tsang's method, which accepts 95% or more. A shape below 1 is drawn 1 higher, and then scaled.
fn gamma_variate_T(low: U64, high: U64, shape: T) -> GammaVariate_T {
    var state = random_state(low, high);
    let is_small = is_below_T(shape, lit_T(1.0));
    let centre = add_T(shape, select(lit_T(-0.3333333333333333), lit_T(0.6666666666666666), is_small));
    let spread = divide_T(lit_T(0.3333333333333333), sqrt_T(centre));
    var root = nan_T();
    var slack = lit_T(-1.0);
    for (var attempt = 0u; (attempt < 20u) & isfinite_T(shape); attempt++) {
        // The candidate is centre (1 + w)^3, and its chance exp(3 centre curve), where the curve is log(1 + w) less
        // three terms of its series. Near 0 the next three stand in for that difference.
        let w = multiply_T(spread, random_normal_T(&state));
        let is_near = is_below_T(w, two_to_the_T(NEAR));
        let square = multiply_T(w, w);
        let third = select(lit_T(-0.3333333333333333), lit_T(-0.16666666666666666), is_near);
        let second = mul_add_T(third, w, select(lit_T(0.5), lit_T(0.2), is_near));
        let first = mul_add_T(second, w, select(lit_T(-1.0), lit_T(-0.25), is_near));
        let power = select(w, multiply_T(square, square), is_near);
        let curve = mul_add_T(first, power, select(log1p_T(w), lit_T(0.0), is_near));
        slack = mul_add_T(centre, multiply_T(curve, lit_T(-3.0)), log_T(random_level_T(&state)));
        if less_T(slack, lit_T(0.0)) {
            root = add_T(lit_T(1.0), w);
            break;
        }
    }
    // The margin by which a candidate passes is itself the logarithm of an independent uniform number.
    let value = multiply_T(multiply_T(centre, root), multiply_T(root, root));
    let boost = select(lit_T(0.0), divide_T(slack, shape), is_small);
    return GammaVariate_T(select(shape, value, isfinite_T(shape)), boost);
}

fn random_gamma_T(low: U64, high: U64, shape: T) -> T {
    let variate = gamma_variate_T(low, high, shape);
    return multiply_T(variate.value, exp_T(variate.boost));
}

fn random_log_gamma_T(low: U64, high: U64, shape: T) -> T {
    let variate = gamma_variate_T(low, high, shape);
    return add_T(log_T(variate.value), variate.boost);
}

// The tangent of half a von Mises angle, by Best and Fisher's wrapped Cauchy envelope, which accepts 65% or more.
// In terms of that tangent nothing cancels, however large kappa is.
fn random_von_mises_T(low: U64, high: U64, kappa: T) -> T {
    var state = random_state(low, high);
    let doubled = add_T(kappa, kappa);
    let root = sqrt_T(mul_add_T(doubled, doubled, lit_T(1.0)));
    let least = add_T(lit_T(0.5), divide_T(lit_T(0.5), add_T(root, doubled)));
    let width = sqrt_T(divide_T(least, add_T(least, doubled)));
    var result = nan_T();
    for (var attempt = 0u; attempt < 56u; attempt++) {
        let direction = random_direction_T(&state);
        let is_turned = random_word(&state) >= SIGN_BIT;
        let rise = select(direction.sine, direction.cosine, is_turned);
        let tangent = divide_T(multiply_T(width, rise), select(direction.cosine, direction.sine, is_turned));
        let square = multiply_T(tangent, tangent);
        let height = mul_add_T(doubled, divide_T(square, add_T(lit_T(1.0), square)), least);
        if less_equal_T(random_level_T(&state), multiply_T(height, exp_T(subtract_T(lit_T(1.0), height)))) {
            result = tangent;
            break;
        }
    }
    return result;
}
