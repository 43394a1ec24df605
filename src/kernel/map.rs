//! The elementwise kernel: a formula of several inputs, stored to several outputs.

use std::ops::Range;

use smallvec::SmallVec;

use super::indexing::{begin_main, unravel};
use super::{Access, Demand, Interface, Kernel, Launch, Region};
use crate::device::Device;
use crate::error::Result;
use crate::expr::{Cost, Formula, Program, value_type};
use crate::kernel::Plan;
use crate::layout::{Layout, memory_order, merge_axes};
use crate::wgsl::{emit, list};

/// What a load or a store counts for, beside arithmetic.
pub(super) const ACCESS_WORK: usize = 16;
/// A formula is inlined once for each element of a block, so only one this small is given a block.
pub(super) const MAX_BLOCK_INSTRUCTIONS: usize = 1024;

/// How an operand's part of a block lies in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Class {
    /// Each row is an aligned vector.
    Rows,
    /// Each column is an aligned vector.
    Columns,
    /// One value serves a whole row.
    Repeated,
    Strided,
}

/// The elements that an invocation takes at once: one, a row of four, or four such rows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Block {
    pub rows: usize,
    pub lanes: usize,
    /// The axis along a row. The one before it goes down a column.
    pub axis: usize,
}

impl Block {
    /// The position of an element. Past the end of an axis it repeats the last one.
    fn position(&self, io: &Interface, access: usize, row: usize, lane: usize) -> String {
        let mut position = format!("at_{}", io.name(access));
        for (axis, step) in [(self.axis.saturating_sub(1), row), (self.axis, lane)] {
            if step > 0 {
                position +=
                    &format!(" + min({step}u, params.extent{axis} - 1u - i{axis}) * {}", io.stride(access, axis));
            }
        }
        position
    }

    /// Loads an operand's block from `at_{name}`, and gives the value of each element, row by row.
    pub fn load(&self, code: &mut String, io: &Interface, access: usize, class: Class) -> Vec<String> {
        let name = io.name(access);
        let mut values = Vec::new();
        for (row, lane) in (0..self.rows).flat_map(|row| (0..self.lanes).map(move |lane| (row, lane))) {
            let (width, (from_row, from_lane), component) = match class {
                Class::Rows => ("4", (row, 0), format!("[{lane}]")),
                Class::Columns => ("4", (0, lane), format!("[{row}]")),
                Class::Repeated => ("", (row, 0), String::new()),
                Class::Strided => ("", (row, lane), String::new()),
            };
            if (from_row, from_lane) == (row, lane) {
                emit!(code, "let {name}_{row}{lane} = load{width}_{name}({});", self.position(io, access, row, lane));
            }
            values.push(format!("{name}_{from_row}{from_lane}{component}"));
        }
        values
    }

    /// Stores `value(row, lane)` for each element of the block at `at_{name}` that lies inside the box.
    pub fn store(
        &self,
        code: &mut String,
        io: &Interface,
        access: usize,
        class: Class,
        value: impl Fn(usize, usize) -> String,
    ) {
        let name = io.name(access);
        for row in 0..self.rows {
            for lane in 0..if class == Class::Rows { 1 } else { self.lanes } {
                let position = self.position(io, access, row, lane);
                let store = match class {
                    Class::Rows => format!("store4_{name}({position}, vec4({}));", list(0..4, |lane| value(row, lane))),
                    _ => format!("store_{name}({position}, {});", value(row, lane)),
                };
                let steps = [(self.axis.saturating_sub(1), row), (self.axis, lane)];
                let inside = |(axis, step): (usize, usize)| format!("i{axis} + {step}u < params.extent{axis}");
                let guards: Vec<_> = steps.into_iter().filter(|&(_, step)| step > 0).map(inside).collect();
                match guards.as_slice() {
                    [] => emit!(code, "{store}"),
                    _ => emit!(code, "if {} {{ {store} }}", guards.join(" && ")),
                }
            }
        }
    }

