//! The shader that marches a patch.

use super::patch::{Column, Found, Patch, moved};
use crate::expr::{Program, value_type};
use crate::kernel::indexing::{begin_main, unravel};
use crate::kernel::{Demand, Estimate, Interface, Kernel};
use crate::wgsl::{emit, list};

#[derive(Hash)]
pub(super) struct Stencil<'a> {
    pub program: &'a Program,
    pub patch: Patch,
    /// The cells in one store.
    pub lanes: usize,
    /// The stores in a row of the patch that may hold the start, and the end, of a row of the box.
    pub ragged: [Option<usize>; 2],
    pub turns: usize,
    pub workgroup_size: usize,
}

/// Offsets as part of a name: `m1_2` for (-1, 2).
fn spell(offsets: impl IntoIterator<Item = isize>) -> String {
    offsets.into_iter().map(|offset| offset.to_string().replace('-', "m")).collect::<Vec<_>>().join("_")
}

/// ` + 3u`, ` - 3u`, or nothing. Sums wrap, and end in range wherever they matter.
fn plus(offset: isize) -> String {
    match offset {
        0 => String::new(),
        _ => format!(" {} {}u", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs() as u32),
    }
}

impl Stencil<'_> {
    pub fn demand(&self, cell_work: usize) -> Estimate {
        Demand::per_step(&self.steps(), self.workgroup_size, cell_work)
    }

    fn steps(&self) -> Vec<(usize, usize)> {
        let step =
            |(axis, &extent): (usize, &usize)| (axis, if axis == self.patch.march { self.turns } else { extent });
        self.patch.shape.iter().enumerate().map(step).collect()
    }

    fn place(&self, column: &Column, ahead: isize) -> Vec<isize> {
        let mut place = column.place.to_vec();
        place[self.patch.march] = ahead;
        place
    }

    fn register(&self, column: &Column, ahead: isize) -> String {
        format!("field{}_step{}_at_{}", column.field, column.level, spell(self.place(column, ahead)))
    }

    fn value(&self, level: usize, field: usize, place: &[isize]) -> String {
        let Found { column, ahead, lane } = self.patch.find(level, field, place);
        self.register(&column, ahead) + &lane.map_or(String::new(), |lane| format!("[{lane}]"))
    }

    fn position(&self, io: &Interface, access: usize, place: &[isize]) -> String {
        let along = |(axis, &offset): (usize, &isize)| format!("{} * {}", plus(offset), io.stride(access, axis));
        format!(
            "at_{}{}",
            io.name(access),
            place.iter().enumerate().filter(|(_, offset)| **offset != 0).map(along).collect::<String>()
        )
    }

    /// Loads may stray past the window, but only for cells whose results are never stored.
    fn load(&self, io: &Interface, column: &Column, ahead: isize) -> String {
        let (field, position) = (column.field, self.position(io, column.field, &self.place(column, ahead)));
        let width = if self.patch.fields[field].phase.is_some() { "4" } else { "" };
        format!("load{width}_in{field}(min({position}, last_in{field}))")
    }

    /// The coordinate, within the piece, of an offset from the patch's first cell.
    fn coordinate(&self, axis: usize, offset: isize) -> String {
        format!("{}{}", if axis == self.patch.march { "front".into() } else { format!("i{axis}") }, plus(offset))
    }

    fn is_in_box(&self, axis: usize, offset: isize) -> String {
        let coordinate = format!("params.origin{axis} + {}", self.coordinate(axis, offset));
        match self.patch.shape.len() - axis {
            1 => format!("({coordinate} - params.lead < params.box{axis} - params.lead)"),
            _ => format!("({coordinate} < params.box{axis})"),
        }
    }

    fn compute(&self, code: &mut String, io: &Interface) {
        let Patch { computed, taps, feeds, columns, .. } = &self.patch;
        for (before, cells) in computed.iter().enumerate() {
            for cell in cells {
                let result = format!("step{}_at_{}", before + 1, spell(cell.iter().copied()));
                emit!(
                    code,
                    "let {result} = compute({});",
                    list(taps, |tap| self.value(before, tap.field, &moved(cell, &tap.offset)))
                );
                for (output, &field) in feeds.iter().enumerate().filter(|_| before + 1 < computed.len()) {
                    let Found { column, ahead, .. } = self.patch.find(before + 1, field, cell);
                    let mut value = format!("{result}.y{output}");
                    if self.patch.keeps_rim {
                        let inside: Vec<_> =
                            cell.iter().enumerate().map(|(axis, &offset)| self.is_in_box(axis, offset)).collect();
                        let (suffix, old) = (io.dtype(field).suffix(), self.value(before, field, cell));
                        value = format!("where_{suffix}({}, {value}, {old})", inside.join(" & "));
                    }
                    if columns.contains_key(&column) {
                        emit!(code, "let {} = {value};", self.register(&column, ahead));
                    }
                }
            }
        }
    }

    fn store(&self, code: &mut String, io: &Interface) {
        let (level, last) = (self.patch.computed.len(), io.rank - 1);
        for cells in self.patch.computed[level - 1].chunks(self.lanes) {
            let first = &cells[0];
            let inside = |axis: usize| format!("({} < params.extent{axis})", self.coordinate(axis, first[axis]));
            let guards: Vec<_> =
                (0..io.rank).filter(|&axis| first[axis] > 0).map(inside).chain(["is_warm".into()]).collect();
            emit!(code, "if {} {{", guards.join(" & "));
            let is_ragged = self.ragged.contains(&Some(first[last] as usize / self.lanes));
            if is_ragged {
                emit!(code, "let x = {} + vec4u(0u, 1u, 2u, 3u);", self.coordinate(last, first[last]));
                emit!(code, "let written = (x >= vec4u(lead)) & (x < vec4u(params.extent{last}));");
            }
            for output in 0..self.program.outputs.len() {
                let at = self.position(io, self.patch.fields.len() + output, first);
                let values = list(cells, |cell| format!("step{level}_at_{}.y{output}", spell(cell.iter().copied())));
                if self.lanes == 1 {
                    emit!(code, "store_out{output}({at}, {values});");
                    continue;
                }
                emit!(code, "var cells{output} = vec4({values});");
                if is_ragged {
                    emit!(
                        code,
                        "if !all(written) {{\ncells{output} = select(load4_out{output}({at}), cells{output}, written);\n}}"
                    );
                }
                emit!(code, "store4_out{output}({at}, cells{output});");
            }
            emit!(code, "}}");
        }
    }
}

