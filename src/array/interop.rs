//! Sharing buffers with an application's own wgpu code.

use std::sync::Arc;

use super::Array;
use crate::device::{Buffer, Device};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{ByteSet, Layout};

/// Where an array's elements lie in a wgpu buffer. See [`Array::share_buffer`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SharedBuffer {
    /// It can be bound as storage, vertices or indices, and copied to and from.
    pub buffer: wgpu::Buffer,
    /// The first element's place in the buffer, in bytes.
    pub byte_offset: u64,
    /// The distance between neighbours along each axis, in bytes.
    pub byte_strides: Vec<isize>,
}

impl Array {
    /// Hands out the array's buffer, to draw from or to write.
    ///
    /// The first call moves the elements to a buffer that can be drawn from, which the array keeps for good. From
    /// then on, work that touches it is never deferred and is submitted at once, so it is in order with the
    /// application's own submissions. Nothing here waits for the device.
    pub fn share_buffer(&self) -> Result<SharedBuffer> {
        let bytes = ByteSet::new(&self.layout, self.dtype.itemsize());
        let byte_offset = if self.size() == 0 { 0 } else { self.layout.offset as u64 * self.dtype.itemsize() as u64 };
        let buffer =
            self.device().enqueue(|queue| self.storage.settle(queue).and_then(|own| queue.share(&own, &bytes)))?;
        Ok(SharedBuffer { buffer, byte_offset, byte_strides: self.byte_strides() })
    }
}

impl Device {
    /// An array over an application's buffer, with no copy. The offset and strides count bytes, in whole elements.
    ///
    /// The buffer must be of this device, with the usages `STORAGE`, `COPY_SRC` and `COPY_DST`.
    pub fn array_from_wgpu(
        &self,
        buffer: wgpu::Buffer,
        dtype: DType,
        byte_offset: u64,
        shape: &[usize],
        byte_strides: &[isize],
    ) -> Result<Array> {
        let wrap = || {
            let itemsize = dtype.itemsize();
            let is_whole = byte_offset.is_multiple_of(itemsize as u64)
                && byte_strides.iter().all(|stride| stride.unsigned_abs().is_multiple_of(itemsize));
            ensure!(is_whole, Value, "the offset and strides must be multiples of the {itemsize} bytes of a {dtype}");
            let strides: Vec<_> = byte_strides.iter().map(|stride| stride / itemsize as isize).collect();
            let elements = |bytes: u64| usize::try_from(bytes / itemsize as u64).unwrap_or(usize::MAX);
            let layout = Layout::checked(elements(byte_offset), shape, &strides, elements(buffer.size()))?;
            Ok(Array::from_buffer(self, Arc::new(Buffer::foreign(self, buffer)?), dtype, layout))
        };
        wrap().map_err(|error: crate::Error| error.during("array_from_wgpu"))
    }
}
