//! Copies between the host, files and devices.

use std::ffi::{c_char, c_void};

use ndgpu::{DType, HostView, Result};

use crate::array::ndgpu_array;
use crate::device::ndgpu_device;
use crate::dtype::{ndgpu_dtype, to_dtype};
use crate::handle::get;
use crate::pointer::{create, per_axis, text};
use crate::status::{guard, invalid, ndgpu_status};

/// The caller's memory, in C order if `strides` is null. It must stay valid for as long as the result is used.
pub(crate) unsafe fn host_view(
    data: *const c_void,
    dtype: DType,
    shape: &[usize],
    strides: *const isize,
    writable: bool,
) -> Result<HostView<'static>> {
    let strides = if strides.is_null() {
        // Strides that saturate are refused with the shape.
        let stride = |axis: usize| shape[axis + 1..].iter().fold(dtype.itemsize(), |a, &b| a.saturating_mul(b.max(1)));
        (0..shape.len()).map(|axis| stride(axis).try_into().unwrap_or(isize::MAX)).collect()
    } else {
        per_axis(strides, shape.len(), "strides")?.to_vec()
    };
    HostView::from_raw_parts(data.cast_mut().cast(), dtype, shape, &strides, writable)
}

/// Copies host memory into a new array. `data` is the first element. `strides` are in bytes and may be negative; NULL
/// means C order. The memory is free again when the call returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_array_from_host(
    device: *mut ndgpu_device,
    data: *const c_void,
    dtype: ndgpu_dtype,
    shape: *const usize,
    strides: *const isize,
    ndim: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        let host = host_view(data, to_dtype(dtype)?, per_axis(shape, ndim, "shape")?, strides, false)?;
        get(device, "device")?.array_from_host(&host)
    })
}

/// Waits for the array, and copies it to the host in C order. `dtype` must be the array's, and `capacity`, in bytes,
/// enough for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_array_to_host(
    array: *mut ndgpu_array,
    data: *mut c_void,
    dtype: ndgpu_dtype,
    capacity: usize,
) -> ndgpu_status {
    guard(|| {
        let array = get(array, "array")?;
        let mut host = host_view(data, to_dtype(dtype)?, array.shape(), std::ptr::null(), true)?;
        if capacity < array.nbytes() {
            return Err(invalid(format!("`data` has room for {capacity} bytes, but needs {}", array.nbytes())));
        }
        array.copy_to_host(&mut host)
    })
}

/// Like `ndgpu_array_to_host`, for memory laid out as in `ndgpu_array_from_host`. `shape` must be the array's.
/// The gaps between elements are left alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_array_to_host_strided(
    array: *mut ndgpu_array,
    data: *mut c_void,
    dtype: ndgpu_dtype,
    shape: *const usize,
    strides: *const isize,
    ndim: usize,
) -> ndgpu_status {
    guard(|| {
        let array = get(array, "array")?;
        let shape = per_axis(shape, ndim, "shape")?;
        array.copy_to_host(&mut host_view(data, to_dtype(dtype)?, shape, strides, true)?)
    })
}

/// A copy on another device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_array_to_device(
    array: *mut ndgpu_array,
    device: *mut ndgpu_device,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || get(array, "array")?.to_device(&*get(device, "device")?))
}

/// Reads a .npy file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_load(
    device: *mut ndgpu_device,
    path: *const c_char,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || get(device, "device")?.load(text(path, "path")?))
}

/// Writes a .npy file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_save(array: *mut ndgpu_array, path: *const c_char) -> ndgpu_status {
    guard(|| get(array, "array")?.save(text(path, "path")?))
}
