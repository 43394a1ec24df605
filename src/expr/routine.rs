//! Functions of the shader library that are no [`Op`](super::Op): samplers and special functions. They fuse as
//! operations do, but users' expressions can't name them, so they need no derivative and no form on the host.

use super::formula::{Formula, Value};
use super::program::{NodeId, Step};
use crate::dtype::DType;
use crate::error::Result;

pub(super) const MAX_OPERANDS: usize = 5;

/// A function `{name}_{dtype}` of the library, where the dtype is that of its last operand.
///
/// Its costs are counted in calls of a function such as `log`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Routine {
    pub name: &'static str,
    /// About how many calls its text comes to.
    pub length: usize,
    /// About how many it makes for an element.
    pub calls: usize,
    /// The most iterations of its own loops.
    pub rounds: usize,
    /// The most polynomials that it evaluates, each of which is a loop where float64 is emulated.
    pub polynomials: usize,
    /// Whether it reduces an angle, which has a long path for huge ones.
    pub has_rare_paths: bool,
}

impl Formula {
    /// Adds a call of `routine`, which gives a `result`. Each operand is converted to the dtype beside it.
    pub fn routine(&mut self, routine: &'static Routine, operands: &[(Value, DType)], result: DType) -> Result<NodeId> {
        let mut nodes = [0; MAX_OPERANDS];
        for (node, &(value, dtype)) in nodes.iter_mut().zip(operands) {
            *node = self.convert(value, dtype)?;
        }
        let first = nodes[0];
        nodes[operands.len()..].fill(first);
        Ok(self.program.push(result, Step::Routine { routine, arity: operands.len() as u8, operands: nodes }))
    }
}
