//! Costs and results.

use std::path::PathBuf;

use ndgpu::fit::{Category, Cost, Data, FitResult, Projection, Status};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::data::{FitBins, FitEvents};
use super::parameter::{PyParameter, wrapped};
use super::pdf::{FitPdf, pdfs};
use crate::convert::Dt;
use crate::engine::{Held, exception, run};
use crate::fitting::{Ends, ends, fields, run_reporting, run_stoppable};

#[derive(FromPyObject)]
enum AnyData<'py> {
    Events(Bound<'py, FitEvents>),
    Bins(Bound<'py, FitBins>),
}

/// The cost's name, the PDF, the data, the range and the dtype.
#[derive(FromPyObject)]
struct Part<'py>(String, Bound<'py, FitPdf>, AnyData<'py>, Option<String>, Dt);

impl Part<'_> {
    fn category(self) -> ndgpu::Result<Category> {
        let Part(fcn, pdf, data, range, dtype) = self;
        let data: Data = match data {
            AnyData::Events(events) => (&*events.get().0).into(),
            AnyData::Bins(bins) => (&*bins.get().0).into(),
        };
        let category = Category::new(fcn.parse()?, &pdf.get().0, data).dtype(dtype.0);
        Ok(if let Some(name) = range { category.range(&name) } else { category })
    }
}

#[pyclass(module = "ndgpu", frozen)]
pub struct FitCost(Held<Cost>);

#[pymethods]
impl FitCost {
    #[new]
    fn new(py: Python, parts: Vec<Part>, constraints: Vec<Bound<FitPdf>>) -> PyResult<Self> {
        let categories: Vec<_> = parts.into_iter().map(Part::category).collect::<Result<_, _>>().map_err(exception)?;
        let constraints = pdfs(&constraints);
        run_stoppable(py, || Cost::simultaneous(&categories, &constraints)).map(|cost| Self(Held::new(cost)))
    }

    fn parameters(&self) -> Vec<PyParameter> {
        wrapped(self.0.parameters())
    }

    fn start(&self) -> Vec<f64> {
        self.0.start().to_vec()
    }

    fn bounds(&self) -> Vec<(f64, f64)> {
        self.0.bounds().to_vec()
    }

    fn events(&self) -> Vec<(f64, f64)> {
        self.0.events().iter().map(|count| (count.used, count.outside)).collect()
    }

    fn evaluate(&self, py: Python, point: Vec<f64>) -> PyResult<(f64, Vec<f64>)> {
        run(py, || self.0.evaluate(&point))
    }

    fn try_evaluate(&self, py: Python, point: Vec<f64>) -> PyResult<Option<(f64, Vec<f64>)>> {
        run(py, || self.0.try_evaluate(&point))
    }

    fn minimize(&self, py: Python, progress: Option<Py<PyAny>>) -> PyResult<FitOutcome> {
        let result = run_reporting(py, progress, |report| self.0.minimize_with(|now| report(now.steps, now.cost)))?;
        Ok(FitOutcome(Held::new(result)))
    }

    fn __repr__(&self) -> String {
        format!("{:?}", *self.0)
    }
}

/// A result. What would change it gives a new one.
#[pyclass(module = "ndgpu", frozen)]
pub struct FitOutcome(Held<FitResult>);

#[pymethods]
impl FitOutcome {
    #[staticmethod]
    fn from_json(text: &str) -> PyResult<Self> {
        FitResult::from_json(text).map(|result| Self(Held::new(result))).map_err(exception)
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        FitResult::load(path).map(|result| Self(Held::new(result))).map_err(exception)
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).map_err(exception)
    }

    /// The attributes of Python's `FitResult` that need no conversion.
    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let FitResult { status, fval, constants, .. } = &*self.0;
        let Status { converged, hessian_is_positive, density_is_negative, edm, calls, problems, .. } = status;
        let valid = status.is_valid();
        fields!(py, fval, constants, valid, converged, hessian_is_positive, density_is_negative, edm, calls, problems)
    }

    /// The name and the value of each, whether it is at a bound, and any asymmetric errors.
    fn estimates(&self) -> Vec<(&str, f64, bool, Option<Ends>)> {
        self.0.estimates.iter().map(|e| (&*e.name, e.value, e.at_bound, e.asymmetric_error.map(ends))).collect()
    }

    fn errors(&self) -> Vec<(&str, f64)> {
        self.0.estimates.iter().map(|estimate| (&*estimate.name, estimate.error)).collect()
    }

    fn covariance(&self) -> &[Vec<f64>] {
        &self.0.covariance
    }

    fn events(&self) -> Vec<(f64, f64)> {
        self.0.events.iter().map(|count| (count.used, count.outside)).collect()
    }

    fn attached(&self, py: Python, cost: &FitCost) -> PyResult<Self> {
        let mut result = self.0.clone();
        run_stoppable(py, || result.attach(&cost.0)).map(|()| Self(Held::new(result)))
    }

    fn with_minos(&self, py: Python, name: &str) -> PyResult<(Self, Ends)> {
        let mut result = self.0.clone();
        run_stoppable(py, || result.minos(name)).map(|error| (Self(Held::new(result)), ends(error)))
    }

    fn profile(&self, py: Python, name: &str, values: Vec<f64>) -> PyResult<(Vec<f64>, Vec<bool>)> {
        run_stoppable(py, || self.0.profile(name, &values)).map(|profile| (profile.rises, profile.converged))
    }

    fn propagate(&self, formula: PyParameter) -> PyResult<(f64, f64)> {
        self.0.propagate(&formula.0).map_err(exception)
    }

    fn apply(&self) -> PyResult<()> {
        self.0.apply().map_err(exception)
    }

    fn plot(
        &self,
        py: Python,
        path: PathBuf,
        category: usize,
        observable: Option<String>,
        bins: usize,
        is_log: bool,
    ) -> PyResult<()> {
        run_stoppable(py, || self.0.plot(path, &Projection { category, observable, bins, is_log }))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}
