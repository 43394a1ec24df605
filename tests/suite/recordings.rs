//! Capturing work and replaying it, and timing its kernels.

use fastrand::Rng;
use ndgpu::stencil::{create_stepper, parse_updates};
use ndgpu::{Array, DType, Device, ErrorKind, GpuView, HostView, Interrupt, Op, Result, ViewMode, s};

use crate::support::*;

fn counting(device: &Device, shape: &[usize]) -> Array {
    let data: Vec<_> = (0..shape.iter().product::<usize>()).map(|n| (n % 11) as i32).collect();
    device.array(&data, shape).unwrap()
}

/// Rebinds and overwrites square int32 arrays, as the seed decides. Writes to the first two outlast it.
fn random_program(seed: u64, inputs: &[Array]) -> Result<Vec<Array>> {
    let (mut rng, mut arrays) = (Rng::with_seed(seed), inputs.to_vec());
    for _ in 0..12 {
        let [a, b] = [0, 1].map(|_| arrays[rng.usize(..arrays.len())].clone());
        let made = match rng.u8(..9) {
            0 => &a * &b + 1,
            1 => ndgpu::matmul(&a, &b)?,
            2 => &a + a.max(0)?,
            3 => counting(a.device(), a.shape()),
            4 => a.device().zeros(a.shape(), DType::I32)?,
            5 => a.assign(b.t()).map(|()| a)?,
            6 => a.update(Op::Add, &b).map(|()| a)?,
            7 => a.slice(s![1..])?.assign(b.slice(s![..-1])?).map(|()| a)?,
            _ => a.t(),
        };
        match rng.usize(..arrays.len() + 2) {
            place if place < arrays.len() => arrays[place] = made,
            _ => arrays.push(made),
        }
    }
    Ok(arrays)
}

#[test]
fn a_replay_does_what_running_the_program_again_would() {
    let devices = [Device::options().cap_limits(shrunk_limits()).open().unwrap(), own_device()];
    for (seed, device) in seeds(12).zip(devices.iter().cycle()) {
        // The second input is still deferred when the capture starts.
        let inputs = || {
            let first = counting(device, &[8, 8]);
            [first.clone(), first * 3]
        };
        let (replayed, rerun) = (inputs(), inputs());
        let (recording, results) = device.capture(|| random_program(seed, &replayed)).unwrap();
        let mut expected = random_program(seed, &rerun).unwrap();
        for round in 0..3 {
            for (ours, theirs) in results.iter().chain(&replayed).zip(expected.iter().chain(&rerun)) {
                assert_eq!(ours.to_vec::<i32>(), theirs.to_vec::<i32>(), "seed {seed}, round {round}");
            }
            for inputs in [&replayed, &rerun] {
                inputs[round % 2].assign(inputs[round % 2].t() + 1).unwrap();
            }
            recording.replay().unwrap();
            expected = random_program(seed, &rerun).unwrap();
        }
    }
}

#[test]
fn a_replay_compiles_and_allocates_nothing_and_shares_its_temporaries() {
    let device = own_device();
    let x = device.array(&[1.0f32; 4096], &[64, 64]).unwrap();
    let average = || (0..50).try_for_each(|_| x.assign(ndgpu::matmul(&x, &x)? / 64));
    let (recording, ()) = device.capture(average).unwrap();
    let before = device.stats();
    assert!(before.bytes_in_use <= 3 * x.nbytes() as u64, "{before:?}");
    recording.replay().unwrap();
    let after = device.stats();
    assert_eq!((after.shaders_compiled, after.buffers_created), (before.shaders_compiled, before.buffers_created));
    assert_eq!(after.dispatches - before.dispatches, recording.dispatches() as u64);
    assert_eq!(values(&x), [1.0; 4096]);
    drop(recording);
    assert_eq!(device.stats().bytes_in_use, x.nbytes() as u64);
}

#[test]
fn values_from_outside_a_recording_are_left_alone() {
    let device = own_device();
    let (x, elsewhere) = (counting(&device, &[2]), counting(&device, &[2]));
    let earlier = &x + 10;
    let work = || {
        std::thread::scope(|scope| scope.spawn(|| elsewhere.update(Op::Add, 1)).join().unwrap())?;
        x.update(Op::Add, 1)
    };
    let (recording, ()) = device.capture(work).unwrap();
    let later = &x + 10;
    recording.replay().unwrap();
    assert_eq!([earlier, later, x, elsewhere].map(|array| values(&array)[0]), [10.0, 11.0, 2.0, 1.0]);
}

#[test]
fn a_stepper_and_a_replay_can_be_captured() {
    let device = own_device();
    let u = device.array(&[1, 0, 0, 0, 0, 0, 0, 0], &[8]).unwrap();
    let stepper = |text| {
        let updates = parse_updates(text, &[("u", &u)]).unwrap();
        create_stepper(updates.iter().map(|(field, next)| (field, next.clone())), ndgpu::stencil::Mode::Wrap).unwrap()
    };
    let mut shift = stepper("u[-1]");
    let (once, ()) = device.capture(|| shift.run(1)).unwrap();
    let (twice, ()) = device.capture(|| once.replay().and(once.replay())).unwrap();
    twice.replay().unwrap();
    assert_eq!(u.to_vec::<i32>().unwrap(), [0, 0, 0, 0, 0, 1, 0, 0]);
    let field = ndgpu::stencil::create_descriptor(&u).unwrap();
    assert_error(shift.probe(&field, &[[0]], 4), ErrorKind::Value, &["was captured"]);
    let mut driven = stepper("u + int32(step)");
    assert_error(device.capture(|| driven.run(1)), ErrorKind::Value, &["step number", "cannot be captured"]);
}

