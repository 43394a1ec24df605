//! Small formulas, run an operation at a time on shaders that they all share, until one kernel would repay its compiling.

use super::fused::Fused;
use crate::device::Queue;
use crate::error::Result;
use crate::expr::{Formula, Read};
use crate::kernel::{self, Region};
use crate::work::{Kind, Work, note};

impl Fused {
    /// Whether it is small, and has several operations.
    pub(super) fn is_weighed(&self, queue: &mut Queue) -> bool {
        let device = queue.device();
        device.weighs_compiling()
            && !self.steps.is_empty()
            && device.policy().is_small(self.measure.size)
            && queue.taping().current().is_none()
    }

    /// Notes that it is about to run, and tells whether it should do so in steps.
    pub(super) fn goes_in_steps(&self, queue: &mut Queue) -> bool {
        // What reads no buffer sets a program up, and is quickest made in one go.
        if !self.is_weighed(queue) || self.measure.bindings == 0 {
            return false;
        }
        let record = queue.history().of(&self.formula.program);
        record.spare_dispatches = record.spare_dispatches.saturating_add(self.steps.len());
        !self.measure.repays_compiling(record.spare_dispatches)
    }

    /// Stores the outputs of `formula`, which is its own but may have more of them.
    pub(super) fn run_in_steps(&self, queue: &mut Queue, formula: &Formula, outputs: &[Region]) -> Result<()> {
        let wanted = &formula.program.outputs;
        let inner = self.steps.iter().filter(|node| !wanted.contains(node)).map(|&node| (node, None));
        let mut ends: Vec<_> = wanted.iter().copied().zip(outputs.iter().cloned().map(Some)).chain(inner).collect();
        ends.sort_by_key(|&(node, _)| node);
        let (mut stored, mut steps) = (vec![None::<Region>; formula.program.node_count()], Vec::new());
        for (node, output) in ends {
            let output =
                output.map_or_else(|| Region::temporary(queue.device(), formula.dtype(node), &self.shape), Ok)?;
            let (step, reads) = formula.step(node, &|node| stored[node as usize].is_some());
            let region = |read| match read {
                Read::Input(number) => Some(self.inputs[number as usize].clone()),
                Read::Node(node) => stored[node as usize].clone(),
                Read::Table(number) => Some(self.tables[number as usize].clone()),
            };
            steps.push((step, reads.into_iter().filter_map(region).collect::<Vec<_>>(), output.clone()));
            stored[node as usize] = Some(output);
        }
        let units = steps
            .iter()
            .map(|(step, inputs, output)| Work::new(Kind::Map(step), inputs.iter().cloned(), [output.clone()]));
        kernel::run(queue, &units.collect::<Vec<_>>())?;
        note(format_args!("  in {} steps, since it is small and has yet to repay a kernel of its own", steps.len()));
        Ok(())
    }
}
