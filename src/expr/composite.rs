//! The engine's own formulas, written with [`Expr`]'s operators.

use smallvec::SmallVec;

use super::{Expr, Formula, Graph, NodeId, Value, Variable};
use crate::dtype::DType;
use crate::error::Result;

/// A function from a kernel's operands, in order, to one or more results.
pub(crate) struct Composite(Graph);

impl Composite {
    pub fn new<const N: usize, const M: usize>(write: impl FnOnce([Expr; N]) -> [Expr; M]) -> Self {
        Self(Graph::new(&write(std::array::from_fn(Self::operand))))
    }

    /// What stands for the operand at this place.
    pub fn operand(place: usize) -> Expr {
        Expr::subscripted("x", &[place as isize])
    }

    /// Adds it to a formula, and gives its results there.
    pub fn lower(&self, formula: &mut Formula, operands: &[Value]) -> Result<SmallVec<[NodeId; 2]>> {
        let results = self.0.lower(formula, |_, Variable { subscripts, .. }| Ok(operands[subscripts[0] as usize]))?;
        results.into_iter().map(|result| formula.convert(result, formula.own_dtype(result))).collect()
    }

    /// A formula that merges two sets of accumulators of these dtypes: its operands are one set and then the other.
    pub fn merging(&self, dtypes: &[DType]) -> Result<Formula> {
        let mut formula = Formula::default();
        let inputs = dtypes.iter().chain(dtypes).enumerate().map(|(number, &dtype)| formula.input(number, dtype));
        let inputs: SmallVec<[Value; 6]> = inputs.map(Value::Node).collect();
        formula.program.outputs = self.lower(&mut formula, &inputs)?.into_iter().collect();
        Ok(formula)
    }
}

impl Expr {
    /// `change` of each part of a number, whose dtype is `dtype`. Unlike complex arithmetic with a real number, that
    /// never makes NaN of an infinite part.
    pub(crate) fn by_parts(&self, dtype: DType, change: impl Fn(Expr) -> Expr) -> Expr {
        if dtype.is_complex() { change(self.real()).complex(change(self.imag())) } else { change(self.clone()) }
    }

    /// The greater size of its parts.
    pub(crate) fn largest_part(&self, dtype: DType) -> Expr {
        if dtype.is_complex() { self.real().abs().maximum(self.imag().abs()) } else { self.abs() }
    }

    /// The square of its size.
    pub(crate) fn squared_size(&self, dtype: DType) -> Expr {
        if dtype.is_complex() { self.real().square() + self.imag().square() } else { self.square() }
    }
}
