//! Derivatives and integrals of samples, and other functions of their differences.

use super::common::{flat, named, narrow, with_dtype};
use super::statistics::inexact;
use super::{Cumulative, concat};
use crate::array::functions::{add, subtract};
use crate::array::{Array, Input, Operand, compose};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::layout::{Axes, Tuple, normalize_axis};

/// How far apart the samples along an axis lie.
#[derive(Clone, Debug)]
pub enum Spacing {
    /// One step for all.
    Step(Operand),
    /// A coordinate for each sample.
    Coordinates(Array),
}

impl Default for Spacing {
    fn default() -> Self {
        Self::Step(1.0.into())
    }
}

/// A vector as axis `axis` of `rank`.
fn along(vector: &Array, axis: usize, rank: usize) -> Result<Array> {
    vector.with_new_axes(&(1..(rank - axis) as isize).collect::<Vec<_>>())
}

/// The weights of three samples, `h` and `k` apart, in the slope of their parabola at the sample with this number.
fn parabola_weights(h: &Expr, k: &Expr, at: usize) -> [Expr; 3] {
    let span = h + k;
    let numerators = match at {
        0 => [-(h + &span), span.clone(), -h],
        1 => [-k, k - h, h.clone()],
        _ => [k.clone(), -&span, k + &span],
    };
    let denominators = [h * &span, h * k, k * &span];
    [0, 1, 2].map(|sample| &numerators[sample] / &denominators[sample])
}

