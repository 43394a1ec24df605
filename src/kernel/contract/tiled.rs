//! The tiled matrix-product shader, which reads and writes strided operands in place.
//!
//! Everything moves in blocks of four rows (or columns) by four steps of the sum. An invocation keeps a tile of the
//! output in registers. On a GPU the workgroup shares its blocks through workgroup memory; on a software adapter each
//! invocation loads its own.

use std::ops::Range;

use super::groups::{Group, Groups};
use crate::device::Tile;
use crate::expr::value_type;
use crate::kernel::indexing::{begin_main, unravel, volume};
use crate::kernel::{Demand, Estimate, Interface, Kernel};
use crate::wgsl::{emit, list};

/// One accumulator adds at most this many blocks in a row, which bounds its rounding error.
const MAX_DEPTH_BLOCKS: usize = 2048;
/// A tile with more quads than this is stored by a loop, because each inlined store is slow to compile.
const MAX_INLINED_STORES: usize = 16;
/// What a 64-bit multiply-add counts for. Consumer GPUs run them at a small fraction of the 32-bit rate.
const WIDE_WORK: f64 = 8.0;
const OUTPUT: usize = 2;

/// How an operand's block lies in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Loading {
    /// Each row is a vector.
    AlongDepth,
    /// Each step of the sum is a vector.
    AlongFree,
    Scattered,
}

#[derive(Clone, Copy, Hash)]
pub(super) struct Tiled {
    pub tile: Tile,
    /// A multiple of the invocations in the tile's team.
    pub workgroup_size: usize,
    pub groups: Groups,
    pub loadings: [Loading; 2],
    pub stores_vectors: bool,
    /// Whether a block may hang over the end of the sum.
    pub ragged_depth: bool,
    /// Whether the output's old values count.
    pub scales_output: bool,
    /// Whether the sum is split, so that later pieces add to what earlier ones stored.
    pub continues_sums: bool,
    pub is_wide: bool,
}

/// The rows and columns that a team of invocations covers.
pub(super) fn team_tile(tile: &Tile) -> (usize, usize) {
    (tile.registers.0 * tile.invocations.0, tile.registers.1 * tile.invocations.1)
}

/// The left operand with its rows, or the right one with its columns.
struct Side {
    access: usize,
    name: &'static str,
    free: &'static str,
    /// The blocks in an invocation's tile.
    blocks: usize,
    invocations: usize,
}

impl Side {
    fn workgroup_blocks(&self) -> usize {
        self.blocks * self.invocations
    }

    /// The first row or column of one of an invocation's blocks. Neighbouring invocations take neighbouring blocks.
    fn start(&self, block: usize) -> String {
        format!("first_{0} + 4u * (my_{0} + {1}u)", self.free, block * self.invocations)
    }
}

impl Tiled {
    fn sides(&self) -> [Side; 2] {
        let Tile { registers, invocations, .. } = self.tile;
        let side = |access, name, free, registers: usize, invocations| Side {
            access,
            name,
            free,
            blocks: registers / 4,
            invocations,
        };
        [side(0, "left", "row", registers.0, invocations.0), side(1, "right", "column", registers.1, invocations.1)]
    }

    fn addressing(&self, code: &mut String, io: &Interface) {
        self.groups.declare(code, io, &[("output", OUTPUT)]);
        for Side { access, name, free, .. } in self.sides() {
            emit!(code, "// Past the end, a block repeats {free}s whose results are never stored.");
            emit!(code, "fn {name}_{free}s(first: u32) -> vec4u {{");
            let distances = match self.loadings[access] {
                Loading::AlongFree => format!("{name}_{free}(min(first, ({free}s() - 1u) / 4u * 4u))"),
                _ => list(0..4, |lane| format!("{name}_{free}(min(first + {lane}u, {free}s() - 1u))")),
            };
            emit!(code, "return vec4u({distances});\n}}\n");
        }
    }

