//! The operands of kernels.

use std::fmt;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use crate::device::{BUFFER_PADDING, Buffer, Device, Queue, padded};
use crate::dtype::DType;
use crate::error::Result;
use crate::layout::{ByteSet, Layout, Order, Tuple, checked_bytes};

#[derive(Clone)]
pub(crate) enum Source {
    Buffer(Arc<Buffer>),
    /// A buffer that is allocated only when the first launch that uses it is issued.
    Temporary {
        bytes: u64,
        buffer: Arc<OnceLock<Arc<Buffer>>>,
    },
    /// No memory at all: each element is its own position, as an int64. Ranges and indices derive from it.
    Positions,
}

/// Elements of one dtype, laid out over a source.
#[derive(Clone)]
pub(crate) struct Region {
    pub source: Source,
    pub dtype: DType,
    pub layout: Layout,
}

impl Region {
    /// A new C-ordered region with arbitrary contents.
    pub fn temporary(device: &Device, dtype: DType, shape: &[usize]) -> Result<Self> {
        let bytes = checked_bytes(shape, dtype)?;
        device.ensure_fits(bytes)?;
        let source = Source::Temporary { bytes, buffer: Arc::default() };
        Ok(Self { source, dtype, layout: Layout::contiguous(shape, Order::C) })
    }

    /// Gives a temporary its buffer, if it has none yet.
    pub(super) fn allocate(&self, queue: &mut Queue) -> Result<()> {
        if let Source::Temporary { bytes, buffer } = &self.source
            && buffer.get().is_none()
        {
            let allocated = queue.allocate(*bytes)?;
            buffer.get_or_init(|| allocated);
        }
        Ok(())
    }

    pub fn positions(layout: Layout) -> Self {
        Self { source: Source::Positions, dtype: DType::I64, layout }
    }

    pub fn with_layout(&self, layout: Layout) -> Self {
        Self { source: self.source.clone(), dtype: self.dtype, layout }
    }

    /// The real and imaginary parts, or just itself if it is real.
    pub fn parts(&self) -> Vec<Region> {
        let part = |part| Self { dtype: self.dtype.real(), ..self.with_layout(self.layout.complex_part(part)) };
        if self.dtype.is_complex() { vec![part(0), part(1)] } else { vec![self.clone()] }
    }

    /// A temporary has none while it is being planned with.
    pub fn buffer(&self) -> Option<&Arc<Buffer>> {
        match &self.source {
            Source::Buffer(buffer) => Some(buffer),
            Source::Temporary { buffer, .. } => buffer.get(),
            Source::Positions => None,
        }
    }

    /// Whether its elements lie in memory.
    pub fn is_stored(&self) -> bool {
        !matches!(self.source, Source::Positions)
    }

    /// The bytes of its buffer that hold elements.
    fn buffer_bytes(&self) -> Option<u64> {
        match &self.source {
            Source::Buffer(buffer) => Some(buffer.bytes()),
            Source::Temporary { bytes, .. } => Some(*bytes),
            Source::Positions => None,
        }
    }

    /// Whether the bytes after its buffer's elements are ours to overwrite.
    pub fn has_padding(&self) -> bool {
        self.is_stored() && self.buffer().is_none_or(|buffer| buffer.has_padding())
    }

    /// The bytes of its buffer that a kernel may touch: the elements, and any padding of ours.
    pub fn padded_bytes(&self) -> Option<u64> {
        self.buffer_bytes().map(|bytes| if self.has_padding() { padded(bytes) } else { bytes })
    }

    fn fills_buffer(&self) -> bool {
        self.buffer_bytes() == Some(self.dtype.bytes(self.layout.size()))
    }

    /// The bytes that overwriting it replaces. With a whole buffer that is the padding too.
    pub fn written_bytes(&self) -> ByteSet {
        if self.fills_buffer() { ByteSet::all() } else { self.bytes() }
    }

    pub fn bytes(&self) -> ByteSet {
        ByteSet::new(&self.layout, self.dtype.itemsize())
    }

