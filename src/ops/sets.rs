//! The distinct elements of an array. The two zeros are equal.

use super::common::flat;
use super::{Cumulative, Sorting};
use crate::array::Array;
use crate::array::functions::{isnan, logical_and, logical_not, not_equal, subtract};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::{Layout, Order};
use crate::s;
use crate::work::Deposit;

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

/// What [`Array::unique_with`] gives after the values, in this order. [`Unique`] describes each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UniqueParts {
    /// NumPy's `return_index`.
    pub indices: bool,
    /// NumPy's `return_inverse`.
    pub inverse: bool,
    /// NumPy's `return_counts`.
    pub counts: bool,
    /// Whether all NaNs count as one element.
    pub equal_nan: bool,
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
    async fn of(array: &Array, wanted: UniqueParts) -> Result<Self> {
        let sorted = array.sorted(Sorting::along(None), wanted.indices || wanted.inverse)?;
        let previous = sorted[0].slice(s![..-1])?;
        let mut differs = not_equal(sorted[0].slice(s![1..])?, &previous)?;
        if wanted.equal_nan && array.dtype().is_inexact() {
            // NaNs come last, so only another follows one.
            differs = logical_and(differs, logical_not(isnan(previous)?)?)?;
        }
        let is_start = array.device().ones(&[array.size() + 1], DType::Bool)?;
        is_start.slice(s![1..-1])?.assign(differs)?;
        let bounds = is_start.true_places().await?;
        Ok(Self { sorted, is_start, bounds })
    }

    fn firsts(&self, of: usize) -> Result<Array> {
        self.sorted[of].take(&self.bounds.slice(s![..-1])?, 0)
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
    /// The distinct elements, in ascending order, with all NaNs as one. It waits for their number.
    pub fn unique(&self) -> Result<Array> {
        Ok(self.unique_with(UniqueParts { equal_nan: true, ..UniqueParts::default() })?.remove(0))
    }

    /// The distinct elements, and then the parts that are asked for.
    pub fn unique_with(&self, wanted: UniqueParts) -> Result<Vec<Array>> {
        block_on(self.unique_with_async(wanted))
    }

    /// [`unique_with`](Self::unique_with), without blocking.
    pub async fn unique_with_async(&self, wanted: UniqueParts) -> Result<Vec<Array>> {
        self.distinct("unique", wanted).await
    }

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
        Ok(self.distinct("unique_values", UniqueParts::default()).await?.remove(0))
    }

    /// [`unique_counts`](Self::unique_counts), without blocking.
    pub async fn unique_counts_async(&self) -> Result<(Array, Array)> {
        let mut parts = self.distinct("unique_counts", UniqueParts { counts: true, ..UniqueParts::default() }).await?;
        Ok((parts.remove(0), parts.remove(0)))
    }

    /// [`unique_inverse`](Self::unique_inverse), without blocking.
    pub async fn unique_inverse_async(&self) -> Result<(Array, Array)> {
        let mut parts =
            self.distinct("unique_inverse", UniqueParts { inverse: true, ..UniqueParts::default() }).await?;
        Ok((parts.remove(0), parts.remove(0)))
    }

    /// [`unique_all`](Self::unique_all), without blocking.
    pub async fn unique_all_async(&self) -> Result<Unique> {
        let wanted = UniqueParts { indices: true, inverse: true, counts: true, equal_nan: false };
        let mut parts = self.distinct("unique_all", wanted).await?;
        let mut next = || parts.remove(0);
        Ok(Unique { values: next(), indices: next(), inverse_indices: next(), counts: next() })
    }

    async fn distinct(&self, name: &str, wanted: UniqueParts) -> Result<Vec<Array>> {
        let describe = |runs: Runs| {
            let indices = wanted.indices.then(|| runs.firsts(1)?.astype(DType::I64));
            let (inverse, counts) =
                (wanted.inverse.then(|| runs.inverse(self.shape())), wanted.counts.then(|| runs.counts()));
            [Some(runs.firsts(0)), indices, inverse, counts].into_iter().flatten().collect()
        };
        Runs::of(self, wanted).await.and_then(describe).map_err(|error| error.during(name))
    }
}