    fn block_loader(&self, code: &mut String, io: &Interface, side: &Side) {
        let (name, operand) = (side.name, io.name(side.access));
        let (from, to) = (io.dtype(side.access), io.dtype(OUTPUT));
        if from != to {
            let lanes = list(0..4, |lane| format!("cast_{}_to_{}(given[{lane}])", from.suffix(), to.suffix()));
            emit!(
                code,
                "fn {name}_converted(given: vec4<{}>) -> Quad {{\nreturn Quad({lanes});\n}}\n",
                value_type(from)
            );
        }
        emit!(code, "fn load_{name}(starts: vec4u, depth: Depth) -> Block {{\nlet at = starts + depth.{name};");
        let loading = self.loadings[side.access];
        if loading == Loading::AlongDepth {
            (0..4).for_each(|lane| emit!(code, "let line{lane} = load4_{operand}(at[{lane}]);"));
        }
        for step in 0..4 {
            let ragged = self.ragged_depth && step > 0;
            let steps = if ragged { format!("min({step}u, depth.steps_left - 1u)") } else { format!("{step}u") };
            let ahead = format!("{steps} * {}", io.stride(side.access, self.groups.last_axis()));
            let value = match loading {
                Loading::AlongDepth => format!("vec4({})", list(0..4, |lane| format!("line{lane}[{step}]"))),
                Loading::AlongFree => format!("load4_{operand}(at.x + {ahead})"),
                Loading::Scattered => {
                    format!("vec4({})", list(0..4, |lane| format!("load_{operand}(at[{lane}] + {ahead})")))
                }
            };
            let value = if from == to { value } else { format!("{name}_converted({value})") };
            match ragged {
                true => emit!(code, "let step{step} = select(Quad(), {value}, depth.steps_left > {step}u);"),
                false => emit!(code, "let step{step} = {value};"),
            }
        }
        emit!(code, "return Block(step0, step1, step2, step3);\n}}\n");
    }

    fn row_storer(&self, code: &mut String) {
        let reads_output = self.scales_output || self.continues_sums;
        if reads_output {
            let at_start = if self.scales_output { "scalar1() * old + scaled" } else { "scaled" };
            emit!(
                code,
                "fn blend(old: Quad, scaled: Quad) -> Quad {{\nlet sum_has_begun = {};",
                self.groups.sum_has_begun()
            );
            emit!(code, "return select({at_start}, old + scaled, sum_has_begun);\n}}\n");
        }
        let lanes = if self.stores_vectors { 1 } else { 4 };
        emit!(code, "fn output_columns(first: u32) -> vec4u {{");
        emit!(code, "return vec4u({});\n}}\n", list(0..lanes, |lane| format!("output_column(first + {lane}u)")));
        emit!(code, "fn store_quad(at: vec4u, row: u32, column: u32, sums: Quad) {{");
        emit!(code, "let scaled = scalar0() * sums;");
        for lane in 0..lanes {
            emit!(code, "if row < rows() && column + {lane}u < columns() {{");
            match (self.stores_vectors, reads_output) {
                (true, true) => emit!(code, "store4_out0(at.x, blend(load4_out0(at.x), scaled));"),
                (true, false) => emit!(code, "store4_out0(at.x, scaled);"),
                (false, true) => {
                    emit!(code, "store_out0(at[{lane}], blend(Quad(load_out0(at[{lane}])), scaled)[{lane}]);")
                }
                (false, false) => emit!(code, "store_out0(at[{lane}], scaled[{lane}]);"),
            }
            emit!(code, "}}");
        }
        emit!(code, "}}\n");
    }

    fn store_tile(&self, code: &mut String) {
        let [left, right] = self.sides();
        let rows = self.tile.registers.0;
        for block in 0..right.blocks {
            emit!(code, "let column{block} = {};", right.start(block));
            emit!(code, "let column_at{block} = output_start + output_columns(column{block});");
        }
        let store_row = |code: &mut String, row: usize, number: String| {
            emit!(code, "let row{row} = {number};\nlet row_at{row} = output_row(row{row});");
            for block in 0..right.blocks {
                emit!(code, "store_quad(row_at{row} + column_at{block}, row{row}, column{block}, sum{row}_{block});");
            }
        };
        let stores = rows * right.blocks * if self.stores_vectors { 1 } else { 2 };
        if stores <= MAX_INLINED_STORES || self.tile.staged_depth > 0 {
            return (0..rows).for_each(|row| store_row(code, row, format!("{} + {}u", left.start(row / 4), row % 4)));
        }
        emit!(code, "// Each turn stores the top row, and moves the others up.");
        emit!(code, "for (var turn = 0u; turn < {rows}u; turn++) {{");
        store_row(code, 0, format!("{} + turn / 4u * {}u + turn % 4u", left.start(0), 4 * left.invocations));
        for (row, block) in (1..rows).flat_map(|row| (0..right.blocks).map(move |block| (row, block))) {
            emit!(code, "sum{}_{block} = sum{row}_{block};", row - 1);
        }
        emit!(code, "}}");
    }

    /// Adds the products of these steps to every accumulator, given each side's quad for a block and a step.
    fn accumulate(&self, code: &mut String, steps: Range<usize>, quad: impl Fn(&str, usize, usize) -> String) {
        for row in 0..self.tile.registers.0 {
            for block in 0..self.tile.registers.1 / 4 {
                let product =
                    |step| format!(" + {}[{}] * {}", quad("left", row / 4, step), row % 4, quad("right", block, step));
                emit!(code, "sum{row}_{block} = sum{row}_{block}{};", steps.clone().map(product).collect::<String>());
            }
        }
    }

