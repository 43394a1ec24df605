//! Strided host memory.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;

use crate::dtype::{DType, Element};
use crate::error::{Result, ensure, error};
use crate::layout::{Dims, Layout, Order, Tuple, checked_size, memory_order, reach};

/// Elements in borrowed host memory, with any strides.
///
/// ```
/// use ndgpu::{DType, ErrorKind, HostView};
///
/// let x = ndgpu::default_device()?.arange(0, 4, 1, DType::I32)?.reshape(&[2, 2])?;
/// let mut data = [0i32; 4];
/// x.t().copy_to_host(&mut HostView::new(&mut data, &[2, 2])?)?;
/// assert_eq!(data, [0, 2, 1, 3]);
///
/// assert!(HostView::read_only(&data, &[5]).is_err_and(|error| error.kind() == ErrorKind::Shape));
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// Making one returns [`Shape`](crate::ErrorKind::Shape) if the slice doesn't have the shape's size. A download into a
/// read-only one returns [`Value`](crate::ErrorKind::Value).
#[derive(Debug)]
pub struct HostView<'a> {
    /// The first element.
    start: *mut u8,
    dtype: DType,
    /// In bytes, from `start`.
    layout: Layout,
    writable: bool,
    /// The whole slice that it was made from, as a pointer and a number of elements.
    slice: Option<(*mut u8, usize)>,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: it stands for a borrowed slice of `Send + Sync` elements, or for memory that its maker vouched for.
unsafe impl Send for HostView<'_> {}
// SAFETY: as above, and it writes only through `&mut self`.
unsafe impl Sync for HostView<'_> {}

impl<'a> HostView<'a> {
    /// All of `data`, in C order.
    pub fn new<T: Element>(data: &'a mut [T], shape: &[usize]) -> Result<Self> {
        Self::over_slice(data.as_mut_ptr(), data.len(), true).filling(shape)
    }

    /// All of `data`, in C order, for an input.
    pub fn read_only<T: Element>(data: &'a [T], shape: &[usize]) -> Result<Self> {
        Self::over_slice(data.as_ptr().cast_mut(), data.len(), false).filling(shape)
    }

    /// Part of `data`, from element `offset`. The strides count elements, and may be negative.
    pub fn strided<T: Element>(data: &'a mut [T], offset: usize, shape: &[usize], strides: &[isize]) -> Result<Self> {
        let layout = Layout::checked(offset, shape, strides, data.len())?;
        Ok(Self::over_slice(data.as_mut_ptr(), data.len(), true).placed(layout))
    }

    /// Memory that Rust doesn't own. `start` is the first element, and neither it nor the strides need be aligned.
    ///
    /// # Safety
    ///
    /// For as long as the view lives, every element must be valid to read, and to write if `writable`. Nothing else
    /// may write an element during a call that uses the view, or read one during a call that writes it.
    pub unsafe fn from_raw_parts(
        start: *mut u8,
        dtype: DType,
        shape: &[usize],
        byte_strides: &[isize],
        writable: bool,
    ) -> Result<Self> {
        // Checked as if it lay in the middle of all memory, which rules out overflow.
        let middle = isize::MAX as usize / 2;
        let layout = Layout { offset: 0, ..Layout::checked(middle, shape, byte_strides, 2 * middle)? };
        ensure!(!start.is_null() || layout.size() == 0, Value, "the pointer to host memory is null");
        Ok(Self { start, dtype, layout, writable, slice: None, borrow: PhantomData })
    }

    fn over_slice<T: Element>(data: *mut T, length: usize, writable: bool) -> Self {
        let (start, layout) = (data.cast(), Layout::contiguous(&[0], Order::C));
        Self { start, dtype: T::DTYPE, layout, writable, slice: Some((start, length)), borrow: PhantomData }
    }

    fn filling(self, shape: &[usize]) -> Result<Self> {
        let (size, length) = (checked_size(shape)?, self.slice.map_or(0, |(_, length)| length));
        ensure!(size == length, Shape, "shape {} has {size} elements, but the data has {length}", Tuple(shape));
        Ok(self.placed(Layout::contiguous(shape, Order::C)))
    }

