// Correctly rounded quotients and roots of native f64.
//
// Vulkan promises them only f32's accuracy, and Mesa divides by multiplying with a reciprocal, so that 49 / 49 is not
// 1. Here the driver's answer is an estimate. Newton's method brings it within a few ulp, and then an exact residual in
// integers decides the last places, as in binary32.wgsl. No float in between is subnormal.

//! only native
// The linker makes this false where the adapter is known to round them correctly.
const MAY_MISROUND = true;

const F64_LEADING_BIT = 0x10000000000000lu;

fn driver_divide_f64(a: f64, b: f64) -> f64 { return a / b; }
fn driver_sqrt_f64(x: f64) -> f64 { return sqrt(x); }

// The magnitude significand * 2^(exponent - 52), with bit 52 of the significand as its highest.
struct NativeParts { significand: u64, exponent: i32 }

// Zero reads as a number below the smallest subnormal.
fn native_unpack(x: f64) -> NativeParts {
    let is_subnormal = magnitude_bits_f64(x) < F64_LEADING_BIT;
    let bits = magnitude_bits_f64(select(x, count_of_faint_f64(x), is_subnormal));
    let bias = select(1023, 1023 + SMALLEST_PLACE_f64, is_subnormal);
    return NativeParts((bits & (F64_LEADING_BIT - 1lu)) | F64_LEADING_BIT, i32(bits >> 52u) - bias);
}

// significand * 2^(doubling - 52). The leading bit is added to the exponent's field.
fn native_near_one(significand: u64, doubling: u32) -> f64 {
    return bitcast<f64>(significand + (u64(1022u + doubling) << 52u));
}

// x * 2^53, for an x from 1 to 2. For one that is a few ulp outside, it is a few units off.
fn native_units(x: f64) -> u64 { return (bitcast<u64>(x) - (1022lu << 52u)) << 1u; }

// The integer nearest to error * factor / 2^32.
fn native_correction(error: u64, factor: f32) -> u64 { return u64(i64(i32(round(f32(i32(error >> 32u)) * factor)))); }

fn corrected_divide_f64(a: f64, b: f64) -> f64 {
    let x = native_unpack(a);
    let y = native_unpack(b);
    let doubling = u32(x.significand < y.significand);
    let back = negative_f64(native_near_one(y.significand, 0u));
    let rough = opaque_f64(driver_divide_f64(1.0lf, native_near_one(y.significand, 0u)));
    let inverse = mul_add_f64(rough, mul_add_f64(rough, back, 1.0lf), rough);
    let dividend = native_near_one(x.significand, doubling);
    let estimate = multiply_f64(dividend, inverse);
    let guess = native_units(mul_add_f64(inverse, mul_add_f64(estimate, back, dividend), estimate));
    // The products wrap, but their difference is small and so exact.
    let error = (x.significand << (53u + doubling)) - guess * y.significand;
    let correction = native_correction(error, f32(inverse) * 0x1p-20f);
    let rest = i64(error - correction * y.significand);
    let significand = ((guess + correction - u64(u32(rest < 0li))) << 9u) | u64(u32(rest != 0li));
    let finite = from_bits_u64(binary64_pack(to_bits_u64(significand), x.exponent - y.exponent - i32(doubling)));

    let is_zero = iszero_f64(a) | isinf_f64(b);
    let is_infinite = isinf_f64(a) | iszero_f64(b);
    let is_nan = (is_zero & is_infinite) | isnan_f64(a) | isnan_f64(b);
    let magnitude = select(select(finite, 0lu, is_zero), F64_INF_BITS, is_infinite);
    let sign = (bitcast<u64>(a) ^ bitcast<u64>(b)) & F64_SIGN_BIT;
    return select(bitcast<f64>(magnitude | sign), nan_f64(), is_nan);
}

fn corrected_sqrt_f64(a: f64) -> f64 {
    let x = native_unpack(a);
    let doubling = u32(x.exponent & 1);
    let radicand = native_near_one(x.significand, doubling);
    let rough = opaque_f64(driver_sqrt_f64(radicand));
    let slope = 0.5 / f32(rough);
    let closer = mul_add_f64(f64(slope), mul_add_f64(negative_f64(rough), rough, radicand), rough);
    let guess = native_units(mul_add_f64(f64(slope), mul_add_f64(negative_f64(closer), closer, radicand), closer));
    let square = x.significand << (54u + doubling);
    let root = guess + native_correction(square - guess * guess, slope * 0x1p-21f);
    // A root is never subnormal, and never halfway between two floats.
    let significand = (root + u64(u32(i64(square - root * root) >= 0li))) >> 1u;
    let finite = bitcast<f64>((u64(u32((x.exponent >> 1u) + 1022)) << 52u) + significand);
    let is_own_root = iszero_f64(a) | (isinf_f64(a) & !signbit_f64(a));
    return select(select(finite, nan_f64(), isnan_f64(a) | signbit_f64(a)), a, is_own_root);
}
