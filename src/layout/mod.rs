//! Shape and stride arithmetic. Nothing here needs a device.

mod axes;
mod bytes;
mod compose;
mod index;
mod merge;
mod overlap;
mod reshape;
mod rim;
mod split;

use std::fmt;

use smallvec::{SmallVec, smallvec};

pub use axes::Axes;
pub(crate) use axes::{normalize_axes, normalize_axis, sort_axes};
pub(crate) use bytes::ByteSet;
pub(crate) use compose::compose;
pub use index::{Index, Slice};
pub(crate) use merge::{memory_order, merge_axes};
pub(crate) use reshape::resolve_shape;
pub(crate) use split::{Excess, Footprint, Piece, SplitBox};

use crate::dtype::DType;
use crate::error::{Result, ensure, error};

/// The most axes that an array can have.
pub const MAX_RANK: usize = 32;

/// The most elements that a shape can have. Bytes are counted in 64 bits, but elements in an `isize`, which in wasm has
/// 32. There a little is left over for halos and rounding.
pub(crate) const MAX_SIZE: usize = if isize::BITS < 64 { 2_000_000_000 } else { isize::MAX as usize / 16 };

pub(crate) type Dims = SmallVec<[usize; 6]>;
pub(crate) type Strides = SmallVec<[isize; 6]>;

/// The order of elements in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// Row-major: the last axis varies fastest.
    #[default]
    C,
    /// Column-major, as in Fortran: the first axis varies fastest.
    F,
}

impl Order {
    /// The axes from slowest to fastest.
    pub(crate) fn axes(self, rank: usize) -> Dims {
        match self {
            Self::C => (0..rank).collect(),
            Self::F => (0..rank).rev().collect(),
        }
    }
}

/// Prints a shape as NumPy does: `()`, `(3,)`, `(2, 3)`.
pub(crate) struct Tuple<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Tuple<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items: Vec<_> = self.0.iter().map(T::to_string).collect();
        write!(f, "({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
    }
}

/// The number of elements in `shape`, or an error if no array could have that shape.
pub(crate) fn checked_size(shape: &[usize]) -> Result<usize> {
    ensure!(shape.len() <= MAX_RANK, Shape, "an array has at most {MAX_RANK} axes, not {}", shape.len());
    // Zeros count as ones, so that the strides of an empty array can't overflow either.
    let size = shape.iter().fold(1, |size: usize, &extent| size.saturating_mul(extent.max(1)));
    ensure!(
        size <= MAX_SIZE,
        Limit,
        "shape {} has more elements than can be counted, which is {MAX_SIZE}",
        Tuple(shape)
    );
    Ok(shape.iter().product())
}

/// The bytes of storage for `shape`. Both parts of a complex number must be countable, since a view may take either.
pub(crate) fn checked_bytes(shape: &[usize], dtype: DType) -> Result<u64> {
    let size = checked_size(shape)?;
    let is_countable = !dtype.is_complex() || size <= MAX_SIZE / 2;
    ensure!(
        is_countable,
        Limit,
        "shape {} of {dtype} has more parts than can be counted, which is {MAX_SIZE}",
        Tuple(shape)
    );
    Ok(dtype.bytes(size))
}

/// The shape that all of `shapes` broadcast to.
pub(crate) fn broadcast_shapes(shapes: &[&[usize]]) -> Result<Dims> {
    let rank = shapes.iter().map(|shape| shape.len()).max().unwrap_or(0);
    let mut result: Dims = smallvec![1; rank];
    for shape in shapes {
        for (common, &extent) in result.iter_mut().rev().zip(shape.iter().rev()) {
            if *common == 1 {
                *common = extent;
            } else if extent != 1 && extent != *common {
                let listed: Vec<_> = shapes.iter().map(|shape| Tuple(shape).to_string()).collect();
                return Err(error!(Shape, "shapes {} cannot be broadcast together", listed.join(" and ")));
            }
        }
    }
    checked_size(&result)?;
    Ok(result)
}

/// How far below and above its first element a box with these strides reaches.
pub(crate) fn reach(extents: &[usize], strides: &[isize]) -> (isize, isize) {
    let steps = extents.iter().zip(strides).map(|(&extent, &stride)| extent.saturating_sub(1) as isize * stride);
    steps.fold((0, 0), |(low, high), step| (low + step.min(0), high + step.max(0)))
}

/// Where an array's elements lie in its storage, counted in elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub offset: isize,
    pub shape: Dims,
    pub strides: Strides,
}

impl Layout {
    pub fn contiguous(shape: &[usize], order: Order) -> Self {
        Self::dense(shape, &order.axes(shape.len()))
    }

    /// A layout with no gaps, whose axes lie in memory in the order given, slowest first.
    pub fn dense(shape: &[usize], axes: &[usize]) -> Self {
        let mut strides: Strides = smallvec![0; shape.len()];
        let mut stride = 1;
        for &axis in axes.iter().rev() {
            strides[axis] = stride;
            stride *= shape[axis].max(1) as isize;
        }
        Self { offset: 0, shape: shape.into(), strides }
    }

