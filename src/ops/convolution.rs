//! Sliding sums of products of two vectors. Terms past an end are left out, so NaN spreads only as far as it reaches.

use std::ops::Range;

use super::common::{named, narrow, positions_along, with_dtype};
use super::statistics::{accumulator_for, adding};
use super::{PadMode, concat, matmul};
use crate::array::functions::{add, conj};
use crate::array::{Array, Input, reduce_composite};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{Layout, Order, Tuple};

/// An end with more terms than this is halved, so that most of it needs no mask.
const MAX_MASKED_TERMS: usize = 1 << 20;
/// This many neighbouring results are a row of a matrix product, so that each load serves several of them.
const BLOCK: usize = 8;
/// An emulated product may copy its operands, so it is given at most this many elements of windows at a time.
const MAX_EMULATED_WINDOWS: usize = 1 << 23;

/// Which results [`convolve`] and [`correlate`] give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    /// One for each shift at which the vectors meet at all.
    Full,
    /// The middle ones, as many as the longer vector has elements.
    Same,
    /// Those where the shorter vector lies wholly inside the longer.
    Valid,
}

/// The discrete convolution of two vectors, by direct sums.
///
/// ```
/// # use ndgpu::{Overlap, convolve};
/// let gpu = ndgpu::default_device()?;
/// let (a, v) = (gpu.array(&[1, 2, 3], &[3])?, gpu.array(&[1, -1], &[2])?);
/// assert_eq!(convolve(&a, &v, Overlap::Full)?.to_vec::<i32>()?, [1, 1, 1, -3]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn convolve(a: &Array, v: &Array, overlap: Overlap) -> Result<Array> {
    named("convolve", || {
        let (longer, shorter) = if v.size() > a.size() { (v, a) } else { (a, v) };
        slide(&longer.at_least(1)?, &shorter.at_least(1)?.flip(0)?, overlap)
    })
}

/// The cross-correlation of two vectors: the sum of `a[n + k] * conj(v[n])` for each shift `k`.
pub fn correlate(a: &Array, v: &Array, overlap: Overlap) -> Result<Array> {
    named("correlate", || {
        let v = if v.dtype().is_complex() { &conj(v)? } else { v };
        if v.size() > a.size() { slide(v, a, overlap)?.flip(0)?.copy() } else { slide(a, v, overlap) }
    })
}

/// There are no more taps than the signal has elements.
fn slide(signal: &Array, taps: &Array, overlap: Overlap) -> Result<Array> {
    for vector in [signal, taps] {
        let shape = Tuple(vector.shape());
        ensure!(vector.ndim() == 1 && vector.size() > 0, Shape, "shape {shape} is not that of a vector with elements");
    }
    let dtype = signal.dtype().promote(taps.dtype());
    let widened = |vector: &Array| with_dtype(vector.clone(), accumulator_for(dtype));
    let (signal, taps) = (widened(signal)?, widened(taps)?);
    let (length, reach) = (signal.size() as isize, taps.size() as isize - 1);
    let (before, after) = match overlap {
        Overlap::Full => (reach, reach),
        Overlap::Same => (reach - reach / 2, reach / 2),
        Overlap::Valid => (0, 0),
    };
    let inside = length - reach;
    let blocks = if taps.size() > BLOCK { inside - inside % BLOCK as isize } else { inside };
    let ranges = [-before..0, 0..blocks, blocks..inside + after].into_iter().filter(|shifts| !shifts.is_empty());
    with_dtype(joined(ranges.map(|shifts| sums(&signal, &taps, shifts)).collect::<Result<_>>()?)?, dtype)
}

fn joined(mut parts: Vec<Array>) -> Result<Array> {
    if parts.len() == 1 { Ok(parts.remove(0)) } else { concat(&parts.iter().collect::<Vec<_>>(), 0) }
}

fn part(vector: &Array, range: Range<isize>) -> Array {
    narrow(vector, 0, range.start as usize, range.len())
}

/// The matrix whose element `[i, k]` is element `start + i * steps[0] + k * steps[1]` of a vector.
fn matrix(vector: &Array, start: usize, shape: [usize; 2], steps: [isize; 2]) -> Array {
    let (offset, stride) = (vector.layout().offset, vector.strides()[0]);
    let strides = steps.map(|step| step * stride)[..].into();
    vector.with_layout(Layout { offset: offset + start as isize * stride, shape: shape[..].into(), strides })
}

