//! Devices. This folder alone calls wgpu.

mod adapter;
#[cfg(windows)]
mod aliases;
mod batch;
mod buffer;
mod capture;
mod choices;
mod choose;
mod compiler;
mod constants;
#[cfg(test)]
mod correction_tests;
mod encode;
mod gpu;
mod history;
mod import;
mod interrupt;
mod memory;
#[cfg(not(target_family = "wasm"))]
mod mistake;
mod options;
mod pace;
mod poison;
mod pool;
mod precautions;
mod process;
mod profile;
mod queue;
mod readers;
mod receipt;
mod seams;
mod shader;
mod status;
mod stopwatch;
mod tape;
mod transfer;
mod tuning_file;
mod unreported;
#[cfg(target_family = "wasm")]
mod web;

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

pub use adapter::{Backend, DeviceInfo, DeviceKind, devices};
pub(crate) use batch::{Binding, Dispatch};
pub(crate) use buffer::{BUFFER_PADDING, Buffer, padded};
pub use capture::{GeneratedShader, capture_shaders};
pub use choices::{TunedWork, TuningChoices, TuningParameter};
pub(crate) use compiler::{Key, Pipeline};
pub(crate) use import::Import;
pub use interrupt::Interrupt;
pub(crate) use interrupt::ensure_not_interrupted;
pub use options::DeviceOptions;
pub(crate) use poison::{Touch, Usage};
#[cfg(not(target_family = "wasm"))]
pub(crate) use pollster::block_on;
pub use process::{ensure_not_forked, is_forked};
pub use profile::{Limits, Profile};
pub(crate) use profile::{Tile, Tuning};
pub(crate) use queue::{ClearedPoison, Queue};
pub(crate) use readers::Deferred;
pub(crate) use shader::{Shader, UserSource};
pub use stopwatch::{KernelTime, Timings};
pub(crate) use tape::{Tape, TapeId};
pub(crate) use transfer::{CHUNK_BYTES, Download};
#[cfg(target_family = "wasm")]
pub(crate) use web::block_on;

use crate::error::{Result, ensure};
use gpu::{Gpu, Serialized};
use queue::Engine;

/// A GPU, or a software adapter, that holds arrays and runs work on them.
///
/// Cloning is cheap, and clones are equal. Work is queued in program order, from any thread.
///
/// ```
/// use ndgpu::{DType, ErrorKind};
///
/// let device = ndgpu::default_device()?;
/// println!("{}", device.info());
///
/// let x = device.ones(&[1000], DType::F32)? * 3;
/// x.eval()?; // Queues the work.
/// device.synchronize()?; // Waits for it.
/// assert!(device.stats().bytes_in_use >= 4000);
///
/// assert_eq!(device.array(&[1.0, 2.0, 3.0], &[2, 2]).unwrap_err().kind(), ErrorKind::Shape);
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// - [`Shape`](crate::ErrorKind::Shape) if the data for a new array doesn't have its shape's size.
/// - [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if there is no room for an array. The device goes on working.
///
/// - [`DeviceLost`](crate::ErrorKind::DeviceLost) once the driver has given the device up. Its arrays are gone, so open
///   another.
///
/// [`synchronize`](Self::synchronize) also returns the first failure on the device that no read has reported.
#[derive(Clone)]
pub struct Device(Arc<Serialized<Shared>>);

struct Shared {
    gpu: Gpu,
    info: DeviceInfo,
    profile: Profile,
    limits: Limits,
    tuning: Tuning,
    choices: TuningChoices,
    keeps_subnormals: std::sync::OnceLock<bool>,
    native_wide: bool,
    subgroups: bool,
    /// `None` leaves it to the policy.
    fusion: Option<bool>,
    /// Whether trusted shaders keep wgpu's checks too.
    checks_all: bool,
    small_size: usize,
    engine: Mutex<Engine>,
    pipelines: compiler::Cache,
    constants: constants::Constants,
    pool: Arc<pool::Pool>,
    /// Buffers that only deferred arrays may still hold.
    orphans: readers::Orphans,
    /// Buffers that the application knows.
    shared_buffers: Mutex<Vec<Weak<buffer::Allocation>>>,
    unreported: Mutex<unreported::Unreported>,
    staging: Arc<transfer::Staging>,
    counters: Counters,
}

