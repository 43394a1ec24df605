//! Einstein summation.

mod pair;
mod parse;
mod plan;

pub use plan::{Plan, PlanKind, compile_plan};

use crate::array::Array;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use pair::{Labelled, Sizes, contract};
use parse::Subscripts;

/// NumPy's `einsum`, for one or two operands.
///
/// ```
/// let device = ndgpu::default_device()?;
/// let a = device.array(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
/// assert_eq!(ndgpu::einsum("ik,kj->ij", &[&a, &a])?.to_vec::<f32>()?, [7.0, 10.0, 15.0, 22.0]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn einsum(subscripts: &str, operands: &[&Array]) -> Result<Array> {
    evaluate(subscripts, operands).map_err(|error| error.during("einsum"))
}

fn evaluate(text: &str, operands: &[&Array]) -> Result<Array> {
    let ranks: Vec<_> = operands.iter().map(|operand| operand.ndim()).collect();
    let subscripts = Subscripts::parse(text, &ranks)?;
    ensure!(operands.len() <= 2, Value, "takes one or two operands, not {}; contract them in pairs", operands.len());
    let dtype = DType::common(&operands.iter().map(|operand| operand.dtype()).collect::<Vec<_>>());

    let mut sizes = Sizes::broadcasting();
    let mut inputs = Vec::new();
    for (number, (&operand, labels)) in operands.iter().zip(&subscripts.inputs).enumerate() {
        sizes.learn(&format!("operand {number}"), labels, operand.shape())?;
        let array = if operand.dtype() == dtype { operand.clone() } else { operand.astype(dtype)? };
        inputs.push(Labelled { array, labels });
    }
    let device = operands[0].device();
    if inputs.len() == 1 {
        inputs.push(Labelled { array: device.fill(&[], 1.into(), dtype)?, labels: &[] });
    }
    let output = device.fill(&sizes.shape(&subscripts.output), 0.into(), dtype)?;
    let labelled_output = Labelled { array: output.clone(), labels: &subscripts.output };
    contract((0.into(), &labelled_output), (1.into(), &inputs[0], &inputs[1]), &sizes)?;
    Ok(output)
}
