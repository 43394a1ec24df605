//! QR factorisation by Householder reflectors.

use super::reflectors::Reflectors;
use super::{first_part, is_leaf};
use crate::array::Array;
use crate::array::functions::{
    abs, copysign, divide, equal, logical_and, maximum, multiply, negative, sqrt, square, subtract, r#where,
};
use crate::error::Result;
use crate::layout::{Axes, Order};
use crate::linalg::matrices::*;
use crate::work::factor::Factor;

/// The shapes of the factors of an `m` by `n` matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum QrMode {
    /// `q` has `min(m, n)` columns, and `r` as many rows.
    #[default]
    Reduced,
    /// `q` is square, and `r` has the shape of the matrix.
    Complete,
}

/// `a = q r`, where `q` has orthonormal columns and `r` is upper triangular. The signs are LAPACK's.
pub fn qr(a: &Array, mode: QrMode) -> Result<(Array, Array)> {
    named("qr", || {
        let [rows, columns] = sides(a)?;
        let inner = if mode == QrMode::Complete { rows } else { rows.min(columns) };
        let reflectors = qr_packed(a)?;
        Ok((reflectors.form(inner)?, rows_of(&reflectors.packed, 0..inner).triu(0)?))
    })
}

/// The reduced `r` of [`qr`] alone, which takes half the time: NumPy's mode `"r"`.
pub fn qr_r(a: &Array) -> Result<Array> {
    named("qr", || {
        let [rows, columns] = sides(a)?;
        rows_of(&qr_packed(a)?.packed, 0..rows.min(columns)).triu(0)
    })
}

/// The transpose of `r` and the reflectors, as LAPACK packs them, and their factors tau: NumPy's mode `"raw"`.
pub fn qr_raw(a: &Array) -> Result<(Array, Array)> {
    named("qr", || {
        let Reflectors { packed, tau } = qr_packed(a)?;
        Ok((transposed(&compacted(packed, Order::F)?), tau.as_contiguous(Order::C)?))
    })
}

/// `R` is the upper triangle of the packed matrix.
pub(crate) fn qr_packed(a: &Array) -> Result<Reflectors> {
    let ([rows, columns], dtype) = (sides(a)?, working_dtype(&[a])?);
    // Rows of zeros change no reflector, and those that they add are the identity.
    let height = padded_length(rows, a.device());
    let packed = padded_copy(a, dtype, Order::F, [height, columns])?;
    let tau = Array::unwritten(a.device(), dtype, &[stack_shape(a), &[height.min(columns), 1]].concat())?;
    factor(packed.clone(), tau.clone())?;
    Ok(Reflectors { packed: rows_of(&packed, 0..rows), tau: first_column(&rows_of(&tau, 0..rows.min(columns))) })
}

fn factor(mut a: Array, mut tau: Array) -> Result<()> {
    while a.size() > 0 {
        let [rows, columns] = sides(&a)?;
        if is_leaf(&Factor::Householder, &a) {
            return run(&Factor::Householder, &[], &[&a, &tau]);
        }
        if columns == 1 {
            return reflect_long_column(&a, &tau);
        }
        let width = first_part(columns).min(a.device().tuning().reflector_block).min(rows);
        let (panel, panel_tau) = (block(&a, 0..rows, 0..width), rows_of(&tau, 0..width));
        factor(panel.clone(), panel_tau.clone())?;
        let reflectors = Reflectors { packed: panel, tau: first_column(&panel_tau) };
        reflectors.apply_block(&block(&a, 0..rows, width..columns), true)?;
        (a, tau) = (block(&a, width..rows, width..columns), rows_of(&tau, width..rows.min(columns)));
    }
    Ok(())
}

/// A column that is too long for one workgroup takes reductions over the whole device.
fn reflect_long_column(column: &Array, tau: &Array) -> Result<()> {
    let (head, tail) = (rows_of(column, 0..1), rows_of(column, 1..sides(column)?[0]));
    let down = || Axes::from(-2).keepdims(true);
    let tail_peak = if tail.size() == 0 { abs(&head)?.zeros_like(None)? } else { abs(&tail)?.max(down())? };
    let is_done = logical_and(equal(&tail_peak, 0)?, equal(head.imag()?, 0)?)?;
    // Divided by its largest element, the column's squares neither overflow nor vanish.
    let peak = r#where(&is_done, 1, maximum(tail_peak, abs(&head)?)?)?;
    let norm = sqrt(square(divide(abs(column)?, peak.eval()?)?)?.sum(down())?)?;
    let beta = negative(copysign(norm, head.real())?)?;
    let gap = r#where(&is_done, 1, subtract(divide(&head, &peak)?, &beta)?)?;
    tau.assign(r#where(&is_done, 0, divide(negative(gap.eval()?)?, &beta)?)?)?;
    head.assign(r#where(&is_done, &head, multiply(beta, &peak)?)?)?;
    tail.assign(divide(divide(&tail, peak)?, gap)?)
}
