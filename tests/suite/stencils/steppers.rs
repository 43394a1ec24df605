//! Time stepping.

use std::f64::consts::PI;
use std::ops::ControlFlow;

use fastrand::Rng;
use ndgpu::stencil::{Descriptor, Mode, create_stepper, step_number};
use ndgpu::{Complex32, Complex64, Device, ErrorKind, s};

use super::*;

fn field(device: &Device, data: &[f64], shape: &[usize], dtype: DType) -> Descriptor {
    create_descriptor(&upload(device, data, shape, dtype)).unwrap()
}

fn noise(seed: u64, count: usize) -> Vec<f64> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| rng.f32().into()).collect()
}

/// The greatest error in the decay of `sin(πx) sin(πy)` on a unit square with cold edges.
fn heat_error(intervals: usize) -> f64 {
    let (side, spacing, time) = (intervals + 1, 1.0 / intervals as f64, 1.0 / 32.0);
    let wave = |index: usize| (PI * index as f64 * spacing).sin();
    let start: Vec<_> = (0..side * side).map(|cell| wave(cell / side) * wave(cell % side)).collect();
    let u = field(&device(), &start, &[side, side], DType::F64);
    let dt = spacing * spacing / 8.0;
    let mut stepper = create_stepper([(&u, &u + dt * u.laplacian(2, &[spacing]).unwrap())], Mode::Interior).unwrap();
    stepper.run((time / dt).round() as u64).unwrap();
    let decay = (-2.0 * PI * PI * time).exp();
    values(u.array()).iter().zip(&start).map(|(value, start)| (value - decay * start).abs()).fold(0.0, f64::max)
}

#[test]
fn heat_converges_at_second_order() {
    let errors = [8, 16, 32].map(heat_error);
    assert!(errors.windows(2).all(|pair| ((pair[0] / pair[1]).log2() - 2.0).abs() < 0.05), "{errors:?}");
}

#[test]
fn fused_steps_match_single_ones() {
    let (rows, columns) = (70, 84);
    for mode in [Mode::Interior, Mode::Constant(0.5.into()), Mode::Wrap] {
        let run = |fuses: bool| {
            let [u, v, rate] =
                [1, 2, 3].map(|seed| field(&device(), &noise(seed, rows * columns), &[rows, columns], DType::F32));
            let next = &u + 0.2 * &rate * u.laplacian(2, &[1.0]).unwrap() + 0.1 * (v.at([0, 1]).unwrap() - &u);
            let mut stepper = create_stepper([(&u, next), (&v, (&u).into())], mode).unwrap();
            stepper.set_fusion(fuses);
            stepper.run(19).unwrap();
            [values(u.array()), values(v.array())].concat()
        };
        assert_close(&run(true), &run(false), 1e-5, &format!("{mode:?}"));
    }
}

#[test]
fn fusion_starts_when_a_run_is_long_enough() {
    let u = create_descriptor(&device().ones(&[256, 256], DType::F32).unwrap()).unwrap();
    let mut stepper = create_stepper([(&u, &u + 0.25 * u.laplacian(2, &[1.0]).unwrap() + 1)], Mode::Wrap).unwrap();
    stepper.run(10).unwrap();
    assert_eq!(stepper.fused_steps(), 1);
    stepper.run(1021).unwrap();
    assert!(stepper.fused_steps() > 1);
    assert_eq!(values(u.array()), [1032.0; 256 * 256]);
}

