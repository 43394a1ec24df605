//! Counting values into bins.

mod joint;
mod rules;

pub use joint::{digitize, histogramdd};
pub use rules::BinRule;

use super::Side;
use super::common::{count_up, flat, named, require, with_dtype};
use super::slots::Slots;
use crate::array::functions::{
    add, divide, equal, greater_equal, isfinite, less_equal, logical_and, minimum, multiply, subtract, r#where,
};
use crate::array::{Array, reduce_composite};
use crate::device::block_on;
use crate::dtype::{DType, Scalar};
use crate::error::{Error, Result, ensure, error};
use crate::expr::{Composite, Op};
use crate::layout::{Layout, Order, Tuple};
use crate::s;
use crate::work::{Binning, Combiner, Deposit};

#[derive(Clone, Debug)]
enum Bins {
    Even(usize),
    Rule(BinRule),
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

    /// Bins of equal width, as many as a rule finds. That waits for the device, and takes no weights.
    pub fn rule(rule: BinRule) -> Self {
        Self { bins: Bins::Rule(rule), ..Self::bins(0) }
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

    /// Checks it against the data, and replaces a rule by its number of bins.
    async fn fitted_to(self, data: &Array) -> Result<Self> {
        ensure!(!data.dtype().is_complex(), DType, "not defined for {}", data.dtype());
        ensure_weights_fit(self.weights.as_ref(), data)?;
        let Bins::Rule(rule) = self.bins else { return Ok(self) };
        ensure!(self.weights.is_none(), Type, "a rule cannot choose the bins for weighted data");
        // Stone's rule takes histograms in its turn.
        Ok(Self { bins: Bins::Even(Box::pin(rule.count(&flat(data)?, self.range)).await?), ..self })
    }

    /// The edges for a vector, which may be out of order.
    fn unchecked_edges(&self, data: &Array) -> Result<Array> {
        let edges = match &self.bins {
            Bins::Even(count) => even_edges(data, *count, self.range)?,
            Bins::Edges(edges) => edges.copy()?,
            Bins::Rule(_) => return Err(error!(Value, "give a number of bins or their edges, and not a rule")),
        };
        let shape = Tuple(edges.shape());
        ensure!(edges.ndim() == 1 && edges.size() > 0, Shape, "edges of shape {shape} are not a list of edges");
        edges.eval().cloned()
    }

    /// Whether each bin's edges are in order, and the error if not.
    fn order_of(&self, edges: &Array) -> Result<(Array, Error)> {
        let (order, fault) = match self.bins {
            Bins::Edges(_) => (Op::LessEqual, "the edges must be in ascending order"),
            _ => (Op::Less, "the range is too narrow for so many bins"),
        };
        let ascend = crate::apply(order, [edges.slice(s![..-1])?.into(), edges.slice(s![1..])?.into()])?;
        Ok((ascend, error!(Value, "histogram: {fault}")))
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
            ensure_range(low, high)?;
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

fn ensure_range(low: f64, high: f64) -> Result<()> {
    ensure!(low.is_finite() && high.is_finite(), Value, "the range from {low} to {high} is not finite");
    ensure!(low <= high, Value, "the range from {low} to {high} runs backwards");
    Ok(())
}

/// How many elements of a vector fall in each of `count` bins, or the 64-bit sum of their weights, in the weights'
/// dtype. Any `edges` are the lower and the upper ones, in a dtype that holds the elements too.
fn tally(data: &Array, count: usize, binning: Binning, edges: &[Array], weights: Option<&Array>) -> Result<Array> {
    let (device, dtype) = (data.device(), weights.map_or(DType::I64, Array::dtype));
    if count == 0 {
        return device.zeros(&[count], dtype);
    }
    let wide = if dtype.is_inexact() { dtype.promote(DType::F64) } else { DType::I64 };
    let adding = Combiner::new(Op::Add, wide, [0; 4])?;
    if let Some(totals) = data.tally(count, binning, edges, weights.map(|weights| (weights, &adding)))? {
        return with_dtype(totals, dtype);
    }
    let bins = match edges {
        [lower, upper] => {
            let bins = minimum(upper.places_of(data, Side::Right)?, count as i64 - 1)?;
            let (first, last) = (lower.slice(s![0])?, upper.slice(s![-1])?);
            r#where(logical_and(greater_equal(data, first)?, less_equal(data, last)?)?, bins, -1)?
        }
        _ => data.astype(DType::I64)?,
    };
    let Some(weights) = weights else {
        let (counts, base) = (device.zeros(&[count], DType::U32)?, Layout::contiguous(&[], Order::C));
        counts.scatter(&base.broadcast_to(bins.shape())?, &bins, 1.into(), Deposit::Atomic(Op::Add))?;
        return counts.astype(DType::I64);
    };
    let sums = device.zeros(&[count], wide)?;
    let slots = Slots::new(&sums, &[0], &bins, bins.shape(), 0)?;
    if bins.size() > 0 {
        slots.merge_scattered(Op::Add, &with_dtype(weights.clone(), wide)?)?;
    }
    with_dtype(sums, dtype)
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
            let (how, data) = (block_on(how.into().fitted_to(self))?, flat(self)?);
            let edges = how.unchecked_edges(&data)?;
            let (lower, (ascend, fault)) = (edges.slice(s![..-1])?, how.order_of(&edges)?);
            let upper = require(&edges.slice(s![1..])?, &ascend, fault)?;

            // Bools can't be subtracted.
            let common = Some(edges.dtype().promote(data.dtype())).filter(|&dtype| dtype != DType::Bool);
            let sides = [&lower, &upper].map(|side| with_dtype(side.clone(), common.unwrap_or(DType::U8)));
            let sides = sides.into_iter().collect::<Result<Vec<_>>>()?;
            let binning = if let Bins::Even(_) = how.bins { Binning::EvenEdges } else { Binning::Edges };
            let weights = how.weights.as_ref().map(flat).transpose()?;
            let mut totals = tally(&data, upper.size(), binning, &sides, weights.as_ref())?;
            if how.density {
                let widths = subtract(upper, lower)?.astype(DType::F64)?;
                totals = divide(divide(&totals, widths)?, totals.sum(..)?)?;
            }
            Ok((totals, edges))
        })
    }

