//! Running sums and products.

use smallvec::smallvec;

use super::common::{flat, named};
use crate::array::{Array, ScaledProduct, scan};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::{Formula, Op, Value};
use crate::layout::normalize_axis;
use crate::work::Combiner;

/// How [`Array::cumulative_sum`] and [`Array::cumulative_prod`] run. An axis number converts to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cumulative {
    axis: Option<isize>,
    dtype: Option<DType>,
    include_initial: bool,
    skips_nan: bool,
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

    /// Sets whether an element that is NaN leaves the total as it is: NumPy's `nancumsum` and `nancumprod`.
    #[must_use]
    pub fn skip_nan(self, skips_nan: bool) -> Self {
        Self { skips_nan, ..self }
    }
}

impl From<isize> for Cumulative {
    fn from(axis: isize) -> Self {
        Self::along(axis)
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
        named("cumulative_sum", || self.running_totals(Op::Add, how.into()))
    }

    /// The running products along an axis. One that overflows or underflows does not spoil those after it.
    #[doc(alias = "cumprod")]
    pub fn cumulative_prod(&self, how: impl Into<Cumulative>) -> Result<Array> {
        named("cumulative_prod", || self.running_totals(Op::Multiply, how.into()))
    }

    pub(super) fn running_totals(&self, op: Op, how: Cumulative) -> Result<Array> {
        ensure!(how.axis.is_some() || self.ndim() <= 1, Value, "an array of rank {} needs an axis", self.ndim());
        let array = if self.ndim() == 0 { flat(self)? } else { self.clone() };
        let axis = normalize_axis(how.axis.unwrap_or(0), array.ndim())?;
        let dtype = how.dtype.unwrap_or(self.total_dtype());
        let accumulator = if dtype == DType::F16 { DType::F32 } else { dtype };
        let element = |formula: &mut Formula, values: &[Value]| {
            let mut element = formula.convert(values[0], dtype)?;
            if how.skips_nan {
                let (is_nan, neutral) = (formula.apply(Op::IsNan, &values[..1])?, Value::constant(op == Op::Multiply));
                element = formula.apply(Op::Where, &[is_nan.into(), neutral, element.into()])?;
            }
            formula.convert(element, accumulator)
        };
        let initial = how.include_initial.then_some(i32::from(op == Op::Multiply));
        let totals = if op == Op::Multiply && dtype.is_inexact() {
            let product = ScaledProduct::new(accumulator, array.shape()[axis]);
            let split = product.split();
            let parts = scan(&[&array], axis, initial, &product.multiplying()?, 2, &|formula, values| {
                let factor = element(formula, values)?;
                split.lower(formula, &[factor.into()])
            })?;
            product.join(&parts[0], &parts[1])?
        } else {
            let combine = Combiner::new(op, accumulator, [0; 4])?.formula;
            scan(&[&array], axis, initial, &combine, 1, &|formula, values| Ok(smallvec![element(formula, values)?]))?
                .remove(0)
        };
        if accumulator == dtype { Ok(totals) } else { totals.astype(dtype) }
    }
}
