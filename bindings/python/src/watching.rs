//! Capturing and timing what a Python function does on a device.

use ndgpu::{Device, Error, ErrorKind, Recording, Timings};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyDict;

use crate::engine::{Held, run, run_long};
use crate::scalar::capturing;

/// Lets `watch` call `function`, whose own exception is raised in place of any of the engine's.
fn watch<T: Send>(
    function: &Bound<PyAny>,
    watch: impl Send + FnOnce(&mut dyn FnMut() -> ndgpu::Result<Py<PyAny>>) -> ndgpu::Result<T>,
) -> PyResult<T> {
    let (py, function, mut raised) = (function.py(), function.as_unbound(), None);
    let watched = run(py, || {
        watch(&mut || {
            Python::attach(|py| function.call0(py)).map_err(|exception| {
                raised = Some(exception);
                Error::new(ErrorKind::Value, "the function raised an exception")
            })
        })
    });
    raised.map_or(watched, Err)
}

/// Operations that `Device.capture` saw. It keeps the memory of every array that they use.
#[pyclass(name = "Recording", module = "ndgpu", frozen)]
pub struct PyRecording {
    recording: Held<Recording>,
    /// What the function returned. Each replay writes its arrays again.
    #[pyo3(get)]
    result: Py<PyAny>,
}

impl PyRecording {
    pub fn capture(device: &Device, function: &Bound<PyAny>) -> PyResult<Self> {
        let (recording, result) = capturing(|| watch(function, |call| device.capture(call)))?;
        Ok(Self { recording: Held::new(recording), result })
    }
}

#[pymethods]
impl PyRecording {
    /// Queues the operations again, and returns `result`, with the new values of the scalars in it to keep.
    fn replay(&self, py: Python) -> PyResult<Py<PyAny>> {
        static SNAPSHOT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        // Stopping midway poisons a simulation's state, so Ctrl-C waits for any replay that takes only seconds.
        let is_long = self.recording.work() / 64 > self.recording.device().limits().max_submission_work;
        run_long(py, if is_long { usize::MAX } else { 0 }, || self.recording.replay())?;
        Ok(SNAPSHOT.import(py, "ndgpu._scalars", "snapshot")?.call1((&self.result,))?.unbind())
    }

    /// The dispatches in one replay.
    #[getter]
    fn dispatches(&self) -> usize {
        self.recording.dispatches()
    }

    fn __repr__(&self) -> String {
        format!("<{:?}>", *self.recording)
    }
}

/// What `Device.time_kernels` saw. It prints as a table.
#[pyclass(name = "Timings", module = "ndgpu", frozen)]
pub struct PyTimings {
    timings: Timings,
    /// What the function returned.
    #[pyo3(get)]
    result: Py<PyAny>,
}

impl PyTimings {
    pub fn measure(device: &Device, function: &Bound<PyAny>) -> PyResult<Self> {
        watch(function, |call| device.time_kernels(call)).map(|(timings, result)| Self { timings, result })
    }
}

#[pymethods]
impl PyTimings {
    /// For each shader, its `name`, `dispatches`, and the `total` and `longest` of their times in seconds.
    #[getter]
    fn kernels<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let describe = |kernel: &ndgpu::KernelTime| {
            let entry = PyDict::new(py);
            entry.set_item("name", &kernel.name)?;
            entry.set_item("dispatches", kernel.dispatches)?;
            entry.set_item("total", kernel.total.as_secs_f64())?;
            entry.set_item("longest", kernel.longest.as_secs_f64())?;
            Ok(entry)
        };
        self.timings.kernels.iter().map(describe).collect()
    }

    /// Whether the device's own clock gave every time. The host's also counts the cost of a submission.
    #[getter]
    fn by_device_clock(&self) -> bool {
        self.timings.by_device_clock
    }

    /// The most bytes of storage that the device's arrays held at once.
    #[getter]
    fn peak_bytes(&self) -> u64 {
        self.timings.peak_bytes
    }

    fn __repr__(&self) -> String {
        self.timings.to_string()
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyRecording>()?;
    module.add_class::<PyTimings>()
}
