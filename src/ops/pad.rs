//! Padding.

use super::common::{named, narrow};
use crate::array::{Array, Margins};
use crate::dtype::Scalar;
use crate::error::{Result, ensure};
use crate::layout::{Dims, Order, Tuple};

/// What [`Array::pad`] puts in the margins. The examples pad `1 2 3` by two on each side.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PadMode {
    /// One value: `0 0 1 2 3 0 0`.
    Constant(Scalar),
    /// The nearest element: `1 1 1 2 3 3 3`.
    Edge,
    /// The other end: `2 3 1 2 3 1 2`.
    Wrap,
    /// A mirror on the last element: `3 2 1 2 3 2 1`.
    Reflect,
    /// A mirror just past the last element: `2 1 1 2 3 3 2`.
    Symmetric,
}

impl PadMode {
    /// `None` if a margin is as wide as the axis is long.
    fn margins(self, length: usize, (before, after): (usize, usize)) -> Option<Margins> {
        let n = length as isize;
        let (starts, slope) = match self {
            Self::Constant(_) | Self::Edge => ([0, n - 1], 0),
            Self::Wrap => ([n, -n], 1),
            Self::Reflect => ([0, 2 * n - 2], -1),
            Self::Symmetric => ([-1, 2 * n - 1], -1),
        };
        (before.max(after) < length && length < 1 << 29).then_some(Margins { before, after, starts, slope })
    }
}

impl Array {
    /// A copy with margins. `widths` has those before and after each axis, or one pair for all.
    /// A margin may be wider than the array.
    pub fn pad(&self, widths: &[(usize, usize)], mode: PadMode) -> Result<Array> {
        named("pad", || {
            let (given, shape) = (widths.len(), self.shape());
            ensure!(given == 1 || given == self.ndim(), Shape, "{given} pairs of widths for shape {}", Tuple(shape));
            let widths: Vec<_> = widths.iter().copied().cycle().take(self.ndim()).collect();
            let mut padded_shape = Dims::new();
            for (axis, (&extent, &(before, after))) in shape.iter().zip(&widths).enumerate() {
                let has_source = extent > 0 || (before, after) == (0, 0) || matches!(mode, PadMode::Constant(_));
                ensure!(has_source, Value, "axis {axis} is empty, so only a constant can extend it");
                padded_shape.push(extent.saturating_add(before).saturating_add(after));
            }
            let is_fortran = self.is_contiguous(Order::F) && !self.is_contiguous(Order::C);
            let axes = if is_fortran { Order::F } else { Order::C }.axes(self.ndim());
            let margins = shape.iter().zip(&widths).map(|(&length, &widths)| mode.margins(length, widths));
            let fill = if let PadMode::Constant(value) = mode { Some(value) } else { None };
            if let Some(margins) = margins.collect::<Option<Vec<_>>>()
                && let Some(deferred) = self.extended(&margins, fill, &axes)?
            {
                return Ok(deferred);
            }
            let padded = Array::unwritten_along(self.device(), self.dtype(), &padded_shape, &axes)?;
            // The part that is whole along the first `done` axes, and has no margins along the others.
            let part = |done: usize| {
                (done..self.ndim()).fold(padded.clone(), |part, axis| narrow(&part, axis, widths[axis].0, shape[axis]))
            };
            part(0).assign(self)?;
            for (axis, &(before, after)) in widths.iter().enumerate() {
                let (part, extent) = (part(axis + 1), shape[axis]);
                extend(&narrow(&part, axis, before, extent + after), axis, extent, mode)?;
                extend(&narrow(&part, axis, 0, before + extent).reversed(&[axis]), axis, extent, mode)?;
            }
            Ok(padded)
        })
    }
}

/// Fills the rest of `line` from its first `extent` indices along `axis`.
fn extend(line: &Array, axis: usize, extent: usize, mode: PadMode) -> Result<()> {
    let total = line.shape()[axis];
    let span = |start, length| narrow(line, axis, start, length);
    let mirrored = match mode {
        _ if total == extent => return Ok(()),
        PadMode::Constant(value) => return span(extent, total - extent).assign(value),
        _ if mode == PadMode::Edge || extent == 1 => return span(extent, total - extent).assign(span(extent - 1, 1)),
        PadMode::Reflect => 1..extent - 1,
        PadMode::Symmetric => 0..extent,
        _ => 0..0,
    };
    // The array and its mirror image make one period, and then what is filled doubles at each step.
    let length = mirrored.len().min(total - extent);
    span(extent, length).assign(span(mirrored.end - length, length).reversed(&[axis]))?;
    let mut filled = extent + length;
    while filled < total {
        let length = filled.min(total - filled);
        span(filled, length).assign(span(0, length))?;
        filled += length;
    }
    Ok(())
}
