//! The maths library in `shaders/math/`, and the routines that cargo features add. A kernel is given the parts that
//! it uses.
//!
//! An operation is a function `{op}_{dtype}`, over the value types that `types.wgsl` lists. A kernel must set
//! `opaque_zero` to a zero that it reads at run time before it calls any of them.

use std::sync::LazyLock;

use super::linker::Library;

macro_rules! files {
    ($($(#[$feature:meta])? $name:literal,)*) => {
        &[$($(#[$feature])? ($name, shipped!(include_str!(concat!("../../shaders/math/", $name))))),*]
    };
}

#[cfg(not(target_family = "wasm"))]
macro_rules! shipped {
    ($text:expr) => {
        $text
    };
}

/// Comments and indentation would be a third of what a browser downloads of the library.
#[cfg(target_family = "wasm")]
macro_rules! shipped {
    ($text:expr) => {{
        const BARE: &([u8; $text.len()], usize) = &super::text::bare($text);
        match str::from_utf8(BARE.0.split_at(BARE.1).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }};
}

pub(super) const FILES: &[(&str, &str)] = files![
    "types.wgsl",
    "pair.wgsl",
    "order.wgsl",
    "bool.wgsl",
    "int32.wgsl",
    "int64_native.wgsl",
    "int64_emulated.wgsl",
    "integer.wgsl",
    "binary32.wgsl",
    "binary64.wgsl",
    "f16.wgsl",
    "f32.wgsl",
    "f64_native.wgsl",
    "f64_corrected.wgsl",
    "f64_emulated.wgsl",
    "subnormal.wgsl",
    "float.wgsl",
    "complex.wgsl",
    "cast.wgsl",
    "table_constants.wgsl",
    "table_f32.wgsl",
    "table_f64_native.wgsl",
    "table_f64_emulated.wgsl",
    "significand.wgsl",
    "steps.wgsl",
    "exponential.wgsl",
    "logarithm.wgsl",
    "power.wgsl",
    "huge_angle.wgsl",
    "trigonometric.wgsl",
    "inverse_trigonometric.wgsl",
    "hyperbolic.wgsl",
    "special.wgsl",
    "complex_exponential.wgsl",
    "complex_logarithm.wgsl",
    "complex_inverse.wgsl",
    #[cfg(feature = "bits")]
    "../bits/bits.wgsl",
    "f16_functions.wgsl",
    "fast.wgsl",
    #[cfg(feature = "distributions")]
    "../random/source.wgsl",
    #[cfg(feature = "distributions")]
    "../random/continuous.wgsl",
    #[cfg(feature = "distributions")]
    "../random/discrete.wgsl",
    #[cfg(feature = "scipy")]
    "../special/table_constants.wgsl",
    #[cfg(feature = "scipy")]
    "../special/table_f32.wgsl",
    #[cfg(feature = "scipy")]
    "../special/table_f64_native.wgsl",
    #[cfg(feature = "scipy")]
    "../special/table_f64_emulated.wgsl",
    #[cfg(feature = "scipy")]
    "../special/common.wgsl",
    #[cfg(feature = "scipy")]
    "../special/error.wgsl",
    #[cfg(feature = "scipy")]
    "../special/gamma.wgsl",
    #[cfg(feature = "scipy")]
    "../special/incomplete_gamma.wgsl",
    #[cfg(feature = "scipy")]
    "../special/bessel.wgsl",
    #[cfg(feature = "scipy")]
    "../special/bessel_order.wgsl",
];

pub(super) static NATIVE: LazyLock<Library> = LazyLock::new(|| parse(true));
pub(super) static EMULATED: LazyLock<Library> = LazyLock::new(|| parse(false));

fn parse(native_wide: bool) -> Library {
    Library::parse(FILES, native_wide).expect("the built-in shader library is well formed")
}

/// Returns a whole module: directives, the library items that `kernel_source` needs, and last the source itself.
///
/// An item that the source declares replaces the library's. The source is unchanged, except that its own directives
/// move to the top and leave blanks, so its lines and offsets hold. `native_wide` says that the adapter has both f64
/// and i64.
pub(crate) fn link(kernel_source: &str, native_wide: bool) -> String {
    if native_wide { NATIVE.link(kernel_source) } else { EMULATED.link(kernel_source) }
}
