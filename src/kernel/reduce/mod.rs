//! Reductions, as a tree of passes.
//!
//! A pass folds a short block of the reduced axes and treats every other axis as parallel. So loops stay short,
//! rounding errors grow with the logarithm of the length, and the order is the same on every run.

mod shader;

use smallvec::smallvec;

use super::map::{self, ACCESS_WORK, Block, Class, affords};
use super::{Access, Launch, Region};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Cost, Formula};
use crate::kernel::Plan;
use crate::layout::{Dims, Layout, merge_axes, sort_axes};
use crate::work::Combiner;
use shader::{RADIX, Reduce};

const MAX_PARTIAL_BYTES: u64 = 256 << 20;
const SMALL_TEAM: usize = 32;
/// On a processor, up to this many terms of at least so many instructions are folded by one team in one dispatch.
const SHORT_AND_DEAR: (usize, usize) = (4096, 100);

/// The bytes that an invocation's accumulators can take, in the smallest workgroup.
pub(crate) fn accumulator_room(device: &Device) -> usize {
    device.limits().max_workgroup_memory as usize / device.tuning().workgroup_size.min(SMALL_TEAM)
}

impl Combiner {
    /// The most invocations whose accumulators fit workgroup memory.
    fn workgroup_size(&self, device: &Device) -> usize {
        let widest = self.formula.program.output_dtypes().map(DType::itemsize).fold(4, usize::max);
        let most = device.limits().max_workgroup_memory as usize / (widest * self.identities.len());
        device.tuning().workgroup_size.min(1 << most.max(1).ilog2())
    }
}

/// See [`Kind::Reduce`](crate::work::Kind::Reduce).
pub(super) struct Reduction<'a> {
    pub formula: &'a Formula,
    pub combiner: &'a Combiner,
    pub shape: &'a [usize],
    /// The outputs are taken a part at a time if their partial results would exceed this.
    pub scratch_bytes: u64,
}

impl Reduction<'_> {
    pub fn plan(&self, plan: &mut Plan, inputs: &[Region], outputs: &[Region]) -> Result<()> {
        let Self { formula, combiner, shape, scratch_bytes } = *self;
        let (inputs, tables) = inputs.split_at(inputs.len() - formula.program.table_count());
        let (outputs, stores) = outputs.split_at(combiner.identities.len());
        let dtypes = || outputs.iter().map(|output| output.dtype);
        if shape.contains(&0) {
            return map::plan(plan, &Formula::constants(dtypes(), &combiner.identities), &[], outputs);
        }
        let room = plan.device().limits().max_buffer_size.min(plan.device().free_memory() / 4);
        let bytes = scratch_bytes.min(room).min(MAX_PARTIAL_BYTES);
        let most_partials = bytes as usize / dtypes().map(DType::itemsize).sum::<usize>();
        let forward = Formula::identity(dtypes());
        let first = Problem::new(&[inputs, stores].concat(), stores.len(), shape, outputs);
        let mut pending = vec![(Problem { tables: tables.into(), ..first }, formula)];
        while let Some((problem, formula)) = pending.pop() {
            match problem.pass(plan, formula, combiner, most_partials)? {
                Remains::Nothing => {}
                Remains::Partials(rest) => pending.push((rest, &forward)),
                Remains::Halves(halves) => pending.extend(halves.map(|half| (half, formula))),
            }
        }
        Ok(())
    }
}

/// What is left to do after a pass.
enum Remains {
    Nothing,
    Partials(Problem),
    /// The pass didn't run, because its partial results would be too large.
    Halves([Problem; 2]),
}

/// Inputs and outputs over one box, whose kept axes come first. Outputs have zero strides along the others.
struct Problem {
    regions: Vec<Region>,
    inputs: usize,
    /// How many of the last inputs are really written, an element for each term.
    stores: usize,
    tables: Vec<Region>,
    kept: usize,
}

/// How one pass shares out its work.
struct Sharing {
    /// The invocations that fold one block together.
    team: usize,
    /// Whether an invocation loads vectors along the reduced axes, rather than along the kept ones.
    along_memory: bool,
    /// The most elements in a block.
    block_size: usize,
}

