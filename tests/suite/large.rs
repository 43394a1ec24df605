//! Arrays that exceed a binding, a dispatch or the device. The largest cases belong to the full run.

use ndgpu::stencil::{create_descriptor, create_kernel};
use ndgpu::{Array, DType, ErrorKind, s};

use crate::support::*;

/// A value for each position, which tells positions apart and adds exactly in f32.
fn pattern(position: usize) -> f32 {
    (position % 1021) as f32
}

/// The patterned array, or `None` once it is shown that the device refuses one so large.
fn patterned(shape: [usize; 2]) -> Option<Array> {
    let (size, limit) = (shape[0] * shape[1], device().limits().max_buffer_size);
    if 4 * size as u64 > limit {
        assert_error(
            device().zeros(&shape, DType::F32),
            ErrorKind::Limit,
            &[&(4 * size).to_string(), &limit.to_string()],
        );
        return None;
    }
    let period: Vec<_> = (0..1021).map(pattern).collect();
    Some(device().array(&period.repeat(size.div_ceil(1021))[..size], &shape).unwrap())
}

#[track_caller]
fn assert_each(array: &Array, expected: impl Fn(usize) -> f32) {
    let wrong = array.to_vec::<f32>().unwrap().into_iter().enumerate().find(|&(at, value)| value != expected(at));
    assert_eq!(wrong, None);
}

#[test]
fn a_stencil_runs_past_a_binding() {
    let (rows, columns) = if is_full_run() { (8664, 8664) } else { (4100, 8192) };
    let Some(x) = patterned([rows, columns]) else { return };
    let d = create_descriptor(&x).unwrap();
    let at = |offset: [isize; 2]| d.at(offset).unwrap();
    let cross = at([-1, 0]) + at([1, 0]) + at([0, -1]) + at([0, 1]) * 2;
    assert_each(&create_kernel(&cross, None).unwrap().execute().unwrap(), |p| {
        let (row, column) = (p / columns, p % columns);
        let is_rim = row == 0 || column == 0 || row == rows - 1 || column == columns - 1;
        if is_rim { 0.0 } else { pattern(p - columns) + pattern(p + columns) + pattern(p - 1) + 2.0 * pattern(p + 1) }
    });
}

#[test]
fn elementwise_reductions_and_transposes_run_past_a_binding() {
    let (rows, columns) = if is_full_run() { (16_384, 16_384) } else { (4125, 8192) };
    let Some(x) = patterned([rows, columns]) else { return };
    assert_each(&(&x * 2 + x.slice(s![..;-1, ..;-1]).unwrap()), |p| 2.0 * pattern(p) + pattern(rows * columns - 1 - p));
    assert_each(&x.t(), |p| pattern(p % rows * columns + p / rows));

    let (mut down, mut across) = (vec![0.0; columns], vec![0.0; rows]);
    for position in 0..rows * columns {
        down[position % columns] += f64::from(pattern(position));
        across[position / columns] += f64::from(pattern(position));
    }
    assert_close(&values(&x.sum(0).unwrap()), &down, 0.0, "down");
    assert_close(&values(&x.sum(1).unwrap()), &across, 0.0, "across");
    assert_close(&values(&x.sum(..).unwrap()), &[down.iter().sum()], 5e-7, "all");
}

#[test]
fn nothing_turns_to_zeros_just_above_128_mebibytes() {
    let zeros = device().zeros(&[33_792_000], DType::F32).unwrap();
    let ones = ndgpu::exp(zeros.eval().unwrap()).unwrap();
    let wrong = ndgpu::not_equal(ones.eval().unwrap(), 1).unwrap().astype(DType::F32).unwrap();
    assert_eq!(values(&wrong.sum(..).unwrap()), [0.0]);
}

#[test]
fn a_huge_product_is_right_or_refused() {
    let ones = |shape: [usize; 2]| device().ones(&[], DType::F32).unwrap().broadcast_to(&shape).unwrap();
    let product = ndgpu::einsum("ik,kj", &[&ones([104, 21]), &ones([21, 10_342_400])]);
    if device().limits().max_buffer_size < 4 * 104 * 10_342_400 {
        assert_error(product, ErrorKind::Limit, &["4302438400"]);
    } else {
        assert_each(&product.unwrap().slice(s![..;103]).unwrap(), |_| 21.0);
    }
    let dense = |shape| ones(shape).copy().unwrap();
    assert_each(&ndgpu::einsum("ik,kj", &[&dense([512, 1024]), &dense([1024, 1024])]).unwrap(), |_| 1024.0);
}

#[test]
fn huge_shapes_that_hold_little_are_answered_at_once() {
    let empty = device().zeros(&[0, 1 << 40], DType::F32).unwrap();
    assert_eq!(empty.diff(1 << 39, 1).unwrap().shape(), [0, 1 << 39]);
    let repeated = vector(&[1u8]).broadcast_to(&[6; 11]).unwrap();
    assert_error(ndgpu::PrintOptions::default().str(&repeated), ErrorKind::Limit, &["362797056"]);
}
