//! What a call does, however its work is cut up.

use std::f64::consts::PI;

use ndgpu::sas::{Accuracy, Model, Precision, Resolution, Values};
use ndgpu::{Device, ErrorKind, Limits};

use super::{assert_within, geometric, intensity, model_on, with};
use crate::support::{assert_error, device, own_device, values};

fn single(name: &str) -> Model {
    model_on(&device(), name, Precision::Single)
}

/// Sets whose meshes differ in size, for `sphere+cylinder`.
fn population(model: &Model, count: i32) -> Vec<Values> {
    let set = |n: i32| {
        let named = [
            ("A_radius", (40 + n).into()),
            ("A_radius_pd", 0.2.into()),
            ("A_radius_pd_n", (n * n * 50).into()),
            ("B_length", 150.into()),
            ("B_length_pd", 0.1.into()),
            ("B_length_pd_n", (n % 4 * 2).into()),
            ("B_theta_pd", 10.into()),
            ("B_theta_pd_n", (n % 3 * 2).into()),
            ("B_scale", (1 + n).into()),
            ("background", (0.1 * f64::from(n)).into()),
        ];
        with(model, &named)
    };
    (0..count).map(set).collect()
}

#[test]
fn many_sets_and_tiny_limits_change_nothing() {
    let mut limits = Limits::UNLIMITED;
    (limits.max_binding_size, limits.max_loop_iterations, limits.max_workgroups) = (8192, 256, 8);
    let small = Device::options().cap_limits(limits).open().unwrap();
    let (q, across) = (geometric(2e-3, 0.1, 300), geometric(0.05, 1e-3, 300));
    let pinhole = Resolution::Pinhole { dq: q.iter().map(|q| 0.05 * q).collect() };
    let rings = Resolution::Pinhole2d { dq_par: vec![1e-3], dq_perp: vec![2e-3], accuracy: Accuracy::Low, nsigma: 3.0 };
    let inputs: [(&[&[f64]], _); 3] =
        [(&[&q], None), (&[&q], Some(&pinhole)), (&[&q[..30], &across[..30]], Some(&rings))];
    let models = [single("sphere+cylinder"), model_on(&small, "sphere+cylinder", Precision::Single)];
    let sets = population(&models[0], 5);
    for (q, resolution) in inputs {
        let expected: Vec<f64> = sets.iter().flat_map(|set| intensity(&models[0], q, resolution, set, 1e-6)).collect();
        for model in &models {
            let kernel = model.make_kernel(&model.make_input(q, resolution).unwrap()).unwrap();
            let rows = kernel.call_many(&sets, 1e-6).unwrap();
            assert_eq!(rows.shape(), [5, q[0].len()]);
            assert_within(&values(&rows), &expected, 1e-5, &format!("{resolution:?}"));
            assert_eq!(kernel.call_many(&[], 0.0).unwrap().shape(), [0, q[0].len()]);
        }
    }
}

#[test]
fn sets_may_differ_in_their_modes() {
    let (model, q) = (single("sphere@hardsphere"), geometric(1e-3, 0.2, 40));
    let set = |n: i32| {
        let modes = [("structure_factor_mode", (n % 2).into()), ("radius_effective_mode", (n / 2).into())];
        let others = [("radius_effective", 70.into()), ("radius_pd", 0.2.into()), ("radius_pd_n", 9.into())];
        with(&model, &[&modes[..], &others, &[("volfraction", (0.1 * f64::from(n + 1)).into())]].concat())
    };
    let sets: Vec<_> = (0..4).map(set).collect();
    let expected: Vec<f64> = sets.iter().flat_map(|set| intensity(&model, &[&q], None, set, 0.0)).collect();
    let kernel = model.make_kernel(&model.make_input(&[&q], None).unwrap()).unwrap();
    assert_within(&values(&kernel.call_many(&sets, 0.0).unwrap()), &expected, 1e-5, "modes");
}