#[test]
fn a_wave_has_two_time_levels_a_source_and_probes() {
    for device in both_devices() {
        let (length, steps) = (300, 24);
        let (mut now, mut before, speeds) = (noise(1, length), noise(2, length), noise(3, length - 2));
        let spot: Vec<_> = (0..length).map(|cell| f64::from(cell == 150)).collect();
        let [u, old, source] = [&now, &before, &spot].map(|data| field(&device, data, &[length], DType::F32));
        let bend = u.laplacian(2, &[1.0]).unwrap() * &upload(&device, &speeds, &[length - 2], DType::F32);
        let next = 2 * &u - &old + bend + &source * (0.3 * step_number()).sin().unwrap();
        let mut stepper = create_stepper([(&u, next), (&old, (&u).into())], Mode::Interior).unwrap();
        let trace = stepper.probe(&u, &[[151], [-1], [3]], steps - 2).unwrap();
        stepper.run(5).unwrap();
        let compiled = device.stats().shaders_compiled;
        stepper.run(steps as u64 - 5).unwrap();
        assert!(device.stats().shaders_compiled - compiled < 19, "a step compiles nothing of its own");

        let mut recorded = Vec::new();
        for step in 0..steps {
            let (current, previous) = (now.clone(), before.clone());
            for cell in 1..length - 1 {
                let bend = speeds[cell - 1] * (current[cell - 1] - 2.0 * current[cell] + current[cell + 1]);
                now[cell] = 2.0 * current[cell] - previous[cell] + bend + spot[cell] * (0.3 * step as f64).sin();
                before[cell] = current[cell];
            }
            recorded.extend([now[151], now[length - 1], now[3]]);
        }
        assert_close(&values(u.array()), &now, 1e-4, "now");
        assert_close(&values(old.array()), &before, 1e-4, "before");
        assert_close(&values(&trace), &recorded[..3 * (steps - 2)], 1e-4, "trace");
    }
}

#[test]
fn a_glider_crosses_a_torus() {
    let mut board = vec![0.0; 6 * 6];
    [1, 8, 12, 13, 14].into_iter().for_each(|cell| board[cell] = 1.0);
    let cells = field(&device(), &board, &[6, 6], DType::U8);
    let around = cells.correlate(&[1, 1, 1, 1, 0, 1, 1, 1, 1], &[3, 3]).unwrap();
    let mut life = create_stepper([(&cells, (around | &cells).equal(3).unwrap())], Mode::Wrap).unwrap();
    life.run(4).unwrap();
    assert_eq!(values(cells.array()), [&[0.0; 7], &board[..29]].concat());
    life.run(20).unwrap();
    assert_eq!(values(cells.array()), board);
}

#[test]
fn a_complex_plane_wave_turns_by_its_eigenvalue() {
    let wave = |cell: usize| Complex64::cis(2.0 * PI * cell as f64 / 16.0);
    let start: Vec<_> = (0..16).map(|cell| Complex32::new(wave(cell).re as f32, wave(cell).im as f32)).collect();
    let psi = create_descriptor(&vector(&start)).unwrap();
    let rate = Complex64::new(0.1, 0.2);
    create_stepper([(&psi, &psi + rate * psi.laplacian(2, &[1.0]).unwrap())], Mode::Wrap).unwrap().run(9).unwrap();
    let gain = (1.0 + rate * (2.0 * wave(1).re - 2.0)).powi(9);
    for (cell, value) in psi.array().to_vec::<Complex32>().unwrap().into_iter().enumerate() {
        assert!((Complex64::new(value.re.into(), value.im.into()) - gain * wave(cell)).norm() < 1e-5);
    }
}

#[test]
fn each_run_sees_the_arrays_as_they_are() {
    let (state, rate) = (ramp(&[2, 4]), vector(&[1f32]));
    let [a, b] = [0, 1].map(|row| create_descriptor(&state.slice(s![row]).unwrap()).unwrap());
    let mut stepper = create_stepper([(&a, &b * &rate), (&b, a.at([1]).unwrap())], Mode::Nearest).unwrap();
    let before = &state + 0;
    stepper.run(1).unwrap();
    assert_eq!(values(&state), floats([4, 5, 6, 7, 1, 2, 3, 3]));
    assert_eq!(values(&before), floats([0, 1, 2, 3, 4, 5, 6, 7]));
    rate.assign(10).unwrap();
    a.array().assign(9).unwrap();
    stepper.run(1).unwrap();
    assert_eq!(values(&state), floats([10, 20, 30, 30, 9, 9, 9, 9]));
}

