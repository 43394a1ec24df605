//! The structure of an expression, which is all that its shader depends on.

use smallvec::{SmallVec, smallvec};

use super::Op;
use crate::dtype::{Bits, DType};

/// A node's place in its program.
pub(crate) type NodeId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// The element of the kernel's input with this number.
    Input(u32),
    /// The run-time scalar with this number.
    Scalar(u32),
    Constant(Bits),
    Cast(NodeId),
    /// A function of the shader library. Unused places repeat the first operand.
    Call(Op, [NodeId; 3]),
    /// Passes `value` on, and raises the fault with this number unless `condition` holds.
    Require {
        value: NodeId,
        condition: NodeId,
        fault: u32,
    },
}

impl Step {
    pub fn operands(&self) -> SmallVec<[NodeId; 3]> {
        match *self {
            Self::Input(_) | Self::Scalar(_) | Self::Constant(_) => smallvec![],
            Self::Cast(operand) => smallvec![operand],
            Self::Call(op, operands) => operands[..op.arity()].into(),
            Self::Require { value, condition, .. } => smallvec![value, condition],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub dtype: DType,
    pub step: Step,
}

/// Straight-line code in which every node follows its operands, and no two nodes are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Program {
    pub(super) nodes: Vec<Node>,
    pub outputs: SmallVec<[NodeId; 2]>,
}

impl Program {
    /// Adds a node, unless an equal one is there.
    pub(super) fn push(&mut self, dtype: DType, step: Step) -> NodeId {
        let node = Node { dtype, step };
        let earliest = step.operands().iter().max().map_or(0, |&last| last as usize + 1);
        let found = self.nodes[earliest..].iter().position(|other| *other == node);
        found.map_or_else(
            || {
                self.nodes.push(node);
                self.nodes.len() - 1
            },
            |distance| earliest + distance,
        ) as NodeId
    }

    pub fn dtype(&self, node: NodeId) -> DType {
        self.nodes[node as usize].dtype
    }

    pub fn output_dtypes(&self) -> impl Iterator<Item = DType> {
        self.outputs.iter().map(|&node| self.dtype(node))
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Whether it calls functions that have a long path for unusual arguments.
    pub fn has_rare_paths(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.step, Step::Call(Op::Sin | Op::Cos | Op::Tan | Op::J0 | Op::J1, _)))
    }

    pub fn may_fault(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.step, Step::Require { .. }))
    }
}
