// The routines of the cargo feature `bits`. Each is named after its last operand.

//! for T in f16 f32 f64
fn times_two_to_the_T(n: i32, x: T) -> T { return ldexp_T(x, n); }

//! once
fn count_bits_u32(x: u32) -> u32 { return countOneBits(x); }

fn count_bits_u64(x: U64) -> u32 {
    let counts = countOneBits(to_bits_u64(x));
    return counts.x + counts.y;
}

// Stein's method, since GPUs have no integer division. Each round takes a bit from one of the two.
fn gcd_u32(a: u32, b: u32) -> u32 {
    let has_zero = min(a, b) == 0u;
    var odd = a >> (countTrailingZeros(a) & 31u);
    var other = select(b, 0u, has_zero);
    while other != 0u {
        other = other >> countTrailingZeros(other);
        let lesser = min(odd, other);
        other = max(odd, other) - lesser;
        odd = lesser;
    }
    return select(odd << (countTrailingZeros(a | b) & 31u), a | b, has_zero);
}

// 0 for zero.
fn pair_trailing_zeros(a: vec2u) -> u32 {
    let counts = countTrailingZeros(a);
    return (counts.x + select(0u, counts.y, a.x == 0u)) & 63u;
}

fn gcd_u64(a: U64, b: U64) -> U64 {
    let first = to_bits_u64(a);
    let second = to_bits_u64(b);
    let has_zero = min(first.x | first.y, second.x | second.y) == 0u;
    var odd = pair_shift_right(first, pair_trailing_zeros(first));
    var other = select(second, vec2u(0u), has_zero);
    while (other.x | other.y) != 0u {
        other = pair_shift_right(other, pair_trailing_zeros(other));
        let swaps = pair_less(other, odd);
        let lesser = select(odd, other, swaps);
        other = pair_subtract(select(other, odd, swaps), lesser);
        odd = lesser;
    }
    let both = first | second;
    return from_bits_u64(select(pair_shift_left(odd, pair_trailing_zeros(both)), both, has_zero));
}
