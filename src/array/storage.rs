//! Storage that is either a buffer or a deferred expression, and the guard that every write goes through.
//!
//! All of it happens under the device's lock, which a `Recorder` stands for.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Array;
use super::fused::Fused;
use crate::device::{Buffer, Deferred, Device, Recorder, TapeId};
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::{Region, Source, map};
use crate::layout::{ByteSet, Layout, Order, checked_size};

#[derive(Clone)]
pub(super) enum State {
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
    pub state: Mutex<State>,
}

/// What a kernel does to the elements of the view that it writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Write {
    /// It stores every one, and reads none except as a declared input.
    Overwrite,
    /// It may read them, or leave some alone.
    Update,
}

impl Storage {
    pub fn new(device: &Device, bytes: usize, state: State) -> Arc<Self> {
        Arc::new(Self { device: device.clone(), bytes, state: Mutex::new(state) })
    }

    fn buffer(&self) -> Option<Arc<Buffer>> {
        match &*self.state.lock() {
            State::Ready(buffer) => Some(buffer.clone()),
            State::Deferred { .. } => None,
        }
    }

    pub fn is_same_memory(&self, other: &Storage) -> bool {
        std::ptr::eq(self, other) || self.buffer().zip(other.buffer()).is_some_and(|(a, b)| a.is_same_memory(&b))
    }

    pub fn evaluate(&self, recorder: &mut Recorder) -> Result<Arc<Buffer>> {
        let (fused, tape) = match &*self.state.lock() {
            State::Ready(buffer) => return Ok(buffer.clone()),
            State::Deferred { fused, tape, .. } => (fused.clone(), *tape),
        };
        recorder.on_tape(tape, |recorder| {
            let buffer = recorder.allocate(self.bytes as u64)?;
            let layout = Layout::contiguous(&fused.shape, Order::C);
            fused
                .store(recorder, &[Region { source: Source::Buffer(buffer.clone()), dtype: fused.dtype(), layout }])?;
            *self.state.lock() = State::Ready(buffer.clone());
            Ok(buffer)
        })
    }

    /// Gives a buffer that may be changed in place, since nothing deferred reads it any more.
    pub fn settle(&self, recorder: &mut Recorder) -> Result<Arc<Buffer>> {
        let buffer = self.evaluate(recorder)?;
        buffer.compute_readers(recorder)?;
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

    fn compute(&self, recorder: &mut Recorder) -> Result<()> {
        self.evaluate(recorder).map(drop)
    }

    fn bytes(&self) -> u64 {
        self.bytes as u64
    }

    fn orphaned_bytes(&self) -> u64 {
        self.formula().map_or(0, |fused| fused.buffers().map(Buffer::orphan_share).sum())
    }
}

impl Array {
    /// A new C-ordered array, for a kernel to fill through the region.
    pub(crate) fn allocate(recorder: &mut Recorder, dtype: DType, shape: &[usize]) -> Result<(Array, Region)> {
        Self::allocate_along(recorder, dtype, (shape, &Order::C.axes(shape.len())))
    }

    /// The same, with its axes in memory in this order, slowest first.
    pub(crate) fn allocate_along(
        recorder: &mut Recorder,
        dtype: DType,
        (shape, axes): (&[usize], &[usize]),
    ) -> Result<(Array, Region)> {
        let buffer = recorder.allocate((checked_size(shape)? * dtype.itemsize()) as u64)?;
        let array = Array::from_buffer(recorder.device(), buffer.clone(), dtype, Layout::dense(shape, axes));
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
    pub(crate) fn region(&self, recorder: &mut Recorder) -> Result<Region> {
        recorder.device().ensure_same(self.device())?;
        self.ensure_usable()?;
        self.storage.evaluate(recorder).map(|buffer| self.over(buffer))
    }

    /// The guard of every write. `kernel` reads `inputs` and writes the region that it is given, and `can_read` says
    /// whether it can read one of them while it writes a region. Deferred readers keep their old values, and the
    /// result is as if the inputs had been copied first.
    pub(crate) fn write_with(
        &self,
        recorder: &mut Recorder,
        (how, inputs): (Write, &[Region]),
        can_read: &dyn Fn(&Region, &Region) -> bool,
        kernel: &mut dyn FnMut(&mut Recorder, &Region) -> Result<()>,
    ) -> Result<()> {
        recorder.device().ensure_same(self.device())?;
        self.ensure_writable("the destination")?;
        self.ensure_usable()?;
        if self.size() == 0 {
            return Ok(());
        }
        let storage = &self.storage;
        let collides = |target: &Region| !inputs.iter().all(|input| can_read(input, target));
        let replaces_all = how == Write::Overwrite && self.nbytes() == storage.bytes;
        let is_needed_as_it_is = |buffer: Arc<Buffer>| {
            let may_move = !buffer.is_shared() && !buffer.is_pinned() && !recorder.is_taping();
            may_move && (buffer.is_worth_leaving_to_readers() || collides(&self.over(buffer)))
        };
        if replaces_all && storage.buffer().is_none_or(is_needed_as_it_is) {
            // Whoever needs the old contents keeps the old buffer, and nothing is evaluated or copied for them.
            let fresh = recorder.allocate(storage.bytes as u64)?;
            kernel(recorder, &self.over(fresh.clone()))?;
            let old = std::mem::replace(&mut *storage.state.lock(), State::Ready(fresh));
            storage.leave(&old);
            return Ok(());
        }

        let buffer = storage.settle(recorder)?;
        let target = self.over(buffer.clone());
        let written = (&buffer, &if self.nbytes() == storage.bytes { ByteSet::all() } else { target.bytes() });
        if collides(&target) {
            let scratch = Region::allocate(recorder, self.dtype, self.shape())?;
            if how == Write::Update {
                map::copy(recorder, &target, &scratch)?;
            }
            kernel(recorder, &scratch)?;
            recorder.healing(written, &mut |recorder| map::copy(recorder, &scratch, &target))
        } else if how == Write::Overwrite && !inputs.iter().any(|input| input.same_elements(&target)) {
            recorder.healing(written, &mut |recorder| kernel(recorder, &target))
        } else {
            kernel(recorder, &target)
        }
    }
}

/// For [`Array::write_with`]: the kernel can't read memory that it writes.
pub(crate) fn is_apart(input: &Region, target: &Region) -> bool {
    !input.shares_memory(target)
}
