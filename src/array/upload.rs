//! From the host to a device.

use super::{Array, HostView};
use crate::device::{CHUNK_BYTES, Device, ensure_not_interrupted};
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure};
use crate::layout::{Layout, Order, Tuple, checked_size};
use crate::work::{Kind, Work};

impl Device {
    /// Copies a slice in C order to a new array.
    pub fn array<T: Element>(&self, data: &[T], shape: &[usize]) -> Result<Array> {
        self.array_in(data, shape, Order::C)
    }

    /// Copies a slice that is in this order to a new array, which keeps the order.
    pub fn array_in<T: Element>(&self, data: &[T], shape: &[usize], order: Order) -> Result<Array> {
        let (size, length) = (checked_size(shape)?, data.len());
        ensure!(size == length, Shape, "array: shape {} has {size} elements, but the data has {length}", Tuple(shape));
        self.array_from_bytes(bytemuck::cast_slice(data), T::DTYPE, shape, order)
    }

    /// Copies little-endian elements that are in this order to a new array.
    pub fn array_from_bytes(&self, bytes: &[u8], dtype: DType, shape: &[usize], order: Order) -> Result<Array> {
        let (needed, length) = (dtype.bytes(checked_size(shape)?), bytes.len() as u64);
        ensure!(needed == length, Shape, "array: shape {} of {dtype} takes {needed} bytes, not {length}", Tuple(shape));
        self.upload_dense(bytes, dtype, Layout::contiguous(shape, order))
    }

    /// Like [`array_from_bytes`](Self::array_from_bytes), in bounded host memory: `fill` is called for each few
    /// mebibytes in turn, which are whole elements.
    ///
    /// ```
    /// use ndgpu::{DType, Order};
    /// let sevens = ndgpu::default_device()?.array_from_chunks(DType::U8, &[2, 3], Order::C, &mut |chunk| {
    ///     chunk.fill(7);
    ///     Ok(())
    /// })?;
    /// assert_eq!(sevens.to_vec::<u8>()?, [7; 6]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn array_from_chunks(
        &self,
        dtype: DType,
        shape: &[usize],
        order: Order,
        fill: &mut dyn FnMut(&mut [u8]) -> Result<()>,
    ) -> Result<Array> {
        let (size, most) = (checked_size(shape)?, CHUNK_BYTES as usize / dtype.itemsize());
        let (flat, mut chunk) = (Array::unwritten(self, dtype, &[size])?, Vec::new());
        for start in (0..size).step_by(most) {
            ensure_not_interrupted()?;
            let length = most.min(size - start);
            chunk.resize(length * dtype.itemsize(), 0);
            fill(&mut chunk)?;
            flat.with_layout(flat.layout.narrow(0, start, length)).replace_bytes(&chunk)?;
        }
        Ok(flat.with_layout(Layout::contiguous(shape, order)))
    }

    /// Copies strided host memory to a new array without gaps, whose axes lie in memory in the same order.
    pub fn array_from_host(&self, host: &HostView) -> Result<Array> {
        let (axes, size) = (host.axes(), host.shape().iter().product::<usize>());
        self.ensure_fits(host.dtype().bytes(size))?;
        self.upload_dense(&host.pack(&axes), host.dtype(), Layout::dense(host.shape(), &axes))
    }

    fn upload_dense(&self, bytes: &[u8], dtype: DType, layout: Layout) -> Result<Array> {
        let array = Array::unwritten(self, dtype, &layout.shape)?;
        array.replace_bytes(bytes)?;
        Ok(Array { layout, ..array })
    }
}

impl Array {
    /// The array itself if it is on `device`, and otherwise a copy there, made through the host.
    pub fn to_device(&self, device: &Device) -> Result<Array> {
        if self.device() == device {
            return Ok(self.clone());
        }
        device.ensure_fits(self.bytes())?;
        let axes = self.axis_order();
        let bytes = self.with_layout(self.layout.select_axes(&axes)).to_bytes(Order::C)?;
        device.upload_dense(&bytes, self.dtype, Layout::dense(self.shape(), &axes))
    }

    /// Replaces elements that have no gaps, start on a word, and end on one or with their storage.
    pub(super) fn replace_bytes(&self, bytes: &[u8]) -> Result<()> {
        Work::new(Kind::Upload(bytes), [], [self]).run()
    }
}
