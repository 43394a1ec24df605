//! The distinct elements of an array. As in the Array API, every NaN is distinct, and the two zeros are equal.

use super::common::flat;
use super::{Cumulative, Sorting};
use crate::array::Array;
use crate::array::functions::{not_equal, subtract};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::scatter::Deposit;
use crate::layout::{Layout, Order};
use crate::s;

/// What [`Array::unique_all`] finds. All but the values are int64.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unique {
    /// The distinct elements, in ascending order.
    pub values: Array,
    /// Where each first occurs in the flattened array.
    pub indices: Array,
    /// For each element of the array, and in its shape, its place among the values.
    pub inverse_indices: Array,
    /// How often each occurs.
    pub counts: Array,
}

/// The sorted elements, cut into runs of equal ones.
struct Runs {
    /// The elements, and then if asked for the indices that they came from.
    sorted: Vec<Array>,
    /// Whether a run starts at each element. One more starts past the end.
    is_start: Array,
    /// Where each run starts, and then where the last ends.
    bounds: Array,
}

impl Runs {
    async fn of(array: &Array, with_indices: bool) -> Result<Self> {
        let sorted = array.sorted(Sorting::along(None), with_indices)?;
        let is_start = array.device().ones(&[array.size() + 1], DType::Bool)?;
        is_start.slice(s![1..-1])?.assign(not_equal(&sorted[0].slice(s![1..])?, &sorted[0].slice(s![..-1])?)?)?;
        let bounds = is_start.true_places().await?;
        Ok(Self { sorted, is_start, bounds })
    }

    fn firsts(&self, of: usize) -> Result<Array> {
        self.sorted[of].take(&self.bounds.slice(s![..-1])?, 0)
    }

    fn values(&self) -> Result<Array> {
        self.firsts(0)
    }

    fn counts(&self) -> Result<Array> {
        subtract(self.bounds.slice(s![1..])?, self.bounds.slice(s![..-1])?)
    }

    fn inverse(&self, shape: &[usize]) -> Result<Array> {
        let order = &self.sorted[1];
        let numbers = self.is_start.slice(s![..-1])?.cumulative_sum(Cumulative::along(0).dtype(DType::U32))?;
        let inverse = order.device().zeros(shape, DType::I64)?;
        let base = Layout::contiguous(&[], Order::C).broadcast_to(order.shape())?;
        flat(&inverse)?.scatter(&base, order, subtract(numbers, 1)?.into(), Deposit::Store)?;
        Ok(inverse)
    }
}

impl Array {
    /// The distinct elements, in ascending order. Every NaN is distinct. It waits for their number.
    pub fn unique_values(&self) -> Result<Array> {
        block_on(self.unique_values_async())
    }

    /// The distinct elements, and how often each occurs.
    pub fn unique_counts(&self) -> Result<(Array, Array)> {
        block_on(self.unique_counts_async())
    }

    /// The distinct elements, and for each element of this array its place among them.
    pub fn unique_inverse(&self) -> Result<(Array, Array)> {
        block_on(self.unique_inverse_async())
    }

    /// The distinct elements, with their first indices, inverse indices and counts.
    pub fn unique_all(&self) -> Result<Unique> {
        block_on(self.unique_all_async())
    }

    /// [`unique_values`](Self::unique_values), without blocking.
    pub async fn unique_values_async(&self) -> Result<Array> {
        self.with_runs("unique_values", false, Runs::values).await
    }

    /// [`unique_counts`](Self::unique_counts), without blocking.
    pub async fn unique_counts_async(&self) -> Result<(Array, Array)> {
        self.with_runs("unique_counts", false, |runs| Ok((runs.values()?, runs.counts()?))).await
    }

    /// [`unique_inverse`](Self::unique_inverse), without blocking.
    pub async fn unique_inverse_async(&self) -> Result<(Array, Array)> {
        self.with_runs("unique_inverse", true, |runs| Ok((runs.values()?, runs.inverse(self.shape())?))).await
    }

    /// [`unique_all`](Self::unique_all), without blocking.
    pub async fn unique_all_async(&self) -> Result<Unique> {
        let describe = |runs: &Runs| {
            let (values, indices) = (runs.values()?, runs.firsts(1)?.astype(DType::I64)?);
            Ok(Unique { values, indices, inverse_indices: runs.inverse(self.shape())?, counts: runs.counts()? })
        };
        self.with_runs("unique_all", true, describe).await
    }

    async fn with_runs<T>(&self, name: &str, with_indices: bool, then: impl Fn(&Runs) -> Result<T>) -> Result<T> {
        Runs::of(self, with_indices).await.and_then(|runs| then(&runs)).map_err(|error| error.during(name))
    }
}
