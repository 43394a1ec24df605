//! Kernels that write several arrays at once.

use super::fused::{Build, Fused};
use super::{Array, Input, Write, is_apart};
use crate::device::Recorder;
use crate::error::{Result, ensure};
use crate::kernel::Region;

/// Checks what [`Array::write_with`] would of each target, and that no two overlap.
pub(crate) fn ensure_separate_targets(targets: &[&Array]) -> Result<()> {
    for (number, target) in targets.iter().enumerate() {
        targets[0].device().ensure_same(target.device())?;
        target.ensure_writable("an output")?;
        let overlaps = targets[..number].iter().any(|earlier| earlier.may_share_memory(target));
        ensure!(!overlaps, Value, "output {number} may overlap an earlier one");
    }
    Ok(())
}

/// [`Array::write_with`] for [separate](ensure_separate_targets) targets. No two of the regions share a buffer.
pub(crate) fn write_several(
    recorder: &mut Recorder,
    targets: &[&Array],
    (how, inputs): (Write, &[Region]),
    can_read: &dyn Fn(&Region, &Region) -> bool,
    kernel: &mut dyn FnMut(&mut Recorder, &[Region]) -> Result<()>,
) -> Result<()> {
    let Some((last, earlier)) = targets.split_last() else { return kernel(recorder, &[]) };
    write_several(recorder, earlier, (how, inputs), can_read, &mut |recorder, claimed| {
        let mut finish = |recorder: &mut Recorder, region: &Region| {
            kernel(recorder, &[claimed, std::slice::from_ref(region)].concat())
        };
        if last.size() == 0 {
            let nothing = Region::allocate(recorder, last.dtype, last.shape())?;
            return finish(recorder, &nothing);
        }
        let can_share = |other: &Region, target: &Region| {
            can_read(other, target) && claimed.iter().all(|taken| is_apart(taken, target))
        };
        last.write_with(recorder, (how, &[inputs, claimed].concat()), &can_share, &mut finish)
    })
}

/// [`Array::store`] for separate targets. They and the inputs all have one shape.
pub(crate) fn store_several(targets: &[&Array], inputs: &[Input], build: Build) -> Result<()> {
    let device = targets[0].device();
    let recorder = &mut device.record();
    let fused = Fused::new(recorder, (inputs, targets[0].shape()), targets.len(), &build)?;
    let can_read = |input: &Region, target: &Region| target.can_be_written_while_reading(input, device);
    write_several(recorder, targets, (Write::Overwrite, &fused.inputs), &can_read, &mut |recorder, regions| {
        fused.store(recorder, regions)
    })
}
