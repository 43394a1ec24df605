//! The structure of an expression, which is all that its shader depends on.

use std::hash::{DefaultHasher, Hash, Hasher};

use smallvec::{SmallVec, smallvec};

use super::Op;
use super::routine::{MAX_OPERANDS, Routine};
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
    /// A function of the library that is no operation. Unused places repeat the first operand.
    Routine {
        routine: &'static Routine,
        arity: u8,
        operands: [NodeId; MAX_OPERANDS],
    },
    /// A sum of floats that keeps subnormals on any adapter.
    GradualSum([NodeId; 2]),
    /// The element of a table at a uint32 position, counted from its first element.
    Load {
        table: u32,
        position: NodeId,
    },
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
            Self::Routine { arity, operands, .. } => operands[..arity.into()].into(),
            Self::GradualSum(terms) => terms[..].into(),
            Self::Load { position, .. } => smallvec![position],
            Self::Require { value, condition, .. } => smallvec![value, condition],
        }
    }

    pub fn with_operands(self, change: impl Fn(NodeId) -> NodeId) -> Self {
        match self {
            Self::Input(_) | Self::Scalar(_) | Self::Constant(_) => self,
            Self::Cast(operand) => Self::Cast(change(operand)),
            Self::Call(op, operands) => Self::Call(op, operands.map(change)),
            Self::Routine { routine, arity, operands } => {
                Self::Routine { routine, arity, operands: operands.map(change) }
            }
            Self::GradualSum(terms) => Self::GradualSum(terms.map(change)),
            Self::Load { table, position } => Self::Load { table, position: change(position) },
            Self::Require { value, condition, fault } => {
                Self::Require { value: change(value), condition: change(condition), fault }
            }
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

    pub fn load_count(&self) -> usize {
        self.nodes.iter().filter(|node| matches!(node.step, Step::Load { .. })).count()
    }

    pub fn table_count(&self) -> usize {
        let needs = |node: &Node| if let Step::Load { table, .. } = node.step { table as usize + 1 } else { 0 };
        self.nodes.iter().map(needs).max().unwrap_or(0)
    }

    /// Makes a node read an input, in place of what it computed.
    pub fn make_input(&mut self, node: NodeId, input: usize) {
        self.nodes[node as usize].step = Step::Input(input as u32);
    }

    /// A digest of the operations from a node on, whatever their operands are.
    pub fn digest_from(&self, first: usize) -> u8 {
        let mut hasher = DefaultHasher::new();
        for node in &self.nodes[first..] {
            match node.step {
                Step::Call(op, _) => op.hash(&mut hasher),
                Step::Routine { routine, .. } => routine.name.hash(&mut hasher),
                _ => {}
            }
        }
        hasher.finish() as u8
    }

    /// For a program that merges partial results. If it has one sum of floats, that keeps subnormals, so that a total of
    /// small terms is not zero. Several such branches would be slow to compile.
    pub fn keeping_subnormals(&self) -> Program {
        let mut program = self.clone();
        let may_flush = |node: &&mut Node| {
            matches!(node.step, Step::Call(Op::Add, _)) && matches!(node.dtype.real(), DType::F32 | DType::F64)
        };
        if let [sum] = &mut program.nodes.iter_mut().filter(may_flush).collect::<Vec<_>>()[..] {
            let terms = sum.step.operands();
            sum.step = Step::GradualSum([terms[0], terms[1]]);
        }
        program
    }

    /// Whether it calls functions that have a long path for unusual arguments.
    pub fn has_rare_paths(&self) -> bool {
        self.nodes.iter().any(|node| match node.step {
            Step::Routine { routine, .. } => routine.has_rare_paths,
            step => matches!(step, Step::Call(Op::Sin | Op::Cos | Op::Tan | Op::J0 | Op::J1, _)),
        })
    }

    pub fn may_fault(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.step, Step::Require { .. }))
    }
}
