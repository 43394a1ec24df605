//! Comparisons of whole arrays, and to a tolerance.

use super::common::{named, op};
use crate::array::{Array, Input, Operand, elementwise};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, NodeId, Value};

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

fn equal(formula: &mut Formula, a: Value, b: Value, equal_nan: bool) -> Result<NodeId> {
    let same = op!(formula, Equal, a, b);
    if !equal_nan {
        return Ok(same);
    }
    Ok(op!(formula, LogicalOr, same, op!(formula, LogicalAnd, op!(formula, IsNan, a), op!(formula, IsNan, b))))
}

fn closeness(mut inputs: [Input; 2], Tolerance { rtol, atol, equal_nan }: Tolerance) -> Result<Array> {
    elementwise(&Input::device(&inputs)?, &mut inputs, None, &|formula, values| {
        let weak = |value: f64| Value::Scalar(value.into());
        let b = match values[1] {
            Value::Node(b) if !formula.dtype(b).is_inexact() => formula.convert(b, DType::F64)?.into(),
            Value::Scalar(b) if !b.default_dtype().is_inexact() => weak(b.to_complex().re),
            b => b,
        };
        let allowed = match b {
            Value::Scalar(b) => weak(atol + rtol * b.to_complex().norm()),
            _ => op!(formula, Add, weak(atol), op!(formula, Multiply, weak(rtol), op!(formula, Abs, b))).into(),
        };
        let is_near = op!(formula, LessEqual, op!(formula, Abs, op!(formula, Subtract, values[0], b)), allowed);
        let is_near = op!(formula, LogicalAnd, is_near, op!(formula, IsFinite, b));
        Ok(op!(formula, LogicalOr, is_near, equal(formula, values[0], b, equal_nan)?))
    })
}

/// Whether each element of `a` is near that of `b`. An infinity is near only itself.
pub fn isclose(a: impl Into<Operand>, b: impl Into<Operand>, tolerance: Tolerance) -> Result<Array> {
    named("isclose", || closeness([Input::from(a), Input::from(b)], tolerance))
}

/// Whether [`isclose`] holds everywhere, as a bool array of rank 0, so that nothing waits for the device.
pub fn allclose(a: impl Into<Operand>, b: impl Into<Operand>, tolerance: Tolerance) -> Result<Array> {
    named("allclose", || closeness([Input::from(a), Input::from(b)], tolerance)?.all(..))
}

/// Whether both have the same shape and elements, as a bool array of rank 0.
pub fn array_equal(a: &Array, b: &Array, equal_nan: bool) -> Result<Array> {
    named("array_equal", || {
        if a.shape() != b.shape() {
            return a.device().fill(&[], false.into(), DType::Bool);
        }
        let compare = |formula: &mut Formula, values: &[Value]| equal(formula, values[0], values[1], equal_nan);
        elementwise(a.device(), &mut [a.into(), b.into()], None, &compare)?.all(..)
    })
}