#[derive(Default)]
struct Counters {
    shaders: AtomicU64,
    dispatches: AtomicU64,
    submissions: AtomicU64,
}

/// What a device has done since it was opened, and the memory that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Shaders compiled.
    pub shaders_compiled: u64,
    /// Dispatches recorded. A kernel is one, unless it had to be split.
    pub dispatches: u64,
    /// Batches sent to the queue.
    pub submissions: u64,
    /// Storage buffers made because the pool had none to reuse.
    pub buffers_created: u64,
    /// Bytes of storage that arrays hold.
    pub bytes_in_use: u64,
    /// Bytes of storage kept for reuse.
    pub bytes_pooled: u64,
    /// The most that `bytes_in_use` has been.
    pub peak_bytes_in_use: u64,
}

impl Stats {
    /// Each field, with its name.
    pub fn by_name(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        [
            ("shaders_compiled", self.shaders_compiled),
            ("dispatches", self.dispatches),
            ("submissions", self.submissions),
            ("buffers_created", self.buffers_created),
            ("bytes_in_use", self.bytes_in_use),
            ("bytes_pooled", self.bytes_pooled),
            ("peak_bytes_in_use", self.peak_bytes_in_use),
        ]
        .into_iter()
    }
}

/// The device that `NDGPU_BACKEND` and `NDGPU_DEVICE` choose, or else the best one. The first call opens it, and so
/// does the first after it is lost.
pub fn default_device() -> Result<Device> {
    static DEFAULT: Mutex<Option<Device>> = Mutex::new(None);
    ensure_not_forked()?;
    let mut default = DEFAULT.lock();
    match &*default {
        Some(device) if device.0.gpu.ensure_alive().is_ok() => Ok(device.clone()),
        _ => Ok(default.insert(Device::options().open()?).clone()),
    }
}

impl Device {
    /// Opens the device with this index in [`devices(backend)`](devices).
    pub fn new(backend: Backend, index: usize) -> Result<Self> {
        Self::options().backend(backend).index(index).open()
    }

    /// Starts choosing and configuring a device.
    pub fn options() -> DeviceOptions {
        DeviceOptions::default()
    }

    /// Runs on an application's own wgpu device, whose error handlers are left as they are.
    ///
    /// Any device with compute shaders works. It is fastest when it was requested with
    /// [`wanted_features`](Self::wanted_features) and [`wanted_limits`](Self::wanted_limits).
    pub fn from_wgpu(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        Self::options().wrap(device, queue)
    }

    /// The features of this adapter that ndgpu can use. None of them is required.
    pub fn wanted_features(adapter: &wgpu::Adapter) -> wgpu::Features {
        let wanted = [profile::WIDE_FEATURES, wgpu::Features::SUBGROUP, wgpu::Features::TIMESTAMP_QUERY];
        wanted
            .into_iter()
            .filter(|&group| adapter.features().contains(group))
            .fold(Default::default(), wgpu::Features::union)
    }

    /// The limits to request of this adapter, so that work is cut into as few pieces as it allows.
    pub fn wanted_limits(adapter: &wgpu::Adapter) -> wgpu::Limits {
        adapter.limits()
    }

    /// The wgpu device underneath.
    pub fn wgpu_device(&self) -> &wgpu::Device {
        &self.0.gpu.expose().device
    }

    /// The wgpu queue underneath.
    pub fn wgpu_queue(&self) -> &wgpu::Queue {
        &self.0.gpu.expose().queue
    }

