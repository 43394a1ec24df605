//! Costs and results.

use std::path::PathBuf;

use ndgpu::fit::{Category, Cost, Data, FitResult, Goodness, Projected, Significance, Status};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::data::{FitBins, FitEvents};
use super::inference::{Drawing, FitLimit, FitStudy, View, cls_row, with_toys};
use super::parameter::{PyParameter, wrapped};
use super::pdf::{FitPdf, pdfs};
use crate::convert::{Arr, Dt};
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
pub struct FitCost(pub Held<Cost>);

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

    fn toy_study(&self, py: Python, toys: Drawing) -> PyResult<FitStudy> {
        toys.run(py, |toys| self.0.toy_study(toys)).map(FitStudy)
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
        let (valid, blind) = (status.is_valid(), self.0.blind_names());
        fields!(
            py,
            blind,
            fval,
            constants,
            valid,
            converged,
            hessian_is_positive,
            density_is_negative,
            edm,
            calls,
            problems
        )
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

    fn unblind(&self, key: &str) -> PyResult<Self> {
        self.0.unblind(key).map(|result| Self(Held::new(result))).map_err(exception)
    }

    fn sweights(&self, py: Python, category: usize) -> PyResult<Vec<(String, Arr)>> {
        Ok(run_stoppable(py, || self.0.sweights(category))?
            .into_iter()
            .map(|(name, weights)| (name, Arr(weights)))
            .collect())
    }

    fn sweighted(&self, py: Python, name: &str, category: usize) -> PyResult<FitEvents> {
        FitEvents::make(py, || self.0.sweighted(name, category))
    }

    fn toy_study(&self, py: Python, toys: Drawing) -> PyResult<FitStudy> {
        toys.run(py, |toys| self.0.toy_study(toys)).map(FitStudy)
    }

    fn significance(
        &self,
        py: Python,
        name: &str,
        null: f64,
        toys: Option<Drawing>,
    ) -> PyResult<(f64, f64, f64, bool, String)> {
        let found @ Significance { z, p_value, statistic, is_bound, .. } =
            with_toys(py, toys, |toys| self.0.significance(name, null, toys))?;
        Ok((z, p_value, statistic, is_bound, found.to_string()))
    }

    fn cls(&self, py: Python, name: &str, value: f64, null: f64, toys: Option<Drawing>) -> PyResult<Vec<f64>> {
        with_toys(py, toys, |toys| self.0.cls(name, value, null, toys)).map(|cls| cls_row(&cls))
    }

    fn upper_limit(&self, py: Python, name: &str, level: f64, null: f64, toys: Option<Drawing>) -> PyResult<FitLimit> {
        with_toys(py, toys, |toys| self.0.upper_limit(name, level, null, toys)).map(FitLimit)
    }

    fn goodness_of_fit(
        &self,
        py: Python,
        bins: Option<usize>,
        toys: Option<Drawing>,
    ) -> PyResult<(f64, usize, f64, String)> {
        let found @ Goodness { statistic, ndf, p_value, .. } =
            with_toys(py, toys, |toys| self.0.goodness_of_fit(bins, toys))?;
        Ok((statistic, ndf, p_value, found.to_string()))
    }

    fn contour(
        &self,
        py: Python,
        first: &str,
        second: &str,
        probability: f64,
        points: usize,
    ) -> PyResult<Vec<[f64; 2]>> {
        run_stoppable(py, || self.0.contour([first, second], probability, points))
    }

    fn project<'py>(&self, py: Python<'py>, view: View) -> PyResult<Bound<'py, PyDict>> {
        let Projected {
            observable,
            bins,
            contents,
            errors_below,
            errors_above,
            expected,
            pulls,
            width,
            curve,
            components,
            ..
        } = run_stoppable(py, || self.0.project(&view.into()))?;
        let (x, y, components) =
            (curve.x, curve.y, components.into_iter().map(|curve| (curve.label, curve.y)).collect::<Vec<_>>());
        fields!(py, observable, bins, contents, errors_below, errors_above, expected, pulls, width, x, y, components)
    }

    fn plot(&self, py: Python, path: PathBuf, view: View) -> PyResult<()> {
        run_stoppable(py, || self.0.plot(path, &view.into()))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}
