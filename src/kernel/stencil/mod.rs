//! The stencil kernel: a formula of neighbouring cells, which loads each cell as few times as it can.
//!
//! An invocation takes a small patch of cells and marches it along one axis, down rows or through planes. What it will
//! need again stays in registers. To fuse time steps, it keeps each intermediate step's patch there too.

mod patch;
mod recognise;
mod shader;
#[cfg(test)]
mod tests;

use super::map::ACCESS_WORK;
use super::{Access, Launch, Region};
use crate::device::Device;
use crate::error::Result;
use crate::expr::{Cost, Formula};
use crate::kernel::Plan;
use crate::layout::{Dims, memory_order};
use crate::work::{Steps, Tap};
use patch::{FieldLoads, Patch};
pub(super) use recognise::plan_as_stencil;
use shader::Stencil;

/// The formula is inlined for each cell of a patch, which is kept small enough to compile in about a second.
const MAX_PATCH_INSTRUCTIONS: usize = 5000;
const MAX_TAPS: usize = 256;
const BOX_EXTENTS: [&str; 4] = ["box0", "box1", "box2", "box3"];

/// A formula of taps. Each field is seen from the centres, so it has the outputs' shape.
pub(crate) struct Problem<'a> {
    pub formula: &'a Formula,
    pub fields: &'a [Region],
    pub taps: &'a [Tap],
}

/// Fields and then outputs, with their axes in the first output's memory order, and at least two of them.
#[derive(Clone)]
struct Arranged {
    accesses: Vec<Access>,
    fields: usize,
    taps: Vec<Tap>,
    /// The cells at the start of each row that are there only to align it, and are not written.
    lead: usize,
}

impl Arranged {
    fn new(problem: &Problem, outputs: &[Region]) -> Self {
        let leading = &outputs.iter().chain(problem.fields).next().expect("a stencil has a field or an output").layout;
        let order = memory_order(leading.rank(), &[leading]);
        let in_order = |region: &Region| region.with_layout(region.layout.select_axes(&order));
        let reads = problem.fields.iter().map(in_order).map(Access::read);
        let mut accesses: Vec<_> = reads.chain(outputs.iter().map(in_order).map(Access::write)).collect();
        let reorder =
            |tap: &Tap| Tap { field: tap.field, offset: order.iter().map(|&axis| tap.offset[axis]).collect() };
        let mut taps: Vec<_> = problem.taps.iter().map(reorder).collect();
        // Rows are widened later, to align them.
        accesses.iter_mut().for_each(|access| access.within = Some(access.region.bytes()));
        for _ in order.len()..2 {
            accesses.iter_mut().for_each(|access| access.region.layout.insert_axis(0, 1, 0));
            taps.iter_mut().for_each(|tap| tap.offset.insert(0, 0));
        }
        Self { accesses, fields: problem.fields.len(), taps, lead: 0 }
    }

    fn extents(&self) -> &[usize] {
        &self.accesses[0].region.layout.shape
    }

    /// Gives each field the halo that this many steps reach.
    fn with_halos(mut self, steps: usize) -> Self {
        for (field, access) in self.accesses[..self.fields].iter_mut().enumerate() {
            let distance = |tap: &Tap| tap.offset.iter().zip(&access.region.layout.strides).map(|(o, s)| o * s).sum();
            let span = |own: bool| {
                let distances = self.taps.iter().filter(|tap| !own || tap.field == field).map(distance);
                distances.fold((0, 0), |(low, high), distance: isize| (distance.min(low), distance.max(high)))
            };
            let (own, any, earlier) = (span(true), span(false), steps as isize - 1);
            access.halo = (own.0 + earlier * any.0, own.1 + earlier * any.1);
            let mut reached = access.region.clone();
            for axis in 0..reached.layout.rank() {
                let offsets = self.taps.iter().filter(|tap| tap.field == field).map(|tap| tap.offset[axis]);
                let (low, high) = offsets.fold((0, 0), |(low, high), offset| (offset.min(low), offset.max(high)));
                reached.layout.offset += low * reached.layout.strides[axis];
                reached.layout.shape[axis] += (high - low) as usize;
            }
            access.within = (steps == 1).then(|| reached.bytes());
        }
        self
    }

