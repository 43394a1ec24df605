//! Differences, Laplacians and arrays of weights.

use ndgpu::ErrorKind;
use ndgpu::stencil::{Descriptor, Mode, create_kernel_with};

use super::*;

/// The weights of a 1-D description, from the lowest offset to the highest, as its response to an impulse.
fn weights(radius: usize, describe: impl Fn(&Descriptor) -> ndgpu::Result<Description>) -> Vec<f64> {
    let impulse: Vec<_> = (0..=2 * radius).map(|cell| f64::from(cell == radius)).collect();
    let description = describe(&create_descriptor(&vector(&impulse)).unwrap()).unwrap();
    values(&create_kernel_with(&description, None, Mode::Wrap).unwrap().execute().unwrap()).into_iter().rev().collect()
}

#[test]
fn central_differences_have_the_known_weights() {
    let check = |derivative, order, spacing, numerators: &[i32], denominator: f64| {
        let found = weights(numerators.len() / 2, |d| d.central_difference(-1, derivative, order, spacing));
        let expected: Vec<_> = numerators.iter().map(|&n| f64::from(n) / denominator).collect();
        assert_close(&found, &expected, 1e-14, &format!("derivative {derivative}, order {order}"));
    };
    check(1, 2, 0.5, &[-1, 0, 1], 1.0);
    check(1, 6, 1.0, &[-1, 9, -45, 0, 45, -9, 1], 60.0);
    check(2, 8, 1.0, &[-9, 128, -1008, 8064, -14350, 8064, -1008, 128, -9], 5040.0);
    check(3, 4, 1.0, &[1, -8, 13, 0, -13, 8, -1], 8.0);
    check(4, 2, 2.0, &[1, -4, 6, -4, 1], 16.0);
}

#[test]
fn a_laplacian_is_exact_for_polynomials_of_its_order() {
    let place = |cell: usize| (0.5 * (cell / 9) as f64, 0.25 * (cell % 9) as f64);
    let data: Vec<_> = (0..81).map(place).map(|(y, x)| y.powi(7) + x.powi(6) * y).collect();
    let u = create_descriptor(&upload(&device(), &data, &[9, 9], DType::F64)).unwrap();
    let result = run(&u.laplacian(6, &[0.5, 0.25]).unwrap(), None);
    for cell in [30, 40, 41, 50] {
        let (y, x) = place(cell);
        assert_close(&[result[cell]], &[42.0 * y.powi(5) + 30.0 * x.powi(4) * y], 1e-12, "");
    }
}

#[test]
fn weights_are_centred_as_in_scipy() {
    assert_eq!(weights(2, |d| d.correlate(&[1, 2, -2, 0], &[4])), floats([1, 2, -2, 0, 0]));
    assert_eq!(weights(1, |d| d.correlate(&[0.0], &[1])), [0.0; 3]);
    let bytes = create_descriptor(&vector(&[200u8, 0, 250])).unwrap();
    assert_eq!(run(&bytes.correlate(&[0.5, 0.0, 0.5], &[3]).unwrap(), None)[1], 225.0);
    assert_eq!(run(&bytes.correlate(&[-1, 0, 1], &[3]).unwrap(), None)[1], 50.0);
}

#[test]
fn mistakes_are_named() {
    let d = create_descriptor(&ramp(&[4, 4])).unwrap();
    assert_error(d.laplacian(3, &[1.0]), ErrorKind::Value, &["laplacian", "even", "3"]);
    assert_error(d.laplacian(1000, &[1.0]), ErrorKind::Value, &["256"]);
    assert_error(d.laplacian(2, &[1.0; 3]), ErrorKind::Shape, &["3 spacings"]);
    assert_error(d.laplacian(2, &[0.0]), ErrorKind::Value, &["spacing"]);
    assert_error(d.central_difference(2, 1, 2, 1.0), ErrorKind::Axis, &["axis 2"]);
    assert_error(d.central_difference(0, 0, 2, 1.0), ErrorKind::Value, &["derivatives"]);
    assert_error(d.correlate(&[1, 2, 3], &[3]), ErrorKind::Shape, &["(3,)", "rank 2"]);
    assert_error(d.correlate(&[1, 2, 3], &[2, 2]), ErrorKind::Shape, &["3 weights"]);
}
