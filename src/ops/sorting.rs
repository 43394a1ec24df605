//! Sorting, and searching in what is sorted.

use super::common::{flat, named, with_dtype};
use crate::array::{Array, Operand};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Dims, Order, Tuple, normalize_axis};
use crate::work::{Kind, Work};

/// How [`Array::sort`] and [`Array::argsort`] run. An axis number converts to it, and the default is the last axis.
///
/// Every sort is stable. NaNs count as greater than any number, and the two zeros as equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sorting {
    pub(super) axis: Option<isize>,
    pub(super) descending: bool,
}

impl Sorting {
    /// Sorts along this axis, or with `None` the flattened array.
    pub fn along(axis: impl Into<Option<isize>>) -> Self {
        Self { axis: axis.into(), descending: false }
    }

    /// Sets whether the greatest come first. Equal elements keep their order either way.
    #[must_use]
    pub fn descending(self, descending: bool) -> Self {
        Self { descending, ..self }
    }
}

impl Default for Sorting {
    fn default() -> Self {
        Self::along(-1)
    }
}

impl From<isize> for Sorting {
    fn from(axis: isize) -> Self {
        Self::along(axis)
    }
}

/// On which side of its equals [`Array::searchsorted`] places a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    /// Before them.
    #[default]
    Left,
    /// After them.
    Right,
}

type Fill<'a> = dyn Fn(&Array, &[Array]) -> Result<()> + 'a;

/// The int64 indices that sort along an axis by several keys of one shape. The last key counts most, and the sort is
/// stable.
pub fn lexsort(keys: &[&Array], axis: isize) -> Result<Array> {
    named("lexsort", || {
        let (first, others) = keys.split_first().ok_or_else(|| error!(Type, "there must be at least one key"))?;
        for key in others {
            let (ours, theirs) = (Tuple(first.shape()), Tuple(key.shape()));
            ensure!(key.shape() == first.shape(), Shape, "the keys differ in shape: {ours} and {theirs}");
        }
        if first.ndim() == 0 {
            return normalize_axis(axis, 1).and_then(|_| first.device().zeros(&[], DType::I64));
        }
        let mut order = first.sorted(axis.into(), true)?.remove(1);
        for key in others {
            order = order.take_along_axis(&key.take_along_axis(&order, axis)?.sorted(axis.into(), true)?[1], axis)?;
        }
        order.astype(DType::I64)?.as_contiguous(Order::C)
    })
}

