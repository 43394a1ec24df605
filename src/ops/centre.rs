//! The first pass of a variance: the mean, at a scale where squared distances from it neither overflow nor underflow.

use smallvec::smallvec;

use super::statistics::Nans;
use crate::array::functions::{isnan, logical_not};
use crate::array::{Array, Input, compose, reduce_composite};
use crate::dtype::DType;
use crate::error::Result;
use crate::expr::{Composite, Expr};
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

fn power_of_two(exponent: i32) -> f64 {
    libm::ldexp(1.0, exponent)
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
        let shrinking = scales(real)[0].1;
        let merging = Composite::new(|[a, b, c, x, y, z]| [a + x, b + y, c.maximum(z)]);
        let combiner = Combiner { formula: merging.merging(&[dtype, dtype, real])?, identities: smallvec![[0; 4]; 3] };
        let [sum, shrunk_sum, largest] = reduce_composite([self.into()], axes, &combiner, |[x]| {
            let x = nans.replaced(self, &x, x.clone(), false);
            [x.clone(), x.by_parts(dtype, |part| part * power_of_two(-shrinking)), x.largest_part(dtype)]
        })?;

        let scale = compose(self.device(), [largest.into()], None, |[largest]| {
            scales(real).iter().fold(Expr::constant(1).astype(real), |scale, &(bound, exponent)| {
                let unless_large = largest.less(power_of_two(-bound)).r#where(power_of_two(exponent), scale);
                largest.greater(power_of_two(bound)).r#where(power_of_two(-exponent), unless_large)
            })
        })?;
        let inputs = [sum.into(), shrunk_sum.into(), (&scale).into(), Input::clone(&count)];
        let mean = compose(self.device(), inputs, None, |[sum, shrunk_sum, scale, count]| {
            let is_large = scale.less(1);
            let factor = is_large.r#where(&scale * power_of_two(shrinking), scale);
            is_large.r#where(shrunk_sum, sum).by_parts(dtype, |part| part * &factor / count.astype(real))
        })?;
        Ok(Centre { mean, scale: scale.into(), count })
    }
}
