//! The cell of a given rank in each window.
//!
//! Cells become integers of the same order. A small window goes through a sorting network in registers. A larger one
//! finds its answer a bit at a time, by counting the cells below a guess, so one shader serves every size. A long line
//! is cheaper still: neighbouring windows share one sorted segment.

use super::filter::{Filter, Footprint, ensure_real, finish};
use super::grey::widened;
use crate::array::functions::{add, bitwise_and, greater_equal, less, logical_and, r#where};
use crate::array::{Array, Input, Operand, compose, elementwise, require};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};
use crate::expr::{Expr, Formula, Op, Value};
use crate::layout::{Dims, Layout, Order};
use crate::ops::PadMode;
use crate::ops::common::{named, narrow};
use crate::scipy::fold::{Windows, fold_pairs};

/// A network for more cells takes seconds to compile.
const MAX_SORTED: usize = 64;
/// The table of offsets in `by_segments` grows with the square of a line's length.
const MAX_LINE: usize = 2048;

#[derive(Clone, Copy)]
enum Rank {
    /// From the end, if it is negative.
    Place(isize),
    Percentile(f64),
}

impl Rank {
    fn among(self, count: usize) -> Result<usize> {
        match self {
            Self::Place(place) => {
                ensure!(
                    (-(count as isize)..count as isize).contains(&place),
                    Value,
                    "{count} cells have no rank {place}"
                );
                Ok(place.rem_euclid(count as isize) as usize)
            }
            Self::Percentile(percentile) => Ok(((count as f64 * percentile / 100.0) as usize).min(count - 1)),
        }
    }

    /// The same among the cells that are true, which only the device knows.
    fn among_true(self, cells: &Array) -> Result<Array> {
        let count = cells.count_nonzero(..)?;
        let place = match self {
            Self::Place(place) => r#where(place < 0, add(&count, place as i64)?, place as i64)?,
            Self::Percentile(percentile) => {
                compose(cells.device(), [(&count).into(), percentile.into()], None, |[count, percentile]| {
                    (count.astype(DType::F64) * percentile / 100.0).astype(DType::I64).minimum(count - 1)
                })?
            }
        };
        let exists = logical_and(greater_equal(&place, 0)?, less(&place, &count)?)?;
        let place = require(&place, &exists, error!(Value, "the footprint has too few true cells for the rank"))?;
        place.astype(DType::I32)?.eval().cloned()
    }
}

/// The median of each window, or the higher of its two middle cells. NaN counts as the greatest value.
pub fn median_filter(input: &Array, footprint: &Footprint, how: &Filter) -> Result<Array> {
    named("median_filter", || select(input, Rank::Percentile(50.0), footprint, how))
}

/// The cell of each window that has this place in ascending order, or from the end if it is negative.
pub fn rank_filter(input: &Array, rank: isize, footprint: &Footprint, how: &Filter) -> Result<Array> {
    named("rank_filter", || select(input, Rank::Place(rank), footprint, how))
}

/// The cell of each window at this percentile, or from the top if it is negative.
pub fn percentile_filter(input: &Array, percentile: f64, footprint: &Footprint, how: &Filter) -> Result<Array> {
    named("percentile_filter", || {
        ensure!(percentile.abs() <= 100.0, Value, "the percentile must be from -100 to 100, not {percentile}");
        select(input, Rank::Percentile(if percentile < 0.0 { percentile + 100.0 } else { percentile }), footprint, how)
    })
}

/// Between a float's bits and an integer of the same order, either way.
fn reordered(bits: Expr, greatest: i128) -> Expr {
    bits.less(0).r#where(&bits ^ Scalar::Int(greatest), &bits)
}

