//! Merges terms into bins, of which each invocation has a private row.
//!
//! Nobody else adds to a row, so its sums need no atomics and are the same on every run. Counts are exact in any order,
//! so on a real GPU a workgroup shares one row of them in its own memory.

use super::indexing::begin_main;
use super::map::{self, ACCESS_WORK};
use super::window::{capacity, window_access};
use super::{Access, Demand, Interface, Kernel, Launch, Plan, Region};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, Program};
use crate::layout::{Layout, Order};
use crate::wgsl::{emit, list, substitute};
use crate::work::{Binning, Combiner};

/// The counts that the least workgroup memory holds.
const MAX_SHARED_BINS: usize = 4096;
const MAX_TABLE_BYTES: u64 = 64 << 20;
/// Too few rows to keep the device busy may each take this many elements. Past that, sorting is faster.
const MAX_IDLE_RUN: usize = 2048;

/// The guess is right for even edges, up to rounding. Bisection mends any other.
const FIND_BIN: &str = "
fn find_bin(x: T, guess: f32) -> u32 {
var low = min(u32(max(guess, 0.0)), params.bins - 1u);
var high = low + 1u;
if less_T(x, lower_edge(low)) {
high = low;
low = 0u;
} else if !less_T(x, upper_edge(low)) {
low = min(high, params.bins - 1u);
high = params.bins;
}
while low + 1u < high {
let probe = (low + high) / 2u;
if less_T(x, lower_edge(probe)) { high = probe; } else { low = probe; }
}
return low;
}

";

/// Whether a guess among even edges is within half a bin. Rounding moves an edge by a few units in the last place of
/// the largest, and the guess by a few in its own.
const GUESS_IS_CLOSE: &str = "let width = 1.0 / scale;
let largest = max(abs(FIRST), abs(LAST));
let guess_is_close = params.bins < 0x40000u && largest < 1e37 && width > 1e-30 && width > largest * 16.0 * EPSILON;
";

/// Then only the nearest edge is in doubt.
const NEAREST_BIN: &str = "let edge = min(u32(guess + 0.5), params.bins - 1u);
let bin = edge - u32(less_T(result.y0, lower_edge(edge)));";

#[derive(Hash)]
struct Tally<'a> {
    program: &'a Program,
    combine: &'a Program,
    inputs: usize,
    binning: Binning,
    /// The room for a workgroup's counts, if it shares them.
    shared_bins: Option<usize>,
    workgroup_size: usize,
    /// Whether a workgroup's invocations take neighbouring elements, rather than a run each.
    interleaves: bool,
}

impl Tally<'_> {
    fn key(&self) -> DType {
        self.program.dtype(self.program.outputs[0])
    }

    fn as_f32(&self, x: &str) -> String {
        if self.key() == DType::F32 { x.into() } else { format!("cast_{}_to_f32({x})", self.key().suffix()) }
    }

    fn past_first(&self, x: &str) -> String {
        match self.key() {
            DType::F32 => format!("({x} - first)"),
            key => self.as_f32(&format!("subtract_{}({x}, first)", key.suffix())),
        }
    }

    /// Merges a term into `bin` of the invocation's row.
    fn merge(term: &str) -> String {
        format!(
            "let at = params.out0_offset + row * params.row_step + bin * params.bin_step;\n\
             store_out0(at, combine(load_out0(at), {term}).y0);"
        )
    }

    /// The loop over an invocation's elements. Among edges, `find_bin` declares `bin` from `guess`.
    fn each_element(&self, code: &mut String, io: &Interface, find_bin: &str) {
        let key = self.key().suffix();
        emit!(code, "for (var i0 = start; i0 < end; i0 += stride) {{");
        let loads = list(0..self.inputs, |input| format!("load_in{input}({})", io.position(input, 0..1)));
        emit!(code, "let result = compute({loads});");
        if self.binning == Binning::Numbers {
            emit!(code, "let bin = result.y0;\nif bin < params.bins {{");
        } else {
            emit!(code, "if less_equal_{key}(first, result.y0) & less_equal_{key}(result.y0, last) {{");
            emit!(code, "let guess = {} * scale;\n{find_bin}", self.past_first("result.y0"));
        }
        match self.shared_bins {
            Some(_) => emit!(code, "atomicAdd(&counts[bin], 1u);"),
            None => emit!(code, "{}", Self::merge(if self.program.outputs.len() > 1 { "result.y1" } else { "1u" })),
        }
        emit!(code, "}}\n}}");
    }
}

