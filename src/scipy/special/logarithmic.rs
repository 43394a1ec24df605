//! Logistic functions, entropies, and sums of exponentials.

use std::f64::consts::LN_2;

use super::formula;
use crate::array::functions::{exp, subtract};
use crate::array::{Array, Input, Operand, compose};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::layout::{Axes, broadcast_shapes};
use crate::ops::common::named;

/// The logistic function, `1 / (1 + exp(-x))`.
pub fn expit(x: impl Into<Operand>) -> Result<Array> {
    formula("expit", [x.into()], |[x]| {
        let small = (-x.abs()).exp();
        x.less(0).r#where(&small, 1) / (small + 1)
    })
}

/// The inverse of [`expit`], `log(x / (1 - x))`.
pub fn logit(x: impl Into<Operand>) -> Result<Array> {
    formula("logit", [x.into()], |[x]| {
        let (nearer, lead) = (x.minimum(1 - &x), &x * 2 - 1);
        // The reciprocal of a subnormal number would overflow.
        let is_tiny = nearer.less(2f64.powi(-120));
        let size = (is_tiny.r#where(2f64.powi(-60), lead.abs()) / nearer.abs()).log1p();
        nearer.less(0).r#where(f64::NAN, is_tiny.r#where(&size + 60.0 * LN_2, &size).copysign(lead))
    })
}

/// `log(expit(x))`, accurate in both tails.
pub fn log_expit(x: impl Into<Operand>) -> Result<Array> {
    formula("log_expit", [x.into()], |[x]| {
        let loss = (-x.abs()).exp().log1p();
        x.less(0).r#where(&x - &loss, -loss)
    })
}

/// `x log(y)`, or 0 where `x` is.
pub fn xlogy(x: impl Into<Operand>, y: impl Into<Operand>) -> Result<Array> {
    formula("xlogy", [x.into(), y.into()], |[x, y]| (x.equal(0) & !y.isnan()).r#where(0, &x * y.log()))
}

/// `x log1p(y)`, or 0 where `x` is.
pub fn xlog1py(x: impl Into<Operand>, y: impl Into<Operand>) -> Result<Array> {
    formula("xlog1py", [x.into(), y.into()], |[x, y]| (x.equal(0) & !y.isnan()).r#where(0, &x * y.log1p()))
}

/// A term of an entropy: `-x log(x)`, 0 at 0, and minus infinity below.
pub fn entr(x: impl Into<Operand>) -> Result<Array> {
    formula("entr", [x.into()], |[x]| x.less(0).r#where(f64::NEG_INFINITY, x.equal(0).r#where(0, -&x * x.log())))
}

/// A term of a relative entropy: `x log(x / y)`, 0 where only `x` is 0 or both are, and otherwise infinity.
pub fn rel_entr(x: impl Into<Operand>, y: impl Into<Operand>) -> Result<Array> {
    formula("rel_entr", [x.into(), y.into()], |[x, y]| {
        let gap = &x - &y;
        let excess = gap.abs() / x.minimum(&y);
        let logarithm = excess.isfinite().r#where(excess.log1p().copysign(gap), x.log() - y.log());
        let is_outside = (x.less(0) | y.less_equal(0)) & !x.isnan() & !y.isnan();
        (x.equal(0) & y.greater_equal(0)).r#where(0, is_outside.r#where(f64::INFINITY, &x * logarithm))
    })
}

/// The dtype of a sum of exponentials, and the one that it is computed in.
fn sum_dtypes(dtype: DType) -> Result<(DType, DType)> {
    ensure!(!dtype.is_complex(), DType, "not defined for {dtype}");
    let result = if dtype.is_float() { dtype } else { DType::F64 };
    Ok((result, result.promote(DType::F32)))
}

fn of<const N: usize>(arrays: [&Array; N], write: impl FnOnce([Expr; N]) -> Expr) -> Result<Array> {
    compose(arrays[0].device(), arrays.map(Input::from), None, write)
}

/// The greatest along some axes, which stay with length 1. That of none is minus infinity.
fn greatest(x: &Array, kept: &Axes) -> Result<Array> {
    if x.size() == 0 { x.sum(kept.clone())?.full_like(f64::NEG_INFINITY, None) } else { x.max(kept.clone()) }
}

/// `log(sum(weights * exp(x)))` along some axes, without overflow. It is NaN where the sum is negative.
pub fn logsumexp(x: &Array, axes: impl Into<Axes>, weights: Option<&Array>) -> Result<Array> {
    let (logarithm, sign) = signed_logsumexp(x, axes, weights)?;
    if weights.is_none() {
        Ok(logarithm)
    } else {
        of([&logarithm, &sign], |[it, sign]| sign.less(0).r#where(f64::NAN, it))
    }
}

/// The logarithm of the size of `sum(weights * exp(x))`, and its sign.
pub fn signed_logsumexp(x: &Array, axes: impl Into<Axes>, weights: Option<&Array>) -> Result<(Array, Array)> {
    let axes = axes.into();
    named("logsumexp", || {
        let (dtype, working) = sum_dtypes(weights.map_or(x.dtype(), |weights| x.dtype().promote(weights.dtype())))?;
        let (x, weights) = match weights {
            None => (x.at_least(1)?, x.device().ones(&[], working)?),
            Some(weights) => {
                let shape = broadcast_shapes(&[x.shape(), weights.shape(), &[1]])?;
                let counted = |[x, weight]: [Expr; 2]| weight.equal(0).r#where(f64::NEG_INFINITY, x.astype(working));
                (of([&x.broadcast_to(&shape)?, weights], counted)?, weights.astype(working)?)
            }
        };
        let (x, kept) = (x.astype(working)?, axes.clone().keepdims(true));
        let most = greatest(&x, &kept)?;
        // The greatest terms are summed apart, so that a result near their logarithm keeps its last bits.
        let operands = [&x, &most, &weights];
        let leading = of(operands, |[x, most, weight]| x.equal(most).r#where(weight, 0))?.sum(axes.clone())?;
        let rest =
            of(operands, |[x, most, weight]| x.equal(&most).r#where(0, (&x - &most).exp() * weight))?.sum(axes)?;
        let operands = [&leading, &rest, &most.reshape(leading.shape())?];
        let logarithm = of(operands, |[leading, rest, most]| {
            let is_slight = rest.abs().less(leading.abs());
            let size = is_slight.r#where(&leading, &leading + &rest).abs().log();
            (is_slight.r#where(&rest / &leading, 0).log1p() + size + most).astype(dtype)
        })?;
        let sign = |[leading, rest, most]: [Expr; 3]| most.equal(f64::NEG_INFINITY).r#where(0, (leading + rest).sign());
        Ok((logarithm, of(operands, |values| sign(values).astype(dtype))?))
    })
}

/// `exp(x)` over its sum along some axes, without overflow.
pub fn softmax(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    let kept = axes.into().keepdims(true);
    named("softmax", || {
        let (dtype, working) = sum_dtypes(x.dtype())?;
        let x = x.astype(working)?;
        let most = greatest(&x, &kept)?;
        // Computing the terms twice is quicker than storing them.
        let total = exp(subtract(&x, &most)?)?.sum(kept)?;
        of([&x, &most, &total], |[x, most, total]| ((x - most).exp() / total).astype(dtype))
    })
}

/// `log(softmax(x))`, without underflow.
pub fn log_softmax(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    let kept = axes.into().keepdims(true);
    named("log_softmax", || {
        let (dtype, working) = sum_dtypes(x.dtype())?;
        let x = x.astype(working)?;
        let shifted = of([&x, &greatest(&x, &kept)?], |[x, most]| x - most.isfinite().r#where(&most, 0))?;
        let logarithm = crate::log(exp(&shifted)?.sum(kept)?)?;
        subtract(&shifted, logarithm)?.astype(dtype)
    })
}