fn select(input: &Array, rank: Rank, footprint: &Footprint, how: &Filter) -> Result<Array> {
    let (device, dtype) = (input.device(), input.dtype());
    ensure_real(dtype)?;
    let ((mut window, cells), wide) = (footprint.window(input, how)?, widened(dtype));
    let key = match wide {
        DType::F32 => DType::I32,
        DType::F64 => DType::I64,
        _ => wide,
    };
    let range = if dtype.is_float() { key } else { dtype }.integer_range().unwrap_or((0, 1));
    if !dtype.is_float() && !matches!(window.cval, Scalar::Complex(_)) {
        let whole = if let Scalar::Int(whole) = window.cval { whole } else { window.cval.to_complex().re as i128 };
        window.cval = Scalar::Int(whole.clamp(range.0, range.1));
    }
    let (mut field, shape) = (window.extend(input, wide)?, window.shape(input.ndim()));
    if dtype.is_float() {
        field = compose(device, [field.eval()?.into(), field.view(key)?.into()], Some(Order::C), |[number, bits]| {
            number.isnan().r#where(Scalar::Int(range.1), reordered(bits, range.1))
        })?;
    }
    let size = shape.iter().product();
    let place: Operand = match &cells {
        None => (rank.among(size)? as i64).into(),
        Some(cells) => rank.among_true(cells)?.into(),
    };
    let cells = cells.map(|cells| cells.copy_in(Order::C)?.eval().cloned()).transpose()?;
    let is_line = cells.is_none() && (MAX_SORTED + 1..=MAX_LINE).contains(&size) && input.size() > 0;
    // The network's shifted views must share a binding.
    let mut found = if size <= MAX_SORTED && (field.nbytes() as u64) < device.limits().max_binding_size / 2 {
        by_network(field.eval()?, &shape, cells.as_ref(), place, range.1)?
    } else if let Some(axis) = shape.iter().position(|&length| is_line && length == size) {
        by_segments(&field, axis, size, rank.among(size)?)?
    } else {
        by_counting(Windows::new(field, &shape), cells, place, key, range, input)?
    };
    if dtype.is_float() {
        found = compose(device, [found.into()], None, |[key]| reordered(key, range.1))?.eval()?.view(wide)?;
    }
    found.eval()?;
    finish(found, how.output.unwrap_or(dtype))
}

/// The pairs that Batcher's odd-even merge sort compares.
fn comparators(count: usize) -> Vec<(usize, usize)> {
    let (mut pairs, mut run) = (Vec::new(), 1);
    while run < count {
        for gap in std::iter::successors(Some(run), |&gap| (gap > 1).then_some(gap / 2)) {
            let lows = (gap % run..count).step_by(2 * gap).flat_map(|first| first..first + gap);
            let merged = |&(low, high): &(usize, usize)| high < count && low / (2 * run) == high / (2 * run);
            pairs.extend(lows.map(|low| (low, low + gap)).filter(merged));
        }
        run *= 2;
    }
    pairs
}

fn by_network(field: &Array, window: &[usize], cells: Option<&Array>, place: Operand, greatest: i128) -> Result<Array> {
    let shape: Dims = field.shape().iter().zip(window).map(|(all, window)| all + 1 - window).collect();
    let mut offsets = vec![field.layout().offset];
    for (&length, &stride) in window.iter().zip(field.strides()) {
        offsets = offsets.iter().flat_map(|offset| (0..length as isize).map(move |n| offset + n * stride)).collect();
    }
    let shifted =
        |&offset: &isize| field.with_layout(Layout { offset, shape: shape.clone(), ..field.layout().clone() });
    let mut inputs: Vec<Input> = offsets.iter().map(shifted).map(Input::from).collect();
    if let Some(cells) = cells {
        inputs.extend(cells.reshape(&[-1])?.unstack(0)?.into_iter().map(Input::from));
    }
    inputs.push(place.into());
    let (count, place) = (offsets.len(), inputs.len() - 1);
    let build = |formula: &mut Formula, values: &[Value]| {
        let mut sorted = values[..count].to_vec();
        for (cell, &counts) in sorted.iter_mut().zip(&values[count..place]) {
            *cell = formula.apply(Op::Where, &[counts, *cell, Value::Constant(Scalar::Int(greatest))])?.into();
        }
        for (low, high) in comparators(count) {
            let pair = [sorted[low], sorted[high]];
            sorted[low] = formula.apply(Op::Minimum, &pair)?.into();
            sorted[high] = formula.apply(Op::Maximum, &pair)?.into();
        }
        // A rank that the host knows leaves much of the network unused.
        if let Some(Scalar::Int(known)) = values[place].weak() {
            return formula.convert(sorted[known as usize], field.dtype());
        }
        let mut chosen = sorted[0];
        for (number, &cell) in sorted.iter().enumerate().skip(1) {
            let is_wanted = formula.apply(Op::Equal, &[values[place], Value::constant(number as i64)])?;
            chosen = formula.apply(Op::Where, &[is_wanted.into(), cell, chosen])?.into();
        }
        formula.convert(chosen, field.dtype())
    };
    elementwise(field.device(), &mut inputs, Some(Order::C), &build)?.eval().cloned()
}

