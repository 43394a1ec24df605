//! The rows that count values into bins.

use super::argument::expected;
use super::*;
use crate::error::{ensure, error};
use crate::ops::common::with_dtype;
use crate::ops::{BinRule, Histogram, digitize, histogramdd};

words!(BinRule {
    "auto" => Self::Auto,
    "fd" => Self::FreedmanDiaconis,
    "doane" => Self::Doane,
    "scott" => Self::Scott,
    "stone" => Self::Stone,
    "rice" => Self::Rice,
    "sturges" => Self::Sturges,
    "sqrt" => Self::Sqrt,
});

functions! {
    in "";

    /// The counts of the elements in bins, and the bins' edges. `bins` is their number, their edges, or a rule such as
    /// "auto". A rule waits for the device, so JavaScript gets its edges from `histogram_bin_edges` first.
    fn histogram(x: Array, /, bins: Histogram = 10, range: Option<Vec<f64>> = None, density: bool = false,
        weights: Option<Array> = None) -> Arrays [cost(Sort)] =>
        x.histogram(weights.iter().fold(over(bins, range, "histogram")?.density(density), Histogram::weights));

    /// The edges that `histogram` would give. The rules are auto, fd, doane, scott, stone, rice, sturges and sqrt.
    async fn histogram_bin_edges(x: Array, /, bins: Histogram = 10, range: Option<Vec<f64>> = None,
        weights: Option<Array> = None) -> Array [checked, cost(Sort)] => {
        let bins = weights.iter().fold(over(bins, range, "histogram_bin_edges")?, Histogram::weights);
        x.histogram_bin_edges_async(bins).await
    };

    /// The counts of points in a grid of bins, and its edges along `x` and along `y`. `bins` is a number or a list of
    /// edges, or a pair of those.
    fn histogram2d(x: Array, y: Array, bins: Value = 10, range: Value = None, density: bool = false,
        weights: Option<Array> = None) -> Arrays [checked, cost(Sort), rust("histogramdd")] => {
        let is_shared = !matches!(&bins, Value::List(items) if items.len() <= 2);
        let bins = if is_shared { Value::List(vec![bins.clone(), bins]) } else { bins };
        let dtype = x.dtype().promote(y.dtype());
        joint(&[with_dtype(x, dtype)?, with_dtype(y, dtype)?], bins, range, density, weights)
    };

    /// The counts of points, one to a row, in a grid of bins, and then its edges along each axis. `bins` is a number, or
    /// for each axis a number or a list of edges. Python gives the edges in a list.
    fn histogramdd(sample: Array, bins: Value = 10, range: Value = None, density: bool = false,
        weights: Option<Array> = None) -> Arrays [checked, cost(Sort)] => {
        let rank = sample.ndim();
        ensure!(rank <= 2, Shape, "histogramdd: the sample must have one or two axes, not {rank}");
        let width = if rank == 2 { sample.shape()[1] } else { 1 };
        ensure!(width <= crate::MAX_RANK, Shape, "histogramdd: {width} coordinates are more than an array has axes");
        let column = |axis: usize| if rank == 2 { sample.slice(crate::s![.., axis as isize]) } else { sample.reshape(&[-1]) };
        joint(&(0..width).map(column).collect::<Result<Vec<_>>>()?, bins, range, density, weights)
    };

    /// How often each of 0, 1, 2, ... occurs in a vector of integers, or the sum of its weights.
    async fn bincount(x: Array, /, weights: Option<Array> = None, minlength: usize = 0) -> Array [cost(Sort)] =>
        x.bincount_async(weights.as_ref(), minlength).await;

    /// The number of the bin that each element falls in, among edges that ascend or descend.
    fn digitize(x: Operand, bins: Array, right: bool = false) -> Computed [checked, cost(Sort)] => digitize(x, &bins, right);
}

impl Argument for Histogram {
    const KIND: Kind = Kind::NumberOrArray;

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Array(edges) => Ok(Self::edges(&edges)),
            Value::Word(_) => BinRule::from_value(value).map(Self::rule),
            count => usize::from_value(count).map(Self::bins),
        }
    }
}

fn over(bins: Histogram, range: Option<Vec<f64>>, operation: &str) -> Result<Histogram> {
    match range.as_deref() {
        None => Ok(bins),
        Some(&[low, high]) => Ok(bins.range(low, high)),
        Some(_) => Err(error!(Value, "{operation}: the range must be a pair of numbers")),
    }
}

fn joint(columns: &[Array], bins: Value, range: Value, density: bool, weights: Option<Array>) -> Result<Vec<Array>> {
    let for_each_axis = |value: Value, name: &str| match value {
        Value::List(items) if items.len() == columns.len() => Ok(items),
        Value::List(items) => {
            Err(error!(Value, "histogramdd: {name} has {} items for {} coordinates", items.len(), columns.len()))
        }
        one => Ok(vec![one; columns.len()]),
    };
    let axis = |(column, (bins, range)): (&Array, (Value, Value))| {
        let bins = match bins {
            Value::List(edges) => Histogram::edges(&listed_edges(column.device(), edges)?),
            Value::Word(_) => return Err(expected("a number of bins or a list of edges", &bins)),
            bins => Histogram::from_value(bins)?,
        };
        over(bins, Argument::from_value(range)?, "histogramdd")
    };
    let given = for_each_axis(bins, "bins")?.into_iter().zip(for_each_axis(range, "range")?);
    let bins = columns.iter().zip(given).map(axis).collect::<Result<Vec<_>>>()?;
    let (counts, edges) = histogramdd(&columns.iter().zip(bins).collect::<Vec<_>>(), weights.as_ref(), density)?;
    Ok([counts].into_iter().chain(edges).collect())
}

fn listed_edges(device: &Device, edges: Vec<Value>) -> Result<Array> {
    let whole =
        |edge: &Value| if let Value::Number(Scalar::Int(edge), _) = edge { i64::try_from(*edge).ok() } else { None };
    let length = edges.len();
    match edges.iter().map(whole).collect::<Option<Vec<_>>>() {
        Some(integers) => device.array(&integers, &[length]),
        None => {
            let numbers = Vec::<f64>::from_value(Value::List(edges));
            device.array(
                &numbers.map_err(|_| error!(Value, "histogramdd: the edges must be a list of numbers"))?,
                &[length],
            )
        }
    }
}
