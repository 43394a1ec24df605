//! What NumPy's ufuncs do besides being called: `accumulate`, `reduceat` and `at`.
//!
//! An operation whose operands can be regrouped runs as a tree, as sums do. Any other takes them strictly in order.

mod at;

use smallvec::smallvec;

use super::common::{named, narrow, positions_along, require, with_dtype};
use super::statistics::accumulator_for;
use super::{Cumulative, concat};
use crate::array::functions::{add, clip, equal, maximum, subtract};
use crate::array::{Array, compose, scan};
use crate::device::block_on;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};
use crate::expr::{Formula, Op};
use crate::layout::{Tuple, normalize_axis};
use crate::work::{Combiner, Folding, Kind, Work};

/// `op` of a value of dtype `total` and, unless it takes only one operand, one of dtype `term`.
fn applying(op: Op, total: DType, term: DType) -> Result<Formula> {
    let mut formula = Formula::default();
    let operands = [formula.input(0, total).into(), formula.input(1, term).into()];
    let result = formula.apply(op, &operands[..op.arity().min(2)])?;
    formula.program.outputs.push(result);
    Ok(formula)
}

fn result_dtype(formula: &Formula) -> DType {
    formula.dtype(formula.program.outputs[0])
}

/// The value that changes no other, if neither the order of the operands nor their grouping changes more than rounding.
///
/// A product of floats has none here, since some of its factors may overflow where all in their order don't.
fn identity(op: Op, dtype: DType) -> Option<Scalar> {
    let both_parts =
        |part: f64| if dtype.is_complex() { Scalar::Complex(crate::Complex64::new(part, part)) } else { part.into() };
    let range = if dtype == DType::Bool { Some((0, 1)) } else { dtype.integer_range() };
    let Some((least, greatest)) = range else {
        return match op {
            Op::Add => Some(both_parts(-0.0)),
            Op::Maximum | Op::Logaddexp => Some(both_parts(f64::NEG_INFINITY)),
            Op::Minimum => Some(both_parts(f64::INFINITY)),
            Op::Fmax | Op::Fmin => Some(f64::NAN.into()),
            _ => None,
        };
    };
    let number = match op {
        Op::Add | Op::BitwiseOr | Op::BitwiseXor => 0,
        Op::Multiply => 1,
        Op::BitwiseAnd => least | greatest,
        Op::Maximum | Op::Fmax => least,
        Op::Minimum | Op::Fmin => greatest,
        Op::LogicalOr | Op::LogicalXor | Op::NotEqual if dtype == DType::Bool => 0,
        Op::LogicalAnd | Op::Equal if dtype == DType::Bool => 1,
        _ => return None,
    };
    Some(if dtype == DType::Bool { Scalar::Bool(number != 0) } else { Scalar::Int(number) })
}

/// Folds a range of the first axis of `lines` into each row of the first output. A second one records every step.
fn fold(step: &Formula, how: Folding, lines: &Array, ranges: [&Array; 2], outputs: &[&Array]) -> Result<()> {
    let (length, most) = (lines.shape()[0], i32::MAX);
    ensure!(length <= most as usize, Limit, "an axis of {length} elements is longer than {most}");
    let (starts, ends) = (ranges[0].astype(DType::U32)?, ranges[1].astype(DType::U32)?);
    Work::new(Kind::Fold { step, how }, [lines, &starts, &ends], outputs.iter().copied()).run()
}

/// A fold in order of some int64 ranges of an axis. It waits for their lengths, which decide how many rounds it takes.
async fn in_order([starts, ends]: [&Array; 2], length: usize) -> Result<Folding<'static>> {
    // A replay could not wait.
    if starts.device().is_capturing() {
        return Ok(Folding::InOrder { longest: length, mean: length.div_ceil(starts.size()) });
    }
    let lengths = maximum(subtract(ends, starts)?, 0)?;
    let (longest, total) = (lengths.max(..)?.read::<i64>()?, lengths.sum(..)?.read::<i64>()?);
    let (longest, total) = (longest.await?[0], total.await?[0]);
    Ok(Folding::InOrder { longest: longest as usize, mean: (total as u64).div_ceil(starts.size() as u64) as usize })
}

impl Array {
    /// The running results of a binary operation along an axis: NumPy's `ufunc.accumulate`.
    ///
    /// The elements are first cast to `dtype`, which the operation must keep. Sums, differences and products are
    /// those of [`cumulative_sum`](Self::cumulative_sum) and [`cumulative_prod`](Self::cumulative_prod).
    ///
    /// ```
    /// # use ndgpu::Op;
    /// let x = ndgpu::default_device()?.array(&[3, 1, 4, 1], &[4])?;
    /// assert_eq!(x.accumulate(Op::Maximum, 0, None)?.to_vec::<i32>()?, [3, 3, 4, 4]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn accumulate(&self, op: Op, axis: isize, dtype: Option<DType>) -> Result<Array> {
        named(&format!("{op}.accumulate"), || {
            let (axis, dtype) = self.folded(op, axis, dtype)?;
            let (x, how) = (with_dtype(self.clone(), dtype)?, Cumulative::along(axis as isize).dtype(dtype));
            match op {
                Op::Add | Op::Multiply => x.running_totals(op, how),
                Op::Subtract => {
                    let inputs = [(&x).into(), positions_along(x.shape(), &[axis])];
                    let terms = compose(x.device(), inputs, None, |[x, place]| place.equal(0).r#where(&x, -&x))?;
                    terms.laid_out(&x.axis_order())?.running_totals(Op::Add, how)
                }
                _ if identity(op, dtype).is_some() || matches!(op, Op::Hypot | Op::Copysign) => {
                    let combine = applying(op, dtype, dtype)?;
                    let element =
                        |formula: &mut Formula, values: &[_]| Ok(smallvec![formula.convert(values[0], dtype)?]);
                    Ok(scan(&[&x], axis, None, &combine, 1, &element)?.remove(0))
                }
                _ => x.accumulate_in_order(op, axis as isize),
            }
        })
    }

