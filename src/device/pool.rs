//! The pool that storage buffers return to.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::buffer::Allocation;
use super::{DeviceInfo, DeviceKind};

/// Every size class is a multiple of this many bytes.
pub(super) const SMALLEST_BUFFER: u64 = 256;
/// wgpu visits every live buffer whenever one is dropped. A program can hold very many up to this size, so the pool
/// takes any number of those back, and freeing them stays linear.
const SMALL_BYTES: u64 = 64 << 10;
const MAX_LARGE_BUFFERS: usize = 512;

/// Rounds up by at most a sixteenth.
pub(super) fn size_class(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 32).max(SMALLEST_BUFFER))
}

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub created: u64,
    pub in_use: u64,
    pub pooled: u64,
    pub peak: u64,
}

impl Totals {
    fn take(&mut self, bytes: u64) {
        self.in_use += bytes;
        self.peak = self.peak.max(self.in_use);
    }
}

/// Oldest first.
type Shelf = VecDeque<Arc<Allocation>>;

struct State {
    /// One for each size of small buffer, and a last one for all large ones.
    shelves: Vec<Shelf>,
    /// In a browser, those to destroy once no recorded command can name them.
    evicted: Vec<Arc<Allocation>>,
    totals: Totals,
}

const LARGE_SHELF: usize = (SMALL_BYTES / SMALLEST_BUFFER) as usize;

fn shelf_for(size: u64) -> usize {
    ((size - 1) / SMALLEST_BUFFER).min(LARGE_SHELF as u64) as usize
}

/// Whole buffers, kept by size class. The queue runs in order, so one can be reused while work on it is in flight.
pub(super) struct Pool {
    state: Mutex<State>,
    max_bytes: u64,
}

impl Pool {
    pub fn new(info: &DeviceInfo, max_buffer_size: u64) -> Self {
        // Where the memory is unknown, the largest buffer hints at it: on Metal that is about half.
        let memory = info.memory.unwrap_or(max_buffer_size.max(1 << 30));
        // An integrated GPU's memory is also the host's.
        let max_bytes = memory / if info.kind == DeviceKind::Integrated { 8 } else { 4 };
        let shelves = (0..=LARGE_SHELF).map(|_| Shelf::new()).collect();
        let state = Mutex::new(State { shelves, evicted: Vec::new(), totals: Totals::default() });
        Self { state, max_bytes }
    }

    pub fn totals(&self) -> Totals {
        self.state.lock().totals
    }

    pub fn reuse(&self, size: u64) -> Option<Arc<Allocation>> {
        let State { shelves, totals, .. } = &mut *self.state.lock();
        let shelf = &mut shelves[shelf_for(size)];
        let newest = shelf.iter().rposition(|raw| raw.size == size && raw.dependencies.failure().is_none())?;
        totals.pooled -= size;
        totals.take(size);
        shelf.remove(newest)
    }

    pub fn adopt(&self, raw: Arc<Allocation>) -> Arc<Allocation> {
        let totals = &mut self.state.lock().totals;
        totals.created += 1;
        totals.take(raw.size);
        raw
    }

    pub fn release(&self, raw: Arc<Allocation>, reusable: bool) {
        let mut state = self.state.lock();
        state.totals.in_use -= raw.size;
        if reusable && raw.size <= self.max_bytes {
            state.totals.pooled += raw.size;
            state.shelves[shelf_for(raw.size)].push_back(raw);
        } else if reusable && cfg!(target_family = "wasm") {
            state.evicted.push(raw);
        }
        drop(state);
        self.trim(self.max_bytes);
    }

    /// Evicts buffers, the large ones first, until it holds at most this many bytes.
    pub fn trim(&self, max_bytes: u64) {
        // Declared before the lock is taken, so that the buffers are dropped after it is released.
        let mut evicted = Vec::new();
        let state = &mut *self.state.lock();
        while (state.totals.pooled > max_bytes || state.shelves[LARGE_SHELF].len() > MAX_LARGE_BUFFERS)
            && let Some(oldest) = state.shelves.iter_mut().rev().find_map(Shelf::pop_front)
        {
            state.totals.pooled -= oldest.size;
            evicted.push(oldest);
        }
        if cfg!(target_family = "wasm") {
            state.evicted.append(&mut evicted);
        }
    }

    /// A browser would free a dropped buffer only when it collects garbage. All work must have been submitted.
    pub fn destroy_evicted(&self) {
        if cfg!(target_family = "wasm") {
            self.state.lock().evicted.drain(..).for_each(|raw| raw.destroy());
        }
    }
}
