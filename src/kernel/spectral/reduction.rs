//! Householder's reductions of a matrix to a real band, blocked as in Dongarra, Hammarling and Sorensen.
//!
//! A step reflects one *line*, in two dispatches. What it would subtract from the matrix is gathered in a *panel*, as
//! terms of a left and a right factor, and a contraction subtracts a full panel at once. Steps read only rows, so a
//! bidiagonal reduction keeps the matrix and its transpose, and takes a step on each in turn. A row that is done with
//! keeps its reflector.

use smallvec::smallvec;

use super::task::{Task, not_finite};
use crate::error::Result;
use crate::kernel::contract::Contraction;
use crate::kernel::map::{self, ACCESS_WORK};
use crate::kernel::{Plan, Region};
use crate::layout::Layout;
use crate::work::Update;

/// The terms of a full panel: two for each of 32 columns.
const MAX_TERMS: usize = 64;
/// The rows that a workgroup of `multiply.wgsl` takes.
const ROWS: usize = 4;

/// The matrix or its transpose, as a step sees it.
struct Side<'a> {
    matrix: &'a Region,
    /// Its transpose, or itself if it is Hermitian.
    transposed: &'a Region,
    taus: &'a Region,
    /// Whether the panel's left factors are its right ones.
    is_swapped: bool,
}

struct Reduction<'a> {
    is_hermitian: bool,
    size: usize,
    /// The padded size.
    stride: usize,
    /// The terms of a full panel.
    panel: usize,
    /// For each matrix: the panel's left factors, its right ones, the line, and what `lines.wgsl` lists.
    work: Region,
    band: &'a Region,
}

impl<'a> Reduction<'a> {
    /// Fills the first set of reflectors with the transposed input. `is_lower` is given if that is Hermitian.
    fn start(plan: &mut Plan, inputs: &[Region], is_lower: Option<bool>, outputs: &'a [Region]) -> Result<Self> {
        let (source, band, transposed) = (&inputs[0], &outputs[0], &outputs[1]);
        let (count, size, stride) = (source.layout.shape[0], source.layout.shape[1], transposed.layout.shape[1]);
        // The panel takes about half the matrix's memory at most, and its columns are whole vectors.
        let panel = (stride / 32 * 8).clamp(8, MAX_TERMS);
        let work = Region::temporary(plan.device(), source.dtype, &[count, (2 * panel + 3) * stride + panel + 4])?;
        let reduction = Self { is_hermitian: is_lower.is_some(), size, stride, panel, work, band };
        let task = reduction.task(wgsl!("triangle", "prepare")).reads("matrix", source).reads("largest", &inputs[1]);
        let task = task.writes("transposed", transposed).writes("work", &reduction.work).writes("band", band);
        task.word("is_lower", is_lower == Some(true)).faults([not_finite()]).plan(plan, stride * stride, 0)?;
        Ok(reduction)
    }

    fn task(&self, text: &'static str) -> Task {
        let task = Task::new(text, self.work.dtype).flag("IS_HERMITIAN", self.is_hermitian);
        task.word("size", self.size).word("stride", self.stride).word("line", 2 * self.panel * self.stride)
    }

