//! Users' models that state no `diameter`, against plain integrals and closed forms.

use std::f64::consts::{SQRT_2, TAU};

use ndgpu::ErrorKind;
use ndgpu::sas::{Accuracy, Precision, Resolution};

use super::smearing::relative;
use super::{assert_within, geometric, integral, intensity, precisions, sinc, with, written};
use crate::support::assert_error;

const SIZE: &str = "parameters = [{ name = 'd', default = 60, limits = [0, inf], kind = 'volume' }]";

fn bell(t: f64) -> f64 {
    (-t * t / 2.0).exp() / TAU.sqrt()
}

#[test]
fn a_size_that_counts_many_times_gets_the_points_that_it_needs() {
    let source = "fn Fq(q: real, p: Parameters) -> real {
        var sum = 0.0;
        for (var shell = 1; shell <= 12; shell++) { sum += real(shell * shell) * sinc(q * p.d * real(shell)); }
        return sum;
    }";
    let shells = |q: f64, d: f64| (1..=12).map(f64::from).map(|n| n * n * sinc(q * d * n)).sum::<f64>().powi(2);
    let q = geometric(0.005, 0.3, 24);
    let models: Vec<_> = precisions().into_iter().map(|precision| written(SIZE, source, precision).unwrap()).collect();
    for kind in ["gaussian", "lognormal"] {
        let size = |t: f64| 60.0 * if kind == "gaussian" { 1.0 + 0.1 * t } else { (0.1 * t).exp() };
        let expected: Vec<f64> = q.iter().map(|&q| integral(-7.0, 7.0, |t| bell(t) * shells(q, size(t)))).collect();
        for model in &models {
            let set = with(model, &[("d_pd", 0.1.into()), ("d_pd_type", kind.into()), ("background", 0.into())]);
            assert_within(&intensity(model, &[&q], None, &set, 0.0), &expected, 1e-3, kind);
            assert_within(&intensity(model, &[&q[20..21]], None, &set, 0.0), &expected[20..21], 1e-3, "one q");
        }
    }
}

#[test]
fn each_of_two_sizes_is_refined() {
    let table =
        "parameters = [{ name = 'a', default = 50, kind = 'volume' }, { name = 'b', default = 30, kind = 'volume' }]";
    let source = "fn Iq(q: real, p: Parameters) -> real { return 2.0 + cos(q * (2.0 * p.a + 60.0 * p.b)); }";
    let (model, q) = (written(table, source, Precision::Single).unwrap(), geometric(1e-3, 0.2, 100));
    let mean = |q: &f64| 2.001 + (1900.0 * q).cos() * (-0.5 * (q * f64::hypot(10.0, 180.0)).powi(2)).exp();
    let set = with(&model, &[("a_pd", 0.1.into()), ("b_pd", 0.1.into())]);
    assert_within(&intensity(&model, &[&q], None, &set, 0.0), &q.iter().map(mean).collect::<Vec<_>>(), 1e-3, "");
}

#[test]
fn a_peak_that_moves_with_a_size_and_an_edge_are_integrated() {
    let source = "fn valid(p: Parameters) -> bool { return p.d > 57.0; }
        fn Iq(q: real, p: Parameters) -> real { return p.d + 1e4 * exp(-0.5 * square((q * p.d - 6.0) / 0.003)); }";
    let (model, q) = (written(SIZE, source, Precision::Single).unwrap(), [0.02, 0.0931]);
    let mean = |q: f64| {
        let curve = |d: f64| d + 1e4 * TAU.sqrt() * bell((q * d - 6.0) / 0.003);
        0.001 + integral(-0.5, 7.0, |t| bell(t) * curve(60.0 + 6.0 * t)) / integral(-0.5, 7.0, bell)
    };
    assert_within(&intensity(&model, &[&q], None, &with(&model, &[("d_pd", 0.1.into())]), 0.0), &q.map(mean), 1e-3, "");
}

