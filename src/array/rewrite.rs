//! Changes to a fused formula that keep its values.

use std::sync::Arc;

use smallvec::smallvec;

use super::fused::{Fused, Inlined};
use super::storage::Storage;
use crate::device::{Buffer, Device};
use crate::expr::{Formula, NodeId};
use crate::kernel::{Region, Source};
use crate::layout::{Dims, Layout};
use crate::work::Combiner;

impl Fused {
    /// The same, but loading `source` from the buffer that it has been stored in. `None` if that gains nothing.
    pub(super) fn loading(&self, source: &Storage, buffer: &Arc<Buffer>) -> Option<Fused> {
        let is_it = |inlined: &&Inlined| std::ptr::eq(inlined.storage.as_ptr(), source);
        if self.formula.program.may_fault() || !self.sources.iter().any(|inlined| is_it(&inlined)) {
            return None;
        }
        let mut fused = self.clone();
        for Inlined { view, node, .. } in self.sources.iter().filter(is_it) {
            let dtype = self.formula.dtype(*node);
            fused.formula.program.make_input(*node, fused.inputs.len());
            fused.inputs.push(Region { source: Source::Buffer(buffer.clone()), dtype, layout: view.clone() });
        }
        let loaded: Vec<NodeId> = self.sources.iter().filter(is_it).map(|inlined| inlined.node).collect();
        fused.steps.retain(|step| !loaded.contains(step));
        fused.sources.retain(|inlined| !is_it(&&*inlined));
        fused.prune(&source.device);
        fused.fits(1, &source.device).then_some(fused)
    }

    /// Drops what its outputs don't need. It must have no faults.
    fn prune(&mut self, device: &Device) {
        let (formula, kept) = self.formula.pruned();
        let pick =
            |regions: &[Region], numbers: &[u32]| numbers.iter().map(|&it| regions[it as usize].clone()).collect();
        (self.inputs, self.tables) = (pick(&self.inputs, &kept.inputs), pick(&self.tables, &kept.tables));
        self.formula = formula;
        self.steps = self.steps.iter().filter_map(|&step| kept.nodes[step as usize]).collect();
        self.sources.retain(|inlined| kept.nodes[inlined.node as usize].map(|node| inlined.node = node).is_some());
        self.remeasure(device);
    }

    /// Its fold over the axes after the first few as an elementwise formula for each accumulator, whose axes are those
    /// few in `order`. `None` if that would be too long.
    pub(super) fn unrolled(&self, order: &[usize], combiner: &Combiner, device: &Device) -> Option<Vec<Fused>> {
        let has_several = combiner.identities.len() > 1;
        if combiner.formula.program.may_fault() || (has_several && self.formula.program.may_fault()) {
            return None;
        }
        let shape: Dims = order.iter().map(|&axis| self.shape[axis]).collect();
        let formula = Formula::constants(self.formula.program.output_dtypes(), &combiner.identities);
        let (merging, mut fused) = (combiner.keeping_subnormals(), Fused::default());
        (fused.formula, fused.shape) = (formula, shape);
        fused.tables = self.tables.clone();
        let tables: Vec<u32> = (0..self.tables.len() as u32).collect();
        for term in 0..self.shape[order.len()..].iter().product() {
            let at_term = |layout: &Layout| {
                let (mut kept, mut rest) = (layout.select_axes(order), term);
                for (&extent, stride) in layout.shape.iter().zip(&layout.strides).skip(order.len()).rev() {
                    kept.offset += (rest % extent) as isize * stride;
                    rest /= extent;
                }
                kept
            };
            let inputs = self.inputs.iter().map(|input| fused.add_input(input.with_layout(at_term(&input.layout))));
            let inputs: Vec<NodeId> = inputs.collect();
            let copies = fused.formula.copy_nodes(&self.formula, &inputs, &tables);
            for Inlined { storage, view, node } in &self.sources {
                fused.add_source(Inlined {
                    storage: storage.clone(),
                    view: at_term(view),
                    node: copies[*node as usize],
                });
            }
            let terms = self.formula.program.outputs.iter().map(|&output| copies[output as usize]);
            let sides: Vec<NodeId> = fused.formula.program.outputs.iter().copied().chain(terms).collect();
            fused.formula.program.outputs = fused.formula.inline(&merging, &sides);
        }
        fused.remeasure(device);
        if !has_several {
            return fused.fits(1, device).then(|| vec![fused]);
        }
        let alone = |&output: &NodeId| {
            let mut part = fused.clone();
            part.formula.program.outputs = smallvec![output];
            part.prune(device);
            part
        };
        (fused.fits(1, device) && fused.measure.is_short())
            .then(|| fused.formula.program.outputs.iter().map(alone).collect())
    }
}
