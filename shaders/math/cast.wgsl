// `cast_A_to_B` for every pair of dtypes. Each rounds at most once.
//
// Floats are truncated to integers. Out of range, every adapter does what x86 does: i32 and i64 give their minimum,
// for NaN too. Narrower integers wrap the i32, and u32 and u64 wrap the i64, except that u64 is exact up to 2^64 and 0
// from there on.

//! for T in bool f16 f32 f64
fn cast_T_to_T(x: T) -> T { return x; }

// To and from bool.

//! for T in i8 i16 i32 i64 u8 u16 u32 u64
fn cast_bool_to_T(x: bool) -> T { return cast_u32_to_T(u32(x)); }
fn cast_T_to_bool(x: T) -> bool { return !equal_T(x, T(0)); }

//! for T in f16 f32 f64; R in f32 f32 f64
fn cast_bool_to_T(x: bool) -> T { return select(lit_R(0), lit_R(1), x); }

//! for T in f16 f32 f64 c64 c128
fn cast_T_to_bool(x: T) -> bool { return !iszero_T(x); }

// Between integers.

//! for A in i8 i16 i32 u8 u16 u32
//! for B in i8 i16 i32 u8 u16 u32
fn cast_A_to_B(x: A) -> B { return from_bits_B(u32(x)); }

//! for A in i8 i16 i32 u8 u16 u32
//! for B in i64 u64
fn cast_A_to_B(x: A) -> B { return from_bits_B(vec2u(u32(x), u32((x >> 31u) >> 1u))); }
fn cast_B_to_A(x: B) -> A { return from_bits_A(to_bits_B(x).x); }

//! for A in i64 u64
//! for B in i64 u64
fn cast_A_to_B(x: A) -> B { return B(x); }

// From integers to floats.

//! for T in i8 i16 i32 u8 u16
fn cast_T_to_f32(x: T) -> f32 { return opaque_f32(f32(i32(x))); }

//! once
// Some drivers round twice when they convert a u32. Both halves are exact, so only their sum rounds.
fn cast_u32_to_f32(x: u32) -> f32 { return add_f32(f32(i32(x >> 16u)) * 65536.0, f32(i32(x & 0xffffu))); }

//! for T in i64 u64
fn cast_T_to_f32(x: T) -> f32 {
    let magnitude = binary32_from_integer(to_bits_T(abs_T(x)), 0);
    return bitcast<f32>(magnitude | select(0u, SIGN_BIT, less_T(x, T(0))));
}

//! for T in i8 i16 i32 i64 u8 u16 u32 u64
// Any integer that f32 must round overflows f16.
fn cast_T_to_f16(x: T) -> F16 { return cast_f32_to_f16(cast_T_to_f32(x)); }

//! only native
//! for T in i8 i16 i32 i64 u8 u16 u32 u64
fn cast_T_to_f64(x: T) -> f64 { return opaque_f64(f64(x)); }

//! only emulated
//! for T in i8 i16 i32 u8 u16 u32
fn cast_T_to_f64(x: T) -> F64 {
    let is_negative = x < T(0);
    let magnitude = select(u32(x), 0u - u32(x), is_negative);
    let top = firstLeadingBit(magnitude | 1u);
    let significand = magnitude << (31u - top);
    let high = (significand >> 11u) + ((top + 1022u) << 20u) + select(0u, SIGN_BIT, is_negative);
    return vec2u(significand << 21u, select(high, 0u, magnitude == 0u));
}

//! only emulated
//! for T in i64 u64
fn cast_T_to_f64(x: T) -> F64 {
    return binary64_from_integer(abs_T(x), 0) | vec2u(0u, select(0u, SIGN_BIT, less_T(x, T(0))));
}

// From floats to integers.

//! once
fn cast_f32_to_i32(x: f32) -> i32 { return select(i32(SIGN_BIT), i32(x), binary32_magnitude(x) < 0x4f000000u); }

// The integer part of a magnitude below 2^64.
fn integer_part_f32(x: f32) -> vec2u {
    let bits = to_bits_f32(x);
    let field = (bits >> 23u) & 0xffu;
    return select(pair_shift_right(vec2u(0u, SIGN_BIT | (bits << 8u)), (190u - field) & 63u), vec2u(0u), field < 127u);
}

fn integer_part_f64(x: F64) -> vec2u {
    let bits = to_bits_f64(x);
    let significand = vec2u(bits.x << 11u, SIGN_BIT | (bits.y << 11u) | (bits.x >> 21u));
    let field = binary64_field(bits);
    return select(pair_shift_right(significand, (1086u - field) & 63u), vec2u(0u), field < 1023u);
}

