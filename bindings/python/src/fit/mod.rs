//! Likelihood fits. Apart from `Parameter` these are handles, which the classes of `ndgpu.fit` wrap.

mod cost;
mod data;
mod inference;
mod parameter;
mod pdf;
mod workspace;

use pyo3::prelude::*;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<parameter::PyParameter>()?;
    module.add_class::<pdf::FitPdf>()?;
    module.add_class::<data::FitEvents>()?;
    module.add_class::<data::FitBins>()?;
    module.add_class::<cost::FitCost>()?;
    module.add_class::<inference::FitStudy>()?;
    module.add_class::<inference::FitLimit>()?;
    module.add_class::<workspace::FitWorkspace>()?;
    module.add_class::<cost::FitOutcome>()
}
