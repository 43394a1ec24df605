//! Counting values into bins.

use smallvec::smallvec;

use super::common::{count_up, flat, named, require, with_dtype};
use super::{Side, Sorting};
use crate::array::functions::{
    add, divide, equal, greater_equal, isfinite, less_equal, logical_and, minimum, multiply, subtract, r#where,
};
use crate::array::{Array, reduce_composite, scan};
use crate::device::block_on;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};
use crate::expr::{Composite, Formula, Op};
use crate::layout::{Layout, Order, Tuple};
use crate::s;
use crate::work::{Combiner, Deposit};

#[derive(Clone, Debug)]
enum Bins {
    Even(usize),
    Edges(Array),
}

/// How [`Array::histogram`] counts. A number of bins converts to it.
#[derive(Clone, Debug)]
pub struct Histogram {
    bins: Bins,
    range: Option<(f64, f64)>,
    weights: Option<Array>,
    density: bool,
}

impl Histogram {
    /// This many bins of equal width, from the least element to the greatest.
    pub fn bins(count: usize) -> Self {
        Self { bins: Bins::Even(count), range: None, weights: None, density: false }
    }

    /// The bins between these ascending edges.
    pub fn edges(edges: &Array) -> Self {
        Self { bins: Bins::Edges(edges.clone()), ..Self::bins(0) }
    }

    /// Spreads bins of equal width over this range instead. Elements outside it are left out.
    #[must_use]
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }

    /// Sums these weights, one for each element, instead of counting.
    #[must_use]
    pub fn weights(self, weights: &Array) -> Self {
        Self { weights: Some(weights.clone()), ..self }
    }

    /// Sets whether the result is a probability density, whose integral over the bins is 1.
    #[must_use]
    pub fn density(self, density: bool) -> Self {
        Self { density, ..self }
    }
}

impl From<usize> for Histogram {
    fn from(count: usize) -> Self {
        Self::bins(count)
    }
}

/// The least and the greatest element as the float `dtype`, in one pass.
fn extremes(array: &Array, dtype: DType) -> Result<[Array; 2]> {
    let merge = Composite::new(|[low, high, other_low, other_high]| [low.minimum(other_low), high.maximum(other_high)]);
    let identities = [f64::INFINITY, f64::NEG_INFINITY].into_iter().map(|end| Scalar::from(end).to_bits(dtype));
    let combiner = Combiner { formula: merge.merging(&[dtype; 2])?, identities: identities.collect::<Result<_>>()? };
    reduce_composite([array.into()], &(..).into(), &combiner, |[x]| [x.astype(dtype), x.astype(dtype)])
}

/// The edges of `count` even bins, rounded as NumPy's `linspace` rounds them.
fn even_edges(data: &Array, count: usize, range: Option<(f64, f64)>) -> Result<Array> {
    ensure!(count > 0, Value, "the number of bins must be positive");
    let (device, dtype) = (data.device(), if data.dtype().is_float() { data.dtype() } else { DType::F64 });
    let (low, high) = match range.or((data.size() == 0).then_some((0.0, 1.0))) {
        Some((low, high)) => {
            ensure!(low.is_finite() && high.is_finite(), Value, "the range from {low} to {high} is not finite");
            ensure!(low <= high, Value, "the range from {low} to {high} runs backwards");
            (device.full(&[], low, DType::F64)?, device.full(&[], high, DType::F64)?)
        }
        None => {
            let [low, high] = extremes(data, dtype)?;
            let is_finite = logical_and(isfinite(&low)?, isfinite(&high)?)?;
            let fault = error!(Value, "histogram: the data's range is not finite; give a range");
            (require(&low, &is_finite, fault)?.eval()?.clone(), high)
        }
    };
    let margin = multiply(equal(&low, &high)?.astype(low.dtype())?, 0.5)?;
    let (low, high) = (subtract(low, &margin)?, add(high, &margin)?);
    let numbers = count_up(device, count.saturating_add(1))?;
    let step = divide(subtract(&high, &low)?, count)?;
    let edges = add(multiply(numbers.astype(low.dtype())?, step)?, low)?;
    r#where(equal(numbers, count)?, high, edges)?.astype(dtype)
}

