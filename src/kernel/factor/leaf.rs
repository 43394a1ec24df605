//! The leaves: which shader does each step, with how large a team, and whether a matrix is small enough for it.

use super::team::{Job, Operand};
use super::text::sections;
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::kernel::map::ACCESS_WORK;
use crate::kernel::window::capacity;
use crate::kernel::{Plan, Region};
use crate::layout::{Layout, reach};
use crate::work::factor::{Diagonal, Factor};

macro_rules! shader {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../shaders/factor/", $name, ".wgsl")))
    };
}

/// Every device has workgroups of this size.
const LARGEST_TEAM: usize = 256;
/// What an emulated float64 multiply-add counts for.
const EMULATED_WORK: usize = 300;

/// The matrices that a step works through: its first operand.
#[derive(Clone, Copy)]
struct Size {
    count: usize,
    rows: usize,
    columns: usize,
}

impl Size {
    fn of(layout: &Layout) -> Self {
        let (stack, matrix) = layout.shape.split_at(layout.rank() - 2);
        Self { count: stack.iter().product(), rows: matrix[0], columns: matrix[1] }
    }

    fn steps(self) -> usize {
        self.rows.min(self.columns)
    }

    /// The loop iterations of an invocation in a team of this size.
    fn rounds(self, step: &Factor, team: usize) -> usize {
        let Self { rows, columns, .. } = self;
        let (down, across, tree) = (rows.div_ceil(team), columns.div_ceil(team), team.ilog2() as usize);
        let each = |j: usize| match step {
            Factor::Cholesky => down * (j + 3) + 1,
            Factor::Lu { .. } => (down + across) * (j + 3) + tree + 1,
            Factor::Substitute(_) if team == 1 => j + 2,
            Factor::Householder => {
                let squads = (columns - j - 1).next_power_of_two().min(team);
                3 * down + 2 * tree + (columns - j - 1).div_ceil(squads) * (2 * rows.div_ceil(team / squads) + tree + 3)
            }
            Factor::Reflect { .. } => 2 * (rows - j) + 1,
            _ => 1,
        };
        (0..self.steps()).map(each).fold(0, usize::saturating_add)
    }

    /// The team that suits the device, if any can finish within its limit on loops.
    fn team(self, step: &Factor, device: &Device) -> Option<usize> {
        let (tuning, one_each) = (device.tuning(), self.rows.max(self.columns).next_power_of_two().min(LARGEST_TEAM));
        let lanes = tuning.workgroup_size.next_power_of_two();
        let choices: &[usize] = match step {
            Factor::Substitute(_) if tuning.coalesces => &[one_each],
            Factor::Substitute(_) | Factor::Swap { .. } | Factor::Reflect { .. } => &[1],
            _ if tuning.coalesces => &[one_each],
            // A processor's lanes are best filled by whole matrices, and its barriers are dear.
            _ if self.count >= 2 * lanes => &[1, lanes, LARGEST_TEAM / 4, LARGEST_TEAM],
            _ => &[lanes, LARGEST_TEAM / 4, LARGEST_TEAM],
        };
        choices.iter().copied().find(|&team| self.rounds(step, team) <= device.limits().max_loop_iterations as usize)
    }
}

/// Whether one binding holds any one matrix of a stack.
pub(crate) fn binds(matrices: &Layout, dtype: DType, device: &Device) -> bool {
    let own = matrices.rank() - 2;
    let (low, high) = reach(&matrices.shape[own..], &matrices.strides[own..]);
    ((high - low) as usize) < capacity(dtype.itemsize(), device)
}

/// Whether one kernel can do a step whose first operand is laid out so, and is the best way to.
pub(crate) fn fits(step: &Factor, matrices: &Layout, dtype: DType, device: &Device) -> bool {
    let (size, tuning) = (Size::of(matrices), device.tuning());
    let is_small = size.rows.max(size.columns) <= tuning.factor_whole;
    let is_panel = size.columns <= tuning.factor_panel && !matches!(step, Factor::Reflect { .. });
    (is_small || is_panel) && binds(matrices, dtype, device) && size.team(step, device).is_some()
}

