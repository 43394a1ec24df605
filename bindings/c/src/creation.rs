//! New arrays that need no data from the host.

use ndgpu::Endpoint;

use crate::array::ndgpu_array;
use crate::device::ndgpu_device;
use crate::dtype::{ndgpu_dtype, ndgpu_order, to_dtype, to_optional_dtype, to_order};
use crate::handle::get;
use crate::pointer::{create, per_axis};
use crate::status::ndgpu_status;
use crate::value::ndgpu_value;

/// An array of zeros, in C order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_zeros(
    device: *mut ndgpu_device,
    dtype: ndgpu_dtype,
    shape: *const usize,
    ndim: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || get(device, "device")?.zeros(per_axis(shape, ndim, "shape")?, to_dtype(dtype)?))
}

/// An array of one number. The dtype may be NDGPU_DEFAULT_DTYPE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_full(
    device: *mut ndgpu_device,
    value: ndgpu_value,
    dtype: ndgpu_dtype,
    shape: *const usize,
    ndim: usize,
    order: ndgpu_order,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        let value = value.scalar("value")?;
        let dtype = to_optional_dtype(dtype)?.unwrap_or(value.default_dtype());
        get(device, "device")?.full_in(per_axis(shape, ndim, "shape")?, value, dtype, to_order(order)?)
    })
}

/// The numbers from `start` up to but not including `stop`. The dtype may be NDGPU_DEFAULT_DTYPE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_arange(
    device: *mut ndgpu_device,
    start: ndgpu_value,
    stop: ndgpu_value,
    step: ndgpu_value,
    dtype: ndgpu_dtype,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        let (start, stop, step) = (start.scalar("start")?, stop.scalar("stop")?, step.scalar("step")?);
        get(device, "device")?.arange(start, stop, step, to_optional_dtype(dtype)?)
    })
}

/// `count` evenly spaced numbers, the last of which is `stop` if `endpoint`. The dtype may be NDGPU_DEFAULT_DTYPE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_linspace(
    device: *mut ndgpu_device,
    start: ndgpu_value,
    stop: ndgpu_value,
    count: usize,
    endpoint: bool,
    dtype: ndgpu_dtype,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        let (start, stop) = (start.scalar("start")?, stop.scalar("stop")?);
        let endpoint = if endpoint { Endpoint::Included } else { Endpoint::Excluded };
        get(device, "device")?.linspace(start, stop, count, endpoint, to_optional_dtype(dtype)?)
    })
}

/// A matrix with ones on its `k`-th diagonal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_eye(
    device: *mut ndgpu_device,
    rows: usize,
    columns: usize,
    k: isize,
    dtype: ndgpu_dtype,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || get(device, "device")?.eye(rows, columns, k, to_dtype(dtype)?))
}

/// Random numbers from `low` up to `high`. One seed always gives the same ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_random_uniform(
    device: *mut ndgpu_device,
    seed: u64,
    low: f64,
    high: f64,
    dtype: ndgpu_dtype,
    shape: *const usize,
    ndim: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        get(device, "device")?.generator(seed).uniform(low, high, per_axis(shape, ndim, "shape")?, to_dtype(dtype)?)
    })
}

/// Normally distributed random numbers. One seed always gives the same ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_random_normal(
    device: *mut ndgpu_device,
    seed: u64,
    mean: f64,
    deviation: f64,
    dtype: ndgpu_dtype,
    shape: *const usize,
    ndim: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        let shape = per_axis(shape, ndim, "shape")?;
        get(device, "device")?.generator(seed).normal(mean, deviation, shape, to_dtype(dtype)?)
    })
}
