//! Sums and products. Each fuses with the expression that it consumes.

use super::common::{named, with_dtype};
use super::statistics::{Nans, accumulator_for};
use crate::array::functions::{add, multiply, r#where};
use crate::array::{Array, Operand, reduce, reduce_product};
use crate::dtype::{DType, DTypeKind, Scalar};
use crate::error::Result;
use crate::expr::{Composite, Formula, Op, Value};
use crate::layout::Axes;
use crate::work::Combiner;

/// NumPy's keywords of a reduction, for [`Array::sum_with`] and its like. Only sums and products take a dtype, and only
/// they and the extremes an initial value.
#[derive(Clone, Debug, Default)]
pub struct Total {
    dtype: Option<DType>,
    pub(super) initial: Option<Operand>,
    pub(super) mask: Option<Operand>,
    pub(super) skips_nan: bool,
}

impl Total {
    /// Casts the elements to this dtype first, which is also the result's.
    #[must_use]
    pub fn dtype(self, dtype: impl Into<Option<DType>>) -> Self {
        Self { dtype: dtype.into(), ..self }
    }

    /// Starts from this value, cast to the result's dtype.
    #[must_use]
    pub fn initial(self, initial: impl Into<Operand>) -> Self {
        Self { initial: Some(initial.into()), ..self }
    }

    /// Takes only the elements where this is true: NumPy's `where`.
    #[must_use]
    pub fn mask(self, mask: impl Into<Operand>) -> Self {
        Self { mask: Some(mask.into()).filter(|mask| !matches!(mask, Operand::Scalar(Scalar::Bool(true)))), ..self }
    }

    /// Sets whether elements that are NaN are left out.
    #[must_use]
    pub fn skip_nan(self, skips_nan: bool) -> Self {
        Self { skips_nan, ..self }
    }

    /// `x`, with `stand_in` where the mask is false.
    pub(super) fn masked(&self, x: &Array, stand_in: impl Into<Operand>) -> Result<Array> {
        match &self.mask {
            None => Ok(x.clone()),
            Some(Operand::Array(mask)) => r#where(mask.broadcast_to(x.shape())?, x, stand_in),
            Some(mask) => r#where(mask.clone(), x, stand_in),
        }
    }
}

impl Array {
    /// The pairwise sum along `axes`. Integers and bool are summed in 64 bits, and float16 in float32.
    pub fn sum(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.sum_as(axes, self.total_dtype())
    }

    /// The sum of the elements after a cast to `dtype`, which is also the result's.
    pub fn sum_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<Array> {
        named("sum", || self.total(Op::Add, &axes.into(), dtype, Nans::Keep))
    }

    /// The product along `axes`, in the dtype that [`sum`](Self::sum) would give. It overflows only if its result does.
    pub fn prod(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.prod_as(axes, self.total_dtype())
    }

    /// The product of the elements after a cast to `dtype`, which is also the result's.
    pub fn prod_as(&self, axes: impl Into<Axes>, dtype: DType) -> Result<Array> {
        named("prod", || self.total(Op::Multiply, &axes.into(), dtype, Nans::Keep))
    }

    /// The sum of the elements that are not NaN.
    pub fn nansum(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("nansum", || self.total(Op::Add, &axes.into(), self.total_dtype(), Nans::Skip))
    }

    /// The product of the elements that are not NaN.
    pub fn nanprod(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("nanprod", || self.total(Op::Multiply, &axes.into(), self.total_dtype(), Nans::Skip))
    }

    /// Whether any element is nonzero.
    pub fn any(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("any", || self.total(Op::Add, &axes.into(), DType::Bool, Nans::Keep))
    }

    /// Whether every element is nonzero.
    pub fn all(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("all", || self.total(Op::Multiply, &axes.into(), DType::Bool, Nans::Keep))
    }

    /// [`sum`](Self::sum) with NumPy's other keywords.
    ///
    /// ```
    /// # use ndgpu::{Total, greater};
    /// let x = ndgpu::default_device()?.array(&[1, -2, 3], &[3])?;
    /// assert_eq!(x.sum_with(.., &Total::default().mask(greater(&x, 0)?).initial(10))?.item::<i64>()?, 14);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn sum_with(&self, axes: impl Into<Axes>, how: &Total) -> Result<Array> {
        named(if how.skips_nan { "nansum" } else { "sum" }, || self.total_with(Op::Add, &axes.into(), how))
    }

    /// [`prod`](Self::prod) with NumPy's other keywords.
    pub fn prod_with(&self, axes: impl Into<Axes>, how: &Total) -> Result<Array> {
        named(if how.skips_nan { "nanprod" } else { "prod" }, || self.total_with(Op::Multiply, &axes.into(), how))
    }

    fn total_with(&self, op: Op, axes: &Axes, how: &Total) -> Result<Array> {
        let terms = how.masked(self, op == Op::Multiply)?;
        let dtype = how.dtype.unwrap_or(self.total_dtype());
        let total = terms.total(op, axes, dtype, if how.skips_nan { Nans::Skip } else { Nans::Keep })?;
        let Some(initial) = &how.initial else { return Ok(total) };
        let initial = self.device().filled(&[], &[], initial.clone(), dtype)?;
        if op == Op::Add { add(total, initial) } else { multiply(total, initial) }
    }

    pub(super) fn total_dtype(&self) -> DType {
        match self.dtype().kind() {
            DTypeKind::Bool | DTypeKind::Signed => DType::I64,
            DTypeKind::Unsigned => DType::U64,
            _ => self.dtype(),
        }
    }

    /// Folds by addition or multiplication.
    pub(super) fn total(&self, op: Op, axes: &Axes, dtype: DType, nans: Nans) -> Result<Array> {
        let (accumulator, identity) = (accumulator_for(dtype), op == Op::Multiply);
        let term = Composite::new(|[x]| [nans.replaced(self, &x, x.astype(dtype), identity).astype(accumulator)]);
        if op == Op::Multiply && dtype.is_inexact() {
            let factor = |formula: &mut Formula, values: &[Value]| Ok(term.lower(formula, values)?[0]);
            return with_dtype(reduce_product(&mut [self.into()], axes, accumulator, &factor)?, dtype);
        }
        let combiner = Combiner::new(op, accumulator, Scalar::from(identity).to_bits(accumulator)?)?;
        let totals = reduce(&mut [self.into()], axes, &combiner, &|formula, values| term.lower(formula, values));
        with_dtype(totals?.remove(0), dtype)
    }
}
