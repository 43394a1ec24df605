//! The tables that a device keeps for transforms, and the memory that a transform takes.

use fastrand::Rng;
use ndgpu::fft::{Norm, fft};
use ndgpu::{DType, Device};

use super::reference::*;
use crate::support::*;

/// One device serves them all, since each would compile its shaders again.
#[test]
fn tables_are_kept_under_a_bound() {
    let device = own_device();
    a_recording_keeps_its_tables_and_never_makes_them(&device);
    scratch_is_under_four_times_the_operands(&device);
    many_lengths_keep_few_tables(&device);
    device.free_unused_memory().unwrap();
    assert_eq!(device.stats().bytes_in_use, 0);
}

fn a_recording_keeps_its_tables_and_never_makes_them(device: &Device) {
    let (mut rng, call) = (Rng::with_seed(0), Call::new(Fft, 37));
    let x = noise(&mut rng, device, &[3, 37], DType::C64);
    let (first, result) = device.capture(|| call.run(&x)).unwrap();
    let (second, _) = device.capture(|| call.run(&x)).unwrap();
    assert_eq!(first.dispatches(), second.dispatches());
    let before = device.stats().dispatches;
    call.run(&x).unwrap();
    assert_eq!(device.stats().dispatches - before, first.dispatches() as u64);

    device.free_unused_memory().unwrap();
    x.assign(noise(&mut rng, device, &[3, 37], DType::C64)).unwrap();
    first.replay().unwrap();
    assert_eq!(complex_values(&result), complex_values(&call.run(&x).unwrap()));
    call.check(&x);
}

fn scratch_is_under_four_times_the_operands(device: &Device) {
    // One line of a prime length takes the most, and its tables count too.
    let x = noise(&mut Rng::with_seed(0), device, &[1, 4093], DType::C64);
    let before = device.stats().bytes_in_use;
    let result = fft(&x, None, 1, Norm::Backward).unwrap();
    let extra = device.stats().peak_bytes_in_use - before - result.nbytes() as u64;
    assert!(extra <= 4 * (x.nbytes() + result.nbytes()) as u64, "{extra} bytes");
}

/// Lengths that share their shaders, and each have a chirp and its spectrum.
fn many_lengths_keep_few_tables(device: &Device) {
    let x = noise(&mut Rng::with_seed(0), device, &[1], DType::C64);
    let is_rough = |n: &usize| (37..=*n).any(|p| n.is_multiple_of(p) && (2..p).all(|q| !p.is_multiple_of(q)));
    let lengths: Vec<_> = (3300..=4096).filter(is_rough).take(300).collect();
    let held_after = |lengths: &[usize]| {
        lengths.iter().for_each(|&n| drop(fft(&x, n, 0, Norm::Backward).unwrap()));
        device.stats().bytes_in_use
    };
    let [first, second] = [&lengths[..150], &lengths[150..]].map(held_after);
    assert!(second < first + first / 4, "{first} bytes, and then {second}");
}