//! only native
fn cast_f64_to_i32(x: f64) -> i32 { return select(i32(SIGN_BIT), i32(x), less_f64(abs_f64(x), 2147483648.0lf)); }

//! only emulated
fn cast_f64_to_i32(x: F64) -> i32 {
    let magnitude = integer_part_f64(x).x;
    return i32(select(SIGN_BIT, select(magnitude, 0u - magnitude, signbit_f64(x)), binary64_field(x) < 1023u + 31u));
}

//! for T in f32 f64
fn cast_T_to_i64(x: T) -> I64 {
    let fits = less_T(abs_T(x), lit_T(9223372036854775808));
    return from_bits_i64(select(vec2u(0u, SIGN_BIT), pair_negate_if(integer_part_T(x), signbit_T(x)), fits));
}

fn cast_T_to_u64(x: T) -> U64 {
    let large = select(vec2u(0u), integer_part_T(x), less_T(x, lit_T(18446744073709551616)));
    return select(U64(cast_T_to_i64(x)), from_bits_u64(large), less_equal_T(lit_T(9223372036854775808), x));
}

fn cast_T_to_u32(x: T) -> u32 { return cast_i64_to_u32(cast_T_to_i64(x)); }

//! for A in f32 f64
//! for B in i8 i16 u8 u16
fn cast_A_to_B(x: A) -> B { return from_bits_B(u32(cast_A_to_i32(x))); }

//! for T in i8 i16 i32 i64 u8 u16 u32 u64 f32 f64
fn cast_f16_to_T(x: F16) -> T { return cast_f32_to_T(x); }

// Between floats. f16.wgsl rounds f32 to f16.

//! once
// Rounding to odd at f32's precision first leaves the second rounding as if it were the only one.
fn cast_f64_to_f16(x: F64) -> F16 {
    let bits = to_bits_f64(x);
    let low = (bits.x & 0xe0000000u) | select(0u, 0x20000000u, (bits.x << 3u) != 0u);
    return cast_f32_to_f16(cast_f64_to_f32(from_bits_f64(vec2u(low, bits.y))));
}

//! only native
fn cast_f32_to_f64(x: f32) -> f64 {
    let wide = opaque_f64(f64(opaque_f32(select(x, count_of_faint_f32(x), is_faint_f32(x)))));
    let places = select(0u, u32(SMALLEST_PLACE_f32), is_faint_f32(x) & !iszero_f32(x));
    return bitcast<f64>(bitcast<u64>(wide) - (u64(places) << 52u));
}

fn cast_f64_to_f32(x: f64) -> f32 {
    let plain = opaque_f32(f32(opaque_f64(x)));
    // The sum's last place is the smallest f32, so it rounds once and leaves that f32's bits in its low word.
    let size = to_bits_f64(add_f64(abs_f64(x), two_to_the_f64(FRACTION_BITS_f64 - SMALLEST_PLACE_f32))).x;
    return select(plain, bitcast<f32>(size | (top_word_f64(x) & SIGN_BIT)), is_faint_f32(plain));
}

//! only emulated
fn cast_f32_to_f64(x: f32) -> F64 {
    let magnitude = binary32_magnitude(x);
    let parts = binary32_unpack(magnitude);
    let field = select(u32(parts.exponent + 1022), 0x7feu, magnitude >= BINARY32_INF);
    let high = select((parts.significand >> 3u) + (field << 20u), 0u, magnitude == 0u);
    return vec2u(parts.significand << 29u, high | (bitcast<u32>(x) & SIGN_BIT));
}

fn cast_f64_to_f32(x: F64) -> f32 {
    let significand = 0x40000000u | ((x.y & 0xfffffu) << 10u) | (x.x >> 22u) | min(x.x << 10u, 1u);
    let magnitude = select(binary32_pack(significand, i32(binary64_field(x)) - 1023), BINARY32_NAN, isnan_f64(x));
    return bitcast<f32>(magnitude | (x.y & SIGN_BIT));
}

// To and from complex numbers. A real result drops the imaginary part.

//! for A in bool i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64
//! for T in c64 c128; R in f32 f64
fn cast_A_to_T(x: A) -> T { return T(cast_A_to_R(x), R(0)); }

//! for T in c64 c128; R in f32 f64
//! for B in i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64
fn cast_T_to_B(z: T) -> B { return cast_R_to_B(real_T(z)); }

//! for A in c64 c128; R in f32 f64
//! for B in c64 c128; S in f32 f64
fn cast_A_to_B(z: A) -> B { return B(cast_R_to_S(real_A(z)), cast_R_to_S(imag_A(z))); }
