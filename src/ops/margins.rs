//! Padding with values that are computed from the array, or that differ from side to side.

use super::common::{named, narrow};
use super::{Endpoint, PadMode, linspace_between};
use crate::array::functions::round;
use crate::array::{Array, compose};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::layout::{Axes, Tuple};

/// What [`Array::pad_with`] puts in one margin. The examples pad `1 2 4` by two on the right.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Margin {
    /// One value: `1 2 4 0 0`.
    Constant(Scalar),
    /// Even steps to this value: `1 2 4 2 0`.
    Ramp(Scalar),
    /// The greatest of this many nearest elements, or of all if there are fewer: `1 2 4 4 4`.
    Maximum(usize),
    /// Their least.
    Minimum(usize),
    /// Their mean, rounded for integers.
    Mean(usize),
    /// Their median, rounded for integers.
    Median(usize),
    /// A half turn about the last element: `1 2 4 6 7`.
    OddReflect,
    /// A half turn about a point just past the last element: `1 2 4 4 6`.
    OddSymmetric,
}

impl Array {
    /// Like [`pad`](Self::pad), with a rule for before and after each axis, or one pair for all.
    /// The axes are padded in turn, so corners come from the margins of the earlier ones.
    pub fn pad_with(&self, widths: &[(usize, usize)], margins: &[[Margin; 2]]) -> Result<Array> {
        let padded = self.pad(widths, PadMode::Constant(0.into()))?;
        named("pad", || {
            let (given, shape) = (margins.len(), self.shape());
            ensure!(given == 1 || given == self.ndim(), Shape, "{given} pairs of values for shape {}", Tuple(shape));
            let width = |axis: usize| widths[axis % widths.len()];
            for (axis, &extent) in shape.iter().enumerate() {
                let inner = |part, later: usize| narrow(&part, later, width(later).0, shape[later]);
                let (part, (before, after)) = ((axis + 1..self.ndim()).fold(padded.clone(), inner), width(axis));
                let [first, second] = margins[axis % given];
                first.extend(&narrow(&part, axis, 0, before + extent).reversed(&[axis]), axis, extent)?;
                second.extend(&narrow(&part, axis, before, extent + after), axis, extent)?;
            }
            Ok(padded.clone())
        })
    }
}

impl Margin {
    /// Fills the rest of `line` from its first `extent` indices along `axis`.
    fn extend(self, line: &Array, axis: usize, extent: usize) -> Result<()> {
        let width = line.shape()[axis] - extent;
        let margin = narrow(line, axis, extent, width);
        if let Self::Constant(value) = self {
            return margin.assign(value);
        }
        ensure!(extent > 0 || width == 0, Value, "axis {axis} is empty, so only a constant can extend it");
        if margin.size() == 0 {
            return Ok(());
        }
        let nearest = |count: usize| narrow(line, axis, extent.saturating_sub(count), count.min(extent));
        let rounded = |mean: Array| if line.dtype().is_integer() { round(mean) } else { Ok(mean) };
        let axes = Axes::from(axis as isize).keepdims(true);
        margin.assign(match self {
            Self::Maximum(count) => nearest(count).max(axes)?,
            Self::Minimum(count) => nearest(count).min(axes)?,
            Self::Mean(count) => rounded(nearest(count).mean(axes)?)?,
            Self::Median(count) => rounded(nearest(count).median(axes)?)?,
            Self::Ramp(end) => {
                let (edge, axis) = (nearest(1).squeeze(axis as isize)?, axis as isize);
                let end = line.device().fill(&[], end, end.default_dtype())?;
                linspace_between(&end, &edge, width, Endpoint::Excluded, line.dtype(), axis)?.flip(axis)?
            }
            _ if extent == 1 => nearest(1),
            _ => return half_turns(line, axis, extent, usize::from(self == Self::OddReflect)),
        })
    }
}

/// Turns what is filled about its end, until the line is full. `shared` is 1 if the last element is not repeated.
fn half_turns(line: &Array, axis: usize, mut filled: usize, shared: usize) -> Result<()> {
    let (total, dtype) = (line.shape()[axis], line.dtype());
    let working = if dtype == DType::Bool { DType::I32 } else { dtype };
    while filled < total {
        let length = (filled - shared).min(total - filled);
        let mirrored = narrow(line, axis, filled - shared - length, length).reversed(&[axis]);
        let inputs = [narrow(line, axis, filled - 1, 1).into(), mirrored.into()];
        let turned = compose(line.device(), inputs, None, |[edge, x]| edge.astype(working) * 2 - x)?;
        narrow(line, axis, filled, length).assign(turned)?;
        filled += length;
    }
    Ok(())
}
