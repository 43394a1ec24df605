//! Arrays as text.

use ndgpu::DType;

use super::{lines, numpy, parse};
use crate::support::*;

#[test]
fn every_recorded_answer_prints_as_in_numpy() {
    // Naming these has them recorded, beside the other tests' cases.
    let _ = [
        numpy("array([1e-5, 1, -123.456])"),
        numpy("array([1e100, 1.5e-7, nan, -inf])"),
        numpy("array([0.1, 1 / 3, 999, -0.0])[::-1]"),
        numpy("array([0.999999999, 0.5, 12345678.9])"),
        numpy("float32([1e-4, 0.1])"),
        numpy("float32([2**-12, 1])"),
        numpy("float32([1e6, 1234567.9, 1.1e-9])"),
        numpy("float32([999999, 16777.217])"),
        numpy("float16([0.1, 0.333, 99])"),
        numpy("float16([65504, 6e-8, 0.015625])"),
        numpy("array([nan, -inf, 1])"),
        numpy("array([1.5 + 2j, complex(nan, nan), complex(-1, -inf), 0.25j])"),
        numpy("array([1e10 + 1e-9j, -2.5j])"),
        numpy("array([iinfo('i8').min, 0])"),
        numpy("(arange(1001) % 100).astype('u1')"),
        numpy("(arange(1120) % 7 == 0).reshape(8, 2, 70)"),
        numpy("arange(1001).astype('f2').reshape(7, 11, 13)"),
        numpy("arange(37, dtype='i2')"),
        numpy("linspace(0, 1, 24).reshape(1, 2, 1, 12)"),
        numpy("array(1e16)"),
        numpy("array(1e-4)"),
        numpy("float32(1e-4)"),
        numpy("float32(1234567)"),
        numpy("float16(1000)"),
        numpy("array(1 / 3)"),
        numpy("array(2j)"),
        numpy("array(complex(-0.0, nan))"),
        numpy("complex64(1e20 - 0.1j)"),
    ];
    for answer in lines().map(parse) {
        assert_eq!(answer.array.to_string(), answer.str, "{}", answer.expression);
        assert_eq!(format!("{:#}", answer.array), answer.repr, "{}", answer.expression);
    }
    assert_eq!(format!("{:.2}", vector(&[0.126, 10.0])), "[ 0.13 10.  ]");
}

#[test]
fn a_summary_reads_only_its_edges() {
    // No device could hold this many elements.
    let huge = device().arange(0, 10, 1, DType::I32).unwrap().broadcast_to(&[1 << 40, 10]).unwrap();
    let rows = " [0 1 2 ... 7 8 9]\n".repeat(3);
    assert_eq!(huge.to_string(), format!("[{} ...\n{}]", rows.trim_start(), rows.trim_end()));
}
