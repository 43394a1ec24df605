//! The array type. Its methods with NumPy's long signatures are added from Python.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ndgpu::{Array, Order, Selection};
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
    contents: Held<Mutex<Contents>>,
    /// Whether `flags.writeable` was turned off.
    is_locked: AtomicBool,
}

#[derive(Clone)]
enum Contents {
    Array(Array),
    /// The result of `x[mask]`, until its elements have to be counted.
    Selection(Selection),
}

impl PyArray {
    pub fn initializer(array: Array) -> PyClassInitializer<Self> {
        Self::holding(Contents::Array(array))
    }

    fn holding(contents: Contents) -> PyClassInitializer<Self> {
        let this = Self { contents: Held::new(Mutex::new(contents)), is_locked: AtomicBool::new(false) };
        PyClassInitializer::from(Arithmetic).add_subclass(this)
    }

    pub fn wrap(py: Python<'_>, array: Array) -> PyResult<Bound<'_, PyAny>> {
        Ok(Bound::new(py, Self::initializer(array))?.into_any())
    }

    pub fn wrap_selection(py: Python<'_>, selection: Selection) -> PyResult<Bound<'_, PyAny>> {
        Ok(Bound::new(py, Self::holding(Contents::Selection(selection)))?.into_any())
    }

    /// A selection is counted here, which waits for the device and may fail.
    pub fn array(&self, py: Python) -> PyResult<Array> {
        loop {
            let contents = self.held().clone();
            let selection = match contents {
                Contents::Array(array) if self.is_locked.load(Ordering::Relaxed) => return Ok(array.read_only()),
                Contents::Array(array) => return Ok(array),
                Contents::Selection(selection) => selection,
            };
            let counted = run_long(py, effort(selection.values()), || selection.count())?;
            // Another thread may have counted it meanwhile, and written to it.
            if self.selection().is_some() {
                *self.held() = Contents::Array(counted);
            }
        }
    }

    pub fn selection(&self) -> Option<Selection> {
        if let Contents::Selection(selection) = &*self.held() { Some(selection.clone()) } else { None }
    }

    pub fn set_selection(&self, selection: Selection) {
        *self.held() = Contents::Selection(selection);
    }

    /// An array with its dtype and device.
    fn like(&self) -> Array {
        match &*self.held() {
            Contents::Array(array) => array.clone(),
            Contents::Selection(selection) => selection.values().clone(),
        }
    }

    fn held(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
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
        PyTuple::new(py, self.array(py)?.shape())
    }

    #[setter]
    fn set_shape(this: &Bound<Self>, shape: &Bound<PyAny>) -> PyResult<()> {
        let py = this.py();
        let lengths: Vec<isize> = py.import("ndgpu._arguments")?.call_method1("integers", (shape,))?.extract()?;
        let array = this.get().array(py).map(|_| this.get().like())?;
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
        let old = std::mem::replace(&mut *this.get().held(), Contents::Array(other.0));
        run(this.py(), move || {
            drop(old);
            Ok(())
        })
    }

    fn _set_writeable(&self, py: Python, is_writeable: bool) -> PyResult<()> {
        self.array(py)?;
        if is_writeable && !self.like().is_writable() {
            return Err(PyValueError::new_err("this view is read-only for good; write to a copy"));
        }
        self.is_locked.store(!is_writeable, Ordering::Relaxed);
        Ok(())
    }

    fn _byte_offset(&self, py: Python) -> PyResult<isize> {
        Ok(self.array(py)?.byte_offset())
    }

    /// The distance between neighbours along each axis, in bytes.
    #[getter]
    fn strides<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.array(py)?.byte_strides())
    }

    /// The type of its elements, as a `numpy.dtype`.
    #[getter]
    fn dtype(&self) -> Dt {
        Dt(self.like().dtype())
    }

    /// The device that holds it.
    #[getter]
    fn device(&self) -> PyDevice {
        PyDevice::new(self.like().device().clone())
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> usize {
        if self.selection().is_some() { 1 } else { self.like().ndim() }
    }

    /// The number of elements.
    #[getter]
    fn size(&self, py: Python) -> PyResult<usize> {
        Ok(self.array(py)?.size())
    }

    /// The size of one element in bytes.
    #[getter]
    fn itemsize(&self) -> usize {
        self.like().dtype().itemsize()
    }

    /// The bytes that its elements would take in a contiguous array.
    #[getter]
    fn nbytes(&self, py: Python) -> PyResult<usize> {
        Ok(self.array(py)?.nbytes())
    }

    /// A view with the axes reversed.
    #[getter(T)]
    fn reversed_axes(&self, py: Python) -> PyResult<Arr> {
        Ok(Arr(self.array(py)?.t()))
    }

    /// Whether it is C-contiguous, Fortran-contiguous and writable.
    fn _flags(&self, py: Python) -> PyResult<(bool, bool, bool)> {
        let array = self.array(py)?;
        Ok((array.is_contiguous(Order::C), array.is_contiguous(Order::F), array.is_writable()))
    }

    /// Its axes from slowest to fastest in memory.
    fn _memory_order(&self, py: Python) -> PyResult<Vec<usize>> {
        Ok(self.array(py)?.memory_order())
    }

    fn _item(&self, py: Python) -> PyResult<Number> {
        let array = self.array(py)?;
        run_long(py, effort(&array), || array.to_scalar()).map(Number)
    }

    fn __getitem__<'py>(this: &Bound<'py, Self>, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        crate::index::get(this, index)
    }

    fn __setitem__(&self, index: &Bound<PyAny>, value: Bound<PyAny>) -> PyResult<()> {
        crate::index::set(&self.array(index.py())?, index, value)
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
