// IEEE binary64 in pairs of words, rounded to nearest even, with subnormals. There are no loops and no branches:
// drivers inline every call, and control flow is what makes them slow to compile.

//! only emulated
fn from_bits_f64(bits: vec2u) -> F64 { return bits; }
fn to_bits_f64(x: F64) -> vec2u { return x; }
fn nan_f64() -> F64 { return vec2u(0u, BINARY64_NAN); }
fn inf_f64() -> F64 { return vec2u(0u, BINARY64_INF); }

// Neither fast-math nor flushing can touch integers.
fn opaque_f64(x: F64) -> F64 { return x; }
fn lifted_f64(x: F64, divisor: F64) -> F64 { return x; }
fn lowered_f64(x: F64, divisor: F64) -> F64 { return x; }

fn isnan_f64(x: F64) -> bool { return binary64_summary(x) > BINARY64_INF; }
fn isinf_f64(x: F64) -> bool { return binary64_summary(x) == BINARY64_INF; }
fn isfinite_f64(x: F64) -> bool { return (x.y & ~SIGN_BIT) < BINARY64_INF; }
fn iszero_f64(x: F64) -> bool { return (x.x | (x.y << 1u)) == 0u; }
fn signbit_f64(x: F64) -> bool { return x.y >= SIGN_BIT; }

fn negative_f64(x: F64) -> F64 { return vec2u(x.x, x.y ^ SIGN_BIT); }
fn abs_f64(x: F64) -> F64 { return vec2u(x.x, x.y & ~SIGN_BIT); }
fn copysign_f64(a: F64, b: F64) -> F64 { return vec2u(a.x, (a.y & ~SIGN_BIT) | (b.y & SIGN_BIT)); }

// A signed integer in the same order as the number. Both zeros give 0.
fn ordinal_f64(x: F64) -> I64 { return pair_negate_if(abs_f64(x), x.y >= SIGN_BIT); }

fn ordered_f64(a: F64, b: F64) -> bool { return max(binary64_summary(a), binary64_summary(b)) <= BINARY64_INF; }
fn equal_f64(a: F64, b: F64) -> bool { return (all(a == b) & !isnan_f64(a)) | iszero_f64(a | b); }
fn less_f64(a: F64, b: F64) -> bool { return less_i64(ordinal_f64(a), ordinal_f64(b)) & ordered_f64(a, b); }
fn less_equal_f64(a: F64, b: F64) -> bool { return !less_i64(ordinal_f64(b), ordinal_f64(a)) & ordered_f64(a, b); }

// The significand of a finite number, with bit 61 as the units' place.
fn addend_f64(x: F64) -> vec2u {
    let high = (x.y & 0xfffffu) | min(x.y & BINARY64_INF, 0x100000u);
    return vec2u(x.x << 9u, (high << 9u) | (x.x >> 23u));
}

fn add_f64(a: F64, b: F64) -> F64 {
    let swap = pair_less(vec2u(a.x, a.y << 1u), vec2u(b.x, b.y << 1u));
    let large = select(a, b, swap);
    let small = select(b, a, swap);
    let opposite = (a.y ^ b.y) >= SIGN_BIT;
    let field = max((large.y >> 20u) & 0x7ffu, 1u);
    let aligned = pair_shift_right_sticky(addend_f64(small), field - max((small.y >> 20u) & 0x7ffu, 1u));
    let sum = pair_add(addend_f64(large), pair_negate_if(aligned, opposite));
    // Normalising stops at the smallest exponent, which leaves a subnormal.
    let shift = min(pair_leading_zeros(sum) - 1u, field);
    let rounded = binary64_round(pair_shift_left(sum, shift), field - shift);
    let zero = vec2u(0u, a.y & b.y & SIGN_BIT);
    let finite = select(vec2u(rounded.x, rounded.y | (large.y & SIGN_BIT)), zero, (sum.x | sum.y) == 0u);
    // A NaN is larger than anything else, and only opposite infinities sum to zero here.
    let special = vec2u(large.x, large.y | select(0u, BINARY64_NAN, (sum.x | sum.y) == 0u));
    return select(finite, special, field == 0x7ffu);
}

