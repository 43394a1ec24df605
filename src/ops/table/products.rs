//! The rows of products.

use super::reductions::accumulator;
use super::*;
use crate::error::error;
use crate::ops::{
    Total, cross, dot, inner, kron, matmul, matvec, outer, tensordot, tensordot_along, vdot, vecdot, vecmat,
};

functions! {
    in "";

    /// The matrix product. Leading axes are broadcast, and a vector stands for one row or column.
    fn matmul(x1: Array, x2: Array, /, out: Out = None) -> Computed [small, cost(Product), also(&["linalg.matmul"])] =>
        matmul(&x1, &x2);

    /// Sums products over the last axis of `a` and the last but one of `b`, or its only one.
    fn dot(a: Array, b: Array, out: Out = None) -> Computed [method, cost(Product)] => dot(&a, &b);

    /// The sum of `conj(a) * b`, with both flattened.
    fn vdot(a: Array, b: Array, /) -> Computed [cost(Pass)] => vdot(&a, &b);

    /// Sums products over the last axis of each.
    fn inner(a: Array, b: Array, /) -> Computed [cost(Product)] => inner(&a, &b);

    /// Sums products over the last `axes` axes of `x1` and the first of `x2`, or over two lists of axes.
    fn tensordot(x1: Array, x2: Array, /, axes: Summed = 2) -> Array [cost(Product), also(&["linalg.tensordot"])] =>
        match axes {
            Summed::Count(count) => tensordot(&x1, &x2, count),
            Summed::Listed(first, second) => tensordot_along(&x1, &x2, &first.0, &second.0),
        };

    /// The sum of `conj(x1) * x2` along one axis of each. The other axes are broadcast.
    fn vecdot(x1: Array, x2: Array, /, *, axis: isize = -1) -> Computed [also(&["linalg.vecdot"])] =>
        vecdot(&x1, &x2, axis);

    /// Each matrix times each vector along the last axis. The leading axes are broadcast.
    fn matvec(x1: Array, x2: Array, /, out: Out = None) -> Array [cost(Pass)] => matvec(&x1, &x2);

    /// The conjugate of each vector along the last axis, times each matrix. The leading axes are broadcast.
    fn vecmat(x1: Array, x2: Array, /, out: Out = None) -> Array [cost(Pass)] => vecmat(&x1, &x2);

    /// The cross products of vectors of 3 or 2 components. `axis` stands for the other three.
    fn cross(a: Array, b: Array, axisa: isize = -1, axisb: isize = -1, axisc: isize = -1, axis: Option<isize> = None)
        -> Array [positional(&[])] => cross(&a, &b, axis.map_or([axisa, axisb, axisc], |axis| [axis; 3]));

    /// The matrix of products of each element of `a` with each of `b`.
    fn outer(a: Array, b: Array, out: Out = None) -> Array => outer(&a, &b);

    /// The Kronecker product: a copy of `b` for each element of `a`, scaled by it.
    fn kron(a: Array, b: Array) -> Computed => kron(&a, &b);

    /// The sum along a diagonal of two axes.
    fn trace(x: Array, /, offset: isize = 0, axis1: isize = 0, axis2: isize = 1, dtype: Option<DType> = None,
        out: CastOut = None) -> Computed [method] =>
        x.diagonal(offset, [axis1, axis2])?.sum_with(-1, &Total::default().dtype(accumulator(&x, dtype, &out)));
}

/// The axes that `tensordot` sums over.
enum Summed {
    Count(usize),
    Listed(Ints, Ints),
}

impl Argument for Summed {
    const KIND: Kind = Kind::Plain;

    fn from_value(value: Value) -> Result<Self> {
        let Value::List(lists) = value else { return usize::from_value(value).map(Self::Count) };
        let [first, second] = lists.try_into().map_err(|_| error!(Value, "expected a count, or two lists of axes"))?;
        Ok(Self::Listed(Ints::from_value(first)?, Ints::from_value(second)?))
    }
}
