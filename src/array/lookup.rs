//! Arrays whose elements are another's, at positions that a formula gives. They fuse into what reads them.

use smallvec::smallvec;

use super::fused::Fused;
use super::{Array, Input};
use crate::device::Deferred;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::expr::{Formula, NodeId, Op, Value};
use crate::layout::{Dims, Layout};

/// How an axis goes on into margins no wider than itself.
#[derive(Clone, Copy)]
pub(crate) struct Margins {
    pub before: usize,
    pub after: usize,
    /// The index that `j` stands for is `starts[0] + slope * j` below zero, and `starts[1] + slope * j` past the end.
    pub starts: [isize; 2],
    pub slope: isize,
}

/// A number in the shader's wrapping sums of positions, which end inside a table.
fn word(number: isize) -> Value {
    Value::Scalar((number as u32).into())
}

/// `position + index * stride`
fn stepped(formula: &mut Formula, position: NodeId, index: NodeId, stride: isize) -> Result<NodeId> {
    let index = formula.convert(index, DType::U32)?;
    let distance = formula.apply(Op::Multiply, &[index.into(), word(stride)])?;
    formula.apply(Op::Add, &[position.into(), distance.into()])
}

/// The position that an input of positions gives, counted from a table's first element.
fn within(formula: &mut Formula, place: Value, table: &Array) -> Result<NodeId> {
    let place = formula.convert(place, DType::U32)?;
    formula.apply(Op::Subtract, &[place.into(), word(table.layout.offset)])
}

/// A deferred array of what `build` loads from the tables. The inputs have its shape, and `axes` is its order in
/// memory. If it joins the tables, `parts` says where each lies. `None` if no binding holds one of them.
fn look_up(
    tables: &[&Array],
    mut inputs: Vec<Input>,
    axes: &[usize],
    parts: &[Layout],
    build: &dyn Fn(&mut Formula, &[Value]) -> Result<NodeId>,
) -> Result<Option<Array>> {
    let (device, shape) = (tables[0].device(), Input::broadcast(&mut inputs)?);
    // Shaders count positions in 32 bits.
    let is_countable = |shape: &[usize]| (1..=i32::MAX as usize).contains(&shape.iter().product());
    if !device.fuses_widely() || !is_countable(&shape) || !tables.iter().all(|table| is_countable(table.shape())) {
        return Ok(None);
    }
    Input::relayout(&mut inputs, &|layout| Ok(layout.select_axes(axes)))?;
    let stored_shape: Dims = axes.iter().map(|&axis| shape[axis]).collect();
    device.enqueue(|queue| {
        let regions = tables.iter().map(|table| table.region(queue)).collect::<Result<Vec<_>>>()?;
        if !regions.iter().all(|table| table.binds_whole(device)) {
            return Ok(None);
        }
        let mut fused = Fused::for_map(queue, &inputs, &stored_shape, 1 + tables.len(), &|formula, values| {
            Ok(smallvec![build(formula, values)?])
        })?;
        fused.tables.extend(regions);
        fused.parts = parts.into();
        // A small gather gains little by waiting, and a bad index is then reported even if nobody reads the result.
        fused.must_run = fused.formula.program.may_fault() && device.policy().is_small(fused.measure.size);
        fused.remeasure(device);
        Ok(Some(Array { layout: Layout::dense(&shape, axes), ..fused.defer(queue, &inputs)? }))
    })
}

/// Parts that are stored, joined along an axis as a deferred array of this shape. `None` if a copy serves better.
pub(crate) fn joined(parts: &[Array], axis: usize, whole: &Layout, dtype: DType) -> Result<Option<Array>> {
    let parts: Vec<_> = parts.iter().filter(|part| part.size() > 0).collect();
    // A large part that is deferred had better fuse with the copy.
    let is_at_hand = |part: &&Array| {
        part.is_sound_table() || (part.storage.is_deferred() && part.storage.bytes <= whole.size() as u64)
    };
    if parts.is_empty()
        || !parts[0].device().policy().looks_up(whole.size(), parts.len())
        || !parts.iter().all(is_at_hand)
    {
        return Ok(None);
    }
    let (mut inputs, mut places, mut start) = (vec![Input::Positions(Layout::dense(&whole.shape, &[axis]))], vec![], 0);
    for part in &parts {
        inputs.push(Input::Positions(part.layout.narrow(axis, 0, 1)));
        places.push(whole.narrow(axis, start, part.shape()[axis]));
        start += part.shape()[axis];
    }
    look_up(&parts, inputs, &crate::layout::memory_order(whole.rank(), &[whole]), &places, &|formula, values| {
        let (index, mut start, mut result) = (formula.convert(values[0], DType::I32)?, 0, None);
        for (table, (part, &place)) in (0..).zip(parts.iter().zip(&values[1..])) {
            let length = part.shape()[axis];
            let own = formula.apply(Op::Subtract, &[index.into(), Value::Scalar(start.into())])?;
            let nearest =
                formula.apply(Op::Clip, &[own.into(), Value::constant(0), Value::Scalar((length - 1).into())])?;
            let position = within(formula, place, part)?;
            let position = stepped(formula, position, nearest, part.strides()[axis])?;
            let value = formula.load(table, position, part.dtype);
            let value = formula.convert(value, dtype)?;
            let is_earlier = formula.apply(Op::Less, &[own.into(), Value::constant(0)])?;
            result = Some(match result {
                Some(earlier) => formula.apply(Op::Where, &[is_earlier.into(), Value::Node(earlier), value.into()])?,
                None => value,
            });
            start += length;
        }
        Ok(result.unwrap_or_default())
    })
}

