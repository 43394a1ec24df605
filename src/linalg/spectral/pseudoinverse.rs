//! What depends on which singular values count: the rank, the pseudoinverse and least squares.

use super::Structure;
use crate::array::functions::{add, divide, greater, multiply, square, subtract, r#where};
use crate::array::{Array, Operand};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::Tuple;
use crate::linalg::matrices::*;
use crate::ops::matmul;

/// Singular values up to this are taken for zero. An array gives one for each matrix.
#[derive(Clone, Debug, Default)]
pub enum Cutoff {
    /// The function's own.
    #[default]
    Default,
    /// This fraction of the largest value.
    Relative(Operand),
    /// This size.
    Absolute(Operand),
}

fn epsilon(dtype: DType) -> f64 {
    if dtype.is_wide() { f64::EPSILON } else { f32::EPSILON.into() }
}

/// A default of NumPy's, which works in double precision whatever the dtype. In single precision it is raised above
/// the values that rounding makes of zeros.
fn above_noise(fraction: f64, longer_side: f64, dtype: DType) -> f64 {
    if dtype.is_wide() { fraction } else { fraction.max(4.0 * longer_side.sqrt() * epsilon(dtype)) }
}

impl Cutoff {
    /// Which of the descending singular `values` count, given the default fraction.
    fn kept(&self, values: &Array, default: f64) -> Result<Array> {
        let per_matrix = |given: &Operand| match given {
            Operand::Array(array) => as_column(array).into(),
            number => number.clone(),
        };
        let last = values.ndim() - 1;
        let largest = values.with_layout(values.layout().narrow(last, 0, values.shape()[last].min(1)));
        match self {
            Self::Default => greater(values, multiply(largest, default)?),
            Self::Relative(fraction) => greater(values, multiply(largest, per_matrix(fraction))?),
            Self::Absolute(size) => greater(values, per_matrix(size)),
        }
    }
}

fn longer_side(a: &Array) -> Result<f64> {
    sides(a).map(|[rows, columns]| rows.max(columns) as f64)
}

/// Divides each row of `x` by its singular value, or zeroes it if that is not kept.
fn divided(x: &Array, values: &Array, kept: &Array) -> Result<Array> {
    r#where(as_column(kept), divide(x, as_column(values))?, 0)
}

/// How many singular values of each matrix are above the cutoff, as int64.
///
/// The default cutoff is a fraction of the longer side times the dtype's epsilon. A vector's rank is 1 unless it
/// is zero.
pub fn matrix_rank(a: &Array, cutoff: &Cutoff, structure: Structure) -> Result<Array> {
    named("matrix_rank", || {
        if a.ndim() < 2 {
            return a.any(..)?.astype(DType::I64);
        }
        let values = structure.values(a)?;
        cutoff.kept(&values, longer_side(a)? * epsilon(values.dtype()))?.count_nonzero(-1)
    })
}

/// The Moore-Penrose pseudoinverse of each matrix.
///
/// The default cutoff is a fraction of 1e-15 in double precision, and of `4 √n` epsilons in single, where `n` is the
/// longer side.
pub fn pinv(a: &Array, cutoff: &Cutoff, structure: Structure) -> Result<Array> {
    named("pinv", || {
        let (u, values, vh) = structure.reduced_svd(a)?;
        let kept = cutoff.kept(&values, above_noise(1e-15, longer_side(a)?, values.dtype()))?;
        matmul(&adjoint(&vh)?, &divided(&adjoint(&u)?, &values, &kept)?)
    })
}

/// What [`lstsq`] gives.
#[derive(Clone, Debug)]
pub struct LeastSquares {
    /// The shortest `x` that minimises `|b - a x|`.
    pub solution: Array,
    /// `|b - a x|²` for each column of `b`. It is empty unless `a` is tall and has full rank.
    pub residuals: Array,
    /// The rank of `a`, as an int32.
    pub rank: Array,
    /// The singular values of `a`.
    pub singular_values: Array,
}

/// Solves `a x = b` in the sense of least squares, for one matrix, and a vector or a matrix `b`.
///
/// The default cutoff is [`matrix_rank`]'s in double precision, and [`pinv`]'s in single. If `a` is tall it waits
/// for the rank, which decides the shape of the residuals.
pub fn lstsq(a: &Array, b: &Array, cutoff: &Cutoff) -> Result<LeastSquares> {
    block_on(lstsq_async(a, b, cutoff))
}

/// [`lstsq`], without blocking.
pub async fn lstsq_async(a: &Array, b: &Array, cutoff: &Cutoff) -> Result<LeastSquares> {
    least_squares(a, b, cutoff).await.map_err(|error| error.during("lstsq"))
}

async fn least_squares(a: &Array, b: &Array, cutoff: &Cutoff) -> Result<LeastSquares> {
    let shapes = [a, b].map(|operand| Tuple(operand.shape()));
    ensure!(a.ndim() == 2, LinAlg, "a must be two-dimensional, but has shape {}", shapes[0]);
    ensure!((1..=2).contains(&b.ndim()), LinAlg, "b must be a vector or a matrix, but has shape {}", shapes[1]);
    ensure!(a.shape()[0] == b.shape()[0], LinAlg, "shapes {} and {} are incompatible", shapes[0], shapes[1]);
    let ([rows, columns], dtype) = (sides(a)?, working_dtype(&[a, b])?);
    let targets = with_dtype(&if b.ndim() == 1 { as_column(b) } else { b.clone() }, dtype)?;
    let a = with_dtype(a, dtype)?;

    let (u, values, vh) = Structure::General.reduced_svd(&a)?;
    let longer = longer_side(&a)?;
    let kept = cutoff.kept(&values, above_noise(longer * f64::EPSILON, longer, dtype))?;
    let solve = |targets: &Array| {
        // Conjugating the small operands spares a copy of the large one.
        let projections = conjugated(&matmul(&transposed(&u), &conjugated(targets)?)?)?;
        matmul(&adjoint(&vh)?, &divided(&projections, &values, &kept)?)
    };
    let misfit = |solution: &Array| subtract(&targets, matmul(&a, solution)?);
    // One step of refinement costs little, and removes most of what rounding in the factors adds.
    let rough = solve(&targets)?;
    let solution = add(solve(&misfit(&rough)?)?, rough)?;
    let rank = kept.count_nonzero(..)?.astype(DType::I32)?;
    let residuals = if rows > columns && rank.read::<i32>()?.await?[0] as usize == columns {
        square(misfit(&solution)?.norm(None, 0)?)?
    } else {
        a.device().zeros(&[0], dtype.real())?
    };
    let solution = if b.ndim() == 1 { first_column(&solution) } else { solution };
    Ok(LeastSquares { solution, residuals, rank, singular_values: values })
}
