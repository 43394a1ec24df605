//! Products of vectors, matrices and tensors.

use super::common::{common_order, copy_as, flat, named, restrided};
use crate::array::Array;
use crate::array::functions::{conj, multiply};
use crate::einsum::einsum;
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::layout::{Dims, Order, Tuple, broadcast_shapes, checked_size, normalize_axes, normalize_axis};

/// Einsum would stretch a length of 1, which no product here may do along an axis that it sums.
fn ensure_aligned(a: &Array, a_axis: usize, b: &Array, b_axis: usize) -> Result<()> {
    ensure!(
        a.shape()[a_axis] == b.shape()[b_axis],
        Shape,
        "axis {a_axis} of shape {} and axis {b_axis} of shape {} differ in length",
        Tuple(a.shape()),
        Tuple(b.shape())
    );
    Ok(())
}

/// As in NumPy, a result's stacking axes lie in memory as those of the operands do. Up to `core_rank` of their
/// last axes are not for stacking.
fn stacked_like(result: Array, operands: [&Array; 2], core_rank: usize) -> Result<Array> {
    let stacks = operands.map(|x| x.layout().select_axes(&Order::C.axes(x.ndim().saturating_sub(core_rank))));
    let rank = stacks[0].rank().max(stacks[1].rank());
    if rank < 2 {
        return Ok(result);
    }
    let mut axes = common_order(&result.shape()[..rank], &stacks.each_ref())?;
    axes.extend(rank..result.ndim());
    result.laid_out(&axes)
}

/// The matrix product: NumPy's `@`. Leading axes are broadcast, and a vector stands for one row or column.
///
/// ```
/// let a = ndgpu::default_device()?.array(&[1, 2, 3, 4], &[2, 2])?;
/// assert_eq!(ndgpu::matmul(&a, &a.t())?.to_vec::<i32>()?, [5, 11, 11, 25]);
/// # Ok::<(), ndgpu::Error>(())
/// ```
pub fn matmul(a: &Array, b: &Array) -> Result<Array> {
    named("matmul", || {
        let shapes = || format!("shapes {} and {}", Tuple(a.shape()), Tuple(b.shape()));
        let subscripts = match (a.ndim(), b.ndim()) {
            (0, _) | (_, 0) => return Err(error!(Shape, "{} must both have an axis", shapes())),
            (1, 1) => "k,k->",
            (1, _) => "k,...kj->...j",
            (_, 1) => "...ik,k->...i",
            _ => "...ik,...kj->...ij",
        };
        ensure_aligned(a, a.ndim() - 1, b, b.ndim().saturating_sub(2))?;
        broadcast_shapes(&[a, b].map(|x| &x.shape()[..x.ndim().saturating_sub(2)]))
            .map_err(|_| error!(Shape, "the leading axes of {} cannot be broadcast together", shapes()))?;
        stacked_like(einsum(subscripts, &[a, b])?, [a, b], 2)
    })
}

/// Sums products over the last `count` axes of `a` and the first `count` of `b`.
pub fn tensordot(a: &Array, b: &Array, count: usize) -> Result<Array> {
    let (left, right) = (Tuple(a.shape()), Tuple(b.shape()));
    ensure!(
        count <= a.ndim().min(b.ndim()),
        Shape,
        "tensordot: shapes {left} and {right} don't both have {count} axes"
    );
    let count = count as isize;
    tensordot_along(a, b, &(-count..0).collect::<Vec<_>>(), &(0..count).collect::<Vec<_>>())
}

/// Sums products over pairs of axes. The result has the other axes of `a`, and then those of `b`.
pub fn tensordot_along(a: &Array, b: &Array, a_axes: &[isize], b_axes: &[isize]) -> Result<Array> {
    named("tensordot", || {
        ensure!(a_axes.len() == b_axes.len(), Shape, "axes {} don't pair with axes {}", Tuple(a_axes), Tuple(b_axes));
        contract(a, &normalize_axes(a_axes, a.ndim())?, b, &normalize_axes(b_axes, b.ndim())?)
    })
}

fn contract(a: &Array, a_axes: &[usize], b: &Array, b_axes: &[usize]) -> Result<Array> {
    // Two operands may have more axes than ASCII has letters.
    let mut letters = 'Ā'..;
    let left: Vec<char> = letters.by_ref().take(a.ndim()).collect();
    let mut right: Vec<char> = letters.take(b.ndim()).collect();
    for (&a_axis, &b_axis) in a_axes.iter().zip(b_axes) {
        ensure_aligned(a, a_axis, b, b_axis)?;
        right[b_axis] = left[a_axis];
    }
    let kept: String =
        left.iter().chain(&right).filter(|label| left.contains(label) != right.contains(label)).collect();
    einsum(&format!("{},{}->{kept}", String::from_iter(left), String::from_iter(right)), &[a, b])
}