    /// Reflects `row` of one side, from its element `first` on, while the panel holds this many terms.
    fn step(&self, plan: &mut Plan, side: &Side, row: usize, first: usize, terms: usize) -> Result<()> {
        let (length, second_half) = (self.stride - first, self.panel * self.stride);
        let (left, right) = if side.is_swapped { (second_half, 0) } else { (0, second_half) };
        let task = |text| {
            let task = self.task(text).word("row", row).word("first", first).word("terms", terms);
            task.word("left", left).word("right", right).updates("work", &self.work)
        };
        // Long rows take more lanes, to keep more loads in flight.
        let lanes = (self.stride / 4).next_power_of_two().clamp(32, 128);
        let lanes = lanes.min(plan.device().tuning().workgroup_size.max(ROWS));
        let matrix_groups = (self.stride - row - 1).div_ceil(ROWS);
        let (groups, turns) = (matrix_groups + (terms + 1).div_ceil(ROWS), length.div_ceil(lanes));
        let multiply = task(wgsl!("lines", "multiply")).lanes(lanes).reads("matrix", side.matrix);
        multiply.word("matrix_groups", matrix_groups).plan_with_work(
            plan,
            groups,
            turns + lanes,
            turns * ACCESS_WORK,
        )?;

        // Each lane also fetches one term's coefficients.
        let combine = task(wgsl!("lines", "combine")).lanes(MAX_TERMS).constant("MAX_TERMS", MAX_TERMS);
        let combine = combine.reads("transposed", side.transposed).writes("matrix", side.matrix);
        let groups = length.div_ceil(MAX_TERMS);
        combine.writes("taus", side.taus).writes("band", self.band).plan(plan, groups, groups + 2 * terms + MAX_TERMS)
    }

    /// The rows and columns from `first` on.
    fn trailing(&self, matrix: &Region, first: usize) -> Region {
        let length = self.stride - first;
        matrix.with_layout(matrix.layout.narrow(1, first, length).narrow(2, first, length))
    }

    fn subtract_panel(&self, plan: &mut Plan, matrix: &Region, first: usize) -> Result<()> {
        let (output, work) = (self.trailing(matrix, first), &self.work.layout);
        let factors = |start: usize, [down, across]: [isize; 2]| {
            let shape = output.layout.shape.iter().copied().chain([self.panel]).collect();
            let strides = smallvec![work.strides[0], down, across, self.stride as isize];
            self.work.with_layout(Layout { offset: (start + first) as isize, shape, strides })
        };
        let inputs = vec![factors(0, [1, 0]), factors(self.panel * self.stride, [0, 1])];
        let scratch_bytes = matrix.dtype.bytes(work.size());
        let update = Update { c_factor: 1.0.into(), ab_factor: (-1.0).into(), scratch_bytes };
        Contraction { inputs, output, update }.plan(plan)
    }
}

/// See [`Spectral::Tridiagonalise`](crate::work::spectral::Spectral::Tridiagonalise).
pub(super) fn tridiagonalise(plan: &mut Plan, inputs: &[Region], is_lower: bool, outputs: &[Region]) -> Result<()> {
    let reduction = Reduction::start(plan, inputs, Some(is_lower), outputs)?;
    let side = Side { matrix: &outputs[1], transposed: &outputs[1], taus: &outputs[2], is_swapped: false };
    for row in 0..reduction.size - 1 {
        let terms = 2 * row % reduction.panel;
        if terms == 0 && row > 0 {
            reduction.subtract_panel(plan, side.matrix, row)?;
        }
        reduction.step(plan, &side, row, row + 1, terms)?;
    }
    Ok(())
}

/// See [`Spectral::Bidiagonalise`](crate::work::spectral::Spectral::Bidiagonalise).
pub(super) fn bidiagonalise(plan: &mut Plan, inputs: &[Region], outputs: &[Region]) -> Result<()> {
    let reduction = Reduction::start(plan, inputs, None, outputs)?;
    let columns = Side { matrix: &outputs[1], transposed: &outputs[3], taus: &outputs[2], is_swapped: false };
    let rows = Side { matrix: &outputs[3], transposed: &outputs[1], taus: &outputs[4], is_swapped: true };
    for row in 0..reduction.size {
        let terms = 2 * row % reduction.panel;
        if terms == 0 {
            if row > 0 {
                reduction.subtract_panel(plan, columns.matrix, row)?;
            }
            let [from, to] = [&columns, &rows].map(|side| reduction.trailing(side.matrix, row));
            map::copy(plan, &from.with_layout(from.layout.select_axes(&[0, 2, 1])), &to)?;
        }
        reduction.step(plan, &columns, row, row, terms)?;
        if row + 1 < reduction.size {
            reduction.step(plan, &rows, row, row + 1, terms + 1)?;
        }
    }
    Ok(())
}
