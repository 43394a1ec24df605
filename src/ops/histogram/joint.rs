//! Histograms of several coordinates, and the bin that each element falls in.

use super::{Bins, Histogram, ensure_weights_fit, tally};
use crate::array::functions::{divide, greater, logical_not, subtract, r#where};
use crate::array::{Array, Operand, compose};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Dims, Tuple, checked_size};
use crate::ops::Side;
use crate::ops::common::{named, require, with_dtype};
use crate::s;
use crate::work::Binning;

/// The float64 counts of points in a grid of bins, and the bins' edges along each axis.
///
/// Each of `axes` has a vector of the points' coordinates, and its bins, with their range. With `weights`, the result
/// sums those. With `density`, its integral over the grid is 1.
///
/// ```
/// let gpu = ndgpu::default_device()?;
/// let (x, y) = (gpu.array(&[0.0, 0.0, 1.0], &[3])?, gpu.array(&[5.0, 9.0, 9.0], &[3])?);
/// let (counts, edges) = ndgpu::histogramdd(&[(&x, 2.into()), (&y, 2.into())], None, false)?;
/// assert_eq!((counts.to_vec::<f64>()?, edges[1].to_vec::<f64>()?), (vec![1.0, 1.0, 0.0, 1.0], vec![5.0, 7.0, 9.0]));
/// # Ok::<(), ndgpu::Error>(())
/// ```
#[doc(alias = "histogram2d")]
pub fn histogramdd(
    axes: &[(&Array, Histogram)],
    weights: Option<&Array>,
    density: bool,
) -> Result<(Array, Vec<Array>)> {
    named("histogramdd", || {
        let Some(&(first, _)) = axes.first() else {
            return Err(error!(Value, "the points need at least one coordinate"));
        };
        ensure_weights_fit(weights, first)?;
        ensure!(!weights.is_some_and(|weights| weights.dtype().is_complex()), DType, "the weights must be real");
        let edges = axes.iter().map(|(x, bins)| edges_along(x, bins, first.shape())).collect::<Result<Vec<_>>>()?;
        let shape: Dims = edges.iter().map(|edges| edges.size() - 1).collect();
        let (device, count) = (first.device(), checked_size(&shape)?);
        device.ensure_fits((count as u64).saturating_mul(8))?;

        let mut bins = device.zeros(&[], DType::I64)?;
        for ((&(x, _), edges), &length) in axes.iter().zip(&edges).zip(&shape) {
            let (places, last) = (edges.places_of(x, Side::Right)?, edges.slice(s![-1])?);
            let inputs = [bins.into(), places.into(), x.into(), last.into(), length.into()];
            bins = compose(device, inputs, None, |[outer, place, x, last, length]| {
                let bin = x.equal(last).r#where(&length, place) - 1;
                outer.less(0).logical_or(bin.less(0)).logical_or(bin.equal(&length)).r#where(-1, outer * length + bin)
            })?;
        }
        let weights = weights.map(|weights| with_dtype(weights.clone(), DType::F64)).transpose()?;
        let totals = tally(&bins, count, Binning::Numbers, &[], weights.as_ref())?;
        let mut totals = with_dtype(totals, DType::F64)?.reshape(&shape)?;
        if density {
            let sum = totals.sum(..)?;
            for (axis, edges) in edges.iter().enumerate() {
                let column: Dims = (0..shape.len()).map(|other| if other == axis { shape[axis] } else { 1 }).collect();
                totals = divide(totals, subtract(edges.slice(s![1..])?, edges.slice(s![..-1])?)?.reshape(&column)?)?;
            }
            totals = divide(totals, sum)?;
        }
        Ok((totals, edges))
    })
}

fn edges_along(x: &Array, bins: &Histogram, shape: &[usize]) -> Result<Array> {
    let (ours, first) = (Tuple(x.shape()), Tuple(shape));
    ensure!(x.ndim() == 1, Shape, "the coordinates must be vectors, but one has shape {ours}");
    ensure!(x.shape() == shape, Shape, "the coordinates must have the same length, but have shapes {first} and {ours}");
    ensure!(!x.dtype().is_complex(), DType, "not defined for {}", x.dtype());
    let is_plain = bins.weights.is_none() && !bins.density && !matches!(bins.bins, Bins::Rule(_));
    ensure!(is_plain, Value, "an axis takes only edges, or a number of bins and a range");
    // Unlike a histogram of one axis, NumPy leaves the edges of a given range in float64.
    let x = if bins.range.is_some() || x.size() == 0 { &x.astype(DType::F64)? } else { x };
    let edges = bins.unchecked_edges(x)?;
    ascending(&edges, error!(Value, "histogramdd: the edges must be in ascending order"))
}

/// A vector, which reads as the error `fault` if any element is greater than the next.
fn ascending(edges: &Array, fault: crate::Error) -> Result<Array> {
    let descends = greater(edges.slice(s![..-1])?, edges.slice(s![1..])?)?.any(..)?;
    require(edges, &logical_not(descends)?, fault)?.eval().cloned()
}

/// The int64 number of the bin that each element of `x` falls in, where bin 0 lies before the first of `edges`.
///
/// The edges ascend or descend. A bin holds its lower edge, or with `right` its upper one. If the edges are not in
/// order, the error comes when the result is read.
pub fn digitize(x: impl Into<Operand>, edges: &Array, right: bool) -> Result<Array> {
    named("digitize", || {
        let (x, length) = (x.into(), edges.size());
        let dtype = match &x {
            Operand::Array(x) => x.dtype(),
            Operand::Scalar(x) => x.default_dtype(),
        };
        ensure!(!dtype.is_complex() && !edges.dtype().is_complex(), DType, "not defined for complex numbers");
        ensure!(edges.ndim() == 1, Shape, "the edges must have one axis, but have shape {}", Tuple(edges.shape()));
        let side = if right { Side::Left } else { Side::Right };
        if length < 2 {
            return edges.searchsorted(x, side, None);
        }
        let descends = greater(edges.slice(s![0])?, edges.slice(s![-1])?)?;
        let fault = error!(Value, "digitize: the edges must be in ascending or descending order");
        let places = ascending(&r#where(&descends, edges.flip(0)?, edges)?, fault)?.searchsorted(x, side, None)?;
        r#where(descends, subtract(length, &places)?, places)
    })
}
