//! Shortens a formula: drops what its outputs don't need, and does on the host what needs no device.

use super::fold::fold;
use super::program::{NodeId, Step};
use super::{Formula, Op, RunScalar, find_or_push};
use crate::dtype::{DType, Scalar};

/// What is left of a formula that was pruned.
#[derive(Default)]
pub(crate) struct Kept {
    /// For each former node, its new number.
    pub nodes: Vec<Option<NodeId>>,
    /// The former number of each input, and of each table.
    pub inputs: Vec<u32>,
    pub tables: Vec<u32>,
}

impl Formula {
    /// Only what the outputs need. It must have no faults.
    pub fn pruned(&self) -> (Formula, Kept) {
        let nodes = &self.program.nodes;
        let mut is_needed = vec![false; nodes.len()];
        self.program.outputs.iter().for_each(|&output| is_needed[output as usize] = true);
        for (number, node) in nodes.iter().enumerate().rev() {
            if is_needed[number] {
                node.step.operands().iter().for_each(|&operand| is_needed[operand as usize] = true);
            }
        }
        let renumber = |numbers: &mut Vec<u32>, number: u32| find_or_push(numbers, &number, |&known| known == number);
        let (mut formula, mut kept) = (Formula::default(), Kept::default());
        for (node, is_needed) in nodes.iter().zip(is_needed) {
            let copy = is_needed.then(|| {
                let step = match node.step.with_operands(|operand| kept.nodes[operand as usize].unwrap_or_default()) {
                    Step::Scalar(number) => return formula.scalar(self.scalars[number as usize]),
                    Step::Input(number) => Step::Input(renumber(&mut kept.inputs, number)),
                    Step::Load { table, position } => Step::Load { table: renumber(&mut kept.tables, table), position },
                    step => step,
                };
                formula.program.push(node.dtype, step)
            });
            kept.nodes.push(copy);
        }
        formula.program.outputs = self.program.outputs.iter().filter_map(|&it| kept.nodes[it as usize]).collect();
        (formula, kept)
    }

    /// Its value, if it is one number that the host knows.
    pub fn as_number(&self) -> Option<Scalar> {
        let ([node], [scalar]) = (&self.program.nodes[..], &self.scalars[..]) else { return None };
        Some(Scalar::from_bits(node.dtype, scalar.bits))
    }

    /// Becomes one number, if it is float64 arithmetic on numbers that the host knows.
    pub fn fold_numbers(&mut self) {
        if let (&[output], Some(values)) = (&self.program.outputs[..], self.host_values())
            && let Ok(number) = RunScalar::new(values[output as usize], self.dtype(output))
        {
            *self = Formula::default();
            let node = self.scalar(number);
            self.program.outputs.push(node);
        }
    }

    fn host_values(&self) -> Option<Vec<Scalar>> {
        use Op::*;
        let mut values: Vec<Scalar> = Vec::new();
        for node in &self.program.nodes {
            let are_doubles = node.step.operands().iter().all(|&operand| self.dtype(operand) == DType::F64);
            values.push(match node.step {
                Step::Scalar(scalar) => Scalar::from_bits(node.dtype, self.scalars[scalar as usize].bits),
                Step::Constant(bits) => Scalar::from_bits(node.dtype, bits),
                // Those for which the host's library has NumPy's special cases.
                Step::Call(
                    op @ (Add | Subtract | Multiply | Divide | Negative | Abs | Square | Pow | Sqrt | Cbrt | Hypot
                    | Exp | Exp2 | Expm1 | Log | Log2 | Log10 | Log1p | Sin | Cos | Tan | Asin | Acos | Atan
                    | Atan2 | Sinh | Cosh | Tanh | Floor | Ceil | Trunc | Equal | NotEqual | Less | LessEqual
                    | Greater | GreaterEqual),
                    operands,
                ) if are_doubles => fold(op, &operands.map(|it| values[it as usize])[..op.arity()]).ok()??,
                _ => return None,
            });
        }
        Some(values)
    }
}
