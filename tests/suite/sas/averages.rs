//! Averages and structure factors against closed forms and plain loops, far beyond the recorded cases.

use std::f64::consts::PI;

use ndgpu::sas::Values;

use super::{assert_within, by_precision, geometric, integral, intensity, model_on, precisions, sinc, with, written};
use crate::support::{assert_close, device, is_full_run};

#[test]
fn the_forms_are_accurate_from_zero_to_large_arguments() {
    let table = r#"parameters = [{ name = "which", default = 0 }]"#;
    let source = "fn Iq(q: real, p: Parameters) -> real {
        return select(select(sinc(-q), sphere_form(-q), p.which == 1), disc_form(-q), p.which == 2);
    }";
    // Numbers that float32 holds exactly, so that only the functions err.
    let x: Vec<f64> = [0.0].into_iter().chain(geometric(1e-12, 2e4, 6000)).map(|x| f64::from(x as f32)).collect();
    let sphere = |x: f64| match x {
        ..0.5 => (0..9).rev().fold(0.0, |sum, n| 1.0 - sum * x * x / f64::from((2 * n + 2) * (2 * n + 5))),
        _ => 3.0 * (x.sin() - x * x.cos()) / x.powi(3),
    };
    let disc = |x: f64| if x == 0.0 { 1.0 } else { 2.0 * libm::j1(x) / x };
    let forms: [(&dyn Fn(f64) -> f64, f64); 3] = [(&sinc, 1.0), (&sphere, 2.0), (&disc, 1.5)];
    for precision in precisions() {
        let model = written(table, source, precision).unwrap();
        for (which, (form, decay)) in (0..).zip(forms) {
            let set = with(&model, &[("which", which.into()), ("background", 0.into())]);
            for (&x, value) in x.iter().zip(intensity(&model, &[&x], None, &set, 0.0)) {
                let allowed = by_precision(precision, 1e-6 + 2e-10 * x, 2e-14) * (x / 2.0).max(1.0).powf(-decay);
                assert!((value - form(x)).abs() <= allowed, "form {which} of {x} is {value}, not {}", form(x));
            }
        }
    }
}

/// Two points 2d apart have the amplitude cos(q · d), whose square averages to (1 + sinc 2qd) / 2. No particle has
/// more weight at its highest harmonics.
#[test]
fn averages_converge_at_any_size() {
    let table = "diameter = '2 * d'\nparameters = [{ name = 'd', default = 1000, kind = 'volume' }]";
    let axial = "fn Fqac(qab: real, qc: real, p: Parameters) -> real { return cos(qc * p.d); }";
    let slanted = "fn Fqabc(qa: real, qb: real, qc: real, p: Parameters) -> real {
        return cos((2 * qa + 3 * qb + 6 * qc) * p.d / 7);
    }";
    // The slanted pair takes over 65,535 nodes, which no single invocation may loop over. In a full run both do.
    let highest = if is_full_run() { 140.0 } else { 5.0 };
    for (source, q) in [(axial, geometric(1e-5, highest, 60)), (slanted, geometric(1e-5, 0.3, 40))] {
        let expected: Vec<f64> = q.iter().map(|q| (1.0 + sinc(2000.0 * q)) / 2.0 + 0.001).collect();
        for precision in precisions() {
            let model = written(table, source, precision).unwrap();
            let actual = intensity(&model, &[&q], None, &model.defaults(), 0.0);
            assert_within(&actual, &expected, by_precision(precision, 1e-4, 1e-11), source);
        }
    }
}

#[test]
fn a_long_mesh_keeps_its_accuracy() {
    let (q, count) = (geometric(1e-3, 0.2, 5), 200_001);
    let radius = |i: i32| 50.0 + 10.0 * (2.0 * f64::from(i) / f64::from(count - 1) - 1.0);
    let volumes: f64 = (0..count).map(|i| 4.0 / 3.0 * PI * radius(i).powi(3)).sum();
    let square = |q: f64, r: f64| (0.05 * 4.0 * PI * ((q * r).sin() - q * r * (q * r).cos()) / q.powi(3)).powi(2);
    let mean = |&q: &f64| (0..count).map(|i| square(q, radius(i))).sum::<f64>() / volumes + 0.001;
    let expected: Vec<f64> = q.iter().map(mean).collect();
    for precision in precisions() {
        let model = model_on(&device(), "sphere", precision);
        let named = [("radius_pd", 0.2.into()), ("radius_pd_n", count.into()), ("radius_pd_type", "uniform".into())];
        let actual = intensity(&model, &[&q], None, &with(&model, &named), 0.0);
        assert_within(&actual, &expected, by_precision(precision, 2e-6, 1e-11), "200,001 radii");
    }
}

