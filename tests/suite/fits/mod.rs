//! Likelihood fits against closed forms and plain loops. The Python tests compare with SciPy and iminuit.

mod pdfs;
mod pitfalls;
mod toys;

use std::f64::consts::TAU;

use ndgpu::fit::{Backend, Category, Cost, Fcn, FitResult, Parameter, Pdf, Projection, minimize};
use ndgpu::{DType, ErrorKind};

use crate::support::{assert_close, assert_error, device, own_device};

fn gaussian(backend: &Backend, x: &Parameter) -> Pdf {
    let width = Parameter::new("width", 2.0).within(0.01, 9.0).unwrap();
    backend.gaussian("peak", x, Parameter::new("mean", 5001.0), width).unwrap()
}

fn observable() -> Parameter {
    Parameter::observable("x", 4900.0, 5100.0).unwrap()
}

/// Bell-shaped, with their mean and deviation.
fn events(count: usize) -> (Vec<f64>, f64, f64) {
    let mut rng = fastrand::Rng::with_seed(1);
    let events: Vec<f64> = (0..count).map(|_| 4998.0 + (0..4).map(|_| rng.f64()).sum::<f64>()).collect();
    let mean = events.iter().sum::<f64>() / count as f64;
    let deviation = (events.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count as f64).sqrt();
    (events, mean, deviation)
}

#[test]
fn a_fit_finds_the_closed_form_and_compiles_nothing() {
    let (backend, x, (events, mean, deviation)) = (Backend::from(own_device()), observable(), events(20_000));
    let (data, count) = (backend.data_set(&events, &x).unwrap(), events.len() as f64);
    for (dtype, noise) in [(DType::F64, 1e-5), (DType::F32, 1e-2)] {
        let category = Category::new(Fcn::Uml, &gaussian(&backend, &x), &data).dtype(dtype);
        let cost = Cost::simultaneous(&[category], &[]).unwrap();
        let before = backend.device().stats();
        let result = cost.minimize().unwrap();
        let after = backend.device().stats();
        assert!(result.status.is_valid(), "{result}");
        assert_eq!(after.shaders_compiled, before.shaders_compiled);

        let expected = [(mean, deviation / count.sqrt()), (deviation, deviation / (2.0 * count).sqrt())];
        for (estimate, (value, error)) in result.estimates.iter().zip(expected) {
            assert_close(&[(estimate.value - value) / error, estimate.error / error], &[0.0, 1.0], 0.003, "estimate");
        }
        assert_close(&[result.fval - count * (1.0 + (TAU * deviation * deviation).ln())], &[0.0], noise, "fval");
    }
}

/// With so few events, a call fits the smallest batch. A larger one is cut by how fast the device happens to be.
#[test]
fn a_call_takes_one_submission() {
    let (backend, x) = (Backend::from(own_device()), observable());
    let data = backend.data_set(&events(100).0, &x).unwrap();
    for dtype in [DType::F64, DType::F32] {
        let category = Category::new(Fcn::Uml, &gaussian(&backend, &x), &data).dtype(dtype);
        let cost = Cost::simultaneous(&[category], &[]).unwrap();
        let before = backend.device().stats().submissions;
        let calls = cost.minimize().unwrap().status.calls;
        assert!(backend.device().stats().submissions - before <= calls as u64);
    }
}

#[test]
fn a_result_has_profiles_a_file_and_a_figure() {
    let (backend, x, (events, mean, deviation)) = (Backend::from(device()), observable(), events(12));
    let data = backend.data_set(&[&events[..], &[0.0]].concat(), &x).unwrap();
    let mut result = minimize(Fcn::Uml, &gaussian(&backend, &x), data).unwrap();
    assert_eq!((result.events[0].used, result.events[0].outside), (12.0, 1.0));

    // With the width profiled, the rise is n ln(1 + δ² / s²).
    let (error, reach) = (result.minos("mean").unwrap(), deviation * (1.0f64 / 12.0).exp_m1().sqrt());
    assert_close(&[error.lower / reach, error.upper / reach], &[-1.0, 1.0], 0.005, "minos");
    assert_close(&result.profile("mean", &[mean + deviation]).unwrap().rises, &[12.0 * 2f64.ln()], 1e-4, "profile");

    let loaded = FitResult::from_json(&result.to_json()).unwrap();
    assert_eq!((&loaded.estimates, &loaded.covariance), (&result.estimates, &result.covariance));
    let newer = result.to_json().replace("\"version\": 1", "\"version\": 9");
    assert_error(FitResult::from_json(&newer), ErrorKind::Format, &["version 9"]);

    let series = result.figure(&Projection { bins: 2, ..Projection::default() }).unwrap().series.remove(0);
    let expected = 6.0 * (1.0 + libm::erf((5000.0 - mean) / deviation / 2f64.sqrt()));
    assert_close(&series.residuals[..1], &[(series.y[0] - expected) / expected.sqrt()], 0.01, "pull");
}

#[test]
fn equal_weights_change_no_error_and_bins_give_their_yield() {
    let (backend, x, (events, _, deviation)) = (Backend::from(device()), observable(), events(12));
    let data = backend.data_set(&events, &x).unwrap();
    let weighted = data.with_weights(&device().array(&[3.0; 12], &[12]).unwrap()).unwrap();
    let peak = backend.gaussian("peak", &x, Parameter::new("mean", 5001.0), 2.0).unwrap();
    // The sandwich measures the events' own spread, whatever the model's is.
    let error = minimize(Fcn::Uml, &peak, weighted).unwrap().estimates[0].error;
    assert_close(&[error * 12f64.sqrt() / deviation], &[1.0], 1e-3, "weighted");

    let flat = backend.polynomial("flat", &x, &[]).unwrap();
    let counted = backend.sum("counted", &[&flat], &[&Parameter::new("events", 5.0)]).unwrap();
    let estimate = minimize(Fcn::Beml, &counted, data.make_binned(&[4]).unwrap()).unwrap().estimates.remove(0);
    assert_close(&[estimate.value, estimate.error], &[12.0, 12f64.sqrt()], 0.005, "binned");
}

#[test]
fn mistakes_name_their_cause() {
    let (backend, x) = (Backend::from(device()), observable());
    let fit = |pdf: &Pdf, events: &[f64]| minimize(Fcn::Uml, pdf, backend.data_set(events, &x)?);
    let peak = gaussian(&backend, &x);
    assert_error(fit(&peak, &[]), ErrorKind::Value, &["empty"]);
    assert_error(fit(&peak, &[5000.0, f64::NAN]), ErrorKind::Value, &["`x` is NaN in 1 of the 2"]);
    assert_error(fit(&peak.to_backend(&own_device().into()), &[5000.0]), ErrorKind::Value, &["different backends"]);
    let line = backend.polynomial("line", &x, &[&Parameter::new("slope", -1.0 / 5050.0)]).unwrap();
    assert_error(fit(&line, &[5000.0]), ErrorKind::Value, &["`line` is negative at x = 5100"]);
    peak.parameters()[1].set_value(10.0).unwrap();
    assert_error(fit(&peak, &[5000.0]), ErrorKind::Value, &["`width` starts at 10, outside its bounds"]);
}
