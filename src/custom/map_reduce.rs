//! Kernels that compute expressions and fold them in the same pass.

use std::fmt;

use num_complex::Complex64;

use super::bound::{Bound, Call, is_affordable};
use super::{Arguments, find_argument};
use crate::array::{Array, Operand, reduce, reduce_product, reduce_stacked};
use crate::dtype::{DType, DTypeKind, Scalar};
use crate::error::{ErrorKind, Result, ensure, error};
use crate::expr::{Cost, Expr, Formula, Graph, Op, Value};
use crate::kernel::reduce::accumulator_room;
use crate::layout::{Axes, MAX_RANK};
use crate::work::Combiner;

const NAME: &str = "map-reduce kernel";
/// About how often a kernel merges for each element that it computes, when its invocations take the fewest.
const MERGES_PER_ELEMENT: usize = 6;

/// How a [`MapReduceKernel`] merges two partial results. Elements are merged as a tree, the same on every run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Combine {
    /// Adds. By default integers and bool accumulate in 64 bits, and float16 in float32.
    Sum,
    /// Multiplies, with the accumulators of `Sum`.
    Product,
    /// Keeps the greatest, or a NaN. It is an error over no elements.
    Max,
    /// Keeps the least, or a NaN. It is an error over no elements.
    Min,
    /// Whether any is nonzero.
    Any,
    /// Whether all are nonzero.
    All,
    /// An expression of `a` and `b`, with its identity, for each output by itself. It must be associative and
    /// commutative. Its other variables are parameters.
    Each(Expr, Scalar),
    /// Like `Each`, with an expression and an identity for each output. They read `a0`, `a1`, ... and `b0`, `b1`, ....
    Joint(Vec<(Expr, Scalar)>),
}

impl Combine {
    fn default_accumulator(&self, dtype: DType) -> DType {
        match (self, dtype.kind()) {
            (Self::Any | Self::All, _) => DType::Bool,
            (Self::Sum | Self::Product, DTypeKind::Bool | DTypeKind::Signed) => DType::I64,
            (Self::Sum | Self::Product, DTypeKind::Unsigned) => DType::U64,
            (Self::Sum | Self::Product, _) => dtype.promote(DType::F32),
            _ => dtype,
        }
    }

    /// The expression and the identity for one accumulator.
    fn rule(&self, number: usize, dtype: DType) -> (Expr, Scalar) {
        let extreme = |greatest: bool| -> Scalar {
            let infinity = if greatest { f64::INFINITY } else { f64::NEG_INFINITY };
            match dtype.integer_range() {
                _ if dtype == DType::Bool => greatest.into(),
                Some((low, high)) => Scalar::Int(if greatest { high } else { low }),
                None if dtype.is_complex() => Complex64::new(infinity, infinity).into(),
                None => infinity.into(),
            }
        };
        let (a, b) = (Expr::variable("a"), Expr::variable("b"));
        match self {
            Self::Sum => (a + b, 0.into()),
            Self::Product => (a * b, 1.into()),
            Self::Max => (a.maximum(b), extreme(false)),
            Self::Min => (a.minimum(b), extreme(true)),
            Self::Any => (a.logical_or(b), false.into()),
            Self::All => (a.logical_and(b), true.into()),
            Self::Each(expr, identity) => (expr.clone(), *identity),
            Self::Joint(rules) => rules[number].clone(),
        }
    }

    fn combiner(&self, dtypes: &[DType], arguments: Arguments) -> Result<Combiner> {
        let count = dtypes.len();
        let mut combiner = Combiner { formula: Formula::default(), identities: Default::default() };
        for (number, &dtype) in dtypes.iter().enumerate() {
            let (expr, identity) = self.rule(number, dtype);
            let merged = Graph::new([&expr]).lower(&mut combiner.formula, |formula, variable| {
                let name = &*variable.name;
                let side = name.get(..1).and_then(|letter| "ab".find(letter));
                let field = match self {
                    Self::Joint(_) => name.get(1..).and_then(|digits| digits.parse().ok()).filter(|&n| n < count),
                    _ => (name.len() == 1).then_some(number),
                };
                if let Some((side, field)) = side.zip(field) {
                    return Ok(formula.input(side * count + field, dtypes[field]).into());
                }
                match arguments[find_argument(arguments, name)?].1 {
                    Operand::Scalar(value) => Ok(Value::Scalar(value)),
                    Operand::Array(_) => Err(error!(Value, "`{name}` is an array, but only numbers can be used here")),
                }
            })?;
            let merged = combiner.formula.convert_for(merged[0], dtype)?;
            combiner.formula.program.outputs.push(merged);
            combiner.identities.push(identity.to_bits(dtype).map_err(|error| error.during("the identity"))?);
        }
        let may_fault = combiner.formula.program.may_fault();
        ensure!(!may_fault, Value, "{} of signed integers needs a constant exponent here", Op::Pow);
        Ok(combiner)
    }
}

