//! NumPy's `emath`: functions that turn complex where a real argument lies outside their real domain.
//!
//! The dtype of the result depends on the data, so each waits for the device.

use crate::array::Array;
use crate::array::functions::{divide, greater, less, log, logical_or, multiply, pow};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::Op;

async fn holds_anywhere(condition: Array) -> Result<bool> {
    Ok(condition.any(..)?.read::<bool>()?.await?[0])
}

/// `x`, as complex numbers if any of it lies outside the real domain of `op`.
async fn widened(op: Op, x: &Array) -> Result<Array> {
    let outside = match op {
        _ if x.dtype().is_complex() => return Ok(x.clone()),
        Op::Asin | Op::Acos | Op::Atanh => logical_or(less(x, -1)?, greater(x, 1)?)?,
        _ => less(x, 0)?,
    };
    if !holds_anywhere(outside).await? {
        return Ok(x.clone());
    }
    // NumPy gives double precision for float16.
    x.astype(if x.dtype() == DType::F16 { DType::C128 } else { x.dtype().promote(DType::C64) })
}

/// `op` of `x`. It is one of `Sqrt`, `Log`, `Log2`, `Log10`, `Asin`, `Acos` and `Atanh`.
///
/// ```
/// # use ndgpu::{Complex64, Op, emath};
/// let x = ndgpu::default_device()?.array(&[-4.0], &[])?;
/// assert_eq!(emath::apply(Op::Sqrt, &x)?.item::<Complex64>()?, Complex64::new(0.0, 2.0));
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn apply(op: Op, x: &Array) -> Result<Array> {
    block_on(apply_async(op, x))
}

/// [`apply`], without blocking.
pub async fn apply_async(op: Op, x: &Array) -> Result<Array> {
    let is_known = matches!(op, Op::Sqrt | Op::Log | Op::Log2 | Op::Log10 | Op::Asin | Op::Acos | Op::Atanh);
    ensure!(is_known, Value, "emath has no {op}");
    crate::array::apply(op, [widened(op, x).await?.into()])
}

/// The logarithm of `x` to the base `n`.
pub fn logn(n: &Array, x: &Array) -> Result<Array> {
    block_on(logn_async(n, x))
}

/// [`logn`], without blocking.
pub async fn logn_async(n: &Array, x: &Array) -> Result<Array> {
    divide(log(widened(Op::Log, x).await?)?, log(widened(Op::Log, n).await?)?)
}

/// `x` to the power `p`, which is a float if `p` holds a negative integer.
pub fn power(x: &Array, p: &Array) -> Result<Array> {
    block_on(power_async(x, p))
}

/// [`power`], without blocking.
pub async fn power_async(x: &Array, p: &Array) -> Result<Array> {
    let needs_floats = p.dtype().is_integer() && holds_anywhere(less(p, 0)?).await?;
    let p = if needs_floats { multiply(p, 1.0)? } else { p.clone() };
    pow(widened(Op::Pow, x).await?, p)
}
