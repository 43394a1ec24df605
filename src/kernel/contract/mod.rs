//! Contractions of two operands: `c = c_factor * c + ab_factor * sum(a * b)`.

mod tiled;

use std::cmp::Reverse;

use super::reduce::{self, Combiner};
use super::{Access, Launch, Region, map};
use crate::device::{Device, Recorder, Tile};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::expr::{Formula, Op, RunScalar, Value};
use crate::layout::{Dims, Layout, merge_axes};
use tiled::{Loading, Tiled};

/// Three operands of one dtype. `a` and `b` have the axes of `c` and then those that are summed, with a stride of zero
/// along any that they lack. `c` shares no memory with them.
pub(crate) struct Contraction {
    pub a: Region,
    pub b: Region,
    pub c: Region,
    pub ab_factor: Scalar,
    /// Zero overwrites `c`, so that a NaN there is lost.
    pub c_factor: Scalar,
}

impl Contraction {
    pub fn run(&self, recorder: &mut Recorder) -> Result<()> {
        if self.c.layout.size() == 0 {
            return Ok(());
        }
        match Matmul::arrange(self, recorder.device()) {
            Some(matmul) => matmul.run(recorder, self),
            None => self.run_as_reduction(recorder),
        }
    }

    /// The way for any shape and dtype: multiply, and sum pairwise.
    fn run_as_reduction(&self, recorder: &mut Recorder) -> Result<()> {
        let dtype = self.c.dtype;
        let mut product = Formula::default();
        let factors = [0, 1].map(|number| Value::Node(product.input(number, dtype)));
        let multiplied = product.apply(Op::Multiply, &factors)?;
        product.program.outputs.push(multiplied);

        let is_plain = self.c_factor.is_zero() && self.ab_factor.to_complex() == 1.0.into();
        let sums = if is_plain { self.c.clone() } else { Region::allocate(recorder, dtype, &self.c.layout.shape)? };
        let (operands, outputs) = ([self.a.clone(), self.b.clone()], std::slice::from_ref(&sums));
        let kept = self.c.layout.rank();
        if self.a.layout.shape[kept..].iter().all(|&extent| extent == 1) {
            let kept_axes: Dims = (0..kept).collect();
            let operands = operands.map(|operand| operand.with_layout(operand.layout.select_axes(&kept_axes)));
            map::run(recorder, &product, &operands, outputs)?;
        } else {
            let adding = Combiner::new(Op::Add, dtype, [0; 4])?;
            reduce::run(recorder, &product, &adding, (&operands, &self.a.layout.shape), outputs)?;
        }
        if is_plain { Ok(()) } else { self.blend(recorder, sums) }
    }

    fn blend(&self, recorder: &mut Recorder, sums: Region) -> Result<()> {
        let mut formula = Formula::default();
        let mut scaled = |number: usize, factor: Scalar| -> Result<Value> {
            let operands = [formula.input(number, self.c.dtype), formula.convert(Value::Scalar(factor), self.c.dtype)?];
            formula.apply(Op::Multiply, &operands.map(Value::Node)).map(Value::Node)
        };
        let mut inputs = vec![sums];
        let mut result = scaled(0, self.ab_factor)?;
        if !self.c_factor.is_zero() {
            inputs.push(self.c.clone());
            let old = scaled(1, self.c_factor)?;
            result = formula.apply(Op::Add, &[old, result])?.into();
        }
        let result = formula.convert(result, self.c.dtype)?;
        formula.program.outputs.push(result);
        map::run(recorder, &formula, &inputs, std::slice::from_ref(&self.c))
    }
}

/// The groups of axes, in the order that they have in the box.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Batch,
    Rows,
    Columns,
    Depth,
}

const GROUPS: [Group; 4] = [Group::Batch, Group::Rows, Group::Columns, Group::Depth];

/// A contraction seen as a batch of matrix products, with one or more axes to each group.
struct Matmul {
    /// The left operand, the right one, and the output.
    regions: [Region; 3],
    /// Where each group's axes start, and where the last group's end.
    bounds: [usize; 5],
}

