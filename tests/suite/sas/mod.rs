//! Scattering models.

mod cases;
mod data;
mod fits;

use ndgpu::Device;
use ndgpu::sas::{Model, Precision, Resolution, Value, Values, has_double, load_model};

use crate::support::{device, values};

/// Those that the device under test has.
fn precisions() -> Vec<Precision> {
    [Precision::Single].into_iter().chain(has_double(&device()).then_some(Precision::Double)).collect()
}

fn model_on(device: &Device, name: &str, precision: Precision) -> Model {
    load_model(name, precision, Some(device)).unwrap_or_else(|error| panic!("{error}"))
}

fn with(model: &Model, named: &[(&str, Value)]) -> Values {
    let mut values = model.defaults();
    for (name, value) in named {
        values.set(name, value.clone()).unwrap();
    }
    values
}

fn intensity(model: &Model, q: &[&[f64]], resolution: Option<&Resolution>, set: &Values, cutoff: f64) -> Vec<f64> {
    let kernel = model.make_input(q, resolution).and_then(|input| model.make_kernel(&input));
    values(&kernel.and_then(|kernel| kernel.call(set, cutoff)).unwrap_or_else(|error| panic!("{error}")))
}

/// The relative errors from least to greatest, with any NaN last.
fn errors(actual: &[f64], expected: &[f64]) -> Vec<f64> {
    assert_eq!(actual.len(), expected.len());
    let mut errors: Vec<f64> = actual.iter().zip(expected).map(|(a, b)| (a / b - 1.0).abs()).collect();
    errors.sort_by(f64::total_cmp);
    errors
}
