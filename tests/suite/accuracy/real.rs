//! The real functions, against the `libm` crate and against values from mpmath.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, LN_2};

use ndgpu::Op::{self, *};

use super::measure::{Format, Worst, evaluate_real, sample_count};
use super::reference;

const FUNCTIONS: [Op; 28] = [
    Exp, Expm1, Exp2, Log, Log1p, Log2, Log10, Logaddexp, Pow, Cbrt, Hypot, Sin, Cos, Tan, Asin, Acos, Atan, Atan2,
    Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Lgamma, J0, J1,
];

/// The second operand is 0 for a function of one.
type Operands = [f64; 2];

fn oracle(op: Op, [x, y]: Operands) -> f64 {
    match op {
        Exp => libm::exp(x),
        Expm1 => libm::expm1(x),
        Exp2 => libm::exp2(x),
        Log => libm::log(x),
        Log1p => libm::log1p(x),
        Log2 => libm::log2(x),
        Log10 => libm::log10(x),
        Logaddexp if x == y => x + LN_2,
        Logaddexp => {
            let (high, low) = if x > y { (x, y) } else { (y, x) };
            let gap = low - high;
            // exp would magnify the rounding error of the difference beyond the bound.
            let lost = if low.abs() > high.abs() { (low - gap) - high } else { low - (gap + high) };
            let ratio = libm::exp(gap);
            high + libm::log1p(ratio) + if ratio > 0.0 { lost * ratio / (1.0 + ratio) } else { 0.0 }
        }
        // The crate is hundreds of ulp off for powers beyond 2^31.
        Pow => x.powf(y),
        Cbrt => libm::cbrt(x),
        Hypot => libm::hypot(x, y),
        Sin => libm::sin(x),
        Cos => libm::cos(x),
        Tan => libm::tan(x),
        Asin => libm::asin(x),
        Acos => libm::acos(x),
        Atan => libm::atan(x),
        Atan2 => libm::atan2(x, y),
        Sinh => libm::sinh(x),
        Cosh => libm::cosh(x),
        Tanh => libm::tanh(x),
        Asinh => libm::asinh(x),
        Acosh if x < 1.0 => f64::NAN,
        Acosh => libm::acosh(x),
        Atanh => libm::atanh(x),
        Erf => libm::erf(x),
        Lgamma => libm::lgamma(x),
        J0 => libm::j0(x),
        // The crate loses the sign at minus infinity.
        J1 => libm::j1(x.abs()) * x.signum(),
        _ => unreachable!("{op} is not in the list"),
    }
}

fn bound(op: Op, format: Format) -> f64 {
    match (op, format) {
        (_, Format::Half) => 1.0,
        (Lgamma, _) => 10.0,
        (J0 | J1, _) => 6.0,
        _ => 4.0,
    }
}

/// The number whose ulp the bound counts. It is the result, but for functions that cancel near their zeros.
fn scale(op: Op, [x, y]: Operands, result: f64) -> f64 {
    let envelope = FRAC_2_PI.sqrt() / x.abs().sqrt();
    match op {
        Logaddexp => result.abs().max(x.max(y).abs()),
        Lgamma if x < 0.0 => result.abs().max(libm::lgamma(-x).abs()).max(1.0),
        J0 => envelope.min(1.0),
        J1 => envelope.min(x.abs() / 2.0),
        _ => result,
    }
}

/// Zeros, infinities, NaN, the ends of the range, and where some function has a pole, a zero or a change of method.
fn landmarks(format: Format) -> Vec<f64> {
    let moderate = [0.0, 0.5, 0.625, 1.0, 1.5, 2.0, 2.5, 3.0, 6.0, 8.0, 4096.0, f64::INFINITY];
    let ends = [format.smallest_subnormal(), format.smallest_normal(), format.largest()];
    moderate.into_iter().chain(ends).flat_map(|x| [x, -x]).chain([f64::NAN]).collect()
}