    /// Whether each element has the same bytes as `output`'s: in one buffer, or in another that `output` fills.
    pub fn is_in_step_with(&self, output: &Region) -> bool {
        self.dtype.itemsize() == output.dtype.itemsize()
            && self.layout.same_elements(&output.layout)
            && (self.shares_memory(output) || output.fills_buffer())
    }

    pub fn shares_memory(&self, other: &Region) -> bool {
        match (&self.source, &other.source) {
            (Source::Buffer(a), Source::Buffer(b)) => a.is_same_memory(b),
            _ => self.is_stored() && self.address() == other.address(),
        }
    }

    /// Tells one source from another.
    fn address(&self) -> usize {
        match &self.source {
            Source::Buffer(buffer) => Arc::as_ptr(buffer).addr(),
            Source::Temporary { buffer, .. } => Arc::as_ptr(buffer).addr(),
            Source::Positions => 0,
        }
    }

    pub fn same_source(&self, other: &Region) -> bool {
        self.dtype == other.dtype && self.address() == other.address()
    }

    pub fn same_elements(&self, other: &Region) -> bool {
        self.same_source(other) && self.layout.same_elements(&other.layout)
    }

    /// Whether its whole buffer is bound at once, rather than a window that follows each piece of a launch.
    pub fn binds_whole(&self, device: &Device) -> bool {
        self.padded_bytes().is_some_and(|bytes| bytes <= device.limits().max_binding_size)
    }

    /// Whether one binding can serve both, when they are walked in lock step.
    pub fn can_share_binding(&self, other: &Region, device: &Device) -> bool {
        self.same_source(other) && (self.binds_whole(device) || self.layout.same_elements(&other.layout))
    }

    /// Whether one kernel can read `input` while it writes this region, each element at its own index.
    pub fn can_be_written_while_reading(&self, input: &Region, device: &Device) -> bool {
        !self.shares_memory(input)
            || self.same_elements(input)
            || (self.can_share_binding(input, device) && !self.layout.may_overlap(&input.layout))
    }

    /// Whether WGSL has vectors of its dtype on this device.
    pub fn has_vector_dtype(&self, device: &Device) -> bool {
        self.dtype.itemsize() <= 4 || (device.has_native_f64() && !self.dtype.is_complex())
    }

    /// Whether every fourth index along `axis` starts an aligned vector of four adjacent elements.
    pub fn is_aligned_along(&self, axis: usize, device: &Device) -> bool {
        let Layout { offset, shape, strides } = &self.layout;
        let keeps_alignment = |other: usize| other == axis || shape[other] == 1 || strides[other] % 4 == 0;
        let in_vectors = self.padded_bytes().is_some_and(|bytes| bytes.is_multiple_of(BUFFER_PADDING));
        in_vectors
            && self.has_vector_dtype(device)
            && strides[axis] == 1
            && offset % 4 == 0
            && (0..shape.len()).all(keeps_alignment)
    }

    /// Whether it reaches from the first element of its buffer to the last.
    ///
    /// Elementwise kernels and reductions use vectors only then. A slice's alignment changes as it slides, and
    /// sliding must compile nothing new.
    pub fn spans_buffer(&self) -> bool {
        let (first, last) = self.layout.bounds();
        first == 0 && self.buffer_bytes() == Some((last + 1) as u64 * self.dtype.itemsize() as u64)
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Layout { offset, shape, strides } = &self.layout;
        write!(f, "{}{} at {:#x} + {offset} by {}", self.dtype, Tuple(shape), self.address(), Tuple(strides))
    }
}

/// How many storage bindings a kernel needs for these regions.
pub(crate) fn bindings_needed<'a>(regions: impl IntoIterator<Item = &'a Region>, device: &Device) -> usize {
    let mut distinct = SmallVec::<[&Region; 8]>::new();
    for region in regions.into_iter().filter(|region| region.is_stored()) {
        if !distinct.iter().any(|known| known.can_share_binding(region, device)) {
            distinct.push(region);
        }
    }
    distinct.len()
}
