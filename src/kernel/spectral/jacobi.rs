//! Small matrices, each of which one workgroup or one invocation diagonalises by Jacobi's rotations.

use super::task::{Task, not_finite};
use super::unrolled::UnrolledEigh;
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::kernel::{Plan, Region};

/// Convergence is quadratic, and takes about ten sweeps unless the values span many orders of magnitude.
const MAX_SWEEPS: usize = 24;
/// The sweeps that work is estimated by.
const USUAL_SWEEPS: usize = 8;
const MAX_SIDE: usize = 32;
/// The lanes that share a pair of columns in a singular value decomposition.
const SLICES: usize = 4;
/// An unrolled shader is particular to its size and slow to compile, which only a stack of this many repays.
const LEAST_UNROLLED_STACK: usize = 256;
/// Complex arithmetic is four times as long, and past this side takes many seconds to compile.
const MAX_UNROLLED_COMPLEX: usize = 10;

/// A workgroup's shader serves all sides up to this.
fn capacity(side: usize) -> usize {
    side.next_power_of_two().max(8)
}

/// Whether one kernel can take a matrix whose longer side is this.
pub(crate) fn is_small(side: usize, dtype: DType, device: &Device) -> bool {
    let bytes = |capacity: usize| (2 * capacity + 8) * capacity * dtype.itemsize();
    side <= MAX_SIDE && bytes(capacity(side)) <= device.limits().max_workgroup_memory as usize
}

/// Whether one invocation can keep this many elements in registers.
fn fits_registers(elements: usize, dtype: DType, device: &Device) -> bool {
    elements * dtype.itemsize() / 4 <= device.tuning().jacobi_registers
}

fn task(text: &'static str, matrix: &Region, capacity: usize, outputs: &[Region]) -> Task {
    Task::new(text, matrix.dtype)
        .constant("CAPACITY", capacity)
        .constant("MAX_SWEEPS", MAX_SWEEPS)
        .flag("WITH_VECTORS", outputs.len() > 1)
        .reads("matrix", matrix)
        .writes("values", &outputs[0])
        .faults([not_finite(), error!(LinAlg, "a decomposition did not converge in {MAX_SWEEPS} sweeps")])
}

/// The arithmetic of one matrix, to which each rotation adds a few loads and products for each row.
fn work(rows: usize, players: usize) -> usize {
    USUAL_SWEEPS * players * players * (rows + 4) * 32
}

/// See [`Spectral::SmallEigh`](crate::work::spectral::Spectral::SmallEigh).
pub(super) fn eigh(plan: &mut Plan, matrix: &Region, is_lower: bool, outputs: &[Region]) -> Result<()> {
    let (device, dtype, [count, size]) = (plan.device(), matrix.dtype, [0, 1].map(|axis| matrix.layout.shape[axis]));
    let players = size.next_multiple_of(2);
    let is_unrolled = count >= LEAST_UNROLLED_STACK
        && fits_registers(3 * players * players / 2, dtype, device)
        && (players <= MAX_UNROLLED_COMPLEX || !dtype.is_complex())
        && !dtype.is_emulated(device.has_native_f64());
    let (task, lanes, sweep) = if is_unrolled {
        let unrolled = UnrolledEigh { players, with_vectors: outputs.len() > 1 };
        (
            task(wgsl!("solo", "rotation", "triangle", "small_eigh"), matrix, players, outputs).unrolled(unrolled),
            1,
            players + 1,
        )
    } else {
        let (capacity, blocks) = (capacity(size), players * players / 4);
        let lanes = (capacity * capacity / 4).min(device.tuning().workgroup_size.max(4 * capacity));
        let task = task(wgsl!("team", "rotation", "triangle", "small_eigh", "team_eigh"), matrix, capacity, outputs);
        (task, lanes, players * (12 * blocks.div_ceil(lanes) + 2))
    };
    let iterations = MAX_SWEEPS * sweep + 4 * players * players.div_ceil(lanes);
    let task = task.lanes(lanes).may_write("vectors", outputs.get(1)).word("size", size).word("is_lower", is_lower);
    task.plan_with_work(plan, 1, iterations, work(size, players) / lanes)
}

/// See [`Spectral::SmallSvd`](crate::work::spectral::Spectral::SmallSvd).
pub(super) fn svd(plan: &mut Plan, matrix: &Region, outputs: &[Region]) -> Result<()> {
    let [rows, columns] = [1, 2].map(|axis| matrix.layout.shape[axis]);
    let (players, private) = (columns.next_multiple_of(2), rows.next_power_of_two().max(4));
    // One invocation's loops are too short for more than 8 rows.
    let (task, lanes, slices) = if rows <= 8 && fits_registers(2 * private * private, matrix.dtype, plan.device()) {
        (task(wgsl!("solo", "rotation", "small_svd"), matrix, private, outputs), 1, 1)
    } else {
        let task = task(wgsl!("team", "rotation", "small_svd"), matrix, capacity(rows), outputs);
        (task, capacity(rows) / 2 * SLICES, SLICES)
    };
    let stage = (players / 2 * slices).div_ceil(lanes) * (3 * rows.div_ceil(slices) + slices + 5) + 3;
    let iterations = MAX_SWEEPS * players * stage + 8 * rows * players.div_ceil(lanes);
    let task = task.lanes(lanes).constant("SLICES", slices).word("rows", rows).word("columns", columns);
    let task = task.may_write("images", outputs.get(1)).may_write("adjoint", outputs.get(2));
    task.plan_with_work(plan, 1, iterations, work(rows, players) / lanes)
}
