//! Selection: the elements of given ranks, and partitions around them.

use super::Sorting;
use super::common::{flat, named, narrow};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{Result, ensure};
#[cfg(feature = "radix")]
use crate::kernel::sort::can_select;
use crate::layout::{Order, normalize_axis};
#[cfg(feature = "radix")]
use crate::work::{Kind, Work};

impl Array {
    /// A copy in which each place in `kth` holds the element that a sort would put there, with none greater before it
    /// and none less after it. A negative place counts from the end.
    ///
    /// ```
    /// let x = ndgpu::default_device()?.array(&[7, 1, 9, 4, 2], &[5])?;
    /// assert_eq!(x.partition(&[2], 0)?.to_vec::<i32>()?[2], 4);
    /// assert_eq!(x.argpartition(&[-1], 0)?.to_vec::<i64>()?[4], 2);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn partition(&self, kth: &[isize], how: impl Into<Sorting>) -> Result<Array> {
        named("partition", || {
            let parted = self.partitioned(kth, how.into(), false)?.remove(0);
            if parted.ndim() > 1 { parted.laid_out(&self.axis_order()) } else { Ok(parted) }
        })
    }

    /// The int64 indices that [partition](Self::partition) it.
    pub fn argpartition(&self, kth: &[isize], how: impl Into<Sorting>) -> Result<Array> {
        named("argpartition", || {
            let array = if self.ndim() == 0 { flat(self)? } else { self.clone() };
            array.partitioned(kth, how.into(), true)?[1].astype(DType::I64)?.as_contiguous(Order::C)
        })
    }

    /// The first `k` elements of a sort, and their int64 indices. The rest are not sorted.
    ///
    /// ```
    /// # use ndgpu::Sorting;
    /// let x = ndgpu::default_device()?.array(&[7, 1, 9, 7, 2], &[5])?;
    /// let (greatest, indices) = x.top_k(2, Sorting::along(0).descending(true))?;
    /// assert_eq!((greatest.to_vec::<i32>()?, indices.to_vec::<i64>()?), (vec![9, 7], vec![2, 0]));
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn top_k(&self, k: usize, how: impl Into<Sorting>) -> Result<(Array, Array)> {
        named("top_k", || {
            let how = how.into();
            let (axis, length) = self.sorted_axis(how)?;
            ensure!(k <= length, Value, "cannot take {k} elements from an axis of {length}");
            let parted = self.partitioned(&[k.saturating_sub(1) as isize], how, true)?;
            // Equal elements are still in their first order, so ties fall as they do in a sort.
            let sorted = narrow(&parted[0], axis, 0, k).sorted(how, true)?;
            let indices = narrow(&parted[1], axis, 0, k).take_along_axis(&sorted[1], axis as isize)?;
            Ok((sorted[0].as_contiguous(Order::C)?, indices.astype(DType::I64)?))
        })
    }

    /// The axis of the result that is sorted, and its length.
    fn sorted_axis(&self, how: Sorting) -> Result<(usize, usize)> {
        let Some(axis) = how.axis else { return Ok((0, self.size())) };
        normalize_axis(axis, self.ndim()).map(|axis| (axis, self.shape()[axis]))
    }

    /// Like [`sorted`](Self::sorted), but only the places `kth` need be right. Equal elements keep their order.
    fn partitioned(&self, kth: &[isize], how: Sorting, with_indices: bool) -> Result<Vec<Array>> {
        let length = self.sorted_axis(how)?.1 as isize;
        for k in kth.iter().filter(|_| self.size() > 0) {
            ensure!((-length..length).contains(k), Value, "kth {k} is out of bounds for an axis of {length} elements");
        }
        #[cfg(feature = "radix")]
        if self.size() > 0 {
            let (device, lines, descending) = (self.device(), self.size() / length as usize, how.descending);
            let rank = |k: &isize| if descending { -1 - k } else { *k }.rem_euclid(length) as u32;
            let mut ranks: Vec<_> = kth.iter().map(rank).collect();
            ranks.sort_unstable();
            ranks.dedup();
            if can_select(lines, length as usize, ranks.len(), self.dtype(), device) {
                return self.rearranged(how, with_indices, &|rows, results| {
                    let matrix = rows.as_contiguous(Order::C)?.reshape(&[lines, length as usize])?;
                    let pivots = matrix.selected(&device.array(&ranks, &[1, ranks.len()])?)?;
                    Work::new(Kind::Partition { descending }, [&matrix, &pivots], results).run()
                });
            }
        }
        self.sorted(how, with_indices)
    }

    /// From each row of a matrix, the elements that a sort would put at `ranks`: a matrix with a row for each, or one
    /// for all. They must be in bounds.
    pub(super) fn order_statistics(&self, ranks: &Array) -> Result<Array> {
        #[cfg(feature = "radix")]
        if can_select(self.shape()[0], self.shape()[1], ranks.shape()[1], self.dtype(), self.device()) {
            return super::common::with_dtype(self.selected(ranks)?, self.dtype());
        }
        self.sorted(Sorting::along(1), false)?[0].take_along_axis(ranks, 1)
    }

    /// The same by selection, in the dtype that a sort works in.
    #[cfg(feature = "radix")]
    fn selected(&self, ranks: &Array) -> Result<Array> {
        let shape = [self.shape()[0], ranks.shape()[1]];
        let elements = Array::unwritten(self.device(), self.sorting_dtype(), &shape)?;
        Work::new(Kind::Select, [self, &ranks.broadcast_to(&shape)?], [&elements]).run()?;
        Ok(elements)
    }
}
