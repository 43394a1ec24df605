//! The shader of one pass of a reduction.

use smallvec::SmallVec;

use crate::dtype::Bits;
use crate::expr::{Program, literal};
use crate::kernel::indexing::{steps_along, unravel};
use crate::kernel::map::{Block, Class, declare_tables};
use crate::kernel::subgroups::{begin_main_in_subgroups, shuffle_total};
use crate::kernel::{Demand, Estimate, Interface, Kernel};
use crate::wgsl::{emit, list};

/// An accumulator takes this many values in a row, and then joins one of the next level.
pub(super) const RADIX: usize = 16;

#[derive(Hash)]
pub(super) struct Reduce<'a> {
    pub map: &'a Program,
    pub map_scalars: usize,
    pub combine: &'a Program,
    pub identities: &'a [Bits],
    pub block: Block,
    pub classes: SmallVec<[Class; 8]>,
    /// How many of the map's last outputs are stored, and not folded. Their accesses come before those of the totals.
    pub stores: usize,
    /// The rank of each table. Their accesses come last.
    pub tables: SmallVec<[usize; 2]>,
    pub parallel_rank: usize,
    pub team: usize,
    pub subgroups: bool,
    /// The levels of accumulators, at least two.
    pub levels: usize,
    pub workgroup_size: usize,
}

impl Reduce<'_> {
    fn steps(&self, axes: std::ops::Range<usize>) -> Vec<(usize, usize)> {
        axes.map(|axis| (axis, if axis == self.block.axis { self.block.lanes } else { 1 })).collect()
    }

    pub fn demand(&self, element_work: usize) -> Estimate {
        Demand::per_step(&self.steps(0..self.parallel_rank), self.workgroup_size / self.team, element_work)
    }

    /// Whether the lanes of a block belong to one output, rather than to one each.
    fn lanes_are_folded(&self) -> bool {
        self.block.axis >= self.parallel_rank
    }

    fn helpers(&self, io: &Interface, inputs: usize) -> String {
        let totals: Vec<_> = self.combine.output_dtypes().collect();
        let input_dtypes: Vec<_> = (0..inputs).map(|access| io.dtype(access)).collect();
        let mut code = self.combine.result_struct("Total");
        code += &(self.map.result_struct("Terms") + &self.map.to_wgsl("compute", &input_dtypes, "Terms", 0));
        declare_tables(&mut code, io, self.classes.len()..self.classes.len() + self.tables.len());
        code += &self.combine.keeping_subnormals().to_wgsl(
            "combine_fields",
            &totals.repeat(2),
            "Total",
            self.map_scalars as u32,
        );
        let fields = |name: &str| list(0..totals.len(), |field| format!("{name}.y{field}"));
        emit!(code, "fn combine(a: Total, b: Total) -> Total {{");
        emit!(code, "return combine_fields({}, {});\n}}\n", fields("a"), fields("b"));
        let identities = list(totals.iter().zip(self.identities), |(&dtype, &bits)| literal(dtype, bits));
        emit!(code, "fn identity() -> Total {{\nreturn Total({identities});\n}}\n");
        if self.lanes_are_folded() && self.block.lanes > 1 {
            let field = |(field, dtype): (usize, &crate::DType)| {
                format!("where_{}(inside, value.y{field}, identity().y{field})", dtype.suffix())
            };
            emit!(code, "fn only_if(inside: bool, value: Total) -> Total {{");
            emit!(code, "return Total({});\n}}\n", list(totals.iter().enumerate(), field));
        }
        if self.team > 1 {
            emit!(code, "var<workgroup> team_totals: array<Total, {}>;\n", self.workgroup_size);
        }
        code
    }

    /// Folds one step of the block into the innermost accumulator, or into one for each lane.
    fn fold_step(&self, code: &mut String, io: &Interface, inputs: usize) {
        let serial = self.parallel_rank..io.rank;
        *code += &unravel("step1", &self.steps(serial.clone()));
        for access in 0..inputs + self.stores {
            emit!(code, "let at_{0} = start_{0} + {1};", io.name(access), io.distance(access, serial.clone()));
        }
        let values: Vec<_> = (0..inputs).map(|input| self.block.load(code, io, input, self.classes[input])).collect();
        for lane in 0..self.block.lanes {
            emit!(code, "let terms{lane} = compute({});", list(&values, |input| input[lane].clone()));
            let value = format!("Total({})", list(0..self.identities.len(), |field| format!("terms{lane}.y{field}")));
            let axis = self.block.axis;
            match lane {
                1.. if self.lanes_are_folded() => {
                    emit!(code, "let value{lane} = only_if(i{axis} + {lane}u < params.extent{axis}, {value});");
                }
                _ => emit!(code, "let value{lane} = {value};"),
            }
        }
        for (field, access) in (self.identities.len()..).zip(inputs..inputs + self.stores) {
            self.block.store(code, io, access, self.classes[access], |_, lane| format!("terms{lane}.y{field}"));
        }
        if self.lanes_are_folded() && self.block.lanes > 1 {
            emit!(code, "run1_0 = combine(run1_0, combine(combine(value0, value1), combine(value2, value3)));");
        } else {
            (0..self.block.lanes).for_each(|lane| emit!(code, "run1_{lane} = combine(run1_{lane}, value{lane});"));
        }
    }

    /// Folds the upper half of the team onto the lower, again and again: through memory, and then within a subgroup.
    fn fold_team(&self, code: &mut String) {
        emit!(code, "team_totals[local] = total0;\nvar distance = {}u;", self.team / 2);
        emit!(code, "for (; distance >= lanes; distance /= 2u) {{");
        emit!(code, "workgroupBarrier();\nif member < distance {{");
        emit!(code, "total0 = combine(total0, team_totals[local + distance]);\nteam_totals[local] = total0;\n}}\n}}");
        if self.subgroups {
            emit!(code, "for (; distance > 0u; distance /= 2u) {{\nlet lane = (local + distance) & (lanes - 1u);");
            emit!(code, "let later = {};", shuffle_total(self.combine.output_dtypes(), "total0", "lane"));
            emit!(code, "if member < distance {{ total0 = combine(total0, later); }}\n}}");
        }
    }
}

