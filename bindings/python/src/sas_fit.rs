//! Scattering data and least-squares fits.

use std::path::PathBuf;

use ndgpu::sas::{
    DataFile, DataSet, FitOptions, FitResult, FittedCurve, Prior, ReadOptions, Value, choose_curves, fit_with,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::engine::{Held, exception};
use crate::fitting::{Ends, ends, fields, run_reporting, run_stoppable};
use crate::sas::{SasModel, Setting};

type Column = Option<Vec<f64>>;

/// Anything with these attributes.
#[derive(FromPyObject)]
struct Columns {
    q: Vec<f64>,
    intensity: Vec<f64>,
    error: Column,
    dq: Column,
    slit_length: Column,
    slit_width: Column,
    name: String,
    title: String,
    intensity_unit: String,
}

impl From<Columns> for DataSet {
    fn from(columns: Columns) -> Self {
        let Columns { q, intensity, error, dq, slit_length, slit_width, name, title, intensity_unit } = columns;
        Self { name, title, q, intensity, intensity_unit, error, dq, slit_length, slit_width }
    }
}

#[pyclass(frozen, name = "SasDataFile", module = "ndgpu._ndgpu")]
struct PyDataFile(DataFile);

#[pymethods]
impl PyDataFile {
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        q_unit: Option<&str>,
        columns: Option<&str>,
        decimal: Option<&str>,
        skip_bad_rows: bool,
    ) -> PyResult<Self> {
        let load = || {
            let (q_unit, columns) = (q_unit.map(str::parse).transpose()?, columns.map(str::parse).transpose()?);
            let decimal = decimal.map(str::parse).transpose()?;
            DataFile::load(path, &ReadOptions { q_unit, columns, decimal, skip_bad_rows })
        };
        py.detach(load).map(Self).map_err(exception)
    }

    fn sets<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let set = |DataSet { name, title, q, intensity, intensity_unit, error, dq, slit_length, slit_width }: &_| {
            fields!(py, name, title, q, intensity, intensity_unit, error, dq, slit_length, slit_width)
        };
        self.0.sets.iter().map(set).collect()
    }

    fn skipped(&self) -> Vec<(usize, &str, &str, bool)> {
        self.0.skipped.iter().map(|skipped| (skipped.line, &*skipped.text, &*skipped.reason, skipped.is_row)).collect()
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    /// The indices of the curves that each file gives to a fit.
    #[staticmethod]
    fn choose(files: Vec<Bound<Self>>, which: Vec<String>, joint: bool) -> PyResult<Vec<Vec<usize>>> {
        let files: Vec<_> = files.iter().map(|file| &file.get().0).collect();
        choose_curves(&files, &which, joint).into_iter().map(|indices| indices.map_err(exception)).collect()
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    start: Vec<(String, Setting)>,
    bounds: Vec<(String, f64, f64)>,
    priors: Vec<(String, f64, f64)>,
    fixed: Vec<(String, Option<Setting>)>,
    separate: Vec<String>,
    q: (f64, f64),
    resolution: String,
    cutoff: f64,
    max_iterations: usize,
    search: bool,
}

#[pyclass(frozen, name = "SasFit", module = "ndgpu._ndgpu")]
struct PyFit(Held<FitResult>);

#[pymethods]
impl PyFit {
    #[new]
    fn new(
        py: Python,
        model: &SasModel,
        data: Vec<Columns>,
        options: Options,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let options = FitOptions {
            start: options.start.into_iter().map(|(name, value)| (name, value.into())).collect(),
            bounds: options.bounds.into_iter().map(|(name, low, high)| (name, low..=high)).collect(),
            priors: options.priors.into_iter().map(|(name, mean, sigma)| (name, Prior { mean, sigma })).collect(),
            fixed: options.fixed.into_iter().map(|(name, value)| (name, value.map(Value::from))).collect(),
            separate: options.separate,
            q: options.q.0..=options.q.1,
            resolution: options.resolution.parse().map_err(exception)?,
            cutoff: options.cutoff,
            max_iterations: options.max_iterations,
            search: options.search,
        };
        let data: Vec<DataSet> = data.into_iter().map(DataSet::from).collect();
        let result = run_reporting(py, progress, |report| {
            fit_with(&model.0, &data.iter().collect::<Vec<_>>(), &options, |now| report(now.iterations, now.chi2))
        });
        Ok(Self(Held::new(result?)))
    }

    /// The attributes of Python's `FitResult` that need no conversion.
    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let FitResult { chi2, degrees_of_freedom, iterations, warnings, .. } = &*self.0;
        let (status, varied): (_, Vec<_>) = (self.0.status.name(), self.0.varied().map(|each| &each.name).collect());
        fields!(py, status, chi2, degrees_of_freedom, iterations, warnings, varied)
    }

    fn values(&self) -> Vec<(String, Setting)> {
        let setting = |value| match value {
            Value::Number(number) => Setting::Number(number),
            Value::Text(text) => Setting::Text(text),
            Value::Weighted(values, weights) => Setting::Weighted(values, weights),
        };
        self.0.named_values().into_iter().map(|(name, value)| (name, setting(value))).collect()
    }

    fn errors(&self) -> Vec<(&str, f64)> {
        self.0.varied().map(|parameter| (&*parameter.name, parameter.error.unwrap_or(f64::NAN))).collect()
    }

    fn covariance(&self) -> &[Vec<f64>] {
        &self.0.covariance
    }

    fn curves<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let curve = |FittedCurve { data, smearing, fit, residuals, chi2, .. }: &_| {
            let DataSet { name, q, intensity, error, intensity_unit, .. } = data;
            fields!(py, name, q, intensity, error, intensity_unit, smearing, fit, residuals, chi2)
        };
        self.0.curves.iter().map(curve).collect()
    }

    fn with_minos(&self, py: Python, name: &str) -> PyResult<(Self, Ends)> {
        let mut result = self.0.clone();
        run_stoppable(py, || result.minos(name)).map(|error| (Self(Held::new(result)), ends(error)))
    }

    fn profile(&self, py: Python, name: &str, values: Vec<f64>) -> PyResult<(Vec<f64>, Vec<bool>)> {
        run_stoppable(py, || self.0.profile(name, &values)).map(|profile| (profile.rises, profile.converged))
    }

    fn propagate(&self, formula: &str) -> PyResult<(f64, f64)> {
        self.0.propagate(formula).map_err(exception)
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(exception)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyDataFile>()?;
    module.add_class::<PyFit>()
}
