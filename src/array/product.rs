//! Products of many floats, which overflow or underflow only if their result does.

use smallvec::smallvec;

use super::{Array, Input, compose, reduce};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::expr::{Composite, Expr, Formula, NodeId, Value};
use crate::layout::Axes;
use crate::work::Combiner;

/// Products of floats, each kept as a moderate number and a count of large powers of two.
///
/// A block's own product may overflow although no running product does, and must not turn those into NaN or infinity.
#[derive(Clone, Copy)]
pub(crate) struct ScaledProduct {
    dtype: DType,
    counter: DType,
}

/// The moderate number and the count.
type Scaled = [Expr; 2];

impl ScaledProduct {
    pub fn new(dtype: DType, factors: usize) -> Self {
        // A factor adds at most five to the count.
        Self { dtype, counter: if factors < 1 << 28 { DType::I32 } else { DType::I64 } }
    }

    /// What a count stands for. The moderate number is kept between `power(-1)` and `power(1)`.
    fn power(self, count: i32) -> f64 {
        2f64.powi(count * if self.dtype.is_wide() { 256 } else { 32 })
    }

    /// Moves `step` powers into the count where `up` holds, and out of it where `down` does.
    fn shift(self, [number, count]: Scaled, [up, down]: [Expr; 2], step: i32) -> Scaled {
        let choose = |dtype: DType, choices: [f64; 3]| {
            let [if_up, if_down, otherwise] = choices.map(|choice| Expr::constant(choice).astype(dtype));
            up.r#where(if_up, down.r#where(if_down, otherwise))
        };
        let factor = choose(self.dtype.real(), [self.power(-step), self.power(step), 1.0]);
        let change = choose(self.counter, [step.into(), (-step).into(), 0.0]);
        [number.by_parts(self.dtype, |part| part * &factor), count + change]
    }

    fn moderate(self, scaled: Scaled, step: i32) -> Scaled {
        let size = scaled[0].largest_part(self.dtype);
        self.shift(scaled, [size.greater(self.power(step)), size.less(self.power(-step))], step)
    }

    /// Takes a factor to its moderate number and its count.
    pub fn split(self) -> Composite {
        Composite::new(|[factor]| {
            let unscaled = [factor, Expr::constant(0).astype(self.counter)];
            [2, 1, 1].into_iter().fold(unscaled, |scaled, step| self.moderate(scaled, step))
        })
    }

    pub fn multiplying(self) -> Result<Formula> {
        Composite::new(|[a, a_count, b, b_count]| self.moderate([a * b, a_count + b_count], 1))
            .merging(&[self.dtype, self.counter])
    }

    /// Six powers take any moderate number to zero or infinity, so no more need be applied.
    pub fn join(self, numbers: &Array, counts: &Array) -> Result<Array> {
        compose(numbers.device(), [numbers.into(), counts.into()], None, |mut scaled| {
            for step in [2, 2, 1, 1] {
                let directions = [scaled[1].less_equal(-step), scaled[1].greater_equal(step)];
                scaled = self.shift(scaled, directions, step);
            }
            scaled[0].clone()
        })
    }
}

/// The product along `axes` of what `factor` makes of the broadcast inputs. `dtype` is inexact, and not float16.
pub(crate) fn reduce_product(
    inputs: &mut [Input],
    axes: &Axes,
    dtype: DType,
    factor: &dyn Fn(&mut Formula, &[Value]) -> Result<NodeId>,
) -> Result<Array> {
    let shape = Input::broadcast(inputs)?;
    let product = ScaledProduct::new(dtype, axes.resolve(shape.len())?.iter().map(|&axis| shape[axis]).product());
    let identities = smallvec![Scalar::from(1).to_bits(dtype)?, [0; 4]];
    let split = product.split();
    let parts = reduce(inputs, axes, &Combiner { formula: product.multiplying()?, identities }, &|formula, values| {
        let factor = factor(formula, values)?;
        split.lower(formula, &[factor.into()])
    })?;
    product.join(&parts[0], &parts[1])
}
