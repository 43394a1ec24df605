//! A contraction seen as a batch of matrix products, with any number of axes to each group.

use std::cmp::Reverse;
use std::ops::Range;

use super::Contraction;
use super::groups::{FREE, GROUPS, Group, Groups};
use super::tiled::{Loading, Tiled};
use super::tiles::{self, Shape};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::RunScalar;
use crate::kernel::Plan;
use crate::kernel::{Access, Kernel, Launch, Region, map};
use crate::layout::{Dims, Layout, Order, merge_axes, sort_axes};

/// A sum is cut into stretches no shorter than this.
const LEAST_STRETCH: usize = 256;
/// A shorter sum stays in a processor's cache however it is packed.
const LONG_SUM: usize = 256;

pub(super) struct Matmul {
    /// The left operand, the right one, and the output.
    pub regions: [Region; 3],
    pub groups: Groups,
}

impl Matmul {
    /// `None` if tiles don't suit the shape or the dtype.
    pub fn arrange(contraction: &Contraction, device: &Device) -> Option<Self> {
        let (Contraction { output: c, .. }, [a, b]) = (contraction, &contraction.inputs[..]) else { return None };
        let is_emulated = c.dtype.is_emulated(device.has_native_f64());
        let can_slice = cfg!(feature = "emulated-matmul") && c.dtype.is_inexact();
        let has_kernel = c.dtype != DType::Bool && (!is_emulated || can_slice);
        let has_both_parts = !c.dtype.is_complex() || a.dtype.is_complex() || b.dtype.is_complex();
        if !has_kernel || !has_both_parts || a.layout.size() == 0 {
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
        // A group's axes go in the memory order of its largest tensor.
        let layouts = [&left.layout, &right.layout, &output];
        let slowness = |axis: usize| {
            let holders = layouts.into_iter().filter(|layout| layout.strides[axis] != 0);
            holders
                .max_by_key(|layout| layout.stored_size())
                .map_or(usize::MAX, |layout| layout.strides[axis].unsigned_abs())
        };
        let mut order: Dims = (0..shape.len()).collect();
        sort_axes(&mut order, |axis| (group_of(axis), Reverse(slowness(axis))));
        let [left_layout, right_layout, output] = layouts.map(|layout| layout.select_axes(&order));
        let regions = [left.with_layout(left_layout), right.with_layout(right_layout), c.with_layout(output)];
        let before = |group: usize| order.iter().filter(|&&axis| (group_of(axis) as usize) < group).count();
        let mut matmul = Self { regions, groups: Groups(std::array::from_fn(before)) };
        matmul.merge();
        #[cfg(feature = "emulated-matmul")]
        if is_emulated && !super::sliced::pays(&matmul.shape(), device) {
            return None;
        }
        (matmul.size(Group::Rows) >= 3 && matmul.size(Group::Columns) >= 3).then_some(matmul)
    }

    /// Leaves each group as few axes as it can have, but at least one.
    fn merge(&mut self) {
        let (mut layouts, mut bounds) = (self.regions.each_ref().map(|region| region.layout.clone()), [0; 5]);
        for (number, group) in GROUPS.into_iter().enumerate() {
            let start = bounds[number];
            let merged = merge_axes(&mut layouts, start..start + self.axes(group).len());
            if merged == 0 {
                layouts.iter_mut().for_each(|layout| layout.insert_axis(start, 1, 0));
            }
            bounds[number + 1] = start + merged.max(1);
        }
        self.regions.iter_mut().zip(layouts).for_each(|(region, layout)| region.layout = layout);
        self.groups = Groups(bounds);
    }

    pub fn extents(&self) -> &[usize] {
        &self.regions[2].layout.shape
    }

    fn axes(&self, group: Group) -> Range<usize> {
        self.groups.axes(group)
    }

    fn size(&self, group: Group) -> usize {
        self.extents()[self.axes(group)].iter().product()
    }

    pub fn shape(&self) -> Shape {
        let [batch, rows, columns, depth] = self.groups.sizes(self.extents());
        Shape { batch, rows, columns, depth, dtype: self.regions[2].dtype }
    }

    /// Where the fastest axis of some tensor is not the fastest of its group, moves a short stretch of it next to that
    /// one. A tile then takes whole cache lines of both tensors.
    fn interleave(&mut self, group: Group) {
        let (axes, last) = (self.axes(group), self.axes(group).end - 1);
        let is_someones_fastest =
            |axis: &usize| self.regions.iter().any(|region| region.layout.strides[*axis].abs() == 1);
        let Some(other) = (axes.start..last).rfind(is_someones_fastest) else { return };
        let stretch =
            |axis: usize| [16, 8, 12, 4].into_iter().find(|length| self.extents()[axis].is_multiple_of(*length));
        let (Some(other_length), last_length) = (stretch(other), stretch(last).unwrap_or(self.extents()[last])) else {
            return;
        };
        for Region { layout, .. } in &mut self.regions {
            for (axis, length) in [(last, last_length), (other, other_length)] {
                layout.insert_axis(last + 1, length, layout.strides[axis]);
                layout.shape[axis] /= length;
                layout.strides[axis] *= length as isize;
            }
        }
        self.groups.0[group as usize + 1..].iter_mut().for_each(|bound| *bound += 2);
    }

    /// Whether each block of four along a group is an aligned vector of one tensor.
    fn has_vectors(&self, tensor: usize, group: Group, device: &Device) -> bool {
        let (axes, region) = (self.axes(group), &self.regions[tensor]);
        // Spare lanes past the last row or column are harmless to read, but not to write or to sum.
        let may_overhang = tensor < 2 && group != Group::Depth && axes.len() == 1;
        (may_overhang || self.extents()[axes.end - 1].is_multiple_of(4))
            && region.is_aligned_along(axes.end - 1, device)
    }

    fn has_any_vectors(&self, input: usize, device: &Device) -> bool {
        [Group::Depth, FREE[input]].iter().any(|&group| self.has_vectors(input, group, device))
    }

    /// Packs the inputs that are read often enough to repay a copy: those that have no vectors, and those that keep the
    /// summed axes from merging. Each further axis of the sum costs a division at every block.
    fn pack_inputs(&mut self, plan: &mut Plan, scratch_bytes: &mut u64) -> Result<()> {
        let (device, depth) = (plan.device(), self.axes(Group::Depth));
        let repays = [0, 1].map(|input| {
            let free = self.axes(FREE[input]);
            let can_have_vectors = free.len() == 1 || self.extents()[free.end - 1].is_multiple_of(4);
            can_have_vectors && self.size(FREE[1 - input]) >= device.tuning().pack_from_reuse
        });
        let has_gaps = [0, 1].map(|input| merge_axes(&mut [self.regions[input].layout.clone()], depth.clone()) > 1);
        let can_merge = (0..2).all(|input| repays[input] || !has_gaps[input]);
        for input in (0..2).filter(|&input| repays[input]) {
            if !self.has_any_vectors(input, device) || (can_merge && has_gaps[input]) {
                self.pack(plan, input, scratch_bytes)?;
            }
        }
        self.merge();
        Ok(())
    }

    /// Copies an input so that it loads as vectors, and its summed axes lie together, if there is memory for that.
    fn pack(&mut self, plan: &mut Plan, input: usize, scratch_bytes: &mut u64) -> Result<()> {
        let (device, free, dtype) = (plan.device(), self.axes(FREE[input]), self.regions[2].dtype);
        let depth = self.axes(Group::Depth);
        // On a processor, each step of a long sum would fetch a page for a tile's few rows. It follows the rows instead.
        let is_long = self.size(Group::Depth) >= LONG_SUM && self.extents()[depth.end - 1].is_multiple_of(4);
        let follows_rows = input == 0 && is_long && !device.tuning().coalesces;
        let (slower, faster) = if follows_rows { (free, depth) } else { (depth, free) };
        let axes: Dims = self.axes(Group::Batch).chain(slower).chain(faster).collect();
        let source = self.regions[input].layout.select_axes(&axes);
        let mut padded = source.shape.clone();
        padded[axes.len() - 1] = padded[axes.len() - 1].next_multiple_of(4);
        let bytes = dtype.bytes(padded.iter().copied().fold(1, usize::saturating_mul));
        if bytes > device.limits().max_buffer_size.min(*scratch_bytes) {
            return Ok(());
        }
        *scratch_bytes -= bytes;
        let packed = Region::temporary(plan.device(), dtype, &padded)?;
        let target = Layout { shape: source.shape.clone(), ..Layout::contiguous(&padded, Order::C) };
        map::copy(plan, &self.regions[input].with_layout(source), &packed.with_layout(target.clone()))?;

        let mut layout = Layout { offset: 0, ..self.regions[input].layout.clone() };
        axes.iter().zip(target.strides).for_each(|(&axis, stride)| layout.strides[axis] = stride);
        self.regions[input] = packed.with_layout(layout);
        Ok(())
    }

    /// The summed axis to cut, and into how many stretches, if the device could use `wanted` times the invocations.
    pub fn stretches(&self, contraction: &Contraction, wanted: usize, device: &Device) -> Option<(usize, usize)> {
        let (shape, output) = (self.shape(), &contraction.output);
        let summed = output.layout.rank()..contraction.shape().len();
        let slowness = |axis: &usize| contraction.inputs.iter().map(|input| input.layout.strides[*axis].abs()).min();
        let axis = summed.filter(|&axis| contraction.shape()[axis] >= 4).max_by_key(slowness)?;
        let bytes = contraction.update.scratch_bytes.min(device.limits().max_buffer_size);
        let room = bytes / 2 / output.dtype.bytes(output.layout.size());
        let count =
            wanted.min(shape.depth / LEAST_STRETCH).min(contraction.shape()[axis]).min(room.min(1 << 20) as usize);
        (count >= 4).then_some((axis, count))
    }

    pub fn plan(mut self, plan: &mut Plan, contraction: &Contraction) -> Result<()> {
        let (device, mut update) = (plan.device(), contraction.update);
        #[cfg(feature = "emulated-matmul")]
        if contraction.output.dtype.is_emulated(device.has_native_f64()) {
            return super::sliced::plan(plan, &self, contraction);
        }
        let wanted = tiles::missing_parallelism(&self.shape(), device);
        if let Some((axis, count)) = self.stretches(contraction, wanted, device) {
            return contraction.plan_in_stretches(plan, axis, count);
        }
        self.pack_inputs(plan, &mut update.scratch_bytes)?;
        [Group::Rows, Group::Columns, Group::Depth].into_iter().for_each(|group| self.interleave(group));

        let dtype = self.regions[2].dtype;
        let scalars = [RunScalar::new(update.ab_factor, dtype)?, RunScalar::new(update.c_factor, dtype)?];
        let [left, right, output] = self.regions.clone();
        let accesses = vec![Access::read(left), Access::read(right), Access::write(output)];
        let depth = self.axes(Group::Depth);
        let mut launch =
            Launch { parallel_rank: depth.start, scalars: scalars.as_slice().into(), ..Launch::new(accesses) };
        // An input in the output's buffer shares its binding, so either all of those are vectors or none is.
        let is_in_output = |tensor: usize| self.regions[tensor].shares_memory(&self.regions[2]);
        let can_agree = self.has_vectors(2, Group::Columns, device)
            && (0..2).all(|it| !is_in_output(it) || self.has_any_vectors(it, device));
        let mut use_vectors = |tensor: usize, group: Group| {
            let mut granules = launch.granules.clone();
            granules[self.axes(group).end - 1] = 4;
            let is_vector = (can_agree || !is_in_output(tensor))
                && self.has_vectors(tensor, group, device)
                && launch.binds(&granules, device);
            if is_vector {
                (launch.granules, launch.accesses[tensor].vector) = (granules, true);
            }
            is_vector
        };
        let loadings = [0, 1].map(|input| match () {
            () if use_vectors(input, Group::Depth) => Loading::AlongDepth,
            () if use_vectors(input, FREE[input]) => Loading::AlongFree,
            () => Loading::Scattered,
        });
        let stores_vectors = use_vectors(2, Group::Columns);
        // Whole blocks need no masks, which would also make a GPU wait for its loads a stage early.
        let mut in_blocks = launch.granules.clone();
        in_blocks[depth.end - 1] = 4;
        if launch.extents[depth.end - 1].is_multiple_of(4) && launch.binds(&in_blocks, device) {
            launch.granules = in_blocks;
        }

        let tile = tiles::choose(&self.shape(), loadings, device);
        let mut kernel = Tiled {
            tile,
            workgroup_size: tiles::workgroup_size(&tile, device),
            groups: self.groups,
            loadings,
            stores_vectors,
            ragged_depth: launch.granules[depth.end - 1] == 1,
            scales_output: !update.c_factor.is_zero(),
            continues_sums: false,
            is_wide: dtype.is_wide(),
        };
        kernel.continues_sums =
            launch.piece_size(Tiled::NAME, &kernel.estimate(), device)?[depth.clone()] != launch.extents[depth];
        launch.plan(plan, &kernel, kernel.estimate())
    }
}
