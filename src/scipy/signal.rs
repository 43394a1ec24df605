//! `scipy.signal`: convolution and correlation of arrays of any rank.

use super::fft::next_fast_len;
use super::fold::Windows;
use crate::array::Array;
use crate::array::functions::{conj, multiply, round};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::fft::{self, Norm};
use crate::layout::{Axes, Dims, Order, Tuple};
use crate::ops::PadMode;
use crate::ops::common::{named, narrow};

/// A point of the three transforms costs about as much as this many terms of a direct sum.
const TERMS_PER_POINT: f64 = 200.0;
/// With fewer results than this, a direct sum leaves most of a device idle.
const FEWEST_RESULTS: f64 = 4096.0;

/// Which part of a convolution is wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Wherever the operands overlap.
    #[default]
    Full,
    /// The middle of that, with the first operand's shape.
    Same,
    /// Where one operand lies wholly inside the other.
    Valid,
}

/// How a convolution is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// Whichever should be faster, but directly wherever the dtypes allow integers that transforms could round wrongly.
    #[default]
    Auto,
    /// By sums of products.
    Direct,
    /// By Fourier transforms.
    Fft,
}

/// The first index and the length, along each axis, of a part of the full convolution.
type Part = Vec<(usize, usize)>;

/// The mode's part of a convolution along `axes`. The other axes are broadcast.
fn part(a: &Array, b: &Array, mode: Mode, axes: &[usize]) -> Result<Part> {
    let (first, second) = (a.shape(), b.shape());
    let covers = |outer: &[usize], inner: &[usize]| axes.iter().all(|&axis| outer[axis] >= inner[axis]);
    let fits = mode != Mode::Valid || covers(first, second) || covers(second, first);
    ensure!(fits, Shape, "in mode valid one shape must hold the other, unlike {} and {}", Tuple(first), Tuple(second));
    let along = |axis: usize| {
        let (m, n, is_convolved) = (first[axis], second[axis], axes.contains(&axis));
        let full = if is_convolved { m + n - 1 } else { m.max(n) };
        let length = match mode {
            Mode::Same => m,
            Mode::Valid if is_convolved => m.abs_diff(n) + 1,
            _ => full,
        };
        ((full - length) / 2, length)
    };
    Ok((0..a.ndim()).map(along).collect())
}

fn ensure_alike(a: &Array, b: &Array) -> Result<()> {
    ensure!(a.ndim() == b.ndim(), Shape, "shapes {} and {} differ in rank", Tuple(a.shape()), Tuple(b.shape()));
    a.device().ensure_same(b.device())
}

fn every_axis(a: &Array, b: &Array) -> Result<Dims> {
    ensure_alike(a, b)?;
    ensure!(a.size() > 0 && b.size() > 0, Value, "neither operand may be empty");
    Ok((0..a.ndim()).collect())
}

fn cut(full: Array, part: &Part) -> Array {
    part.iter().enumerate().fold(full, |array, (axis, &(first, length))| narrow(&array, axis, first, length))
}

/// Slides `kernel` over `field`, which `beyond` extends.
fn directly(field: &Array, kernel: &Array, part: &Part, beyond: PadMode) -> Result<Array> {
    let result = field.dtype().promote(kernel.dtype());
    // Narrow integers wrap to the same result from a whole word, and bools are counted.
    let dtype = match result {
        DType::F16 => DType::F32,
        _ if result.itemsize() < 4 => DType::I32,
        _ => result,
    };
    let (mut widths, mut used) = (Vec::new(), Part::new());
    for ((&(first, length), &extent), &taps) in part.iter().zip(field.shape()).zip(kernel.shape()) {
        widths.push(((taps - 1).saturating_sub(first), (first + length).saturating_sub(extent)));
        used.push((first.saturating_sub(taps - 1), length + taps - 1));
    }
    let field = cut(field.astype(dtype)?.as_contiguous(Order::C)?.pad(&widths, beyond)?, &used);
    let windows = Windows::new(field, kernel.shape()).weights(kernel.flip(..)?.astype(dtype)?);
    let sums = windows.fold(0.into(), dtype, |[total, cell, weight, _]| total + cell * weight)?;
    if dtype == result { Ok(sums) } else { sums.astype(result) }
}

fn by_transforms(a: &Array, b: &Array, part: &Part, axes: &[usize]) -> Result<Array> {
    let inexact = |array: &Array| if array.dtype().is_inexact() { array.dtype() } else { DType::F64 };
    let dtype = inexact(a).promote(inexact(b)).promote(DType::F32);
    // A period may be shorter than the full result, so long as what wraps around misses the wanted part.
    let period = |&axis: &usize| {
        let ((first, length), m, n) = (part[axis], a.shape()[axis], b.shape()[axis]);
        let least = (m + n - 1 - first).max(first + length).max(m).max(n);
        Ok(2 * next_fast_len(least.div_ceil(2), true)? as isize)
    };
    let (lengths, axes) =
        (axes.iter().map(period).collect::<Result<Vec<_>>>()?, axes.iter().map(|&axis| axis as isize));
    let (axes, is_complex) = (axes.collect::<Vec<_>>(), dtype.is_complex());
    let (forward, inverse) = if is_complex { [fft::fftn, fft::ifftn] } else { [fft::rfftn, fft::irfftn] }.into();
    let spectrum = |array: &Array| forward(&array.astype(dtype)?, Some(&lengths), Some(&axes), Norm::Backward);
    cut(inverse(&multiply(spectrum(a)?, spectrum(b)?)?, Some(&lengths), Some(&axes), Norm::Backward)?, part)
        .copy_in(Order::C)
}

