//! Least-squares fits, against formulas in plain f64.

use std::f64::consts::PI;
use std::ops::ControlFlow;

use ndgpu::sas::{DataSet, FitOptions, FitResult, FitStatus, Model, Precision, fit, fit_with};

use super::{model_on, precisions};
use crate::support::device;

fn spheres() -> impl Iterator<Item = Model> {
    precisions().into_iter().map(|precision| model_on(&device(), "sphere", precision))
}

/// With the default contrast.
fn sphere(q: f64, [scale, background, radius]: [f64; 3]) -> f64 {
    let x = q * radius;
    1e-4 * scale * 25.0 * (4.0 * PI / 3.0 * radius.powi(3)) * (3.0 * (x.sin() - x * x.cos()) / x.powi(3)).powi(2)
        + background
}

/// With errors of 2%, and as much noise.
fn measure(truth: [f64; 3]) -> DataSet {
    let mut random = fastrand::Rng::with_seed(truth[0].to_bits());
    let q: Vec<f64> = (1..=60).map(|step| 0.002 * f64::from(step)).collect();
    let error: Vec<f64> = q.iter().map(|&q| 0.02 * sphere(q, truth)).collect();
    let mut normal = || (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
    let intensity = error.iter().map(|error| error * (50.0 + normal())).collect();
    DataSet { q, intensity, error: Some(error), ..DataSet::default() }
}

const TRUTH: [f64; 3] = [0.02, 0.3, 60.0];

fn values(result: &FitResult) -> [f64; 3] {
    ["scale", "background", "radius"].map(|name| result.parameter(name).unwrap().value)
}

fn chi2(data: &DataSet, at: [f64; 3]) -> f64 {
    let error = |place: usize| data.error.as_ref().map_or(1.0, |error| error[place]);
    (0..data.q.len()).map(|place| ((sphere(data.q[place], at) - data.intensity[place]) / error(place)).powi(2)).sum()
}

#[test]
fn one_error_from_the_minimum_raises_chi2_by_one() {
    let weighted = measure(TRUTH);
    for model in spheres() {
        for data in [weighted.clone(), DataSet { error: None, ..weighted.clone() }] {
            let result = fit(&model, &[&data], &FitOptions::default()).unwrap();
            assert_eq!((result.status, result.degrees_of_freedom), (FitStatus::Converged, 57), "{result}");
            let (best, least) = (values(&result), chi2(&data, values(&result)));
            assert!((least / result.chi2 - 1.0).abs() < 1e-3 && (best[2] - TRUTH[2]).abs() < 1.0, "{result}");
            let variance = if data.error.is_some() { 1.0 } else { least / 57.0 };
            for (row, parameter) in result.covariance.iter().zip(result.varied()) {
                for sign in [-1.0, 1.0] {
                    let moved = std::array::from_fn(|index| best[index] + sign * row[index] / parameter.error.unwrap());
                    let rise = (chi2(&data, moved) - least) / variance;
                    assert!((rise - 1.0).abs() < 0.08, "{rise} for {}\n{result}", parameter.name);
                }
            }
        }
    }
}

#[test]
fn the_status_says_how_it_ended() {
    let data = measure(TRUTH);
    for model in spheres() {
        let run = |options: FitOptions| fit(&model, &[&data], &options).unwrap();
        let errors =
            |result: &FitResult| result.varied().map(|parameter| parameter.error.is_some()).collect::<Vec<_>>();
        let usual = FitOptions::default;

        let bounded = run(usual().bound("radius", 40.0..=58.0));
        assert_eq!(
            (bounded.status, values(&bounded)[2], errors(&bounded)),
            (FitStatus::AtBound, 58.0, vec![true, true, false])
        );
        assert!((bounded.chi2 / run(usual().fix("radius", 58.0)).chi2 - 1.0).abs() < 1e-4);

        // Only the product of the scale and the squared contrast shows, so the scale gives way unless it is asked for.
        let contrast = run(usual().start("sld", 5.0));
        assert_eq!((contrast.status, contrast.parameter("scale").unwrap().state), (FitStatus::Converged, "fixed"));
        let singular = run(usual().start("sld", 2.0).start("scale", 0.03));
        assert_eq!(
            (singular.status, errors(&singular)),
            (FitStatus::Singular, vec![false, true, false, true]),
            "{singular}"
        );
        assert!(singular.warnings[0].contains("scale, sld") && (singular.chi2 - contrast.chi2).abs() < 0.05);

        let short = run(FitOptions { max_iterations: 1, search: false, ..usual() });
        assert_eq!((short.status, short.iterations, errors(&short)), (FitStatus::NotConverged, 1, vec![false; 3]));
        let mut seen = Vec::new();
        let stopped = fit_with(&model, &[&data], &FitOptions { search: false, ..usual() }, |progress| {
            seen.push(progress.chi2);
            if progress.iterations < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        assert!(stopped.unwrap().status == FitStatus::Stopped && seen[0] > seen[1] && seen[1] > seen[2]);

        let held = run(usual().fix("scale", TRUTH[0]).fix("background", TRUTH[1]).fix("radius", TRUTH[2]));
        assert!(held.status == FitStatus::Converged && (held.chi2 / chi2(&data, TRUTH) - 1.0).abs() < 1e-3);
    }
}

#[test]
fn a_joint_fit_shares_what_is_not_separate() {
    let (first, mut second) = (measure(TRUTH), measure([0.05, 0.3, 60.0]));
    second.intensity[59] = 1e6;
    second.error.as_mut().unwrap()[7] = 0.0;
    let options = FitOptions { separate: vec!["scale".into()], q: 0.0..=0.119, ..FitOptions::default() };
    for model in spheres() {
        let result = fit(&model, &[&first, &second], &options).unwrap();
        assert_eq!((result.status, result.degrees_of_freedom), (FitStatus::Converged, 59 + 58 - 4));
        for (name, truth) in [("scale[1]", 0.02), ("scale[2]", 0.05), ("background", 0.3), ("radius", 60.0)] {
            let parameter = result.parameter(name).unwrap();
            assert!((parameter.value - truth).abs() < 3.0 * parameter.error.unwrap(), "{result}");
        }
        assert!(result.warnings[0].contains("data set 2") && result.warnings[0].contains("q = 0.016"));
    }
}

#[test]
fn a_search_finds_what_going_downhill_does_not() {
    let (data, model) = (measure([0.02, 0.003, 170.0]), model_on(&device(), "sphere", Precision::Single));
    let found = fit(&model, &[&data], &FitOptions::default()).unwrap();
    assert!(found.status == FitStatus::Converged && (values(&found)[2] - 170.0).abs() < 0.1, "{found}");
    let local = fit(&model, &[&data], &FitOptions { search: false, ..FitOptions::default() }).unwrap();
    assert!(local.chi2 > 10.0 * found.chi2, "{local}");
    let bounded = fit(&model, &[&data], &FitOptions::default().bound("radius", 20.0..=100.0)).unwrap();
    assert!(values(&bounded)[2] <= 100.0 && bounded.chi2 <= local.chi2 * 1.001, "{bounded}");

    let stopped = fit_with(&model, &[&data], &FitOptions::default(), |_| ControlFlow::Break(())).unwrap();
    assert_eq!((stopped.status, stopped.iterations), (FitStatus::Stopped, 0));
}

#[test]
fn mistakes_are_named() {
    let (data, model) = (measure(TRUTH), model_on(&device(), "sphere", Precision::Single));
    let usual = FitOptions::default;
    let cases = [
        (usual().start("raduis", 5.0), "did you mean \"radius\""),
        (usual().bound("slld", 0.0..=1.0), "did you mean \"sld\""),
        (usual().start("radius", 5.0).bound("radius", 10.0..=20.0), "outside its bounds"),
        (usual().start("radius", -5.0), "outside its bounds, 0 to inf"),
        (usual().bound("radius", 20.0..=10.0), "no room"),
        (usual().bound("radius", f64::NAN..=10.0), "no room"),
        (usual().start("radius", 5.0).fix("radius", 6.0), "two values"),
        (usual().bound("radius_pd_n", 1.0..=9.0), "cannot vary"),
        (usual().start("radius", (vec![1.0], vec![1.0])).bound("radius", 1.0..=2.0), "cannot vary"),
        (FitOptions { q: 0.0..=0.005, ..usual() }, "2 points are too few"),
        (FitOptions { q: 1.0..=2.0, ..usual() }, "no usable point"),
    ];
    for (options, cause) in cases {
        let message = fit(&model, &[&data], &options).expect_err(cause).to_string();
        assert!(message.contains(cause), "{message}");
    }
    let short = DataSet { dq: Some(vec![0.1]), ..data.clone() };
    assert!(fit(&model, &[&short], &usual()).unwrap_err().to_string().contains("q has 60 values, but dq has 1"));
    let bare = DataSet { error: None, ..data.clone() };
    assert!(fit(&model, &[&data, &bare], &usual()).unwrap_err().to_string().contains("only one has errors"));
}
