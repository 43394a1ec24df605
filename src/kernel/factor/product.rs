//! Matrix products, between blocks that may share a buffer.

use super::leaf::{binds, product_work};
use super::team::{Job, Operand, shader};
use crate::error::Result;
use crate::kernel::contract::Contraction;
use crate::kernel::{Plan, Region};
use crate::work::Update;

/// A contraction of so few columns is a reduction, and takes three dispatches to subtract.
const THIN: usize = 2;
/// The team that shares a row which lies along memory, so that its loads coalesce.
const ROW_TEAM: usize = 32;
/// The most terms that an invocation adds in a row. A longer sum is left to a reduction, which shares it out.
const MAX_TERMS: usize = 1024;

/// See [`Factor::Product`](crate::work::factor::Factor::Product).
pub(super) fn plan(plan: &mut Plan, inputs: &[Region], output: &Region, update: Update) -> Result<()> {
    let (device, rank, shape) = (plan.device(), output.layout.rank(), &output.layout.shape);
    let (mut left, mut right) = (inputs[0].clone(), inputs[1].clone());
    left.layout.insert_axis(rank - 1, shape[rank - 1], 0);
    right.layout.shape.swap(rank - 2, rank - 1);
    right.layout.strides.swap(rank - 2, rank - 1);
    right.layout.insert_axis(rank - 2, shape[rank - 2], 0);

    let (depth, is_along_memory) = (left.layout.shape[rank], left.layout.strides[rank].abs() == 1);
    let team = if device.tuning().coalesces && is_along_memory { ROW_TEAM } else { 1 };
    let rounds = depth.div_ceil(team) + team.ilog2() as usize;
    let subtracts = update.c_factor.to_complex() == 1.0.into() && update.ab_factor.to_complex() == (-1.0).into();
    if subtracts && shape[rank - 1] <= THIN && rounds <= MAX_TERMS.min(device.limits().max_loop_iterations as usize) {
        // Each element of the output counts as a matrix of the stack.
        let operand = |name, region: &Region, new_axes: &[usize]| {
            let mut region = region.clone();
            new_axes.iter().for_each(|&axis| region.layout.insert_axis(axis, 1, 0));
            Operand { name, region, writes: name == "c" }
        };
        let operands =
            vec![operand("a", &left, &[rank]), operand("b", &right, &[rank + 1]), operand("c", output, &[rank; 2])];
        if operands.iter().all(|it| it.region.dtype == output.dtype && binds(&it.region.layout, output.dtype, device)) {
            let (dtype, words) = (output.dtype, vec![("depth", depth)]);
            let (source, work) = (shader!("dot"), depth * product_work(dtype, device));
            return Job { source, dtype, operands, columns_each: None, team, words, fault: None, rounds, work }
                .plan(plan);
        }
    }
    Contraction { inputs: vec![left, right], output: output.clone(), update }.plan(plan)
}
