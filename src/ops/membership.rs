//! Which elements two arrays share, and the distinct slices of one. NaN is in no set.

use super::common::{flat, named, narrow, positions_along, with_dtype};
use super::{Side, UniqueParts, concat};
use crate::array::functions::{equal, greater_equal, isnan, logical_and, logical_not, not_equal, subtract};
use crate::array::{Array, compose};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::normalize_axis;

/// With this many members or fewer, comparing with each costs less than a search.
const MAX_COMPARED: usize = 8;

/// What the caller of a set function knows of its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Repeats {
    /// An element may occur several times.
    #[default]
    Possible,
    /// Each occurs once, which spares a sort: NumPy's `assume_unique`.
    Absent,
}

const ONE_NAN: UniqueParts = UniqueParts { indices: false, inverse: false, counts: false, equal_nan: true };

async fn members(array: &Array, repeats: Repeats) -> Result<Array> {
    if repeats == Repeats::Absent { flat(array) } else { Ok(array.unique_with_async(ONE_NAN).await?.remove(0)) }
}

async fn selected(vector: &Array, mask: Array) -> Result<Array> {
    vector.get_async(&[mask.into()]).await
}

/// A vector without its last element, and without its first.
fn neighbours(vector: &Array) -> [Array; 2] {
    [0, 1].map(|start| narrow(vector, 0, start, vector.size().saturating_sub(1)))
}

/// Whether each element of `elements` is among those of `set`. It waits for nothing.
///
/// ```
/// let gpu = ndgpu::default_device()?;
/// let found = ndgpu::isin(&gpu.array(&[1, 2, 3], &[3])?, &gpu.array(&[3.0, 1.0], &[2])?)?;
/// assert_eq!(found.to_vec::<bool>()?, [true, false, true]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn isin(elements: &Array, set: &Array) -> Result<Array> {
    named("isin", || {
        let (set, dtype) = (flat(set)?, elements.dtype().promote(set.dtype()));
        if set.size() <= MAX_COMPARED {
            return equal(elements.with_new_axes(&[-1])?, set)?.any(-1);
        }
        // No dtype holds both uint64 and a signed type. They share the numbers whose top bit is clear.
        let are_unlike = elements.dtype().is_integer() && set.dtype().is_integer() && !dtype.is_integer();
        let dtype = if are_unlike { DType::I64 } else { dtype };
        let (elements, sorted) = (with_dtype(elements.clone(), dtype)?, with_dtype(set, dtype)?.sort(0)?);
        let places = neighbours(&sorted)[0].searchsorted(&elements, Side::Left, None)?;
        let found = equal(sorted.take(&places, 0)?, &elements)?;
        if are_unlike { logical_and(found, greater_equal(elements, 0)?) } else { Ok(found) }
    })
}

/// The distinct elements of both, in ascending order. Like the other set functions, it waits for their number.
pub fn union1d(a: &Array, b: &Array) -> Result<Array> {
    block_on(union1d_async(a, b))
}

/// [`union1d`], without blocking.
pub async fn union1d_async(a: &Array, b: &Array) -> Result<Array> {
    members(&concat(&[a, b], None)?, Repeats::Possible).await
}

/// The distinct elements that both have, in ascending order. With `with_indices`, two more arrays tell where each
/// first occurs in the flattened `a` and `b`.
pub fn intersect1d(a: &Array, b: &Array, repeats: Repeats, with_indices: bool) -> Result<Vec<Array>> {
    block_on(intersect1d_async(a, b, repeats, with_indices))
}

/// [`intersect1d`], without blocking.
pub async fn intersect1d_async(a: &Array, b: &Array, repeats: Repeats, with_indices: bool) -> Result<Vec<Array>> {
    let mut sets = Vec::new();
    for array in [a, b] {
        sets.push(match repeats {
            Repeats::Absent => vec![flat(array)?],
            Repeats::Possible => array.unique_with_async(UniqueParts { indices: with_indices, ..ONE_NAN }).await?,
        });
    }
    let sorted = concat(&[&sets[0][0], &sets[1][0]], 0)?.sorted(0.into(), with_indices)?;
    let [earlier, later] = neighbours(&sorted[0]);
    let shared = equal(&earlier, later)?.flatnonzero_async().await?;
    let mut results = vec![earlier.take(&shared, 0)?];
    // The sort is stable, so of two equal elements that of `a` comes first.
    for (order, (set, start)) in
        sorted.get(1).into_iter().flat_map(neighbours).zip([(&sets[0], 0), (&sets[1], sets[0][0].size())])
    {
        let places = subtract(order.take(&shared, 0)?.astype(DType::I64)?, start)?;
        results.push(set.get(1).map_or(Ok(places.clone()), |firsts| firsts.take(&places, 0))?);
    }
    Ok(results)
}

