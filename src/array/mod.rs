//! The array: shared storage, seen through a layout.

mod assign;
mod elementwise;
mod folds;
mod fused;
mod gpu_view;
mod host;
mod in_place;
mod indexed;
mod input;
mod interop;
mod lookup;
#[cfg(feature = "ndarray")]
mod ndarray_interop;
mod off_limits;
mod operators;
mod policy;
mod product;
mod readback;
mod recording;
mod reduce;
mod rewrite;
mod siblings;
mod snapshot;
mod steps;
mod storage;
mod stream;
mod upload;
mod views;
mod weak;
mod write;

use std::fmt;
use std::sync::Arc;

pub use assign::apply_into;
pub(crate) use assign::store_several;
pub use elementwise::{apply, functions};
pub(crate) use elementwise::{compose, compose_checked, elementwise, require};
pub(crate) use gpu_view::with_operands;
pub use gpu_view::{GpuView, Readable, ViewMode, Writable};
pub use host::HostView;
pub(crate) use indexed::scan;
pub(crate) use input::Input;
pub use input::Operand;
pub use interop::SharedBuffer;
pub(crate) use lookup::{Margins, joined};
pub(crate) use off_limits::without;
pub(crate) use operators::or_panic;
pub(crate) use product::{ScaledProduct, reduce_product};
pub use readback::Readback;
pub use recording::Recording;
pub(crate) use reduce::{reduce, reduce_composite, reduce_stacked};
pub(crate) use storage::regions;
pub use weak::WeakArray;
pub(crate) use write::ensure_separate_targets;

use crate::device::Device;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{Dims, Layout, Order, Tuple, memory_order};
use policy::Measure;
use storage::Storage;

/// An n-dimensional array on a device, with NumPy's meanings.
///
/// A clone is another handle to the same elements, as a second Python name is, and views alias their base.
/// Use [`copy`](Self::copy) for elements of its own. Elementwise results are computed when they are needed, fused
/// into as few kernels as possible, and always from the values that their operands had at the call.
///
/// ```
/// use ndgpu::{DType, ErrorKind, s};
///
/// let device = ndgpu::default_device()?;
/// let x = device.arange(0, 6, 1, DType::F32)?.reshape(&[2, 3])?;
/// let doubled = &x * 2;
/// x.slice(s![0])?.assign(9)?; // A slice is a view, so this writes to `x`.
/// assert_eq!(x.sum(1)?.to_vec::<f32>()?, [27.0, 12.0]);
/// assert_eq!(doubled.sum(1)?.to_vec::<f32>()?, [6.0, 24.0]);
///
/// assert_eq!(ndgpu::add(&x, x.t()).unwrap_err().kind(), ErrorKind::Shape);
/// assert_eq!(x.sum(2).unwrap_err().kind(), ErrorKind::Axis);
/// assert_eq!(x.to_vec::<f64>().unwrap_err().kind(), ErrorKind::DType);
///
/// // Only the device can see that this index is out of range, so the read reports it.
/// let picked = x.take(&device.array(&[7i64], &[1])?, 0)?;
/// assert_eq!(picked.to_vec::<f32>().unwrap_err().kind(), ErrorKind::Index);
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// A mistake that shows without the elements is returned by the call:
///
/// - [`Shape`](crate::ErrorKind::Shape) if shapes don't broadcast or fit, and [`Axis`](crate::ErrorKind::Axis) or
///   [`Index`](crate::ErrorKind::Index) if an axis or a plain index is out of range;
/// - [`DType`](crate::ErrorKind::DType) if the operation doesn't take the dtype, or a read asks for another one;
///
/// - [`Overflow`](crate::ErrorKind::Overflow) if a number doesn't fit the dtype;
/// - [`Value`](crate::ErrorKind::Value) for a write to a read-only view, and [`Device`](crate::ErrorKind::Device) for
///   arrays of two devices.
///
/// A failure on the device, such as a bad element in an array of indices, is returned by any read that depends on it,
/// or else by [`Device::synchronize`]. A call that stores a result can also return
/// [`OutOfMemory`](crate::ErrorKind::OutOfMemory).
///
/// # Panics
///
/// Operators such as `+` panic where the function of the same meaning, such as [`add`](crate::add), returns an error.
#[derive(Clone)]
pub struct Array {
    storage: Arc<Storage>,
    dtype: DType,
    layout: Layout,
    is_read_only: bool,
}