impl Problem {
    fn new(inputs: &[Region], stores: usize, shape: &[usize], outputs: &[Region]) -> Self {
        let kept = outputs[0].layout.rank();
        let over_box = |output: &Region| {
            let mut layout = output.layout.clone();
            shape[kept..].iter().for_each(|&extent| layout.insert_axis(layout.rank(), extent, 0));
            output.with_layout(layout)
        };
        let regions = inputs.iter().cloned().chain(outputs.iter().map(over_box)).collect();
        let mut problem = Self { regions, inputs: inputs.len(), stores, tables: Vec::new(), kept };
        problem.simplify();
        problem
    }

    /// The layout that matters most for speed: that of the input with the most elements in memory.
    fn leading(&self) -> &Layout {
        let buffers = self.regions[..self.inputs - self.stores].iter().filter(|region| region.is_stored());
        &buffers.rev().max_by_key(|region| region.layout.stored_size()).unwrap_or(&self.regions[0]).layout
    }

    /// Sorts the kept and the reduced axes by memory order and merges them, leaving at least one of each.
    fn simplify(&mut self) {
        let leading = self.leading();
        let mut order: Dims = (0..leading.rank()).collect();
        sort_axes(&mut order, |axis| (axis >= self.kept, std::cmp::Reverse(slowness(leading, axis))));
        let mut layouts: Vec<_> = self.regions.iter().map(|region| region.layout.select_axes(&order)).collect();
        for group in [self.kept..order.len(), 0..self.kept] {
            let remaining = merge_axes(&mut layouts, group.clone());
            if remaining == 0 {
                layouts.iter_mut().for_each(|layout| layout.insert_axis(group.start, 1, 0));
            }
            self.kept = remaining.max(1);
        }
        self.regions.iter_mut().zip(layouts).for_each(|(region, layout)| region.layout = layout);
    }

    fn share(&self, cost: Cost, workgroup_size: usize, device: &Device) -> Sharing {
        let (tuning, leading) = (device.tuning(), self.leading());
        let (fastest_kept, fastest_reduced) = (self.kept - 1, leading.rank() - 1);
        let reduced: usize = leading.shape[self.kept..].iter().product();
        let along_memory = slowness(leading, fastest_reduced) <= slowness(leading, fastest_kept)
            || leading.shape[fastest_kept] < if tuning.coalesces { 16 } else { 2 };
        let is_one_team = !tuning.coalesces
            && along_memory
            && reduced == leading.size()
            && (64..=SHORT_AND_DEAR.0).contains(&reduced)
            && cost.instructions >= SHORT_AND_DEAR.1;
        let team = match reduced {
            _ if is_one_team => SMALL_TEAM.min(workgroup_size),
            _ if !(along_memory && tuning.coalesces) => 1,
            ..64 => 1,
            64..4096 => SMALL_TEAM,
            _ => workgroup_size,
        };
        let most_steps = if along_memory { RADIX.pow(tuning.reduce_levels) } else { tuning.reduce_strided_steps };
        let least_steps = match team {
            _ if is_one_team => reduced.div_ceil(team),
            // A processor folds this many in the time of a dispatch, so they are not worth another pass.
            1 if along_memory && !tuning.coalesces => RADIX * RADIX,
            1 => 2 * RADIX,
            _ => RADIX,
        };
        let steps = (leading.size() / 4 / tuning.busy_invocations)
            .max(least_steps)
            .min(most_steps)
            .min(device.limits().max_loop_iterations as usize / 2 / (1 + 4 * cost.iterations))
            .max(2);
        let lanes = if along_memory && affords(4, cost, device) { 4 } else { 1 };
        Sharing { team, along_memory, block_size: steps * team * lanes }
    }

    /// The outermost axis of the largest block that fits, and how much of that axis the block takes.
    fn choose_block(&self, block_size: usize, device: &Device) -> (usize, usize) {
        let shape = &self.leading().shape;
        let inputs: Vec<_> = self.regions[..self.inputs].iter().cloned().map(Access::read).collect();
        let mut block: Dims = smallvec![1; shape.len()];
        let mut axis = shape.len() - 1;
        loop {
            let room = block_size / block.iter().product::<usize>();
            block[axis] = if shape[axis] <= room { shape[axis] } else { 1 << room.ilog2() };
            while block[axis] > 1 && !inputs.iter().all(|input| input.footprint(device).fits(&block)) {
                block[axis] = block[axis].next_power_of_two() / 2;
            }
            if block[axis] < shape[axis] || axis == self.kept {
                return (axis, block[axis]);
            }
            axis -= 1;
        }
    }

