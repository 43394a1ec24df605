//! A stencil bound to its arrays.

use parking_lot::RwLock;

use super::describe::{Description, Term};
use crate::array::{Array, Write, apply, is_apart};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};
use crate::expr::{Formula, Op, Value};
use crate::kernel::stencil::{self, Tap};
use crate::layout::{Layout, Tuple};

/// A stencil that is bound to its arrays, and reads them as they are at each run.
#[derive(Debug)]
pub struct Kernel(RwLock<Option<Bound>>);

#[derive(Debug)]
struct Bound {
    /// Each distinct input, narrowed to the centres.
    fields: Vec<Array>,
    taps: Vec<Tap>,
    weights: Vec<Weight>,
    formula: Formula,
    output: Array,
    /// The cells of the output that are written.
    target: Array,
}

/// A factor as a sign and a size, so that -1 costs no multiplication and unsigned data can be subtracted.
#[derive(Debug)]
struct Weight {
    negated: bool,
    /// `None` for 1.
    size: Option<Scalar>,
}

impl Weight {
    fn new(term: &Term, dtype: DType) -> Result<Self> {
        let negated = term.factor.im == 0.0 && term.factor.re < 0.0;
        let size = if negated { -term.factor } else { term.factor };
        let size = if size.im == 0.0 { Scalar::Float(size.re) } else { Scalar::Complex(size) };
        Ok(Self { negated, size: (size != Scalar::Float(1.0)).then(|| size.as_factor_for(dtype)).transpose()? })
    }
}

/// The sum of weighted taps, in any representation of values.
fn weighted_sum<V>(
    terms: impl Iterator<Item = V>,
    weights: &[Weight],
    scalar: impl Fn(Scalar) -> V,
    mut apply: impl FnMut(Op, Vec<V>) -> Result<V>,
) -> Result<V> {
    let mut sum = None;
    for (mut term, weight) in terms.zip(weights) {
        if let Some(size) = weight.size {
            term = apply(Op::Multiply, vec![term, scalar(size)])?;
        }
        sum = Some(match (sum, weight.negated) {
            (None, false) => term,
            (None, true) => apply(Op::Negative, vec![term])?,
            (Some(sum), negated) => apply(if negated { Op::Subtract } else { Op::Add }, vec![sum, term])?,
        });
    }
    sum.ok_or_else(|| error!(Value, "the stencil has no terms"))
}

/// Binds a stencil to an output.
///
/// `output` is one term, whose offset shifts where results go. Cells that no result goes to keep their values.
/// With no `output`, one zeroed array is made, and every run returns it. An output may overlap an input.
pub fn create_kernel(description: &Description, output: Option<&Description>) -> Result<Kernel> {
    let bound = Bound::new(description, output).map_err(|error| error.during("create_kernel"))?;
    Ok(Kernel(RwLock::new(Some(bound))))
}

/// The computed cells of `array`, moved by `offset`.
fn window(array: &Array, description: &Description, offset: &[isize]) -> Array {
    let narrow = |layout: Layout, axis: usize| {
        layout.narrow(axis, description.first[axis].wrapping_add_signed(offset[axis]), description.counts[axis])
    };
    array.with_layout((0..array.ndim()).fold(array.layout().clone(), narrow))
}

fn output_term<'a>(description: &Description, output: &'a Description) -> Result<&'a Term> {
    ensure!(output.terms.len() == 1, Value, "the output must be one term, not {}", output.terms.len());
    description.ensure_like(output)?;
    let term = &output.terms[0];
    ensure!(term.array.is_writable(), Value, "the output is read-only, since its elements repeat");
    for (axis, (&length, &offset)) in term.array.shape().iter().zip(&term.offset).enumerate() {
        let (shape, needed) = (Tuple(term.array.shape()), Tuple(&description.lengths));
        ensure!(
            length >= description.lengths[axis],
            Shape,
            "the output has shape {shape}, but needs at least {needed}"
        );
        let start = description.first[axis] as isize + offset;
        let end = start + description.counts[axis] as isize;
        ensure!(
            start >= 0 && end <= length as isize,
            Index,
            "the output's offset {offset} sends results to cells {start} to {} along axis {axis}, of {length}",
            end - 1
        );
    }
    Ok(term)
}

