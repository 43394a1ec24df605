//! The objects that JavaScript holds by number.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use ndgpu::{Array, Device, Error, ErrorKind, Result};
use slab::Slab;
use wasm_bindgen::prelude::*;

use crate::from_js::{FromJs, expected};
use crate::to_js::{ToJs, handle_of};

thread_local! {
    static HELD: RefCell<Slab<Rc<dyn Any>>> = const { RefCell::new(Slab::new()) };
}

/// An object to hand out, or one that was handed back.
pub struct Held<T> {
    object: Rc<T>,
}

/// A view's array. It has a type of its own, since a view that passed for an array would not be kept in step.
pub struct ViewStorage(pub Array);

pub fn hold<T>(object: T) -> Held<T> {
    Held { object: Rc::new(object) }
}

impl<T> std::ops::Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T: 'static> ToJs for Held<T> {
    fn to_js(self) -> JsValue {
        HELD.with_borrow_mut(|held| held.insert(self.object)).to_js()
    }
}

/// The object behind a `Resource`, if the value is one and holds a `T`.
pub fn find<T: 'static>(value: &JsValue) -> Result<Option<Held<T>>> {
    let Some(handle) = handle_of(value) else { return Ok(None) };
    if handle < 0.0 {
        return Err(Error::new(ErrorKind::Destroyed, "it has been disposed of"));
    }
    Ok(HELD.with_borrow(|held| held.get(handle as usize)?.clone().downcast().ok()).map(|object| Held { object }))
}

impl<T: 'static> FromJs for Held<T> {
    fn from_js(value: &JsValue) -> Result<Self> {
        find(value)?.ok_or_else(|| expected("an object of the right class", value))
    }
}

#[wasm_bindgen]
pub fn release(handle: usize) {
    let object = HELD.with_borrow_mut(|held| held.try_remove(handle));
    let array = object.as_ref().and_then(|object| {
        object.downcast_ref::<Array>().or_else(|| object.downcast_ref().map(|ViewStorage(array)| array))
    });
    let device = array.map(|array| array.device().clone());
    let reserved = || device.as_ref().map(Device::stats).map(|stats| stats.bytes_in_use + stats.bytes_pooled);
    let before = reserved();
    drop(object);
    if reserved() < before {
        // Buffers that leave the pool are destroyed at the next submission. A refusal shows in the arrays.
        let _ = device.as_ref().map(Device::flush);
    }
}