/// For each shift, the sum of `signal[shift + k] * taps[k]` over those `k` for which both exist.
fn sums(signal: &Array, taps: &Array, shifts: Range<isize>) -> Result<Array> {
    let length = signal.size() as isize;
    let used = (1 - shifts.end).max(0)..(length - shifts.start).min(taps.size() as isize);
    if used.is_empty() {
        return signal.device().zeros(&[shifts.len()], signal.dtype());
    }
    let (start, end, width) = (shifts.start + used.start, shifts.end + used.start, used.len() as isize);
    let (taps, read) = (part(taps, used), start..end + width - 1);
    if read.start >= 0 && read.end <= length {
        inner_sums(&part(signal, read), &taps)
    } else if shifts.len().saturating_mul(taps.size()) <= MAX_MASKED_TERMS {
        masked_sums(signal, &taps, read)
    } else if end - start >= width {
        let middle = start.midpoint(end);
        joined(vec![sums(signal, &taps, start..middle)?, sums(signal, &taps, middle..end)?])
    } else {
        let half = width / 2;
        let later = sums(signal, &part(&taps, half..width), start + half..end + half)?;
        add(sums(signal, &part(&taps, 0..half), start..end)?, later)
    }
}

/// [`sums`] that read this range of the signal, which reaches past an end.
fn masked_sums(signal: &Array, taps: &Array, read: Range<isize>) -> Result<Array> {
    let held = read.start.max(0)..read.end.min(signal.size() as isize);
    let (before, after) = ((held.start - read.start) as usize, (read.end - held.end) as usize);
    let padded = part(signal, held).pad(&[(before, after)], PadMode::Constant(0.into()))?;
    let shape = [read.len() + 1 - taps.size(), taps.size()];
    let places = Input::Positions(Layout { offset: 0, shape: shape[..].into(), strides: [1, 1][..].into() });
    let inputs =
        [matrix(&padded, 0, shape, [1, 1]).into(), taps.into(), places, before.into(), (read.len() - after).into()];
    let [sums] = reduce_composite(inputs, &1.into(), &adding(&[taps.dtype()])?, |[x, tap, place, first, end]| {
        [place.greater_equal(first).logical_and(place.less(end)).r#where(x * tap, false)]
    })?;
    Ok(sums)
}

/// [`sums`] for every shift that keeps the taps inside the signal.
fn inner_sums(signal: &Array, taps: &Array) -> Result<Array> {
    let (width, count) = (taps.size(), signal.size() + 1 - taps.size());
    if width <= BLOCK || count < BLOCK {
        let inputs = [matrix(signal, 0, [count, width], [1, 1]).into(), taps.into()];
        let [sums] = reduce_composite(inputs, &1.into(), &adding(&[taps.dtype()])?, |[x, tap]| [x * tap])?;
        return Ok(sums);
    }
    let is_emulated = taps.dtype().is_emulated(taps.device().has_native_f64());
    let (blocks, rest) = (count / BLOCK, count % BLOCK);
    let batch = if is_emulated { MAX_EMULATED_WINDOWS.div_ceil(width) } else { blocks };
    let from = |block: usize| narrow(signal, 0, block * BLOCK, signal.size() - block * BLOCK);
    let parts = (0..blocks).step_by(batch).map(|first| block_sums(&from(first), taps, batch.min(blocks - first)));
    joined(parts.chain((rest > 0).then(|| inner_sums(&from(blocks), taps))).collect::<Result<_>>()?)
}

/// The first `blocks` blocks of [`inner_sums`]: the windows that they read, times a banded matrix of the taps.
///
/// The zeros in that matrix's corners would spread NaN. So the product takes only its full rows, and the two triangles
/// that are left make one rectangle, which is summed apart.
fn block_sums(signal: &Array, taps: &Array, blocks: usize) -> Result<Array> {
    let (width, corner) = (taps.size(), BLOCK - 1);
    let windows = |start, length| matrix(signal, start, [blocks, length], [BLOCK as isize, 1]);
    let band = |taps: &Array, rows| matrix(taps, corner, [rows, BLOCK], [1, -1]).copy_in(Order::C);
    let middle = matmul(&windows(corner, width - corner), &band(taps, width - corner)?)?;

    let around = concat(&[&narrow(taps, 0, width - corner, corner), &narrow(taps, 0, 0, corner)], 0)?;
    let [heads, tails] = [0, width].map(|start| windows(start, corner).with_new_axes(&[2]));
    let [row, column] = [0, 1].map(|axis| positions_along(&[corner, BLOCK], &[axis]));
    let inputs = [heads?.into(), tails?.into(), band(&around, corner)?.eval()?.into(), row, column];
    let [corners] =
        reduce_composite(inputs, &1.into(), &adding(&[taps.dtype()])?, |[head, tail, tap, row, column]| {
            [row.astype(DType::U32).less(column.astype(DType::U32)).r#where(tail, head) * tap]
        })?;
    add(middle, corners)?.reshape(&[blocks * BLOCK])
}
