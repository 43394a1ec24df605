//! Storage buffers, and the pool that they return to.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::gpu::Serialized;
use super::verdict::Doubts;
use super::{Device, Recorder};
use crate::error::{Result, ensure};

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
        Ok(Self { raw, bytes, pool: None, shared: true.into(), doubts: Mutex::default() })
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

    /// Runs `overwrite`, which replaces every element and so ends any poison, unless it fails.
    pub fn healing(&self, overwrite: impl FnOnce() -> Result<()>) -> Result<()> {
        let old = std::mem::replace(&mut *self.doubts.lock(), self.raw.doubts.clone());
        overwrite().inspect_err(|_| self.doubts.lock().extend(&old))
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
        state.usage.in_use += size;
        state.free.remove(newest)
    }

    fn adopt(&self, (raw, doubts): (wgpu::Buffer, Doubts)) -> Raw {
        let usage = &mut self.state.lock().usage;
        usage.created += 1;
        usage.in_use += raw.size();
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
        let (pool, size) = (&device.0.pool, size_class(bytes).min(device.limits().max_buffer_size));
        let raw = match pool.reuse(size) {
            Some(raw) => raw,
            None => pool.adopt(self.create_storage(size)?),
        };
        let doubts = Mutex::new(raw.doubts.clone());
        Ok(Arc::new(Buffer { raw, bytes, pool: Some(pool.clone()), shared: false.into(), doubts }))
    }

    #[cfg(target_family = "wasm")]
    fn create_storage(&mut self, size: u64) -> Result<(wgpu::Buffer, Doubts)> {
        let (gpu, created) = (&self.device().0.gpu, super::verdict::Verdict::default());
        Ok((gpu.judged(&created, || gpu.create_buffer(size, STORAGE_USAGES))??, Doubts::from(&created)))
    }

    #[cfg(not(target_family = "wasm"))]
    fn create_storage(&mut self, size: u64) -> Result<(wgpu::Buffer, Doubts)> {
        use crate::error::{ErrorKind, error};
        let shared = &self.device().0;
        let created = match shared.gpu.create_buffer(size, STORAGE_USAGES) {
            Err(cause) if cause.kind() == ErrorKind::OutOfMemory => {
                shared.pool.trim(0);
                self.submit()?;
                shared.gpu.wait(None)?;
                shared.gpu.create_buffer(size, STORAGE_USAGES).map_err(|cause| match cause.kind() {
                    ErrorKind::OutOfMemory => {
                        let in_use = shared.pool.usage().in_use;
                        error!(OutOfMemory, "the device has no room for {size} more bytes, with {in_use} in use")
                    }
                    _ => cause,
                })
            }
            created => created,
        };
        Ok((created?, Doubts::default()))
    }
}
