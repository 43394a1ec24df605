//! Recording work into a batch, and submitting it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::MutexGuard;

use super::encode::{BoundRange, Command, FAULT_BYTES, FaultCheck, PARAMETER_BYTES, Scratch};
use super::gpu::{Gpu, Turn, serialize};
use super::pace::{self, Load};
use super::pipeline::{Pipeline, PipelineCache};
use super::poison::{self, Touch, Usage};
use super::receipt::Receipts;
use super::stopwatch::{Stamps, Stopwatch};
use super::tape::{TapeId, Taping};
use super::verdict::{Doubts, Promise, Verdict};
use super::{Buffer, Device};
use crate::error::{Error, Result, ensure};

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
    /// The uniform parameters, less the two words that the batch puts first: a zero, and the fault slot.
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
    pub verdict: Verdict,
    /// What it would be refused for, in a browser: its shaders and buffers.
    causes: Doubts,
    /// For a batch of one dispatch that is being timed.
    pub stamps: Option<Stamps>,
    /// The part that a test leaves out.
    #[cfg(test)]
    pub dropped: Option<usize>,
    load: Load,
    /// Code outside ndgpu may submit at any time, so work on a buffer that it knows can't wait.
    touches_shared: bool,
}

/// The state behind a device's one lock.
pub(super) struct Engine {
    pub batch: Batch,
    pub pipelines: PipelineCache,
    pub taping: Taping,
    pub stopwatch: Option<Stopwatch>,
    /// What may yet be allocated before the next sweep for orphans.
    pub bytes_until_sweep: u64,
    scratch: Scratch,
    /// Whether work on shared buffers may wait for the end of a longer call.
    gathers: bool,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
}

impl Engine {
    pub fn receipts(&self) -> Option<&Receipts> {
        self.scratch.receipts.as_ref()
    }

    pub fn new(gpu: &Gpu, receipts: Option<Receipts>) -> Result<Self> {
        let scratch = Scratch::new(gpu, receipts)?;
        Ok(Self {
            batch: Batch::default(),
            pipelines: PipelineCache::default(),
            taping: Taping::default(),
            stopwatch: None,
            bytes_until_sweep: 0,
            scratch,
            gathers: false,
            in_flight: VecDeque::new(),
        })
    }
}

/// The device's lock. Whoever holds it decides what the device does next.
pub(crate) struct Recorder<'a> {
    device: &'a Device,
    pub(super) engine: MutexGuard<'a, Engine>,
    pub(super) tape: Option<TapeId>,
    _turn: Turn,
}

impl Device {
    /// Takes the lock. It is not reentrant: call nothing public while it is held.
    pub(crate) fn record(&self) -> Recorder<'_> {
        let mut recorder = self.lock();
        recorder.sweep_if_due();
        recorder
    }

    pub(super) fn lock(&self) -> Recorder<'_> {
        let turn = serialize(self.0.gpu.is_gl);
        let engine = self.0.engine.lock();
        Recorder { device: self, tape: engine.taping.of_this_thread(), engine, _turn: turn }
    }

    /// Runs a long call. A page can't submit in the middle of one, so there its work on shared buffers is batched.
    pub(crate) fn gathering<T>(&self, work: impl FnOnce() -> T) -> T {
        if cfg!(not(target_family = "wasm")) {
            return work();
        }
        let outer = std::mem::replace(&mut self.record().engine.gathers, true);
        let value = work();
        self.record().engine.gathers = outer;
        value
    }
}

