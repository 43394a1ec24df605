//! Comparisons of whole arrays, and to a tolerance.

use super::common::named;
use crate::array::{Array, Input, Operand, compose};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::Expr;

/// How near `a` must be to `b`: within `atol + rtol * |b|`. The default is NumPy's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tolerance {
    /// The part that grows with `b`: 1e-5 by default.
    pub rtol: f64,
    /// The fixed part: 1e-8 by default.
    pub atol: f64,
    /// Whether NaN is close to NaN: false by default.
    pub equal_nan: bool,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { rtol: 1e-5, atol: 1e-8, equal_nan: false }
    }
}

fn equal(a: &Expr, b: &Expr, equal_nan: bool) -> Expr {
    if equal_nan { a.equal(b).logical_or(a.isnan().logical_and(b.isnan())) } else { a.equal(b) }
}

fn closeness(a: Operand, b: Operand, Tolerance { rtol, atol, equal_nan }: Tolerance) -> Result<Array> {
    let b = match b {
        Operand::Array(b) if !b.dtype().is_inexact() => b.astype(DType::F64)?.into(),
        Operand::Scalar(b) if !b.default_dtype().is_inexact() => b.to_complex().re.into(),
        b => b,
    };
    let inputs = [a.into(), b.into(), rtol.into(), atol.into()];
    compose(&Input::device(&inputs)?, inputs, None, |[a, b, rtol, atol]| {
        let is_near = (&a - &b).abs().less_equal(atol + rtol * b.abs());
        is_near.logical_and(b.isfinite()).logical_or(equal(&a, &b, equal_nan))
    })
}

/// Whether each element of `a` is near that of `b`. An infinity is near only itself.
pub fn isclose(a: impl Into<Operand>, b: impl Into<Operand>, tolerance: Tolerance) -> Result<Array> {
    named("isclose", || closeness(a.into(), b.into(), tolerance))
}

/// Whether [`isclose`] holds everywhere, as a bool array of rank 0, so that nothing waits for the device.
pub fn allclose(a: impl Into<Operand>, b: impl Into<Operand>, tolerance: Tolerance) -> Result<Array> {
    named("allclose", || closeness(a.into(), b.into(), tolerance)?.all(..))
}

/// Whether both have the same shape and elements, as a bool array of rank 0.
pub fn array_equal(a: &Array, b: &Array, equal_nan: bool) -> Result<Array> {
    named("array_equal", || {
        if a.shape() != b.shape() {
            return a.device().fill(&[], false.into(), DType::Bool);
        }
        compose(a.device(), [a.into(), b.into()], None, |[a, b]| equal(&a, &b, equal_nan))?.all(..)
    })
}

/// Whether both broadcast to one shape and then have the same elements, as a bool array of rank 0.
pub fn array_equiv(a: &Array, b: &Array) -> Result<Array> {
    match super::broadcast_arrays(&[a, b]) {
        Ok(both) => array_equal(&both[0], &both[1], false),
        Err(_) => array_equal(a, b, false),
    }
}
