//! Storage, which is either a buffer or a deferred expression. It changes only under the device's lock.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Array;
use super::fused::Fused;
use crate::device::{Buffer, Deferred, Device, Queue, TapeId};
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::{self, Region, Source};
use crate::layout::{ByteSet, Layout, Order, checked_size};
use crate::work::{Kind, Work};

enum State {
    Ready(Arc<Buffer>),
    /// `computed` tells that some kernel has already computed it on the way to something else.
    Deferred {
        fused: Arc<Fused>,
        computed: bool,
        /// The capture that it was made in. Its evaluation is part of that one, and of no other.
        tape: Option<TapeId>,
    },
}

pub(super) struct Storage {
    pub device: Device,
    pub bytes: usize,
    state: Mutex<State>,
}

impl Storage {
    fn new(device: &Device, bytes: usize, state: State) -> Arc<Self> {
        Arc::new(Self { device: device.clone(), bytes, state: Mutex::new(state) })
    }

    /// Storage that is computed when it is needed, or before a buffer that it reads is written.
    pub fn deferred(queue: &mut Queue, fused: Arc<Fused>, bytes: usize) -> Result<Arc<Self>> {
        queue.taping().ensure_none_elsewhere()?;
        let state = State::Deferred { fused: fused.clone(), computed: false, tape: queue.taping().current() };
        let storage = Self::new(queue.device(), bytes, state);
        queue.taping().note_deferred(Arc::<Self>::downgrade(&storage));
        fused.buffers().for_each(|buffer| buffer.add_reader(Arc::<Self>::downgrade(&storage)));
        Ok(storage)
    }

    /// The formula that may stand in for it in a kernel, and whether a kernel has already computed that.
    pub fn inlinable(&self, queue: &mut Queue) -> Option<(Arc<Fused>, bool)> {
        let State::Deferred { fused, computed, tape } = &*self.state.lock() else { return None };
        // A replay reads an older array's own buffer, and not what that was computed from.
        queue.taping().current().is_none_or(|current| Some(current) == *tape).then(|| (fused.clone(), *computed))
    }

    /// Notes that a kernel has computed it on the way to something else.
    pub fn note_computed(&self) {
        if let State::Deferred { computed, .. } = &mut *self.state.lock() {
            *computed = true;
        }
    }

    /// Leaves the old buffer to its deferred readers.
    pub fn move_to(&self, buffer: Arc<Buffer>) {
        let old = std::mem::replace(&mut *self.state.lock(), State::Ready(buffer));
        self.leave(&old);
    }

    pub fn buffer(&self) -> Option<Arc<Buffer>> {
        match &*self.state.lock() {
            State::Ready(buffer) => Some(buffer.clone()),
            State::Deferred { .. } => None,
        }
    }

    pub fn is_same_memory(&self, other: &Storage) -> bool {
        std::ptr::eq(self, other) || self.buffer().zip(other.buffer()).is_some_and(|(a, b)| a.is_same_memory(&b))
    }

    pub fn evaluate(&self, queue: &mut Queue) -> Result<Arc<Buffer>> {
        let (fused, tape) = match &*self.state.lock() {
            State::Ready(buffer) => return Ok(buffer.clone()),
            State::Deferred { fused, tape, .. } => (fused.clone(), *tape),
        };
        queue.on_tape(tape, |queue| {
            let buffer = queue.allocate(self.bytes as u64)?;
            let layout = Layout::contiguous(&fused.shape, Order::C);
            let output = Region { source: Source::Buffer(buffer.clone()), dtype: fused.dtype(), layout };
            kernel::run(queue, &[Work::new(Kind::Map(&fused.formula), fused.inputs.iter().cloned(), [output])])?;
            fused.note_computed();
            *self.state.lock() = State::Ready(buffer.clone());
            Ok(buffer)
        })
    }

    /// Gives a buffer that may be changed in place, since nothing deferred reads it any more.
    pub fn settle(&self, queue: &mut Queue) -> Result<Arc<Buffer>> {
        let buffer = self.evaluate(queue)?;
        buffer.compute_readers(queue)?;
        Ok(buffer)
    }

    /// What it is computed from, if it is deferred.
    pub fn formula(&self) -> Option<Arc<Fused>> {
        match &*self.state.lock() {
            State::Ready(_) => None,
            State::Deferred { fused, .. } => Some(fused.clone()),
        }
    }

    fn leave(&self, old: &State) {
        if let State::Ready(buffer) = old {
            self.device.orphan(buffer);
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.leave(&self.state.lock());
    }
}

impl Deferred for Storage {
    fn is_deferred(&self) -> bool {
        matches!(*self.state.lock(), State::Deferred { .. })
    }

    fn compute(&self, queue: &mut Queue) -> Result<()> {
        self.evaluate(queue).map(drop)
    }

    fn bytes(&self) -> u64 {
        self.bytes as u64
    }

    fn orphaned_bytes(&self) -> u64 {
        self.formula().map_or(0, |fused| fused.buffers().map(Buffer::orphan_share).sum())
    }
}

impl Array {
    /// A C-ordered array of arbitrary contents, all of which the caller must write.
    pub(crate) fn unwritten(device: &Device, dtype: DType, shape: &[usize]) -> Result<Array> {
        Self::unwritten_along(device, dtype, shape, &Order::C.axes(shape.len()))
    }

    /// The same, with its axes in memory in this order, slowest first.
    pub(crate) fn unwritten_along(device: &Device, dtype: DType, shape: &[usize], axes: &[usize]) -> Result<Array> {
        Ok(device.enqueue(|queue| Self::allocate(queue, dtype, shape, axes))?.0)
    }

    /// An [unwritten](Self::unwritten_along) array, for a kernel to fill through the region.
    pub(super) fn allocate(
        queue: &mut Queue,
        dtype: DType,
        shape: &[usize],
        axes: &[usize],
    ) -> Result<(Array, Region)> {
        let buffer = queue.allocate((checked_size(shape)? * dtype.itemsize()) as u64)?;
        let array = Array::from_buffer(queue.device(), buffer.clone(), dtype, Layout::dense(shape, axes));
        let region = array.over(buffer);
        Ok((array, region))
    }

    pub(super) fn from_buffer(device: &Device, buffer: Arc<Buffer>, dtype: DType, layout: Layout) -> Array {
        let storage = Storage::new(device, buffer.bytes() as usize, State::Ready(buffer));
        Array { storage, dtype, layout, is_read_only: false }
    }

    pub(super) fn over(&self, buffer: Arc<Buffer>) -> Region {
        Region { source: Source::Buffer(buffer), dtype: self.dtype, layout: self.layout.clone() }
    }

    /// Evaluates it, for a kernel to read. The region is current only while the lock is held.
    pub(super) fn region(&self, queue: &mut Queue) -> Result<Region> {
        queue.device().ensure_same(self.device())?;
        self.ensure_usable()?;
        self.storage.evaluate(queue).map(|buffer| self.over(buffer))
    }

    /// Ends any poison in a scratch array, of which all that will be read is about to be written.
    pub(crate) fn discard(&self) -> Result<()> {
        self.device().enqueue(|queue| {
            let buffer = self.storage.evaluate(queue)?;
            queue.clear_poison(&buffer, &ByteSet::all());
            Ok(())
        })
    }
}

/// Evaluates arrays, and tells how they lie in memory. That is for choosing a kernel, since they may move again.
pub(crate) fn regions(arrays: &[Array]) -> Result<Vec<Region>> {
    arrays[0].device().enqueue(|queue| arrays.iter().map(|array| array.region(queue)).collect())
}
