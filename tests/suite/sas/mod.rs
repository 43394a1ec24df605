//! Scattering models.

mod averages;
mod calls;
mod cases;
mod fits;
mod model_files;
mod objects;
mod smearing;
mod uncharted;

use ndgpu::Device;
use ndgpu::sas::{Model, Precision, Resolution, Value, Values, compile_model, has_double, load_model};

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

#[track_caller]
fn assert_within(actual: &[f64], expected: &[f64], tolerance: f64, context: &str) {
    let worst = *errors(actual, expected).last().unwrap();
    assert!(worst <= tolerance, "{context}: off by {worst:.1e}\n{actual:?}\n{expected:?}");
}

fn by_precision(precision: Precision, single: f64, double: f64) -> f64 {
    if precision == Precision::Single { single } else { double }
}

fn geometric(first: f64, last: f64, count: u32) -> Vec<f64> {
    (0..count).map(|step| first * (last / first).powf(f64::from(step) / f64::from(count - 1))).collect()
}

/// A model from a file's text, with the table's entries after `format`.
fn written(table: &str, functions: &str, precision: Precision) -> ndgpu::Result<Model> {
    let program = compile_model(&device(), &format!("/*\nformat = 1\n{table}\n*/\n{functions}"), precision)?;
    Model::from_program(&program, None)
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { x.sin() / x }
}

/// Simpson's rule on 4,000 steps.
fn integral(from: f64, to: f64, f: impl Fn(f64) -> f64) -> f64 {
    let step = (to - from) / 4000.0;
    let term = |i: i32| f64::from(2 + 2 * (i % 2)) * f(from + f64::from(i) * step);
    (f(from) + (1..4000).map(term).sum::<f64>() + f(to)) * step / 3.0
}
