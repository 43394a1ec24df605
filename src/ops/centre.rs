//! The first pass of a variance: the mean, at a scale where squared distances from it neither overflow nor underflow.

use smallvec::{SmallVec, smallvec};

use super::common::op;
use super::statistics::{Nans, unless_nan};
use crate::array::functions::{isnan, logical_not};
use crate::array::{Array, Input, elementwise, reduce};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Formula, NodeId, Op, Value};
use crate::layout::Axes;
use crate::work::Combiner;

pub(super) struct Centre {
    /// Of the elements times `scale`.
    pub mean: Array,
    /// A power of two, so it adds no rounding error. It is 1 for data of any ordinary size.
    pub scale: Input,
    pub count: Input,
}

/// Pairs of exponents. Data whose largest part is above `2^first` is divided by `2^second`, and likewise below the
/// reciprocal. That part then lies within `2^±30`, or `2^±400`, which leaves room for the square of its last place,
/// and for a sum of any number of squares.
fn scales(real: DType) -> &'static [(i32, i32)] {
    if real == DType::F32 { &[(30, 60), (90, 120)] } else { &[(400, 700)] }
}

fn power_of_two(exponent: i32) -> Value {
    Value::constant(libm::ldexp(1.0, exponent))
}

/// `op` of each part of `z` with a real number.
fn by_parts(formula: &mut Formula, op: Op, z: Value, real: Value) -> Result<NodeId> {
    let re = op!(formula, Real, z);
    let re = formula.apply(op, &[re.into(), real])?;
    if !formula.own_dtype(z).is_complex() {
        return Ok(re);
    }
    let im = op!(formula, Imag, z);
    Ok(op!(formula, Complex, re, formula.apply(op, &[im.into(), real])?))
}

pub(super) fn scaled(formula: &mut Formula, z: Value, scale: Value) -> Result<NodeId> {
    by_parts(formula, Op::Multiply, z, scale)
}

impl Array {
    /// `axes` keeps its dimensions.
    pub(super) fn centre(&self, axes: &Axes, nans: Nans) -> Result<Centre> {
        let (dtype, real, skips) = (self.dtype(), self.dtype().real(), nans.are_skipped_in(self));
        if !matches!(real, DType::F32 | DType::F64) {
            // These accumulate in a dtype of a far wider range.
            let (mean, count) = self.mean_and_count(axes, nans)?;
            return Ok(Centre { mean, scale: 1usize.into(), count });
        }
        let count = match skips {
            true => logical_not(isnan(self)?)?.count_nonzero(axes.clone())?.into(),
            false => axes.resolve(self.ndim())?.iter().map(|&axis| self.shape()[axis]).product::<usize>().into(),
        };

        // The sum, the sum at a scale where it can't overflow, and the largest part.
        let (mut merging, shrinking) = (Formula::default(), scales(real)[0].1);
        for (number, (op, dtype)) in [(Op::Add, dtype), (Op::Add, dtype), (Op::Maximum, real)].into_iter().enumerate() {
            let sides = [number, 3 + number].map(|input| merging.input(input, dtype).into());
            let merged = merging.apply(op, &sides)?;
            merging.program.outputs.push(merged);
        }
        let combiner = Combiner { formula: merging, identities: smallvec![[0; 4]; 3] };
        let totals = reduce(&mut [self.into()], axes, &combiner, &|formula, values| {
            let z = if skips {
                unless_nan(formula, values[0], values[0], false)?
            } else {
                formula.convert(values[0], dtype)?
            };
            let mut size = op!(formula, Abs, op!(formula, Real, z));
            if dtype.is_complex() {
                size = op!(formula, Maximum, size, op!(formula, Abs, op!(formula, Imag, z)));
            }
            Ok(smallvec![z, scaled(formula, z.into(), power_of_two(-shrinking))?, size])
        })?;

        let scale = elementwise(self.device(), &mut [(&totals[2]).into()], None, &|formula, values| {
            let mut scale = formula.convert(Value::constant(1), real)?;
            for &(bound, exponent) in scales(real) {
                let is_large = op!(formula, Greater, values[0], power_of_two(bound));
                let is_small = op!(formula, Less, values[0], power_of_two(-bound));
                let unless_large = op!(formula, Where, is_small, power_of_two(exponent), scale);
                scale = op!(formula, Where, is_large, power_of_two(-exponent), unless_large);
            }
            Ok(scale)
        })?;
        let mut inputs: SmallVec<[Input; 4]> = [&totals[0], &totals[1], &scale].into_iter().map(Input::from).collect();
        inputs.push(Input::clone(&count));
        let mean = elementwise(self.device(), &mut inputs, None, &|formula, values| {
            let is_large = op!(formula, Less, values[2], Value::constant(1));
            let total = op!(formula, Where, is_large, values[1], values[0]);
            let factor =
                op!(formula, Where, is_large, op!(formula, Multiply, values[2], power_of_two(shrinking)), values[2]);
            let (total, count) = (scaled(formula, total.into(), factor.into())?, formula.convert(values[3], real)?);
            by_parts(formula, Op::Divide, total.into(), count.into())
        })?;
        Ok(Centre { mean, scale: scale.into(), count })
    }
}
