//! Gathers commands into batches, and submits them.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::encode::{Command, FAULT_BYTES, FaultCheck, PARAMETER_BYTES, Scratch};
use super::gpu::Gpu;
use super::pace::{self, Load};
use super::poison::{self, Touch, Usage};
use super::receipt::Receipts;
use super::seams::Bound;
use super::status::{Dependencies, Promise, Status};
use super::stopwatch::Stamps;
use super::{Buffer, Device, Pipeline};
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::wgsl::FAULT_SLOT_WORD;

/// A batch is submitted when it has this many commands.
pub(super) const MAX_COMMANDS: usize = 48;
const MAX_SUBMISSIONS_IN_FLIGHT: usize = 3;

pub(crate) struct Binding<'a> {
    pub buffer: &'a Arc<Buffer>,
    pub bytes: Range<u64>,
    pub writes: bool,
}

pub(crate) struct Dispatch<'a> {
    pub pipeline: &'a Pipeline,
    pub parameters: &'a [u32],
    pub bindings: &'a [Binding<'a>],
    pub touches: &'a [Touch<&'a Arc<Buffer>>],
    pub workgroups: [u32; 3],
    pub work: u64,
    /// What each fault number means. If there are any, the fault slots are bound after `bindings`.
    pub faults: &'a [Error],
}

#[derive(Default)]
pub(super) struct Batch {
    pub commands: Vec<Command>,
    pub parameters: Vec<u32>,
    pub checks: Vec<FaultCheck>,
    pub status: Status,
    /// What it would be refused for, in a browser: its shaders and buffers.
    causes: Dependencies,
    /// For a batch of one dispatch that is being timed.
    pub stamps: Option<Stamps>,
    /// The part that a test leaves out.
    #[cfg(test)]
    pub dropped: Option<usize>,
    load: Load,
    /// Code outside ndgpu may submit at any time, so work on a buffer that it knows can't wait.
    pub touches_shared: bool,
}

pub(super) struct Batcher {
    pub batch: Batch,
    scratch: Scratch,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
}

impl Batcher {
    pub fn new(gpu: &Gpu, receipts: Option<Receipts>) -> Result<Self> {
        Ok(Self { batch: Batch::default(), scratch: Scratch::new(gpu, receipts)?, in_flight: VecDeque::new() })
    }

    pub fn receipts(&self) -> Option<&Receipts> {
        self.scratch.receipts.as_ref()
    }

    pub fn dispatch(&mut self, device: &Device, dispatch: &Dispatch) -> Result<()> {
        ensure_writes_are_alone(dispatch.bindings)?;
        let Bound { ranges, before, after, stand_ins } = Bound::new(device, self, dispatch.bindings)?;
        // A uniform struct's size is a multiple of 16 bytes.
        let words = dispatch.parameters.len().next_multiple_of(4);
        // A shader that may yet be refused gets a batch of its own, so that it takes no other work with it.
        let is_on_trial = dispatch.pipeline.is_on_trial();
        if is_on_trial {
            let _ = self.submit(device);
        }
        let budget = &dispatch.pipeline.0.budget;
        self.make_room(device, dispatch.work as f64 / budget.get() as f64, words)?;
        self.reserve_staging(device, !dispatch.faults.is_empty())?;

        let Self { batch, scratch, .. } = self;
        batch.load.add(budget, dispatch.work);
        let start = batch.parameters.len();
        batch.parameters.extend(dispatch.parameters);
        batch.parameters[start + FAULT_SLOT_WORD] = batch.checks.len() as u32;
        batch.parameters.resize((start + words).next_multiple_of(scratch.alignment_in_words), 0);

        let mut dependencies: Dependencies = dispatch.pipeline.0.dependencies.clone();
        for buffer in dispatch.bindings.iter().map(|binding| binding.buffer).chain(&stand_ins) {
            dependencies.extend(buffer.creation());
            batch.touches_shared |= buffer.is_shared();
        }
        batch.causes.extend(&dependencies);
        dependencies.add(&batch.status);
        poison::inherit(dispatch.touches, Usage::Reads, &mut dependencies);
        if !dispatch.faults.is_empty() {
            // Bad input may raise a fault of its own, and the cause is the one to report.
            poison::inherit(dispatch.touches, Usage::ReadsInStep, &mut dependencies);
            let status = Status::of_fault(dispatch.faults.iter().all(Error::is_harmless));
            if dependencies.failure().is_none_or(|cause| cause.is_harmless()) {
                device.0.unreported.lock().watch(&status, dependencies.clone());
            }
            dependencies.add(&status);
            batch.checks.push(FaultCheck { promise: Promise(status), faults: dispatch.faults.to_vec() });
        }
        poison::spread(dispatch.touches, &dependencies);

        batch.commands.extend(before);
        batch.commands.push(Command::Dispatch {
            pipeline: dispatch.pipeline.clone(),
            parameters: 4 * start as u64..4 * (start + words) as u64,
            bindings: ranges,
            may_fault: !dispatch.faults.is_empty(),
            workgroups: dispatch.workgroups,
        });
        batch.commands.extend(after);
        device.0.counters.dispatches.fetch_add(1, Ordering::Relaxed);
        if is_on_trial { self.submit(device) } else { Ok(()) }
    }