#[test]
fn what_a_replay_could_not_repeat_is_refused() {
    let device = own_device();
    let x = counting(&device, &[4]);
    assert_error(device.capture(|| x.to_vec::<i32>()), ErrorKind::Value, &["reading an array"]);
    assert_error(device.capture(|| x.nonzero()), ErrorKind::Value, &["reading an array"]);
    assert_error(device.capture(|| device.generator(0).bits(&[1])), ErrorKind::Value, &["random numbers"]);
    assert_error(device.capture(|| device.capture(|| Ok(()))), ErrorKind::Value, &["already capturing"]);
    assert_eq!(values(&x), [0.0, 1.0, 2.0, 3.0]);
}

#[test]
fn another_device_and_a_mapped_view_are_refused() {
    let (device, elsewhere, mut host) = (own_device(), own_device().array(&[1, 2], &[2]).unwrap(), [1, 2]);
    let refused = |work: &dyn Fn() -> Result<Array>, cause| assert_error(device.capture(work), ErrorKind::Value, cause);
    refused(&|| ndgpu::add(&elsewhere, 1), &["another device"]);
    refused(&|| elsewhere.sum(..), &["another device"]);
    refused(&|| elsewhere.to_device(&device), &["another device"]);
    let view = GpuView::new(&device, HostView::new(&mut host, &[2]).unwrap(), ViewMode::Map).unwrap();
    refused(&|| view.array(), &["MAP view"]);
    let (increment, ()) = elsewhere.device().capture(|| elsewhere.update(Op::Add, 1)).unwrap();
    assert_error(device.capture(|| increment.replay()), ErrorKind::Value, &["another device"]);
    assert_eq!(values(&elsewhere), [2.0, 3.0]);
}

#[test]
fn an_input_that_another_thread_writes_meanwhile_stays_an_input() {
    let device = own_device();
    let x = counting(&device, &[2]);
    let work = || {
        let next = &x + 1;
        std::thread::scope(|scope| scope.spawn(|| x.assign(5)).join().unwrap()).map(|()| next)
    };
    let (recording, next) = device.capture(work).unwrap();
    x.assign(100).and(recording.replay()).unwrap();
    assert_eq!(values(&next), [101.0; 2]);
}

#[test]
fn each_replay_has_its_own_faults() {
    let device = own_device();
    let powers = counting(&device, &[3]);
    let (recording, total) = device.capture(|| ndgpu::pow(2, &powers)?.max(..)).unwrap();
    let replay_with = |power: i32| powers.assign(power).and(recording.replay()).and(total.item::<i32>());
    assert_error(replay_with(-1), ErrorKind::Value, &["negative"]);
    assert_eq!(replay_with(5), Ok(32));

    let interrupt = Interrupt::default();
    interrupt.raise();
    assert_error(interrupt.watch(|| recording.replay()), ErrorKind::Interrupted, &["replay"]);
    assert_error(total.item::<i32>(), ErrorKind::Interrupted, &[]);
    assert_eq!(replay_with(3), Ok(8));
}

#[test]
fn each_kernel_is_timed() {
    let device = own_device();
    let x = device.array(&vec![1.0f32; 1 << 14], &[128, 128]).unwrap();
    let work = || (ndgpu::matmul(&x, &x)? + ndgpu::matmul(&x, &x)?).eval().cloned();
    let (timings, sum) = device.time_kernels(work).unwrap();
    let seen: Vec<_> = timings.kernels.iter().map(|kernel| (&kernel.name[..3], kernel.dispatches)).collect();
    assert_eq!(seen, [("con", 2), ("map", 1)]);
    assert!(timings.kernels.iter().all(|kernel| !kernel.longest.is_zero() && kernel.longest <= kernel.total));
    assert_eq!((timings.peak_bytes, device.stats().peak_bytes_in_use), (4 << 16, 4 << 16));
    assert_eq!(values(&sum), vec![256.0; 1 << 14]);
    assert_error(device.time_kernels(|| device.time_kernels(|| Ok(()))), ErrorKind::Value, &["already"]);
}

#[test]
fn a_replay_writes_a_buffer_that_was_shared_after_the_capture() {
    let device = own_device();
    let x = device.array(&[1.0f32, 2.0], &[2]).unwrap();
    let (recording, ()) = device.capture(|| x.update(ndgpu::Op::Add, 1)).unwrap();
    let seen = device.array_from_wgpu(x.share_buffer().unwrap().buffer, ndgpu::DType::F32, 0, &[2], &[4]).unwrap();
    recording.replay().unwrap();
    assert_eq!(values(&seen), [3.0, 4.0]);
}
