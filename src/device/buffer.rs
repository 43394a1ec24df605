//! Storage buffers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::{Mutex, MutexGuard};

use super::encode::{BoundRange, Command};
use super::gpu::{Gpu, Serialized};
use super::poison::Poison;
use super::pool::{Pool, size_class};
use super::readers::DeferredList;
use super::verdict::Doubts;
use super::{Device, Recorder};
use crate::error::{ErrorKind, Result, ensure};
use crate::layout::ByteSet;

/// Our buffers end on a multiple of this many bytes, so that a kernel may load and store whole vectors.
pub(crate) const BUFFER_PADDING: u64 = 32;

/// What ndgpu itself does with a buffer.
const NEEDED_USAGES: wgpu::BufferUsages =
    wgpu::BufferUsages::STORAGE.union(wgpu::BufferUsages::COPY_SRC).union(wgpu::BufferUsages::COPY_DST);
/// What a buffer that is handed out allows, so that an application can draw from it. For these, wgpu adds four bytes,
/// after which two arrays whose size is a power of two no longer fit one block of memory.
const DRAWING_USAGES: wgpu::BufferUsages =
    NEEDED_USAGES.union(wgpu::BufferUsages::VERTEX).union(wgpu::BufferUsages::INDEX);

pub(super) struct Allocation {
    /// It is replaced when it is first handed out.
    buffer: Mutex<Serialized<wgpu::Buffer>>,
    pub size: u64,
    /// A browser tells only later whether there was room for it.
    pub doubts: Doubts,
    poison: Mutex<Poison>,
}

impl Allocation {
    fn new((buffer, doubts): (wgpu::Buffer, Doubts), device: &Device) -> Arc<Self> {
        let (size, buffer) = (buffer.size(), Mutex::new(Serialized::new(buffer, device.0.gpu.is_gl)));
        Arc::new(Self { buffer, size, doubts, poison: Mutex::default() })
    }

    pub fn raw(&self) -> wgpu::Buffer {
        self.buffer.lock().clone()
    }
}

pub(crate) struct Buffer {
    raw: Arc<Allocation>,
    /// The bytes that hold elements.
    bytes: u64,
    /// `None` for an application's buffer.
    pool: Option<Arc<Pool>>,
    /// Whether code outside ndgpu may use it at any time.
    shared: AtomicBool,
    /// How many tapes use it.
    pins: AtomicUsize,
    pub(super) readers: Mutex<DeferredList>,
    /// Whether no array is left in it.
    pub(super) is_orphan: AtomicBool,
}

