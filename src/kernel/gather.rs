//! Reads from computed positions, in one masked pass for each window of the source.

use super::window::{Walk, launch_in_window, merged, window_access, windows};
use super::{Access, Interface, Kernel, Region};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, Program};
use crate::kernel::Plan;

#[derive(Hash)]
struct Gather<'a> {
    program: &'a Program,
    inputs: usize,
    walk: Walk,
}

impl Kernel for Gather<'_> {
    const NAME: &'static str = "gather";
    /// A position is read only if it lies in the window.
    const IS_TRUSTED: bool = true;

    fn source(&self, io: &Interface) -> String {
        let (source, target) = (io.name(self.inputs), io.position(self.inputs + 1, 0..io.rank));
        let body = format!("store_out0({target}, load_{source}(params.{source}_offset + place));");
        self.walk.source_at_positions(io, self.program, self.inputs, &body)
    }
}

/// The same memory as plain bits, so that dtypes of one size share a shader.
pub(super) fn as_bits(region: &Region) -> Region {
    let dtype = match region.dtype.itemsize() {
        1 => DType::U8,
        2 => DType::U16,
        4 => DType::U32,
        8 => DType::U64,
        _ => region.dtype,
    };
    Region { dtype, ..region.clone() }
}

/// See [`Kind::Gather`](crate::work::Kind::Gather).
pub(super) fn plan(plan: &mut Plan, formula: &Formula, inputs: &[Region], output: &Region) -> Result<()> {
    let (inputs, source) = (&inputs[..inputs.len() - 1], &inputs[inputs.len() - 1]);
    if output.layout.size() == 0 {
        return Ok(());
    }
    let (device, source) = (plan.device(), as_bits(source));
    let regions = merged(inputs.iter().chain([output]));
    let output = as_bits(&regions[inputs.len()]);
    let walk = Walk::new(output.layout.size(), formula.program.cost(device.has_native_f64()), device);
    let kernel = Gather { program: &formula.program, inputs: inputs.len(), walk };
    for window in windows(&source, usize::MAX, device) {
        let mut accesses: Vec<_> = regions[..inputs.len()].iter().cloned().map(Access::read).collect();
        accesses.extend([window_access(&source, &window, &output.layout.shape, false), Access::write(output.clone())]);
        walk.plan(plan, launch_in_window(formula, accesses, &window), &kernel)?;
    }
    Ok(())
}
