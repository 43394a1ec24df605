//! Filters that are weighted sums.

use super::filter::{Filter, Mode, Span, Window, finish, in_passes, sum_dtype};
use crate::array::functions::{add, conj};
use crate::array::{Array, compose};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::expr::Expr;
use crate::layout::{Tuple, normalize_axis};
use crate::ops::common::named;

/// Float32 holds every whole number up to this.
const EXACT_IN_SINGLE: f64 = (1 << 24) as f64;

/// The result's dtype, which is complex if an operand is.
pub(super) fn output_dtype(how: &Filter, input: &Array, is_complex: bool) -> DType {
    let dtype = how.output.unwrap_or(input.dtype());
    if is_complex || input.dtype().is_complex() { dtype.promote(DType::C64) } else { dtype }
}

/// The sum of each window's cells times `weights`, which are conjugated. Cells with a weight of zero are not read.
pub fn correlate(input: &Array, weights: &Array, how: &Filter) -> Result<Array> {
    named("correlate", || weigh(input, weights, how, Turn::Conjugate, Zeros::Skipped))
}

/// [`correlate`] with the weights reversed, and not conjugated.
pub fn convolve(input: &Array, weights: &Array, how: &Filter) -> Result<Array> {
    named("convolve", || weigh(input, weights, how, Turn::Reverse, Zeros::Skipped))
}

/// [`correlate`] along one axis. As in SciPy, a weight of zero keeps a NaN.
pub fn correlate1d(input: &Array, weights: &Array, axis: isize, how: &Filter) -> Result<Array> {
    named("correlate1d", || weigh(input, weights, &how.clone().axes(axis), Turn::Conjugate, Zeros::Kept))
}

/// [`convolve`] along one axis. As in SciPy, a weight of zero keeps a NaN.
pub fn convolve1d(input: &Array, weights: &Array, axis: isize, how: &Filter) -> Result<Array> {
    named("convolve1d", || weigh(input, weights, &how.clone().axes(axis), Turn::Reverse, Zeros::Kept))
}

enum Turn {
    Conjugate,
    Reverse,
}

enum Zeros {
    Kept,
    Skipped,
}

fn weigh(input: &Array, weights: &Array, how: &Filter, turn: Turn, zeros: Zeros) -> Result<Array> {
    let (window, weights) = how.window_of(input, "an array of weights", weights)?;
    let is_complex = weights.dtype().is_complex();
    let output = output_dtype(how, input, is_complex);
    let cells = sum_dtype(input.dtype(), output);
    let weights = weights.astype(if is_complex { cells.promote(DType::C64) } else { cells.real() })?;
    let (window, weights) = match turn {
        Turn::Conjugate => (window, conj(&weights)?),
        Turn::Reverse => (window.reversed(), weights.flip(..)?),
    };
    let dtype = cells.promote(weights.dtype());
    let step = |[total, cell, weight, _]: [Expr; 4]| {
        let sum = &total + if is_complex { cell * &weight } else { cell.by_parts(cells, |part| part * &weight) };
        match zeros {
            Zeros::Kept => sum,
            Zeros::Skipped => weight.equal(0).r#where(total, sum),
        }
    };
    finish(window.over(input, cells)?.weights(weights).fold(0.into(), dtype, step)?, output)
}

/// [`sum_dtype`], or float32 if that is exact for a sum of whole weights whose sizes add up to `gain`.
fn whole_sum_dtype(input: DType, output: DType, window: &Window, gain: f64) -> DType {
    let cval = window.constant().map_or(0.0, |cval| cval.to_complex().norm());
    let greatest = if input == DType::Bool { Some(1) } else { input.integer_range().map(|range| range.1 + 1) };
    match greatest {
        Some(greatest) if cval.fract() == 0.0 && cval.max(greatest as f64) * gain <= EXACT_IN_SINGLE => DType::F32,
        _ => sum_dtype(input, output),
    }
}

fn line_of_weights(input: &Array, line: &Window, weights: &[f64], dtype: DType) -> Result<Array> {
    input.device().array(weights, &line.shape(input.ndim()))?.astype(dtype.real())
}

fn correlate_line(input: &Array, line: &Window, weights: &[f64], dtype: DType) -> Result<Array> {
    let windows = line.over(input, dtype)?.weights(line_of_weights(input, line, weights, dtype)?);
    windows.fold(0.into(), dtype, |[total, cell, weight, _]| total + cell.by_parts(dtype, |part| part * &weight))
}

