//! Sorting, searching and distinct elements.

use fastrand::Rng;
use ndgpu::{Array, Complex64, DType, ErrorKind, Side, Sorting};

use crate::support::*;

fn integers(array: &Array) -> Vec<i64> {
    array.to_vec().unwrap()
}

#[test]
fn sorts_are_stable_along_any_axis() {
    for seed in seeds(14) {
        let rng = &mut Rng::with_seed(seed);
        let (dtype, device) = (DType::ALL[seed as usize % 14], if seed % 3 == 0 { device() } else { shrunk_device() });
        let (length, lines, descending) = (rng.usize(1..700), rng.usize(1..4), rng.bool());
        let x = Sample::new(rng, &device, &[lines, length], dtype);
        let (mut order, mut sorted) = (Vec::new(), Vec::new());
        for line in x.values().chunks(length) {
            let mut places: Vec<_> = (0..length).collect();
            places.sort_by_key(|&place| line[place] as i32 * if descending { -1 } else { 1 });
            order.extend(places.iter().map(|&place| place as i64));
            sorted.extend(places.iter().map(|&place| line[place]));
        }
        let how = |axis| Sorting::along(axis).descending(descending);
        assert_eq!(integers(&x.view.t().argsort(how(0)).unwrap().t()), order, "seed {seed}");
        let got = x.view.sort(how(-1)).unwrap();
        assert_eq!(got.dtype(), dtype);
        assert_close(&values(&got), &sorted, 0.0, &format!("seed {seed}"));
    }
}

#[test]
fn distinct_keys_are_sorted_across_bindings() {
    let rng = &mut Rng::with_seed(4);
    for (device, length) in [(device(), 100_003), (shrunk_device(), 1500), (shrunk_device(), 368), (device(), 1)] {
        let mut data: Vec<_> = (0..length).map(|_| rng.i32(..)).collect();
        let got = device.array(&data, &[length]).unwrap().sort(0).unwrap();
        data.sort_unstable();
        assert!(got.to_vec::<i32>().unwrap() == data, "{length}");
    }
}

#[test]
fn special_values_are_in_numpys_order() {
    let nan = f64::NAN;
    let data = [nan, 0.0, -f64::INFINITY, -0.0, -nan, 1.0, 0.0, f64::INFINITY, -1.0];
    for dtype in [DType::F16, DType::F32, DType::F64] {
        let x = upload(&device(), &data, &[9], dtype);
        assert_eq!(integers(&x.argsort(0).unwrap()), [2, 8, 1, 3, 6, 5, 7, 0, 4]);
    }
    let tiny = vector(&[2, 0x8000_0000, 1, 0, 0x8000_0001u32]).view(DType::F32).unwrap();
    let sorted = tiny.sort(0).unwrap().view(DType::U32).unwrap();
    assert_eq!(sorted.to_vec::<u32>().unwrap(), [0x8000_0001, 0x8000_0000, 0, 1, 2]);
    assert_eq!(integers(&tiny.unique_counts().unwrap().1), [1, 2, 1, 1]);
    let parts = [(nan, nan), (nan, 2.0), (1.0, nan), (nan, 1.0), (0.0, nan), (2.0, 1.0), (2.0, -1.0), (1.0, 5.0)];
    let complex = vector(&parts.map(|(re, im)| Complex64::new(re, im)));
    for dtype in [DType::C64, DType::C128] {
        assert_eq!(integers(&complex.astype(dtype).unwrap().argsort(0).unwrap()), [7, 6, 5, 4, 2, 3, 1, 0]);
    }
    assert_eq!(device().ones(&[0, 3], DType::U8).unwrap().sort(0).unwrap().shape(), [0, 3]);
    assert_error(complex.sort(1), ErrorKind::Axis, &["sort", "axis 1"]);
}

#[test]
fn searchsorted_counts_what_comes_before() {
    for device in both_devices() {
        let rng = &mut Rng::with_seed(5);
        let data: Vec<_> = (0..700).map(|_| rng.i16(0..90)).collect();
        let queries: Vec<_> = (-4..200i16).map(|x| f32::from(x) / 2.0).collect();
        let (x, wanted) = (device.array(&data, &[700]).unwrap(), device.array(&queries, &[2, 102]).unwrap());
        let sorter = x.argsort(0).unwrap();
        for side in [Side::Left, Side::Right] {
            let is_before = |x: f32, query: f32| x < query || (side == Side::Right && x == query);
            let place = |&query: &f32| data.iter().filter(|&&x| is_before(x.into(), query)).count() as i64;
            let got = x.searchsorted(&wanted, side, Some(&sorter)).unwrap();
            assert_eq!((got.shape(), integers(&got)), (wanted.shape(), queries.iter().map(place).collect()));
        }
    }
    assert_eq!(integers(&vector(&[1.0, f32::NAN]).searchsorted(f32::NAN, Side::Left, None).unwrap()), [1]);
    assert_eq!(integers(&vector::<u8>(&[]).searchsorted(3, Side::Right, None).unwrap()), [0]);
}

#[test]
fn unique_keeps_each_nan_and_one_zero() {
    let x = device().array(&[2.0, f32::NAN, -0.0, 2.0, 0.0, f32::NAN], &[2, 3]).unwrap();
    let all = x.unique_all().unwrap();
    assert_close(&values(&all.values), &[0.0, 2.0, f64::NAN, f64::NAN], 0.0, "values");
    assert_eq!([&all.indices, &all.counts].map(integers), [[2, 0, 1, 5], [2, 2, 1, 1]]);
    assert_eq!((all.inverse_indices.shape(), integers(&all.inverse_indices)), (x.shape(), vec![1, 2, 0, 1, 0, 3]));
    for (shape, distinct) in [(&[0, 2][..], 0), (&[], 1), (&[3], 1)] {
        let all = device().ones(shape, DType::C64).unwrap().unique_all().unwrap();
        assert_eq!((all.values.size(), integers(&all.counts).len()), (distinct, distinct));
        assert_eq!(all.inverse_indices.shape(), shape);
    }
    let rng = &mut Rng::with_seed(6);
    let mut data: Vec<_> = (0..600).map(|_| rng.u16(0..400)).collect();
    let x = shrunk_device().array(&data, &[600]).unwrap();
    let (distinct, inverse) = x.unique_inverse().unwrap();
    assert_eq!(distinct.take(&inverse, 0).unwrap().to_vec::<u16>().unwrap(), data);
    data.sort_unstable();
    data.dedup();
    assert_eq!(x.unique_values().unwrap().to_vec::<u16>().unwrap(), data);
}

/// A gibibyte in a full run, and otherwise a mebibyte.
#[test]
fn a_huge_permutation_is_sorted() {
    let size: u64 = if is_full_run() { 1 << 27 } else { 1 << 17 };
    // An odd factor permutes the residues of a power of two.
    let x = vector(&(0..size).map(|place| (place * 0x9e37_79b1 % size) << 20).collect::<Vec<_>>());
    let sorted = x.sort(0).unwrap();
    drop(x);
    assert!(sorted.to_vec::<u64>().unwrap().into_iter().eq((0..size).map(|rank| rank << 20)));
}
