//! Finds whether an adapter takes subnormal numbers for zero, and tells what other care its arithmetic needs.

use super::gpu::Gpu;
use super::{Device, DeviceKind, Profile};
use crate::error::Result;

/// The workgroup's number is a zero that the driver can't fold, so the sum is made at run time.
const PROBE: &str = "
@group(0) @binding(0) var<storage, read_write> sum: f32;

@compute @workgroup_size(1)
fn main(@builtin(workgroup_id) group: vec3u) {
    sum = bitcast<f32>(group.x + 1u) + bitcast<f32>(group.y + 2u);
}";

impl Device {
    /// Whether shaders must take care of subnormals themselves. The first call may wait for the device.
    ///
    /// Only a software adapter is asked, since one flag of its processor decides for every instruction and precision.
    /// A GPU may flush in some and not in others, and hides the few more operations behind its memory traffic.
    pub(crate) fn may_flush(&self) -> bool {
        let shared = &self.0;
        let is_asked = shared.info.kind == DeviceKind::Software && shared.profile == Profile::Auto;
        !is_asked || !shared.keeps_subnormals.get_or_init(|| probe(&shared.gpu) == Ok(true))
    }

    /// Whether the driver may fold tests of a float's bits, or misround a float64 quotient or root. No probe can rule
    /// that out. Only llvmpipe is trusted, which uses the processor's own instructions and which the tests run on.
    pub(crate) fn may_cut_corners(&self) -> bool {
        !(self.0.info.name.starts_with("llvmpipe") && self.0.profile == Profile::Auto)
    }
}

fn probe(gpu: &Gpu) -> Result<bool> {
    let sum = gpu.create_buffer(4, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC)?;
    let add = |encoder: &mut wgpu::CommandEncoder| {
        let (pipeline, bind_group) = gpu.small_kernel("ndgpu subnormal probe", PROBE, &sum);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    };
    Ok(gpu.read_now((&sum, 0), add)? == 3u32.to_le_bytes())
}