    fn placed(self, Layout { offset, shape, strides }: Layout) -> Self {
        let itemsize = self.dtype.itemsize() as isize;
        let layout = Layout { offset: 0, shape, strides: strides.iter().map(|stride| stride * itemsize).collect() };
        Self { start: self.start.wrapping_offset(offset * itemsize), layout, ..self }
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The distance between neighbours along each axis, in bytes.
    pub fn byte_strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// Whether its memory can change only through [`slice_mut`](Self::slice_mut).
    pub(super) fn is_exclusive(&self) -> bool {
        self.slice.is_some()
    }

    fn typed_slice<T: Element>(&self) -> Result<*mut [T]> {
        ensure!(T::DTYPE == self.dtype, DType, "the host memory holds {}, not {}", self.dtype, T::DTYPE);
        let (data, length) = self.slice.ok_or_else(|| error!(Value, "the host memory was not given as a slice"))?;
        Ok(std::ptr::slice_from_raw_parts_mut(data.cast(), length))
    }

    pub(super) fn slice<T: Element>(&self) -> Result<&[T]> {
        // SAFETY: it is the slice of `T` that `self` borrows, and `&self` keeps writers away.
        self.typed_slice().map(|slice| unsafe { &*slice })
    }

    pub(super) fn slice_mut<T: Element>(&mut self) -> Result<&mut [T]> {
        ensure!(self.writable, Value, "the host memory is read-only");
        // SAFETY: a writable view borrows this slice of `T` mutably, and `&mut self` keeps everyone else away.
        self.typed_slice().map(|slice| unsafe { &mut *slice })
    }

    /// The axes from slowest to fastest in memory.
    pub(super) fn axes(&self) -> Dims {
        memory_order(self.layout.rank(), &[&self.layout])
    }

    /// The lowest byte, and each byte's place from there with the axes in this order.
    fn bytes(&self, axes: &[usize]) -> (*mut u8, Layout) {
        let (low, _) = reach(&self.layout.shape, &self.layout.strides);
        let mut bytes = Layout { offset: -low, ..self.layout.select_axes(axes) };
        bytes.insert_axis(bytes.rank(), self.dtype.itemsize(), 1);
        (self.start.wrapping_offset(low), bytes)
    }

    /// The bytes from its lowest element to the end of its highest, and the first element's place among them. `None`
    /// if it is no slice, and a gap is long enough to hold a page that isn't mapped.
    pub(super) fn span(&self) -> Option<(Range<*mut u8>, u64)> {
        let (lowest, bytes) = self.bytes(&self.axes());
        let mut length = 1;
        for (&extent, stride) in bytes.shape.iter().zip(&bytes.strides).rev().filter(|(extent, _)| **extent > 1) {
            if stride.unsigned_abs() >= length + 4096 && !self.is_exclusive() {
                return None;
            }
            length += (extent - 1) * stride.unsigned_abs();
        }
        Some((lowest..lowest.wrapping_add(length), bytes.offset as u64))
    }

    pub(super) fn ensure_writable(&self) -> Result<()> {
        ensure!(self.writable, Value, "the host memory is read-only");
        ensure!(
            !self.bytes(&self.axes()).1.may_overlap_itself(),
            Value,
            "the host memory's elements overlap each other"
        );
        Ok(())
    }

    /// The elements side by side, with the axes in this order.
    pub(super) fn pack(&self, axes: &[usize]) -> Cow<'_, [u8]> {
        let (lowest, bytes) = self.bytes(axes);
        let mut packed = Cow::Borrowed(&[][..]);
        bytes.for_each_run(|at, length| {
            // SAFETY: a run is made of whole elements, which the constructors guarantee to be readable.
            let run = unsafe { std::slice::from_raw_parts(lowest.add(at), length) };
            if length == bytes.size() { packed = Cow::Borrowed(run) } else { packed.to_mut().extend_from_slice(run) }
        });
        packed
    }

    /// Whether its elements lie side by side with the axes in this order, and any bytes make one.
    pub(super) fn is_dense(&self, axes: &[usize]) -> bool {
        self.writable && self.dtype != DType::Bool && self.bytes(axes).1.is_contiguous(Order::C)
    }

    /// Writes bytes at this distance from the first element of a view that [is dense](Self::is_dense).
    pub(super) fn fill_dense(&mut self, at: usize, bytes: &[u8]) {
        assert!(self.is_dense(&self.axes()) && at + bytes.len() <= self.layout.size() * self.dtype.itemsize());
        // SAFETY: the assertion keeps them inside the elements of a writable view, and `bytes` is the device's memory.
        unsafe { self.start.add(at).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }

    /// The reverse of [`pack`](Self::pack). It leaves the gaps between elements alone.
    pub(super) fn unpack(&mut self, axes: &[usize], mut packed: Vec<u8>) -> Result<()> {
        self.ensure_writable()?;
        if self.dtype == DType::Bool {
            // Any other byte in a Rust `bool` is undefined behaviour.
            packed.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        let (lowest, bytes) = self.bytes(axes);
        let mut rest = packed.as_slice();
        bytes.for_each_run(|at, length| {
            let run;
            (run, rest) = rest.split_at(length);
            // SAFETY: a run is made of whole elements of a writable view, and `packed` is a separate allocation.
            unsafe { lowest.add(at).copy_from_nonoverlapping(run.as_ptr(), length) };
        });
        Ok(())
    }
}
