//! Matrix products of emulated float64, by a scheme of Ozaki's kind.
//!
//! Each row of the left operand, and each column of the right, is scaled by a power of two to lie below 1. As a number
//! is staged, it is cut into four slices of ten bits and a rest. The ten largest products of slices, and their sums,
//! are exact in float32. Five rounded ones make up the tail, which is off by less than 2⁻⁵⁸ for each term.
//!
//! That error is relative to the largest elements of the row and the column, whereas a native product's, k 2⁻⁵³ Σ|a||b|,
//! is relative to its own terms. So the kernel also sums Σ|a||b|. Where that is at least 2⁻⁴, the native bound holds, and
//! a second kernel rounds the total. Elsewhere, and beside an infinity, that kernel sums emulated products instead.

use super::Contraction;
use super::groups::{FREE, Group, Groups};
use super::matmul::Matmul;
use super::tiled::Tiled;
use super::tiles::Shape;
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, Op};
use crate::kernel::indexing::{begin_main, count_groups, unravel, volume};
use crate::kernel::reduce::Reduction;
use crate::kernel::window::single_steps;
use crate::kernel::{Access, Demand, Interface, Kernel, Launch, Plan, Region};
use crate::layout::{Dims, Layout, SplitBox};
use crate::wgsl::{emit, list};
use crate::work::{Combiner, Update};

/// The rows and the columns of a tile, and the steps of a stage, as in the shader.
const SIDE: usize = 32;
const STAGE: usize = 8;
/// Each takes four rows by two columns.
const INVOCATIONS: usize = SIDE * SIDE / 8;
/// The top level grows by up to 2¹⁰ units at each step, and must stay below 2²⁴.
const MAX_STAGES: usize = 1024;
/// A term's magnitude may be overstated by 2⁻³⁰, and the sum of those must stay well under the 2⁻⁴ that is tested for.
const MAX_DEPTH: usize = 1 << 23;
/// The instructions for one multiply-add, in slices and in emulated arithmetic.
const SLICED_WORK: f64 = 25.0;
const EMULATED_WORK: f64 = 380.0;
/// Totals are four words, which no kernel but these two reads as a number.
const TOTAL: DType = DType::C128;
const MAX_TOTALS_BYTES: u64 = 128 << 20;

const TOPS: [usize; 2] = [2, 3];
const TOTALS: usize = 4;
const OUTPUT: usize = 5;

fn tiles(batch: usize, rows: usize, columns: usize) -> usize {
    batch * rows.div_ceil(SIDE) * columns.div_ceil(SIDE)
}

/// Whether slices take under half the work of a reduction, and there is enough of that to repay more shaders.
pub(super) fn pays(&Shape { batch, rows, columns, depth, .. }: &Shape, device: &Device) -> bool {
    let products = volume(&[batch, rows, columns, depth]);
    let padded = volume(&[tiles(batch, rows, columns), SIDE * SIDE, depth.next_multiple_of(STAGE)]);
    let around = volume(&[batch, rows, columns]) + volume(&[batch, rows + columns, depth]) / 4.0;
    let work = padded * SLICED_WORK + around * EMULATED_WORK;
    products >= device.small_size() as f64 && depth <= MAX_DEPTH && 2.0 * work < products * EMULATED_WORK
}

pub(super) fn plan(plan: &mut Plan, matmul: &Matmul, contraction: &Contraction) -> Result<()> {
    let (device, Shape { batch, rows, columns, .. }) = (plan.device(), matmul.shape());
    let wanted = 2 * device.tuning().busy_contraction / tiles(batch, rows, columns) / INVOCATIONS;
    if let Some((axis, count)) = matmul.stretches(contraction, wanted, device) {
        return contraction.plan_in_stretches(plan, axis, count);
    }
    if !contraction.update.is_plain() {
        return contraction.plan_through_sums(plan);
    }
    let scratch_bytes = (contraction.update.scratch_bytes / 2).max(Update::LEAST_SCRATCH);
    let bytes = scratch_bytes.min(device.limits().max_buffer_size).min(MAX_TOTALS_BYTES);
    let extents = &matmul.extents()[..matmul.groups.axes(Group::Depth).start];
    let parts = SplitBox { extents, granules: &vec![1; extents.len()], parallel_rank: extents.len() };
    for piece in parts.pieces(&parts.at_most(bytes as usize / TOTAL.itemsize())) {
        let regions = matmul.regions.each_ref().map(|region| region.with_layout(region.layout.part(&piece)));
        plan_part(plan, &Matmul { regions, groups: matmul.groups }, scratch_bytes)?;
    }
    Ok(())
}

