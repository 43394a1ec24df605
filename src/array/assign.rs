//! Elementwise writes, which happen in program order and fuse with the expression that they store.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::fused::{Build, Fused, cut_small};
use super::policy::{Cut, Lineage};
use super::siblings::{Purpose, Siblings};
use super::write::{write, write_with};
use super::{Array, Input, Operand};
use crate::device::Queue;
use crate::error::{Result, ensure};
use crate::expr::{Formula, NodeId, Op, Value};
use crate::layout::{Dims, Layout, Order};
use crate::work::Kind;

/// Stores the result of an operation in `out`: NumPy's `out=`. The cast to its dtype may not lower the kind.
pub fn apply_into(op: Op, operands: impl IntoIterator<Item = Operand>, out: &Array) -> Result<()> {
    let build = |formula: &mut Formula, values: &[Value]| {
        let result = formula.apply(op, values)?;
        let dtype = formula.dtype(result);
        ensure!(dtype.kind() <= out.dtype.kind(), DType, "cannot store a {dtype} result in a {} array", out.dtype);
        formula.convert(result, out.dtype)
    };
    out.store(operands.into_iter().map(Input::from).collect(), &build).map_err(|error| error.during(op.name()))
}

impl Array {
    /// Sets every element from `value`, which is broadcast and cast as in NumPy's `self[...] = value`.
    /// The value may overlap this array.
    ///
    /// ```
    /// # use ndgpu::s;
    /// let x = ndgpu::default_device()?.array(&[0, 1, 2, 3], &[4])?;
    /// x.slice(s![1..])?.assign(x.slice(s![..-1])? * 10)?;
    /// assert_eq!(x.to_vec::<i32>()?, [0, 0, 10, 20]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn assign(&self, value: impl Into<Operand>) -> Result<()> {
        let mut inputs: SmallVec<[Input; 3]> = smallvec![Input::from(value)];
        if inputs[0].array().is_some_and(|value| value.is_same_view(self)) && self.is_writable() {
            return Ok(());
        }
        Input::relayout(&mut inputs, &|layout| Ok(without_spare_ones(layout, self.ndim())))?;
        self.store(inputs, &|formula, values| formula.convert(values[0], self.dtype))
            .map_err(|error| error.during("assign"))
    }

    /// `self = op(self, other)`, in place. The operators `+=`, `*=` and so on call this.
    pub fn update(&self, op: Op, other: impl Into<Operand>) -> Result<()> {
        apply_into(op, [self.into(), other.into()], self)
    }

    /// Stores what `build` makes of the inputs, which must have this array's dtype.
    pub(crate) fn store(
        &self,
        mut inputs: SmallVec<[Input; 3]>,
        build: &dyn Fn(&mut Formula, &[Value]) -> Result<NodeId>,
    ) -> Result<()> {
        Input::relayout(&mut inputs, &|layout| layout.broadcast_to(self.shape()))?;
        let mut build = build;
        self.device().enqueue(|queue| {
            let one_output = |formula: &mut Formula, values: &[Value]| Ok(smallvec![build(formula, values)?]);
            if self.redefine(queue, &inputs, &one_output)? {
                return Ok(());
            }
            self.store_overwritten(queue, &inputs)?;
            let mut fused = Fused::for_map(queue, &inputs, self.shape(), 1, &one_output)?;
            if fused.goes_in_steps(queue) {
                cut_small(queue, &inputs)?;
                fused = Fused::for_map(queue, &inputs, self.shape(), 1, &one_output)?;
            }
            // The old values of its own storage are of no further use.
            fused.sources.retain(|source| source.storage.as_ptr() != Arc::as_ptr(&self.storage));
            let tape = queue.taping().current();
            let siblings = Siblings::choose(queue, &fused, Purpose::Write(&inputs), 1, tape)?;
            // A temporary that reads this array dies here, and so isn't evaluated for its own sake. Other inputs stay,
            // so that an update which starts again reads what another thread has written meanwhile.
            let drops_inputs = inputs.iter().filter_map(Input::array).any(|input| self.is_read_by(input));
            if drops_inputs {
                inputs.clear();
            }
            let operands: SmallVec<[_; 4]> = fused.operands().cloned().collect();
            let written =
                write_with(queue, Kind::Map(&siblings.added_to(&fused.formula)), &operands, &[self], &siblings);
            if drops_inputs && queue.will_restart() {
                // Until then another thread may write to what it reads, so it waits as a deferred array.
                inputs.push(fused.into_array(queue, Lineage::NONE)?.into());
                build = &|formula, values| formula.convert(values[0], formula.own_dtype(values[0]));
                return written;
            }
            written.inspect(|()| fused.note_computed())
        })
    }

    /// A write to all of a deferred array gives it a new formula, so that a chain of updates is one kernel, and a
    /// value that is overwritten unread is never stored. Tells whether it could be done so.
    fn redefine(&self, queue: &mut Queue, inputs: &[Input], build: Build) -> Result<bool> {
        let (device, axes) = (self.device(), self.axis_order());
        let is_open = || self.storage.while_deferred(|it| it.tape.is_none() && !it.fused.formula.program.may_fault());
        if !device.fuses_widely() || is_open() != Some(true) || queue.is_any_taping() || !self.is_writable() {
            return Ok(false);
        }
        let layout = self.layout.select_axes(&axes);
        if self.bytes() != self.storage.bytes || self.size() == 0 || !layout.is_contiguous(Order::C) {
            return Ok(false);
        }
        // One that starts from a constant, or has other readers, is a loop's, whose rounds should all have one kernel.
        let is_loops = self.storage.while_deferred(|it| it.fused.is_constant() || it.was_read || it.was_computed);
        if is_loops == Some(true)
            && inputs.iter().filter_map(Input::array).any(|it| Arc::ptr_eq(&it.storage, &self.storage))
        {
            return Ok(false);
        }
        self.ensure_usable()?;
        let mut inputs = inputs.to_vec();
        Input::relayout(&mut inputs, &|layout| Ok(layout.select_axes(&axes)))?;
        let fused = Fused::for_map(queue, &inputs, &layout.shape, 1, build)?;
        let lineage = fused.lineage_after(&inputs);
        // Building it may have stored this array. A failure must come to light even if the array is overwritten again.
        if is_open() != Some(true)
            || !fused.can_wait(device)
            || fused.may_fail()
            || device.policy().ends_round(self.size(), &lineage)
        {
            return Ok(false);
        }
        inputs.iter().filter_map(Input::array).for_each(|operand| operand.storage.note_read());
        self.storage.redefine(queue, fused, lineage).map(|()| true)
    }

    /// Stores the inputs that a write in place would have to store anyway, so that it loads them.
    fn store_overwritten(&self, queue: &mut Queue, inputs: &[Input]) -> Result<()> {
        let Some(buffer) = self.storage.buffer() else { return Ok(()) };
        if (self.bytes() == self.storage.bytes && queue.may_move(&buffer)) || self.rim(queue).is_some() {
            return Ok(());
        }
        let arrays = || inputs.iter().filter_map(Input::array);
        for input @ Array { storage, .. } in arrays() {
            let is_held = Arc::strong_count(storage) > arrays().filter(|it| Arc::ptr_eq(&it.storage, storage)).count();
            if is_held && self.is_read_by(input) {
                storage.cut(queue, Cut::Overwritten)?;
            }
        }
        Ok(())
    }

    /// Whether `other` is deferred, and reads this array's buffer.
    fn is_read_by(&self, other: &Array) -> bool {
        let both = self.storage.buffer().zip(other.storage.formula());
        both.is_some_and(|(buffer, fused)| fused.buffers().any(|read| read.is_same_memory(&buffer)))
    }
}

/// [`Array::store`] for separate targets. They and the inputs all have one shape.
pub(crate) fn store_several(targets: &[&Array], inputs: &[Input], build: Build) -> Result<()> {
    targets[0].device().enqueue(|queue| {
        let fused = Fused::new(queue, inputs, targets[0].shape(), targets.len(), build)?;
        write(queue, Kind::Map(&fused.formula), &fused.inputs, targets).inspect(|()| fused.note_computed())
    })
}

/// A value may have more axes than its destination, if the extra ones lead and have length 1.
pub(super) fn without_spare_ones(layout: &Layout, rank: usize) -> Layout {
    let spare = layout.shape.iter().take(layout.rank().saturating_sub(rank)).take_while(|&&extent| extent == 1).count();
    layout.select_axes(&(spare..layout.rank()).collect::<Dims>())
}
