//! `GpuView`s, and the arguments that may be an array or a view.

use std::ffi::c_void;
use std::sync::Arc;

use ndgpu::{Array, GpuView, Result, ViewMode};
use parking_lot::Mutex;

use crate::array::ndgpu_array;
use crate::device::ndgpu_device;
use crate::dtype::{from_dtype, ndgpu_dtype, to_dtype};
use crate::handle::{get, get_any, handle, register};
use crate::pointer::{create, give, per_axis, write_list};
use crate::status::{guard, invalid, ndgpu_status};
use crate::transfer::host_view;

/// Host memory tied to an array on a device.
pub struct ndgpu_view;
handle!(ndgpu_view => Mutex<GpuView<'static>>);

/// NDGPU_COPY, NDGPU_MAP or NDGPU_DEVICE_TENSOR.
pub type ndgpu_view_mode = i32;

/// The view uploads at creation, and afterwards transfers only when it is told to.
pub const NDGPU_COPY: ndgpu_view_mode = 0;
/// Each call that takes the view sees the host's writes, and has its results on the host when it returns.
pub const NDGPU_MAP: ndgpu_view_mode = 1;
/// The view wraps an array, and has no host memory.
pub const NDGPU_DEVICE_TENSOR: ndgpu_view_mode = 2;

const MODES: &[(ndgpu_view_mode, ViewMode)] =
    &[(NDGPU_COPY, ViewMode::Copy), (NDGPU_MAP, ViewMode::Map), (NDGPU_DEVICE_TENSOR, ViewMode::DeviceTensor)];

/// Writing nests a few calls for each target, and the stack is the caller's.
const MAX_TARGETS: usize = 128;

/// What stands behind an argument that may be an array or a view.
pub(crate) enum Tensor {
    Array(Arc<Array>),
    View(Arc<Mutex<GpuView<'static>>>),
}

impl Tensor {
    pub fn get(handle: *const c_void, name: &str) -> Result<Self> {
        let (object, found) = get_any(handle, name)?;
        let tensor = object.downcast().map(Self::Array).or_else(|object| object.downcast().map(Self::View));
        tensor.map_err(|_| invalid(format!("`{name}` is an {found}, not an ndgpu_array or an ndgpu_view")))
    }

    pub fn into_view(self) -> Arc<Mutex<GpuView<'static>>> {
        match self {
            Self::Array(array) => Arc::new(Mutex::new(GpuView::device_tensor(Array::clone(&array)))),
            Self::View(view) => view,
        }
    }

    /// Lets `work` change the elements. A view is locked meanwhile, so read the inputs first: it may be among them.
    pub fn write(&self, work: impl FnOnce(&Array) -> Result<()>) -> Result<()> {
        match self {
            Self::Array(array) => work(array),
            Self::View(view) => view.lock().write(work),
        }
    }
}

/// [`Tensor::write`] for several handles at once. `work` gets their arrays in the order of `targets`.
pub(crate) fn write_several(
    targets: &[*mut c_void],
    name: &str,
    work: &mut dyn FnMut(&[&Array]) -> Result<()>,
) -> Result<()> {
    if targets.len() > MAX_TARGETS {
        return Err(invalid(format!("`{name}` has {} outputs, but the limit is {MAX_TARGETS}", targets.len())));
    }
    // Each call locks the lowest handle that is left, so that threads can't wait for each other in a circle.
    let Some((place, &lowest)) = targets.iter().enumerate().min_by_key(|(_, handle)| handle.addr()) else {
        return work(&[]);
    };
    let (tensor, others) = (Tensor::get(lowest, name)?, [&targets[..place], &targets[place + 1..]].concat());
    if others.contains(&lowest) {
        return Err(invalid(format!("`{name}` has one handle as two outputs")));
    }
    tensor.write(|array| {
        write_several(&others, name, &mut |arrays| work(&[&arrays[..place], &[array], &arrays[place..]].concat()))
    })
}

/// The array behind the handle of an array or a view, sharing its memory; a MAP view gives a snapshot.
/// The handle stays the caller's. `name` stands for it in messages.
pub fn array_from_handle(handle: *const c_void, name: &str) -> Result<Array> {
    match Tensor::get(handle, name)? {
        Tensor::Array(array) => Ok(Array::clone(&array)),
        Tensor::View(view) => view.lock().array(),
    }
}

/// A new handle to a DEVICE_TENSOR view of the array, for C to release.
pub fn device_tensor_to_handle(array: Array) -> *mut ndgpu_view {
    register(Mutex::new(GpuView::device_tensor(array)))
}

/// Ties host memory, laid out as in `ndgpu_array_from_host`, to a new array. The mode is NDGPU_COPY or NDGPU_MAP.
/// The memory must outlive the view, and nothing may touch it during a call that takes the view.
/// A view that is not `writable` serves only as an input. Releasing a view writes nothing back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_view_create(
    device: *mut ndgpu_device,
    data: *const c_void,
    dtype: ndgpu_dtype,
    shape: *const usize,
    strides: *const isize,
    ndim: usize,
    mode: ndgpu_view_mode,
    writable: bool,
    out: *mut *mut ndgpu_view,
) -> ndgpu_status {
    create(out, || {
        let known = MODES.iter().find(|row| row.0 == mode);
        let (_, mode) = known.ok_or_else(|| invalid(format!("{mode} is not a view mode")))?;
        let host = host_view(data, to_dtype(dtype)?, per_axis(shape, ndim, "shape")?, strides, writable)?;
        GpuView::new(&*get(device, "device")?, host, *mode).map(Mutex::new)
    })
}