#[test]
fn a_repeated_call_compiles_and_allocates_nothing() {
    let device = own_device();
    let model = model_on(&device, "sphere@hardsphere+cylinder", Precision::Single);
    let slit = Resolution::Slit { length: vec![0.1], width: vec![0.0] };
    let kernel = model.make_kernel(&model.make_input(&[&geometric(1e-3, 0.2, 50)], Some(&slit)).unwrap()).unwrap();
    let call = |step: i32| {
        let named = [
            ("A_radius", (50 + step).into()),
            ("A_volfraction", (0.01 * f64::from(step + 1)).into()),
            ("B_length", (400 + step).into()),
            ("B_radius_pd", 0.1.into()),
            ("B_radius_pd_n", 35.into()),
            ("scale", (1 + step).into()),
        ];
        values(&kernel.call(&with(&model, &named), 0.0).unwrap())
    };
    let (first, before) = (call(0), device.stats());
    assert!((1..10).all(|step| call(step) != first));
    assert_eq!(call(0), first, "the same call gives the same bits");
    let after = device.stats();
    assert_eq!((after.shaders_compiled, after.buffers_created), (before.shaders_compiled, before.buffers_created));
    assert_eq!(after.bytes_in_use, before.bytes_in_use);
}

#[test]
fn a_mask_leaves_only_the_active_points() {
    let model = single("sphere");
    let (mut q, mut dq) = (geometric(1e-2, 0.2, 45), vec![2e-3; 45]);
    let active: Vec<bool> = (0..45).map(|place| place % 3 != 1).collect();
    let kept: Vec<f64> = q.iter().zip(&active).filter(|(_, active)| **active).map(|(q, _)| *q).collect();
    let expected = intensity(&model, &[&kept], Some(&Resolution::Pinhole { dq: vec![2e-3] }), &model.defaults(), 0.0);
    (q[1], dq[4]) = (f64::NAN, -1.0);
    let call = |active: &[bool]| {
        let input = model.make_masked_input(&[&q], Some(&Resolution::Pinhole { dq: dq.clone() }), active).unwrap();
        values(&model.make_kernel(&input).unwrap().call(&model.defaults(), 0.0).unwrap())
    };
    assert_eq!(call(&active), expected);
    assert!(call(&[false; 45]).is_empty());
}

#[test]
fn smearing_takes_points_in_any_order_and_leaves_sharp_ones() {
    let (model, q) = (single("sphere"), [0.03, 0.01, 0.02, 0.02, 0.05]);
    let at = |q: &[f64], resolution: Option<&Resolution>| intensity(&model, &[q], resolution, &model.defaults(), 0.0);
    let kinds: [fn(Vec<f64>) -> Resolution; 2] =
        [|dq| Resolution::Pinhole { dq }, |length| Resolution::Slit { length, width: vec![0.0] }];
    for kind in kinds {
        let smeared = at(&q, Some(&kind(vec![0.01, 0.0, 0.01, 0.01, 0.01])));
        let sorted = at(&[0.01, 0.02, 0.02, 0.03, 0.05], Some(&kind(vec![0.0, 0.01, 0.01, 0.01, 0.01])));
        assert_eq!(smeared, [3, 0, 1, 2, 4].map(|place| sorted[place]));
        assert_eq!(smeared[1], at(&q, None)[1]);
        assert_within(&at(&[0.02], Some(&kind(vec![1e-4]))), &at(&[0.02], None), 1e-3, "a lone point");
    }
}

#[test]
fn given_weights_are_limited_and_normalised() {
    let (model, q) = (single("sphere"), [0.0, 0.02]);
    let at = |set: Values, cutoff| intensity(&model, &[&q], None, &set, cutoff);
    let given = || with(&model, &[("radius", (vec![-5.0, 30.0, 60.0], vec![7.0, 3.0, 1.0]).into())]);
    let forward = 25e-4 * 4.0 / 3.0 * PI * (3.0 * 30f64.powi(6) + 60f64.powi(6)) / (3.0 * 27e3 + 216e3) + 0.001;
    assert_within(&at(given(), 0.0)[..1], &[forward], 1e-6, "both radii");
    // A weight must be strictly above the cutoff, and an empty mesh gives the background.
    assert_within(&at(given(), 0.25), &at(with(&model, &[("radius", 30.into())]), 0.0), 1e-6, "one radius");
    assert_within(&at(given(), 0.75), &[0.001; 2], 1e-6, "no radius");
    let replaced = given().set("radius", 50).unwrap().clone();
    assert_eq!(replaced, model.defaults());
}

