//! The complex functions at finite arguments, against values from mpmath and against `num-complex`.

use ndgpu::Op::{self, *};
use num_complex::{Complex64, c64};

use super::measure::{Format, Worst, evaluate_complex, sample_count};
use super::reference;

const FUNCTIONS: [Op; 23] = [
    Abs, Sign, Sqrt, Exp, Expm1, Exp2, Log, Log1p, Log2, Log10, Pow, Sin, Cos, Tan, Sinh, Cosh, Tanh, Asin, Acos, Atan,
    Asinh, Acosh, Atanh,
];

/// In ulp of the larger part of the result.
fn bound(op: Op, operands: &[Complex64]) -> f64 {
    match op {
        Abs | Sign | Sqrt => 4.0,
        Exp2 => 4.0 * (1.0 + operands[0].im.abs()),
        Pow => 4.0 * (1.0 + operands[1].norm() * (1.0 + operands[0].ln().norm())),
        _ => 8.0,
    }
}

/// A case is the operands and then the result. `doubt` is the error in ulp that is added for the oracle's rounding.
fn check(worst: &mut Worst, op: Op, format: Format, cases: &[Vec<Complex64>], doubt: f64) {
    assert!(cases.len() >= 50, "{op} has only {} cases", cases.len());
    let columns: Vec<Vec<_>> = (0..op.arity()).map(|i| cases.iter().map(|case| case[i]).collect()).collect();
    for (case, actual) in cases.iter().zip(evaluate_complex(op, format, &columns)) {
        let (expected, operands) = case.split_last().unwrap();
        let scale = expected.re.abs().max(expected.im.abs()).max(format.flushing_floor());
        let error = format.ulps(actual.re, expected.re, scale).max(format.ulps(actual.im, expected.im, scale));
        worst.record(op, error + doubt, bound(op, operands), || {
            format!("{operands:?} gave {actual:e} for {expected:e}")
        });
    }
}

fn check_against_mpmath(format: Format, doubt: f64) {
    let mut worst = Worst::default();
    for op in FUNCTIONS {
        let rows = reference::rows(op, "complex");
        let held = rows.iter().filter(|row| row[..2 * op.arity()].iter().all(|&x| format.round(x) == x));
        let cases: Vec<_> = held.map(|row| row.chunks(2).map(|z| c64(z[0], z[1])).collect()).collect();
        check(&mut worst, op, format, &cases, doubt);
    }
    worst.assert_within_bounds();
}

#[test]
fn complex64_functions_keep_their_bounds_against_mpmath() {
    check_against_mpmath(Format::Single, 0.0);
}

#[test]
fn complex128_functions_keep_their_bounds_against_mpmath() {
    check_against_mpmath(Format::Double, 0.5);
}

/// Textbook formulas, which in float64 have bits to spare for complex64 of moderate size.
fn oracle(op: Op, z: Complex64, w: Complex64) -> Complex64 {
    match op {
        Abs => z.norm().into(),
        Sign => z / z.norm(),
        Sqrt => z.sqrt(),
        Exp => z.exp(),
        Expm1 => z.exp() - 1.0,
        Exp2 => z.exp2(),
        Log => z.ln(),
        Log1p => (z + 1.0).ln(),
        Log2 => z.log2(),
        Log10 => z.log10(),
        Pow => z.powc(w),
        Sin => z.sin(),
        Cos => z.cos(),
        Tan => z.tan(),
        Sinh => z.sinh(),
        Cosh => z.cosh(),
        Tanh => z.tanh(),
        Asin => z.asin(),
        Acos => z.acos(),
        Atan => z.atan(),
        Asinh => z.asinh(),
        Acosh => z.acosh(),
        Atanh => z.atanh(),
        _ => unreachable!("{op} is not in the list"),
    }
}

#[test]
fn complex64_functions_keep_their_bounds_around_the_origin() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut draw = || {
        let z = Complex64::from_polar((7.0 * rng.f64() - 4.0).exp2(), std::f64::consts::TAU * rng.f64());
        c64(Format::Single.round(z.re), Format::Single.round(z.im))
    };
    let mut worst = Worst::default();
    for op in FUNCTIONS {
        let case = |(z, w)| [&[z, w][..op.arity()], &[oracle(op, z, w)]].concat();
        let cases: Vec<_> = (0..sample_count() / 4).map(|_| (draw(), draw())).map(case).collect();
        check(&mut worst, op, Format::Single, &cases, 0.0);
    }
    worst.assert_within_bounds();
}

#[test]
fn powers_have_numpys_exact_and_special_values() {
    let (zero, one, i) = (Complex64::ZERO, Complex64::ONE, Complex64::I);
    let cases = [
        (i, c64(2, 0), -one),
        (c64(1, 2), c64(5, 0), c64(41, -38)),
        (c64(1, 1), c64(-2, 0), c64(0.0, -0.5)),
        (i, c64(99, 0), -i),
        (c64(f64::INFINITY, 1.0), one, c64(f64::INFINITY, 1.0)),
        (c64(f64::NAN, f64::NAN), zero, one),
        (zero, zero, one),
        (zero, c64(0.5, 3.0), zero),
        (zero, -one, c64(f64::NAN, f64::NAN)),
    ];
    let operands = [cases.map(|case| case.0).to_vec(), cases.map(|case| case.1).to_vec()];
    for format in [Format::Single, Format::Double] {
        for ((z, w, expected), actual) in cases.into_iter().zip(evaluate_complex(Pow, format, &operands)) {
            let both_nan = expected.is_nan() && actual.re.is_nan() && actual.im.is_nan();
            assert!(actual == expected || both_nan, "({z}) ** ({w}) gave {actual} in {format:?}");
        }
    }
}
