//! Densities, gradients and toys.

use ndgpu::fit::{Backend, Cost, Fcn, Interpolation, Parameter, Pdf, Shape};

use crate::support::{assert_close, device, is_full_run, values, vector};

const EVENTS: [f64; 4] = [1.1, 1.9, 2.6, 3.9];

/// Simpson's rule from 1 to 4.
fn area(function: impl Fn(f64) -> f64) -> f64 {
    let weight = |node: u32| if node.is_multiple_of(6000) { 1.0 } else { f64::from(2 + 2 * (node % 2)) };
    (0..=6000).map(|node| weight(node) * function(1.0 + f64::from(node) / 2000.0)).sum::<f64>() / 6000.0
}

/// The likelihood against a loop over the density, and its gradient against differences of that loop.
fn check(pdf: &Pdf, density: impl Fn(f64, &[f64]) -> f64) {
    let expected = |p: &[f64]| {
        let area = area(|x| density(x, p));
        EVENTS.iter().map(|&x| -2.0 * (density(x, p) / area).ln()).sum::<f64>()
    };
    let cost = Cost::new(Fcn::Uml, pdf, pdf.backend().data_set(&EVENTS, &pdf.observables()[0]).unwrap()).unwrap();
    let (value, gradient) = cost.evaluate(cost.start()).unwrap();
    assert_close(&[value], &[expected(cost.start())], 1e-10, pdf.name());
    let difference = |place: usize| {
        let [behind, ahead] = [-1e-5, 1e-5].map(|step| {
            let mut point = cost.start().to_vec();
            point[place] += step;
            expected(&point)
        });
        (ahead - behind) / 2e-5
    };
    assert_close(&gradient, &(0..gradient.len()).map(difference).collect::<Vec<_>>(), 1e-7, pdf.name());
}

fn setting() -> (Backend, Parameter) {
    (device().into(), Parameter::observable("x", 1.0, 4.0).unwrap())
}

#[test]
fn shapes_agree_with_their_formulas() {
    type Formula = fn(f64, &[f64]) -> f64;
    let cases: [(Shape, &[f64], Formula); 6] = [
        (Shape::ExpPoly, &[0.0, 0.4], |x, p| (1.0 + p[1] * x) * (p[0] * x).exp()),
        (Shape::PowerLaw, &[0.2, 1.0], |x, p| (x - p[0]).powf(-p[1])),
        (Shape::Chebyshev { domain: (1.0, 5.0) }, &[0.3, 0.2], |x, p| {
            1.0 + p[0] * (x - 3.0) / 2.0 + p[1] * ((x - 3.0).powi(2) / 2.0 - 1.0)
        }),
        (Shape::CrystalBall, &[3.0, 0.5, 1.0, 2.0], |x, p| match (x - p[0]) / p[1] {
            t if t > -p[2] => (-t * t / 2.0).exp(),
            t => (-p[2] * p[2] / 2.0).exp() * (1.0 - p[2] / p[3] * (t + p[2])).powf(-p[3]),
        }),
        (Shape::Argus, &[4.5, 9.0, 0.5], |x, p| {
            let u = 1.0 - (x / p[0]).powi(2);
            x * u.powf(p[2]) * (-p[1] * u / 2.0).exp()
        }),
        (Shape::Amoroso, &[0.5, 1.2, 2.0, 1.5], |x, p| {
            let d = (x - p[0]) / p[1];
            d.powf(p[2] * p[3] - 1.0) * (-d.powf(p[3])).exp()
        }),
    ];
    let (backend, x) = setting();
    // Emulated float64 takes seconds to compile each.
    let count = if device().has_native_f64() || is_full_run() { cases.len() } else { 2 };
    for (shape, start, formula) in &cases[..count] {
        let arguments: Vec<_> =
            start.iter().zip(["a", "b", "c", "d"]).map(|(&v, name)| Parameter::new(name, v)).collect();
        check(
            &backend.shape(&format!("{shape:?}"), *shape, &x, &arguments.iter().collect::<Vec<_>>()).unwrap(),
            formula,
        );
    }
}

#[test]
fn a_convolution_of_gaussians_is_a_gaussian() {
    let (backend, x) = setting();
    let shape = backend.gaussian("shape", &x, Parameter::new("mean", 2.2), 0.3).unwrap();
    let resolution = backend.gaussian("resolution", &x, 0.0, Parameter::new("width", 0.4)).unwrap();
    let smeared = backend.convolution("smeared", &shape, &resolution, None).unwrap();
    check(&smeared, |x, p| (-(x - p[0]).powi(2) / (0.18 + 2.0 * p[1] * p[1])).exp());
}

#[test]
fn a_spline_through_a_cubic_is_that_cubic_and_its_toys_follow_it() {
    let (backend, x) = setting();
    let knots = [1.0, 1.5, 2.7, 3.0, 4.0f64];
    let pdf = backend.interpolated("cubic", &x, &knots, &knots.map(|x| x.powi(3)), Interpolation::Spline).unwrap();
    let density = values(&pdf.density(&[&vector(&EVENTS)], None).unwrap());
    assert_close(&density, &EVENTS.map(|x| 4.0 * x.powi(3) / 255.0), 1e-13, "density");

    let mut toy = values(&pdf.generate(4000, 1, None).unwrap().column("x").unwrap());
    toy.sort_by(f64::total_cmp);
    let gaps = toy.iter().enumerate().map(|(rank, x)| ((x.powi(4) - 1.0) / 255.0 - rank as f64 / 4000.0).abs());
    // Kolmogorov's bound at the level of 0.1%.
    assert!(toy.len() == 4000 && gaps.fold(0.0, f64::max) < 1.95 / 4000f64.sqrt());
}
