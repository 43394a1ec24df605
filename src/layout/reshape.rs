//! Reshaping without a copy.

use super::{Dims, Layout, Order, Tuple, checked_size, merge_axes};
use crate::error::{Result, ensure, error};

/// Turns a requested shape, in which one length may be -1, into one with as many elements as `from`.
pub(crate) fn resolve_shape(from: &[usize], requested: &[isize]) -> Result<Dims> {
    let mismatch = || error!(Shape, "cannot give an array of shape {} the shape {}", Tuple(from), Tuple(requested));
    let unknowns = requested.iter().filter(|&&extent| extent < 0).count();
    ensure!(
        unknowns <= 1 && requested.iter().all(|&extent| extent >= -1),
        Shape,
        "shape {} may have one -1, and no other negative length",
        Tuple(requested)
    );
    let size: usize = from.iter().product();
    let mut shape: Dims = requested.iter().map(|extent| extent.unsigned_abs()).collect();
    if let Some(unknown) = requested.iter().position(|&extent| extent < 0) {
        shape[unknown] = size.checked_div(checked_size(&shape)?).ok_or_else(mismatch)?;
    }
    if checked_size(&shape)? == size { Ok(shape) } else { Err(mismatch()) }
}

impl Layout {
    /// The same elements in C order under a shape of the same size, if strides can express that.
    pub fn reshape(&self, shape: &[usize]) -> Option<Self> {
        let mut reshaped = Self { offset: self.offset, ..Self::contiguous(shape, Order::C) };
        if self.size() <= 1 {
            return Some(reshaped);
        }
        let mut merged = [self.clone()];
        merge_axes(&mut merged, 0..self.rank());
        // The new axes must divide up each merged axis exactly, from the fastest outwards.
        let mut runs = merged[0].shape.iter().copied().zip(merged[0].strides.iter().copied()).rev();
        let (mut left, mut stride) = runs.next()?;
        for (axis, &extent) in shape.iter().enumerate().rev() {
            if left == 1 && extent > 1 {
                (left, stride) = runs.next()?;
            }
            if left % extent != 0 {
                return None;
            }
            reshaped.strides[axis] = stride;
            (left, stride) = (left / extent, stride * extent as isize);
        }
        Some(reshaped)
    }
}
