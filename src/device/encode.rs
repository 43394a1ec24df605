//! Turns a batch's plain list of commands into one wgpu submission.

use std::num::NonZeroU64;
use std::ops::Range;

use smallvec::SmallVec;
use wgpu::BufferUsages;

use super::Shared;
use super::batch::{Batch, MAX_COMMANDS};
use super::gpu::Gpu;
use super::pipeline::Pipeline;
use super::stopwatch::Stamps;
use super::verdict::Promise;
use crate::error::{Error, Result};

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
    Download {
        from: BoundRange,
        staging: wgpu::Buffer,
        mapped: Promise,
    },
}

/// A dispatch that may write a fault's number, plus one, to its slot.
pub(super) struct FaultCheck {
    pub promise: Promise,
    pub faults: Vec<Error>,
}

/// Buffers that every batch reuses. Queue writes are ordered between submissions, so one set is enough.
pub(super) struct Scratch {
    parameters: wgpu::Buffer,
    fault_slots: wgpu::Buffer,
    pub alignment_in_words: usize,
}

const FAULT_BYTES: u64 = 4 * MAX_COMMANDS as u64;

impl Scratch {
    pub const PARAMETER_WORDS: usize = 16_384;

    pub fn new(gpu: &Gpu) -> Result<Self> {
        let (uniform, storage) = (BufferUsages::UNIFORM, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        Ok(Self {
            parameters: gpu.create_buffer(4 * Self::PARAMETER_WORDS as u64, uniform | BufferUsages::COPY_DST)?,
            fault_slots: gpu.create_buffer(FAULT_BYTES, storage | BufferUsages::COPY_DST)?,
            alignment_in_words: gpu.device.limits().min_uniform_buffer_offset_alignment as usize / 4,
        })
    }
}

impl Batch {
    /// Submits the batch and settles its verdict.
    pub fn submit(self, shared: &Shared, scratch: &Scratch) -> Result<Option<wgpu::SubmissionIndex>> {
        let verdict = self.verdict.clone();
        let gpu = &shared.gpu;
        let submitted = (|| {
            let report =
                (!self.checks.is_empty()).then(|| shared.staging.for_download(gpu, FAULT_BYTES)).transpose()?;
            let submission = gpu.judged(&verdict, || {
                gpu.queue.write_buffer(&scratch.parameters, 0, bytemuck::cast_slice(&self.parameters));
                gpu.queue.submit([self.encode(gpu, scratch, report.as_ref())])
            })?;
            Ok((submission, report))
        })();
        // Settled before the promises are dropped, so that readers are told the real cause.
        let (submission, report) = submitted.inspect_err(|cause: &Error| verdict.settle(Err(cause.clone())))?;
        gpu.scoped(|| self.map_staging(shared, report))?;
        Ok(submission)
    }

    fn encode(&self, gpu: &Gpu, scratch: &Scratch, report: Option<&wgpu::Buffer>) -> wgpu::CommandBuffer {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        if report.is_some() {
            encoder.clear_buffer(&scratch.fault_slots, 0, None);
        }
        let mut open_pass: Option<wgpu::ComputePass<'static>> = None;
        for command in &self.commands {
            match command {
                Command::Dispatch { pipeline, parameters, bindings, may_fault, workgroups: [x, y, z] } => {
                    let ranges = [(&scratch.parameters, parameters.clone())]
                        .into_iter()
                        .chain(bindings.iter().map(|bound| (&bound.buffer, bound.bytes.clone())))
                        .chain(may_fault.then_some((&scratch.fault_slots, 0..FAULT_BYTES)));
                    let pass = open_pass.get_or_insert_with(|| {
                        let timestamp_writes =
                            self.stamps.as_ref().filter(|_| cfg!(not(target_family = "wasm"))).map(Stamps::around_pass);
                        let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
                        encoder.begin_compute_pass(&descriptor).forget_lifetime()
                    });
                    pass.set_pipeline(&pipeline.0.pipeline);
                    pass.set_bind_group(0, &bind_group(gpu, pipeline, ranges), &[]);
                    pass.dispatch_workgroups(*x, *y, *z);
                }
                Command::Upload { staging, to } => {
                    open_pass = None;
                    encoder.copy_buffer_to_buffer(staging, 0, &to.buffer, to.bytes.start, to.length());
                }
                Command::Download { from, staging, .. } => {
                    open_pass = None;
                    encoder.copy_buffer_to_buffer(&from.buffer, from.bytes.start, staging, 0, from.length());
                }
            }
        }
        drop(open_pass);
        if let Some(report) = report {
            encoder.copy_buffer_to_buffer(&scratch.fault_slots, 0, report, 0, FAULT_BYTES);
        }
        encoder.finish()
    }

    /// A buffer may be mapped only once the work that uses it has been submitted.
    fn map_staging(self, shared: &Shared, report: Option<wgpu::Buffer>) {
        for command in self.commands {
            match command {
                Command::Dispatch { .. } => {}
                Command::Upload { staging, .. } => shared.staging.recycle_upload(staging),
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

impl BoundRange {
    fn length(&self) -> u64 {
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
