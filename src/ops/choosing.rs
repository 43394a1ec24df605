//! Choosing among arrays, and writing through flat indices and masks.

use super::common::{count_up, flat, named, narrow, with_dtype};
use super::positions::digits;
use super::{IndexMode, Selector, result_type};
use crate::array::functions::{equal, r#where};
use crate::array::{Array, Operand, compose};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::{Dims, Order, Tuple, normalize_axis};

/// At each place, the choice whose condition is the first to hold there, or else `default`. They all broadcast.
pub fn select(conditions: &[&Array], choices: &[&Array], default: impl Into<Operand>) -> Result<Array> {
    named("select", || {
        let (count, default) = (conditions.len(), default.into());
        ensure!(count == choices.len(), Value, "there are {count} conditions, but {} choices", choices.len());
        ensure!(count > 0, Value, "it needs at least one condition");
        let mut dtypes: Vec<_> = choices.iter().map(|choice| choice.dtype()).collect();
        let mut numbers = Vec::new();
        match &default {
            Operand::Array(array) => dtypes.push(array.dtype()),
            Operand::Scalar(number) => numbers.push(*number),
        }
        let dtype = result_type(&dtypes, &numbers)?;
        let mut chosen = match default {
            Operand::Array(array) => with_dtype(array, dtype)?,
            Operand::Scalar(number) => choices[0].device().fill(&[], number, dtype)?,
        };
        for (number, (&condition, &choice)) in conditions.iter().zip(choices).enumerate().rev() {
            ensure!(condition.dtype() == DType::Bool, DType, "condition {number} is {}, not bool", condition.dtype());
            chosen = r#where(condition, with_dtype(choice.clone(), dtype)?, chosen)?;
        }
        Ok(chosen)
    })
}

/// Stores values at indices of the flattened array, going round the values as often as it takes. Where an index
/// repeats, the last value stays. It waits to check the indices, and if one is out of range it writes nothing.
pub fn put(array: &Array, indices: &Array, values: &Array, mode: IndexMode) -> Result<()> {
    block_on(put_async(array, indices, values, mode))
}

/// [`put`], without blocking.
pub async fn put_async(array: &Array, indices: &Array, values: &Array, mode: IndexMode) -> Result<()> {
    let stored = async {
        array.ensure_writable("the destination")?;
        ensure!(array.size() > 0 || indices.size() == 0, Index, "an empty array has no elements to replace");
        if indices.size() == 0 || values.size() == 0 {
            return Ok(());
        }
        ensure!(!indices.dtype().is_inexact(), DType, "the indices must be integers, not {}", indices.dtype());
        let places = match mode {
            IndexMode::Raise if indices.dtype().is_integer() => flat(indices)?,
            IndexMode::Raise => flat(indices)?.astype(DType::I64)?,
            _ => mode.confine(&flat(indices)?, array.size())?,
        };
        array.set_flat(&places, values.cycled(places.shape())?).await
    };
    stored.await.map_err(|error| error.during("put"))
}

impl Array {
    /// At each place, the element of the choice that this array's integer there numbers. They all broadcast.
    /// If a number is out of range, the error comes when the result is read.
    pub fn choose(&self, choices: &[&Array], mode: IndexMode) -> Result<Array> {
        named("choose", || {
            ensure!(!choices.is_empty(), Value, "it needs at least one choice");
            let dtype = DType::common(&choices.iter().map(|choice| choice.dtype()).collect::<Vec<_>>());
            let numbers = mode.confine(self, choices.len())?.astype(DType::U32)?;
            let mut chosen = with_dtype(choices[0].clone(), dtype)?;
            // Even a lone choice takes on the numbers' shape, and their check.
            for (number, &choice) in choices.iter().enumerate().skip(usize::from(choices.len() > 1)) {
                chosen = r#where(equal(&numbers, number)?, with_dtype(choice.clone(), dtype)?, chosen)?;
            }
            if mode == IndexMode::Raise { chosen.eval().cloned() } else { Ok(chosen) }
        })
    }

    /// The slices along an axis, or the elements of the flattened array, at which a vector is nonzero. Where the vector
    /// is too short, it counts as zero. It waits for their number.
    pub fn compress(&self, condition: &Array, axis: impl Into<Option<isize>>) -> Result<Array> {
        block_on(self.compress_async(condition, axis.into()))
    }

    /// [`compress`](Self::compress), without blocking.
    pub async fn compress_async(&self, condition: &Array, axis: Option<isize>) -> Result<Array> {
        let kept = async {
            ensure!(condition.ndim() == 1, Shape, "the condition has shape {}, not one axis", Tuple(condition.shape()));
            let (array, axis) = self.at_least(1)?.along(axis)?;
            array.kept(condition, axis).await
        };
        kept.await.map_err(|error| error.during("compress"))
    }

    /// The slices at which a vector is nonzero, in C order.
    pub(super) async fn kept(&self, condition: &Array, axis: usize) -> Result<Array> {
        if self.ndim() == 1 && condition.size() <= self.size() {
            let mask = with_dtype(condition.clone(), DType::Bool)?;
            return narrow(self, 0, 0, mask.size()).get_async(&[mask.into()]).await;
        }
        let kept = self.take(&condition.flatnonzero_async().await?, axis as isize)?;
        if condition.size() > self.shape()[axis] {
            kept.eval()?.verify().await?;
        }
        Ok(kept)
    }

    /// The array and one of its axes. With no axis, it is the flattened array and its only one.
    pub(super) fn along(&self, axis: Option<isize>) -> Result<(Array, usize)> {
        match axis {
            Some(axis) => Ok((self.clone(), normalize_axis(axis, self.ndim())?)),
            None => Ok((flat(self)?, 0)),
        }
    }

    /// Its elements repeated to fill a shape, or its only one, which broadcasts for less.
    fn cycled(&self, shape: &[usize]) -> Result<Array> {
        match self.size() {
            1 => self.reshape(&[0usize; 0]),
            size if size == shape.iter().product::<usize>() => self.reshape(shape),
            _ => self.resize(shape),
        }
    }

    /// Writes at flat indices, whatever the strides.
    async fn set_flat(&self, places: &Array, values: Array) -> Result<()> {
        if let Some(layout) = self.layout().reshape(&[self.size()]) {
            return self.with_layout(layout).set_checked_async(&[places.into()], values.into()).await;
        }
        // A length may not fit a narrow integer.
        let places = if places.dtype().is_wide() { places.clone() } else { places.astype(DType::I64)? };
        let index: Vec<Selector> = digits(&places, self.shape(), Order::C)?.into_iter().map(Into::into).collect();
        self.set_checked_async(&index, values.into()).await
    }

    /// Where a mask of the same size is nonzero, stores the value that has that place when the values are repeated.
    pub fn putmask(&self, mask: &Array, values: &Array) -> Result<()> {
        named("putmask", || {
            let mask = self.own_mask(mask)?;
            if values.size() == 0 {
                return Ok(());
            }
            self.assign(r#where(mask, with_dtype(values.cycled(self.shape())?, self.dtype())?, self)?)
        })
    }

    /// Where a mask of the same size is nonzero, stores the values in turn, going round them as often as it takes.
    pub fn place(&self, mask: &Array, values: &Array) -> Result<()> {
        named("place", || {
            ensure!(values.size() > 0, Value, "there are no values to place");
            let mask = self.own_mask(mask)?;
            if values.size() == 1 {
                return self.putmask(&mask, values);
            }
            let inputs = [flat(&mask)?.cumulative_sum(0)?.into(), values.size().into()];
            let turns = compose(self.device(), inputs, None, |[count, period]| (count - 1) % period)?;
            self.putmask(&mask, &flat(values)?.take(&turns, 0)?)
        })
    }

    fn own_mask(&self, mask: &Array) -> Result<Array> {
        self.ensure_writable("the destination")?;
        let (ours, theirs) = (self.size(), mask.size());
        ensure!(ours == theirs, Shape, "the array has {ours} elements, and the mask {theirs}");
        with_dtype(mask.clone(), DType::Bool)?.reshape(self.shape())
    }

    /// In each line along `axis`, stores values at the places that the same line of `indices` names. With no axis, the
    /// array is flattened. It waits to check the indices, and if one is out of range it writes nothing.
    pub fn put_along_axis(&self, indices: &Array, values: &Array, axis: impl Into<Option<isize>>) -> Result<()> {
        block_on(self.put_along_axis_async(indices, values, axis.into()))
    }

    /// [`put_along_axis`](Self::put_along_axis), without blocking.
    pub async fn put_along_axis_async(&self, indices: &Array, values: &Array, axis: Option<isize>) -> Result<()> {
        let stored = async {
            let rank = if axis.is_some() { self.ndim() } else { 1 };
            ensure!(indices.dtype().is_integer(), Index, "the indices must be integers, not {}", indices.dtype());
            ensure!(
                indices.ndim() == rank,
                Shape,
                "indices of shape {} don't have {rank} axes",
                Tuple(indices.shape())
            );
            let Some(axis) = axis else { return self.set_flat(indices, values.clone()).await };
            let axis = normalize_axis(axis, rank)?;
            let selector = |other: usize| -> Result<Selector> {
                let line: Dims = (0..rank).map(|it| if it == other { self.shape()[other] } else { 1 }).collect();
                Ok(if other == axis {
                    indices.into()
                } else {
                    count_up(self.device(), line[other])?.reshape(&line)?.into()
                })
            };
            self.set_checked_async(&(0..rank).map(selector).collect::<Result<Vec<_>>>()?, values.into()).await
        };
        stored.await.map_err(|error| error.during("put_along_axis"))
    }
}
