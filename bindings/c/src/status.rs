//! Status codes, and the boundary that turns errors and panics into them.

use std::any::{Any, type_name};
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ndgpu::{Error, ErrorKind, Result};

/// NDGPU_OK, or an NDGPU_ERROR_ code. Later versions may add codes.
pub type ndgpu_status = i32;

/// The call succeeded.
pub const NDGPU_OK: ndgpu_status = 0;
/// A null pointer, a bad handle, an unknown constant, malformed text or any other bad argument.
pub const NDGPU_ERROR_VALUE: ndgpu_status = 1;
/// Shapes or ranks don't fit the operation or each other.
pub const NDGPU_ERROR_SHAPE: ndgpu_status = 2;
/// A dtype doesn't fit the operation or another dtype.
pub const NDGPU_ERROR_DTYPE: ndgpu_status = 3;
/// An index or offset is out of range.
pub const NDGPU_ERROR_INDEX: ndgpu_status = 4;
/// An axis number is out of range.
pub const NDGPU_ERROR_AXIS: ndgpu_status = 5;
/// A number doesn't fit the dtype that should hold it.
pub const NDGPU_ERROR_OVERFLOW: ndgpu_status = 6;
/// An object was used after it was destroyed, or after its last release.
pub const NDGPU_ERROR_DESTROYED: ndgpu_status = 7;
/// A shader doesn't compile, or didn't run to its end.
pub const NDGPU_ERROR_SHADER: ndgpu_status = 8;
/// The work exceeds one of the device's limits.
pub const NDGPU_ERROR_LIMIT: ndgpu_status = 9;
/// The device has run out of memory.
pub const NDGPU_ERROR_OUT_OF_MEMORY: ndgpu_status = 10;
/// There is no such device, or it refused some work.
pub const NDGPU_ERROR_DEVICE: ndgpu_status = 11;
/// The device is gone, and its arrays with it.
pub const NDGPU_ERROR_DEVICE_LOST: ndgpu_status = 12;
/// A file can't be read or written.
pub const NDGPU_ERROR_IO: ndgpu_status = 13;
/// A file's contents are damaged or unsupported.
pub const NDGPU_ERROR_FORMAT: ndgpu_status = 14;
/// A bug in ndgpu.
pub const NDGPU_ERROR_INTERNAL: ndgpu_status = 15;
/// A failure that has no code of its own.
pub const NDGPU_ERROR_OTHER: ndgpu_status = 16;
/// A matrix is singular, not positive definite or of the wrong shape, or an iteration on it didn't converge.
pub const NDGPU_ERROR_LINALG: ndgpu_status = 17;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// The message of this thread's last failure, or "". It is valid until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_last_error() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The error for a bad argument.
pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Value, message.into())
}

/// Runs the body of an exported function. `body` must be a closure written in that function, which the message names.
pub(crate) fn guard<Body: FnOnce() -> Result<()>>(body: Body) -> ndgpu_status {
    guard_as::<Body>(body)
}

/// Like [`guard`], naming the function in which the closure `Site` was written.
pub(crate) fn guard_as<Site>(body: impl FnOnce() -> Result<()>) -> ndgpu_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => NDGPU_OK,
        Ok(Err(error)) => fail(type_name::<Site>(), code(error.kind()), &error.to_string()),
        Err(panic) => fail(type_name::<Site>(), NDGPU_ERROR_INTERNAL, &format!("a bug in ndgpu: {}", cause(&*panic))),
    }
}

fn fail(site: &str, status: ndgpu_status, cause: &str) -> ndgpu_status {
    let function = site.rsplit("::").find(|part| !part.starts_with('{')).unwrap_or(site);
    let message = CString::new(format!("{function}: {cause}").replace('\0', "\\0")).unwrap_or_default();
    // A thread that is ending has nowhere to keep it.
    let _ = MESSAGE.try_with(|last| last.replace(message));
    status
}

fn cause(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}

fn code(kind: ErrorKind) -> ndgpu_status {
    match kind {
        ErrorKind::Value | ErrorKind::Type | ErrorKind::ZeroDivision => NDGPU_ERROR_VALUE,
        ErrorKind::Shape => NDGPU_ERROR_SHAPE,
        ErrorKind::DType => NDGPU_ERROR_DTYPE,
        ErrorKind::Index => NDGPU_ERROR_INDEX,
        ErrorKind::Axis => NDGPU_ERROR_AXIS,
        ErrorKind::Overflow => NDGPU_ERROR_OVERFLOW,
        ErrorKind::Destroyed => NDGPU_ERROR_DESTROYED,
        ErrorKind::Shader => NDGPU_ERROR_SHADER,
        ErrorKind::Limit => NDGPU_ERROR_LIMIT,
        ErrorKind::OutOfMemory => NDGPU_ERROR_OUT_OF_MEMORY,
        ErrorKind::Device => NDGPU_ERROR_DEVICE,
        ErrorKind::DeviceLost => NDGPU_ERROR_DEVICE_LOST,
        ErrorKind::Io => NDGPU_ERROR_IO,
        ErrorKind::Format => NDGPU_ERROR_FORMAT,
        ErrorKind::LinAlg => NDGPU_ERROR_LINALG,
        _ => NDGPU_ERROR_OTHER,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        extern "C" fn ndgpu_buggy() -> ndgpu_status {
            guard(|| panic!("a zero\0byte"))
        }
        assert_eq!(ndgpu_buggy(), NDGPU_ERROR_INTERNAL);
        assert_eq!(MESSAGE.take().to_str(), Ok("ndgpu_buggy: a bug in ndgpu: a zero\\0byte"));
    }
}
