//! Failed work gives errors, and never numbers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ndgpu::{DType, ErrorKind, s};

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
