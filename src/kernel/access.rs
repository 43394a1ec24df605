//! How a launch sees one operand, and which of its bytes each piece binds.

use std::ops::Range;

use super::Region;
use crate::device::{BUFFER_PADDING, Device};
use crate::layout::{ByteSet, Footprint, Piece, reach};

/// An operand, whose layout has the shape of the launch's box.
#[derive(Clone)]
pub(crate) struct Access {
    pub region: Region,
    pub writes: bool,
    /// Whether the shader sees it as aligned vectors of four.
    pub vector: bool,
    /// How many elements below and above those of a piece the kernel also touches.
    pub halo: (isize, isize),
    /// The elements that it may touch, where the region and the halo would take in too many.
    pub within: Option<ByteSet>,
    /// Whether the shader addresses it by a shape of its own, not the box's. It then has a binding to itself, which
    /// starts and ends with its elements, and any of them may be read even if it is written.
    pub is_whole: bool,
}

impl Access {
    pub fn read(region: Region) -> Self {
        Self { region, writes: false, vector: false, halo: (0, 0), within: None, is_whole: false }
    }

    pub fn write(region: Region) -> Self {
        Self { writes: true, ..Self::read(region) }
    }

    /// All that the whole launch may touch of it.
    pub fn bytes(&self) -> ByteSet {
        match (&self.within, self.halo) {
            (Some(bytes), _) => bytes.clone(),
            (None, (0, 0)) => self.region.bytes(),
            (None, (below, above)) => {
                let ((low, high), itemsize) = (self.region.layout.bounds(), self.region.dtype.itemsize() as u64);
                ByteSet::range((low + below).max(0) as u64 * itemsize..(high + above + 1) as u64 * itemsize)
            }
        }
    }

    pub fn footprint(&self, device: &Device) -> Footprint<'_> {
        if self.is_whole {
            return Footprint { strides: &[], max_span: 0 };
        }
        let limits = device.limits();
        let max_span = match self.region.padded_bytes() {
            None => i32::MAX as isize,
            Some(_) if self.region.binds_whole(device) => isize::MAX,
            Some(_) => {
                let usable = limits.max_binding_size - limits.binding_alignment - BUFFER_PADDING;
                usable as isize / self.region.dtype.itemsize() as isize - 1 - (self.halo.1 - self.halo.0)
            }
        };
        Footprint { strides: &self.region.layout.strides, max_span }
    }

    /// The bytes to bind for a piece, and the position of the piece's first element among them.
    /// For positions there are no bytes, and the range starts at the piece's lowest value.
    pub fn window(&self, piece: &Piece, device: &Device) -> (Range<u64>, isize) {
        let (layout, itemsize) = (&self.region.layout, self.region.dtype.itemsize() as u64);
        if self.is_whole {
            let bytes = whole_window(&self.region, device);
            return (bytes.clone(), layout.offset - (bytes.start / itemsize) as isize);
        }
        let first =
            layout.offset + piece.origin.iter().zip(&layout.strides).map(|(&i, s)| i as isize * s).sum::<isize>();
        let (below, above) = reach(&piece.extents, &layout.strides);
        let [low, high] = [below + self.halo.0, above + self.halo.1].map(|reach| (first + reach).max(0) as u64);
        let Some(padded_bytes) = self.region.padded_bytes() else { return (low..high + 1, -below) };
        if self.region.binds_whole(device) {
            return (0..padded_bytes, first);
        }
        let start = low * itemsize - low * itemsize % device.limits().binding_alignment;
        let end = ((high + 1) * itemsize).next_multiple_of(BUFFER_PADDING).min(padded_bytes);
        (start..end, first - (start / itemsize) as isize)
    }
}

/// The bytes to bind for a [whole](Access::is_whole) operand.
pub(super) fn whole_window(region: &Region, device: &Device) -> Range<u64> {
    let itemsize = region.dtype.itemsize() as u64;
    if region.layout.size() == 0 {
        return 0..itemsize.max(4);
    }
    let (low, high) = region.layout.bounds();
    let start = low as u64 * itemsize;
    start - start % device.limits().binding_alignment..((high as u64 + 1) * itemsize).next_multiple_of(4)
}
