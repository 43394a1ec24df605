//! The special values of the complex functions, as the Array API and Annex G of C99 give them, and their branch cuts.
//!
//! A case reads `x y -> re im`. `±` marks a sign that the standards leave open. Each case also holds for the
//! conjugates, and for the negatives where the function is odd or even.

use std::f64::consts::{LN_2, LN_10, PI};

use ndgpu::Op::{self, *};
use num_complex::{Complex64, c64};

use super::measure::{Format, evaluate_complex};

const ABS: &str = "inf nan -> inf ±0; nan inf -> inf ±0; -inf 1 -> inf ±0; nan 1 -> nan ±0; -0 0 -> 0 ±0";
const SIGN: &str = "0 0 -> ±0 ±0; nan 1 -> nan nan; 1 nan -> nan nan; inf 1 -> 1 ±0; 1 inf -> ±0 1; inf inf -> nan nan";
const SQRT: &str = "0 0 -> 0 0; -0 0 -> 0 0; 1 inf -> inf inf; -inf inf -> inf inf; nan inf -> inf inf;
    1 nan -> nan nan; -inf 1 -> 0 inf; inf 1 -> inf 0; -inf nan -> nan ±inf; inf nan -> inf nan; nan 1 -> nan nan;
    nan nan -> nan nan; -4 0 -> 0 2; 4 0 -> 2 0";
const EXP: &str = "0 0 -> 1 0; -0 0 -> 1 0; 1 inf -> nan nan; 1 nan -> nan nan; inf 0 -> inf 0; -inf 1 -> 0 0;
    -inf 3 -> -0 0; inf 1 -> inf inf; inf 3 -> -inf inf; -inf inf -> ±0 ±0; inf inf -> ±inf nan; -inf nan -> ±0 ±0;
    inf nan -> ±inf nan; nan 0 -> nan 0; nan 1 -> nan nan; nan nan -> nan nan; 3000 0 -> inf 0";
const EXPM1: &str = "0 0 -> 0 0; -0 0 -> 0 0; 1 inf -> nan nan; 1 nan -> nan nan; inf 0 -> inf 0; -inf 1 -> -1 0;
    inf 3 -> -inf inf; -inf inf -> -1 ±0; inf inf -> ±inf nan; -inf nan -> -1 ±0; inf nan -> ±inf nan; nan 0 -> nan 0;
    nan 1 -> nan nan; nan nan -> nan nan";
const LOG: &str = "-0 0 -> -inf pi; 0 0 -> -inf 0; 1 inf -> inf pi/2; 1 nan -> nan nan; -inf 1 -> inf pi;
    inf 1 -> inf 0; -inf inf -> inf 3pi/4; inf inf -> inf pi/4; inf nan -> inf nan; -inf nan -> inf nan;
    nan 1 -> nan nan; nan inf -> inf nan; nan nan -> nan nan; 1 0 -> 0 0; -1 0 -> 0 pi";
const LOG1P: &str = "-1 0 -> -inf 0; 1 inf -> inf pi/2; 1 nan -> nan nan; -inf 1 -> inf pi; inf 1 -> inf 0;
    -inf inf -> inf 3pi/4; inf inf -> inf pi/4; inf nan -> inf nan; nan 1 -> nan nan; nan inf -> inf nan;
    nan nan -> nan nan; 0 0 -> 0 0; -2 0 -> 0 pi";
const SINH: &str = "0 0 -> 0 0; 0 inf -> ±0 nan; 0 nan -> ±0 nan; 1 inf -> nan nan; 1 nan -> nan nan; inf 0 -> inf 0;
    inf 2 -> -inf inf; inf 5 -> inf -inf; inf inf -> ±inf nan; inf nan -> ±inf nan; nan 0 -> nan 0; nan 1 -> nan nan;
    nan nan -> nan nan";
const COSH: &str = "0 0 -> 1 0; 0 inf -> nan ±0; 0 nan -> nan ±0; 1 inf -> nan nan; 1 nan -> nan nan; inf 0 -> inf 0;
    inf 2 -> -inf inf; inf 5 -> inf -inf; inf inf -> ±inf nan; inf nan -> inf nan; nan 0 -> nan ±0; nan 1 -> nan nan;
    nan nan -> nan nan";
const TANH: &str = "0 0 -> 0 0; 1 inf -> nan nan; 0 inf -> 0 nan; 1 nan -> nan nan; 0 nan -> 0 nan; inf 1 -> 1 0;
    inf 2 -> 1 -0; inf inf -> 1 ±0; inf nan -> 1 ±0; nan 0 -> nan 0; nan 1 -> nan nan; nan nan -> nan nan;
    3000 1 -> 1 0";
const ASINH: &str = "0 0 -> 0 0; 1 inf -> inf pi/2; 1 nan -> nan nan; inf 1 -> inf 0; inf inf -> inf pi/4;
    inf nan -> inf nan; nan 0 -> nan 0; nan 1 -> nan nan; nan inf -> ±inf nan; nan nan -> nan nan; 0 1 -> 0 pi/2;
    0 1.25 -> ln2 pi/2";
const ACOS: &str = "0 0 -> pi/2 -0; -0 0 -> pi/2 -0; 0 nan -> pi/2 nan; -0 nan -> pi/2 nan; 1 inf -> pi/2 -inf;
    1 nan -> nan nan; -inf 1 -> pi -inf; inf 1 -> 0 -inf; -inf inf -> 3pi/4 -inf; inf inf -> pi/4 -inf;
    inf nan -> nan ±inf; -inf nan -> nan ±inf; nan 1 -> nan nan; nan inf -> nan -inf; nan nan -> nan nan;
    1 0 -> 0 -0; 1.25 0 -> 0 -ln2; -1.25 0 -> pi -ln2";
