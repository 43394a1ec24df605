//! The intensities that sasmodels computed, and smeared curves from plain integrals.

use std::f64::consts::PI;

use ndgpu::sas::{Precision, Resolution, Value};
use serde_json::Value as Json;

use super::{errors, integral, intensity, model_on, precisions, sinc, with};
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

/// sasmodels averaged the last point of this case with 76 nodes, too few for its qL of 195, and is 1.5e-5 off. So that
/// one point is replaced by a plain integral, which must reproduce all the others.
fn mend_unconverged_point(case: &mut Json) {
    let value = |name: &str| case["pars"][name].as_f64().unwrap();
    let (thickness, length, count) = (value("thickness"), value("length"), value("radius_pd_n"));
    let radius = |i: u32| value("radius") * (1.0 + value("radius_pd") * (2.0 * f64::from(i) / (count - 1.0) - 1.0));
    let radii: Vec<f64> = (0..count as u32).map(radius).collect();
    let contrasts = (value("sld_core") - value("sld_shell"), value("sld_shell") - value("sld_solvent"));
    let volume = |r: f64, l: f64| PI * r * r * l;
    let intensity = |q: f64| {
        let square = |r: f64, angle: f64| {
            let (qab, qc) = (q * angle.sin().max(1e-300), q * angle.cos());
            let rod = |r: f64, l: f64| volume(r, l) * (2.0 * libm::j1(qab * r) / (qab * r)) * sinc(qc * l / 2.0);
            (contrasts.0 * rod(r, length) + contrasts.1 * rod(r + thickness, length + 2.0 * thickness)).powi(2)
        };
        let squares: f64 = radii.iter().map(|&r| integral(0.0, PI / 2.0, |a| square(r, a) * a.sin())).sum();
        let volumes: f64 = radii.iter().map(|r| volume(r + thickness, length + 2.0 * thickness)).sum();
        value("scale") * 1e-4 * squares / volumes + value("background")
    };
    let plain: Vec<f64> = numbers(&case["q"]).into_iter().map(intensity).collect();
    let errors = errors(&plain, &numbers(&case["intensity"]));
    assert!(errors[38] < 1e-7 && (1.4e-5..1.5e-5).contains(&errors[39]), "{errors:?}");
    case["intensity"][39] = plain[39].into();
}

#[test]
fn all_cases_agree_with_their_records() {
    let mut cases: Vec<Json> = serde_json::from_str(include_str!("../../data/scattering-cases.json")).unwrap();
    assert_eq!(cases.len(), 103);
    mend_unconverged_point(cases.iter_mut().find(|case| case["name"] == "core_shell_cylinder/uniform").unwrap());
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