impl Kernel for Tally<'_> {
    const NAME: &'static str = "tally";

    fn source(&self, io: &Interface) -> String {
        let (size, inputs, key) = (self.workgroup_size, self.inputs, self.key().suffix());
        let dtypes: Vec<_> = (0..inputs).map(|access| io.dtype(access)).collect();
        let mut code = self.program.result_struct("Result") + &self.program.to_wgsl("compute", &dtypes, "Result", 0);
        code += &self.combine.result_struct("Total");
        code +=
            &self.combine.keeping_subnormals().to_wgsl("combine", &[io.dtype(io.accesses.len() - 1); 2], "Total", 0);
        if self.binning != Binning::Numbers {
            for (side, access) in [("lower", inputs), ("upper", inputs + 1)] {
                let edge = format!(
                    "fn {side}_edge(bin: u32) -> T {{ return load_in{access}(params.in{access}_offset + bin); }}\n"
                );
                code += &substitute(&edge, &[("T", key)]);
            }
            code += &substitute(FIND_BIN, &[("T", key)]);
        }
        if let Some(bins) = self.shared_bins {
            emit!(code, "var<workgroup> counts: array<atomic<u32>, {bins}>;\n");
        }
        let each_bin = format!("for (var bin = local; bin < params.bins; bin += {size}u)");

        code += &begin_main(size);
        match self.shared_bins {
            Some(_) => {
                emit!(code, "let row = group;\n{each_bin} {{ atomicStore(&counts[bin], 0u); }}\nworkgroupBarrier();")
            }
            None => emit!(code, "let row = group * {size}u + local;"),
        }
        if self.binning != Binning::Numbers {
            emit!(code, "let first = lower_edge(0u);\nlet last = upper_edge(params.bins - 1u);");
            emit!(code, "let scale = f32(params.bins) / {};", self.past_first("last"));
        }
        emit!(code, "let turns = (params.extent0 + params.invocations - 1u) / params.invocations;");
        if self.interleaves {
            emit!(code, "let start = group * turns * {size}u + local;\nlet stride = {size}u;\nlet run = turns;");
        } else {
            // Runs that were a power of two apart would compete for the same lines of the cache.
            emit!(code, "let run = turns | 8u;\nlet start = row * run;\nlet stride = 1u;");
        }
        emit!(code, "let end = min(params.extent0, start + run * stride);");
        let bisect = "let bin = find_bin(result.y0, guess);";
        if self.binning == Binning::EvenEdges && matches!(self.key(), DType::F32 | DType::F64) {
            let epsilon = if self.key() == DType::F32 { "0x1p-23f" } else { "0x1p-52f" };
            let [first, last] = ["first", "last"].map(|edge| self.as_f32(edge));
            code += &substitute(GUESS_IS_CLOSE, &[("FIRST", &first), ("LAST", &last), ("EPSILON", epsilon)]);
            emit!(code, "if guess_is_close {{");
            self.each_element(&mut code, io, &substitute(NEAREST_BIN, &[("T", key)]));
            emit!(code, "}} else {{");
            self.each_element(&mut code, io, bisect);
            emit!(code, "}}");
        } else {
            self.each_element(&mut code, io, bisect);
        }
        if self.shared_bins.is_some() {
            emit!(code, "workgroupBarrier();\n{each_bin} {{\n{}\n}}", Self::merge("atomicLoad(&counts[bin])"));
        }
        code + "}\n"
    }
}

/// How many rows of bins a workgroup takes.
fn rows_per_group(bins: usize, counts: bool, device: &Device) -> usize {
    let shares = counts && device.tuning().coalesces && bins <= MAX_SHARED_BINS;
    if shares { 1 } else { device.tuning().workgroup_size }
}

