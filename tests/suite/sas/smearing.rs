//! Smearing and default distributions against plain integrals, on every kind of device.

use std::f64::consts::{PI, TAU};

use ndgpu::ErrorKind;
use ndgpu::sas::{Accuracy, Precision, Resolution};

use super::{assert_within, geometric, integral, intensity, model_on, precisions, with, written};
use crate::support::{assert_error, device};

/// With the default contrast, and no background.
fn sphere(q: f64, radius: f64) -> f64 {
    let x = q * radius;
    let form = if x.abs() < 1e-3 { 1.0 } else { 3.0 * (x.sin() - x * x.cos()) / x.powi(3) };
    25e-4 * 4.0 / 3.0 * PI * radius.powi(3) * form * form
}

fn pinhole(q: f64, dq: f64, curve: impl Fn(f64) -> f64) -> f64 {
    let bell = |t: f64| (-t * t / 2.0).exp();
    integral(-2.5, 3.0, |t| bell(t) * curve((q + t * dq).abs())) / integral(-2.5, 3.0, bell)
}

pub fn relative(q: &[f64], fraction: f64) -> Resolution {
    Resolution::Pinhole { dq: q.iter().map(|q| fraction * q).collect() }
}

#[test]
fn sparse_points_are_smeared_as_the_integral_is() {
    let (q, low) = ([0.003, 0.00899, 0.04, 0.0401, 0.3], [3e-5, 9e-4, 3e-3]);
    for precision in precisions() {
        let model = model_on(&device(), "sphere", precision);
        let set = with(&model, &[("radius", 500.into()), ("background", 0.into())]);
        for fraction in [1e-3, 0.05, 0.7] {
            let expected = q.map(|q| pinhole(q, fraction * q, |q| sphere(q, 500.0)));
            assert_within(
                &intensity(&model, &[&q], Some(&relative(&q, fraction)), &set, 0.0),
                &expected,
                1e-4,
                "pinhole",
            );
        }
        let slit = Resolution::Slit { length: vec![0.117], width: vec![0.0] };
        let expected = low.map(|q| integral(0.0, 1.0, |t| 2.0 * t * sphere(f64::hypot(q, 0.117 * t * t), 5000.0)));
        let set = with(&model, &[("radius", 5000.into()), ("background", 0.into())]);
        assert_within(&intensity(&model, &[&low], Some(&slit), &set, 0.0), &expected, 1e-4, "slit");
    }
}

#[test]
fn a_peak_or_a_step_that_no_size_tells_of_is_found() {
    let source = "fn Iq(q: real, p: Parameters) -> real {
        return select(1.0, 2.0, q > 0.0517) + 500.0 * exp(-0.5 * square((q - 0.1037) / 4e-4));
    }";
    let mass = |t: f64| (libm::erf(t / 2f64.sqrt()) - libm::erf(-2.5 / 2f64.sqrt())) / 2.0;
    let q = [0.05, 0.1];
    let peak = pinhole(0.1, 0.005, |q| 500.0 * (-0.5 * ((q - 0.1037) / 4e-4).powi(2)).exp());
    let expected = [2.001 - mass(0.0017 / 0.0025) / mass(3.0), 2.001 + peak];
    for precision in precisions() {
        let model = written("", source, precision).unwrap();
        assert_within(
            &intensity(&model, &[&q], Some(&relative(&q, 0.05)), &model.defaults(), 0.0),
            &expected,
            2e-4,
            "",
        );
    }
}

#[test]
fn a_diameter_tells_of_fringes_that_a_radius_would_not_have() {
    let table = "diameter = '40 * d'\nparameters = [{ name = 'd', default = 100, kind = 'volume' }]";
    let model = written(
        table,
        "fn Iq(q: real, p: Parameters) -> real { return 2.0 + cos(40.0 * q * p.d); }",
        Precision::Single,
    );
    let (model, q) = (model.unwrap(), geometric(1e-3, 0.1, 60));
    let expected: Vec<f64> =
        q.iter().map(|q| 2.001 + (4000.0 * q).cos() * (-0.5 * (400.0 * q).powi(2)).exp()).collect();
    assert_within(&intensity(&model, &[&q], None, &with(&model, &[("d_pd", 0.1.into())]), 0.0), &expected, 1e-4, "");
}

#[test]
fn an_integral_that_diverges_is_refused() {
    for precision in precisions() {
        let model = model_on(&device(), "power_law", precision);
        let input = model.make_input(&[&[0.001, 0.01]], Some(&Resolution::Pinhole { dq: vec![5e-4] })).unwrap();
        let result = model.make_kernel(&input).unwrap().call(&model.defaults(), 0.0);
        assert_error(result, ErrorKind::Value, &["up to q = 0.001", "diverges"]);
    }
}

#[test]
fn a_detector_is_smeared_as_the_integral_is() {
    let (qx, qy, along, across) = ([0.0, 0.02, 0.06], [0.0, 0.01, -0.08], 0.004, 0.002);
    let pixel = |q: f64| {
        let ring = |r: f64| {
            let sample = |turn: f64| sphere((q + r * along * turn.cos()).hypot(r * across * turn.sin()), 300.0);
            (0..64).map(|spoke| sample(TAU * f64::from(spoke) / 64.0)).sum::<f64>() / 64.0
        };
        integral(0.0, 3.0, |r| r * (-r * r / 2.0).exp() * ring(r)) / (1.0 - (-4.5f64).exp())
    };
    let expected = [0, 1, 2].map(|at| pixel(f64::hypot(qx[at], qy[at])));
    let model = model_on(&device(), "sphere", Precision::Single);
    let resolution = Resolution::Pinhole2d {
        dq_par: vec![along],
        dq_perp: vec![across],
        accuracy: Accuracy::default(),
        nsigma: 3.0,
    };
    let set = with(&model, &[("radius", 300.into()), ("background", 0.into())]);
    assert_within(&intensity(&model, &[&qx, &qy], Some(&resolution), &set, 0.0), &expected, 2e-4, "2-D");
}

#[test]
fn a_width_alone_covers_its_distribution_whatever_the_cutoff() {
    let q = geometric(1e-4, 0.3, 6);
    let mean = |f: &dyn Fn(f64) -> f64| integral(-6.0, 9.0, |t| (-t * t / 2.0).exp() * f(50.0 * (0.3 * t).exp()));
    let expected: Vec<f64> = q.iter().map(|&q| mean(&|r| r.powi(3) * sphere(q, r)) / mean(&|r| r.powi(3))).collect();
    for precision in precisions() {
        let model = model_on(&device(), "sphere", precision);
        let set = with(
            &model,
            &[("radius_pd", 0.3.into()), ("radius_pd_type", "lognormal".into()), ("background", 0.into())],
        );
        assert_within(&intensity(&model, &[&q], None, &set, 1e-3), &expected, 1e-4, "lognormal");
    }
}

#[test]
fn a_tail_of_huge_particles_does_not_overflow() {
    let model = model_on(&device(), "sphere", Precision::Single);
    let set =
        with(&model, &[("radius", 1e6.into()), ("radius_pd", 0.5.into()), ("radius_pd_type", "lognormal".into())]);
    // The sixth moment over the third.
    let forward = sphere(0.0, 1e6) * (13.5 * 0.25f64).exp();
    assert_within(&intensity(&model, &[&[0.0]], None, &set, 0.0), &[forward], 1e-4, "100 µm");
}
