//! Parameters.

use std::collections::BTreeMap;

use ndgpu::fit::Parameter;
use pyo3::prelude::*;

use crate::engine::exception;

/// Bounds, of which `None` leaves one side open.
type Bounds = Option<[Option<f64>; 2]>;

#[derive(FromPyObject)]
enum Intervals {
    One([f64; 2]),
    Several(Vec<[f64; 2]>),
}

/// A parameter of a model, or an observable. It belongs to no backend, and a fit leaves it as it is.
///
/// `value` is where a fit starts. An observable needs none, and its `bounds` are the default fit range. `ranges` names
/// other ranges, each an interval or a list of them.
#[pyclass(name = "Parameter", module = "ndgpu.fit", frozen, eq, from_py_object)]
#[derive(Clone, PartialEq)]
pub struct PyParameter(pub Parameter);

/// An argument of a PDF.
#[derive(FromPyObject)]
pub enum Argument {
    Parameter(PyParameter),
    Number(f64),
}

impl From<Argument> for PyParameter {
    fn from(argument: Argument) -> Self {
        match argument {
            Argument::Parameter(parameter) => parameter,
            Argument::Number(value) => Self(value.into()),
        }
    }
}

pub fn unwrapped(parameters: &[PyParameter]) -> Vec<&Parameter> {
    parameters.iter().map(|parameter| &parameter.0).collect()
}

pub fn wrapped(parameters: &[Parameter]) -> Vec<PyParameter> {
    parameters.iter().cloned().map(PyParameter).collect()
}

#[pymethods]
impl PyParameter {
    #[new]
    #[pyo3(signature = (name, value = None, bounds = None, ranges = None, constant = false))]
    fn new(
        name: &str,
        value: Option<f64>,
        bounds: Bounds,
        ranges: Option<BTreeMap<String, Intervals>>,
        constant: bool,
    ) -> PyResult<Self> {
        let parameter = Self(Parameter::new(name, value));
        parameter.set_bounds(bounds)?;
        parameter.set_constant(constant)?;
        ranges.into_iter().flatten().try_for_each(|(name, intervals)| parameter.set_range(&name, intervals))?;
        Ok(parameter)
    }

    #[staticmethod]
    fn _formula(name: &str, text: &str, arguments: Vec<PyParameter>) -> PyResult<Self> {
        Parameter::formula(name, text, &unwrapped(&arguments)).map(Self).map_err(exception)
    }

    /// The name, by which results and the columns of data sets are found.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// The value, or None. A formula's follows from its arguments.
    #[getter]
    fn value(&self) -> Option<f64> {
        self.0.value()
    }

    #[setter]
    fn set_value(&self, value: f64) -> PyResult<()> {
        self.0.set_value(value).map_err(exception)
    }

    /// The least and the greatest value allowed, which may be infinite.
    #[getter]
    fn bounds(&self) -> (f64, f64) {
        self.0.bounds()
    }

    #[setter]
    fn set_bounds(&self, bounds: Bounds) -> PyResult<()> {
        let [low, high] = bounds.unwrap_or_default();
        self.0.set_bounds(low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY)).map_err(exception)
    }

    /// Whether fits leave it alone.
    #[getter]
    fn constant(&self) -> bool {
        self.0.is_constant()
    }

    #[setter]
    fn set_constant(&self, constant: bool) -> PyResult<()> {
        self.0.set_constant(constant).map_err(exception)
    }

    /// A copy of the named ranges.
    #[getter]
    fn ranges(&self) -> BTreeMap<String, Vec<(f64, f64)>> {
        self.0.ranges()
    }

    /// Names an interval, or a list of intervals that don't overlap.
    fn set_range(&self, name: &str, intervals: Intervals) -> PyResult<()> {
        let intervals = match intervals {
            Intervals::One(interval) => vec![interval.into()],
            Intervals::Several(intervals) => intervals.into_iter().map(Into::into).collect(),
        };
        self.0.set_range(name, &intervals).map_err(exception)
    }

    /// Hides what fits find for it behind an offset, of up to `scale`, that follows from `key` and its name.
    fn blind(&self, key: &str, scale: f64) -> PyResult<Self> {
        self.0.blind(key, scale).map(|()| self.clone()).map_err(exception)
    }

    /// Ends its blinding, which takes the same key. Results that exist stay blind.
    fn unblind(&self, key: &str) -> PyResult<()> {
        self.0.unblind(key).map_err(exception)
    }

    /// Whether it is blind, or is a formula of a parameter that is.
    #[getter]
    fn is_blind(&self) -> bool {
        self.0.is_blind()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("ndgpu.fit._workspace")?.call_method1("reduce_parameter", (self.clone(),))
    }

    fn __hash__(&self) -> u64 {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self.0.name())
    }

    fn __repr__(&self) -> String {
        let value = self.0.value().map_or("None".into(), |value| format!("{value:?}"));
        let constant = if self.0.is_constant() { ", constant=True" } else { "" };
        let blind = if self.0.is_blind() { ", blind" } else { "" };
        format!("Parameter({:?}, {value}, bounds={:?}{constant}{blind})", self.0.name(), self.0.bounds())
    }
}
