//! The products that NumPy keeps in `linalg`.

use super::solve::invert;
use crate::array::Array;
use crate::array::functions::{multiply, subtract};
use crate::error::{Result, ensure};
use crate::layout::{Order, Tuple, normalize_axis};
use crate::linalg::matrices::*;
use crate::ops::{dot, matmul, stack};

/// Each matrix to the power `n`, by repeated squaring. A negative power is that of the [inverse](super::inv).
pub fn matrix_power(a: &Array, n: i128) -> Result<Array> {
    named("matrix_power", || {
        let side = square_side(a)?;
        if n == 0 {
            return stacked(&a.device().eye(side, side, 0, a.dtype())?, stack_shape(a))?.copy_in(Order::C);
        }
        let (base, n) = (if n < 0 { invert(a)? } else { a.copy()? }, n.unsigned_abs());
        (0..n.ilog2()).rev().try_fold(base.clone(), |power, bit| {
            let squared = matmul(&power, &power)?;
            if n >> bit & 1 == 1 { matmul(&squared, &base) } else { Ok(squared) }
        })
    })
}

/// The product of a chain of matrices, in the order that takes the fewest multiplications.
/// The first and the last may be vectors.
pub fn multi_dot(arrays: &[&Array]) -> Result<Array> {
    named("multi_dot", || {
        ensure!(arrays.len() >= 2, Value, "it takes at least two arrays, not {}", arrays.len());
        if let [a, b] = arrays {
            return dot(a, b);
        }
        let last = arrays.len() - 1;
        let mut lengths = Vec::new();
        for (number, array) in arrays.iter().enumerate() {
            let may_be_vector = number == 0 || number == last;
            let is_matrix = array.ndim() == 2 || (array.ndim() == 1 && may_be_vector);
            ensure!(is_matrix, LinAlg, "array {number} of shape {} must be two-dimensional", Tuple(array.shape()));
            lengths.push(if number == 0 && array.ndim() == 1 { 1 } else { array.shape()[0] } as f64);
        }
        lengths.push(arrays[last].shape().get(1).map_or(1.0, |&columns| columns as f64));
        Chain { arrays, splits: cheapest_splits(&lengths) }.product(0, last)
    })
}

/// For the matrices from `first` to `last`, `splits[first][last]` is the last of the left factor.
/// Matrix `n` has `lengths[n]` rows and `lengths[n + 1]` columns.
fn cheapest_splits(lengths: &[f64]) -> Vec<Vec<usize>> {
    let count = lengths.len() - 1;
    let (mut costs, mut splits) = (vec![vec![0.0; count]; count], vec![vec![0; count]; count]);
    for (first, last) in (1..count).flat_map(|gap| (gap..count).map(move |last| (last - gap, last))) {
        let cost = |split: usize| {
            costs[first][split] + costs[split + 1][last] + lengths[first] * lengths[split + 1] * lengths[last + 1]
        };
        // Of equal costs the one nearest the middle, which keeps the recursion shallow.
        let lean = |split: usize| split.abs_diff((first + last) / 2);
        let best = (first..last).min_by(|&a, &b| f64::total_cmp(&cost(a), &cost(b)).then(lean(a).cmp(&lean(b))));
        let best = best.unwrap_or(first);
        (costs[first][last], splits[first][last]) = (cost(best), best);
    }
    splits
}

struct Chain<'a> {
    arrays: &'a [&'a Array],
    splits: Vec<Vec<usize>>,
}

impl Chain<'_> {
    /// It recurses only into the shorter factor, so that a long chain can't overflow the stack.
    fn product(&self, mut first: usize, mut last: usize) -> Result<Array> {
        let mut shorter_factors = Vec::new();
        while first < last {
            let split = self.splits[first][last];
            let is_left = split - first < last - split;
            shorter_factors.push(if is_left { (first..=split, true) } else { (split + 1..=last, false) });
            (first, last) = if is_left { (split + 1, last) } else { (first, split) };
        }
        shorter_factors.into_iter().rev().try_fold(self.arrays[first].clone(), |longer, (range, is_left)| {
            let shorter = self.product(*range.start(), *range.end())?;
            if is_left { dot(&shorter, &longer) } else { dot(&longer, &shorter) }
        })
    }
}

/// The cross products of vectors of three along an axis. The other axes are broadcast.
pub fn cross(a: &Array, b: &Array, axis: isize) -> Result<Array> {
    named("cross", || {
        let components = |x: &Array| {
            let length = x.shape()[normalize_axis(axis, x.ndim())?];
            ensure!(
                length == 3,
                Shape,
                "vectors must have 3 components, but those of {} have {length}",
                Tuple(x.shape())
            );
            x.unstack(axis)
        };
        let (a, b) = (components(a)?, components(b)?);
        let minor = |i: usize, j: usize| subtract(multiply(&a[i], &b[j])?, multiply(&a[j], &b[i])?);
        stack(&[&minor(1, 2)?, &minor(2, 0)?, &minor(0, 1)?], axis)
    })
}

/// The outer product of two vectors. Unlike [`outer`](crate::outer), it refuses other ranks.
pub fn outer(a: &Array, b: &Array) -> Result<Array> {
    let (left, right) = (Tuple(a.shape()), Tuple(b.shape()));
    ensure!(a.ndim() == 1 && b.ndim() == 1, Shape, "outer: shapes {left} and {right} must both be one-dimensional");
    crate::ops::outer(a, b)
}