impl Array {
    /// The derivative along each of `axes`, by central differences. At the ends they are one-sided, and of order 1 or 2.
    ///
    /// `spacings` has one for each axis, or one step for all, or is empty for steps of 1.
    ///
    /// ```
    /// let y = ndgpu::default_device()?.array(&[0.0, 1.0, 4.0, 9.0], &[4])?;
    /// assert_eq!(y.gradient(&[], .., 2)?[0].to_vec::<f64>()?, [0.0, 2.0, 4.0, 6.0]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn gradient(&self, spacings: &[Spacing], axes: impl Into<Axes>, edge_order: usize) -> Result<Vec<Array>> {
        named("gradient", || {
            let axes = axes.into().as_listed(self.ndim())?;
            let (given, wanted) = (spacings.len(), axes.len());
            let serves_all = matches!(spacings, [] | [Spacing::Step(_)]);
            ensure!(serves_all || given == wanted, Type, "there are {given} spacings for {wanted} axes");
            ensure!(matches!(edge_order, 1 | 2), Value, "the edge order must be 1 or 2, not {edge_order}");
            let samples = with_dtype(self.clone(), inexact(self.dtype()))?;
            let spacing = |number: usize| spacings.get(number).or(spacings.first()).cloned().unwrap_or_default();
            axes.iter().enumerate().map(|(number, &axis)| samples.slopes(axis, &spacing(number), edge_order)).collect()
        })
    }

    fn slopes(&self, axis: usize, spacing: &Spacing, edge_order: usize) -> Result<Array> {
        let (device, dtype, length) = (self.device(), self.dtype(), self.shape()[axis]);
        ensure!(length > edge_order, Value, "axis {axis} has {length} elements, and needs {}", edge_order + 1);
        let (is_even, steps) = match spacing {
            // One number should not make the whole computation wider.
            Spacing::Step(Operand::Array(step)) if !step.dtype().is_complex() => {
                (true, Operand::from(step.astype(dtype.real())?))
            }
            Spacing::Step(step) => (true, step.clone()),
            Spacing::Coordinates(x) => {
                let shape = Tuple(x.shape());
                ensure!(
                    x.shape() == [length],
                    Shape,
                    "axis {axis} has {length} elements, but its coordinates shape {shape}"
                );
                (false, along(&with_dtype(x.clone(), inexact(x.dtype()))?.diff(1, 0)?, axis, self.ndim())?.into())
            }
        };
        let samples = |start, count| Input::from(narrow(self, axis, start, count));
        let steps = |start, count| match &steps {
            Operand::Array(steps) if !is_even => Input::from(narrow(steps, 0, start, count)),
            step => step.clone().into(),
        };
        let chord = |start, apart: usize, count| {
            let inputs = [samples(start, count), samples(start + apart, count), steps(start, count)];
            compose(device, inputs, None, |[low, high, step]| (high - low) / (step * apart as f64))
        };
        let parabola = |start, at: usize, count| {
            let [a, b, c] = [0, 1, 2].map(|sample| samples(start + sample, count));
            compose(device, [a, b, c, steps(start, count), steps(start + 1, count)], None, |[a, b, c, h, k]| {
                let [u, v, w] = parabola_weights(&h, &k, at);
                // Between equal steps the middle sample has no say, even if it is NaN.
                u * a + v.equal(0).r#where(false, &v * b) + w * c
            })
        };
        let result = Array::unwritten_along(device, dtype, self.shape(), &self.axis_order())?;
        let inner = if is_even { chord(0, 2, length - 2) } else { parabola(0, 1, length - 2) };
        narrow(&result, axis, 1, length - 2).assign(inner?)?;
        let ends = match edge_order {
            1 => [chord(0, 1, 1)?, chord(length - 2, 1, 1)?],
            _ => [parabola(0, 0, 1)?, parabola(length - 3, 2, 1)?],
        };
        for (place, end) in [0, length - 1].into_iter().zip(ends) {
            narrow(&result, axis, place, 1).assign(end)?;
        }
        Ok(result)
    }

    /// The integral along an axis by the trapezoidal rule. Coordinates are a vector, or broadcast with the samples.
    pub fn trapezoid(&self, spacing: &Spacing, axis: isize) -> Result<Array> {
        named("trapezoid", || {
            let own_axis = normalize_axis(axis, self.ndim())?;
            let steps = match spacing {
                Spacing::Step(step) => step.clone(),
                Spacing::Coordinates(x) if x.ndim() == 1 => along(&x.diff(1, 0)?, own_axis, self.ndim())?.into(),
                Spacing::Coordinates(x) => x.diff(1, axis)?.into(),
            };
            let count = self.shape()[own_axis].saturating_sub(1);
            let [low, high] = [0, 1].map(|start| Input::from(narrow(self, own_axis, start, count)));
            compose(self.device(), [low, high, steps.into()], None, |[low, high, step]| step * (high + low) * 0.5)?
                .sum(axis)
        })
    }

    /// Adds multiples of `period` along an axis, so that no step between neighbours is over half of it.
    /// Steps smaller than `discontinuity` are kept in any case. Integers with a whole period stay integers.
    pub fn unwrap(&self, period: impl Into<Scalar>, discontinuity: Option<f64>, axis: isize) -> Result<Array> {
        let period = period.into();
        named("unwrap", || {
            let dtype = self.dtype().promote_scalar(period);
            let steps = with_dtype(self.diff(1, axis)?, dtype)?;
            let (half, is_tie_possible) = match period {
                Scalar::Int(period) if dtype.is_integer() => (Scalar::Int(period.div_euclid(2)), period % 2 == 0),
                _ => (Scalar::Float(period.to_complex().re / 2.0), true),
            };
            let least = discontinuity.unwrap_or(period.to_complex().re / 2.0);
            let inputs = [steps.into(), period.into(), half.into(), least.into()];
            let corrections = compose(self.device(), inputs, None, |[step, period, half, least]| {
                let mut wrapped = (&step + &half) % period - &half;
                if is_tie_possible {
                    wrapped = wrapped.equal(-&half).logical_and(step.greater(0)).r#where(half, wrapped);
                }
                step.abs().less(least).r#where(0, wrapped - &step)
            })?;
            if self.size() == 0 {
                return self.astype(dtype);
            }
            add(self, corrections.cumulative_sum(Cumulative::along(axis).dtype(dtype).include_initial(true))?)
        })
    }

    /// The differences of neighbours in the flattened array, between the elements of `before` and those of `after`.
    pub fn ediff1d(&self, before: Option<&Array>, after: Option<&Array>) -> Result<Array> {
        named("ediff1d", || {
            let (all, dtype, count) = (flat(self)?, self.dtype(), self.size().saturating_sub(1));
            ensure!(dtype != DType::Bool, DType, "not defined for bool");
            let differences = subtract(narrow(&all, 0, 1, count), narrow(&all, 0, 0, count))?;
            if before.is_none() && after.is_none() {
                return Ok(differences);
            }
            let cast = |part: &Array| {
                ensure!(
                    part.dtype().kind() <= dtype.kind(),
                    DType,
                    "cannot join {} to {dtype} differences",
                    part.dtype()
                );
                with_dtype(part.clone(), dtype)
            };
            let parts =
                [before, Some(&differences), after].into_iter().flatten().map(cast).collect::<Result<Vec<_>>>()?;
            concat(&parts.iter().collect::<Vec<_>>(), None)
        })
    }
}
