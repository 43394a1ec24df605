//! Moving bytes between the host and a buffer, in command order, through mapped staging buffers.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use wgpu::BufferUsages;

use super::batch::Batcher;
use super::encode::{BoundRange, Command, PARAMETER_BYTES};
use super::gpu::{Gpu, serialize};
use super::status::{Dependencies, Promise, Status};
#[cfg(target_family = "wasm")]
pub(super) use super::web::upload;
use super::{Buffer, Device};
use crate::error::{Result, error};
use crate::layout::ByteSet;

/// The size of the largest staging buffer. It is a multiple of every element's size.
pub(crate) const CHUNK_BYTES: u64 = 8 << 20;

/// Staging buffers kept for reuse: those for uploads stay mapped, ready to be written.
#[derive(Default)]
pub(super) struct Staging {
    uploads: Shelf,
    downloads: Shelf,
    /// Those for batches' parameters are never let go, so that work can go on when memory is full.
    parameters: Shelf,
}

#[derive(Default)]
struct Shelf(Mutex<Vec<wgpu::Buffer>>);

impl Shelf {
    const MAX_BYTES: u64 = 8 * CHUNK_BYTES;
    const MAX_BUFFERS: usize = 256;

    fn take(&self, gpu: &Gpu, bytes: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let size = bytes.next_power_of_two().max(256);
        let mut kept = self.0.lock();
        let found = kept.iter().rposition(|buffer| buffer.size() == size).map(|place| kept.remove(place));
        drop(kept);
        found.map_or_else(|| gpu.create_buffer(size, usage), Ok)
    }

    fn put(&self, buffer: wgpu::Buffer) {
        let mut kept = self.0.lock();
        kept.push(buffer);
        while kept.len() > Self::MAX_BUFFERS || kept.iter().map(wgpu::Buffer::size).sum::<u64>() > Self::MAX_BYTES {
            kept.remove(0);
        }
    }
}

impl Staging {
    pub fn for_download(&self, gpu: &Gpu, bytes: u64) -> Result<wgpu::Buffer> {
        self.downloads.take(gpu, bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
    }

    pub fn for_parameters(&self, gpu: &Gpu) -> Result<wgpu::Buffer> {
        self.parameters.take(gpu, PARAMETER_BYTES, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)
    }

    pub fn clear(&self) {
        [&self.uploads, &self.downloads].into_iter().for_each(|shelf| shelf.0.lock().clear());
    }

    pub fn recycle_download(&self, mapped: wgpu::Buffer) {
        mapped.unmap();
        self.downloads.put(mapped);
    }

    pub fn recycle_upload(self: &Arc<Self>, submitted: wgpu::Buffer, holds_parameters: bool) {
        let staging = Arc::downgrade(self);
        submitted.clone().map_async(wgpu::MapMode::Write, .., move |result| {
            if let (Ok(()), Some(staging)) = (result, staging.upgrade()) {
                if holds_parameters { &staging.parameters } else { &staging.uploads }.put(submitted);
            }
        });
    }
}

#[cfg(not(target_family = "wasm"))]
fn chunks(bytes: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    let end = bytes.end;
    bytes.step_by(CHUNK_BYTES as usize).map(move |start| start..end.min(start + CHUNK_BYTES))
}

fn unmapped(cause: impl std::fmt::Display) -> crate::Error {
    error!(DeviceLost, "the device was lost, and a staging buffer could not be mapped: {cause}")
}

/// Writes the start of a staging buffer, and unmaps it.
pub(super) fn fill(staging: &wgpu::Buffer, bytes: &[u8]) -> Result<()> {
    staging.get_mapped_range_mut(..).map_err(unmapped)?.slice(..bytes.len()).copy_from_slice(bytes);
    staging.unmap();
    Ok(())
}

/// See [`Queue::upload`](super::Queue::upload).
#[cfg(not(target_family = "wasm"))]
pub(super) fn upload(
    device: &Device,
    batcher: &mut Batcher,
    buffer: &Buffer,
    start: u64,
    mut data: &[u8],
) -> Result<()> {
    let (shared, parts) = (&device.0, buffer.locate(start..start + data.len() as u64));
    for (part, chunk) in parts.flat_map(|part| chunks(part.bytes).map(move |chunk| (part.buffer.clone(), chunk))) {
        let (length, bytes) = (chunk.end - chunk.start, data);
        data = &data[length as usize..];
        // Counted as work, so that a batch holds only a few chunks and those in flight stay bounded.
        batcher.make_room(device, 0.5 * length as f64 / CHUNK_BYTES as f64, 0)?;
        let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
        let staging = batcher.with_room(device, length, |gpu| shared.staging.uploads.take(gpu, length, usage))?;
        batcher.reserve_staging(device, false)?;
        shared.gpu.scoped(|| fill(&staging, &bytes[..length as usize]))??;
        let to = BoundRange { buffer: part, bytes: chunk.start..chunk.end.next_multiple_of(4) };
        batcher.batch.commands.push(Command::Upload { staging, to });
        batcher.note_copy(buffer);
    }
    Ok(())
}

/// Bytes on their way to the host.
pub(crate) struct Download {
    device: Device,
    submission: Option<wgpu::SubmissionIndex>,
    dependencies: Dependencies,
    parts: Vec<(wgpu::Buffer, Range<usize>)>,
    /// If the first part is the counter of [`Receipts`](super::receipt::Receipts), what it must be.
    receipt: Option<u32>,
}

impl Download {
    /// See [`Queue::download`](super::Queue::download).
    pub(super) fn start(
        device: &Device,
        batcher: &mut Batcher,
        buffer: &Buffer,
        bytes: Range<u64>,
        checked: &ByteSet,
    ) -> Result<Download> {
        // Earlier work goes first if it could be refused for a fault of this buffer's, or the other way round.
        if buffer.is_shared() {
            let _ = batcher.submit(device);
        }
        let wanted = buffer.locate(bytes).filter(|part| part.length() > 0).collect();
        Self::fetch(device, batcher, wanted, buffer.dependencies_of(checked))
    }