/// How weights of odd length match their reverse.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parity {
    Even,
    Odd,
}

/// Correlates along a line, and multiplies once for each pair of cells. That is SciPy's order of operations, which
/// shows where a result is truncated to an integer, and it gives odd weights exactly zero on a constant.
pub(super) fn correlate_pairs(
    input: &Array,
    line: &Window,
    weights: &[f64],
    parity: Parity,
    dtype: DType,
) -> Result<Array> {
    let windows = line.over(input, dtype)?;
    let mut weights = weights.to_vec();
    if !windows.fit() {
        return correlate_line(input, line, &weights, dtype);
    }
    let middle = weights.len() / 2;
    weights[middle] /= 2.0;
    let step = |[total, cell, weight, opposite]: [Expr; 4]| {
        let pair = if parity == Parity::Even { cell + opposite } else { cell - opposite };
        total + pair.by_parts(dtype, |part| part * &weight)
    };
    windows.weights(line_of_weights(input, line, &weights, dtype)?).paired().fold(0.into(), dtype, step)
}

/// The mean over a box with this length along each axis.
pub fn uniform_filter(input: &Array, size: &[usize], how: &Filter) -> Result<Array> {
    named("uniform_filter", || {
        let output = output_dtype(how, input, false);
        in_passes(input, output, how.window(input.ndim(), size)?.lines(), |array, line| {
            let length = line.spans[0].length() as f64;
            let (dtype, quotient) =
                (whole_sum_dtype(array.dtype(), output, &line, length), sum_dtype(array.dtype(), output));
            let sums = line.over(array, dtype)?.fold(0.into(), dtype, |[total, cell, ..]| total + cell)?;
            compose(array.device(), [sums.into(), length.into()], None, |[sum, length]| {
                sum.astype(quotient).by_parts(quotient, |part| part / &length)
            })
        })
    })
}

/// Correlates with three whole weights along each of some axes in turn.
fn correlate_threes(input: &Array, output: DType, cval: Scalar, lines: &[(usize, Mode, [f64; 3])]) -> Result<Array> {
    in_passes(input, output, lines, |array, &(axis, mode, weights)| {
        let line = Window::line(Span::new(axis, 3, 0, mode)?, cval);
        let gain = weights.iter().map(|weight| weight.abs()).sum();
        correlate_line(array, &line, &weights, whole_sum_dtype(array.dtype(), output, &line, gain))
    })
}

fn edges(input: &Array, axis: isize, smoothing: [f64; 3], how: &Filter) -> Result<Array> {
    let (axis, spans) = (normalize_axis(axis, input.ndim())?, how.window(input.ndim(), &[3])?.spans);
    ensure!(
        spans.iter().any(|span| span.axis == axis),
        Axis,
        "axis {axis} of shape {} is not filtered",
        Tuple(input.shape())
    );
    let line = |span: &Span| (span.axis, span.mode, if span.axis == axis { [-1.0, 0.0, 1.0] } else { smoothing });
    let mut lines: Vec<_> = spans.iter().map(line).collect();
    lines.sort_by_key(|line| line.0 != axis);
    correlate_threes(input, output_dtype(how, input, false), how.cval, &lines)
}

/// A difference along `axis`, smoothed by 1, 2, 1 along the others.
pub fn sobel(input: &Array, axis: isize, how: &Filter) -> Result<Array> {
    named("sobel", || edges(input, axis, [1.0, 2.0, 1.0], how))
}

/// A difference along `axis`, smoothed by 1, 1, 1 along the others.
pub fn prewitt(input: &Array, axis: isize, how: &Filter) -> Result<Array> {
    named("prewitt", || edges(input, axis, [1.0; 3], how))
}

/// The sum of a term for each of the filter's axes, or `None` if it has none.
pub(super) fn sum_over_axes(
    input: &Array,
    how: &Filter,
    term: impl Fn(Span) -> Result<Array>,
) -> Result<Option<Array>> {
    let terms = how.clone().origin(&[0]).window(input.ndim(), &[1])?.spans.into_iter().map(term);
    terms.reduce(|sum, term| add(sum?, term?)).transpose()
}

/// The sum of the second differences.
pub fn laplace(input: &Array, how: &Filter) -> Result<Array> {
    named("laplace", || {
        let output = output_dtype(how, input, false);
        let term = |span: Span| correlate_threes(input, output, how.cval, &[(span.axis, span.mode, [1.0, -2.0, 1.0])]);
        sum_over_axes(input, how, term)?.map_or_else(|| input.astype(output), Ok)
    })
}
