//! Evenly spaced numbers between ends that are arrays.

use super::Endpoint;
use super::common::{named, narrow, positions_along, require, with_dtype};
use crate::array::functions::{divide, log10, logical_and, multiply, pow, sign};
use crate::array::{Array, compose};
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::layout::{Order, broadcast_shapes, checked_size};

/// [`Device::linspace`](crate::Device::linspace) from each element of `start` to that of `stop`, along a new `axis`.
pub fn linspace_between(
    start: &Array,
    stop: &Array,
    count: usize,
    endpoint: Endpoint,
    dtype: DType,
    axis: isize,
) -> Result<Array> {
    named("linspace", || {
        let mut shape = broadcast_shapes(&[start.shape(), stop.shape()])?;
        shape.insert(0, count);
        checked_size(&shape)?;
        let working = start.dtype().promote(stop.dtype()).promote(DType::F64);
        let intervals = count.saturating_sub(usize::from(endpoint == Endpoint::Included)).max(1);
        let inputs = [positions_along(&shape, &[0]), intervals.into(), start.into(), stop.into()];
        let spaced = compose(start.device(), inputs, Some(Order::C), |[index, last, from, to]| {
            let (from, to) = (from.astype(working), to.astype(working));
            let offset = (&to - &from).by_parts(working, |span| span / &last * index.astype(DType::F64));
            let value = index.equal(last).r#where(to, index.r#where(offset + &from, from));
            if dtype.is_integer() { value.floor() } else { value }.astype(dtype)
        })?;
        spaced.moveaxis(&[0], &[axis])
    })
}

/// `count` numbers from each element of `start` to that of `stop` with a constant ratio, along a new `axis`.
/// If an end is zero, reading the result is an error.
pub fn geomspace(
    start: &Array,
    stop: &Array,
    count: usize,
    endpoint: Endpoint,
    dtype: DType,
    axis: isize,
) -> Result<Array> {
    named("geomspace", || {
        let working = start.dtype().promote(stop.dtype()).promote(dtype).promote(DType::F64);
        let (start, stop) = (start.astype(working)?, stop.astype(working)?);
        let start = require(&start, &logical_and(&start, &stop)?, error!(Value, "geomspace: an end cannot be zero"))?;
        // Turned so that the start is positive, the way does not depend on where the logarithm is cut.
        let turn = sign(&start)?;
        let [from, to] = [&start, &stop].map(|end| log10(divide(end, &turn)?));
        let result = multiply(pow(10.0, linspace_between(&from?, &to?, count, endpoint, working, 0)?)?, turn)?;
        if count > 0 {
            narrow(&result, 0, 0, 1).assign(start)?;
        }
        if count > 1 && endpoint == Endpoint::Included {
            narrow(&result, 0, count - 1, 1).assign(stop)?;
        }
        with_dtype(result, dtype)?.moveaxis(&[0], &[axis])
    })
}