/// The distinct elements of `a` that `b` lacks, in ascending order, or in that of `a` if repeats are absent.
pub fn setdiff1d(a: &Array, b: &Array, repeats: Repeats) -> Result<Array> {
    block_on(setdiff1d_async(a, b, repeats))
}

/// [`setdiff1d`], without blocking.
pub async fn setdiff1d_async(a: &Array, b: &Array, repeats: Repeats) -> Result<Array> {
    let a = members(a, repeats).await?;
    selected(&a, logical_not(isin(&a, b)?)?).await
}

/// The distinct elements that only one of the two has, in ascending order.
pub fn setxor1d(a: &Array, b: &Array, repeats: Repeats) -> Result<Array> {
    block_on(setxor1d_async(a, b, repeats))
}

/// [`setxor1d`], without blocking.
pub async fn setxor1d_async(a: &Array, b: &Array, repeats: Repeats) -> Result<Array> {
    let sorted = concat(&[&members(a, repeats).await?, &members(b, repeats).await?], 0)?.sort(0)?;
    if sorted.size() == 0 {
        return Ok(sorted);
    }
    let ([earlier, later], end) = (neighbours(&sorted), a.device().ones(&[1], DType::Bool)?);
    let [starts, ends] = neighbours(&concat(&[&end, &not_equal(earlier, later)?, &end], 0)?);
    selected(&sorted, logical_and(starts, ends)?).await
}

/// For each element, how many others are less. That keeps their order and their ties, in 32 bits.
fn ranks(array: &Array) -> Result<Array> {
    flat(array)?.sort(0)?.searchsorted(array, Side::Left, None)
}

/// One uint64 that orders as a pair of ranks does.
fn paired(high: &Array, low: &Array) -> Result<Array> {
    compose(high.device(), [high.into(), low.into()], None, |[high, low]| {
        (high.astype(DType::U64) << 32) | low.astype(DType::U64)
    })
}

/// A number for each row of a matrix, in the rows' lexical order. Only equal rows share one.
fn row_keys(rows: &Array) -> Result<Array> {
    let (device, count, most) = (rows.device(), rows.shape()[0], u32::MAX);
    ensure!(rows.size() <= most as usize, Limit, "{} elements are more than {most}", rows.size());
    if rows.size() == 0 {
        return device.zeros(&[count], DType::U32);
    }
    // Each round merges neighbouring columns, so the sorts halve in size however long the rows are.
    let mut keys = rows.clone();
    while let columns @ 2.. = keys.shape()[1] {
        let mut ranks = ranks(&keys)?;
        if columns % 2 == 1 {
            ranks = concat(&[&ranks, &narrow(&ranks, 1, 0, 1)], 1)?;
        }
        keys = paired(&ranks.slice(crate::s![.., ..;2])?, &ranks.slice(crate::s![.., 1..;2])?)?;
    }
    let keys = flat(&keys)?;
    if !rows.dtype().is_inexact() {
        return Ok(keys);
    }
    let inputs = [isnan(rows)?.any(1)?.into(), positions_along(&[count], &[0])];
    paired(&ranks(&keys)?, &compose(device, inputs, None, |[has_nan, row]| has_nan.r#where(row, 0))?)
}

impl Array {
    /// The distinct slices along an axis, in lexical order, and then the parts that are asked for. A slice that holds a
    /// NaN equals no other, unless the array is a vector.
    pub fn unique_along(&self, axis: isize, wanted: UniqueParts) -> Result<Vec<Array>> {
        block_on(self.unique_along_async(axis, wanted))
    }

    /// [`unique_along`](Self::unique_along), without blocking.
    pub async fn unique_along_async(&self, axis: isize, wanted: UniqueParts) -> Result<Vec<Array>> {
        let count = self.shape()[named("unique", || normalize_axis(axis, self.ndim()))?];
        if self.ndim() == 1 {
            return self.unique_with_async(wanted).await;
        }
        let rows = self.moveaxis(&[axis], &[0])?.reshape(&[count, self.size() / count.max(1)])?;
        let keys = named("unique", || row_keys(&rows))?;
        let mut parts = keys.unique_with_async(UniqueParts { indices: true, ..wanted }).await?;
        parts[0] = self.take(&parts[1], axis)?;
        if !wanted.indices {
            parts.remove(1);
        }
        Ok(parts)
    }
}
