//! Folds ranges of an axis, which may overlap. An invocation takes one range of one line.
//!
//! In order, it goes through its range in rounds, so that its loop stays short. As a tree, it takes only the ragged
//! ends of its range, and leaves the whole blocks between to the next level, whose elements are those blocks' totals.

use std::cmp::Reverse;

use super::map::ACCESS_WORK;
use super::reduce::Reduction;
use super::window::{Walk, rows_that_fit};
use super::{Access, Interface, Kernel, Launch, Plan, Region};
use crate::error::Result;
use crate::expr::{Cost, Formula, Program};
use crate::layout::{Dims, Layout, memory_order, merge_axes, reach, sort_axes};
use crate::work::{Combiner, Folding};

const MAX_BLOCK: usize = 64;

#[derive(Hash)]
struct Fold<'a> {
    step: &'a Program,
    walk: Walk,
}

impl Kernel for Fold<'_> {
    const NAME: &'static str = "fold";

    fn source(&self, io: &Interface) -> String {
        let position = |access: usize| io.position(access, 0..io.rank);
        let [starts, ends, line, total] = [0, 1, 2, 3].map(position);
        let record = match io.accesses.len() {
            5 => format!("store_out1({} + place * params.history_step, total);\n", position(4)),
            _ => String::new(),
        };
        let body = format!(
            "let low = (load_in0({starts}) + (1u << params.shift) - 1u) >> params.shift;\n\
             let high = load_in1({ends}) >> params.shift;\n\
             let gap = vec2u(low + params.block_mask, high) & vec2u(~params.block_mask);\n\
             let skips = params.block_mask != 0u && gap.x < gap.y;\n\
             var at = max(low, params.window_start) + params.done;\n\
             if skips && at >= gap.x {{ at = max(at, gap.y); }}\n\
             let end = min(high, params.window_end);\n\
             if at < end {{\n\
             let line = {line};\n\
             var total = load_out0({total});\n\
             for (var taken = 0u; (taken < params.turns) & (at < end); taken++) {{\n\
             let place = at - params.window_start;\n\
             total = advance(total, load_in2(line + place * params.line_step)).y0;\n\
             {record}\
             at = select(at + 1u, gap.y, skips & (at + 1u == gap.x));\n\
             }}\n\
             store_out0({total}, total);\n\
             }}"
        );
        let advance = self.step.keeping_subnormals().to_wgsl("advance", &[io.dtype(3), io.dtype(2)], "Result", 0);
        self.step.result_struct("Result") + &advance + &self.walk.source(io, &body)
    }
}

/// One level of the tree, or all of a fold in order.
#[derive(Clone, Copy)]
struct Level<'a> {
    step: &'a Formula,
    /// The starts and the ends.
    ranges: &'a [Region],
    outputs: &'a [Region],
    /// Each of its elements stands for `1 << shift` of those that the ranges count.
    shift: u32,
    /// The length of the blocks that it leaves to the next level. With 1 it leaves none.
    block: usize,
    /// The most steps that a range takes: in all, and in one round.
    longest: usize,
    turns: usize,
    /// About how many steps a range takes in a round.
    mean: usize,
}

/// See [`Kind::Fold`](crate::work::Kind::Fold).
pub(super) fn plan(plan: &mut Plan, step: &Formula, how: Folding, inputs: &[Region], outputs: &[Region]) -> Result<()> {
    if outputs[0].layout.size() == 0 {
        return Ok(());
    }
    let device = plan.device();
    let iterations = step.program.cost(device.has_native_f64()).iterations;
    let affordable = (device.limits().max_loop_iterations as usize / (1 + iterations)).max(1);
    let level = |block, longest, turns, mean| Level {
        step,
        ranges: &inputs[1..],
        outputs,
        shift: 0,
        block,
        longest,
        turns,
        mean,
    };
    let combiner = match how {
        Folding::Tree(combiner) => combiner,
        Folding::InOrder { longest, mean } => {
            let turns = longest.clamp(1, affordable);
            return level(1, longest, turns, mean.min(turns)).plan(plan, &inputs[0]);
        }
    };
    let block = 1 << (affordable / 2).clamp(2, MAX_BLOCK).ilog2();
    let (mut level, mut lines) = (level(block, 2 * block, 2 * block, block), inputs[0].clone());
    while lines.layout.shape[0] >= 2 * block {
        level.plan(plan, &lines)?;
        lines = block_totals(plan, &lines, block, combiner)?;
        level.shift += block.ilog2();
    }
    Level { block: 1, ..level }.plan(plan, &lines)
}

