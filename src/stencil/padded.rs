//! Arrays with aligned rows and a halo, and the copies that fill the halo.

use super::boundary::Mode;
use super::descriptor::ensure_rank;
use super::grid::{Cells, Margins};
use crate::array::{Array, Operand};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{Dims, Tuple, checked_size};

/// The elements that a kernel loads at once.
const VECTOR: usize = 4;
/// What a GPU fetches at once. Rows start on such a line where that wastes at most an eighth.
const LINE_BYTES: usize = 128;

fn row_pitch(length: usize, dtype: DType) -> usize {
    let line = LINE_BYTES / dtype.itemsize();
    length.next_multiple_of(if length >= 8 * line { line } else { VECTOR })
}

/// Zeros whose rows are padded for the stencil kernels.
///
/// Each row starts on a multiple of 4 elements, so that it is loaded as vectors. A row of 1 KiB or more starts on a
/// multiple of 128 bytes, a GPU's cache line. No other axis is padded, and neither is a 1-D array.
pub fn create_optimized_array(device: &Device, shape: &[usize], dtype: DType) -> Result<Array> {
    let create = || {
        ensure_rank(shape.len())?;
        ensure!(checked_size(shape)? > 0, Shape, "shape {} has no elements", Tuple(shape));
        let mut padded = Dims::from(shape);
        if let [_, .., row] = padded.as_mut_slice() {
            *row = row_pitch(*row, dtype);
        }
        Ok(Cells::whole(shape).of(&device.fill(&padded, 0.into(), dtype)?))
    };
    create().map_err(|error: crate::Error| error.during("create_optimized_array"))
}

/// A copy that is padded as by [`create_optimized_array`].
///
/// With no `dtype`, floating-point and complex arrays keep theirs, and others become float64.
pub fn convert_optimized_array(array: &Array, dtype: Option<DType>) -> Result<Array> {
    let dtype = dtype.unwrap_or(if array.dtype().is_inexact() { array.dtype() } else { DType::F64 });
    let copy = create_optimized_array(array.device(), array.shape(), dtype)?;
    copy.assign(array).map(|()| copy)
}

/// Whether kernels can load its rows as vectors.
pub(super) fn has_aligned_rows(array: &Array) -> bool {
    let keeps_alignment = |stride: &isize| stride % VECTOR as isize == 0;
    matches!(array.strides(), [outer @ .., 1] if outer.iter().all(keeps_alignment))
        && keeps_alignment(&array.layout().offset)
}

/// Room for an array of `shape` and a halo around it, with arbitrary contents.
pub(super) fn allocate(device: &Device, dtype: DType, shape: &[usize], halo: &Margins) -> Result<Array> {
    let last = shape.len() - 1;
    let (mut cells, mut padded) = (Cells::whole(shape), Dims::new());
    for (axis, &[low, high]) in halo.iter().enumerate() {
        let low = if axis == last { low.next_multiple_of(VECTOR) } else { low };
        cells.first[axis] = low as isize;
        padded.push(low + shape[axis] + high);
    }
    padded[last] = row_pitch(padded[last], dtype);
    Ok(cells.of(&Array::unwritten(device, dtype, &padded)?))
}

/// An assignment that is planned once and made many times.
pub(super) struct Move {
    to: Array,
    from: Operand,
}

impl Move {
    pub fn new(to: Array, from: Array) -> Self {
        Self { to, from: from.into() }
    }

    /// Copies the same box of cells.
    pub fn of(cells: &Cells, to: &Array, from: &Array) -> Self {
        Self::new(cells.of(to), cells.of(from))
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.from, Operand::Scalar(_))
    }

    pub fn make_all(moves: &[Move]) -> Result<()> {
        moves.iter().try_for_each(|Move { to, from }| to.assign(from.clone()))
    }
}

/// The moves that fill the halo of an array from [`allocate`], in order. Each axis extends the halos of those before
/// it, which fills the corners.
pub(super) fn halo_moves(array: &Array, halo: &Margins, modes: &[[Mode; 2]]) -> Result<Vec<Move>> {
    let (mut moves, mut filled) = (Vec::new(), Cells::whole(array.shape()));
    for (axis, (&[low, high], &[low_mode, high_mode])) in halo.iter().zip(modes).enumerate() {
        let length = array.shape()[axis];
        for (mode, mut place, width) in [(low_mode, -(low as isize), low), (high_mode, length as isize, high)] {
            if let (Mode::Constant(value), 1..) = (mode, width) {
                value.to_bits(array.dtype()).map_err(|error| error.during("the boundary's constant"))?;
                moves.push(Move { to: filled.along(axis, place, width).of(array), from: value.into() });
            }
            let sources: Vec<_> = (place..).take(width).filter_map(|place| mode.source(place, length)).collect();
            let mut rest = sources.as_slice();
            while let [first, others @ ..] = rest {
                // One strided view serves for as long as the sources keep their pace.
                let pace = others.first().map_or(1, |second| second - first);
                let count = 1 + rest.windows(2).take_while(|pair| pair[1] - pair[0] == pace).count();
                let mut from = filled.along(axis, *first, count).of(array).layout().clone();
                from.strides[axis] *= pace;
                moves.push(Move::new(filled.along(axis, place, count).of(array), array.with_layout(from)));
                (place, rest) = (place + count as isize, &rest[count..]);
            }
        }
        filled = filled.along(axis, -(low as isize), low + length + high);
    }
    Ok(moves)
}
