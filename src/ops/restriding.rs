//! Turning arrays, stacking them in depth, and sliding windows over them.

use super::common::named;
use super::concat;
use crate::array::Array;
use crate::error::{Result, ensure, error};
use crate::layout::{Dims, Order, Tuple, checked_size, normalize_axes, normalize_axis};

/// Joins arrays along their third axis. A vector of `n` counts as 1 by `n` by 1.
pub fn dstack(arrays: &[&Array]) -> Result<Array> {
    let deep =
        |&array: &&Array| if array.ndim() > 2 { Ok(array.clone()) } else { array.at_least(2)?.expand_dims(&[2]) };
    named("dstack", || concat(&arrays.iter().map(deep).collect::<Result<Vec<_>>>()?.iter().collect::<Vec<_>>(), 2))
}

impl Array {
    /// A view turned by `turns` right angles, from the first of two axes towards the second.
    pub fn rot90(&self, turns: isize, axes: [isize; 2]) -> Result<Array> {
        named("rot90", || {
            let plane = normalize_axes(&axes, self.ndim())?;
            match turns.rem_euclid(4) {
                0 => Ok(self.clone()),
                2 => Ok(self.reversed(&plane)),
                odd => self.reversed(&[plane[usize::from(odd == 1)]]).swapaxes(axes[0], axes[1]),
            }
        })
    }

    /// A view with one axis moved to just before the axis `start`, which may be one past the last.
    pub fn rollaxis(&self, axis: isize, start: isize) -> Result<Array> {
        named("rollaxis", || {
            let (rank, axis) = (self.ndim(), normalize_axis(axis, self.ndim())?);
            let start = if start == rank as isize { rank } else { normalize_axis(start, rank)? };
            let mut order = Order::C.axes(rank);
            order.remove(axis);
            order.insert(start - usize::from(axis < start), axis);
            Ok(self.with_axes(&order))
        })
    }

    /// A view of every window of this shape along these axes, or along all. The windows' axes come last.
    /// It can't be written if they overlap.
    ///
    /// ```
    /// let x = ndgpu::default_device()?.array(&[1, 2, 3, 4], &[4])?;
    /// assert_eq!(x.sliding_window_view(&[3], None)?.max(-1)?.to_vec::<i32>()?, [3, 4]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn sliding_window_view(&self, window: &[usize], axes: Option<&[isize]>) -> Result<Array> {
        named("sliding_window_view", || {
            let axes = match axes {
                Some(axes) => axes.iter().map(|&axis| normalize_axis(axis, self.ndim())).collect::<Result<Dims>>()?,
                None => Order::C.axes(self.ndim()),
            };
            let count = axes.len();
            ensure!(window.len() == count, Shape, "a window of shape {} doesn't fit {count} axes", Tuple(window));
            let mut layout = self.layout().clone();
            for (&axis, &length) in axes.iter().zip(window) {
                let extent = layout.shape[axis];
                let too_long = || error!(Shape, "a window of {length} is longer than the {extent} of axis {axis}");
                layout.shape[axis] = extent.checked_sub(length).ok_or_else(too_long)? + 1;
                layout.insert_axis(layout.rank(), length, layout.strides[axis]);
            }
            checked_size(&layout.shape)?;
            Ok(self.with_layout(layout))
        })
    }
}
