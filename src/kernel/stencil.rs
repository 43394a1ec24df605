//! The stencil kernel: an elementwise formula of neighbouring cells, which loads each cell as few times as it can.
//!
//! An invocation marches down a strip of the last two axes, and keeps the rows that it will need again in registers.

use std::collections::{BTreeMap, BTreeSet};

use super::map::{ACCESS_WORK, Unhashed};
use super::wgsl::{begin_main, count_groups, emit, list, unravel, volume};
use super::{Access, Demand, Interface, Kernel, Launch, Region};
use crate::device::{Device, Recorder};
use crate::error::Result;
use crate::expr::{Formula, Program};
use crate::layout::{Strides, memory_order};

/// The formula is inlined for each cell of a strip, which is narrowed to keep within this.
const MAX_STRIP_INSTRUCTIONS: usize = 2048;
const MAX_TAPS: usize = 256;
/// A row is carried down to a tap at most this far below. Further than that, it is loaded again.
const MAX_CARRY: isize = 2;

/// One input of the formula: a cell of one field, at an offset from the centre.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tap {
    pub field: usize,
    pub offset: Strides,
}

/// What a strip loads from one place in each row: a vector of cells, or one cell.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Column {
    field: usize,
    /// Offsets along the axes before the last two.
    plane: Strides,
    /// Counted in loads, from the strip's first.
    across: isize,
}

#[derive(Hash)]
struct Stencil<'a> {
    program: &'a Program,
    taps: Vec<Tap>,
    fields: usize,
    lanes: usize,
    /// The loads side by side in a strip.
    strip: usize,
    rows: usize,
    workgroup_size: usize,
    cell_work: Unhashed<usize>,
}

impl Stencil<'_> {
    fn steps(&self, rank: usize) -> Vec<(usize, usize)> {
        let step = |axis: usize| [self.strip * self.lanes, self.rows].get(rank - 1 - axis).copied().unwrap_or(1);
        (0..rank).map(|axis| (axis, step(axis))).collect()
    }

    /// The column, row and lane that hold a tap's value for one cell of the strip.
    fn locate(&self, tap: &Tap, cell: usize) -> (Column, isize, isize) {
        let (plane, &[down, along]) = tap.offset.split_last_chunk().expect("there are at least two axes");
        let (place, lanes) = (cell as isize + along, self.lanes as isize);
        (
            Column { field: tap.field, plane: plane.into(), across: place.div_euclid(lanes) },
            down,
            place.rem_euclid(lanes),
        )
    }

    /// For each column, its number and the rows that some tap reads.
    fn columns(&self) -> BTreeMap<Column, (usize, BTreeSet<isize>)> {
        let mut columns = BTreeMap::new();
        for (tap, cell) in self.taps.iter().flat_map(|tap| (0..self.strip * self.lanes).map(move |cell| (tap, cell))) {
            let (column, down, _) = self.locate(tap, cell);
            let number = columns.len();
            columns.entry(column).or_insert((number, BTreeSet::new())).1.insert(down);
        }
        columns
    }

    /// Loads may stray past the window at the ends of a row, where their values are never used.
    fn load(&self, io: &Interface, column: &Column, down: isize) -> String {
        let offsets = column.plane.iter().copied().chain([down, column.across * self.lanes as isize]);
        let mut position = format!("at_in{}", column.field);
        for (axis, offset) in offsets.enumerate().filter(|&(_, offset)| offset != 0) {
            let sign = if offset < 0 { '-' } else { '+' };
            position += &format!(" {sign} {}u * {}", offset.unsigned_abs() as u32, io.stride(column.field, axis));
        }
        format!("load{}_in{1}(min({position}, last_in{1}))", if self.lanes == 4 { "4" } else { "" }, column.field)
    }

    fn store(&self, code: &mut String, io: &Interface, place: usize) {
        let (axis, first) = (io.rank - 1, place * self.lanes);
        emit!(code, "if i{axis} + {first}u < params.extent{axis} {{");
        emit!(code, "let at = at_out0 + {first}u * {};", io.stride(self.fields, axis));
        if self.lanes == 1 {
            return emit!(code, "store_out0(at, cell{first});\n}}");
        }
        emit!(code, "var cells = vec4({});", list(first..first + 4, |cell| format!("cell{cell}")));
        emit!(code, "if !all(written{place}) {{\ncells = select(load4_out0(at), cells, written{place});\n}}");
        emit!(code, "store4_out0(at, cells);\n}}");
    }
}