#[test]
fn nothing_is_allocated_after_the_first_step() {
    for mode in [Mode::Interior, Mode::Wrap, Mode::Reflect] {
        let device = own_device();
        let u = field(&device, &noise(1, 64 * 64), &[64, 64], DType::F32);
        let mut stepper = create_stepper([(&u, &u + 0.2 * u.laplacian(2, &[1.0]).unwrap())], mode).unwrap();
        let _trace = stepper.probe(&u, &[[5, 5]], 10).unwrap();
        stepper.run(1).unwrap();
        let before = device.stats();
        let is_unchanged = |_| {
            let now = device.stats();
            assert!(now.buffers_created == before.buffers_created && now.bytes_in_use <= before.bytes_in_use);
            ControlFlow::Continue(())
        };
        assert_eq!(stepper.run_with(100, is_unchanged).unwrap(), 100);
        let dispatches = device.stats().dispatches - before.dispatches;
        assert!(dispatches <= 20 + if mode == Mode::Interior { 100 } else { 500 }, "{mode:?}: {dispatches}");
    }
}

#[test]
fn a_cancelled_run_stops_at_a_whole_step() {
    let u = create_descriptor(&vector(&[0, 100])).unwrap();
    let mut stepper = create_stepper([(&u, &u + 1)], Mode::Interior).unwrap();
    let until_seven = |done| if done < 7 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
    let taken = stepper.run_with(1 << 40, until_seven).unwrap();
    assert!((7..100).contains(&taken) && stepper.step() == taken);
    assert_eq!(values(u.array()), [taken as f64, 100.0 + taken as f64]);
}

#[test]
fn a_failure_keeps_the_steps_before_it() {
    let u = create_descriptor(&vector(&[0u8])).unwrap();
    let mut stepper = create_stepper([(&u, &u * 0 + step_number())], Mode::Interior).unwrap();
    stepper.set_step(253);
    assert_error(stepper.run(10), ErrorKind::Overflow, &["step 256", "uint8"]);
    assert_eq!(values(u.array()), [255.0]);
}

#[test]
fn mistakes_are_named() {
    let grid = ramp(&[4, 4]);
    let [u, turned, line, whole] =
        [&grid, &grid.t(), &ramp(&[4]), &vector(&[1, 2])].map(|a| create_descriptor(a).unwrap());
    let stepper = |updates: &[(&Descriptor, Description)]| create_stepper(updates.to_vec(), Mode::Interior);
    assert_error(stepper(&[]), ErrorKind::Value, &["no field"]);
    assert_error(stepper(&[(&u, &u + 1), (&u, &u + 2)]), ErrorKind::Value, &["overlap"]);
    assert_error(stepper(&[(&u, &u + &turned)]), ErrorKind::Value, &["another view"]);
    assert_error(stepper(&[(&u, &u + 1), (&line, &line + 1)]), ErrorKind::Shape, &["rank"]);
    assert_error(stepper(&[(&whole, &whole / 2)]), ErrorKind::DType, &["float64", "int32"]);
    let mut stepper = stepper(&[(&u, &u + 1)]).unwrap();
    assert_error(stepper.probe(&u, &[[4, 0]], 1), ErrorKind::Index, &["(4, 0)", "(4, 4)"]);
    assert_error(stepper.probe(&line, &[[0]], 1), ErrorKind::Value, &["does not update"]);
}

#[test]
fn a_progress_function_cannot_use_a_field_that_is_out_of_date() {
    let whole = vector(&[1.0f32; 6]);
    let (field, beside) = (whole.slice(ndgpu::s![..4]).unwrap(), whole.slice(ndgpu::s![4..]).unwrap());
    let u = ndgpu::stencil::create_descriptor(&field).unwrap();
    let mut stepper = create_stepper([(&u, &u + 1)], Mode::Interior).unwrap();
    let progress = |_| {
        assert_error(field.assign(0), ndgpu::ErrorKind::Value, &["end the run"]);
        assert_error(field.to_vec::<f32>(), ndgpu::ErrorKind::Value, &["end the run"]);
        beside.assign(7).unwrap();
        std::ops::ControlFlow::Continue(())
    };
    stepper.run_with(3, progress).unwrap();
    assert_eq!(values(&whole), [4.0, 4.0, 4.0, 4.0, 7.0, 7.0]);
}