pub(super) fn plan(plan: &mut Plan, step: &Factor, inputs: &[Region], outputs: &[Region]) -> Result<()> {
    let Factor::Swap { first, backwards, skipped_columns } = step else {
        return job(step, inputs, outputs, plan.device())?.plan(plan);
    };
    let (device, pivots, target) = (plan.device(), &inputs[0], &outputs[0]);
    let (axis, rows) = (target.layout.rank() - 2, Size::of(&target.layout).rows);
    ensure!(
        target.binds_whole(device) || binds(&target.layout.narrow(axis + 1, 0, 1), target.dtype, device),
        Limit,
        "a column of {rows} elements is more than the device can bind, so its rows cannot be swapped"
    );
    let (count, most) = (pivots.layout.shape[axis], device.limits().max_loop_iterations as usize);
    let mut starts: Vec<_> = (0..count).step_by(most).collect();
    if *backwards {
        starts.reverse();
    }
    starts.into_iter().try_for_each(|start| {
        let part = pivots.with_layout(pivots.layout.narrow(axis, start, most.min(count - start)));
        let step =
            Factor::Swap { first: first + start, backwards: *backwards, skipped_columns: skipped_columns.clone() };
        job(&step, &[part], outputs, device)?.plan(plan)
    })
}

fn job(step: &Factor, inputs: &[Region], outputs: &[Region], device: &Device) -> Result<Job> {
    let (size, dtype) = (Size::of(&inputs.first().unwrap_or(&outputs[0]).layout), outputs[0].dtype);
    let Size { rows, columns, .. } = size;
    let team = size.team(step, device);
    let team = team.ok_or_else(|| error!(Limit, "a block of {rows} by {columns} takes too long for one kernel"))?;
    let (mut words, mut fault) = (vec![("rows", rows), ("columns", columns)], None);
    let ((name, file), names): (_, &[_]) = match *step {
        Factor::Cholesky => {
            fault = Some(error!(LinAlg, "Matrix is not positive definite"));
            (shader!("cholesky"), &["a"])
        }
        Factor::Lu { first } => {
            words.push(("first", first));
            (shader!("lu"), &["a", "pivots"])
        }
        Factor::Swap { first, backwards, ref skipped_columns } => {
            words.extend([("first", first), ("backwards", backwards.into())]);
            words.extend([("skipped_start", skipped_columns.start), ("skipped_count", skipped_columns.len())]);
            words.push(("last_row", Size::of(&outputs[0].layout).rows - 1));
            (shader!("swap"), &["pivots", "x"])
        }
        Factor::Substitute(diagonal) => {
            words.push(("unit_diagonal", (diagonal == Diagonal::Unit).into()));
            fault = (diagonal == Diagonal::Checked).then(|| error!(LinAlg, "Singular matrix"));
            (shader!("substitute"), &["a", "x"])
        }
        Factor::Householder => (shader!("householder"), &["a", "tau"]),
        Factor::Reflect { adjoint } => {
            words.push(("adjoint", adjoint.into()));
            (shader!("reflect"), &["a", "tau", "x"])
        }
        Factor::Product(_) => unreachable!("a product is a contraction"),
    };
    let operand = |(number, (region, &name)): (usize, (&Region, _))| Operand {
        name,
        region: region.clone(),
        writes: number >= inputs.len(),
    };
    let (by_column, section) = (!inputs.is_empty(), if device.tuning().coalesces { "together" } else { "alone" });
    let products = rows * columns * if by_column { 1 } else { size.steps() };
    let emulation = if dtype.is_wide() && !device.has_native_f64() { EMULATED_WORK } else { 1 };
    Ok(Job {
        name: format!("{name} {section}").into(),
        source: Box::new(move || sections(file, &[section])),
        dtype,
        operands: inputs.iter().chain(outputs).zip(names).enumerate().map(operand).collect(),
        by_column,
        team,
        words,
        fault,
        rounds: size.rounds(step, team),
        work: products * (2 * ACCESS_WORK + emulation * if dtype.is_complex() { 4 } else { 1 }),
    })
}