#[test]
fn structure_factors_hold_down_to_zero() {
    let q: Vec<f64> = [0.0].into_iter().chain(geometric(1e-7, 0.3, 39)).collect();
    let phi = 0.3f64;
    let transform =
        |q: f64, from, to, c: &dyn Fn(f64) -> f64| integral(from, to, |r| c(r) * sinc(100.0 * q * r) * r * r);
    let closure = |q: f64, (alpha, beta): (f64, f64), depth: f64| {
        let core =
            transform(q, 0.0, 1.0, &|r| (alpha + beta * r + phi * alpha / 2.0 * r.powi(3)) / (1.0 - phi).powi(4));
        1.0 / (1.0 + 24.0 * phi * (core + transform(q, 1.0, 1.2, &|_| -depth)))
    };
    let hard = |q| closure(q, ((1.0 + 2.0 * phi).powi(2), -6.0 * phi * (1.0 + phi / 2.0).powi(2)), 0.0);
    let alpha = (1.0 + 2.0 * phi).powi(2) + phi.powi(3) * (phi - 4.0);
    let well = |q| closure(q, (alpha, -phi * (18.0 + 20.0 * phi - 12.0 * phi * phi + phi.powi(4)) / 3.0), 1.5);
    // From Baxter's factor function.
    let sticky = |q: f64| {
        let (eta, k) = (phi / 0.95f64.powi(3), 100.0 * q / 0.95);
        let (b, c) = (0.2 + eta / (1.0 - eta), (1.0 + eta / 2.0) / (1.0 - eta).powi(2));
        let lambda = (b - (b * b - eta * c / 3.0).sqrt()) * 6.0 / eta;
        let (mu, void) = (lambda * eta * (1.0 - eta), (1.0 - eta).powi(2));
        let (alpha, beta) = ((1.0 + 2.0 * eta - mu) / void, (mu - 3.0 * eta) / (2.0 * void));
        let factor = |r: f64| alpha * (r * r - 1.0) / 2.0 + beta * (r - 1.0) + lambda / 12.0;
        let part = |wave: fn(f64) -> f64| 12.0 * eta * integral(0.0, 1.0, |r| factor(r) * wave(k * r));
        1.0 / ((1.0 - part(f64::cos)).powi(2) + part(f64::sin).powi(2))
    };
    let factors: [(&str, &dyn Fn(f64) -> f64); 3] =
        [("hardsphere", &hard), ("squarewell", &well), ("stickyhardsphere", &sticky)];
    for (name, factor) in factors {
        let expected: Vec<f64> = q.iter().map(|&q| factor(q)).collect();
        for precision in precisions() {
            let model = model_on(&device(), name, precision);
            let actual = intensity(&model, &[&q], None, &with(&model, &[("volfraction", phi.into())]), 0.0);
            assert_within(&actual, &expected, by_precision(precision, 2e-6, 1e-9), name);
        }
    }
}

#[test]
fn effective_radii_have_their_meanings() {
    let q = geometric(1e-3, 0.05, 40);
    let ball = |volume: f64| (0.75 * volume / PI).cbrt();
    // The first of each is the sphere with the same excluded volume, as sasmodels 1.1.0 gives it.
    let radii: [(&str, &[f64]); 5] = [
        ("core_shell_sphere", &[70.0, 60.0]),
        ("ellipsoid", &[270.745045, 3.2e6f64.cbrt(), 20.0, 400.0]),
        ("cylinder", &[73.340133, ball(1.6e5 * PI), 20.0, 200.0, 20.0, 200.0, 20f64.hypot(200.0)]),
        ("parallelepiped", &[85.868544, ball(1.05e6), 17.5, 37.5, 200.0, (2625.0 / PI).sqrt(), 17.5f64.hypot(37.5)]),
        ("mono_gauss_coil", &[75.0, 150.0, 225.0, 75.0 * (5f64 / 3.0).sqrt()]),
    ];
    for (name, radii) in radii {
        let model = model_on(&device(), &format!("{name}@hardsphere"), *precisions().last().unwrap());
        let at = |set: Values| intensity(&model, &[&q], None, &set, 0.0);
        for (mode, &radius) in (1..).zip(radii) {
            let given = with(&model, &[("radius_effective_mode", 0.into()), ("radius_effective", radius.into())]);
            let chosen = at(with(&model, &[("radius_effective_mode", mode.into())]));
            assert_within(&chosen, &at(given), 1e-5, &format!("{name}, mode {mode}"));
        }
    }
}

#[test]
fn distributions_have_their_moments() {
    let model = model_on(&device(), "sphere", precisions()[0]);
    let deviations = [("gaussian", 1.0), ("schulz", 1.0), ("rectangle", 1.0), ("uniform", 3f64.sqrt().recip())];
    for (name, deviation) in deviations.into_iter().chain([("boltzmann", 2f64.sqrt())]) {
        let named = [("radius_pd", 0.001.into()), ("radius_pd_n", 40_001.into()), ("radius_pd_nsigma", 20.into())];
        let mut set = with(&model, &named);
        let (radii, weights) = set.set("radius_pd_type", name).unwrap().weighted("radius").unwrap();
        let moment = |power| radii.iter().zip(&weights).map(|(r, w)| w * ((r - 50.0) / 0.05).powi(power)).sum::<f64>();
        assert_close(&[moment(0), moment(1), moment(2).sqrt()], &[1.0, 0.0, deviation], 1e-3, name);
    }
}