fn register(column: usize, down: isize) -> String {
    format!("column{column}_{}{}", if down < 0 { "up" } else { "down" }, down.unsigned_abs())
}

impl Kernel for Stencil<'_> {
    const NAME: &'static str = "stencil";

    fn demand(&self, extents: &[usize]) -> Demand {
        let workgroups = count_groups(extents, &self.steps(extents.len()), self.workgroup_size);
        Demand { workgroups, iterations: 0, work: volume(extents) * self.cell_work.0 as f64 }
    }

    fn source(&self, io: &Interface) -> String {
        let (down_axis, along_axis) = (io.rank - 2, io.rank - 1);
        let dtypes: Vec<_> = self.taps.iter().map(|tap| io.dtype(tap.field)).collect();
        let mut code = self.program.result_struct("Result") + &self.program.to_wgsl("compute", &dtypes, "Result", 0);
        code += &begin_main(self.workgroup_size);
        emit!(code, "let flat = group * {}u + local;", self.workgroup_size);
        code += &unravel("flat", &self.steps(io.rank));
        emit!(code, "if i0 >= params.extent0 {{ return; }}");
        for access in 0..=self.fields {
            emit!(code, "var at_{} = {};", io.name(access), io.position(access, 0..io.rank));
        }
        (0..self.fields).for_each(|field| emit!(code, "let last_in{field} = {};", io.last_position(field)));
        if self.lanes == 4 {
            emit!(code, "let lead = select(0u, params.lead, params.origin{along_axis} == 0u);");
            for place in 0..self.strip {
                emit!(code, "let x{place} = i{along_axis} + {}u + vec4u(0u, 1u, 2u, 3u);", 4 * place);
                emit!(
                    code,
                    "let written{place} = (x{place} >= vec4u(lead)) & (x{place} < vec4u(params.extent{along_axis}));"
                );
            }
        }

        let columns = self.columns();
        let (mut loads, mut shifts) = (String::new(), String::new());
        for (column, (number, rows)) in &columns {
            for &down in rows {
                let Some(&below) = rows.range(down + 1..=down + MAX_CARRY).next() else {
                    emit!(loads, "let {} = {};", register(*number, down), self.load(io, column, down));
                    continue;
                };
                for carried in down..below {
                    emit!(code, "var {} = {};", register(*number, carried), self.load(io, column, carried));
                    emit!(shifts, "{} = {};", register(*number, carried), register(*number, carried + 1));
                }
            }
        }
        emit!(code, "let end = min(i{down_axis} + {}u, params.extent{down_axis});", self.rows);
        emit!(code, "for (var row = i{down_axis}; row < end; row++) {{");
        code += &loads;
        for cell in 0..self.strip * self.lanes {
            let value = |tap: &Tap| {
                let (column, down, lane) = self.locate(tap, cell);
                register(columns[&column].0, down) + &if self.lanes == 4 { format!("[{lane}]") } else { String::new() }
            };
            emit!(code, "let cell{cell} = compute({}).y0;", list(&self.taps, value));
        }
        (0..self.strip).for_each(|place| self.store(&mut code, io, place));
        code += &shifts;
        for access in 0..=self.fields {
            emit!(code, "at_{} += {};", io.name(access), io.stride(access, down_axis));
        }
        code + "}\n}\n"
    }
}

/// The same stencil with every operand moved back to a vector boundary, and how many cells now lead each row without
/// being written. `None` if the operands can't all be vectors.
fn align(regions: &[Region], taps: &[Tap], device: &Device) -> Option<(Vec<Region>, Vec<Tap>, usize)> {
    let output = regions.last()?;
    let (axis, lead) = (output.layout.rank() - 1, output.layout.offset.rem_euclid(4));
    let phase = |region: &Region| (region.layout.offset - lead).rem_euclid(4);
    let widen = |region: &Region| {
        let mut layout = region.layout.clone();
        layout.offset -= lead + phase(region);
        layout.shape[axis] += lead as usize;
        region.with_layout(layout)
    };
    let widened: Vec<_> = regions.iter().map(widen).collect();
    // A row's first and last vectors are rewritten whole, so no two rows may share one.
    let mut rewritten = widened.last()?.layout.clone();
    rewritten.shape[axis] = rewritten.shape[axis].next_multiple_of(4);
    if rewritten.may_overlap_itself() || !widened.iter().all(|region| region.is_aligned_along(axis, device)) {
        return None;
    }
    let mut taps = taps.to_vec();
    taps.iter_mut().for_each(|tap| tap.offset[axis] += phase(&regions[tap.field]));
    Some((widened, taps, lead as usize))
}

