//! Polynomials as vectors of coefficients, with the highest power first.

use super::common::{named, narrow, positions_along, with_dtype};
use super::statistics::inexact;
use super::{Overlap, PadMode, concat, convolve};
use crate::array::functions::{abs, add, divide, less_equal, logical_not, multiply, subtract};
use crate::array::{Array, compose};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{Order, Tuple, checked_size};

/// Leading coefficients of a remainder that are no larger are dropped, as in NumPy.
const NEGLIGIBLE: f64 = 1e-8;

/// The coefficients as a vector. One number is a constant.
pub(crate) fn coefficients(p: &Array) -> Result<Array> {
    ensure!(p.ndim() <= 1, Shape, "coefficients must be a vector, not of shape {}", Tuple(p.shape()));
    p.at_least(1)
}

/// The coefficients from the first where `matters` is not zero, or else the last.
async fn trimmed(p: &Array, matters: &Array) -> Result<Array> {
    let places = matters.flatnonzero_async().await?;
    let first = match places.size() {
        0 => p.size() - 1,
        _ => narrow(&places, 0, 0, 1).read::<i64>()?.await?[0] as usize,
    };
    Ok(narrow(p, 0, first, p.size() - first))
}

/// The powers from `count` down to 1.
fn powers(p: &Array, count: usize) -> Result<Array> {
    p.device().arange(count, 0, -1, DType::I64)
}

/// The polynomial `p` at each `x`, by Horner's rule. Further axes of `p` broadcast with `x`.
///
/// ```
/// let gpu = ndgpu::default_device()?;
/// let y = ndgpu::polyval(&gpu.array(&[3, 0, 1], &[3])?, &gpu.array(&[1, 5], &[2])?)?;
/// assert_eq!(y.to_vec::<i32>()?, [4, 76]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn polyval(p: &Array, x: &Array) -> Result<Array> {
    named("polyval", || {
        ensure!(p.ndim() > 0, Type, "the coefficients must have an axis");
        p.unstack(0)?.iter().try_fold(x.zeros_like(None)?, |sum, coefficient| add(multiply(sum, x)?, coefficient))
    })
}

/// Both, with zeros in front of the shorter.
fn aligned(a: &Array, b: &Array) -> Result<(Array, Array)> {
    let (a, b) = (coefficients(a)?, coefficients(b)?);
    let padded = |p: &Array| p.pad(&[(a.size().max(b.size()) - p.size(), 0)], PadMode::Constant(0.into()));
    Ok((padded(&a)?, padded(&b)?))
}

/// The sum of two polynomials.
pub fn polyadd(a: &Array, b: &Array) -> Result<Array> {
    named("polyadd", || aligned(a, b).and_then(|(a, b)| add(a, b)))
}

/// The difference of two polynomials.
pub fn polysub(a: &Array, b: &Array) -> Result<Array> {
    named("polysub", || aligned(a, b).and_then(|(a, b)| subtract(a, b)))
}

/// The product of two polynomials. It waits, to drop their leading zeros; [`convolve`] does neither.
pub fn polymul(a: &Array, b: &Array) -> Result<Array> {
    block_on(polymul_async(a, b))
}

/// [`polymul`], without blocking.
pub async fn polymul_async(a: &Array, b: &Array) -> Result<Array> {
    let mut factors = Vec::new();
    for p in [a, b] {
        let p = named("polymul", || coefficients(p))?;
        factors.push(if p.size() == 0 { p.device().zeros(&[1], p.dtype())? } else { trimmed(&p, &p).await? });
    }
    convolve(&factors[0], &factors[1], Overlap::Full)
}

/// The quotient and the remainder of two polynomials. It waits, to drop the remainder's leading zeros.
pub fn polydiv(u: &Array, v: &Array) -> Result<(Array, Array)> {
    block_on(polydiv_async(u, v))
}

/// [`polydiv`], without blocking.
pub async fn polydiv_async(u: &Array, v: &Array) -> Result<(Array, Array)> {
    let (quotient, rest) = named("polydiv", || {
        let (u, v) = (coefficients(u)?, coefficients(v)?);
        ensure!(u.size() > 0 && v.size() > 0, Index, "a polynomial has no coefficients");
        let (dtype, steps) = (inexact(u.dtype()).promote(inexact(v.dtype())), (u.size() + 1).saturating_sub(v.size()));
        let (quotient, rest, v) = (u.device().zeros(&[steps.max(1)], dtype)?, u.astype(dtype)?, with_dtype(v, dtype)?);
        let scale = divide(1, narrow(&v, 0, 0, 1))?;
        for step in 0..steps {
            let (term, part) = (narrow(&quotient, 0, step, 1), narrow(&rest, 0, step, v.size()));
            term.assign(multiply(&scale, narrow(&part, 0, 0, 1))?)?;
            part.assign(subtract(&part, multiply(term, &v)?)?)?;
        }
        Ok((quotient, rest))
    })?;
    let matters = logical_not(less_equal(abs(&rest)?, NEGLIGIBLE)?)?;
    Ok((quotient, trimmed(&rest, &matters).await?))
}

/// The derivative of this order.
pub fn polyder(p: &Array, order: usize) -> Result<Array> {
    named("polyder", || {
        let mut p = coefficients(p)?;
        for _ in 0..order.min(p.size().max(1)) {
            let count = p.size().saturating_sub(1);
            p = multiply(narrow(&p, 0, 0, count), powers(&p, count)?)?;
        }
        Ok(p)
    })
}

/// The antiderivative of this order. `constants` has one for each integration in turn, or one for all.
pub fn polyint(p: &Array, order: usize, constants: Option<&Array>) -> Result<Array> {
    named("polyint", || {
        let mut p = coefficients(p)?;
        let constants = constants.map_or_else(|| p.device().zeros(&[1], DType::F64), coefficients)?;
        let given = constants.size();
        ensure!(given == 1 || given >= order, Value, "there are {given} constants for {order} integrations");
        let constants = if given == 1 && order > 1 {
            with_dtype(constants.clone(), constants.dtype().promote(DType::F64))?
        } else {
            constants
        };
        for step in 0..order {
            p = concat(&[&divide(&p, powers(&p, p.size())?)?, &narrow(&constants, 0, step % given, 1)], 0)?;
        }
        Ok(p)
    })
}

impl Array {
    /// The Vandermonde matrix: a row of powers for each element of a vector. They end at 0, or if `increasing` start there.
    pub fn vander(&self, columns: impl Into<Option<usize>>, increasing: bool) -> Result<Array> {
        named("vander", || {
            ensure!(self.ndim() == 1, Shape, "shape {} is not that of a vector", Tuple(self.shape()));
            let columns = columns.into().unwrap_or(self.size());
            checked_size(&[self.size(), columns])?;
            let (dtype, highest) = (self.dtype().promote(DType::I64), columns.saturating_sub(1));
            let inputs = [self.with_new_axes(&[1])?.into(), positions_along(&[columns], &[0]), highest.into()];
            compose(self.device(), inputs, Some(Order::C), |[x, column, last]| {
                // A product of repeated squares is far cheaper than `pow`.
                let power = if increasing { column } else { last - column };
                let mut square = x.astype(dtype);
                let mut product = (&power & 1).r#where(&square, 1);
                for bit in 1..=highest.max(1).ilog2() {
                    square = square.square();
                    product = (&power & (1_i64 << bit)).r#where(&product * &square, &product);
                }
                product
            })
        })
    }
}
