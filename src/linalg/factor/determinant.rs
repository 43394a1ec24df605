//! Determinants.

use super::lu::Lu;
use crate::array::Array;
use crate::array::functions::{abs, add, equal, log, negative, sign, r#where};
use crate::dtype::DType;
use crate::error::Result;
use crate::linalg::matrices::*;

/// The determinant of each matrix. It overflows or underflows only if the result does.
pub fn det(a: &Array) -> Result<Array> {
    // Adding zero turns -0 into 0.
    named("det", || add(signed_pivots(a)?.prod(-1)?, 0))
}

/// The sign of each determinant, and the logarithm of its size. A singular matrix gives 0 and minus infinity.
pub fn slogdet(a: &Array) -> Result<(Array, Array)> {
    named("slogdet", || {
        let pivots = signed_pivots(a)?;
        // Rounding takes a long product of complex signs off the unit circle.
        let phase = add(sign(sign(&pivots)?.prod(-1)?)?, 0)?;
        Ok((phase, log(abs(&pivots)?)?.sum(-1)?))
    })
}

/// The diagonal of U, negated wherever rows were swapped.
fn signed_pivots(a: &Array) -> Result<Array> {
    let side = square_side(a)?;
    let Lu { packed, pivots } = Lu::new(a, working_dtype(&[a])?)?;
    let (rows, diagonal) = (a.device().arange(0, side as i64, 1, DType::I32)?, diagonal_of(&packed));
    r#where(equal(first_column(&pivots), rows)?, &diagonal, negative(&diagonal)?)
}
