//! Scattering data and least-squares fits.

use std::ops::ControlFlow;
use std::path::PathBuf;

use ndgpu::sas::{DataFile, DataSet, FitOptions, FitResult, ReadOptions, Value, fit_with};
use pyo3::prelude::*;

use crate::engine::{exception, run_long};
use crate::sas::SasModel;

type Column = Option<Vec<f64>>;

/// As an argument, anything with these attributes. As a result, a dictionary.
#[derive(FromPyObject, IntoPyObject)]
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

impl From<DataSet> for Columns {
    fn from(
        DataSet { name, title, q, intensity, intensity_unit, error, dq, slit_length, slit_width }: DataSet,
    ) -> Self {
        Self { q, intensity, error, dq, slit_length, slit_width, name, title, intensity_unit }
    }
}

impl From<Columns> for DataSet {
    fn from(
        Columns { q, intensity, error, dq, slit_length, slit_width, name, title, intensity_unit }: Columns,
    ) -> Self {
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

    fn sets(&self) -> Vec<Columns> {
        self.0.sets.iter().cloned().map(Columns::from).collect()
    }

    fn skipped(&self) -> Vec<(usize, &str, &str, bool)> {
        self.0.skipped.iter().map(|skipped| (skipped.line, &*skipped.text, &*skipped.reason, skipped.is_row)).collect()
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    fn choose(&self, which: Vec<String>, joint: bool) -> PyResult<Vec<usize>> {
        self.0.choose(&which, joint).map_err(exception)
    }
}

#[derive(FromPyObject)]
enum Setting {
    Number(f64),
    Text(String),
    Weighted(Vec<f64>, Vec<f64>),
}

impl From<Setting> for Value {
    fn from(setting: Setting) -> Self {
        match setting {
            Setting::Number(number) => Self::Number(number),
            Setting::Text(text) => Self::Text(text),
            Setting::Weighted(values, weights) => Self::Weighted(values, weights),
        }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    start: Vec<(String, Setting)>,
    bounds: Vec<(String, f64, f64)>,
    fixed: Vec<(String, Option<Setting>)>,
    separate: Vec<String>,
    q: (f64, f64),
    resolution: String,
    cutoff: f64,
    max_iterations: usize,
    search: bool,
}

#[pyclass(frozen, name = "SasFit", module = "ndgpu._ndgpu")]
struct PyFit(FitResult);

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
            fixed: options.fixed.into_iter().map(|(name, value)| (name, value.map(Value::from))).collect(),
            separate: options.separate,
            q: options.q.0..=options.q.1,
            resolution: options.resolution.parse().map_err(exception)?,
            cutoff: options.cutoff,
            max_iterations: options.max_iterations,
            search: options.search,
        };
        let data: Vec<DataSet> = data.into_iter().map(DataSet::from).collect();
        let mut stops: PyResult<bool> = Ok(false);
        let result = run_long(py, usize::MAX, || {
            fit_with(&model.0, &data.iter().collect::<Vec<_>>(), &options, |now| {
                if let Some(progress) = &progress {
                    stops = Python::attach(|py| progress.call1(py, (now.iterations, now.chi2))?.is_truthy(py));
                }
                if matches!(stops, Ok(false)) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        });
        stops.and(result).map(Self)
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
