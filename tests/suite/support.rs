//! Devices, seeded operands and comparisons that the tests share.

use std::sync::LazyLock;

use fastrand::Rng;
use ndgpu::{Array, DType, Device, Element, ErrorKind, Index, Limits, Slice};

pub fn device() -> Device {
    ndgpu::default_device().unwrap()
}

/// A device that no other test uses, so that its counters mean something.
pub fn own_device() -> Device {
    Device::options().open().unwrap()
}

/// One that fuses small arrays from the start.
pub fn fusing_device() -> Device {
    Device::options().fusion(true).open().unwrap()
}

pub fn shrunk_limits() -> Limits {
    let mut limits = Limits::UNLIMITED;
    limits.max_buffer_size = 2048;
    limits.max_binding_size = 1024;
    limits.max_bindings = 6;
    limits.max_workgroups = 2;
    limits.max_loop_iterations = 16;
    limits.max_submission_work = 20_000;
    limits
}

/// A device on which even tiny arrays take the paths of huge ones, and are fused from the start.
pub fn shrunk_device() -> Device {
    static SHRUNK: LazyLock<Device> =
        LazyLock::new(|| Device::options().fusion(true).cap_limits(shrunk_limits()).open().unwrap());
    SHRUNK.clone()
}

pub fn both_devices() -> [Device; 2] {
    [device(), shrunk_device()]
}

pub fn is_full_run() -> bool {
    std::env::var("NDGPU_TEST_FULL").is_ok_and(|value| value == "1")
}

/// The seeds of a property test: a sample, or ten times as many in a full run.
pub fn seeds(sample: u64) -> std::ops::Range<u64> {
    0..if is_full_run() { 10 * sample } else { sample }
}

pub fn vector<T: Element>(data: &[T]) -> Array {
    device().array(data, &[data.len()]).unwrap()
}

/// The elements in C order, as f64.
pub fn values(array: &Array) -> Vec<f64> {
    match array.dtype() {
        DType::F32 => array.to_vec::<f32>().unwrap().into_iter().map(f64::from).collect(),
        DType::F64 => array.to_vec().unwrap(),
        _ => array.astype(DType::F64).unwrap().to_vec().unwrap(),
    }
}

/// Uploads real values as this dtype.
pub fn upload(device: &Device, data: &[f64], shape: &[usize], dtype: DType) -> Array {
    let array = match dtype {
        DType::F32 => device.array(&data.iter().map(|&x| x as f32).collect::<Vec<_>>(), shape),
        DType::F64 => device.array(data, shape),
        _ => device.array(data, shape).unwrap().astype(dtype),
    };
    array.unwrap().eval().unwrap().clone()
}

/// Every index of `shape`, in C order.
pub fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> + use<> {
    let shape = shape.to_vec();
    (0..shape.iter().product()).map(move |mut flat: usize| {
        let mut index = vec![0; shape.len()];
        for (place, extent) in index.iter_mut().zip(&shape).rev() {
            (*place, flat) = (flat % extent, flat / extent);
        }
        index
    })
}

pub fn flat_index(index: &[usize], shape: &[usize]) -> usize {
    index.iter().zip(shape).fold(0, |flat, (i, extent)| flat * extent + i)
}

/// A view into a larger array of small whole numbers, with the host's own record of both.
pub struct Sample {
    pub view: Array,
    pub base: Array,
    pub base_values: Vec<f64>,
    /// For each element of the view, in C order, its place in the base.
    pub places: Vec<usize>,
}

impl Sample {
    /// Plain a third of the time, and otherwise with permuted axes, margins and steps of either sign.
    pub fn new(rng: &mut Rng, device: &Device, shape: &[usize], dtype: DType) -> Self {
        let style = rng.usize(0..3);
        let mut order: Vec<usize> = (0..shape.len()).collect();
        if style > 0 {
            rng.shuffle(&mut order);
        }
        let mut cut = |extent: usize| {
            let (step, before, after): (isize, _, _) = match style {
                2 => (rng.choice([1, 1, 1, 2, -1, -2]).unwrap(), rng.choice([0, 0, 1, 4]).unwrap(), rng.usize(0..2)),
                _ => (1, 0, 0),
            };
            let length = before + extent * step.unsigned_abs() + after;
            let first = if step > 0 { before } else { length.saturating_sub(1 + before) };
            (length, first as isize, step)
        };
        let cuts: Vec<_> = order.iter().map(|&axis| cut(shape[axis])).collect();
        let base_shape: Vec<_> = cuts.iter().map(|cut| cut.0).collect();
        let least = if dtype.can_cast(DType::U64) { 0 } else { -4 };
        let greatest = if dtype == DType::Bool { 1 } else { 4 };
        let base_values: Vec<_> = indices(&base_shape).map(|_| rng.i32(least..=greatest).into()).collect();
        let base = upload(device, &base_values, &base_shape, dtype);

        let slice = |(&(_, first, step), &axis): (&(usize, isize, isize), &usize)| {
            let stop = first + shape[axis] as isize * step;
            Index::Slice(Slice { start: Some(first), stop: (stop >= 0).then_some(stop), step })
        };
        let back: Vec<_> =
            (0..shape.len()).map(|axis| order.iter().position(|&a| a == axis).unwrap() as isize).collect();
        let view =
            base.slice(cuts.iter().zip(&order).map(slice).collect::<Vec<_>>()).unwrap().transpose(&back).unwrap();
        assert_eq!(view.shape(), shape);
        let place = |index: Vec<usize>| {
            let at = |(&(_, first, step), &axis): (&(usize, isize, isize), &usize)| {
                (first + index[axis] as isize * step) as usize
            };
            flat_index(&cuts.iter().zip(&order).map(at).collect::<Vec<_>>(), &base_shape)
        };
        Self { places: indices(shape).map(place).collect(), view, base, base_values }
    }

    /// What the view held when it was made, in C order.
    pub fn values(&self) -> Vec<f64> {
        self.places.iter().map(|&place| self.base_values[place]).collect()
    }

    /// Checks that the view now holds `expected`, and that the rest of the base is untouched.
    #[track_caller]
    pub fn assert_holds(&self, expected: &[f64], context: &str) {
        let mut whole = self.base_values.clone();
        self.places.iter().zip(expected).for_each(|(&place, &value)| whole[place] = value);
        assert_close(&values(&self.base), &whole, 0.0, context);
    }
}

/// Each value is within `tolerance` of the expected one, relatively where that exceeds 1. NaN equals NaN.
#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64, context: &str) {
    assert_eq!(actual.len(), expected.len(), "{context}");
    for (place, (&a, &e)) in actual.iter().zip(expected).enumerate() {
        let agrees =
            a == e || (a.is_nan() && e.is_nan()) || (e.is_finite() && (a - e).abs() <= tolerance * e.abs().max(1.0));
        assert!(agrees, "element {place} is {a}, not {e}: {context}");
    }
}

/// The result is an error of this kind, whose message has each of `parts`.
#[track_caller]
pub fn assert_error<T>(result: ndgpu::Result<T>, kind: ErrorKind, parts: &[&str]) {
    let Err(error) = result else { panic!("expected a {kind:?} error") };
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
    }
}
