//! Real floats.

use half::f16;
use ndgpu::Op;

use super::Cases;
use super::samples::Float;
use crate::support::vector;

fn remainder(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest.copysign(b) }
}

/// Python's floor division, with each step rounded to `T`.
fn floor_divide<T: Float>(a: f64, b: f64) -> f64 {
    let rounded = |value| T::nearest(value).wide();
    if b == 0.0 {
        return a / b;
    }
    let rest = a % b;
    let overshoots = rest != 0.0 && (rest < 0.0) != (b < 0.0);
    let quotient = rounded(rounded(rounded(a - rest) / b) - f64::from(overshoots));
    let halves_down = if quotient - quotient.floor() > 0.5 { quotient.ceil() } else { quotient.floor() };
    halves_down.copysign(a / b)
}

fn nextafter<T: Float>(from: T, towards: T) -> T {
    let (a, b) = (from.wide(), towards.wide());
    match a.partial_cmp(&b) {
        None => T::nearest(f64::NAN),
        Some(order) if order.is_eq() => towards,
        Some(_) if a == 0.0 => T::nearest(0_f64.copysign(b)).stepped(1),
        Some(order) => from.stepped(if order.is_lt() == (a > 0.0) { 1 } else { -1 }),
    }
}

fn check_float<T: Float>() {
    let cases = Cases::<T>::new();
    let test = |op, oracle: fn(f64) -> bool| cases.unary(op, |x| oracle(x.wide()));
    let unary = |op, oracle: fn(f64) -> f64| cases.unary(op, |x| T::nearest(oracle(x.wide())));
    let binary = |op, oracle: fn(f64, f64) -> f64| cases.binary(op, |a, b| T::nearest(oracle(a.wide(), b.wide())));
    cases.check_order(|a, b| a.wide().partial_cmp(&b.wide()));
    test(Op::IsNan, f64::is_nan);
    test(Op::IsInf, f64::is_infinite);
    test(Op::IsFinite, f64::is_finite);
    test(Op::Signbit, f64::is_sign_negative);
    unary(Op::Negative, |x| -x);
    unary(Op::Abs, f64::abs);
    unary(Op::Sign, |x| if x == 0.0 { 0.0 } else { x.signum() });
    unary(Op::Square, |x| x * x);
    unary(Op::Reciprocal, f64::recip);
    unary(Op::Sqrt, f64::sqrt);
    unary(Op::Floor, f64::floor);
    unary(Op::Ceil, f64::ceil);
    unary(Op::Trunc, f64::trunc);
    unary(Op::Round, f64::round_ties_even);
    binary(Op::Add, |a, b| a + b);
    binary(Op::Subtract, |a, b| a - b);
    binary(Op::Multiply, |a, b| a * b);
    binary(Op::Divide, |a, b| a / b);
    binary(Op::Fmod, |a, b| a % b);
    binary(Op::Remainder, remainder);
    binary(Op::FloorDivide, floor_divide::<T::Working>);
    binary(Op::Copysign, f64::copysign);
    cases.binary(Op::Nextafter, nextafter);

    let same_value = |a: T, b: T| a == b || a.is_identical(b);
    for (op, sign) in [(Op::Fmax, 1.0), (Op::Fmin, -1.0)] {
        let oracle = |a: T, b: T| if sign * a.wide() > sign * b.wide() || b.wide().is_nan() { a } else { b };
        cases.check_by(op.name(), ndgpu::apply(op, [&cases.a, &cases.b].map(Into::into)), oracle, same_value);
    }
}

#[test]
fn float16() {
    check_float::<f16>();
}

#[test]
fn float32() {
    check_float::<f32>();
}

#[test]
fn float64() {
    check_float::<f64>();
}

#[test]
fn every_float16_survives_a_kernel() {
    let values: Vec<f16> = (0..=u16::MAX).map(f16::from_bits).collect();
    let negated = ndgpu::negative(vector(&values)).unwrap().to_vec::<f16>().unwrap();
    assert!(negated.iter().map(|value| value.to_bits() ^ 0x8000).eq(0..=u16::MAX));
}

/// Random operands almost never have an exact result, where a last bit that is off by one shows most.
#[test]
fn exact_quotients_and_roots_are_exact() {
    fn check<T: Float>(factor_bits: u32, largest_exponent: i32) {
        let mut rng = fastrand::Rng::with_seed(7);
        let mut factor =
            || f64::from(rng.u32(1..1 << factor_bits)) * 2_f64.powi(rng.i32(-largest_exponent..largest_exponent));
        let factors: Vec<_> = (0..5000).map(|_| (factor(), factor())).collect();
        let products = Cases::of(factors.iter().map(|&(a, b)| (T::nearest(a * b), T::nearest(b))).collect());
        products.binary(Op::Divide, |a, b| T::nearest(a.wide() / b.wide()));
        let squares = Cases::of(factors.iter().map(|&(a, _)| (T::nearest(a * a), T::nearest(a))).collect());
        squares.check("sqrt", ndgpu::sqrt(&squares.a), |_, root| root);
    }
    check::<f32>(12, 50);
    check::<f64>(26, 480);
}

#[test]
fn floor_division_matches_numpy() {
    const INF: f64 = f64::INFINITY;
    const NAN: f64 = f64::NAN;
    // a, b, a // b, a % b
    let table = [
        [1.0, 0.1, 9.0, 0.09999999999999995],
        [-7.5, 2.0, -4.0, 0.5],
        [6.0, -3.0, -2.0, -0.0],
        [-0.0, 3.0, -0.0, 0.0],
        [-1.0, INF, -1.0, INF],
        [1.0, INF, 0.0, 1.0],
        [INF, 2.0, NAN, NAN],
        [-1.0, 0.0, -INF, NAN],
        [0.0, 0.0, NAN, NAN],
        [1e308, 3e-300, INF, 1.8611771046241086e-300],
        // Both are normal, but the remainder is not.
        [4.2873346300345453e-308, 2.4792088994369256e-308, 1.0, 1.8081257305976197e-308],
    ];
    for [a, b, quotient, rest] in table {
        let case = Cases::of(vec![(a, b)]);
        case.binary(Op::FloorDivide, |_, _| quotient);
        case.binary(Op::Remainder, |_, _| rest);
    }
}
