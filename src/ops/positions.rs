//! Arrays of indices: grids, triangles and diagonals, and the conversion between flat indices and full ones.

use super::common::{count_up, flat, named, positions_along, require, with_dtype};
use crate::array::functions::{add, clip, floor_divide, multiply, remainder};
use crate::array::{Array, compose};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::layout::{MAX_RANK, Order, Tuple, checked_size, normalize_axis};

/// What becomes of an index that is out of range: NumPy's `mode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IndexMode {
    /// It is an error.
    #[default]
    Raise,
    /// It goes around.
    Wrap,
    /// It stops at the nearer end. A negative one is 0.
    Clip,
}

impl IndexMode {
    /// The indices as int64 numbers below `extent`. Where the mode raises, a negative one is out of range too,
    /// and the caller must evaluate something that holds the check.
    pub(super) fn confine(self, indices: &Array, extent: usize) -> Result<Array> {
        // An empty list has no dtype of its own.
        let is_whole = !indices.dtype().is_inexact() || indices.size() == 0;
        ensure!(is_whole, DType, "the indices must be integers, not {}", indices.dtype());
        let fault = error!(Value, "an index is out of bounds for size {extent}");
        if extent == 0 && indices.size() > 0 {
            return Err(fault);
        }
        let indices = with_dtype(indices.clone(), DType::I64)?;
        match self {
            Self::Raise => {
                let inputs = [(&indices).into(), extent.into()];
                let is_inside = compose(indices.device(), inputs, None, |[index, extent]| {
                    index.greater_equal(0).logical_and(index.less(extent))
                })?;
                require(&indices, &is_inside, fault)
            }
            Self::Wrap => remainder(indices, extent),
            Self::Clip => clip(indices, 0, extent.saturating_sub(1)),
        }
    }
}

impl Device {
    /// For each axis of a grid, every point's index along it. They are stacked on a new first axis.
    pub fn indices(&self, shape: &[usize], dtype: DType) -> Result<Array> {
        named("indices", || {
            let whole = [&[shape.len()], shape].concat();
            if checked_size(&whole)? == 0 {
                return self.fill(&whole, 0.into(), dtype);
            }
            let along = |axis: usize| positions_along(&whole, &[axis]);
            let first = compose(self, [along(1)], Some(Order::C), |[index]| index.astype(dtype))?;
            (1..shape.len()).try_fold(first, |others, axis| {
                let inputs = [along(0), axis.into(), along(axis + 1), others.into()];
                compose(self, inputs, Some(Order::C), |[layer, axis, index, others]| {
                    layer.equal(axis).r#where(index.astype(dtype), others)
                })
            })
        })
    }

    /// A matrix with ones on and below diagonal `k`, and zeros above it.
    pub fn tri(&self, rows: usize, columns: usize, k: isize, dtype: DType) -> Result<Array> {
        named("tri", || self.fill(&[rows, columns], 1.into(), dtype)?.keep_diagonals(Expr::less_equal, k))
    }

    /// The rows and the columns of the elements on and below diagonal `k` of a matrix, in C order.
    pub fn tril_indices(&self, rows: usize, columns: usize, k: isize) -> Result<(Array, Array)> {
        named("tril_indices", || self.lower_triangle(rows, columns, k as i128, false))
    }

    /// The rows and the columns of the elements on and above diagonal `k` of a matrix, in C order.
    pub fn triu_indices(&self, rows: usize, columns: usize, k: isize) -> Result<(Array, Array)> {
        named("triu_indices", || self.lower_triangle(rows, columns, columns as i128 - rows as i128 - k as i128, true))
    }

    /// An upper triangle is a lower one of the matrix that `is_turned` by half a turn, taken backwards.
    fn lower_triangle(&self, rows: usize, columns: usize, k: i128, is_turned: bool) -> Result<(Array, Array)> {
        checked_size(&[rows, columns])?;
        let (rows, columns) = (rows as i128, columns as i128);
        // Empty rows come first, then rows that grow by one, and then full ones.
        let (first_growing, first_full) = ((-k).clamp(0, rows), (columns - 1 - k).clamp(0, rows));
        let (growing, shortest) = ((first_full - first_growing).max(0), (k + 1).clamp(1, columns.max(1)));
        let in_growing = growing * shortest + growing * (growing - 1) / 2;
        let count = in_growing + (rows - first_full) * columns;
        let mut place = count_up(self, count as usize)?;
        if is_turned {
            place = place.reversed(&[0]);
        }
        let part = |is_column: bool| {
            let numbers = [shortest, in_growing, first_growing, first_full, columns.max(1)];
            let [shortest, in_growing, first_growing, first_full, width] = numbers.map(|it| (it as i64).into());
            let last = ((if is_column { columns } else { rows }) as i64 - 1).into();
            let inputs = [(&place).into(), shortest, in_growing, first_growing, first_full, width, last];
            compose(self, inputs, None, |[place, shortest, in_growing, first_growing, first_full, width, last]| {
                let shortest = shortest.astype(DType::I64);
                let start = |row: &Expr| row * &shortest + ((row * (row - 1)) >> 1);
                // The root of `start(row) = place`, in the form that doesn't cancel. It is within one of the row.
                let (twice, slope) = (place.astype(DType::F64) * 2.0, shortest.astype(DType::F64) - 0.5);
                let guess = (&twice / ((slope.square() + &twice).sqrt() + slope)).astype(DType::I64);
                let row = &guess + start(&(&guess + 1)).less_equal(&place) - start(&guess).greater(&place);
                let beyond = &place - &in_growing;
                let (of_growing, of_full) = match is_column {
                    true => (&place - start(&row), beyond % width),
                    false => (row + first_growing, beyond.floor_divide(width) + first_full),
                };
                let index = place.less(in_growing).r#where(of_growing, of_full);
                if is_turned { last - index } else { index }
            })
        };
        Ok((part(false)?, part(true)?))
    }

