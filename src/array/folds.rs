//! Reductions that wait a moment, so that those of the same data share a pass.
//!
//! The ones that wait on a device can all be merged. One that can't join them has them run first.

use std::any::Any;
use std::sync::Arc;

use super::Array;
use super::fused::Fused;
use super::storage::Storage;
use crate::device::{Deferred, Device, Queue};
use crate::error::Result;
use crate::expr::{Formula, NodeId};
use crate::kernel::{self, Region, Source};
use crate::layout::{Layout, checked_bytes};
use crate::work::{Combiner, Kind, Work};

/// A reduction with one accumulator.
pub(super) struct Fold {
    pub fused: Fused,
    combiner: Combiner,
    /// The result's.
    layout: Layout,
}

impl Fold {
    /// Its result, or `None` if it can't wait.
    pub fn defer(queue: &mut Queue, fused: &Fused, combiner: &Combiner, layout: Layout) -> Result<Option<Array>> {
        let device = queue.device();
        if !device.fuses_widely()
            || combiner.identities.len() > 1
            || combiner.formula.program.may_fault()
            || fused.may_fail()
            || !fused.can_wait(device)
            || !device.policy().shares_pass(&fused.measure, 1)
            || queue.taping().current().is_some()
        {
            return Ok(None);
        }
        let mut fold = Fold { fused: fused.clone(), combiner: combiner.clone(), layout };
        fold.fused.sources.clear();
        let owed = queue.owed().live();
        let waiting = waiting(&owed);
        if let Some((storage, first)) = waiting.first() {
            let folds: Vec<_> = waiting.iter().map(|(_, fold)| &**fold).chain([&fold]).collect();
            if !fold.reads_with(first) || !fit_one_kernel(&folds, device) {
                storage.evaluate(queue)?;
            }
        }
        let (dtype, layout) = (fused.dtype(), fold.layout.clone());
        let bytes = checked_bytes(&layout.shape, dtype)?;
        device.ensure_fits(bytes)?;
        fused.note_computed();
        Ok(Some(Array { storage: Storage::folding(queue, fold, bytes)?, dtype, layout, is_read_only: false }))
    }

    fn reads_with(&self, other: &Fold) -> bool {
        let is_shared = |input: &Region| {
            input.is_stored()
                && input.layout.stored_size() == self.fused.measure.size
                && other.fused.inputs.iter().any(|theirs| theirs.same_elements(input))
        };
        self.fused.shape == other.fused.shape && self.layout == other.layout && self.fused.inputs.iter().any(is_shared)
    }

    /// Computes all that wait.
    pub fn run_all(queue: &mut Queue) -> Result<()> {
        let owed = queue.owed().live();
        let waiting = waiting(&owed);
        let (fused, combiner) = merge(&waiting.iter().map(|(_, fold)| &**fold).collect::<Vec<_>>(), queue.device());
        queue.on_tape(None, |queue| {
            let allocate = |(storage, fold): &(&Storage, Arc<Fold>)| {
                let source = Source::Buffer(queue.allocate(storage.bytes)?);
                Ok(Region { source, dtype: fold.fused.dtype(), layout: fold.layout.clone() })
            };
            let outputs = waiting.iter().map(allocate).collect::<Result<Vec<_>>>()?;
            let kind = Kind::Reduce { formula: &fused.formula, combiner: &combiner, shape: &fused.shape };
            kernel::run(queue, &[Work::new(kind, fused.operands().cloned(), outputs.iter().cloned())])?;
            let buffers = outputs.iter().filter_map(Region::buffer);
            waiting.iter().zip(buffers).for_each(|((storage, _), buffer)| storage.become_ready(buffer));
            Ok(())
        })
    }
}

fn waiting(owed: &[Arc<dyn Deferred>]) -> Vec<(&Storage, Arc<Fold>)> {
    let storages = owed.iter().filter_map(|array| (&**array as &dyn Any).downcast_ref::<Storage>());
    storages.filter_map(|storage| Some((storage, storage.fold()?))).collect()
}

fn fit_one_kernel(folds: &[&Fold], device: &Device) -> bool {
    let (fused, _) = merge(folds, device);
    fused.fits(folds.len(), device) && device.policy().shares_pass(&fused.measure, folds.len())
}

/// One reduction with an accumulator for each.
fn merge(folds: &[&Fold], device: &Device) -> (Fused, Combiner) {
    if let [only] = folds {
        return (only.fused.clone(), only.combiner.clone());
    }
    let (mut fused, mut merging) = (Fused::default(), Formula::default());
    for (number, Fold { fused: own, combiner, .. }) in folds.iter().enumerate() {
        fused.shape = own.shape.clone();
        let inputs: Vec<NodeId> = own.inputs.iter().map(|input| fused.add_input(input.clone())).collect();
        let tables: Vec<u32> = own.tables.iter().map(|table| fused.add_table(table)).collect();
        let term = fused.formula.copy_nodes(&own.formula, &inputs, &tables)[own.formula.program.outputs[0] as usize];
        fused.formula.program.outputs.push(term);
        let sides = [number, folds.len() + number].map(|side| merging.input(side, own.dtype()));
        let merged = merging.inline(&combiner.keeping_subnormals(), &sides);
        merging.program.outputs.extend(merged);
    }
    fused.remeasure(device);
    (fused, Combiner { formula: merging, identities: folds.iter().map(|fold| fold.combiner.identities[0]).collect() })
}