fn subtract_f64(a: F64, b: F64) -> F64 { return add_f64(a, vec2u(b.x, b.y ^ SIGN_BIT)); }

// The result of a product or a quotient, where being both zero and infinite means NaN.
fn classified_f64(finite: vec2u, signs: u32, is_zero: bool, is_infinite: bool) -> F64 {
    let special = select(0u, select(BINARY64_INF, BINARY64_NAN, is_zero), is_infinite);
    let magnitude = select(finite, vec2u(0u, special), is_zero | is_infinite);
    return vec2u(magnitude.x, magnitude.y | (signs & SIGN_BIT));
}

fn multiply_f64(a: F64, b: F64) -> F64 {
    // Only the smaller needs normalising: if both are subnormal, the product is zero whatever their significands.
    let swap = (a.y << 1u) < (b.y << 1u);
    let large = select(a, b, swap);
    let x = vec2u(large.x << 11u, SIGN_BIT | (large.y << 11u) | (large.x >> 21u));
    let small = binary64_unpack(select(b, a, swap));
    let y = small.significand;

    // y is below 2^63, so only the second of these sums can carry.
    let low = mul_wide_u32(x.x, y.x);
    let first = pair_add(mul_wide_u32(x.x, y.y), vec2u(low.y, 0u));
    let middle = pair_add(first, mul_wide_u32(x.y, y.x));
    let high = pair_add(mul_wide_u32(x.y, y.y), vec2u(middle.y, u32(middle.y < first.y)));
    let is_full = high.y >= 0x40000000u;
    let product = select(pair_add(high, high), high, is_full) | vec2u(min(low.x | middle.x, 1u), 0u);
    let finite = binary64_pack(product, i32(binary64_field(large)) - 1023 + small.exponent + i32(is_full));

    let summaries = vec2u(binary64_summary(a), binary64_summary(b));
    let highest = max(summaries.x, summaries.y);
    let is_zero = (min(summaries.x, summaries.y) == 0u) | (highest > BINARY64_INF);
    return classified_f64(finite, a.y ^ b.y, is_zero, highest >= BINARY64_INF);
}

fn fma_loose_f64(a: F64, b: F64, c: F64) -> F64 { return add_f64(multiply_f64(a, b), c); }

// The last step of a quotient or a root. `estimate` has 55 bits and is within 1 of the truth, which lies on the side
// that the sign of `residual` gives.
fn settle_f64(estimate: vec2u, residual: vec2u) -> vec2u {
    let below = pair_subtract(estimate, vec2u(residual.y >> 31u, 0u));
    return vec2u((below.x << 8u) | min(residual.x | residual.y, 1u), (below.y << 8u) | (below.x >> 24u));
}

fn divide_f64(a: F64, b: F64) -> F64 {
    let x = binary64_unpack(a);
    let y = binary64_unpack(b);
    let doubling = u32(pair_less(x.significand, y.significand));
    let divisor = pair_shift_right(y.significand, 2u);
    let inverse = 1.0 / f32(i32(divisor.y | 0x10000000u));
    let start = Binary64Division(vec2u(0u), pair_shift_right(x.significand, 2u - doubling));
    let first = binary64_divide_step(start, divisor, inverse, 18u);
    let second = binary64_divide_step(first, divisor, inverse, 18u);
    let third = binary64_divide_step(second, divisor, inverse, 18u);
    let finite = binary64_pack(settle_f64(third.quotient, third.rest), x.exponent - y.exponent - i32(doubling));

    let top = binary64_summary(a);
    let bottom = binary64_summary(b);
    let is_zero = (top == 0u) | (top > BINARY64_INF) | (bottom >= BINARY64_INF);
    let is_infinite = (bottom == 0u) | (bottom > BINARY64_INF) | (top >= BINARY64_INF);
    return classified_f64(finite, a.y ^ b.y, is_zero, is_infinite);
}

