//! The parts of an expression, for code that analyses one.

use super::Op;
use super::expression::{Expr, Kind};
use super::graph::Graph;

/// One entry of [`Expr::subexpressions`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Subexpression {
    /// The whole of it.
    pub expr: Expr,
    /// Its last operation, unless it is a variable or a constant. Precision plays no part: a fast operation counts as
    /// the accurate one, and a cast as [`Op::Positive`].
    pub op: Option<Op>,
    /// The places of that operation's operands in the list.
    pub operands: Vec<usize>,
}

impl Expr {
    /// Its distinct parts, each after its operands, and so itself last.
    ///
    /// ```
    /// use ndgpu::{Expr, Op};
    ///
    /// let parts = Expr::parse("sin(x) * sin(x)")?.subexpressions();
    /// assert_eq!(parts.iter().map(|part| part.op).collect::<Vec<_>>(), [None, Some(Op::Sin), Some(Op::Multiply)]);
    /// assert_eq!(parts[2].operands, [1, 1]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    #[doc(hidden)]
    pub fn subexpressions(&self) -> Vec<Subexpression> {
        let vertices = Graph::new([self]).vertices.into_iter();
        vertices
            .map(|vertex| {
                let op = match vertex.kind() {
                    Kind::Variable(_) | Kind::Constant(_) => None,
                    Kind::Cast(_) | Kind::Promote => Some(Op::Positive),
                    Kind::Call(op) => Some(op.accurate()),
                };
                Subexpression { operands: vertex.operands[..op.map_or(0, Op::arity)].to_vec(), expr: vertex.expr, op }
            })
            .collect()
    }
}
