//! Host memory: transfers, and `GPUView`.

use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use ndgpu::{Array, GpuView, HostView, ViewMode};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::convert::{Arr, Dt};
use crate::device::{PyDevice, chosen};
use crate::engine::{Held, effort, exception, run, run_long};

/// A view of a NumPy array's memory, and the array that must outlive it.
fn host_view(object: &Bound<PyAny>) -> PyResult<(HostView<'static>, Py<PyAny>)> {
    static ASARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = object.py();
    // A view of our own, of exactly NumPy's type: nobody else can reshape it, and it keeps the memory's owner alive.
    let array = ASARRAY.import(py, "numpy", "asarray")?.call1((object,))?.call_method0(intern!(py, "view"))?;
    let dtype = array.getattr(intern!(py, "dtype"))?;
    if !dtype.getattr(intern!(py, "isnative"))?.is_truthy()? {
        return Err(PyValueError::new_err("the host memory is not in this machine's byte order"));
    }
    let Dt(dtype) = dtype.extract()?;
    let shape: Vec<usize> = array.getattr(intern!(py, "shape"))?.extract()?;
    let strides: Vec<isize> = array.getattr(intern!(py, "strides"))?.extract()?;
    let data = array.getattr(intern!(py, "__array_interface__"))?.get_item(intern!(py, "data"))?;
    let (address, read_only): (usize, bool) = data.extract()?;
    let start = std::ptr::with_exposed_provenance_mut(address);
    // SAFETY: NumPy vouches for this layout while `array` lives, and the callers keep it for as long as the view. As
    // in NumPy's own functions, which also let go of the GIL, it is for the user not to race on the elements.
    let view = unsafe { HostView::from_raw_parts(start, dtype, &shape, &strides, !read_only) };
    Ok((view.map_err(exception)?, array.unbind()))
}

#[pyfunction]
fn upload(host: &Bound<PyAny>, device: Option<&PyDevice>) -> PyResult<Arr> {
    let (view, _owner) = host_view(host)?;
    run(host.py(), || chosen(device)?.array_from_host(&view)).map(Arr)
}

#[pyfunction]
fn download(array: Arr, host: &Bound<PyAny>) -> PyResult<()> {
    let (mut view, _owner) = host_view(host)?;
    run_long(host.py(), effort(&array.0), || array.0.copy_to_host(&mut view))
}

/// A view's shape, strides, dtype, buffer format and device.
type Description = (Vec<usize>, Vec<isize>, Dt, &'static str, PyDevice);

/// What `GPUView` is built on. The lock is taken only without the GIL, and never waited for with another held.
#[pyclass(module = "ndgpu._ndgpu", frozen)]
pub struct View {
    view: Held<RwLock<GpuView<'static>>>,
    _owner: Option<Py<PyAny>>,
}

impl View {
    pub fn device_tensor(array: Array) -> Self {
        Self { view: Held::new(RwLock::new(GpuView::device_tensor(array))), _owner: None }
    }

    pub fn read<T>(&self, work: impl FnOnce(&GpuView) -> ndgpu::Result<T>) -> ndgpu::Result<T> {
        work(&self.view.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn try_read(&self) -> Option<RwLockReadGuard<'_, GpuView<'static>>> {
        self.view.try_read().ok()
    }

    pub fn write<T>(&self, work: impl FnOnce(&mut GpuView) -> ndgpu::Result<T>) -> ndgpu::Result<T> {
        work(&mut self.view.write().unwrap_or_else(PoisonError::into_inner))
    }
}

#[pymethods]
impl View {
    #[new]
    fn new(host: &Bound<PyAny>, maps: bool, device: Option<&PyDevice>) -> PyResult<Self> {
        let (memory, owner) = host_view(host)?;
        let mode = if maps { ViewMode::Map } else { ViewMode::Copy };
        let view = run(host.py(), || GpuView::new(&chosen(device)?, memory, mode))?;
        Ok(Self { view: Held::new(RwLock::new(view)), _owner: Some(owner) })
    }

    #[staticmethod]
    fn of_array(array: Arr) -> Self {
        Self::device_tensor(array.0)
    }

    fn describe(&self, py: Python) -> PyResult<Description> {
        run(py, || {
            self.read(|view| {
                let device = PyDevice::new(view.device().clone());
                Ok((view.dims().to_vec(), view.strides(), Dt(view.dtype()), view.fmt_spec(), device))
            })
        })
    }

    fn update_h2d(&self, py: Python) -> PyResult<()> {
        run(py, || self.read(|view| view.update_h2d()))
    }

    fn update_d2h(&self, py: Python) -> PyResult<()> {
        run(py, || self.write(|view| view.update_d2h()))
    }

    fn array(&self, py: Python) -> PyResult<Arr> {
        run(py, || self.read(|view| view.array())).map(Arr)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<View>()?;
    module.add_function(wrap_pyfunction!(upload, module)?)?;
    module.add_function(wrap_pyfunction!(download, module)?)
}
