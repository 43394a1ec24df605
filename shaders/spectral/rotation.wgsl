// Jacobi's rotations, and the order in which they are taken.

fn report(level: u32, has_converged: bool) {
    if (level == NOT_FINITE) | !has_converged { raise_fault(u32(!has_converged)); }
}

// Up to this sweep small values are resolved to their own precision, and later only to that of the largest.
const STRICT_SWEEPS = 12u;

// The cosine is kept less one. Rounded itself, it would lengthen both vectors in every small rotation.
struct Rotation { shortfall: Real, sine: Number, shift: Real }

// Diagonalises a Hermitian 2×2 matrix, whose diagonal becomes `first - shift` and `second + shift`.
fn rotation_for(first: Real, second: Real, coupling: Number, is_needed: bool) -> Rotation {
    let spread = mul(HALF, sub(second, first));
    let strength = select(ONE, squared_size(coupling), is_needed);
    let reach = add(spread, with_sign_of(root(add(squared(spread), strength)), spread));
    let ratio = select(ZERO, div(ONE, reach), is_needed);
    let tangent = times_real(coupling, ratio);
    let cosine = div(ONE, root(add(ONE, squared_size(tangent))));
    let sine = times_real(tangent, cosine);
    return Rotation(negated(div(squared_size(sine), add(ONE, cosine))), sine, mul(ratio, strength));
}

fn conjugate_rotation(turn: Rotation) -> Rotation { return Rotation(turn.shortfall, conjugate(turn.sine), turn.shift); }

// What the elements `x` and `y` of a row become, when their columns are rotated.
fn turned_first(turn: Rotation, x: Number, y: Number) -> Number {
    return plus(x, minus_product(times_real(x, turn.shortfall), conjugate(turn.sine), y));
}

fn turned_second(turn: Rotation, x: Number, y: Number) -> Number {
    return plus(y, plus_product(times_real(y, turn.shortfall), turn.sine, x));
}

// A round-robin tournament: in `players - 1` rounds of disjoint pairs, each of an even number meets every other.
fn pair_in(stage: u32, pair: u32, players: u32) -> vec2u {
    let circle = players - 1u;
    let both = vec2u(stage + pair, stage + circle - pair);
    let wrapped = select(both, both - circle, both >= vec2u(circle));
    return vec2u(wrapped.x, select(wrapped.y, circle, pair == 0u));
}
