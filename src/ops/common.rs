//! What the families share.

pub(super) use crate::array::require;
use crate::array::{Array, Input, elementwise};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::{Dims, Layout, Order, checked_size, memory_order};

/// Does some work, and puts the operation's name in front of its error.
pub(crate) fn named<T>(operation: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|error| error.during(operation))
}

/// Each element's number in C order among `axes`, whatever its index along the other axes of `shape`.
pub(super) fn positions_along(shape: &[usize], axes: &[usize]) -> Input {
    Input::Positions(Layout::dense(shape, axes))
}

/// The order of axes in memory that layouts agree on, once they are broadcast to `shape`.
pub(super) fn common_order(shape: &[usize], layouts: &[&Layout]) -> Result<Dims> {
    let broadcast = layouts.iter().map(|layout| layout.broadcast_to(shape)).collect::<Result<Vec<_>>>()?;
    Ok(memory_order(shape.len(), &broadcast.iter().collect::<Vec<_>>()))
}

/// A view of `length` indices from `start` along one axis. The caller has checked the range.
pub(crate) fn narrow(array: &Array, axis: usize, start: usize, length: usize) -> Array {
    array.with_layout(array.layout().narrow(axis, if length == 0 { 0 } else { start }, length))
}

/// A view with these lengths and strides. Axes of length 1 are left out, so that splitting axes keeps the rank low.
pub(super) fn restrided(array: &Array, axes: impl IntoIterator<Item = (usize, isize)>) -> Array {
    let (shape, strides) = axes.into_iter().filter(|&(extent, _)| extent != 1).unzip();
    array.with_layout(Layout { offset: array.layout().offset, shape, strides })
}

/// A C-ordered copy under another shape of the same size.
pub(super) fn copy_as(array: &Array, shape: &[usize]) -> Result<Array> {
    Ok(array.copy_in(Order::C)?.with_layout(Layout::contiguous(shape, Order::C)))
}

/// The array itself if it has this dtype, and otherwise a copy that does.
pub(super) fn with_dtype(array: Array, dtype: DType) -> Result<Array> {
    if array.dtype() == dtype { Ok(array) } else { array.astype(dtype) }
}

/// The int64 numbers from 0 up to `length`, deferred.
pub(super) fn count_up(device: &Device, length: usize) -> Result<Array> {
    checked_size(&[length])?;
    let inputs = &mut [Input::Positions(Layout::contiguous(&[length], Order::C))];
    elementwise(device, inputs, None, &|formula, values| formula.convert(values[0], DType::I64))
}

/// The elements in C order, along one axis.
pub(super) fn flat(array: &Array) -> Result<Array> {
    array.reshape(&[array.size()])
}

/// The last element of a vector of counts, or 0 if it is empty.
pub(super) async fn last_count(counts: &Array) -> Result<usize> {
    if counts.size() == 0 {
        return Ok(0);
    }
    let readback = counts.slice(crate::s![-1])?.astype(DType::U64)?.read::<u64>()?;
    Ok(usize::try_from(readback.await?[0]).unwrap_or(usize::MAX))
}
