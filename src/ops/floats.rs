//! Elementwise functions that are formulas of the operations, and so fuse as those do.

use std::f64::consts::{LOG2_E, PI};

use super::common::{named, with_dtype};
use super::statistics::{accumulator_for, inexact};
use crate::array::functions::{abs, less};
use crate::array::{Array, Input, Operand, compose};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::{Expr, result_type};

/// NumPy's `result_type`.
pub(super) fn common_dtype(operands: &[Operand]) -> DType {
    let (mut strong, mut weak) = (Vec::new(), Vec::new());
    for operand in operands {
        match operand {
            Operand::Array(array) => strong.push(array.dtype()),
            Operand::Scalar(number) => weak.push(*number),
        }
    }
    result_type(&strong, &weak)
}

/// The dtype that a function of real floats gives. Each array of integers finds the smallest float that holds it.
pub(super) fn float_dtype(operands: &[Operand]) -> Result<DType> {
    let common = common_dtype(operands);
    ensure!(!common.is_complex(), DType, "not defined for {common}");
    Ok(match operands {
        [Operand::Array(a), Operand::Array(b)] => a.dtype().promote(DType::F16).promote(b.dtype()),
        _ => common.promote(DType::F16),
    })
}

/// A formula of operands that are first cast to `dtype`.
fn compose_as<const N: usize>(
    operands: [Operand; N],
    dtype: DType,
    write: impl FnOnce([Expr; N]) -> Expr,
) -> Result<Array> {
    let inputs = operands.map(Input::from);
    compose(&Input::device(&inputs)?, inputs, None, |values| write(values.map(|value| value.astype(dtype))))
}

