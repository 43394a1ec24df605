//! The deferred arrays that a kernel computes on its way, and stores too, since another would compute them again.

use std::borrow::Cow;
use std::sync::{Arc, Weak};

use super::Input;
use super::fused::{Fused, Inlined};
use super::storage::{Pending, Storage};
use crate::device::{Queue, TapeId};
use crate::error::Result;
use crate::expr::{Formula, NodeId};
use crate::kernel::{Region, Source};
use crate::layout::{Order, memory_order};

/// What a kernel is run for.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// To compute this deferred array.
    Evaluation(&'a Storage),
    /// A write of these operands.
    Write(&'a [Input]),
    Reduction,
}

/// Each with its node in the formula, and where that goes.
#[derive(Default)]
pub(super) struct Siblings(Vec<(Arc<Storage>, NodeId, Region)>);

fn has(fused: &Fused, storage: &Arc<Storage>) -> bool {
    fused.sources.iter().any(|inlined| inlined.storage.as_ptr() == Arc::as_ptr(storage))
}

impl Siblings {
    /// For a kernel that has `outputs` of its own, and belongs to `tape`.
    pub fn choose(
        queue: &mut Queue,
        fused: &Fused,
        purpose: Purpose,
        outputs: usize,
        tape: Option<TapeId>,
    ) -> Result<Self> {
        let (device, mut chosen) = (queue.device(), Self::default());
        // A failure spoils every output of a kernel, and must not reach an array that doesn't depend on it.
        if !device.fuses_widely() || fused.sources.is_empty() || fused.measure.size == 0 || fused.may_fail() {
            return Ok(chosen);
        }
        for Inlined { storage, view, node } in fused.sources.iter().rev() {
            let Some(source) = storage.upgrade() else { continue };
            let look = |it: &mut Pending| {
                (it.tape == tape).then(|| (it.fused.clone(), it.dependents.clone(), it.was_computed))
            };
            let Some((own, dependents, was_computed)) = source.while_deferred(look).flatten() else { continue };
            let is_whole = own.measure.size == fused.measure.size
                && view.offset == 0
                && view.select_axes(&memory_order(view.rank(), &[view])).is_contiguous(Order::C);
            let is_chosen = chosen.0.iter().any(|(known, ..)| Arc::ptr_eq(known, &source));
            if !is_whole || is_chosen || !fused.fits(outputs + chosen.0.len() + 1, device) {
                continue;
            }
            let waits_elsewhere = |other: Arc<Storage>| {
                !matches!(purpose, Purpose::Evaluation(owner) if std::ptr::eq(&*other, owner))
                    && !has(fused, &other)
                    && other.formula().is_some_and(|it| has(&it, &source))
            };
            let is_covered = |(later, ..): &(Arc<Storage>, _, _)| later.formula().is_some_and(|it| has(&it, &source));
            let is_shared = || {
                own.measure.repays_storing(2)
                    && !chosen.0.iter().any(is_covered)
                    && dependents.iter().filter_map(Weak::upgrade).any(waits_elsewhere)
            };
            let is_small = device.policy().is_small(own.measure.size);
            let is_needed_again = !is_small && {
                let record = queue.history().of(&own.formula.program);
                record.is_needed_again |=
                    was_computed && own.measure.repays_storing(2) && !chosen.0.iter().any(is_covered);
                record.is_needed_again
            };
            let is_wanted = match purpose {
                // An array that is still alive has a name in the program, and a small one costs nothing to store.
                Purpose::Evaluation(_) => is_small || is_needed_again || is_shared(),
                Purpose::Write(operands) => {
                    let is_operand =
                        operands.iter().filter_map(Input::array).any(|it| Arc::ptr_eq(&it.storage, &source));
                    is_needed_again || (is_small && !is_operand)
                }
                // A window on it could change the blocks of the sum, and so its rounding.
                Purpose::Reduction => is_needed_again && 2 * source.bytes <= device.limits().max_binding_size,
            };
            if is_wanted && source.has_room() {
                let memory = Source::Buffer(queue.allocate(source.bytes)?);
                let region = Region { source: memory, dtype: own.dtype(), layout: view.clone() };
                chosen.0.push((source, *node, region));
            }
        }
        Ok(chosen)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The formula, with an output for each after its own.
    pub fn added_to<'a>(&self, formula: &'a Formula) -> Cow<'a, Formula> {
        let mut formula = Cow::Borrowed(formula);
        self.0.iter().for_each(|&(_, node, _)| formula.to_mut().program.outputs.push(node));
        formula
    }

    pub fn regions(&self) -> impl Iterator<Item = Region> {
        self.0.iter().map(|(.., region)| region.clone())
    }

    /// For when the kernel has been queued.
    pub fn become_ready(&self) {
        for (storage, _, region) in &self.0 {
            region.buffer().into_iter().for_each(|buffer| storage.become_ready(buffer));
        }
    }
}