    /// Submits the batch. Where the device keeps receipts, the download fails unless all work so far has run.
    pub(super) fn fetch(
        device: &Device,
        batcher: &mut Batcher,
        wanted: Vec<BoundRange>,
        mut dependencies: Dependencies,
    ) -> Result<Download> {
        let counter = batcher.receipts().map(|receipts| BoundRange { buffer: receipts.tally.clone(), bytes: 0..4 });
        let mut staged = Vec::new();
        for BoundRange { buffer, bytes } in counter.into_iter().chain(wanted) {
            let from = BoundRange { buffer, bytes: bytes.start - bytes.start % 4..bytes.end.next_multiple_of(4) };
            let staging =
                batcher.with_room(device, from.length(), |gpu| device.0.staging.for_download(gpu, from.length()))?;
            let [start, end] = [bytes.start, bytes.end].map(|byte| (byte - from.bytes.start) as usize);
            staged.push((staging, start..end, from));
        }
        batcher.reserve_staging(device, false)?;
        let mut parts = Vec::new();
        for (staging, part, from) in staged {
            let mapped = Status::default();
            dependencies.add(&batcher.batch.status);
            dependencies.add(&mapped);
            parts.push((staging.clone(), part));
            batcher.batch.commands.push(Command::Download { from, staging, mapped: Promise(mapped) });
        }
        // The batch's status carries any refusal to the reader.
        let _ = batcher.submit(device);
        let receipt = batcher.receipts().map(|receipts| receipts.expected);
        Ok(Download { device: device.clone(), submission: batcher.latest_submission(), dependencies, parts, receipt })
    }

    /// A download of no bytes that fails if any of these are poisoned. There is none if they depend on nothing but
    /// the current batch.
    pub(super) fn of_poison(
        device: &Device,
        batcher: &mut Batcher,
        operands: &[(&Arc<Buffer>, ByteSet)],
    ) -> Option<Download> {
        let mut dependencies = Dependencies::default();
        operands.iter().for_each(|(buffer, bytes)| dependencies.extend(&buffer.dependencies_of(bytes)));
        if Dependencies::from(&batcher.batch.status).includes(&dependencies) {
            return None;
        }
        let _ = batcher.submit(device);
        Some(Download {
            device: device.clone(),
            submission: batcher.latest_submission(),
            dependencies,
            parts: Vec::new(),
            receipt: None,
        })
    }

    /// Whether [`finish`](Self::finish) would return at once, with the bytes or an error.
    pub fn is_ready(&self) -> bool {
        self.dependencies.are_settled() || self.device.0.gpu.poll().is_err() || self.dependencies.are_settled()
    }

    /// Calls `wake` when it is ready. Native wgpu runs callbacks only while some thread polls, so one is started.
    #[cfg(not(target_family = "wasm"))]
    pub fn when_ready(&self, wake: impl FnOnce() + Send + 'static) {
        let (device, submission, dependencies) =
            (self.device.clone(), self.submission.clone(), self.dependencies.clone());
        std::thread::spawn(move || {
            let _ = settle(&device, submission, &dependencies);
            wake();
        });
    }

    /// Calls `wake` when it is ready.
    #[cfg(target_family = "wasm")]
    pub fn when_ready(&self, wake: impl FnOnce() + 'static) {
        let dependencies = self.dependencies.clone();
        wasm_bindgen_futures::spawn_local(async move {
            let _ = dependencies.outcome().await;
            wake();
        });
    }

    /// Waits, and hands the bytes to `take`. On an error it hands none.
    pub fn finish(mut self, take: &mut dyn FnMut(&[u8])) -> Result<()> {
        settle(&self.device, self.submission.clone(), &self.dependencies)?;
        self.device.reporting(self.dependencies.report())?;
        let shared = &self.device.0;
        let _turn = serialize(shared.gpu.is_gl);
        let views = self.parts.iter().map(|(staging, _)| staging.get_mapped_range(..).map_err(unmapped));
        let views = views.collect::<Result<Vec<_>>>()?;
        for (view, (staging, wanted)) in views.into_iter().zip(self.parts.drain(..)) {
            match self.receipt.take() {
                Some(expected) if view[wanted.clone()] != expected.to_le_bytes() => {
                    return Err(shared.gpu.lose("the system ended some work before it was done"));
                }
                Some(_) => {}
                None => take(&view[wanted]),
            }
            drop(view);
            // The bytes are safe by now, and a device lost meanwhile fails the next call.
            let _ = shared.gpu.scoped(|| shared.staging.recycle_download(staging));
        }
        Ok(())
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        let _turn = serialize(self.device.0.gpu.is_gl);
        self.parts.clear();
    }
}

/// Waits until the outcome is known.
pub(super) fn settle(
    device: &Device,
    submission: Option<wgpu::SubmissionIndex>,
    dependencies: &Dependencies,
) -> Result<()> {
    #[cfg(target_family = "wasm")]
    if !dependencies.are_settled() {
        return device.0.gpu.ensure_alive().and(Err(super::web::cannot_wait()));
    }
    while !dependencies.are_settled() {
        device.0.gpu.wait(submission.clone())?;
        if !dependencies.are_settled() {
            // Another thread's poll has taken our callbacks, and is running them.
            std::thread::yield_now();
        }
    }
    device.0.gpu.ensure_alive()
}
