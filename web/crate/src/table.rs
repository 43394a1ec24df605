//! The engine's table of functions. `call.ts` sorts a call's arguments into the row's order.

#[cfg(feature = "full")]
use ndgpu::table::FUNCTIONS as ROWS;
#[cfg(not(feature = "full"))]
use ndgpu::table::SMALL as ROWS;
use ndgpu::table::{Function, Kind, MAX_NESTING, Returns, SharedGenerator, Value, camel_case};
use ndgpu::{Array, Device, Error, ErrorKind, Result, Scalar};
use wasm_bindgen::JsValue;

use crate::from_js::{FromJs, expected, whole};
use crate::handles::{Held, find};
use crate::to_js::{ToJs, promise};

exports! {
    describe_row(name: String) => Ok(ROWS.iter().position(|row| row.full_name() == name).map(|place| describe(place, &ROWS[place])));
    call_row(place: usize, arguments: Vec<JsValue>) => {
        let row = &ROWS[place];
        let values = row.parameters().zip(&arguments).map(|(parameter, given)| {
            let value = value(row, parameter.kind, given, 0);
            value.map_err(|error| error.during(&camel_case(parameter.name)).during(&camel_case(row.name)))
        });
        let values = values.collect::<Result<_>>()?;
        if row.waits() { promise(row.call_async(values)) } else { row.call(values).map(ToJs::to_js) }
    };
}

fn describe(place: usize, row: &Function) -> impl ToJs + use<> {
    let spelled = |names: &[&str]| names.iter().map(|name| camel_case(name)).collect::<Vec<_>>();
    let parameters: Vec<_> = row.parameters().map(|parameter| parameter.name).collect();
    let fields = if let Returns::Named(_, fields) = row.returns { fields } else { &[] };
    let fields = row.gives_several().then(|| spelled(fields));
    (place, spelled(&parameters), spelled(&row.by_place()), row.required().len(), fields, row.may_give_one)
}

fn value(row: &Function, kind: Kind, given: &JsValue, depth: usize) -> Result<Value> {
    if given.is_null_or_undefined() {
        return Ok(if given.is_null() { Value::None } else { Value::Missing });
    }
    if let Some(array) = find::<Array>(given)? {
        // The caller may write its arrays while a promise is pending. A copy costs nothing until then.
        let is_copied = row.waits() && !matches!(kind, Kind::Out { .. } | Kind::Target);
        return if is_copied { array.copy() } else { Ok(array.clone()) }.map(Value::Array);
    }
    match (kind, given.as_string(), whole(given)) {
        (Kind::Device, ..) => Held::<Device>::from_js(given).map(|device| Value::Device(device.clone())),
        (Kind::Generator, ..) => Held::<SharedGenerator>::from_js(given).map(|shared| Value::Generator(shared.clone())),
        (Kind::Array | Kind::Out { .. } | Kind::Target, ..) => Err(expected("an NDArray", given)),
        (_, Some(word), _) => Ok(Value::Word(word)),
        // Unlike a scalar, it may be -0 or 2^64.
        (.., Some(number)) if kind.is_whole() => Ok(Value::Number(Scalar::Int(number), None)),
        _ if !given.is_array() => Scalar::from_js(given).map(|number| Value::Number(number, None)),
        _ if depth == MAX_NESTING => Err(Error::new(ErrorKind::Value, "the lists nest too deep")),
        _ => {
            let items = Vec::<JsValue>::from_js(given)?;
            items.iter().map(|item| value(row, kind, item, depth + 1)).collect::<Result<_>>().map(Value::List)
        }
    }
}
