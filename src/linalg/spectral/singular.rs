//! The singular value decomposition.
//!
//! A wide matrix is transposed, and a tall one is reduced to a triangle by QR, so only squares are bidiagonalised.

use super::hermitian::{eigenpairs, eigenvalues};
use super::{flat_stack, largest_part, output_for, restacked, run};
use crate::array::Array;
use crate::array::functions::{abs, less, negative, r#where};
use crate::error::Result;
use crate::kernel::spectral::is_small;
use crate::layout::Order;
use crate::linalg::Triangle;
use crate::linalg::factor::{Reflectors, qr_packed};
use crate::linalg::matrices::*;
use crate::ops::Sorting;
use crate::work::spectral::{Spectral, padded_side};

/// How many singular vectors are wanted: NumPy's `full_matrices`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SvdMode {
    /// One on each side for each value.
    Reduced,
    /// Whole unitary matrices.
    Full,
}

/// What a matrix is known to be: NumPy's `hermitian`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Structure {
    /// Anything.
    #[default]
    General,
    /// Hermitian. Only its lower triangle is read, and it takes about half the work.
    Hermitian,
}

impl Structure {
    pub(super) fn values(self, a: &Array) -> Result<Array> {
        match self {
            Self::General => singular_values(a),
            Self::Hermitian => abs(eigenvalues(a, Triangle::Lower)?)?.sort(Sorting::along(-1).descending(true)),
        }
    }

    pub(super) fn reduced_svd(self, a: &Array) -> Result<(Array, Array, Array)> {
        match self {
            Self::General => decompose(a, SvdMode::Reduced),
            Self::Hermitian => from_eigenpairs(a),
        }
    }
}

/// `(u, s, vh)`, such that each matrix is `u @ diag(s) @ vh`. The values `s` descend.
///
/// NaN or infinity is a `LinAlg` error, which comes when a result is read.
///
/// ```
/// use ndgpu::linalg::{SvdMode, svd};
/// let a = ndgpu::default_device()?.array(&[0.0f32, -3.0, 2.0, 0.0, 0.0, 0.0], &[3, 2])?;
/// let (u, s, vh) = svd(&a, SvdMode::Reduced)?;
/// assert_eq!((u.shape(), vh.shape()), (&[3, 2][..], &[2, 2][..]));
/// assert_eq!(s.to_vec::<f32>()?, [3.0, 2.0]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn svd(a: &Array, mode: SvdMode) -> Result<(Array, Array, Array)> {
    named("svd", || decompose(a, mode))
}

/// The singular values of each matrix, descending.
pub fn svdvals(a: &Array) -> Result<Array> {
    named("svdvals", || singular_values(a))
}

/// [`svd`] of [Hermitian](Structure::Hermitian) matrices.
pub fn svd_hermitian(a: &Array) -> Result<(Array, Array, Array)> {
    named("svd", || from_eigenpairs(a))
}

/// [`svdvals`] of [Hermitian](Structure::Hermitian) matrices.
pub fn svdvals_hermitian(a: &Array) -> Result<Array> {
    named("svdvals", || Structure::Hermitian.values(a))
}

fn from_eigenpairs(a: &Array) -> Result<(Array, Array, Array)> {
    let (values, vectors) = eigenpairs(a, Triangle::Lower)?;
    let order = abs(&values)?.argsort(Sorting::along(-1).descending(true))?;
    let values = values.take_along_axis(&order, -1)?;
    let u = vectors.take_along_axis(&transposed(&as_column(&order)), -1)?;
    let uh = adjoint(&u)?;
    let vh = r#where(less(as_column(&values), 0)?, negative(&uh)?, &uh)?;
    Ok((u, abs(values)?, vh.as_contiguous(Order::C)?))
}

/// The matrices, or their transposes if they are wide, and whether they were.
fn upright(a: &Array) -> Result<(Array, bool)> {
    let [rows, columns] = sides(a)?;
    let tall = if rows < columns { transposed(a) } else { a.clone() };
    Ok((flat_stack(&tall, working_dtype(&[a])?)?, rows < columns))
}

/// The triangle of a QR factorisation.
fn triangle_of(factors: &Reflectors) -> Result<Array> {
    rows_of(&factors.packed, 0..factors.packed.shape()[2]).triu(0)?.as_contiguous(Order::C)
}

pub(crate) fn singular_values(a: &Array) -> Result<Array> {
    let mut flat = upright(a)?.0;
    let [rows, columns] = sides(&flat)?;
    let is_direct = |a: &Array| a.size() == 0 || is_small(a.shape()[1], a.dtype(), a.device());
    if rows > columns && !is_direct(&flat) {
        flat = triangle_of(&qr_packed(&flat)?)?;
    }
    let values = output_for(&flat, flat.dtype().real(), &[columns])?;
    if is_direct(&flat) {
        run(Spectral::SmallSvd, &[&flat], [&values])?;
    } else {
        let Bidiagonal { band, largest, .. } = Bidiagonal::new(flat)?;
        run(Spectral::DivideAndConquer { is_singular: true }, &[&band, &largest], [&values])?;
    }
    restacked(&values, a)
}