impl Kernel for Reduce<'_> {
    const NAME: &'static str = "reduce";
    /// Spare invocations take no steps, and spare lanes repeat the last element.
    const IS_TRUSTED: bool = true;

    fn source(&self, io: &Interface) -> String {
        let inputs = self.classes.len() - self.identities.len() - self.stores;
        let (parallel, team) = (0..self.parallel_rank, self.team);
        let results = if self.lanes_are_folded() { Block { lanes: 1, ..self.block } } else { self.block };
        let mut code = self.helpers(io, inputs) + &begin_main_in_subgroups(self.workgroup_size, self.subgroups);

        emit!(code, "let member = local % {team}u;");
        emit!(code, "let flat = group * {}u + local / {team}u;", self.workgroup_size / team);
        code += &unravel("flat", &self.steps(parallel.clone()));
        emit!(code, "let inside = i0 < params.extent0;");
        let counts: Vec<_> =
            self.steps(self.parallel_rank..io.rank).iter().map(|&(axis, step)| steps_along(axis, step)).collect();
        emit!(code, "let steps = select(0u, {}, inside);", counts.join(" * "));
        for access in 0..inputs + self.stores {
            emit!(code, "let start_{} = {};", io.name(access), io.position(access, parallel.clone()));
        }

        let accumulator = |level: usize| if level == self.levels { "total".into() } else { format!("run{level}_") };
        let (mut first, mut end) = ("member".to_owned(), "steps".to_owned());
        for level in (1..=self.levels).rev() {
            (0..results.lanes).for_each(|lane| emit!(code, "var {}{lane} = identity();", accumulator(level)));
            let stride = team * RADIX.pow(level as u32 - 1);
            emit!(code, "for (var step{level} = {first}; step{level} < {end}; step{level} += {stride}u) {{");
            (first, end) = (format!("step{level}"), format!("min(step{level} + {stride}u, steps)"));
        }
        self.fold_step(&mut code, io, inputs);
        for level in 1..self.levels {
            let (inner, outer) = (accumulator(level), accumulator(level + 1));
            emit!(code, "}}");
            (0..results.lanes).for_each(|lane| emit!(code, "{outer}{lane} = combine({outer}{lane}, {inner}{lane});"));
        }
        emit!(code, "}}");
        if team > 1 {
            self.fold_team(&mut code);
        }

        emit!(code, "if inside && member == 0u {{");
        for (output, access) in (inputs + self.stores..self.classes.len()).enumerate() {
            emit!(code, "let at_{} = {};", io.name(access), io.position(access, parallel.clone()));
            results.store(&mut code, io, access, Class::Strided, |_, lane| format!("total{lane}.y{output}"));
        }
        code + "}\n}\n"
    }
}
