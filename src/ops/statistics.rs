//! Moments and counts. Each fuses with the expression that it consumes.

use smallvec::smallvec;

use super::centre::Centre;
use super::common::{named, with_dtype};
use crate::array::{Array, Input, compose, reduce_composite};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Expr, Formula, Op};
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

    /// `value`, or `stand_in` where `element` of `array` is a NaN to skip.
    pub fn replaced(self, array: &Array, element: &Expr, value: Expr, stand_in: bool) -> Expr {
        if self.are_skipped_in(array) { element.isnan().r#where(stand_in, value) } else { value }
    }
}

/// Adds up several accumulators side by side.
pub(super) fn adding(dtypes: &[DType]) -> Result<Combiner> {
    let mut formula = Formula::default();
    for (number, &dtype) in dtypes.iter().enumerate() {
        let sides = [number, dtypes.len() + number].map(|input| formula.input(input, dtype).into());
        let total = formula.apply(Op::Add, &sides)?;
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

impl Array {
    /// How many elements are nonzero, as int64.
    pub fn count_nonzero(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("count_nonzero", || {
            let term = |[x]: [Expr; 1]| [x.astype(DType::Bool).astype(DType::I64)];
            let [counts] = reduce_composite([self.into()], &axes.into(), &adding(&[DType::I64])?, term)?;
            Ok(counts)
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
            let [total, count] = reduce_composite([self.into()], axes, &adding(&[dtype, DType::I64])?, |[x]| {
                [x.isnan().r#where(false, &x).astype(dtype), x.isnan().logical_not().astype(DType::I64)]
            })?;
            (total, Input::from(count))
        } else {
            let count: usize = axes.resolve(self.ndim())?.iter().map(|&axis| self.shape()[axis]).product();
            (self.total(Op::Add, axes, dtype, Nans::Keep)?, Input::from(count))
        };
        let mean = compose(self.device(), [total.into(), count.clone()], None, |[total, count]| {
            total.by_parts(dtype, |part| part / count.astype(dtype.real()))
        })?;
        Ok((mean, count))
    }

    /// `finish` of the variance, by the corrected two-pass method: the distances from the mean would add up to zero
    /// but for its rounding error, so their sum takes that error out again.
    pub(super) fn spread(&self, axes: Axes, correction: f64, nans: Nans, finish: Op) -> Result<Array> {
        let kept = axes.clone().keepdims(true);
        let Centre { mean, scale, count } = self.centre(&kept, nans)?;
        let (dtype, real, skips) = (mean.dtype(), mean.dtype().real(), nans.are_skipped_in(self));
        let inputs = [self.into(), mean.into(), scale.clone()];
        let [squares, drift] = reduce_composite(inputs, &kept, &adding(&[real, dtype])?, |[x, mean, scale]| {
            let distance = x.astype(dtype).by_parts(dtype, |part| part * &scale) - mean;
            let distance = nans.replaced(self, &x, distance, false);
            [distance.squared_size(dtype), distance]
        })?;

        let inputs = [squares.into(), drift.into(), count, scale, correction.into()];
        let result = compose(self.device(), inputs, None, |[squares, drift, count, scale, correction]| {
            let excess = drift.squared_size(dtype) / count.astype(real);
            let freedom = (count.astype(real) - correction).maximum(0);
            let mut variance = (squares - excess.isfinite().r#where(&excess, 0)).maximum(0) / &freedom;
            if skips {
                variance = freedom.r#where(variance, f64::NAN);
            }
            let finished = if finish == Op::Sqrt { variance.sqrt() / scale } else { variance / &scale / scale };
            finished.astype(inexact(self.dtype()).real())
        })?;
        result.without_reduced(&axes)
    }

    /// Takes a result that has kept its reduced axes, and drops them unless `axes` asks to keep them.
    pub(super) fn without_reduced(self, axes: &Axes) -> Result<Array> {
        if axes.keeps_dims() { Ok(self) } else { self.squeeze(axes.clone()) }
    }
}
