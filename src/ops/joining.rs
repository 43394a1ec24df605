//! Copies that join, rotate and repeat arrays, and differences of neighbours.

use super::common::{copy_as, named, narrow, restrided};
use crate::array::functions::{not_equal, subtract};
use crate::array::{Array, joined};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Dims, Layout, Tuple, checked_size, memory_order, normalize_axis};

/// Joins arrays along an axis that they have, in their common dtype. With no axis they are flattened first.
#[doc(alias = "concatenate")]
pub fn concat(arrays: &[&Array], axis: impl Into<Option<isize>>) -> Result<Array> {
    named("concat", || match axis.into() {
        Some(axis) => join(&arrays.iter().copied().cloned().collect::<Vec<_>>(), axis),
        None => join(&arrays.iter().map(|array| array.reshape(&[-1])).collect::<Result<Vec<_>>>()?, 0),
    })
}

/// Joins arrays of one shape along a new axis.
pub fn stack(arrays: &[&Array], axis: isize) -> Result<Array> {
    let expand = |array: &&Array| {
        let (first, this) = (arrays[0].shape(), array.shape());
        ensure!(first == this, Shape, "shapes {} and {} differ", Tuple(first), Tuple(this));
        array.with_new_axes(&[axis])
    };
    named("stack", || join(&arrays.iter().map(expand).collect::<Result<Vec<_>>>()?, axis))
}

/// Joins arrays along their first axis, taking vectors as rows.
pub fn vstack(arrays: &[&Array]) -> Result<Array> {
    named("vstack", || join(&arrays.iter().map(|array| array.at_least(2)).collect::<Result<Vec<_>>>()?, 0))
}

/// Joins arrays along their second axis, or vectors end to end.
pub fn hstack(arrays: &[&Array]) -> Result<Array> {
    let axis = arrays.first().is_some_and(|first| first.ndim() > 1).into();
    named("hstack", || join(&arrays.iter().map(|array| array.at_least(1)).collect::<Result<Vec<_>>>()?, axis))
}

/// Joins arrays along their second axis, taking vectors as columns.
pub fn column_stack(arrays: &[&Array]) -> Result<Array> {
    let columns = |&array: &&Array| if array.ndim() > 1 { Ok(array.clone()) } else { Ok(array.at_least(2)?.t()) };
    named("column_stack", || join(&arrays.iter().map(columns).collect::<Result<Vec<_>>>()?, 1))
}

fn join(parts: &[Array], axis: isize) -> Result<Array> {
    let first = parts.first().ok_or_else(|| error!(Value, "needs at least one array"))?;
    ensure!(first.ndim() > 0, Shape, "arrays of rank 0 have no axis to join along");
    let axis = normalize_axis(axis, first.ndim())?;
    let mut shape = Dims::from(first.shape());
    shape[axis] = 0;
    for part in parts {
        first.device().ensure_same(part.device())?;
        let agrees = |other: usize| other == axis || part.shape()[other] == shape[other];
        ensure!(
            part.ndim() == shape.len() && (0..shape.len()).all(agrees),
            Shape,
            "shapes {} and {} cannot be joined along axis {axis}",
            Tuple(first.shape()),
            Tuple(part.shape())
        );
        shape[axis] = shape[axis].saturating_add(part.shape()[axis]);
    }
    let axes = memory_order(shape.len(), &parts.iter().map(Array::layout).collect::<Vec<_>>());
    let dtype = DType::common(&parts.iter().map(Array::dtype).collect::<Vec<_>>());
    checked_size(&shape)?;
    if let Some(deferred) = joined(parts, axis, &Layout::dense(&shape, &axes), dtype)? {
        return Ok(deferred);
    }
    let whole = Array::unwritten_along(first.device(), dtype, &shape, &axes)?;
    let mut start = 0;
    for part in parts {
        narrow(&whole, axis, start, part.shape()[axis]).assign(part)?;
        start += part.shape()[axis];
    }
    Ok(whole)
}

impl Array {
    /// A copy with the elements moved forward by each shift along its axis, and around the end. One shift serves
    /// many axes, and one axis many shifts. With `None` for the axes, the flattened array is rolled.
    pub fn roll(&self, shifts: &[isize], axes: Option<&[isize]>) -> Result<Array> {
        named("roll", || match axes {
            Some(axes) => self.rolled(shifts, axes),
            None => self.reshape(&[-1])?.rolled(shifts, &[0])?.reshape(self.shape()),
        })
    }