fn draw(rng: &mut fastrand::Rng, format: Format) -> f64 {
    let (unit, sign) = (rng.f64(), if rng.bool() { 1.0 } else { -1.0 });
    let between = |low: f64, high: f64| (low + unit * (high - low)).exp2();
    let magnitude = match rng.u8(..7) {
        0 => between(format.smallest_subnormal().log2(), format.largest().log2()),
        1 => between(-30.0, 30.0),
        2 => 2.0 * unit,
        3 => 10.0 * unit,
        // As far as exp2 underflows.
        4 => 1.2 * format.largest().log2() * unit,
        5 => 1.0 + between(-f64::from(format.precision()), 0.0) * if rng.bool() { 1.0 } else { -1.0 },
        _ => between(0.0, 30.0).round() * FRAC_PI_2,
    };
    format.round(sign * magnitude)
}

fn samples(op: Op, format: Format) -> Vec<Operands> {
    let mut rng = fastrand::Rng::with_seed(1);
    let marks = landmarks(format);
    if op.arity() == 1 {
        // The float32 that is nearest to a multiple of pi/2, for its size.
        let hardest_angle = format.round(16367173.0 * 2f64.powi(72));
        let drawn: Vec<f64> = match format {
            Format::Half => (0..=u16::MAX).map(|bits| half::f16::from_bits(bits).to_f64()).collect(),
            _ => (0..sample_count()).map(|_| draw(&mut rng, format)).collect(),
        };
        return marks.into_iter().chain([hardest_angle]).chain(drawn).map(|x| [x, 0.0]).collect();
    }
    let drawn = (0..sample_count()).map(|_| {
        let (x, other, spread) = (draw(&mut rng, format), draw(&mut rng, format), 2.0 * rng.f64() - 1.0);
        let y = match (op, rng.u8(..3)) {
            (_, 0) => other,
            (Pow, 1) => other.round(),
            // The error of a power grows with the exponent of the result.
            (Pow, _) => spread * format.largest().log2() / x.abs().log2(),
            _ => 3.0 * spread * x,
        };
        [x, format.round(y)]
    });
    marks.iter().flat_map(|&x| marks.iter().map(move |&y| [x, y])).chain(drawn).collect()
}

/// `doubt` is the error in ulp that is added for the oracle's own rounding.
fn check(worst: &mut Worst, op: Op, format: Format, cases: &[(Operands, f64)], doubt: f64) {
    let columns: Vec<Vec<f64>> = (0..op.arity()).map(|i| cases.iter().map(|case| case.0[i]).collect()).collect();
    for (&(operands, expected), actual) in cases.iter().zip(evaluate_real(op, format, &columns)) {
        let is_lost_zero = expected == 0.0 && actual == 0.0 && actual.to_bits() != expected.to_bits();
        let error =
            if is_lost_zero { f64::INFINITY } else { format.ulps(actual, expected, scale(op, operands, expected)) };
        worst.record(op, error + doubt, bound(op, format), || format!("{operands:?} gave {actual:e} for {expected:e}"));
    }
}

fn check_against_libm(format: Format) {
    let mut worst = Worst::default();
    for op in FUNCTIONS {
        let cases: Vec<_> = samples(op, format).into_iter().map(|operands| (operands, oracle(op, operands))).collect();
        check(&mut worst, op, format, &cases, 0.0);
    }
    worst.assert_within_bounds();
}

#[test]
fn float16_functions_keep_their_bounds_and_special_values() {
    check_against_libm(Format::Half);
}

#[test]
fn float32_functions_keep_their_bounds_and_special_values() {
    check_against_libm(Format::Single);
}

/// The oracle has an error of its own here, which comes out of our bound.
#[test]
fn float64_functions_keep_their_bounds_and_special_values() {
    check_against_libm(Format::Double);
}

#[test]
fn float64_functions_keep_their_bounds_against_mpmath() {
    let mut worst = Worst::default();
    for op in FUNCTIONS {
        let case = |row: &Vec<f64>| ([row[0], if op.arity() == 2 { row[1] } else { 0.0 }], row[op.arity()]);
        let cases: Vec<_> = reference::rows(op, "real").iter().map(case).collect();
        check(&mut worst, op, Format::Double, &cases, 0.5);
    }
    worst.assert_within_bounds();
}

