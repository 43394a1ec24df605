//! Host memory tied to the device.

use ndgpu::{Backend, Complex64, DType, Device, ErrorKind, GpuView, HostView, Profile, ViewMode, compile_plan};

use crate::support::*;

const MATRIX: [f64; 9] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];
const SQUARE: [f64; 9] = [30.0, 36.0, 42.0, 66.0, 81.0, 96.0, 102.0, 126.0, 150.0];

fn matrix(data: &mut [f64], mode: ViewMode) -> GpuView<'_> {
    GpuView::new(&device(), HostView::new(data, &[3, 3]).unwrap(), mode).unwrap()
}

#[test]
fn copy_transfers_only_when_told() {
    let (mut a, mut b, mut c) = (MATRIX, MATRIX, [0.0; 9]);
    let [mut a, b, mut c] = [&mut a, &mut b, &mut c].map(|data| matrix(data, ViewMode::Copy));
    let plan = compile_plan("ij", "ik", "kj");
    a.host_mut::<f64>().unwrap().fill(0.0);
    for _ in 0..2 {
        plan.execute(0, &mut c, 1, &a, &b).unwrap();
    }
    assert_eq!(values(&c.array().unwrap()), SQUARE);
    assert_eq!(c.host::<f64>().unwrap(), [0.0; 9]);
    c.update_d2h().unwrap();
    assert_eq!(c.host::<f64>().unwrap(), SQUARE);

    a.update_h2d().unwrap();
    plan.execute(2, &mut c, 1, &a, &b).unwrap();
    c.update_d2h().unwrap();
    assert_eq!(c.host::<f64>().unwrap(), SQUARE.map(|x| 2.0 * x));
}

#[test]
fn map_needs_no_update_call() {
    let (mut a, mut b, mut result) = (MATRIX, MATRIX, [0.0; 9]);
    let [mut a, b, mut c] = [&mut a, &mut b, &mut result].map(|data| matrix(data, ViewMode::Map));
    let plan = compile_plan("ij", "ik", "kj");
    plan.execute(0, &mut c, 1, &a, &b).unwrap();
    assert_eq!(c.host::<f64>().unwrap(), SQUARE);

    a.host_mut::<f64>().unwrap().iter_mut().for_each(|x| *x *= 2.0);
    c.host_mut::<f64>().unwrap().fill(1.0);
    c.update_d2h().unwrap();
    plan.execute(1, &mut c, 1, &a, &b).unwrap();
    drop(c);
    assert_eq!(result, SQUARE.map(|x| 2.0 * x + 1.0));
}

#[test]
fn map_sees_writes_to_memory_that_rust_does_not_own() {
    // A packed record of one byte and an unaligned f32, as a NumPy structured array has.
    let mut records = [9u8; 15];
    let start = records.as_mut_ptr();
    // SAFETY: the three elements lie inside `records`, which is touched only through `start` while the view lives.
    let host = unsafe { HostView::from_raw_parts(start.add(11), DType::F32, &[3], &[-5], true) }.unwrap();
    let mut view = GpuView::new(&device(), host, ViewMode::Map).unwrap();
    for record in 0..3 {
        // SAFETY: inside `records`, and no call is using the view.
        unsafe { start.add(5 * record + 1).cast::<f32>().write_unaligned(record as f32) };
    }
    assert_eq!(values(&view.array().unwrap()), [2.0, 1.0, 0.0]);
    view.write(|array| array.assign(0)).unwrap();
    drop(view);
    assert_eq!(records, [9, 0, 0, 0, 0, 9, 0, 0, 0, 0, 9, 0, 0, 0, 0]);
}

/// Enough float32 for a view to be in place.
const MANY: usize = 20_001;

fn counting(count: usize) -> Vec<f32> {
    (0..count).map(|n| (n % 1000) as f32).collect()
}

fn mapped<'a>(device: &Device, data: &'a mut [f32], offset: usize, step: isize) -> GpuView<'a> {
    GpuView::new(device, HostView::strided(data, offset, &[MANY], &[step]).unwrap(), ViewMode::Map).unwrap()
}

#[test]
fn map_copies_nothing_where_memory_is_shared() {
    let (device, mut factors, mut results) = (own_device(), counting(MANY + 1), counting(2 * MANY + 1));
    let (mut a, mut c) = (mapped(&device, &mut factors, 1, 1), mapped(&device, &mut results, 2 * MANY - 1, -2));
    let is_lavapipe = device.info().name.starts_with("llvmpipe") && device.info().backend == Backend::Vulkan;
    if is_lavapipe {
        assert_eq!(c.is_in_place(), device.profile() != Profile::Portable);
    }
    let mut expected = counting(2 * MANY + 1);
    for round in 1..3 {
        a.host_mut::<f32>().unwrap()[1] = round as f32;
        compile_plan("i", "i", "i").execute(1, &mut c, 1, &a, &a).unwrap();
        let factors = &a.host::<f32>().unwrap()[1..];
        factors.iter().enumerate().for_each(|(n, x)| expected[2 * (MANY - n) - 1] += x * x);
        assert_eq!(c.host::<f32>().unwrap(), expected);
    }
    assert_eq!(device.stats().buffers_created == 0, c.is_in_place());
}

