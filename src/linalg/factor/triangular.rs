//! Triangular solves.

use super::{binds, check, first_part, is_leaf};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{Layout, Order, Tuple};
use crate::linalg::matrices::*;
use crate::work::factor::{Diagonal, Factor, Flaw};

/// One half of a square matrix, with the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Triangle {
    /// The diagonal and what is below it.
    Lower,
    /// The diagonal and what is above it.
    Upper,
}

impl Triangle {
    /// Where it lies in the transpose.
    pub(crate) fn flipped(self) -> Self {
        if self == Self::Lower { Self::Upper } else { Self::Lower }
    }
}

/// Which system is solved: SciPy's `trans`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Transpose {
    /// `a x = b`.
    #[default]
    No,
    /// `aᵀ x = b`.
    Plain,
    /// `aᴴ x = b`.
    Conjugate,
}

impl Transpose {
    pub(super) fn of(self, a: &Array) -> Result<Array> {
        match self {
            Self::No => Ok(a.clone()),
            Self::Plain => Ok(transposed(a)),
            Self::Conjugate => adjoint(a),
        }
    }
}

/// How [`solve_triangular`] reads its matrix. A [`Triangle`] converts to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Triangular {
    triangle: Triangle,
    transpose: Transpose,
    unit_diagonal: bool,
}

impl From<Triangle> for Triangular {
    fn from(triangle: Triangle) -> Self {
        Self { triangle, transpose: Transpose::No, unit_diagonal: false }
    }
}

impl Triangular {
    /// Solves with the transpose or the adjoint of that triangle.
    #[must_use]
    pub fn transpose(self, transpose: Transpose) -> Self {
        Self { transpose, ..self }
    }

    /// Takes the diagonal for ones, without reading it.
    #[must_use]
    pub fn unit_diagonal(self, unit_diagonal: bool) -> Self {
        Self { unit_diagonal, ..self }
    }
}

/// Solves `a x = b`, reading only one triangle of `a`. `b` is one vector, or a stack of matrices.
///
/// A zero on the diagonal is a [`LinAlg`](crate::ErrorKind::LinAlg) error when the result is read.
pub fn solve_triangular(a: &Array, b: &Array, how: impl Into<Triangular>) -> Result<Array> {
    let Triangular { triangle, transpose, unit_diagonal } = how.into();
    named("solve_triangular", || {
        solve_with(a, b, |x| {
            let triangle = if transpose == Transpose::No { triangle } else { triangle.flipped() };
            let a = transpose.of(&with_dtype(a, x.dtype())?)?;
            substitute(&a, x, triangle, if unit_diagonal { Diagonal::Unit } else { Diagonal::Stored })?;
            if unit_diagonal { Ok(()) } else { check(Flaw::Singular, &a, x) }
        })
    })
}

/// Checks a system, and gives its right-hand sides as matrices over the stack of the solution, with that one's dtype.
pub(super) fn right_hand_sides(a: &Array, b: &Array) -> Result<(Array, DType)> {
    let (side, dtype) = (square_side(a)?, working_dtype(&[a, b])?);
    a.device().ensure_same(b.device())?;
    let columns = if b.ndim() == 1 { as_column(b) } else { b.clone() };
    ensure!(
        b.ndim() > 0 && sides(&columns)?[0] == side,
        Shape,
        "the right-hand side of shape {} must be one vector of length {side}, or matrices of {side} rows",
        Tuple(b.shape())
    );
    Ok((stacked(&columns, &common_stack(&[a, &columns])?)?, dtype))
}

/// The solution of a system, which `divide` makes in place from a copy of the right-hand sides.
pub(super) fn solve_with(a: &Array, b: &Array, divide: impl FnOnce(&Array) -> Result<()>) -> Result<Array> {
    let (columns, dtype) = right_hand_sides(a, b)?;
    let [rows, count] = sides(&columns)?;
    let padded = [rows, if rows > a.device().tuning().factor_whole { padded_length(count, a.device()) } else { count }];
    // Rows can be swapped only within a binding, so the columns of a huge matrix are each kept together.
    let in_rows = crate::kernel::factor::binds(&Layout::contiguous(&padded, Order::C), dtype, a.device());
    let x = padded_copy(&columns, dtype, if in_rows { Order::C } else { Order::F }, padded)?;
    divide(&x)?;
    let x = block(&x, 0..rows, 0..count);
    if b.ndim() == 1 { first_column(&x) } else { x }.as_contiguous(Order::C)
}

/// Divides `x` in place, from the left, by a triangle of `a`.
pub(super) fn substitute(a: &Array, x: &Array, triangle: Triangle, diagonal: Diagonal) -> Result<()> {
    let (side, step) = (sides(a)?[0], Factor::Substitute(diagonal));
    if x.size() == 0 {
        return Ok(());
    }
    if side == 1 || (is_leaf(&step, a) && binds(&block(x, 0..side, 0..1))) {
        return match triangle {
            Triangle::Lower => run(&step, &[a], &[x]),
            Triangle::Upper => run(&step, &[&a.flip([-2, -1])?], &[&x.flip(-2)?]),
        };
    }
    let (top, bottom) = (0..first_part(side), first_part(side)..side);
    let (first, second) = if triangle == Triangle::Lower { (top, bottom) } else { (bottom, top) };
    let (known, rest) = (rows_of(x, first.clone()), rows_of(x, second.clone()));
    substitute(&block(a, first.clone(), first.clone()), &known, triangle, diagonal)?;
    subtract_product(&rest, &block(a, second.clone(), first), &known)?;
    substitute(&block(a, second.clone(), second), &rest, triangle, diagonal)
}
