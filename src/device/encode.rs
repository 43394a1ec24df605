//! Turns a batch's plain list of commands into one wgpu submission.

use std::num::NonZeroU64;
use std::ops::Range;

use smallvec::SmallVec;
use wgpu::BufferUsages;

use super::batch::{Batch, MAX_COMMANDS};
use super::gpu::Gpu;
use super::receipt::Receipts;
use super::status::Promise;
use super::stopwatch::Stamps;
use super::transfer::fill;
use super::{Pipeline, Shared};
use crate::error::{Error, Result};

#[derive(Clone)]
pub(super) struct BoundRange {
    pub buffer: wgpu::Buffer,
    pub bytes: Range<u64>,
}

pub(super) enum Command {
    Dispatch {
        pipeline: Pipeline,
        parameters: Range<u64>,
        bindings: SmallVec<[BoundRange; 4]>,
        may_fault: bool,
        workgroups: [u32; 3],
    },
    #[cfg_attr(target_family = "wasm", expect(dead_code, reason = "a browser uploads through its queue"))]
    Upload {
        staging: wgpu::Buffer,
        to: BoundRange,
    },
    Copy {
        from: BoundRange,
        to: BoundRange,
    },
    Download {
        from: BoundRange,
        staging: wgpu::Buffer,
        mapped: Promise,
    },
}

/// Some copies, and the dispatches that follow them.
type Round<'a> = [&'a [Command]; 2];

/// A dispatch that may write a fault's number, plus one, to its slot.
pub(super) struct FaultCheck {
    pub promise: Promise,
    pub faults: Vec<Error>,
}

/// Buffers that every batch reuses. Each fills them with its own commands, so one set is enough.
pub(super) struct Scratch {
    parameters: wgpu::Buffer,
    fault_slots: wgpu::Buffer,
    pub alignment_in_words: usize,
    pub receipts: Option<Receipts>,
    /// The next batch's staging for its parameters, and for its faults. They are taken before it needs them, while a
    /// lack of memory can still fail one call and not the whole batch.
    pub stage: Option<wgpu::Buffer>,
    pub report: Option<wgpu::Buffer>,
}

pub(super) const FAULT_BYTES: u64 = 4 * MAX_COMMANDS as u64;
pub(super) const PARAMETER_BYTES: u64 = 64 << 10;

impl Scratch {
    /// The rest of the staging buffer is for the numbers of [`Receipts`].
    pub const PARAMETER_WORDS: usize = PARAMETER_BYTES as usize / 4 - 64;

    pub fn new(gpu: &Gpu, receipts: Option<Receipts>) -> Result<Self> {
        let (uniform, storage) = (BufferUsages::UNIFORM, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        Ok(Self {
            parameters: gpu.create_buffer(PARAMETER_BYTES, uniform | BufferUsages::COPY_DST)?,
            fault_slots: gpu.create_buffer(FAULT_BYTES, storage | BufferUsages::COPY_DST)?,
            alignment_in_words: gpu.device.limits().min_uniform_buffer_offset_alignment as usize / 4,
            receipts,
            stage: None,
            report: None,
        })
    }
}

impl Batch {
    /// Submits the batch and settles its status.
    pub fn submit(mut self, shared: &Shared, scratch: &mut Scratch) -> Result<Option<wgpu::SubmissionIndex>> {
        let (gpu, status) = (&shared.gpu, self.status.clone());
        let (parameter_bytes, mut last_number) = (4 * self.parameters.len() as u64, 0);
        if let Some(receipts) = &scratch.receipts {
            let rounds = self.rounds().0.len() as u32;
            self.parameters.extend((1..=rounds).map(|round| receipts.expected.wrapping_add(round)));
            last_number = receipts.expected.wrapping_add(rounds);
        }
        let stage = scratch.stage.take_if(|_| !self.parameters.is_empty());
        let report = scratch.report.take_if(|_| !self.checks.is_empty());
        let submitted = gpu.tracked(&status, || {
            let parameters = bytemuck::cast_slice(&self.parameters);
            match &stage {
                // A mapping fails only on a device that is lost, which the submission reports.
                Some(stage) => drop(fill(stage, parameters)),
                None if parameters.is_empty() => {}
                // Only in a browser. Natively, it would lose the device if memory were full.
                None => gpu.queue.write_buffer(&scratch.parameters, 0, parameters),
            }
            let stage = stage.as_ref().map(|stage| (stage, parameter_bytes));
            gpu.queue.submit([self.encode(gpu, scratch, stage, report.as_ref())])
        });
        // Settled before the promises are dropped, so that readers are told the real cause.
        let submission = submitted.inspect_err(|cause: &Error| status.settle(Err(cause.clone())))?;
        scratch.receipts.iter_mut().for_each(|receipts| receipts.expected = last_number);
        gpu.scoped(|| self.map_staging(shared, [stage, report]))?;
        Ok(submission)
    }