fn plan_part(plan: &mut Plan, matmul: &Matmul, scratch_bytes: u64) -> Result<()> {
    let (device, groups, [left, right, output]) = (plan.device(), matmul.groups, matmul.regions.clone());
    let (extents, parallel_rank) = (matmul.extents(), groups.axes(Group::Depth).start);
    let [row_tops, column_tops] = [tops(plan, matmul, 0, scratch_bytes)?, tops(plan, matmul, 1, scratch_bytes)?];
    let kept: Dims = (0..parallel_rank).collect();
    let totals =
        Region::temporary(device, TOTAL, &extents[..parallel_rank])?.with_layout(Layout::dense(extents, &kept));
    let reads = [left, right, row_tops, column_tops].map(Access::read);
    let launch = |last: &[Access]| Launch { parallel_rank, ..Launch::new([&reads[..], last].concat()) };

    let slicing = move |extents: &[usize]| {
        let ([batch, rows, columns, _], stages) = (groups.sizes(extents), groups.depth_blocks(extents).div_ceil(2));
        let iterations = if stages > MAX_STAGES { usize::MAX } else { stages * (STAGE + 1) };
        Demand { workgroups: tiles(batch, rows, columns), iterations, work: volume(extents) * SLICED_WORK }
    };
    launch(&[Access::write(totals.clone())]).plan(plan, &Sliced(groups), Box::new(slicing))?;

    // Its work is counted as if no total were accurate, since data must not be able to wake a watchdog.
    let workgroup_size = device.tuning().workgroup_size;
    let finishing = move |extents: &[usize]| Demand {
        workgroups: count_groups(extents, &single_steps(parallel_rank), workgroup_size),
        iterations: groups.sizes(extents)[Group::Depth as usize],
        work: volume(extents) * EMULATED_WORK,
    };
    let finish = Finish { groups, workgroup_size };
    launch(&[Access::read(totals), Access::write(output)]).plan(plan, &finish, Box::new(finishing))
}

/// The largest magnitude in each row of the left operand, or each column of the right, laid over the box.
fn tops(plan: &mut Plan, matmul: &Matmul, input: usize, scratch_bytes: u64) -> Result<Region> {
    let (groups, operand) = (matmul.groups, &matmul.regions[input]);
    let kept: Dims = groups.axes(Group::Batch).chain(groups.axes(FREE[input])).collect();
    let axes: Dims = kept.iter().copied().chain(groups.axes(Group::Depth)).collect();
    let lines = operand.with_layout(operand.layout.select_axes(&axes));
    let tops = Region::temporary(plan.device(), DType::F64, &lines.layout.shape[..kept.len()])?;

    let mut formula = Formula::identity([operand.dtype]);
    let number = formula.convert(formula.program.outputs[0], DType::F64)?;
    formula.program.outputs[0] = formula.apply(Op::Abs, &[number.into()])?;
    let combiner = Combiner::new(Op::Maximum, DType::F64, [0; 4])?;
    let largest = Reduction { formula: &formula, combiner: &combiner, shape: &lines.layout.shape, scratch_bytes };
    largest.plan(plan, std::slice::from_ref(&lines), std::slice::from_ref(&tops))?;
    Ok(tops.with_layout(Layout::dense(matmul.extents(), &kept)))
}

