//! Sorts and selections at every length that has a kernel of its own, against the standard library's stable sort.

use std::cmp::Ordering;

use fastrand::Rng;
use ndgpu::{Array, Complex64, DType, Device, Limits, Order, Profile, Sorting, capture_shaders};

use crate::support::*;

/// Past this, all dtypes but complex128 are sorted by radix.
const LONG: usize = 70_001;

/// An element, exactly: an integer, or the bits of two float64 parts.
type Element = (i128, [u64; 2]);

fn elements(array: &Array) -> Vec<Element> {
    match array.dtype() {
        DType::U64 => array.to_vec::<u64>().unwrap().into_iter().map(|x| (x.into(), [0; 2])).collect(),
        dtype if dtype.is_inexact() => {
            let bits = |x: f64| if x.is_nan() { f64::NAN } else { x }.to_bits();
            let numbers = array.astype(DType::C128).unwrap().to_vec::<Complex64>().unwrap();
            numbers.into_iter().map(|z| (0, [z.re, z.im].map(bits))).collect()
        }
        _ => {
            array.astype(DType::I64).unwrap().to_vec::<i64>().unwrap().into_iter().map(|x| (x.into(), [0; 2])).collect()
        }
    }
}

/// NumPy's order: by which parts are NaN, and then by the others.
fn compare(a: &Element, b: &Element, descending: bool) -> Ordering {
    let key = |&(integer, parts): &Element| {
        let parts = parts.map(f64::from_bits);
        (integer, parts.map(f64::is_nan), parts.map(|part| if part.is_nan() { 0.0 } else { part }))
    };
    let order = key(a).partial_cmp(&key(b)).unwrap();
    if descending { order.reverse() } else { order }
}

/// Random bits with many ties, zeros of both signs, infinities and NaNs. In every other case only two bytes vary, so
/// that passes are skipped.
fn random(rng: &mut Rng, device: &Device, shape: &[usize], dtype: DType) -> Array {
    let (size, width) = (shape.iter().product::<usize>(), dtype.real().itemsize());
    let varying = rng.bool().then(|| [rng.usize(..width), rng.usize(..width)]);
    let mut byte = |at: usize| match dtype {
        DType::Bool => rng.u8(..2),
        _ if varying.is_some_and(|bytes| !bytes.contains(&(at % width))) => 0x41,
        _ => rng.u8(..),
    };
    let pool: Vec<_> = (0..size.div_ceil(3) * width).map(&mut byte).collect();
    let specials = [f64::NAN, -f64::NAN, 0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY];
    let specials = match dtype.real() {
        DType::Bool => vec![0],
        real if real.is_inexact() => upload(device, &specials, &[6], real).to_bytes(Order::C).unwrap(),
        _ => [0, 0xff, 0x7f, 0x80].into_iter().flat_map(|byte| vec![byte; width]).collect(),
    };
    let mut bytes = Vec::new();
    while bytes.len() < size * dtype.itemsize() {
        let source = if varying.is_none() && rng.usize(..8) == 0 { &specials } else { &pool };
        bytes.extend_from_slice(&source[rng.usize(..source.len() / width) * width..][..width]);
    }
    device.array_from_bytes(&bytes, dtype, shape, if rng.usize(..4) == 0 { Order::F } else { Order::C }).unwrap()
}

/// The default, one whose bindings hold only part of a long row, and with a GPU's parameters one without subgroups.
fn devices() -> Vec<Device> {
    let mut limits = Limits::UNLIMITED;
    (limits.max_binding_size, limits.max_bindings, limits.max_workgroups) = (1 << 16, 6, 2);
    (limits.max_loop_iterations, limits.max_submission_work) = (4096, 1 << 22);
    let mut devices = vec![device(), Device::options().cap_limits(limits).open().unwrap()];
    if is_full_run() && device().profile() == Profile::Gpu {
        devices.push(Device::options().without_subgroups().open().unwrap());
    }
    devices
}

/// A sample of dtypes and shapes, or in a full run each dtype in each of those shapes.
fn cases(sample: &[(DType, [usize; 2])]) -> Vec<(DType, [usize; 2])> {
    let every = DType::ALL.iter().flat_map(|&dtype| sample.iter().map(move |&(_, shape)| (dtype, shape)));
    if is_full_run() { every.collect() } else { sample.to_vec() }
}

/// A random matrix, and each of its rows' stable order.
struct Case {
    x: Array,
    how: Sorting,
    descending: bool,
    rows: Vec<Vec<Element>>,
    orders: Vec<Vec<usize>>,
    context: String,
}