/// Adds the values of a sorted key, and starts again at the next key.
fn adding_by_key(dtype: DType, key: DType) -> Result<Formula> {
    Composite::new(|[a, a_key, b, b_key]| [a_key.equal(&b_key).r#where(a + &b, b), b_key]).merging(&[dtype, key])
}

/// How many elements of a vector fall in each of `count` bins, or the sum of their weights. They are bin numbers, or
/// values if there are `edges`: the lower and the upper ones, in a dtype that holds the values too.
fn tally(data: &Array, count: usize, edges: &[Array], weights: Option<&Array>) -> Result<Array> {
    if let Some(rows) = data.tally_rows(count, edges, weights)? {
        return with_dtype(rows.sum(0)?, weights.map_or(DType::I64, Array::dtype));
    }
    let [lower, upper] = edges else { return tally_many_bins(&data.astype(DType::I64)?, count, weights) };
    if count == 0 {
        return data.device().zeros(&[0], weights.map_or(DType::I64, Array::dtype));
    }
    let bins = minimum(upper.places_of(data, Side::Right)?, count as i64 - 1)?;
    let is_inside = logical_and(greater_equal(data, lower.slice(s![0])?)?, less_equal(data, upper.slice(s![-1])?)?)?;
    tally_many_bins(&r#where(is_inside, bins, -1)?, count, weights)
}

/// A [`tally`] of bin numbers that needs no private bins. Numbers out of range are left out.
fn tally_many_bins(bins: &Array, count: usize, weights: Option<&Array>) -> Result<Array> {
    let base = Layout::contiguous(&[], Order::C).broadcast_to(bins.shape())?;
    let Some(weights) = weights else {
        let counts = bins.device().zeros(&[count], DType::U32)?;
        counts.scatter(&base, bins, 1.into(), Deposit::Count)?;
        return counts.astype(DType::I64);
    };
    // Atomic sums of floats would differ from run to run. So each bin's weights are brought together and scanned.
    let sorted = bins.sorted(Sorting::along(0), true)?;
    let (bins, weights) = (&sorted[0], weights.take(&sorted[1], None)?);
    let dtype = if weights.dtype() == DType::F16 { DType::F32 } else { weights.dtype() };
    let running = scan(&[&weights, bins], 0, None, &adding_by_key(dtype, bins.dtype())?, 1, &|formula, values| {
        Ok(smallvec![formula.convert(values[0], dtype)?, formula.convert(values[1], bins.dtype())?])
    })?;
    let sums = bins.device().zeros(&[count], weights.dtype())?;
    sums.scatter(&base, bins, (&running[0]).into(), Deposit::StoreLast)?;
    Ok(sums)
}

fn ensure_weights_fit(weights: Option<&Array>, data: &Array) -> Result<()> {
    let shape = weights.unwrap_or(data).shape();
    ensure!(shape == data.shape(), Shape, "the weights have shape {}, not {}", Tuple(shape), Tuple(data.shape()));
    Ok(())
}

impl Array {
    /// The counts of all its elements in bins, and the bins' edges. A bin holds its lower edge, and the last one its
    /// upper edge too. Counts are int64, and sums of weights have the weights' dtype.
    ///
    /// ```
    /// # use ndgpu::Histogram;
    /// let x = ndgpu::default_device()?.array(&[0.5f32, 1.0, 2.0, 7.0], &[4])?;
    /// let (counts, edges) = x.histogram(Histogram::bins(2).range(0.0, 2.0))?;
    /// assert_eq!((counts.to_vec::<i64>()?, edges.to_vec::<f32>()?), (vec![1, 2], vec![0.0, 1.0, 2.0]));
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn histogram(&self, how: impl Into<Histogram>) -> Result<(Array, Array)> {
        named("histogram", || {
            let how = how.into();
            ensure!(!self.dtype().is_complex(), DType, "not defined for {}", self.dtype());
            ensure_weights_fit(how.weights.as_ref(), self)?;
            let data = flat(self)?;
            let (edges, order, fault) = match &how.bins {
                Bins::Even(count) => {
                    (even_edges(&data, *count, how.range)?, Op::Less, "the range is too narrow for so many bins")
                }
                Bins::Edges(edges) => (edges.copy()?, Op::LessEqual, "the edges must be in ascending order"),
            };
            let shape = Tuple(edges.shape());
            ensure!(edges.ndim() == 1 && edges.size() > 0, Shape, "edges of shape {shape} are not a list of edges");
            edges.eval()?;
            let (lower, upper) = (edges.slice(s![..-1])?, edges.slice(s![1..])?);
            let ascend = crate::apply(order, [(&lower).into(), (&upper).into()])?;
            let upper = require(&upper, &ascend, error!(Value, "histogram: {fault}"))?;

            // Bools can't be subtracted.
            let common = Some(edges.dtype().promote(data.dtype())).filter(|&dtype| dtype != DType::Bool);
            let sides = [&lower, &upper].map(|side| with_dtype(side.clone(), common.unwrap_or(DType::U8)));
            let sides = sides.into_iter().collect::<Result<Vec<_>>>()?;
            let mut totals = tally(&data, upper.size(), &sides, how.weights.as_ref().map(flat).transpose()?.as_ref())?;
            if how.density {
                let widths = subtract(upper, lower)?.astype(DType::F64)?;
                totals = divide(divide(&totals, widths)?, totals.sum(..)?)?;
            }
            Ok((totals, edges))
        })
    }

    /// How often each of 0, 1, 2, ... occurs in a vector of integers, as int64, or the float64 sum of its weights.
    /// The result has at least `min_length` elements. It waits for the greatest element.
    pub fn bincount(&self, weights: Option<&Array>, min_length: usize) -> Result<Array> {
        block_on(self.bincount_async(weights, min_length))
    }

    /// [`bincount`](Self::bincount), without blocking.
    pub async fn bincount_async(&self, weights: Option<&Array>, min_length: usize) -> Result<Array> {
        let result = async {
            ensure!(self.ndim() == 1, Shape, "the array must have one axis, but has shape {}", Tuple(self.shape()));
            ensure!(!self.dtype().is_inexact(), DType, "not defined for {}", self.dtype());
            ensure!(!weights.is_some_and(|weights| weights.dtype().is_complex()), DType, "the weights must be real");
            ensure_weights_fit(weights, self)?;
            let weights = weights.map(|weights| with_dtype(weights.clone(), DType::F64)).transpose()?;
            // It is read twice. As an unsigned number, a negative element is greater than any other.
            let (bins, maximum) = ([self.eval()?.into()], Combiner::new(Op::Maximum, DType::U64, [0; 4])?);
            let [greatest] = reduce_composite(bins, &(..).into(), &maximum, |[x]| [x.astype(DType::U64)])?;
            let greatest = greatest.read::<u64>()?.await?[0];
            ensure!(greatest <= i64::MAX as u64, Value, "an element is negative");
            let length = usize::try_from(greatest + u64::from(self.size() > 0)).unwrap_or(usize::MAX);
            tally(self, length.max(min_length), &[], weights.as_ref())
        };
        result.await.map_err(|error| error.during("bincount"))
    }
}