impl Bound {
    fn new(description: &Description, output: Option<&Description>) -> Result<Self> {
        let first = &description.terms[0].array;
        let (dtype, centre) = (first.dtype(), vec![0; first.ndim()]);
        let (output, offset) = match output.map(|output| output_term(description, output)).transpose()? {
            Some(term) => (term.array.clone(), term.offset.as_slice()),
            None => (first.device().fill(&description.lengths, 0.into(), dtype)?, centre.as_slice()),
        };

        let (mut fields, mut taps) = (Vec::<Array>::new(), Vec::new());
        for term in &description.terms {
            let centres = window(&term.array, description, &centre);
            let field = fields.iter().position(|known| known.is_same_view(&centres)).unwrap_or(fields.len());
            if field == fields.len() {
                fields.push(centres);
            }
            taps.push(Tap { field, offset: term.offset.clone() });
        }
        let weights = description.terms.iter().map(|term| Weight::new(term, dtype)).collect::<Result<Vec<_>>>()?;

        let mut formula = Formula::default();
        let inputs: Vec<Value> = (0..taps.len()).map(|number| formula.input(number, dtype).into()).collect();
        let apply = |op, operands: Vec<Value>| formula.apply(op, &operands).map(Value::Node);
        let sum = weighted_sum(inputs.into_iter(), &weights, Value::Scalar, apply)?;
        let sum = formula.convert(sum, dtype)?;
        formula.program.outputs.push(sum);
        Ok(Self { target: window(&output, description, offset), fields, taps, weights, formula, output })
    }

    fn run(&self) -> Result<()> {
        if self.run_tuned()? {
            return Ok(());
        }
        let shifted = |tap: &Tap| {
            let field = &self.fields[tap.field];
            let distance: isize = tap.offset.iter().zip(field.strides()).map(|(offset, stride)| offset * stride).sum();
            field.with_layout(Layout { offset: field.layout().offset + distance, ..field.layout().clone() }).into()
        };
        let sum = weighted_sum(self.taps.iter().map(shifted), &self.weights, Into::into, |op, operands| {
            apply(op, operands).map(Into::into)
        })?;
        self.target.assign(sum)
    }

    fn run_tuned(&self) -> Result<bool> {
        let recorder = &mut self.target.device().record();
        let fields = self.fields.iter().map(|field| field.region(recorder)).collect::<Result<Vec<_>>>()?;
        let problem = stencil::Problem { formula: &self.formula, fields: &fields, taps: &self.taps };
        if !problem.suits(recorder.device()) {
            return Ok(false);
        }
        self.target.write_with(recorder, (Write::Overwrite, &fields), is_apart, |recorder, target| {
            problem.run(recorder, std::slice::from_ref(target))
        })?;
        Ok(true)
    }
}

impl Kernel {
    /// Queues one run, and returns the output array.
    pub fn execute(&self) -> Result<Array> {
        let bound = self.0.read();
        let bound =
            bound.as_ref().ok_or_else(|| error!(Destroyed, "execute: the stencil kernel has been destroyed"))?;
        bound.run().map_err(|error| error.during("stencil"))?;
        Ok(bound.output.clone())
    }

    /// Lets go of the arrays now, as dropping the kernel would. Any later use is an error.
    pub fn destroy(&self) -> Result<()> {
        let bound = self.0.write().take();
        bound.map(drop).ok_or_else(|| error!(Destroyed, "destroy: the stencil kernel has already been destroyed"))
    }

    /// Whether [`destroy`](Self::destroy) has been called.
    pub fn is_destroyed(&self) -> bool {
        self.0.read().is_none()
    }
}
