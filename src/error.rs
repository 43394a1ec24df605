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
    /// A sum that must be divided by is zero.
    ZeroDivision,
    /// Any other bad argument, such as a malformed expression.
    Value,
    /// In a language that checks no types: an argument of the wrong one, or one that is missing.
    Type,
    /// A matrix is singular, not positive definite or of the wrong shape, or an iteration on it didn't converge.
    LinAlg,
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
    /// A byte offset in a user's text, and the message as it was before it showed that place.
    place: Option<Arc<(usize, Arc<str>)>>,
    spoils: bool,
}

/// The result of anything in ndgpu that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Makes an error, for code that builds on ndgpu and reports in its terms.
    pub fn new(kind: ErrorKind, message: impl Into<Arc<str>>) -> Self {
        Self { kind, message: message.into(), place: None, spoils: true }
    }

    #[cold]
    pub(crate) fn formatted(kind: ErrorKind, message: std::fmt::Arguments) -> Self {
        Self::new(kind, message.to_string())
    }

    /// The kind of mistake or failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// If it shows a place in an expression or a shader: the byte offset there, and the cause alone.
    ///
    /// Code that generates such text from its own user's can then blame the original, with [`at`](Self::at).
    pub fn place(&self) -> Option<(usize, &str)> {
        self.place.as_deref().map(|(offset, cause)| (*offset, &**cause))
    }

    /// Adds the line and column of a byte of `text` to the message, and shows that line with a mark under the place.
    #[must_use]
    pub fn at(self, text: &str, offset: usize) -> Self {
        /// How many characters of a long line are shown on either side of the place.
        const CONTEXT: usize = 80;
        let (before, after) = text.split_at(text.floor_char_boundary(offset.min(text.trim_end().len())));
        let line = before.matches('\n').count() + 1;
        let start = before.rsplit('\n').next().unwrap_or_default();
        let column = start.chars().count() + 1;

        let hidden = (column - 1).saturating_sub(CONTEXT);
        let left = start.chars().skip(hidden);
        let right = after.lines().next().unwrap_or_default().chars().take(CONTEXT);
        let shown: String = left.chain(right).map(|symbol| if symbol.is_control() { ' ' } else { symbol }).collect();
        let width = column - hidden;
        let message = format!("line {line}, column {column}: {self}\n    {shown}\n    {:>width$}", "^");
        Self { message: message.into(), place: Some(Arc::new((offset, self.message))), ..self }
    }

    /// For a fault on the device that leaves its destination as it was. It is reported once, and poisons nothing.
    pub(crate) fn harmless(self) -> Self {
        Self { spoils: false, ..self }
    }

    pub(crate) fn is_harmless(&self) -> bool {
        !self.spoils
    }

    /// Whether both are clones of one error, and not just equal.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.message, &other.message)
    }

    /// Puts the name of an operation or a file in front of the message.
    #[must_use]
    pub fn during(self, operation: &str) -> Self {
        Self { message: format!("{operation}: {}", self.message).into(), ..self }
    }
}

/// Makes an [`Error`] from a kind and a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::formatted($crate::error::ErrorKind::$kind, format_args!($($message)+))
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