impl Array {
    /// A sorted copy.
    ///
    /// ```
    /// # use ndgpu::Sorting;
    /// let x = ndgpu::default_device()?.array(&[2, 3, 1], &[3])?;
    /// assert_eq!(x.sort(-1)?.to_vec::<i32>()?, [1, 2, 3]);
    /// assert_eq!(x.argsort(Sorting::along(0).descending(true))?.to_vec::<i64>()?, [1, 0, 2]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn sort(&self, how: impl Into<Sorting>) -> Result<Array> {
        named("sort", || {
            let sorted = self.sorted(how.into(), false)?.remove(0);
            if sorted.ndim() > 1 { sorted.laid_out(&self.axis_order()) } else { Ok(sorted) }
        })
    }

    /// The int64 indices that sort it.
    pub fn argsort(&self, how: impl Into<Sorting>) -> Result<Array> {
        named("argsort", || {
            let array = if self.ndim() == 0 { flat(self)? } else { self.clone() };
            array.sorted(how.into(), true)?[1].astype(DType::I64)?.as_contiguous(Order::C)
        })
    }

    /// A complex copy, sorted along the last axis. Integers of up to 16 bits give complex64, and other real numbers
    /// complex128.
    pub fn sort_complex(&self) -> Result<Array> {
        let dtype = match self.dtype() {
            DType::I8 | DType::U8 | DType::I16 | DType::U16 | DType::C64 => DType::C64,
            _ => DType::C128,
        };
        named("sort_complex", || with_dtype(self.sort(-1)?, dtype))
    }

    /// The sorted elements and then, if asked for, the uint32 indices that they came from.
    pub(super) fn sorted(&self, how: Sorting, with_indices: bool) -> Result<Vec<Array>> {
        let kind = Kind::Sort { descending: how.descending };
        self.rearranged(how, with_indices, &|rows, results| Work::new(kind, [rows], results).run())
    }

    /// Narrow elements share words, which makes each store atomic. So they are widened if there is room.
    pub(super) fn sorting_dtype(&self) -> DType {
        let widens = self.dtype().itemsize() < 4 && self.device().ensure_fits(16 * self.size() as u64).is_ok();
        let wide = if self.dtype().is_float() { DType::F32 } else { DType::I32 };
        if widens { wide } else { self.dtype() }
    }

    /// Like [`sorted`](Self::sorted), where `fill` makes the results of rows that lie along the last axis.
    pub(super) fn rearranged(&self, how: Sorting, with_indices: bool, fill: &Fill) -> Result<Vec<Array>> {
        let array = if how.axis.is_none() { flat(self)? } else { self.clone() };
        let (device, rank) = (self.device(), array.ndim());
        let axis = normalize_axis(how.axis.unwrap_or(0), rank)?;
        let (length, most) = (array.shape()[axis], u32::MAX);
        ensure!(!with_indices || length <= most as usize, Limit, "an axis of {length} elements is longer than {most}");
        let order: Dims = (0..rank).filter(|&other| other != axis).chain([axis]).collect();
        let back: Dims = (0..axis).chain([rank - 1]).chain(axis..rank - 1).collect();
        let rows = array.with_layout(array.layout().select_axes(&order));

        let dtypes = [self.sorting_dtype(), DType::U32].into_iter().take(1 + usize::from(with_indices));
        let mut results =
            dtypes.map(|dtype| Array::unwritten(device, dtype, rows.shape())).collect::<Result<Vec<_>>>()?;
        fill(&rows, &results)?;
        results[0] = with_dtype(results[0].clone(), self.dtype())?;
        Ok(results.iter().map(|result| result.with_layout(result.layout().select_axes(&back))).collect())
    }

    /// The int64 places at which `values` would go into this ascending vector and keep it sorted.
    /// If it is not in order itself, `sorter` holds the indices that sort it.
    pub fn searchsorted(&self, values: impl Into<Operand>, side: Side, sorter: Option<&Array>) -> Result<Array> {
        named("searchsorted", || {
            let shape = Tuple(self.shape());
            ensure!(self.ndim() == 1, Shape, "the sorted array must have one axis, but has shape {shape}");
            let sorted = match sorter {
                None => self.clone(),
                Some(sorter) => {
                    let theirs = Tuple(sorter.shape());
                    ensure!(sorter.shape() == self.shape(), Shape, "the sorter has shape {theirs}, not {shape}");
                    self.take(sorter, 0)?
                }
            };
            let values = match values.into() {
                Operand::Array(values) => values,
                Operand::Scalar(value) => self.device().fill(&[], value, value.default_dtype())?,
            };
            sorted.places_of(&values, side)
        })
    }

    pub(super) fn places_of(&self, values: &Array, side: Side) -> Result<Array> {
        if self.size() == 0 || values.size() == 0 {
            return self.device().zeros(values.shape(), DType::I64);
        }
        let dtype = self.dtype().promote(values.dtype());
        let common = |array: &Array| if array.dtype() == dtype { Ok(array.clone()) } else { array.astype(dtype) };
        let (sorted, values) = (common(self)?.as_contiguous(Order::C)?, common(values)?);
        let result = Array::unwritten(self.device(), DType::I64, values.shape())?;
        Work::new(Kind::Search { after_equals: side == Side::Right }, [&sorted, &values], [&result]).run()?;
        Ok(result)
    }
}
