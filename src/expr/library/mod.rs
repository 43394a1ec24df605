//! The WGSL maths library in `shaders/math/`, and the linker that gives a kernel the parts of it that it uses.
//!
//! An operation is a function `{op}_{dtype}`, over the value types that `types.wgsl` lists. A kernel must set
//! `opaque_zero` to a zero that it reads at run time before it calls any of them.
//!
//! # Directives
//!
//! A run of `//!` lines applies to the text from there to the next such run.
//!
//! | Directive | Effect |
//! |---|---|
//! | `only native`, `only emulated` | Keeps the text where f64 and i64 are native, or where they are emulated. |
//! | `for T in f32 f64` | Repeats the text: `add_T` becomes `add_f32`, and a lone `T` the alias `F32`. |
//! | `for T in c64 c128; R in f32 f64` | Steps through the lists together. Separate `for` lines nest instead. |
//! | `for OP in add subtract` | A value that is no dtype is inserted as it stands. |
//! | `for native floats` | `T` is each float that is not emulated, and `U` and `I` are the integers of its width. |
//! | `once` | Ends the directives before it. |
//!
//! In the library, `lit_f32(0.5)` and `lit_f64(0.5)` become constant expressions of those types.

#[cfg(test)]
mod correction_tests;
mod depth;
mod linker;
mod scan;
mod template;
#[cfg(test)]
mod tests;
mod user;

use std::sync::LazyLock;

pub(crate) use depth::Nesting;
use linker::Library;
pub(crate) use user::link_user;

use crate::device::Device;

#[cfg(not(target_family = "wasm"))]
macro_rules! text {
    ($name:literal) => {
        include_str!(concat!("../../../shaders/math/", $name))
    };
}

/// A browser doesn't download the comments.
#[cfg(target_family = "wasm")]
macro_rules! text {
    ($name:literal) => {{
        const WHOLE: &[u8] = include_bytes!(concat!("../../../shaders/math/", $name));
        const LEAN: &([u8; WHOLE.len()], usize) = &without_comments(WHOLE);
        match str::from_utf8(LEAN.0.split_at(LEAN.1).0) {
            Ok(text) => text,
            Err(_) => panic!("a shader is not UTF-8"),
        }
    }};
}

#[cfg(target_family = "wasm")]
const fn without_comments<const LENGTH: usize>(text: &[u8]) -> ([u8; LENGTH], usize) {
    let (mut lean, mut kept, mut at, mut is_comment) = ([0; LENGTH], 0, 0, false);
    while at < LENGTH {
        if at == 0 || text[at - 1] == b'\n' {
            is_comment = matches!(text.split_at(at).1.trim_ascii_start(), [b'/', b'/', b' ', ..]);
        }
        if !is_comment {
            lean[kept] = text[at];
            kept += 1;
        }
        at += 1;
    }
    (lean, kept)
}

macro_rules! files {
    ($($(#[$only:meta])? $name:literal,)*) => {
        &[$($(#[$only])? ($name, text!($name))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "types.wgsl",
    "pair.wgsl",
    "order.wgsl",
    "bool.wgsl",
    "int32.wgsl",
    #[cfg(not(target_family = "wasm"))]
    "int64_native.wgsl",
    "int64_emulated.wgsl",
    "integer.wgsl",
    "binary32.wgsl",
    "binary64.wgsl",
    "f16.wgsl",
    "f32.wgsl",
    #[cfg(not(target_family = "wasm"))]
    "f64_native.wgsl",
    #[cfg(not(target_family = "wasm"))]
    "f64_corrected.wgsl",
    "f64_emulated.wgsl",
    "subnormal.wgsl",
    "float.wgsl",
    "complex.wgsl",
    "cast.wgsl",
    "table_constants.wgsl",
    "table_f32.wgsl",
    #[cfg(not(target_family = "wasm"))]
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
    "f16_functions.wgsl",
    "fast.wgsl",
];

static NATIVE: LazyLock<Library> = LazyLock::new(|| parse(true));
static EMULATED: LazyLock<Library> = LazyLock::new(|| parse(false));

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

/// Takes out of a linked module the care that this adapter is known not to need. It asks only what matters.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn fit_to_adapter(mut module: String, device: &Device) -> String {
    let mut settle = |name: &str, is_needed: fn(&Device) -> bool| {
        let careful = format!("const {name} = true;");
        if let Some(start) = module.find(&careful).filter(|_| !is_needed(device)) {
            module.replace_range(start..start + careful.len(), &format!("const {name} = false;"));
        }
    };
    settle("MAY_FLUSH", Device::may_flush);
    settle("MAY_FOLD", Device::may_cut_corners);
    settle("MAY_MISROUND", Device::may_cut_corners);
    module
}

/// A browser doesn't tell enough about its adapter, and can't wait to find out.
#[cfg(target_family = "wasm")]
pub(crate) fn fit_to_adapter(module: String, _: &Device) -> String {
    module
}