const ACOSH: &str = "0 0 -> 0 pi/2; -0 0 -> 0 pi/2; 1 inf -> inf pi/2; 1 nan -> nan nan; 0 nan -> nan ±pi/2;
    -inf 1 -> inf pi; inf 1 -> inf 0; -inf inf -> inf 3pi/4; inf inf -> inf pi/4; inf nan -> inf nan;
    -inf nan -> inf nan; nan 1 -> nan nan; nan inf -> inf nan; nan nan -> nan nan; 1 0 -> 0 0; -1.25 0 -> ln2 pi";
const ATANH: &str = "0 0 -> 0 0; 0 nan -> 0 nan; 1 0 -> inf 0; 1 inf -> 0 pi/2; 1 nan -> nan nan; inf 1 -> 0 pi/2;
    inf inf -> 0 pi/2; inf nan -> 0 nan; nan 1 -> nan nan; nan inf -> ±0 pi/2; nan nan -> nan nan; 0 1 -> 0 pi/4;
    3 0 -> ln2/2 pi/2";

#[derive(Clone, Copy, Debug)]
struct Case {
    z: Complex64,
    result: Complex64,
    /// Whether the signs of the real and the imaginary part of the result are left open.
    is_open: [bool; 2],
}

fn number(word: &str) -> f64 {
    if let Some(magnitude) = word.strip_prefix('-') {
        return -number(magnitude);
    }
    if let Some((top, bottom)) = word.split_once('/') {
        return number(top) / number(bottom);
    }
    match word.trim_start_matches('±') {
        "pi" => PI,
        "3pi" => 3.0 * PI,
        "ln2" => LN_2,
        plain => plain.parse().unwrap(),
    }
}

fn cases(table: &str) -> Vec<Case> {
    let parse = |line: &str| {
        let [x, y, _, re, im] = line.split_whitespace().collect::<Vec<_>>()[..] else { panic!("cannot read {line}") };
        let is_open = [re, im].map(|word| word.starts_with('±'));
        Case { z: c64(number(x), number(y)), result: c64(number(re), number(im)), is_open }
    };
    let with_conjugate = |case: Case| [case, Case { z: case.z.conj(), result: case.result.conj(), ..case }];
    table.split(';').map(parse).flat_map(with_conjugate).collect()
}

fn odd(table: &str) -> Vec<Case> {
    cases(table).into_iter().flat_map(|case| [case, Case { z: -case.z, result: -case.result, ..case }]).collect()
}

fn even(table: &str) -> Vec<Case> {
    cases(table).into_iter().flat_map(|case| [case, Case { z: -case.z, ..case }]).collect()
}

fn over_i(z: Complex64) -> Complex64 {
    c64(z.im, -z.re)
}

fn check(op: Op, cases: impl IntoIterator<Item = Case>) {
    let cases: Vec<Case> = cases.into_iter().collect();
    for format in [Format::Single, Format::Double] {
        let matches = |actual: f64, expected: f64, is_open: bool| {
            let sign_matches = is_open || expected.is_nan() || actual.is_sign_negative() == expected.is_sign_negative();
            let slack = if expected.fract() == 0.0 { 0.0 } else { 4.0 };
            sign_matches && format.ulps(actual.abs(), expected.abs(), expected) <= slack
        };
        let results = evaluate_complex(op, format, &[cases.iter().map(|case| case.z).collect()]);
        for (Case { z, result, is_open }, actual) in cases.iter().zip(results) {
            let is_right = matches(actual.re, result.re, is_open[0]) && matches(actual.im, result.im, is_open[1]);
            assert!(is_right, "{op} of {z:?} gave {actual:?} for {result:?} in {format:?}");
        }
    }
}

#[test]
fn roots_exponentials_and_logarithms_have_their_special_values() {
    for (op, table) in [(Abs, ABS), (Sqrt, SQRT), (Exp, EXP), (Exp2, EXP), (Expm1, EXPM1), (Log, LOG), (Log1p, LOG1P)] {
        check(op, cases(table));
    }
    check(Sign, odd(SIGN));
    for (op, divisor) in [(Log2, LN_2), (Log10, LN_10)] {
        check(op, cases(LOG).into_iter().map(|case| Case { result: case.result / divisor, ..case }));
    }
}

#[test]
fn circular_and_hyperbolic_functions_have_their_special_values() {
    // The standards define f(z) as -i fh(iz), and cos(z) as cosh(iz).
    for (hyperbolic, circular, table) in
        [(Sinh, Sin, SINH), (Tanh, Tan, TANH), (Asinh, Asin, ASINH), (Atanh, Atan, ATANH)]
    {
        check(hyperbolic, odd(table));
        let turn =
            |Case { z, result, is_open: [re, im] }| Case { z: over_i(z), result: over_i(result), is_open: [im, re] };
        check(circular, odd(table).into_iter().map(turn));
    }
    check(Cosh, even(COSH));
    check(Cos, even(COSH).into_iter().map(|case| Case { z: over_i(case.z), ..case }));
    check(Acos, cases(ACOS));
    check(Acosh, cases(ACOSH));
}
