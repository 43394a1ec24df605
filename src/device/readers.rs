//! The deferred arrays that read a buffer, and the buffers that only such readers keep alive.
//!
//! `u[5, 5].copy()` is a formula over all of `u`'s buffer. Once no array is left in that buffer it is an orphan, and
//! a sweep computes those readers that would take much less memory by themselves.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use super::pool::SMALLEST_BUFFER;
use super::{Buffer, Device, Recorder};
use crate::error::Result;

/// An array whose values are still to be computed.
pub(crate) trait Deferred: wgpu::WasmNotSendSync {
    fn is_deferred(&self) -> bool;
    fn compute(&self, recorder: &mut Recorder) -> Result<()>;
    /// The bytes of its elements.
    fn bytes(&self) -> u64;
    /// Its [share](Buffer::orphan_share) of each buffer that it reads, added up.
    fn orphaned_bytes(&self) -> u64;
}

/// Arrays that were deferred when they were added.
#[derive(Default)]
pub(super) struct DeferredList(pub Vec<Weak<dyn Deferred>>);

impl DeferredList {
    pub fn push(&mut self, array: Weak<dyn Deferred>) {
        if self.0.len() == self.0.capacity() {
            self.prune();
            self.0.reserve(self.0.len());
        }
        self.0.push(array);
    }

    fn prune(&mut self) {
        self.0.retain(|array| array.upgrade().is_some_and(|array| array.is_deferred()));
    }
}

/// The memory that an array would take once it is computed.
fn footprint(array: &Arc<dyn Deferred>) -> u64 {
    array.bytes().max(SMALLEST_BUFFER)
}

impl Buffer {
    pub fn add_reader(&self, reader: Weak<dyn Deferred>) {
        self.readers.lock().push(reader);
    }

    fn live_readers(&self) -> Vec<Arc<dyn Deferred>> {
        let mut readers = self.readers.lock();
        readers.prune();
        readers.0.iter().filter_map(Weak::upgrade).collect()
    }

    /// Whether to leave it to its readers when its array is overwritten. Small ones are better computed.
    pub fn is_worth_leaving_to_readers(&self) -> bool {
        2 * self.live_readers().iter().map(footprint).sum::<u64>() > self.bytes()
    }

    /// Computes its readers, so that it may be changed.
    pub fn compute_readers(&self, recorder: &mut Recorder) -> Result<()> {
        self.live_readers().iter().try_for_each(|reader| reader.compute(recorder))
    }

    /// For an orphan, its bytes divided among all that hold it. Otherwise zero.
    pub fn orphan_share(self: &Arc<Self>) -> u64 {
        if self.is_orphan.load(Ordering::Relaxed) { self.bytes() / Arc::strong_count(self) as u64 } else { 0 }
    }
}

#[derive(Default)]
pub(super) struct Orphans {
    new: Vec<Weak<Buffer>>,
    /// Those whose readers were left deferred by a sweep.
    spared: Vec<Weak<Buffer>>,
}

impl Orphans {
    pub fn is_empty(&self) -> bool {
        self.new.is_empty() && self.spared.is_empty()
    }
}

impl Device {
    /// Notes that the array which was in `buffer` is gone, or has moved. It is called with or without the lock.
    pub(crate) fn orphan(&self, buffer: &Arc<Buffer>) {
        if Arc::strong_count(buffer) > 1 {
            buffer.is_orphan.store(true, Ordering::Relaxed);
            self.0.orphans.lock().new.push(Arc::downgrade(buffer));
        }
    }
}

impl Recorder<'_> {
    /// Sweeps if enough has been allocated since the last time. A chain of deferred operations allocates nothing, so
    /// its temporaries still fuse.
    pub(super) fn sweep_if_due(&mut self) {
        if self.engine.bytes_until_sweep == 0 {
            self.sweep();
        }
    }

    pub(super) fn sweep(&mut self) {
        let Orphans { mut new, mut spared } = std::mem::take(&mut *self.device().0.orphans.lock());
        spared.append(&mut new);
        // Each visit is paid for by an allocation, so that many readers don't make a loop quadratic.
        self.engine.bytes_until_sweep = 1 + self.sweep_over(spared) * SMALLEST_BUFFER;
    }

    /// Sweeps only what no sweep has seen, which is cheap enough to do at any time.
    pub(super) fn sweep_new(&mut self) {
        let new = std::mem::take(&mut self.device().0.orphans.lock().new);
        self.sweep_over(new);
    }

    /// The orphans are out of the list, so an allocation that sweeps meanwhile finds none. Gives the readers' number.
    fn sweep_over(&mut self, mut swept: Vec<Weak<Buffer>>) -> u64 {
        let mut readers = Vec::new();
        swept.retain(|orphan| {
            let own = orphan.upgrade().map_or_else(Vec::new, |orphan| orphan.live_readers());
            let is_held = !own.is_empty();
            readers.extend(own);
            is_held
        });
        let visits = readers.len() as u64;
        readers.retain(|reader| reader.orphaned_bytes() > 2 * footprint(reader));
        for reader in readers {
            // One that fails stays deferred, and fails again for whoever needs it.
            let _ = reader.compute(self);
        }
        self.device().0.orphans.lock().spared.append(&mut swept);
        visits
    }
}
