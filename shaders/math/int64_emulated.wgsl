// 64-bit integers as pairs of words.

//! only emulated
fn mul_wide_u32(a: u32, b: u32) -> vec2u {
    let a_low = a & 0xffffu;
    let a_high = a >> 16u;
    let b_low = b & 0xffffu;
    let b_high = b >> 16u;
    // Neither sum can overflow.
    let first = a_high * b_low + ((a_low * b_low) >> 16u);
    let second = a_low * b_high + (first & 0xffffu);
    return vec2u(a * b, a_high * b_high + (first >> 16u) + (second >> 16u));
}

// A zero divisor gives zeros. Loops once for each bit of the quotient.
fn long_divide_u64(a: U64, b: U64) -> Division_u64 {
    let by_zero = (b.x | b.y) == 0u;
    if by_zero | ((a.y | b.y) == 0u) {
        let short = long_divide_u32(a.x, b.x);
        return Division_u64(vec2u(short.quotient, 0u), vec2u(short.rest, 0u));
    }
    let places = max(i32(pair_leading_zeros(b)) - i32(pair_leading_zeros(a)), 0);
    var divisor = pair_shift_left(b, u32(places));
    var quotient = vec2u(0u);
    var rest = a;
    for (var place = places; place >= 0; place--) {
        let fits = !pair_less(rest, divisor);
        rest = select(rest, pair_subtract(rest, divisor), fits);
        quotient = pair_shift_left(quotient, 1u) | vec2u(u32(fits), 0u);
        divisor = pair_shift_right(divisor, 1u);
    }
    return Division_u64(quotient, rest);
}

//! only emulated
//! for T in i64 u64; HIGH in i32 u32
fn from_bits_T(bits: vec2u) -> T { return bits; }
fn to_bits_T(x: T) -> vec2u { return x; }
fn add_T(a: T, b: T) -> T { return pair_add(a, b); }
fn subtract_T(a: T, b: T) -> T { return pair_subtract(a, b); }
fn multiply_T(a: T, b: T) -> T { return pair_multiply(a, b); }
fn equal_T(a: T, b: T) -> bool { return all(a == b); }
fn less_T(a: T, b: T) -> bool { return select((HIGH(a.y) < HIGH(b.y)), (a.x < b.x), a.y == b.y); }
fn less_equal_T(a: T, b: T) -> bool { return !less_T(b, a); }

// A negative count reads as a huge one, and shifts everything out.
fn bitwise_left_shift_T(x: T, count: T) -> T {
    return select(vec2u(0u), pair_shift_left(x, count.x), (count.y | (count.x >> 6u)) == 0u);
}

fn bitwise_right_shift_T(x: T, count: T) -> T {
    let fill = vec2u(u32((HIGH(x.y) >> 31u) >> 1u));
    return select(vec2u(0u), pair_shift_right(x ^ fill, count.x), (count.y | (count.x >> 6u)) == 0u) ^ fill;
}
