//! Kernels over the interior: layouts, dtypes, reuse and mistakes.

use fastrand::Rng;
use ndgpu::stencil::{Mode, create_kernel_with, step_number};
use ndgpu::{Complex64, ErrorKind, s};

use super::*;

#[test]
fn random_stencils_agree_with_plain_loops() {
    for (device, seed) in both_devices().iter().flat_map(|device| seeds(32).map(move |seed| (device, seed))) {
        let rng = &mut Rng::with_seed(seed);
        let rank = 1 + seed as usize % 4;
        let extents: &[usize] = [&[19, 400, 1501][..], &[8, 13, 40, 44], &[7, 8, 12], &[5, 8]][rank - 1];
        let shape: Vec<_> = (0..rank).map(|_| *rng.choice(extents).unwrap()).collect();
        let dtype = rng.choice([DType::F32, DType::F32, DType::F32, DType::F64, DType::I16]).unwrap();
        let [output, first, second] = [0; 3].map(|_| Sample::new(rng, device, &shape, dtype));
        let radius = [7, 3, 2, 1][rank - 1];
        let term = |_| {
            let offset: Vec<_> = (0..rank).map(|_| if rng.bool() { rng.isize(-radius..=radius) } else { 0 }).collect();
            (if rng.u8(0..4) == 0 { &second } else { &first }, offset, rng.choice([1, -1, 2, -3]).unwrap())
        };
        let terms: Vec<_> = (0..1 + seed % 7).map(term).collect();

        let inputs: Vec<_> = terms.iter().map(|(sample, ..)| sample.values()).collect();
        let mut expected = output.values();
        for (flat, centre) in indices(&shape).enumerate() {
            let weighted = |((_, offset, factor), input): (&(_, Vec<isize>, i32), &Vec<f64>)| {
                let moved = |axis: usize| centre[axis].checked_add_signed(offset[axis]).filter(|&i| i < shape[axis]);
                Some(f64::from(*factor) * input[flat_index(&(0..rank).map(moved).collect::<Option<Vec<_>>>()?, &shape)])
            };
            expected[flat] = terms.iter().zip(&inputs).map(weighted).sum::<Option<f64>>().unwrap_or(expected[flat]);
        }
        let described = terms.iter().map(|(sample, offset, factor)| at(&sample.view, offset) * *factor);
        run(&described.reduce(|sum, term| sum + term).unwrap(), Some(&at(&output.view, &[])));
        output.assert_holds(&expected, &format!("seed {seed}: {shape:?} {dtype}"));
    }
}

#[test]
fn vectors_at_every_alignment_leave_their_neighbours_alone() {
    for (device, lead) in both_devices().iter().flat_map(|device| (0..4).map(move |lead| (device, lead))) {
        let data: Vec<_> = (0..40 * 44).map(|n| f64::from(n * n % 31)).collect();
        let [x, y] = [0; 2].map(|_| upload(device, &data, &[40, 44], DType::F32));
        let (input, output) = (x.slice(s![.., 3..40]).unwrap(), y.slice(s![.., lead..lead + 37]).unwrap());
        run(&(at(&input, &[-1, 0]) + at(&input, &[1, 2]) * 2), Some(&at(&output, &[])));
        let mut expected = data.clone();
        for (row, column) in (1..39).flat_map(|row| (0..35).map(move |column| (row, column))) {
            expected[row * 44 + lead + column] =
                data[(row - 1) * 44 + 3 + column] + 2.0 * data[(row + 1) * 44 + 5 + column];
        }
        assert_close(&values(&y), &expected, 0.0, &format!("lead {lead}"));
    }
}

#[test]
fn a_single_row_of_centres_reads_unaligned_rows() {
    let x = ramp(&[3, 5]);
    assert_eq!(run(&(at(&x, &[-1, 0]) + at(&x, &[1, 0])), None)[5..10], floats([10, 12, 14, 16, 18]));
}

#[test]
fn a_kernel_is_reused_until_it_is_destroyed() {
    let device = own_device();
    let x = upload(&device, &[1.0, 2.0, 3.0, 4.0], &[4], DType::F32);
    let kernel = create_kernel(&(at(&x, &[0]) + at(&x, &[1])), None).unwrap();
    let first = kernel.execute().unwrap();
    let doubled = &first * 2;
    x.assign(&x * 10).unwrap();
    kernel.execute().unwrap();
    assert_eq!((values(&first), values(&doubled)), (floats([30, 50, 70, 0]).into(), floats([6, 10, 14, 0]).into()));

    let before = device.stats();
    (0..200).for_each(|_| drop(kernel.execute().unwrap()));
    let after = device.stats();
    assert_eq!((after.shaders_compiled, after.buffers_created), (before.shaders_compiled, before.buffers_created));
    assert!(after.dispatches - before.dispatches == 200 && after.submissions - before.submissions < 10);

    kernel.destroy().unwrap();
    assert!(kernel.is_destroyed());
    assert_error(kernel.execute(), ErrorKind::Destroyed, &["destroyed"]);
    assert_error(kernel.destroy(), ErrorKind::Destroyed, &["already"]);
}

#[test]
fn the_output_may_be_an_input() {
    let x = ramp(&[10]);
    assert_eq!(run(&(at(&x, &[-1]) + at(&x, &[1])), Some(&at(&x, &[0]))), floats([0, 2, 4, 6, 8, 10, 12, 14, 16, 9]));
}

