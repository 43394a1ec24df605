//! Calling the engine: without the GIL, never after a fork, and with its errors as Python's exceptions.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use ndgpu::{Array, ErrorKind, Interrupt};
use pyo3::exceptions::{
    PyIndexError, PyKeyboardInterrupt, PyMemoryError, PyOSError, PyOverflowError, PyRuntimeError, PyTypeError,
    PyValueError, PyZeroDivisionError,
};
use pyo3::prelude::*;
use pyo3::{create_exception, import_exception};

use crate::scalar::is_capturing;
use crate::warnings;

import_exception!(numpy.exceptions, AxisError);
import_exception!(numpy.linalg, LinAlgError);
create_exception!(ndgpu, DeviceError, PyRuntimeError, "There is no such device, it refused some work, or it is gone.");
create_exception!(ndgpu, ShaderError, PyValueError, "A shader doesn't compile, or didn't run to its end.");

/// Work on fewer elements than this ends too soon to be worth a thread that Ctrl-C can stop.
const LONG_WORK: usize = 1 << 20;
pub const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The exception that a NumPy user expects for an error.
pub fn exception(error: ndgpu::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Shape | ErrorKind::Value | ErrorKind::Format => PyValueError::new_err(message),
        ErrorKind::DType | ErrorKind::Type => PyTypeError::new_err(message),
        ErrorKind::Index => PyIndexError::new_err(message),
        ErrorKind::Axis => AxisError::new_err(message),
        ErrorKind::LinAlg => LinAlgError::new_err(message),
        ErrorKind::Overflow => PyOverflowError::new_err(message),
        ErrorKind::ZeroDivision => PyZeroDivisionError::new_err(message),
        ErrorKind::Shader => ShaderError::new_err(message),
        ErrorKind::Limit | ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        ErrorKind::Device | ErrorKind::DeviceLost => DeviceError::new_err(message),
        ErrorKind::Io => PyOSError::new_err(message),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// A forked child has the driver's locks but not its threads, so any call could hang.
#[pyfunction]
pub fn ensure_not_forked() -> PyResult<()> {
    ndgpu::ensure_not_forked().map_err(exception)
}

/// Runs anything that touches a device. Even a small op may wait for another thread's turn, so it lets go of the GIL.
pub fn run<T: Send>(py: Python, work: impl Send + FnOnce() -> ndgpu::Result<T>) -> PyResult<T> {
    ensure_not_forked()?;
    let result = py.detach(work);
    warnings::raise_pending(py)?;
    result.map_err(exception)
}

/// What computing a deferred array counts for in [`run_long`]: long work if it takes more than one submission.
pub fn effort(array: &Array) -> usize {
    if array.deferred_work() > array.device().limits().max_submission_work { LONG_WORK } else { 0 }
}

thread_local! {
    static STAYS: Cell<bool> = const { Cell::new(false) };
}

/// Keeps even long work on this thread, for a caller that watches it.
pub fn on_this_thread<T>(work: impl FnOnce() -> T) -> T {
    let outer = STAYS.replace(true);
    let value = work();
    STAYS.set(outer);
    value
}

/// Like [`run`], for one call that may last: if it goes over many `elements`, Ctrl-C stops it.
///
/// Python runs signal handlers only on its main thread, so the work moves to another while this one looks out for them.
pub fn run_long<T: Send>(py: Python, elements: usize, work: impl Send + FnOnce() -> ndgpu::Result<T>) -> PyResult<T> {
    // A capture would miss the work of another thread.
    if elements < LONG_WORK || is_capturing() || STAYS.get() {
        return run(py, work);
    }
    ensure_not_forked()?;
    let interrupt = &Interrupt::default();
    let result = py.detach(|| {
        std::thread::scope(|scope| {
            let (alive, ended) = channel::<()>();
            let worker = std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, move || {
                let _alive = alive;
                interrupt.watch(work)
            })?;
            let mut signals = Ok(());
            while signals.is_ok() && ended.recv_timeout(SIGNAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                signals = Python::attach(|py| py.check_signals()).inspect_err(|_| interrupt.raise());
            }
            let result = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            signals.and(result.map_err(exception))
        })
    });
    warnings::raise_pending(py).and(result)
}

/// An engine object that Python owns. A forked child leaks it, since freeing it would call the driver.
pub struct Held<T>(ManuallyDrop<T>);

impl<T> Held<T> {
    pub fn new(value: T) -> Self {
        Self(ManuallyDrop::new(value))
    }
}

impl<T> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Drop for Held<T> {
    fn drop(&mut self) {
        if !ndgpu::is_forked() {
            // SAFETY: this is the only place that drops the value, and nothing uses it afterwards.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}

#[pyfunction]
fn is_forked() -> bool {
    ndgpu::is_forked()
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("DeviceError", module.py().get_type::<DeviceError>())?;
    module.add("ShaderError", module.py().get_type::<ShaderError>())?;
    module.add_function(wrap_pyfunction!(ensure_not_forked, module)?)?;
    module.add_function(wrap_pyfunction!(is_forked, module)?)
}
