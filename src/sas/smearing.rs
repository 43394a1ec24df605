//! Takes the weighted mean of each pixel's samples, on the device.

use super::Precision;
use crate::{Array, Device, RawKernel, Result, args};

pub(super) struct Smearing {
    weights: Array,
    kernel: RawKernel,
}

impl Smearing {
    pub fn new(device: &Device, precision: Precision, weights: &[f64]) -> Result<Self> {
        let kernel = RawKernel::new(include_str!("../../shaders/sas/smearing.wgsl"));
        let kernel = kernel.input("sharp").input("weights").output("smeared").contiguous(true);
        Ok(Self {
            weights: precision.upload(device, weights, &[weights.len()])?,
            kernel: kernel.work_per_invocation(32 * weights.len() as u64 + 32),
        })
    }

    /// Smears each row.
    pub fn apply(&self, sharp: &Array) -> Result<Array> {
        let (sets, count) = (sharp.shape()[0], sharp.shape()[1] / self.weights.size());
        let smeared = sharp.device().empty(&[sets, count], sharp.dtype())?;
        let arguments = args![sharp = sharp, weights = &self.weights, smeared = &smeared];
        self.kernel.launch(&[count, sets], arguments)?;
        Ok(smeared)
    }
}
