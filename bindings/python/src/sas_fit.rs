//! Scattering data and least-squares fits.

use std::path::PathBuf;
use std::sync::Mutex;

use ndgpu::sas::{
    Batch, BatchRow, DataFile, DataSet, FitOptions, FitResult, FittedCurve, Geometry, Objective, Prior, QUnit,
    ReadOptions, Value, choose_curves, fit_each,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::engine::{Held, exception};
use crate::fitting::{Ends, ends, fields, run_reporting, run_stoppable};
use crate::sas::{SasModel, Setting};

type Column = Option<Vec<f64>>;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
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
    geometry: GeometryArgument,
}

/// As the command gets it in JSON.
#[derive(FromPyObject)]
enum GeometryArgument {
    Detector {
        #[pyo3(item)]
        detector: Pixels,
    },
    SpinEcho {
        #[pyo3(item)]
        spin_echo: Beam,
    },
    Curve(#[expect(dead_code, reason = "it is only its name")] String),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Pixels {
    qx: Vec<f64>,
    qy: Vec<f64>,
    dq_perp: Column,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Beam {
    wavelength: Vec<f64>,
    acceptance: f64,
}

impl From<Columns> for DataSet {
    fn from(columns: Columns) -> Self {
        let Columns { q, intensity, error, dq, slit_length, slit_width, name, title, intensity_unit, .. } = columns;
        let geometry = match columns.geometry {
            GeometryArgument::Detector { detector: Pixels { qx, qy, dq_perp } } => {
                Geometry::Detector { qx, qy, dq_perp }
            }
            GeometryArgument::SpinEcho { spin_echo: Beam { wavelength, acceptance } } => {
                Geometry::SpinEcho { wavelength, acceptance }
            }
            GeometryArgument::Curve(_) => Geometry::Curve,
        };
        Self { name, title, q, intensity, intensity_unit, error, dq, slit_length, slit_width, geometry }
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

    /// For choosing among data sets that were read elsewhere, by their names, titles and sizes.
    #[staticmethod]
    fn of(sets: Vec<(String, String, usize)>) -> Self {
        let set = |(name, title, size)| DataSet { name, title, q: vec![0.0; size], ..DataSet::default() };
        Self(DataFile::of(sets.into_iter().map(set).collect()))
    }

    #[staticmethod]
    fn other_format(path: PathBuf) -> Option<&'static str> {
        DataFile::other_format(path)
    }

    /// How many 1/cm a reciprocal length is.
    #[staticmethod]
    fn per_centimetre(unit: &str) -> PyResult<f64> {
        unit.parse().map(QUnit::per_centimetre).map_err(exception)
    }

    fn sets<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let set =
            |DataSet { name, title, q, intensity, intensity_unit, error, dq, slit_length, slit_width, .. }: &_| {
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
    constraints: Vec<(String, String)>,
    weights: Vec<f64>,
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
        models: Vec<Bound<SasModel>>,
        data: Vec<Columns>,
        options: Options,
        progress: Option<Py<PyAny>>,
        after: Option<&PyFit>,
    ) -> PyResult<Self> {
        let options = FitOptions {
            start: options.start.into_iter().map(|(name, value)| (name, value.into())).collect(),
            bounds: options.bounds.into_iter().map(|(name, low, high)| (name, low..=high)).collect(),
            priors: options.priors.into_iter().map(|(name, mean, sigma)| (name, Prior { mean, sigma })).collect(),
            fixed: options.fixed.into_iter().map(|(name, value)| (name, value.map(Value::from))).collect(),
            separate: options.separate,
            constraints: options.constraints,
            weights: options.weights,
            q: options.q.0..=options.q.1,
            resolution: options.resolution.parse().map_err(exception)?,
            cutoff: options.cutoff,
            max_iterations: options.max_iterations,
            search: options.search,
        };
        let options = after.into_iter().fold(options, |options, last| options.after(&last.0));
        let models: Vec<_> = models.iter().map(|model| model.get().0.clone()).collect();
        let data: Vec<DataSet> = data.into_iter().map(DataSet::from).collect();
        let result = run_reporting(py, progress, |report| {
            fit_each(&models, &data.iter().collect::<Vec<_>>(), &options, |now| report(now.iterations, now.chi2))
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
        let curve = |FittedCurve { data, smearing, fit, residuals, chi2, weight, model, .. }: &_| {
            let DataSet { name, q, intensity, error, intensity_unit, geometry, .. } = data;
            let (qx, qy) = match geometry {
                Geometry::Detector { qx, qy, .. } => (Some(qx), Some(qy)),
                _ => (None, None),
            };
            fields!(
                py,
                name,
                q,
                intensity,
                error,
                intensity_unit,
                smearing,
                fit,
                residuals,
                chi2,
                weight,
                model,
                qx,
                qy
            )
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

    fn bounds(&self) -> Vec<(f64, f64)> {
        self.0.varied().filter_map(|parameter| parameter.bounds).collect()
    }

    fn notes(&self) -> Vec<String> {
        self.0.notes()
    }

    fn objective(&self, py: Python) -> PyResult<PyObjective> {
        run_stoppable(py, || self.0.objective()).map(|objective| PyObjective(Held::new(Mutex::new(objective))))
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

#[pyclass(frozen, name = "SasObjective", module = "ndgpu._ndgpu")]
struct PyObjective(Held<Mutex<Objective>>);

#[pymethods]
impl PyObjective {
    fn chi2(&self, py: Python, xs: Vec<Vec<f64>>) -> PyResult<Vec<f64>> {
        run_stoppable(py, || self.0.lock().expect("it doesn't panic").chi2(&xs))
    }
}

#[derive(FromPyObject)]
enum Outcome<'py> {
    Fitted(Bound<'py, PyFit>),
    Failed(String),
}

#[pyclass(frozen, name = "SasBatch", module = "ndgpu._ndgpu")]
struct PyBatch(Held<Batch>);

#[pymethods]
impl PyBatch {
    #[new]
    fn new(x_label: String, rows: Vec<(String, f64, Outcome)>) -> Self {
        let row = |(name, x, outcome): (_, _, Outcome)| match outcome {
            Outcome::Fitted(fit) => BatchRow { name, x, result: Ok(fit.get().0.clone()) },
            Outcome::Failed(cause) => BatchRow { name, x, result: Err(cause) },
        };
        Self(Held::new(Batch { x_label, rows: rows.into_iter().map(row).collect() }))
    }

    fn names(&self) -> Vec<&str> {
        self.0.names()
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(exception)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyBatch>()?;
    module.add_class::<PyDataFile>()?;
    module.add_class::<PyObjective>()?;
    module.add_class::<PyFit>()
}
