// What all integers share. U is the unsigned type that T is divided in.

struct Division_u64 { quotient: U64, rest: U64 }

//! for T in i64 u64
fn bitwise_invert_T(x: T) -> T { return ~x; }

//! for T in i8 i16 i32 i64 u8 u16 u32 u64
//! for OP in and or xor; SYMBOL in & | ^
fn bitwise_OP_T(a: T, b: T) -> T { return a SYMBOL b; }

//! for T in i8 i16 i32 i64 u8 u16 u32 u64; U in u32 u32 u32 u64 u32 u32 u32 u64
fn maximum_T(a: T, b: T) -> T { return select(a, b, less_T(a, b)); }
fn minimum_T(a: T, b: T) -> T { return select(a, b, less_T(b, a)); }
fn negative_T(x: T) -> T { return subtract_T(T(0), x); }
fn square_T(x: T) -> T { return multiply_T(x, x); }
fn abs_T(x: T) -> T { return select(x, negative_T(x), less_T(x, T(0))); }
fn sign_T(x: T) -> T { return cast_i32_to_T(i32(less_T(T(0), x)) - i32(less_T(x, T(0)))); }

// Signed `/` and `%` are wrong for negative operands on some drivers, so only magnitudes are divided.
fn divide_magnitudes_T(a: T, b: T) -> Division_U {
    let x = cast_T_to_U(a);
    let y = cast_T_to_U(b);
    return long_divide_U(select(x, negative_U(x), less_T(a, T(0))), select(y, negative_U(y), less_T(b, T(0))));
}

fn floor_divide_T(a: T, b: T) -> T {
    let division = divide_magnitudes_T(a, b);
    let quotient = cast_U_to_T(division.quotient);
    let below_zero = select(bitwise_invert_T(quotient), negative_T(quotient), equal_U(division.rest, U(0)));
    return select(quotient, below_zero, less_T(a, T(0)) != less_T(b, T(0)));
}

fn fmod_T(a: T, b: T) -> T {
    let rest = cast_U_to_T(divide_magnitudes_T(a, b).rest);
    return select(rest, negative_T(rest), less_T(a, T(0)));
}

fn remainder_T(a: T, b: T) -> T {
    let rest = fmod_T(a, b);
    return select(rest, add_T(rest, b), !equal_T(rest, T(0)) & (less_T(a, T(0)) != less_T(b, T(0))));
}

// Loops once for each bit of the exponent.
fn pow_T(base: T, power: T) -> T {
    var product = cast_u32_to_T(1u);
    var factor = base;
    for (var bits = cast_T_to_U(power); !equal_U(bits, U(0)); bits = bitwise_right_shift_U(bits, cast_u32_to_U(1u))) {
        product = select(product, multiply_T(product, factor), (cast_U_to_u32(bits) & 1u) != 0u);
        factor = multiply_T(factor, factor);
    }
    return product;
}
