//! The engine's warnings as Python's. They are raised once a call has returned, since the engine may hold a lock.

use std::ffi::CString;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeWarning;
use pyo3::prelude::*;

struct Pending {
    messages: Mutex<Vec<String>>,
    any: AtomicBool,
}

static PENDING: Pending = Pending { messages: Mutex::new(Vec::new()), any: AtomicBool::new(false) };

impl log::Log for Pending {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("ndgpu")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            self.messages.lock().unwrap_or_else(PoisonError::into_inner).push(record.args().to_string());
            self.any.store(true, Ordering::Release);
        }
    }

    fn flush(&self) {}
}

/// The logger is that of this library's own copy of `log`, so no other is ever set.
pub fn collect() {
    if log::set_logger(&PENDING).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

pub fn raise_pending(py: Python) -> PyResult<()> {
    if !PENDING.any.swap(false, Ordering::Acquire) {
        return Ok(());
    }
    let messages = std::mem::take(&mut *PENDING.messages.lock().unwrap_or_else(PoisonError::into_inner));
    let warn = |message| PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), &CString::new(message)?, 1);
    messages.into_iter().try_for_each(warn)
}