/// Sorts overlapping segments of the lines along `axis`. Each window then walks up its segment's order, and counts the
/// cells that are its own until it has passed `place` of them.
fn by_segments(field: &Array, axis: usize, window: usize, place: usize) -> Result<Array> {
    /// A total has the count of own cells in these units, and below them the count of steps before the answer.
    const OWN: i32 = 1 << 16;
    let (device, lines) = (field.device(), field.swapaxes(axis as isize, -1)?);
    let (mut shape, last) = (Dims::from(lines.shape()), lines.ndim() - 1);
    let (rows, count) = (lines.size() / shape[last], shape[last] + 1 - window);
    let sharing = window.min(count);
    let (segments, length) = (count.div_ceil(sharing), sharing + window - 1);

    let padding = [(0, 0), (0, segments * sharing - count)];
    let lines = lines.reshape(&[rows, shape[last]])?.pad(&padding, PadMode::Edge)?.as_contiguous(Order::C)?;
    let layout = Layout {
        offset: lines.eval()?.layout().offset,
        shape: [rows, segments, length][..].into(),
        strides: [lines.shape()[1] as isize, sharing as isize, 1][..].into(),
    };
    let cells = lines.with_layout(layout).copy_in(Order::C)?.reshape(&[rows * segments, length])?;
    let order = cells.argsort(-1)?.astype(DType::I32)?;

    let positions = Input::Positions(Layout::dense(&[sharing, length], &[0]));
    let offsets = compose(device, [positions], Some(Order::C), |[offset]| offset.astype(DType::I32))?;
    let (widths, goal) = (device.full(&[length], window, DType::I32)?, (place as i32 + 1) * OWN);
    let step = |[total, cell, offset, width, goal]: [Expr; 5]| {
        let counted = (cell - offset).astype(DType::U32).less(width.astype(DType::U32)).r#where(&total + OWN, &total);
        &counted + counted.less(goal).astype(DType::I32)
    };
    let steps = bitwise_and(fold_pairs([&order, &offsets], Some(&widths), 0.into(), goal.into(), step)?, OWN - 1)?;
    shape[last] = segments * sharing;
    let found = cells.take_along_axis(&order.take_along_axis(&steps, 1)?, 1)?.reshape(&shape[..])?;
    narrow(&found, last, 0, count).swapaxes(axis as isize, -1)?.copy_in(Order::C)
}

/// The answer is the greatest guess that has no more than `place` cells below it.
fn by_counting(
    windows: Windows,
    cells: Option<Array>,
    place: Operand,
    key: DType,
    (least, greatest): (i128, i128),
    input: &Array,
) -> Result<Array> {
    let (device, is_masked, windows) = (input.device(), cells.is_some(), windows.weights(cells));
    let mut step = (greatest - least + 1) / 2;
    let mut guess = device.full(input.shape(), Scalar::Int(least + step), key)?;
    while step > 0 {
        let below =
            windows.clone().beside(guess.clone()).fold(0.into(), DType::I32, |[total, cell, counts, guess]| {
                total + if is_masked { cell.less(guess) & counts } else { cell.less(guess) }.astype(DType::I32)
            })?;
        step /= 2;
        let [up, down] = [step, step.max(1)].map(|distance| Input::from(Scalar::Int(distance)));
        guess = compose(
            device,
            [guess.into(), below.into(), place.clone().into(), up, down],
            None,
            |[guess, below, place, up, down]| below.less_equal(place).r#where(&guess + up, &guess - down),
        )?;
    }
    Ok(guess)
}
