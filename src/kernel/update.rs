//! Updates computed positions strictly in order, with no sort and no atomics.
//!
//! An invocation owns one column of the rows, and goes through all the positions. Rows of one element would leave a
//! processor's vector lanes idle, so there a subgroup takes several positions at once, and hands a total from lane to
//! lane where they are equal.

use super::indexing::{count_groups, unravel, volume};
use super::map::ACCESS_WORK;
use super::scatter::apart_from;
use super::subgroups::{begin_main_in_subgroups, shuffle};
use super::window::{launch_in_window, single_steps, window_access, windows};
use super::{Access, Demand, Interface, Kernel, Plan, Region};
use crate::device::Device;
use crate::error::Result;
use crate::expr::{Formula, Program};
use crate::layout::{Dims, merge_axes};
use crate::wgsl::{emit, list, substitute};

/// A GPU goes through this many positions in about the time that it takes to launch a sort.
const MAX_IDLE_POSITIONS: usize = 256;
const MAX_TEAM: u32 = 16;

/// Whether it beats sorting, for `count` rows of `width` elements.
pub(crate) fn is_quick(count: usize, width: usize, device: &Device) -> bool {
    let tuning = device.tuning();
    !tuning.coalesces || count <= MAX_IDLE_POSITIONS || width >= tuning.busy_invocations / 32
}

/// `before` is the nearest earlier lane with the same place, and a lane waits until that one has its total.
const HAND_ON: &str = "var total = load_out0(params.out0_offset + select(0u, place, is_inside));
var waits = true;
loop {
let earlier = EARLIER;
let is_ready = (before == local) | (subgroupShuffle(u32(waits), before) == 0u);
if waits & is_ready {
total = advance(where_T(before == local, total, earlier), result.y1).y0;
waits = false;
}
if !subgroupAny(waits) { break; }
}
if is_inside & is_last { store_out0(params.out0_offset + place, total); }
storageBarrier();
";

#[derive(Hash)]
struct Update<'a> {
    program: &'a Program,
    step: &'a Program,
    inputs: usize,
    workgroup_size: usize,
    /// Whether the one workgroup shares out the positions.
    is_team: bool,
}

impl Update<'_> {
    /// Declares `result`, and its `distance` from the window's start.
    fn locate(&self, code: &mut String, io: &Interface) {
        let loads = list(0..self.inputs, |input| format!("load_in{input}({})", io.position(input, 0..io.rank)));
        emit!(code, "let result = compute({loads});");
        emit!(
            code,
            "let distance = pair_subtract(to_bits_i64(result.y0), vec2u(params.start_low, params.start_high));"
        );
    }

    fn as_team(&self, code: &mut String, io: &Interface) {
        let (last, size, dtype) = (io.rank - 1, self.workgroup_size, io.dtype(self.inputs));
        // WGSL can't tell that a copy of a parameter is uniform.
        let count = format!("{}.extent{last}", if io.copies_parameters { "uniforms" } else { "params" });
        emit!(code, "for (var first = 0u; first < {count}; first += {size}u) {{");
        emit!(code, "let i{last} = min(first + local, params.extent{last} - 1u);");
        self.locate(code, io);
        emit!(
            code,
            "let is_inside = (i{last} == first + local) & (distance.y == 0u) & (distance.x < params.window_length);"
        );
        emit!(code, "let place = select(~local, distance.x, is_inside);\nvar before = local;\nvar is_last = true;");
        for lane in 0..size {
            emit!(code, "let meets{lane} = subgroupShuffle(place, {lane}u) == place;");
            emit!(code, "before = select(before, {lane}u, meets{lane} & (local > {lane}u));");
            emit!(code, "is_last &= !meets{lane} | (local >= {lane}u);");
        }
        *code += &substitute(HAND_ON, &[("EARLIER", &shuffle(dtype, "total", "before")), ("T", dtype.suffix())]);
        emit!(code, "}}");
    }
}

