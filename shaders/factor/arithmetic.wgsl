// Arithmetic that reads the same for real and complex numbers. It is the driver's own where there is one, and so may
// fuse and reorder, as a matrix product does.

//! once
fn zero() -> Number { return from_real(real_zero()); }
fn one() -> Number { return from_real(real_one()); }

//! native
fn real_times(a: Real, b: Real) -> Real { return a * b; }
fn real_plus_product(sum: Real, a: Real, b: Real) -> Real { return sum + a * b; }
fn real_minus_product(sum: Real, a: Real, b: Real) -> Real { return sum - a * b; }

//! emulated
fn real_times(a: Real, b: Real) -> Real { return multiply_R(a, b); }
fn real_plus_product(sum: Real, a: Real, b: Real) -> Real { return add_R(sum, multiply_R(a, b)); }
fn real_minus_product(sum: Real, a: Real, b: Real) -> Real { return subtract_R(sum, multiply_R(a, b)); }

//! real
fn from_real(x: Real) -> Number { return x; }
fn real_part(z: Number) -> Real { return z; }
fn imaginary_part(z: Number) -> Real { return real_zero(); }
fn conjugate(z: Number) -> Number { return z; }
fn times(a: Number, b: Number) -> Number { return real_times(a, b); }
fn plus_product(sum: Number, a: Number, b: Number) -> Number { return real_plus_product(sum, a, b); }
fn minus_product(sum: Number, a: Number, b: Number) -> Number { return real_minus_product(sum, a, b); }
fn times_real(z: Number, x: Real) -> Number { return real_times(z, x); }
fn over_real(z: Number, x: Real) -> Number { return divide_R(z, x); }
fn times_two_to_the(z: Number, n: i32) -> Number { return ldexp_R(z, n); }
fn squared_size(z: Number) -> Real { return real_times(z, z); }
fn taxicab_size(z: Number) -> Real { return abs_R(z); }
fn largest_part(z: Number) -> Real { return abs_R(z); }

//! complex
fn from_real(x: Real) -> Number { return complex_T(x, real_zero()); }
fn real_part(z: Number) -> Real { return real_T(z); }
fn imaginary_part(z: Number) -> Real { return imag_T(z); }
fn conjugate(z: Number) -> Number { return conj_T(z); }

fn times(a: Number, b: Number) -> Number {
    return complex_T(
        real_minus_product(real_times(real_T(a), real_T(b)), imag_T(a), imag_T(b)),
        real_plus_product(real_times(real_T(a), imag_T(b)), imag_T(a), real_T(b)),
    );
}

fn plus_product(sum: Number, a: Number, b: Number) -> Number {
    return complex_T(
        real_minus_product(real_plus_product(real_T(sum), real_T(a), real_T(b)), imag_T(a), imag_T(b)),
        real_plus_product(real_plus_product(imag_T(sum), real_T(a), imag_T(b)), imag_T(a), real_T(b)),
    );
}

fn minus_product(sum: Number, a: Number, b: Number) -> Number {
    return complex_T(
        real_plus_product(real_minus_product(real_T(sum), real_T(a), real_T(b)), imag_T(a), imag_T(b)),
        real_minus_product(real_minus_product(imag_T(sum), real_T(a), imag_T(b)), imag_T(a), real_T(b)),
    );
}

fn times_real(z: Number, x: Real) -> Number { return complex_T(real_times(real_T(z), x), real_times(imag_T(z), x)); }
fn over_real(z: Number, x: Real) -> Number { return complex_T(divide_R(real_T(z), x), divide_R(imag_T(z), x)); }
fn times_two_to_the(z: Number, n: i32) -> Number { return complex_T(ldexp_R(real_T(z), n), ldexp_R(imag_T(z), n)); }
fn squared_size(z: Number) -> Real { return real_plus_product(real_times(real_T(z), real_T(z)), imag_T(z), imag_T(z)); }
fn taxicab_size(z: Number) -> Real { return add_R(abs_R(real_T(z)), abs_R(imag_T(z))); }
fn largest_part(z: Number) -> Real { return maximum_R(abs_R(real_T(z)), abs_R(imag_T(z))); }

//! narrow
fn real_zero() -> Real { return 0.0; }
fn real_one() -> Real { return 1.0; }
// A size's bits, which `pair_less` orders as the sizes are, with NaN above infinity.
fn size_key(size: Real) -> vec2u { return vec2u(0u, to_bits_f32(size) & ~SIGN_BIT); }
fn size_of_key(key: vec2u) -> Real { return from_bits_f32(key.y); }

//! wide
fn real_zero() -> Real { return from_bits_f64(vec2u(0u)); }
fn real_one() -> Real { return from_bits_f64(vec2u(0u, 0x3ff00000u)); }
fn size_key(size: Real) -> vec2u { return to_bits_f64(abs_f64(size)); }
fn size_of_key(key: vec2u) -> Real { return from_bits_f64(key); }