/// 0 where `x` is negative, 1 where it is positive, and `at_zero` where it is zero.
pub fn heaviside(x: impl Into<Operand>, at_zero: impl Into<Operand>) -> Result<Array> {
    let operands = [x.into(), at_zero.into()];
    named("heaviside", || {
        let dtype = float_dtype(&operands)?;
        compose_as(operands, dtype, |[x, at_zero]| x.equal(0).r#where(at_zero, x.sign().maximum(0)))
    })
}

/// `a` to the power `b`, in float64 or complex128 whatever their dtypes.
pub fn float_power(a: impl Into<Operand>, b: impl Into<Operand>) -> Result<Array> {
    let operands = [a.into(), b.into()];
    let dtype = common_dtype(&operands).promote(DType::F64);
    named("float_power", || compose_as(operands, dtype, |[a, b]| a.pow(b)))
}

/// `log2(exp2(a) + exp2(b))`, without overflow.
pub fn logaddexp2(a: impl Into<Operand>, b: impl Into<Operand>) -> Result<Array> {
    let operands = [a.into(), b.into()];
    named("logaddexp2", || {
        let dtype = float_dtype(&operands)?;
        compose_as(operands, accumulator_for(dtype), |[a, b]| {
            // Equal infinities have no difference.
            let excess = a.equal(&b).r#where(1, (-(&a - &b).abs()).exp2().log1p() * LOG2_E);
            (a.maximum(b) + excess).astype(dtype)
        })
    })
}

/// What [`Array::nan_to_num`] puts in the place of each value that is not finite.
#[derive(Clone, Debug, Default)]
pub struct Replacements {
    /// By default zero.
    pub nan: Option<Operand>,
    /// By default the greatest finite number.
    pub positive_infinity: Option<Operand>,
    /// By default the least finite number.
    pub negative_infinity: Option<Operand>,
}

impl Array {
    pub(super) fn as_float(&self) -> Result<Array> {
        with_dtype(self.clone(), float_dtype(&[self.into()])?)
    }

    pub(super) fn formula(&self, write: impl FnOnce(Expr) -> Expr) -> Result<Array> {
        compose(self.device(), [self.into()], None, |[x]| write(x))
    }

    /// The fractional and the whole part, both with the sign of the element.
    pub fn modf(&self) -> Result<(Array, Array)> {
        named("modf", || {
            let x = self.as_float()?;
            // A subtraction may take a subnormal number for zero.
            let fraction = |x: Expr| x.abs().less(1).r#where(&x, x.isinf().r#where(0, &x - x.trunc())).copysign(&x);
            Ok((x.formula(fraction)?, x.formula(|x| x.trunc())?))
        })
    }

    /// `sin(πx) / (πx)`, and 1 at zero.
    pub fn sinc(&self) -> Result<Array> {
        let dtype = inexact(self.dtype());
        named("sinc", || {
            self.formula(|x| {
                let angle = x.astype(accumulator_for(dtype)) * PI;
                angle.equal(0).r#where(1, angle.sin() / &angle).astype(dtype)
            })
        })
    }

    /// Whether each real element is positive infinity.
    pub fn isposinf(&self) -> Result<Array> {
        named("isposinf", || self.as_float()?.formula(|x| x.equal(f64::INFINITY)))
    }

    /// Whether each real element is negative infinity.
    pub fn isneginf(&self) -> Result<Array> {
        named("isneginf", || self.as_float()?.formula(|x| x.equal(f64::NEG_INFINITY)))
    }

    /// Whether each element's imaginary part is zero.
    pub fn isreal(&self) -> Result<Array> {
        named("isreal", || self.formula(|x| x.imag().logical_not()))
    }

    /// Whether each element's imaginary part is not zero.
    pub fn iscomplex(&self) -> Result<Array> {
        named("iscomplex", || self.formula(|x| x.imag().astype(DType::Bool)))
    }

    /// A copy with numbers for NaN and the infinities, in each part of a complex element.
    pub fn nan_to_num(&self, replacements: &Replacements) -> Result<Array> {
        named("nan_to_num", || {
            let (dtype, real) = (self.dtype(), self.dtype().real());
            if !dtype.is_inexact() {
                return self.copy();
            }
            let input = |given: &Option<Operand>, default: f64| -> Result<Input> {
                let operand = given.clone().unwrap_or(default.into());
                let is_complex = common_dtype(std::slice::from_ref(&operand)).is_complex();
                ensure!(!is_complex, DType, "a replacement must be real");
                Ok(if let Operand::Array(array) = operand {
                    array.as_value_for(self.shape())?.into()
                } else {
                    operand.into()
                })
            };
            let (Replacements { nan, positive_infinity, negative_infinity }, most) = (replacements, real.finfo()?.max);
            let inputs =
                [self.into(), input(nan, 0.0)?, input(positive_infinity, most)?, input(negative_infinity, -most)?];
            compose(self.device(), inputs, None, |[x, nan, high, low]| {
                let [nan, high, low] = [nan, high, low].map(|replacement| replacement.astype(real));
                x.by_parts(dtype, |part| {
                    part.isnan().r#where(&nan, part.isinf().r#where(part.signbit().r#where(&low, &high), &part))
                })
            })
        })
    }

    /// A view of the real parts if every imaginary part is smaller than `tolerance`, and otherwise the array itself.
    /// A tolerance above 1 counts the dtype's epsilon. It waits, since the dtype depends on the data.
    pub fn real_if_close(&self, tolerance: f64) -> Result<Array> {
        block_on(self.real_if_close_async(tolerance))
    }

    /// [`real_if_close`](Self::real_if_close), without blocking.
    pub async fn real_if_close_async(&self, tolerance: f64) -> Result<Array> {
        if !self.dtype().is_complex() {
            return Ok(self.clone());
        }
        let bound = if tolerance > 1.0 { tolerance * self.dtype().real().finfo()?.eps } else { tolerance };
        let is_close = less(abs(self.imag()?)?, bound)?.all(..)?.read::<bool>()?.await?[0];
        Ok(if is_close { self.real() } else { self.clone() })
    }
}