impl Buffer {
    fn new(raw: Arc<Allocation>, bytes: u64, pool: Option<Arc<Pool>>) -> Self {
        let shared = pool.is_none().into();
        Self { raw, bytes, pool, shared, pins: 0.into(), readers: Mutex::default(), is_orphan: false.into() }
    }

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
        let known = device.0.shared_buffers.lock().iter().filter_map(std::sync::Weak::upgrade).find(|k| k.raw() == raw);
        let buffer = Self::new(known.unwrap_or_else(|| Allocation::new((raw, Doubts::default()), device)), bytes, None);
        buffer.list_as_shared(device);
        Ok(buffer)
    }

    /// So that all arrays over one wgpu buffer share its poison.
    fn list_as_shared(&self, device: &Device) {
        let mut listed = device.0.shared_buffers.lock();
        listed.retain(|known| known.strong_count() > 0 && known.as_ptr() != Arc::as_ptr(&self.raw));
        listed.push(Arc::downgrade(&self.raw));
    }

    pub(super) fn raw(&self) -> wgpu::Buffer {
        self.raw.raw()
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
        Arc::ptr_eq(&self.raw, &other.raw)
    }

    pub fn is_shared(&self) -> bool {
        self.shared.load(Ordering::Relaxed)
    }

    /// Whether a replay may read or write it, so that its array must not move to another buffer.
    pub fn is_pinned(&self) -> bool {
        self.pins.load(Ordering::Relaxed) > 0
    }

    pub(super) fn pin(&self) {
        self.pins.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn unpin(&self) {
        self.pins.fetch_sub(1, Ordering::Relaxed);
    }

    pub(super) fn poison(&self) -> MutexGuard<'_, Poison> {
        self.raw.poison.lock()
    }

    /// Whether it exists at all.
    pub(super) fn creation(&self) -> &Doubts {
        &self.raw.doubts
    }

    /// All that the contents of these bytes depend on.
    pub(super) fn doubts_about(&self, bytes: &ByteSet) -> Doubts {
        let mut doubts = self.creation().clone();
        self.poison().inherit(bytes, &mut doubts);
        doubts
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(pool) = &self.pool {
            pool.release(self.raw.clone(), !self.is_shared());
        }
    }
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
            spare.is_orphan.store(false, Ordering::Relaxed);
            return Ok(spare);
        }
        let (pool, size) = (&device.0.pool, size_class(bytes).min(device.limits().max_buffer_size));
        let raw = match pool.reuse(size) {
            Some(raw) => raw,
            None => pool.adopt(Allocation::new(self.create_storage(size, NEEDED_USAGES)?, device)),
        };
        *raw.poison.lock() = Poison::default();
        self.engine.bytes_until_sweep = self.engine.bytes_until_sweep.saturating_sub(size);
        let buffer = Arc::new(Buffer::new(raw, bytes, Some(pool.clone())));
        self.tape_allocation(&buffer);
        Ok(buffer)
    }

    /// Hands a wgpu buffer out, unless these of its bytes are known to be bad. It will never be reused.
    pub fn share(&mut self, buffer: &Buffer, bytes: &ByteSet) -> Result<wgpu::Buffer> {
        let device = self.device();
        // A refusal matters only if it poisoned this buffer.
        let _ = self.submit();
        device.reporting(buffer.doubts_about(bytes).report())?;
        if !buffer.is_shared() {
            let (drawable, creation) = self.create_storage(buffer.raw.size, DRAWING_USAGES)?;
            self.reserve_staging(false)?;
            let to = BoundRange { buffer: drawable.clone(), bytes: 0..buffer.padded_bytes() };
            self.engine.batch.commands.push(Command::Copy { from: buffer.raw(), to });
            buffer.poison().mark(&ByteSet::all(), &creation);
            self.note_copy(buffer);
            let drawable = Serialized::new(drawable, device.0.gpu.is_gl);
            let left = std::mem::replace(&mut *buffer.raw.buffer.lock(), drawable);
            buffer.shared.store(true, Ordering::Relaxed);
            buffer.list_as_shared(device);
            device.0.gpu.expose();
            device.reporting(self.submit())?;
            // A browser would free it only when it collects garbage.
            if cfg!(target_family = "wasm") {
                left.destroy();
            }
        }
        Ok(buffer.raw())
    }

    /// Frees the buffers that wait to be used again.
    pub(super) fn free_unused(&mut self) -> Result<()> {
        let shared = &self.device().0;
        self.sweep();
        shared.pool.trim(0);
        // A refusal has poisoned its own outputs.
        let _ = self.submit();
        if cfg!(not(target_family = "wasm")) {
            shared.gpu.wait(None)?;
        }
        shared.staging.clear();
        shared.gpu.poll()
    }

    /// Ends any poison in a buffer of which all that will be read is about to be written.
    pub fn heal(&mut self, buffer: &Arc<Buffer>) {
        *buffer.poison() = Poison::default();
        self.tape_healing(buffer, &ByteSet::all());
    }

    /// Runs `overwrite`, which replaces all of `bytes` and so ends their poison, unless it fails.
    pub fn healing(
        &mut self,
        (buffer, bytes): (&Arc<Buffer>, &ByteSet),
        overwrite: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let before = buffer.poison().heal(bytes);
        self.tape_healing(buffer, bytes);
        overwrite(self).inspect_err(|_| buffer.poison().merge(before))
    }

    #[cfg(target_family = "wasm")]
    fn create_storage(&mut self, size: u64, usages: wgpu::BufferUsages) -> Result<(wgpu::Buffer, Doubts)> {
        let (gpu, created) = (&self.device().0.gpu, super::verdict::Verdict::default());
        Ok((gpu.judged(&created, || gpu.create_buffer(size, usages))??, Doubts::from(&created)))
    }

    #[cfg(not(target_family = "wasm"))]
    fn create_storage(&mut self, size: u64, usages: wgpu::BufferUsages) -> Result<(wgpu::Buffer, Doubts)> {
        const MARK: [u8; 4] = *b"ndgp";
        let create = |gpu: &Gpu| {
            let buffer = gpu.create_buffer(size, usages)?;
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
            self.free_unused()?;
            created = create(&shared.gpu);
        }
        let in_use = || shared.pool.totals().in_use;
        ensure!(
            !is_short(&created),
            OutOfMemory,
            "the device has no room for {size} more bytes, with {} in use",
            in_use()
        );
        created
    }
}