    /// Runs one pass, and gives what remains to be reduced.
    fn pass(&self, plan: &mut Plan, formula: &Formula, combiner: &Combiner, most_partials: usize) -> Result<Remains> {
        let device = plan.device();
        let native_wide = device.has_native_f64();
        let merging = combiner.formula.program.cost(native_wide);
        let cost = formula.program.cost(native_wide) + merging + merging;
        let sharing = self.share(cost, combiner.workgroup_size(device), device);
        let leading = self.leading();
        let (cut, length) = self.choose_block(sharing.block_size, device);
        let (whole_blocks, remainder) = (leading.shape[cut] / length, leading.shape[cut] % length);
        if length == 1 && leading.shape[cut] > 1 && cut + 1 == leading.rank() {
            return self.pack(plan, formula).map(Remains::Partials);
        }
        let pass = Pass { formula, combiner, sharing, cost, problem: self };

        // Axis `cut` becomes two: which block, and where in the block.
        let blocked = |region: &Region, first: usize, count: usize, taken: usize| {
            let mut layout = region.layout.narrow(cut, first * length, taken);
            layout.insert_axis(cut, count, layout.strides[cut] * length as isize);
            region.with_layout(layout)
        };
        let blocks = whole_blocks + usize::from(remainder > 0);
        if cut == self.kept && blocks == 1 {
            return pass.launch(plan, self.regions.clone(), self.kept).map(|()| Remains::Nothing);
        }

        // Partial results lie in memory as the input does, so that both this pass and the next walk along it.
        let template = blocked(&self.regions[0].with_layout(leading.clone()), 0, blocks, 1).layout;
        let mut order: Dims = (0..=cut).collect();
        sort_axes(&mut order, |axis| std::cmp::Reverse(slowness(&template, axis)));
        let partial_layout = Layout::dense(&template.shape[..=cut], &order);
        if partial_layout.size() > most_partials
            && let Some(axis) = (0..self.kept).find(|&axis| leading.shape[axis] > 1)
        {
            return Ok(Remains::Halves(self.halves(axis)));
        }
        let partials = self.allocate_partials(device, &partial_layout)?;
        for (first, count, taken) in [(0, whole_blocks, length), (whole_blocks, 1, remainder)] {
            if taken == 0 {
                continue;
            }
            let mut regions: Vec<_> =
                self.regions[..self.inputs].iter().map(|input| blocked(input, first, count, taken)).collect();
            for partial in &partials {
                let mut layout = partial.layout.narrow(cut, first, count);
                for &extent in [taken].iter().chain(&leading.shape[cut + 1..]) {
                    layout.insert_axis(layout.rank(), extent, 0);
                }
                regions.push(partial.with_layout(layout));
            }
            let axes: Dims = order.iter().copied().chain(cut + 1..=leading.rank()).collect();
            regions.iter_mut().for_each(|region| region.layout = region.layout.select_axes(&axes));
            pass.launch(plan, regions, cut + 1)?;
        }
        Ok(Remains::Partials(self.continuing_from(&partials)))
    }

    /// Where the outputs share a buffer, so do their partial results, if one binding can hold them.
    fn allocate_partials(&self, device: &Device, layout: &Layout) -> Result<Vec<Region>> {
        let (outputs, size) = (&self.regions[self.inputs..], layout.size());
        let bytes = outputs.len() as u64 * outputs[0].dtype.bytes(size);
        let are_stacked = outputs.iter().all(|output| output.shares_memory(&outputs[0]));
        if are_stacked && bytes <= device.limits().max_binding_size {
            let stack = Region::temporary(device, outputs[0].dtype, &[outputs.len(), size])?;
            let row = |row: usize| stack.with_layout(Layout { offset: (row * size) as isize, ..layout.clone() });
            return Ok((0..outputs.len()).map(row).collect());
        }
        let allocate = |output: &Region| Region::temporary(device, output.dtype, &[size]);
        outputs.iter().map(allocate).map(|partial| Ok(partial?.with_layout(layout.clone()))).collect()
    }

