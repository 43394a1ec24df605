//! Weighted sums and boundary constants that the field's own dtype can't hold. The answers are SciPy's.

use ndgpu::stencil::{Boundary, Mode, create_kernel_with, create_stepper, parse};
use ndgpu::{Complex32, Complex64, ErrorKind, Scalar, args};

use super::*;

fn constant(value: impl Into<Scalar>) -> Mode {
    Mode::Constant(value.into())
}

fn computed(description: &Description, output: Option<DType>, boundary: impl Into<Boundary>) -> ndgpu::Result<Array> {
    let shape = description.computation_shape(Mode::Wrap)?;
    let output = output.map(|dtype| at(&device().zeros(&shape, dtype).unwrap(), &[]));
    create_kernel_with(description, output.as_ref(), boundary)?.execute()
}

fn correlation(field: &Array, weights: &Array) -> Description {
    parse("correlate(u, w)", args![u = field, w = weights]).unwrap()
}

#[test]
fn integer_sums_do_not_wrap() {
    let slope = correlation(&vector(&[200u8, 250, 10, 0, 255]), &vector(&[-1i64, 0, 1]));
    let expected = [50, -190, -250, 245, 255];
    assert_eq!(computed(&slope, Some(DType::I32), Mode::Nearest).unwrap().to_vec::<i32>().unwrap(), expected);
    assert_eq!(computed(&slope, None, Mode::Nearest).unwrap().to_vec::<i64>().unwrap(), expected.map(i64::from));
    let edges = computed(&slope.abs().unwrap(), Some(DType::U8), Mode::Nearest).unwrap();
    assert_eq!(values(&edges), floats(expected.map(i32::abs)));

    let count = correlation(&vector(&[true, true, false]), &vector(&[true; 3]));
    assert_eq!(values(&computed(&count, None, constant(5)).unwrap()), [7.0, 2.0, 6.0]);
    let rise = correlation(&vector(&[u64::MAX, u64::MAX - 3]), &vector(&[-1i8, 1]));
    assert_eq!(computed(&rise, None, Mode::Wrap).unwrap().to_vec::<i64>().unwrap(), [3, -3]);
    let vast = correlation(&vector(&[1i64 << 62]), &vector(&[8u8, 8]));
    assert_eq!(values(&computed(&vast, Some(DType::F64), Mode::Wrap).unwrap()), [2f64.powi(66)]);
}

#[test]
fn a_sum_too_long_for_one_kernel_is_as_wide() {
    let sum = correlation(&vector(&[255u8, 255]), &vector(&[255u8; 300]));
    let expected = 255.0 * (2.0 * 255.0 - 298.0);
    assert_eq!(values(&computed(&sum, Some(DType::U32), constant(-1)).unwrap()), [expected; 2]);
}

#[test]
fn floats_are_summed_in_the_precision_of_a_wider_output() {
    let sum = correlation(&vector(&[1f32, 3.0]), &vector(&[0.1f64, 0.7]));
    let wide = computed(&sum, Some(DType::F64), constant(0.3)).unwrap();
    assert_eq!(values(&wide), [0.1 * 0.3 + 0.7, 0.1 + 0.7 * 3.0]);
    assert_eq!(computed(&sum, None, constant(0.3)).unwrap().dtype(), DType::F32);
    assert_error(computed(&sum.sin().unwrap(), Some(DType::F64), Mode::Wrap), ErrorKind::DType, &["precision"]);

    let halves = correlation(&upload(&device(), &[500.0], &[1], DType::F16), &vector(&[300, 1]));
    assert_eq!(values(&computed(&halves, Some(DType::F32), constant(1e5)).unwrap()), [30_000_500.0]);
    let nothing = correlation(&vector(&[f32::NAN]), &vector(&[0.0, 0.0]));
    assert_eq!(values(&computed(&nothing, None, Mode::Wrap).unwrap()), [0.0]);
}

