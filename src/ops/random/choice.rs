//! Samples of a population, and shuffles.

use super::distribution::{Source, formula, guarded};
use super::{Generator, scale_block};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Order, Tuple, checked_size, normalize_axis};
use crate::ops::common::{flat, narrow, with_dtype};

/// How [`Generator::choice`] draws. By default it puts each item back, and all have the same chance.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    is_distinct: bool,
    chances: Option<Array>,
}

impl Choice {
    /// Sets whether an item can be drawn again.
    #[must_use]
    pub fn replace(self, replace: bool) -> Self {
        Self { is_distinct: !replace, ..self }
    }

    /// Sets each item's chance. They must add up to 1.
    #[must_use]
    pub fn chances<'a>(self, chances: impl Into<Option<&'a Array>>) -> Self {
        Self { chances: chances.into().cloned(), ..self }
    }
}

impl Generator {
    /// A sample of the slices of `population` along an axis, whose place the axes of `size` take.
    ///
    /// ```
    /// # use ndgpu::Choice;
    /// let gpu = ndgpu::default_device()?;
    /// let (items, chances) = (gpu.array(&[10, 20, 30], &[3])?, gpu.array(&[0.5, 0.0, 0.5], &[3])?);
    /// let pair = gpu.generator(1).choice(&items, &[2], 0, &Choice::default().chances(&chances).replace(false))?;
    /// assert_eq!(pair.sort(0)?.to_vec::<i32>()?, [10, 30]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn choice(&mut self, population: &Array, size: &[usize], axis: isize, how: &Choice) -> Result<Array> {
        self.attempt("choice", |generator| {
            ensure!(population.ndim() > 0, Value, "the population must have an axis, or be an integer");
            let count = population.shape()[normalize_axis(axis, population.ndim())?];
            population.take(&generator.places(count, size, how)?.to_device(population.device())?, axis)
        })
    }

    /// A sample of the int64 numbers below `count`.
    pub fn choice_below(&mut self, count: usize, size: &[usize], how: &Choice) -> Result<Array> {
        self.attempt("choice", |generator| generator.places(count, size, how))
    }

    /// A copy in which each line along `axis` is shuffled by itself. With no axis, all the elements are.
    pub fn permuted(&mut self, array: &Array, axis: impl Into<Option<isize>>) -> Result<Array> {
        self.attempt("permuted", |generator| {
            let Some(axis) = axis.into() else { return generator.shuffled(&flat(array)?)?.reshape(array.shape()) };
            normalize_axis(axis, array.ndim())?;
            array.take_along_axis(&generator.bits(array.shape())?.argsort(axis)?.to_device(array.device())?, axis)
        })
    }

    fn places(&mut self, count: usize, size: &[usize], how: &Choice) -> Result<Array> {
        let wanted = checked_size(size)?;
        ensure!(count > 0 || wanted == 0, Value, "nothing can be drawn from an empty population");
        ensure!(!how.is_distinct || wanted <= count, Value, "{count} items have no {wanted} that are distinct");
        let chances = how.chances.as_ref().map(|chances| self.checked_chances(chances, count)).transpose()?;
        match (chances, how.is_distinct) {
            _ if wanted == 0 => self.device.zeros(size, DType::I64),
            (None, false) => self.integers(0, count as i128, size, DType::I64),
            (None, true) => self.distinct(count, wanted)?.reshape(size)?.copy_in(Order::C),
            (Some(chances), false) => self.weighted(&chances, size),
            (Some(chances), true) => self.weighted_distinct(&chances, wanted)?.reshape(size)?.copy_in(Order::C),
        }
    }

    /// The chances as float64. They may add up to 1 as loosely as in NumPy.
    fn checked_chances(&self, chances: &Array, count: usize) -> Result<Array> {
        let (shape, dtype) = (Tuple(chances.shape()), chances.dtype());
        ensure!(chances.shape() == [count], Shape, "p has shape {shape}, but there are {count} items");
        ensure!(!dtype.is_complex(), DType, "p must be real, not {dtype}");
        let tolerance = if dtype.is_float() { dtype } else { DType::F64 }.finfo()?.eps.sqrt();
        let chances = with_dtype(chances.to_device(&self.device)?, DType::F64)?;
        let are_valid = formula([&chances, &chances.sum(..)?], |[chance, total]| {
            chance.greater_equal(0) & (total - 1).abs().less_equal(tolerance)
        })?;
        guarded(&chances, &are_valid, error!(Value, "choice: the chances p cannot be negative, and must add up to 1"))
    }

    /// The running totals are integers, since a parallel sum of floats need not rise, or stay level at a chance of 0.
    fn weighted(&mut self, chances: &Array, size: &[usize]) -> Result<Array> {
        let totals = formula([chances], |[chance]| (chance * 2f64.powi(62)).astype(DType::I64))?.cumulative_sum(0)?;
        let total = narrow(&totals, 0, totals.size() - 1, 1).reshape(&[0usize; 0])?;
        let mut source = Source { generator: self, shape: size.into(), working: DType::F64 };
        let levels = source.map([&total], |draw, [total]| scale_block(draw.block, total - 1).astype(DType::I64))?;
        totals.searchsorted(levels, crate::ops::Side::Right, None)
    }

    /// Each item arrives after an exponential time, at the rate of its chance, and the first to arrive are taken.
    fn weighted_distinct(&mut self, chances: &Array, wanted: usize) -> Result<Array> {
        let are_enough = crate::greater_equal(chances.count_nonzero(..)?, wanted as i64)?;
        let chances = guarded(chances, &are_enough, error!(Value, "choice: fewer than {wanted} items have a chance"))?;
        let mut source = Source { generator: self, shape: chances.shape().into(), working: DType::F64 };
        // The lift keeps the time of the least chance finite.
        let times = source.map([&chances], |draw, [chance]| draw.exponential() / (chance.abs() * 2f64.powi(500)))?;
        Ok(times.top_k(wanted, 0)?.1)
    }

    fn distinct(&mut self, count: usize, wanted: usize) -> Result<Array> {
        // A few of many are the first that differ among draws with replacement, which takes no memory for the rest.
        // At most one draw in 8 repeats another, so by Chernoff's bound these fall short less than once in 2¹⁰⁰ calls.
        let draws = wanted + wanted / 4 + 128;
        if count / 8 < draws {
            return Ok(narrow(&self.permutation(count)?, 0, 0, wanted));
        }
        let items = self.integers(0, count as i128, &[draws], DType::I64)?;
        let turns = items.argsort(0)?;
        let sorted = items.take(&turns, 0)?;
        // The sort is stable, so an item's first turn comes first. Later ones go out of range, and sort last.
        let turns = formula([&turns, &sorted, &sorted.roll(&[1], None)?], |[turn, item, previous]| {
            item.equal(previous).r#where(i64::MAX, turn)
        })?;
        items.take(&narrow(&turns.sort(0)?, 0, 0, wanted), 0)
    }
}
