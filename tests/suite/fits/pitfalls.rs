//! Fits that are easy to get wrong, against closed forms. The Python tests have many more of each kind.

use std::f64::consts::TAU;

use ndgpu::ErrorKind;
use ndgpu::fit::{Backend, BinnedDataSet, Category, Cost, DataSet, Fcn, FitResult, Parameter, Pdf, minimize};

use crate::support::{assert_close, assert_error, device, is_full_run, values, vector};

/// Emulated float64 takes seconds to compile each likelihood, and what most of these test is the host's work.
fn backend_for_fits() -> Option<Backend> {
    (device().has_native_f64() || is_full_run()).then(|| device().into())
}

fn observable(name: &str, low: f64, high: f64) -> Parameter {
    Parameter::observable(name, low, high).unwrap()
}

fn density(pdf: &Pdf, points: &[f64]) -> Vec<f64> {
    values(&pdf.density(&[&vector(points)], None).unwrap())
}

fn value_and_error(result: &FitResult, name: &str) -> [f64; 2] {
    assert!(result.status.is_valid(), "{result}");
    result.estimate(name).map(|estimate| [estimate.value, estimate.error]).unwrap()
}

#[test]
fn measured_values_and_columns_do_not_float() {
    let Some(backend) = backend_for_fits() else { return };
    let (x, mean, width) = (observable("x", -90.0, 90.0), Parameter::new("mean", 1.0), Parameter::new("width", 1.0));
    let data = DataSet::from_columns(&[(&x, &vector(&[1.0, 4.0])), (&width, &vector(&[1.0, 2.0]))]).unwrap();
    let category = Category::new(Fcn::Uml, &backend.gaussian("peak", &x, &mean, &width).unwrap(), data);
    let known = backend.gaussian("known", &mean, Parameter::new("measured", 0.0), 0.5).unwrap();
    let result = Cost::simultaneous(&[category], &[&known]).unwrap().minimize().unwrap();
    assert_eq!(result.estimates.len(), 1);
    assert_close(&value_and_error(&result, "mean"), &[2.0 / 5.25, 5.25f64.powf(-0.5)], 1e-3, "weighted mean");
}

#[test]
fn narrow_peaks_and_slanted_edges_are_integrated() {
    let (backend, x) = (Backend::from(device()), observable("x", 0.0, 1000.0));
    let peak = backend.formula("peak", "1 + 100/0.03 * exp(-0.5*((x - 417.3)/0.03)**2)", &[&x], &[]).unwrap();
    assert_close(&[1.0 / density(&peak, &[100.0])[0]], &[1000.0 + 100.0 * TAU.sqrt()], 1e-10, "peak");
    let (a, b) = (observable("a", 0.0, 1.0), observable("b", 0.0, 1.0));
    let triangle = backend.formula("triangle", "where(a + b < 1, 1.0, 0.0)", &[&a, &b], &[]).unwrap();
    let found = triangle.density(&[&vector(&[0.2, 0.8]), &vector(&[0.3, 0.3])], None).unwrap();
    assert_close(&values(&found), &[2.0, 0.0], 1e-10, "triangle");
}

#[test]
fn a_convolution_commutes_and_asks_for_a_support() {
    let (backend, x) = (Backend::from(device()), observable("x", 70.0, 110.0));
    let (line, blur) =
        (backend.gaussian("line", &x, 91.0, 0.6).unwrap(), backend.gaussian("blur", &x, 0.0, 0.8).unwrap());
    let decay = backend.exponential("decay", &x, -0.1).unwrap();
    for [first, second] in [[&line, &blur], [&blur, &line]] {
        let both = backend.convolution("both", first, second, None).unwrap();
        assert_close(&density(&both, &[91.0]), &[TAU.powf(-0.5)], 1e-9, "convolution");
    }
    let open = backend.convolution("open", &blur, &decay, None).unwrap();
    assert_error(open.integral(None, None), ErrorKind::Value, &["`decay` does not fall off", "support"]);
}

#[test]
fn a_yield_gets_to_zero_and_another_keeps_its_range() {
    let Some(backend) = backend_for_fits() else { return };
    let x = observable("x", 0.0, 10.0);
    x.set_range("sides", &[(0.0, 3.0), (7.0, 10.0)]).unwrap();
    let [signal, background] =
        ["signal", "background"].map(|name| Parameter::new(name, 1.0).within(0.0, 50.0).unwrap());
    let (peak, flat) = (backend.gaussian("peak", &x, 5.0, 0.3).unwrap(), backend.polynomial("flat", &x, &[]).unwrap());
    let model = backend.sum("model", &[&peak, &flat], &[&signal, &background]).unwrap();
    let data = backend.data_set(&[1.0, 2.2, 8.0], &x).unwrap();
    let mut result = minimize(Fcn::Ueml, &model, &data).unwrap();
    assert_close(&value_and_error(&result, "signal"), &[0.0, 0.5], 1e-3, "signal");
    assert_close(&[result.minos("signal").unwrap().upper], &[0.5], 1e-3, "upper error");

    let counted = backend.sum("counted", &[&flat], &[&background]).unwrap();
    let sides = Cost::simultaneous(&[Category::new(Fcn::Ueml, &counted, &data).range("sides")], &[]).unwrap();
    sides.minimize().unwrap().apply().unwrap();
    // Three events in the sides make five in all, beside one in the peak.
    assert_close(&[model.integral(Some("sides"), None).unwrap()], &[0.5], 1e-3, "applied");
}

#[test]
fn a_steep_line_is_fitted_to_bins_whose_edges_were_float32() {
    let Some(backend) = backend_for_fits() else { return };
    let (x, slope) = (observable("x", 5.2, 5.3), Parameter::new("slope", 0.0));
    let edges = [5.2f32, 5.25, 5.3].map(f64::from);
    let data = BinnedDataSet::new(&[(&x, &edges)], &vector(&[3000.0, 7000.0]), None).unwrap();
    let result = minimize(Fcn::Bml, &backend.polynomial("line", &x, &[&slope]).unwrap(), &data).unwrap();
    // The line through both bins is zero at 5.1875.
    assert_close(&[result.events[0].used, -1.0 / value_and_error(&result, "slope")[0]], &[1e4, 5.1875], 1e-5, "line");
    let result = minimize(Fcn::Bml, &backend.chebyshev("line", &x, &[&slope], None).unwrap(), &data).unwrap();
    assert_close(&value_and_error(&result, "slope"), &[0.8, 0.04 * 0.21f64.sqrt()], 1e-4, "Chebyshev");
}

#[test]
fn a_saved_result_of_version_1_opens() {
    let result = FitResult::from_json(include_str!("../../fixtures/fit-result-v1.json")).unwrap();
    assert_close(&value_and_error(&result, "mean"), &[5.565, 0.181], 1e-3, "mean");
    assert!(result.estimate("ns").unwrap().asymmetric_error.is_some() && result.constants["width"] == 1.0);
}
