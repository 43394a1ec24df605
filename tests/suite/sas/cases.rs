//! The intensities that sasmodels computed.

use ndgpu::sas::{Precision, Resolution, Value};
use serde_json::Value as Json;

use super::{errors, intensity, model_on, precisions, with};
use crate::support::device;

fn numbers(json: &Json) -> Vec<f64> {
    match json.as_array() {
        Some(items) => items.iter().map(|item| item.as_f64().unwrap()).collect(),
        None => json.as_f64().into_iter().collect(),
    }
}

fn resolution(json: &Json) -> Option<Resolution> {
    Some(match json["type"].as_str()? {
        "pinhole" => Resolution::Pinhole { dq: numbers(&json["dq"]) },
        "slit" => Resolution::Slit { length: numbers(&json["length"]), width: numbers(&json["width"]) },
        _ => Resolution::Pinhole2d {
            dq_par: numbers(&json["dq_par"]),
            dq_perp: numbers(&json["dq_perp"]),
            accuracy: json["accuracy"].as_str().unwrap().parse().unwrap(),
            nsigma: json["nsigma"].as_f64().unwrap(),
        },
    })
}

fn errors_in(case: &Json, precision: Precision) -> Vec<f64> {
    let model = model_on(&device(), case["model"].as_str().unwrap(), precision);
    let value = |json: &Json| json.as_f64().map_or_else(|| json.as_str().unwrap().into(), Value::Number);
    let named: Vec<_> = case["pars"].as_object().unwrap().iter().map(|(name, json)| (&**name, value(json))).collect();
    let axes = ["q", "qx", "qy"].map(|name| numbers(&case[name]));
    let q: Vec<&[f64]> = axes.iter().map(Vec::as_slice).filter(|axis| !axis.is_empty()).collect();
    let (resolution, cutoff) = (resolution(&case["resolution"]), case["cutoff"].as_f64().unwrap());
    errors(&intensity(&model, &q, resolution.as_ref(), &with(&model, &named), cutoff), &numbers(&case["intensity"]))
}

#[test]
fn all_cases_agree_with_sasmodels() {
    let cases: Vec<Json> = serde_json::from_str(include_str!("../../data/scattering-cases.json")).unwrap();
    assert_eq!(cases.len(), 103);
    let mut failures = Vec::new();
    for precision in precisions() {
        let (bound, median_bound) = if precision == Precision::Single { (1e-3, 1e-5) } else { (1e-6, 1e-6) };
        let (mut worst, mut worst_median) = (0f64, 0f64);
        for case in &cases {
            let errors = errors_in(case, precision);
            let (greatest, median) = (errors[errors.len() - 1], errors[errors.len() / 2]);
            if !(greatest <= bound && median < median_bound) {
                failures.push(format!("{} in {precision}: worst {greatest:.1e}, median {median:.1e}", case["name"]));
            }
            (worst, worst_median) = (worst.max(greatest), worst_median.max(median));
        }
        println!("{precision}: the worst point is off by {worst:.1e}, and the worst median by {worst_median:.1e}");
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
