//! Expressions laid out flat, so that every walk over them is a loop that meets each subexpression once.

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Op;
use super::expression::{Expr, Kind, Variable};
use crate::dtype::{DType, Scalar};
use crate::error::Result;

/// What [`Graph::walk`] meets.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Variable(&'a Variable),
    Constant(Scalar),
    Cast(DType),
    Promote,
    Call(Op),
}

#[derive(Clone)]
pub(super) struct Vertex {
    pub expr: Expr,
    pub operands: SmallVec<[usize; 3]>,
}

impl Vertex {
    pub fn kind(&self) -> &Kind {
        &self.expr.0.kind
    }
}

/// Every vertex follows its operands, and no two are equal.
#[derive(Clone)]
pub(crate) struct Graph {
    pub(super) vertices: Vec<Vertex>,
    pub(super) outputs: Vec<usize>,
}

impl Graph {
    pub fn new<'a>(outputs: impl IntoIterator<Item = &'a Expr>) -> Self {
        let mut graph = Self { vertices: Vec::new(), outputs: Vec::new() };
        let mut by_address = HashMap::new();
        let mut by_structure = HashMap::new();
        for output in outputs {
            let mut pending = vec![output];
            while let Some(&expr) = pending.last() {
                let place_of = |expr: &Expr| by_address.get(&Arc::as_ptr(&expr.0)).copied();
                if let Some(operand) = expr.0.operands.iter().find(|operand| place_of(operand).is_none()) {
                    pending.push(operand);
                    continue;
                }
                let operands: SmallVec<[usize; 3]> = expr.0.operands.iter().filter_map(place_of).collect();
                let place = *by_structure.entry((&expr.0.kind, operands.clone())).or_insert_with(|| {
                    graph.vertices.push(Vertex { expr: expr.clone(), operands });
                    graph.vertices.len() - 1
                });
                by_address.insert(Arc::as_ptr(&expr.0), place);
                pending.pop();
            }
            graph.outputs.push(by_address[&Arc::as_ptr(&output.0)]);
        }
        graph
    }

    /// How many distinct operations and leaves it has.
    pub fn size(&self) -> usize {
        self.vertices.len()
    }

    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.vertices.iter().filter_map(|vertex| match vertex.kind() {
            Kind::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    /// Works out something about each output, from the leaves up. `visit` is given what it made of the operands.
    pub fn walk<T: Clone + Default>(&self, mut visit: impl FnMut(Part, Vec<T>) -> Result<T>) -> Result<Vec<T>> {
        let (mut uses, mut results) = (self.use_counts(), Vec::<T>::with_capacity(self.size()));
        let mut take = |results: &mut [T], place: usize| {
            uses[place] -= 1;
            if uses[place] == 0 { std::mem::take(&mut results[place]) } else { results[place].clone() }
        };
        for vertex in &self.vertices {
            let part = match vertex.kind() {
                Kind::Variable(variable) => Part::Variable(variable),
                Kind::Constant(constant) => Part::Constant(constant.0),
                Kind::Cast(dtype) => Part::Cast(*dtype),
                Kind::Promote => Part::Promote,
                Kind::Call(op) => Part::Call(*op),
            };
            let operands = vertex.operands.iter().map(|&place| take(&mut results, place)).collect();
            results.push(visit(part, operands).map_err(|error| vertex.expr.blame(error))?);
        }
        Ok(self.outputs.iter().map(|&output| take(&mut results, output)).collect())
    }

    /// How often each vertex is an operand or an output.
    pub(super) fn use_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.size()];
        let operands = self.vertices.iter().flat_map(|vertex| &vertex.operands);
        operands.chain(&self.outputs).for_each(|&used| counts[used] += 1);
        counts
    }
}