#[test]
fn no_array_keeps_a_hold_on_mapped_memory() {
    let mut data = counting(MANY);
    let mut view = mapped(&device(), &mut data, 0, 1);
    let snapshot = view.array().unwrap();
    let kept = view.write(|array| array.assign(array + 1).map(|()| array.clone())).unwrap();
    assert_eq!(view.host::<f32>().unwrap()[..2], [1.0, 2.0]);
    drop(view);
    data.fill(-1.0);
    assert_eq!((snapshot.to_vec::<f32>().unwrap(), values(&kept)[0]), (counting(MANY), 1.0));
    kept.assign(7).unwrap();
    assert!(values(&kept)[0] == 7.0 && data.iter().all(|&x| x == -1.0));
}

#[test]
fn a_failure_leaves_mapped_memory_as_it_was() {
    let (device, mut data) = (own_device(), counting(MANY));
    let (mut view, plan) = (mapped(&device, &mut data, 0, 1), compile_plan("i", "i", "i"));
    let ones = device.ones(&[MANY], DType::F32).unwrap();
    let poisoned = ones.take(&device.full(&[MANY], MANY as i64, DType::I64).unwrap(), 0).unwrap();
    assert_error(plan.execute(0, &mut view, 1, &ones, &poisoned), ErrorKind::Index, &[]);
    assert_error(view.write(|array| array.assign(&poisoned)), ErrorKind::Index, &[]);
    assert_eq!(view.host::<f32>().unwrap(), counting(MANY));
    plan.execute(1, &mut view, 1, &ones, &ones).unwrap();
    assert_eq!(view.host::<f32>().unwrap()[..2], [1.0, 2.0]);
}

#[test]
fn a_download_leaves_the_gaps_alone() {
    for mode in [ViewMode::Copy, ViewMode::Map] {
        let mut data: Vec<i16> = (0..12).collect();
        let mut view =
            GpuView::new(&device(), HostView::strided(&mut data, 5, &[3, 2], &[-2, 6]).unwrap(), mode).unwrap();
        assert_eq!(view.array().unwrap().to_vec::<i16>().unwrap(), [5, 11, 3, 9, 1, 7]);
        view.host_mut::<i16>().unwrap()[2] = 99;
        view.write(|array| array.assign(-array)).unwrap();
        view.update_d2h().unwrap();
        assert_eq!(data, [0, -1, 99, -3, 4, -5, 6, -7, 8, -9, 10, -11]);
    }
}

#[test]
fn a_view_describes_its_memory() {
    let mut data = [Complex64::ZERO; 12];
    let view =
        GpuView::new(&device(), HostView::strided(&mut data, 0, &[2, 3], &[6, 2]).unwrap(), ViewMode::Copy).unwrap();
    assert_eq!((view.dims(), view.strides()), (&[2, 3][..], vec![96, 32]));
    assert_eq!((view.dim(-1), view.stride(0)), (Ok(3), Ok(96)));
    assert_eq!((view.fmt_spec(), view.size(), view.rank(), view.itemsize()), ("Zd", 6, 2, 16));
    assert_error(view.dim(2), ErrorKind::Index, &["axis 2"]);
    assert_error(view.host::<f64>(), ErrorKind::DType, &["complex128"]);
}

#[test]
fn a_device_tensor_is_the_array_itself() {
    let (a, c) = (device().array(&MATRIX, &[3, 3]).unwrap(), device().zeros(&[3, 3], DType::F64).unwrap());
    let mut view = GpuView::device_tensor(c.t());
    compile_plan("ji", "ik", "kj").execute(0, &mut view, 1, &GpuView::device_tensor(a.clone()), &a).unwrap();
    assert_eq!((values(&c), view.strides(), view.mode()), (SQUARE.into(), vec![8, 24], ViewMode::DeviceTensor));
    assert_error(view.host::<f64>(), ErrorKind::Value, &["no host memory"]);
}

#[test]
fn bad_host_memory_is_refused() {
    let mut data = [0f32; 4];
    assert_error(HostView::strided(&mut data, 1, &[2], &[3]), ErrorKind::Index, &["1 to 4"]);
    assert_error(HostView::strided(&mut data, 0, &[2], &[isize::MIN]), ErrorKind::Index, &["reaches"]);
    assert_error(HostView::new(&mut data, &[3]), ErrorKind::Shape, &["(3,)", "4"]);
    let view = |host, mode| GpuView::new(&device(), host, mode);
    assert_error(
        view(HostView::read_only(&[0f32], &[]).unwrap(), ViewMode::DeviceTensor),
        ErrorKind::Value,
        &["wraps"],
    );
    let mut input = view(HostView::read_only(&[0f32], &[]).unwrap(), ViewMode::Map).unwrap();
    assert_error(input.write(|array| array.assign(1)), ErrorKind::Value, &["read-only"]);
    let mut repeated = view(HostView::strided(&mut data, 0, &[2, 2], &[1, 1]).unwrap(), ViewMode::Copy).unwrap();
    assert_error(repeated.update_d2h(), ErrorKind::Value, &["overlap"]);
}
