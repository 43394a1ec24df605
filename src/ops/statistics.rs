//! Moments and counts. Each fuses with the expression that it consumes.

use smallvec::{SmallVec, smallvec};

use super::centre::{Centre, scaled};
use super::common::{named, op, with_dtype};
use crate::array::{Array, Input, elementwise, reduce};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, NodeId, Op, Value};
use crate::layout::Axes;
use crate::work::Combiner;

/// What a reduction does with NaN.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nans {
    Keep,
    Skip,
}

impl Nans {
    pub fn are_skipped_in(self, array: &Array) -> bool {
        self == Self::Skip && array.dtype().is_inexact()
    }
}

/// Adds up several accumulators side by side.
pub(super) fn adding(dtypes: &[DType]) -> Result<Combiner> {
    let mut formula = Formula::default();
    for (number, &dtype) in dtypes.iter().enumerate() {
        let total = op!(formula, Add, formula.input(number, dtype), formula.input(dtypes.len() + number, dtype));
        formula.program.outputs.push(total);
    }
    Ok(Combiner { formula, identities: smallvec![[0; 4]; dtypes.len()] })
}

/// float16 is too coarse to accumulate in.
pub(super) fn accumulator_for(dtype: DType) -> DType {
    if dtype == DType::F16 { DType::F32 } else { dtype }
}

/// The dtype of a mean.
pub(super) fn inexact(dtype: DType) -> DType {
    if dtype.is_inexact() { dtype } else { DType::F64 }
}

/// `value`, or `stand_in` where `element` is NaN.
pub(super) fn unless_nan(formula: &mut Formula, element: Value, value: Value, stand_in: bool) -> Result<NodeId> {
    Ok(op!(formula, Where, op!(formula, IsNan, element), Value::constant(stand_in), value))
}

fn squared_size(formula: &mut Formula, x: NodeId) -> Result<NodeId> {
    let real = op!(formula, Square, op!(formula, Real, x));
    if !formula.dtype(x).is_complex() {
        return Ok(real);
    }
    Ok(op!(formula, Add, real, op!(formula, Square, op!(formula, Imag, x))))
}

impl Array {
    /// How many elements are nonzero, as int64.
    pub fn count_nonzero(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("count_nonzero", || {
            let counts = reduce(&mut [self.into()], &axes.into(), &adding(&[DType::I64])?, &|formula, values| {
                let is_nonzero = formula.convert(values[0], DType::Bool)?;
                Ok(smallvec![formula.convert(is_nonzero, DType::I64)?])
            });
            Ok(counts?.remove(0))
        })
    }

    /// The mean along `axes`: float64 for integers and bool, and NaN where there are no elements.
    pub fn mean(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("mean", || with_dtype(self.mean_and_count(&axes.into(), Nans::Keep)?.0, inexact(self.dtype())))
    }

    /// The mean of the elements that are not NaN.
    pub fn nanmean(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("nanmean", || with_dtype(self.mean_and_count(&axes.into(), Nans::Skip)?.0, inexact(self.dtype())))
    }

    /// The variance: the sum of squared distances from the mean, over the count less `correction` (NumPy's `ddof`).
    pub fn var(&self, axes: impl Into<Axes>, correction: f64) -> Result<Array> {
        named("var", || self.spread(axes.into(), correction, Nans::Keep, Op::Positive))
    }

    /// The standard deviation: the square root of [`var`](Self::var).
    pub fn std(&self, axes: impl Into<Axes>, correction: f64) -> Result<Array> {
        named("std", || self.spread(axes.into(), correction, Nans::Keep, Op::Sqrt))
    }

    /// The variance of the elements that are not NaN.
    pub fn nanvar(&self, axes: impl Into<Axes>, correction: f64) -> Result<Array> {
        named("nanvar", || self.spread(axes.into(), correction, Nans::Skip, Op::Positive))
    }

    /// The standard deviation of the elements that are not NaN.
    pub fn nanstd(&self, axes: impl Into<Axes>, correction: f64) -> Result<Array> {
        named("nanstd", || self.spread(axes.into(), correction, Nans::Skip, Op::Sqrt))
    }

