//! The array type. Its methods with NumPy's long signatures are added from Python.

use ndgpu::{Array, Order};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::{Arr, Dt, Number};
use crate::device::PyDevice;
use crate::elementwise::{Arithmetic, compare};
use crate::engine::{Held, effort, run_long};

/// An N-dimensional array on a device, with NumPy's meanings. Make one with `asarray`, `zeros` and the like.
#[pyclass(name = "Array", module = "ndgpu", frozen, weakref, subclass, extends = Arithmetic)]
pub struct PyArray {
    array: Held<Array>,
}

impl PyArray {
    pub fn initializer(array: Array) -> PyClassInitializer<Self> {
        PyClassInitializer::from(Arithmetic).add_subclass(Self { array: Held::new(array) })
    }

    pub fn wrap(py: Python<'_>, array: Array) -> PyResult<Bound<'_, PyAny>> {
        Ok(Bound::new(py, Self::initializer(array))?.into_any())
    }

    pub fn array(&self) -> &Array {
        &self.array
    }
}

#[pymethods]
impl PyArray {
    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.array.shape())
    }

    /// The distance between neighbours along each axis, in bytes.
    #[getter]
    fn strides<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.array.byte_strides())
    }

    /// The type of its elements, as a `numpy.dtype`.
    #[getter]
    fn dtype(&self) -> Dt {
        Dt(self.array.dtype())
    }

    /// The device that holds it.
    #[getter]
    fn device(&self) -> PyDevice {
        PyDevice::new(self.array.device().clone())
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> usize {
        self.array.ndim()
    }

    /// The number of elements.
    #[getter]
    fn size(&self) -> usize {
        self.array.size()
    }

    /// The size of one element in bytes.
    #[getter]
    fn itemsize(&self) -> usize {
        self.array.dtype().itemsize()
    }

    /// The bytes that its elements would take in a contiguous array.
    #[getter]
    fn nbytes(&self) -> usize {
        self.array.nbytes()
    }

    /// A view with the axes reversed.
    #[getter(T)]
    fn reversed_axes(&self) -> Arr {
        Arr(self.array.t())
    }

    /// Whether it is C-contiguous, Fortran-contiguous and writable.
    fn _flags(&self) -> (bool, bool, bool) {
        (self.array.is_contiguous(Order::C), self.array.is_contiguous(Order::F), self.array.is_writable())
    }

    /// Its axes from slowest to fastest in memory.
    fn _memory_order(&self) -> Vec<usize> {
        self.array.memory_order()
    }

    fn _item(&self, py: Python) -> PyResult<Number> {
        run_long(py, effort(&self.array), || self.array.to_scalar()).map(Number)
    }

    fn __getitem__<'py>(this: &Bound<'py, Self>, index: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        crate::index::get(this, index)
    }

    fn __setitem__(&self, index: &Bound<PyAny>, value: Bound<PyAny>) -> PyResult<()> {
        crate::index::set(&self.array, index, value)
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
