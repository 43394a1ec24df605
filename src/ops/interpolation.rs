//! Linear interpolation in a table.

use super::common::{named, narrow, with_dtype};
use super::{Side, concat};
use crate::array::functions::{add, remainder, subtract};
use crate::array::{Array, Input, Operand, compose};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::layout::Tuple;

/// What [`interp`] gives outside its table.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "it is an argument, and is never stored")]
pub enum Beyond {
    /// These values on the left and on the right. `None` is the value at that end.
    Values(Option<Operand>, Option<Operand>),
    /// The function has this period, and the table may be in any order.
    Periodic(f64),
}

impl Default for Beyond {
    fn default() -> Self {
        Self::Values(None, None)
    }
}

/// At each `x`, the polygon through the points with the ascending abscissas `xp` and the ordinates `fp`.
/// The result is float64 or complex128.
///
/// ```
/// # use ndgpu::{Beyond, interp};
/// let gpu = ndgpu::default_device()?;
/// let (x, xp, fp) = (gpu.array(&[0.5, 9.0], &[2])?, gpu.array(&[0, 1], &[2])?, gpu.array(&[10, 20], &[2])?);
/// assert_eq!(interp(&x, &xp, &fp, &Beyond::default())?.to_vec::<f64>()?, [15.0, 20.0]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn interp(x: &Array, xp: &Array, fp: &Array, beyond: &Beyond) -> Result<Array> {
    named("interp", || {
        let (first, second) = (Tuple(xp.shape()), Tuple(fp.shape()));
        ensure!(
            xp.ndim() == 1 && xp.shape() == fp.shape(),
            Shape,
            "xp and fp must be vectors of one length, but have shapes {first} and {second}"
        );
        ensure!(xp.size() > 0, Value, "there are no points to interpolate between");
        ensure!(!x.dtype().is_complex() && !xp.dtype().is_complex(), DType, "x and xp must be real");
        let (x, xp) = (with_dtype(x.clone(), DType::F64)?, with_dtype(xp.clone(), DType::F64)?);
        let fp = with_dtype(fp.clone(), fp.dtype().promote(DType::F64))?;
        match *beyond {
            Beyond::Values(ref left, ref right) => polygon(&x, &xp, &fp, [left, right]),
            Beyond::Periodic(period) => {
                ensure!(period != 0.0, Value, "the period cannot be zero");
                let (period, last) = (period.abs(), xp.size() - 1);
                let xp = remainder(xp, period)?;
                let order = xp.argsort(0)?;
                let (xp, fp) = (xp.take(&order, 0)?, fp.take(&order, 0)?);
                let end = |table: &Array, place| narrow(table, 0, place, 1);
                let xp = concat(&[&subtract(end(&xp, last), period)?, &xp, &add(end(&xp, 0), period)?], 0)?;
                let fp = concat(&[&end(&fp, last), &fp, &end(&fp, 0)], 0)?;
                polygon(&remainder(x, period)?, &xp, &fp, [&None, &None])
            }
        }
    })
}

fn polygon(x: &Array, xp: &Array, fp: &Array, beyond: [&Option<Operand>; 2]) -> Result<Array> {
    let (length, dtype) = (xp.size(), fp.dtype());
    // Without its ends, the table puts whatever is outside it in the first or the last interval.
    let interval = narrow(xp, 0, 1, length.saturating_sub(2)).searchsorted(x, Side::Right, None)?;
    let at = |table: &Array, side: usize| -> Result<Input> {
        Ok(narrow(table, 0, side.min(length - 1), (length - 1).max(1)).take(&interval, 0)?.into())
    };
    let [left, right] = beyond.map(|given| given.clone().map_or(Input::from(0), Input::from));
    for value in [&left, &right].into_iter().filter_map(Input::array) {
        ensure!(value.ndim() == 0, Type, "left and right must be numbers, not of shape {}", Tuple(value.shape()));
    }
    let inputs = [x.into(), at(xp, 0)?, at(xp, 1)?, at(fp, 0)?, at(fp, 1)?, left, right];
    compose(x.device(), inputs, None, |[x, x0, x1, y0, y1, left, right]| {
        let line = |y0: Expr, y1: Expr| {
            // Where one end is infinite, the line is taken from the other.
            let slope = (&y1 - &y0) / (&x1 - &x0);
            let [from_left, from_right] = [&slope * (&x - &x0) + &y0, &slope * (&x - &x1) + &y1];
            let fallback = y0.equal(&y1).logical_and(x.equal(&x)).r#where(&y0, from_right);
            from_left.isnan().r#where(fallback, &from_left)
        };
        let between = match dtype.is_complex() {
            _ if length == 1 => y0.clone(),
            true => line(y0.real(), y1.real()).complex(line(y0.imag(), y1.imag())),
            false => line(y0.clone(), y1.clone()),
        };
        let inside = x.equal(&x1).r#where(&y1, x.equal(&x0).r#where(&y0, between));
        let left = if beyond[0].is_some() { left.astype(dtype) } else { y0 };
        let right = if beyond[1].is_some() { right.astype(dtype) } else { y1 };
        x.less(x0).r#where(left, x.greater(x1).r#where(right, inside))
    })
}