    /// The mean in its accumulator's dtype, and how many elements went into it.
    pub(super) fn mean_and_count(&self, axes: &Axes, nans: Nans) -> Result<(Array, Input)> {
        let dtype = accumulator_for(inexact(self.dtype()));
        let (total, count) = if nans.are_skipped_in(self) {
            let mut totals = reduce(&mut [self.into()], axes, &adding(&[dtype, DType::I64])?, &|formula, values| {
                let term = unless_nan(formula, values[0], values[0], false)?;
                let counts = op!(formula, LogicalNot, op!(formula, IsNan, values[0]));
                Ok(smallvec![formula.convert(term, dtype)?, formula.convert(counts, DType::I64)?])
            })?;
            (totals.remove(0), Input::from(totals.remove(0)))
        } else {
            let count: usize = axes.resolve(self.ndim())?.iter().map(|&axis| self.shape()[axis]).product();
            (self.total(Op::Add, axes, dtype, Nans::Keep)?, Input::from(count))
        };
        let mean = elementwise(self.device(), &mut [total.into(), count.clone()], None, &|formula, values| {
            let count = formula.convert(values[1], dtype.real())?;
            let real = op!(formula, Divide, op!(formula, Real, values[0]), count);
            if !dtype.is_complex() {
                return Ok(real);
            }
            Ok(op!(formula, Complex, real, op!(formula, Divide, op!(formula, Imag, values[0]), count)))
        })?;
        Ok((mean, count))
    }

    /// `finish` of the variance, by the corrected two-pass method: the distances from the mean would add up to zero
    /// but for its rounding error, so their sum takes that error out again.
    fn spread(&self, axes: Axes, correction: f64, nans: Nans, finish: Op) -> Result<Array> {
        let kept = axes.clone().keepdims(true);
        let Centre { mean, scale, count } = self.centre(&kept, nans)?;
        let (dtype, real, skips) = (mean.dtype(), mean.dtype().real(), nans.are_skipped_in(self));
        let inputs = &mut [self.into(), mean.into(), scale.clone()];
        let totals = reduce(inputs, &kept, &adding(&[real, dtype])?, &|formula, values| {
            let element = formula.convert(values[0], dtype)?;
            let mut distance = op!(formula, Subtract, scaled(formula, element.into(), values[2])?, values[1]);
            if skips {
                distance = unless_nan(formula, values[0], distance.into(), false)?;
            }
            Ok(smallvec![squared_size(formula, distance)?, distance])
        })?;

        let mut inputs: SmallVec<[Input; 4]> = totals.into_iter().map(Input::from).chain([count, scale]).collect();
        let result = elementwise(self.device(), &mut inputs, None, &|formula, values| {
            let zero = Value::constant(0);
            let (drift, count) = (formula.convert(values[1], dtype)?, formula.convert(values[2], real)?);
            let excess = op!(formula, Divide, squared_size(formula, drift)?, count);
            let excess = op!(formula, Where, op!(formula, IsFinite, excess), excess, zero);
            let squares = op!(formula, Maximum, op!(formula, Subtract, values[0], excess), zero);
            let freedom = op!(formula, Maximum, op!(formula, Subtract, count, Value::Scalar(correction.into())), zero);
            let mut variance = op!(formula, Divide, squares, freedom);
            if skips {
                variance = op!(formula, Where, freedom, variance, Value::constant(f64::NAN));
            }
            let mut finished = op!(formula, Divide, formula.apply(finish, &[variance.into()])?, values[3]);
            if finish != Op::Sqrt {
                finished = op!(formula, Divide, finished, values[3]);
            }
            formula.convert(finished, inexact(self.dtype()).real())
        })?;
        result.without_reduced(&axes)
    }

    /// Takes a result that has kept its reduced axes, and drops them unless `axes` asks to keep them.
    pub(super) fn without_reduced(self, axes: &Axes) -> Result<Array> {
        if axes.keeps_dims() { Ok(self) } else { self.squeeze(axes.clone()) }
    }
}
