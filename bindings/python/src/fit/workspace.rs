//! Saving and pickling.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ndgpu::fit::{Backend, Item, Workspace};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::cost::FitCost;
use super::data::{FitBins, FitEvents};
use super::parameter::PyParameter;
use super::pdf::{FitPdf, backend};
use crate::device::PyDevice;
use crate::engine::{Held, run};
use crate::fitting::run_stoppable;

#[derive(FromPyObject)]
enum Handle<'py> {
    Parameter(PyParameter),
    Pdf(Bound<'py, FitPdf>),
    Events(Bound<'py, FitEvents>),
    Bins(Bound<'py, FitBins>),
    Cost(Bound<'py, FitCost>),
}

type Shared = Vec<Option<PyParameter>>;

#[pyclass(module = "ndgpu", frozen)]
pub struct FitWorkspace(Held<Workspace>);

#[pymethods]
impl FitWorkspace {
    #[new]
    fn new(handles: BTreeMap<String, Handle>) -> Self {
        let item = |handle: Handle| match handle {
            Handle::Parameter(parameter) => Item::Parameter(parameter.0),
            Handle::Pdf(pdf) => Item::Pdf(pdf.get().0.clone()),
            Handle::Events(data) => Item::Events(data.get().0.clone()),
            Handle::Bins(data) => Item::Bins(data.get().0.clone()),
            Handle::Cost(cost) => Item::Cost(cost.get().0.clone()),
        };
        Self(Held::new(Workspace { items: handles.into_iter().map(|(name, handle)| (name, item(handle))).collect() }))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf, device: &PyDevice) -> PyResult<Self> {
        run_stoppable(py, || Workspace::load(path, &backend(device))).map(|found| Self(Held::new(found)))
    }

    #[staticmethod]
    fn from_json(py: Python, text: &str, shared: Shared) -> PyResult<Self> {
        let shared: Vec<_> = shared.into_iter().map(|parameter| parameter.map(|parameter| parameter.0)).collect();
        let read = || Workspace::from_json_and_parameters(text, &Backend::from_environment, &shared);
        run(py, read).map(|found| Self(Held::new(found)))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        run_stoppable(py, || self.0.save(path))
    }

    fn to_json(&self, py: Python) -> PyResult<(String, Shared)> {
        let (text, shared) = run(py, || self.0.to_json_and_parameters())?;
        Ok((text, shared.into_iter().map(|parameter| parameter.map(PyParameter)).collect()))
    }

    fn handles(&self, py: Python) -> PyResult<BTreeMap<String, Py<PyAny>>> {
        let handle = |item: Item| match item {
            Item::Parameter(parameter) => PyParameter(parameter).into_py_any(py),
            Item::Pdf(pdf) => FitPdf(Held::new(pdf)).into_py_any(py),
            Item::Events(data) => FitEvents(Held::new(data)).into_py_any(py),
            Item::Bins(data) => FitBins(Held::new(data)).into_py_any(py),
            Item::Cost(cost) => FitCost(Held::new(cost)).into_py_any(py),
        };
        self.0.items.iter().map(|(name, item)| Ok((name.clone(), handle(item.clone())?))).collect()
    }
}
