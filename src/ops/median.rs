//! Medians, and the lines of elements that they and quantiles are taken from.

use super::common::{count_up, named, narrow};
use super::statistics::{Nans, accumulator_for, inexact};
use crate::array::functions::equal;
use crate::array::{Array, compose};
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::{Axes, Dims};

/// An array as a matrix, with a row for each element of a reduction's result.
pub(super) struct Lines {
    pub rows: Array,
    /// The kept axes and then the reduced ones.
    order: Dims,
    /// The reduction's shape.
    pub result_shape: Dims,
    nans: Nans,
}

impl Lines {
    pub fn new(array: &Array, axes: &Axes, nans: Nans) -> Result<Self> {
        let (reduced, shape) = (axes.resolve(array.ndim())?, array.shape());
        let kept = (0..shape.len()).filter(|axis| !reduced.contains(axis));
        let order: Dims = kept.chain(reduced.iter().copied()).collect();
        let extent = |axis| if reduced.contains(&axis) { axes.keeps_dims().then_some(1) } else { Some(shape[axis]) };
        let result_shape: Dims = (0..shape.len()).filter_map(extent).collect();
        let matrix: [usize; 2] = [result_shape.iter().product(), reduced.iter().map(|&axis| shape[axis]).product()];
        Ok(Self { rows: array.with_axes(&order).reshape(&matrix)?, order, result_shape, nans })
    }

    pub fn length(&self) -> usize {
        self.rows.shape()[1]
    }

    /// Another array of the first one's shape, as such a matrix.
    pub fn alike(&self, array: &Array) -> Result<Array> {
        array.with_axes(&self.order).reshape(self.rows.shape())
    }

    /// A column of how many elements count in each row, or one number for all. With 0 the result must be NaN.
    pub fn counts(&self) -> Result<Array> {
        let (rows, length) = (&self.rows, self.length());
        if !rows.dtype().is_inexact() {
            return rows.device().full(&[1, 1], length, DType::I64);
        }
        let numbers = equal(rows, rows)?.count_nonzero(Axes::from(1).keepdims(true))?;
        if self.nans == Nans::Skip {
            return Ok(numbers);
        }
        compose(rows.device(), [numbers.into(), length.into()], None, |[numbers, length]| {
            numbers.equal(length).r#where(&numbers, 0)
        })
    }

    /// Ranks held within the elements that count. Where none does, it is the last rank, which a NaN has.
    pub fn bounded(&self, ranks: Array, counts: &Array) -> Result<Array> {
        let inputs = [ranks.into(), counts.into(), (self.length() - 1).into()];
        compose(self.rows.device(), inputs, None, |[rank, count, last]| {
            count.r#where(rank.minimum(&count - 1).maximum(0), last)
        })
    }
}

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
        named("median", || self.middle(axes.into(), Nans::Keep))
    }

    /// The median of the elements that are not NaN.
    pub fn nanmedian(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("nanmedian", || self.middle(axes.into(), Nans::Skip))
    }

    fn middle(&self, axes: Axes, nans: Nans) -> Result<Array> {
        if self.size() == 0 {
            return self.mean(axes);
        }
        let (device, lines) = (self.device(), Lines::new(self, &axes, nans)?);
        let counts = lines.counts()?;
        let inputs = [(&counts).into(), count_up(device, 2)?.into()];
        let ranks = compose(device, inputs, None, |[count, side]| (count - 1 + side) >> 1)?;
        let pairs = lines.rows.order_statistics(&lines.bounded(ranks, &counts)?)?;

        let (dtype, wide) = (inexact(self.dtype()), accumulator_for(inexact(self.dtype())));
        let inputs = [narrow(&pairs, 1, 0, 1).into(), narrow(&pairs, 1, 1, 1).into(), counts.into()];
        let median = compose(device, inputs, None, |[low, high, count]| {
            let mean = (low.astype(wide) + high.astype(wide)).by_parts(wide, |part| part * 0.5);
            (count & 1).r#where(low.astype(dtype), mean.astype(dtype))
        })?;
        median.reshape(&lines.result_shape)
    }
}