/// A kernel's results.
enum Totals {
    Each(Vec<Array>),
    /// Along the first axis of one array.
    Stacked(Array),
}

impl Totals {
    fn each(self) -> Result<Vec<Array>> {
        match self {
            Self::Each(totals) => Ok(totals),
            Self::Stacked(stack) => stack.unstack(0),
        }
    }
}

/// Computes expressions for each element of its broadcast arguments and folds them, storing nothing in between.
///
/// It is compiled and cached as an [`ElementwiseKernel`](super::ElementwiseKernel) is.
///
/// ```
/// use ndgpu::{Combine, DType, MapReduceKernel, args};
///
/// let x = ndgpu::default_device()?.array(&[1.0f32, 2.0, 6.0], &[3])?;
/// let moments = MapReduceKernel::parse("d = x - mean; d, d**2", Combine::Sum)?.accumulator(DType::F64);
/// let totals = moments.run(args![x = &x, mean = 3.0], ..)?;
/// assert_eq!((totals[0].item::<f64>()?, totals[1].item::<f64>()?), (0.0, 14.0));
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// It returns what an [`ElementwiseKernel`](super::ElementwiseKernel) does, and also:
///
/// - [`Axis`](crate::ErrorKind::Axis) for an axis that is out of range;
/// - [`Value`](crate::ErrorKind::Value) for the greatest or least of no elements;
///
/// - [`Limit`](crate::ErrorKind::Limit) if the outputs of a [`Combine::Joint`] don't fit one pass.
#[derive(Clone)]
pub struct MapReduceKernel {
    outputs: Vec<Expr>,
    graph: Graph,
    combine: Combine,
    accumulator: Option<DType>,
}

impl MapReduceKernel {
    /// A kernel with one result for each expression.
    pub fn new(outputs: impl IntoIterator<Item = Expr>, combine: Combine) -> Result<Self> {
        let outputs: Vec<_> = outputs.into_iter().collect();
        let count = outputs.len();
        ensure!(count > 0, Value, "{NAME}: there must be at least one expression");
        if let Combine::Joint(rules) = &combine {
            ensure!(rules.len() == count, Value, "{NAME}: {count} outputs need as many rules, not {}", rules.len());
        }
        Ok(Self { graph: Graph::new(&outputs), outputs, combine, accumulator: None })
    }

    /// A kernel from the text that [`Expr::parse_all`] reads.
    pub fn parse(text: &str, combine: Combine) -> Result<Self> {
        Self::new(Expr::parse_all(text).map_err(|error| error.during(NAME))?, combine)
    }

    /// Casts each element's values to `dtype` before they are merged, and gives results of that dtype.
    #[must_use]
    pub fn accumulator(self, dtype: DType) -> Self {
        Self { accumulator: Some(dtype), ..self }
    }

    /// Folds along `axes` of the arguments' broadcast shape, and gives an array for each output.
    pub fn run(&self, arguments: &[(&str, Operand)], axes: impl Into<Axes>) -> Result<Vec<Array>> {
        self.totals(arguments, axes.into())?.each()
    }

    /// Like [`run`](Self::run), with the outputs along the first axis of one array, so that one readback gets them all.
    pub fn run_stacked(&self, arguments: &[(&str, Operand)], axes: impl Into<Axes>) -> Result<Array> {
        match self.totals(arguments, axes.into())? {
            Totals::Each(totals) => crate::stack(&totals.iter().collect::<Vec<_>>(), 0),
            Totals::Stacked(stack) => Ok(stack),
        }
    }

    fn totals(&self, arguments: Arguments, axes: Axes) -> Result<Totals> {
        let run = |call: Call, axes: Axes| {
            let is_empty = axes.resolve(call.shape.len())?.iter().any(|&axis| call.shape[axis] == 0);
            let has_identity = !matches!(self.combine, Combine::Max | Combine::Min);
            ensure!(has_identity || !is_empty, Value, "there are no elements, and so no greatest or least");
            self.fold(&call, &axes, &self.outputs, &self.graph)
        };
        Call::new(arguments, None).and_then(|call| run(call, axes)).map_err(|error| error.during(NAME))
    }

