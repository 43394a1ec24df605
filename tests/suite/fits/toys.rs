//! Fits that share their dispatches, and the shapes with the longest expressions, under each profile.

use std::f64::consts::{PI, TAU};

use ndgpu::fit::{Backend, Cost, DataSet, Fcn, Parameter, Toys};

use crate::support::{assert_close, device};

#[test]
fn toys_with_a_width_for_each_event_have_the_errors_of_a_weighted_mean() {
    let (backend, width) = (Backend::from(device()), Parameter::new("width", None));
    let x = Parameter::observable("x", -20.0, 20.0).unwrap();
    let pdf = backend.gaussian("peak", &x, Parameter::new("mean", 1.0), &width).unwrap();
    let widths: Vec<f64> = (0..100).map(|event| 1.0 + 1e-5 * f64::from(event)).collect();
    let given = DataSet::from_array(&device().array(&widths, &[100]).unwrap(), &[&width]).unwrap();
    let cost = Cost::new(Fcn::Uml, &pdf, pdf.generate_given(&given, None, 1, None).unwrap()).unwrap();

    let study = cost.toy_study(Toys::new(60, 2)).unwrap();
    assert_close(&study.errors[0], &[0.10005; 60], 2e-4, "errors");
    let pulls = study.pulls("mean").unwrap();
    assert!(pulls.pulls.len() == 60 && pulls.mean.abs() < 0.45 && (pulls.width - 1.0).abs() < 0.3, "{study}");
}

#[test]
fn a_voigtian_and_a_smeared_decay_are_their_convolutions() {
    let (backend, x) = (Backend::from(device()), Parameter::observable("x", -3.0, 9.0).unwrap());
    let points = [-3.0, -0.4, 0.0, 1.3, 9.0];
    // Simpson's rule, from where the shape begins.
    let smeared = |shape: fn(f64) -> f64, start: f64| {
        let term = |x: f64, node: i32| {
            let t = start + f64::from(node) * 1e-3;
            f64::from(if node == 0 { 1 } else { 2 + 2 * (node % 2) }) * shape(t) * (-(x - t).powi(2) / 2.0).exp()
        };
        points.map(|x| (0..40_000).map(|node| term(x, node)).sum::<f64>() / TAU.sqrt())
    };
    let cases = [
        (backend.voigtian("voigt", &x, 0.0, 1.0, 0.5), smeared(|t| 1.0 / (PI * (t * t + 0.0625)), -15.0)),
        (backend.gaussian_decay("decay", &x, 2.0, 0.0, 1.0), smeared(|t| (-t / 2.0).exp(), 0.0)),
    ];
    for (pdf, expected) in cases {
        let found = pdf.unwrap().density(&[&device().array(&points, &[5]).unwrap()], None).unwrap();
        let found = found.to_vec::<f64>().unwrap();
        let ratios: Vec<f64> =
            found.iter().zip(expected).map(|(ours, theirs)| ours / theirs * expected[2] / found[2]).collect();
        assert_close(&ratios, &[1.0; 5], 1e-9, "over their integrals");
    }
}