#[test]
fn complex_fields_take_complex_factors() {
    let z = vector(&[Complex64::new(1.0, 2.0), Complex64::new(3.0, 4.0)]);
    let result = create_kernel(&(at(&z, &[0]) * Complex64::I - at(&z, &[1])), None).unwrap().execute().unwrap();
    assert_eq!(result.to_vec::<Complex64>().unwrap(), [Complex64::new(-5.0, -3.0), Complex64::ZERO]);
}

#[test]
fn any_elementwise_expression_is_a_stencil() {
    for device in both_devices() {
        let data: Vec<_> = (0..600).map(|n| f64::from(n * n % 23) / 8.0).collect();
        let (x, mask) = (upload(&device, &data, &[600], DType::F32), upload(&device, &data, &[600], DType::U8));
        let rising = at(&x, &[1]).greater(at(&x, &[-1])).unwrap();
        let chosen = rising.r#where((at(&x, &[0]) * at(&x, &[1])).sin().unwrap() + 2, at(&mask, &[-1]) % 2).unwrap();
        let cell = |n: usize| match n {
            0 | 599 => 0.0,
            _ if data[n + 1] > data[n - 1] => (data[n] * data[n + 1]).sin() + 2.0,
            _ => data[n - 1].trunc() % 2.0,
        };
        assert_close(&run(&chosen, None), &(0..600).map(cell).collect::<Vec<_>>(), 1e-6, "");
    }
    let halved = create_kernel(&(at(&vector(&[1, 2]), &[0]) * 0.5), None).unwrap().execute().unwrap();
    assert_eq!(halved.to_vec::<f64>().unwrap(), [0.5, 1.0]);
}

#[test]
fn more_arrays_than_bindings_run_in_stages() {
    let x = ramp(&[8]);
    let others: Vec<_> = (0..40).map(|n| upload(&device(), &[f64::from(n); 8], &[8], DType::F32)).collect();
    let sum = others.iter().map(|other| at(other, &[1])).sum::<Description>() + at(&x, &[-1]);
    assert_eq!(run(&sum, Some(&at(&x, &[0]))), floats([0, 780, 781, 782, 783, 784, 785, 7]));
}

#[test]
fn a_fault_spoils_one_run_only() {
    let (powers, out) = (vector(&[1, -1, 2]), vector(&[0, 0, 0]));
    let description = Description::from(2).pow(at(&powers, &[1])).unwrap();
    let kernel = create_kernel_with(&description, Some(&at(&out, &[0])), Mode::Wrap).unwrap();
    assert_error(kernel.execute().unwrap().to_vec::<i32>(), ErrorKind::Value, &["negative"]);
    powers.assign(vector(&[1, 3, 2])).unwrap();
    assert_eq!(kernel.execute().unwrap().to_vec::<i32>().unwrap(), [8, 4, 2]);
}

#[test]
fn mistakes_are_named() {
    let (x, grid, whole) = (ramp(&[4]), ramp(&[4, 4]), vector(&[1, 2]));
    let (d, wide) = (create_descriptor(&x).unwrap(), x.astype(DType::F64).unwrap());
    assert_error(create_descriptor(&ramp(&[1; 5])), ErrorKind::Shape, &["1 to 4", "5"]);
    assert_error(d.at([0, 0]), ErrorKind::Index, &["too many"]);
    assert_error(d.at([isize::MIN]), ErrorKind::Index, &["from the centre"]);
    assert_error(create_kernel(&(at(&x, &[-2]) + at(&x, &[2])), None), ErrorKind::Index, &["-2 to 2", "4"]);
    assert_error(create_kernel(&at(&ramp(&[0]), &[0]), None), ErrorKind::Index, &["no cell"]);
    assert_error(create_kernel_with(&at(&x, &[1 << 20]), None, Mode::Wrap), ErrorKind::Value, &["4096"]);
    assert_error(at(&x, &[0]).add(at(&grid, &[0])), ErrorKind::Shape, &["1 and 2"]);
    assert_error(at(&x, &[0]).add(at(&wide, &[0])), ErrorKind::DType, &["float64", "cast"]);
    assert_eq!(run(&(at(&x, &[0]) + at(&wide, &[0]).astype(DType::F32)), None), floats([0, 2, 4, 6]));
    assert_error(create_kernel(&at(&x, &[0]), Some(&at(&wide, &[0]))), ErrorKind::DType, &["float64"]);
    assert_error(create_kernel(&at(&x, &[1]), Some(&at(&ramp(&[3]), &[0]))), ErrorKind::Shape, &["(3,)", "(4,)"]);
    assert_error(create_kernel(&at(&x, &[0]), Some(&(at(&x, &[0]) + at(&x, &[1])))), ErrorKind::Value, &["one term"]);
    let centre = at(&whole, &[0]);
    assert_error(create_kernel(&(&centre * 0.5), Some(&centre)), ErrorKind::DType, &["float64", "int32"]);
    assert_error(create_kernel(&(&centre + step_number()), None), ErrorKind::Value, &["stepper"]);
    let elsewhere = own_device().zeros(&[4], DType::F32).unwrap();
    assert_error(at(&x, &[0]).add(at(&elsewhere, &[0])), ErrorKind::Device, &["different devices"]);
}