impl Case {
    fn new(rng: &mut Rng, device: &Device, dtype: DType, shape: [usize; 2]) -> Self {
        let (x, descending) = (random(rng, device, &shape, dtype), rng.bool());
        let rows: Vec<_> = elements(&x).chunks(shape[1]).map(<[_]>::to_vec).collect();
        let order = |row: &Vec<Element>| {
            let mut order: Vec<_> = (0..row.len()).collect();
            order.sort_by(|&a, &b| compare(&row[a], &row[b], descending));
            order
        };
        let context = format!("{dtype} {shape:?} with bindings of {}", device.limits().max_binding_size);
        let (how, orders) = (Sorting::along(1).descending(descending), rows.iter().map(order).collect());
        Self { x, how, descending, rows, orders, context }
    }

    /// Each row of these starts as the row's sort does.
    fn assert_sorted(&self, sorted: &Array, indices: &Array) {
        let taken = || self.orders.iter().map(|order| &order[..indices.shape()[1]]);
        let expected = taken().flatten().map(|&index| index as i64);
        assert!(indices.to_vec::<i64>().unwrap().into_iter().eq(expected), "indices of {}", self.context);
        let expected = taken().zip(&self.rows).flat_map(|(order, row)| order.iter().map(|&index| row[index]));
        assert!(elements(sorted).into_iter().eq(expected), "elements of {}", self.context);
    }

    fn assert_partitioned(&self, kth: &[isize]) {
        let indices = self.x.argpartition(kth, self.how).unwrap().to_vec::<i64>().unwrap();
        for ((row, order), indices) in self.rows.iter().zip(&self.orders).zip(indices.chunks(self.x.shape()[1])) {
            for k in kth.iter().map(|k| k.rem_euclid(row.len() as isize) as usize) {
                for (place, &index) in indices.iter().enumerate() {
                    let side = compare(&row[index as usize], &row[order[k]], self.descending);
                    assert!(side.is_eq() || side == place.cmp(&k), "place {place} around {k} in {}", self.context);
                }
            }
            let mut indices = indices.to_vec();
            indices.sort_unstable();
            assert!(indices.into_iter().eq(0..row.len() as i64), "{}", self.context);
        }
    }
}

#[test]
fn rows_of_any_length_are_sorted_stably() {
    let sample = [(DType::F32, [701, 7]), (DType::F32, [61, 100]), (DType::U8, [5, 2049]), (DType::F32, [1, LONG])];
    for (number, device) in devices().iter().enumerate() {
        let rng = &mut Rng::with_seed(number as u64);
        for (dtype, shape) in cases(&sample) {
            let case = Case::new(rng, device, dtype, shape);
            let indices = case.x.argsort(case.how).unwrap();
            let sorted = if is_full_run() { case.x.sort(case.how) } else { case.x.take_along_axis(&indices, 1) };
            case.assert_sorted(&sorted.unwrap(), &indices);
        }
    }
}

#[test]
fn wide_keys_are_sorted_by_radix_and_not_merged() {
    let rng = &mut Rng::with_seed(3);
    for (dtype, shape) in cases(&[(DType::F64, [1, LONG])]).into_iter().filter(|&(dtype, _)| dtype != DType::C128) {
        let case = Case::new(rng, &device(), dtype, shape);
        let (sorted, shaders) = capture_shaders(|| case.x.sort(case.how));
        assert!(shaders.iter().all(|shader| shader.name != "merge"), "{dtype}");
        let expected = case.orders[0].iter().map(|&index| case.rows[0][index]);
        assert!(elements(&sorted.unwrap()).into_iter().eq(expected), "{dtype}");
    }
}

#[test]
fn selections_agree_with_a_sort() {
    for (number, device) in devices().iter().enumerate() {
        let rng = &mut Rng::with_seed(number as u64);
        for (dtype, shape) in cases(&[[(DType::F32, [3, 6500]), (DType::I64, [2, 9000])][number % 2]]) {
            let case = Case::new(rng, device, dtype, shape);
            let (top, indices) = case.x.top_k(rng.usize(1..shape[1] / 2), case.how).unwrap();
            case.assert_sorted(&top, &indices);
            if is_full_run() {
                case.assert_partitioned(&[0, rng.isize(0..shape[1] as isize), -1]);
            } else {
                case.assert_partitioned(&[-1000]);
            }
        }
    }
}

#[test]
fn a_median_of_a_long_row_sorts_nothing() {
    let x = vector(&(0..9001).map(|place| (place * 7 % 9001) as f32).collect::<Vec<_>>());
    let (median, shaders) = capture_shaders(|| x.median(..)?.item::<f32>());
    assert_eq!(median.unwrap(), 4500.0);
    assert!(shaders.iter().all(|shader| !shader.source.contains("store_index")));
}
