//! Takes one step out of a formula, to run by itself.

use super::program::{NodeId, Step};
use super::{Formula, find_or_push};

/// What a step reads of the formula that it comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Read {
    Input(u32),
    /// The result of an earlier step.
    Node(NodeId),
    Table(u32),
}

struct Extraction<'a> {
    whole: &'a Formula,
    is_stored: &'a dyn Fn(NodeId) -> bool,
    part: Formula,
    copies: Vec<Option<NodeId>>,
    inputs: Vec<Read>,
    tables: Vec<Read>,
}

impl Formula {
    /// What leads from the inputs and the stored nodes to `node`, with its inputs and then its tables. Nodes come in
    /// the order of their use, so that like steps of unlike formulas are equal, and share a shader.
    pub fn step(&self, node: NodeId, is_stored: &dyn Fn(NodeId) -> bool) -> (Formula, Vec<Read>) {
        let (part, copies) = (Formula::default(), vec![None; self.program.node_count()]);
        let mut extraction = Extraction { whole: self, is_stored, part, copies, inputs: vec![], tables: vec![] };
        let output = extraction.copy(node);
        extraction.part.program.outputs.push(output);
        (extraction.part, [extraction.inputs, extraction.tables].concat())
    }
}

impl Extraction<'_> {
    fn copy(&mut self, id: NodeId) -> NodeId {
        if let Some(copy) = self.copies[id as usize] {
            return copy;
        }
        let node = self.whole.program.nodes[id as usize];
        let number = |reads: &mut Vec<Read>, read: Read| find_or_push(reads, &read, |known| *known == read);
        let copy = match node.step {
            _ if (self.is_stored)(id) => self.part.input(number(&mut self.inputs, Read::Node(id)) as usize, node.dtype),
            Step::Input(input) => self.part.input(number(&mut self.inputs, Read::Input(input)) as usize, node.dtype),
            Step::Scalar(scalar) => self.part.scalar(self.whole.scalars[scalar as usize]),
            step => {
                for operand in step.operands() {
                    self.copy(operand);
                }
                match step.with_operands(|operand| self.copies[operand as usize].unwrap_or_default()) {
                    Step::Load { table, position } => {
                        self.part.load(number(&mut self.tables, Read::Table(table)), position, node.dtype)
                    }
                    Step::Require { value, condition, fault } => {
                        self.part.require(value, condition, &self.whole.faults[fault as usize])
                    }
                    step => self.part.program.push(node.dtype, step),
                }
            }
        };
        *self.copies[id as usize].insert(copy)
    }
}
