//! Memory follows what the program keeps.

use ndgpu::{Array, DType, Device, s};

use crate::support::*;

const SIDE: usize = 200;
const FIELD: u64 = (4 * SIDE * SIDE) as u64;

fn field(device: &Device) -> Array {
    device.array(&[0f32; SIDE * SIDE], &[SIDE; 2]).unwrap()
}

#[test]
fn probes_keep_no_old_fields() {
    type Step = fn(&mut Array);
    let steps: [(Step, u64); 3] = [
        (|u| *u += 1, 1),
        (|u| *u = (&*u + 1).eval().unwrap().clone(), 3),
        // The array moves to a new buffer, and the probe is taken from the old one.
        (|u| u.assign(u.t() + 1).unwrap(), 3),
    ];
    for (step, fields) in steps {
        let device = own_device();
        let (mut u, mut trace) = (field(&device), Vec::new());
        for _ in 0..20 {
            trace.push(u.slice(s![5, ..2]).unwrap().copy().unwrap());
            step(&mut u);
        }
        let stats = device.stats();
        assert!(stats.bytes_in_use < FIELD * 5 / 4 && stats.peak_bytes_in_use < fields * FIELD * 5 / 4, "{stats:?}");
        trace.iter().enumerate().for_each(|(number, probe)| assert_eq!(values(probe), [number as f64; 2]));
    }
}

#[test]
fn readers_that_share_a_dead_source_keep_it_until_few_are_left() {
    let device = own_device();
    let mut rows: Vec<_> = field(&device).unstack(0).unwrap().iter().map(|row| row + 1).collect();
    assert_eq!(device.stats().dispatches, 0);
    rows.truncate(3);
    assert!(device.stats().bytes_in_use < FIELD / 20);
    assert_eq!(values(&rows[2]), [1.0; SIDE]);
}

#[test]
fn a_temporary_still_fuses_with_what_consumes_it() {
    let device = own_device();
    let count = |mask: Array| {
        let before = device.stats().dispatches;
        mask.any(..).unwrap();
        device.stats().dispatches - before
    };
    let kept = field(&device);
    let with_live_source = count(ndgpu::greater(&kept, 0).unwrap());
    let before = device.stats().dispatches;
    let mask = ndgpu::greater(field(&device), 0).unwrap();
    mask.any(..).unwrap();
    assert_eq!(device.stats().dispatches - before - 1, with_live_source, "only `stats` computes the mask");
}

/// wgpu goes through all live buffers whenever it drops one.
#[test]
fn freeing_many_small_arrays_drops_no_buffer() {
    let device = own_device();
    let many = || (0..2000).map(|_| device.zeros(&[0], DType::F32)?.eval().cloned()).collect::<ndgpu::Result<Vec<_>>>();
    for _ in 0..2 {
        many().unwrap();
        assert_eq!((device.stats().buffers_created, device.stats().bytes_in_use), (2000, 0));
    }
}
