//! Quantiles and percentiles. Ranks are worked out on the device, since NaNs may give each line its own.

use smallvec::smallvec;

use super::Sorting;
use super::common::{count_up, named, narrow, require};
use super::median::Lines;
use super::statistics::{Nans, accumulator_for, inexact};
use crate::array::functions::{add, greater_equal};
use crate::array::{Array, Operand, compose, scan};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::expr::{Expr, Op};
use crate::layout::{Axes, Dims, Order, Tuple};
use crate::work::Combiner;

/// How a quantile that falls between two elements is estimated. The first nine are Hyndman and Fan's types 1 to 9.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum QuantileMethod {
    /// The least element at which the empirical distribution reaches the quantile. Only this one takes weights.
    InvertedCdf,
    /// The same, but the mean of two elements where the distribution is flat at the quantile.
    AveragedInvertedCdf,
    /// The element whose number, from 1, is nearest to `n * q`. A tie goes to the even one.
    ClosestObservation,
    /// Interpolates, with the `k`th of `n` elements at the quantile `k / n`.
    InterpolatedInvertedCdf,
    /// At `(k - 1/2) / n`.
    Hazen,
    /// At `k / (n + 1)`.
    Weibull,
    /// At `(k - 1) / (n - 1)`.
    #[default]
    Linear,
    /// At `(k - 1/3) / (n + 1/3)`.
    MedianUnbiased,
    /// At `(k - 3/8) / (n + 1/4)`.
    NormalUnbiased,
    /// The lower of the two elements that `Linear` interpolates between.
    Lower,
    /// The higher of them.
    Higher,
    /// Their mean.
    Midpoint,
    /// The nearer of them.
    Nearest,
}

impl QuantileMethod {
    fn interpolates(self) -> bool {
        !matches!(self, Self::InvertedCdf | Self::ClosestObservation | Self::Lower | Self::Higher | Self::Nearest)
    }

    /// The rank, from 0 and with a fraction, of the quantile `q` among `n` elements. The arithmetic is in NumPy's
    /// order, because its rounding decides on which side of a step the result falls.
    fn position(self, n: Expr, q: Expr) -> Expr {
        let plotted = |alpha: f64, beta: f64| &n * &q + (alpha + &q * (1.0 - alpha - beta)) - 1;
        let (linear, stepped) = ((&n - 1) * &q, &n * &q - 1);
        match self {
            Self::InvertedCdf => stepped.ceil(),
            Self::AveragedInvertedCdf => (stepped.ceil() + stepped.floor() + 1) * 0.5,
            Self::ClosestObservation => (&n * &q).round() - 1,
            Self::InterpolatedInvertedCdf => stepped,
            Self::Hazen => plotted(0.5, 0.5),
            Self::Weibull => plotted(0.0, 0.0),
            Self::Linear => linear,
            Self::MedianUnbiased => plotted(1.0 / 3.0, 1.0 / 3.0),
            Self::NormalUnbiased => plotted(0.375, 0.375),
            Self::Lower => linear.floor(),
            Self::Higher => linear.ceil(),
            Self::Midpoint => (linear.floor() + linear.ceil()) * 0.5,
            Self::Nearest => linear.round(),
        }
    }
}

/// How [`Array::quantile`] and its kin estimate. A [`QuantileMethod`] converts to it.
#[derive(Clone, Debug, Default)]
pub struct Quantiles {
    method: QuantileMethod,
    weights: Option<Array>,
}

impl Quantiles {
    /// Weighs the elements, for [`QuantileMethod::InvertedCdf`]. The weights have the array's shape, or that of the
    /// axes which are reduced. If one is negative, or a line's sum is zero or not finite, the result reads as an error.
    #[must_use]
    pub fn weights(self, weights: &Array) -> Self {
        Self { weights: Some(weights.clone()), ..self }
    }
}

impl From<QuantileMethod> for Quantiles {
    fn from(method: QuantileMethod) -> Self {
        Self { method, weights: None }
    }
}