    /// Marks the operands that can be vectors, and classifies them all. `None` if a block this large gains nothing
    /// or can't be bound, and then the launch is as it was.
    pub fn classify(
        &self,
        launch: &mut Launch,
        may_be_vector: impl Fn(usize) -> bool,
        device: &Device,
    ) -> Option<SmallVec<[Class; 8]>> {
        let mut granules = launch.granules.clone();
        granules[self.axis] = granules[self.axis].next_multiple_of(self.lanes);
        if self.rows > 1 {
            granules[self.axis - 1] = self.rows;
        }
        if !launch.binds(&granules, device) {
            return None;
        }
        for (number, Access { region, writes, vector, .. }) in launch.accesses.iter_mut().enumerate() {
            // A row's last vector may be written whole only where its spare lanes are padding.
            let is_padded = region.layout.rank() == 1 && region.has_padding();
            let ends_safely = region.layout.shape[self.axis].is_multiple_of(4) || is_padded;
            let in_rows = region.is_aligned_along(self.axis, device) && (ends_safely || !*writes);
            let in_columns = self.rows > 1 && !*writes && region.is_aligned_along(self.axis - 1, device);
            *vector = may_be_vector(number) && (in_rows || in_columns);
        }
        launch.agree_on_vectors(device);
        if !launch.accesses.iter().any(|access| access.vector) {
            return None;
        }
        launch.granules = granules;
        let class = |access: &Access| match (access.vector, access.region.layout.strides[self.axis]) {
            (true, 1) if access.region.is_aligned_along(self.axis, device) => Class::Rows,
            (true, _) => Class::Columns,
            (false, 0) if !access.writes => Class::Repeated,
            (false, _) => Class::Strided,
        };
        Some(launch.accesses.iter().map(class).collect())
    }
}

/// The functions that a formula loads from its tables by. Positions may come from data, and so are clamped.
pub(super) fn declare_tables(code: &mut String, io: &Interface, accesses: Range<usize>) {
    for (table, access) in accesses.enumerate() {
        let (name, value, last) = (io.name(access), value_type(io.dtype(access)), io.last_position(access));
        emit!(code, "fn table{table}(at: u32) -> {value} {{");
        emit!(code, "return load_{name}(min(params.{name}_offset + at, {last}));\n}}\n");
    }
}

impl Launch {
    /// Binds a formula's tables after all else, and gives their ranks.
    pub(super) fn add_tables(&mut self, tables: &[Region]) -> SmallVec<[usize; 2]> {
        self.accesses.extend(tables.iter().map(|table| Access { is_whole: true, ..Access::read(table.clone()) }));
        tables.iter().map(|table| table.layout.rank()).collect()
    }
}

#[derive(Hash)]
struct Map<'a> {
    program: &'a Program,
    classes: SmallVec<[Class; 8]>,
    /// The rank of each table. Their accesses come last.
    tables: SmallVec<[usize; 2]>,
    block: Block,
    /// The rows and columns of invocations in a workgroup, if operands disagree on which axis is fastest.
    tile: Option<(usize, usize)>,
    workgroup_size: usize,
    /// Whether a workgroup's invocations take neighbouring blocks, rather than a run each.
    interleaves: bool,
    /// Whether a first loop leaves out the library's rare paths, until a value needs one and a second loop takes over.
    defers_rare_paths: bool,
}

