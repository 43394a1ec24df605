// The binary32 format in integer arithmetic, for results that must not depend on the adapter.

const SIGN_BIT = 0x80000000u;
const BINARY32_INF = 0x7f800000u;
const BINARY32_NAN = 0x7fc00000u;

// The magnitude significand * 2^(exponent - 23), with bit 23 of the significand set.
struct Binary32Parts { significand: u32, exponent: i32 }

fn binary32_magnitude(x: f32) -> u32 { return to_bits_f32(x) & ~SIGN_BIT; }

// Zero reads as a number far below the smallest subnormal.
fn binary32_unpack(magnitude: u32) -> Binary32Parts {
    let is_subnormal = magnitude < 0x800000u;
    // Converting the fraction to a float normalises it, and is cheaper than counting its zeros.
    let bits = select(magnitude, bitcast<u32>(f32(i32(magnitude))), is_subnormal);
    return Binary32Parts((bits & 0x7fffffu) | 0x800000u, i32(bits >> 23u) - select(127, 276, is_subnormal));
}

// The bits of significand * 2^(exponent - 30), rounded to nearest even. Bit 30 of the significand is its highest.
fn binary32_pack(significand: u32, exponent: i32) -> u32 {
    // One less than the exponent's field, because the leading bit is added to it.
    let field = exponent + 126;
    let shift = u32(clamp(-field, 0, 31));
    let kept = significand >> shift;
    let sticky = kept | u32((kept << shift) != significand);
    let rounded = (sticky + 0x3fu + ((sticky >> 7u) & 1u)) >> 7u;
    return min((u32(clamp(field, 0, 254)) << 23u) + rounded, BINARY32_INF);
}

// The built-in division only gives the estimate: WGSL allows it 2.5 ulp, and anything for a very large divisor.
fn binary32_divide(a: u32, b: u32) -> u32 {
    let top = a & ~SIGN_BIT;
    let bottom = b & ~SIGN_BIT;
    let x = binary32_unpack(top);
    let y = binary32_unpack(bottom);
    let doubling = u32(x.significand < y.significand);
    let dividend = x.significand << doubling;
    let inverse = 1.0 / f32(i32(y.significand));
    let guess = u32(i32(f32(i32(dividend)) * inverse * 0x1p24f));
    // The products wrap, but their difference is small and so exact.
    let error = i32((dividend << 24u) - guess * y.significand);
    let quotient = guess + u32(i32(round(f32(error) * inverse)));
    let rest = i32((dividend << 24u) - quotient * y.significand);
    let significand = ((quotient - u32(rest < 0)) << 6u) | u32(rest != 0);
    let finite = binary32_pack(significand, x.exponent - y.exponent - i32(doubling));

    let is_zero = (top == 0u) | (bottom == BINARY32_INF);
    let is_infinite = (top == BINARY32_INF) | (bottom == 0u);
    let is_nan = (is_zero & is_infinite) | (max(top, bottom) > BINARY32_INF);
    let magnitude = select(select(finite, 0u, is_zero), BINARY32_INF, is_infinite);
    return select(magnitude | ((a ^ b) & SIGN_BIT), BINARY32_NAN, is_nan);
}

fn binary32_sqrt(bits: u32) -> u32 {
    let x = binary32_unpack(bits & ~SIGN_BIT);
    let radicand = x.significand << u32(x.exponent & 1);
    let estimate = sqrt(f32(i32(radicand)) * 0x1p25f);
    let guess = u32(i32(estimate));
    let error = i32((radicand << 25u) - guess * guess);
    let root = guess + u32(i32(round(0.5 * f32(error) / estimate)));
    // A root is never subnormal, and never halfway between two floats.
    let significand = (root + u32(i32((radicand << 25u) - root * root) >= 0)) >> 1u;
    let finite = (u32((x.exponent >> 1u) + 126) << 23u) + significand;
    let is_own_root = ((bits << 1u) == 0u) | (bits == BINARY32_INF);
    return select(select(finite, BINARY32_NAN, bits > BINARY32_INF), bits, is_own_root);
}

// Exact. Brings down 8 bits at a time, so it loops at most 35 times.
fn binary32_fmod(a: u32, b: u32) -> u32 {
    let top = a & ~SIGN_BIT;
    let bottom = b & ~SIGN_BIT;
    if (top >= BINARY32_INF) | (bottom > BINARY32_INF) | (bottom == 0u) { return BINARY32_NAN; }
    if top < bottom { return a; }
    let x = binary32_unpack(top);
    let y = binary32_unpack(bottom);
    var rest = x.significand;
    var places = u32(x.exponent - y.exponent);
    loop {
        let count = min(places, 8u);
        rest = (rest << count) % y.significand;
        places -= count;
        if places == 0u { break; }
    }
    return (a & SIGN_BIT) | binary32_from_integer(vec2u(rest, 0u), y.exponent - 23);
}

// The bits of magnitude * 2^scale, rounded once.
fn binary32_from_integer(magnitude: vec2u, scale: i32) -> u32 {
    let zeros = pair_leading_zeros(magnitude);
    let significand = pair_shift_right_sticky(pair_shift_left(magnitude, zeros), 33u).x;
    return select(binary32_pack(significand, scale + 63 - i32(zeros)), 0u, significand == 0u);
}
