// Subnormal numbers where the adapter's arithmetic takes them for zero. They are carried as a count of the smallest
// one, which is a normal number.

// The linker makes this false where the adapter is known to keep them, and the driver then drops what depends on it.
const MAY_FLUSH = true;

// The smallest subnormal is 2^-SMALLEST_PLACE.
const SMALLEST_PLACE_f32 = 149;
const SMALLEST_PLACE_f64 = 1074;
const FRACTION_BITS_f32 = 23;
const FRACTION_BITS_f64 = 52;
// Flushing shows in a sum only if both exponents' fields are within a significand's length of zero. These are the
// magnitudes' bits at the next power of two above that length, so that one test of `a | b` covers both.
const TINY_TERM_f32 = 32u << 23u;

//! only native
const TINY_TERM_f64 = 0x400000000000000lu;

//! once
fn magnitude_bits_f32(x: f32) -> u32 { return binary32_magnitude(x); }

//! for native floats
// Whether x is subnormal or zero, on an adapter that may not tell them apart.
fn is_faint_T(x: T) -> bool { return MAY_FLUSH & (magnitude_bits_T(x) < (U(1) << u32(FRACTION_BITS_T))); }

// For a faint x. Its bits are the fraction of a number whose last place is 1.
fn count_of_faint_T(x: T) -> T {
    let shift = two_to_the_T(FRACTION_BITS_T);
    return copysign_T(subtract_T(bitcast<T>(magnitude_bits_T(x) | bitcast<U>(shift)), shift), x);
}

// `plain`, or where that may have been flushed, the same result from its count.
fn unflushed_T(plain: T, count: T) -> T {
    let shift = two_to_the_T(FRACTION_BITS_T);
    let size = bitcast<T>(bitcast<U>(add_T(abs_T(count), shift)) - bitcast<U>(shift));
    return select(plain, copysign_T(size, count), is_faint_T(plain));
}

// x * 2^n, for an n too large to be one factor.
fn in_two_steps_T(x: T, n: i32) -> T {
    return multiply_T(multiply_T(x, two_to_the_T(n >> 1u)), two_to_the_T(n - (n >> 1u)));
}

fn count_of_T(x: T) -> T { return select(in_two_steps_T(x, SMALLEST_PLACE_T), count_of_faint_T(x), is_faint_T(x)); }

fn ldexp_T(x: T, n: i32) -> T {
    let normal = select(x, count_of_faint_T(x), is_faint_T(x));
    let places = n - select(0, SMALLEST_PLACE_T, is_faint_T(x));
    return unflushed_T(in_three_steps_T(normal, places), in_three_steps_T(normal, places + SMALLEST_PLACE_T));
}

// A number that orders as x does. Both zeros give 0.
fn ordinal_T(x: T) -> I { return select(I(magnitude_bits_T(x)), -I(magnitude_bits_T(x)), signbit_T(x)); }

// x, or a normal number that lies between the same two integers.
fn visible_T(x: T) -> T { return select(x, copysign_T(lit_T(0.25), x), is_faint_T(x) & !iszero_T(x)); }

// The correctly rounded sum, on any adapter. Two zeros wrap round, and stay off the slow path.
fn gradual_add_T(a: T, b: T) -> T {
    let both = magnitude_bits_T(a) | magnitude_bits_T(b);
    var sum = add_T(a, b);
    if MAY_FLUSH & ((both - U(1)) < (TINY_TERM_T - U(1))) {
        let count = add_T(count_of_T(a), count_of_T(b));
        sum = unflushed_T(in_two_steps_T(count, -SMALLEST_PLACE_T), count);
    }
    return sum;
}

//! only emulated
fn is_faint_f64(x: F64) -> bool { return false; }
fn gradual_add_f64(a: F64, b: F64) -> F64 { return add_f64(a, b); }

//! for T in c64 c128; R in f32 f64
fn gradual_add_T(a: T, b: T) -> T {
    return T(gradual_add_R(real_T(a), real_T(b)), gradual_add_R(imag_T(a), imag_T(b)));
}
