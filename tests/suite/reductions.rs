//! The reduction kernel, through `sum`.

use fastrand::Rng;
use ndgpu::{Axes, Combine, DType, ErrorKind, MapReduceKernel, args};

use crate::support::*;

#[test]
fn sums_along_any_axes_of_any_view_agree_with_a_plain_loop() {
    for (device, seed) in both_devices().iter().flat_map(|device| seeds(50).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let rank = rng.usize(1..4);
        let extents: &[usize] = [&[5, 130, 4099, 20_000][..], &[1, 2, 36, 67, 140], &[1, 3, 8, 20]][rank - 1];
        let shape: Vec<_> = (0..rank).map(|_| *rng.choice(extents).unwrap()).collect();
        let axes: Vec<_> = (0..rank as isize).filter(|_| rank == 1 || rng.bool()).collect();
        let dtype = rng.choice([DType::F32, DType::F32, DType::F64, DType::I8]).unwrap();
        let sample = Sample::new(rng, device, &shape, dtype);

        let total = sample.view.sum(Axes::from(axes.as_slice()).keepdims(true)).unwrap();
        let mut expected = vec![0.0; total.size()];
        for (mut index, value) in indices(&shape).zip(sample.values()) {
            axes.iter().for_each(|&axis| index[axis as usize] = 0);
            expected[flat_index(&index, total.shape())] += value;
        }
        let context = format!("seed {seed}: {shape:?} by {:?} along {axes:?}", sample.view.strides());
        assert_close(&values(&total), &expected, 0.0, &context);
    }
}

#[test]
fn long_f32_sums_neither_stall_nor_drift() {
    let tenths = device().full(&[20_000_000, 2], 0.1, DType::F32).unwrap();
    tenths.eval().unwrap();
    let each = 2e7 * f64::from(0.1f32);
    assert_close(&values(&tenths.sum(0).unwrap()), &[each; 2], 5e-7, "along the slow axis");
    assert_close(&values(&tenths.sum(..).unwrap()), &[2.0 * each], 5e-7, "along both");
}

#[test]
fn a_sum_is_the_same_on_every_run() {
    let mut rng = Rng::with_seed(0);
    let x = vector(&(0..300_001).map(|_| rng.f32() - 0.5).collect::<Vec<_>>());
    let bits = || x.sum(..).unwrap().item::<f32>().unwrap().to_bits();
    assert_eq!([bits(), bits(), bits()], [bits(); 3]);
}

#[test]
fn padding_never_reaches_a_sum() {
    // The spare lanes of the last vector hold infinities and NaNs after this.
    let x = 1.0 / (vector(&[1.0f32; 5]) * vector(&[0.5f32; 5]));
    assert_eq!(values(&x.eval().unwrap().sum(..).unwrap()), [10.0]);
}

#[test]
fn bad_axes_are_refused() {
    let x = vector(&[1.0f32]);
    assert_error(x.sum(1), ErrorKind::Axis, &["sum", "axis 1", "rank 1"]);
    assert_error(x.sum([0, -1]), ErrorKind::Value, &["repeated"]);
}

#[test]
fn a_product_survives_blocks_that_would_overflow() {
    for device in both_devices() {
        for dtype in [DType::F32, DType::F64, DType::C64] {
            let product = |data: &[f64]| values(&upload(&device, data, &[data.len()], dtype).prod(..).unwrap());
            assert_eq!(product(&(0..1000).map(f64::from).collect::<Vec<_>>()), [0.0], "{dtype}");
            let large = 2f64.powi(if dtype == DType::F64 { 1000 } else { 100 });
            assert_eq!(product(&[1.0 / large, large, large, 1.0 / large, -1.0].repeat(201)), [-1.0], "{dtype}");
        }
        let rows = upload(&device, &[1e-30, 1e30, f64::NAN, 1e30, 1e30, 1e30, 2.0, 1e30], &[2, 4], DType::F32);
        assert_close(&values(&rows.nanprod(1).unwrap()), &[1e30, f64::INFINITY], 1e-6, "nanprod");
        let kernel = MapReduceKernel::parse("x, x + 1, x > 0", Combine::Product).unwrap();
        let results = kernel.run(args![x = device.arange(0, 1000, 1, DType::F32).unwrap()], ..).unwrap();
        assert_eq!(results.iter().flat_map(values).collect::<Vec<_>>(), [0.0, f64::INFINITY, 0.0]);
    }
}