/// The convolution along `axes`, by Fourier transforms. Integers give float64.
pub fn fftconvolve(a: &Array, b: &Array, mode: Mode, axes: impl Into<Axes>) -> Result<Array> {
    named("fftconvolve", || {
        ensure_alike(a, b)?;
        if a.size() == 0 || b.size() == 0 {
            return a.device().zeros(&[0], DType::F64);
        }
        let (mut axes, first, second) = (axes.into().resolve(a.ndim())?, a.shape(), b.shape());
        ensure!(a.ndim() == 0 || !axes.is_empty(), Value, "axes cannot be empty");
        axes.retain(|axis| first[*axis] != 1 && second[*axis] != 1);
        let fits =
            |axis: usize| axes.contains(&axis) || first[axis] == second[axis] || first[axis].min(second[axis]) == 1;
        ensure!(
            (0..a.ndim()).all(fits),
            Shape,
            "shapes {} and {} don't broadcast beside the axes",
            Tuple(first),
            Tuple(second)
        );
        let part = part(a, b, mode, &axes)?;
        if axes.is_empty() { Ok(cut(multiply(a, b)?, &part)) } else { by_transforms(a, b, &part, &axes) }
    })
}

fn suits_transforms(a: &Array, b: &Array, part: &Part) -> bool {
    let greatest = |array: &Array| array.dtype().integer_range().map_or(1.0, |range| range.1 as f64);
    let (taps, dtype) = (a.size().min(b.size()) as f64, a.dtype().promote(b.dtype()));
    // A transform's error is some roundings of the product of the operands' norms.
    let norms = greatest(a) * greatest(b) * (a.size() as f64 * b.size() as f64).sqrt();
    let results: f64 = part.iter().map(|part| part.1 as f64).product();
    let points: f64 = part.iter().map(|part| (part.0 + part.1) as f64).product();
    (dtype.is_inexact() || norms * f64::EPSILON < 0.01)
        && taps > TERMS_PER_POINT
        && results.max(FEWEST_RESULTS) * taps > TERMS_PER_POINT * points.max(FEWEST_RESULTS)
}

fn convolved(a: &Array, b: &Array, mode: Mode, method: Method) -> Result<Array> {
    let (axes, dtype) = (every_axis(a, b)?, a.dtype().promote(b.dtype()));
    let part = part(a, b, mode, &axes)?;
    if a.ndim() == 0 {
        multiply(a, b)
    } else if method == Method::Fft || (method == Method::Auto && suits_transforms(a, b, &part)) {
        let result = by_transforms(a, b, &part, &axes)?;
        if dtype.is_inexact() { result } else { round(result)?.astype(DType::I64)? }.astype(dtype)
    } else {
        let (field, kernel) = if a.size() >= b.size() { (a, b) } else { (b, a) };
        directly(field, kernel, &part, PadMode::Constant(0.into()))
    }
}

fn reversed_conjugate(array: &Array) -> Result<Array> {
    if array.dtype().is_complex() { conj(array.flip(..)?) } else { array.flip(..) }
}

/// The convolution along every axis, in the operands' common dtype.
pub fn convolve(a: &Array, b: &Array, mode: Mode, method: Method) -> Result<Array> {
    named("convolve", || convolved(a, b, mode, method))
}

/// [`convolve`] with `b` reversed and conjugated.
pub fn correlate(a: &Array, b: &Array, mode: Mode, method: Method) -> Result<Array> {
    named("correlate", || convolved(a, &reversed_conjugate(b)?, mode, method))
}

/// The part of the full convolution of two matrices.
fn planar_part(a: &Array, b: &Array, mode: Mode) -> Result<Part> {
    ensure!(
        a.ndim() == 2 && b.ndim() == 2,
        Shape,
        "shapes {} and {} are not both 2-D",
        Tuple(a.shape()),
        Tuple(b.shape())
    );
    part(a, b, mode, &every_axis(a, b)?)
}

fn planar(a: &Array, b: &Array, mode: Mode, part: &Part, boundary: PadMode) -> Result<Array> {
    if let PadMode::Constant(value) = boundary {
        let dtype = a.dtype().promote(b.dtype());
        Scalar::to_bits(value, dtype).map_err(|error| error.during("fillvalue"))?;
    }
    let (field, kernel) = if mode == Mode::Valid && a.size() < b.size() { (b, a) } else { (a, b) };
    directly(field, kernel, part, boundary)
}

/// The direct convolution of two matrices, with the first extended as `boundary` says.
pub fn convolve2d(a: &Array, b: &Array, mode: Mode, boundary: PadMode) -> Result<Array> {
    named("convolve2d", || planar(a, b, mode, &planar_part(a, b, mode)?, boundary))
}

/// [`convolve2d`] with `b` reversed and conjugated. As in SciPy, an even length is centred unlike [`correlate`]'s.
pub fn correlate2d(a: &Array, b: &Array, mode: Mode, boundary: PadMode) -> Result<Array> {
    named("correlate2d", || {
        let mut part = planar_part(a, b, mode)?;
        part.iter_mut().zip(b.shape()).filter(|_| mode == Mode::Same).for_each(|(part, taps)| part.0 = taps / 2);
        planar(a, &reversed_conjugate(b)?, mode, &part, boundary)
    })
}