/// An NDGPU_DEVICE_TENSOR view, which shares the array's memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_view_from_array(array: *mut ndgpu_array, out: *mut *mut ndgpu_view) -> ndgpu_status {
    create(out, || Ok(Mutex::new(GpuView::device_tensor(Array::clone(&*get(array, "array")?)))))
}

/// The view's array, sharing its memory on the device. Under NDGPU_MAP it is a snapshot: to change the elements, pass
/// the view itself as a target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_view_array(view: *mut ndgpu_view, out: *mut *mut ndgpu_array) -> ndgpu_status {
    create(out, || get(view, "view")?.lock().array())
}

/// Copies the host's elements to the device.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_view_update_h2d(view: *mut ndgpu_view) -> ndgpu_status {
    guard(|| get(view, "view")?.lock().update_h2d())
}

/// Copies the device's elements to the host. Only NDGPU_COPY needs it.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_view_update_d2h(view: *mut ndgpu_view) -> ndgpu_status {
    guard(|| get(view, "view")?.lock().update_d2h())
}

/// The mode that it was made with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_view_get_mode(view: *mut ndgpu_view, out: *mut ndgpu_view_mode) -> ndgpu_status {
    give(out, || {
        let mode = get(view, "view")?.lock().mode();
        let known = MODES.iter().find(|row| row.1 == mode);
        known.map(|row| row.0).ok_or_else(|| invalid(format!("{mode:?} has no constant in C")))
    })
}

/// The type of its elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_view_dtype(view: *mut ndgpu_view, out: *mut ndgpu_dtype) -> ndgpu_status {
    give(out, || from_dtype(get(view, "view")?.lock().dtype()))
}

/// The number of axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_view_ndim(view: *mut ndgpu_view, out: *mut usize) -> ndgpu_status {
    give(out, || Ok(get(view, "view")?.lock().rank()))
}

/// Writes the length of each axis. Too small a `capacity` is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_view_shape(view: *mut ndgpu_view, shape: *mut usize, capacity: usize) -> ndgpu_status {
    guard(|| write_list(get(view, "view")?.lock().dims(), shape, capacity, "shape"))
}

/// Writes the strides in bytes: the host memory's, if there is any. Too small a `capacity` is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_view_strides(
    view: *mut ndgpu_view,
    strides: *mut isize,
    capacity: usize,
) -> ndgpu_status {
    guard(|| write_list(&get(view, "view")?.lock().strides(), strides, capacity, "strides"))
}
