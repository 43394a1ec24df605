//! Slices and copies.

use ndgpu::{Index, Result, Slice};

use crate::array::ndgpu_array;
use crate::dtype::{ndgpu_dtype, ndgpu_order, to_dtype, to_order};
use crate::handle::get;
use crate::pointer::{create, list};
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
