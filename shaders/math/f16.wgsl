// binary16, computed in f32. With more than twice the precision, rounding the f32 result again gives the correctly
// rounded sum, product, quotient and root. Every f16 subnormal is a normal f32, so none is flushed.

// The smallest normal f16, and the first power of two that overflows, as f32 bits.
const F16_SMALLEST_NORMAL = 0x38800000u;
const F16_OVERFLOW = 0x47800000u;
// The difference between the exponents' biases, in the place of f32's exponent.
const F16_REBIAS = 0x38000000u;

fn from_bits_f16(bits: u32) -> F16 {
    let magnitude = bits & 0x7fffu;
    let normal = (magnitude << 13u) + select(F16_REBIAS, 2u * F16_REBIAS, magnitude >= 0x7c00u);
    let subnormal = bitcast<u32>(f32(i32(magnitude)) * 0x1p-24f);
    return bitcast<f32>(select(normal, subnormal, magnitude < 0x400u) | ((bits << 16u) & SIGN_BIT));
}

fn to_bits_f16(x: F16) -> u32 {
    let magnitude = binary32_magnitude(x);
    let normal = (magnitude - select(F16_REBIAS, 2u * F16_REBIAS, magnitude >= BINARY32_INF)) >> 13u;
    let subnormal = u32(i32(bitcast<f32>(min(magnitude, F16_SMALLEST_NORMAL)) * 0x1p24f));
    return select(normal, subnormal, magnitude < F16_SMALLEST_NORMAL) | ((bitcast<u32>(x) & SIGN_BIT) >> 16u);
}

fn cast_f32_to_f16(x: f32) -> F16 {
    let magnitude = binary32_magnitude(x);
    let normal = (magnitude + 0xfffu + ((magnitude >> 13u) & 1u)) & ~0x1fffu;
    let subnormal = bitcast<u32>(round(bitcast<f32>(min(magnitude, F16_SMALLEST_NORMAL)) * 0x1p24f) * 0x1p-24f);
    let finite = select(normal, subnormal, magnitude < F16_SMALLEST_NORMAL);
    let beyond = select(BINARY32_INF, BINARY32_NAN, magnitude > BINARY32_INF);
    return bitcast<f32>(select(finite, beyond, normal >= F16_OVERFLOW) | (bitcast<u32>(x) & SIGN_BIT));
}

fn ldexp_f16(x: F16, n: i32) -> F16 { return cast_f32_to_f16(ldexp_f32(x, n)); }
fn exponent_f16(x: F16) -> i32 { return exponent_f32(x); }
fn fma_loose_f16(a: F16, b: F16, c: F16) -> F16 { return cast_f32_to_f16(a * b + c); }

//! for OP in add subtract multiply divide floor_divide remainder
fn OP_f16(a: F16, b: F16) -> F16 { return cast_f32_to_f16(OP_f32(a, b)); }

//! for OP in square reciprocal sqrt
fn OP_f16(x: F16) -> F16 { return cast_f32_to_f16(OP_f32(x)); }

// The rest need no rounding.
//! for OP in maximum minimum fmax fmin copysign fmod
fn OP_f16(a: F16, b: F16) -> F16 { return OP_f32(a, b); }

//! for OP in negative abs sign floor ceil trunc round
fn OP_f16(x: F16) -> F16 { return OP_f32(x); }

//! for OP in equal less less_equal
fn OP_f16(a: F16, b: F16) -> bool { return OP_f32(a, b); }

//! for OP in isnan isinf isfinite iszero signbit
fn OP_f16(x: F16) -> bool { return OP_f32(x); }

//! for OP in nan inf
fn OP_f16() -> F16 { return OP_f32(); }
