//! Elementwise writes, which happen in program order and fuse with the expression that they store.

use smallvec::{SmallVec, smallvec};

use super::fused::{Build, Fused};
use super::policy::Lineage;
use super::write::write;
use super::{Array, Input, Operand};
use crate::error::{Result, ensure};
use crate::expr::{Formula, NodeId, Op, Value};
use crate::layout::{Dims, Layout};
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
            let fused = Fused::for_map(queue, &inputs, self.shape(), 1, &|formula, values| {
                Ok(smallvec![build(formula, values)?])
            })?;
            // A temporary that reads this array dies here, and so isn't evaluated for its own sake.
            inputs.clear();
            let operands: SmallVec<[_; 4]> = fused.operands().cloned().collect();
            let written = write(queue, Kind::Map(&fused.formula), &operands, &[self]);
            if queue.will_restart() {
                // Until then another thread may write to what it reads, so it waits as a deferred array.
                inputs.push(fused.into_array(queue, Lineage::NONE)?.into());
                build = &|formula, values| formula.convert(values[0], formula.own_dtype(values[0]));
                return written;
            }
            written.inspect(|()| fused.note_computed())
        })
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
