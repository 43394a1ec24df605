//! General square systems.

use super::lu::Lu;
use super::triangular::{Transpose, right_hand_sides, solve_with};
use super::{binds, check};
use crate::array::Array;
use crate::error::{Result, ensure};
use crate::kernel::factor::solves_in_registers;
use crate::layout::{Tuple, normalize_axes};
use crate::linalg::matrices::*;
use crate::work::factor::{Factor, Flaw};

/// Solves `a x = b`, by LU with partial pivoting. `b` is one vector, or a stack of matrices.
///
/// A pivot that is exactly zero is a [`LinAlg`](crate::ErrorKind::LinAlg) error when the result is read.
pub fn solve(a: &Array, b: &Array) -> Result<Array> {
    named("solve", || divide(a, b))
}

pub(super) fn divide(a: &Array, b: &Array) -> Result<Array> {
    let (columns, dtype) = right_hand_sides(a, b)?;
    if solves_in_registers(a.layout(), sides(&columns)?[1], dtype, a.device()) {
        let (a, given) =
            (with_dtype(a, dtype)?, with_dtype(&if b.ndim() == 1 { as_column(b) } else { b.clone() }, dtype)?);
        let x = Array::unwritten(a.device(), dtype, columns.shape())?;
        if [&a, &given, &x].into_iter().all(binds) {
            run(&Factor::Solve, &[&a, &given], &[&x])?;
            return Ok(if b.ndim() == 1 { first_column(&x) } else { x });
        }
    }
    solve_with(a, b, |x| {
        let lu = Lu::new(a, dtype)?;
        lu.divide(x, Transpose::No)?;
        check(Flaw::Singular, &lu.packed, x)
    })
}

/// The inverse of each matrix. It fails as [`solve`] does.
pub fn inv(a: &Array) -> Result<Array> {
    named("inv", || invert(a))
}

pub(super) fn invert(a: &Array) -> Result<Array> {
    let side = square_side(a)?;
    divide(a, &a.device().eye(side, side, 0, working_dtype(&[a])?)?)
}

/// The `x` for which `tensordot(a, x, x.ndim())` is `b`. The axes of `a` that are listed are first moved to its end.
pub fn tensorsolve(a: &Array, b: &Array, axes: &[isize]) -> Result<Array> {
    named("tensorsolve", || {
        let moved = normalize_axes(axes, a.ndim())?;
        let order = (0..a.ndim()).filter(|axis| !moved.contains(axis)).chain(moved.iter().copied());
        let a = a.transpose(&order.map(|axis| axis as isize).collect::<Vec<_>>())?;
        let (equations, unknowns) = a.shape().split_at(b.ndim().min(a.ndim()));
        let side = square_size(equations, unknowns)?;
        ensure!(b.size() == side, Shape, "b has shape {}, not {}", Tuple(b.shape()), Tuple(equations));
        divide(&a.reshape(&[side, side])?, &b.reshape(&[side])?)?.reshape(unknowns)
    })
}

/// The inverse of `a` under `tensordot` over `count` axes. Its first `count` axes come last in the result.
pub fn tensorinv(a: &Array, count: usize) -> Result<Array> {
    named("tensorinv", || {
        ensure!(count > 0, Value, "the number of axes to sum over must be positive");
        let (first, last) = a.shape().split_at(count.min(a.ndim()));
        let side = square_size(first, last)?;
        invert(&a.reshape(&[side, side])?)?.reshape(&[last, first].concat())
    })
}

fn square_size(rows: &[usize], columns: &[usize]) -> Result<usize> {
    let side = rows.iter().product();
    let is_square = side == columns.iter().product::<usize>();
    ensure!(is_square, LinAlg, "axes {} and {} must hold equally many elements", Tuple(rows), Tuple(columns));
    Ok(side)
}
