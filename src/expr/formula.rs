//! A program under construction, with the run-time values that go with it.

use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;

use super::program::{NodeId, Program, Step};
use crate::dtype::{Bits, DType, Scalar};
use crate::error::{Error, Result};

/// A number that reaches the shader as a parameter, so that changing it compiles nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RunScalar {
    pub dtype: DType,
    pub bits: Bits,
    /// Tells two uses of one scalar from two scalars that happen to be equal, which must not share a shader.
    identity: u64,
}

impl PartialEq for RunScalar {
    fn eq(&self, other: &Self) -> bool {
        (self.dtype, self.bits) == (other.dtype, other.bits)
    }
}

impl RunScalar {
    pub fn new(value: Scalar, dtype: DType) -> Result<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Ok(Self { dtype, bits: value.to_bits(dtype)?, identity: NEXT.fetch_add(1, Ordering::Relaxed) })
    }
}

/// An operand of [`Formula::apply`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<N = NodeId> {
    Node(N),
    /// A weak scalar that may differ from run to run.
    Scalar(Scalar),
    /// A weak scalar that is compiled into the shader.
    Constant(Scalar),
}

impl Value {
    pub fn constant(value: impl Into<Scalar>) -> Self {
        Self::Constant(value.into())
    }
}

impl<N> Value<N> {
    pub fn weak(&self) -> Option<Scalar> {
        match *self {
            Self::Node(_) => None,
            Self::Scalar(value) | Self::Constant(value) => Some(value),
        }
    }
}

impl From<NodeId> for Value {
    fn from(node: NodeId) -> Self {
        Self::Node(node)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Formula {
    pub program: Program,
    pub scalars: Vec<RunScalar>,
    /// What each of the program's faults means.
    pub faults: Vec<Error>,
}

/// The place in a list of what is the `same` as `item`, which is added if nothing is.
pub(crate) fn find_or_push<T: Clone>(items: &mut Vec<T>, item: &T, same: impl Fn(&T) -> bool) -> u32 {
    items.iter().position(same).unwrap_or_else(|| {
        items.push(item.clone());
        items.len() - 1
    }) as u32
}

impl Formula {
    /// Passes inputs of these dtypes straight to its outputs.
    pub fn identity(dtypes: impl IntoIterator<Item = DType>) -> Self {
        let mut formula = Self::default();
        for (number, dtype) in dtypes.into_iter().enumerate() {
            let input = formula.input(number, dtype);
            formula.program.outputs.push(input);
        }
        formula
    }

    /// Has these constants as its outputs.
    pub fn constants(dtypes: impl IntoIterator<Item = DType>, values: &[Bits]) -> Self {
        let mut program = Program::default();
        for (dtype, &bits) in dtypes.into_iter().zip(values) {
            let constant = program.push(dtype, Step::Constant(bits));
            program.outputs.push(constant);
        }
        Self { program, ..Self::default() }
    }

    pub fn dtype(&self, node: NodeId) -> DType {
        self.program.dtype(node)
    }

    pub fn input(&mut self, number: usize, dtype: DType) -> NodeId {
        self.program.push(dtype, Step::Input(number as u32))
    }

    pub fn scalar(&mut self, scalar: RunScalar) -> NodeId {
        let number = find_or_push(&mut self.scalars, &scalar, |other| other.identity == scalar.identity);
        self.program.push(scalar.dtype, Step::Scalar(number))
    }

    /// Casts a node by any rule. A weak scalar must fit.
    pub fn convert(&mut self, value: impl Into<Value>, dtype: DType) -> Result<NodeId> {
        Ok(match value.into() {
            Value::Node(node) if self.dtype(node) == dtype => node,
            Value::Node(node) => self.program.push(dtype, Step::Cast(node)),
            Value::Scalar(value) => self.scalar(RunScalar::new(value, dtype)?),
            Value::Constant(value) => self.program.push(dtype, Step::Constant(value.to_bits(dtype)?)),
        })
    }

    /// Gives `value`, and poisons the kernel's outputs with `fault` if the bool `condition` is ever false.
    pub fn require(&mut self, value: NodeId, condition: NodeId, fault: &Error) -> NodeId {
        let fault = find_or_push(&mut self.faults, fault, |other| other == fault);
        self.program.push(self.dtype(value), Step::Require { value, condition, fault })
    }

    /// The element of a table of this dtype at a uint32 position.
    pub fn load(&mut self, table: u32, position: NodeId, dtype: DType) -> NodeId {
        self.program.push(dtype, Step::Load { table, position })
    }

    /// Copies `other` in, reading `inputs` for its inputs, and gives the nodes of its outputs. It must have no tables.
    pub fn inline(&mut self, other: &Formula, inputs: &[NodeId]) -> SmallVec<[NodeId; 2]> {
        let copies = self.copy_nodes(other, inputs, &[]);
        other.program.outputs.iter().map(|&output| copies[output as usize]).collect()
    }

    /// Copies `other` in, with these inputs and tables for its own, and gives the copy of each node.
    pub fn copy_nodes(&mut self, other: &Formula, inputs: &[NodeId], tables: &[u32]) -> Vec<NodeId> {
        let mut copies: Vec<NodeId> = Vec::with_capacity(other.program.nodes.len());
        for node in &other.program.nodes {
            let copy = match node.step.with_operands(|operand| copies[operand as usize]) {
                Step::Input(number) => inputs[number as usize],
                Step::Scalar(number) => self.scalar(other.scalars[number as usize]),
                Step::Load { table, position } => self.load(tables[table as usize], position, node.dtype),
                Step::Require { value, condition, fault } => {
                    self.require(value, condition, &other.faults[fault as usize])
                }
                step => self.program.push(node.dtype, step),
            };
            copies.push(copy);
        }
        copies
    }
}
