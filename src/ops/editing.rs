//! Copies with elements inserted, deleted or repeated, and views without the zeros at their ends.

use super::common::{count_up, flat, named, narrow, require, with_dtype};
use super::{Selector, Sorting, concat, stack};
use crate::array::functions::{add, greater_equal, less, less_equal, logical_and, logical_not, r#where};
use crate::array::{Array, Operand};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Axes, Dims, Index, Order, Tuple, checked_size};

/// The places along an axis that [`Array::insert`] and [`Array::delete`] take. An integer and an array convert to it.
#[derive(Clone, Debug)]
pub enum Places {
    /// One index.
    One(isize),
    /// Indices, or a bool mask.
    Several(Array),
}

impl From<isize> for Places {
    fn from(index: isize) -> Self {
        Self::One(index)
    }
}

impl From<&Array> for Places {
    fn from(array: &Array) -> Self {
        Self::Several(array.clone())
    }
}

/// The ends that [`Array::trim_zeros`] trims.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trim {
    /// The start of each axis.
    Front,
    /// The end of each axis.
    Back,
    /// Both.
    #[default]
    Both,
}

/// An index counted from the start. `last` is the greatest that is allowed.
fn from_start(index: isize, extent: usize, last: isize) -> Result<usize> {
    ensure!((-(extent as isize)..=last).contains(&index), Index, "index {index} is out of bounds for size {extent}");
    Ok(if index < 0 { index + extent as isize } else { index } as usize)
}

/// Flattened. An empty list has no dtype of its own.
fn integers(indices: &Array) -> Result<Array> {
    if indices.size() == 0 {
        return flat(indices)?.astype(DType::I64);
    }
    ensure!(indices.dtype().is_integer(), Index, "the indices must be integers or bools, not {}", indices.dtype());
    flat(indices)
}

/// An index that selects along one axis, and leaves the others whole.
fn on_axis(axis: usize, selector: Array) -> Vec<Selector> {
    std::iter::repeat_n(Index::from(..).into(), axis).chain([selector.into()]).collect()
}

impl Array {
    /// A copy of any shape, filled with the flattened array as often as it takes. An empty array gives zeros.
    pub fn resize(&self, shape: &[usize]) -> Result<Array> {
        named("resize", || {
            let size = checked_size(shape)?;
            if size == 0 || self.size() == 0 {
                return self.device().fill(shape, 0.into(), self.dtype());
            }
            let period = narrow(&flat(self)?, 0, 0, size.min(self.size()));
            narrow(&period.tile(&[size.div_ceil(period.size())])?, 0, 0, size).reshape(shape)
        })
    }

    /// A copy without some slices along an axis, or elements of the flattened array. For several, it waits for their number.
    pub fn delete(&self, places: impl Into<Places>, axis: impl Into<Option<isize>>) -> Result<Array> {
        block_on(self.delete_async(places.into(), axis.into()))
    }

    /// [`delete`](Self::delete), without blocking.
    pub async fn delete_async(&self, places: Places, axis: Option<isize>) -> Result<Array> {
        let rest = async {
            let (array, axis) = self.along(axis)?;
            let extent = array.shape()[axis];
            let is_kept = match places {
                Places::One(index) => {
                    let place = from_start(index, extent, extent as isize - 1)?;
                    let (before, after) = (narrow(&array, axis, 0, place), extent - place - 1);
                    return concat(&[&before, &narrow(&array, axis, place + 1, after)], axis as isize);
                }
                Places::Several(mask) if mask.dtype() == DType::Bool => {
                    let shown = Tuple(mask.shape());
                    ensure!(mask.shape() == [extent], Shape, "a mask of shape {shown} doesn't fit {extent} elements");
                    logical_not(mask)?
                }
                Places::Several(indices) => self.all_but(&integers(&indices)?, extent).await?,
            };
            array.kept(&is_kept, axis).await
        };
        rest.await.and_then(|rest| rest.as_contiguous(self.own_order())).map_err(|error| error.during("delete"))
    }

    /// A mask that is false at the indices.
    async fn all_but(&self, indices: &Array, extent: usize) -> Result<Array> {
        let mask = self.device().fill(&[extent], true.into(), DType::Bool)?;
        mask.set_checked_async(&[indices.into()], false.into()).await.map(|()| mask)
    }

    fn own_order(&self) -> Order {
        if self.is_contiguous(Order::F) && !self.is_contiguous(Order::C) { Order::F } else { Order::C }
    }

    /// A copy with values put in before some slices along an axis, or elements of the flattened array. One index takes
    /// as many values as there are, and several take one each. For an array of places, it waits to check them.
    pub fn insert(
        &self,
        places: impl Into<Places>,
        values: impl Into<Operand>,
        axis: impl Into<Option<isize>>,
    ) -> Result<Array> {
        block_on(self.insert_async(places.into(), values.into(), axis.into()))
    }

