//! The rows of partitions, quantiles, and sorts by several keys.

use super::*;
use crate::layout::Axes;
use crate::ops::{QuantileMethod, Quantiles, Sorting, lexsort};

/// NumPy's one choice of algorithm.
#[derive(Clone, Copy)]
struct SelectKind;

#[derive(Clone, Copy, PartialEq)]
enum End {
    Largest,
    Smallest,
}

words!(SelectKind { "introselect" => Self });
words!(End { "largest" => Self::Largest, "smallest" => Self::Smallest });
words!(QuantileMethod {
    "inverted_cdf" => Self::InvertedCdf,
    "averaged_inverted_cdf" => Self::AveragedInvertedCdf,
    "closest_observation" => Self::ClosestObservation,
    "interpolated_inverted_cdf" => Self::InterpolatedInvertedCdf,
    "hazen" => Self::Hazen,
    "weibull" => Self::Weibull,
    "linear" => Self::Linear,
    "median_unbiased" => Self::MedianUnbiased,
    "normal_unbiased" => Self::NormalUnbiased,
    "lower" => Self::Lower,
    "higher" => Self::Higher,
    "midpoint" => Self::Midpoint,
    "nearest" => Self::Nearest,
});

functions! {
    in "";

    /// A copy in which each place in `kth` holds what a sort would put there, with none greater before it and none less
    /// after it.
    fn partition(a: Array, kth: Ints, axis: Option<isize> = -1, kind: SelectKind = "introselect")
        -> Array [cost(Sort)] => a.partition(&kth.0, Sorting::along(axis));

    /// The indices that partition an array.
    fn argpartition(a: Array, kth: Ints, axis: Option<isize> = -1, kind: SelectKind = "introselect")
        -> Array [method, cost(Sort)] => a.argpartition(&kth.0, Sorting::along(axis));

    /// The `k` largest or smallest elements along an axis, in order, and their indices. NaN counts as the largest, and
    /// of equal elements the first are taken.
    fn top_k(a: Array, k: usize, /, axis: Option<isize> = -1, *, mode: End = "largest")
        -> TopK { values, indices } [cost(Sort)] => a.top_k(k, Sorting::along(axis).descending(mode == End::Largest));

    /// The indices that sort by several keys, of which the last counts most. The sort is stable.
    fn lexsort(keys: Arrays, axis: isize = -1) -> Computed [cost(Sort)] => lexsort(&keys.borrowed(), axis);

    /// A complex copy, sorted along the last axis by real part and then by imaginary part.
    fn sort_complex(a: Array) -> Array [cost(Sort)] => a.sort_complex();

    /// The median of the elements that are not NaN.
    fn nanmedian(a: Array, axis: Axes = None, out: CastOut = None, overwrite_input: bool = false,
        keepdims: bool = false) -> Computed [cost(Sort)] => a.nanmedian(axis.keepdims(keepdims));

    /// The values below which the fractions `q` of the elements lie. Only the method `inverted_cdf` takes weights.
    fn quantile(a: Array, q: Operand, axis: Axes = None, out: CastOut = None, overwrite_input: bool = false,
        method: QuantileMethod = "linear", keepdims: bool = false, *, weights: Option<Array> = None)
        -> Computed [checked, cost(Sort)] => a.quantile(q, axis.keepdims(keepdims), estimate(method, weights));

    /// `quantile`, with `q` from 0 to 100.
    fn percentile(a: Array, q: Operand, axis: Axes = None, out: CastOut = None, overwrite_input: bool = false,
        method: QuantileMethod = "linear", keepdims: bool = false, *, weights: Option<Array> = None)
        -> Computed [checked, cost(Sort)] => a.percentile(q, axis.keepdims(keepdims), estimate(method, weights));

    /// The quantiles of the elements that are not NaN.
    fn nanquantile(a: Array, q: Operand, axis: Axes = None, out: CastOut = None, overwrite_input: bool = false,
        method: QuantileMethod = "linear", keepdims: bool = false, *, weights: Option<Array> = None)
        -> Computed [checked, cost(Sort)] => a.nanquantile(q, axis.keepdims(keepdims), estimate(method, weights));

    /// The percentiles of the elements that are not NaN.
    fn nanpercentile(a: Array, q: Operand, axis: Axes = None, out: CastOut = None, overwrite_input: bool = false,
        method: QuantileMethod = "linear", keepdims: bool = false, *, weights: Option<Array> = None)
        -> Computed [checked, cost(Sort)] => a.nanpercentile(q, axis.keepdims(keepdims), estimate(method, weights));
}

fn estimate(method: QuantileMethod, weights: Option<Array>) -> Quantiles {
    weights.iter().fold(method.into(), Quantiles::weights)
}
