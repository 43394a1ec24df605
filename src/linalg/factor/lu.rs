//! LU factorisation with partial pivoting.

use std::ops::Range;

use super::triangular::{Transpose, Triangle, solve_with, substitute};
use super::{first_part, is_leaf};
use crate::array::functions::{abs, add, equal, greater_equal, less, logical_and, r#where};
use crate::array::{Array, require};
use crate::dtype::{DType, DTypeKind};
use crate::error::{Result, ensure, error};
use crate::expr::Op;
use crate::layout::{Order, Tuple};
use crate::linalg::matrices::*;
use crate::work::factor::{Diagonal, Factor};

/// `a = p l u`, as LAPACK packs it: `u` and, below the diagonal, `l`; and the int32 rows that each row was swapped with,
/// in turn. A singular matrix is no error, and leaves a zero on the diagonal.
pub fn lu_factor(a: &Array) -> Result<(Array, Array)> {
    named("lu_factor", || {
        sides(a)?;
        let Lu { packed, pivots } = Lu::new(a, working_dtype(&[a])?)?;
        Ok((packed, first_column(&pivots)))
    })
}

/// Solves `a x = b`, or a transposed system, given what [`lu_factor`] gave for `a`.
///
/// As in SciPy, a singular matrix gives infinities or NaN.
pub fn lu_solve(lu: &Array, pivots: &Array, b: &Array, transpose: Transpose) -> Result<Array> {
    named("lu_solve", || {
        let side = square_side(lu)?;
        let is_whole = !pivots.dtype().is_inexact() && pivots.dtype().kind() != DTypeKind::Bool;
        ensure!(is_whole, DType, "pivots must be integers, not {}", pivots.dtype());
        ensure!(
            pivots.shape() == &lu.shape()[..lu.ndim() - 1],
            Shape,
            "pivots of shape {} don't belong to factors of shape {}",
            Tuple(pivots.shape()),
            Tuple(lu.shape())
        );
        let are_rows = logical_and(greater_equal(pivots, 0)?, less(pivots, side as i64)?)?;
        let pivots = require(pivots, &are_rows, error!(Index, "lu_solve: a pivot is not one of the {side} rows"))?;
        let pivots = as_column(&pivots.astype(DType::I32)?);
        solve_with(lu, b, |x| {
            Lu { packed: with_dtype(lu, x.dtype())?, pivots }.divide(x, transpose, Diagonal::Unchecked)
        })
    })
}

pub(super) struct Lu {
    pub packed: Array,
    /// A column for each matrix.
    pub pivots: Array,
}

impl Lu {
    pub fn new(a: &Array, dtype: DType) -> Result<Self> {
        let [rows, columns] = sides(a)?;
        let pivots = Array::unwritten(a.device(), DType::I32, &[stack_shape(a), &[rows.min(columns), 1]].concat())?;
        // With each column in one piece, a panel and a swap each fit a binding, however large the matrix.
        let lu = Self { packed: working_copy(a, dtype, Order::F)?, pivots };
        if a.size() > 0 {
            lu.factor(0..columns)?;
        }
        Ok(lu)
    }

    /// Factors these columns from the diagonal down, and swaps the rows of all the others to match.
    fn factor(&self, columns: Range<usize>) -> Result<()> {
        let (a, first, rows) = (&self.packed, columns.start, sides(&self.packed)?[0]);
        let (panel, step) = (block(a, first..rows, columns.clone()), Factor::Lu { first });
        let pivots = rows_of(&self.pivots, first..columns.end.min(rows));
        if is_leaf(&step, &panel) {
            run(&step, &[], &[&panel, &pivots])?;
            let has_others = columns.len() < sides(a)?[1];
            let swap = Factor::Swap { first, backwards: false, skipped_columns: columns };
            return if has_others { run(&swap, &[&pivots], &[a]) } else { Ok(()) };
        }
        if columns.len() == 1 {
            return self.factor_long_column(first, &panel, &pivots);
        }
        let middle = rows.min(first + first_part(columns.len()));
        let (left, right) = (first..middle, middle..columns.end);
        self.factor(left.clone())?;
        let upper = block(a, left.clone(), right.clone());
        substitute(&block(a, left.clone(), left.clone()), &upper, Triangle::Lower, Diagonal::Unit)?;
        subtract_product(&block(a, middle..rows, right.clone()), &block(a, middle..rows, left), &upper)?;
        if middle < rows { self.factor(right) } else { Ok(()) }
    }

    /// A column that is too long for one workgroup takes a reduction over the whole device.
    fn factor_long_column(&self, first: usize, column: &Array, pivot: &Array) -> Result<()> {
        let sizes = match column.dtype().is_complex() {
            true => add(abs(column.real())?, abs(column.imag()?)?),
            false => abs(column),
        };
        first_column(pivot).assign(add(sizes?.argmax(-2)?, first as i64)?)?;
        run(&Factor::Swap { first, backwards: false, skipped_columns: 0..0 }, &[pivot], &[&self.packed])?;
        let head = rows_of(column, 0..1);
        let divisor = r#where(equal(&head, 0)?, 1, &head)?;
        rows_of(column, 1..sides(column)?[0]).update(Op::Divide, divisor.eval()?)
    }

    /// Divides `x` in place, from the left, by the matrix that was factored.
    pub fn divide(&self, x: &Array, transpose: Transpose, diagonal: Diagonal) -> Result<()> {
        let packed = transpose.of(&self.packed)?;
        let swap = |backwards| run(&Factor::Swap { first: 0, backwards, skipped_columns: 0..0 }, &[&self.pivots], &[x]);
        if transpose == Transpose::No {
            swap(false)?;
            substitute(&packed, x, Triangle::Lower, Diagonal::Unit)?;
            substitute(&packed, x, Triangle::Upper, diagonal)
        } else {
            substitute(&packed, x, Triangle::Lower, diagonal)?;
            substitute(&packed, x, Triangle::Upper, Diagonal::Unit)?;
            swap(true)
        }
    }
}
