// Unsigned 64-bit arithmetic on a pair of words (low, high). Shift counts are below 64 unless a comment says otherwise.

fn pair_add(a: vec2u, b: vec2u) -> vec2u {
    let low = a.x + b.x;
    return vec2u(low, a.y + b.y + u32(low < a.x));
}

fn pair_subtract(a: vec2u, b: vec2u) -> vec2u { return vec2u(a.x - b.x, a.y - b.y - u32(a.x < b.x)); }

fn pair_negate_if(a: vec2u, condition: bool) -> vec2u {
    return select(a, vec2u(0u - a.x, ~a.y + u32(a.x == 0u)), condition);
}

// The low half of the product.
fn pair_multiply(a: vec2u, b: vec2u) -> vec2u {
    let low = mul_wide_u32(a.x, b.x);
    return vec2u(low.x, low.y + a.x * b.y + a.y * b.x);
}

fn pair_less(a: vec2u, b: vec2u) -> bool { return select((a.y < b.y), (a.x < b.x), a.y == b.y); }

fn pair_from_i32(a: i32) -> vec2u { return vec2u(u32(a), u32(a >> 31u)); }

// The bits that cross between the words move in two shifts, because one shift by 32 would be a shift by 0.
fn pair_shift_left(a: vec2u, count: u32) -> vec2u {
    let n = count & 31u;
    let low = a.x << n;
    return select(vec2u(low, (a.y << n) | ((a.x >> 1u) >> (31u - n))), vec2u(0u, low), count >= 32u);
}

fn pair_shift_right(a: vec2u, count: u32) -> vec2u {
    let n = count & 31u;
    let high = a.y >> n;
    return select(vec2u((a.x >> n) | ((a.y << 1u) << (31u - n)), high), vec2u(high, 0u), count >= 32u);
}

// Sets the lowest bit if any bit is lost, which is all that rounding needs to know of them. Takes any count.
fn pair_shift_right_sticky(a: vec2u, count: u32) -> vec2u {
    let n = min(count, 63u);
    let mask = (1u << (n & 31u)) - 1u;
    let lost = select(a.x & mask, a.x | (a.y & mask), n >= 32u);
    let kept = pair_shift_right(a, n);
    return vec2u(kept.x | min(lost, 1u), kept.y);
}

// Zero gives 63, so that the result is always a valid shift count.
fn pair_leading_zeros(a: vec2u) -> u32 {
    let is_small = a.y == 0u;
    return select(31u, 63u, is_small) - firstLeadingBit(select(a.y, a.x | 1u, is_small));
}