    fn direct_loop(&self, code: &mut String) {
        for side in self.sides() {
            let Side { name, free, .. } = side;
            for block in 0..side.blocks {
                emit!(code, "let {name}_starts{block} = {name}_start + {name}_{free}s({});", side.start(block));
            }
        }
        emit!(code, "for (var block = 0u; block < depth_blocks(); block++) {{\nlet depth = depth_at(block);");
        for Side { name, blocks, .. } in self.sides() {
            (0..blocks).for_each(|block| emit!(code, "let {name}{block} = load_{name}({name}_starts{block}, depth);"));
        }
        self.accumulate(code, 0..4, |name, block, step| format!("{name}{block}.step{step}"));
        emit!(code, "}}");
    }

    /// The blocks of one stage are dealt out to the invocations: first the left operand's, then the right one's.
    /// Gives each side with the name of each share that an invocation may have of it, and that share's number.
    fn shares(&self) -> Vec<(Side, String, String)> {
        let workgroup_size = self.workgroup_size;
        let (mut shares, mut dealt) = (Vec::new(), 0);
        for access in 0..2 {
            let count = self.sides()[access].workgroup_blocks() * self.tile.staged_depth / 4;
            for turn in 0..count.div_ceil(workgroup_size) {
                let [left, right] = self.sides();
                let side = if access == 0 { left } else { right };
                let shift = (workgroup_size - dealt % workgroup_size) % workgroup_size;
                let number = format!("(local + {shift}u) % {workgroup_size}u + {}u", turn * workgroup_size);
                let name = format!("{}{turn}", side.name);
                shares.push((side, name, number));
            }
            dealt += count;
        }
        shares
    }

    /// Where the first step of a block lies in workgroup memory, whose banks hold eight quads. Neighbours that load
    /// along the sum would all store to the same banks, so each depth has its places permuted.
    fn stage_index(&self, side: &Side, depth: &str, place: &str) -> String {
        let (start, stage_blocks) = (format!("{depth} * {}u", 4 * side.workgroup_blocks()), self.tile.staged_depth / 4);
        match self.loadings[side.access] {
            Loading::AlongDepth if side.invocations.is_multiple_of(8) => {
                format!("{start} + ({place} ^ ({depth} * {}u))", 8 / stage_blocks)
            }
            _ => format!("{start} + {place}"),
        }
    }

    fn staged_loop(&self, code: &mut String) {
        let stage_blocks = self.tile.staged_depth / 4;
        let shares = self.shares();
        for (side, share, number) in &shares {
            let (Side { name, free, .. }, across) = (side, side.workgroup_blocks());
            emit!(code, "let {share}_number = {number};");
            emit!(code, "let {share}_is_mine = {share}_number < {}u;", across * stage_blocks);
            // Neighbouring invocations load neighbouring memory.
            let (place, depth) = match self.loadings[side.access] {
                Loading::AlongDepth => (format!("/ {stage_blocks}u"), format!("% {stage_blocks}u")),
                _ => (format!("% {across}u"), format!("/ {across}u")),
            };
            emit!(code, "let {share}_place = {share}_number {place};\nlet {share}_depth = {share}_number {depth};");
            emit!(code, "let {share}_starts = {name}_start + {name}_{free}s(first_{free} + 4u * {share}_place);");
        }
        emit!(code, "// Each turn fetches the next stage into registers while it multiplies the one before.");
        emit!(code, "for (var block = 0u; block < depth_blocks() + {stage_blocks}u; block += {stage_blocks}u) {{");
        // If no invocation has two shares, one set of registers serves them all.
        let blocks: usize = self.sides().iter().map(|side| side.workgroup_blocks() * stage_blocks).sum();
        let next = |share: &str| if blocks <= self.workgroup_size { "next".into() } else { format!("{share}_next") };
        let mut registers: Vec<String> = Vec::new();
        for register in shares.iter().map(|(_, share, _)| next(share)) {
            registers.extend((!registers.contains(&register)).then_some(register));
        }
        registers.iter().for_each(|register| emit!(code, "var {register} = Block();"));
        for (Side { name, .. }, share, _) in &shares {
            emit!(code, "if {share}_is_mine && block + {share}_depth < depth_blocks() {{");
            emit!(code, "{} = load_{name}({share}_starts, depth_at(block + {share}_depth));\n}}", next(share));
        }
        emit!(code, "if block > 0u {{\nfor (var depth = 0u; depth < {stage_blocks}u; depth++) {{");
        for side in self.sides() {
            emit!(code, "let {}_at = {};", side.name, self.stage_index(&side, "depth", &format!("my_{}", side.free)));
        }
        for step in 0..4 {
            for side in self.sides() {
                for block in 0..side.blocks {
                    let (name, ahead) = (side.name, step * side.workgroup_blocks() + block * side.invocations);
                    emit!(code, "let {name}{block}_{step} = {name}_stage[{name}_at + {ahead}u];");
                }
            }
            self.accumulate(code, step..step + 1, |name, block, step| format!("{name}{block}_{step}"));
        }
        emit!(code, "}}\n}}\nworkgroupBarrier();");
        for (side, share, _) in &shares {
            let at = self.stage_index(side, &format!("{share}_depth"), &format!("{share}_place"));
            emit!(code, "if {share}_is_mine {{\nlet at = {at};");
            for step in 0..4 {
                let ahead = step * side.workgroup_blocks();
                emit!(code, "{}_stage[at + {ahead}u] = {}.step{step};", side.name, next(share));
            }
            emit!(code, "}}");
        }
        emit!(code, "workgroupBarrier();\n}}");
    }

