//! The array type. Its methods with NumPy's long signatures are added from Python.

use std::sync::OnceLock;

use ndgpu::{Array, Order, WeakArray};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::convert::{Arr, Dt, Number};
use crate::device::PyDevice;
use crate::elementwise::{Arithmetic, operate};
use crate::engine::{Held, run};

/// An N-dimensional array on a device, with NumPy's meanings. Make one with `asarray`, `zeros` and the like.
#[pyclass(name = "Array", module = "ndgpu", frozen, weakref, extends = Arithmetic)]
pub struct PyArray {
    array: Held<Array>,
    /// Whether NumPy would have a scalar here, which `+=` replaces and doesn't change.
    #[pyo3(get, name = "_is_scalar")]
    pub is_scalar: bool,
    /// If it is the value of one element, that element where it lies.
    origin: OnceLock<WeakArray>,
}

impl PyArray {
    pub fn wrap(py: Python<'_>, array: Array, is_scalar: bool) -> PyResult<Bound<'_, PyAny>> {
        let object = Self { array: Held::new(array), is_scalar, origin: OnceLock::new() };
        Ok(Bound::new(py, PyClassInitializer::from(Arithmetic).add_subclass(object))?.into_any())
    }

    pub fn array(&self) -> &Array {
        &self.array
    }

    pub fn set_origin(&self, element: WeakArray) {
        self.origin.get_or_init(|| element);
    }

    /// The array, except that `c[0]` is the element in `c` and not its value, for a stencil to read at each run.
    /// If either has changed since the indexing, it is the value after all.
    pub fn in_place(&self, py: Python) -> PyResult<Array> {
        let bytes =
            |array: &Array| array.to_bytes(Order::C).map_err(|error| error.during("c[i] in place of c[i, ...]"));
        run(py, || match self.origin.get().and_then(WeakArray::upgrade) {
            Some(element) if bytes(&element)? == bytes(&self.array)? => Ok(element),
            _ => Ok(self.array.clone()),
        })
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

    fn _item(&self, py: Python) -> PyResult<Number> {
        run(py, || self.array.to_scalar()).map(Number)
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
        operate(crate::elementwise::comparison(comparison), &[this.into_any(), other])
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyArray>()
}
