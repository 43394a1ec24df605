//! Selections whose length depends on the data, and so must be read back from the device.

use super::common::{count_up, flat, last_count, narrow, require, with_dtype};
use super::{Side, stack};
use crate::array::Array;
use crate::array::functions::{floor_divide, greater_equal, less, logical_and, remainder};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Tuple, normalize_axis};
use crate::work::{Kind, MASK_WORD, Work};

/// Which elements of an array are nonzero, in C order, and how many.
pub(super) struct Mask {
    /// A bit for each element.
    words: Array,
    /// How many bits are set, up to the end of each word.
    ends: Array,
    pub count: usize,
}

impl Mask {
    /// It waits for the count.
    pub async fn count(array: &Array) -> Result<Self> {
        let flags = flat(&with_dtype(array.clone(), DType::Bool)?)?;
        let allocate = || Array::unwritten(array.device(), DType::U32, &[array.size().div_ceil(MASK_WORD)]);
        let (words, counts) = (allocate()?, allocate()?);
        Work::new(Kind::Pack, [&flags], [&words, &counts]).run()?;
        let ends = counts.cumulative_sum(0)?;
        let last = narrow(&ends, 0, ends.size().saturating_sub(1), ends.size().min(1)).read::<u64>()?.await?;
        Ok(Self { count: last.first().map_or(0, |&count| count as usize), words, ends })
    }

    /// Runs a compaction or an expansion along the first axis.
    pub fn transfer(&self, kind: Kind, source: &Array, target: &Array) -> Result<()> {
        Work::new(kind, [&self.words, &self.ends, source], [target]).run()
    }
}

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
        let mask = Mask::count(self).await?;
        let places = Array::unwritten(self.device(), DType::I64, &[mask.count])?;
        Work::new(Kind::Compact, [&mask.words, &mask.ends], [&places]).run()?;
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