    pub fn estimate(self) -> Estimate {
        Box::new(move |extents| self.demand(extents))
    }

    fn demand(&self, extents: &[usize]) -> Demand {
        let [batch, rows, columns, _] = self.groups.sizes(extents);
        let (height, width) = team_tile(&self.tile);
        let blocks = self.groups.depth_blocks(extents);
        let iterations = match blocks {
            _ if blocks > MAX_DEPTH_BLOCKS => usize::MAX,
            _ if self.tile.staged_depth > 0 => 5 * blocks,
            _ => blocks,
        };
        let teams = self.workgroup_size / (self.tile.invocations.0 * self.tile.invocations.1);
        let workgroups = (batch * rows.div_ceil(height) * columns.div_ceil(width)).div_ceil(teams);
        Demand { workgroups, iterations, work: volume(extents) * if self.is_wide { WIDE_WORK } else { 1.0 } }
    }
}

impl Kernel for Tiled {
    const NAME: &'static str = "contraction";
    /// Loads past the end of a group repeat its last block, and only elements of the box are stored.
    const IS_TRUSTED: bool = true;

    fn source(&self, io: &Interface) -> String {
        let Tile { registers, invocations, staged_depth } = self.tile;
        let (height, width) = team_tile(&self.tile);
        let [left, right] = self.sides();
        let mut code = format!("alias Quad = vec4<{}>;\n\n", value_type(io.dtype(OUTPUT)));
        emit!(code, "struct Block {{ step0: Quad, step1: Quad, step2: Quad, step3: Quad }}\n");
        self.addressing(&mut code, io);
        for side in [&left, &right] {
            self.block_loader(&mut code, io, side);
            if staged_depth > 0 {
                emit!(
                    code,
                    "var<workgroup> {}_stage: array<Quad, {}>;\n",
                    side.name,
                    staged_depth * side.workgroup_blocks()
                );
            }
        }
        self.row_storer(&mut code);

        let team = invocations.0 * invocations.1;
        code += &begin_main(self.workgroup_size);
        // What is the same across a workgroup is written without `local`, so that the driver can tell and load it once.
        match invocations.0 {
            1 => emit!(code, "let my_row = 0u;"),
            _ => emit!(code, "let my_row = local % {team}u / {}u;", invocations.1),
        }
        emit!(code, "let my_column = local % {}u;", invocations.1);
        match self.workgroup_size / team {
            1 => emit!(code, "let tile = group;"),
            teams => emit!(code, "let tile = group * {teams}u + local / {team}u;"),
        }
        emit!(code, "let tiles_down = (rows() + {}u) / {height}u;", height - 1);
        emit!(code, "let tiles_across = (columns() + {}u) / {width}u;", width - 1);
        if self.workgroup_size == team {
            emit!(code, "// Successive workgroups share their columns, which then stay in cache.");
            emit!(code, "let first_row = tile % tiles_down * {height}u;");
            emit!(code, "let first_column = tile / tiles_down % tiles_across * {width}u;");
        } else {
            emit!(code, "let first_row = tile / tiles_across % tiles_down * {height}u;");
            emit!(code, "let first_column = tile % tiles_across * {width}u;");
        }
        emit!(code, "let batch = tile / (tiles_across * tiles_down);");
        code += &unravel("batch", &self.groups.steps(Group::Batch));
        if staged_depth == 0 {
            emit!(code, "if i0 >= params.extent0 {{ return; }}");
        }
        for (access, name) in ["left", "right", "output"].into_iter().enumerate() {
            emit!(code, "let {name}_start = {};", io.position(access, self.groups.axes(Group::Batch)));
        }
        let accumulators = || (0..registers.0).flat_map(|row| (0..registers.1 / 4).map(move |block| (row, block)));
        accumulators().for_each(|(row, block)| emit!(code, "var sum{row}_{block} = Quad();"));
        if staged_depth > 0 {
            self.staged_loop(&mut code)
        } else {
            self.direct_loop(&mut code)
        }
        self.store_tile(&mut code);
        code + "}\n"
    }
}