    /// Tries one kernel, then a kernel for each half of the outputs, and last computes the expressions beforehand.
    fn fold(&self, call: &Call, axes: &Axes, outputs: &[Expr], graph: &Graph) -> Result<Totals> {
        let bound = call.bind(graph)?;
        if let Some(bound) = &bound
            && let Some(results) = self.fold_at_once(call, axes, bound)?
        {
            return Ok(results);
        }
        if outputs.len() > 1 && !matches!(self.combine, Combine::Joint(_)) {
            let (first, second) = outputs.split_at(outputs.len() / 2);
            let [first, second] = [first, second].map(|half| self.fold(call, axes, half, &Graph::new(half)));
            return Ok(Totals::Each([first?.each()?, second?.each()?].concat()));
        }
        // No variable of the user's combine expression can have a name with a space.
        let names: Vec<_> = (0..outputs.len()).map(|number| format!("output {number}")).collect();
        let mut arguments = call.arguments.to_vec();
        for (name, result) in names.iter().zip(call.in_stages(graph)?) {
            arguments.push((name, call.spread(result)?.into()));
        }
        let staged = Call::new(&arguments, None)?;
        let graph = Graph::new(&names.iter().map(|name| Expr::variable(name)).collect::<Vec<_>>());
        let results = staged.bind(&graph)?.map(|bound| self.fold_at_once(&staged, axes, &bound)).transpose()?;
        results.flatten().ok_or_else(|| {
            let (count, most) = (outputs.len(), call.device.limits().max_bindings / 2);
            error!(
                Limit,
                "the combine step for {count} outputs is too large for one kernel: this device merges at most {most} \
                 of unlike dtypes together, in {} bytes, by short expressions",
                accumulator_room(&call.device)
            )
        })
    }

    /// A product of floats takes two accumulators, and so a kernel of its own. `None` if one kernel can't do it.
    fn multiply(&self, call: &Call, axes: &Axes, bound: &Bound, dtypes: &[DType]) -> Result<Option<Totals>> {
        let (&[dtype], &[mapped]) = (dtypes, &bound.dtypes[..]) else { return Ok(None) };
        if !bound.fits_with(2, Cost::default(), &call.device) {
            return Ok(None);
        }
        let working = dtype.promote(DType::F32);
        let product = reduce_product(&mut bound.inputs.clone(), axes, working, &|formula, values| {
            let factor = bound.lower(formula, values)?[0];
            let factor = formula.convert(factor, dtype)?;
            formula.convert(factor, working)
        })?;
        let result = self.accumulator.unwrap_or(mapped);
        Ok(Some(Totals::Each(vec![if result == working { product } else { product.astype(result)? }])))
    }

    /// `None` if one kernel can't do it.
    fn fold_at_once(&self, call: &Call, axes: &Axes, bound: &Bound) -> Result<Option<Totals>> {
        let device = &call.device;
        let accumulator = |&dtype: &DType| self.accumulator.unwrap_or(self.combine.default_accumulator(dtype));
        let dtypes: Vec<_> = bound.dtypes.iter().map(accumulator).collect();
        if matches!(self.combine, Combine::Product) && dtypes.iter().any(|dtype| dtype.is_inexact()) {
            return self.multiply(call, axes, bound, &dtypes);
        }
        let widest = dtypes.iter().map(|dtype| dtype.itemsize()).fold(4, usize::max);
        if widest * dtypes.len() > accumulator_room(device) {
            return Ok(None);
        }
        let combiner = self.combine.combiner(&dtypes, call.arguments).map_err(|error| error.during("combine"))?;
        let merge = combiner.formula.program.cost(device.has_native_f64());
        let merges = Cost { iterations: MERGES_PER_ELEMENT * merge.iterations, ..merge };
        if !is_affordable(merges, combiner.formula.scalars.len()) {
            return Ok(None);
        }
        let build = |formula: &mut Formula, values: &[Value]| {
            let results = bound.lower(formula, values)?;
            results.into_iter().zip(&dtypes).map(|(result, &dtype)| formula.convert(result, dtype)).collect()
        };
        let narrows = |mapped: DType, total: DType| (self.accumulator, mapped, total) == (None, DType::F16, DType::F32);
        let are_alike = bound.dtypes.iter().zip(&dtypes).all(|(&a, &b)| b == dtypes[0] && !narrows(a, b));
        if are_alike && dtypes.len() > 1 && call.shape.len() < MAX_RANK && bound.fits_with(1, merges, device) {
            match reduce_stacked(&mut bound.inputs.clone(), axes, &combiner, &build) {
                Err(error) if error.kind() == ErrorKind::Limit => {}
                stack => return Ok(Some(Totals::Stacked(stack?))),
            }
        }
        // Later passes read and write every accumulator.
        if 2 * dtypes.len() > device.limits().max_bindings as usize || !bound.fits(merges, device) {
            return Ok(None);
        }
        let totals = reduce(&mut bound.inputs.clone(), axes, &combiner, &build)?;
        let finish = |(total, &mapped): (Array, &DType)| {
            if narrows(mapped, total.dtype()) { total.astype(DType::F16) } else { Ok(total) }
        };
        Ok(Some(Totals::Each(totals.into_iter().zip(&bound.dtypes).map(finish).collect::<Result<_>>()?)))
    }
}

impl fmt::Debug for MapReduceKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MapReduceKernel").field(&self.outputs).field(&self.combine).finish()
    }
}
