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
        Ok((compacted(packed, Order::F)?, first_column(&pivots)))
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
        solve_with(lu, b, |x| Lu { packed: with_dtype(lu, x.dtype())?, pivots }.divide(x, transpose))
    })
}

/// For each of a matrix's rows, the int32 place that the swaps of [`lu_factor`] take it to.
pub(crate) fn rows_after_swaps(pivots: &Array, rows: usize) -> Result<Array> {
    let numbers = as_column(&pivots.device().arange(0, rows as i64, 1, DType::F64)?);
    let numbers = working_copy(&stacked(&numbers, &pivots.shape()[..pivots.ndim() - 1])?, DType::F64, Order::C)?;
    if pivots.size() > 0 {
        run(&Factor::Swap { first: 0, backwards: true, skipped_columns: 0..0 }, &[&as_column(pivots)], &[&numbers])?;
    }
    first_column(&numbers).astype(DType::I32)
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
        let padded = padded_copy(a, dtype, Order::F, [padded_length(rows, a.device()), columns])?;
        let lu = Self { packed: rows_of(&padded, 0..rows), pivots };
        if a.size() > 0 {
            Elimination { lu: &lu, padded }.factor(0..columns, 0..columns)?;
        }
        Ok(lu)
    }

    /// Divides `x` in place, from the left, by the matrix that was factored.
    pub fn divide(&self, x: &Array, transpose: Transpose) -> Result<()> {
        let packed = transpose.of(&self.packed)?;
        let swap = |backwards| run(&Factor::Swap { first: 0, backwards, skipped_columns: 0..0 }, &[&self.pivots], &[x]);
        if transpose == Transpose::No {
            swap(false)?;
            substitute(&packed, x, Triangle::Lower, Diagonal::Unit)?;
            substitute(&packed, x, Triangle::Upper, Diagonal::Stored)
        } else {
            substitute(&packed, x, Triangle::Lower, Diagonal::Stored)?;
            substitute(&packed, x, Triangle::Upper, Diagonal::Unit)?;
            swap(true)
        }
    }
}

struct Elimination<'a> {
    lu: &'a Lu,
    /// The matrix with its rows of padding, which only products see.
    padded: Array,
}

impl Elimination<'_> {
    /// Factors `columns` from the diagonal down, and swaps rows to match in all of `scope`, which includes them.
    fn factor(&self, columns: Range<usize>, scope: Range<usize>) -> Result<()> {
        let (a, first, rows) = (&self.lu.packed, columns.start, sides(&self.lu.packed)?[0]);
        let (panel, step) = (block(a, first..rows, columns.clone()), Factor::Lu { first });
        let pivots = rows_of(&self.lu.pivots, first..columns.end.min(rows));
        if scope != columns && scope.len() > a.device().tuning().swap_span {
            self.factor(columns.clone(), columns.clone())?;
        } else if is_leaf(&step, &panel) {
            run(&step, &[], &[&panel, &pivots])?;
        } else if columns.len() == 1 {
            factor_long_column(a, first, &pivots)?;
        } else {
            return self.factor_in_halves(columns, scope);
        }
        let skipped_columns = first - scope.start..columns.end - scope.start;
        let swap = Factor::Swap { first, backwards: false, skipped_columns };
        if scope == columns { Ok(()) } else { run(&swap, &[&pivots], &[&block(a, 0..rows, scope)]) }
    }

    fn factor_in_halves(&self, columns: Range<usize>, scope: Range<usize>) -> Result<()> {
        let (a, rows) = (&self.lu.packed, sides(&self.lu.packed)?[0]);
        let middle = rows.min(columns.start + first_part(columns.len()));
        let (left, right) = (columns.start..middle, middle..columns.end);
        self.factor(left.clone(), scope.clone())?;
        let upper = block(a, left.clone(), right.clone());
        substitute(&block(a, left.clone(), left.clone()), &upper, Triangle::Lower, Diagonal::Unit)?;
        let end = if middle < rows { sides(&self.padded)?[0] } else { rows };
        let below = |columns: Range<usize>| block(&self.padded, middle..end, columns);
        subtract_product(&below(right.clone()), &below(left), &upper)?;
        if middle < rows { self.factor(right, scope) } else { Ok(()) }
    }
}

/// A column that is too long for one workgroup takes a reduction over the whole device.
fn factor_long_column(a: &Array, first: usize, pivot: &Array) -> Result<()> {
    let part = |rows: Range<usize>| block(a, rows, first..first + 1);
    let rows = sides(a)?[0];
    let (column, head) = (part(first..rows), part(first..first + 1));
    let sizes = if a.dtype().is_complex() { add(abs(column.real())?, abs(column.imag()?)?) } else { abs(column) };
    first_column(pivot).assign(add(sizes?.argmax(-2)?, first as i64)?)?;
    run(&Factor::Swap { first, backwards: false, skipped_columns: 0..0 }, &[pivot], &[&part(0..rows)])?;
    let divisor = r#where(equal(&head, 0)?, 1, &head)?;
    part(first + 1..rows).update(Op::Divide, divisor.eval()?)
}
