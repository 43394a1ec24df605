//! Reductions other than sums and products, with NumPy's `where` and `initial`.

use super::Total;
use super::common::{named, with_dtype};
use super::extremes::End;
use super::statistics::{Nans, accumulator_for, inexact};
use crate::array::functions::{isnan, logical_not, r#where};
use crate::array::{Array, compose};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::Op;
use crate::layout::Axes;

impl Total {
    fn nans(&self) -> Nans {
        if self.skips_nan { Nans::Skip } else { Nans::Keep }
    }

    /// The name of the reduction, or of its form that skips NaN.
    fn name(&self, skipping: &'static str) -> &'static str {
        if self.skips_nan { skipping } else { &skipping[3..] }
    }

    /// How many elements of `x` it takes along `axes`.
    fn count(&self, x: &Array, axes: &Axes) -> Result<Array> {
        let taken = if self.skips_nan { logical_not(isnan(x)?)? } else { x.ones_like(DType::Bool)? };
        self.masked(&taken, false)?.count_nonzero(axes.clone())
    }
}

impl Array {
    /// [`min`](Self::min) with a mask, an initial value or without NaN. A mask needs an initial value.
    pub fn min_with(&self, axes: impl Into<Axes>, how: &Total) -> Result<Array> {
        named(how.name("nanmin"), || self.extreme_with(End::Least, &axes.into(), how))
    }

    /// [`max`](Self::max) with a mask, an initial value or without NaN. A mask needs an initial value.
    pub fn max_with(&self, axes: impl Into<Axes>, how: &Total) -> Result<Array> {
        named(how.name("nanmax"), || self.extreme_with(End::Greatest, &axes.into(), how))
    }

    fn extreme_with(&self, end: End, axes: &Axes, how: &Total) -> Result<Array> {
        let Some(initial) = &how.initial else {
            ensure!(how.mask.is_none(), Value, "`where` needs `initial`, since it may leave no element to choose");
            return self.extreme(end, axes, how.nans());
        };
        let initial = self.device().filled(&[], &[], initial.clone(), self.dtype())?;
        let found = how.masked(self, &initial)?.fold_extreme(end, axes, how.nans())?;
        compose(self.device(), [found.into(), initial.into()], None, |pair| end.better(pair, how.skips_nan))
    }

    /// [`mean`](Self::mean) with a mask, or without NaN.
    pub fn mean_with(&self, axes: impl Into<Axes>, how: &Total) -> Result<Array> {
        let (axes, dtype) = (axes.into(), inexact(self.dtype()));
        named(how.name("nanmean"), || {
            if how.mask.is_none() {
                return with_dtype(self.mean_and_count(&axes, how.nans())?.0, dtype);
            }
            let total = how.masked(self, false)?.total(Op::Add, &axes, accumulator_for(dtype), how.nans())?;
            divided(total, how.count(self, &axes)?, 0.0)?.astype(dtype)
        })
    }

    /// [`var`](Self::var) with a mask or without NaN, and about a `mean` that broadcasts to the array if one is given.
    pub fn var_with(&self, axes: impl Into<Axes>, correction: f64, mean: Option<&Array>, how: &Total) -> Result<Array> {
        named(how.name("nanvar"), || self.spread_with(axes.into(), correction, mean, how, Op::Positive))
    }

    /// The square root of [`var_with`](Self::var_with).
    pub fn std_with(&self, axes: impl Into<Axes>, correction: f64, mean: Option<&Array>, how: &Total) -> Result<Array> {
        named(how.name("nanstd"), || self.spread_with(axes.into(), correction, mean, how, Op::Sqrt))
    }

    fn spread_with(&self, axes: Axes, correction: f64, mean: Option<&Array>, how: &Total, finish: Op) -> Result<Array> {
        let dtype = inexact(self.dtype());
        if let Some(mean) = mean {
            let dtype = dtype.promote(mean.dtype());
            let (working, inputs) = (accumulator_for(dtype), [self.into(), mean.broadcast_to(self.shape())?.into()]);
            let squares = compose(self.device(), inputs, None, |[x, mean]| {
                how.nans().replaced(self, &x, (x.astype(working) - mean).squared_size(working), false)
            })?;
            let variance =
                divided(how.masked(&squares, false)?.sum(axes.clone())?, how.count(self, &axes)?, correction)?;
            return crate::array::apply(finish, [variance.into()])?.astype(dtype.real());
        }
        if how.mask.is_none() {
            return self.spread(axes, correction, how.nans(), finish);
        }
        // What is masked is skipped as NaN. A NaN that counts becomes infinity, which spoils the variance as well.
        let x = with_dtype(self.clone(), dtype)?;
        let x = if how.skips_nan { x } else { r#where(isnan(&x)?, f64::INFINITY, x)? };
        how.masked(&x, f64::NAN)?.spread(axes, correction, Nans::Skip, finish)
    }
}

/// `total` over what `correction` leaves of the count.
fn divided(total: Array, count: Array, correction: f64) -> Result<Array> {
    let (device, dtype) = (total.device().clone(), total.dtype());
    compose(&device, [total.into(), count.into(), correction.into()], None, |[total, count, correction]| {
        total.by_parts(dtype, |part| part / (count.astype(dtype.real()) - &correction).maximum(0))
    })
}