    /// At least one round of copies and then dispatches, and the downloads that end the batch.
    fn rounds(&self) -> (SmallVec<[Round<'_>; 2]>, &[Command]) {
        let split =
            |commands: &'_ [Command], holds: fn(&Command) -> bool| commands.iter().take_while(|c| holds(c)).count();
        let is_dispatch = |command: &Command| matches!(command, Command::Dispatch { .. });
        let is_copy = |command: &Command| matches!(command, Command::Upload { .. } | Command::Copy { .. });
        let (mut rounds, mut rest) = (SmallVec::<[_; 2]>::new(), &self.commands[..]);
        while rounds.is_empty() || rest.first().is_some_and(|next| is_copy(next) || is_dispatch(next)) {
            let (copies, dispatches);
            (copies, rest) = rest.split_at(split(rest, is_copy));
            (dispatches, rest) = rest.split_at(split(rest, is_dispatch));
            rounds.push([copies, dispatches]);
        }
        (rounds, rest)
    }

    /// `stage` holds this many bytes of parameters, and then the number of each round's receipt.
    fn encode(
        &self,
        gpu: &Gpu,
        scratch: &Scratch,
        stage: Option<(&wgpu::Buffer, u64)>,
        report: Option<&wgpu::Buffer>,
    ) -> wgpu::CommandBuffer {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut parts = 0..;
        // Each stretch of copies, and each pass, is one part.
        let mut part = |encode: &mut dyn FnMut(&mut wgpu::CommandEncoder)| {
            if !self.drops(parts.next()) {
                encode(&mut encoder);
            }
        };
        let (rounds, downloads) = self.rounds();
        for (round, [copies, dispatches]) in (0..).zip(rounds) {
            part(&mut |encoder| {
                if round == 0 && report.is_some() {
                    encoder.clear_buffer(&scratch.fault_slots, 0, None);
                }
                if let Some((stage, bytes)) = stage.filter(|&(_, bytes)| round == 0 && bytes > 0) {
                    encoder.copy_buffer_to_buffer(stage, 0, &scratch.parameters, 0, bytes);
                }
                copies.iter().for_each(|command| command.copy(encoder));
                if let Some((receipts, (stage, bytes))) = scratch.receipts.as_ref().zip(stage) {
                    receipts.witness(encoder, stage, bytes + 4 * round);
                }
            });
            if !dispatches.is_empty() || scratch.receipts.is_some() {
                part(&mut |encoder| self.encode_pass(encoder, dispatches, gpu, scratch));
            }
        }
        part(&mut |encoder| {
            downloads.iter().for_each(|command| command.copy(encoder));
            if let Some(report) = report {
                encoder.copy_buffer_to_buffer(&scratch.fault_slots, 0, report, 0, FAULT_BYTES);
            }
        });
        encoder.finish()
    }

    #[cfg(test)]
    fn drops(&self, part: Option<usize>) -> bool {
        self.dropped == part
    }

    #[cfg(not(test))]
    fn drops(&self, _: Option<usize>) -> bool {
        false
    }

    fn encode_pass(&self, encoder: &mut wgpu::CommandEncoder, dispatches: &[Command], gpu: &Gpu, scratch: &Scratch) {
        let timestamp_writes = self.stamps.as_ref().filter(|_| !dispatches.is_empty()).map(Stamps::around_pass);
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for command in dispatches {
            let Command::Dispatch { pipeline, parameters, bindings, may_fault, workgroups: [x, y, z] } = command else {
                continue;
            };
            let ranges = [(&scratch.parameters, parameters.clone())]
                .into_iter()
                .chain(bindings.iter().map(|bound| (&bound.buffer, bound.bytes.clone())))
                .chain(may_fault.then_some((&scratch.fault_slots, 0..FAULT_BYTES)));
            pass.set_pipeline(&pipeline.0.pipeline);
            pass.set_bind_group(0, &bind_group(gpu, pipeline, ranges), &[]);
            pass.dispatch_workgroups(*x, *y, *z);
        }
        scratch.receipts.iter().for_each(|receipts| receipts.advance(&mut pass));
    }

    /// A buffer may be mapped only once the work that uses it has been submitted.
    fn map_staging(self, shared: &Shared, [stage, report]: [Option<wgpu::Buffer>; 2]) {
        stage.into_iter().for_each(|stage| shared.staging.recycle_upload(stage, true));
        for command in self.commands {
            match command {
                Command::Dispatch { .. } | Command::Copy { .. } => {}
                Command::Upload { staging, .. } => shared.staging.recycle_upload(staging, false),
                Command::Download { staging, mapped, .. } => {
                    staging.map_async(wgpu::MapMode::Read, .., move |result| {
                        if result.is_ok() {
                            mapped.0.settle(Ok(()));
                        }
                        drop(mapped);
                    })
                }
            }
        }
        let Some(report) = report else { return };
        let (staging, checks) = (shared.staging.clone(), self.checks);
        report.clone().map_async(wgpu::MapMode::Read, .., move |_| {
            let Ok(slots) = report.get_mapped_range(..) else { return };
            for (check, slot) in checks.iter().zip(slots.as_chunks::<4>().0) {
                let fault = u32::from_le_bytes(*slot).checked_sub(1);
                let last = check.faults.len() - 1;
                check.promise.0.settle(fault.map_or(Ok(()), |at| Err(check.faults[last.min(at as usize)].clone())));
            }
            drop(slots);
            staging.recycle_download(report);
        });
    }
}

impl Command {
    fn copy(&self, encoder: &mut wgpu::CommandEncoder) {
        match self {
            Self::Dispatch { .. } => {}
            Self::Upload { staging, to } => {
                encoder.copy_buffer_to_buffer(staging, 0, &to.buffer, to.bytes.start, to.length());
            }
            Self::Copy { from, to } => {
                encoder.copy_buffer_to_buffer(&from.buffer, from.bytes.start, &to.buffer, to.bytes.start, to.length());
            }
            Self::Download { from, staging, .. } => {
                encoder.copy_buffer_to_buffer(&from.buffer, from.bytes.start, staging, 0, from.length());
            }
        }
    }
}

impl BoundRange {
    pub fn length(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

fn bind_group<'a>(
    gpu: &Gpu,
    pipeline: &Pipeline,
    ranges: impl Iterator<Item = (&'a wgpu::Buffer, Range<u64>)>,
) -> wgpu::BindGroup {
    let entry = |(binding, (buffer, bytes)): (u32, (&'a wgpu::Buffer, Range<u64>))| {
        let range = wgpu::BufferBinding { buffer, offset: bytes.start, size: NonZeroU64::new(bytes.end - bytes.start) };
        wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(range) }
    };
    let entries: SmallVec<[_; 8]> = (0..).zip(ranges).map(entry).collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.0.layout,
        entries: &entries,
    })
}
