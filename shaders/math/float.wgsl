// What the real floats share.

fn fmod_f64(a: F64, b: F64) -> F64 { return from_bits_f64(binary64_fmod(to_bits_f64(a), to_bits_f64(b))); }

// floor(log2 |x|), for a finite x that is not zero.
fn exponent_f64(x: F64) -> i32 { return binary64_unpack(to_bits_f64(x)).exponent; }

fn maximum_f64(a: F64, b: F64) -> F64 { return select(b, a, less_f64(b, a) | isnan_f64(a)); }
fn minimum_f64(a: F64, b: F64) -> F64 { return select(b, a, less_f64(a, b) | isnan_f64(a)); }

//! for T in f32 f64
fn square_T(x: T) -> T { return multiply_T(x, x); }
fn reciprocal_T(x: T) -> T { return divide_T(lit_T(1), x); }
fn fmax_T(a: T, b: T) -> T { return select(b, a, less_T(b, a) | isnan_T(b)); }
fn fmin_T(a: T, b: T) -> T { return select(b, a, less_T(a, b) | isnan_T(b)); }
fn sign_T(x: T) -> T { return select(select(copysign_T(lit_T(1), x), lit_T(0), iszero_T(x)), x, isnan_T(x)); }

fn remainder_T(a: T, b: T) -> T {
    let rest = fmod_T(a, b);
    let wraps = !iszero_T(rest) & (signbit_T(a) != signbit_T(b));
    return copysign_T(select(rest, lowered_T(add_T(lifted_T(rest, b), lifted_T(b, b)), b), wraps), b);
}

// As in NumPy, this agrees with `remainder`: 1 // 0.1 is 9, though 1 / 0.1 rounds to 10.
fn floor_divide_T(a: T, b: T) -> T {
    let rest = select(fmod_T(a, b), lit_T(0), iszero_T(b));
    let opposite = signbit_T(a) != signbit_T(b);
    let truncated = divide_T(subtract_T(lifted_T(a, b), lifted_T(rest, b)), lifted_T(b, b));
    let quotient = subtract_T(truncated, select(lit_T(0), lit_T(1), opposite & !iszero_T(rest)));
    // The quotient is an integer but for rounding.
    let below = floor_T(quotient);
    let nearest = select(below, ceil_T(quotient), less_T(lit_T(0.5), subtract_T(quotient, below)));
    return copysign_T(nearest, select(lit_T(1), lit_T(-1), opposite));
}

//! for T in f16 f32 f64; U in u16 u32 u64
// Compares bits, so that it steps through subnormals on any adapter.
fn nextafter_T(a: T, b: T) -> T {
    let start = from_bits_U(to_bits_T(abs_T(a)));
    let goal = from_bits_U(to_bits_T(abs_T(b)));
    let same_side = (signbit_T(a) == signbit_T(b)) | iszero_T(a);
    let stepped = add_U(start, cast_i32_to_U(select(-1, 1, same_side & less_U(start, goal))));
    let next = copysign_T(from_bits_T(to_bits_U(stepped)), select(a, b, iszero_T(a)));
    return select(select(next, b, same_side & equal_U(start, goal)), nan_T(), isnan_T(a) | isnan_T(b));
}
