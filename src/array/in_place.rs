//! An array that lies in the host's own memory, for a MAP view on a device that shares it.

use std::fmt;
use std::ops::Range;

use super::{Array, HostView};
use crate::device::{Device, Import, block_on};
use crate::dtype::DType;
use crate::error::Result;

/// Each use waits for the device, and less than this is quicker to copy.
const LEAST_BYTES: usize = 64 << 10;

/// What lets an array over host memory be used. That array must never reach users' code, which could keep it.
pub(super) struct InPlace {
    import: Import,
    addresses: Range<usize>,
}

impl InPlace {
    /// `None` if the device can't use this memory where it lies.
    ///
    /// # Safety
    ///
    /// It must be dropped before `host` is. The array may be used only inside [`lend`](Self::lend), and written only
    /// if `host` is writable and borrowed mutably.
    pub unsafe fn new(device: &Device, host: &HostView) -> Option<(Self, Array)> {
        let (dtype, size) = (host.dtype(), host.shape().iter().product::<usize>());
        // Bools are checked on their way to the host, since Rust allows them only two values.
        if cfg!(target_family = "wasm") || dtype == DType::Bool || size.saturating_mul(dtype.itemsize()) < LEAST_BYTES {
            return None;
        }
        let (bytes, first) = host.span()?;
        let addresses = bytes.start.addr()..bytes.end.addr();
        // SAFETY: the caller keeps the memory, and `lend` waits. A kernel stores only the elements of its output.
        let import = unsafe { Import::new(device, bytes) }?;
        // This refuses elements that are not aligned.
        let array =
            device.array_from_wgpu(import.buffer(), dtype, import.offset + first, host.shape(), host.byte_strides());
        Some((Self { import, addresses }, array.ok()?))
    }

    /// Runs `work`, which may use the array. However that ends, the device has then done with the memory.
    pub fn lend<R>(&self, array: &Array, work: impl FnOnce() -> Result<R>) -> Result<R> {
        struct Unwinding<'a>(&'a Import);
        impl Drop for Unwinding<'_> {
            fn drop(&mut self) {
                let _ = self.0.wait();
            }
        }
        // The host's memory is the truth, whatever an earlier failure left there.
        array.discard()?;
        let guard = Unwinding(&self.import);
        let outcome = work();
        std::mem::forget(guard);
        let done = self.import.wait();
        let result = outcome?;
        done.and_then(|()| block_on(array.verify())).map(|()| result)
    }

    /// Two imports of the same bytes are different buffers, so the write guard can't see that they overlap.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.addresses.start < other.addresses.end && other.addresses.start < self.addresses.end
    }
}

impl fmt::Debug for InPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "InPlace({:#x?})", self.addresses)
    }
}
