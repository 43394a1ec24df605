//! Running totals along the last axis, as a tree of passes.
//!
//! One pass totals short blocks, those totals are scanned in the same way, and a last pass runs through each block
//! from the total of all before it. So loops stay short, rounding errors grow with the logarithm of the length, and
//! the order is the same on every run.

use std::cmp::Reverse;
use std::ops::Range;

use smallvec::smallvec;

use super::indexing::{begin_main, unravel};
use super::map::{self, ACCESS_WORK};
use super::window::single_steps;
use super::{Access, Demand, Interface, Kernel, Launch, Region};
use crate::device::Device;
use crate::error::Result;
use crate::expr::{Cost, Formula, Program};
use crate::kernel::Plan;
use crate::layout::{Dims, merge_axes};
use crate::wgsl::{emit, list};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pass {
    /// Stores each block's total.
    Totals,
    /// Stores every running total, of blocks that have nothing before them.
    Alone,
    /// Stores every running total, on top of a carry. The carries follow the inputs.
    Carried,
}

/// An invocation takes one block, which lies along the last axis of the box.
#[derive(Hash)]
struct Scan<'a> {
    map: &'a Program,
    combine: &'a Program,
    map_scalars: usize,
    inputs: usize,
    pass: Pass,
    /// The axis of the box that counts blocks.
    block_axis: usize,
    workgroup_size: usize,
}

impl Kernel for Scan<'_> {
    const NAME: &'static str = "scan";

    fn source(&self, io: &Interface) -> String {
        let (last, totals) = (io.rank - 1, self.combine.output_dtypes().collect::<Vec<_>>());
        let carries = self.inputs..self.inputs + if self.pass == Pass::Carried { totals.len() } else { 0 };
        let dtypes: Vec<_> = (0..self.inputs).map(|access| io.dtype(access)).collect();
        let mut code = self.combine.result_struct("Total") + &self.map.to_wgsl("compute", &dtypes, "Total", 0);
        code += &self.combine.to_merging_wgsl("combine_fields", &totals.repeat(2), "Total", self.map_scalars as u32);
        let fields = |name: &str| list(0..totals.len(), |field| format!("{name}.y{field}"));
        emit!(code, "fn combine(a: Total, b: Total) -> Total {{");
        emit!(code, "return combine_fields({}, {});\n}}\n", fields("a"), fields("b"));

        code += &begin_main(self.workgroup_size);
        emit!(code, "let flat = group * {}u + local;", self.workgroup_size);
        code += &unravel("flat", &single_steps(last));
        emit!(code, "if i0 >= params.extent0 {{ return; }}");
        let load = |access: usize, rank: usize| format!("load_in{access}({})", io.position(access, 0..rank));
        let store = |total: &str, rank: usize| {
            let field = |(field, access): (usize, usize)| {
                format!("store_out{field}({}, {total}.y{field});\n", io.position(access, 0..rank))
            };
            (carries.end..io.accesses.len()).enumerate().map(field).collect::<String>()
        };
        if self.pass == Pass::Carried {
            emit!(code, "let carry = Total({});", list(carries.clone(), |access| load(access, last)));
            emit!(code, "let has_carry = (params.first_block | params.origin{0} | i{0}) != 0u;", self.block_axis);
        }
        emit!(code, "var running = Total();");
        emit!(code, "for (var i{last} = 0u; i{last} < params.extent{last}; i{last}++) {{");
        emit!(code, "let value = compute({});", list(0..self.inputs, |access| load(access, io.rank)));
        emit!(code, "if i{last} == 0u {{ running = value; }} else {{ running = combine(running, value); }}");
        match self.pass {
            Pass::Totals => emit!(code, "}}\n{}}}", store("running", last)),
            Pass::Alone => emit!(code, "{}}}\n}}", store("running", io.rank)),
            Pass::Carried => {
                emit!(code, "var total = running;\nif has_carry {{ total = combine(carry, running); }}");
                emit!(code, "{}}}\n}}", store("total", io.rank));
            }
        }
        code
    }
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
        let block = self.block_length(outputs, device);
        if block == length {
            return self.launch(plan, Pass::Alone, 0..1, block, &[], outputs);
        }
        if block == 1 {
            // No binding holds two neighbours, so they are brought together first.
            let (packed, results) = (allocate(usize::MAX, length)?, allocate(outputs.len(), length)?);
            map::plan(plan, formula, inputs, &packed)?;
            Level { formula: &forward, inputs: &packed, combine }.plan(plan, &results)?;
            return results.iter().zip(outputs).try_for_each(|(result, output)| map::copy(plan, result, output));
        }

        let blocks = length.div_ceil(block);
        let (totals, carries) = (allocate(usize::MAX, blocks - 1)?, allocate(usize::MAX, blocks)?);
        self.launch(plan, Pass::Totals, 0..blocks - 1, block, &totals, &[])?;
        let after_first = |carry: &Region| carry.with_layout(carry.layout.narrow(last, 1, blocks - 1));
        Level { formula: &forward, inputs: &totals, combine }
            .plan(plan, &carries.iter().map(after_first).collect::<Vec<_>>())?;
        self.launch(plan, Pass::Carried, 0..length / block, block, &carries, outputs)?;
        self.launch(plan, Pass::Carried, length / block..blocks, block, &carries, outputs)
    }

    fn cost(&self, device: &Device) -> Cost {
        let merging = self.combine.program.cost(device.has_native_f64());
        self.formula.program.cost(device.has_native_f64()) + merging + merging
    }

    /// The longest block that suits the device and fits every binding.
    fn block_length(&self, outputs: &[Region], device: &Device) -> usize {
        let shape = &outputs[0].layout.shape;
        let last = shape.len() - 1;
        let affordable = device.limits().max_loop_iterations as usize / (1 + self.cost(device).iterations);
        let mut block: Dims = smallvec![1; shape.len()];
        block[last] = affordable.clamp(2, device.tuning().scan_block).min(shape[last]);
        let accesses: Vec<_> = self.inputs.iter().chain(outputs).cloned().map(Access::read).collect();
        while block[last] > 1 && !accesses.iter().all(|access| access.footprint(device).fits(&block)) {
            block[last] /= 2;
        }
        block[last]
    }

    /// Runs over some blocks of this length. Only a lone block may be cut short by the end of the axis.
    fn launch(
        &self,
        plan: &mut Plan,
        pass: Pass,
        blocks: Range<usize>,
        block: usize,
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
        order.sort_by_key(|&axis| Reverse(leading.strides[axis].unsigned_abs()));
        let block_axis = order.iter().position(|&axis| axis == rows).unwrap_or(rows);
        order.push(rows + 1);
        let regions = self.inputs.iter().chain(per_block).chain(outputs).zip(&layouts).enumerate();
        let accesses = regions.map(|(number, (region, layout))| Access {
            writes: number >= reads,
            ..Access::read(region.with_layout(layout.select_axes(&order)))
        });

        let mut launch = Launch::new(accesses.collect()).with(self.formula).with(self.combine);
        launch.parallel_rank = rows + 1;
        launch.granules[rows + 1] = taken;
        launch.words.push(("first_block", first.min(1) as u32));
        let kernel = Scan {
            map: &self.formula.program,
            combine: &self.combine.program,
            map_scalars: self.formula.scalars.len(),
            inputs: self.inputs.len(),
            pass,
            block_axis,
            workgroup_size: device.tuning().workgroup_size,
        };
        let work = self.cost(device).work + ACCESS_WORK * launch.accesses.len();
        launch.plan(plan, &kernel, Demand::per_step(&single_steps(rows + 1), kernel.workgroup_size, work))
    }
}
