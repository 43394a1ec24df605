// f64 on adapters that have it. They may flush subnormals to zero. f32.wgsl explains the helpers.

//! only native
const F64_SIGN_BIT = 0x8000000000000000lu;
const F64_INF_BITS = 0x7ff0000000000000lu;

fn from_bits_f64(bits: vec2u) -> f64 { return bitcast<f64>(from_bits_u64(bits)); }
fn hidden_bits_f64(x: f64) -> u64 { return bitcast<u64>(x) | select(0lu, opaque_zero_u64(), MAY_FOLD); }
fn to_bits_f64(x: f64) -> vec2u { return to_bits_u64(hidden_bits_f64(x)); }
fn magnitude_bits_f64(x: f64) -> u64 { return hidden_bits_f64(x) & ~F64_SIGN_BIT; }

fn opaque_zero_u64() -> u64 { return (u64(opaque_zero) << 32u) | u64(opaque_zero); }
fn opaque_f64(x: f64) -> f64 { return bitcast<f64>(bitcast<u64>(x) | opaque_zero_u64()); }
fn disguised_f64(bits: u64) -> f64 { return bitcast<f64>(bits + opaque_zero_u64()); }

fn nan_f64() -> f64 { return disguised_f64(0x7ff8000000000000lu); }
fn inf_f64() -> f64 { return disguised_f64(F64_INF_BITS); }

fn add_f64(a: f64, b: f64) -> f64 { return opaque_f64(opaque_f64(a) + opaque_f64(b)); }
fn subtract_f64(a: f64, b: f64) -> f64 { return opaque_f64(opaque_f64(a) - disguised_f64(bitcast<u64>(b))); }
fn multiply_f64(a: f64, b: f64) -> f64 { return opaque_f64(opaque_f64(a) * opaque_f64(b)); }
fn fma_loose_f64(a: f64, b: f64, c: f64) -> f64 { return a * b + c; }

fn sqrt_f64(x: f64) -> f64 {
    if MAY_MISROUND { return corrected_sqrt_f64(x); }
    let root = opaque_f64(driver_sqrt_f64(opaque_f64(select(x, count_of_faint_f64(x), is_faint_f64(x)))));
    return select(root, multiply_f64(root, two_to_the_f64(-SMALLEST_PLACE_f64 / 2)), is_faint_f64(x));
}

// A subnormal quotient is rounded twice on the slow path, which therefore serves only an adapter that is seen to flush.
fn divide_f64(a: f64, b: f64) -> f64 {
    if MAY_MISROUND { return corrected_divide_f64(a, b); }
    var quotient = opaque_f64(driver_divide_f64(opaque_f64(a), disguised_f64(bitcast<u64>(b))));
    if is_faint_f64(b) | (is_faint_f64(quotient) & !iszero_f64(a)) {
        // Both are raised by 2^54 if the divisor is faint, and otherwise the dividend alone. From 2^900 on, a dividend
        // has no subnormal quotient, and with a faint divisor it overflows anyway.
        let raised = opaque_f64(raised_f64(a) / select(b, raised_f64(b), is_faint_f64(b)));
        let count = multiply_f64(raised, two_to_the_f64(SMALLEST_PLACE_f64 - 54));
        let lowered = unflushed_f64(multiply_f64(raised, two_to_the_f64(-54)), count);
        let flushes = iszero_f64(add_f64(disguised_f64(1lu), disguised_f64(2lu)));
        let applies = flushes & is_below_f64(a, two_to_the_f64(900));
        quotient = select(quotient, select(lowered, raised, is_faint_f64(b)), applies);
    }
    return quotient;
}

// x * 2^54, which is normal.
fn raised_f64(x: f64) -> f64 {
    let factor = two_to_the_f64(select(54, 54 - SMALLEST_PLACE_f64, is_faint_f64(x)));
    return multiply_f64(select(x, count_of_faint_f64(x), is_faint_f64(x)), factor);
}

fn isnan_f64(x: f64) -> bool { return magnitude_bits_f64(x) > F64_INF_BITS; }
fn isinf_f64(x: f64) -> bool { return magnitude_bits_f64(x) == F64_INF_BITS; }
fn isfinite_f64(x: f64) -> bool { return magnitude_bits_f64(x) < F64_INF_BITS; }
fn iszero_f64(x: f64) -> bool { return magnitude_bits_f64(x) == 0lu; }
fn signbit_f64(x: f64) -> bool { return hidden_bits_f64(x) >= F64_SIGN_BIT; }

fn negative_f64(x: f64) -> f64 { return bitcast<f64>(bitcast<u64>(x) ^ F64_SIGN_BIT); }
fn abs_f64(x: f64) -> f64 { return bitcast<f64>(magnitude_bits_f64(x)); }

// With AVX-512, Mesa 22 miscompiles a `select` between `b` and a plain merge of its bits.
fn copysign_f64(a: f64, b: f64) -> f64 {
    return disguised_f64(magnitude_bits_f64(a) | (bitcast<u64>(b) & F64_SIGN_BIT));
}

// 2^n, for n from -1022 to 1023.
fn two_to_the_f64(n: i32) -> f64 { return bitcast<f64>(u64(u32(n + 1023)) << 52u); }

// Three factors span every exponent. Steps down stop 53 bits short, so that only the last product is rounded.
fn in_three_steps_f64(x: f64, n: i32) -> f64 {
    let first = select(select(0, 1023, n > 1023), -969, n < -1022);
    let second = select(select(0, 1023, n > 2046), -969, n < -1991);
    let scaled = multiply_f64(multiply_f64(x, two_to_the_f64(first)), two_to_the_f64(second));
    return multiply_f64(scaled, two_to_the_f64(clamp(n - first - second, -1022, 1023)));
}

fn lift_places_f64(divisor: f64) -> i32 { return select(0, 53, magnitude_bits_f64(divisor) < (54lu << 52u)); }
fn lowered_f64(x: f64, divisor: f64) -> f64 { return rescale_f64(x, -lift_places_f64(divisor)); }

fn lifted_f64(x: f64, divisor: f64) -> f64 {
    let places = lift_places_f64(divisor);
    let from_subnormal = copysign_f64(f64(i64(magnitude_bits_f64(x))) * two_to_the_f64(-1021), x);
    let is_subnormal = magnitude_bits_f64(x) < (1lu << 52u);
    return select(multiply_f64(x, two_to_the_f64(places)), from_subnormal, is_subnormal & (places != 0));
}

//! only native
//! for OP in equal less less_equal; SYMBOL in == < <=
fn OP_f64(a: f64, b: f64) -> bool {
    let holds = select((a SYMBOL b), (ordinal_f64(a) SYMBOL ordinal_f64(b)), MAY_FLUSH);
    return holds & !(isnan_f64(a) | isnan_f64(b));
}

//! only native
//! for OP in floor ceil
fn OP_f64(x: f64) -> f64 { return select(x, copysign_f64(OP(visible_f64(x)), x), isfinite_f64(x)); }

//! only native
// On AVX2 processors, Mesa 22's own trunc and round take every f64 from 2^24 on for a whole number.
fn trunc_f64(x: f64) -> f64 { return copysign_f64(floor_f64(abs_f64(x)), x); }

fn round_f64(x: f64) -> f64 {
    let shift = two_to_the_f64(52);
    let rounded = copysign_f64(subtract_f64(add_f64(abs_f64(x), shift), shift), x);
    return select(x, rounded, magnitude_bits_f64(x) < bitcast<u64>(shift));
}