impl Map<'_> {
    /// The size along each axis of what one number covers: a block, or a workgroup's tile of blocks.
    fn steps(&self) -> SmallVec<[(usize, usize); 6]> {
        let (rows, columns) = self.tile.unwrap_or((1, 1));
        let step = |axis: usize| match self.block.axis - axis {
            0 => self.block.lanes * columns,
            1 => self.block.rows * rows,
            _ => 1,
        };
        (0..=self.block.axis).map(|axis| (axis, step(axis))).collect()
    }

    fn locate(&self, code: &mut String) {
        let last = self.block.axis;
        let Some((_, columns)) = self.tile else {
            match self.interleaves {
                true => emit!(code, "let flat = (group * params.run + turn) * {}u + local;", self.workgroup_size),
                false => emit!(code, "let flat = (group * {}u + local) * params.run + turn;", self.workgroup_size),
            }
            *code += &unravel("flat", &self.steps());
            return emit!(code, "if i0 >= params.extent0 {{ return; }}");
        };
        emit!(code, "let tile = group * params.run + turn;");
        *code += &unravel("tile", &self.steps());
        emit!(code, "if i0 >= params.extent0 {{ return; }}");
        emit!(code, "let row = i{} + local / {columns}u * {}u;", last - 1, self.block.rows);
        emit!(code, "let column = i{last} + local % {columns}u * {}u;", self.block.lanes);
        emit!(code, "if row < params.extent{} && column < params.extent{last} {{", last - 1);
        emit!(code, "let i{} = row;\nlet i{last} = column;", last - 1);
    }

    fn turns(&self, code: &mut String, io: &Interface, stops_at_rare_path: bool) {
        let inputs = self.classes.len() - self.program.outputs.len();
        emit!(code, "for (; turn < params.run; turn++) {{");
        self.locate(code);
        for access in 0..self.classes.len() {
            emit!(code, "let at_{} = {};", io.name(access), io.position(access, 0..io.rank));
        }
        let values: Vec<_> = (0..inputs).map(|input| self.block.load(code, io, input, self.classes[input])).collect();
        for element in 0..self.block.rows * self.block.lanes {
            emit!(code, "let result{element} = compute({});", list(&values, |input| input[element].clone()));
        }
        if stops_at_rare_path {
            emit!(code, "if needs_rare_path {{ break; }}");
        }
        for (output, access) in (inputs..self.classes.len()).enumerate() {
            let value = |row: usize, lane: usize| format!("result{}.y{output}", row * self.block.lanes + lane);
            self.block.store(code, io, access, self.classes[access], value);
        }
        *code += if self.tile.is_some() { "}\n}\n" } else { "}\n" };
    }
}

impl Kernel for Map<'_> {
    const NAME: &'static str = "map";
    /// Spare invocations return, spare lanes repeat the last element, and positions in tables lie inside them.
    const IS_TRUSTED: bool = true;
    const IS_ELEMENTWISE: bool = true;

    fn source(&self, io: &Interface) -> String {
        let inputs = self.classes.len() - self.program.outputs.len();
        let dtypes: Vec<_> = (0..inputs).map(|access| io.dtype(access)).collect();
        let mut code = self.program.result_struct("Result") + &self.program.to_wgsl("compute", &dtypes, "Result", 0);
        declare_tables(&mut code, io, self.classes.len()..self.classes.len() + self.tables.len());
        code += &begin_main(self.workgroup_size);
        emit!(code, "var turn = 0u;");
        if self.defers_rare_paths {
            emit!(code, "skips_rare_paths = true;");
            self.turns(&mut code, io, true);
            emit!(code, "skips_rare_paths = false;");
        }
        self.turns(&mut code, io, false);
        code + "}\n"
    }
}

/// Puts the axes in the first output's memory order and merges them. If an input is fastest along another axis,
/// that one is moved next to the last, and the second result is true.
fn arrange_axes(inputs: &[Region], outputs: &[Region]) -> (Vec<Layout>, bool) {
    let order = memory_order(outputs[0].layout.rank(), &[&outputs[0].layout]);
    let mut layouts: Vec<_> = inputs.iter().chain(outputs).map(|region| region.layout.select_axes(&order)).collect();
    let rank = merge_axes(&mut layouts, 0..order.len());
    if rank == 0 {
        layouts.iter_mut().for_each(|layout| layout.insert_axis(0, 1, 0));
        return (layouts, false);
    }
    let crosswise = |(region, layout): (&Region, &Layout)| {
        let moving = (0..rank).filter(|&axis| layout.strides[axis] != 0);
        let fastest = moving.min_by_key(|&axis| layout.strides[axis].abs())?;
        let worth_a_tile = layout.shape[fastest] >= 8 && layout.shape[rank - 1] >= 8 && layout.strides[rank - 1] != 0;
        (region.is_stored() && fastest != rank - 1 && worth_a_tile).then_some(fastest)
    };
    let Some(fastest) = inputs.iter().zip(&layouts).find_map(crosswise) else { return (layouts, false) };
    let order: Vec<_> = (0..rank - 1).filter(|&axis| axis != fastest).chain([fastest, rank - 1]).collect();
    (layouts.iter().map(|layout| layout.select_axes(&order)).collect(), true)
}

/// Whether `count` copies of a formula stay quick to compile and inside the loop budget.
pub(super) fn affords(count: usize, cost: Cost, device: &Device) -> bool {
    count * cost.instructions <= MAX_BLOCK_INSTRUCTIONS
        && count * cost.iterations <= device.limits().max_loop_iterations as usize
}

