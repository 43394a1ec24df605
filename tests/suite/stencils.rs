//! Stencil descriptions and kernels.

use fastrand::Rng;
use ndgpu::stencil::{Description, create_descriptor, create_kernel, parse};
use ndgpu::{Array, Complex64, DType, ErrorKind, s};

use crate::support::*;

fn ramp(shape: &[usize]) -> Array {
    let data: Vec<_> = (0..shape.iter().product::<usize>()).map(|n| n as f64).collect();
    upload(&device(), &data, shape, DType::F32)
}

fn at(array: &Array, offset: &[isize]) -> Description {
    create_descriptor(array).unwrap().at(offset).unwrap()
}

fn run(description: &Description, output: Option<&Description>) -> Vec<f64> {
    values(&create_kernel(description, output).unwrap().execute().unwrap())
}

fn floats<const N: usize>(whole: [i32; N]) -> [f64; N] {
    whole.map(f64::from)
}

#[test]
fn three_points_on_a_ramp() {
    let x = ramp(&[10]);
    let sum = at(&x, &[-1]) + at(&x, &[0]) + at(&x, &[1]);
    let to = |offset: isize| at(&device().zeros(&[10], DType::F32).unwrap(), &[offset]);
    assert_eq!(run(&sum, None), floats([0, 3, 6, 9, 12, 15, 18, 21, 24, 0]));
    assert_eq!(run(&sum, Some(&to(-1))), floats([3, 6, 9, 12, 15, 18, 21, 24, 0, 0]));
    assert_eq!(run(&sum, Some(&to(1))), floats([0, 0, 3, 6, 9, 12, 15, 18, 21, 24]));
    assert_error(create_kernel(&sum, Some(&to(-2))), ErrorKind::Index, &["offset -2"]);
    assert_eq!(run(&(0.5 * at(&x, &[-1]) - 1.5 * at(&x, &[1])), None), floats([0, -3, -4, -5, -6, -7, -8, -9, -10, 0]));
    assert_eq!(run(&(&sum - &sum), None), [0.0; 10]);
}

#[test]
fn inputs_of_different_shapes_are_cropped() {
    let (x, y) = (ramp(&[5, 5]), ramp(&[4, 6]));
    let cross = |array: &Array| at(array, &[-1]) + at(array, &[1]) + at(array, &[0, -1]) + at(array, &[0, 1]);
    let expected = floats([0, 0, 0, 0, 0, 0, 52, 60, 68, 0, 0, 96, 104, 112, 0, 0, 0, 0, 0, 0]);
    assert_eq!(run(&(cross(&x) + cross(&y)), None), expected);
}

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
            (if rng.u8(0..4) == 0 { &second } else { &first }, offset, rng.choice([1.0, -1.0, 2.0, -3.0]).unwrap())
        };
        let terms: Vec<_> = (0..1 + seed % 7).map(term).collect();

        let inputs: Vec<_> = terms.iter().map(|(sample, ..)| sample.values()).collect();
        let mut expected = output.values();
        for (flat, centre) in indices(&shape).enumerate() {
            let weighted = |((_, offset, factor), input): (&(_, Vec<isize>, f64), &Vec<f64>)| {
                let moved = |axis: usize| centre[axis].checked_add_signed(offset[axis]).filter(|&i| i < shape[axis]);
                Some(factor * input[flat_index(&(0..rank).map(moved).collect::<Option<Vec<_>>>()?, &shape)])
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
fn mistakes_are_named() {
    let (x, grid) = (ramp(&[4]), ramp(&[4, 4]));
    let d = create_descriptor(&x).unwrap();
    assert_error(create_descriptor(&ramp(&[1; 5])), ErrorKind::Shape, &["1 to 4", "5"]);
    assert_error(d.at([0, 0]), ErrorKind::Index, &["too many"]);
    assert_error(d.at([isize::MIN]), ErrorKind::Index, &["no cell"]);
    assert_error(at(&x, &[-2]).plus(&at(&x, &[2])), ErrorKind::Index, &["-2 to 2", "4"]);
    assert_error(at(&x, &[0]).plus(&at(&grid, &[0])), ErrorKind::Shape, &["1 and 2"]);
    assert_error(at(&x, &[0]).plus(&at(&x.astype(DType::F64).unwrap(), &[0])), ErrorKind::DType, &["float64"]);
    assert_error(create_kernel(&at(&x, &[1]), Some(&at(&ramp(&[3]), &[0]))), ErrorKind::Shape, &["(3,)", "(4,)"]);
    assert_error(create_kernel(&at(&x, &[0]), Some(&(at(&x, &[0]) + at(&x, &[1])))), ErrorKind::Value, &["one term"]);
    assert_error(create_kernel(&(at(&vector(&[1, 2]), &[0]) * 0.5), None), ErrorKind::DType, &["0.5", "int32"]);
}

#[test]
fn text_describes_a_stencil() {
    let x = ramp(&[5]) * ramp(&[5]);
    let read = |text: &str| parse(text, &[("u", &x)]);
    assert_eq!(
        run(&read(" u + 25e-2*(u[-1] - 2 * u[ 0 ] + u[+1]) / -(1 - 1.5)").unwrap(), None),
        floats([0, 2, 5, 10, 0])
    );
    assert_error(read("u[1] + v[0]"), ErrorKind::Value, &["column 8", "\"v\""]);
    assert_error(read("u[1] * u[0]"), ErrorKind::Value, &["column 6"]);
    assert_error(read("u[1.5]"), ErrorKind::Value, &["column 4", "']'"]);
    assert_error(read("u[1] é"), ErrorKind::Value, &["column 6", "operator"]);
    assert_error(read("u[9]"), ErrorKind::Index, &["column 1"]);
    assert_error(read("1 + 2"), ErrorKind::Value, &["no array"]);
    assert_error(read(&"(".repeat(5000)), ErrorKind::Limit, &["nested"]);
    assert_error(read(&"u+".repeat(10_000)), ErrorKind::Limit, &["16384"]);
}
