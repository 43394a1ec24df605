//! Applies a resolution on the device, as a matrix whose rows are short runs.

use super::Precision;
use crate::{Array, Device, RawKernel, Result, args};

pub(super) struct Smearing {
    /// For each result: its first point, how many it has, and where their weights start.
    spans: Array,
    weights: Array,
    kernel: RawKernel,
}

impl Smearing {
    pub fn new(device: &Device, precision: Precision, spans: &[[usize; 3]], weights: &[f64]) -> Result<Self> {
        let longest = spans.iter().map(|&[_, count, _]| count as u64).max().unwrap_or(0);
        let kernel = RawKernel::new(include_str!("../../shaders/sas/smearing.wgsl"));
        let kernel = kernel.input("sharp").input("spans").input("weights").output("smeared").contiguous(true);
        let numbers: Vec<u32> = spans.iter().flatten().map(|&number| number as u32).collect();
        Ok(Self {
            spans: device.array(&numbers, &[numbers.len()])?,
            weights: precision.upload(device, weights, &[weights.len()])?,
            kernel: kernel.work_per_invocation(32 * longest + 32),
        })
    }

    /// Smears each row.
    pub fn apply(&self, sharp: &Array) -> Result<Array> {
        let (sets, count) = (sharp.shape()[0], self.spans.size() / 3);
        let smeared = sharp.device().empty(&[sets, count], sharp.dtype())?;
        let arguments = args![sharp = sharp, spans = &self.spans, weights = &self.weights, smeared = &smeared];
        self.kernel.launch(&[count, sets], arguments)?;
        Ok(smeared)
    }
}