    /// A layout given from outside, checked against the `length` elements that it may touch.
    pub fn checked(offset: usize, shape: &[usize], strides: &[isize], length: usize) -> Result<Self> {
        let (dims, steps) = (Tuple(shape), Tuple(strides));
        ensure!(shape.len() == strides.len(), Shape, "shape {dims} and strides {steps} differ in length");
        if checked_size(shape)? == 0 {
            return Ok(Self::contiguous(shape, Order::C));
        }
        let (mut low, mut high) = (offset as i128, offset as i128);
        for (&extent, &stride) in shape.iter().zip(strides) {
            let step = (extent as i128 - 1) * stride as i128;
            (low, high) = (low + step.min(0), high + step.max(0));
        }
        ensure!(
            low >= 0 && high < length as i128,
            Index,
            "shape {dims} with strides {steps} from element {offset} reaches elements {low} to {high}, of {length}"
        );
        // An axis of one element may carry any stride, and a huge one would overflow later.
        let tame = |stride: &isize| if stride.unsigned_abs() > length { 0 } else { *stride };
        Ok(Self { offset: offset as isize, shape: shape.into(), strides: strides.iter().map(tame).collect() })
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// It saturates, since the box of a contraction can have more indices than a 32-bit host can count.
    pub fn size(&self) -> usize {
        self.shape.iter().copied().fold(1, usize::saturating_mul)
    }

    /// The number of elements, counting those that a stride of zero repeats once.
    pub fn stored_size(&self) -> usize {
        self.shape.iter().zip(&self.strides).map(|(&extent, &stride)| if stride == 0 { 1 } else { extent }).product()
    }

    /// The lowest and highest element touched. Meaningless for an empty layout.
    pub fn bounds(&self) -> (isize, isize) {
        let (low, high) = reach(&self.shape, &self.strides);
        (self.offset + low, self.offset + high)
    }

    pub fn is_contiguous(&self, order: Order) -> bool {
        self.size() == 0 || self.steps_like(&Self::contiguous(&self.shape, order))
    }

    /// Whether both visit the same elements in the same order.
    pub fn same_elements(&self, other: &Self) -> bool {
        self.offset == other.offset && self.shape == other.shape && self.steps_like(other)
    }

    fn steps_like(&self, other: &Self) -> bool {
        (0..self.rank()).all(|axis| self.shape[axis] == 1 || self.strides[axis] == other.strides[axis])
    }

    /// Keeps the listed axes, in that order. An axis left out stays at its first index.
    pub fn select_axes(&self, axes: &[usize]) -> Self {
        Self {
            offset: self.offset,
            shape: axes.iter().map(|&axis| self.shape[axis]).collect(),
            strides: axes.iter().map(|&axis| self.strides[axis]).collect(),
        }
    }

    /// Keeps `length` indices from `start` along one axis. The caller has checked the range.
    pub fn narrow(&self, axis: usize, start: usize, length: usize) -> Self {
        let mut narrowed = self.clone();
        narrowed.offset += start as isize * self.strides[axis];
        narrowed.shape[axis] = length;
        narrowed
    }

    /// The part that a piece of its leading axes takes.
    pub fn part(&self, piece: &Piece) -> Self {
        let narrow = |part: Self, axis: usize| part.narrow(axis, piece.origin[axis], piece.extents[axis]);
        (0..piece.extents.len()).fold(self.clone(), narrow)
    }

    /// The real (0) or imaginary (1) parts of complex elements, counted in real ones.
    pub fn complex_part(&self, part: isize) -> Self {
        let strides = self.strides.iter().map(|stride| 2 * stride).collect();
        Self { offset: 2 * self.offset + part, shape: self.shape.clone(), strides }
    }

    pub fn insert_axis(&mut self, axis: usize, extent: usize, stride: isize) {
        self.shape.insert(axis, extent);
        self.strides.insert(axis, stride);
    }

    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        let mismatch = || error!(Shape, "cannot broadcast shape {} to {}", Tuple(&self.shape), Tuple(shape));
        let added = shape.len().checked_sub(self.rank()).ok_or_else(mismatch)?;
        let mut strides: Strides = smallvec![0; shape.len()];
        for axis in 0..self.rank() {
            if self.shape[axis] == shape[added + axis] {
                strides[added + axis] = self.strides[axis];
            } else if self.shape[axis] != 1 {
                return Err(mismatch());
            }
        }
        Ok(Self { offset: self.offset, shape: shape.into(), strides })
    }

    /// Calls `visit(offset, length)` for each run of adjacent elements, in C order.
    pub fn for_each_run(&self, mut visit: impl FnMut(usize, usize)) {
        if self.size() == 0 {
            return;
        }
        let mut merged = [self.clone()];
        merge_axes(&mut merged, 0..self.rank());
        let [Self { mut offset, mut shape, strides }] = merged;
        let run = if strides.last() == Some(&1) { shape.pop().unwrap_or(1) } else { 1 };
        let mut index: Dims = smallvec![0; shape.len()];
        loop {
            visit(offset as usize, run);
            let Some(axis) = (0..shape.len()).rfind(|&axis| index[axis] + 1 < shape[axis]) else { return };
            for inner in axis + 1..shape.len() {
                offset -= std::mem::take(&mut index[inner]) as isize * strides[inner];
            }
            index[axis] += 1;
            offset += strides[axis];
        }
    }
}

#[cfg(test)]
mod tests;
