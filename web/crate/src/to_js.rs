//! Results, errors and promises.

use std::cell::OnceCell;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use js_sys::Function;
use ndgpu::{Array, Error, ErrorKind, Result};
use wasm_bindgen::prelude::*;

use crate::handles::hold;

/// How the package makes its `NDArray` and `NdgpuError`, and knows its own objects.
struct Constructors {
    array: Function,
    error: Function,
    handle_of: Function,
}

thread_local! {
    static CONSTRUCTORS: OnceCell<Constructors> = const { OnceCell::new() };
}

#[wasm_bindgen]
pub fn start(array: Function, error: Function, handle_of: Function) {
    CONSTRUCTORS.with(|known| _ = known.set(Constructors { array, error, handle_of }));
    std::panic::set_hook(Box::new(|panic| {
        wasm_bindgen::throw_val(make_error("internal", &format!("ndgpu has failed, and cannot go on: {panic}")))
    }));
}

fn construct(call: impl FnOnce(&Constructors) -> Result<JsValue, JsValue>) -> JsValue {
    CONSTRUCTORS.with(|known| known.get().map_or(Err("start has not run".into()), call)).unwrap_throw()
}

pub fn make_error(kind: &str, message: &str) -> JsValue {
    construct(|make| make.error.call2(&JsValue::UNDEFINED, &kind.into(), &message.into()))
}

/// The handle of one of this module's objects. Those of the package's other entry have handles of their own.
pub fn handle_of(value: &JsValue) -> Option<f64> {
    construct(|make| make.handle_of.call1(&JsValue::UNDEFINED, value)).as_f64()
}

pub trait ToJs {
    fn to_js(self) -> JsValue;
}

impl ToJs for Error {
    fn to_js(self) -> JsValue {
        let kind = match self.kind() {
            ErrorKind::Shape => "shape",
            ErrorKind::DType => "dtype",
            ErrorKind::Index => "index",
            ErrorKind::Axis => "axis",
            ErrorKind::Overflow => "overflow",
            ErrorKind::LinAlg => "linAlg",
            ErrorKind::Destroyed => "destroyed",
            ErrorKind::Shader => "shader",
            ErrorKind::Limit => "limit",
            ErrorKind::OutOfMemory => "outOfMemory",
            ErrorKind::Device => "device",
            ErrorKind::DeviceLost => "deviceLost",
            _ => "value",
        };
        make_error(kind, &self.to_string())
    }
}

pub fn outcome(result: Result<impl ToJs>) -> Result<JsValue, JsValue> {
    result.map(ToJs::to_js).map_err(ToJs::to_js)
}

/// A promise of some work, which starts at the call and so keeps its place in the program's order.
pub fn promise<T: ToJs + 'static>(work: impl Future<Output = Result<T>> + 'static) -> Result<JsValue> {
    type Conversion = Box<dyn FnOnce() -> JsValue>;
    fn begin(mut work: Pin<Box<dyn Future<Output = Result<Conversion>>>>) -> JsValue {
        let first = work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        // Results are wrapped in a later task, so that they belong to no scope that is open now.
        let rest = async move {
            let result = if let Poll::Ready(result) = first { result } else { work.await };
            outcome(result.map(|convert| convert()))
        };
        wasm_bindgen_futures::future_to_promise(rest).into()
    }
    Ok(begin(Box::pin(async { work.await.map(|value| Box::new(|| value.to_js()) as Conversion) })))
}

impl ToJs for Array {
    fn to_js(self) -> JsValue {
        let handle = hold(self).to_js();
        construct(|make| make.array.call1(&JsValue::UNDEFINED, &handle))
    }
}

impl ToJs for () {
    fn to_js(self) -> JsValue {
        JsValue::UNDEFINED
    }
}

impl<T: ToJs> ToJs for Option<T> {
    fn to_js(self) -> JsValue {
        self.map_or(JsValue::UNDEFINED, T::to_js)
    }
}

impl<T: ToJs> ToJs for Vec<T> {
    fn to_js(self) -> JsValue {
        self.into_iter().map(T::to_js).collect::<js_sys::Array>().into()
    }
}

macro_rules! plain {
    ($($type:ty),*; $($number:ty),*) => {
        $(impl ToJs for $type {
            fn to_js(self) -> JsValue {
                self.into()
            }
        })*
        $(impl ToJs for $number {
            fn to_js(self) -> JsValue {
                (self as f64).into()
            }
        })*
    };
}

plain!(JsValue, bool, f64, &str, String, js_sys::Uint8Array; usize, isize, u64);

macro_rules! tuples {
    ($(($($item:ident $place:tt),+))*) => {$(
        impl<$($item: ToJs),+> ToJs for ($($item,)+) {
            fn to_js(self) -> JsValue {
                vec![$(self.$place.to_js()),+].to_js()
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));
