//! Prints a program as a WGSL function, and a formula as a line of text.

use std::fmt;

use super::Formula;
use super::program::{Node, NodeId, Program, Step};
use crate::dtype::{Bits, DType, Scalar};
use crate::wgsl::list;

/// The shader library's alias for values of this dtype.
pub(crate) fn value_type(dtype: DType) -> String {
    if dtype == DType::Bool { "Bool".into() } else { dtype.suffix().to_ascii_uppercase() }
}

/// A WGSL expression for the value with these bits.
pub(crate) fn literal(dtype: DType, bits: Bits) -> String {
    let words = |count: usize| list(&bits[..count], |word| format!("{word:#x}u"));
    match (dtype, dtype.itemsize()) {
        (DType::Bool, _) => (bits[0] != 0).to_string(),
        (_, ..=4) => format!("from_bits_{}({})", dtype.suffix(), words(1)),
        (_, size) => format!("from_bits_{}(vec{}u({}))", dtype.suffix(), size / 4, words(size / 4)),
    }
}

impl Program {
    /// A function `name(x0, x1, ...)` of inputs with these dtypes, whose result has the fields `y0, y1, ...` and
    /// the type `result`. Scalars come from `scalar0()` and so on, numbered from `first_scalar`, and
    /// loads from `table0(position)`.
    pub fn to_wgsl(&self, name: &str, inputs: &[DType], result: &str, first_scalar: u32) -> String {
        let value = |node: NodeId| match self.nodes[node as usize].step {
            Step::Input(number) => format!("x{number}"),
            _ => format!("v{node}"),
        };
        let values = |nodes: &[NodeId]| list(nodes, |&node| value(node));
        let parameters: Vec<_> =
            inputs.iter().enumerate().map(|(number, &dtype)| format!("x{number}: {}", value_type(dtype))).collect();

        let mut text = format!("fn {name}({}) -> {result} {{\n", parameters.join(", "));
        for (id, node) in self.nodes.iter().enumerate() {
            let expression = match node.step {
                Step::Input(_) => continue,
                Step::Scalar(number) => format!("scalar{}()", first_scalar + number),
                Step::Constant(bits) => literal(node.dtype, bits),
                Step::Cast(from) => {
                    format!("cast_{}_to_{}({})", self.dtype(from).suffix(), node.dtype.suffix(), value(from))
                }
                Step::Call(op, operands) => {
                    // `complex` is named after what it makes, and the others after what they take.
                    let named_after =
                        if node.dtype.is_complex() { node.dtype } else { self.dtype(operands[op.arity() - 1]) };
                    format!("{op}_{}({})", named_after.suffix(), values(&operands[..op.arity()]))
                }
                Step::Routine { routine, .. } => {
                    let operands = node.step.operands();
                    format!(
                        "{}_{}({})",
                        routine.name,
                        self.dtype(operands[operands.len() - 1]).suffix(),
                        values(&operands)
                    )
                }
                Step::GradualSum(terms) => format!("gradual_add_{}({})", node.dtype.suffix(), values(&terms)),
                Step::Load { table, position } => format!("table{table}({})", value(position)),
                Step::Require { value: passed, condition, fault } => {
                    text += &format!("if !{} {{ raise_fault({fault}u); }}\n", value(condition));
                    value(passed)
                }
            };
            text += &format!("let v{id} = {expression};\n");
        }
        text + &format!("return {result}({});\n}}\n\n", values(&self.outputs))
    }

    /// The struct that holds the outputs.
    pub fn result_struct(&self, name: &str) -> String {
        let field = |(number, dtype)| format!("y{number}: {}", value_type(dtype));
        format!("struct {name} {{ {} }}\n\n", list(self.output_dtypes().enumerate(), field))
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Program { nodes, outputs } = &self.program;
        let number = |dtype: DType, bits: Bits| Scalar::from_bits(dtype, bits).to_string();
        let value = |&id: &NodeId| match nodes[id as usize] {
            Node { step: Step::Input(input), .. } => format!("x{input}"),
            Node { step: Step::Scalar(scalar), dtype } => number(dtype, self.scalars[scalar as usize].bits),
            Node { step: Step::Constant(bits), dtype } => number(dtype, bits),
            _ => format!("v{id}"),
        };
        for (id, node) in nodes.iter().enumerate() {
            let name = match node.step {
                Step::Input(_) | Step::Scalar(_) | Step::Constant(_) => continue,
                Step::Cast(_) => node.dtype.name(),
                Step::Call(op, _) => op.name(),
                Step::Routine { routine, .. } => routine.name,
                Step::GradualSum(_) => "add",
                Step::Load { table, .. } => &format!("table{table}"),
                Step::Require { .. } => "require",
            };
            write!(f, "v{id} = {name}({}); ", list(&node.step.operands(), value))?;
        }
        f.write_str(&list(outputs, value))
    }
}
