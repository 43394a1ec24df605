//! Updates through repeated indices, and folds of ranges, cut to fit tiny limits.

use fastrand::Rng;
use ndgpu::{DType, Device, Op, Profile, ix};

use crate::support::*;

/// The second has a GPU's parameters, under which long updates are sorted.
fn devices() -> [Device; 2] {
    let options = Device::options().cap_limits(shrunk_limits());
    let is_gpu = shrunk_device().profile() != Profile::Auto;
    [shrunk_device(), if is_gpu { device() } else { options.profile(Profile::Gpu).open().unwrap() }]
}

/// Each is exact for small whole numbers. The last depends on the order.
fn apply(op: Op, a: f64, b: f64) -> f64 {
    match op {
        Op::Add => a + b,
        Op::Maximum => a.max(b),
        _ => a.copysign(b),
    }
}

const CASES: [(Op, DType); 4] =
    [(Op::Add, DType::F64), (Op::Add, DType::I64), (Op::Maximum, DType::I16), (Op::Copysign, DType::F32)];

#[test]
fn updates_and_assignments_match_a_plain_loop() {
    for (device, seed) in devices().iter().flat_map(|device| seeds(6).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let (op, dtype) = CASES[seed as usize % 4];
        let (length, width, count) = [(300, 1, 400), (200, 3, 300), (5, 1, 300)][seed as usize % 3];
        let (target, terms) =
            (Sample::new(rng, device, &[length, width], dtype), Sample::new(rng, device, &[count, width], dtype));
        let places: Vec<_> = (0..count).map(|_| rng.isize(-(length as isize)..length as isize)).collect();
        let each = |expected: &mut [f64], step: &dyn Fn(f64, f64) -> f64| {
            for (number, term) in terms.values().into_iter().enumerate() {
                let at = places[number / width].rem_euclid(length as isize) as usize * width + number % width;
                expected[at] = step(expected[at], term);
            }
        };
        let mut expected = target.values();
        target.view.update_at(op, ix![places.clone()], Some((&terms.view).into())).unwrap();
        each(&mut expected, &|a, b| apply(op, a, b));
        target.assert_holds(&expected, &format!("{op}, seed {seed}"));
        target.view.set(ix![places.clone()], &terms.view).unwrap();
        each(&mut expected, &|_, b| b);
        target.assert_holds(&expected, &format!("set, seed {seed}"));
    }
}

#[test]
fn folds_match_a_plain_loop() {
    for (device, seed) in devices().iter().flat_map(|device| seeds(4).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let (op, dtype) = CASES[seed as usize % 4];
        let (length, width) = (rng.usize(600..900), rng.choice([1, 3]).unwrap());
        let x = Sample::new(rng, device, &[length, width], dtype);
        let (data, starts): (_, Vec<_>) = (x.values(), (0..40).map(|_| rng.u32(0..length as u32)).collect());
        let fold = |index: Vec<usize>| {
            let (start, end) =
                (starts[index[0]] as usize, starts.get(index[0] + 1).map_or(length, |&end| end as usize));
            (start..end.max(start + 1)).map(|row| data[row * width + index[1]]).reduce(|a, b| apply(op, a, b)).unwrap()
        };
        let got = x.view.reduceat(op, &device.array(&starts, &[40]).unwrap(), 0, None).unwrap();
        assert_close(&values(&got), &indices(&[40, width]).map(fold).collect::<Vec<_>>(), 0.0, &format!("seed {seed}"));
    }
}

#[test]
fn running_quotients_are_taken_in_order() {
    for device in devices() {
        let rng = &mut Rng::with_seed(0);
        let mut data: Vec<_> = (0..1000).map(|_| 0.5 + rng.f64()).collect();
        let got = device.array(&data, &[500, 2]).unwrap().accumulate(Op::Divide, 0, None).unwrap();
        (2..1000).for_each(|place| data[place] = data[place - 2] / data[place]);
        assert_eq!(values(&got), data);
    }
}
