//! for T in f32 f64
// Small steps that the families of functions share.
//
// The functions compute one formula for every argument, and select special values at the end. Branches would save
// nothing on a GPU, and each emulated operation that appears in the source is compiled again.

// value * 2^exponent
struct Scaled_T {
    value: T,
    exponent: i32,
}

// high + low, which holds more bits than one number can.
struct Sum_T {
    high: T,
    low: T,
}

// One integer in two types.
struct Whole_T {
    value: T,
    integer: i32,
}

// a * b + c, fused or not. No driver can merge it with a later operation.
fn mul_add_T(a: T, b: T, c: T) -> T {
    return opaque_T(fma_loose_T(a, b, c));
}

// |x| < limit, for a limit whose significand fits its top word. False for NaN.
fn is_below_T(x: T, limit: T) -> bool {
    return (top_word_T(x) & 0x7fffffffu) < top_word_T(limit);
}

// Whether the square of x is near overflow, and far beyond the reach of an added 1. True for NaN.
fn is_vast_T(x: T) -> bool {
    return !is_below_T(x, two_to_the_T(60));
}

// x, brought within [-limit, limit]. NaN stays.
fn saturate_T(x: T, limit: T) -> T {
    return select(copysign_T(limit, x), x, is_below_T(x, limit) | isnan_T(x));
}

// `result`, for a function that is x itself near zero.
fn unless_faint_T(x: T, result: T) -> T {
    return select(result, x, is_faint_T(x));
}

fn negate_if_T(x: T, condition: bool) -> T {
    return select(x, negative_T(x), condition);
}

// A small integer, exactly.
fn from_integer_T(n: i32) -> T {
    return widen_T(f32(n));
}

// The integer nearest to x, for |x| < 2^22.
fn nearest_whole_T(x: T) -> Whole_T {
    let shifted = add_T(x, ROUNDING_SHIFT_T);
    return Whole_T(subtract_T(shifted, ROUNDING_SHIFT_T), shifted_integer_T(shifted));
}

// An integer that is within a rounding error of being the nearest to a * b.
fn nearest_whole_product_T(a: T, b: T) -> Whole_T {
    let shifted = mul_add_T(a, b, ROUNDING_SHIFT_T);
    return Whole_T(subtract_T(shifted, ROUNDING_SHIFT_T), shifted_integer_T(shifted));
}

// a + b with its rounding error. a is zero, or its exponent is at least that of b.
fn ordered_sum_T(a: T, b: T) -> Sum_T {
    let high = add_T(a, b);
    return Sum_T(high, add_T(subtract_T(a, high), b));
}

// a + b, as a head and what remains. b is much smaller than a.
fn head_and_rest_T(a: T, b: T) -> Sum_T {
    let high = head_T(add_T(a, b));
    return Sum_T(high, add_T(subtract_T(a, high), b));
}

// The exponent that brings the larger of |a| and |b| between 1 and 2, or 0 if there is none.
fn common_exponent_T(a: T, b: T) -> i32 {
    let larger = maximum_T(abs_T(a), abs_T(b));
    return select(0, exponent_T(larger), isfinite_T(larger) & !iszero_T(larger));
}