impl Kernel for Stencil<'_> {
    const NAME: &'static str = "stencil";
    /// Loads are clamped to their bindings, and only cells of the box are stored.
    const IS_TRUSTED: bool = true;

    fn source(&self, io: &Interface) -> String {
        let Patch { march, warm_up, taps, fields, columns, .. } = &self.patch;
        let accesses = fields.len() + self.program.outputs.len();
        let dtypes: Vec<_> = taps.iter().map(|tap| io.dtype(tap.field)).collect();
        let mut code = self.program.result_struct("Result") + &self.program.to_wgsl("compute", &dtypes, "Result", 0);
        code += &begin_main(self.workgroup_size);
        emit!(code, "let flat = group * {}u + local;", self.workgroup_size);
        code += &unravel("flat", &self.steps());
        emit!(code, "if i0 >= params.extent0 {{ return; }}");
        emit!(code, "let lead = select(0u, params.lead, params.origin{} == 0u);", io.rank - 1);
        for access in 0..accesses {
            let back =
                if *warm_up > 0 { format!(" - {warm_up}u * {}", io.stride(access, *march)) } else { String::new() };
            emit!(code, "var at_{} = {}{back};", io.name(access), io.position(access, 0..io.rank));
        }
        (0..fields.len()).for_each(|field| emit!(code, "let last_in{field} = {};", io.last_position(field)));

        let (mut loads, mut shifts) = (String::new(), String::new());
        // The loads that start a cache line go first, so that a processor waits for their misses together.
        let (first, rest): (Vec<_>, Vec<_>) =
            columns.iter().partition(|(column, _)| column.place[io.rank - 1].rem_euclid(16) == 0);
        for (column, aheads) in first.into_iter().chain(rest) {
            for (ahead, is_carried) in Patch::values(aheads) {
                let register = self.register(column, ahead);
                match (column.level, is_carried) {
                    (0, false) => emit!(loads, "let {register} = {};", self.load(io, column, ahead)),
                    (0, true) => emit!(code, "var {register} = {};", self.load(io, column, ahead)),
                    (_, true) => emit!(code, "var {register} = {}();", value_type(io.dtype(column.field))),
                    (_, false) => {}
                }
                if is_carried {
                    emit!(shifts, "{register} = {};", self.register(column, ahead + 1));
                }
            }
        }
        emit!(code, "let turns = {warm_up}u + min({}u, params.extent{march} - i{march});", self.turns);
        emit!(code, "for (var turn = 0u; turn < turns; turn++) {{");
        emit!(code, "let front = i{march} + turn - {warm_up}u;\nlet is_warm = turn >= {warm_up}u;");
        code += &loads;
        self.compute(&mut code, io);
        self.store(&mut code, io);
        code += &shifts;
        (0..accesses).for_each(|access| emit!(code, "at_{} += {};", io.name(access), io.stride(access, *march)));
        code + "}\n}\n"
    }
}
