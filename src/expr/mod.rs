//! Typed scalar expressions: their operations, NumPy's promotion, and printing as WGSL.

mod cost;
mod formula;
pub(crate) mod library;
mod op;
mod print;
mod program;
mod promote;

pub(crate) use cost::Cost;
pub(crate) use formula::{Formula, RunScalar, Value};
pub use op::Op;
pub(crate) use op::for_each_op;
pub(crate) use print::{literal, value_type};
pub(crate) use program::{NodeId, Program};
pub(crate) use promote::result_type;