#[test]
fn bad_values_are_refused() {
    let model = single("cylinder@hardsphere");
    let set = |name: &str, value: ndgpu::sas::Value| model.defaults().set(name, value).map(drop);
    let refused = |result, parts: &[&str]| assert_error(result, ErrorKind::Value, parts);
    for (wrong, right) in [("raduis", "radius"), ("len", "length"), ("length_pdn", "length_pd_n"), ("SLD", "sld")] {
        refused(set(wrong, 1.into()), &[&format!("{wrong:?}; did you mean {right:?}")]);
    }
    refused(set("sld_pd", 0.1.into()), &["`sld` can't be dispersed"]);
    refused(set("radius", f64::NAN.into()), &["finite"]);
    refused(set("radius", "big".into()), &["must be a number"]);
    refused(set("radius_pd", (-0.1).into()), &["negative"]);
    refused(set("radius_pd_n", 2.5.into()), &["whole number"]);
    refused(set("radius_pd_type", "schultz".into()), &["did you mean \"schulz\""]);
    refused(set("radius_effective_mode", 8.into()), &["from 0 to 7"]);
    refused(set("radius", (vec![1.0], vec![-1.0]).into()), &["weights"]);

    let kernel = model.make_kernel(&model.make_input(&[&[0.1], &[0.1]], None).unwrap()).unwrap();
    let call = |named: &[_]| kernel.call(&with(&model, named), 0.0).map(drop);
    refused(call(&[("radius", (-1).into())]), &["`radius` is -1", "limits"]);
    refused(call(&[("radius", (vec![-4.0, -8.0], vec![1.0; 2]).into())]), &["no point", "`radius`"]);
    refused(call(&[("structure_factor_mode", 1.into())]), &["1-D data only"]);
    refused(call(&[("radius_pd_type", "array".into())]), &["no values and weights"]);
    refused(
        call(&[("phi_pd", 1.into()), ("phi_pd_n", 3.into()), ("phi_pd_type", "schulz".into())]),
        &["positive sizes"],
    );
    refused(kernel.call(&model.defaults(), f64::NAN).map(drop), &["cutoff"]);
    refused(kernel.call(&single("sphere").defaults(), 0.0).map(drop), &["not for the model"]);
    let kernel = model.make_kernel(&model.make_input(&[&[0.1]], None).unwrap()).unwrap();
    assert_error(
        kernel.call(&with(&model, &[("length", 1e9.into())]), 0.0),
        ErrorKind::Limit,
        &["q times the diameter"],
    );
}

#[test]
fn bad_inputs_are_refused() {
    let (model, q) = (single("sphere"), [0.1, 0.2, 0.3]);
    let smeared = |q: &[&[f64]], resolution| model.make_input(q, Some(&resolution));
    assert_error(model.make_input(&[], None), ErrorKind::Shape, &["[q] or [qx, qy]"]);
    assert_error(model.make_input(&[&q, &q[1..]], None), ErrorKind::Shape, &["qx has 3", "qy has 2"]);
    assert_error(model.make_input(&[&[0.1, f64::INFINITY]], None), ErrorKind::Value, &["inf", "point 1"]);
    assert_error(model.make_masked_input(&[&q], None, &[true]), ErrorKind::Shape, &["the mask has 1"]);
    assert_error(smeared(&[&q], Resolution::Pinhole { dq: vec![0.1; 2] }), ErrorKind::Shape, &["dq has 2"]);
    assert_error(smeared(&[&q], Resolution::Pinhole { dq: vec![-0.1] }), ErrorKind::Value, &["dq can't be -0.1"]);
    assert_error(smeared(&[&q, &q], Resolution::Pinhole { dq: vec![0.1] }), ErrorKind::Value, &["1-D resolution"]);
    let slit = |length: f64| Resolution::Slit { length: vec![length], width: vec![0.01] };
    assert_error(smeared(&[&q], slit(0.0)), ErrorKind::Value, &["must have a length"]);
    assert_error(smeared(&[&[-0.1, 0.1]], slit(0.1)), ErrorKind::Value, &["negative"]);
}