    fn halves(&self, axis: usize) -> [Problem; 2] {
        let extent = self.leading().shape[axis];
        [(extent / 2, extent - extent / 2), (0, extent / 2)].map(|(start, length)| {
            let half = |region: &Region| region.with_layout(region.layout.narrow(axis, start, length));
            Problem { regions: self.regions.iter().map(half).collect(), tables: self.tables.clone(), ..*self }
        })
    }

    /// Evaluates `formula` with the reduced axes fastest, for inputs so spread out that no binding holds two elements.
    fn pack(&self, plan: &mut Plan, formula: &Formula) -> Result<Problem> {
        let (inputs, outputs) = self.regions.split_at(self.inputs);
        let allocate = |output: &Region| Region::temporary(plan.device(), output.dtype, &output.layout.shape);
        let packed = outputs.iter().map(allocate).collect::<Result<Vec<_>>>()?;
        let (inputs, stores) = inputs.split_at(self.inputs - self.stores);
        map::plan(plan, formula, &[inputs, &self.tables].concat(), &[&packed, stores].concat())?;
        Ok(self.continuing_from(&packed))
    }

    fn continuing_from(&self, partials: &[Region]) -> Problem {
        let kept_axes: Dims = (0..self.kept).collect();
        let kept_part = |output: &Region| output.with_layout(output.layout.select_axes(&kept_axes));
        let outputs: Vec<_> = self.regions[self.inputs..].iter().map(kept_part).collect();
        Problem::new(partials, 0, &partials[0].layout.shape, &outputs)
    }
}

/// Sorts axes by stride, with those that don't move through memory first.
fn slowness(layout: &Layout, axis: usize) -> usize {
    if layout.shape[axis] == 1 || layout.strides[axis] == 0 { usize::MAX } else { layout.strides[axis].unsigned_abs() }
}

struct Pass<'a> {
    formula: &'a Formula,
    combiner: &'a Combiner,
    sharing: Sharing,
    cost: Cost,
    /// Each launch takes a part of it.
    problem: &'a Problem,
}

impl Pass<'_> {
    /// Folds the axes from `parallel_rank` on.
    fn launch(&self, plan: &mut Plan, regions: Vec<Region>, parallel_rank: usize) -> Result<()> {
        let device = plan.device();
        let (wholes, stores) = (&self.problem.regions[..self.problem.inputs], self.problem.stores);
        let access = |(number, region)| Access { writes: number >= wholes.len() - stores, ..Access::read(region) };
        let accesses = regions.into_iter().enumerate().map(access).collect();
        let mut launch =
            Launch { parallel_rank, ..Launch::new(accesses).with(self.formula).with(&self.combiner.formula) };
        launch.granules[parallel_rank..].copy_from_slice(&launch.extents[parallel_rank..]);

        let axis = if self.sharing.along_memory { launch.extents.len() } else { parallel_rank } - 1;
        let wide = Block { rows: 1, lanes: 4, axis };
        // What is stored on the way has no say in the lanes, which decide the order of the sum.
        let classify = |launch: &mut Launch, accesses: usize| {
            wide.classify(launch, |access| access < accesses && wholes[access].spans_buffer(), device)
        };
        let classes = (affords(4, self.cost, device) && !self.formula.program.may_fault())
            .then(|| classify(&mut launch, wholes.len() - stores))
            .flatten()
            .and_then(|classes| if stores > 0 { classify(&mut launch, wholes.len()) } else { Some(classes) });
        let operands = launch.accesses.len();
        let kernel = Reduce {
            map: &self.formula.program,
            map_scalars: self.formula.scalars.len(),
            combine: &self.combiner.formula.program,
            identities: &self.combiner.identities,
            block: Block { lanes: if classes.is_some() { 4 } else { 1 }, ..wide },
            classes: classes.unwrap_or_else(|| smallvec::smallvec![Class::Strided; operands]),
            stores,
            tables: launch.add_tables(&self.problem.tables),
            parallel_rank,
            team: self.sharing.team,
            subgroups: self.sharing.team > 1 && device.has_subgroups(),
            levels: if self.sharing.along_memory { device.tuning().reduce_levels as usize } else { 2 },
            workgroup_size: self.combiner.workgroup_size(device),
        };
        launch.plan(plan, &kernel, kernel.demand(self.cost.work + ACCESS_WORK * wholes.len()))
    }
}
