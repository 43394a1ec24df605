//! The generators of factorisations and triangular solves.
//!
//! A *leaf* is a kernel that takes a whole small matrix, or a narrow panel of a large one, through all its columns.
//! `linalg` cuts a large problem into leaves and matrix products.

mod leaf;
mod product;
mod team;
mod text;
mod unrolled;

use super::{Plan, Region, map};
use crate::error::Result;
use crate::work::factor::Factor;
pub(crate) use leaf::{binds, fits, solves_in_registers};
pub(super) use text::arithmetic;

pub(super) fn plan(plan: &mut Plan, step: &Factor, inputs: &[Region], outputs: &[Region]) -> Result<()> {
    if outputs[0].layout.size() == 0 {
        return Ok(());
    }
    if let Factor::Check(flaw) = *step {
        return leaf::check(plan, flaw, &inputs[0], &outputs[0]);
    }
    let inputs = inputs.iter().map(|input| readable(plan, input, &outputs[0])).collect::<Result<Vec<_>>>()?;
    match *step {
        Factor::Product(update) => product::plan(plan, &inputs, &outputs[0], update),
        _ => leaf::plan(plan, step, &inputs, outputs),
    }
}

/// A kernel can read the buffer that it writes only through the same binding. An input that can't share it is copied.
fn readable(plan: &mut Plan, input: &Region, output: &Region) -> Result<Region> {
    let device = plan.device();
    if !input.shares_memory(output) || (input.dtype == output.dtype && output.binds_whole(device)) {
        return Ok(input.clone());
    }
    let mut copy = Region::temporary(device, input.dtype, &input.layout.shape)?;
    let rank = input.layout.rank();
    if input.layout.strides[rank - 2].abs() == 1 {
        copy.layout.strides[rank - 2..].copy_from_slice(&[1, input.layout.shape[rank - 2] as isize]);
    }
    map::copy(plan, input, &copy).map(|()| copy)
}
