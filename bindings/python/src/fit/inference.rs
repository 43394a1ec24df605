//! Toys, limits and views of a result.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::path::PathBuf;

use ndgpu::fit::{Cls, Projection, ToyStudy, Toys, UpperLimit};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::engine::exception;
use crate::fitting::{fields, run_stoppable};

/// The number of toys, their seed, and a function that hears how many more have ended.
#[derive(FromPyObject)]
pub struct Drawing(usize, u64, Py<PyAny>);

impl Drawing {
    pub fn run<T: Send>(self, py: Python, work: impl Send + FnOnce(Toys) -> ndgpu::Result<T>) -> PyResult<T> {
        let (Self(count, seed, progress), mut heard) = (self, Ok(()));
        let result = run_stoppable(py, || {
            let heard = RefCell::new(&mut heard);
            work(Toys::new(count, seed).reporting(&|ended| {
                **heard.borrow_mut() = Python::attach(|py| progress.call1(py, (ended,)).map(drop));
                if heard.borrow().is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            }))
        });
        heard.and(result)
    }
}

pub fn with_toys<T: Send>(
    py: Python,
    toys: Option<Drawing>,
    work: impl Send + FnOnce(Option<Toys>) -> ndgpu::Result<T>,
) -> PyResult<T> {
    match toys {
        Some(toys) => toys.run(py, |toys| work(Some(toys))),
        None => run_stoppable(py, || work(None)),
    }
}

/// The fields of a [`Projection`], as a dictionary.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct View {
    category: usize,
    observable: Option<String>,
    bins: usize,
    #[pyo3(default)]
    log: bool,
    #[pyo3(default)]
    xlabel: Option<String>,
    #[pyo3(default)]
    unit: Option<String>,
    #[pyo3(default)]
    ylabel: Option<String>,
    #[pyo3(default)]
    title: String,
    #[pyo3(default)]
    parameters: Option<Vec<String>>,
}

impl From<View> for Projection {
    fn from(View { category, observable, bins, log, xlabel, unit, ylabel, title, parameters }: View) -> Self {
        Self { category, observable, bins, is_log: log, x_label: xlabel, unit, y_label: ylabel, title, parameters }
    }
}

#[pyclass(module = "ndgpu._ndgpu", frozen)]
pub struct FitStudy(pub ToyStudy);

#[pymethods]
impl FitStudy {
    #[new]
    fn from_json(text: &str) -> PyResult<Self> {
        ToyStudy::from_json(text).map(Self).map_err(exception)
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.0.to_json(),)
    }

    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let ToyStudy { names, truth, values, errors, valid, fvals, .. } = &self.0;
        fields!(py, names, truth, values, errors, valid, fvals)
    }

    /// With their mean, width and coverage.
    fn pulls(&self, name: &str) -> PyResult<(Vec<f64>, f64, f64, f64)> {
        self.0.pulls(name).map(|found| (found.pulls, found.mean, found.width, found.coverage)).map_err(exception)
    }

    fn plot(&self, path: PathBuf, name: &str) -> PyResult<()> {
        self.0.figure(name).and_then(|figure| figure.save(path)).map_err(exception)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

/// The value, the observed CLs and the expected ones.
pub fn cls_row(cls: &Cls) -> Vec<f64> {
    [&[cls.value, cls.observed][..], &cls.expected].concat()
}

#[pyclass(module = "ndgpu._ndgpu", frozen)]
pub struct FitLimit(pub UpperLimit);

#[pymethods]
impl FitLimit {
    #[new]
    fn from_json(text: &str) -> PyResult<Self> {
        UpperLimit::from_json(text).map(Self).map_err(exception)
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.0.to_json(),)
    }

    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (UpperLimit { level, observed, expected, .. }, scan) =
            (&self.0, self.0.scan.iter().map(cls_row).collect::<Vec<_>>());
        fields!(py, level, observed, expected, scan)
    }

    fn plot(&self, path: PathBuf) -> PyResult<()> {
        self.0.figure().save(path).map_err(exception)
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}