/// Stores `formula` of `inputs` to `outputs`, which all have one shape.
/// Each output must be [writable while reading](Region::can_be_written_while_reading) each input.
pub(super) fn plan(plan: &mut Plan, formula: &Formula, inputs: &[Region], outputs: &[Region]) -> Result<()> {
    if outputs[0].layout.size() == 0 {
        return Ok(());
    }
    let device = plan.device();
    let tuning = device.tuning();
    let (inputs, tables) = inputs.split_at(inputs.len() - formula.program.table_count());
    let (layouts, transposes) = arrange_axes(inputs, outputs);
    let access = |(number, (region, layout)): (usize, (&Region, Layout))| Access {
        writes: number >= inputs.len(),
        ..Access::read(region.with_layout(layout))
    };
    let accesses = inputs.iter().chain(outputs).zip(layouts).enumerate().map(access).collect();
    let mut launch = Launch::new(accesses).with(formula);

    let (axis, operands) = (launch.extents.len() - 1, launch.accesses.len());
    let mut cost = formula.program.cost(device.has_native_f64());
    let element_work = cost.work + ACCESS_WORK * operands;
    cost.instructions += 4 * operands;
    let is_large = outputs[0].layout.size() >= device.small_size();
    // Without vectors, one shader serves every layout.
    let is_tiny = device.weighs_compiling() && outputs[0].layout.size() <= device.small_size() / 8;
    let compiles_longer_than_it_runs = is_tiny || (cost.instructions > 64 && !is_large);
    // Spare lanes compute on padding, which must not raise a fault.
    let may_misfire = formula.program.may_fault() && (transposes || !launch.extents[axis].is_multiple_of(4));
    let blocks = [Block { rows: 4, lanes: 4, axis }, Block { rows: 1, lanes: 4, axis }].into_iter().filter(|block| {
        (transposes || block.rows == 1)
            && affords(block.rows * 4, cost, device)
            && !may_misfire
            && !compiles_longer_than_it_runs
    });
    let spanning: SmallVec<[bool; 8]> = inputs.iter().chain(outputs).map(Region::spans_buffer).collect();
    let vectorized = blocks
        .into_iter()
        .find_map(|block| Some((block, block.classify(&mut launch, |access| spanning[access], device)?)));
    // Where an invocation takes a run, four elements share the divisions that find their row, even with no vectors.
    let shares_divisions = !tuning.coalesces && axis > 0 && !transposes && launch.extents[axis] >= 64;
    let lanes =
        if shares_divisions && is_large && affords(4, cost, device) && !formula.program.may_fault() { 4 } else { 1 };
    let (block, classes) =
        vectorized.unwrap_or_else(|| (Block { rows: 1, lanes, axis }, smallvec::smallvec![Class::Strided; operands]));

    let elements = block.rows * block.lanes;
    let run = (outputs[0].layout.size() / elements / tuning.busy_invocations)
        .min(device.limits().max_loop_iterations as usize / (1 + elements * cost.iterations))
        .clamp(1, if transposes { tuning.map_run.min(16) } else { tuning.map_run });
    launch.words.push(("run", run as u32));
    let tile = transposes.then_some(tuning.transpose_tile);
    let workgroup_size = tile.map_or(tuning.workgroup_size, |(rows, columns)| rows * columns);
    let program = &formula.program;
    let defers_rare_paths = tuning.masks_branches && run >= 32 && program.has_rare_paths() && !program.may_fault();
    let per_group = run * if transposes { 1 } else { workgroup_size };
    let tables = launch.add_tables(tables);
    let kernel =
        Map { tables, interleaves: tuning.coalesces, defers_rare_paths, program, classes, block, tile, workgroup_size };
    launch.plan(plan, &kernel, Demand::per_step(&kernel.steps(), per_group, element_work))
}

/// Copies `from` to `to`, which has the same shape, and casts it if their dtypes differ.
pub(super) fn copy(plan: &mut Plan, from: &Region, to: &Region) -> Result<()> {
    let mut cast = Formula::identity([from.dtype]);
    cast.program.outputs[0] = cast.convert(cast.program.outputs[0], to.dtype)?;
    self::plan(plan, &cast, std::slice::from_ref(from), std::slice::from_ref(to))
}
