//! Real expressions, computed on the host.

use smallvec::SmallVec;

use super::expression::{Expr, Kind};
use super::fold::of_reals;
use super::graph::Graph;
use super::op::Op;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};

#[derive(Clone, Debug)]
enum Step {
    Input(usize),
    Constant(f64),
    Call(Op, SmallVec<[usize; 3]>),
}

/// Computes real expressions on the host in float64, for work that is too small to send to a device.
///
/// Comparisons give 0 or 1. Complex numbers, casts to other dtypes and bitwise operations on numbers are errors.
///
/// ```
/// use ndgpu::{Evaluator, Expr};
///
/// let line = Evaluator::new(&Expr::parse_all("a * x + 1, x > 1")?, &["x", "a"])?;
/// assert_eq!(line.run(&[&[1.0, 2.0], &[10.0]])?, [[11.0, 21.0], [0.0, 1.0]]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Evaluator {
    steps: Vec<Step>,
    outputs: Vec<usize>,
    inputs: usize,
}

impl Evaluator {
    /// Prepares `outputs`, whose variables must be among `variables`.
    pub fn new(outputs: &[Expr], variables: &[impl AsRef<str>]) -> Result<Self> {
        let graph = Graph::new(outputs);
        let (mut steps, mut truths) = (Vec::new(), Vec::<bool>::new());
        for vertex in &graph.vertices {
            let are_truths: SmallVec<[bool; 3]> = vertex.operands.iter().map(|&operand| truths[operand]).collect();
            let call = |op: Op| Step::Call(op, vertex.operands.clone());
            let planned = match *vertex.kind() {
                Kind::Variable(ref variable) => {
                    let place = variables.iter().position(|name| name.as_ref() == variable.to_string());
                    let place = place.ok_or_else(|| error!(Value, "`{variable}` has no value"));
                    place.map(|place| (Step::Input(place), false))
                }
                Kind::Constant(constant) => match constant.0 {
                    Scalar::Complex(_) => Err(error!(DType, "only real numbers can be used here")),
                    number => Ok((Step::Constant(number.to_complex().re), matches!(number, Scalar::Bool(_)))),
                },
                Kind::Cast(DType::F64) => Ok((call(Op::Positive), false)),
                Kind::Cast(dtype) => Err(error!(DType, "a cast to {dtype} cannot be used here")),
                Kind::Promote => Ok((call(Op::Positive), !are_truths.contains(&false))),
                Kind::Call(op) => real_form(op, &are_truths).map(|(op, is_truth)| (call(op), is_truth)),
            };
            let (step, is_truth) = planned.map_err(|error| vertex.expr.blame(error))?;
            steps.push(step);
            truths.push(is_truth);
        }
        Ok(Self { steps, outputs: graph.outputs, inputs: variables.len() })
    }

    /// The values of each output. There is an input for each variable, with one value or as many as the others have.
    pub fn run(&self, inputs: &[&[f64]]) -> Result<Vec<Vec<f64>>> {
        ensure!(inputs.len() == self.inputs, Value, "there are {} variables and {} inputs", self.inputs, inputs.len());
        let count = inputs.iter().map(|input| input.len()).find(|&length| length != 1).unwrap_or(1);
        for length in inputs.iter().map(|input| input.len()) {
            ensure!(length == 1 || length == count, Shape, "the inputs have the lengths {count} and {length}");
        }
        let mut values: Vec<Vec<f64>> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            values.push(match step {
                Step::Input(place) => inputs[*place].to_vec(),
                Step::Constant(value) => vec![*value],
                Step::Call(op, operands) => {
                    compute(*op, &operands.iter().map(|&place| &values[place][..]).collect::<SmallVec<[_; 3]>>())
                }
            });
        }
        let spread = |&output: &usize| match values[output][..] {
            [value] => vec![value; count],
            _ => values[output].clone(),
        };
        Ok(self.outputs.iter().map(spread).collect())
    }

    /// Like [`run`](Self::run) at one point, where its vectors would cost more than the arithmetic.
    #[cfg(feature = "fit")]
    pub(crate) fn run_once(&self, inputs: &[f64]) -> SmallVec<[f64; 8]> {
        let mut values: SmallVec<[f64; 32]> = SmallVec::with_capacity(self.steps.len());
        for step in &self.steps {
            values.push(match step {
                Step::Input(place) => inputs[*place],
                Step::Constant(value) => *value,
                Step::Call(op, operands) => {
                    match (op, operands.iter().map(|&at| values[at]).collect::<SmallVec<[_; 3]>>().as_slice()) {
                        (Op::Positive, &[a]) => a,
                        (Op::Negative, &[a]) => -a,
                        (Op::Exp, &[a]) => a.exp(),
                        (Op::Add, &[a, b]) => a + b,
                        (Op::Subtract, &[a, b]) => a - b,
                        (Op::Multiply, &[a, b]) => a * b,
                        (Op::Divide, &[a, b]) => a / b,
                        (_, operands) => compute(*op, &operands.chunks(1).collect::<SmallVec<[_; 3]>>())[0],
                    }
                }
            });
        }
        self.outputs.iter().map(|&output| values[output]).collect()
    }
}

