//! Elementwise kernels from expressions.

use std::fmt;

use super::Arguments;
use super::bound::{Bound, Call};
use crate::array::{Array, Input, Operand, elementwise, ensure_separate_targets, store_several};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::{Cost, Expr, Graph, Value};
use crate::layout::{Tuple, memory_order};

const NAME: &str = "elementwise kernel";

/// Computes expressions for each element of its broadcast arguments.
///
/// It is compiled when it first meets each combination of dtypes and layouts, on any device. Numbers are run-time
/// parameters, so changing one compiles nothing. What is too large for one kernel runs as several.
///
/// ```
/// use ndgpu::{ElementwiseKernel, args};
///
/// let x = ndgpu::default_device()?.array(&[1.0f32, 2.0, 3.0], &[3])?;
/// let kernel = ElementwiseKernel::parse("d = x - centre; d * d, d > 0")?;
/// let results = kernel.run(args![x = &x, centre = 2])?;
/// assert_eq!(results[0].to_vec::<f32>()?, [1.0, 0.0, 1.0]);
/// assert_eq!(results[1].to_vec::<bool>()?, [false, false, true]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// - [`Value`](crate::ErrorKind::Value) for malformed text, a variable without an argument, or the wrong number of
///   outputs.
/// - [`Shape`](crate::ErrorKind::Shape) if the arguments don't broadcast, or the outputs differ in shape.
///
/// - [`DType`](crate::ErrorKind::DType) if an operation doesn't take its operands' dtypes.
#[derive(Clone)]
pub struct ElementwiseKernel {
    outputs: Vec<Expr>,
    graph: Graph,
}

impl ElementwiseKernel {
    /// A kernel with one output for each expression.
    pub fn new(outputs: impl IntoIterator<Item = Expr>) -> Result<Self> {
        let outputs: Vec<_> = outputs.into_iter().collect();
        ensure!(!outputs.is_empty(), Value, "{NAME}: there must be at least one expression");
        Ok(Self { graph: Graph::new(&outputs), outputs })
    }

    /// A kernel from the text that [`Expr::parse_all`] reads.
    pub fn parse(text: &str) -> Result<Self> {
        Self::new(Expr::parse_all(text).map_err(|error| error.during(NAME))?)
    }

    /// Gives a new array for each output. Every array among the arguments counts for the shape, even an unused one.
    pub fn run(&self, arguments: &[(&str, Operand)]) -> Result<Vec<Array>> {
        let results = Call::new(arguments, None).and_then(|call| compute(&call, &self.outputs, &self.graph));
        results.map_err(|error| error.during(NAME))
    }

    /// Stores the outputs in existing arrays of one shape: NumPy's `out=`. They may overlap the arguments but not
    /// each other, and no cast to them may lower the kind.
    pub fn run_into(&self, arguments: &[(&str, Operand)], out: &[&Array]) -> Result<()> {
        self.store(arguments, out).map_err(|error| error.during(NAME))
    }

    fn store(&self, arguments: Arguments, out: &[&Array]) -> Result<()> {
        let count = self.outputs.len();
        ensure!(out.len() == count, Value, "the number of outputs is {count}, but `out` has {}", out.len());
        for target in out {
            let (first, other) = (out[0].shape(), target.shape());
            ensure!(first == other, Shape, "the outputs have the shapes {} and {}", Tuple(first), Tuple(other));
        }
        ensure_separate_targets(out)?;
        let call = Call::new(arguments, Some(out[0]))?;
        if let Some(bound) = call.bind(&self.graph)?.filter(|bound| bound.fits(Cost::default(), &call.device)) {
            return store(&bound, out);
        }
        // Each result keeps the values that the arguments have now, whatever is stored before it.
        let converted = |(result, target): (Value<Array>, &&Array)| {
            call.defer(&[result], &|formula, values| formula.convert_for(values[0], target.dtype()))
        };
        let results: Vec<_> =
            call.in_stages(&self.graph)?.into_iter().zip(out).map(converted).collect::<Result<_>>()?;
        out.iter().zip(results).try_for_each(|(target, result)| target.assign(result))
    }
}

impl fmt::Debug for ElementwiseKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ElementwiseKernel").field(&self.outputs).finish()
    }
}

fn compute(call: &Call, outputs: &[Expr], graph: &Graph) -> Result<Vec<Array>> {
    let Some(bound) = call.bind(graph)?.filter(|bound| bound.fits(Cost::default(), &call.device)) else {
        return call.in_stages(graph)?.into_iter().map(|result| call.spread(result)).collect();
    };
    if let [_] = outputs {
        // A lone result is deferred, so that it can fuse with what consumes it.
        let result = elementwise(&call.device, &mut bound.inputs.clone(), None, &|formula, values| {
            let results = bound.lower(formula, values)?;
            formula.convert(results[0], bound.dtypes[0])
        });
        return Ok(vec![result?]);
    }
    let layouts: Vec<_> = bound.inputs.iter().filter_map(Input::layout).collect();
    let axes = memory_order(call.shape.len(), &layouts);
    let allocate = |&dtype: &DType| Array::unwritten_along(&call.device, dtype, &call.shape, &axes);
    let results: Vec<_> = bound.dtypes.iter().map(allocate).collect::<Result<_>>()?;
    store(&bound, &results.iter().collect::<Vec<_>>())?;
    Ok(results)
}

fn store(bound: &Bound, targets: &[&Array]) -> Result<()> {
    store_several(targets, &bound.inputs, &|formula, values| {
        let results = bound.lower(formula, values)?;
        results.into_iter().zip(targets).map(|(result, target)| formula.convert_for(result, target.dtype())).collect()
    })
}
