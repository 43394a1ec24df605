// What every spectral kernel shares. Matrices are first scaled by a power of two, so that their largest part is near 1.

fn negated(x: Real) -> Real { return negative_R(x); }
fn size_of(x: Real) -> Real { return abs_R(x); }
fn with_sign_of(x: Real, sign: Real) -> Real { return copysign_R(x, sign); }
fn larger(a: Real, b: Real) -> Real { return select(a, b, less(a, b)); }
fn precedes(a: Real, b: Real, wins_ties: bool) -> bool { return select(less(a, b), !less(b, a), wins_ties); }
fn squared(x: Real) -> Real { return mul(x, x); }
// `select`, which takes no struct.
fn either(no: Number, yes: Number, condition: bool) -> Number { return where_T(condition, yes, no); }

// A magnitude is a binary exponent plus this, so that magnitudes order as sizes do.
const MAGNITUDE_OF_ONE = 2048u;
const NOT_FINITE = 4096u;

fn real_magnitude(x: Real) -> u32 {
    let finite = select(u32(exponent_R(x) + i32(MAGNITUDE_OF_ONE)), 0u, iszero_R(x));
    return select(NOT_FINITE, finite, isfinite_R(x));
}

fn magnitude(z: Number) -> u32 { return max(real_magnitude(real_part(z)), real_magnitude(imaginary_part(z))); }

// Zero and what is not finite are left unscaled.
fn exponent_of(level: u32) -> i32 { return select(i32(level) - i32(MAGNITUDE_OF_ONE), 0, level % NOT_FINITE == 0u); }

// Scales a matrix's element. A matrix that is not finite becomes zero, so that no later step meets a NaN.
fn normalised(z: Number, level: u32) -> Number {
    return either(times_two_to_the(z, -exponent_of(level)), zero(), level == NOT_FINITE);
}
