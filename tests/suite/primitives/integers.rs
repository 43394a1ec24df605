//! Integers and bool. The oracle works in i128, where nothing but a product or a power overflows, and then wraps.

use ndgpu::Op;

use super::Cases;
use super::samples::Sample;
use crate::support::vector;

fn floor_divide(a: i128, b: i128) -> i128 {
    (a * b.signum()).checked_div_euclid(b.abs()).unwrap_or(0)
}

fn wrapping_pow(base: i128, power: i128) -> i128 {
    let low = base.wrapping_pow(power as u32);
    let high = base.wrapping_pow(1 << 16).wrapping_pow(1 << 16).wrapping_pow((power >> 32) as u32);
    low.wrapping_mul(high)
}

fn check_integer<T: Sample + Ord + Into<i128>>(wrap: fn(i128) -> T) {
    let cases = Cases::<T>::new();
    let unary = |op, oracle: fn(i128) -> i128| cases.unary(op, |x| wrap(oracle(x.into())));
    let binary = |op, oracle: fn(i128, i128) -> i128| cases.binary(op, |a, b| wrap(oracle(a.into(), b.into())));
    cases.check_order(|a, b| a.partial_cmp(&b));
    unary(Op::Negative, |x| -x);
    unary(Op::Abs, i128::abs);
    unary(Op::Sign, i128::signum);
    unary(Op::Square, |x| x.wrapping_mul(x));
    unary(Op::BitwiseInvert, |x| !x);
    binary(Op::Add, |a, b| a + b);
    binary(Op::Subtract, |a, b| a - b);
    binary(Op::Multiply, i128::wrapping_mul);
    binary(Op::FloorDivide, floor_divide);
    binary(Op::Remainder, |a, b| if b == 0 { 0 } else { a - b * floor_divide(a, b) });
    binary(Op::Fmod, |a, b| a.checked_rem(b).unwrap_or(0));
    binary(Op::BitwiseAnd, |a, b| a & b);
    binary(Op::BitwiseOr, |a, b| a | b);
    binary(Op::BitwiseXor, |a, b| a ^ b);
    binary(Op::BitwiseLeftShift, |a, b| if (0..64).contains(&b) { a << b } else { 0 });
    binary(Op::BitwiseRightShift, |a, b| a >> if (0..64).contains(&b) { b } else { 64 });

    let natural_powers = cases.pairs.iter().copied().filter(|&(_, power)| power >= wrap(0)).collect();
    Cases::of(natural_powers).binary(Op::Pow, |a, b| wrap(wrapping_pow(a.into(), b.into())));
}

macro_rules! integer_tests {
    ($($name:ident: $type:ty),*) => {$(
        #[test]
        fn $name() {
            check_integer(|value| value as $type);
        }
    )*};
}

integer_tests!(int8: i8, int16: i16, int32: i32, int64: i64, uint8: u8, uint16: u16, uint32: u32, uint64: u64);

#[test]
fn booleans() {
    let cases = Cases::<bool>::new();
    cases.check_order(|a, b| a.partial_cmp(&b));
    cases.unary(Op::Abs, |x| x);
    cases.unary(Op::BitwiseInvert, |x| !x);
    cases.binary(Op::Add, |a, b| a | b);
    cases.binary(Op::Multiply, |a, b| a & b);
    cases.binary(Op::BitwiseAnd, |a, b| a & b);
    cases.binary(Op::BitwiseOr, |a, b| a | b);
    cases.binary(Op::BitwiseXor, |a, b| a ^ b);
}

#[test]
fn signed_division_matches_numpy() {
    let a = vector(&[-1, -5, -768, -769, -1000, 7, i32::MIN, -7]);
    let b = vector(&[768, 768, 768, 768, 768, -2, -1, 0]);
    let of = |op| ndgpu::apply(op, [&a, &b].map(Into::into)).unwrap().to_vec::<i32>().unwrap();
    assert_eq!(of(Op::Fmod), [-1, -5, 0, -1, -232, 1, 0, 0]);
    assert_eq!(of(Op::Remainder), [767, 763, 0, 767, 536, -1, 0, 0]);
    assert_eq!(of(Op::FloorDivide), [-1, -1, -1, -2, -2, -4, i32::MIN, 0]);
}