#[test]
fn differences_of_float16_do_not_overflow_on_the_way() {
    let u = create_descriptor(&upload(&device(), &[0.7; 9], &[3, 3], DType::F16)).unwrap();
    for difference in [u.laplacian(2, &[1e-3]), u.laplacian(6, &[1e-3]), u.central_difference(0, 1, 2, 1e-6)] {
        let result = computed(&difference.unwrap(), None, Mode::Nearest).unwrap();
        assert_eq!((result.dtype(), values(&result)), (DType::F16, vec![0.0; 9]));
    }
    // The Laplacian itself is beyond float16 here.
    let spike = create_descriptor(&upload(&device(), &[0.0, 4.0, 0.0], &[3], DType::F16)).unwrap();
    create_stepper([(&spike, &spike + 0.25e-6 * spike.laplacian(2, &[1e-3]).unwrap())], Mode::Wrap)
        .unwrap()
        .run(1)
        .unwrap();
    assert_eq!(values(spike.array()), [1.0, 2.0, 1.0]);
}

#[test]
fn complex_weights_are_conjugated() {
    let sum = correlation(&vector(&[1f32, 2.0]), &vector(&[Complex64::I, Complex64::ONE]));
    let result = computed(&sum, None, Mode::Wrap).unwrap().to_vec::<Complex32>().unwrap();
    assert_eq!(result, [Complex32::new(1.0, -2.0), Complex32::new(2.0, -1.0)]);
}

#[test]
fn a_boundary_constant_is_never_truncated() {
    let x = vector(&[4u8, 6, 8]);
    let mean = (at(&x, &[-1]) + at(&x, &[1])) / 2;
    assert_eq!(values(&computed(&mean, None, constant(0.5)).unwrap()), [3.25, 6.0, 3.25]);
    for (value, dtype) in [(3.0, DType::U8), (300.0, DType::I64), (-1.0, DType::I64), (f64::NAN, DType::F64)] {
        let next = computed(&at(&x, &[1]), None, [(constant(0.5), constant(value))]).unwrap();
        assert_close(&values(&next), &[6.0, 8.0, value], 0.0, "");
        assert_eq!(next.dtype(), dtype);
    }
    let complex = computed(&at(&vector(&[1f32]), &[1]), None, constant(Complex64::I)).unwrap();
    assert_eq!(complex.to_vec::<Complex32>().unwrap(), [Complex32::I]);
    assert_error(computed(&at(&x, &[1]), Some(DType::I32), constant(0.5)), ErrorKind::DType, &["float64", "int32"]);

    // On this device the field is large enough for only its rim to be copied, were it not widened.
    let ones = shrunk_device().ones(&[41, 36], DType::I32).unwrap();
    let shifted = create_kernel_with(&at(&ones, &[0, 1]), None, constant(0.5)).unwrap().execute().unwrap();
    assert_eq!(values(&shifted).iter().sum::<f64>(), 41.0 * 35.5);
}

#[test]
fn a_stepper_reads_a_wide_constant_and_keeps_its_fields_narrow() {
    for fuses in [false, true] {
        let [u, old] = [0; 2].map(|_| create_descriptor(&vector(&[4u8, 6, 8])).unwrap());
        let next = (u.at([-1]).unwrap() * 2 + u.at([1]).unwrap() * 4).astype(DType::I32).astype(DType::U8);
        let mut stepper = create_stepper([(&u, next), (&old, (&u).into())], constant(0.5)).unwrap();
        stepper.set_fusion(fuses);
        let trace = stepper.probe(&u, &[[0]], 2).unwrap();
        stepper.run(12).unwrap();
        let step = |[a, b, c]: [u8; 3]| {
            let [a, b, c] = [a, b, c].map(u32::from);
            [1 + 4 * b, 2 * a + 4 * c, 2 * b + 2].map(|sum| sum as u8)
        };
        let states: Vec<_> = std::iter::successors(Some([4, 6, 8]), |&state| Some(step(state))).take(13).collect();
        assert_eq!([&u, &old].map(|field| field.array().to_vec::<u8>().unwrap()), [states[12], states[11]]);
        assert_eq!(trace.to_vec::<u8>().unwrap(), [states[1][0], states[2][0]]);
    }
}
