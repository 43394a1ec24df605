//! Selections whose length depends on the data, and so must be read back from the device.

use super::common::{count_up, flat, last_count, narrow, require};
use super::{Cumulative, Side, stack};
use crate::array::functions::{floor_divide, greater_equal, less, logical_and, remainder, subtract, r#where};
use crate::array::{Array, Input};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Layout, Order, Tuple, normalize_axis};
use crate::work::Deposit;

impl Array {
    /// The int64 indices of the nonzero elements in the flattened array. It waits for their number.
    pub fn flatnonzero(&self) -> Result<Array> {
        block_on(self.flatnonzero_async())
    }

    /// [`flatnonzero`](Self::flatnonzero), without blocking.
    pub async fn flatnonzero_async(&self) -> Result<Array> {
        self.true_places().await.map_err(|error| error.during("flatnonzero"))
    }

    /// For each axis, the int64 indices of the nonzero elements, in C order. It waits for their number.
    pub fn nonzero(&self) -> Result<Vec<Array>> {
        block_on(self.nonzero_async())
    }

    /// [`nonzero`](Self::nonzero), without blocking.
    pub async fn nonzero_async(&self) -> Result<Vec<Array>> {
        ensure!(self.ndim() > 0, Value, "nonzero: an array with no axes has no indices; use flatnonzero");
        self.true_indices().await.map_err(|error| error.during("nonzero"))
    }

    /// The int64 indices of the nonzero elements, one to a row. It waits for their number.
    pub fn argwhere(&self) -> Result<Array> {
        block_on(self.argwhere_async())
    }

    /// [`argwhere`](Self::argwhere), without blocking.
    pub async fn argwhere_async(&self) -> Result<Array> {
        let indices = self.true_indices().await.map_err(|error| error.during("argwhere"))?;
        // An array of rank 0 has a row if it is nonzero, and no columns.
        Ok(narrow(&stack(&indices.iter().collect::<Vec<_>>(), 0)?, 0, 0, self.ndim()).t())
    }

    pub(super) async fn true_places(&self) -> Result<Array> {
        let flags = flat(&self.astype(DType::Bool)?)?;
        let counter = if self.size() < i32::MAX as usize { DType::I32 } else { DType::I64 };
        let ranks = flags.cumulative_sum(Cumulative::along(0).dtype(counter))?;
        let places = self.device().zeros(&[last_count(&ranks).await?], DType::I64)?;
        let offsets = subtract(r#where(&flags, &ranks, 0)?, 1)?;
        let base = Layout::contiguous(&[], Order::C).broadcast_to(flags.shape())?;
        places.scatter(
            &base,
            &offsets,
            Input::Positions(Layout::contiguous(flags.shape(), Order::C)),
            Deposit::Store,
        )?;
        Ok(places)
    }

    pub(super) async fn true_indices(&self) -> Result<Vec<Array>> {
        let mut rest = self.true_places().await?;
        let mut indices = Vec::new();
        for &extent in self.shape().iter().skip(1).rev() {
            indices.push(remainder(&rest, extent)?);
            rest = floor_divide(&rest, extent)?;
        }
        indices.push(rest);
        indices.reverse();
        Ok(indices)
    }

    /// Repeats each element along `axis` as often as `counts` says, which has one count for each or one for all.
    /// With no axis, the array is flattened. It waits for the total.
    pub fn repeat_each(&self, counts: &Array, axis: impl Into<Option<isize>>) -> Result<Array> {
        block_on(self.repeat_each_async(counts, axis.into()))
    }

    /// [`repeat_each`](Self::repeat_each), without blocking.
    pub async fn repeat_each_async(&self, counts: &Array, axis: Option<isize>) -> Result<Array> {
        self.repeated_by(counts, axis).await.map_err(|error| error.during("repeat"))
    }

    async fn repeated_by(&self, counts: &Array, axis: Option<isize>) -> Result<Array> {
        ensure!(!counts.dtype().is_inexact(), DType, "the counts must be integers, not {}", counts.dtype());
        let array = if axis.is_none() || self.ndim() == 0 { flat(self)? } else { self.clone() };
        let axis = normalize_axis(axis.unwrap_or(0), array.ndim())?;
        let length = array.shape()[axis];
        let fits = counts.ndim() <= 1 && [1, length].contains(&counts.size());
        ensure!(fits, Shape, "counts of shape {} don't fit an axis of {length} elements", Tuple(counts.shape()));
        let counts = counts.astype(DType::I64)?.broadcast_to(&[length])?;
        // The upper bound keeps the total from wrapping round.
        let is_sane = logical_and(greater_equal(&counts, 0)?, less(&counts, i64::MAX / length.max(1) as i64)?)?;
        let counts = require(&counts, &is_sane, error!(Value, "a count is negative or too large"))?;
        let ends = counts.cumulative_sum(0)?;
        let total = last_count(&ends).await?;
        array.take(&ends.places_of(&count_up(self.device(), total)?, Side::Right)?, axis as isize)
    }
}