impl<'a> Recorder<'a> {
    pub fn device(&self) -> &'a Device {
        self.device
    }

    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        super::interrupt::ensure_not_interrupted()?;
        self.ensure_not_taping_elsewhere()?;
        ensure_writes_are_alone(dispatch.bindings)?;
        match self.engine.stopwatch {
            Some(_) => self.time(dispatch.pipeline, |recorder| recorder.add_dispatch(dispatch))?,
            _ => self.add_dispatch(dispatch)?,
        }
        self.tape_dispatch(dispatch);
        Ok(())
    }

    fn add_dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        // A uniform struct's size is a multiple of 16 bytes.
        let words = (dispatch.parameters.len() + 2).next_multiple_of(4);
        // A shader that may yet be refused gets a batch of its own, so that it takes no other work with it.
        let is_on_trial = dispatch.pipeline.is_on_trial();
        if is_on_trial {
            let _ = self.submit();
        }
        let budget = &dispatch.pipeline.0.budget;
        self.make_room(dispatch.work as f64 / budget.get() as f64, words)?;
        self.reserve_staging(!dispatch.faults.is_empty())?;

        let Engine { batch, scratch, .. } = &mut *self.engine;
        batch.load.add(budget, dispatch.work);
        let start = batch.parameters.len();
        batch.parameters.extend([0, batch.checks.len() as u32]);
        batch.parameters.extend(dispatch.parameters);
        batch.parameters.resize((start + words).next_multiple_of(scratch.alignment_in_words), 0);

        let mut doubts: Doubts = dispatch.pipeline.0.doubts.clone();
        for binding in dispatch.bindings {
            doubts.extend(binding.buffer.creation());
            batch.touches_shared |= binding.buffer.is_shared();
        }
        batch.causes.extend(&doubts);
        doubts.add(&batch.verdict);
        poison::inherit(dispatch.touches, Usage::Reads, &mut doubts);
        if !dispatch.faults.is_empty() {
            // Bad input may raise a fault of its own, and the cause is the one to report.
            poison::inherit(dispatch.touches, Usage::ReadsInStep, &mut doubts);
            let verdict = Verdict::of_fault(dispatch.faults.iter().all(Error::is_harmless));
            if doubts.failure().is_none_or(|cause| cause.is_harmless()) {
                self.device.0.unreported.lock().watch(&verdict, doubts.clone());
            }
            doubts.add(&verdict);
            batch.checks.push(FaultCheck { promise: Promise(verdict), faults: dispatch.faults.to_vec() });
        }
        poison::spread(dispatch.touches, &doubts);

        let bound = |binding: &Binding| BoundRange { buffer: binding.buffer.raw(), bytes: binding.bytes.clone() };
        batch.commands.push(Command::Dispatch {
            pipeline: dispatch.pipeline.clone(),
            parameters: 4 * start as u64..4 * (start + words) as u64,
            bindings: dispatch.bindings.iter().map(bound).collect(),
            may_fault: !dispatch.faults.is_empty(),
            workgroups: dispatch.workgroups,
        });
        self.device.0.counters.dispatches.fetch_add(1, Ordering::Relaxed);
        if is_on_trial { self.submit() } else { Ok(()) }
    }

    /// Takes the staging buffers that submitting the batch will need. If memory is short, that may submit it.
    pub(super) fn reserve_staging(&mut self, may_fault: bool) -> Result<()> {
        let staging = &self.device.0.staging;
        loop {
            if may_fault && self.engine.scratch.report.is_none() {
                let report = self.with_room(FAULT_BYTES, |gpu| staging.for_download(gpu, FAULT_BYTES))?;
                self.engine.scratch.report = Some(report);
            } else if cfg!(not(target_family = "wasm")) && self.engine.scratch.stage.is_none() {
                self.engine.scratch.stage = Some(self.with_room(PARAMETER_BYTES, |gpu| staging.for_parameters(gpu))?);
            } else {
                return Ok(());
            }
        }
    }

    /// Submits the batch if one more command, which fills this share of a batch, would overfill it. Then it waits if
    /// too much is in flight.
    pub(super) fn make_room(&mut self, share: f64, parameter_words: usize) -> Result<()> {
        let batch = &self.engine.batch;
        if batch.commands.len() >= MAX_COMMANDS
            || batch.load.share + share > 1.0
            || batch.parameters.len() + parameter_words > Scratch::PARAMETER_WORDS
        {
            // A refused batch has poisoned its own outputs, and is no fault of the work that comes next.
            let _ = self.submit();
        }
        self.throttle()?;
        self.engine.batch.load.share += share;
        Ok(())
    }

    fn throttle(&mut self) -> Result<()> {
        let in_flight = &mut self.engine.in_flight;
        let surplus = in_flight.len().saturating_sub(MAX_SUBMISSIONS_IN_FLIGHT);
        match in_flight.drain(..surplus).next_back() {
            Some(oldest) => self.device.0.gpu.wait(Some(oldest)),
            None => self.device.0.gpu.ensure_alive(),
        }
    }

    /// Sends the batch to the queue, without waiting. If it is refused, all that it wrote is poisoned.
    pub fn submit(&mut self) -> Result<()> {
        let shared = &self.device.0;
        if self.engine.batch.commands.is_empty() {
            shared.pool.destroy_evicted();
            return shared.gpu.ensure_alive();
        }
        let mut batch = std::mem::take(&mut self.engine.batch);
        shared.unreported.lock().watch(&batch.verdict, std::mem::take(&mut batch.causes));
        shared.counters.submissions.fetch_add(1, Ordering::Relaxed);
        let (load, start) = (std::mem::take(&mut batch.load), pace::now());
        let submission = batch.submit(shared, &mut self.engine.scratch)?;
        shared.gpu.pace.watch(&shared.gpu.queue, load, start);
        shared.pool.destroy_evicted();
        self.engine.in_flight.extend(submission);
        // Readbacks don't wait their turn, so a program of nothing else would grow this list.
        if self.engine.in_flight.len() > 16 * MAX_SUBMISSIONS_IN_FLIGHT {
            self.engine.in_flight.pop_front();
        }
        Ok(())
    }

    pub(super) fn latest_submission(&self) -> Option<wgpu::SubmissionIndex> {
        self.engine.in_flight.back().cloned()
    }

    /// Notes that the batch copies into all of `buffer`.
    pub(super) fn note_copy(&mut self, buffer: &Buffer) {
        let batch = &mut self.engine.batch;
        buffer.poison().mark(&crate::layout::ByteSet::all(), &Doubts::from(&batch.verdict));
        batch.touches_shared |= buffer.is_shared();
    }
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        if self.engine.batch.touches_shared && !self.engine.gathers {
            // A refusal poisons the outputs, and is reported when they are read.
            let _ = self.submit();
        }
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
