//! Arrays and their properties.

use std::ffi::c_char;

use ndgpu::{Array, PrintOptions, Result};

use crate::device::ndgpu_device;
use crate::dtype::{from_dtype, ndgpu_dtype};
use crate::handle::{get, handle, register};
use crate::pointer::{create, give, list, write_list, write_text};
use crate::status::{guard, ndgpu_status};

/// An N-dimensional array on a device.
pub struct ndgpu_array;
handle!(ndgpu_array => Array);

/// A new handle that shares the array's memory, for C to release. [`array_from_handle`](crate::array_from_handle) is
/// the way back.
pub fn array_to_handle(array: Array) -> *mut ndgpu_array {
    register(array)
}

/// Calls `work` with the arrays behind a list of handles.
pub(crate) unsafe fn with_arrays<R>(
    handles: *const *mut ndgpu_array,
    count: usize,
    name: &str,
    work: impl FnOnce(&[&Array]) -> Result<R>,
) -> Result<R> {
    let numbered = list(handles, count, name)?.iter().enumerate();
    let arrays: Vec<_> = numbered.map(|(n, &handle)| get(handle, &format!("{name}[{n}]"))).collect::<Result<_>>()?;
    work(&arrays.iter().map(|array| &**array).collect::<Vec<_>>())
}

/// A new handle to the array's device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_array_device(array: *mut ndgpu_array, out: *mut *mut ndgpu_device) -> ndgpu_status {
    create(out, || Ok(get(array, "array")?.device().clone()))
}

/// The type of its elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_array_dtype(array: *mut ndgpu_array, out: *mut ndgpu_dtype) -> ndgpu_status {
    give(out, || from_dtype(get(array, "array")?.dtype()))
}

/// The number of axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_array_ndim(array: *mut ndgpu_array, out: *mut usize) -> ndgpu_status {
    give(out, || Ok(get(array, "array")?.ndim()))
}

/// The number of elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_array_size(array: *mut ndgpu_array, out: *mut usize) -> ndgpu_status {
    give(out, || Ok(get(array, "array")?.size()))
}

/// Writes the length of each axis. Too small a `capacity` is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_array_shape(
    array: *mut ndgpu_array,
    shape: *mut usize,
    capacity: usize,
) -> ndgpu_status {
    guard(|| write_list(get(array, "array")?.shape(), shape, capacity, "shape"))
}

/// Writes the stride of each axis, in bytes. Too small a `capacity` is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_array_strides(
    array: *mut ndgpu_array,
    strides: *mut isize,
    capacity: usize,
) -> ndgpu_status {
    guard(|| write_list(&get(array, "array")?.byte_strides(), strides, capacity, "strides"))
}

/// Queues the work behind a deferred array, without waiting for it.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_array_eval(array: *mut ndgpu_array) -> ndgpu_status {
    guard(|| get(array, "array")?.eval().map(drop))
}

/// Writes the array as NumPy prints it, in the manner of `ndgpu_device_info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_array_format(
    array: *mut ndgpu_array,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> ndgpu_status {
    guard(|| write_text(&PrintOptions::default().str(&*get(array, "array")?)?, buffer, capacity, length))
}
