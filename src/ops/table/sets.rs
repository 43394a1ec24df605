//! The rows of membership, and of the operations on sets.

use super::*;
use crate::array::functions::logical_not;
use crate::ops::{Repeats, intersect1d_async, isin, setdiff1d_async, setxor1d_async, union1d_async};

/// NumPy's choice of algorithm, which changes no result.
#[derive(Clone, Copy)]
struct Method;

words!(Method { "sort" => Self, "table" => Self });

functions! {
    in "";

    /// Whether each element is among `test_elements`, or with `invert` whether it is not.
    fn isin(element: Array, test_elements: Array, assume_unique: bool = false, invert: bool = false, *,
        kind: Option<Method> = None) -> Array [positional(&[]), cost(Sort)] =>
        isin(&element, &test_elements).and_then(|found| if invert { logical_not(found) } else { Ok(found) });

    /// The distinct elements of both, in ascending order.
    async fn union1d(ar1: Array, ar2: Array) -> Array [cost(Sort)] => union1d_async(&ar1, &ar2).await;

    /// The distinct elements that both have, in ascending order, and if asked for where they first occur in each.
    async fn intersect1d(ar1: Array, ar2: Array, assume_unique: bool = false, return_indices: bool = false)
        -> Arrays [or_one, positional(&[]), cost(Sort)] =>
        intersect1d_async(&ar1, &ar2, repeats(assume_unique), return_indices).await;

    /// The distinct elements of `ar1` that `ar2` lacks.
    async fn setdiff1d(ar1: Array, ar2: Array, assume_unique: bool = false) -> Array [positional(&[]), cost(Sort)] =>
        setdiff1d_async(&ar1, &ar2, repeats(assume_unique)).await;

    /// The distinct elements that only one of the two has, in ascending order.
    async fn setxor1d(ar1: Array, ar2: Array, assume_unique: bool = false) -> Array [positional(&[]), cost(Sort)] =>
        setxor1d_async(&ar1, &ar2, repeats(assume_unique)).await;
}

fn repeats(assume_unique: bool) -> Repeats {
    if assume_unique { Repeats::Absent } else { Repeats::Possible }
}