    fn accumulate_in_order(&self, op: Op, axis: isize) -> Result<Array> {
        let (device, dtype) = (self.device(), self.dtype());
        let result = Array::unwritten_along(device, dtype, self.shape(), &self.axis_order())?;
        if self.size() > 0 {
            let (lines, history) = (self.moveaxis(&[axis], &[0])?, result.moveaxis(&[axis], &[0])?);
            let (first, length) = (narrow(&lines, 0, 0, 1), lines.shape()[0]);
            narrow(&history, 0, 0, 1).assign(&first)?;
            let (start, end) = (device.full(&[1], 1, DType::I64)?, device.full(&[1], length, DType::I64)?);
            let how = Folding::InOrder { longest: length, mean: length };
            fold(&applying(op, dtype, dtype)?, how, &lines, [&start, &end], &[&first.copy()?, &history])?;
        }
        Ok(result)
    }

    /// Reduces the slices of an axis from each of `indices` to the next, and from the last to the end: NumPy's
    /// `ufunc.reduceat`. Where the next index is no greater, the result is the element at this one.
    ///
    /// It waits only for an operation that takes its operands in order, such as a difference or a product of floats.
    /// If an index is out of range, the error comes when the result is read.
    ///
    /// ```
    /// # use ndgpu::Op;
    /// let gpu = ndgpu::default_device()?;
    /// let (x, starts) = (gpu.array(&[1.0, 2.0, 3.0, 4.0, 5.0], &[5])?, gpu.array(&[0, 2], &[2])?);
    /// assert_eq!(x.reduceat(Op::Add, &starts, 0, None)?.to_vec::<f64>()?, [3.0, 12.0]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn reduceat(&self, op: Op, indices: &Array, axis: isize, dtype: Option<DType>) -> Result<Array> {
        block_on(self.reduceat_async(op, indices, axis, dtype))
    }

    /// [`reduceat`](Self::reduceat), without blocking.
    pub async fn reduceat_async(&self, op: Op, indices: &Array, axis: isize, dtype: Option<DType>) -> Result<Array> {
        let name = format!("{op}.reduceat");
        let result = async {
            let (axis, dtype) = self.folded(op, axis, dtype)?;
            let (length, count) = (self.shape()[axis], indices.size());
            ensure!(indices.ndim() == 1, Shape, "the indices must have one axis, not shape {}", Tuple(indices.shape()));
            if count == 0 {
                return narrow(self, axis, 0, 0).astype(dtype);
            }
            ensure!(!indices.dtype().is_inexact(), DType, "the indices must be integers, not {}", indices.dtype());
            let fault = error!(Index, "an index is out of bounds for axis {axis} with size {length}");
            if length == 0 {
                return Err(fault);
            }
            let indices = indices.astype(DType::I64)?;
            let inside = clip(&indices, 0, length - 1)?;
            let starts = require(&inside, &equal(&inside, &indices)?, fault.during(&name))?;
            let ends =
                concat(&[&narrow(starts.eval()?, 0, 1, count - 1), &self.device().full(&[1], length, DType::I64)?], 0)?;
            let ranges = [&add(&starts, 1)?, &ends];

            let accumulator = if matches!(op, Op::Add | Op::Multiply) { accumulator_for(dtype) } else { dtype };
            let x = with_dtype(with_dtype(self.clone(), dtype)?, accumulator)?;
            let (totals, axis) = (x.eval()?.take(&starts, axis as isize)?, [axis as isize]);
            let combiner = identity(op, accumulator)
                .map(|it| Combiner::new(op, accumulator, it.to_bits(accumulator)?))
                .transpose()?;
            let how = match &combiner {
                Some(combiner) => Folding::Tree(combiner),
                None => in_order(ranges, length).await?,
            };
            let step = applying(op, accumulator, accumulator)?;
            fold(&step, how, &x.moveaxis(&axis, &[0])?, ranges, &[&totals.moveaxis(&axis, &[0])?])?;
            with_dtype(totals, dtype)
        };
        result.await.map_err(|error| error.during(&name))
    }

    /// The axis that `op` folds, and the dtype that it computes in.
    fn folded(&self, op: Op, axis: isize, dtype: Option<DType>) -> Result<(usize, DType)> {
        ensure!(op.arity() == 2, Value, "it needs an operation of two operands, not {}", op.arity());
        ensure!(self.ndim() > 0, Type, "it needs an array with at least one axis");
        let gives = |dtype: DType| applying(op, dtype, dtype).map(|formula| result_dtype(&formula));
        let dtype = match dtype {
            Some(dtype) => dtype,
            None if matches!(op, Op::Add | Op::Multiply) => self.total_dtype(),
            None if op.gives_truth() => self.dtype(),
            None => gives(self.dtype())?,
        };
        let result = gives(dtype)?;
        ensure!(result == dtype, DType, "it makes {result} of {dtype}, and so cannot take in its own results");
        Ok((normalize_axis(axis, self.ndim())?, dtype))
    }
}
