//! Condition numbers.

use super::singular_values;
use crate::array::Array;
use crate::array::functions::{divide, isfinite, isnan, logical_and, logical_not, multiply, r#where};
use crate::error::{Result, ensure};
use crate::layout::{Index, Tuple};
use crate::linalg::matrices::*;
use crate::linalg::{Transpose, lu_factor, lu_solve};

/// A matrix norm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NormOrder {
    /// The root of the sum of squares.
    Frobenius,
    /// The sum of the singular values.
    Nuclear,
    /// 1, 2, infinity or their negatives, as in [`Array::norm`].
    Number(f64),
}

impl From<f64> for NormOrder {
    fn from(order: f64) -> Self {
        Self::Number(order)
    }
}

impl NormOrder {
    fn of(self, a: &Array) -> Result<Array> {
        match self {
            Self::Frobenius => a.norm(None, [-2, -1]),
            Self::Nuclear => a.nuclear_norm([-2, -1]),
            Self::Number(order) => a.norm(order, [-2, -1]),
        }
    }
}

/// The norm of each matrix times that of its inverse, or infinity if it is singular.
///
/// The orders 2 and -2 are ratios of singular values, and take matrices that are not square too.
pub fn cond(a: &Array, order: impl Into<NormOrder>) -> Result<Array> {
    named("cond", || {
        ensure!(!sides(a)?.contains(&0), LinAlg, "it is not defined for the empty shape {}", Tuple(a.shape()));
        let ratio = match order.into() {
            NormOrder::Number(order) if order.abs() == 2.0 => {
                let values = singular_values(a)?;
                let at = |place: isize| values.slice([Index::Ellipsis, place.into()]);
                if order > 0.0 { divide(at(0)?, at(-1)?) } else { divide(at(-1)?, at(0)?) }
            }
            order => by_inverse(a, order),
        }?;
        let is_singular = logical_and(isnan(&ratio)?, logical_not(isnan(a)?.any([-2, -1])?)?)?;
        r#where(is_singular, f64::INFINITY, ratio)
    })
}

/// NaN for a singular matrix.
fn by_inverse(a: &Array, order: NormOrder) -> Result<Array> {
    let (side, (factors, pivots)) = (square_side(a)?, lu_factor(a)?);
    let inverse = lu_solve(&factors, &pivots, &a.device().eye(side, side, 0, factors.dtype())?, Transpose::No)?;
    let is_regular = isfinite(&inverse)?.all([-2, -1])?;
    // The nuclear norm refuses what is not finite.
    let inverse = r#where(as_column(&as_column(&is_regular)), inverse, 0)?;
    r#where(is_regular, multiply(order.of(a)?, order.of(&inverse)?)?, f64::NAN)
}
