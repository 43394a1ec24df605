//! for T in f32 f64; LIMIT in 44 200
// The gamma function and its relatives.

fn gamma_T(x: T) -> T {
    let is_reflected = signbit_T(x) & !is_below_T(x, lit_T(0.5));
    // Past the limit, gamma overflows and its reflection underflows.
    let y = saturate_T(select(x, abs_T(x), is_reflected), from_integer_T(LIMIT));
    let n = nearest_whole_T(y);
    let t = subtract_T(y, n.value);
    // gamma(y) is first * second, and neither overflows.
    var first: T;
    var second: T;
    if is_below_T(y, lit_T(8.0)) | (iszero_T(t) & is_below_T(y, lit_T(24.0))) {
        // gamma(y + 1) = y gamma(y) leads to 2 + t, and is exact for the factorials that the format holds.
        var product = lit_T(1.0);
        for (var i = min(n.integer, 2); i < max(n.integer, 2); i++) {
            product = multiply_T(product, add_T(t, from_integer_T(i)));
        }
        first = mul_add_T(t, gamma_poly_T(t), lit_T(1.0));
        second = select(product, divide_T(lit_T(1.0), product), n.integer < 2);
    } else {
        first = pow_T(y, mul_add_T(y, lit_T(0.5), lit_T(-0.25)));
        let exponent = ordered_sum_T(negative_T(y), stirling_remainder_T(y));
        second = scaled_exp_T(multiply_T(first, lit_T(2.5066282746310002)), 0, exponent.high, exponent.low);
    }
    // gamma(x) gamma(-x) = -pi / (x sin(pi x))
    let sine = sinpi_over_pi_T(x);
    let reflected = divide_T(divide_T(lit_T(1.0), multiply_T(multiply_T(abs_T(x), sine), second)), first);
    let result = select(multiply_T(first, second), select(reflected, nan_T(), iszero_T(sine)), is_reflected);
    return select(select(result, copysign_T(inf_T(), x), iszero_T(x)), x, isnan_T(x));
}

fn digamma_T(x: T) -> T {
    // It finds digamma(|x|), or digamma(1 - x) to reflect.
    let magnitude = abs_T(x);
    let is_reflected = signbit_T(x);
    var direct: T;
    if is_below_T(x, lit_T(8.0)) {
        // digamma(y + 1) = digamma(y) + 1/y leads to 1 + t. The steps add up as one fraction.
        let whole = floor_T(magnitude);
        let t = subtract_T(magnitude, whole);
        let steps = i32(shorten_T(whole)) + i32(is_reflected) - 1;
        var above = select(lit_T(0.0), lit_T(-1.0), steps < 0);
        var below = select(lit_T(1.0), magnitude, steps < 0);
        for (var i = 1; i <= min(steps, 8); i++) {
            let y = add_T(t, from_integer_T(i));
            above = mul_add_T(above, y, below);
            below = multiply_T(below, y);
        }
        let from_root = subtract_T(subtract_T(t, DIGAMMA_ROOT_T), DIGAMMA_ROOT_REST_T);
        direct = mul_add_T(from_root, digamma_poly_T(subtract_T(t, lit_T(0.5))), divide_T(above, below));
    } else {
        let inverse = divide_T(lit_T(1.0), magnitude);
        let half = select(lit_T(-0.5), lit_T(0.5), is_reflected);
        let series = mul_add_T(inverse, digamma_far_poly_T(multiply_T(inverse, inverse)), half);
        direct = mul_add_T(inverse, series, log_T(magnitude));
    }
    // digamma(x) = digamma(1 - x) - pi cot(pi x)
    let turn = subtract_T(magnitude, round_T(magnitude));
    let cotangent = divide_T(sinpi_reduced_T(subtract_T(lit_T(0.5), abs_T(turn))), sinpi_reduced_T(turn));
    let reflected = mul_add_T(cotangent, lit_T(3.141592653589793), direct);
    return select(direct, select(reflected, nan_T(), iszero_T(turn) & !iszero_T(x)), is_reflected);
}

//! once
// log(beta(a, b)) for positive a and b. Stirling's leading terms are taken together, where they would cancel.
fn betaln_positive(a: F64, b: F64) -> F64 {
    let small = minimum_f64(a, b);
    let large = maximum_f64(a, b);
    let sum = add_f64(a, b);
    var remainders = lit_f64(0.0);
    var logarithm = lit_f64(0.0);
    var log_small = lit_f64(0.0);
    var log_large = lit_f64(0.0);
    for (var i = 0u; i < 3u; i++) {
        let x = select(select(small, large, i == 1u), sum, i == 2u);
        logarithm = log_f64(x);
        log_small = select(log_small, logarithm, i == 0u);
        log_large = select(log_large, logarithm, i == 1u);
        var remainder = add_f64(stirling_remainder_f64(x), lit_f64(0.9189385332046728));
        if is_below_f64(x, lit_f64(8.0)) {
            remainder = add_f64(mul_add_f64(subtract_f64(lit_f64(0.5), x), logarithm, x), lgamma_positive_f64(x));
        }
        remainders = add_f64(remainders, negate_if_f64(remainder, i == 2u));
    }
    let share = divide_f64(small, sum);
    let is_slight = is_below_f64(share, two_to_the_f64(-1000));
    let log_share = select(log_f64(share), subtract_f64(log_small, logarithm), is_slight);
    var result = mul_add_f64(logarithm, lit_f64(-0.5), remainders);
    result = mul_add_f64(subtract_f64(small, lit_f64(0.5)), log_share, result);
    result = mul_add_f64(subtract_f64(large, lit_f64(0.5)), log1p_f64(negative_f64(share)), result);
    // beta(1, x) is 1 / x, so that the uniform law's density is exactly 1.
    let has_one = equal_f64(small, lit_f64(1.0)) | equal_f64(large, lit_f64(1.0));
    result = select(result, negative_f64(add_f64(log_small, log_large)), has_one);
    return select(result, negative_f64(inf_f64()), isinf_f64(sum));
}

