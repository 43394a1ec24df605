//! The rows of the ufuncs' methods, which take the operation's name first.

use super::function::unraw;
use super::reductions::accumulator;
use super::*;
use crate::expr::{Op, for_each_op};
use crate::ops::Selector;

macro_rules! names {
    ($($op:ident $name:ident $operands:tt $domain:ident $gives:ident $effort:ident $doc:literal;)*) => {
        const NAMES: &[&str] = &[$(unraw(stringify!($name))),*];
    };
}

for_each_op!(names);

impl Argument for Op {
    const KIND: Kind = Kind::Word(NAMES);

    fn from_value(value: Value) -> Result<Self> {
        let Value::Word(name) = value else { return Err(argument::expected("the name of an operation", &value)) };
        name.parse()
    }
}

functions! {
    in "ufunc";

    /// The running results of the binary operation `op` along an axis. In Python it is a method: `maximum.accumulate(x)`.
    fn accumulate(op: Op, x: Array, /, axis: isize = 0, dtype: Option<DType> = None, out: CastOut = None)
        -> Array [checked, cost(Sort), rust("Array::accumulate")] => x.accumulate(op, axis, working(op, &x, dtype, &out));

    /// Reduces by `op` the slices of an axis from each of `indices` to the next. In Python it is a method.
    async fn reduceat(op: Op, x: Array, indices: Array, /, axis: isize = 0, dtype: Option<DType> = None,
        out: CastOut = None) -> Array [checked, cost(Sort), rust("Array::reduceat")] =>
        x.reduceat_async(op, &indices, axis, working(op, &x, dtype, &out)).await;

    /// Applies `op` in place to the elements that `indices` select, once for each time that they name them. There is an
    /// array for each leading axis. In Python it is a method, and takes any index.
    async fn at(op: Op, a: Target, indices: Arrays, b: Option<Operand> = None, /)
        -> Nothing [cost(Sort), rust("Array::update_at")] => {
        let index: Vec<_> = indices.0.into_iter().map(Selector::Array).collect();
        a.0.update_at_async(op, &index, b).await
    };
}

/// Arithmetic is done in `out`'s dtype if that is wider.
fn working(op: Op, x: &Array, dtype: Option<DType>, out: &CastOut) -> Option<DType> {
    if matches!(op, Op::Add | Op::Subtract | Op::Multiply) { accumulator(x, dtype, out) } else { dtype }
}
