//! The frequency of each term of a spectrum, and the order of the terms.

use crate::array::Array;
use crate::array::functions::{less, multiply, subtract, r#where};
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::normalize_axis;

/// The frequency of each term of an [`fft`](super::fft) of `n` samples that are `d` apart: zero, then the positive
/// ones, then the negative ones, each rising.
pub fn fftfreq(device: &Device, n: usize, d: f64, dtype: DType) -> Result<Array> {
    let frequencies = || {
        let terms = device.arange(0, n as u64, 1, DType::I64)?;
        let cycles = r#where(less(&terms, n.div_ceil(2) as u64)?, &terms, subtract(&terms, n as u64)?)?;
        per_unit(&cycles, n, d, dtype)
    };
    frequencies().map_err(|error| error.during("fftfreq"))
}

/// The frequency of each term of an [`rfft`](super::rfft) of `n` samples that are `d` apart.
pub fn rfftfreq(device: &Device, n: usize, d: f64, dtype: DType) -> Result<Array> {
    let cycles = device.arange(0, n as u64 / 2 + 1, 1, DType::I64);
    cycles.and_then(|cycles| per_unit(&cycles, n, d, dtype)).map_err(|error| error.during("rfftfreq"))
}

fn per_unit(cycles: &Array, n: usize, d: f64, dtype: DType) -> Result<Array> {
    ensure!(n > 0 && d != 0.0, Value, "neither n nor d may be zero, but they are {n} and {d}");
    ensure!(dtype.is_float(), DType, "the dtype must be a real float, not {dtype}");
    multiply(cycles, 1.0 / (n as f64 * d))?.astype(dtype)
}

/// Moves the term of zero frequency to the middle of each of `axes`, or of all.
pub fn fftshift(x: &Array, axes: Option<&[isize]>) -> Result<Array> {
    roll_by_half(x, axes, 1).map_err(|error| error.during("fftshift"))
}

/// The inverse of [`fftshift`]. They differ along axes of odd length.
pub fn ifftshift(x: &Array, axes: Option<&[isize]>) -> Result<Array> {
    roll_by_half(x, axes, -1).map_err(|error| error.during("ifftshift"))
}

fn roll_by_half(x: &Array, axes: Option<&[isize]>, sign: isize) -> Result<Array> {
    let all: Vec<_> = (0..x.ndim() as isize).collect();
    let axes = axes.unwrap_or(&all);
    let shift = |&axis: &isize| Ok(sign * (x.shape()[normalize_axis(axis, x.ndim())?] / 2) as isize);
    x.roll(&axes.iter().map(shift).collect::<Result<Vec<_>>>()?, Some(axes))
}
