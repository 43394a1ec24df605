//! Products with stacks of vectors.

use super::common::named;
use super::{matmul, stack};
use crate::array::Array;
use crate::array::functions::{conj, multiply, negative, subtract};
use crate::error::{Result, ensure};
use crate::layout::{Tuple, broadcast_shapes};

fn ensure_ranks(matrices: &Array, vectors: &Array) -> Result<()> {
    let (first, second) = (Tuple(matrices.shape()), Tuple(vectors.shape()));
    ensure!(
        matrices.ndim() >= 2 && vectors.ndim() >= 1,
        Shape,
        "shape {first} must hold matrices, and {second} vectors"
    );
    Ok(())
}

/// Each matrix times each vector along the last axis. The leading axes are broadcast.
pub fn matvec(matrices: &Array, vectors: &Array) -> Result<Array> {
    named("matvec", || {
        ensure_ranks(matrices, vectors)?;
        matmul(matrices, &vectors.with_new_axes(&[-1])?)?.squeeze(-1)
    })
}

/// The conjugate of each vector along the last axis, times each matrix. The leading axes are broadcast.
pub fn vecmat(vectors: &Array, matrices: &Array) -> Result<Array> {
    named("vecmat", || {
        ensure_ranks(matrices, vectors)?;
        let vectors = if vectors.dtype().is_complex() { &conj(vectors)? } else { vectors };
        matmul(&vectors.with_new_axes(&[-2])?, matrices)?.squeeze(-2)
    })
}

/// The cross products of the vectors along `axes[0]` of `a` and `axes[1]` of `b`, along `axes[2]` of the result.
///
/// A vector of two components lies in the plane. If both do, the result is the third component alone.
pub fn cross(a: &Array, b: &Array, axes: [isize; 3]) -> Result<Array> {
    named("cross", || {
        let components = |x: &Array, axis: isize| {
            let shape = Tuple(x.shape());
            ensure!(x.ndim() > 0, Shape, "an array of rank 0 holds no vector");
            let vectors = x.moveaxis(&[axis], &[0])?;
            ensure!(
                matches!(vectors.shape()[0], 2 | 3),
                Shape,
                "axis {axis} of shape {shape} must have 2 or 3 components"
            );
            vectors.unstack(0)
        };
        let (a, b) = (components(a, axes[0])?, components(b, axes[1])?);
        broadcast_shapes(&[a[0].shape(), b[0].shape()])?;
        let product = |i: usize, j: usize| multiply(&a[i], &b[j]);
        let minor = |i: usize, j: usize| match (i < a.len() && j < b.len(), j < a.len() && i < b.len()) {
            (true, true) => subtract(product(i, j)?, product(j, i)?),
            (true, false) => product(i, j),
            _ => negative(product(j, i)?),
        };
        if a.len() == 2 && b.len() == 2 {
            return minor(0, 1);
        }
        stack(&[&minor(1, 2)?, &minor(2, 0)?, &minor(0, 1)?], -1)?.moveaxis(&[-1], &[axes[2]])
    })
}
