//! Data sets.

use ndgpu::fit::{BinnedDataSet, DataSet};
use pyo3::prelude::*;

use super::parameter::{PyParameter, unwrapped, wrapped};
use super::pdf::backend;
use crate::convert::Arr;
use crate::device::PyDevice;
use crate::engine::{Held, run};
use crate::fitting::run_stoppable;

#[pyclass(module = "ndgpu", frozen)]
pub struct FitEvents(pub Held<DataSet>);

#[pyclass(module = "ndgpu", frozen)]
pub struct FitBins(pub Held<BinnedDataSet>);

impl FitEvents {
    pub fn make(py: Python, make: impl Send + FnOnce() -> ndgpu::Result<DataSet>) -> PyResult<Self> {
        run_stoppable(py, make).map(|data| Self(Held::new(data)))
    }
}

impl FitBins {
    fn make(py: Python, make: impl Send + FnOnce() -> ndgpu::Result<BinnedDataSet>) -> PyResult<Self> {
        run_stoppable(py, make).map(|data| Self(Held::new(data)))
    }
}

#[pymethods]
impl FitEvents {
    #[staticmethod]
    fn from_array(py: Python, events: Arr, observables: Vec<PyParameter>) -> PyResult<Self> {
        Self::make(py, || DataSet::from_array(&events.0, &unwrapped(&observables)))
    }

    #[staticmethod]
    fn from_columns(py: Python, columns: Vec<(PyParameter, Arr)>) -> PyResult<Self> {
        Self::make(py, || DataSet::from_columns(&columns.iter().map(|(x, array)| (&x.0, &array.0)).collect::<Vec<_>>()))
    }

    fn with_weights(&self, py: Python, weights: Arr) -> PyResult<Self> {
        Self::make(py, || self.0.with_weights(&weights.0))
    }

    fn device(&self) -> PyDevice {
        PyDevice::new(self.0.backend().device().clone())
    }

    fn observables(&self) -> Vec<PyParameter> {
        wrapped(self.0.observables())
    }

    fn column(&self, py: Python, name: &str) -> PyResult<Arr> {
        run(py, || self.0.column(name)).map(Arr)
    }

    fn weights(&self, py: Python) -> PyResult<Option<Arr>> {
        Ok(run(py, || self.0.weights())?.map(Arr))
    }

    fn to_device(&self, py: Python, device: &PyDevice) -> PyResult<Self> {
        Self::make(py, || self.0.to_backend(&backend(device)))
    }

    fn within(&self, py: Python, range: Option<&str>) -> PyResult<Self> {
        Self::make(py, || self.0.within(range))
    }

    fn select(&self, py: Python, mask: Arr) -> PyResult<Self> {
        Self::make(py, || self.0.select(&mask.0))
    }

    fn merge(&self, py: Python, other: &FitEvents) -> PyResult<Self> {
        Self::make(py, || self.0.merge(&other.0))
    }

    fn make_binned(&self, py: Python, bins: Vec<usize>) -> PyResult<FitBins> {
        FitBins::make(py, || self.0.make_binned(&bins))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __repr__(&self) -> String {
        format!("{:?}", *self.0)
    }
}

#[pymethods]
impl FitBins {
    #[new]
    fn new(py: Python, axes: Vec<(PyParameter, Vec<f64>)>, contents: Arr, variances: Option<Arr>) -> PyResult<Self> {
        let axes: Vec<_> = axes.iter().map(|(observable, edges)| (&observable.0, &edges[..])).collect();
        Self::make(py, || BinnedDataSet::new(&axes, &contents.0, variances.as_ref().map(|array| &array.0)))
    }

    fn device(&self) -> PyDevice {
        PyDevice::new(self.0.backend().device().clone())
    }

    fn observables(&self) -> Vec<PyParameter> {
        wrapped(self.0.observables())
    }

    fn edges(&self) -> Vec<Vec<f64>> {
        self.0.edges().to_vec()
    }

    fn contents(&self, py: Python) -> PyResult<Arr> {
        run(py, || self.0.contents()).map(Arr)
    }

    fn variances(&self, py: Python) -> PyResult<Option<Arr>> {
        Ok(run(py, || self.0.variances())?.map(Arr))
    }

    fn to_device(&self, py: Python, device: &PyDevice) -> PyResult<Self> {
        Self::make(py, || self.0.to_backend(&backend(device)))
    }

    fn __repr__(&self) -> String {
        format!("{:?}", *self.0)
    }
}