    /// Widens the rows to start where the outputs have a vector boundary, and marks what can be loaded as vectors.
    /// `None` if the outputs can't be stored as vectors.
    fn aligned(&self, device: &Device) -> Option<Self> {
        let (axis, mut aligned) = (self.extents().len() - 1, self.clone());
        let lead = self.accesses[self.fields].region.layout.offset.rem_euclid(4);
        for Access { region, writes, vector, .. } in &mut aligned.accesses {
            region.layout.offset -= lead * region.layout.strides[axis];
            region.layout.shape[axis] += lead as usize;
            let mut whole_vectors = region.clone();
            whole_vectors.layout.offset -= if *writes { 0 } else { region.layout.offset.rem_euclid(4) };
            whole_vectors.layout.shape[axis] = region.layout.shape[axis].next_multiple_of(4);
            // Taps step along an axis even where the box has one cell, so its stride must keep the alignment too.
            let strays = |other: usize| {
                region.layout.strides[other] % 4 != 0 && self.taps.iter().any(|tap| tap.offset[other] != 0)
            };
            *vector = whole_vectors.is_aligned_along(axis, device) && (*writes || !(0..axis).any(strays));
            // A row's first and last vectors are rewritten whole, so no two rows may share one.
            if *writes && (!*vector || whole_vectors.layout.may_overlap_itself()) {
                return None;
            }
        }
        Some(Self { lead: lead as usize, ..aligned })
    }

    fn loads(&self) -> Vec<FieldLoads> {
        let describe = |Access { region, vector, .. }: &Access| FieldLoads {
            phase: vector.then(|| region.layout.offset.rem_euclid(4)),
            moves: region.layout.strides.iter().map(|&stride| stride != 0).collect(),
        };
        self.accesses[..self.fields].iter().map(describe).collect()
    }
}