impl Matmul {
    /// `None` if tiles don't suit the shape or the dtype.
    fn arrange(contraction: &Contraction, device: &Device) -> Option<Self> {
        let Contraction { a, b, c, .. } = contraction;
        let is_native = c.dtype.itemsize() >= 4 && c.has_vector_dtype(device);
        if !is_native || a.layout.size() == 0 {
            return None;
        }
        let (kept, shape) = (c.layout.rank(), &a.layout.shape);
        let mut output = c.layout.clone();
        shape[kept..].iter().for_each(|&extent| output.insert_axis(output.rank(), extent, 0));
        // The operand that follows the output's fastest axis goes on the right, so that stores are vectors.
        let fastest = (0..kept).filter(|&axis| shape[axis] > 1).min_by_key(|&axis| output.strides[axis].abs())?;
        let (left, right) = if b.layout.strides[fastest] == 0 { (b, a) } else { (a, b) };

        let group_of = |axis: usize| match (left.layout.strides[axis], right.layout.strides[axis]) {
            _ if axis >= kept => Group::Depth,
            (0, 0) => Group::Batch,
            (_, 0) => Group::Rows,
            (0, _) => Group::Columns,
            _ => Group::Batch,
        };
        let slowness = |axis: usize| match group_of(axis) {
            Group::Rows => left.layout.strides[axis].unsigned_abs(),
            Group::Batch | Group::Columns => output.strides[axis].unsigned_abs(),
            Group::Depth => {
                [left, right].iter().map(|side| side.layout.strides[axis].unsigned_abs()).min().unwrap_or(0)
            }
        };
        let mut order: Dims = (0..shape.len()).collect();
        order.sort_by_key(|&axis| (group_of(axis), Reverse(slowness(axis))));
        let mut layouts = [&left.layout, &right.layout, &output].map(|layout| layout.select_axes(&order));
        let mut bounds = [0; 5];
        for (number, group) in GROUPS.into_iter().enumerate() {
            let (start, count) = (bounds[number], order.iter().filter(|&&axis| group_of(axis) == group).count());
            let merged = merge_axes(&mut layouts, start..start + count);
            if merged == 0 {
                layouts.iter_mut().for_each(|layout| layout.insert_axis(start, 1, 0));
            }
            bounds[number + 1] = start + merged.max(1);
        }
        let [left_layout, right_layout, output] = layouts;
        let regions = [left.with_layout(left_layout), right.with_layout(right_layout), c.with_layout(output)];
        let matmul = Self { regions, bounds };

        let [batch, rows, columns, depth] = GROUPS.map(|group| matmul.size(group));
        // With few outputs and a long sum, only cutting the sum keeps the device busy.
        let is_starved = batch * rows * columns < 4 * device.tuning().busy_invocations.min(4096) && depth > 4096;
        (rows >= 4 && columns >= 4 && depth > 1 && !is_starved).then_some(matmul)
    }

    fn layout(&self) -> &Layout {
        &self.regions[2].layout
    }

    fn size(&self, group: Group) -> usize {
        self.layout().shape[self.bounds[group as usize]..self.bounds[group as usize + 1]].iter().product()
    }

    fn fastest_axis(&self, group: Group) -> usize {
        self.bounds[group as usize + 1] - 1
    }

    /// The largest tile that is mostly filled and leaves enough workgroups, or else the smallest.
    fn choose_tile(&self, largest_register_side: usize, device: &Device) -> Tile {
        let tuning = device.tuning();
        let tiles = if self.regions[2].dtype.is_wide() { tuning.wide_contract_tiles } else { tuning.contract_tiles };
        let [batch, rows, columns, _] = GROUPS.map(|group| self.size(group));
        let suits = |tile: &&Tile| {
            let (height, width) = tiled::workgroup_tile(tile);
            let covered = rows.next_multiple_of(height) * columns.next_multiple_of(width);
            let invocations = batch * covered / (tile.registers.0 * tile.registers.1);
            let fits = tile.registers.0.max(tile.registers.1) <= largest_register_side;
            fits && 2 * covered <= 3 * rows * columns && invocations >= tuning.busy_invocations / 4
        };
        *tiles.iter().find(suits).unwrap_or(&tiles[tiles.len() - 1])
    }

    fn run(&self, recorder: &mut Recorder, contraction: &Contraction) -> Result<()> {
        let device = recorder.device();
        let dtype: DType = contraction.c.dtype;
        let scalars = [RunScalar::new(contraction.ab_factor, dtype)?, RunScalar::new(contraction.c_factor, dtype)?];
        let [left, right, output] = self.regions.clone();
        let accesses = vec![Access::read(left), Access::read(right), Access::write(output)];
        let mut launch = Launch { parallel_rank: self.bounds[3], scalars: &scalars, ..Launch::new(accesses) };

        let mut vector_along = |access: usize, group: Group| {
            let axis = self.fastest_axis(group);
            let mut granules = launch.granules.clone();
            granules[axis] = 4;
            let is_vector = launch.extents[axis].is_multiple_of(4)
                && self.regions[access].is_aligned_along(axis, device)
                && launch.binds(&granules, device);
            if is_vector {
                (launch.granules, launch.accesses[access].vector) = (granules, true);
            }
            is_vector
        };
        let loadings = [(0, Group::Rows), (1, Group::Columns)].map(|(access, free)| {
            if vector_along(access, Group::Depth) {
                Loading::AlongDepth
            } else if vector_along(access, free) {
                Loading::AlongFree
            } else {
                Loading::Scattered
            }
        });
        let stores_vectors = vector_along(2, Group::Columns);

        // Element-by-element loads take four times the code, which in a large tile is slow to compile.
        let largest_register_side =
            if loadings.contains(&Loading::Scattered) || !stores_vectors { 8 } else { usize::MAX };
        let mut kernel = Tiled {
            tile: self.choose_tile(largest_register_side, device),
            bounds: self.bounds,
            loadings,
            stores_vectors,
            ragged_depth: launch.granules[self.fastest_axis(Group::Depth)] == 1,
            scales_output: !contraction.c_factor.is_zero(),
            continues_sums: false,
        };
        kernel.continues_sums =
            launch.piece_size(&kernel, device)?[self.bounds[3]..] != launch.extents[self.bounds[3]..];
        launch.run(recorder, &kernel)
    }
}
