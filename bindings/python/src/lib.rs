//! `ndgpu._ndgpu`: the engine as Python sees it. The package's Python modules give it NumPy's signatures.

mod array;
#[cfg(feature = "baseline")]
mod baseline;
mod capsule;
mod convert;
mod device;
mod einsum;
mod elementwise;
mod engine;
mod fit;
mod fitting;
mod functions;
mod host;
mod index;
mod kernels;
mod random;
mod sas;
mod sas_fit;
mod scalar;
mod selection;
mod stencil;
mod table;
mod warnings;
mod watching;

use pyo3::prelude::*;

#[pymodule]
fn _ndgpu(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("MAX_RANK", ndgpu::MAX_RANK)?;
    #[cfg(feature = "baseline")]
    module.add_function(wrap_pyfunction!(baseline::add_repeatedly, module)?)?;
    module.add_function(wrap_pyfunction!(index::update_at, module)?)?;
    warnings::collect();
    array::register(module)?;
    scalar::register(module)?;
    watching::register(module)?;
    capsule::register(module)?;
    device::register(module)?;
    einsum::register(module)?;
    elementwise::register(module)?;
    engine::register(module)?;
    fit::register(module)?;
    functions::register(module)?;
    host::register(module)?;
    kernels::register(module)?;
    random::register(module)?;
    sas::register(module)?;
    sas_fit::register(module)?;
    table::register(module)?;
    stencil::register(module)
}
