//! The groups of axes in a batch of matrix products, and how a shader finds its place in each.

use std::ops::Range;

use crate::kernel::Interface;
use crate::kernel::indexing::{steps_along, unravel};
use crate::wgsl::emit;

/// The groups of axes, in the order that they have in the box.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group {
    Batch,
    Rows,
    Columns,
    Depth,
}

pub(super) const GROUPS: [Group; 4] = [Group::Batch, Group::Rows, Group::Columns, Group::Depth];
/// The group that each input has and the other lacks.
pub(super) const FREE: [Group; 2] = [Group::Rows, Group::Columns];

/// Where each group's axes start, and where the last group's end.
#[derive(Clone, Copy, Hash)]
pub(super) struct Groups(pub [usize; 5]);

impl Groups {
    pub fn axes(&self, group: Group) -> Range<usize> {
        self.0[group as usize]..self.0[group as usize + 1]
    }

    /// The fastest axis of the sum, along which a block takes four steps.
    pub fn last_axis(&self) -> usize {
        self.0[4] - 1
    }

    pub fn sizes(&self, extents: &[usize]) -> [usize; 4] {
        GROUPS.map(|group| extents[self.axes(group)].iter().product())
    }

    /// For [`unravel`]: the sum is counted in blocks, and the other groups in elements.
    pub fn steps(&self, group: Group) -> Vec<(usize, usize)> {
        self.axes(group).map(|axis| (axis, if axis == self.last_axis() { 4 } else { 1 })).collect()
    }

    pub fn depth_blocks(&self, extents: &[usize]) -> usize {
        self.steps(Group::Depth).iter().map(|&(axis, step)| extents[axis].div_ceil(step)).product()
    }

    /// In WGSL, how many steps cover a group.
    pub fn count(&self, group: Group) -> String {
        self.steps(group).iter().map(|&(axis, step)| steps_along(axis, step)).collect::<Vec<_>>().join(" * ")
    }

    /// In WGSL, whether an earlier piece of the launch has taken some of the sum.
    pub fn sum_has_begun(&self) -> String {
        self.axes(Group::Depth).map(|axis| format!("params.origin{axis} != 0u")).collect::<Vec<_>>().join(" || ")
    }

    /// Declares `rows()`, `columns()` and `depth_blocks()`, and functions from those numbers to distances:
    /// `depth_at`, `left_row` and `right_column` for the first two operands, and `{name}_row` and `{name}_column` for
    /// each of `others`.
    pub fn declare(&self, code: &mut String, io: &Interface, others: &[(&str, usize)]) {
        for (group, free, input) in [(Group::Rows, "row", ("left", 0)), (Group::Columns, "column", ("right", 1))] {
            emit!(code, "fn {free}s() -> u32 {{\nreturn {};\n}}\n", self.count(group));
            for &(operand, access) in [input].iter().chain(others) {
                emit!(code, "fn {operand}_{free}({free}: u32) -> u32 {{");
                *code += &unravel(free, &self.steps(group));
                emit!(code, "return {};\n}}\n", io.distance(access, self.axes(group)));
            }
        }
        emit!(code, "fn depth_blocks() -> u32 {{\nreturn {};\n}}\n", self.count(Group::Depth));
        emit!(code, "struct Depth {{ left: u32, right: u32, steps_left: u32 }}\n");
        emit!(code, "fn depth_at(block: u32) -> Depth {{");
        *code += &unravel("block", &self.steps(Group::Depth));
        let ([left, right], last) = ([0, 1].map(|input| io.distance(input, self.axes(Group::Depth))), self.last_axis());
        emit!(code, "return Depth({left}, {right}, params.extent{last} - i{last});\n}}\n");
    }
}
