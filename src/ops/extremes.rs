//! The least and greatest elements, and where they are. Complex numbers are ordered by real and then imaginary part.

use num_complex::Complex64;
use smallvec::smallvec;

use super::common::{named, positions_along};
use super::statistics::Nans;
use crate::array::functions::subtract;
use crate::array::{Array, elementwise, reduce_composite};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};
use crate::expr::{Composite, Expr, Op, Value};
use crate::layout::{Axes, Dims, Order, Tuple};
use crate::work::Combiner;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Least,
    Greatest,
}

impl End {
    fn pick<T>(self, if_least: T, if_greatest: T) -> T {
        if self == Self::Least { if_least } else { if_greatest }
    }

    /// The value that beats no other.
    fn opposite(self, dtype: DType) -> Scalar {
        let infinity = self.pick(f64::INFINITY, f64::NEG_INFINITY);
        match dtype.integer_range() {
            Some((least, greatest)) => Scalar::Int(self.pick(greatest, least)),
            None if dtype == DType::Bool => self.pick(true, false).into(),
            None if dtype.is_complex() => Complex64::new(infinity, infinity).into(),
            None => infinity.into(),
        }
    }

    /// The lesser or the greater of two.
    pub fn better(self, [a, b]: [Expr; 2], skips_nans: bool) -> Expr {
        let chosen = self.pick(a.minimum(&b), a.maximum(&b));
        if skips_nans { a.isnan().r#where(&b, b.isnan().r#where(&a, chosen)) } else { chosen }
    }

    fn of_values(self, dtype: DType, skips_nans: bool) -> Result<Combiner> {
        let choose = self.pick(Op::Minimum, Op::Maximum);
        if !skips_nans {
            return Combiner::new(choose, dtype, self.opposite(dtype).to_bits(dtype)?);
        }
        let formula = Composite::new(|pair| [self.better(pair, true)]).merging(&[dtype])?;
        Ok(Combiner { formula, identities: smallvec![Scalar::from(f64::NAN).to_bits(dtype)?] })
    }

    /// Merges pairs of a value and its place. A NaN beats any number, and the earlier place wins a tie.
    fn of_places(self, dtype: DType, place_dtype: DType) -> Result<Combiner> {
        let merging = Composite::new(|[a, a_place, b, b_place]| {
            let is_earlier = b_place.less(&a_place);
            let mut b_wins = a.equal(&b).r#where(&is_earlier, self.pick(b.less(&a), b.greater(&a)));
            if dtype.is_inexact() {
                b_wins = a.isnan().r#where(b.isnan().logical_and(is_earlier), b.isnan().logical_or(b_wins));
            }
            [b_wins.r#where(b, a), b_wins.r#where(b_place, a_place)]
        });
        let formula = merging.merging(&[dtype, place_dtype])?;
        let identities = smallvec![self.opposite(dtype).to_bits(dtype)?, nowhere(place_dtype).to_bits(place_dtype)?];
        Ok(Combiner { formula, identities })
    }
}

/// The place that comes after all others.
fn nowhere(place_dtype: DType) -> Scalar {
    End::Least.opposite(place_dtype)
}

impl Array {
    /// The least element along `axes`, or NaN if there is one. An empty axis is an error.
    pub fn min(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("min", || self.extreme(End::Least, &axes.into(), Nans::Keep))
    }

    /// The greatest element along `axes`, or NaN if there is one. An empty axis is an error.
    pub fn max(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("max", || self.extreme(End::Greatest, &axes.into(), Nans::Keep))
    }

    /// The greatest element along `axes` less the least, in their own dtype.
    pub fn ptp(&self, axes: impl Into<Axes>) -> Result<Array> {
        let axes = axes.into();
        let end = |end| self.extreme(end, &axes, Nans::Keep);
        named("ptp", || subtract(end(End::Greatest)?, end(End::Least)?))
    }

    /// The least element that is not NaN, or NaN if all are.
    pub fn nanmin(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("nanmin", || self.extreme(End::Least, &axes.into(), Nans::Skip))
    }

    /// The greatest element that is not NaN, or NaN if all are.
    pub fn nanmax(&self, axes: impl Into<Axes>) -> Result<Array> {
        named("nanmax", || self.extreme(End::Greatest, &axes.into(), Nans::Skip))
    }

    /// The int64 index of the first NaN, or else of the first least element. Several axes count as one, in C order.
    pub fn argmin(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.place_of_extreme("argmin", End::Least, &axes.into(), Nans::Keep)
    }

    /// The int64 index of the first NaN, or else of the first greatest element. Several axes count as one, in C order.
    pub fn argmax(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.place_of_extreme("argmax", End::Greatest, &axes.into(), Nans::Keep)
    }

    /// Like [`argmin`](Self::argmin), skipping NaN. If that leaves nothing, reading the result is an error.
    pub fn nanargmin(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.place_of_extreme("nanargmin", End::Least, &axes.into(), Nans::Skip)
    }

    /// Like [`argmax`](Self::argmax), skipping NaN. If that leaves nothing, reading the result is an error.
    pub fn nanargmax(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.place_of_extreme("nanargmax", End::Greatest, &axes.into(), Nans::Skip)
    }

    fn nonempty_axes(&self, axes: &Axes) -> Result<Dims> {
        let (axes, shape) = (axes.resolve(self.ndim())?, self.shape());
        for &axis in &axes {
            ensure!(shape[axis] > 0, Value, "axis {axis} of shape {} has no element to choose", Tuple(shape));
        }
        Ok(axes)
    }

    pub(super) fn extreme(&self, end: End, axes: &Axes, nans: Nans) -> Result<Array> {
        self.nonempty_axes(axes)?;
        self.fold_extreme(end, axes, nans)
    }

    /// Along an empty axis it gives a value that beats no other.
    pub(super) fn fold_extreme(&self, end: End, axes: &Axes, nans: Nans) -> Result<Array> {
        let combiner = end.of_values(self.dtype(), nans.are_skipped_in(self))?;
        let [extreme] = reduce_composite([self.into()], axes, &combiner, |element| element)?;
        Ok(extreme)
    }

    fn place_of_extreme(&self, name: &str, end: End, axes: &Axes, nans: Nans) -> Result<Array> {
        named(name, || {
            let (reduced, dtype, skips) = (self.nonempty_axes(axes)?, self.dtype(), nans.are_skipped_in(self));
            let count: usize = reduced.iter().map(|&axis| self.shape()[axis]).product();
            let place_dtype = if u32::try_from(count).is_ok() { DType::U32 } else { DType::I64 };
            let nowhere = nowhere(place_dtype);
            let inputs = [self.into(), positions_along(self.shape(), &reduced)];
            let [_, places] = reduce_composite(inputs, axes, &end.of_places(dtype, place_dtype)?, |[x, place]| {
                let place = place.astype(place_dtype);
                match skips {
                    true => [x.isnan().r#where(end.opposite(dtype), &x), x.isnan().r#where(nowhere, place)],
                    false => [x, place],
                }
            })?;
            elementwise(self.device(), &mut [places.into()], Some(Order::C), &|formula, values| {
                let place = formula.convert(values[0], DType::I64)?;
                if !skips {
                    return Ok(place);
                }
                let exists = formula.apply(Op::NotEqual, &[values[0], Value::Constant(nowhere)])?;
                Ok(formula.require(place, exists, &error!(Value, "{name}: a slice holds nothing but NaN")))
            })
        })
    }
}