/// The accesses of the fields and then of the output, each field with the halo that its taps reach.
fn accesses(regions: Vec<Region>, taps: &[Tap], fields: usize, vector: bool) -> Vec<Access> {
    let access = |(number, region): (usize, Region)| {
        let distance = |tap: &Tap| tap.offset.iter().zip(&region.layout.strides).map(|(o, s)| o * s).sum::<isize>();
        let distances = taps.iter().filter(|tap| tap.field == number).map(distance);
        let halo = distances.fold((0, 0), |(low, high), distance| (distance.min(low), distance.max(high)));
        Access { region, writes: number == fields, vector, halo }
    };
    regions.into_iter().enumerate().map(access).collect()
}

/// A formula of taps. Each field is seen from the centres, so it has the output's shape.
pub(crate) struct Problem<'a> {
    pub formula: &'a Formula,
    pub fields: &'a [Region],
    pub taps: &'a [Tap],
}

impl Problem<'_> {
    /// Whether this kernel can run it. Elementwise kernels over shifted views always can.
    pub fn suits(&self, device: &Device) -> bool {
        let program = &self.formula.program;
        let cost = program.cost(device.has_native_f64());
        let is_small =
            cost.instructions <= MAX_STRIP_INSTRUCTIONS && cost.iterations == 0 && self.taps.len() <= MAX_TAPS;
        let binds = |field: &Access| field.region.dtype.itemsize() >= 4 && field.footprint(device).max_span >= 0;
        is_small
            && !program.may_fault()
            && self.fields.len() < device.limits().max_bindings as usize
            && accesses(self.fields.to_vec(), self.taps, self.fields.len(), false).iter().all(binds)
    }

    /// Stores the formula at each cell of `output`, which shares no memory with the fields.
    pub fn run(&self, recorder: &mut Recorder, output: &Region) -> Result<()> {
        let device = recorder.device();
        let (tuning, cost) = (device.tuning(), self.formula.program.cost(device.has_native_f64()));
        let cells_afforded = MAX_STRIP_INSTRUCTIONS / cost.instructions.max(1);

        let order = memory_order(output.layout.rank(), &[&output.layout]);
        let in_order = |region: &Region| region.with_layout(region.layout.select_axes(&order));
        let mut regions: Vec<_> = self.fields.iter().chain([output]).map(in_order).collect();
        let reorder =
            |tap: &Tap| Tap { field: tap.field, offset: order.iter().map(|&axis| tap.offset[axis]).collect() };
        let mut taps: Vec<_> = self.taps.iter().map(reorder).collect();
        for _ in order.len()..2 {
            regions.iter_mut().for_each(|region| region.layout.insert_axis(0, 1, 0));
            taps.iter_mut().for_each(|tap| tap.offset.insert(0, 0));
        }

        let plan = |(regions, taps, lead): (Vec<Region>, Vec<Tap>, usize), lanes: usize| {
            let accesses = accesses(regions, &taps, self.fields.len(), lanes == 4);
            let mut launch = Launch { scalars: &self.formula.scalars, ..Launch::new(accesses) };
            launch.granules[order.len().max(2) - 1] = lanes;
            launch.words.push(("lead", lead as u32));
            (launch, taps, lanes)
        };
        let in_vectors = align(&regions, &taps, device).filter(|_| cells_afforded >= 4).map(|aligned| plan(aligned, 4));
        let (launch, taps, lanes) = in_vectors
            .filter(|(launch, ..)| launch.binds(&launch.granules, device))
            .unwrap_or_else(|| plan((regions, taps, 0), 1));
        let kernel = Stencil {
            program: &self.formula.program,
            cell_work: Unhashed(cost.instructions + ACCESS_WORK * (taps.len() + 1)),
            taps,
            fields: self.fields.len(),
            lanes,
            strip: tuning.stencil_strip.min(cells_afforded / lanes),
            rows: tuning.stencil_rows.min(device.limits().max_loop_iterations as usize),
            workgroup_size: tuning.workgroup_size,
        };
        launch.run(recorder, &kernel)
    }
}
