//! Eigenvalues and eigenvectors of Hermitian matrices, and of definite pairs of them.

use super::{flat_stack, largest_part, output_for, restacked, run};
use crate::array::Array;
use crate::array::functions::add;
use crate::error::{Result, ensure};
use crate::kernel::spectral::is_small;
use crate::layout::Tuple;
use crate::linalg::factor::Reflectors;
use crate::linalg::matrices::*;
use crate::linalg::{Transpose, Triangle, Triangular, cholesky, solve_triangular};
use crate::ops::matmul;
use crate::work::spectral::{Spectral, padded_side};

/// The eigenvalues of each Hermitian or real symmetric matrix, ascending, and its orthonormal eigenvectors, as columns.
///
/// Only one triangle is read. NaN or infinity there is a `LinAlg` error, which comes when a result is read.
///
/// ```
/// use ndgpu::linalg::{Triangle, eigh};
/// let a = ndgpu::default_device()?.array(&[2.0f32, 1.0, 1.0, 2.0], &[2, 2])?;
/// let (values, vectors) = eigh(&a, Triangle::Lower)?;
/// assert_eq!(values.to_vec::<f32>()?, [1.0, 3.0]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn eigh(a: &Array, triangle: Triangle) -> Result<(Array, Array)> {
    named("eigh", || eigenpairs(a, triangle))
}

/// The eigenvalues that [`eigh`] gives, for less work.
pub fn eigvalsh(a: &Array, triangle: Triangle) -> Result<Array> {
    named("eigvalsh", || eigenvalues(a, triangle))
}

pub(super) fn eigenpairs(a: &Array, triangle: Triangle) -> Result<(Array, Array)> {
    let (side, flat) = (square_side(a)?, flat_stack(a, working_dtype(&[a])?)?);
    let (dtype, is_lower) = (flat.dtype(), triangle == Triangle::Lower);
    let values = output_for(&flat, dtype.real(), &[side])?;
    let vectors = if flat.size() == 0 || is_small(side, dtype, a.device()) {
        let vectors = output_for(&flat, dtype, &[side, side])?;
        run(Spectral::SmallEigh { is_lower }, &[&flat], [&values, &vectors])?;
        vectors
    } else {
        let Tridiagonal { band, largest, reflectors } = Tridiagonal::new(flat, is_lower)?;
        let mut vectors = output_for(&band, dtype.real(), &[side, side])?;
        run(Spectral::DivideAndConquer { is_singular: false }, &[&band, &largest], [&values, &vectors])?;
        vectors = with_dtype(&vectors, dtype)?;
        reflectors.apply(&rows_of(&vectors, 1..side))?;
        vectors
    };
    Ok((restacked(&values, a)?, restacked(&vectors, a)?))
}

pub(super) fn eigenvalues(a: &Array, triangle: Triangle) -> Result<Array> {
    let (side, flat) = (square_side(a)?, flat_stack(a, working_dtype(&[a])?)?);
    let (values, is_lower) = (output_for(&flat, flat.dtype().real(), &[side])?, triangle == Triangle::Lower);
    if flat.size() == 0 || is_small(side, flat.dtype(), a.device()) {
        run(Spectral::SmallEigh { is_lower }, &[&flat], [&values])?;
    } else {
        let Tridiagonal { band, largest, .. } = Tridiagonal::new(flat, is_lower)?;
        run(Spectral::DivideAndConquer { is_singular: false }, &[&band, &largest], [&values])?;
    }
    restacked(&values, a)
}

struct Tridiagonal {
    band: Array,
    largest: Array,
    /// They leave the first row alone.
    reflectors: Reflectors,
}

impl Tridiagonal {
    fn new(a: Array, is_lower: bool) -> Result<Self> {
        let (side, dtype) = (a.shape()[1], a.dtype());
        let part = |of: Array, margin: isize| if is_lower { of.tril(-margin) } else { of.triu(margin) };
        let imaginary = dtype.is_complex().then(|| part(a.imag()?, 1)).transpose()?;
        let largest = largest_part(part(a.real(), 0)?, imaginary)?;
        let (band, taus) = (output_for(&a, dtype.real(), &[2, side])?, output_for(&a, dtype, &[side - 1])?);
        let rows = output_for(&a, dtype, &[padded_side(side); 2])?;
        run(Spectral::Tridiagonalise { is_lower }, &[&a, &largest], [&band, &rows, &taus])?;
        let packed = block(&transposed(&rows), 1..side, 0..side - 1);
        Ok(Self { band, largest, reflectors: Reflectors { packed, tau: taus } })
    }
}

/// Which generalised problem a pair of matrices poses: SciPy's `type`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pencil {
    /// `a v = w b v`, with `vᴴ b v = 1`. Type 1.
    #[default]
    Ratio,
    /// `a b v = w v`, with `vᴴ b v = 1`. Type 2.
    Product,
    /// `b a v = w v`, with `vᴴ b⁻¹ v = 1`. Type 3.
    ReversedProduct,
}

/// [`eigh`] for a Hermitian `a` and a positive definite `b`, as in SciPy. The same triangle of both is read.
pub fn eigh_generalized(a: &Array, b: &Array, triangle: Triangle, pencil: Pencil) -> Result<(Array, Array)> {
    named("eigh", || {
        let (standard, factor) = standard_form(a, b, triangle, pencil)?;
        let (values, vectors) = eigenpairs(&standard, Triangle::Lower)?;
        let vectors = match pencil {
            Pencil::ReversedProduct => matmul(&factor, &vectors),
            _ => solve_triangular(&factor, &vectors, Triangular::from(Triangle::Lower).transpose(Transpose::Conjugate)),
        };
        Ok((values, vectors?))
    })
}

/// The eigenvalues that [`eigh_generalized`] gives, for less work.
pub fn eigvalsh_generalized(a: &Array, b: &Array, triangle: Triangle, pencil: Pencil) -> Result<Array> {
    named("eigvalsh", || eigenvalues(&standard_form(a, b, triangle, pencil)?.0, Triangle::Lower))
}

/// A Hermitian matrix with the pair's eigenvalues, and the lower Cholesky factor of `b`.
fn standard_form(a: &Array, b: &Array, triangle: Triangle, pencil: Pencil) -> Result<(Array, Array)> {
    let shapes = [a, b].map(|matrix| Tuple(matrix.shape()));
    ensure!(square_side(a)? == square_side(b)?, Shape, "a has shape {}, but b has {}", shapes[0], shapes[1]);
    let dtype = working_dtype(&[a, b])?;
    let as_lower = |x: &Array| match triangle {
        Triangle::Lower => with_dtype(x, dtype),
        Triangle::Upper => adjoint(&with_dtype(x, dtype)?),
    };
    let factor = cholesky(&as_lower(b)?, Triangle::Lower)?;
    let lower = as_lower(a)?;
    let whole = add(lower.tril(-1)?, adjoint(&lower)?.triu(1)?)?;
    diagonal_of(&whole).assign(diagonal_of(&lower).real())?;
    let from_the_left = |x: &Array| match pencil {
        Pencil::Ratio => solve_triangular(&factor, x, Triangle::Lower),
        _ => matmul(&adjoint(&factor)?, x),
    };
    let half = from_the_left(&whole)?;
    drop(whole);
    Ok((from_the_left(&adjoint(&half)?)?, factor))
}