#[test]
fn subnormal_operands_count_as_themselves() {
    for format in [Format::Single, Format::Double] {
        let tiny = [format.smallest_subnormal(), 0.75 * format.smallest_normal()];
        let values: Vec<f64> = tiny.into_iter().chain([0.0, 1.0, 2.5]).flat_map(|x| [x, -x]).collect();
        let cases: Vec<Operands> = values.iter().flat_map(|&x| values.iter().map(move |&y| [x, y])).collect();
        let columns = [0, 1].map(|i| cases.iter().map(|case| case[i]).collect());
        let mut worst = Worst::default();
        for op in FUNCTIONS {
            for (&[x, y], actual) in cases.iter().zip(evaluate_real(op, format, &columns[..op.arity()])) {
                let expected = oracle(op, [x, y]);
                let error = format.ulps(actual, expected, scale(op, [x, y], expected));
                worst.record(op, error, bound(op, format), || format!("{x:e} and {y:e} gave {actual:e}"));
            }
        }
        worst.assert_within_bounds();
    }
}

/// Results that users compare with `==`.
#[test]
fn familiar_results_are_exact() {
    for format in [Format::Single, Format::Double] {
        let exact = |op: Op, operands: &[Vec<f64>], expected: &[f64]| {
            assert_eq!(evaluate_real(op, format, operands), expected, "{op} in {format:?}");
        };
        for op in [Exp, Exp2, Cos, Cosh, J0] {
            exact(op, &[vec![0.0, -0.0]], &[1.0, 1.0]);
        }
        exact(Tanh, &[vec![-1000.0, 45.0, 89.0, f64::INFINITY]], &[-1.0, 1.0, 1.0, 1.0]);
        exact(Lgamma, &[vec![1.0, 2.0]], &[0.0, 0.0]);
        exact(Hypot, &[vec![3.0, 5.0], vec![4.0, -12.0]], &[5.0, 13.0]);

        let exponents: Vec<f64> = (-126..=127).map(f64::from).collect();
        let twos: Vec<f64> = (-126..=127).map(|n| 2f64.powi(n)).collect();
        exact(Exp2, std::slice::from_ref(&exponents), &twos);
        exact(Log2, &[twos], &exponents);
        let digits = 0..=if format == Format::Single { 10 } else { 22 };
        let tens = digits.clone().map(|n| 10u128.pow(n) as f64).collect();
        exact(Log10, &[tens], &digits.map(f64::from).collect::<Vec<_>>());
        let roots: Vec<f64> = (-255..=255).map(f64::from).collect();
        exact(Cbrt, &[roots.iter().map(|x| x * x * x).collect()], &roots);

        let powers = (-200i64..=200).flat_map(|base| (0..53).map(move |n| (base, n, base.checked_pow(n))));
        let held = powers.filter_map(|(base, n, power)| Some([base, n.into(), power?]));
        let held: Vec<_> = held.filter(|row| row[2].unsigned_abs() < 1 << format.precision()).collect();
        let column = |i: usize| held.iter().map(|row| row[i] as f64).collect::<Vec<_>>();
        exact(Pow, &[column(0), column(1)], &column(2));
    }
}

/// WGSL promises little. Its loosest promise on these operands is an absolute error of 2^-11, for sin and cos.
#[test]
fn fast_functions_are_roughly_right() {
    let x: Vec<f64> = (8..=64).map(|i| f64::from(i) / 64.0).collect();
    let y: Vec<f64> = x.iter().map(|x| 2.0 - x).collect();
    for op in [FastSin, FastCos, FastTan, FastTanh, FastExp, FastLog, FastSqrt, FastPow, FastDivide] {
        let actual = evaluate_real(op, Format::Single, &[x.clone(), y.clone()][..op.arity()]);
        for ((&x, &y), actual) in x.iter().zip(&y).zip(actual) {
            let expected = match op {
                FastSqrt => x.sqrt(),
                FastDivide => x / y,
                _ => oracle(op.name().trim_start_matches("fast_").parse().unwrap(), [x, y]),
            };
            assert!((actual - expected).abs() < 3e-3, "{op} of {x} and {y} gave {actual} for {expected}");
        }
    }
}
