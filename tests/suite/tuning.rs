//! Every value that a tuning file may hold gives right results.

use ndgpu::stencil::{Mode, create_stepper, parse_updates};
use ndgpu::{Array, DType, Device, ErrorKind, Order, TunedWork, TuningChoices};

use crate::support::*;

/// Small whole numbers, so that every result is exact.
fn sample(device: &Device, shape: &[usize], dtype: DType) -> (Array, Vec<f64>) {
    let data: Vec<_> = (0..shape.iter().product::<usize>()).map(|n| (n * n % 7) as f64).collect();
    (upload(device, &data, shape, dtype), data)
}

fn check_contraction(device: &Device, dtype: DType) {
    // Large enough for the first tile to be chosen, with ragged edges.
    let (side, depth) = (if device.profile() == ndgpu::Profile::Auto { 764 } else { 2044 }, 36);
    let ((a, left), (b, right)) = (sample(device, &[side, depth], dtype), sample(device, &[depth, side], dtype));
    let product = values(&ndgpu::matmul(&a, &b).unwrap());
    for n in (0..side * side).step_by(37) {
        let terms = (0..depth).map(|k| left[n / side * depth + k] * right[k * side + n % side]);
        assert_eq!(product[n], terms.sum::<f64>());
    }
}

fn check_stencil(device: &Device, shape: &[usize], steps: u64) {
    let (u, mut expected) = sample(device, shape, DType::F32);
    let text = if shape.len() == 2 {
        "u[-1,0] - u[1,0] + u[0,1] - u[0,-1]"
    } else {
        "u[-1,0,0] - u[1,0,0] + u[0,1,0] - u[0,-1,0]"
    };
    let updates = parse_updates(text, &[("u", &u)]).unwrap();
    let mut stepper = create_stepper(updates.iter().map(|(u, next)| (u, next.clone())), Mode::Interior).unwrap();
    stepper.set_fusion(steps > 1);
    stepper.run(steps).unwrap();
    let (far, near): (usize, usize) = (shape[1..].iter().product(), shape[2..].iter().product());
    for _ in 0..steps {
        let old = expected.clone();
        let is_inside = |index: &Vec<usize>| (0..2).all(|axis| (1..shape[axis] - 1).contains(&index[axis]));
        for n in indices(shape).filter(is_inside).map(|index| flat_index(&index, shape)) {
            expected[n] = old[n - far] - old[n + far] + old[n + near] - old[n - near];
        }
    }
    assert_eq!(values(&u), expected);
}

fn check(device: &Device, work: TunedWork) {
    let (rows, columns) = (516, 1028);
    let matrix = || sample(device, &[rows, columns], DType::F32);
    match work {
        TunedWork::Elementwise => {
            let (x, data) = matrix();
            assert_eq!(values(&(&x * &x)), data.iter().map(|x| x * x).collect::<Vec<_>>());
        }
        TunedWork::Transpose => {
            let (x, data) = matrix();
            let expected: Vec<_> = (0..rows * columns).map(|n| data[n % rows * columns + n / rows]).collect();
            assert_eq!(values(&x.t().copy_in(Order::C).unwrap()), expected);
        }
        TunedWork::Reduction => {
            let (x, data) = matrix();
            assert_eq!(values(&x.sum(..).unwrap()), [data.iter().sum::<f64>()]);
            let column = |j: usize| data[j..].iter().step_by(columns).sum::<f64>();
            assert_eq!(values(&x.sum(0).unwrap()), (0..columns).map(column).collect::<Vec<_>>());
        }
        TunedWork::Contraction => check_contraction(device, DType::F32),
        TunedWork::WideContraction => check_contraction(device, DType::F64),
        TunedWork::Stencil => check_stencil(device, &[70, 132], 1),
        TunedWork::VolumeStencil => check_stencil(device, &[37, 11, 36], 1),
        TunedWork::FusedStencil => check_stencil(device, &[270, 132], 10),
        _ => panic!("{work:?} has no check"),
    }
}

#[test]
fn every_candidate_gives_right_results() {
    for parameter in device().tuning_parameters() {
        let count = if is_full_run() { usize::MAX } else { 1 };
        for value in parameter.candidates.iter().take(count) {
            println!("{} = {value}", parameter.name);
            let choices = TuningChoices::default().with(parameter.name, value);
            let tuned = Device::options().tuning(choices.clone()).open().unwrap();
            assert_eq!(tuned.tuning_choices(), &choices);
            parameter.work.iter().for_each(|&work| check(&tuned, work));
        }
    }
}

#[test]
fn a_choice_changes_the_shader() {
    let shader = |choices| {
        let device = Device::options().tuning(choices).open().unwrap();
        ndgpu::capture_shaders(|| check_contraction(&device, DType::F32)).1
    };
    let tile = &device().tuning_parameters()[0];
    assert_ne!(shader(TuningChoices::default()), shader(TuningChoices::default().with(tile.name, tile.candidates[0])));
}

#[test]
fn other_values_are_refused() {
    let open = |name, value| Device::options().tuning(TuningChoices::default().with(name, value)).open();
    assert_error(open("map_run", "0"), ErrorKind::Value, &["map_run cannot be \"0\""]);
    assert_error(open("speed", "11"), ErrorKind::Value, &["no tuning parameter \"speed\""]);
}
