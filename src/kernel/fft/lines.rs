//! Regions as lines along their last axis.

use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::Formula;
use crate::kernel::window::capacity;
use crate::kernel::{Plan, Region, map};
use crate::layout::{Dims, Layout};

pub(super) trait Lines: Sized {
    fn length(&self) -> usize;
    /// The distance between a line's points.
    fn step(&self) -> isize;
    fn narrowed(&self, start: usize, length: usize) -> Self;
    fn reversed(&self) -> Self;
    /// Whether neighbouring lines are closer in memory than a line's neighbouring points, as a matrix's columns are.
    fn are_interleaved(&self) -> bool;
    /// Whether one binding can hold a whole line.
    fn bind(&self, device: &Device) -> bool;
    /// Real lines of even length as complex ones, if they lie in memory as those would.
    fn as_pairs(&self) -> Option<Self>;
    /// As many new lines, which are interleaved if these are.
    fn scratch(&self, dtype: DType, length: usize, device: &Device) -> Result<Self>;
    fn zero(&self, plan: &mut Plan) -> Result<()>;
    /// A copy with no gaps, and zeros up to `length`.
    fn copied(&self, plan: &mut Plan, dtype: DType, length: usize) -> Result<Self>;
    /// Themselves if they have this length, and otherwise such a copy.
    fn padded(&self, plan: &mut Plan, length: usize) -> Result<Self>;
}

impl Lines for Region {
    fn length(&self) -> usize {
        self.layout.shape[self.layout.rank() - 1]
    }

    fn step(&self) -> isize {
        self.layout.strides[self.layout.rank() - 1]
    }

    fn narrowed(&self, start: usize, length: usize) -> Self {
        self.with_layout(self.layout.narrow(self.layout.rank() - 1, start, length))
    }

    fn reversed(&self) -> Self {
        let mut layout = self.layout.clone();
        layout.offset += (self.length() as isize - 1) * self.step();
        layout.strides[self.layout.rank() - 1] = -self.step();
        self.with_layout(layout)
    }

    fn are_interleaved(&self) -> bool {
        let inner = self.layout.rank() - 2;
        self.layout.shape[inner] > 1 && self.layout.strides[inner].abs() < self.step().abs()
    }

    fn bind(&self, device: &Device) -> bool {
        let span = (self.length() - 1) * self.step().unsigned_abs();
        self.binds_whole(device) || span < capacity(self.dtype.itemsize(), device)
    }

    fn as_pairs(&self) -> Option<Self> {
        let (Layout { offset, shape, strides }, line) = (&self.layout, self.layout.rank() - 1);
        let is_aligned = offset % 2 == 0 && (0..line).all(|axis| shape[axis] == 1 || strides[axis] % 2 == 0);
        (is_aligned && self.step() == 1).then(|| {
            let strides = strides.iter().map(|stride| stride / 2).collect();
            let mut layout = Layout { offset: offset / 2, shape: shape.clone(), strides };
            (layout.shape[line], layout.strides[line]) = (shape[line] / 2, 1);
            Self { dtype: self.dtype.promote(DType::C64), ..self.with_layout(layout) }
        })
    }

    fn scratch(&self, dtype: DType, length: usize, device: &Device) -> Result<Self> {
        let line = self.layout.rank() - 1;
        let (mut shape, mut order) = (self.layout.shape.clone(), (0..=line).collect::<Dims>());
        shape[line] = length;
        if self.are_interleaved() {
            order.swap(line - 1, line);
        }
        Ok(Self::temporary(device, dtype, &shape)?.with_layout(Layout::dense(&shape, &order)))
    }

    fn zero(&self, plan: &mut Plan) -> Result<()> {
        map::plan(plan, &Formula::constants([self.dtype], &[[0; 4]]), &[], std::slice::from_ref(self))
    }

    fn copied(&self, plan: &mut Plan, dtype: DType, length: usize) -> Result<Self> {
        let copy = self.scratch(dtype, length, plan.device())?;
        map::copy(plan, self, &copy.narrowed(0, self.length()))?;
        copy.narrowed(self.length(), length - self.length()).zero(plan)?;
        Ok(copy)
    }

    fn padded(&self, plan: &mut Plan, length: usize) -> Result<Self> {
        if self.length() == length { Ok(self.clone()) } else { self.copied(plan, self.dtype, length) }
    }
}
