//! WGSL as text, with no device: one lexer, one template scheme, the linker, and kernels' parameter blocks.

mod depth;
mod items;
mod lexer;
mod library;
mod linker;
mod parameters;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod user;

pub(crate) use depth::Nesting;
#[cfg(feature = "sas")]
pub(crate) use lexer::tokens;
pub(crate) use library::link;
pub(crate) use parameters::{FAULT_SLOT_WORD, Parameters, scalar_value};
#[cfg(feature = "radix")]
pub(crate) use template::expand;
pub(crate) use template::substitute;
pub(crate) use text::{emit, indent, list};
pub(crate) use user::link_user;
