//! The median, which sorts.

use super::common::{named, narrow};
use crate::array::Array;
use crate::array::functions::{isnan, r#where};
use crate::error::Result;
use crate::layout::{Axes, Dims};

impl Array {
    /// The middle element along `axes`, or the mean of the middle two, in the dtype that [`mean`](Self::mean) gives.
    /// It is NaN where there is a NaN, or no element.
    ///
    /// ```
    /// let x = ndgpu::default_device()?.array(&[7, 1, 4, 2], &[4])?;
    /// assert_eq!(x.median(..)?.item::<f64>()?, 3.0);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn median(&self, axes: impl Into<Axes>) -> Result<Array> {
        let axes = axes.into();
        named("median", || {
            let reduced = axes.resolve(self.ndim())?;
            let kept = (0..self.ndim()).filter(|axis| !reduced.contains(axis));
            let order: Dims = kept.clone().chain(reduced.iter().copied()).collect();
            let count: usize = reduced.iter().map(|&axis| self.shape()[axis]).product();
            let lines: usize = kept.map(|axis| self.shape()[axis]).product();
            let sorted = self.with_axes(&order).reshape(&[lines, count])?.sort(-1)?;

            let middle = narrow(&sorted, 1, count.saturating_sub(1) / 2, (2 - count % 2).min(count));
            let mut median = middle.mean(Axes::from(1).keepdims(true))?;
            if count > 0 && self.dtype().is_inexact() {
                // NaN sorts last.
                let last = narrow(&sorted, 1, count - 1, 1);
                median = r#where(isnan(&last)?, last, median)?;
            }
            let length = |axis| if reduced.contains(&axis) { 1 } else { self.shape()[axis] };
            median.reshape(&(0..self.ndim()).map(length).collect::<Dims>())?.without_reduced(&axes)
        })
    }
}
