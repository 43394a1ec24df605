//! The immutable arrays of rank 0 that stand where NumPy has scalars.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};

use ndgpu::{Array, DTypeKind, Order, WeakArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::array::PyArray;
use crate::convert::Arr;
use crate::engine::run;

thread_local! {
    /// The number of the capture that this thread is in, or zero.
    static CAPTURE: Cell<u64> = const { Cell::new(0) };
}

/// A number on a device: what a sum or `x[0]` gives. It is an array of rank 0 that cannot be changed.
///
/// It is hashable, and converts, formats and indexes as a number does. Each of those reads it from the device.
#[pyclass(name = "Scalar", module = "ndgpu", frozen, subclass, extends = PyArray)]
pub struct PyScalar {
    /// The capture that it was made in.
    capture: u64,
    /// If it is the value of one element, that element where it lies.
    origin: Option<WeakArray>,
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        $(
            $(#[$doc])*
            #[pyclass(module = "ndgpu._ndgpu", frozen, extends = PyScalar)]
            pub struct $name;
        )*

        fn register_kinds(module: &Bound<PyModule>) -> PyResult<()> {
            $(module.add_class::<$name>()?;)*
            Ok(())
        }
    };
}

kinds! {
    /// A `Scalar` that is true or false.
    BoolScalar,
    /// A `Scalar` of an integer dtype.
    IntegerScalar,
    /// A `Scalar` of a floating-point dtype.
    FloatScalar,
    /// A `Scalar` of a complex dtype.
    ComplexScalar,
    /// A `Scalar` where NumPy gives one of Python's floats. Like those, it takes the dtype of the arrays that it meets.
    WeakFloat,
    /// A `Scalar` that stands for one of Python's complex numbers.
    WeakComplex,
}

/// What a scalar stands for.
pub enum Origin {
    /// One of NumPy's scalars.
    Result,
    /// The same, taken from this element.
    Element(WeakArray),
    /// One of Python's floats or complex numbers.
    Weak,
}

/// Nothing else may be able to write `value`.
pub fn wrap(py: Python<'_>, value: Array, origin: Origin) -> PyResult<Bound<'_, PyAny>> {
    let (kind, is_weak) = (value.dtype().kind(), matches!(origin, Origin::Weak));
    let origin = if let Origin::Element(element) = origin { Some(element) } else { None };
    let scalar = PyArray::initializer(value.read_only()).add_subclass(PyScalar { capture: CAPTURE.get(), origin });
    Ok(match kind {
        DTypeKind::Bool => Bound::new(py, scalar.add_subclass(BoolScalar))?.into_any(),
        DTypeKind::Float if is_weak => Bound::new(py, scalar.add_subclass(WeakFloat))?.into_any(),
        DTypeKind::Float => Bound::new(py, scalar.add_subclass(FloatScalar))?.into_any(),
        DTypeKind::Complex if is_weak => Bound::new(py, scalar.add_subclass(WeakComplex))?.into_any(),
        DTypeKind::Complex => Bound::new(py, scalar.add_subclass(ComplexScalar))?.into_any(),
        _ => Bound::new(py, scalar.add_subclass(IntegerScalar))?.into_any(),
    })
}

pub fn is_weak(object: &Bound<PyAny>) -> bool {
    object.is_exact_instance_of::<WeakFloat>() || object.is_exact_instance_of::<WeakComplex>()
}

/// The array, except that `c[0]` is the element in `c` and not its value, for a stencil to read at each run.
/// If either has changed since the indexing, it is the value after all.
pub fn in_place(object: &Bound<PyArray>) -> PyResult<Array> {
    let value = &object.get().array(object.py())?;
    let origin = object.cast::<PyScalar>().ok().and_then(|scalar| scalar.get().origin.as_ref()?.upgrade());
    let bytes = |array: &Array| array.to_bytes(Order::C).map_err(|error| error.during("c[i] in place of c[i, ...]"));
    run(object.py(), || match origin {
        Some(element) if bytes(&element)? == bytes(value)? => Ok(element),
        _ => Ok(value.clone()),
    })
}

/// Runs `work` as a capture of its own, for the scalars that it makes.
pub fn capturing<T>(work: impl FnOnce() -> T) -> T {
    static CAPTURES: AtomicU64 = AtomicU64::new(1);
    let outer = CAPTURE.replace(CAPTURES.fetch_add(1, Ordering::Relaxed));
    let result = work();
    CAPTURE.set(outer);
    result
}

pub fn is_capturing() -> bool {
    CAPTURE.get() != 0
}

#[pymethods]
impl PyScalar {
    /// Whether a replay may overwrite it.
    #[getter]
    fn _is_recorded(&self) -> bool {
        self.capture != 0
    }

    /// `total += x` rebinds a name, which a replay would not do again.
    fn _ensure_can_rebind(&self) -> PyResult<()> {
        if is_capturing() && self.capture != CAPTURE.get() {
            return Err(PyValueError::new_err(
                "updating a scalar from outside cannot be captured, since a scalar never changes; \
                 make it an array first, with ndgpu.array(total)",
            ));
        }
        Ok(())
    }
}

/// The present value of an array of rank 0.
#[pyfunction]
#[pyo3(signature = (x, is_weak = false))]
fn scalar(py: Python<'_>, x: Arr, is_weak: bool) -> PyResult<Bound<'_, PyAny>> {
    let value = run(py, || x.0.reshape(&[0usize; 0])?.copy())?;
    wrap(py, value, if is_weak { Origin::Weak } else { Origin::Result })
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyScalar>()?;
    module.add_function(wrap_pyfunction!(scalar, module)?)?;
    register_kinds(module)
}
