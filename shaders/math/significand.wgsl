// The few steps of the functions that depend on how a precision lays out its bits.

// The word that holds the sign, the exponent and the start of the significand.
fn top_word_f32(x: F32) -> u32 {
    return to_bits_f32(x);
}

fn top_word_f64(x: F64) -> u32 {
    return to_bits_f64(x).y;
}

// Negates x if the top bit of `word` is set.
fn flip_sign_f32(x: F32, word: u32) -> F32 {
    return bitcast<f32>(bitcast<u32>(x) ^ (word & SIGN_BIT));
}

fn flip_sign_f64(x: F64, word: u32) -> F64 {
    return negate_if_f64(x, word >= SIGN_BIT);
}

// A product with no barrier, for small terms in which a driver may regroup the factors.
fn multiply_loose_f32(a: F32, b: F32) -> F32 {
    return a * b;
}

fn multiply_loose_f64(a: F64, b: F64) -> F64 {
    return multiply_f64(a, b);
}

// x rounded to half a significand (12 or 26 bits). The product of two heads is exact, and so is the product of a
// head with `x - head(x)`. This stands in for a fused multiply-add, which WGSL does not promise.
fn head_f32(x: F32) -> F32 {
    return bitcast<f32>((bitcast<u32>(x) + 0x800u) & 0xfffff000u);
}

fn head_f64(x: F64) -> F64 {
    let bits = to_bits_f64(x);
    let low = bits.x + 0x4000000u;
    return from_bits_f64(vec2u(low & 0xf8000000u, bits.y + u32(low < bits.x)));
}

//! only emulated
fn two_to_the_f64(n: i32) -> F64 {
    return vec2u(0u, u32(n + 1023) << 20u);
}

//! once
// ldexp for an x within a few binades of 1. In f32 two multiplications are the cheapest way.
fn rescale_f32(x: F32, n: i32) -> F32 {
    let count = in_two_steps_f32(x, clamp(n, -250, 0) + SMALLEST_PLACE_f32);
    return unflushed_f32(in_two_steps_f32(x, clamp(n, -250, 250)), count);
}

//! only native
fn rescale_f64(x: F64, n: i32) -> F64 {
    return unflushed_f64(in_three_steps_f64(x, n), in_two_steps_f64(x, clamp(n, -3000, 0) + SMALLEST_PLACE_f64));
}

//! only emulated
fn rescale_f64(x: F64, n: i32) -> F64 {
    return ldexp_f64(x, n);
}

//! once
// The integer n, from ROUNDING_SHIFT + n.
fn shifted_integer_f32(shifted: F32) -> i32 {
    return bitcast<i32>(shifted) - 0x4b400000;
}

fn shifted_integer_f64(shifted: F64) -> i32 {
    return bitcast<i32>(to_bits_f64(shifted).x);
}

// A finite |x| > 0 as value * 2^exponent, with the value between sqrt(1/2) and sqrt(2).
fn split_near_one_f32(x: F32) -> Scaled_f32 {
    let magnitude = i32(binary32_magnitude(x));
    let subnormal = magnitude < 0x800000;
    let bits = select(magnitude, bitcast<i32>(f32(magnitude)), subnormal);
    let exponent = (bits - 0x3f3504f3) >> 23u;
    return Scaled_f32(bitcast<f32>(bits - exponent * 0x800000), exponent - select(0, 149, subnormal));
}

fn split_near_one_f64(x: F64) -> Scaled_f64 {
    let parts = binary64_unpack(to_bits_f64(x));
    let significand = pair_shift_right(parts.significand, 10u);
    let halve = significand.y > 0x16a09eu;
    let bits = vec2u(significand.x, significand.y + select(0x3fe00000u, 0x3fd00000u, halve));
    return Scaled_f64(from_bits_f64(bits), parts.exponent + i32(halve));
}

fn widen_f32(x: f32) -> F32 {
    return x;
}

fn widen_f64(x: f32) -> F64 {
    return cast_f32_to_f64(x);
}

// The leading 24 bits, or so, of an x within the range of f32.
fn shorten_f32(x: F32) -> f32 {
    return x;
}

fn shorten_f64(x: F64) -> f32 {
    return cast_f64_to_f32(x);
}
