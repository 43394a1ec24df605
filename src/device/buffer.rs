//! Storage buffers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::{Mutex, MutexGuard};
use smallvec::{SmallVec, smallvec};

use super::Device;
use super::batch::Batcher;
use super::encode::{BoundRange, Command};
use super::gpu::{Gpu, Serialized};
use super::poison::Poison;
use super::pool::{Pool, SMALLEST_BUFFER, size_class};
use super::readers::DeferredList;
use super::status::Dependencies;
use crate::error::{Error, Result, ensure, error};
use crate::layout::ByteSet;

/// Our buffers end on a multiple of this many bytes, so that a kernel may load and store whole vectors.
pub(crate) const BUFFER_PADDING: u64 = 32;

/// The bytes that a kernel may touch in a buffer of ours, whose elements take `bytes`.
pub(crate) fn padded(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(BUFFER_PADDING)
}

/// What ndgpu itself does with a buffer.
pub(super) const NEEDED_USAGES: wgpu::BufferUsages =
    wgpu::BufferUsages::STORAGE.union(wgpu::BufferUsages::COPY_SRC).union(wgpu::BufferUsages::COPY_DST);
/// What a buffer that is handed out allows, so that an application can draw from it. For these, wgpu adds four bytes,
/// after which two arrays whose size is a power of two no longer fit one block of memory.
const DRAWING_USAGES: wgpu::BufferUsages =
    NEEDED_USAGES.union(wgpu::BufferUsages::VERTEX).union(wgpu::BufferUsages::INDEX);

/// wgpu buffers that hold one run of bytes. All but the last have one size.
type Parts = SmallVec<[wgpu::Buffer; 1]>;

/// New wgpu buffers. A browser tells only later whether there was room for them.
struct Created {
    parts: Parts,
    dependencies: Dependencies,
}

pub(super) struct Allocation {
    /// An only part is replaced when it is first handed out.
    parts: Mutex<Serialized<Parts>>,
    pub size: u64,
    part_bytes: u64,
    pub dependencies: Dependencies,
    poison: Mutex<Poison>,
}

impl Allocation {
    fn new(Created { parts, dependencies }: Created, device: &Device) -> Arc<Self> {
        let (size, part_bytes) = (parts.iter().map(wgpu::Buffer::size).sum(), parts[0].size().max(1));
        let parts = Mutex::new(Serialized::new(parts, device.0.gpu.is_gl));
        Arc::new(Self { parts, size, part_bytes, dependencies, poison: Mutex::default() })
    }

    pub fn destroy(&self) {
        self.parts.lock().iter().for_each(wgpu::Buffer::destroy);
    }
}