impl Array {
    /// The values below which the fractions `q` of the elements lie. The axes of `q` come first in the result, which is
    /// NaN where there is a NaN. If an array `q` strays outside [0, 1], the result reads as an error.
    ///
    /// ```
    /// # use ndgpu::QuantileMethod;
    /// let x = ndgpu::default_device()?.array(&[7, 1, 4, 2], &[4])?;
    /// assert_eq!(x.quantile(0.25, .., QuantileMethod::Linear)?.item::<f64>()?, 1.75);
    /// assert_eq!(x.percentile(25, .., QuantileMethod::Higher)?.item::<i32>()?, 2);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn quantile(&self, q: impl Into<Operand>, axes: impl Into<Axes>, how: impl Into<Quantiles>) -> Result<Array> {
        named("quantile", || self.quantiles(q.into(), 1, axes.into(), how.into(), Nans::Keep))
    }

    /// [`quantile`](Self::quantile), with `q` from 0 to 100.
    pub fn percentile(&self, q: impl Into<Operand>, axes: impl Into<Axes>, how: impl Into<Quantiles>) -> Result<Array> {
        named("percentile", || self.quantiles(q.into(), 100, axes.into(), how.into(), Nans::Keep))
    }

    /// The quantiles of the elements that are not NaN.
    pub fn nanquantile(
        &self,
        q: impl Into<Operand>,
        axes: impl Into<Axes>,
        how: impl Into<Quantiles>,
    ) -> Result<Array> {
        named("nanquantile", || self.quantiles(q.into(), 1, axes.into(), how.into(), Nans::Skip))
    }

    /// The percentiles of the elements that are not NaN.
    pub fn nanpercentile(
        &self,
        q: impl Into<Operand>,
        axes: impl Into<Axes>,
        how: impl Into<Quantiles>,
    ) -> Result<Array> {
        named("nanpercentile", || self.quantiles(q.into(), 100, axes.into(), how.into(), Nans::Skip))
    }

    /// `q` runs from 0 to `whole`.
    fn quantiles(&self, q: Operand, whole: i64, axes: Axes, how: Quantiles, nans: Nans) -> Result<Array> {
        let (device, dtype, Quantiles { method, weights }) = (self.device(), self.dtype(), how);
        ensure!(!dtype.is_complex(), DType, "the array must be real, not {dtype}");
        ensure!(weights.is_none() || method == QuantileMethod::InvertedCdf, Value, "only inverted_cdf takes weights");
        let lines = Lines::new(self, &axes, nans)?;
        let (q, is_weak) = match q {
            Operand::Array(q) => (q, false),
            Operand::Scalar(q) => (device.fill(&[], q, q.default_dtype())?, true),
        };
        // The least and the greatest element need no interpolation, and so keep their dtype.
        let are_ends = whole == 1 && !q.dtype().is_inexact() && method == QuantileMethod::Linear;
        let shape: Dims = q.shape().iter().chain(&lines.result_shape).copied().collect();
        let q = fractions(&q, whole)?;
        let interpolated = if is_weak { inexact(dtype) } else { dtype.promote(q.dtype()) };
        if self.size() == 0 && nans == Nans::Skip {
            return device.full(&shape, f64::NAN, inexact(dtype));
        }
        ensure!(lines.length() > 0, Index, "there are no elements to take a quantile of");

        let result = if let Some(weights) = weights {
            ensure!(!weights.dtype().is_complex(), DType, "the weights must be real, not {}", weights.dtype());
            weighted(&lines, &lines.alike(&self.weights_along(&weights, &axes)?)?, &q)?
        } else {
            let counts = lines.counts()?;
            // A narrow `q` is taken in its own precision, as in NumPy, while that can tell the ranks apart.
            let is_enough = lines.length() <= if q.dtype() == DType::F16 { 1 << 9 } else { 1 << 22 };
            let exact = if is_enough { q.dtype() } else { DType::F64 };
            let positions = compose(device, [(&counts).into(), q.into()], None, |[count, q]| {
                method.position(count.astype(exact), q.astype(exact))
            })?;
            if method.interpolates() && !are_ends {
                ensure!(dtype != DType::Bool, DType, "cannot interpolate between bools; use a method such as nearest");
                interpolate(&lines, &counts, positions, method, interpolated)?
            } else {
                lines.rows.order_statistics(&lines.bounded(positions.astype(DType::I64)?, &counts)?)?
            }
        };
        result.t().as_contiguous(Order::C)?.reshape(&shape)
    }

    /// Weights of this array's shape, from those or from ones that have only the reduced axes, in the order given.
    pub(super) fn weights_along(&self, weights: &Array, axes: &Axes) -> Result<Array> {
        if weights.shape() == self.shape() {
            return Ok(weights.clone());
        }
        let (ours, theirs) = (Tuple(self.shape()), Tuple(weights.shape()));
        ensure!(axes.is_listed(), Type, "weights of shape {theirs} need an axis, for an array of shape {ours}");
        let listed = axes.as_listed(self.ndim())?;
        let fits = listed.iter().map(|&axis| &self.shape()[axis]).eq(weights.shape());
        ensure!(fits, Shape, "weights of shape {theirs} don't fit shape {ours} along the axes {}", Tuple(&listed));
        let mut layout = weights.layout().select_axes(&[]);
        for (axis, &extent) in self.shape().iter().enumerate() {
            let place = listed.iter().position(|&other| other == axis);
            layout.insert_axis(axis, extent, place.map_or(0, |place| weights.strides()[place]));
        }
        Ok(weights.with_layout(layout))
    }
}

