//! Arguments. Nothing is coerced: text is no number, and 1.5 is no index.

use ndgpu::table::camel_case;
use ndgpu::{Array, Axes, Complex64, DType, Error, ErrorKind, Index, Operand, Result, Scalar, Selector, Slice};
use wasm_bindgen::prelude::*;

use crate::handles::find;

/// Beyond this, a number may not be the integer that was meant.
const MAX_SAFE_INTEGER: f64 = ((1u64 << 53) - 1) as f64;

pub trait FromJs: Sized {
    fn from_js(value: &JsValue) -> Result<Self>;
}

pub fn argument<T: FromJs>(function: &str, name: &str, value: &JsValue) -> Result<T> {
    T::from_js(value).map_err(|error| blame(function, name, error))
}

#[inline(never)]
fn blame(function: &str, argument: &str, error: Error) -> Error {
    error.during(&camel_case(argument)).during(&camel_case(function))
}

pub fn expected(wanted: &str, value: &JsValue) -> Error {
    let found = match (value.as_f64(), value.as_string()) {
        (Some(number), _) => Scalar::Float(number).to_string(),
        (_, Some(text)) => format!("\"{text:.40}\""),
        _ if value.is_null() => "null".into(),
        _ if value.is_undefined() => "undefined".into(),
        _ => {
            format!("this {}", property(&property(value, "constructor"), "name").as_string().unwrap_or("value".into()))
        }
    };
    Error::new(ErrorKind::Value, format!("expected {wanted}, not {found}"))
}

/// `undefined` if there is none.
pub fn property(value: &JsValue, name: &str) -> JsValue {
    if value.is_object() || value.is_function() {
        js_sys::Reflect::get(value, &name.into()).unwrap_or_default()
    } else {
        JsValue::UNDEFINED
    }
}

pub fn field<T: FromJs>(value: &JsValue, name: &str) -> Result<T> {
    T::from_js(&property(value, name)).map_err(|error| error.during(name))
}

impl FromJs for JsValue {
    fn from_js(value: &JsValue) -> Result<Self> {
        Ok(value.clone())
    }
}

impl FromJs for js_sys::Uint8Array {
    fn from_js(value: &JsValue) -> Result<Self> {
        value.dyn_ref().cloned().ok_or_else(|| expected("bytes", value))
    }
}

impl FromJs for String {
    fn from_js(value: &JsValue) -> Result<Self> {
        value.as_string().ok_or_else(|| expected("text", value))
    }
}

/// One that is left out is false.
impl FromJs for bool {
    fn from_js(value: &JsValue) -> Result<Self> {
        value.as_bool().or(value.is_undefined().then_some(false)).ok_or_else(|| expected("true or false", value))
    }
}

pub fn whole(value: &JsValue) -> Option<i128> {
    match value.as_f64() {
        Some(number) => (number.fract() == 0.0 && number.abs() <= MAX_SAFE_INTEGER).then_some(number as i128),
        None => value.is_bigint().then(|| i128::try_from(value.clone()).ok())?,
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl FromJs for $type {
            fn from_js(value: &JsValue) -> Result<Self> {
                let wanted = || format!("a whole number from {} to {}", <$type>::MIN as i128, <$type>::MAX as i128);
                whole(value).and_then(|number| Self::try_from(number).ok()).ok_or_else(|| expected(&wanted(), value))
            }
        }
    )*};
}

integers!(usize, isize, u32, u64, i128);

impl<T: FromJs> FromJs for Option<T> {
    fn from_js(value: &JsValue) -> Result<Self> {
        (!value.is_null_or_undefined()).then(|| T::from_js(value)).transpose()
    }
}

impl<T: FromJs> FromJs for Vec<T> {
    fn from_js(value: &JsValue) -> Result<Self> {
        let list = value.dyn_ref::<js_sys::Array>().ok_or_else(|| expected("a list", value))?;
        let mut items = Vec::new();
        for place in 0..list.length() {
            items.push(T::from_js(&list.get(place))?);
        }
        Ok(items)
    }
}

impl<T: FromJs, const N: usize> FromJs for [T; N] {
    fn from_js(value: &JsValue) -> Result<Self> {
        Vec::from_js(value)?.try_into().map_err(|_| expected(&format!("a list of {N}"), value))
    }
}

/// A list, or one item by itself.
pub struct Several<T>(pub Vec<T>);

impl<T: FromJs> FromJs for Several<T> {
    fn from_js(value: &JsValue) -> Result<Self> {
        if value.is_array() { Vec::from_js(value) } else { Ok(vec![T::from_js(value)?]) }.map(Self)
    }
}

/// An object's properties, in order.
pub struct Named<T>(Vec<(String, T)>);

