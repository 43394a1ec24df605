//! The rows of sorting, searching, gathering and sets.

use super::*;
use crate::ops::{IndexMode, Side, Sorting, UniqueParts};

/// NumPy's choice of algorithm. Our one sort is stable, and so serves for each.
#[derive(Clone, Copy)]
struct SortKind;

words!(SortKind { "quicksort" => Self, "mergesort" => Self, "heapsort" => Self, "stable" => Self });
words!(Side { "left" => Self::Left, "right" => Self::Right });

functions! {
    in "";

    /// A sorted copy, with NaN last. The sort is always stable.
    fn sort(x: Array, /, axis: Option<isize> = -1, kind: Option<SortKind> = None, *, descending: bool = false,
        stable: bool = true) -> Array [small, cost(Sort)] =>
        x.sort(Sorting::along(axis).descending(descending));

    /// The indices that sort an array. The sort is always stable.
    fn argsort(x: Array, /, axis: Option<isize> = -1, kind: Option<SortKind> = None, *, descending: bool = false,
        stable: bool = true) -> Array [method, small, cost(Sort)] =>
        x.argsort(Sorting::along(axis).descending(descending));

    /// The places at which `v` would go into the ascending vector `a` and keep it sorted.
    fn searchsorted(a: Array, v: Operand, side: Side = "left", sorter: Option<Array> = None)
        -> Computed [method, small] => a.searchsorted(v, side, sorter.as_ref());

    /// For each axis, the indices of the nonzero elements.
    async fn nonzero(x: Array, /) -> Arrays [method, small] => x.nonzero_async().await;

    /// The indices of the nonzero elements in the flattened array.
    async fn flatnonzero(x: Array, /) -> Array => x.flatnonzero_async().await;

    /// The indices of the nonzero elements, one to a row.
    async fn argwhere(x: Array, /) -> Array => x.argwhere_async().await;

    /// The elements at `indices` along an axis. It doesn't wait, so a bad index is an error when the result is read,
    /// unless the mode wraps or clips it.
    fn take(x: Array, /, indices: Array, axis: Option<isize> = None, out: Out = None, mode: IndexMode = "raise")
        -> Computed [method, small] => x.take_in_mode(&indices, axis, mode);

    /// From each line along an axis, the elements that the same line of `indices` names.
    fn take_along_axis(x: Array, /, indices: Array, axis: Option<isize> = -1) -> Array =>
        x.take_along_axis(&indices, axis);

    /// The distinct elements, or slices along an axis, and whichever parts of `unique_all` are asked for.
    /// By default all NaNs count as one. They are always sorted.
    async fn unique(x: Array, /, return_index: bool = false, return_inverse: bool = false, return_counts: bool = false,
        axis: Option<isize> = None, *, equal_nan: bool = true, sorted: bool = true)
        -> Arrays [or_one, positional(&[]), cost(Sort)] => {
        let parts = UniqueParts { indices: return_index, inverse: return_inverse, counts: return_counts, equal_nan };
        match axis {
            None => x.unique_with_async(parts).await,
            Some(axis) => x.unique_along_async(axis, parts).await,
        }
    };

    /// The distinct elements, in ascending order. Every NaN is distinct.
    async fn unique_values(x: Array, /) -> Array [cost(Sort)] => x.unique_values_async().await;

    /// The distinct elements, and how often each occurs.
    async fn unique_counts(x: Array, /) -> UniqueCounts { values, counts } [cost(Sort)] =>
        x.unique_counts_async().await;

    /// The distinct elements, and for each element its place among them.
    async fn unique_inverse(x: Array, /) -> UniqueInverse { values, inverse_indices } [cost(Sort)] =>
        x.unique_inverse_async().await;

    /// The distinct elements, with their first indices, inverse indices and counts.
    async fn unique_all(x: Array, /) -> UniqueAll { values, indices, inverse_indices, counts } [cost(Sort)] =>
        x.unique_all_async().await.map(|all| (all.values, all.indices, all.inverse_indices, all.counts));
}
