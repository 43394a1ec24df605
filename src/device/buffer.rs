//! Storage buffers, and the pool that they return to.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::gpu::{Gpu, Serialized};
use super::verdict::{Doubts, Verdict};
use super::{Device, Recorder};
use crate::error::{Error, ErrorKind, Result, ensure};

/// Our buffers end on a multiple of this many bytes, so that a kernel may load and store whole vectors.
pub(crate) const BUFFER_PADDING: u64 = 32;

/// What ndgpu itself does with a buffer.
const NEEDED_USAGES: wgpu::BufferUsages =
    wgpu::BufferUsages::STORAGE.union(wgpu::BufferUsages::COPY_SRC).union(wgpu::BufferUsages::COPY_DST);
/// What our own buffers allow, so that an application can draw from them.
const STORAGE_USAGES: wgpu::BufferUsages =
    NEEDED_USAGES.union(wgpu::BufferUsages::VERTEX).union(wgpu::BufferUsages::INDEX);

struct Allocation {
    buffer: Serialized<wgpu::Buffer>,
    /// A browser tells only later whether there was room for it.
    doubts: Doubts,
}

impl std::ops::Deref for Allocation {
    type Target = wgpu::Buffer;

    fn deref(&self) -> &wgpu::Buffer {
        &self.buffer
    }
}

type Raw = Arc<Allocation>;

pub(crate) struct Buffer {
    raw: Raw,
    /// The bytes that hold elements.
    bytes: u64,
    /// `None` for an application's buffer.
    pool: Option<Arc<Pool>>,
    /// Whether code outside ndgpu may use it at any time.
    shared: AtomicBool,
    /// How many tapes use it.
    pins: AtomicUsize,
    pub(super) doubts: Mutex<Doubts>,
}

impl Buffer {
    /// Wraps an application's buffer.
    pub fn foreign(device: &Device, raw: wgpu::Buffer) -> Result<Self> {
        ensure!(
            raw.usage().contains(NEEDED_USAGES),
            Value,
            "the buffer needs the usages {NEEDED_USAGES:?}, but has {:?}",
            raw.usage()
        );
        let bytes = raw.size();
        ensure!(bytes.is_multiple_of(4), Value, "the buffer's size, {bytes} bytes, is not a multiple of 4");
        let raw = Arc::new(Allocation { buffer: Serialized::new(raw, device.0.gpu.is_gl), doubts: Doubts::default() });
        Ok(Self { raw, bytes, pool: None, shared: true.into(), pins: 0.into(), doubts: Mutex::default() })
    }

