// 64-bit integers on adapters that have them.

//! only native
fn mul_wide_u32(a: u32, b: u32) -> vec2u { return to_bits_u64(u64(a) * u64(b)); }

// A zero divisor gives zeros.
fn long_divide_u64(a: u64, b: u64) -> Division_u64 {
    let by_zero = b == 0lu;
    let quotient = select(a / select(b, 1lu, by_zero), 0lu, by_zero);
    return Division_u64(quotient, select(a - quotient * b, 0lu, by_zero));
}

//! only native
//! for T in i64 u64
fn from_bits_T(bits: vec2u) -> T { return T(u64(bits.x) | (u64(bits.y) << 32u)); }
fn to_bits_T(x: T) -> vec2u { return vec2u(u32(u64(x) & 0xfffffffflu), u32(u64(x) >> 32u)); }
fn equal_T(a: T, b: T) -> bool { return a == b; }
fn less_T(a: T, b: T) -> bool { return a < b; }
fn less_equal_T(a: T, b: T) -> bool { return a <= b; }

// A negative count reads as a huge one, and shifts everything out.
fn bitwise_left_shift_T(x: T, count: T) -> T {
    return T(select(0lu, u64(x) << u32(u64(count) & 63lu), u64(count) < 64lu));
}

fn bitwise_right_shift_T(x: T, count: T) -> T {
    let too_far = u64(count) >= 64lu;
    return (x >> select(u32(u64(count) & 63lu), 63u, too_far)) >> u32(too_far);
}

//! only native
//! for T in i64 u64
//! for OP in add subtract multiply; SYMBOL in + - *
fn OP_T(a: T, b: T) -> T { return T(u64(a) SYMBOL u64(b)); }
