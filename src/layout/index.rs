//! NumPy's basic indexing: integers, slices, new axes and the ellipsis.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use super::{Dims, Layout, MAX_RANK, Strides};
use crate::error::{Result, ensure};

/// Python's `start:stop:step`. Negative bounds count from the end, and bounds past an end are clipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The first index, or `None` for the end that the step starts from.
    pub start: Option<isize>,
    /// The index to stop before, or `None` to go all the way.
    pub stop: Option<isize>,
    /// The distance between indices. It may be negative, but not zero.
    pub step: isize,
}

impl Slice {
    /// The same bounds with another step.
    #[must_use]
    pub fn step_by(self, step: isize) -> Self {
        Self { step, ..self }
    }

    /// The first index and the number of indices along an axis of `extent` elements.
    fn resolve(self, extent: usize) -> Result<(isize, usize)> {
        ensure!(self.step != 0, Value, "a slice's step cannot be zero");
        let extent = extent as isize;
        let (low, high) = if self.step > 0 { (0, extent) } else { (-1, extent - 1) };
        let clip = |bound: isize| (if bound < 0 { bound + extent } else { bound }).clamp(low, high);
        let (from, to) = if self.step > 0 { (low, high) } else { (high, low) };
        let (start, stop) = (self.start.map_or(from, clip), self.stop.map_or(to, clip));
        let distance = ((stop - start) * self.step.signum()).max(0) as usize;
        Ok((start, distance.div_ceil(self.step.unsigned_abs())))
    }
}

/// One item of a basic index. The [`s!`](crate::s) macro builds a list of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    /// One position, which removes the axis. A negative one counts from the end.
    At(isize),
    /// A range of positions.
    Slice(Slice),
    /// A new axis of length 1: NumPy's `None`.
    NewAxis,
    /// As many whole axes as the other items leave: NumPy's `...`.
    Ellipsis,
}

/// Builds a basic index with NumPy's meanings: `s![1, ..;-1, 2..5, NewAxis, Ellipsis]` is `[1, ::-1, 2:5, None, ...]`.
///
/// A step follows a semicolon, and the bounds are Python's, so `s![5..1;-2]` takes 5 and 3.
#[macro_export]
macro_rules! s {
    (@item $index:expr) => { $crate::Index::from($index) };
    (@item $range:expr; $step:expr) => { $crate::Index::Slice($crate::Slice::from($range).step_by($step)) };
    ($($index:expr $(; $step:expr)?),* $(,)?) => {{
        #[allow(unused_imports)]
        use $crate::Index::{Ellipsis, NewAxis};
        #[allow(clippy::reversed_empty_ranges)]
        let items: [$crate::Index; _] = [$($crate::s!(@item $index $(; $step)?)),*];
        items
    }};
}

impl From<RangeFull> for Slice {
    fn from(_: RangeFull) -> Self {
        Self { start: None, stop: None, step: 1 }
    }
}

impl<T: Into<Slice>> From<T> for Index {
    fn from(range: T) -> Self {
        Self::Slice(range.into())
    }
}

/// Saturates, so that a huge index is out of range and doesn't wrap to a negative one.
fn saturate(position: i128) -> isize {
    position.clamp(isize::MIN as i128, isize::MAX as i128) as isize
}

macro_rules! index_from_integers {
    ($($type:ty),*) => {$(
        impl From<$type> for Index {
            fn from(position: $type) -> Self {
                Self::At(saturate(position as i128))
            }
        }

        impl From<Range<$type>> for Slice {
            fn from(range: Range<$type>) -> Self {
                Self { stop: Some(saturate(range.end as i128)), ..Self::from(range.start..) }
            }
        }

        impl From<RangeFrom<$type>> for Slice {
            fn from(range: RangeFrom<$type>) -> Self {
                Self { start: Some(saturate(range.start as i128)), stop: None, step: 1 }
            }
        }

        impl From<RangeTo<$type>> for Slice {
            fn from(range: RangeTo<$type>) -> Self {
                Self { start: None, stop: Some(saturate(range.end as i128)), step: 1 }
            }
        }
    )*};
}

index_from_integers!(i32, i64, isize, usize);

impl Layout {
    pub fn index(&self, items: &[Index]) -> Result<Self> {
        let rank = self.rank();
        let consumed = items.iter().filter(|item| matches!(item, Index::At(_) | Index::Slice(_))).count();
        let ellipses = items.iter().filter(|item| **item == Index::Ellipsis).count();
        ensure!(consumed <= rank, Index, "too many indices: the array has rank {rank}, but {consumed} were given");
        ensure!(ellipses <= 1, Index, "an index can have only one ellipsis");

        let mut view = Self { offset: self.offset, shape: Dims::new(), strides: Strides::new() };
        let mut axis = 0;
        for item in items.iter().chain((ellipses == 0).then_some(&Index::Ellipsis)) {
            match *item {
                Index::At(position) => {
                    let extent = self.shape[axis] as isize;
                    ensure!(
                        (-extent..extent).contains(&position),
                        Index,
                        "index {position} is out of bounds for axis {axis} with size {extent}"
                    );
                    view.offset += position.rem_euclid(extent) * self.strides[axis];
                    axis += 1;
                }
                Index::Slice(slice) => {
                    let (start, length) = slice.resolve(self.shape[axis])?;
                    if length > 0 {
                        view.offset += start * self.strides[axis];
                    }
                    let step = if length > 1 { slice.step } else { 1 };
                    view.insert_axis(view.rank(), length, step * self.strides[axis]);
                    axis += 1;
                }
                Index::NewAxis => view.insert_axis(view.rank(), 1, 0),
                Index::Ellipsis => {
                    for _ in consumed..rank {
                        view.insert_axis(view.rank(), self.shape[axis], self.strides[axis]);
                        axis += 1;
                    }
                }
            }
        }
        ensure!(view.rank() <= MAX_RANK, Index, "an array has at most {MAX_RANK} axes, not {}", view.rank());
        Ok(view)
    }
}
