//! Views that add, remove, move and reverse axes.

use super::common::{copy_as, named};
use crate::array::Array;
use crate::error::{Result, ensure};
use crate::layout::{self, Axes, Dims, Order, Tuple, checked_size, normalize_axes, normalize_axis};

/// The shape that all of `shapes` broadcast to.
pub fn broadcast_shapes(shapes: &[&[usize]]) -> Result<Vec<usize>> {
    named("broadcast_shapes", || Ok(layout::broadcast_shapes(shapes)?.to_vec()))
}

/// Views of the arrays with one common shape. Those whose elements repeat are read-only.
pub fn broadcast_arrays(arrays: &[&Array]) -> Result<Vec<Array>> {
    named("broadcast_arrays", || {
        let shape = layout::broadcast_shapes(&arrays.iter().map(|array| array.shape()).collect::<Vec<_>>())?;
        arrays.iter().map(|array| Ok(array.with_layout(array.layout().broadcast_to(&shape)?))).collect()
    })
}

impl Array {
    pub(super) fn with_axes(&self, axes: &[usize]) -> Array {
        self.with_layout(self.layout().select_axes(axes))
    }

    fn axes_except(&self, left_out: &[usize]) -> Dims {
        (0..self.ndim()).filter(|axis| !left_out.contains(axis)).collect()
    }

    /// A view with new axes of length 1, at these places in the result.
    pub fn expand_dims(&self, axes: &[isize]) -> Result<Array> {
        named("expand_dims", || self.with_new_axes(axes))
    }

    /// A view with leading axes of length 1, up to this rank: NumPy's `atleast_1d` and `atleast_2d`.
    #[doc(alias("atleast_1d", "atleast_2d"))]
    pub fn at_least(&self, rank: usize) -> Result<Array> {
        ensure!(rank <= layout::MAX_RANK, Shape, "at_least: rank {rank} is over the limit of {}", layout::MAX_RANK);
        self.with_new_axes(&(0..rank.saturating_sub(self.ndim()) as isize).collect::<Vec<_>>())
    }

    pub(super) fn with_new_axes(&self, axes: &[isize]) -> Result<Array> {
        let mut axes = normalize_axes(axes, self.ndim() + axes.len())?;
        axes.sort_unstable();
        let mut layout = self.layout().clone();
        axes.iter().for_each(|&axis| layout.insert_axis(axis, 1, 0));
        checked_size(&layout.shape)?;
        Ok(self.with_layout(layout))
    }

    /// A view without these axes, which must have length 1. With `..`, it is without every such axis.
    pub fn squeeze(&self, axes: impl Into<Axes>) -> Result<Array> {
        let (axes, shape) = (axes.into(), self.shape());
        named("squeeze", || {
            let mut removed = axes.resolve(self.ndim())?;
            removed.retain(|axis| axes.is_listed() || shape[*axis] == 1);
            for &axis in &removed {
                ensure!(shape[axis] == 1, Shape, "axis {axis} of shape {} does not have length 1", Tuple(shape));
            }
            Ok(self.with_axes(&self.axes_except(&removed)))
        })
    }

    /// A view with the elements reversed along these axes.
    pub fn flip(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("flip", || Ok(self.reversed(&axes.into().resolve(self.ndim())?)))
    }

    pub(super) fn reversed(&self, axes: &[usize]) -> Array {
        let mut layout = self.layout().clone();
        for &axis in axes {
            layout.offset += layout.shape[axis].saturating_sub(1) as isize * layout.strides[axis];
            layout.strides[axis] *= -1;
        }
        self.with_layout(layout)
    }

    /// A view with each axis of `source` at its place in `destination`, and the others in their old order.
    pub fn moveaxis(&self, source: &[isize], destination: &[isize]) -> Result<Array> {
        named("moveaxis", || {
            let (from, to) = (Tuple(source), Tuple(destination));
            ensure!(source.len() == destination.len(), Value, "cannot move axes {from} to places {to}");
            let source = normalize_axes(source, self.ndim())?;
            let mut order = self.axes_except(&source);
            let mut moves: Vec<_> = normalize_axes(destination, self.ndim())?.into_iter().zip(source).collect();
            moves.sort_unstable();
            moves.into_iter().for_each(|(place, axis)| order.insert(place, axis));
            Ok(self.with_axes(&order))
        })
    }

    /// A view with two axes exchanged.
    pub fn swapaxes(&self, first: isize, second: isize) -> Result<Array> {
        named("swapaxes", || {
            let mut order = Order::C.axes(self.ndim());
            order.swap(normalize_axis(first, self.ndim())?, normalize_axis(second, self.ndim())?);
            Ok(self.with_axes(&order))
        })
    }

    /// A view with the last two axes exchanged: NumPy's `mT`.
    pub fn matrix_transpose(&self) -> Result<Array> {
        ensure!(self.ndim() >= 2, Shape, "matrix_transpose: shape {} has fewer than two axes", Tuple(self.shape()));
        self.swapaxes(-1, -2)
    }

    /// The elements as a contiguous vector, read in this order. It is a view if they already lie that way.
    pub fn ravel(&self, order: Order) -> Result<Array> {
        named("ravel", || self.as_contiguous(order)?.reshape_in(&[self.size()], order))
    }

    /// Like [`ravel`](Self::ravel), but always a copy.
    pub fn flatten(&self, order: Order) -> Result<Array> {
        named("flatten", || copy_as(&self.with_axes(&order.axes(self.ndim())), &[self.size()]))
    }

    /// A view for each index along an axis.
    pub fn unstack(&self, axis: isize) -> Result<Vec<Array>> {
        let axis = named("unstack", || normalize_axis(axis, self.ndim()))?;
        let others = self.axes_except(&[axis]);
        let part = |index| self.with_layout(self.layout().narrow(axis, index, 1).select_axes(&others));
        let (mut parts, count) = (Vec::new(), self.shape()[axis]);
        ensure!(parts.try_reserve_exact(count).is_ok(), OutOfMemory, "unstack: the host has no room for {count} views");
        parts.extend((0..count).map(part));
        Ok(parts)
    }

    /// A read-only view whose last axis runs along diagonal `k` of two axes. A positive `k` starts further along the
    /// second. As in NumPy, `einsum("ii->i")` gives a diagonal that can be written.
    pub fn diagonal(&self, k: isize, axes: [isize; 2]) -> Result<Array> {
        named("diagonal", || self.diagonal_view(k, axes).map(Array::read_only))
    }

    pub(super) fn diagonal_view(&self, k: isize, axes: [isize; 2]) -> Result<Array> {
        ensure!(self.ndim() >= 2, Shape, "shape {} has fewer than two axes", Tuple(self.shape()));
        let axes = normalize_axes(&axes, self.ndim())?;
        let (shifted, other) = if k < 0 { (axes[0], axes[1]) } else { (axes[1], axes[0]) };
        let length = self.shape()[shifted].saturating_sub(k.unsigned_abs()).min(self.shape()[other]);
        let start = if length == 0 { 0 } else { k.unsigned_abs() };
        let mut layout = self.layout().narrow(shifted, start, length).select_axes(&self.axes_except(&axes));
        layout.insert_axis(layout.rank(), length, self.strides()[shifted] + self.strides()[other]);
        Ok(self.with_layout(layout))
    }
}
