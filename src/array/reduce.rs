//! Reductions, which fuse with the expression that they fold.

use smallvec::SmallVec;

use super::fused::Fused;
use super::{Array, Input};
use crate::error::Result;
use crate::expr::{Formula, NodeId, Value};
use crate::kernel::reduce::{self, Combiner};
use crate::layout::{Axes, Dims};

/// Folds what `build` makes of the broadcast inputs, and gives an array for each of the combiner's accumulators.
pub(crate) fn reduce(
    inputs: &mut [Input],
    axes: &Axes,
    combiner: &Combiner,
    build: impl Fn(&mut Formula, &[Value]) -> Result<SmallVec<[NodeId; 2]>>,
) -> Result<Vec<Array>> {
    let shape = Input::broadcast(inputs)?;
    let reduced = axes.resolve(shape.len())?;
    let mut order: Dims = (0..shape.len()).collect();
    order.sort_by_key(|axis| reduced.contains(axis));
    Input::relayout(inputs, |layout| Ok(layout.select_axes(&order)))?;
    let ordered_shape: Dims = order.iter().map(|&axis| shape[axis]).collect();

    let device = Input::device(inputs)?;
    let recorder = &mut device.record();
    let fused = Fused::new(recorder, (inputs, &ordered_shape), combiner.identities.len(), build)?;
    let kept_shape = &ordered_shape[..shape.len() - reduced.len()];
    let allocated = fused.formula.program.output_dtypes().map(|dtype| Array::allocate(recorder, dtype, kept_shape));
    let (mut results, outputs): (Vec<_>, Vec<_>) = allocated.collect::<Result<_>>()?;
    fused.note_computed();
    reduce::run(recorder, &fused.formula, combiner, (&fused.inputs, &ordered_shape), &outputs)?;
    if axes.keeps_dims() {
        for result in &mut results {
            reduced.iter().for_each(|&axis| result.layout.insert_axis(axis, 1, 0));
        }
    }
    Ok(results)
}
