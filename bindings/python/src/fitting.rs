//! What fits of both kinds share.

use std::ops::ControlFlow;

use ndgpu::fit::AsymmetricError;
use pyo3::prelude::*;

use crate::engine::run_long;

/// Hears a number of steps and a cost.
pub type Listener<'a> = &'a mut dyn FnMut(usize, f64) -> ControlFlow<()>;

/// Runs work that Ctrl-C can stop, however little its data, since it may compile or call a kernel many times.
pub fn run_stoppable<T: Send>(py: Python, work: impl Send + FnOnce() -> ndgpu::Result<T>) -> PyResult<T> {
    run_long(py, usize::MAX, work)
}

/// Runs a fit that reports to a Python function. It stops if that returns true or raises an exception.
pub fn run_reporting<T: Send>(
    py: Python,
    progress: Option<Py<PyAny>>,
    fit: impl Send + FnOnce(Listener) -> ndgpu::Result<T>,
) -> PyResult<T> {
    let mut stops: PyResult<bool> = Ok(false);
    let result = run_stoppable(py, || {
        fit(&mut |steps, cost| {
            if let Some(progress) = &progress {
                stops = Python::attach(|py| progress.call1(py, (steps, cost))?.is_truthy(py));
            }
            if matches!(stops, Ok(false)) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })
    });
    stops.and(result)
}

/// The fields of Python's `AsymmetricError`.
pub type Ends = (f64, f64, bool, bool);

pub fn ends(error: AsymmetricError) -> Ends {
    (error.lower, error.upper, error.lower_at_limit, error.upper_at_limit)
}

/// A dictionary of these variables, by their names.
macro_rules! fields {
    ($py:expr, $($name:ident),+) => {{
        let fields = pyo3::types::PyDict::new($py);
        $(fields.set_item(stringify!($name), $name)?;)+
        PyResult::Ok(fields)
    }};
}

pub(crate) use fields;
