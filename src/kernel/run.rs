//! The one place that runs work.

use super::plan::Plan;
use super::{Region, contract, gather, map, reduce, scan, scatter, sort};
use crate::device::Queue;
use crate::error::Result;
use crate::work::{Kind, Work, note};

/// Queues units of work, in order. Each may read only what its [aliasing](Kind::aliasing) allows.
///
/// All are planned before any is issued. So if a shader has yet to be compiled, nothing has happened, and
/// [`Device::enqueue`](crate::Device::enqueue) can let go of the lock and start again.
pub(crate) fn run(queue: &mut Queue, units: &[Work<Region>]) -> Result<()> {
    Plan::carry_out(queue, |plan| units.iter().try_for_each(|work| lower(plan, work)))?;
    units.iter().for_each(|work| note(format_args!("{work}")));
    Ok(())
}

/// Hands a unit to its generator.
fn lower(plan: &mut Plan, Work { kind, inputs, outputs }: &Work<Region>) -> Result<()> {
    for output in outputs.iter().filter(|_| kind.overwrites()) {
        if !inputs.iter().any(|input| input.same_elements(output)) {
            plan.clear_poison(output);
        }
    }
    match *kind {
        Kind::Upload(bytes) => plan.upload(bytes, &outputs[0]),
        Kind::Copy => map::copy(plan, &inputs[0], &outputs[0]),
        #[cfg(feature = "stencil")]
        Kind::Map(formula) if super::stencil::plan_as_stencil(plan, formula, inputs, outputs)? => Ok(()),
        Kind::Map(formula) => map::plan(plan, formula, inputs, outputs),
        Kind::Reduce { formula, combiner, shape } => {
            reduce::Reduction { formula, combiner, shape, scratch_bytes: u64::MAX }.plan(plan, inputs, outputs)
        }
        Kind::Scan { formula, combine } => scan::Level { formula, inputs, combine }.plan(plan, outputs),
        Kind::Sort { descending } => sort::plan(plan, &inputs[0], outputs, descending),
        #[cfg(feature = "radix")]
        Kind::Select => sort::select(plan, &inputs[0], &inputs[1], &outputs[0]),
        #[cfg(feature = "radix")]
        Kind::Partition { descending } => sort::partition(plan, &inputs[0], &inputs[1], outputs, descending),
        Kind::Search { after_equals } => sort::search(plan, &inputs[0], &inputs[1], after_equals, &outputs[0]),
        Kind::Gather(formula) => gather::plan(plan, formula, inputs, &outputs[0]),
        Kind::Scatter { formula, deposit } => scatter::plan(plan, formula, inputs, deposit, &outputs[0]),
        Kind::Tally { formula, binning, combiner } => {
            super::tally::plan(plan, formula, inputs, binning, combiner, &outputs[0])
        }
        #[cfg(feature = "ufuncs")]
        Kind::Fold { step, how } => super::fold::plan(plan, step, how, inputs, outputs),
        #[cfg(feature = "ufuncs")]
        Kind::Update { formula, step } => super::update::plan(plan, formula, step, inputs, &outputs[0]),
        Kind::Pack => super::mask::pack(plan, &inputs[0], outputs),
        Kind::Compact | Kind::Expand => super::mask::plan(plan, inputs, &outputs[0], *kind == Kind::Expand),
        Kind::Contract(update) => {
            contract::Contraction { inputs: inputs.to_vec(), output: outputs[0].clone(), update }.plan(plan)
        }
        #[cfg(feature = "stencil")]
        Kind::Stencil { formula, taps, steps } => {
            super::stencil::Problem { formula, fields: inputs, taps }.plan(plan, outputs, steps)
        }
        #[cfg(feature = "fft")]
        Kind::Fft(step) => super::fft::plan(plan, step, inputs, outputs),
        #[cfg(feature = "linalg")]
        Kind::Factor(step) => super::factor::plan(plan, step, inputs, outputs),
        #[cfg(feature = "linalg")]
        Kind::Spectral(step) => super::spectral::plan(plan, step, inputs, outputs),
        #[cfg(feature = "scipy")]
        Kind::Image(step) => super::image::plan(plan, step, inputs, outputs),
        #[cfg(feature = "kernels")]
        Kind::Raw(call) => super::raw::plan(plan, call, inputs, outputs),
    }
}