/// The totals of the whole blocks along the first axis.
fn block_totals(plan: &mut Plan, lines: &Region, block: usize, combiner: &Combiner) -> Result<Region> {
    let (rank, step) = (lines.layout.rank(), lines.layout.strides[0]);
    let mut layout = lines.layout.narrow(0, 0, lines.layout.shape[0] / block);
    layout.strides[0] *= block as isize;
    let totals = Region::temporary(plan.device(), lines.dtype, &layout.shape)?;
    let totals = totals.with_layout(Layout::dense(&layout.shape, &memory_order(rank, &[&layout])));
    layout.insert_axis(rank, block, step);
    let (formula, blocks) = (&Formula::identity([lines.dtype]), lines.with_layout(layout.clone()));
    let reduction = Reduction { formula, combiner, shape: &layout.shape, scratch_bytes: u64::MAX };
    reduction.plan(plan, &[blocks], std::slice::from_ref(&totals))?;
    Ok(totals)
}

impl Level<'_> {
    fn plan(&self, plan: &mut Plan, lines: &Region) -> Result<()> {
        let (device, totals, length) = (plan.device(), &self.outputs[0], lines.layout.shape[0]);
        let history = self.outputs.get(1).unwrap_or(lines);
        let window = rows_that_fit(lines, device).min(rows_that_fit(history, device)).min(length);
        let cost = self.step.program.cost(device.has_native_f64());
        let work = self.mean.saturating_mul(cost.work + ACCESS_WORK);
        let walk = Walk::new(
            totals.layout.size(),
            Cost { work, iterations: self.turns * (1 + cost.iterations), ..cost },
            device,
        );
        let kernel = Fold { step: &self.step.program, walk };
        for start in (0..length).step_by(window.max(1)) {
            let end = length.min(start + window);
            let accesses = self.accesses(lines, start, end - start);
            for done in (0..self.longest.min(end - start)).step_by(self.turns) {
                let mut launch = Launch::new(accesses.clone()).with(self.step);
                launch.words.extend([
                    ("shift", self.shift),
                    ("block_mask", self.block as u32 - 1),
                    ("window_start", start as u32),
                    ("window_end", end as u32),
                    ("done", done as u32),
                    ("turns", self.turns as u32),
                    ("line_step", lines.layout.strides[0] as u32),
                    ("history_step", history.layout.strides[0] as u32),
                ]);
                walk.plan(plan, launch, &kernel)?;
            }
        }
        Ok(())
    }

    /// The operands over the box of the totals, for a window of the lines.
    fn accesses(&self, lines: &Region, start: usize, window: usize) -> Vec<Access> {
        let totals = &self.outputs[0];
        let shape = &totals.layout.shape;
        let for_each_line = |bounds: &Region| {
            let mut layout = bounds.layout.clone();
            shape[1..].iter().for_each(|&extent| layout.insert_axis(layout.rank(), extent, 0));
            Access::read(bounds.with_layout(layout))
        };
        let for_each_range = |region: &Region, writes: bool| {
            let mut layout = region.layout.narrow(0, start, 1);
            (layout.shape[0], layout.strides[0]) = (shape[0], 0);
            let halo = reach(&[window], &region.layout.strides[..1]);
            Access { writes, halo, within: Some(region.bytes()), ..Access::read(region.with_layout(layout)) }
        };
        let mut accesses: Vec<_> = self.ranges.iter().map(for_each_line).collect();
        accesses.extend([for_each_range(lines, false), Access::write(totals.clone())]);
        accesses.extend(self.outputs.get(1).map(|history| for_each_range(history, true)));

        let mut layouts: Vec<_> = accesses.iter().map(|access| access.region.layout.clone()).collect();
        let mut order: Dims = (0..1 + merge_axes(&mut layouts, 1..shape.len())).collect();
        // Neighbouring invocations take whichever is closer in memory: the next range, or the next line.
        let stride = |axis: usize| if axis == 0 { lines.layout.strides[0] } else { layouts[2].strides[axis] };
        sort_axes(&mut order, |axis| Reverse(stride(axis).unsigned_abs()));
        accesses
            .iter_mut()
            .zip(&layouts)
            .for_each(|(access, layout)| access.region.layout = layout.select_axes(&order));
        accesses
    }
}
