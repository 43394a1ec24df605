//! Reductions, which fuse with the expression that they fold.

use super::folds::Fold;
use super::fused::{Build, Fused};
use super::siblings::{Purpose, Siblings};
use super::{Array, Input};
use crate::error::Result;
use crate::expr::{Composite, Expr};
use crate::kernel::{self, Region};
use crate::layout::{Axes, Dims, Layout, Order, checked_size, memory_order, sort_axes};
use crate::work::{Combiner, Kind, Work};

/// A reduction whose results are too many to store becomes elementwise up to this many terms, if one kernel takes them.
const MAX_UNROLLED_FOR_ROOM: usize = 48;

/// Folds what `build` makes of the broadcast inputs, and gives an array for each of the combiner's accumulators.
pub(crate) fn reduce(inputs: &mut [Input], axes: &Axes, combiner: &Combiner, build: Build) -> Result<Vec<Array>> {
    fold(inputs, axes, combiner, Results::Separate, build)
}

/// [`reduce`], with the terms written in [`Expr`]'s operators.
pub(crate) fn reduce_composite<const N: usize, const M: usize>(
    mut inputs: [Input; N],
    axes: &Axes,
    combiner: &Combiner,
    terms: impl FnOnce([Expr; N]) -> [Expr; M],
) -> Result<[Array; M]> {
    let terms = Composite::new(terms);
    let totals = reduce(&mut inputs, axes, combiner, &|formula, values| terms.lower(formula, values))?;
    Ok(std::array::from_fn(|number| totals[number].clone()))
}

/// Like [`reduce`] for accumulators of one dtype, whose results lie along the first axis of one array. They share a
/// binding if they and their partial results fit one. If not, there may be too many: a `Limit` error.
pub(crate) fn reduce_stacked(inputs: &mut [Input], axes: &Axes, combiner: &Combiner, build: Build) -> Result<Array> {
    Ok(fold(inputs, axes, combiner, Results::Stacked, build)?.remove(0))
}

#[derive(PartialEq)]
enum Results {
    Separate,
    Stacked,
}

fn fold(inputs: &mut [Input], axes: &Axes, combiner: &Combiner, results: Results, build: Build) -> Result<Vec<Array>> {
    let stacks = results == Results::Stacked;
    let shape = Input::broadcast(inputs)?;
    let reduced = axes.resolve(shape.len())?;
    let mut order: Dims = (0..shape.len()).collect();
    sort_axes(&mut order, |axis| reduced.contains(&axis));
    // As in NumPy, the kept axes lie in the result as they do in the inputs.
    let kept = |layout: &Layout| layout.select_axes(&order[..shape.len() - reduced.len()]);
    let layouts: Vec<_> = inputs.iter().filter_map(Input::layout).map(kept).collect();
    let stored = memory_order(shape.len() - reduced.len(), &layouts.iter().collect::<Vec<_>>());
    Input::relayout(inputs, &|layout| Ok(layout.select_axes(&order)))?;
    let ordered_shape: Dims = order.iter().map(|&axis| shape[axis]).collect();

    let (device, count) = (Input::device(inputs)?, combiner.identities.len());
    let mut results = device.enqueue(|queue| {
        let bindings = if stacks { 1 } else { count };
        let fused = Fused::for_fold(queue, inputs, &ordered_shape, bindings, build)?;
        let kept_shape = &ordered_shape[..shape.len() - reduced.len()];
        let [results, terms] =
            [kept_shape, &ordered_shape[kept_shape.len()..]].map(|axes| checked_size(axes).unwrap_or(0));
        let lacks_room = || !device.has_room_to_spare(fused.dtype().bytes(results));
        if !stacks
            && device.fuses_widely()
            && (device.policy().unrolls(results, terms)
                || ((1..=MAX_UNROLLED_FOR_ROOM).contains(&terms) && lacks_room()))
            && let Some(unrolled) = fused.unrolled(&stored, combiner, &device)
        {
            let layout = Layout::dense(kept_shape, &stored);
            return unrolled.into_iter().map(|it| Ok(it.defer(queue, inputs)?.with_layout(layout.clone()))).collect();
        }
        let tape = queue.taping().current();
        let siblings = Siblings::choose(queue, &fused, Purpose::Reduction, bindings, tape)?;
        if !stacks
            && siblings.is_empty()
            && let Some(result) = Fold::defer(queue, &fused, combiner, Layout::dense(kept_shape, &stored))?
        {
            return Ok(vec![result]);
        }
        let (results, outputs): (Vec<Array>, Vec<Region>) = if stacks {
            let stacked_shape = [&[count], kept_shape].concat();
            let (stack, region) =
                Array::allocate(queue, fused.dtype(), &stacked_shape, &Order::C.axes(stacked_shape.len()))?;
            let kept_axes: Dims = (1..stack.ndim()).collect();
            let row = |row: usize| region.with_layout(region.layout.narrow(0, row, 1).select_axes(&kept_axes));
            (vec![stack], (0..count).map(row).collect())
        } else {
            let allocate = |dtype| Array::allocate(queue, dtype, kept_shape, &stored);
            fused.formula.program.output_dtypes().map(allocate).collect::<Result<_>>()?
        };
        let kind = Kind::Reduce { formula: &siblings.added_to(&fused.formula), combiner, shape: &ordered_shape };
        let outputs = outputs.into_iter().chain(siblings.regions());
        kernel::run(queue, &[Work::new(kind, fused.operands().cloned(), outputs)])?;
        fused.note_computed();
        siblings.become_ready();
        Ok(results)
    })?;
    if axes.keeps_dims() {
        for result in &mut results {
            reduced.iter().for_each(|&axis| result.layout.insert_axis(usize::from(stacks) + axis, 1, 0));
        }
    }
    Ok(results)
}
