//! Slices, changes of shape, copies and joins.

use ndgpu::{Index, Result, Slice};

use crate::array::{ndgpu_array, with_arrays};
use crate::dtype::{ndgpu_dtype, ndgpu_order, to_dtype, to_order};
use crate::handle::get;
use crate::pointer::{create, list, per_axis, to_axes};
use crate::status::{invalid, ndgpu_status};

/// An `ndgpu_index` that takes the position `start`, and removes the axis.
pub const NDGPU_INDEX_AT: i32 = 1;
/// An `ndgpu_index` that is Python's `start:stop:step`. Either bound may be NDGPU_NONE.
pub const NDGPU_INDEX_SLICE: i32 = 2;
/// An `ndgpu_index` that adds an axis of length 1.
pub const NDGPU_INDEX_NEW_AXIS: i32 = 3;
/// An `ndgpu_index` that takes as many whole axes as the others leave.
pub const NDGPU_INDEX_ELLIPSIS: i32 = 4;

/// One item of a NumPy basic index. Negative positions count from the end. Its layout is final.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ndgpu_index {
    /// An NDGPU_INDEX_ constant.
    pub kind: i32,
    /// The first position.
    pub start: isize,
    /// The position to stop before.
    pub stop: isize,
    /// The distance between positions, which is not zero in a slice.
    pub step: isize,
}

fn to_index(&ndgpu_index { kind, start, stop, step }: &ndgpu_index) -> Result<Index> {
    let bound = |position: isize| (position != isize::MIN).then_some(position);
    match kind {
        NDGPU_INDEX_AT => Ok(Index::At(start)),
        NDGPU_INDEX_SLICE => Ok(Index::Slice(Slice { start: bound(start), stop: bound(stop), step })),
        NDGPU_INDEX_NEW_AXIS => Ok(Index::NewAxis),
        NDGPU_INDEX_ELLIPSIS => Ok(Index::Ellipsis),
        _ => Err(invalid(format!("`index` has the unknown kind {kind}"))),
    }
}

/// NumPy's `array[index]`, which shares the array's memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_slice(
    array: *mut ndgpu_array,
    index: *const ndgpu_index,
    count: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        get(array, "array")?.slice(list(index, count, "index")?.iter().map(to_index).collect::<Result<Vec<_>>>()?)
    })
}

/// The same memory with the axes in this order. NDGPU_ALL_AXES reverses them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_transpose(
    array: *mut ndgpu_array,
    axes: *const isize,
    count: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        let array = get(array, "array")?;
        if count == usize::MAX { Ok(array.t()) } else { array.transpose(per_axis(axes, count, "axes")?) }
    })
}

/// The elements in another shape, sharing memory where the strides allow. One length may be -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_reshape(
    array: *mut ndgpu_array,
    shape: *const isize,
    ndim: usize,
    order: ndgpu_order,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || get(array, "array")?.reshape_in(per_axis(shape, ndim, "shape")?, to_order(order)?))
}

/// The same memory repeated to fill a shape, for reading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_broadcast_to(
    array: *mut ndgpu_array,
    shape: *const usize,
    ndim: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || get(array, "array")?.broadcast_to(per_axis(shape, ndim, "shape")?))
}

/// The same memory without these axes of length 1. NDGPU_ALL_AXES drops every such axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_squeeze(
    array: *mut ndgpu_array,
    axes: *const isize,
    count: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || get(array, "array")?.squeeze(to_axes(axes, count)?))
}

/// A read-only view of the `k`-th diagonal of two axes, as NumPy's `diagonal`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_diagonal(
    array: *mut ndgpu_array,
    k: isize,
    axis1: isize,
    axis2: isize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || get(array, "array")?.diagonal(k, [axis1, axis2]))
}

/// The same bytes as another dtype: NumPy's `array.view(dtype)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_reinterpret(
    array: *mut ndgpu_array,
    dtype: ndgpu_dtype,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || get(array, "array")?.view(to_dtype(dtype)?))
}

/// A copy that is contiguous in this order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_copy(
    array: *mut ndgpu_array,
    order: ndgpu_order,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || get(array, "array")?.copy_in(to_order(order)?))
}

/// A copy that is cast to a dtype.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_astype(
    array: *mut ndgpu_array,
    dtype: ndgpu_dtype,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || get(array, "array")?.astype(to_dtype(dtype)?))
}

/// The elements at integer `indices` along an axis. An index out of range is an error when the result is read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_take(
    array: *mut ndgpu_array,
    indices: *mut ndgpu_array,
    axis: isize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || get(array, "array")?.take(&*get(indices, "indices")?, axis))
}

/// Joins arrays along an axis that they have.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_concat(
    arrays: *const *mut ndgpu_array,
    count: usize,
    axis: isize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || with_arrays((arrays, count), "arrays", |arrays| ndgpu::concat(arrays, axis)))
}

/// Joins arrays along a new axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_stack(
    arrays: *const *mut ndgpu_array,
    count: usize,
    axis: isize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || with_arrays((arrays, count), "arrays", |arrays| ndgpu::stack(arrays, axis)))
}
