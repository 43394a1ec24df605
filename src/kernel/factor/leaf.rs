//! The leaves: which shader does each step, with how large a team, and whether a matrix is small enough for it.

use super::team::{Job, Operand, Source, shader};
use super::unrolled::FEW;
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{Error, Result, ensure, error};
use crate::kernel::map::ACCESS_WORK;
use crate::kernel::window::capacity;
use crate::kernel::{Plan, Region};
use crate::layout::{Layout, reach};
use crate::work::factor::{Diagonal, Factor, Flaw};

/// Every device has workgroups of this size.
const LARGEST_TEAM: usize = 256;
/// What an emulated float64 multiply-add counts for.
const EMULATED_WORK: usize = 300;

/// The rows that a member of a team takes at once, where it has many.
const ROW_BUNCH: usize = 4;
/// The bytes of a row that an invocation substitutes at once, where it works alone.
const COLUMN_BUNCH_BYTES: usize = 32;
/// A shader is compiled for one side only if it is at most this, or the stack has many matrices.
const TINY: usize = 4;
const MANY: usize = 1024;

/// What a multiply-add counts for, with its share of the loads.
pub(super) fn product_work(dtype: DType, device: &Device) -> usize {
    ACCESS_WORK / 2
        + if dtype.is_emulated(device.has_native_f64()) { EMULATED_WORK } else { 1 }
            * if dtype.is_complex() { 4 } else { 1 }
}

/// The matrices that a step works through: its first operand.
#[derive(Clone, Copy)]
struct Size {
    count: usize,
    rows: usize,
    columns: usize,
    /// Emulated arithmetic is slow to compile, so it is not unrolled.
    may_unroll: bool,
}

impl Size {
    fn of(layout: &Layout, dtype: DType, device: &Device) -> Self {
        let (stack, matrix) = layout.shape.split_at(layout.rank() - 2);
        Self {
            count: stack.iter().product(),
            rows: matrix[0],
            columns: matrix[1],
            may_unroll: !dtype.is_emulated(device.has_native_f64()),
        }
    }

    fn steps(self) -> usize {
        self.rows.min(self.columns)
    }

    fn row_bunch(self, team: usize) -> usize {
        if self.may_unroll && self.rows > 2 * ROW_BUNCH * team { ROW_BUNCH } else { 1 }
    }