    /// [`insert`](Self::insert), without blocking.
    pub async fn insert_async(&self, places: Places, values: Operand, axis: Option<isize>) -> Result<Array> {
        let whole = async {
            let (array, axis) = self.along(axis)?;
            let values = match values {
                Operand::Array(values) => with_dtype(values, self.dtype())?,
                Operand::Scalar(number) => self.device().fill(&[], number, self.dtype())?,
            };
            let layers = values.at_least(array.ndim())?;
            // As in `x[:, i] = values`, a lone index leaves its axis out of the values.
            let lone = layers.moveaxis(&[0], &[axis as isize])?;
            let places = match places {
                Places::One(index) => return array.with_layers(index, &lone, axis),
                Places::Several(places) => places,
            };
            let is_mask = places.dtype() == DType::Bool;
            let fits = places.ndim() == 1 || (places.ndim() == 0 && !is_mask);
            ensure!(fits, Shape, "the places have shape {}, not one axis", Tuple(places.shape()));
            let indices = if is_mask { places.flatnonzero_async().await? } else { integers(&places)? };
            if indices.size() != 1 {
                return array.with_each(&indices, values, axis).await;
            }
            let index = indices.astype_checked(DType::I64)?.read::<i64>()?.await?[0];
            let index = index.clamp(isize::MIN as i64, isize::MAX as i64) as isize;
            array.with_layers(index, if places.ndim() == 0 { &lone } else { &layers }, axis)
        };
        whole.await.and_then(|whole| whole.as_contiguous(self.own_order())).map_err(|error| error.during("insert"))
    }

    fn with_layers(&self, index: isize, layers: &Array, axis: usize) -> Result<Array> {
        let (extent, mut shape) = (self.shape()[axis], Dims::from(self.shape()));
        let place = from_start(index, extent, extent as isize)?;
        shape[axis] = layers.shape()[axis];
        let (before, after) = (narrow(self, axis, 0, place), narrow(self, axis, place, extent - place));
        concat(&[&before, &layers.as_value_for(&shape)?, &after], axis as isize)
    }

    async fn with_each(&self, indices: &Array, values: Array, axis: usize) -> Result<Array> {
        let (extent, mut shape) = (self.shape()[axis], Dims::from(self.shape()));
        let indices = indices.astype_checked(DType::I64)?;
        let indices = r#where(less(&indices, 0)?, add(&indices, extent)?, &indices)?;
        let is_inside = logical_and(greater_equal(&indices, 0)?, less_equal(&indices, extent)?)?;
        let indices = require(&indices, &is_inside, error!(Index, "an index is out of bounds for size {extent}"))?;
        // Each value moves on by the number of those that go in before it.
        let earlier = self.device().fill(indices.shape(), 0.into(), DType::I64)?;
        let order = indices.argsort(Sorting::along(0))?;
        earlier.set_checked_async(&[order.into()], count_up(self.device(), indices.size())?.into()).await?;
        let targets = add(indices, earlier)?;
        shape[axis] += targets.size();
        let is_old = self.all_but(&targets, shape[axis]).await?;
        let whole = Array::unwritten_along(self.device(), self.dtype(), &shape, &self.own_order().axes(shape.len()))?;
        whole.set_async(&on_axis(axis, targets), values.into()).await?;
        whole.set_async(&on_axis(axis, is_old), self.into()).await.map(|()| whole)
    }

    /// The smallest view that holds every nonzero element, trimmed only along these axes and at these ends. It waits.
    pub fn trim_zeros(&self, trim: Trim, axes: impl Into<Axes>) -> Result<Array> {
        block_on(self.trim_zeros_async(trim, axes.into()))
    }

    /// [`trim_zeros`](Self::trim_zeros), without blocking.
    pub async fn trim_zeros_async(&self, trim: Trim, axes: Axes) -> Result<Array> {
        let trimmed = async {
            let mut view = self.clone();
            for axis in axes.resolve(self.ndim())?.into_iter().filter(|&axis| self.shape()[axis] > 0) {
                let others: Vec<_> = (0..self.ndim() as isize).filter(|&other| other != axis as isize).collect();
                let is_used = self.any(others.as_slice())?;
                let answers = [is_used.any(..)?, is_used.argmax(0)?, is_used.reversed(&[0]).argmax(0)?];
                let found = stack(&answers.each_ref(), 0)?.read::<i64>()?.await?;
                let front = if trim == Trim::Back { 0 } else { found[1] as usize };
                let back = if trim == Trim::Front { 0 } else { found[2] as usize };
                view = narrow(&view, axis, front, if found[0] == 0 { 0 } else { self.shape()[axis] - front - back });
            }
            Ok(view)
        };
        trimmed.await.map_err(|error: crate::Error| error.during("trim_zeros"))
    }
}
