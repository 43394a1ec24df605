// Complex arithmetic, with NumPy's formulas and so its infinities and NaNs.

fn real_c64(z: C64) -> F32 { return z.x; }
fn imag_c64(z: C64) -> F32 { return z.y; }
fn from_bits_c64(bits: vec2u) -> C64 { return bitcast<vec2f>(bits); }
fn to_bits_c64(z: C64) -> vec2u { return vec2u(to_bits_f32(z.x), to_bits_f32(z.y)); }

fn real_c128(z: C128) -> F64 { return z.re; }
fn imag_c128(z: C128) -> F64 { return z.im; }
fn from_bits_c128(bits: vec4u) -> C128 { return C128(from_bits_f64(bits.xy), from_bits_f64(bits.zw)); }
fn to_bits_c128(z: C128) -> vec4u { return vec4u(to_bits_f64(z.re), to_bits_f64(z.im)); }

//! for T in c64 c128; R in f32 f64; RE in x re; IM in y im
fn complex_T(re: R, im: R) -> T { return T(re, im); }
fn conj_T(z: T) -> T { return T(z.RE, negative_R(z.IM)); }
fn negative_T(z: T) -> T { return T(negative_R(z.RE), negative_R(z.IM)); }
fn round_T(z: T) -> T { return T(round_R(z.RE), round_R(z.IM)); }
fn add_T(a: T, b: T) -> T { return T(add_R(a.RE, b.RE), add_R(a.IM, b.IM)); }
fn subtract_T(a: T, b: T) -> T { return T(subtract_R(a.RE, b.RE), subtract_R(a.IM, b.IM)); }

fn multiply_T(a: T, b: T) -> T {
    return T(
        subtract_R(multiply_R(a.RE, b.RE), multiply_R(a.IM, b.IM)),
        add_R(multiply_R(a.RE, b.IM), multiply_R(a.IM, b.RE)),
    );
}

fn square_T(z: T) -> T {
    let mixed = multiply_R(z.RE, z.IM);
    return T(subtract_R(square_R(z.RE), square_R(z.IM)), add_R(mixed, mixed));
}

// Smith's method: scaling by the ratio of the divisor's parts avoids their squares, which would overflow.
struct Divisor_T { is_steep: bool, ratio: R, scale: R }

fn prepare_divisor_T(z: T) -> Divisor_T {
    let is_steep = less_R(abs_R(z.RE), abs_R(z.IM));
    let large = select(z.RE, z.IM, is_steep);
    let small = select(z.IM, z.RE, is_steep);
    let ratio = divide_R(small, large);
    return Divisor_T(is_steep, ratio, add_R(large, multiply_R(small, ratio)));
}

// Divides by the scale where NumPy multiplies by its reciprocal, so that a real divisor gives exact quotients.
fn divide_T(a: T, b: T) -> T {
    let divisor = prepare_divisor_T(b);
    let along = select(a.RE, a.IM, divisor.is_steep);
    let across = select(a.IM, a.RE, divisor.is_steep);
    let turned = multiply_R(along, divisor.ratio);
    let re = add_R(along, multiply_R(across, divisor.ratio));
    let im = subtract_R(select(across, turned, divisor.is_steep), select(turned, across, divisor.is_steep));
    let by_zero = iszero_T(b);
    let scale = select(divisor.scale, lit_R(0), by_zero);
    return T(divide_R(select(re, a.RE, by_zero), scale), divide_R(select(im, a.IM, by_zero), scale));
}

fn reciprocal_T(z: T) -> T {
    let divisor = prepare_divisor_T(z);
    let re = select(lit_R(1), divisor.ratio, divisor.is_steep);
    let im = select(divisor.ratio, lit_R(1), divisor.is_steep);
    return T(divide_R(re, divisor.scale), divide_R(negative_R(im), divisor.scale));
}

fn isnan_T(z: T) -> bool { return isnan_R(z.RE) | isnan_R(z.IM); }
fn isinf_T(z: T) -> bool { return isinf_R(z.RE) | isinf_R(z.IM); }
fn isfinite_T(z: T) -> bool { return isfinite_R(z.RE) & isfinite_R(z.IM); }
fn iszero_T(z: T) -> bool { return iszero_R(z.RE) & iszero_R(z.IM); }
fn equal_T(a: T, b: T) -> bool { return equal_R(a.RE, b.RE) & equal_R(a.IM, b.IM); }
fn maximum_T(a: T, b: T) -> T { return where_T(less_equal_T(b, a) | isnan_T(a), a, b); }
fn minimum_T(a: T, b: T) -> T { return where_T(less_equal_T(a, b) | isnan_T(a), a, b); }

//! for T in c64 c128; R in f32 f64; RE in x re; IM in y im
//! for OP in less less_equal
// By the real parts, then the imaginary. A NaN in any part is unordered.
fn OP_T(a: T, b: T) -> bool {
    return select(less_R(a.RE, b.RE) & !(isnan_R(a.IM) | isnan_R(b.IM)), OP_R(a.IM, b.IM), equal_R(a.RE, b.RE));
}