impl Problem<'_> {
    fn cost(&self, device: &Device) -> Cost {
        self.formula.program.cost(device.has_native_f64())
    }

    fn binds(&self, steps: usize, device: &Device) -> bool {
        let arranged = Arranged::new(self, &[]).with_halos(steps);
        arranged.accesses.iter().all(|access| access.footprint(device).max_span >= 0)
    }

    /// Whether this kernel can run it. Elementwise kernels over shifted views always can.
    pub fn suits(&self, device: &Device) -> bool {
        let (program, cost) = (&self.formula.program, self.cost(device));
        let is_countable = |field: &Region| {
            field.layout.rank() <= BOX_EXTENTS.len() && field.layout.shape.iter().all(|&extent| extent < 1 << 31)
        };
        self.fields.first().is_some_and(is_countable)
            && cost.instructions <= MAX_PATCH_INSTRUCTIONS
            && cost.iterations <= device.limits().max_loop_iterations as usize / 2
            && self.taps.len() <= MAX_TAPS
            && !program.may_fault()
            && self.fields.len() + program.outputs.len() <= device.limits().max_bindings as usize
            && self.binds(1, device)
    }

    /// The widest patch, up to the device's preference, that stays quick to compile.
    fn patch(&self, arranged: &Arranged, lanes: usize, steps: Steps, device: &Device) -> Patch {
        let (tuning, rank, cost) = (device.tuning(), arranged.extents().len(), self.cost(device));
        let reaches_across = rank > 2 && arranged.taps.iter().any(|tap| tap.offset[rank - 2] != 0);
        let (mut rows, mut loads) = match steps.count {
            1 if reaches_across => tuning.stencil_plane_patch,
            1 => (1, tuning.stencil_strip),
            _ => (1, tuning.fused_stencil_strip * 4 / lanes),
        };
        let fields = arranged.loads();
        loop {
            let mut shape: Dims = std::iter::repeat_n(1, rank).collect();
            (shape[rank - 2], shape[rank - 1]) = (rows, loads * lanes);
            let patch = Patch::new(shape, &arranged.taps, &fields, steps);
            let is_quick = patch.computed_cells() * cost.instructions <= MAX_PATCH_INSTRUCTIONS
                && patch.computed_cells() * cost.iterations <= device.limits().max_loop_iterations as usize / 2;
            match (loads, rows) {
                _ if is_quick => return patch,
                (2.., _) => loads /= 2,
                (_, 2..) => rows /= 2,
                _ => return patch,
            }
        }
    }

    /// How many steps one pass should take, if output `n` replaces field `feeds[n]` after each.
    pub fn steps_worth_fusing(&self, feeds: &[usize], device: &Device) -> usize {
        if !self.suits(device) || self.cost(device).iterations > 0 {
            return 1;
        }
        let (arranged, tuning, instructions) =
            (Arranged::new(self, &[]), device.tuning(), self.cost(device).instructions);
        // A GPU's registers hold 32 bits, and it pays dearly for a spill. A processor only goes to its cache.
        let widest = self.fields.iter().map(|field| field.dtype.itemsize()).fold(4, usize::max);
        let registers_each = if tuning.coalesces { widest / 4 } else { 1 };
        let time_per_step = |steps: usize| {
            let patch = self.patch(&arranged, 4, Steps { count: steps, feeds, keeps_rim: true }, device);
            let fits = patch.computed_cells() * instructions <= MAX_PATCH_INSTRUCTIONS
                && patch.carried_values() * registers_each <= tuning.stencil_registers
                && 2 * patch.warm_up <= device.limits().max_loop_iterations as usize
                && self.binds(steps, device);
            let memory = tuning.stencil_memory_cost * (patch.loaded_cells() + patch.cells() * feeds.len());
            let turn = (patch.computed_cells() * instructions + memory) as f64;
            let warming = 1.0 + patch.warm_up as f64 / (steps * tuning.fused_stencil_turns) as f64;
            (fits || steps == 1).then_some((turn * warming / (patch.cells() * steps) as f64, steps))
        };
        // Round numbers of steps leave none over to be taken singly.
        let times = [1, 2, 4, 5, 10].into_iter().map_while(time_per_step);
        times.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |(_, steps)| steps)
    }

    /// Stores the formula's outputs, after at most as many steps as are [worth fusing](Self::steps_worth_fusing).
    pub(super) fn plan(&self, plan: &mut Plan, outputs: &[Region], fusion: Steps) -> Result<()> {
        let steps = fusion.count;
        let device = plan.device();
        let (tuning, cost) = (device.tuning(), self.cost(device));
        let arrange = |arranged: Arranged, lanes: usize| {
            let patch =
                self.patch(&arranged, lanes, Steps { keeps_rim: fusion.keeps_rim && steps > 1, ..fusion }, device);
            let mut launch = Launch::new(arranged.accesses).with(self.formula);
            let last = launch.extents.len() - 1;
            // Only a row's own ends may fall inside a vector, so that the shader knows which vectors to check.
            launch.granules[last] = if lanes > 1 { patch.shape[last] } else { 1 };
            launch.words.push(("lead", arranged.lead as u32));
            launch
                .words
                .extend(BOX_EXTENTS.into_iter().zip(&launch.extents).map(|(name, &extent)| (name, extent as u32)));
            let end = launch.extents[last];
            let ragged = [
                (arranged.lead > 0).then_some(0),
                (!end.is_multiple_of(lanes)).then(|| end % patch.shape[last] / lanes),
            ];
            (launch, patch, lanes, ragged)
        };
        let arranged = Arranged::new(self, outputs).with_halos(steps);
        let affords_vectors = super::map::affords(4, Cost { instructions: cost.instructions / 4, ..cost }, device);
        let (mut launch, patch, lanes, ragged) = (arranged.aligned(device).filter(|_| affords_vectors))
            .map(|aligned| arrange(aligned, 4))
            .filter(|(launch, ..)| launch.binds(&launch.granules, device))
            .unwrap_or_else(|| arrange(arranged, 1));

        // A long march repays filling the registers, and a short one keeps to a few pages of memory.
        let wanted = if steps > 1 {
            steps * tuning.fused_stencil_turns
        } else {
            tuning.stencil_turns * patch.depth().div_ceil(2).max(1)
        };
        let budget = device.limits().max_loop_iterations as usize / (1 + patch.computed_cells() * cost.iterations);
        let turns = wanted.min(budget.saturating_sub(patch.warm_up)).max(1);
        let work = (patch.computed_cells() * cost.work + patch.loaded_cells() * ACCESS_WORK) / patch.cells();
        launch.words.truncate(if patch.keeps_rim { usize::MAX } else { 1 });
        let (program, workgroup_size) = (&self.formula.program, tuning.workgroup_size);
        let kernel = Stencil { program, patch, lanes, ragged, turns, workgroup_size };
        launch.plan(plan, &kernel, kernel.demand(work))
    }
}