impl<T: FromJs> FromJs for Named<T> {
    fn from_js(value: &JsValue) -> Result<Self> {
        if !value.is_object() || value.is_array() {
            return Err(expected("an object with names", value));
        }
        let names: Vec<String> = Vec::from_js(&js_sys::Object::keys(value.unchecked_ref::<js_sys::Object>()))?;
        names.into_iter().map(|name| field(value, &name).map(|item| (name, item))).collect::<Result<_>>().map(Self)
    }
}

impl<T: Clone> Named<T> {
    pub fn pairs(&self) -> Vec<(&str, T)> {
        self.0.iter().map(|(name, item)| (name.as_str(), item.clone())).collect()
    }
}

impl FromJs for DType {
    fn from_js(value: &JsValue) -> Result<Self> {
        String::from_js(value)?.parse()
    }
}

impl FromJs for Axes {
    fn from_js(value: &JsValue) -> Result<Self> {
        Ok(Option::<Several<isize>>::from_js(value)?.map_or_else(Axes::default, |axes| axes.0.as_slice().into()))
    }
}

impl FromJs for Scalar {
    fn from_js(value: &JsValue) -> Result<Self> {
        let fits = |number: &i128| (i64::MIN.into()..=u64::MAX.into()).contains(number);
        let real = |name: &str| property(value, name).as_f64();
        match (value.as_f64(), whole(value).filter(fits), value.as_bool()) {
            (Some(number), ..) if number == 0.0 && number.is_sign_negative() => Ok(Scalar::Float(number)),
            (_, Some(number), _) => Ok(Scalar::Int(number)),
            (Some(number), ..) => Ok(Scalar::Float(number)),
            (.., Some(truth)) => Ok(Scalar::Bool(truth)),
            _ if value.is_bigint() => Err(Error::new(ErrorKind::Overflow, "the bigint has more than 64 bits")),
            _ => (real("re").zip(real("im")).map(|(re, im)| Complex64::new(re, im).into()))
                .ok_or_else(|| expected("a number", value)),
        }
    }
}

impl FromJs for Array {
    fn from_js(value: &JsValue) -> Result<Self> {
        find::<Array>(value)?.map(|array| array.clone()).ok_or_else(|| expected("an NDArray", value))
    }
}

pub fn borrowed(arrays: &[Array]) -> Vec<&Array> {
    arrays.iter().collect()
}

impl FromJs for Operand {
    fn from_js(value: &JsValue) -> Result<Self> {
        match find::<Array>(value)? {
            Some(array) => Ok(Operand::Array(array.clone())),
            None => Scalar::from_js(value).map(Operand::Scalar).map_err(|error| match error.kind() {
                ErrorKind::Value => expected("an NDArray or a number", value),
                _ => error,
            }),
        }
    }
}

/// Positions past either end mean the same however far past they are.
fn saturate(position: i128) -> isize {
    position.clamp(-(isize::MAX as i128) / 2, isize::MAX as i128 / 2) as isize
}

fn slice([start, stop, step]: [Option<i128>; 3]) -> Index {
    Index::Slice(Slice { start: start.map(saturate), stop: stop.map(saturate), step: step.map_or(1, saturate) })
}

fn index_from_text(text: &str) -> Option<Index> {
    if text == "..." {
        return Some(Index::Ellipsis);
    }
    let bound = |part: &str| if part.trim().is_empty() { Some(None) } else { part.trim().parse().ok().map(Some) };
    match text.split(':').map(bound).collect::<Option<Vec<_>>>()?[..] {
        [start, stop] => Some(slice([start, stop, None])),
        [start, stop, step] => Some(slice([start, stop, step])),
        _ => None,
    }
}

impl FromJs for Index {
    fn from_js(value: &JsValue) -> Result<Self> {
        let is_slice_key = |(name, _): &(String, JsValue)| matches!(name.as_str(), "start" | "stop" | "step");
        let is_plain = || property(&property(value, "constructor"), "name") == "Object";
        let index = match value.as_string() {
            Some(text) => index_from_text(&text),
            None if value.is_null() => Some(Index::NewAxis),
            None if is_plain() && Named::from_js(value)?.0.iter().all(is_slice_key) => {
                Some(slice([field(value, "start")?, field(value, "stop")?, field(value, "step")?]))
            }
            None => whole(value).map(|position| Index::At(saturate(position))),
        };
        index.ok_or_else(|| expected("a whole number, a slice such as \"1:-1:2\", \"...\" or null", value))
    }
}

impl FromJs for Selector {
    fn from_js(value: &JsValue) -> Result<Self> {
        match find::<Array>(value)? {
            Some(array) => Ok(Selector::Array(array.clone())),
            None => Index::from_js(value).map(Selector::Basic),
        }
    }
}
