//! for T in f32 f64
// pow, cbrt and hypot.

// log2|x| as a head and a rest, for a finite x that is not zero. pow multiplies its error by up to the largest
// exponent, so it is good to about ten bits more than the precision.
fn precise_log2_T(x: T) -> Sum_T {
    let parts = split_near_one_T(x);
    let f = subtract_T(parts.value, lit_T(1.0));
    let denominator = add_T(parts.value, lit_T(1.0));

    // log(1 + f) = 2 atanh(f / (2 + f)) = 2 atanh(s) + 2 atanh(step), where s is the head of that quotient and
    // step = (f - s (2 + f)) / (2 + f - s f) is so small that it equals its atanh.
    let s = head_T(divide_T(f, denominator));
    let minus_s = negative_T(s);
    let f_head = head_T(f);
    var residual = mul_add_T(minus_s, lit_T(2.0), f);
    residual = mul_add_T(minus_s, f_head, residual);
    residual = mul_add_T(minus_s, subtract_T(f, f_head), residual);
    let step = divide_T(residual, mul_add_T(minus_s, f, denominator));

    // 3 atanh(s) = s (3 + z + z^2 P(z)), and z is exact.
    let z = multiply_T(s, s);
    let curve = multiply_T(multiply_T(z, z), pow_poly_T(z));
    let factor = head_T(add_T(lit_T(3.0), z));
    let factor_rest = add_T(add_T(subtract_T(lit_T(3.0), factor), z), curve);
    let tripled = head_and_rest_T(multiply_T(s, factor), mul_add_T(s, factor_rest, multiply_T(lit_T(3.0), step)));

    let leading = multiply_T(tripled.high, TWO_THIRDS_LOG2_E_HEAD_T);
    let small = mul_add_T(tripled.high, TWO_THIRDS_LOG2_E_REST_T, multiply_T(tripled.low, TWO_THIRDS_LOG2_E_T));
    let k = from_integer_T(parts.exponent);
    let high = head_T(add_T(k, leading));
    return Sum_T(high, add_T(add_T(subtract_T(k, high), leading), small));
}

// 2^(high + low), where low is much the smaller. Only the last addition rounds by much, so a result that the format
// can hold is exact.
fn precise_exp2_T(high: T, low: T) -> T {
    let bounded = saturate_T(high, EXP_LIMIT_T);
    let correction = select(lit_T(0.0), low, is_below_T(high, EXP_LIMIT_T));
    let count = nearest_whole_T(add_T(bounded, correction));
    let fraction = head_and_rest_T(subtract_T(bounded, count.value), correction);
    let leading = multiply_T(fraction.high, LN2_HEAD_T);
    let small = mul_add_T(fraction.high, LN2_REST_T, multiply_T(fraction.low, LN2_T));
    let r = add_T(leading, small);
    let linear = ordered_sum_T(lit_T(1.0), leading);
    let rest = mul_add_T(multiply_T(r, r), exp_poly_T(r), add_T(small, linear.low));
    return rescale_T(add_T(linear.high, rest), count.integer);
}

fn pow_T(x: T, y: T) -> T {
    // From 2^70 on, infinity included, y takes every |x| but 1 out of range, and is even.
    let power = saturate_T(y, two_to_the_T(70));
    let power_head = head_T(power);
    let logarithm = precise_log2_T(x);
    let low = mul_add_T(subtract_T(power, power_head), logarithm.high, multiply_T(power, logarithm.low));
    var result = precise_exp2_T(multiply_T(power_head, logarithm.high), low);

    let at_limit = iszero_T(x) | isinf_T(x);
    result = select(result, select(lit_T(0.0), inf_T(), isinf_T(x) != signbit_T(y)), at_limit);
    let is_whole = iszero_T(subtract_T(power, trunc_T(power))) & !is_below_T(power, lit_T(1.0));
    let half = multiply_T(power, lit_T(0.5));
    result = negate_if_T(result, signbit_T(x) & is_whole & not_equal_T(trunc_T(half), half));
    result = select(result, nan_T(), isnan_T(x) | isnan_T(y) | (signbit_T(x) & !is_whole & !at_limit));
    return select(result, lit_T(1.0), iszero_T(y) | equal_T(x, lit_T(1.0)));
}

fn cbrt_T(x: T) -> T {
    let parts = split_near_one_T(x);
    // The offset keeps the dividend positive.
    let biased = u32(parts.exponent + 1200);
    let third = i32(biased / 3u) - 400;
    let spare = i32(biased % 3u);
    let m = multiply_T(parts.value, two_to_the_T(spare));
    let spare_root = select(select(1.0f, 1.259921f, spare == 1), 1.587401f, spare == 2);
    let guess = spare_root * cbrt_poly_f32(subtract_f32(shorten_T(parts.value), 1.0f));

    // One step of Halley's method triples the correct bits. The square of a head is exact.
    let root = head_T(widen_T(guess));
    let cube = multiply_T(multiply_T(root, root), root);
    let step = divide_T(subtract_T(m, cube), mul_add_T(cube, lit_T(2.0), m));
    let result = multiply_T(mul_add_T(root, step, root), two_to_the_T(third));
    return select(x, copysign_T(result, x), isfinite_T(x) & !iszero_T(x));
}

fn sum_of_squares_T(a: T, b: T) -> T {
    return mul_add_T(a, a, multiply_T(b, b));
}

fn hypot_T(a: T, b: T) -> T {
    if !MAY_FLUSH {
        // Where subnormals are kept, one of three scales leaves room for the squares.
        let reach = SMALLEST_PLACE_T / 3;
        let are_tiny = is_below_T(a, two_to_the_T(-reach)) & is_below_T(b, two_to_the_T(-reach));
        let are_modest = is_below_T(a, two_to_the_T(reach)) & is_below_T(b, two_to_the_T(reach));
        let places = select(select(-2 * reach, 0, are_modest), 2 * reach, are_tiny);
        let root = sqrt_T(sum_of_squares_T(multiply_T(a, two_to_the_T(places)), multiply_T(b, two_to_the_T(places))));
        return select(multiply_T(root, two_to_the_T(-places)), inf_T(), isinf_T(a) | isinf_T(b));
    }
    let exponent = common_exponent_T(a, b);
    let scaled = sqrt_T(sum_of_squares_T(ldexp_T(a, -exponent), ldexp_T(b, -exponent)));
    return select(ldexp_T(scaled, exponent), inf_T(), isinf_T(a) | isinf_T(b));
}