    /// The edges that [`histogram`](Self::histogram) would give. It waits only for a [rule](Histogram::rule).
    pub fn histogram_bin_edges(&self, how: impl Into<Histogram>) -> Result<Array> {
        block_on(self.histogram_bin_edges_async(how.into()))
    }

    /// [`histogram_bin_edges`](Self::histogram_bin_edges), without blocking.
    pub async fn histogram_bin_edges_async(&self, how: Histogram) -> Result<Array> {
        let result = async {
            let how = how.fitted_to(self).await?;
            let edges = how.unchecked_edges(&flat(self)?)?;
            let (ascend, fault) = how.order_of(&edges)?;
            require(&edges, &ascend.all(..)?, fault)?.eval().cloned()
        };
        result.await.map_err(|error| error.during("histogram_bin_edges"))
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
            ensure!(!self.dtype().is_inexact() || self.size() == 0, DType, "not defined for {}", self.dtype());
            ensure!(!weights.is_some_and(|weights| weights.dtype().is_complex()), DType, "the weights must be real");
            ensure_weights_fit(weights, self)?;
            let weights = weights.map(|weights| with_dtype(weights.clone(), DType::F64)).transpose()?;
            // It is read twice. As an unsigned number, a negative element is greater than any other.
            let (bins, maximum) = ([self.eval()?.into()], Combiner::new(Op::Maximum, DType::U64, [0; 4])?);
            let [greatest] = reduce_composite(bins, &(..).into(), &maximum, |[x]| [x.astype(DType::U64)])?;
            let greatest = greatest.read::<u64>()?.await?[0];
            ensure!(greatest <= i64::MAX as u64, Value, "an element is negative");
            let length = usize::try_from(greatest + u64::from(self.size() > 0)).unwrap_or(usize::MAX);
            tally(self, length.max(min_length), Binning::Numbers, &[], weights.as_ref())
        };
        result.await.map_err(|error| error.during("bincount"))
    }
}
