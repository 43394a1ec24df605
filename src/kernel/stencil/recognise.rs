//! Finds the stencil in an elementwise formula of shifted views.

use super::Problem;
use crate::error::Result;
use crate::expr::Formula;
use crate::kernel::{Plan, Region};
use crate::layout::{Layout, Strides, memory_order};
use crate::work::{Steps, Tap};

/// Offsets are part of a stencil's shader, so a view that slides must soon stop being a tap.
const MAX_RADIUS: isize = 4;
/// A stencil's shader has its formula many times over, and a longer one is bound by arithmetic in any case.
const MAX_INSTRUCTIONS: usize = 100;

/// The few steps along each axis that lead from one layout to the other.
fn shift(from: &Layout, to: &Layout) -> Option<Strides> {
    if from.strides != to.strides {
        return None;
    }
    let (mut steps, mut rest) = (Strides::from_elem(0, from.rank()), to.offset - from.offset);
    for axis in memory_order(from.rank(), &[from]) {
        if from.shape[axis] > 1 && from.strides[axis] != 0 {
            steps[axis] = (rest as f64 / from.strides[axis] as f64).round() as isize;
            rest -= steps[axis] * from.strides[axis];
        }
    }
    (rest == 0 && steps.iter().all(|step| step.abs() <= MAX_RADIUS)).then_some(steps)
}

/// Whether the box around a field's taps lies inside its buffer, as it does for slices of one array.
fn stays_inside<'a>(field: &Region, taps: impl Iterator<Item = &'a Tap> + Clone) -> bool {
    let (mut low, mut high) = field.layout.bounds();
    for (axis, stride) in field.layout.strides.iter().enumerate() {
        let distances = taps.clone().map(|tap| tap.offset[axis] * stride);
        low += distances.clone().fold(0, isize::min);
        high += distances.fold(0, isize::max);
    }
    low >= 0 && field.buffer().is_some_and(|buffer| field.dtype.bytes(high as usize) < buffer.bytes())
}

/// Plans a map as a stencil if that saves loads, and tells whether it did.
pub(in crate::kernel) fn plan_as_stencil(
    plan: &mut Plan,
    formula: &Formula,
    inputs: &[Region],
    outputs: &[Region],
) -> Result<bool> {
    let device = plan.device();
    // A stencil traces a failure less finely, reads nothing that it writes, and writes whole vectors at a row's ends.
    let suits = |input: &Region| {
        input.buffer().is_some_and(|buffer| !buffer.may_hold_fault())
            && !outputs.iter().any(|output| output.shares_memory(input))
    };
    if inputs.len() < 3
        || outputs[0].layout.size() < device.small_size().max(2)
        || formula.program.load_count() > 0
        || formula.program.cost(device.has_native_f64()).instructions > MAX_INSTRUCTIONS
        || outputs.iter().any(|output| output.buffer().is_some_and(|buffer| buffer.is_shared()))
        || !inputs.iter().all(suits)
    {
        return Ok(false);
    }
    let (mut fields, mut taps) = (Vec::<Region>::new(), Vec::new());
    for input in inputs {
        let as_tap = |(field, known): (usize, &Region)| {
            let offset = shift(&known.layout, &input.layout).filter(|_| known.same_source(input))?;
            Some(Tap { field, offset })
        };
        let tap = fields.iter().enumerate().find_map(as_tap).unwrap_or_else(|| {
            fields.push(input.clone());
            Tap { field: fields.len() - 1, offset: Strides::from_elem(0, input.layout.rank()) }
        });
        taps.push(tap);
    }
    let problem = Problem { formula, fields: &fields, taps: &taps };
    let is_inside = |(number, field)| stays_inside(field, taps.iter().filter(move |tap| tap.field == number));
    if taps.len() < fields.len() + 2 || !fields.iter().enumerate().all(is_inside) || !problem.suits(device) {
        return Ok(false);
    }
    problem.plan(plan, outputs, Steps::ONE).map(|()| true)
}
