//! Proof that every batch ran to its end.
//!
//! On Metal, wgpu reports a command buffer that the system has killed as a success, and the next one runs on stale
//! bytes. It makes one of each compute pass, and one of each stretch of copies. So each stretch ends by copying the next
//! number to a witness, and each pass ends by advancing a counter to the witness if that is the next number. Once
//! either is left out the counter stays behind for good, and every readback brings the counter along.

use wgpu::BufferUsages;

use super::gpu::Gpu;
use super::{Backend, DeviceInfo, DeviceKind, Profile};
use crate::error::Result;

const ADVANCE: &str = "
struct Tally { counter: u32, witness: u32 }
@group(0) @binding(0) var<storage, read_write> tally: Tally;

@compute @workgroup_size(1)
fn main() {
    if tally.witness == tally.counter + 1u { tally.counter = tally.witness; }
}";

pub(super) struct Receipts {
    /// The counter, and then the witness.
    pub tally: wgpu::Buffer,
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    /// What the counter holds once all that has been submitted has run.
    pub expected: u32,
}

impl Receipts {
    /// Vulkan and GL lose the device when work is killed. Direct3D should, but Wine's drops dispatches in silence.
    /// A software adapter that stands in for GPUs keeps them too.
    pub fn if_needed(gpu: &Gpu, info: &DeviceInfo, profile: Profile) -> Result<Option<Self>> {
        let stands_in = info.kind == DeviceKind::Software && profile != Profile::Auto;
        if cfg!(target_family = "wasm") || !(matches!(info.backend, Backend::Metal | Backend::Dx12) || stands_in) {
            return Ok(None);
        }
        let tally = gpu.create_buffer(8, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)?;
        let (pipeline, bind_group) = gpu.scoped(|| gpu.small_kernel("ndgpu receipt", ADVANCE, &tally))?;
        Ok(Some(Self { tally, pipeline, bind_group, expected: 0 }))
    }

    /// Ends a stretch of copies. The next number lies in `numbers`, at this byte.
    pub fn witness(&self, encoder: &mut wgpu::CommandEncoder, numbers: &wgpu::Buffer, offset: u64) {
        encoder.copy_buffer_to_buffer(numbers, offset, &self.tally, 4, 4);
    }

    /// Ends a pass.
    pub fn advance(&self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    }
}

#[cfg(test)]
mod tests {
    use crate::{Array, Device, ErrorKind, Profile, Result};

    /// Counts up on the device, with an upload in the middle of one batch. The stretch or pass with the number
    /// `dropped` is left out of that batch, as if the system had killed it.
    fn count(dropped: Option<usize>, finish: fn(&Array) -> Result<()>) -> Result<Vec<i32>> {
        let device = Device::options().backend(crate::Backend::Cpu).profile(Profile::Gpu).open()?;
        let x = device.array(&[1, 2], &[2])?;
        x.to_vec::<i32>()?;
        device.lock().engine.batcher.batch.dropped = dropped;
        x.update(crate::Op::Add, 1)?;
        x.update(crate::Op::Add, device.array(&[10, 10], &[2])?)?;
        finish(&x)?;
        x.to_vec()
    }

    #[test]
    fn work_that_was_killed_is_an_error() {
        let flush: fn(&Array) -> Result<()> = |x| x.device().flush();
        assert_eq!(count(None, flush), Ok(vec![12, 13]));
        for dropped in 0..4 {
            assert_eq!(count(Some(dropped), flush).unwrap_err().kind(), ErrorKind::DeviceLost, "{dropped}");
        }
        // The last stretch is the readback's own.
        assert_eq!(count(Some(4), |_| Ok(())).unwrap_err().kind(), ErrorKind::DeviceLost);
        let synchronized = count(Some(1), |x| x.device().synchronize().map_err(|error| error.during("waiting")));
        assert!(synchronized.unwrap_err().to_string().starts_with("waiting: the device was lost"));
    }
}