    /// The loop iterations of an invocation in a team of this size.
    fn rounds(self, step: &Factor, team: usize) -> usize {
        let Self { rows, columns, .. } = self;
        let (down, across, tree) = (rows.div_ceil(team), columns.div_ceil(team), team.ilog2() as usize);
        let each = |j: usize| match step {
            Factor::Cholesky => down * (j + 3) + 1,
            Factor::Lu { .. } => (down.div_ceil(self.row_bunch(team)) + across) * (j + 2) + down + across + tree + 1,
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
            Factor::Substitute(_) | Factor::Solve | Factor::Swap { .. } | Factor::Reflect { .. } => &[1],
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
    let (size, tuning) = (Size::of(matrices, dtype, device), device.tuning());
    let is_small = size.rows.max(size.columns) <= tuning.factor_whole;
    let is_panel = size.columns <= tuning.factor_panel && !matches!(step, Factor::Reflect { .. });
    (is_small || is_panel) && binds(matrices, dtype, device) && size.team(step, device).is_some()
}

/// Whether [`Factor::Solve`] can take these matrices with so many right-hand sides each, and is the best way to.
pub(crate) fn solves_in_registers(matrices: &Layout, systems: usize, dtype: DType, device: &Device) -> bool {
    let Size { rows: side, may_unroll, .. } = Size::of(matrices, dtype, device);
    let longest = if dtype.is_complex() { TINY } else { 2 * FEW };
    may_unroll
        && (1..=longest).contains(&side)
        && side * side * dtype.itemsize() <= device.tuning().solve_register_bytes
        && (side <= TINY || matrices.stored_size() >= MANY * side * side)
        && systems <= 2 * FEW
        && side + systems <= device.limits().max_loop_iterations as usize
}

fn fault(flaw: Flaw) -> Error {
    match flaw {
        Flaw::Singular => error!(LinAlg, "Singular matrix"),
        Flaw::Indefinite => error!(LinAlg, "Matrix is not positive definite"),
    }
}

/// See [`Factor::Check`]. Each element has an invocation. The output is bound only so that a fault poisons it.
pub(super) fn check(plan: &mut Plan, flaw: Flaw, diagonal: &Region, output: &Region) -> Result<()> {
    let mut elements = diagonal.clone();
    elements.layout.insert_axis(diagonal.layout.rank(), 1, 0);
    let mut operands = vec![Operand { name: "diagonal", region: elements.clone(), writes: false }];
    if diagonal.shares_memory(output) {
        operands[0].writes = true;
    } else {
        elements.layout.strides.fill(0);
        let corner = output.with_layout(Layout { offset: output.layout.offset, ..elements.layout });
        operands.push(Operand { name: "result", region: corner, writes: true });
    }
    let job = Job {
        source: shader!("check"),
        dtype: diagonal.dtype,
        operands,
        columns_each: None,
        team: 1,
        words: vec![("must_be_positive", (flaw == Flaw::Indefinite).into())],
        fault: Some(fault(flaw)),
        rounds: 0,
        work: ACCESS_WORK,
    };
    job.plan(plan)
}

pub(super) fn plan(plan: &mut Plan, step: &Factor, inputs: &[Region], outputs: &[Region]) -> Result<()> {
    let Factor::Swap { first, backwards, skipped_columns } = step else {
        return job(step, inputs, outputs, plan.device())?.plan(plan);
    };
    let (device, pivots, target) = (plan.device(), &inputs[0], &outputs[0]);
    let axis = target.layout.rank() - 2;
    let rows = target.layout.shape[axis];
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
    let dtype = outputs[0].dtype;
    let [size, target] =
        [inputs.first().unwrap_or(&outputs[0]), &outputs[0]].map(|it| Size::of(&it.layout, dtype, device));
    let Size { rows, columns, .. } = size;
    let team = size.team(step, device);
    let team = team.ok_or_else(|| error!(Limit, "a block of {rows} by {columns} takes too long for one kernel"))?;
    let (mut words, mut columns_each) = (vec![("rows", rows), ("columns", columns)], (!inputs.is_empty()).then_some(1));
    let (source, names): (_, &[_]) = match *step {
        Factor::Cholesky => (shader!("cholesky"), &["a"]),
        Factor::Lu { first } => {
            words.push(("first", first));
            (shader!("lu", size.row_bunch(team)), &["a", "pivots"])
        }
        Factor::Swap { first, backwards, ref skipped_columns } => {
            words.extend([("first", first), ("backwards", backwards.into()), ("last_row", target.rows - 1)]);
            words.extend([("skipped_start", skipped_columns.start), ("skipped_count", skipped_columns.len())]);
            (shader!("swap"), &["pivots", "x"])
        }
        Factor::Substitute(diagonal) => {
            words.extend([("unit_diagonal", (diagonal == Diagonal::Unit).into()), ("last_column", target.columns - 1)]);
            let (bunch, most_rows) = (COLUMN_BUNCH_BYTES / dtype.itemsize(), device.tuning().factor_panel);
            let bunches = team == 1
                && size.may_unroll
                && (TINY + 1..=most_rows).contains(&rows)
                && target.columns >= bunch
                && binds(&outputs[0].layout.narrow(outputs[0].layout.rank() - 1, 0, bunch), dtype, device);
            columns_each = Some(if bunches { bunch } else { 1 });
            (if bunches { Source::Substitute { rows: most_rows, bunch } } else { shader!("substitute") }, &["a", "x"])
        }
        Factor::Solve => {
            words.push(("systems", target.columns));
            columns_each = None;
            (Source::Solve { side: rows }, &["a", "b", "x"])
        }
        Factor::Householder => (shader!("householder"), &["a", "tau"]),
        Factor::Reflect { adjoint } => {
            words.push(("adjoint", adjoint.into()));
            (shader!("reflect"), &["a", "tau", "x"])
        }
        Factor::Product(_) | Factor::Check(_) => unreachable!("it has a generator of its own"),
    };
    let operands = inputs.iter().chain(outputs).zip(names).enumerate();
    let operands =
        operands.map(|(n, (region, &name))| Operand { name, region: region.clone(), writes: n >= inputs.len() });
    Ok(Job {
        source,
        dtype,
        operands: operands.collect(),
        columns_each,
        team,
        words,
        fault: (*step == Factor::Solve).then(|| fault(Flaw::Singular)),
        rounds: size.rounds(step, team),
        work: rows * columns * columns_each.unwrap_or(size.steps()) * product_work(dtype, device),
    })
}
