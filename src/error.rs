//! The one error type.

use std::sync::Arc;

/// What went wrong, in terms that a program can act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes or ranks don't fit the operation or each other.
    Shape,
    /// A dtype doesn't fit the operation or another dtype.
    DType,
    /// An index or offset is out of range.
    Index,
    /// An axis number is out of range.
    Axis,
    /// A number doesn't fit the dtype that should hold it.
    Overflow,
    /// Any other bad argument, such as a malformed expression.
    Value,
    /// An object was used after it was destroyed.
    Destroyed,
    /// A shader doesn't compile, or didn't run to its end.
    Shader,
    /// The work exceeds one of the device's limits.
    Limit,
    /// The device has run out of memory.
    OutOfMemory,
    /// There is no such device, or it refused some work.
    Device,
    /// The device is gone, and its arrays with it.
    DeviceLost,
    /// A file can't be read or written.
    Io,
    /// A file's contents are damaged or unsupported.
    Format,
    /// An [`Interrupt`](crate::Interrupt) stopped the work.
    Interrupted,
}

/// An error, whose message names the operation and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: Arc<str>,
}

/// The result of anything in ndgpu that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Makes an error, for code that builds on ndgpu and reports in its terms.
    pub fn new(kind: ErrorKind, message: impl Into<Arc<str>>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The kind of mistake or failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Puts the name of the operation that the user called in front of the message.
    pub(crate) fn during(self, operation: &str) -> Self {
        Self::new(self.kind, format!("{operation}: {}", self.message))
    }
}

/// Makes an [`Error`] from a kind and a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!($kind, $($message)+));
        }
    };
}

pub(crate) use {ensure, error};

/// Warns through `log`, or on standard error where the application has installed no logger.
pub(crate) fn warn(message: &str) {
    if log::max_level() == log::LevelFilter::Off {
        eprintln!("ndgpu: warning: {message}");
    } else {
        log::warn!("{message}");
    }
}
