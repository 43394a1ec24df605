//! Failed work gives errors, and never numbers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ndgpu::{Array, DType, Device, ErrorKind, Slice, ix, s};

use crate::devices::{application_buffer, application_device};
use crate::support::*;

#[test]
fn a_refused_batch_poisons_all_that_it_wrote_and_nothing_else() {
    let device = application_device();
    let handled = Arc::new(AtomicBool::new(false));
    let flag = handled.clone();
    device.wgpu_device().on_uncaptured_error(Arc::new(move |_| flag.store(true, Ordering::Relaxed)));
    let buffer = application_buffer(&device, &[1.0; 4]);
    let foreign = device.array_from_wgpu(buffer.clone(), DType::F32, 0, &[4], &[4]).unwrap();
    let earlier = device.array(&[1.0f32; 4], &[4]).unwrap();
    device.synchronize().unwrap();

    let bystander = &earlier + 1;
    bystander.eval().unwrap();
    buffer.destroy();
    let culprit = &foreign + 1;
    for poisoned in [&culprit, &bystander, &(&bystander * &earlier).sum(..).unwrap()] {
        assert_error(poisoned.to_vec::<f32>(), ErrorKind::Device, &["refused", "destroyed"]);
    }
    assert_error(bystander.share_buffer(), ErrorKind::Device, &["refused"]);
    assert_error(foreign.to_vec::<f32>(), ErrorKind::Device, &["refused"]);
    assert_eq!(values(&(&earlier * 3)), [3.0; 4]);

    // The application's handler heard none of that, and is still in place.
    assert!(!handled.load(Ordering::Relaxed));
    device.wgpu_queue().write_buffer(&buffer, 0, &[0; 4]);
    assert!(handled.load(Ordering::Relaxed));
}

#[test]
fn a_fault_poisons_only_what_derives_from_it() {
    let (base, powers) = (vector(&[2, 2, 2]), vector(&[3, -1, 0]));
    let (bad, good) = (ndgpu::pow(&base, &powers).unwrap(), ndgpu::pow(&base, &powers * &powers).unwrap());
    for array in [&bad, &good] {
        array.eval().unwrap();
    }
    assert_eq!(values(&good), [512.0, 2.0, 1.0]);
    assert_error(bad.to_vec::<i32>(), ErrorKind::Value, &["pow", "negative"]);
    assert_error((&bad + &good).sum(..).unwrap().item::<i64>(), ErrorKind::Value, &["negative"]);

    bad.slice(s![1..]).unwrap().assign(0).unwrap();
    assert_error(bad.to_vec::<i32>(), ErrorKind::Value, &["negative"]);
    assert_eq!(values(&bad.slice(s![1..]).unwrap()), [0.0; 2]);
    bad.assign(&base).unwrap();
    assert_eq!(values(&bad), [2.0; 3]);
    assert_error(ndgpu::pow(&base, -1), ErrorKind::Value, &["negative"]);
}

#[test]
fn a_lost_device_gives_errors() {
    for device in [own_device(), application_device()] {
        let x = device.array(&[1.0f32; 4], &[4]).unwrap();
        let deferred = &x + 1;
        device.synchronize().unwrap();
        device.wgpu_device().destroy();
        for result in [deferred.to_vec::<f32>(), x.to_vec(), device.array(&[0f32], &[]).and_then(|new| new.to_vec())] {
            assert!(matches!(result.unwrap_err().kind(), ErrorKind::DeviceLost | ErrorKind::Device));
        }
    }
    assert_eq!(values(&own_device().ones(&[1], DType::F32).unwrap()), [1.0]);
}

#[test]
fn a_fault_shows_through_any_view_whether_or_not_it_is_fused() {
    let bad = || ndgpu::pow(vector(&[2, 2, 2]), vector(&[3, 0, -1])).unwrap().slice(s![..2]).unwrap();
    assert_error(bad().to_vec::<i32>(), ErrorKind::Value, &["negative"]);
    assert_error((bad() + 1).to_vec::<i32>(), ErrorKind::Value, &["negative"]);
    assert_error(bad().sum(..).unwrap().item::<i64>(), ErrorKind::Value, &["negative"]);
}

/// An int32 of rank 0 that reads as an index error.
fn failure(device: &Device) -> Array {
    let (table, index) = (device.zeros(&[1], DType::I32).unwrap(), device.full(&[], 9, DType::I32).unwrap());
    table.take(&index, 0).unwrap()
}

#[test]
fn poison_keeps_to_the_elements_that_were_written() {
    const SIDE: usize = 6;
    let devices = [own_device(), Device::options().small_size(0).open().unwrap()];
    for seed in 0..12 {
        let (device, mut random) = (devices[seed as usize / 8].clone(), fastrand::Rng::with_seed(seed));
        let (x, mut expected) = (device.zeros(&[SIDE; 2], DType::I32).unwrap(), [Some(0); SIDE * SIDE]);
        for step in 1..30 {
            let [(rows, row_list), (columns, column_list)] = [(); 2].map(|()| {
                let (start, step) = (random.usize(0..SIDE), random.usize(1..4));
                let stop = random.usize(start + 1..=SIDE);
                let slice = Slice::from(start as isize..stop as isize).step_by(step as isize);
                (slice, (start..stop).step_by(step))
            });
            let cells: Vec<_> = row_list.flat_map(|row| column_list.clone().map(move |at| row * SIDE + at)).collect();
            let view = x.slice(s![rows, columns]).unwrap();
            let mut apply = |change: &dyn Fn(Option<i32>) -> Option<i32>| {
                cells.iter().for_each(|&cell| expected[cell] = change(expected[cell]));
            };
            match random.usize(0..6) {
                0 => view.assign(failure(&device)).map(|()| apply(&|_| None)).unwrap(),
                1 | 2 => view.assign(step).map(|()| apply(&|_| Some(step))).unwrap(),
                3 => view.update(ndgpu::Op::Add, 1).map(|()| apply(&|old| Some(old? + 1))).unwrap(),
                _ => {
                    let total: Option<i64> = cells.iter().map(|&cell| expected[cell].map(i64::from)).sum();
                    assert_eq!(view.sum(..).unwrap().item::<i64>().ok(), total, "seed {seed}, step {step}");
                }
            }
        }
        // A reader of the old values makes the array move to another buffer.
        let _old = x.copy().unwrap();
        x.update(ndgpu::Op::Add, 0).unwrap();
        let cells = x.reshape(&[-1]).unwrap().unstack(0).unwrap();
        assert_eq!(cells.iter().map(|cell| cell.item().ok()).collect::<Vec<_>>(), expected, "seed {seed}");
    }
}

