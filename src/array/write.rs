//! The guard that every write goes through, and running work over arrays.

use std::borrow::Borrow;

use smallvec::SmallVec;

use super::Array;
use crate::device::Queue;
use crate::error::{Result, ensure};
use crate::kernel::{self, Region};
use crate::work::{Aliasing, Kind, Work};

impl<A: Borrow<Array>> Work<'_, A> {
    /// Queues it. Deferred inputs are evaluated first, and the outputs may overlap them but not each other.
    pub(crate) fn run(&self) -> Result<()> {
        self.outputs[0].borrow().device().enqueue(|queue| {
            let inputs = self.inputs.iter().map(|input| input.borrow().region(queue));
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

/// Runs work that reads `inputs` and writes [separate](ensure_separate_targets) targets. Deferred readers keep their old
/// values, and the result is as if the inputs had been copied first.
pub(super) fn write(queue: &mut Queue, kind: Kind, inputs: &[Region], targets: &[impl Borrow<Array>]) -> Result<()> {
    let device = queue.device();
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
        let replaces_all = kind.overwrites() && target.nbytes() == storage.bytes;
        let is_needed_as_it_is = |buffer| {
            let old = target.over(buffer);
            old.buffer().is_some_and(|buffer| {
                queue.may_move(buffer) && (buffer.is_worth_leaving_to_readers() || collides(&old))
            })
        };
        let output = if target.size() == 0 {
            Region::temporary(device, target.dtype, target.shape())?
        } else if replaces_all && storage.buffer().is_none_or(is_needed_as_it_is) {
            // Whoever needs the old contents keeps the old buffer, and nothing is evaluated or copied for them.
            let fresh = queue.allocate(storage.bytes as u64)?;
            moves.push((storage, fresh.clone()));
            target.over(fresh)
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
    units.push(work);
    units.append(&mut copies_back);
    kernel::run(queue, &units)?;
    drop(units);
    moves.into_iter().for_each(|(storage, fresh)| storage.move_to(fresh));
    Ok(())
}