/// The operation that does this one's work on floats, and whether it gives truth values.
fn real_form(op: Op, are_truths: &[bool]) -> Result<(Op, bool)> {
    let of_truths = !are_truths[usize::from(op == Op::Where)..].contains(&false);
    Ok(match op.accurate() {
        Op::BitwiseAnd if of_truths => (Op::LogicalAnd, true),
        Op::BitwiseOr if of_truths => (Op::LogicalOr, true),
        Op::BitwiseXor if of_truths => (Op::LogicalXor, true),
        Op::BitwiseInvert if of_truths => (Op::LogicalNot, true),
        op @ (Op::LogicalAnd | Op::LogicalOr | Op::LogicalXor | Op::LogicalNot) => (op, true),
        op @ (Op::Where | Op::Clip | Op::Multiply | Op::Maximum | Op::Minimum) => (op, of_truths),
        // NumPy and Python disagree on True + True.
        op if of_truths && !op.gives_truth() => {
            return Err(error!(DType, "{op} of truth values cannot be used here; multiply one by 1.0"));
        }
        op if op != Op::Complex && of_reals(op, 1.0, 1.0).is_some() => (op, op.gives_truth()),
        op => return Err(error!(DType, "{op} cannot be used here, where all numbers are real floats")),
    })
}

fn pairwise(a: &[f64], b: &[f64], function: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    match (a, b) {
        (&[a], b) => b.iter().map(|&b| function(a, b)).collect(),
        (a, &[b]) => a.iter().map(|&a| function(a, b)).collect(),
        (a, b) => a.iter().zip(b).map(|(&a, &b)| function(a, b)).collect(),
    }
}

fn compute(op: Op, operands: &[&[f64]]) -> Vec<f64> {
    let (a, b) = (operands[0], operands[1.min(operands.len() - 1)]);
    let logical = |rule: fn(bool, bool) -> bool| pairwise(a, b, |a, b| rule(a != 0.0, b != 0.0).into());
    match op {
        Op::Positive => a.to_vec(),
        Op::Negative => a.iter().map(|a| -a).collect(),
        Op::Exp => a.iter().map(|a| a.exp()).collect(),
        Op::Add => pairwise(a, b, |a, b| a + b),
        Op::Subtract => pairwise(a, b, |a, b| a - b),
        Op::Multiply | Op::Square => pairwise(a, b, |a, b| a * b),
        Op::Divide => pairwise(a, b, |a, b| a / b),
        Op::LogicalAnd => logical(|a, b| a & b),
        Op::LogicalOr => logical(|a, b| a | b),
        Op::LogicalXor => logical(|a, b| a ^ b),
        Op::LogicalNot => logical(|a, _| !a),
        Op::Clip => compute(Op::Minimum, &[&compute(Op::Maximum, &[a, b]), operands[2]]),
        Op::Where => {
            let at = |values: &[f64], place: usize| values[place.min(values.len() - 1)];
            let count = operands.iter().map(|operand| operand.len()).find(|&length| length != 1).unwrap_or(1);
            (0..count).map(|place| at(if at(a, place) != 0.0 { b } else { operands[2] }, place)).collect()
        }
        _ => pairwise(a, b, |a, b| of_reals(op, a, b).map_or(f64::NAN, |result| result.to_complex().re)),
    }
}