/// Declares `left(at)` and `right(at)`, which load float64.
fn declare_operands(code: &mut String, io: &Interface) {
    for (input, name) in ["left", "right"].into_iter().enumerate() {
        let from = io.dtype(input).suffix();
        emit!(code, "fn {name}(at: u32) -> F64 {{\nreturn cast_{from}_to_f64(load_in{input}(at));\n}}\n");
    }
}

/// Adds a piece of the sum to the totals.
#[derive(Hash)]
struct Sliced(Groups);

impl Sliced {
    /// An invocation stages one block of a row or a column. `fetch` loads it, and counts the steps that lie in the sum.
    /// It does nothing with the numbers, so that the loads are waited for only after a stage has been multiplied.
    fn declare_fetch(&self, code: &mut String, io: &Interface) {
        emit!(
            code,
            "struct Block {{ numbers: array<F64, 4>, steps: u32 }}

             fn fetch(is_row: bool, start: u32, block: u32) -> Block {{
             let depth = depth_at(min(block, depth_blocks() - 1u));
             let steps = select(0u, depth.steps_left, block < depth_blocks());
             let ahead = min(vec4u(0u, 1u, 2u, 3u), vec4u(depth.steps_left - 1u));"
        );
        for (input, name, opening) in [(0, "left", "if is_row {"), (1, "right", "} else {")] {
            emit!(code, "{opening}\nlet at = start + depth.{name} + ahead * {};", io.stride(input, self.0.last_axis()));
            emit!(code, "return Block(array({}), steps);", list(0..4, |step| format!("{name}(at[{step}])")));
        }
        emit!(code, "}}\n}}\n");
    }
}

impl Kernel for Sliced {
    const NAME: &'static str = Tiled::NAME;
    /// Loads past the end of a group repeat its last element, and only elements of the box are stored.
    const IS_TRUSTED: bool = true;

    fn source(&self, io: &Interface) -> String {
        let (Self(groups), mut code) = (self, format!("{}\n", include_str!("../../../shaders/contract/slices.wgsl")));
        groups.declare(&mut code, io, &[("row_tops", TOPS[0]), ("column_tops", TOPS[1]), ("totals", TOTALS)]);
        declare_operands(&mut code, io);
        self.declare_fetch(&mut code, io);
        let [left, right, row_tops, column_tops, totals] =
            [0, 1, TOPS[0], TOPS[1], TOTALS].map(|access| io.position(access, groups.axes(Group::Batch)));
        // The loop has barriers, and WGSL can't tell that a copy of the parameters is uniform.
        let uniforms = if io.copies_parameters { "uniforms." } else { "params." };
        emit!(
            code,
            "fn store_total(start: u32, first_row: u32, column: u32, sums: Sums, row: u32) {{
             if first_row + row < rows() && column < columns() {{
             let at = start + totals_row(first_row + row) + totals_column(column);
             var total = vec4u(0u);
             if {has_begun} {{ total = to_bits_c128(load_out0(at)); }}
             store_out0(at, from_bits_c128(added(total, sums, row)));
             }}
             }}

             {main}let tiles_down = (rows() + SIDE - 1u) / SIDE;
             let tiles_across = (columns() + SIDE - 1u) / SIDE;
             let first_row = group % tiles_down * SIDE;
             let first_column = group / tiles_down % tiles_across * SIDE;
             let batch = group / (tiles_down * tiles_across);
             {batch}let is_row = local < 2u * SIDE;
             let my_block = local / SIDE % 2u;
             let row = min(first_row + local % SIDE, rows() - 1u);
             let column = min(first_column + local % SIDE, columns() - 1u);
             let start = select({right} + right_column(column), {left} + left_row(row), is_row);
             let row_top = load_in2({row_tops} + row_tops_row(row));
             let column_top = load_in3({column_tops} + column_tops_column(column));
             let top_field = max(binary64_field(select(column_top, row_top, is_row)), 1u);
             let place = 4u * my_block * LINES + select(SIDE, 0u, is_row) + local % SIDE;

             let my_row = local / 16u * 4u;
             let my_column = local % 16u;
             var near = Sums();
             var far = Sums();
             var next = fetch(is_row, start, my_block);
             for (var block = 0u; block < {blocks}; block += 2u) {{",
            has_begun = groups.sum_has_begun(),
            main = begin_main(INVOCATIONS),
            batch = unravel("batch", &groups.steps(Group::Batch)),
            blocks = groups.count(Group::Depth).replace("params.", uniforms),
        );
        for step in 0..4 {
            let number = format!("select(vec2u(0u), next.numbers[{step}], next.steps > {step}u)");
            emit!(code, "stage_number(place + {step}u * LINES, {number}, top_field);");
        }
        emit!(
            code,
            "workgroupBarrier();
             next = fetch(is_row, start, block + 2u + my_block);
             for (var at = 0u; at < STAGE * LINES; at += LINES) {{
             let a = staged_rows(at + my_row);
             near = multiplied(near, a, at + SIDE + my_column);
             far = multiplied(far, a, at + SIDE + my_column + 16u);
             }}
             near = carried(near);
             far = carried(far);
             workgroupBarrier();
             }}
             let totals = {totals};"
        );
        for (row, (sums, ahead)) in (0..4).flat_map(|row| [("near", 0), ("far", 16)].map(|column| (row, column))) {
            emit!(
                code,
                "store_total(totals, first_row + my_row, first_column + my_column + {ahead}u, {sums}, {row}u);"
            );
        }
        code + "}\n"
    }
}

