//! Divide and conquer for symmetric tridiagonal and for bidiagonal matrices, after Cuppen, and Gu and Eisenstat.
//!
//! It starts from blocks of one column, and each level doubles them. Merging needs only the two ends of each vector,
//! so values alone take memory in proportion to the size. Deflation is folded into a dense update, so that the shapes
//! of the products are known in advance. A level's vectors are stored by rows, each with its own block's columns only.

use std::ops::Range;

use smallvec::smallvec;

use super::task::Task;
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::contract::Contraction;
use crate::kernel::{Plan, Region};
use crate::layout::Layout;
use crate::work::Update;

/// The rows of the two work spaces, which `merge.wgsl` names.
const REAL_ROWS: usize = 19;
const INDEX_ROWS: usize = 6;
/// The rounds in which a root's model is trusted. Later ones only bisect.
const MODEL_ROUNDS: usize = 20;
/// Blocks up to this size are multiplied by `product.wgsl`.
const MAX_SMALL_BLOCK: usize = 16;

struct Level<'a> {
    is_singular: bool,
    size: usize,
    /// The columns of a block before it is merged.
    half: usize,
    reals: &'a Region,
    indices: &'a Region,
}

impl Level<'_> {
    fn width(&self) -> usize {
        self.size.min(2 * self.half)
    }

    fn task(&self, text: &'static str) -> Task {
        let task = Task::new(text, self.reals.dtype).flag("IS_SINGULAR", self.is_singular);
        task.word("size", self.size)
            .word("half", self.half)
            .updates("reals", self.reals)
            .updates("indices", self.indices)
    }

    fn merge_values(&self, plan: &mut Plan, band: &Region, largest: &Region, values: &Region) -> Result<()> {
        let (size, width) = (self.size, self.width());
        self.task(wgsl!("merge", "deflate")).reads("band", band).plan(plan, size.div_ceil(width), width + 4)?;

        // Bisection finds the exponent's bits and then the significand's, with a few rounds to spare.
        let rounds = MODEL_ROUNDS + 8 * self.reals.dtype.itemsize() + 4;
        let at_once = (plan.device().limits().max_loop_iterations as usize / (width + 2)).clamp(1, rounds);
        for first in (0..rounds).step_by(at_once) {
            let task = self.task(wgsl!("merge", "secular")).constant("MODEL_ROUNDS", MODEL_ROUNDS);
            let task = task.word("first_round", first).word("end_round", first + at_once);
            task.plan_with_work(plan, size, at_once * (width + 2), at_once.min(6) * width * 64)?;
        }
        self.task(wgsl!("merge", "weights")).plan(plan, size, width)?;
        self.task(wgsl!("merge", "rank")).reads("largest", largest).writes("values", values).plan(plan, size, 2 * width)
    }

    /// Finds the ends of the new vectors, and their update if it is wanted.
    fn find_vectors(&self, plan: &mut Plan, is_left: bool, update: Option<&Region>) -> Result<()> {
        let task = self.task(wgsl!("merge", "vectors")).may_write("update", update);
        task.word("is_left", is_left).word("width", self.width()).plan(plan, self.size, self.width())
    }

    /// Multiplies the blocks of `old` that lie in these rows, which are all of one size, by their updates.
    fn multiply(
        &self,
        plan: &mut Plan,
        rows: Range<usize>,
        old: &Region,
        update: &Region,
        merged: &Region,
    ) -> Result<()> {
        let (depth, width) = (rows.len().min(self.half), self.width());
        if depth <= MAX_SMALL_BLOCK {
            let task = Task::new(wgsl!("product"), old.dtype).reads("old", old).reads("update", update);
            let task = task.writes("merged", merged).word("size", self.size).word("half", self.half);
            return task.word("width", width).word("first_row", rows.start).plan(plan, rows.len() * width, depth);
        }
        // The axes are the stack, blocks, rows, columns and terms.
        let seen = |region: &Region, [row, column, term]: [isize; 3]| {
            let [per_matrix, per_row] = [0, 1].map(|axis| region.layout.strides[axis]);
            let shape = smallvec![region.layout.shape[0], rows.len() / depth, depth, width, depth];
            let strides = smallvec![per_matrix, depth as isize * per_row, row, column, term];
            Layout { offset: region.layout.offset + rows.start as isize * per_row, shape, strides }
        };
        let inputs = vec![
            old.with_layout(seen(old, [self.half as isize, 0, 1])),
            update.with_layout(seen(update, [0, 1, width as isize])),
        ];
        let output = merged.with_layout(seen(merged, [width as isize, 1, 0]).select_axes(&[0, 1, 2, 3]));
        let scratch_bytes = merged.dtype.bytes(merged.layout.size());
        let update = Update { c_factor: 0.0.into(), ab_factor: 1.0.into(), scratch_bytes };
        Contraction { inputs, output, update }.plan(plan)
    }
}

/// See [`Spectral::DivideAndConquer`](crate::work::spectral::Spectral::DivideAndConquer).
pub(super) fn plan(plan: &mut Plan, inputs: &[Region], is_singular: bool, outputs: &[Region]) -> Result<()> {
    let (device, band, values, results) = (plan.device(), &inputs[0], &outputs[0], &outputs[1..]);
    let (count, size) = (values.layout.shape[0], values.layout.shape[1]);
    let rows_of = |width| Region::temporary(device, band.dtype, &[count, size, width]);
    let (reals, indices) = (rows_of(REAL_ROWS)?, Region::temporary(device, DType::U32, &[count, size, INDEX_ROWS])?);
    let mut level = Level { is_singular, size, half: 1, reals: &reals, indices: &indices };
    let mut vectors = results.iter().map(|_| rows_of(1)).collect::<Result<Vec<_>>>()?;
    let leaves = level.task(wgsl!("merge", "leaves")).reads("band", band);
    leaves.may_write("right", vectors.first()).may_write("left", vectors.get(1)).plan(plan, size, 0)?;

    while level.half < size {
        let (width, is_last) = (level.width(), level.width() == size);
        level.merge_values(plan, band, &inputs[1], values)?;
        if vectors.is_empty() && !is_last {
            level.find_vectors(plan, false, None)?;
        }
        for (number, old) in vectors.iter_mut().enumerate() {
            let (update, merged) = (rows_of(width)?, if is_last { results[number].clone() } else { rows_of(width)? });
            level.find_vectors(plan, number == 1, Some(&update))?;
            let whole = size - size % level.half;
            for rows in [0..whole, whole..size].into_iter().filter(|rows| !rows.is_empty()) {
                level.multiply(plan, rows, old, &update, &merged)?;
            }
            *old = merged;
        }
        level.half *= 2;
    }
    Ok(())
}