impl Array {
    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.storage.device
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.layout.rank()
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// The bytes that its elements would take in a contiguous array.
    pub fn nbytes(&self) -> usize {
        self.size().saturating_mul(self.dtype.itemsize())
    }

    /// [`nbytes`](Self::nbytes), exact on a 32-bit host too.
    pub(crate) fn bytes(&self) -> u64 {
        self.dtype.bytes(self.size())
    }

    /// The distance between neighbours along each axis, in elements.
    pub fn strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// The distance between neighbours along each axis, in bytes: NumPy's `strides`.
    pub fn byte_strides(&self) -> Vec<isize> {
        self.strides().iter().map(|stride| stride.saturating_mul(self.dtype.itemsize() as isize)).collect()
    }

    /// Whether its elements lie in this order with no gaps.
    pub fn is_contiguous(&self, order: Order) -> bool {
        self.layout.is_contiguous(order)
    }

    /// Its axes from slowest to fastest in memory, which is the order that elementwise results keep.
    pub fn memory_order(&self) -> Vec<usize> {
        self.axis_order().to_vec()
    }

    /// Whether it can be written. As in NumPy, a broadcast view and a diagonal can't, nor any view of those.
    pub fn is_writable(&self) -> bool {
        !self.is_read_only && !self.layout.may_overlap_itself()
    }

    /// A view of the same elements that can't be written.
    #[must_use]
    pub fn read_only(self) -> Array {
        Array { is_read_only: true, ..self }
    }

    /// `role` is what the operation calls this array.
    pub(crate) fn ensure_writable(&self, role: &str) -> Result<()> {
        let cause = if self.layout.may_overlap_itself() { ", since its elements repeat" } else { "" };
        ensure!(
            self.is_writable(),
            Value,
            "{role} is read-only{cause}; write to a copy, or to the array that it views"
        );
        Ok(())
    }

    /// Roughly how many arithmetic operations are still needed to compute it, in the unit of
    /// [`Limits`](crate::Limits)' work. It is zero unless the array is deferred.
    pub fn deferred_work(&self) -> u64 {
        let work = |measure: Measure| (measure.size.max(self.size()) as u64).saturating_mul(measure.cost.work as u64);
        match self.storage.fold() {
            Some(fold) => work(fold.fused.measure) + fold.fused.measure.size as u64 * 16,
            None => self.storage.formula().map_or(0, |fused| work(fused.measure)),
        }
    }

    /// Whether a write to one might show in the other. It may say yes wrongly, but never no.
    pub fn may_share_memory(&self, other: &Array) -> bool {
        let comparable = self.dtype.itemsize() == other.dtype.itemsize();
        self.storage.is_same_memory(&other.storage) && (!comparable || self.layout.may_overlap(&other.layout))
    }

    /// Queues its computation if it is deferred, without waiting. [`Device::synchronize`] waits.
    pub fn eval(&self) -> Result<&Self> {
        self.device().enqueue(|queue| self.region(queue)).map(|_| self)
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Its axes from slowest to fastest in memory: NumPy's `order='K'`.
    pub(crate) fn axis_order(&self) -> Dims {
        memory_order(self.ndim(), &[&self.layout])
    }

    /// Another view of the same storage, which the layout must stay inside.
    pub(crate) fn with_layout(&self, layout: Layout) -> Array {
        Array { storage: self.storage.clone(), dtype: self.dtype, layout, is_read_only: self.is_read_only }
    }

    /// Whether both are the same view of the same storage.
    pub(crate) fn is_same_view(&self, other: &Array) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage) && self.dtype == other.dtype && self.layout == other.layout
    }
}

/// Describes the array without reading it.
impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array(shape={}, dtype={}, device={})", Tuple(self.shape()), self.dtype, self.device())
    }
}