/// The rows of bins for `size` elements, which are counted or have terms of a dtype. `None` if too few rows fit.
pub(crate) fn table_layout(size: usize, bins: usize, terms: Option<DType>, device: &Device) -> Option<Layout> {
    let (tuning, limits, per_group) = (device.tuning(), device.limits(), rows_per_group(bins, terms.is_none(), device));
    // The edges must fit a binding too, and may be wider than a count.
    let itemsize = terms.map_or(0, DType::itemsize).max(8);
    let room = capacity(itemsize, device).min(MAX_TABLE_BYTES.min(limits.max_buffer_size) as usize / itemsize);
    // Clearing and summing the rows should cost no more than filling them.
    let mut cells = room.min(size.saturating_add(1 << 16));
    if !tuning.coalesces {
        // A processor brings a row into its cache for each dispatch, so a row should take many elements for each bin.
        cells = cells.min((size / 16).max(bins.saturating_mul(tuning.busy_invocations / 8)));
    }
    let groups = (cells.checked_div(bins)? / per_group)
        .min(size.div_ceil(16).min(tuning.busy_invocations).div_ceil(tuning.workgroup_size))
        .min(limits.max_workgroups as usize);
    let invocations = groups * tuning.workgroup_size;
    let is_quick = size.checked_div(invocations)? <= MAX_IDLE_RUN || invocations >= tuning.busy_invocations / 32;
    // Neighbours that meet the same bin then touch neighbouring memory.
    let order = if tuning.coalesces && per_group > 1 { Order::F } else { Order::C };
    is_quick.then(|| Layout::contiguous(&[groups * per_group, bins], order))
}

/// See [`Kind::Tally`](crate::work::Kind::Tally).
pub(super) fn plan(
    plan: &mut Plan,
    formula: &Formula,
    inputs: &[Region],
    binning: Binning,
    combiner: &Combiner,
    table: &Region,
) -> Result<()> {
    let (device, has_edges) = (plan.device(), binning != Binning::Numbers);
    let (terms, edges) = inputs.split_at(inputs.len() - 2 * usize::from(has_edges));
    let (shape, cost) = (&terms[0].layout.shape, formula.program.cost(device.has_native_f64()));
    if cost.iterations > 0 {
        // The formula's own loops would leave each invocation few turns.
        let dtypes = || formula.program.output_dtypes();
        let stored = dtypes().map(|dtype| Region::temporary(device, dtype, shape)).collect::<Result<Vec<_>>>()?;
        map::plan(plan, formula, terms, &stored)?;
        return self::plan(plan, &Formula::identity(dtypes()), &[&stored, edges].concat(), binning, combiner, table);
    }
    map::plan(plan, &Formula::constants([table.dtype], &combiner.identities), &[], std::slice::from_ref(table))?;

    let (bins, workgroup_size) = (table.layout.shape[1], device.tuning().workgroup_size);
    let per_group = rows_per_group(bins, formula.program.outputs.len() == 1, device);
    let workgroups = table.layout.shape[0] / per_group;
    let invocations = workgroups * workgroup_size;
    let whole = |region: &Region, writes: bool| {
        let first = region.layout.offset as usize;
        window_access(region, &(first..first + region.layout.size()), shape, writes)
    };
    let mut accesses: Vec<_> = terms.iter().cloned().map(Access::read).collect();
    accesses.extend(edges.iter().map(|edges| whole(edges, false)).chain([whole(table, true)]));
    // Each piece adds to the same rows. The axis is serial, so that the cuts don't depend on the clock.
    let mut launch = Launch { parallel_rank: 0, ..Launch::new(accesses).with(formula) };
    launch.words.extend([("bins", bins as u32), ("invocations", invocations as u32)]);
    launch.words.extend(["row_step", "bin_step"].into_iter().zip(table.layout.strides.iter().map(|&step| step as u32)));

    let merging = combiner.formula.program.cost(device.has_native_f64());
    let turn = if has_edges { 3 + bins.ilog2() as usize } else { 1 } + merging.iterations;
    let turn = turn.min(device.limits().max_loop_iterations as usize);
    let work = cost.work + merging.work + ACCESS_WORK * if device.has_native_f64() { 16 } else { 48 };
    let demand = move |extents: &[usize]| Demand {
        workgroups,
        iterations: extents[0].div_ceil(invocations).saturating_mul(turn),
        work: extents[0] as f64 * work as f64,
    };
    let shared_bins = (per_group == 1).then_some(if bins <= 1024 { 1024 } else { MAX_SHARED_BINS });
    let (program, interleaves) = (&formula.program, device.tuning().coalesces);
    let kernel = Tally {
        program,
        combine: &combiner.formula.program,
        inputs: terms.len(),
        binning,
        shared_bins,
        workgroup_size,
        interleaves,
    };
    launch.plan(plan, &kernel, Box::new(demand))
}
