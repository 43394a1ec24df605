//! An expression that is computed over boxes.

use super::span::Span;
use crate::{Expr, Op};

#[derive(Clone, Copy)]
pub enum Step {
    Input(usize),
    Constant(f64),
    /// Unused operands repeat the first.
    Call(Op, [usize; 3]),
}

/// Steps that each follow their operands. The last is the result.
pub struct Program {
    pub steps: Vec<Step>,
}

impl Program {
    /// `names` has all the variables of `expr`, in the order of the inputs.
    pub fn new(expr: &Expr, names: &[String]) -> Self {
        let (mut steps, mut indices) = (Vec::new(), Vec::<usize>::new());
        for part in expr.subexpressions() {
            let operand = |number: usize| indices[*part.operands.get(number).unwrap_or(&part.operands[0])];
            let step = match (part.op, part.expr.as_constant()) {
                (None, Some(number)) => Step::Constant(number.to_complex().re),
                (None, None) => {
                    let name = part.expr.variables().remove(0);
                    Step::Input(names.iter().position(|known| *known == name).expect("every variable is named"))
                }
                // As a square it is known not to be negative.
                (Some(Op::Multiply), _) if operand(0) == operand(1) => Step::Call(Op::Square, [operand(0); 3]),
                (Some(Op::Pow), _) if matches!(steps[operand(1)], Step::Constant(2.0)) => {
                    Step::Call(Op::Square, [operand(0); 3])
                }
                (Some(Op::Divide), _) => {
                    steps.push(Step::Call(Op::Reciprocal, [operand(1); 3]));
                    Step::Call(Op::Multiply, [operand(0), steps.len() - 1, operand(0)])
                }
                (Some(op), _) => Step::Call(op, [operand(0), operand(1), operand(2)]),
            };
            indices.push(steps.len());
            steps.push(step);
        }
        Self { steps }
    }

    pub fn reads(&self, input: usize) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Input(index) if *index == input))
    }

    /// The span of every step.
    pub fn trace(&self, inputs: &[Span]) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            spans.push(match *step {
                Step::Input(index) => inputs[index],
                Step::Constant(value) => Span::point(value),
                Step::Call(op, [a, b, c]) => Span::apply(op, [spans[a], spans[b], spans[c]]),
            });
        }
        spans
    }

    pub fn over(&self, inputs: &[Span]) -> Span {
        self.trace(inputs)[self.steps.len() - 1]
    }
}

/// The inputs, with one of them replaced.
pub fn with(inputs: &[Span], index: usize, span: Span) -> Vec<Span> {
    let mut inputs = inputs.to_vec();
    inputs[index] = span;
    inputs
}
