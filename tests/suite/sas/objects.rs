//! The environment, precisions, compositions and lifetimes.

use ndgpu::sas::{
    Model, Precision, built_in_models, built_in_source, compile_model, environment, get_warp, has_double, load_model,
};
use ndgpu::{DType, Device, ErrorKind, Profile};

use super::{assert_within, intensity, model_on, with};
use crate::support::{assert_error, device, own_device, values};

#[test]
fn precisions_have_numpys_spellings() {
    let parsed = ["f", "float32", "single", "d", "float64", "double"].map(|text| text.parse::<Precision>().unwrap());
    assert_eq!(parsed, [[Precision::Single; 3], [Precision::Double; 3]].concat()[..]);
    assert_error("half".parse::<Precision>(), ErrorKind::Value, &["\"half\"", "single"]);
}

#[test]
fn without_native_doubles_a_model_falls_back_and_a_program_does_not() {
    let portable = Device::options().profile(Profile::Portable).open().unwrap();
    assert!(!has_double(&portable) && get_warp(&portable).is_power_of_two());
    let model = model_on(&portable, "guinier", Precision::Double);
    assert_eq!((model.precision(), model.dtype()), (Precision::Single, DType::F32));
    assert_within(&intensity(&model, &[&[0.01]], None, &model.defaults(), 0.0), &[(-0.12f64).exp() + 0.001], 1e-6, "");
    assert!(environment().devices().unwrap().contains(&portable) && !environment().has_double().unwrap());
    model.release();
    assert!(!environment().devices().unwrap().contains(&portable));
    let program = compile_model(&portable, built_in_source("guinier").unwrap(), Precision::Double);
    assert_error(program, ErrorKind::DType, &["no native float64"]);
}

#[test]
fn programs_are_kept_by_name_source_and_precision() {
    // A structure factor compiles at its first call, so this disturbs the counters of no other test's device.
    let source = built_in_source("hardsphere").unwrap();
    let compile = |name, source: &str| environment().compile_program(name, source, Precision::Single).unwrap();
    let first = compile("kept", source);
    assert_eq!(first, compile("kept", source));
    assert_ne!(first, compile("kept too", source));
    assert_ne!(first, compile("kept", &source.replace("0.74", "0.7")));
    assert_eq!((environment().release_program("kept"), environment().release_program("kept")), (2, 0));
    assert_ne!(first, compile("kept", source));
    assert_eq!(Model::from_program(&first, None).unwrap().parameters()[2].name, "radius_effective");
}

#[test]
fn an_input_is_shared_and_everything_can_be_released() {
    let device = own_device();
    let models = ["guinier", "power_law"].map(|name| model_on(&device, name, Precision::Single));
    let input = models[0].make_input(&[&[0.01, 0.1]], None).unwrap();
    let kernels = models.each_ref().map(|model| model.make_kernel(&input).unwrap());
    let call = |which: usize| kernels[which].call(&models[which].defaults(), 0.0);
    let kept = call(1).unwrap();
    call(0).unwrap();
    kernels[1].release();
    assert_error(call(1), ErrorKind::Destroyed, &["kernel has been released"]);
    models[0].release();
    assert_error(call(0), ErrorKind::Destroyed, &["model has been released"]);
    input.release();
    assert_error(models[1].make_kernel(&input), ErrorKind::Destroyed, &["input has been released"]);
    assert_within(&values(&kept), &[1e8, 1e4], 1e-6, "a result outlives them");
    drop((kept, kernels));
    assert_eq!(device.stats().bytes_in_use, 0);

    let elsewhere = load_model("guinier", Precision::Single, None).unwrap();
    assert_error(elsewhere.make_kernel(&input), ErrorKind::Device, &["different devices"]);
}

#[test]
fn threads_can_share_a_kernel() {
    let model = model_on(&device(), "sphere", Precision::Single);
    let kernel = model.make_kernel(&model.make_input(&[&[0.01, 0.02]], None).unwrap()).unwrap();
    let call = |radius: i32| values(&kernel.call(&with(&model, &[("radius", radius.into())]), 0.0).unwrap());
    std::thread::scope(|scope| {
        for (radius, expected) in [20, 40, 60].map(|radius| (radius, call(radius))) {
            scope.spawn(move || assert!((0..20).all(|_| call(radius) == expected)));
        }
    });
}

#[test]
fn compositions_have_sasmodels_names_and_arithmetic() {
    let model = model_on(&device(), "guinier + power_law * guinier", Precision::Single);
    let names: Vec<_> = model.parameters().iter().map(|parameter| &*parameter.name).collect();
    assert_eq!(names, ["scale", "background", "C_scale", "C_rg", "AB_scale", "A_power", "B_rg"]);
    let named = [("scale", 2), ("C_scale", 300), ("AB_scale", 5), ("A_power", 1), ("B_rg", 30)];
    let set = with(&model, &named.map(|(name, value)| (name, value.into())));
    let expected = 2.0 * (300.0 * (-0.12f64).exp() + 5.0 * 100.0 * (-0.03f64).exp()) + 0.001;
    assert_within(&intensity(&model, &[&[0.01]], None, &set, 0.0), &[expected], 1e-6, "a sum of a product");

    assert_eq!(built_in_models().count(), 15);
    for (expression, part) in [
        ("spere", "did you mean \"sphere\""),
        ("sphere+", "missing"),
        ("hardsphere@sphere", "belongs after the @"),
        ("sphere@cylinder", "not a structure factor"),
        ("sphere@hardsphere@squarewell", "only one"),
    ] {
        assert_error(load_model(expression, Precision::Single, None), ErrorKind::Value, &[part]);
    }
}
