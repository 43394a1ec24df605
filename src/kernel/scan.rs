//! Running totals along the last axis, as a tree of passes.
//!
//! One pass totals blocks, those totals are scanned in the same way, and a last pass runs through each block
//! from the total of all before it. So loops stay short, rounding errors grow with the logarithm of the length, and
//! the order is the same on every run.

use std::cmp::Reverse;
use std::ops::Range;

use smallvec::smallvec;

use super::indexing::{begin_main, unravel};
use super::map::{self, ACCESS_WORK};
use super::subgroups::{begin_main_in_subgroups, shuffle_total};
use super::window::single_steps;
use super::{Access, Demand, Interface, Kernel, Launch, Region};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Cost, Formula, Program};
use crate::kernel::Plan;
use crate::layout::{Dims, Layout, merge_axes, sort_axes};
use crate::wgsl::{emit, list, substitute};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pass {
    /// Stores each block's total.
    Totals,
    /// Stores every running total, of blocks that have nothing before them.
    Alone,
    /// Stores every running total, on top of a carry. The carries follow the inputs.
    Carried,
}

/// The most elements that an invocation takes of a tile. It is odd, so that neighbours use different banks of memory.
const MAX_TILE_RUN: usize = 7;
/// In a row this short, each invocation takes one element of a tile.
const MAX_SPREAD_ROW: usize = 32;
/// A row this short is within a sector or two of memory, so its invocation wastes no loads.
const MAX_SOLO_ROW: usize = 8;
/// Short rows share tiles if they fill this many workgroups. Fewer aren't worth compiling barriers for.
const MIN_SHARED_GROUPS: usize = 16;
/// Long blocks inline the merging formula four times, so it must be as small as this.
const MAX_MERGING_INSTRUCTIONS: usize = 400;

/// Who takes a block, and how.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Method {
    /// An invocation runs through it.
    Run,
    /// An invocation takes it in runs of this length, each of which is summed from nothing.
    Runs(usize),
    /// A team brings it into workgroup memory, so that loads and stores coalesce. Each invocation takes a run of this
    /// length there. A team is a power of two of invocations, and short rows have several to a workgroup.
    Tile(usize),
}

/// A block lies along the last axis of the box.
#[derive(Hash)]
struct Scan<'a> {
    map: &'a Program,
    combine: &'a Program,
    map_scalars: usize,
    inputs: usize,
    pass: Pass,
    method: Method,
    /// The axis of the box that counts blocks.
    block_axis: usize,
    workgroup_size: usize,
    subgroups: bool,
}

