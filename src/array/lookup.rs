//! Arrays whose elements are another's, at positions that a formula gives. They fuse into the maps that read them.

use smallvec::smallvec;

use super::fused::Fused;
use super::{Array, Input};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, Op, Value};
use crate::layout::{Dims, Layout};

impl Array {
    /// A deferred copy, moved forward along each axis by less than its length. `None` if no binding holds the array.
    pub(crate) fn rotated(&self, shifts: &[usize]) -> Result<Option<Array>> {
        let (device, axes) = (self.device(), self.axis_order());
        // Shaders count positions in 32 bits.
        if self.size() == 0 || self.size() > i32::MAX as usize {
            return Ok(None);
        }
        let layout = self.layout.select_axes(&axes);
        let moving: Dims = (0..axes.len()).filter(|&axis| shifts[axes[axis]] > 0).collect();
        let indices = moving.iter().map(|&axis| Layout::dense(&layout.shape, &[axis]));
        let inputs: Vec<_> = [layout.clone()].into_iter().chain(indices).map(Input::Positions).collect();
        let build = |formula: &mut Formula, values: &[Value]| {
            // The sums wrap, and end inside the table.
            let word = |number: isize| Value::Scalar((number as u32).into());
            let mut position = formula.convert(values[0], DType::U32)?;
            let mut origin = layout.offset;
            for (&axis, &index) in moving.iter().zip(&values[1..]) {
                let (shift, stride) = (shifts[axes[axis]] as isize, layout.strides[axis]);
                let index = formula.convert(index, DType::U32)?;
                let wraps = formula.apply(Op::Less, &[index.into(), word(shift)])?;
                let steps = [layout.shape[axis] as isize - shift, -shift].map(|steps| word(steps * stride - origin));
                let around = formula.convert(steps[0], DType::U32)?;
                let distance = formula.apply(Op::Where, &[wraps.into(), around.into(), steps[1]])?;
                position = formula.apply(Op::Add, &[position.into(), distance.into()])?;
                origin = 0;
            }
            Ok(smallvec![formula.load(0, position, self.dtype)])
        };
        device.enqueue(|queue| {
            let table = self.region(queue)?;
            if !table.binds_whole(device) {
                return Ok(None);
            }
            let mut fused = Fused::for_map(queue, &inputs, &layout.shape, 1, &build)?;
            fused.tables.push(table);
            fused.remeasure(device);
            Ok(Some(Array { layout: Layout::dense(self.shape(), &axes), ..fused.defer(queue, &[])? }))
        })
    }
}