#[test]
fn a_bad_index_in_set_writes_nothing_and_is_reported_once() {
    let device = own_device();
    let (x, indices) = (device.array(&[1, 2, 3], &[3]).unwrap(), device.array(&[0, 3], &[2]).unwrap());
    x.set(ix![&indices], 9).unwrap();
    assert_error(x.sum(..).unwrap().item::<i64>(), ErrorKind::Index, &["set", "out of bounds"]);
    assert_eq!(values(&x), [1.0, 2.0, 3.0]);
    device.synchronize().unwrap();

    x.set(ix![&indices], &indices).unwrap();
    assert_error(device.synchronize(), ErrorKind::Index, &["set", "out of bounds"]);
    assert_eq!(values(&x), [1.0, 2.0, 3.0]);

    // Excusing it must not excuse a failure that came after it.
    x.set(ix![&indices], 9).unwrap();
    let spoilt = (&x + failure(&device)).sum(..).unwrap();
    assert!(x.to_vec::<i32>().is_err() && x.to_vec::<i32>().is_ok());
    assert_error(spoilt.item::<i64>(), ErrorKind::Index, &["take"]);
}

#[test]
fn synchronize_reports_what_no_read_has() {
    let device = own_device();
    let read = failure(&device);
    assert_error(read.item::<i32>(), ErrorKind::Index, &["take"]);
    device.synchronize().unwrap();

    drop(failure(&device));
    assert!(failure(&device).item::<i32>().is_err());
    assert_error(device.synchronize(), ErrorKind::Index, &["take", "out of bounds"]);
    device.synchronize().unwrap();

    drop(ndgpu::pow(2, device.full(&[2], -1, DType::I32).unwrap()));
    assert_error(device.synchronize(), ErrorKind::Value, &["negative"]);
}

#[test]
fn arrays_over_one_wgpu_buffer_share_its_poison() {
    let device = application_device();
    let buffer = application_buffer(&device, &[1.0; 4]);
    let [a, b] = [(); 2].map(|()| device.array_from_wgpu(buffer.clone(), DType::F32, 0, &[4], &[4]).unwrap());
    a.slice(s![0]).unwrap().assign(failure(&device)).unwrap();
    assert_error(b.to_vec::<f32>(), ErrorKind::Index, &["take"]);
    assert_eq!(values(&b.slice(s![1..]).unwrap()), [1.0; 3]);
}

#[test]
fn a_stencil_neither_sees_nor_spreads_poison_beside_its_arrays() {
    use ndgpu::stencil::{create_descriptor, create_kernel};
    let device = own_device();
    let [input, output] = [(); 2].map(|()| device.ones(&[4, 12], DType::F32).unwrap());
    input.slice(s![.., 11]).unwrap().assign(failure(&device)).unwrap();
    let [u, v] = [&input, &output].map(|array| create_descriptor(&array.slice(s![.., 1..9]).unwrap()).unwrap());
    let kernel =
        create_kernel(&(u.at([1, 1]).unwrap() + u.at([-1, -1]).unwrap()), Some(&v.at([0, 0]).unwrap())).unwrap();
    kernel.execute().unwrap();
    assert_eq!(values(&output.sum(..).unwrap()), [60.0]);
    input.assign(failure(&device)).unwrap();
    kernel.execute().unwrap();
    assert!(output.to_vec::<f32>().is_err());
    assert_eq!(values(&output.slice(s![.., ..2]).unwrap()), [1.0; 8]);
}

#[test]
fn a_long_column_is_cured_in_pieces_before_its_failure_is_known() {
    let device = own_device();
    let table = device.ones(&[3000, 3], DType::I32).unwrap();
    table.slice(s![.., 0]).unwrap().assign(failure(&device)).unwrap();
    for half in [s![..1500, 0], s![1500.., 0]] {
        table.slice(half).unwrap().assign(0).unwrap();
    }
    assert_eq!(table.sum(..).unwrap().item(), Ok(6000i64));
}

#[test]
fn another_threads_synchronize_takes_no_error_from_set_checked() {
    let (device, done) = (own_device(), AtomicBool::new(false));
    let (x, indices) = (device.zeros(&[3], DType::I32).unwrap(), device.array(&[0, 3], &[2]).unwrap());
    let refused = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                drop(device.synchronize())
            }
        });
        let refused = (0..100).filter(|_| x.set_checked(ix![&indices], 1).is_err()).count();
        done.store(true, Ordering::Relaxed);
        refused
    });
    assert_eq!((refused, values(&x)), (100, vec![0.0; 3]));
}
