//! Scalar expressions: their operations, text form and derivatives, NumPy's promotion, and printing as WGSL.

mod composite;
mod cost;
mod derivative;
mod evaluator;
mod expression;
mod fold;
mod formula;
mod graph;
mod lower;
mod op;
mod operators;
mod origin;
mod print;
mod program;
mod promote;
mod prune;
mod routine;
mod text;
mod walk;

pub(crate) use composite::Composite;
pub(crate) use cost::Cost;
pub use evaluator::Evaluator;
pub use expression::Expr;
pub(crate) use expression::Variable;
pub(crate) use formula::{Formula, RunScalar, Value, find_or_push};
pub(crate) use graph::{Graph, Part};
pub(crate) use lower::Operation;
pub use op::Op;
pub(crate) use op::for_each_op;
pub(crate) use print::{literal, value_type};
pub(crate) use program::{NodeId, Program};
pub(crate) use promote::result_type;
pub(crate) use routine::Routine;
pub(crate) use text::Scope;
pub use walk::Subexpression;