/// The sum of `conj(a) * b` along one axis of each. The other axes are broadcast.
pub fn vecdot(a: &Array, b: &Array, axis: isize) -> Result<Array> {
    named("vecdot", || {
        ensure_aligned(a, normalize_axis(axis, a.ndim())?, b, normalize_axis(axis, b.ndim())?)?;
        let a = if a.dtype().is_complex() { conj(a)? } else { a.clone() };
        let (a, b) = (a.moveaxis(&[axis], &[-1])?, b.moveaxis(&[axis], &[-1])?);
        broadcast_shapes(&[a.shape(), b.shape()])?;
        stacked_like(einsum("...k,...k->...", &[&a, &b])?, [&a, &b], 1)
    })
}

/// Sums products over the last axis of `a` and the last but one of `b`, or its only one. Rank 0 just multiplies.
pub fn dot(a: &Array, b: &Array) -> Result<Array> {
    named("dot", || match (a.ndim(), b.ndim()) {
        (0, _) | (_, 0) => multiply(a, b),
        (left, right) => contract(a, &[left - 1], b, &[right.saturating_sub(2)]),
    })
}

/// Sums products over the last axis of each. Rank 0 just multiplies.
pub fn inner(a: &Array, b: &Array) -> Result<Array> {
    named("inner", || match (a.ndim(), b.ndim()) {
        (0, _) | (_, 0) => multiply(a, b),
        (left, right) => contract(a, &[left - 1], b, &[right - 1]),
    })
}

/// The sum of `conj(a) * b`, with both flattened.
pub fn vdot(a: &Array, b: &Array) -> Result<Array> {
    vecdot(&flat(a)?, &flat(b)?, 0)
}

/// The matrix of products of each element of `a` with each of `b`.
pub fn outer(a: &Array, b: &Array) -> Result<Array> {
    named("outer", || multiply(a.reshape(&[a.size(), 1])?, b.reshape(&[1, b.size()])?))
}

/// The Kronecker product: a copy of `b` for each element of `a`, scaled by it.
pub fn kron(a: &Array, b: &Array) -> Result<Array> {
    named("kron", || {
        let rank = a.ndim().max(b.ndim());
        let (a, b) = (a.at_least(rank)?, b.at_least(rank)?);
        let shape: Dims = a.shape().iter().zip(b.shape()).map(|(&outer, &inner)| outer.saturating_mul(inner)).collect();
        if checked_size(&shape)? == 0 {
            return a.device().fill(&shape, 0.into(), a.dtype().promote(b.dtype()));
        }
        let split = |axis: usize, outer, inner| [(a.shape()[axis], outer), (b.shape()[axis], inner)];
        let blocks = restrided(&a, (0..rank).flat_map(|axis| split(axis, a.strides()[axis], 0)));
        let within = restrided(&b, (0..rank).flat_map(|axis| split(axis, 0, b.strides()[axis])));
        copy_as(&multiply(blocks, within)?, &shape)
    })
}

impl Array {
    /// The sum along [`diagonal`](Self::diagonal) `k` of two axes.
    pub fn trace(&self, k: isize, axes: [isize; 2]) -> Result<Array> {
        named("trace", || self.diagonal_view(k, axes)?.sum(-1))
    }

    /// A read-only view of diagonal `k` of a matrix, or a new square matrix with a vector on that diagonal.
    pub fn diag(&self, k: isize) -> Result<Array> {
        named("diag", || match *self.shape() {
            [_, _] => self.diagonal_view(k, [0, 1]).map(Array::read_only),
            [length] if k == 0 => self.broadcast_to(&[length; 2])?.keep_diagonals(Expr::equal, 0),
            [length] => {
                let side = length.saturating_add(k.unsigned_abs());
                let matrix = self.device().fill(&[side; 2], 0.into(), self.dtype())?;
                matrix.diagonal_view(k, [0, 1])?.assign(self)?;
                Ok(matrix)
            }
            _ => Err(error!(Shape, "shape {} is neither a vector nor a matrix", Tuple(self.shape()))),
        })
    }
}