/// A run of bytes on the device. It may have [seams](super::seams).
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
        let is_it = |known: &Arc<Allocation>| known.parts.lock()[0] == raw;
        let known = device.0.shared_buffers.lock().iter().filter_map(std::sync::Weak::upgrade).find(is_it);
        let buffer = Self::new(
            known.unwrap_or_else(|| {
                Allocation::new(Created { parts: smallvec![raw], dependencies: Dependencies::default() }, device)
            }),
            bytes,
            None,
        );
        buffer.list_as_shared(device);
        Ok(buffer)
    }

    /// So that all arrays over one wgpu buffer share its poison.
    fn list_as_shared(&self, device: &Device) {
        let mut listed = device.0.shared_buffers.lock();
        listed.retain(|known| known.strong_count() > 0 && known.as_ptr() != Arc::as_ptr(&self.raw));
        listed.push(Arc::downgrade(&self.raw));
    }

    pub(super) fn part(&self, number: usize) -> wgpu::Buffer {
        self.raw.parts.lock()[number].clone()
    }

    pub(super) fn part_bytes(&self) -> u64 {
        self.raw.part_bytes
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
        if self.has_padding() { padded(self.bytes) } else { self.bytes }
    }

    /// An application may wrap one wgpu buffer twice.
    pub fn is_same_memory(&self, other: &Buffer) -> bool {
        Arc::ptr_eq(&self.raw, &other.raw)
    }

    pub fn is_shared(&self) -> bool {
        self.shared.load(Ordering::Relaxed)
    }

    /// Whether a replay may read or write it, so that its array must not move to another buffer.
    pub(super) fn is_pinned(&self) -> bool {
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
    pub(super) fn creation(&self) -> &Dependencies {
        &self.raw.dependencies
    }

    /// All that the contents of these bytes depend on.
    pub(super) fn dependencies_of(&self, bytes: &ByteSet) -> Dependencies {
        let mut dependencies = self.creation().clone();
        self.poison().inherit(bytes, &mut dependencies);
        dependencies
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
    /// Refuses what the device could not hold even if it were empty.
    pub(crate) fn ensure_fits(&self, bytes: u64) -> Result<()> {
        if bytes <= self.limits().max_memory { Ok(()) } else { Err(self.no_room(bytes)) }
    }

    /// The bytes that arrays may yet take, unless other programs have them.
    pub(crate) fn free_memory(&self) -> u64 {
        self.limits().max_memory.saturating_sub(self.0.pool.totals().in_use)
    }

    pub(super) fn no_room(&self, bytes: u64) -> Error {
        error!(
            OutOfMemory,
            "the device has no room for {bytes} more bytes, with {} in use",
            self.0.pool.totals().in_use
        )
    }
}

impl Buffer {
    /// A buffer with arbitrary contents.
    pub(super) fn allocate(device: &Device, batcher: &mut Batcher, bytes: u64) -> Result<Arc<Buffer>> {
        device.ensure_fits(bytes)?;
        let (pool, most) = (&device.0.pool, device.limits().max_buffer_size);
        // Rounding up one of the largest would waste much, and few of them are pooled.
        let size = if bytes <= most { size_class(bytes).min(most) } else { bytes.next_multiple_of(SMALLEST_BUFFER) };
        let raw = match pool.reuse(size) {
            Some(raw) => raw,
            // A driver may promise memory that isn't there, and the system then ends the process that uses it.
            None if bytes > device.free_memory() => return Err(device.no_room(bytes)),
            None => {
                if size + pool.totals().pooled > device.free_memory() {
                    batcher.free_unused(device)?;
                }
                pool.adopt(Allocation::new(create_storage(device, batcher, size, NEEDED_USAGES)?, device))
            }
        };
        *raw.poison.lock() = Poison::default();
        device.0.orphans.note_allocation(size);
        Ok(Arc::new(Buffer::new(raw, bytes, Some(pool.clone()))))
    }

    /// Hands a wgpu buffer out, unless these of its bytes are known to be bad. It will never be reused.
    pub(super) fn share(&self, device: &Device, batcher: &mut Batcher, bytes: &ByteSet) -> Result<wgpu::Buffer> {
        let (own, most) = (self.bytes, device.limits().max_buffer_size);
        ensure!(
            !self.has_seams(),
            Limit,
            "its {own} bytes lie in several buffers, since one holds {most}; share a copy of a part"
        );
        // A refusal matters only if it poisoned this buffer.
        let _ = batcher.submit(device);
        device.reporting(self.dependencies_of(bytes).report())?;
        if !self.is_shared() {
            let Created { parts: drawable, dependencies: creation } =
                create_storage(device, batcher, self.raw.size, DRAWING_USAGES)?;
            batcher.reserve_staging(device, false)?;
            let [from, to] =
                [self.part(0), drawable[0].clone()].map(|buffer| BoundRange { buffer, bytes: 0..self.padded_bytes() });
            batcher.batch.commands.push(Command::Copy { from, to });
            self.poison().mark(&ByteSet::all(), &creation);
            batcher.note_copy(self);
            let drawable = Serialized::new(drawable, device.0.gpu.is_gl);
            let left = std::mem::replace(&mut *self.raw.parts.lock(), drawable);
            self.shared.store(true, Ordering::Relaxed);
            self.list_as_shared(device);
            device.0.gpu.expose();
            device.reporting(batcher.submit(device))?;
            // A browser would free it only when it collects garbage.
            if cfg!(target_family = "wasm") {
                left[0].destroy();
            }
        }
        Ok(self.part(0))
    }
}

/// Parts are a power of two in size, so that the seams of many arrays fall between the pieces of their launches.
fn create_parts(device: &Device, size: u64, create: impl Fn(u64) -> Result<wgpu::Buffer>) -> Result<Parts> {
    let most = device.limits().max_buffer_size;
    let part = if size <= most { size } else { 1 << most.ilog2() };
    (0..size.div_ceil(part)).map(|number| create(part.min(size - number * part))).collect()
}

#[cfg(target_family = "wasm")]
fn create_storage(device: &Device, _: &mut Batcher, size: u64, usages: wgpu::BufferUsages) -> Result<Created> {
    let (gpu, created): (&Gpu, _) = (&device.0.gpu, super::status::Status::default());
    Ok(Created {
        parts: gpu.tracked(&created, || create_parts(device, size, |size| gpu.create_buffer(size, usages)))??,
        dependencies: Dependencies::from(&created),
    })
}

#[cfg(not(target_family = "wasm"))]
fn create_storage(device: &Device, batcher: &mut Batcher, size: u64, usages: wgpu::BufferUsages) -> Result<Created> {
    const MARK: [u8; 4] = *b"ndgp";
    let create = |gpu: &Gpu, size: u64| {
        let buffer = gpu.create_buffer(size, usages)?;
        // On GL, wgpu misses a failed allocation, which would then read as zeros.
        if gpu.is_gl {
            let read = gpu.read_now(&buffer, size - 4, |_| gpu.queue.write_buffer(&buffer, size - 4, &MARK))?;
            if read != MARK {
                return Err(super::gpu::out_of_memory());
            }
        }
        Ok(buffer)
    };
    let parts = batcher.with_room(device, size, |gpu| create_parts(device, size, |size| create(gpu, size)))?;
    Ok(Created { parts, dependencies: Dependencies::default() })
}