impl Kernel for Scan<'_> {
    const NAME: &'static str = "scan";
    /// Spare invocations return or repeat the last block, and no block is touched past its count.
    const IS_TRUSTED: bool = true;

    fn source(&self, io: &Interface) -> String {
        let (last, totals) = (io.rank - 1, self.combine.output_dtypes().collect::<Vec<_>>());
        let carries = self.inputs..self.inputs + if self.pass == Pass::Carried { totals.len() } else { 0 };
        let dtypes: Vec<_> = (0..self.inputs).map(|access| io.dtype(access)).collect();
        let mut code = self.combine.result_struct("Total") + &self.map.to_wgsl("compute", &dtypes, "Total", 0);
        code += &self.combine.keeping_subnormals().to_wgsl(
            "combine_fields",
            &totals.repeat(2),
            "Total",
            self.map_scalars as u32,
        );
        let fields = |name: &str| list(0..totals.len(), |field| format!("{name}.y{field}"));
        emit!(code, "fn combine(a: Total, b: Total) -> Total {{");
        emit!(code, "return combine_fields({}, {});\n}}\n", fields("a"), fields("b"));

        let size = self.workgroup_size;
        if let Method::Tile(run) = self.method {
            emit!(code, "var<workgroup> tile: array<Total, {}>;\n", run * size);
            let blocks: Vec<_> = (0..last).map(|axis| format!("params.extent{axis}")).collect();
            code += &begin_main_in_subgroups(size, self.subgroups);
            emit!(code, "let member = local & (params.team - 1u);\nlet base = (local - member) * {run}u;");
            emit!(code, "let team = (group * {size}u + local) >> firstTrailingBit(params.team);");
            emit!(code, "let flat = min(team, {} - 1u);", blocks.join(" * "));
            code += &unravel("flat", &single_steps(last));
        } else {
            emit!(code, "{}let flat = group * {size}u + local;", begin_main(size));
            code += &unravel("flat", &single_steps(last));
            emit!(code, "if i0 >= params.extent0 {{ return; }}");
        }
        let load = |access: usize, rank: usize| format!("load_in{access}({})", io.position(access, 0..rank));
        let store = |total: &str, rank: usize| {
            let field = |(field, access): (usize, usize)| {
                format!("store_out{field}({}, {total}.y{field});\n", io.position(access, 0..rank))
            };
            (carries.end..io.accesses.len()).enumerate().map(field).collect::<String>()
        };
        emit!(code, "let block = params.origin{0} + i{0};", self.block_axis);
        emit!(code, "let count = select(params.extent{last}, params.last_count, block == params.last_block);");
        // An empty `carried` stands for a block with nothing before it.
        let mut carried = "";
        if self.pass == Pass::Carried {
            emit!(code, "let carry = Total({});", list(carries.clone(), |access| load(access, last)));
            carried = "if (params.first_block | block) != 0u { total = combine(carry, total); }\n";
        }
        let (i, value) = (format!("i{last}"), list(0..self.inputs, |access| load(access, io.rank)));
        let (store_each, store_total) = match self.pass {
            Pass::Totals => (String::new(), store("total", last)),
            _ => (store("total", io.rank), String::new()),
        };
        let run_through = |start: &str, end: &str, complete: &str| {
            let stored = if self.pass == Pass::Totals {
                String::new()
            } else {
                format!("var total = running;\n{complete}{store_each}")
            };
            format!(
                "var running = Total();\n\
                 for (var {i} = {start}; {i} < {end}; {i}++) {{\n\
                 let value = compute({value});\n\
                 if {i} == {start} {{ running = value; }} else {{ running = combine(running, value); }}\n\
                 {stored}}}\n"
            )
        };
        match self.method {
            Method::Run => emit!(code, "{}let total = running;\n{store_total}}}", run_through("0u", "count", carried)),
            Method::Runs(run) => {
                let has_carry = if carried.is_empty() { "0u" } else { "params.first_block | block" };
                emit!(code, "var runs = Total();\nvar before = {};", if carried.is_empty() { "runs" } else { "carry" });
                emit!(code, "for (var start = 0u; start < count; start += {run}u) {{");
                emit!(code, "let end = min(start + {run}u, count);\nlet follows = ({has_carry} | start) != 0u;");
                code += &run_through("start", "end", "if follows { total = combine(before, total); }\n");
                emit!(code, "if start == 0u {{ runs = running; }} else {{ runs = combine(runs, running); }}");
                emit!(code, "var total = runs;\n{carried}before = total;\n}}\nlet total = runs;\n{store_total}}}");
            }
            Method::Tile(run) => {
                // With a constant bound and no branch, a driver can have all these loads in flight at once.
                let each = format!(
                    "for (var turn = 0u; turn < {run}u; turn++) {{\nlet place = turn * params.team + member;\n\
                     let {i} = min(place, count - 1u);"
                );
                emit!(code, "{each}\ntile[base + place] = compute({value});\n}}");
                let shuffled = shuffle_total(totals.iter().copied(), "running", "lane");
                let steps = [SCAN_RUNS, if self.subgroups { SCAN_SUBGROUPS } else { "" }, SCAN_WORKGROUP].concat();
                code += &substitute(&steps, &[("RUN", &format!("{run}u")), ("EARLIER", &shuffled)]);
                if self.pass == Pass::Totals {
                    // These blocks are whole, and take a workgroup each.
                    emit!(code, "if local == {}u {{\nlet total = running;\n{store_total}}}\n}}", size - 1);
                } else {
                    emit!(code, "{each}\nif (place < count) & (flat == team) {{");
                    emit!(code, "var total = tile[base + place];\nlet step = place % {run}u;");
                    emit!(code, "if place >= {run}u && step + 1u < {run}u {{");
                    emit!(code, "total = combine(tile[base + place - step - 1u], total);\n}}");
                    emit!(code, "{carried}{store_each}}}\n}}\n}}");
                }
            }
        }
        code
    }
}

/// Scans each run of a tile. What lies past the end of a short block reaches nothing before it.
const SCAN_RUNS: &str = "workgroupBarrier();
let end = local * RUN + RUN - 1u;
var running = tile[local * RUN];
for (var step = 1u; step < RUN; step++) {
running = combine(running, tile[local * RUN + step]);
tile[local * RUN + step] = running;
}
var half = 1u;
";