impl Array {
    /// Whether it is stored, and no failure in a part of it could spread to all that is looked up.
    fn is_sound_table(&self) -> bool {
        self.storage.buffer().is_some_and(|buffer| !buffer.may_hold_fault())
    }

    /// A deferred copy, moved forward along each axis by less than its length.
    pub(crate) fn rotated(&self, shifts: &[usize]) -> Result<Option<Array>> {
        let moving: Dims = (0..self.ndim()).filter(|&axis| shifts[axis] > 0).collect();
        let indices = moving.iter().map(|&axis| Layout::dense(self.shape(), &[axis]));
        let inputs = [self.layout.clone()].into_iter().chain(indices).map(Input::Positions).collect();
        look_up(&[self], inputs, &self.axis_order(), &[], &|formula, values| {
            let (mut position, mut origin) = (formula.convert(values[0], DType::U32)?, self.layout.offset);
            for (&axis, &index) in moving.iter().zip(&values[1..]) {
                let (shift, stride) = (shifts[axis] as isize, self.strides()[axis]);
                let index = formula.convert(index, DType::U32)?;
                let wraps = formula.apply(Op::Less, &[index.into(), word(shift)])?;
                let steps = [self.shape()[axis] as isize - shift, -shift].map(|steps| word(steps * stride - origin));
                let around = formula.convert(steps[0], DType::U32)?;
                let distance = formula.apply(Op::Where, &[wraps.into(), around.into(), steps[1]])?;
                position = formula.apply(Op::Add, &[position.into(), distance.into()])?;
                origin = 0;
            }
            Ok(formula.load(0, position, self.dtype))
        })
    }

    /// A deferred copy with margins, which hold `fill` if there is one. `None` if a stored copy serves better.
    pub(crate) fn extended(&self, margins: &[Margins], fill: Option<Scalar>, axes: &[usize]) -> Result<Option<Array>> {
        let shape: Dims = self.shape().iter().zip(margins).map(|(length, it)| it.before + length + it.after).collect();
        // A deferred array had better fuse with the copy.
        if !self.is_sound_table() || self.size() == 0 || !self.device().policy().looks_up(self.size(), 1) {
            return Ok(None);
        }
        let inputs = (0..self.ndim()).map(|axis| Input::Positions(Layout::dense(&shape, &[axis]))).collect();
        look_up(&[self], inputs, axes, &[], &|formula, values| {
            let number = |number: isize| Value::Scalar(number.into());
            let (mut position, mut is_outside) = (formula.convert(Value::constant(0), DType::U32)?, None);
            for (axis, Margins { before, after, starts, slope }) in margins.iter().copied().enumerate() {
                let mut index = formula.convert(values[axis], DType::I32)?;
                if before + after > 0 {
                    index = formula.apply(Op::Subtract, &[index.into(), number(before as isize)])?;
                    let is_below = formula.apply(Op::Less, &[index.into(), Value::constant(0)])?;
                    let is_past =
                        formula.apply(Op::GreaterEqual, &[index.into(), number(self.shape()[axis] as isize)])?;
                    let is_out = formula.apply(Op::LogicalOr, &[is_below.into(), is_past.into()])?;
                    let low = formula.convert(number(starts[0]), DType::I32)?;
                    let start = formula.apply(Op::Where, &[is_below.into(), low.into(), number(starts[1])])?;
                    let run = formula.apply(Op::Multiply, &[index.into(), number(slope)])?;
                    let other = formula.apply(Op::Add, &[start.into(), run.into()])?;
                    index = formula.apply(Op::Where, &[is_out.into(), other.into(), index.into()])?;
                    is_outside = Some(match is_outside.filter(|_| fill.is_some()) {
                        Some(earlier) => formula.apply(Op::LogicalOr, &[Value::Node(earlier), is_out.into()])?,
                        None => is_out,
                    });
                }
                position = stepped(formula, position, index, self.strides()[axis])?;
            }
            let value = formula.load(0, position, self.dtype);
            let Some((fill, is_outside)) = fill.zip(is_outside) else { return Ok(value) };
            let fill = formula.convert(Value::Scalar(fill), self.dtype)?;
            formula.apply(Op::Where, &[is_outside.into(), fill.into(), value.into()])
        })
    }

    /// [`gather`](Self::gather), deferred, with its axes in memory in this order.
    pub(super) fn picked(&self, base: &Layout, offsets: &Array, axes: &[usize]) -> Result<Option<Array>> {
        let moves = base.stored_size() > 1 || base.offset != self.layout.offset;
        let mut inputs = vec![offsets.broadcast_to(&base.shape)?.into()];
        inputs.extend(moves.then(|| Input::Positions(base.clone())));
        look_up(&[self], inputs, axes, &[], &|formula, values| {
            // The offsets may have tables of their own, which come first.
            let table = formula.program.table_count() as u32;
            let mut position = formula.convert(values[0], DType::U32)?;
            if let Some(&place) = values.get(1) {
                let start = within(formula, place, self)?;
                position = formula.apply(Op::Add, &[start.into(), position.into()])?;
            }
            Ok(formula.load(table, position, self.dtype))
        })
    }
}
