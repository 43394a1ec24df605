//! The guard that every write goes through, and running work over arrays.

use std::borrow::Borrow;

use smallvec::SmallVec;

use super::Array;
use super::siblings::Siblings;
use crate::device::Queue;
use crate::error::{Result, ensure};
use crate::kernel::{self, Region};
use crate::layout::Layout;
use crate::work::{Aliasing, Kind, Work};

impl<A: Borrow<Array>> Work<'_, A> {
    /// Queues it. Deferred inputs are evaluated first, and the outputs may overlap them but not each other.
    pub(crate) fn run(&self) -> Result<()> {
        self.outputs[0].borrow().device().enqueue(|queue| {
            // A selection by a mask is made from snapshots, which are read only this once.
            let region =
                if matches!(self.kind, Kind::Pack | Kind::Compact) { Array::original_region } else { Array::region };
            let inputs = self.inputs.iter().map(|input| region(input.borrow(), queue));
            let inputs = inputs.collect::<Result<SmallVec<[_; 3]>>>()?;
            write(queue, self.kind, &inputs, &self.outputs)
        })
    }
}

/// Checks what [`write`] would of each target, and that no two overlap.
pub(crate) fn ensure_separate_targets(targets: &[&Array]) -> Result<()> {
    for (number, target) in targets.iter().enumerate() {
        targets[0].device().ensure_same(target.device())?;
        target.ensure_writable("an output")?;
        let overlaps = targets[..number].iter().any(|earlier| earlier.may_share_memory(target));
        ensure!(!overlaps, Value, "output {number} may overlap an earlier one");
    }
    Ok(())
}

impl Array {
    /// The rest of its storage, if an elementwise write to it may fill a new buffer, and give that the rest afterwards.
    pub(super) fn rim(&self, queue: &Queue) -> Option<Vec<Layout>> {
        let (device, storage) = (self.device(), &self.storage);
        let size = usize::try_from(storage.bytes / self.dtype.bytes(1)).ok()?;
        if !device.fuses_widely() || !device.policy().leaves_rim(self.size(), size) || self.size() == 0 {
            return None;
        }
        let is_plain = match (storage.buffer(), storage.formula()) {
            // A copy would trace a failure less finely.
            (Some(buffer), _) => queue.may_move(&buffer) && !buffer.may_hold_fault(),
            (_, Some(fused)) => fused.is_constant() && fused.dtype() == self.dtype && !queue.is_any_taping(),
            _ => false,
        };
        self.layout.rim(size).filter(|_| is_plain && self.dtype.bytes(size) == storage.bytes)
    }
}

/// Runs work that reads `inputs` and writes [separate](ensure_separate_targets) targets. Deferred readers keep their old
/// values, and the result is as if the inputs had been copied first.
pub(super) fn write(queue: &mut Queue, kind: Kind, inputs: &[Region], targets: &[impl Borrow<Array>]) -> Result<()> {
    write_with(queue, kind, inputs, targets, &Siblings::default())
}

/// [`write`], for a map whose last outputs are its siblings.
pub(super) fn write_with(
    queue: &mut Queue,
    kind: Kind,
    inputs: &[Region],
    targets: &[impl Borrow<Array>],
    siblings: &Siblings,
) -> Result<()> {
    let device = queue.device();
    let constant = targets[0].borrow().storage.formula();
    let can_read = |input: &Region, output: &Region| match kind.aliasing() {
        Aliasing::None => !input.shares_memory(output),
        Aliasing::Elementwise => output.can_be_written_while_reading(input, device),
        Aliasing::Any => true,
    };
    // A table is read anywhere, whatever its layout.
    let tables =
        &inputs[inputs.len() - if let Kind::Map(formula) = kind { formula.program.table_count() } else { 0 }..];
    let mut work = Work::new(kind, inputs.iter().cloned(), []);
    let (mut units, mut copies_back, mut moves) = (Vec::new(), Vec::new(), Vec::new());
    for target in targets.iter().map(Borrow::borrow) {
        device.ensure_same(target.device())?;
        target.ensure_writable("the destination")?;
        target.ensure_usable()?;
        let collides = |output: &Region| {
            !inputs.iter().all(|input| can_read(input, output))
                || tables.iter().chain(&work.outputs).any(|other| other.shares_memory(output))
        };
        let storage = &target.storage;
        let rim = match kind {
            _ if kind.overwrites() && target.bytes() == storage.bytes => Some(Vec::new()),
            Kind::Map(_) if targets.len() == 1 => target.rim(queue),
            _ => None,
        };
        let is_needed_as_it_is = |buffer| {
            let old = target.over(buffer);
            old.buffer().is_some_and(|buffer| {
                queue.may_move(buffer) && (buffer.is_worth_leaving_to_readers() || collides(&old))
            })
        };
        let output = if target.size() == 0 {
            Region::temporary(device, target.dtype, target.shape())?
        } else if let Some(rim) = rim.filter(|_| storage.buffer().is_none_or(is_needed_as_it_is)) {
            // Whoever needs the old contents keeps the old buffer, and nothing is evaluated or copied for them.
            let fresh = queue.allocate(storage.bytes)?;
            moves.push((storage, fresh.clone()));
            let new = target.over(fresh);
            for part in rim {
                let old = storage.buffer().map(|buffer| target.over(buffer).with_layout(part.clone()));
                let kind = constant.as_ref().map_or(Kind::Copy, |fused| Kind::Map(&fused.formula));
                units.push(Work::new(kind, old, [new.with_layout(part)]));
            }
            new
        } else {
            let own = target.over(storage.settle(queue)?);
            if collides(&own) {
                let scratch = Region::temporary(device, target.dtype, target.shape())?;
                units.extend((!kind.overwrites()).then(|| Work::new(Kind::Copy, [own.clone()], [scratch.clone()])));
                copies_back.push(Work::new(Kind::Copy, [scratch.clone()], [own]));
                scratch
            } else {
                own
            }
        };
        work.outputs.push(output);
    }
    work.outputs.extend(siblings.regions());
    units.push(work);
    units.append(&mut copies_back);
    kernel::run(queue, &units)?;
    drop(units);
    moves.into_iter().for_each(|(storage, fresh)| storage.move_to(fresh));
    siblings.become_ready();
    Ok(())
}