fn decompose(a: &Array, mode: SvdMode) -> Result<(Array, Array, Array)> {
    let (flat, is_wide) = upright(a)?;
    let wanted = flat.shape()[if mode == SvdMode::Full { 1 } else { 2 }];
    let (u, s, vh) = of_upright(flat, wanted)?;
    let (u, vh) = if is_wide { (transposed(&vh), transposed(&u)) } else { (u, vh) };
    Ok((restacked(&u, a)?, restacked(&s, a)?, restacked(&vh, a)?))
}

/// For a flat stack that is not wide, with this many left vectors.
fn of_upright(a: Array, wanted: usize) -> Result<(Array, Array, Array)> {
    let ([rows, columns], dtype) = (sides(&a)?, a.dtype());
    let identity = |a: &Array| {
        a.device().eye(rows, wanted, 0, dtype)?.broadcast_to(&[a.shape()[0], rows, wanted])?.copy_in(Order::C)
    };
    if a.size() == 0 {
        return Ok((identity(&a)?, output_for(&a, dtype.real(), &[columns])?, output_for(&a, dtype, &[columns; 2])?));
    }
    if is_small(rows, dtype, a.device()) {
        return of_small(&a, wanted);
    }
    if rows == columns {
        return of_square(a);
    }
    let factors = qr_packed(&a)?;
    drop(a);
    let (corner, s, vh) = of_upright(triangle_of(&factors)?, columns)?;
    let u = identity(&corner)?;
    block(&u, 0..columns, 0..columns).assign(corner)?;
    factors.apply(&u)?;
    Ok((u, s, vh))
}

/// QR makes the left vectors orthonormal in a null space too, and completes them.
fn of_small(a: &Array, wanted: usize) -> Result<(Array, Array, Array)> {
    let ([rows, columns], dtype) = (sides(a)?, a.dtype());
    let (s, vh) = (output_for(a, dtype.real(), &[columns])?, output_for(a, dtype, &[columns; 2])?);
    let images = output_for(a, dtype, &[rows, columns])?;
    run(Spectral::SmallSvd, &[a], [&s, &images, &vh])?;
    let factors = qr_packed(&images)?;
    drop(images);
    let is_reversed = less(as_column(&diagonal_of(&factors.packed).real()), 0)?;
    Ok((factors.form(wanted)?, s, r#where(is_reversed, negative(&vh)?, &vh)?))
}

fn of_square(a: Array) -> Result<(Array, Array, Array)> {
    let (side, dtype) = (a.shape()[1], a.dtype());
    let Bidiagonal { band, largest, left, right } = Bidiagonal::new(a)?;
    let output = |shape: &[usize]| output_for(&band, dtype.real(), shape);
    let (s, mut u, mut v) = (output(&[side])?, output(&[side; 2])?, output(&[side; 2])?);
    run(Spectral::DivideAndConquer { is_singular: true }, &[&band, &largest], [&s, &v, &u])?;
    u = with_dtype(&u, dtype)?;
    left.apply(&u)?;
    drop(left);
    v = with_dtype(&v, dtype)?;
    right.apply(&rows_of(&v, 1..side))?;
    Ok((u, s, transposed(&v)))
}

/// A square matrix as `left @ band @ right.T`.
struct Bidiagonal {
    band: Array,
    largest: Array,
    left: Reflectors,
    /// They leave the first row alone.
    right: Reflectors,
}

impl Bidiagonal {
    fn new(a: Array) -> Result<Self> {
        let (side, dtype) = (a.shape()[1], a.dtype());
        let largest = largest_part(a.real(), dtype.is_complex().then(|| a.imag()).transpose()?)?;
        let band = output_for(&a, dtype.real(), &[2, side])?;
        let reflectors = |count: usize| -> Result<_> {
            Ok((output_for(&a, dtype, &[padded_side(side); 2])?, output_for(&a, dtype, &[count])?))
        };
        let ((columns, left_taus), (rows, right_taus)) = (reflectors(side)?, reflectors(side - 1)?);
        run(Spectral::Bidiagonalise, &[&a, &largest], [&band, &columns, &left_taus, &rows, &right_taus])?;
        let left = Reflectors { packed: block(&transposed(&columns), 0..side, 0..side), tau: left_taus };
        let right = Reflectors { packed: block(&transposed(&rows), 1..side, 0..side - 1), tau: right_taus };
        Ok(Self { band, largest, left, right })
    }
}
