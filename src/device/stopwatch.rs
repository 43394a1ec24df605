//! The time that each kernel takes.

use std::fmt;
use std::time::{Duration, Instant};

use wgpu::BufferUsages;

use super::Device;
use super::batch::{Batcher, Dispatch};
use super::gpu::Gpu;
use crate::error::{Result, ensure};

const STAMP_BYTES: usize = 2 * wgpu::QUERY_SIZE as usize;

/// The dispatches of one shader.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelTime {
    /// Its generator and a fingerprint, which is also the name of its file under `NDGPU_DUMP`.
    pub name: String,
    /// How often it ran.
    pub dispatches: u64,
    /// The time of them all.
    pub total: Duration,
    /// The time of the slowest.
    pub longest: Duration,
}

/// What [`Device::time_kernels`] saw. It prints as a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timings {
    /// Each shader, in the order of first use.
    pub kernels: Vec<KernelTime>,
    /// Whether the device's own clock gave every time. The host's also counts the cost of a submission.
    pub by_device_clock: bool,
    /// The most bytes of storage that the device's arrays held at once.
    pub peak_bytes: u64,
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let milliseconds = |time: &Duration| 1e3 * time.as_secs_f64();
        writeln!(f, "{:<30}{:>12}{:>12}{:>12}", "kernel", "dispatches", "total ms", "longest ms")?;
        for KernelTime { name, dispatches, total, longest } in &self.kernels {
            writeln!(f, "{name:<30}{dispatches:>12}{:>12.3}{:>12.3}", milliseconds(total), milliseconds(longest))?;
        }
        let total = milliseconds(&self.kernels.iter().map(|kernel| kernel.total).sum());
        let clock = if self.by_device_clock { "device" } else { "host" };
        let peak = self.peak_bytes as f64 / f64::from(1 << 20);
        write!(f, "{total:.3} ms by the {clock}'s clock, with at most {peak:.1} MiB in use")
    }
}

/// The two timestamps around a pass, on their way to the host.
#[derive(Clone)]
pub(super) struct Stamps {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Stamps {
    fn new(gpu: &Gpu) -> Result<Self> {
        let descriptor = wgpu::QuerySetDescriptor { label: Some("ndgpu"), ty: wgpu::QueryType::Timestamp, count: 2 };
        Ok(Self {
            queries: gpu.scoped(|| gpu.device.create_query_set(&descriptor))?,
            resolved: gpu.create_buffer(STAMP_BYTES as u64, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC)?,
        })
    }

    pub fn around_pass(&self) -> wgpu::ComputePassTimestampWrites<'_> {
        wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        }
    }

    /// The time between the stamps of a pass that has finished. Some drivers leave them equal or out of order.
    fn read(&self, gpu: &Gpu) -> Result<Option<Duration>> {
        let resolve =
            |encoder: &mut wgpu::CommandEncoder| encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
        let [start, end]: [u64; 2] = bytemuck::cast(gpu.read_now::<STAMP_BYTES>(&self.resolved, 0, resolve)?);
        let tick = 1e-9 * f64::from(gpu.queue.get_timestamp_period());
        Ok((0 < start && start < end).then(|| Duration::from_secs_f64((end - start) as f64 * tick)))
    }
}

pub(super) struct Stopwatch {
    stamps: Option<Stamps>,
    timings: Timings,
}

/// Ends the timing, also if the work fails or panics.
struct Running<'a>(&'a Device);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.lock().engine.stopwatch = None;
    }
}

impl Device {
    /// Runs `work`, and times every kernel that the device runs meanwhile. [Evaluate](crate::Array::eval) deferred
    /// results inside it. Each dispatch is waited for, so the whole takes longer than usual.
    ///
    /// ```
    /// let device = ndgpu::Device::options().open()?;
    /// let x = device.array(&[1.0f32; 64], &[8, 8])?;
    /// let (timings, _product) = device.time_kernels(|| ndgpu::matmul(&x, &x))?;
    /// assert!(timings.kernels[0].name.starts_with("contraction"));
    /// println!("{timings}");
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn time_kernels<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(Timings, T)> {
        self.start_stopwatch().map_err(|error| error.during("time_kernels"))?;
        let _running = Running(self);
        let value = work()?;
        let timings = self.lock().engine.stopwatch.as_mut().map(|stopwatch| std::mem::take(&mut stopwatch.timings));
        Ok((timings.unwrap_or_default(), value))
    }

    fn start_stopwatch(&self) -> Result<()> {
        ensure!(cfg!(not(target_family = "wasm")), Device, "a browser cannot wait for each kernel");
        let stopwatch = &mut self.lock().engine.stopwatch;
        ensure!(stopwatch.is_none(), Value, "the device's kernels are already being timed");
        let gpu = &self.0.gpu;
        let has_clock = gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        let stamps = has_clock.then(|| Stamps::new(gpu)).transpose()?;
        let peak_bytes = self.0.pool.totals().in_use;
        let timings = Timings { kernels: Vec::new(), by_device_clock: has_clock, peak_bytes };
        *stopwatch = Some(Stopwatch { stamps, timings });
        Ok(())
    }
}

impl Stopwatch {
    /// Runs a dispatch by itself, and notes its time.
    pub fn time(&mut self, device: &Device, batcher: &mut Batcher, dispatch: &Dispatch) -> Result<()> {
        let Self { stamps, timings } = self;
        let gpu = &device.0.gpu;
        // A refused batch has poisoned its own outputs, and is no fault of the work that comes next.
        let _ = batcher.submit(device);
        gpu.wait(None)?;
        batcher.dispatch(device, dispatch)?;
        batcher.batch.stamps = stamps.clone();
        let start = Instant::now();
        batcher.submit(device)?;
        gpu.wait(None)?;
        let by_host = start.elapsed();
        let by_device = stamps.as_ref().map(|stamps| stamps.read(gpu)).transpose()?.flatten();

        let in_use = device.0.pool.totals().in_use;
        timings.by_device_clock &= by_device.is_some();
        timings.peak_bytes = timings.peak_bytes.max(in_use);
        let (name, time) = (&dispatch.pipeline.0.name, by_device.unwrap_or(by_host));
        match timings.kernels.iter_mut().find(|kernel| kernel.name == *name) {
            Some(kernel) => {
                kernel.dispatches += 1;
                kernel.total += time;
                kernel.longest = kernel.longest.max(time);
            }
            None => timings.kernels.push(KernelTime { name: name.clone(), dispatches: 1, total: time, longest: time }),
        }
        Ok(())
    }
}