    pub(super) fn raw(&self) -> &wgpu::Buffer {
        &self.raw
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Whether the bytes after the elements are ours to overwrite.
    pub fn has_padding(&self) -> bool {
        self.pool.is_some()
    }

    /// The bytes that a kernel may touch: the elements, and any padding of ours.
    pub fn padded_bytes(&self) -> u64 {
        if self.has_padding() { self.bytes.max(1).next_multiple_of(BUFFER_PADDING) } else { self.bytes }
    }

    /// An application may wrap one wgpu buffer twice.
    pub fn is_same_memory(&self, other: &Buffer) -> bool {
        std::ptr::eq(self, other) || (self.is_shared() && self.raw() == other.raw())
    }

    pub fn is_shared(&self) -> bool {
        self.shared.load(Ordering::Relaxed)
    }

    /// Hands the wgpu buffer out, unless its contents are known to be bad. It will never be reused.
    pub fn share(&self) -> Result<wgpu::Buffer> {
        self.doubts.lock().failure().map_or(Ok(()), Err)?;
        self.shared.store(true, Ordering::Relaxed);
        Ok(self.raw().clone())
    }

    /// Whether a replay may read or write it, so that its array must not move to another buffer.
    pub fn is_pinned(&self) -> bool {
        cfg!(not(target_family = "wasm")) && self.pins.load(Ordering::Relaxed) > 0
    }

    pub(super) fn pin(&self) {
        self.pins.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn unpin(&self) {
        self.pins.fetch_sub(1, Ordering::Relaxed);
    }

    pub(super) fn poison(&self, cause: &Error) {
        let verdict = Verdict::default();
        verdict.settle(Err(cause.clone()));
        self.doubts.lock().extend(&Doubts::from(&verdict));
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(pool) = &self.pool {
            pool.release(self.raw.clone(), !self.is_shared());
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub created: u64,
    pub in_use: u64,
    pub pooled: u64,
    pub peak: u64,
}

impl Usage {
    fn take(&mut self, bytes: u64) {
        self.in_use += bytes;
        self.peak = self.peak.max(self.in_use);
    }
}

#[derive(Default)]
struct PoolState {
    /// Oldest first.
    free: VecDeque<Raw>,
    /// In a browser, those to destroy once no recorded command can name them.
    evicted: Vec<Raw>,
    usage: Usage,
}

/// Whole buffers, kept by size class. The queue runs in order, so one can be reused while work on it is in flight.
pub(super) struct Pool {
    state: Mutex<PoolState>,
    max_bytes: u64,
    is_gl: bool,
}

impl Pool {
    const MAX_BUFFERS: usize = 512;

    pub fn new(max_buffer_size: u64, is_gl: bool) -> Self {
        Self { state: Mutex::default(), max_bytes: (max_buffer_size / 2).clamp(256 << 20, 4 << 30), is_gl }
    }

    pub fn usage(&self) -> Usage {
        self.state.lock().usage
    }

    fn reuse(&self, size: u64) -> Option<Raw> {
        let mut state = self.state.lock();
        let newest = state.free.iter().rposition(|raw| raw.size() == size && raw.doubts.failure().is_none())?;
        state.usage.pooled -= size;
        state.usage.take(size);
        state.free.remove(newest)
    }

    fn adopt(&self, (raw, doubts): (wgpu::Buffer, Doubts)) -> Raw {
        let usage = &mut self.state.lock().usage;
        usage.created += 1;
        usage.take(raw.size());
        Arc::new(Allocation { buffer: Serialized::new(raw, self.is_gl), doubts })
    }

    fn release(&self, raw: Raw, reusable: bool) {
        let mut state = self.state.lock();
        state.usage.in_use -= raw.size();
        if reusable && raw.size() <= self.max_bytes {
            state.usage.pooled += raw.size();
            state.free.push_back(raw);
        } else if reusable && cfg!(target_family = "wasm") {
            state.evicted.push(raw);
        }
        drop(state);
        self.trim(self.max_bytes);
    }

    fn trim(&self, max_bytes: u64) {
        // Declared before the lock is taken, so that the buffers are dropped after it is released.
        let mut evicted = Vec::new();
        let mut state = self.state.lock();
        while (state.usage.pooled > max_bytes || state.free.len() > Self::MAX_BUFFERS)
            && let Some(oldest) = state.free.pop_front()
        {
            state.usage.pooled -= oldest.size();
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

/// Rounds up by at most a sixteenth.
fn size_class(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 32).max(256))
}

impl Device {
    pub(crate) fn ensure_fits(&self, bytes: u64) -> Result<()> {
        let limit = self.limits().max_buffer_size;
        ensure!(bytes <= limit, Limit, "an array of {bytes} bytes exceeds the device's buffer limit of {limit} bytes");
        Ok(())
    }
}

impl Recorder<'_> {
    /// A buffer with arbitrary contents.
    pub fn allocate(&mut self, bytes: u64) -> Result<Arc<Buffer>> {
        let device = self.device();
        device.ensure_fits(bytes)?;
        if let Some(spare) = self.spare_taped_buffer(bytes) {
            return Ok(spare);
        }
        let (pool, size) = (&device.0.pool, size_class(bytes).min(device.limits().max_buffer_size));
        let raw = match pool.reuse(size) {
            Some(raw) => raw,
            None => pool.adopt(self.create_storage(size)?),
        };
        let (pool, doubts) = (Some(pool.clone()), Mutex::new(raw.doubts.clone()));
        let buffer = Arc::new(Buffer { raw, bytes, pool, shared: false.into(), pins: 0.into(), doubts });
        self.tape_allocation(&buffer);
        Ok(buffer)
    }

    /// Ends any poison in a buffer of which all that will be read is about to be written.
    pub fn heal(&mut self, buffer: &Arc<Buffer>) {
        *buffer.doubts.lock() = buffer.raw.doubts.clone();
        self.tape_healing(buffer);
    }

    /// Runs `overwrite`, which replaces every element of `buffer` and so ends any poison, unless it fails.
    pub fn healing(&mut self, buffer: &Arc<Buffer>, overwrite: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let old = buffer.doubts.lock().clone();
        self.heal(buffer);
        overwrite(self).inspect_err(|_| buffer.doubts.lock().extend(&old))
    }

    #[cfg(target_family = "wasm")]
    fn create_storage(&mut self, size: u64) -> Result<(wgpu::Buffer, Doubts)> {
        let (gpu, created) = (&self.device().0.gpu, Verdict::default());
        Ok((gpu.judged(&created, || gpu.create_buffer(size, STORAGE_USAGES))??, Doubts::from(&created)))
    }

    #[cfg(not(target_family = "wasm"))]
    fn create_storage(&mut self, size: u64) -> Result<(wgpu::Buffer, Doubts)> {
        const MARK: [u8; 4] = *b"ndgp";
        let create = |gpu: &Gpu| {
            let buffer = gpu.create_buffer(size, STORAGE_USAGES)?;
            // On GL, wgpu misses a failed allocation, which would then read as zeros.
            if gpu.is_gl {
                let read = gpu.read_now((&buffer, size - 4), |_| gpu.queue.write_buffer(&buffer, size - 4, &MARK))?;
                if read != MARK {
                    return Err(super::gpu::out_of_memory());
                }
            }
            Ok(buffer)
        };
        Ok((self.with_room(size, create)?, Doubts::default()))
    }

    /// Creates a buffer of `size` bytes. If memory is short, it frees all that can be freed and tries again.
    pub(super) fn with_room<T>(&mut self, size: u64, create: impl Fn(&Gpu) -> Result<T>) -> Result<T> {
        let shared = &self.device().0;
        let is_short = |created: &Result<T>| created.as_ref().is_err_and(|e| e.kind() == ErrorKind::OutOfMemory);
        let mut created = create(&shared.gpu);
        if is_short(&created) {
            shared.pool.trim(0);
            self.submit()?;
            shared.gpu.wait(None)?;
            shared.staging.clear();
            shared.gpu.poll()?;
            created = create(&shared.gpu);
        }
        let in_use = || shared.pool.usage().in_use;
        ensure!(
            !is_short(&created),
            OutOfMemory,
            "the device has no room for {size} more bytes, with {} in use",
            in_use()
        );
        created
    }
}
