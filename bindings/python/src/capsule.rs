//! The C interface, for extensions that share this module's engine. `ndgpu_python.h` is their side of it.

use std::ptr::{NonNull, without_provenance};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::convert::our_array;
use crate::engine::{ensure_not_forked, run};
use crate::host::View;

/// A new handle to an array, for C to release.
#[pyfunction]
fn array_to_handle(object: &Bound<PyAny>) -> PyResult<usize> {
    ensure_not_forked()?;
    let refusal = || PyTypeError::new_err(format!("expected an ndgpu array, not {}", object.get_type()));
    Ok(ndgpu_c::array_to_handle(our_array(object).ok_or_else(refusal)?).addr())
}

/// A DEVICE_TENSOR view of what is behind a handle, which stays C's. Handles are looked up, so any number is safe.
#[pyfunction]
fn view_of_handle(py: Python, handle: usize) -> PyResult<Bound<PyAny>> {
    let array = run(py, || ndgpu_c::array_from_handle(without_provenance(handle), "handle"))?;
    py.import("ndgpu")?.getattr("GPUView")?.call_method1("_of_device_tensor", (View::device_tensor(array),))
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let table = NonNull::new(ndgpu_c::ndgpu_get_api().cast_mut().cast()).expect("the table is a static");
    // SAFETY: the table is a static that is never written, so it outlives the capsule and needs no destructor.
    let capsule = unsafe { PyCapsule::new_with_pointer(module.py(), table, c"ndgpu._ndgpu._C_API") }?;
    module.add("_C_API", capsule)?;
    module.add_function(wrap_pyfunction!(array_to_handle, module)?)?;
    module.add_function(wrap_pyfunction!(view_of_handle, module)?)
}
