//! The deferred arrays that read a buffer, and the buffers that only such readers keep alive.
//!
//! `u[5, 5].copy()` is a formula over all of `u`'s buffer. Once no array is left in that buffer it is an orphan, and
//! a sweep computes those readers that would take much less memory by themselves.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::pool::SMALLEST_BUFFER;
use super::{Buffer, Device, Queue};
use crate::error::Result;

/// An array whose values are still to be computed.
pub(crate) trait Deferred: std::any::Any + wgpu::WasmNotSendSync {
    fn is_deferred(&self) -> bool;
    /// Whether `synchronize` computes it: a reduction, or a formula whose fault no kernel has looked for.
    fn is_owed(&self) -> bool;
    fn compute(&self, queue: &mut Queue) -> Result<()>;
    /// The bytes of its elements.
    fn bytes(&self) -> u64;
    /// Its [share](Buffer::orphan_share) of each buffer that it reads, added up.
    fn orphaned_bytes(&self) -> u64;
}

/// Arrays that were deferred when they were added.
#[derive(Default)]
pub(crate) struct DeferredList(Vec<Weak<dyn Deferred>>);

impl DeferredList {
    pub fn push(&mut self, array: Weak<dyn Deferred>) {
        if self.0.len() == self.0.capacity() {
            self.prune();
            self.0.reserve(self.0.len());
        }
        self.0.push(array);
    }

    /// Those that are still deferred.
    pub fn live(&mut self) -> Vec<Arc<dyn Deferred>> {
        self.prune();
        self.0.iter().filter_map(Weak::upgrade).collect()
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
        self.readers.lock().live()
    }

    /// The memory that its readers would take.
    pub fn bytes_of_readers(&self) -> u64 {
        self.live_readers().iter().map(footprint).fold(0, u64::saturating_add)
    }

    /// Whether to leave it to its readers when its array is overwritten. Small ones are better computed.
    pub fn is_worth_leaving_to_readers(&self) -> bool {
        self.bytes_of_readers() > self.bytes() / 2
    }

    /// Computes its readers, so that it may be changed.
    pub fn compute_readers(&self, queue: &mut Queue) -> Result<()> {
        self.live_readers().iter().try_for_each(|reader| reader.compute(queue))
    }

    /// Notes that an array is in it again.
    pub(super) fn adopt(&self) {
        self.is_orphan.store(false, Ordering::Relaxed);
    }

    /// For an orphan, its bytes divided among all that hold it. Otherwise zero.
    pub fn orphan_share(self: &Arc<Self>) -> u64 {
        if self.is_orphan.load(Ordering::Relaxed) { self.bytes() / Arc::strong_count(self) as u64 } else { 0 }
    }
}

#[derive(Default)]
pub(super) struct Orphans {
    new: Mutex<Vec<Weak<Buffer>>>,
    /// Those whose readers were left deferred by a sweep.
    spared: Mutex<Vec<Weak<Buffer>>>,
    /// What may yet be allocated before the next sweep. A lost update only moves that sweep.
    bytes_until_sweep: AtomicU64,
}

impl Orphans {
    pub fn note_allocation(&self, bytes: u64) {
        let left = self.bytes_until_sweep.load(Ordering::Relaxed);
        self.bytes_until_sweep.store(left.saturating_sub(bytes), Ordering::Relaxed);
    }
}

impl Device {
    /// Notes that the array which was in `buffer` is gone, or has moved. It is called with or without the lock.
    pub(crate) fn orphan(&self, buffer: &Arc<Buffer>) {
        if Arc::strong_count(buffer) > 1 {
            buffer.is_orphan.store(true, Ordering::Relaxed);
            self.0.orphans.new.lock().push(Arc::downgrade(buffer));
        }
    }

    /// Sweeps if enough has been allocated since the last time. A chain of deferred operations allocates nothing, so
    /// its temporaries still fuse.
    pub(super) fn sweep_if_due(&self) {
        if self.0.orphans.bytes_until_sweep.load(Ordering::Relaxed) == 0 {
            self.sweep(true);
        }
    }

    /// Unless it `revisits`, it sweeps only what no sweep has seen, which is cheap enough to do at any time.
    pub(super) fn sweep(&self, revisits: bool) {
        let Orphans { new, spared, bytes_until_sweep } = &self.0.orphans;
        if new.lock().is_empty() && (!revisits || spared.lock().is_empty()) {
            return bytes_until_sweep.store(bytes_until_sweep.load(Ordering::Relaxed).max(1), Ordering::Relaxed);
        }
        let queue = self.lock();
        let readers = self.wasteful_readers(revisits);
        drop(queue);
        for reader in readers {
            // One that fails stays deferred, and fails again for whoever needs it.
            let _ = self.enqueue_without_sweep(|queue| reader.compute(queue));
        }
    }

    /// The readers of orphans that would take much less memory by themselves. Call it with the lock.
    pub(super) fn wasteful_readers(&self, revisits: bool) -> Vec<Arc<dyn Deferred>> {
        let Orphans { new, spared, bytes_until_sweep } = &self.0.orphans;
        let mut swept = if revisits { std::mem::take(&mut *spared.lock()) } else { Vec::new() };
        swept.append(&mut new.lock());
        let mut readers = Vec::new();
        swept.retain(|orphan| {
            let own = orphan.upgrade().map_or_else(Vec::new, |orphan| orphan.live_readers());
            let is_held = !own.is_empty();
            readers.extend(own);
            is_held
        });
        spared.lock().append(&mut swept);
        if revisits {
            // Each visit is paid for by an allocation, so that many readers don't make a loop quadratic.
            bytes_until_sweep.store(1 + readers.len() as u64 * SMALLEST_BUFFER, Ordering::Relaxed);
        }
        readers.retain(|reader| reader.orphaned_bytes() > footprint(reader).saturating_mul(2));
        readers
    }
}