/// The runs' last elements are scanned by Sklansky's network: in ever larger groups, the upper half takes in the total
/// of the lower. A group never straddles two subgroups unless it holds both, so their size changes no sum.
const SCAN_SUBGROUPS: &str = "for (; half < min(lanes, params.team); half *= 2u) {
let lane = ((local & ~(half - 1u)) - 1u) & (lanes - 1u);
let earlier = EARLIER;
if (local & half) != 0u { running = combine(earlier, running); }
}
tile[end] = running;
";

const SCAN_WORKGROUP: &str = "for (; half < params.team; half *= 2u) {
workgroupBarrier();
if (local & half) != 0u {
running = combine(tile[(local & ~(half - 1u)) * RUN - 1u], running);
tile[end] = running;
}
}
workgroupBarrier();
";

#[derive(Clone, Copy)]
struct Block {
    length: usize,
    method: Method,
}

/// See [`Kind::Scan`](crate::work::Kind::Scan).
pub(super) struct Level<'a> {
    pub formula: &'a Formula,
    pub inputs: &'a [Region],
    pub combine: &'a Formula,
}

impl Level<'_> {
    pub fn plan(&self, plan: &mut Plan, outputs: &[Region]) -> Result<()> {
        let (&Self { formula, inputs, combine }, device) = (self, plan.device());
        let shape = &outputs[0].layout.shape;
        if shape.contains(&0) {
            return Ok(());
        }
        let (last, length) = (shape.len() - 1, shape[shape.len() - 1]);
        let forward = Formula::identity(combine.program.output_dtypes());
        let allocate = |count: usize, length: usize| {
            let shape = [&shape[..last], &[length]].concat();
            let dtypes = combine.program.output_dtypes().take(count);
            dtypes.map(|dtype| Region::temporary(device, dtype, &shape)).collect::<Result<Vec<_>>>()
        };
        let block = self.block(outputs, device);
        if block.length == length {
            return self.launch(plan, Pass::Alone, 0..1, block, &[], outputs);
        }
        if block.length == 1 {
            // No binding holds two neighbours, so they are brought together first.
            let (packed, results) = (allocate(usize::MAX, length)?, allocate(outputs.len(), length)?);
            map::plan(plan, formula, inputs, &packed)?;
            Level { formula: &forward, inputs: &packed, combine }.plan(plan, &results)?;
            return results.iter().zip(outputs).try_for_each(|(result, output)| map::copy(plan, result, output));
        }

        let blocks = length.div_ceil(block.length);
        let (totals, carries) = (allocate(usize::MAX, blocks - 1)?, allocate(usize::MAX, blocks)?);
        self.launch(plan, Pass::Totals, 0..blocks - 1, block, &totals, &[])?;
        let after_first = |carry: &Region| carry.with_layout(carry.layout.narrow(last, 1, blocks - 1));
        Level { formula: &forward, inputs: &totals, combine }
            .plan(plan, &carries.iter().map(after_first).collect::<Vec<_>>())?;
        // A short last block reaches past the end, which is harmless only where no window is cut to fit it.
        let are_whole = inputs.iter().chain(outputs).all(|region| region.binds_whole(device));
        let together = if are_whole { blocks } else { length / block.length };
        self.launch(plan, Pass::Carried, 0..together, block, &carries, outputs)?;
        self.launch(plan, Pass::Carried, together..blocks, block, &carries, outputs)
    }

    fn cost(&self, device: &Device) -> Cost {
        let merging = self.combine.program.cost(device.has_native_f64());
        self.formula.program.cost(device.has_native_f64()) + merging + merging
    }

    /// The longest block that suits the device and fits every binding.
    fn block(&self, outputs: &[Region], device: &Device) -> Block {
        let (Layout { shape, strides, .. }, tuning) = (&outputs[0].layout, device.tuning());
        let last = shape.len() - 1;
        let accesses: Vec<_> = self.inputs.iter().chain(outputs).cloned().map(Access::read).collect();
        let fits = |length: usize| {
            let mut block: Dims = smallvec![1; shape.len()];
            block[last] = length;
            accesses.iter().all(|access| access.footprint(device).fits(&block))
        };
        let affordable = device.limits().max_loop_iterations as usize / (1 + self.cost(device).iterations);

        let is_cheap = self.combine.program.cost(device.has_native_f64()).instructions <= MAX_MERGING_INSTRUCTIONS;
        let (size, run) = (tuning.workgroup_size, tuning.scan_block);
        let (method, longest, turns) = if tuning.coalesces {
            let widest = self.combine.program.output_dtypes().map(DType::itemsize).fold(4, usize::max);
            let room =
                device.limits().max_workgroup_memory as usize / (size * widest * self.combine.program.outputs.len());
            let run = if shape[last] <= MAX_SPREAD_ROW { 1 } else { room.min(MAX_TILE_RUN).saturating_sub(1) | 1 };
            let shares = shape[last] > MAX_SOLO_ROW && outputs[0].layout.size() >= MIN_SHARED_GROUPS * size;
            let suits = room > 0 && (shape[last] >= size || shares);
            (suits.then_some(Method::Tile(run)), run * size, 3 * run + size.ilog2() as usize)
        } else {
            // At a power of two, the invocations' blocks would compete for the same lines of the cache.
            ((shape[last] > run).then_some(Method::Runs(run)), run * (run + 1), (run + 1) * (run + 1))
        };
        let length = longest.min(shape[last]);
        if let Some(method) = method.filter(|_| strides[last] == 1 && is_cheap && turns <= affordable && fits(length)) {
            return Block { length, method };
        }
        let mut length = affordable.clamp(2, run).min(shape[last]);
        while length > 1 && !fits(length) {
            length /= 2;
        }
        Block { length, method: Method::Run }
    }

    /// Runs over some blocks, of which the last may be cut short by the end of the axis.
    fn launch(
        &self,
        plan: &mut Plan,
        pass: Pass,
        blocks: Range<usize>,
        Block { length: block, method }: Block,
        per_block: &[Region],
        outputs: &[Region],
    ) -> Result<()> {
        let (first, count) = (blocks.start, blocks.len());
        if count == 0 {
            return Ok(());
        }
        let device = plan.device();
        let whole = &self.inputs[0].layout;
        let last = whole.rank() - 1;
        let taken = block.min(whole.shape[last] - first * block);
        let last_count = block.min(whole.shape[last] - (blocks.end - 1) * block);
        let in_blocks = |region: &Region| {
            let mut layout = region.layout.narrow(last, first * block, taken);
            layout.insert_axis(last, count, layout.strides[last] * block as isize);
            layout
        };
        let beside_blocks = |region: &Region| {
            let mut layout = region.layout.narrow(last, first, count);
            layout.insert_axis(last + 1, taken, 0);
            layout
        };
        let mut layouts: Vec<_> = self.inputs.iter().map(in_blocks).collect();
        layouts.extend(per_block.iter().map(beside_blocks).chain(outputs.iter().map(in_blocks)));
        let rows = merge_axes(&mut layouts, 0..last);

        let reads = self.inputs.len() + if pass == Pass::Carried { per_block.len() } else { 0 };
        // Neighbouring invocations take neighbouring rows where those are closer in memory than blocks are.
        let leading = &layouts[if outputs.is_empty() { 0 } else { reads }];
        let mut order: Dims = (0..=rows).collect();
        sort_axes(&mut order, |axis| Reverse(leading.strides[axis].unsigned_abs()));
        let block_axis = order.iter().position(|&axis| axis == rows).unwrap_or(rows);
        order.push(rows + 1);
        let regions = self.inputs.iter().chain(per_block).chain(outputs).zip(&layouts).enumerate();
        let accesses = regions.map(|(number, (region, layout))| Access {
            writes: number >= reads,
            within: (last_count < taken).then(|| region.bytes()),
            ..Access::read(region.with_layout(layout.select_axes(&order)))
        });

        let mut launch = Launch::new(accesses.collect()).with(self.formula).with(self.combine);
        launch.parallel_rank = rows + 1;
        launch.granules[rows + 1] = taken;
        launch.words.push(("first_block", first.min(1) as u32));
        launch.words.extend([("last_block", count as u32 - 1), ("last_count", last_count as u32)]);
        let kernel = Scan {
            map: &self.formula.program,
            combine: &self.combine.program,
            map_scalars: self.formula.scalars.len(),
            inputs: self.inputs.len(),
            pass,
            method,
            block_axis,
            workgroup_size: device.tuning().workgroup_size,
            subgroups: matches!(method, Method::Tile(_)) && device.has_subgroups(),
        };
        let work = self.cost(device).work + ACCESS_WORK * launch.accesses.len();
        let team = if let Method::Tile(run) = method { block.div_ceil(run).next_power_of_two() } else { 1 };
        launch.words.push(("team", team as u32));
        launch.plan(plan, &kernel, Demand::per_step(&single_steps(rows + 1), kernel.workgroup_size / team, work))
    }
}
