//! Arrays that exceed a binding, a dispatch, a buffer or the device. The largest cases belong to the full run.

use std::sync::{Mutex, MutexGuard};

use ndgpu::stencil::{create_descriptor, create_kernel};
use ndgpu::{Array, DType, Device, Einsum, ErrorKind, Order, Profile, s};

use crate::support::*;

/// The tests of several gibibytes take turns.
fn most_of_the_memory() -> MutexGuard<'static, ()> {
    static MEMORY: Mutex<()> = Mutex::new(());
    MEMORY.lock().unwrap_or_else(|failed| failed.into_inner())
}

/// A value for each position, which tells positions apart and adds exactly in f32.
fn pattern(position: usize) -> f32 {
    (position % 1021) as f32
}

fn patterned_on(device: &Device, shape: &[usize]) -> Array {
    let periods: Vec<u8> = (0..1021).flat_map(|at| pattern(at).to_le_bytes()).collect::<Vec<_>>().repeat(2100);
    let mut start = 0;
    let mut fill = |chunk: &mut [u8]| {
        chunk.copy_from_slice(&periods[start..][..chunk.len()]);
        start = (start + chunk.len()) % (4 * 1021);
        Ok(())
    };
    device.array_from_chunks(DType::F32, shape, Order::C, &mut fill).unwrap()
}

#[track_caller]
fn assert_each(array: &Array, expected: impl Fn(usize) -> f32) {
    let wrong = array.to_vec::<f32>().unwrap().into_iter().enumerate().find(|&(at, value)| value != expected(at));
    assert_eq!(wrong, None);
}

