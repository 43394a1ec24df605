//! Likelihood fits. Apart from `Parameter` these are handles, which the classes of `ndgpu.fit` wrap.

mod cost;
mod data;
mod parameter;
mod pdf;

use pyo3::prelude::*;

use crate::engine::run_long;

/// Runs work that Ctrl-C can stop, however few its events, since it may compile or call a kernel many times.
fn run_stoppable<T: Send>(py: Python, work: impl Send + FnOnce() -> ndgpu::Result<T>) -> PyResult<T> {
    run_long(py, usize::MAX, work)
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<parameter::PyParameter>()?;
    module.add_class::<pdf::FitPdf>()?;
    module.add_class::<data::FitEvents>()?;
    module.add_class::<data::FitBins>()?;
    module.add_class::<cost::FitCost>()?;
    module.add_class::<cost::FitOutcome>()
}
