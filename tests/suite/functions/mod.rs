//! The NumPy functions, against answers that `scripts/numpy_answers.py` has recorded from NumPy.

mod creation;
mod dtypes;
mod manipulation;
mod printing;
mod products;
mod random;
mod statistics;

use ndgpu::{Array, DType, Order};

use crate::support::*;

struct Answer {
    expression: &'static str,
    array: Array,
    str: String,
    repr: String,
}

fn lines() -> std::str::Lines<'static> {
    include_str!("answers.tsv").lines()
}

fn parse(line: &'static str) -> Answer {
    let [expression, dtype, shape, hex, str, repr] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
    let bytes: Vec<_> = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect();
    let shape: Vec<usize> = shape.split_whitespace().map(|extent| extent.parse().unwrap()).collect();
    let array = vector(&bytes).view(dtype.parse().unwrap()).unwrap().reshape(&shape).unwrap();
    Answer { expression, array, str: str.replace('|', "\n"), repr: repr.replace('|', "\n") }
}

/// The value of a NumPy expression.
#[track_caller]
fn numpy(expression: &str) -> Array {
    let line = lines().find(|line| line.split('\t').next() == Some(expression));
    parse(line.expect("no recorded answer; run scripts/numpy_answers.py")).array
}

/// The real and imaginary parts of an inexact array, converted on the host.
fn parts(array: &Array) -> Vec<f64> {
    let flat = array.flatten(Order::C).unwrap().view(array.dtype().real()).unwrap();
    match flat.dtype() {
        DType::F16 => flat.to_vec::<ndgpu::f16>().unwrap().into_iter().map(f64::from).collect(),
        _ => values(&flat),
    }
}

/// The result has NumPy's dtype and shape, and its values: exactly, or for floats to a few roundings.
#[track_caller]
fn check(expression: &str, result: ndgpu::Result<Array>) {
    let (expected, result) = (numpy(expression), result.unwrap());
    assert_eq!((result.dtype(), result.shape()), (expected.dtype(), expected.shape()), "{expression}");
    match expected.dtype().finfo() {
        Ok(info) => assert_close(&parts(&result), &parts(&expected), 4.0 * info.eps, expression),
        Err(_) => assert_eq!(result.to_bytes(Order::C), expected.to_bytes(Order::C), "{expression}"),
    }
}
