//! Cholesky's factorisation.

use super::triangular::{Triangle, solve_with, substitute};
use super::{check, first_part, is_leaf};
use crate::array::Array;
use crate::error::Result;
use crate::layout::Order;
use crate::linalg::matrices::*;
use crate::work::factor::{Diagonal, Factor, Flaw};

/// The factor `l` of `a = l lᴴ`, or `u` of `a = uᴴ u`. Only that triangle of `a` is read.
///
/// A matrix that is not positive definite is a [`LinAlg`](crate::ErrorKind::LinAlg) error when the result is read.
///
/// ```
/// use ndgpu::linalg::{Triangle, cholesky};
/// let a = ndgpu::default_device()?.array(&[4.0f32, 2.0, 2.0, 10.0], &[2, 2])?;
/// assert_eq!(cholesky(&a, Triangle::Lower)?.to_vec::<f32>()?, [2.0, 0.0, 1.0, 3.0]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
#[doc(alias = "cho_factor")]
pub fn cholesky(a: &Array, triangle: Triangle) -> Result<Array> {
    named("cholesky", || {
        let side = square_side(a)?;
        // No element depends on those after it, so what becomes of the padding doesn't matter.
        let padded = padded_copy(a, working_dtype(&[a])?, Order::C, [padded_length(side, a.device()); 2])?;
        // If a = uᴴ u, then aᵀ = uᵀ (uᵀ)ᴴ.
        factor(&if triangle == Triangle::Lower { padded.clone() } else { transposed(&padded) })?;
        let work = block(&padded, 0..side, 0..side);
        check(Flaw::Indefinite, &work, &work)?;
        if triangle == Triangle::Lower { work.tril(0) } else { work.triu(0) }
    })
}

/// Solves `a x = b`, given the factor of `a` that [`cholesky`] gave for this triangle.
pub fn cho_solve(factor: &Array, b: &Array, triangle: Triangle) -> Result<Array> {
    named("cho_solve", || {
        solve_with(factor, b, |x| {
            let given = with_dtype(factor, x.dtype())?;
            let other = adjoint(&given)?;
            let (lower, upper) = if triangle == Triangle::Lower { (given, other) } else { (other, given) };
            substitute(&lower, x, Triangle::Lower, Diagonal::Stored)?;
            substitute(&upper, x, Triangle::Upper, Diagonal::Stored)
        })
    })
}

/// Factors some leading columns, from the diagonal down. What lies above the diagonal is left arbitrary.
fn factor(a: &Array) -> Result<()> {
    let [rows, columns] = sides(a)?;
    let corner = rows_of(a, 0..columns);
    if columns <= 1 || is_leaf(&Factor::Cholesky, &corner) {
        run(&Factor::Cholesky, &[], &[&corner])?;
        let below = transposed(&rows_of(a, columns..rows));
        return substitute(&conjugated(&corner)?, &below, Triangle::Lower, Diagonal::Stored);
    }
    let half = first_part(columns);
    factor(&block(a, 0..rows, 0..half))?;
    // Strips skip most of the upper triangle.
    let width = a.device().tuning().cholesky_strip;
    for start in (half..columns).step_by(width) {
        let strip = start..columns.min(start + width);
        let right = adjoint(&block(a, strip.clone(), 0..half))?;
        subtract_product(&block(a, start..rows, strip), &block(a, start..rows, 0..half), &right)?;
    }
    factor(&block(a, half..rows, half..columns))
}