    /// The indices of the main diagonal of an array with `rank` axes of length `side`.
    pub fn diag_indices(&self, side: usize, rank: usize) -> Result<Vec<Array>> {
        ensure!(rank <= MAX_RANK, Shape, "diag_indices: an array has at most {MAX_RANK} axes, not {rank}");
        named("diag_indices", || Ok(vec![count_up(self, side)?; rank]))
    }
}

impl Array {
    /// [`take`](Self::take), with a choice of what becomes of an index that is out of range.
    pub fn take_in_mode(&self, indices: &Array, axis: impl Into<Option<isize>>, mode: IndexMode) -> Result<Array> {
        let axis = axis.into();
        let extent = match axis {
            Some(axis) if self.ndim() > 0 => self.shape()[named("take", || normalize_axis(axis, self.ndim()))?],
            _ => self.size(),
        };
        if mode == IndexMode::Raise || extent == 0 {
            return self.take(indices, axis);
        }
        self.take(&named("take", || mode.confine(indices, extent))?, axis)
    }

    /// [`Device::tril_indices`] for this matrix.
    pub fn tril_indices_from(&self, k: isize) -> Result<(Array, Array)> {
        let [rows, columns] = named("tril_indices_from", || self.sides())?;
        self.device().tril_indices(rows, columns, k)
    }

    /// [`Device::triu_indices`] for this matrix.
    pub fn triu_indices_from(&self, k: isize) -> Result<(Array, Array)> {
        let [rows, columns] = named("triu_indices_from", || self.sides())?;
        self.device().triu_indices(rows, columns, k)
    }

    fn sides(&self) -> Result<[usize; 2]> {
        self.shape().try_into().map_err(|_| error!(Shape, "shape {} is not a matrix's", Tuple(self.shape())))
    }

    /// [`Device::diag_indices`] for this array, which has two or more axes of one length.
    pub fn diag_indices_from(&self) -> Result<Vec<Array>> {
        let shape = self.shape();
        let is_cube = shape.len() >= 2 && shape.iter().all(|&extent| extent == shape[0]);
        ensure!(is_cube, Shape, "diag_indices_from: it takes two or more equal axes, not shape {}", Tuple(shape));
        self.device().diag_indices(shape[0], shape.len())
    }

    /// A square matrix with these elements, flattened, on diagonal `k`.
    pub fn diagflat(&self, k: isize) -> Result<Array> {
        named("diagflat", || flat(self)?.diag(k))
    }

    /// For each axis of `shape`, the part that it has in these flat indices.
    /// If one is out of range, the error comes when a result is read.
    pub fn unravel_index(&self, shape: &[usize], order: Order) -> Result<Vec<Array>> {
        named("unravel_index", || {
            ensure!(!shape.is_empty() || self.ndim() == 0, Value, "an array of rank 0 has only one index");
            let size = checked_size(shape).map_err(|cause| error!(Value, "{cause}"))?;
            let places = IndexMode::Raise.confine(self, size)?;
            // Division is far cheaper in 32 bits.
            let places = with_dtype(places, if u32::try_from(size).is_ok() { DType::U32 } else { DType::I64 })?;
            digits(places.eval()?, shape, order)?.iter().map(|part| part.astype(DType::I64)).collect()
        })
    }
}

/// The index along each axis. The slowest takes whatever is left, and so is out of range wherever the place is.
pub(super) fn digits(places: &Array, shape: &[usize], order: Order) -> Result<Vec<Array>> {
    let axes = order.axes(shape.len());
    let (mut parts, mut rest) = (vec![places.clone(); shape.len()], places.clone());
    for &axis in axes.iter().skip(1).rev() {
        let extent = shape[axis].max(1);
        (parts[axis], rest) = (remainder(&rest, extent)?, floor_divide(&rest, extent)?);
    }
    if let Some(&slowest) = axes.first() {
        parts[slowest] = rest;
    }
    Ok(parts)
}

/// The flat indices in `shape` of these indices along each axis, which broadcast. `modes` has one for each axis, or one
/// for all. If an index is out of range, the error comes when the result is read.
pub fn ravel_multi_index(indices: &[&Array], shape: &[usize], modes: &[IndexMode], order: Order) -> Result<Array> {
    named("ravel_multi_index", || {
        let (rank, shown) = (shape.len(), Tuple(shape));
        ensure!(indices.len() == rank, Value, "{} arrays of indices don't fit shape {shown}", indices.len());
        ensure!([1, rank].contains(&modes.len()), Value, "{} modes don't fit shape {shown}", modes.len());
        checked_size(shape).map_err(|cause| error!(Value, "{cause}"))?;
        let mut total = None;
        for axis in order.axes(rank) {
            let index = modes[axis % modes.len()].confine(indices[axis], shape[axis])?;
            total = Some(match total {
                Some(slower) => add(multiply(slower, shape[axis])?, index)?,
                None => index,
            });
        }
        total.ok_or_else(|| error!(Value, "it needs at least one axis"))?.eval().cloned()
    })
}
