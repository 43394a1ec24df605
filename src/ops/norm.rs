//! Norms, which overflow or underflow only if their result does.

use super::common::{named, with_dtype};
use super::statistics::{accumulator_for, adding, inexact};
use crate::array::functions::{abs, divide, multiply, pow};
use crate::array::{Array, Input, compose, reduce_composite};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::Axes;
use crate::linalg::singular_values;

impl Array {
    /// NumPy's `linalg.norm`. With no `order` it is the Euclidean or Frobenius norm along any axes.
    ///
    /// Along one axis, any order gives that [`vector_norm`](Self::vector_norm). Along two, the orders 1 and infinity
    /// give the greatest sum of sizes in a column and in a row, and 2 the greatest singular value. Their negatives give
    /// the least.
    ///
    /// ```
    /// let x = ndgpu::default_device()?.array(&[3.0f32, -4.0], &[2])?;
    /// assert_eq!(x.norm(None, ..)?.item::<f32>()?, 5.0);
    /// assert_eq!(x.norm(1.0, ..)?.item::<f32>()?, 7.0);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn norm(&self, order: impl Into<Option<f64>>, axes: impl Into<Axes>) -> Result<Array> {
        let axes = axes.into();
        self.measure("norm", |x| match (order.into(), axes.as_listed(x.ndim())?.as_slice()) {
            (None, _) => x.euclidean_norm(&axes),
            (Some(order), [_]) => x.power_norm(order, &axes),
            (Some(order), &[rows, columns]) => x.matrix_norm(order, [rows, columns])?.without_reduced(&axes),
            (Some(order), listed) => Err(error!(Shape, "order {order} needs one or two axes, not {}", listed.len())),
        })
    }

    /// `sum(|x| ^ order) ^ (1 / order)`, with all of `axes` taken as one vector. Order 0 counts the nonzero elements,
    /// and the infinities give the greatest and least size.
    pub fn vector_norm(&self, order: f64, axes: impl Into<Axes>) -> Result<Array> {
        self.measure("vector_norm", |x| x.power_norm(order, &axes.into()))
    }

    /// The sum of the singular values of the matrices along two axes: NumPy's order "nuc".
    pub fn nuclear_norm(&self, axes: impl Into<Axes>) -> Result<Array> {
        let axes = axes.into();
        self.measure("norm", |x| match axes.as_listed(x.ndim())?.as_slice() {
            &[rows, columns] => x.of_singular_values([rows, columns], |values| values.sum(-1))?.without_reduced(&axes),
            listed => Err(error!(Shape, "the nuclear norm needs two axes, not {}", listed.len())),
        })
    }

    /// Reduces each matrix's singular values to one number, and keeps the matrix's two axes.
    fn of_singular_values(&self, axes: [usize; 2], reduced: impl FnOnce(Array) -> Result<Array>) -> Result<Array> {
        let axes = axes.map(|axis| axis as isize);
        reduced(singular_values(&self.moveaxis(&axes, &[-2, -1])?)?)?.expand_dims(&axes)
    }

    fn measure(&self, name: &str, norm: impl FnOnce(Array) -> Result<Array>) -> Result<Array> {
        let dtype = inexact(self.dtype());
        named(name, || with_dtype(norm(with_dtype(self.clone(), accumulator_for(dtype))?)?, dtype.real()))
    }

    /// The greatest or least of these sizes. The greatest of none is zero.
    fn extreme_size(&self, greatest: bool, axes: Axes) -> Result<Array> {
        match (greatest, self.size()) {
            (true, 0) => self.sum(axes),
            (true, _) => self.max(axes),
            (false, _) => self.min(axes),
        }
    }

    fn matrix_norm(&self, order: f64, [rows, columns]: [usize; 2]) -> Result<Array> {
        if order.abs() == 2.0 {
            return self.of_singular_values([rows, columns], |values| values.extreme_size(order > 0.0, Axes::from(-1)));
        }
        let is_known = order.abs() == 1.0 || order.is_infinite();
        ensure!(is_known, Value, "a matrix has no order {order}; there are Frobenius, nuclear, ±1, ±2 and ±infinity");
        let (summed, compared) = if order.is_infinite() { (columns, rows) } else { (rows, columns) };
        let along = |axis: usize| Axes::from(axis as isize).keepdims(true);
        abs(self)?.sum(along(summed))?.extreme_size(order > 0.0, along(compared))
    }

    fn power_norm(&self, order: f64, axes: &Axes) -> Result<Array> {
        ensure!(!order.is_nan(), Value, "the order is NaN");
        match order {
            0.0 => return self.count_nonzero(axes.clone()),
            1.0 => return abs(self)?.sum(axes.clone()),
            2.0 => return self.euclidean_norm(axes),
            _ if order.is_infinite() => return abs(self)?.extreme_size(order > 0.0, axes.clone()),
            _ => {}
        }
        if order.abs() < 0.5 {
            // Such powers stay in range, where a ratio of sizes might not, and would still count.
            return pow(pow(abs(self)?, order)?.sum(axes.clone())?, 1.0 / order);
        }
        // Sizes are taken relative to the one that dominates the sum.
        let kept = axes.clone().keepdims(true);
        let dominant = abs(self)?.extreme_size(order > 0.0 || self.size() == 0, kept.clone())?;
        let unit = compose(self.device(), [dominant.into()], None, |[x]| x.isfinite().logical_and(&x).r#where(&x, 1))?;
        let total = pow(divide(abs(self)?, &unit)?, order)?.sum(kept)?;
        multiply(pow(total, 1.0 / order)?, unit)?.without_reduced(axes)
    }

    /// One pass sums the squares at three scales, of which at least one is in range. They are powers of two, so they
    /// add no rounding error.
    fn euclidean_norm(&self, axes: &Axes) -> Result<Array> {
        let dtype = self.dtype().real();
        let (large, too_small) = if dtype == DType::F32 { (90, -60) } else { (600, -400) };
        let [shrink, grow] = [-large, large].map(|exponent| 2f64.powi(exponent));
        let totals = reduce_composite([self.into()], axes, &adding(&[dtype; 3])?, |[x]| {
            [1.0, shrink, grow].map(|scale| x.by_parts(self.dtype(), |part| part * scale).squared_size(self.dtype()))
        })?;
        compose(self.device(), totals.map(Input::from), None, |[plain, shrunk, grown]| {
            let (is_high, is_low) = (plain.isinf(), plain.less(2f64.powi(too_small)));
            let root = is_high.r#where(shrunk, is_low.r#where(grown, plain)).sqrt();
            is_high.r#where(&root * grow, is_low.r#where(&root * shrink, &root))
        })
    }
}