    fn rolled(&self, shifts: &[isize], axes: &[isize]) -> Result<Array> {
        let pairs = crate::layout::broadcast_shapes(&[&[shifts.len()], &[axes.len()]])
            .map_err(|_| error!(Shape, "shifts {} don't pair with axes {}", Tuple(shifts), Tuple(axes)))?[0];
        let mut totals = vec![0; self.ndim()];
        for (&shift, &axis) in shifts.iter().cycle().zip(axes.iter().cycle()).take(pairs) {
            let axis = normalize_axis(axis, self.ndim())?;
            let extent = self.shape()[axis].max(1);
            totals[axis] = (totals[axis] + shift.rem_euclid(extent as isize) as usize) % extent;
        }
        if totals.iter().any(|&shift| shift > 0)
            && let Some(rotated) = self.rotated(&totals)?
        {
            return Ok(rotated);
        }
        let mut rolled = self.copy()?;
        for (axis, &shift) in totals.iter().enumerate().filter(|&(_, &shift)| shift > 0) {
            let rest = self.shape()[axis] - shift;
            rolled = join(&[narrow(&rolled, axis, rest, shift), narrow(&rolled, axis, 0, rest)], axis as isize)?;
        }
        rolled.laid_out(&self.axis_order())
    }

    /// The whole array repeated this many times along each axis. Both are aligned at their last axis.
    pub fn tile(&self, counts: &[usize]) -> Result<Array> {
        let rank = self.ndim().max(counts.len());
        if counts.iter().all(|&count| count == 1) {
            return named("tile", || self.copy()?.at_least(rank));
        }
        let counts = std::iter::repeat_n(1, rank - counts.len()).chain(counts.iter().copied());
        named("tile", || self.at_least(rank)?.repeating(counts.map(|count| (count, 1))))
    }

    /// Each element `count` times in a row along an axis, or in the flattened array.
    pub fn repeat(&self, count: usize, axis: impl Into<Option<isize>>) -> Result<Array> {
        named("repeat", || {
            let axis = axis.into();
            let array = if axis.is_none() || self.ndim() == 0 { self.reshape(&[-1])? } else { self.clone() };
            let axis = normalize_axis(axis.unwrap_or(0), array.ndim())?;
            array.repeating((0..array.ndim()).map(|other| (1, if other == axis { count } else { 1 })))
        })
    }

    /// For each axis, `counts` has how often the whole comes, and how often each element does.
    fn repeating(&self, counts: impl Iterator<Item = (usize, usize)>) -> Result<Array> {
        let (mut shape, mut axes) = (Dims::new(), Vec::new());
        for ((whole, each), (&extent, &stride)) in counts.zip(self.shape().iter().zip(self.strides())) {
            shape.push(extent.saturating_mul(whole).saturating_mul(each));
            axes.extend([(whole, 0), (extent, stride), (each, 0)]);
        }
        if checked_size(&shape)? == 0 {
            return self.device().fill(&shape, 0.into(), self.dtype());
        }
        copy_as(&restrided(self, axes), &shape)
    }

    /// The differences of neighbours along an axis, taken `n` times. For bool it tells whether they differ.
    pub fn diff(&self, n: usize, axis: isize) -> Result<Array> {
        self.diff_between(n, axis, None, None)
    }

    /// [`diff`](Self::diff) after joining arrays to either end. One of rank 0 is broadcast to a single layer.
    pub fn diff_between(
        &self,
        n: usize,
        axis: isize,
        prepend: Option<&Array>,
        append: Option<&Array>,
    ) -> Result<Array> {
        if n == 0 {
            return Ok(self.clone());
        }
        named("diff", || {
            let along = normalize_axis(axis, self.ndim())?;
            let mut layer = Dims::from(self.shape());
            layer[along] = 1;
            let widen = |part: &Array| if part.ndim() == 0 { part.broadcast_to(&layer) } else { Ok(part.clone()) };
            let parts = [prepend, Some(self), append].into_iter().flatten().map(widen).collect::<Result<Vec<_>>>()?;
            let mut result = if parts.len() > 1 { join(&parts, axis)? } else { self.clone() };
            if result.size() == 0 {
                return narrow(&result, along, 0, result.shape()[along].saturating_sub(n)).copy();
            }
            for length in (0..result.shape()[along].max(1)).rev().take(n) {
                let [next, this] = [1, 0].map(|start| narrow(&result, along, start, length));
                result = if this.dtype() == DType::Bool { not_equal(next, this) } else { subtract(next, this) }?;
            }
            Ok(result)
        })
    }
}