/// Rounds each total that is accurate, and sums the other elements again, in emulated arithmetic.
#[derive(Hash)]
struct Finish {
    groups: Groups,
    workgroup_size: usize,
}

impl Kernel for Finish {
    const NAME: &'static str = Tiled::NAME;
    /// Spare invocations return, and the others walk their own row and column.
    const IS_TRUSTED: bool = true;

    fn source(&self, io: &Interface) -> String {
        let (depth, mut code) =
            (self.groups.axes(Group::Depth), format!("{}\n", include_str!("../../../shaders/contract/finish.wgsl")));
        declare_operands(&mut code, io);
        let [left, right, row_top, column_top, total, output] =
            [0, 1, TOPS[0], TOPS[1], TOTALS, OUTPUT].map(|access| io.position(access, 0..depth.start));
        let extents: Vec<_> = depth.clone().map(|axis| format!("params.extent{axis}")).collect();
        emit!(
            code,
            "{main}let flat = group * {size}u + local;
             {element}if i0 >= params.extent0 {{ return; }}
             let at = {output};
             let row_top = load_in2({row_top});
             let column_top = load_in3({column_top});
             let total = to_bits_c128(load_in4({total}));
             let sum_has_begun = {has_begun};
             let has_nan = !ordered_f64(row_top, column_top);
             if has_nan || is_accurate(total, row_top, column_top) {{
             if !sum_has_begun {{
             store_out0(at, select(rounded_total(total, row_top, column_top), nan_f64(), has_nan));
             }}
             return;
             }}

             // Sparse operands often come here, so their zeros are skipped.
             let are_finite = isfinite_f64(row_top) && isfinite_f64(column_top);
             var sum = vec2u(0u);
             if sum_has_begun {{ sum = load_out0(at); }}
             for (var term = 0u; term < {terms}; term++) {{
             {term}let a = left({left} + {});
             let b = right({right} + {});
             if !(are_finite && (iszero_f64(a) || iszero_f64(b))) {{ sum = fma_loose_f64(a, b, sum); }}
             }}
             store_out0(at, sum);
             }}",
            io.distance(0, depth.clone()),
            io.distance(1, depth.clone()),
            main = begin_main(self.workgroup_size),
            size = self.workgroup_size,
            element = unravel("flat", &single_steps(depth.start)),
            has_begun = self.groups.sum_has_begun(),
            terms = extents.join(" * "),
            term = unravel("term", &single_steps(depth.end)[depth.start..]),
        );
        code
    }
}