// factor * exp(logarithm)
struct BetaParts {
    factor: F64,
    logarithm: F64,
}

// a + b with its rounding error.
fn exact_sum(a: F64, b: F64) -> Sum_f64 {
    let swaps = less_f64(abs_f64(a), abs_f64(b));
    return ordered_sum_f64(select(a, b, swaps), select(b, a, swaps));
}

// An argument of a gamma function, and an exact angle with the same sin(pi x). Near a pole rounding would spoil that.
struct GammaArgument {
    value: F64,
    angle: Sum_f64,
}

// Reflects each gamma function of a number that is not positive. The last argument is the sum of the others.
fn beta_parts(left: GammaArgument, right: GammaArgument, total: GammaArgument) -> BetaParts {
    let a = left.value;
    let b = right.value;
    let sum = total.value;
    let small = minimum_f64(a, b);
    let large = maximum_f64(a, b);
    let one = lit_f64(1.0);
    var first = small;
    var second = large;
    var factor = one;
    var is_inverted = false;
    if less_equal_f64(small, lit_f64(0.0)) {
        var sines: array<F64, 3>;
        for (var i = 0u; i < 3u; i++) {
            let is_left = less_f64(a, b) == (i == 0u);
            let high = select(select(right.angle.high, left.angle.high, is_left), total.angle.high, i == 2u);
            let low = select(select(right.angle.low, left.angle.low, is_left), total.angle.low, i == 2u);
            let whole = round_f64(high);
            sines[i] = negate_if_f64(sinpi_over_pi_f64(add_f64(subtract_f64(high, whole), low)), is_odd_whole_f64(whole));
        }
        let has_two = less_equal_f64(large, lit_f64(0.0));
        let is_sum_reflected = less_equal_f64(sum, lit_f64(0.0));
        is_inverted = has_two | !is_sum_reflected;
        first = subtract_f64(one, select(sum, small, is_inverted));
        second = select(select(sum, large, is_sum_reflected), subtract_f64(one, large), has_two);
        let beside = select(select(large, one, is_sum_reflected), multiply_f64(sines[1], subtract_f64(one, sum)), has_two);
        factor = divide_f64(divide_f64(select(one, sines[2], is_sum_reflected), sines[0]), beside);
        // A pole of gamma(a + b) cancels one of the others, but not two.
        let at_pole = select(inf_f64(), negate_if_f64(one, is_odd_whole_f64(large)), !is_inverted & iszero_f64(sines[1]));
        factor = select(factor, at_pole, iszero_f64(sines[0]) | (has_two & iszero_f64(sines[1])));
    }
    return BetaParts(factor, negate_if_f64(betaln_positive(first, second), is_inverted));
}

fn plain_beta_parts(a: F64, b: F64) -> BetaParts {
    let zero = lit_f64(0.0);
    let sum = exact_sum(a, b);
    return beta_parts(GammaArgument(a, Sum_f64(a, zero)), GammaArgument(b, Sum_f64(b, zero)), GammaArgument(sum.high, sum));
}

fn beta_f64(a: F64, b: F64) -> F64 {
    let parts = plain_beta_parts(a, b);
    return scaled_exp_f64(parts.factor, 0, parts.logarithm, lit_f64(0.0));
}

fn betaln_f64(a: F64, b: F64) -> F64 {
    let parts = plain_beta_parts(a, b);
    return add_f64(parts.logarithm, log_f64(abs_f64(parts.factor)));
}

fn binom_f64(n: F64, k: F64) -> F64 {
    let one = lit_f64(1.0);
    let is_whole = equal_f64(n, floor_f64(n));
    let rest = subtract_f64(n, k);
    let fewer = select(k, minimum_f64(k, rest), is_whole);
    var result = one;
    if equal_f64(k, floor_f64(k)) & less_equal_f64(fewer, lit_f64(64.0)) {
        // For a whole n each partial result is a binomial coefficient, and so is exact until it is large.
        var i = lit_f64(0.0);
        for (var taken = 0u; (taken < 64u) & less_f64(i, fewer); taken++) {
            let above = multiply_f64(result, subtract_f64(n, i));
            i = add_f64(i, one);
            result = divide_f64(above, i);
        }
        result = select(result, lit_f64(0.0), less_f64(fewer, lit_f64(0.0)));
    } else {
        let left = GammaArgument(add_f64(rest, one), exact_sum(k, negative_f64(n)));
        let right = GammaArgument(add_f64(k, one), Sum_f64(negative_f64(k), lit_f64(0.0)));
        let parts = beta_parts(left, right, GammaArgument(add_f64(n, lit_f64(2.0)), Sum_f64(n, lit_f64(0.0))));
        let factor = divide_f64(one, multiply_f64(parts.factor, add_f64(n, one)));
        result = scaled_exp_f64(factor, 0, negative_f64(parts.logarithm), lit_f64(0.0));
    }
    return select(result, nan_f64(), isnan_f64(n) | (is_whole & less_f64(n, lit_f64(0.0))));
}