#[test]
fn a_stencil_runs_past_a_binding() {
    let (rows, columns) = if is_full_run() { (8664, 8664) } else { (4100, 8192) };
    let x = patterned_on(&device(), &[rows, columns]);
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
    let x = patterned_on(&device(), &[rows, columns]);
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
fn a_huge_product_is_right() {
    let ones = |shape: [usize; 2]| device().ones(&[], DType::F32).unwrap().broadcast_to(&shape).unwrap();
    let _turn = most_of_the_memory();
    let columns = if is_full_run() { 10_342_400 } else { 103_424 };
    let product = ndgpu::einsum("ik,kj", &[&ones([104, 21]), &ones([21, columns])]).unwrap();
    assert_each(&product.slice(s![..;103]).unwrap(), |_| 21.0);
    let dense = |shape| ones(shape).copy().unwrap();
    assert_each(&ndgpu::einsum("ik,kj", &[&dense([512, 1024]), &dense([1024, 1024])]).unwrap(), |_| 1024.0);
}

#[test]
fn huge_shapes_that_hold_little_are_answered_at_once() {
    let empty = device().zeros(&[0, 1 << 40], DType::F32).unwrap();
    assert_eq!(empty.diff(1 << 39, 1).unwrap().shape(), [0, 1 << 39]);
    let plan = Einsum::new("ij,jk,kl->il").plan_shapes(&[&[1 << 40; 2][..]; 3]).unwrap();
    assert_eq!((plan.flops(), plan.slices()), (2f64.powi(122), 1));
    let repeated = vector(&[1u8]).broadcast_to(&[6; 11]).unwrap();
    assert_error(ndgpu::PrintOptions::default().str(&repeated), ErrorKind::Limit, &["362797056"]);
}

/// Takes a field through a stencil step, a transposition, a sum, a save and a load. It holds two such fields at most.
fn take_a_field_through_a_step_and_a_file(device: &Device, [planes, rows, columns]: [usize; 3]) {
    let field = patterned_on(device, &[planes, rows, columns]);
    let u = create_descriptor(&field).unwrap();
    let at = |offset: [isize; 3]| u.at(offset).unwrap();
    let step = at([-1, 0, 0]) + at([1, 0, 0]) * 2 + at([0, -1, 0]) + at([0, 1, 0]) + at([0, 0, -1]) + at([0, 0, 1]);
    let stepped = create_kernel(&step, None).unwrap().execute().unwrap();
    drop((step, u, field));
    device.free_unused_memory().unwrap();
    let turned = stepped.t().copy_in(Order::C).unwrap().eval().unwrap().clone();
    drop(stepped);
    device.free_unused_memory().unwrap();

    // A step of the pattern has its period, so one period of it gives every cell.
    let plane = rows * columns;
    let around = |p: usize| [p - plane, p + plane, p + plane, p - columns, p + columns, p - 1, p + 1].map(pattern);
    let period: Vec<f32> = (0..1021).map(|p| around(p + 1021 * plane).iter().sum()).collect();
    let cell = |i: usize, j: usize, k: usize| {
        let is_rim = i == 0 || j == 0 || k == 0 || i == planes - 1 || j == rows - 1 || k == columns - 1;
        if is_rim { 0.0 } else { period[(i * plane + j * columns + k) % 1021] }
    };
    // The sums of lines take in every cell, and are exact.
    let mut before = vec![0.0f64];
    period
        .iter()
        .cycle()
        .take(1021 + columns)
        .for_each(|&value| before.push(before[before.len() - 1] + f64::from(value)));
    let line = |j: usize, i: usize| match (i * plane + j * columns) % 1021 {
        _ if cell(i, j, 1) == 0.0 => 0.0,
        start => before[start + columns - 1] - before[start + 1],
    };
    let lines: Vec<_> = (0..rows * planes).map(|at| line(at / planes, at % planes)).collect();
    assert_close(&values(&turned.sum(..).unwrap()), &[lines.iter().sum()], 1e-6, "the sum");

    let (folder, bytes) = (temp_dir::TempDir::new().unwrap(), turned.nbytes() as u64);
    let (path, mut reports) = (folder.child("field.npy"), [Vec::new(), Vec::new()]);
    turned.save_with(&path, |done, total| reports[0].push([done, total])).unwrap();
    drop(turned);
    let loaded = device.load_with(&path, |done, total| reports[1].push([done, total])).unwrap();
    for report in reports {
        assert!(report.len() > 1 && report.is_sorted() && report.last() == Some(&[bytes; 2]), "{report:?}");
    }
    assert_close(&values(&loaded.sum(0).unwrap()), &lines, 0.0, "the sums of lines");
    for k in (0..columns).step_by(columns / 16).flat_map(|k| [k, columns - 1 - k]) {
        assert_each(&loaded.slice(s![k as isize]).unwrap(), |at| cell(at % planes, at / planes, k));
    }
}

/// Five gibibytes in a full run, and otherwise buffers of four mebibytes.
#[test]
fn a_field_of_many_buffers_goes_through_a_step_and_a_file() {
    if is_full_run() {
        let _turn = most_of_the_memory();
        return take_a_field_through_a_step_and_a_file(&own_device(), [1100, 1104, 1108]);
    }
    let mut limits = ndgpu::Limits::UNLIMITED;
    limits.max_buffer_size = 4 << 20;
    take_a_field_through_a_step_and_a_file(&Device::options().cap_limits(limits).open().unwrap(), [150, 148, 156]);
}

#[test]
fn six_hundred_mebibytes_work_under_the_limits_of_webgpu() {
    if is_full_run() {
        let device = Device::options().profile(Profile::Portable).open().unwrap();
        take_a_field_through_a_step_and_a_file(&device, [540, 541, 544]);
    }
}

#[test]
fn an_array_may_pass_four_billion_elements() {
    if is_full_run() {
        let _turn = most_of_the_memory();
        let (size, last) = ((1usize << 32) + 1000, (1isize << 32) + 990);
        let x = own_device().ones(&[size], DType::U8).unwrap().eval().unwrap().clone();
        x.slice(s![last]).unwrap().assign(9).unwrap();
        assert_eq!(x.sum(..).unwrap().item(), Ok(size as u64 + 8));
        assert_eq!(x.slice(s![5..;10]).unwrap().max(..).unwrap().item(), Ok(1u8));
        assert_eq!(x.argmax(..).unwrap().item(), Ok(last as i64));
        let places = x.device().array(&[0, last as i64], &[2]).unwrap();
        assert_eq!(x.take(&places, 0).unwrap().to_vec(), Ok(vec![1u8, 9]));
    }
}
