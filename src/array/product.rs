//! Products of many floats, which overflow or underflow only if their result does.

use smallvec::smallvec;

use super::{Array, Input, elementwise, reduce};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::expr::{Formula, NodeId, Op, Value};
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
type Scaled = [NodeId; 2];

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
    fn shift(
        self,
        formula: &mut Formula,
        [number, count]: Scaled,
        [up, down]: [NodeId; 2],
        step: i32,
    ) -> Result<Scaled> {
        let mut choose = |dtype: DType, choices: [f64; 3]| {
            let [if_up, if_down, otherwise] = choices.map(|choice| formula.convert(Value::constant(choice), dtype));
            let unless_up = formula.apply(Op::Where, &[down.into(), if_down?.into(), otherwise?.into()])?;
            formula.apply(Op::Where, &[up.into(), if_up?.into(), unless_up.into()])
        };
        let factor = choose(self.dtype.real(), [self.power(-step), self.power(step), 1.0])?;
        let change = choose(self.counter, [step.into(), (-step).into(), 0.0])?;
        let mut scale = |part: Op| {
            let part = formula.apply(part, &[number.into()])?;
            formula.apply(Op::Multiply, &[part.into(), factor.into()])
        };
        let mut scaled = scale(Op::Real)?;
        if self.dtype.is_complex() {
            let imaginary = scale(Op::Imag)?;
            scaled = formula.apply(Op::Complex, &[scaled.into(), imaginary.into()])?;
        }
        Ok([scaled, formula.apply(Op::Add, &[count.into(), change.into()])?])
    }

    fn moderate(self, formula: &mut Formula, scaled: Scaled, step: i32) -> Result<Scaled> {
        let mut size_of = |part: Op| {
            let part = formula.apply(part, &[scaled[0].into()])?;
            formula.apply(Op::Abs, &[part.into()])
        };
        let mut size = size_of(Op::Real)?;
        if self.dtype.is_complex() {
            let imaginary = size_of(Op::Imag)?;
            size = formula.apply(Op::Maximum, &[size.into(), imaginary.into()])?;
        }
        let is_large = formula.apply(Op::Greater, &[size.into(), Value::constant(self.power(step))])?;
        let is_small = formula.apply(Op::Less, &[size.into(), Value::constant(self.power(-step))])?;
        self.shift(formula, scaled, [is_large, is_small], step)
    }

    pub fn split(self, formula: &mut Formula, factor: NodeId) -> Result<Scaled> {
        let unscaled = [factor, formula.convert(Value::constant(0), self.counter)?];
        [2, 1, 1].into_iter().try_fold(unscaled, |scaled, step| self.moderate(formula, scaled, step))
    }

    pub fn multiplying(self) -> Result<Formula> {
        let mut formula = Formula::default();
        let [a, a_count, b, b_count] =
            [0, 1, 2, 3].map(|number| Value::from(formula.input(number, [self.dtype, self.counter][number % 2])));
        let product = [formula.apply(Op::Multiply, &[a, b])?, formula.apply(Op::Add, &[a_count, b_count])?];
        formula.program.outputs = self.moderate(&mut formula, product, 1)?.into();
        Ok(formula)
    }

    /// Six powers take any moderate number to zero or infinity, so no more need be applied.
    pub fn join(self, formula: &mut Formula, values: &[Value]) -> Result<NodeId> {
        let mut scaled = [formula.convert(values[0], self.dtype)?, formula.convert(values[1], self.counter)?];
        for step in [2, 2, 1, 1] {
            let up = formula.apply(Op::LessEqual, &[scaled[1].into(), Value::constant(-step)])?;
            let down = formula.apply(Op::GreaterEqual, &[scaled[1].into(), Value::constant(step)])?;
            scaled = self.shift(formula, scaled, [up, down], step)?;
        }
        Ok(scaled[0])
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
    let parts = reduce(inputs, axes, &Combiner { formula: product.multiplying()?, identities }, &|formula, values| {
        let factor = factor(formula, values)?;
        Ok(product.split(formula, factor)?.into())
    })?;
    let inputs = &mut [(&parts[0]).into(), (&parts[1]).into()];
    elementwise(parts[0].device(), inputs, None, &|formula, values| product.join(formula, values))
}
