//! Fourier transforms of lines.
//!
//! A transform is a few *passes* over memory, in Stockham's order, which needs no final permutation. A pass is many
//! short transforms. On a GPU each takes a few *stages* of butterflies, with workgroup memory between them. On a
//! software adapter, and in emulated float64, each is one butterfly.
//!
//! | File | Its job |
//! |---|---|
//! | `route` | Takes a chunk of lines through its passes. Real lines go as complex ones of half the length |
//! | `schedule` | Chooses the radices |
//! | `bluestein` | Turns a length with a large prime factor into a convolution |
//! | `pass` | Launches a pass. `ends` writes its loads and stores |
//! | `stages`, `serial`, `looped` | Write its body: for a GPU, for a software adapter, and in emulated float64 |
//! | `long` | Breaks up a line that is longer than a binding |
//! | `pointwise` | The kernels between passes |
//! | `tables` | Roots of unity and other constants, which the device keeps |
//!
//! Every region here has its lines along its last axis, and its other axes in the output's order in memory.

mod bluestein;
mod butterfly;
mod ends;
mod lines;
mod long;
mod looped;
mod numbers;
mod pass;
mod pointwise;
mod route;
mod schedule;
mod serial;
mod stages;
mod tables;

use smallvec::smallvec;

use super::{Plan, Region};
use crate::error::Result;
use crate::layout::{Dims, Excess, SplitBox, memory_order, merge_axes};
use crate::work::fft::Fft;
use route::Route;

pub(super) fn plan(plan: &mut Plan, fft: &Fft, inputs: &[Region], outputs: &[Region]) -> Result<()> {
    let [input, output] = arranged([&inputs[0], &outputs[0]]);
    let route = Route::new(plan, fft, &output)?;
    let batch = &output.layout.shape[..output.layout.rank() - 1];
    let (granules, most): (Dims, _) = (smallvec![1; batch.len()], route.lines_at_once(&input, &output, plan.device()));
    let all = SplitBox { extents: batch, granules: &granules, parallel_rank: batch.len() };
    let excess = |chunk: &[usize]| (chunk.iter().product::<usize>() > most).then_some(Excess::Workgroups);
    let chunk = all.fit(&[], &excess).unwrap_or_else(|| granules.clone());
    all.pieces(&chunk).try_for_each(|piece| {
        let part = |region: &Region| region.with_layout(region.layout.part(&piece));
        route.plan(plan, &part(&input), &part(&output))
    })
}

/// Sorts and merges the axes that count lines, of which it leaves at least one.
fn arranged(regions: [&Region; 2]) -> [Region; 2] {
    let line = regions[1].layout.rank() - 1;
    let mut order = memory_order(line, &[&regions[1].layout]);
    order.push(line);
    let mut layouts = regions.map(|region| region.layout.select_axes(&order));
    if merge_axes(&mut layouts, 0..line) == 0 {
        layouts.iter_mut().for_each(|layout| layout.insert_axis(0, 1, 0));
    }
    let [input, output] = layouts;
    [regions[0].with_layout(input), regions[1].with_layout(output)]
}
