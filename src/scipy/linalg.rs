//! What `scipy.linalg` adds to [`crate::linalg`]: matrices with a structure.

use crate::array::Array;
use crate::array::functions::{add, conj, equal};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{Dims, Order, Tuple, broadcast_shapes, checked_size};
use crate::linalg::matrices::*;
use crate::linalg::{self, Triangle};
use crate::ops::common::narrow;
use crate::ops::concat;

/// What [`solve`] may take a matrix to be. It reads only the elements that this needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Assume {
    /// Anything.
    General,
    /// Equal to its transpose.
    Symmetric,
    /// Equal to its conjugate transpose.
    Hermitian,
    /// Hermitian and positive definite.
    PositiveDefinite,
    /// Zero outside this triangle.
    Triangular(Triangle),
    /// Zero off the diagonal.
    Diagonal,
    /// Zero off the three middle diagonals.
    Tridiagonal,
}

/// Solves `a x = b`, or with `is_transposed` the system of `a`'s transpose. `read` is the triangle that holds a
/// symmetric or Hermitian matrix.
pub fn solve(a: &Array, b: &Array, assume: Assume, read: Triangle, is_transposed: bool) -> Result<Array> {
    named("solve", || square_side(a))?;
    let turned = |triangle: Triangle| if is_transposed { triangle.flipped() } else { triangle };
    let (a, read) = (if is_transposed { transposed(a) } else { a.clone() }, turned(read));
    let half = |k: isize| if read == Triangle::Lower { a.tril(-k) } else { a.triu(k) };
    match assume {
        Assume::General => linalg::solve(&a, b),
        Assume::Symmetric => linalg::solve(&add(half(0)?, transposed(&half(1)?))?, b),
        Assume::Hermitian => linalg::solve(&add(add(half(1)?, adjoint(&half(1)?)?)?, a.real().tril(0)?.triu(0)?)?, b),
        Assume::PositiveDefinite => {
            linalg::cho_solve(&linalg::cholesky(&with_dtype(&a, working_dtype(&[&a, b])?)?, read)?, b, read)
        }
        Assume::Triangular(triangle) => linalg::solve_triangular(&a, b, turned(triangle)),
        Assume::Diagonal => linalg::solve_triangular(&a.tril(0)?, b, Triangle::Upper),
        Assume::Tridiagonal => linalg::solve(&a.tril(1)?.triu(-1)?, b),
    }
}

/// The factors of `a = l[rows] @ u`.
#[derive(Clone, Debug)]
pub struct Lu {
    /// For each row of `a`, its row of `l`, as an int32.
    pub rows: Array,
    /// Lower triangular, with ones on its diagonal.
    pub l: Array,
    /// Upper triangular.
    pub u: Array,
}

impl Lu {
    /// The matrix `p` of `a = p @ l @ u`.
    pub fn permutation(&self) -> Result<Array> {
        let places = self.l.device().arange(0, sides(&self.l)?[0] as i64, 1, DType::I32)?;
        equal(as_column(&self.rows), places)?.astype(self.l.dtype().real())
    }

    /// `p @ l`.
    pub fn permuted_l(&self) -> Result<Array> {
        self.l.take_along_axis(&as_column(&self.rows), -2)
    }
}

/// The LU factorisation with partial pivoting, as separate matrices.
pub fn lu(a: &Array) -> Result<Lu> {
    named("lu", || {
        let ([rows, columns], (packed, pivots)) = (sides(a)?, linalg::lu_factor(a)?);
        let inner = rows.min(columns);
        let l = add(block(&packed, 0..rows, 0..inner).tril(-1)?, a.device().eye(rows, inner, 0, packed.dtype())?)?;
        Ok(Lu { rows: linalg::rows_after_swaps(&pivots, rows)?, l, u: rows_of(&packed, 0..inner).triu(0)? })
    })
}

/// The matrices along the diagonal of a larger one, with zeros beside them. A vector is a row, and stacks broadcast.
pub fn block_diag(blocks: &[&Array]) -> Result<Array> {
    named("block_diag", || {
        let Some(first) = blocks.first() else { return crate::default_device()?.zeros(&[1, 0], DType::F64) };
        let blocks = blocks.iter().map(|block| block.at_least(2)).collect::<Result<Vec<_>>>()?;
        let dtype = DType::common(&blocks.iter().map(Array::dtype).collect::<Vec<_>>());
        let mut shape = common_stack(&blocks.iter().collect::<Vec<_>>())?;
        shape.extend(
            [2, 1].map(|back| {
                blocks.iter().map(|block| block.shape()[block.ndim() - back]).fold(0, usize::saturating_add)
            }),
        );
        let (result, mut corner) = (first.device().zeros(&shape, dtype)?, [0, 0]);
        for given in &blocks {
            let [rows, columns] = sides(given)?;
            block(&result, corner[0]..corner[0] + rows, corner[1]..corner[1] + columns).assign(given)?;
            corner = [corner[0] + rows, corner[1] + columns];
        }
        Ok(result)
    })
}

/// Matrices in which each antidiagonal is constant, from their first columns and their last rows.
fn antidiagonals(column: &Array, row: &Array) -> Result<Array> {
    let [column, row] = [column.at_least(1)?, row.at_least(1)?];
    let split =
        |vectors: &Array| (Dims::from(&vectors.shape()[..vectors.ndim() - 1]), vectors.shape()[vectors.ndim() - 1]);
    let ((first, rows), (second, columns)) = (split(&column), split(&row));
    let stack = broadcast_shapes(&[&first, &second])?;
    let shape = [&stack[..], &[rows, columns]].concat();
    ensure!(shape.len() <= crate::MAX_RANK, Shape, "shape {} has too many axes", Tuple(&shape));
    if checked_size(&shape)? == 0 {
        return column.device().zeros(&shape, column.dtype().promote(row.dtype()));
    }
    let spread = |vectors: &Array, length| vectors.broadcast_to(&[&stack[..], &[length]].concat());
    let values = concat(&[&spread(&column, rows)?, &narrow(&spread(&row, columns)?, stack.len(), 1, columns - 1)], -1)?;
    let mut layout = values.layout().narrow(stack.len(), 0, rows);
    layout.insert_axis(stack.len() + 1, columns, layout.strides[stack.len()]);
    Ok(values.eval()?.with_layout(layout))
}

/// The matrix with constant diagonals that has this first column and, but for its first element, this first row. By
/// default it is Hermitian. Leading axes are stacks.
pub fn toeplitz(column: &Array, row: Option<&Array>) -> Result<Array> {
    named("toeplitz", || {
        let row = row.map_or_else(
            || if column.dtype().is_complex() { conj(column) } else { Ok(column.clone()) },
            |row| Ok(row.clone()),
        )?;
        antidiagonals(&column.at_least(1)?.flip(-1)?, &row)?.flip(-2)?.copy_in(Order::C)
    })
}

/// The matrix with constant antidiagonals that has this first column and, but for its first element, this last row. By
/// default that row is zero.
pub fn hankel(column: &Array, row: Option<&Array>) -> Result<Array> {
    named("hankel", || antidiagonals(column, row.unwrap_or(&column.zeros_like(None)?))?.copy_in(Order::C))
}

/// The matrix whose columns are this first one, rolled down by one more each. Leading axes are stacks.
pub fn circulant(column: &Array) -> Result<Array> {
    named("circulant", || toeplitz(column, Some(&column.at_least(1)?.flip(-1)?.roll(&[1], Some(&[-1]))?)))
}
