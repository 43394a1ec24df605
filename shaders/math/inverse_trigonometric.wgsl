//! for T in f32 f64
// asin, acos, atan and atan2.

// quarter_turns * pi/2 + leading + small
fn add_quarter_turns_T(quarter_turns: f32, leading: T, small: T) -> T {
    let count = widen_T(quarter_turns);
    let sum = ordered_sum_T(multiply_T(count, HALF_PI_HEAD_T), leading);
    return add_T(sum.high, add_T(sum.low, mul_add_T(count, HALF_PI_REST_T, small)));
}

// asin|x| where |x| < 1/2. Elsewhere acos|x| = 2 asin(sqrt((1 - |x|) / 2)), which is NaN beyond 1.
fn asin_or_acos_T(x: T) -> Sum_T {
    let magnitude = abs_T(x);
    let is_small = is_below_T(x, lit_T(0.5));
    let z = multiply_T(select(subtract_T(lit_T(1.0), magnitude), x, is_small), select(lit_T(0.5), x, is_small));
    let leading = select(multiply_T(lit_T(2.0), sqrt_T(z)), magnitude, is_small);
    return Sum_T(leading, multiply_T(leading, multiply_T(z, asin_poly_T(z))));
}

fn asin_T(x: T) -> T {
    let angle = asin_or_acos_T(x);
    let is_large = !is_below_T(x, lit_T(0.5));
    let leading = negate_if_T(angle.high, is_large);
    let size = add_quarter_turns_T(f32(is_large), leading, negate_if_T(angle.low, is_large));
    return unless_faint_T(x, copysign_T(size, x));
}

fn acos_T(x: T) -> T {
    let angle = asin_or_acos_T(x);
    let is_small = is_below_T(x, lit_T(0.5));
    let quarter_turns = select(select(0.0f, 2.0f, signbit_T(x)), 1.0f, is_small);
    let backwards = is_small != signbit_T(x);
    return add_quarter_turns_T(quarter_turns, negate_if_T(angle.high, backwards), negate_if_T(angle.low, backwards));
}

// The angle of a point in the upper half plane, from the smaller and the larger of its distances to the axes.
// `is_steep` says that it is nearer the y axis. The sum of the distances must not overflow.
fn angle_of_point_T(smaller: T, larger: T, is_steep: bool, is_left: bool) -> T {
    // Near the diagonal, atan(a / b) = pi/4 + atan((a - b) / (a + b)), and the difference is exact.
    let is_diagonal = greater_T(add_T(smaller, smaller), larger);
    let t = divide_T(
        select(smaller, subtract_T(smaller, larger), is_diagonal),
        select(larger, add_T(smaller, larger), is_diagonal),
    );
    var quarter_turns = select(f32(is_steep), 0.5f, is_diagonal);
    quarter_turns = select(quarter_turns, 2.0f - quarter_turns, is_left);
    let leading = negate_if_T(t, is_steep != is_left);
    let z = multiply_T(t, t);
    let angle = add_quarter_turns_T(quarter_turns, leading, multiply_T(leading, multiply_T(z, atan_poly_T(z))));
    return select(angle, t, is_faint_T(angle));
}

fn atan_T(x: T) -> T {
    let magnitude = abs_T(saturate_T(x, two_to_the_T(60)));
    let is_steep = !is_below_T(x, lit_T(1.0));
    let smaller = select(magnitude, lit_T(1.0), is_steep);
    return copysign_T(angle_of_point_T(smaller, select(lit_T(1.0), magnitude, is_steep), is_steep, false), x);
}

fn atan2_T(y: T, x: T) -> T {
    let exponent = common_exponent_T(x, y);
    var across = ldexp_T(abs_T(x), -exponent);
    var up = ldexp_T(abs_T(y), -exponent);
    // An infinity leaves only a direction, and the origin lies along the x axis.
    let is_infinite = isinf_T(x) | isinf_T(y);
    let is_origin = iszero_T(across) & iszero_T(up);
    across = select(across, select(lit_T(0.0), lit_T(1.0), isinf_T(x) | is_origin), is_infinite | is_origin);
    up = select(up, select(lit_T(0.0), lit_T(1.0), isinf_T(y)), is_infinite);
    let is_steep = greater_T(up, across);
    let angle = angle_of_point_T(select(up, across, is_steep), select(across, up, is_steep), is_steep, signbit_T(x));
    return select(copysign_T(angle, y), nan_T(), isnan_T(x) | isnan_T(y));
}
