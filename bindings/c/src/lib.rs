//! The C interface of ndgpu. `docs/c.md` is its manual.
//!
//! NumPy's functions are in `generated.rs`, which comes from the engine's table. To add others, write a file like
//! `plan.rs`, list it below, and run `scripts/c-headers`. That rewrites both headers and appends to the table of
//! pointers. The doc comments of exported items are the header's comments.
//!
//! # Safety
//!
//! Every exported function has one contract: a pointer that is neither null nor a handle is valid for as many items
//! as its description says, and text ends in a zero byte. Handles are looked up, so any value is safe there.

#![allow(non_camel_case_types, reason = "types have their C names")]
#![allow(
    unsafe_op_in_unsafe_fn,
    clippy::missing_safety_doc,
    reason = "the exported functions share the contract above, and only pass their pointers on to `pointer`"
)]

mod array;
mod call;
mod device;
mod dtype;
mod einsum;
mod elementwise;
#[rustfmt::skip]
mod generated;
mod handle;
mod kernel;
mod manipulation;
mod plan;
mod pointer;
mod raw_kernel;
mod reduce;
mod status;
mod stencil;
mod table;
mod transfer;
mod value;
mod view;
mod watching;

pub use array::*;
pub use call::*;
pub use device::*;
pub use dtype::*;
pub use einsum::*;
pub use elementwise::*;
pub use generated::*;
pub use handle::*;
pub use kernel::*;
pub use manipulation::*;
pub use plan::*;
pub use raw_kernel::*;
pub use reduce::*;
pub use status::*;
pub use stencil::*;
pub use table::*;
pub use transfer::*;
pub use value::*;
pub use view::*;
pub use watching::*;
