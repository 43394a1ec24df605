//! The array type. Its methods with NumPy's long signatures are added from Python.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ndgpu::{Array, Order};
use pyo3::exceptions::{PyAttributeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::convert::{Arr, Dt, Number};
use crate::device::PyDevice;
use crate::elementwise::{Arithmetic, compare};
use crate::engine::{Held, effort, run, run_long};
use crate::scalar::PyScalar;

/// An N-dimensional array on a device, with NumPy's meanings. Make one with `asarray`, `zeros` and the like.
#[pyclass(name = "Array", module = "ndgpu", frozen, weakref, subclass, generic, extends = Arithmetic)]
pub struct PyArray {
    /// Assigning `shape` replaces it. The lock is held only for a moment, and with the GIL.
    array: Held<Mutex<Array>>,
    /// Whether `flags.writeable` was turned off.
    is_locked: AtomicBool,
}

impl PyArray {
    pub fn initializer(array: Array) -> PyClassInitializer<Self> {
        let this = Self { array: Held::new(Mutex::new(array)), is_locked: AtomicBool::new(false) };
        PyClassInitializer::from(Arithmetic).add_subclass(this)
    }

    pub fn wrap(py: Python<'_>, array: Array) -> PyResult<Bound<'_, PyAny>> {
        Ok(Bound::new(py, Self::initializer(array))?.into_any())
    }

    pub fn array(&self) -> Array {
        let array = self.held().clone();
        if self.is_locked.load(Ordering::Relaxed) { array.read_only() } else { array }
    }

    fn held(&self) -> MutexGuard<'_, Array> {
        self.array.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl PyArray {
    #[new]
    #[pyo3(signature = (*arguments, **options))]
    #[pyo3(text_signature = "(shape, dtype=None, buffer=None, offset=0, strides=None, order=None, *, device=None)")]
    fn new(arguments: &Bound<PyTuple>, options: Option<&Bound<PyDict>>) -> PyResult<PyClassInitializer<Self>> {
        let construct = arguments.py().import("ndgpu._memory")?.getattr("construct")?;
        Ok(Self::initializer(construct.call(arguments, options)?.extract::<Arr>()?.0))
    }

    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.array().shape())
    }

    #[setter]
    fn set_shape(this: &Bound<Self>, shape: &Bound<PyAny>) -> PyResult<()> {
        let py = this.py();
        let lengths: Vec<isize> = py.import("ndgpu._arguments")?.call_method1("integers", (shape,))?.extract()?;
        let array = this.get().held().clone();
        let reshaped = run(py, || array.reshape(&lengths))?;
        if reshaped.size() > 0 && !reshaped.may_share_memory(&array) {
            return Err(PyAttributeError::new_err("this shape needs a copy, and so cannot be assigned; use reshape"));
        }
        Self::_become(this, Arr(reshaped))
    }

    /// Makes this object stand for another array.
    fn _become(this: &Bound<Self>, other: Arr) -> PyResult<()> {
        if this.is_instance_of::<PyScalar>() {
            return Err(PyAttributeError::new_err("a scalar's shape cannot be changed"));
        }
        let old = std::mem::replace(&mut *this.get().held(), other.0);
        run(this.py(), move || {
            drop(old);
            Ok(())
        })
    }

    fn _set_writeable(&self, is_writeable: bool) -> PyResult<()> {
        if is_writeable && !self.held().is_writable() {
            return Err(PyValueError::new_err("this view is read-only for good; write to a copy"));
        }
        self.is_locked.store(!is_writeable, Ordering::Relaxed);
        Ok(())
    }

    fn _byte_offset(&self) -> isize {
        self.held().byte_offset()
    }

    /// The distance between neighbours along each axis, in bytes.
    #[getter]
    fn strides<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.array().byte_strides())
    }

    /// The type of its elements, as a `numpy.dtype`.
    #[getter]
    fn dtype(&self) -> Dt {
        Dt(self.array().dtype())
    }

    /// The device that holds it.
    #[getter]
    fn device(&self) -> PyDevice {
        PyDevice::new(self.array().device().clone())
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> usize {
        self.array().ndim()
    }

    /// The number of elements.
    #[getter]
    fn size(&self) -> usize {
        self.array().size()
    }

    /// The size of one element in bytes.
    #[getter]
    fn itemsize(&self) -> usize {
        self.array().dtype().itemsize()
    }

    /// The bytes that its elements would take in a contiguous array.
    #[getter]
    fn nbytes(&self) -> usize {
        self.array().nbytes()
    }

    /// A view with the axes reversed.
    #[getter(T)]
    fn reversed_axes(&self) -> Arr {
        Arr(self.array().t())
    }

    /// Whether it is C-contiguous, Fortran-contiguous and writable.
    fn _flags(&self) -> (bool, bool, bool) {
        (self.array().is_contiguous(Order::C), self.array().is_contiguous(Order::F), self.array().is_writable())
    }

    /// Its axes from slowest to fastest in memory.
    fn _memory_order(&self) -> Vec<usize> {
        self.array().memory_order()
    }

    fn _item(&self, py: Python) -> PyResult<Number> {
        run_long(py, effort(&self.array()), || self.array().to_scalar()).map(Number)
    }

    fn __getitem__<'py>(this: &Bound<'py, Self>, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        crate::index::get(this, index)
    }

    fn __setitem__(&self, index: &Bound<PyAny>, value: Bound<PyAny>) -> PyResult<()> {
        crate::index::set(&self.array(), index, value)
    }

    fn __richcmp__<'py>(
        this: Bound<'py, Self>,
        other: Bound<'py, PyAny>,
        comparison: pyo3::basic::CompareOp,
    ) -> PyResult<Bound<'py, PyAny>> {
        compare(comparison, this.into_any(), other)
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyArray>()
}