impl Kernel for Update<'_> {
    const NAME: &'static str = "update";

    fn source(&self, io: &Interface) -> String {
        let (last, size) = (io.rank - 1, self.workgroup_size);
        let dtypes: Vec<_> = (0..self.inputs).map(|access| io.dtype(access)).collect();
        let operands = [io.dtype(self.inputs), self.program.dtype(self.program.outputs[1])];
        let mut code = self.program.result_struct("Result") + &self.program.to_wgsl("compute", &dtypes, "Result", 0);
        code += &(self.step.result_struct("Total")
            + &self.step.keeping_subnormals().to_wgsl("advance", &operands, "Total", 0));
        code += &begin_main_in_subgroups(size, self.is_team);
        if self.is_team {
            emit!(code, "if lanes == {size}u {{\nlet i0 = 0u;");
            self.as_team(&mut code, io);
            emit!(code, "return;\n}}");
        }
        emit!(code, "let flat = group * {size}u + local;");
        code += &unravel("flat", &single_steps(last));
        emit!(code, "if i0 >= params.extent0 {{ return; }}");
        emit!(code, "for (var i{last} = 0u; i{last} < params.extent{last}; i{last}++) {{");
        self.locate(&mut code, io);
        emit!(code, "if distance.y == 0u && distance.x < params.window_length {{");
        emit!(code, "let at = params.out0_offset + distance.x;\nstore_out0(at, advance(load_out0(at), result.y1).y0);");
        code + "}\n}\n}\n"
    }
}

/// See [`Kind::Update`](crate::work::Kind::Update).
pub(super) fn plan(
    plan: &mut Plan,
    formula: &Formula,
    step: &Formula,
    inputs: &[Region],
    target: &Region,
) -> Result<()> {
    let (device, shape) = (plan.device(), &inputs[0].layout.shape);
    if shape.contains(&0) {
        return Ok(());
    }
    let inputs = apart_from(plan, inputs, target)?;
    let order: Dims = (1..shape.len()).chain([0]).collect();
    let mut layouts: Vec<_> = inputs.iter().map(|input| input.layout.select_axes(&order)).collect();
    let is_narrow = merge_axes(&mut layouts, 0..shape.len() - 1) == 0;
    if is_narrow {
        layouts.iter_mut().for_each(|layout| layout.insert_axis(0, 1, 0));
    }
    // Chromium refuses the loop that hands totals on, since it can't tell that the whole subgroup leaves together.
    let may_team =
        cfg!(not(target_family = "wasm")) && is_narrow && device.has_subgroups() && !device.tuning().coalesces;
    let team = device.info().subgroup_size.filter(|&(least, most)| may_team && least == most && most <= MAX_TEAM);
    let workgroup_size = team.map_or(device.tuning().workgroup_size, |(size, _)| size as usize);
    let (program, is_team) = (&formula.program, team.is_some());
    let kernel = Update { program, step: &step.program, inputs: inputs.len(), workgroup_size, is_team };

    let cost = formula.program.cost(device.has_native_f64()) + step.program.cost(device.has_native_f64());
    let turn = (2 + cost.iterations).min(device.limits().max_loop_iterations as usize);
    let (last, work) = (layouts[0].rank() - 1, cost.work + 4 * ACCESS_WORK);
    for window in windows(target, usize::MAX, device) {
        let reads = inputs.iter().zip(&layouts).map(|(input, layout)| Access::read(input.with_layout(layout.clone())));
        let accesses = reads.chain([window_access(target, &window, &layouts[0].shape, true)]).collect();
        let mut launch = launch_in_window(formula, accesses, &window);
        launch.parallel_rank = last;
        let demand = move |extents: &[usize]| Demand {
            workgroups: count_groups(extents, &single_steps(last), workgroup_size),
            iterations: extents[last].saturating_mul(turn),
            work: volume(extents) * work as f64,
        };
        launch.plan(plan, &kernel, Box::new(demand))?;
    }
    Ok(())
}
