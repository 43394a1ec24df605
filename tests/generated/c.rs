//! `bindings/c/src/generated.rs`: an exported function for each row. `scripts/c-headers` declares them.

use ndgpu::table::{FUNCTIONS, Function, Kind, Parameter, Returns};

use crate::{File, NOTICE, doc_lines, joined, parameter};

/// The functions whose parameters all go by place, and their order. `functions.txt` fixes their signatures.
const BY_PLACE: [(&str, &[&str]); 16] = [
    ("zeros", &["device", "dtype", "shape"]),
    ("full", &["device", "fill_value", "dtype", "shape", "order"]),
    ("arange", &["device", "start", "stop", "step", "dtype"]),
    ("linspace", &["device", "start", "stop", "num", "endpoint", "dtype"]),
    ("eye", &["device", "n_rows", "n_cols", "k", "dtype"]),
    ("random.uniform", &["generator", "low", "high", "dtype", "size"]),
    ("random.normal", &["generator", "loc", "scale", "dtype", "size"]),
    ("transpose", &["x", "axes"]),
    ("reshape", &["x", "shape", "order"]),
    ("broadcast_to", &["x", "shape"]),
    ("squeeze", &["x", "axis"]),
    ("diagonal", &["x", "offset", "axis1", "axis2"]),
    ("take", &["x", "indices", "axis"]),
    ("concat", &["arrays", "axis"]),
    ("stack", &["arrays", "axis"]),
    ("matmul", &["x1", "x2"]),
];

const HEAD: &str = r#"#![allow(non_snake_case, unused_imports, clippy::too_many_arguments, reason = "the rows decide")]

use std::ffi::c_char;

use crate::call::Call;
use crate::pointer::{create, create_up_to};
use crate::status::guard;
use crate::{ndgpu_argument, ndgpu_array, ndgpu_device, ndgpu_dtype, ndgpu_order, ndgpu_status, ndgpu_value};
"#;

pub fn file() -> File {
    let text = format!("//! {NOTICE}\n\n{HEAD}\n{}", joined(FUNCTIONS.iter().map(function), "\n"));
    File { path: "bindings/c/src/generated.rs".into(), text }
}

pub fn spelling(row: &Function) -> String {
    format!("ndgpu_{}", row.full_name().replace('.', "_"))
}

fn function(row: &Function) -> String {
    let fixed = BY_PLACE.iter().find(|entry| entry.0 == row.full_name()).map(|entry| entry.1.to_vec());
    let takes_options = fixed.is_none();
    let placed = fixed.unwrap_or_else(|| row.required());
    let (mut declared, mut steps) = (Vec::new(), format!("Call::new(\"{}\")?", row.full_name()));
    for name in &placed {
        let (method, parameters) = passing(parameter(row, name));
        let names = parameters.split(", ").filter_map(|parameter| parameter.split(':').next());
        steps += &format!(".{method}(\"{name}\", {})?", joined(names, ", "));
        declared.push(parameters);
    }
    if takes_options {
        declared.push("options: *const ndgpu_argument, option_count: usize".into());
        steps += ".options(options, option_count)?";
    }
    let (results, body) = match row.returns {
        Returns::Nothing => (None, format!("guard(|| {steps}.run().map(drop))")),
        _ if row.gives_several() => (
            Some("out: *mut *mut ndgpu_array, capacity: usize, out_count: *mut usize"),
            format!("create_up_to(out, capacity, out_count, || {steps}.run())"),
        ),
        _ => (Some("out: *mut *mut ndgpu_array"), format!("create(out, || {steps}.run_for_one())")),
    };
    declared.extend(results.map(str::to_owned));

    let mut doc: Vec<String> = doc_lines(row).into_iter().map(str::to_owned).collect();
    let options = row.parameters().filter(|it| takes_options && !placed.contains(&it.name));
    let options = joined(options.map(|it| format!("{}={}", it.name, it.default.unwrap_or_default())), ", ");
    doc.extend((!options.is_empty()).then(|| format!("Options: {options}.")));
    if let Returns::Named(_, fields) = row.returns {
        doc.push(format!("Results: {}.", fields.join(", ")));
    }
    format!(
        "{}#[unsafe(no_mangle)]\npub unsafe extern \"C\" fn {}({}) -> ndgpu_status {{\n    {body}\n}}\n",
        joined(doc.iter().map(|line| format!("/// {line}").trim_end().to_owned() + "\n"), ""),
        spelling(row),
        declared.join(", ")
    )
}

/// The method of `Call` that takes a parameter, and what C passes for it.
fn passing(parameter: &Parameter) -> (&'static str, String) {
    let (method, template) = match parameter.kind {
        Kind::Array | Kind::Out { .. } | Kind::Target => ("array", "$: *mut ndgpu_array"),
        Kind::Arrays | Kind::Variadic => ("arrays", "$: *const *mut ndgpu_array, $_count: usize"),
        Kind::Device => ("device", "$: *mut ndgpu_device"),
        Kind::Generator => ("generator", "device: *mut ndgpu_device, seed: u64"),
        Kind::DType => ("dtype", "$: ndgpu_dtype"),
        Kind::Bool => ("number", "$: bool"),
        Kind::Int => ("number", "$: isize"),
        Kind::Count => ("number", "$: usize"),
        Kind::Float => ("number", "$: f64"),
        // The optional ones are the parameters of distributions.
        Kind::NumberOrArray if parameter.default.is_some() => ("number", "$: f64"),
        Kind::Ints => ("per_axis", "$: *const isize, $_count: usize"),
        Kind::Shape => ("per_axis", "$: *const usize, ndim: usize"),
        Kind::Word(_) if parameter.name == "order" => ("order", "$: ndgpu_order"),
        Kind::Word(_) => ("word", "$: *const c_char"),
        Kind::Operand | Kind::NumberOrArray | Kind::Number | Kind::Floats | Kind::Plain | Kind::Marker => {
            ("value", "$: ndgpu_value")
        }
    };
    (method, template.replace('$', parameter.name))
}