// One Newton step, which appends 14 bits to the root. The residual is exact although its terms wrap, and fits an i32
// without its `dropped` low bits. `gain` turns that into units of the longer root.
fn refine_root_f64(root: vec2u, radicand: vec2u, dropped: u32, gain: f32) -> vec2u {
    let residual = pair_shift_right(pair_subtract(radicand, pair_multiply(root, root)), dropped).x;
    return pair_add(pair_shift_left(root, 14u), pair_from_i32(i32(round(f32(i32(residual)) * gain))));
}

fn sqrt_f64(x: F64) -> F64 {
    let parts = binary64_unpack(x);
    // From 1 to 4, in units of 2^-52.
    let radicand = pair_shift_right(parts.significand, 10u - u32(parts.exponent & 1));
    let estimate = sqrt(f32(i32(max(pair_shift_right(radicand, 24u).x, 0x10000000u))) * 0x1p-28f);
    let inverse = 1.0 / estimate;
    // Roots in units of 2^-26, 2^-40 and 2^-54.
    let coarse = vec2u(u32(i32(estimate * 0x1p26f)), 0u);
    let finer = refine_root_f64(coarse, radicand, 8u, inverse * 0x1p-5f);
    let root = refine_root_f64(finer, pair_shift_left(radicand, 28u), 18u, inverse * 0x1p-9f);
    let residual = pair_subtract(pair_shift_left(radicand, 56u), pair_multiply(root, root));
    let finite = binary64_round(settle_f64(root, residual), u32((parts.exponent >> 1u) + 1022));
    let is_own_root = iszero_f64(x) | all(x == inf_f64());
    return select(select(finite, nan_f64(), x.y >= BINARY64_INF), x, is_own_root);
}

fn ldexp_f64(x: F64, n: i32) -> F64 {
    let parts = binary64_unpack(x);
    let scaled = binary64_pack(parts.significand, parts.exponent + clamp(n, -4096, 4096));
    return select(x, copysign_f64(scaled, x), isfinite_f64(x) & !iszero_f64(x));
}

// The bits below the units' place, for a magnitude of at least 1.
fn fraction_mask_f64(x: F64) -> vec2u {
    return pair_shift_right(vec2u(0xffffffffu, 0xfffffu), min(binary64_field(x) - 1023u, 52u));
}

// Adds `bias` to the bits and clears the fraction. A magnitude below 1 becomes 1 or 0, as `to_one` says.
fn to_integral_f64(x: F64, bias: vec2u, to_one: bool) -> F64 {
    let small = vec2u(0u, (x.y & SIGN_BIT) | select(0u, 0x3ff00000u, to_one));
    return select(pair_add(x, bias) & ~fraction_mask_f64(x), small, binary64_field(x) < 1023u);
}

fn trunc_f64(x: F64) -> F64 { return to_integral_f64(x, vec2u(0u), false); }

fn floor_f64(x: F64) -> F64 {
    let outwards = signbit_f64(x) & !iszero_f64(x);
    return to_integral_f64(x, select(vec2u(0u), fraction_mask_f64(x), outwards), outwards);
}

fn ceil_f64(x: F64) -> F64 { return negative_f64(floor_f64(negative_f64(x))); }

fn round_f64(x: F64) -> F64 {
    let mask = fraction_mask_f64(x);
    let units = x & pair_add(mask, vec2u(1u, 0u));
    let odd = min(units.x | units.y, mask.x & 1u);
    return to_integral_f64(x, pair_add(pair_shift_right(mask, 1u), vec2u(odd, 0u)), binary64_summary(x) > 0x3fe00000u);
}