#[test]
fn an_average_that_does_not_converge_is_refused() {
    let source = "fn Iq(q: real, p: Parameters) -> real { return 1.0 / (1e-12 + square(p.d - 61.234 + 1e-6 * q)); }";
    let Some(model) = precisions().get(1).map(|&double| written(SIZE, source, double).unwrap()) else { return };
    let kernel = model.make_kernel(&model.make_input(&[&[0.1]], None).unwrap()).unwrap();
    assert_error(kernel.call(&with(&model, &[("d_pd", 0.1.into())]), 0.0), ErrorKind::Limit, &["`d`", "not converge"]);
}

/// A Gaussian peak of area 0.002 on a level of 1.
fn peak_table(units: &str) -> String {
    format!("parameters = [{{ name = 'q0', default = 0.1 }}, {{ name = 'sigma', units = '{units}', default = 1e-5 }}]")
}
const PEAK: &str = "fn Iq(q: real, p: Parameters) -> real {
    return 1.0 + 0.002 / (sqrt(2.0 * PI) * p.sigma) * exp(-0.5 * square((q - p.q0) / p.sigma));
}";

#[test]
fn a_narrow_peak_without_tails_is_found_wherever_it_lies() {
    let kept = (libm::erf(2.5 / SQRT_2) + libm::erf(3.0 / SQRT_2)) / 2.0;
    let slit = Resolution::Slit { length: vec![0.1], width: vec![0.0] };
    for precision in precisions() {
        // Units tell of a peak that is narrower still.
        for (units, sigma) in [("", 1e-5), ("1/Ang", 2e-6)] {
            let model = written(&peak_table(units), PEAK, precision).unwrap();
            for q0 in geometric(0.091, 0.109, 7) {
                let set = with(&model, &[("q0", q0.into()), ("sigma", sigma.into()), ("background", 0.into())]);
                let smeared = |q: f64, resolution| intensity(&model, &[&[q]], Some(resolution), &set, 0.0);
                let (pinhole, expected) = (relative(&[0.1], 0.05), 1.0 + 0.4 * bell((q0 - 0.1) / 0.005) / kept);
                assert_within(&smeared(0.1, &pinhole), &[expected], 3e-4, "pinhole");
                assert_within(&smeared(0.06, &slit), &[1.0 + 0.02 * q0 / (q0 * q0 - 0.0036).sqrt()], 3e-4, "slit");
            }
        }
    }
}

#[test]
fn a_narrow_peak_is_found_beside_a_dispersed_size() {
    let source = "fn Iq(q: real, p: Parameters) -> real {
        return p.d / 60.0 * (1.0 + 0.002 / (sqrt(2.0 * PI) * 1e-5) * exp(-0.5 * square((q - 0.0937) / 1e-5)));
    }";
    let model = written(SIZE, source, Precision::Single).unwrap();
    let set = with(&model, &[("d_pd", 0.1.into()), ("background", 0.into())]);
    let slit = Resolution::Slit { length: vec![0.1], width: vec![0.0] };
    let expected = 1.0 + 0.02 * 0.0937 / (0.0937f64.powi(2) - 0.0036).sqrt();
    assert_within(&intensity(&model, &[&[0.06]], Some(&slit), &set, 1e-3), &[expected], 3e-4, "");
}

#[test]
fn a_ring_too_narrow_for_a_detector_is_refused() {
    let model = written(&peak_table(""), PEAK, Precision::Single).unwrap();
    let (dq_par, dq_perp) = (vec![0.005], vec![0.005]);
    let resolution = Resolution::Pinhole2d { dq_par, dq_perp, accuracy: Accuracy::default(), nsigma: 3.0 };
    let kernel = model.make_kernel(&model.make_input(&[&[0.1], &[0.0]], Some(&resolution)).unwrap()).unwrap();
    for q0 in [0.0931, 0.1037, 0.1062] {
        assert_error(kernel.call(&with(&model, &[("q0", q0.into())]), 0.0), ErrorKind::Limit, &["does not converge"]);
    }
}
