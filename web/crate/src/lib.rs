//! The wasm module behind the npm package. It converts arguments, and the package's classes are its only caller.

#![cfg(target_family = "wasm")]
#![cfg_attr(not(feature = "full"), allow(dead_code, reason = "some conversions serve only the full entry"))]

/// A row: the function's name and arguments, and the engine's call. An argument of the wrong type is an error.
macro_rules! exports {
    ($($name:ident($($argument:ident: $type:ty),*) => $body:expr;)*) => {$(
        #[wasm_bindgen::prelude::wasm_bindgen]
        pub fn $name($($argument: wasm_bindgen::JsValue),*) -> Result<wasm_bindgen::JsValue, wasm_bindgen::JsValue> {
            let call = || {
                $(let $argument: $type = $crate::from_js::argument(stringify!($name), stringify!($argument), &$argument)?;)*
                $body
            };
            $crate::to_js::outcome(call())
        }
    )*};
}

mod arrays;
mod device;
mod einsum;
mod from_js;
mod handles;
#[cfg(feature = "full")]
mod kernels;
#[cfg(feature = "full")]
mod stencil;
mod table;
mod to_js;