    /// The adapter's name, backend, kind and subgroup size.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The profile that it was opened with.
    pub fn profile(&self) -> Profile {
        self.0.profile
    }

    /// The limits that work is cut to fit.
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// Whether 64-bit floats and integers are native. If not they are emulated, with the same results.
    pub fn has_native_f64(&self) -> bool {
        self.0.native_wide
    }

    /// Counts of the work done so far, and of the memory held.
    pub fn stats(&self) -> Stats {
        self.sweep(true);
        let (counters, memory) = (&self.0.counters, self.0.pool.totals());
        Stats {
            shaders_compiled: counters.shaders.load(Ordering::Relaxed),
            dispatches: counters.dispatches.load(Ordering::Relaxed),
            submissions: counters.submissions.load(Ordering::Relaxed),
            buffers_created: memory.created,
            bytes_in_use: memory.in_use,
            bytes_pooled: memory.pooled,
            peak_bytes_in_use: memory.peak,
        }
    }

    /// Sends the recorded work to the queue, without waiting. Deferred arrays stay deferred: see [`Array::eval`].
    ///
    /// [`Array::eval`]: crate::Array::eval
    pub fn flush(&self) -> Result<()> {
        self.sweep(false);
        self.reporting(self.lock().engine.batcher.submit(self))
    }

    /// Sends the recorded work to the queue, and waits until it is done. A browser has `synchronize_async`.
    ///
    /// It returns the first failure on the device that no read has reported, such as a bad index, and forgets the others.
    pub fn synchronize(&self) -> Result<()> {
        ensure!(cfg!(not(target_family = "wasm")), Device, "a browser cannot wait; use synchronize_async");
        self.compute_owed()?;
        self.sweep(false);
        let mut queue = self.lock();
        let batcher = &mut queue.engine.batcher;
        // A refusal is among the unreported.
        let receipt = Download::fetch(self, batcher, Vec::new(), Default::default())?;
        let (latest, unreported) = (batcher.latest_submission(), std::mem::take(&mut *self.0.unreported.lock()));
        drop(queue);
        self.0.gpu.wait(latest.clone())?;
        unreported.dependencies().try_for_each(|dependencies| transfer::settle(self, latest.clone(), dependencies))?;
        receipt.finish(&mut |_| {}).and(unreported.report())
    }

    /// Gives the driver back the buffers that are kept for reuse, as before another library needs the memory.
    /// It waits for the work that may use them, except in a browser.
    pub fn free_unused_memory(&self) -> Result<()> {
        self.sweep(true);
        let mut queue = self.lock();
        self.0.constants.clear();
        queue.engine.batcher.free_unused(self)
    }

    pub(crate) fn tuning(&self) -> &Tuning {
        &self.0.tuning
    }

    /// Whether our kernels may call subgroup functions. See `kernel/subgroups.rs`.
    pub(crate) fn has_subgroups(&self) -> bool {
        self.0.subgroups
    }

    pub(crate) fn fuses(&self) -> bool {
        self.0.fusion != Some(false)
    }

    /// Whether it fuses more than chains of elementwise operations.
    pub(crate) fn fuses_widely(&self) -> bool {
        cfg!(feature = "fusion") && self.fuses()
    }

    /// Whether small work gets a fused kernel only once that would repay its compiling.
    pub(crate) fn weighs_compiling(&self) -> bool {
        cfg!(feature = "fusion") && self.0.fusion.is_none()
    }

    /// Below this many elements a kernel runs in the time of its dispatch, so compiling is the cost to keep down.
    pub(crate) fn small_size(&self) -> usize {
        self.0.small_size
    }

    pub(crate) fn ensure_same(&self, other: &Device) -> Result<()> {
        ensure!(
            self == other,
            Device,
            "the arrays are on different devices, {self} and {other}; copy one with to_device"
        );
        Ok(())
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl std::hash::Hash for Device {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