    /// Takes the staging buffers that submitting the batch will need. If memory is short, that may submit it.
    pub fn reserve_staging(&mut self, device: &Device, may_fault: bool) -> Result<()> {
        let staging = &device.0.staging;
        loop {
            if may_fault && self.scratch.report.is_none() {
                let report = self.with_room(device, FAULT_BYTES, |gpu| staging.for_download(gpu, FAULT_BYTES))?;
                self.scratch.report = Some(report);
            } else if cfg!(not(target_family = "wasm")) && self.scratch.stage.is_none() {
                self.scratch.stage = Some(self.with_room(device, PARAMETER_BYTES, |gpu| staging.for_parameters(gpu))?);
            } else {
                return Ok(());
            }
        }
    }

    /// Submits the batch if one more command, which fills this share of a batch, would overfill it. Then it waits if
    /// too much is in flight.
    pub fn make_room(&mut self, device: &Device, share: f64, parameter_words: usize) -> Result<()> {
        let batch = &self.batch;
        if batch.commands.len() >= MAX_COMMANDS
            || batch.load.share + share > 1.0
            || batch.parameters.len() + parameter_words > Scratch::PARAMETER_WORDS
        {
            // A refused batch has poisoned its own outputs, and is no fault of the work that comes next.
            let _ = self.submit(device);
        }
        self.throttle(device)?;
        self.batch.load.share += share;
        Ok(())
    }

    fn throttle(&mut self, device: &Device) -> Result<()> {
        let in_flight = &mut self.in_flight;
        let surplus = in_flight.len().saturating_sub(MAX_SUBMISSIONS_IN_FLIGHT);
        match in_flight.drain(..surplus).next_back() {
            Some(oldest) => device.0.gpu.wait(Some(oldest)),
            None => device.0.gpu.ensure_alive(),
        }
    }

    /// Sends the batch to the queue, without waiting. If it is refused, all that it wrote is poisoned.
    pub fn submit(&mut self, device: &Device) -> Result<()> {
        let shared = &device.0;
        if self.batch.commands.is_empty() {
            shared.pool.destroy_evicted();
            return shared.gpu.ensure_alive();
        }
        let mut batch = std::mem::take(&mut self.batch);
        shared.unreported.lock().watch(&batch.status, std::mem::take(&mut batch.causes));
        shared.counters.submissions.fetch_add(1, Ordering::Relaxed);
        let (load, start) = (std::mem::take(&mut batch.load), pace::now());
        let submission = batch.submit(shared, &mut self.scratch)?;
        shared.gpu.pace.watch(&shared.gpu.queue, load, start);
        shared.pool.destroy_evicted();
        self.in_flight.extend(submission);
        // Readbacks don't wait their turn, so a program of nothing else would grow this list.
        if self.in_flight.len() > 16 * MAX_SUBMISSIONS_IN_FLIGHT {
            self.in_flight.pop_front();
        }
        Ok(())
    }

    /// For when the host is about to compile. The device works meanwhile, and some drivers finish compiling a shader
    /// only when it first runs.
    pub fn submit_if_long(&mut self, device: &Device) {
        if self.batch.load.share >= 1.0 / 64.0 {
            // A refusal poisons the outputs, and is reported when they are read.
            let _ = self.submit(device);
        }
    }

    pub fn latest_submission(&self) -> Option<wgpu::SubmissionIndex> {
        self.in_flight.back().cloned()
    }

    /// Notes that the batch copies into all of `buffer`.
    pub fn note_copy(&mut self, buffer: &Buffer) {
        let batch = &mut self.batch;
        buffer.poison().mark(&crate::layout::ByteSet::all(), &Dependencies::from(&batch.status));
        batch.touches_shared |= buffer.is_shared();
    }

    /// Frees the buffers that wait to be used again.
    pub fn free_unused(&mut self, device: &Device) -> Result<()> {
        let shared = &device.0;
        shared.pool.trim(0);
        // A refusal has poisoned its own outputs.
        let _ = self.submit(device);
        if cfg!(not(target_family = "wasm")) {
            shared.gpu.wait(None)?;
        }
        shared.staging.clear();
        shared.gpu.poll()
    }

    /// Creates a buffer of `size` bytes. If memory is short, it frees the unused ones and tries again.
    pub fn with_room<T>(&mut self, device: &Device, size: u64, create: impl Fn(&Gpu) -> Result<T>) -> Result<T> {
        let shared = &device.0;
        let is_short = |created: &Result<T>| created.as_ref().is_err_and(|e| e.kind() == ErrorKind::OutOfMemory);
        let mut created = create(&shared.gpu);
        if is_short(&created) {
            self.free_unused(device)?;
            created = create(&shared.gpu);
        }
        if is_short(&created) { Err(device.no_room(size)) } else { created }
    }
}

/// Native wgpu accepts overlapping writable bindings, which WebGPU forbids and which would race.
fn ensure_writes_are_alone(bindings: &[Binding]) -> Result<()> {
    for (number, written) in bindings.iter().enumerate().filter(|(_, binding)| binding.writes) {
        let conflicts = |(other_number, other): (usize, &Binding)| {
            let apart =
                other.writes && (other.bytes.end <= written.bytes.start || written.bytes.end <= other.bytes.start);
            other_number != number && other.buffer.is_same_memory(written.buffer) && !apart
        };
        ensure!(!bindings.iter().enumerate().any(conflicts), Device, "a kernel's output overlaps another binding");
    }
    Ok(())
}
