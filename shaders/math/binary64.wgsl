// The binary64 format in pairs of words: the parts that native and emulated f64 both use.

// High words.
const BINARY64_INF = 0x7ff00000u;
const BINARY64_NAN = 0x7ff80000u;

// The magnitude significand * 2^(exponent - 62), with bit 62 of the significand as its highest.
struct Binary64Parts { significand: vec2u, exponent: i32 }

fn binary64_magnitude(bits: vec2u) -> vec2u { return vec2u(bits.x, bits.y & ~SIGN_BIT); }

// One word that compares with 0 and with BINARY64_INF as the whole magnitude would.
fn binary64_summary(bits: vec2u) -> u32 { return (bits.y & ~SIGN_BIT) | min(bits.x, 1u); }

fn binary64_field(bits: vec2u) -> u32 { return (bits.y >> 20u) & 0x7ffu; }

// The 53 bits of the significand as they are stored, so a subnormal's has leading zeros.
fn binary64_significand(bits: vec2u) -> vec2u {
    return vec2u(bits.x, (bits.y & 0xfffffu) | (min(bits.y & BINARY64_INF, 0x100000u)));
}

// Zero gives a zero significand.
fn binary64_unpack(bits: vec2u) -> Binary64Parts {
    let significand = binary64_significand(bits);
    let shift = pair_leading_zeros(significand) - 1u;
    return Binary64Parts(pair_shift_left(significand, shift), i32(max(binary64_field(bits), 1u) - shift) - 1013);
}

// Rounds away the low 10 bits, to nearest even. `field` is one less than the exponent's field, because the leading bit
// is added to it.
fn binary64_round(significand: vec2u, field: u32) -> vec2u {
    let sum = pair_add(significand, vec2u(0x1ffu + ((significand.x >> 10u) & 1u), 0u));
    let bits = vec2u((sum.x >> 10u) | (sum.y << 22u), (sum.y >> 10u) + (field << 20u));
    return select(bits, vec2u(0u, BINARY64_INF), field > 2045u);
}

// The bits of significand * 2^(exponent - 62), rounded to nearest even. Bit 62 of the significand is its highest.
fn binary64_pack(significand: vec2u, exponent: i32) -> vec2u {
    let field = exponent + 1022;
    return binary64_round(pair_shift_right_sticky(significand, u32(max(-field, 0))), u32(max(field, 0)));
}

// The bits of magnitude * 2^scale, rounded once.
fn binary64_from_integer(magnitude: vec2u, scale: i32) -> vec2u {
    let zeros = pair_leading_zeros(magnitude);
    let significand = pair_shift_right_sticky(pair_shift_left(magnitude, zeros), 1u);
    return select(binary64_pack(significand, scale + 63 - i32(zeros)), vec2u(0u), significand.y == 0u);
}

// A long division, whose divisor has bit 60 as its highest. `rest` is signed.
struct Binary64Division { quotient: vec2u, rest: vec2u }

// Brings down at most 18 bits. An f32 estimates the digit to within 1, so the rest ends smaller than the divisor
// (it may start at twice that). `inverse` is about 1 / divisor.y.
fn binary64_divide_step(state: Binary64Division, divisor: vec2u, inverse: f32, count: u32) -> Binary64Division {
    let digit = pair_from_i32(i32(round(f32(i32(state.rest.y)) * inverse * f32(1i << count))));
    return Binary64Division(
        pair_add(pair_shift_left(state.quotient, count), digit),
        pair_subtract(pair_shift_left(state.rest, count), pair_multiply(digit, divisor)),
    );
}

// Exact. Loops at most 117 times.
fn binary64_fmod(a: vec2u, b: vec2u) -> vec2u {
    let bottom = binary64_summary(b);
    if (binary64_summary(a) >= BINARY64_INF) | (bottom > BINARY64_INF) | (bottom == 0u) {
        return vec2u(0u, BINARY64_NAN);
    }
    if pair_less(binary64_magnitude(a), binary64_magnitude(b)) { return a; }
    let x = binary64_unpack(a);
    let y = binary64_unpack(b);
    let divisor = pair_shift_right(y.significand, 2u);
    let inverse = 1.0 / f32(i32(divisor.y));
    var state = Binary64Division(vec2u(0u), pair_shift_right(x.significand, 2u));
    var places = u32(x.exponent - y.exponent);
    loop {
        let count = min(places, 18u);
        state = binary64_divide_step(state, divisor, inverse, count);
        places -= count;
        if places == 0u { break; }
    }
    let rest = select(state.rest, pair_add(state.rest, divisor), state.rest.y >= SIGN_BIT);
    return binary64_from_integer(rest, y.exponent - 60) | vec2u(0u, a.y & SIGN_BIT);
}
