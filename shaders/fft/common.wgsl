fn origin() -> Z { return Z(Real(0), Real(0)); }
fn chosen(otherwise: Z, z: Z, condition: bool) -> Z {
    return Z(select(otherwise.x, z.x, condition), select(otherwise.y, z.y, condition));
}
fn real_if(z: Z, condition: bool) -> Z { return Z(z.x, select(z.y, Real(0), condition)); }
fn conjugate(z: Z) -> Z { return Z(z.x, negated(z.y)); }
fn times_minus_i(z: Z) -> Z { return Z(z.y, negated(z.x)); }

// Swapping the parts before and after a transform inverts it. Unlike conjugating, that makes no negative zeros.
fn swapped(z: Z) -> Z { return Z(z.y, z.x); }
fn swapped_if(z: Z, condition: bool) -> Z { return chosen(z, swapped(z), condition); }

// The terms `k` and `n / 2 - k` of a spectrum.
struct Mirrored { low: Z, high: Z }

// From the transform of `n` real points, taken in pairs as complex ones, to twice their own transform. `turn` is -i
// times the `k`th of the `n`th roots. With its conjugate, this goes the other way.
fn untangle(low: Z, high: Z, turn: Z) -> Mirrored {
    let even = plus(low, conjugate(high));
    let odd = times(minus(low, conjugate(high)), turn);
    return Mirrored(plus(even, odd), minus(Z(even.x, odd.y), Z(odd.x, even.y)));
}
