// f32. Sums and products are the adapter's own, which may flush subnormals to zero.

fn from_bits_f32(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn to_bits_f32(x: f32) -> u32 { return bitcast<u32>(x) | select(0u, opaque_zero, MAY_FOLD); }

// Hides where a value came from. With `|`, two barriers in a row merge into one; with `^` they would cancel.
fn opaque_f32(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) | opaque_zero); }

// A barrier of another kind, so that `x - x` does not show the same operand twice.
fn disguised_f32(bits: u32) -> f32 { return bitcast<f32>(bits + opaque_zero); }

fn nan_f32() -> f32 { return disguised_f32(BINARY32_NAN); }
fn inf_f32() -> f32 { return disguised_f32(BINARY32_INF); }

fn add_f32(a: f32, b: f32) -> f32 { return opaque_f32(opaque_f32(a) + opaque_f32(b)); }
fn subtract_f32(a: f32, b: f32) -> f32 { return opaque_f32(opaque_f32(a) - disguised_f32(bitcast<u32>(b))); }
fn multiply_f32(a: f32, b: f32) -> f32 { return opaque_f32(opaque_f32(a) * opaque_f32(b)); }
fn fma_loose_f32(a: f32, b: f32, c: f32) -> f32 { return a * b + c; }
fn divide_f32(a: f32, b: f32) -> f32 { return bitcast<f32>(binary32_divide(to_bits_f32(a), to_bits_f32(b))); }
fn fmod_f32(a: f32, b: f32) -> f32 { return bitcast<f32>(binary32_fmod(to_bits_f32(a), to_bits_f32(b))); }
fn sqrt_f32(x: f32) -> f32 { return bitcast<f32>(binary32_sqrt(to_bits_f32(x))); }

fn isnan_f32(x: f32) -> bool { return binary32_magnitude(x) > BINARY32_INF; }
fn isinf_f32(x: f32) -> bool { return binary32_magnitude(x) == BINARY32_INF; }
fn isfinite_f32(x: f32) -> bool { return binary32_magnitude(x) < BINARY32_INF; }
fn iszero_f32(x: f32) -> bool { return binary32_magnitude(x) == 0u; }
fn signbit_f32(x: f32) -> bool { return to_bits_f32(x) >= SIGN_BIT; }

fn negative_f32(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ SIGN_BIT); }
fn abs_f32(x: f32) -> f32 { return bitcast<f32>(binary32_magnitude(x)); }
// Disguised for the same reason as float64's.
fn copysign_f32(a: f32, b: f32) -> f32 { return disguised_f32(binary32_magnitude(a) | (to_bits_f32(b) & SIGN_BIT)); }

// floor(log2 |x|), for a finite x that is not zero.
fn exponent_f32(x: f32) -> i32 { return binary32_unpack(binary32_magnitude(x)).exponent; }

// 2^n, for n from -126 to 127.
fn two_to_the_f32(n: i32) -> f32 { return bitcast<f32>(u32(n + 127) << 23u); }

// Three factors span every exponent. Steps down stop 24 bits short, so that only the last product is rounded.
fn in_three_steps_f32(x: f32, n: i32) -> f32 {
    let first = select(select(0, 127, n > 127), -102, n < -126);
    let second = select(select(0, 127, n > 254), -102, n < -228);
    let scaled = multiply_f32(multiply_f32(x, two_to_the_f32(first)), two_to_the_f32(second));
    return multiply_f32(scaled, two_to_the_f32(clamp(n - first - second, -126, 127)));
}

// The rest of a division by a tiny number may be subnormal though both operands are normal. Scaling by 2^24, where
// the divisor calls for it, keeps that from being flushed in the middle of `remainder` or `floor_divide`.
fn lift_places_f32(divisor: f32) -> i32 { return select(0, 24, binary32_magnitude(divisor) < (25u << 23u)); }
fn lowered_f32(x: f32, divisor: f32) -> f32 { return rescale_f32(x, -lift_places_f32(divisor)); }

fn lifted_f32(x: f32, divisor: f32) -> f32 {
    let places = lift_places_f32(divisor);
    let from_subnormal = copysign_f32(f32(i32(binary32_magnitude(x))) * 0x1p-125f, x);
    let is_subnormal = binary32_magnitude(x) < 0x800000u;
    return select(multiply_f32(x, two_to_the_f32(places)), from_subnormal, is_subnormal & (places != 0));
}

//! for OP in equal less less_equal; SYMBOL in == < <=
fn OP_f32(a: f32, b: f32) -> bool {
    let holds = select((a SYMBOL b), (ordinal_f32(a) SYMBOL ordinal_f32(b)), MAY_FLUSH);
    return holds & (max(binary32_magnitude(a), binary32_magnitude(b)) <= BINARY32_INF);
}

//! for OP in maximum minimum; SYMBOL in > <
// If either is NaN, so is the larger magnitude.
fn OP_f32(a: f32, b: f32) -> f32 {
    let larger = max(binary32_magnitude(a), binary32_magnitude(b));
    let wins = select((a SYMBOL b), (ordinal_f32(a) SYMBOL ordinal_f32(b)), MAY_FLUSH);
    return select(select(b, a, wins), bitcast<f32>(larger), larger > BINARY32_INF);
}

//! for OP in floor ceil trunc round
fn OP_f32(x: f32) -> f32 { return select(x, copysign_f32(OP(visible_f32(x)), x), isfinite_f32(x)); }
