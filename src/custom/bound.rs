//! Expressions with their arguments, and whether one kernel can compute them.

use smallvec::SmallVec;

use super::{Arguments, find_argument};
use crate::array::{Array, Input, Operand, elementwise};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Cost, Formula, Graph, Operation, Value, Variable};
use crate::layout::Dims;

// Past these a kernel takes many seconds to compile, or its parameters outgrow a uniform buffer.
const MAX_OPERATIONS: usize = 4096;
const MAX_INSTRUCTIONS: usize = 16_000;
const MAX_SCALARS: usize = 512;
/// A reduction's invocation takes at least two elements, and both must stay inside a driver's 65,535 iterations.
const MAX_ITERATIONS: usize = 28_000;

/// One call's arguments.
pub(super) struct Call<'a> {
    pub arguments: Arguments<'a>,
    /// The same in order, with the arrays broadcast.
    pub inputs: Vec<Input>,
    pub shape: Dims,
    pub device: Device,
}

/// Expressions that were tried out with a call's dtypes.
pub(super) struct Bound<'a> {
    graph: &'a Graph,
    /// The arguments that they read, in the order of the graph's variables.
    pub inputs: Vec<Input>,
    /// The dtype of each result.
    pub dtypes: Vec<DType>,
    trial: Formula,
}

impl<'a> Call<'a> {
    /// With a `target`, the arguments are broadcast to its shape rather than against each other.
    pub fn new(arguments: Arguments<'a>, target: Option<&Array>) -> Result<Self> {
        let mut inputs: Vec<Input> = arguments.iter().map(|(_, operand)| operand.clone().into()).collect();
        let (shape, device) = match target {
            Some(target) => {
                Input::relayout(&mut inputs, &|layout| layout.broadcast_to(target.shape()))?;
                (target.shape().into(), target.device().clone())
            }
            None => (Input::broadcast(&mut inputs)?, Input::device(&inputs)?),
        };
        inputs.iter().filter_map(Input::array).try_for_each(|array| device.ensure_same(array.device()))?;
        Ok(Self { arguments, inputs, shape, device })
    }

    /// `None` if the graph is far too large for one kernel.
    pub fn bind<'g>(&self, graph: &'g Graph) -> Result<Option<Bound<'g>>> {
        if graph.size() > MAX_OPERATIONS {
            return Ok(None);
        }
        let (mut trial, mut inputs) = (Formula::default(), Vec::new());
        let results = graph.lower(&mut trial, |formula, variable| {
            let place = find_argument(self.arguments, &variable.name)?;
            inputs.push(self.inputs[place].clone());
            Ok(match &self.arguments[place].1 {
                Operand::Array(array) => formula.input(place, array.dtype()).into(),
                Operand::Scalar(number) => Value::Scalar(*number),
            })
        })?;
        if inputs.iter().all(|input| input.array().is_none()) {
            // Something must carry the call's shape and device.
            inputs.push(self.device.fill(&[], false.into(), DType::Bool)?.broadcast_to(&self.shape)?.into());
        }
        let dtypes = results.into_iter().map(|result| trial.own_dtype(result)).collect();
        Ok(Some(Bound { graph, inputs, dtypes, trial }))
    }

    /// Computes a graph of any size as array operations, which fuse into as many kernels as they need.
    /// A result has only the shape of the arguments that it depends on, and may be one of them.
    pub fn in_stages(&self, graph: &Graph) -> Result<Vec<Value<Array>>> {
        let resolve = |_: &mut (), variable: &Variable| {
            Ok(match &self.arguments[find_argument(self.arguments, &variable.name)?].1 {
                Operand::Array(array) => Value::Node(array.clone()),
                Operand::Scalar(number) => Value::Scalar(*number),
            })
        };
        graph.evaluate(&mut (), resolve, |_, operands, operation| self.defer(operands, operation))
    }

    /// A deferred array of one operation.
    pub fn defer(&self, operands: &[Value<Array>], operation: Operation) -> Result<Array> {
        let input = |operand: &Value<Array>| match operand {
            Value::Node(array) => Input::from(array),
            Value::Scalar(number) | Value::Constant(number) => Input::Scalar(*number),
        };
        let mut inputs: SmallVec<[Input; 3]> = operands.iter().map(input).collect();
        elementwise(&self.device, &mut inputs, None, &|formula, values| {
            let keep_constant = |(operand, &value): (&Value<Array>, &Value)| match operand {
                Value::Constant(number) => Value::Constant(*number),
                _ => value,
            };
            operation(formula, &operands.iter().zip(values).map(keep_constant).collect::<SmallVec<[_; 3]>>())
        })
    }

    /// A result of [`in_stages`](Self::in_stages) as a new array with the call's shape.
    pub fn spread(&self, result: Value<Array>) -> Result<Array> {
        match result {
            Value::Node(array) => array.broadcast_to(&self.shape)?.copy(),
            Value::Scalar(number) | Value::Constant(number) => {
                self.device.fill(&self.shape, number, number.default_dtype())
            }
        }
    }
}

impl Bound<'_> {
    /// Whether one kernel can compute and store the results, along with `extra` work for each element.
    pub fn fits(&self, extra: Cost, device: &Device) -> bool {
        self.fits_with(self.dtypes.len(), extra, device)
    }

    /// Like [`fits`](Self::fits), for a kernel that stores this many outputs.
    pub fn fits_with(&self, outputs: usize, extra: Cost, device: &Device) -> bool {
        let program = &self.trial.program;
        Input::bindings(&self.inputs) + outputs + usize::from(program.may_fault())
            <= device.limits().max_bindings as usize
            && is_affordable(program.cost(device.has_native_f64()) + extra, self.trial.scalars.len())
    }

    /// Adds the expressions to a kernel's formula, in which `values` are those of [`inputs`](Self::inputs).
    pub fn lower(&self, formula: &mut Formula, values: &[Value]) -> Result<Vec<Value>> {
        let mut next = 0;
        self.graph.lower(formula, |_, _| {
            next += 1;
            Ok(values[next - 1])
        })
    }
}

pub(super) fn is_affordable(cost: Cost, scalars: usize) -> bool {
    cost.instructions <= MAX_INSTRUCTIONS && cost.iterations <= MAX_ITERATIONS && scalars <= MAX_SCALARS
}
