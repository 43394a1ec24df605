//! The precautions in the shader library that an adapter can do without.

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
    /// Turns off, in a linked module, the precautions that this adapter is known not to need. A browser tells too
    /// little about its adapter, and can't wait to find out.
    pub(super) fn drop_needless_precautions(&self, mut module: String) -> String {
        let mut settle = |name: &str, is_needed: fn(&Device) -> bool| {
            let careful = format!("const {name} = true;");
            let start = module.find(&careful).filter(|_| cfg!(not(target_family = "wasm")) && !is_needed(self));
            if let Some(start) = start {
                module.replace_range(start..start + careful.len(), &format!("const {name} = false;"));
            }
        };
        settle("MAY_FLUSH", Device::may_flush);
        settle("MAY_FOLD", Device::may_cut_corners);
        settle("MAY_MISROUND", Device::may_cut_corners);
        module
    }

    /// Whether a 64-bit store costs more than two of 32 bits. Mesa 22 stores lane by lane, through a copy of the register
    /// on the stack, and Intel's processors stall on reading back the upper half of a 512-bit one.
    pub(crate) fn stalls_on_wide_stores(&self) -> bool {
        // Only AMD's have SSE4a.
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512f") && !is_x86_feature_detected!("sse4a") {
            return !self.may_cut_corners() && self.has_native_f64() && self.0.info.driver.contains("Mesa 22");
        }
        false
    }

    /// Whether shaders must take care of subnormals themselves. The first call may wait for the device.
    ///
    /// Only a software adapter is asked, since one flag of its processor decides for every instruction and precision.
    /// A GPU may flush in some and not in others, and hides the few more operations behind its memory traffic.
    fn may_flush(&self) -> bool {
        let shared = &self.0;
        let is_asked = shared.info.kind == DeviceKind::Software && shared.profile == Profile::Auto;
        !is_asked || !shared.keeps_subnormals.get_or_init(|| probe(&shared.gpu) == Ok(true))
    }

    /// Whether the driver may fold tests of a float's bits, or misround a float64 quotient or root. No probe can rule
    /// that out. Only llvmpipe is trusted, which uses the processor's own instructions and which the tests run on.
    fn may_cut_corners(&self) -> bool {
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
    Ok(gpu.read_now(&sum, 0, add)? == 3u32.to_le_bytes())
}
