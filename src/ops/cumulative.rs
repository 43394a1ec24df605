//! Running sums and products.

use smallvec::smallvec;

use super::common::{flat, named};
use crate::array::{Array, elementwise, scan};
use crate::dtype::{DType, DTypeKind};
use crate::error::{Result, ensure};
use crate::expr::{Formula, NodeId, Op, Value};
use crate::kernel::reduce::Combiner;
use crate::layout::normalize_axis;

/// How [`Array::cumulative_sum`] and [`Array::cumulative_prod`] run. An axis number converts to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cumulative {
    axis: Option<isize>,
    dtype: Option<DType>,
    include_initial: bool,
}

impl Cumulative {
    /// Runs along this axis. `None` is allowed only for an array of at most one axis.
    pub fn along(axis: impl Into<Option<isize>>) -> Self {
        Self { axis: axis.into(), ..Self::default() }
    }

    /// Casts the elements to this dtype first. Without it, integers and bool widen to 64 bits.
    #[must_use]
    pub fn dtype(self, dtype: impl Into<Option<DType>>) -> Self {
        Self { dtype: dtype.into(), ..self }
    }

    /// Sets whether the result starts with the total of no elements, and so is longer by one.
    #[must_use]
    pub fn include_initial(self, include_initial: bool) -> Self {
        Self { include_initial, ..self }
    }
}

impl From<isize> for Cumulative {
    fn from(axis: isize) -> Self {
        Self::along(axis)
    }
}

/// Products of floats, each kept as a moderate number and a count of large powers of two.
///
/// A block's own product may overflow although no running product does, and must not turn those into NaN or infinity.
#[derive(Clone, Copy)]
struct ScaledProduct {
    dtype: DType,
    counter: DType,
}

/// The moderate number and the count.
type Scaled = [NodeId; 2];

impl ScaledProduct {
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

    fn split(self, formula: &mut Formula, factor: NodeId) -> Result<Scaled> {
        let unscaled = [factor, formula.convert(Value::constant(0), self.counter)?];
        [2, 1, 1].into_iter().try_fold(unscaled, |scaled, step| self.moderate(formula, scaled, step))
    }

    fn multiplying(self) -> Result<Formula> {
        let mut formula = Formula::default();
        let [a, a_count, b, b_count] =
            [0, 1, 2, 3].map(|number| Value::from(formula.input(number, [self.dtype, self.counter][number % 2])));
        let product = [formula.apply(Op::Multiply, &[a, b])?, formula.apply(Op::Add, &[a_count, b_count])?];
        formula.program.outputs = self.moderate(&mut formula, product, 1)?.into();
        Ok(formula)
    }

    /// Six powers take any moderate number to zero or infinity, so no more need be applied.
    fn join(self, formula: &mut Formula, values: &[Value]) -> Result<NodeId> {
        let mut scaled = [formula.convert(values[0], self.dtype)?, formula.convert(values[1], self.counter)?];
        for step in [2, 2, 1, 1] {
            let up = formula.apply(Op::LessEqual, &[scaled[1].into(), Value::constant(-step)])?;
            let down = formula.apply(Op::GreaterEqual, &[scaled[1].into(), Value::constant(step)])?;
            scaled = self.shift(formula, scaled, [up, down], step)?;
        }
        Ok(scaled[0])
    }
}

impl Array {
    /// The running sums along an axis. They are added as a tree, so they stay accurate however long the axis is.
    ///
    /// ```
    /// # use ndgpu::Cumulative;
    /// let x = ndgpu::default_device()?.array(&[1, 2, 3], &[3])?;
    /// assert_eq!(x.cumulative_sum(0)?.to_vec::<i64>()?, [1, 3, 6]);
    /// assert_eq!(x.cumulative_sum(Cumulative::along(0).include_initial(true))?.to_vec::<i64>()?, [0, 1, 3, 6]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    #[doc(alias = "cumsum")]
    pub fn cumulative_sum(&self, how: impl Into<Cumulative>) -> Result<Array> {
        named("cumulative_sum", || self.accumulate(Op::Add, how.into()))
    }

    /// The running products along an axis. One that overflows or underflows does not spoil those after it.
    #[doc(alias = "cumprod")]
    pub fn cumulative_prod(&self, how: impl Into<Cumulative>) -> Result<Array> {
        named("cumulative_prod", || self.accumulate(Op::Multiply, how.into()))
    }

    fn accumulate(&self, op: Op, how: Cumulative) -> Result<Array> {
        ensure!(how.axis.is_some() || self.ndim() <= 1, Value, "an array of rank {} needs an axis", self.ndim());
        let array = if self.ndim() == 0 { flat(self)? } else { self.clone() };
        let axis = normalize_axis(how.axis.unwrap_or(0), array.ndim())?;
        let dtype = how.dtype.unwrap_or(match self.dtype().kind() {
            DTypeKind::Bool | DTypeKind::Signed => DType::I64,
            DTypeKind::Unsigned => DType::U64,
            _ => self.dtype(),
        });
        let accumulator = if dtype == DType::F16 { DType::F32 } else { dtype };
        let element = |formula: &mut Formula, values: &[Value]| {
            let element = formula.convert(values[0], dtype)?;
            formula.convert(element, accumulator)
        };
        let initial = how.include_initial.then_some(i32::from(op == Op::Multiply));
        let totals = if op == Op::Multiply && dtype.is_inexact() {
            // A factor adds at most five to the count.
            let counter = if array.shape()[axis] < 1 << 28 { DType::I32 } else { DType::I64 };
            let product = ScaledProduct { dtype: accumulator, counter };
            let parts = scan(&[&array], (axis, initial), (&product.multiplying()?, 2), |formula, values| {
                let factor = element(formula, values)?;
                Ok(product.split(formula, factor)?.into())
            })?;
            let parts = &mut [(&parts[0]).into(), (&parts[1]).into()];
            elementwise(self.device(), (parts, None), |formula, values| product.join(formula, values))?
        } else {
            let combine = Combiner::new(op, accumulator, [0; 4])?.formula;
            scan(&[&array], (axis, initial), (&combine, 1), |formula, values| Ok(smallvec![element(formula, values)?]))?
                .remove(0)
        };
        if accumulator == dtype { Ok(totals) } else { totals.astype(dtype) }
    }
}
