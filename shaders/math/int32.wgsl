// Integers of up to 32 bits. Arithmetic is done on whole unsigned words, and `from_bits` wraps the result.

struct Division_u32 { quotient: u32, rest: u32 }

// A zero divisor gives zeros.
fn long_divide_u32(a: u32, b: u32) -> Division_u32 {
    let quotient = select(a / max(b, 1u), 0u, b == 0u);
    return Division_u32(quotient, select(a - quotient * b, 0u, b == 0u));
}

//! for T in i8 i16 i32 u8 u16 u32; SPARE in 24u 16u 0u 24u 16u 0u
fn from_bits_T(bits: u32) -> T { return T(bits << SPARE) >> SPARE; }
fn to_bits_T(x: T) -> u32 { return u32(x) & (0xffffffffu >> SPARE); }
fn equal_T(a: T, b: T) -> bool { return a == b; }
fn less_T(a: T, b: T) -> bool { return a < b; }
fn less_equal_T(a: T, b: T) -> bool { return a <= b; }

// A negative count reads as a huge one, and shifts everything out.
fn bitwise_left_shift_T(x: T, count: T) -> T {
    return from_bits_T(select(0u, u32(x) << (u32(count) & 31u), u32(count) < 32u));
}

fn bitwise_right_shift_T(x: T, count: T) -> T {
    return (x >> min(u32(count), 31u)) >> u32(u32(count) >= 32u);
}

fn bitwise_invert_T(x: T) -> T { return from_bits_T(~u32(x)); }

//! for T in i8 i16 i32 u8 u16 u32
//! for OP in add subtract multiply; SYMBOL in + - *
fn OP_T(a: T, b: T) -> T { return from_bits_T(u32(a) SYMBOL u32(b)); }
