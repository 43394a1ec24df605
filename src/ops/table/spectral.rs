//! The rows of `linalg` for norms, eigenvalues and singular values.

use super::*;
use crate::error::error;
use crate::layout::Axes;

functions! {
    in "linalg";

    /// A vector norm along one axis, or a matrix norm along two: Frobenius, 1, infinity or their negatives.
    fn norm(x: Array, /, ord: Value = None, axis: Axes = None, keepdims: bool = false) -> Computed =>
        norm(&x, ord, axis.keepdims(keepdims));

    /// `sum(abs(x) ** ord) ** (1 / ord)`, with all of these axes taken as one vector.
    fn vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = false, ord: f64 = 2) -> Computed =>
        x.vector_norm(ord, axis.keepdims(keepdims));

    /// `norm` along the last two axes.
    fn matrix_norm(x: Array, /, *, keepdims: bool = false, ord: Value = "fro") -> Computed [rust("Array::norm")] =>
        norm(&x, ord, Axes::from([-2, -1]).keepdims(keepdims));
}

fn norm(x: &Array, order: Value, axes: Axes) -> Result<Array> {
    let order = match order {
        Value::Word(word) if word == "fro" && axes.as_listed(x.ndim())?.len() == 2 => None,
        Value::Word(word) => return Err(error!(Value, "norm: there is no order {word:?} for these axes")),
        number => Option::<f64>::from_value(number).map_err(|error| error.during("norm: ord"))?,
    };
    x.norm(order, axes)
}