/// A row of `q / whole`, which reads as an error unless all lie in [0, 1].
fn fractions(q: &Array, whole: i64) -> Result<Array> {
    ensure!(!q.dtype().is_complex(), DType, "q must be real, not {}", q.dtype());
    let (device, dtype) = (q.device(), inexact(q.dtype()));
    let q =
        compose(device, [q.reshape(&[1, q.size()])?.into(), whole.into()], None, |[q, whole]| q.astype(dtype) / whole)?;
    let is_inside = compose(device, [(&q).into()], None, |[q]| q.greater_equal(0).logical_and(q.less_equal(1)))?;
    Ok(require(&q, &is_inside, error!(Value, "q must be in the range [0, {whole}]"))?.eval()?.clone())
}

/// The values at fractional ranks, a row for each line.
fn interpolate(lines: &Lines, counts: &Array, positions: Array, method: QuantileMethod, dtype: DType) -> Result<Array> {
    let (device, (height, width)) = (positions.device().clone(), (positions.shape()[0], positions.shape()[1]));
    let below = compose(&device, [(&positions).into()], None, |[position]| position.floor().astype(DType::I64))?;
    let ranks = add(below.expand_dims(&[1])?, count_up(&device, 2)?.expand_dims(&[1])?)?;
    let pairs = lines.rows.order_statistics(&lines.bounded(ranks.reshape(&[height, 2 * width])?, counts)?)?;

    let inputs = [narrow(&pairs, 1, 0, width).into(), narrow(&pairs, 1, width, width).into(), positions.into()];
    compose(&device, inputs, None, |[low, high, position]| {
        let wide = accumulator_for(dtype);
        let (low, high, fraction) = (low.astype(wide), high.astype(wide), &position - position.floor());
        // This method means one element alone, even if the next is infinite.
        let high = if method == QuantileMethod::AveragedInvertedCdf { fraction.r#where(high, &low) } else { high };
        // Going from the nearer end keeps the result between the two, and monotonic in the fraction.
        let from_low = &low + (&high - &low) * fraction.astype(wide);
        let from_high = &high - (&high - &low) * (1.0 - &fraction).astype(wide);
        fraction.less(0.5).r#where(from_low, from_high).astype(dtype)
    })
}

/// For each line and fraction, the least element at which the running weight reaches that fraction of the total.
fn weighted(lines: &Lines, weights: &Array, q: &Array) -> Result<Array> {
    let (device, last, counts) = (q.device(), lines.length() - 1, lines.counts()?);
    let sorted = lines.rows.sorted(Sorting::along(1), true)?;
    let weights = weights.take_along_axis(&sorted[1], 1)?.astype(DType::F64)?;
    let weights = require(&weights, &greater_equal(&weights, 0)?, error!(Value, "a weight is negative or NaN"))?;
    let inputs = [weights.into(), (&sorted[0]).into()];
    let weights = compose(device, inputs, None, |[weight, x]| x.isnan().r#where(0, weight))?;

    // Sums are added as a tree, so they may rise at an element of no weight, or fall. A running maximum mends both.
    let inputs = [weights.eval()?.cumulative_sum(1)?.into(), weights.into()];
    let sums = compose(device, inputs, None, |[sum, weight]| weight.r#where(sum, f64::NEG_INFINITY))?;
    let greatest = Combiner::new(Op::Maximum, DType::F64, [0; 4])?.formula;
    let sums = scan(&[&sums], 1, None, &greatest, 1, &|formula, values| {
        Ok(smallvec![formula.convert(values[0], DType::F64)?])
    })?
    .remove(0);
    let totals = narrow(&sums, 1, last, 1);
    let is_sound = compose(device, [(&totals).into(), (&counts).into()], None, |[total, count]| {
        total.isfinite().logical_or(count.equal(0))
    })?;
    let totals = require(&totals, &is_sound, error!(Value, "the weights are all zero, or their sum is not finite"))?;
    totals.eval()?;

    // Bisection, in every line at once, for how many sums fall short.
    let mut ranks = device.zeros(&[lines.rows.shape()[0], q.size()], DType::I64)?;
    for bit in (0..=last.max(1).ilog2()).rev() {
        let inputs = [(&ranks).into(), ((1usize << bit) - 1).into(), last.into()];
        let probes = compose(device, inputs, None, |[rank, step, last]| (rank + step).minimum(last))?;
        let inputs =
            [sums.take_along_axis(&probes, 1)?.into(), (&totals).into(), q.into(), probes.into(), ranks.into()];
        ranks = compose(device, inputs, None, |[sum, total, fraction, probe, rank]| {
            (sum / total).astype(q.dtype()).less(fraction).r#where(probe + 1, rank)
        })?;
        ranks.eval()?;
    }
    sorted[0].take_along_axis(&lines.bounded(ranks, &counts)?, 1)
}
