//! The rows that make views, and that put arrays together from others.

use super::creation::Ordering;
use super::*;
use crate::error::ensure;
use crate::layout::{Axes, Order, Tuple};
use crate::ops::common::with_dtype;
use crate::ops::{Sections, broadcast_arrays, column_stack, concat, hstack, stack, vstack};

functions! {
    in "";

    /// The same elements under another shape, in which one length may be -1. It is a view where strides allow.
    fn reshape(x: Array, /, shape: Ints, order: Ordering = "C", *, copy: Option<bool> = None) -> View [small] => {
        let reshaped = x.reshape_in(&shape.0, order.of(&x))?;
        ensure!(
            copy != Some(false) || reshaped.size() == 0 || reshaped.may_share_memory(&x),
            Value,
            "reshape: shape {} with strides {} cannot become {} without a copy",
            Tuple(x.shape()),
            Tuple(&x.byte_strides()),
            Tuple(reshaped.shape())
        );
        if copy == Some(true) { reshaped.copy() } else { Ok(reshaped) }
    };

    /// The elements as a contiguous vector: a view if they already lie that way.
    fn ravel(x: Array, /, order: Ordering = "C") -> Array [method] => match order {
        Ordering::Keep => x.with_axes(&x.axis_order()).ravel(Order::C),
        _ => x.ravel(order.of(&x)),
    };

    /// A view with the axes in this order, or reversed.
    fn transpose(x: Array, /, axes: Option<Ints> = None) -> View [small, also(&["permute_dims"])] =>
        axes.map_or_else(|| Ok(x.t()), |axes| x.transpose(&axes.0));

    /// A view with the last two axes exchanged.
    fn matrix_transpose(x: Array, /) -> Array [also(&["linalg.matrix_transpose"])] => x.matrix_transpose();

    /// A view with some axes in new places, and the others in their old order.
    fn moveaxis(x: Array, source: Ints, destination: Ints) -> View => x.moveaxis(&source.0, &destination.0);

    /// A view with two axes exchanged.
    fn swapaxes(x: Array, /, axis1: isize, axis2: isize) -> Array [method] => x.swapaxes(axis1, axis2);

    /// A view with new axes of length 1.
    fn expand_dims(x: Array, /, axis: Ints = 0) -> View => x.expand_dims(&axis.0);

    /// A view without these axes of length 1, or without all of them.
    fn squeeze(x: Array, /, axis: Axes = None) -> View [method] => x.squeeze(axis);

    /// A view with the elements reversed along these axes, or along all.
    fn flip(x: Array, /, axis: Axes = None) -> Computed => value_at_rank_0(x.flip(axis)?);

    /// `flip` along the first axis.
    fn flipud(x: Array, /) -> Computed [rust("Array::flip")] => x.flip(0);

    /// `flip` along the second axis.
    fn fliplr(x: Array, /) -> Computed [rust("Array::flip")] => x.flip(1);

    /// A read-only view whose last axis runs along a diagonal of two axes.
    fn diagonal(x: Array, /, offset: isize = 0, axis1: isize = 0, axis2: isize = 1) -> Array [method] =>
        x.diagonal(offset, [axis1, axis2]);

    /// Stores a value, or several in turn, on the main diagonal of a matrix.
    fn fill_diagonal(x: Target, value: Operand) -> Nothing => x.0.fill_diagonal(value);

    /// A read-only view that repeats the elements to fill a shape.
    fn broadcast_to(x: Array, /, shape: Shape, subok: bool = false) -> Array [small, positional(&[])] =>
        x.broadcast_to(&shape.0);

    /// Views of the arrays with one common shape.
    fn broadcast_arrays(arrays: Arrays<true>, subok: bool = false) -> Arrays => broadcast_arrays(&arrays.borrowed());

    /// A view with at least one axis.
    fn atleast_1d(x: Array, /) -> Array [rust("Array::at_least")] => x.at_least(1);

    /// A view with at least two axes.
    fn atleast_2d(x: Array, /) -> Array [rust("Array::at_least")] => x.at_least(2);

    /// A view with at least three axes. A vector becomes the middle one, and a matrix the first two.
    fn atleast_3d(x: Array, /) -> Array [rust("Array::expand_dims")] =>
        if x.ndim() < 3 { x.at_least(2)?.expand_dims(&[2]) } else { Ok(x) };

    /// A view for each index along an axis, or the value of each element of a vector.
    fn unstack(x: Array, /, *, axis: isize = 0) -> Tuple =>
        x.unstack(axis)?.into_iter().map(value_at_rank_0).collect::<Result<Vec<_>>>();

    /// Views of the parts between these indices, or of this many nearly equal parts.
    fn array_split(x: Array, indices_or_sections: Sections, axis: isize = 0) -> List =>
        x.array_split(indices_or_sections, axis);

    /// Like `array_split`, but a number of parts must divide the axis.
    fn split(x: Array, indices_or_sections: Sections, axis: isize = 0) -> List [rust("Array::split")] =>
        x.split(indices_or_sections, axis);

    /// Joins arrays along an axis that they have. With no axis they are flattened first.
    fn concat(arrays: Arrays, /, axis: Option<isize> = 0, out: Out = None, *, dtype: Option<DType> = None,
        casting: Casting = "same_kind") -> Array [small, also(&["concatenate"])] =>
        concat(&casting.of("concat", arrays, dtype)?.borrowed(), axis);

    /// Joins arrays of one shape along a new axis.
    fn stack(arrays: Arrays, /, axis: isize = 0, out: Out = None, *, dtype: Option<DType> = None,
        casting: Casting = "same_kind") -> Array [small] =>
        stack(&casting.of("stack", arrays, dtype)?.borrowed(), axis);

    /// Joins arrays along their first axis, taking vectors as rows.
    fn vstack(arrays: Arrays, /, *, dtype: Option<DType> = None, casting: Casting = "same_kind") -> Array =>
        vstack(&casting.of("vstack", arrays, dtype)?.borrowed());

    /// Joins arrays along their second axis, or vectors end to end.
    fn hstack(arrays: Arrays, /, *, dtype: Option<DType> = None, casting: Casting = "same_kind") -> Array =>
        hstack(&casting.of("hstack", arrays, dtype)?.borrowed());

    /// Joins arrays along their second axis, taking vectors as columns.
    fn column_stack(arrays: Arrays, /) -> Array => column_stack(&arrays.borrowed());

    /// `concat` of two arrays, by default flattened.
    fn append(x: Array, values: Array, axis: Option<isize> = None) -> Array [rust("concat")] =>
        concat(&[&x, &values], axis);

    /// A copy with the elements moved forward along these axes, and around the end.
    fn roll(x: Array, /, shift: Ints, axis: Option<Ints> = None) -> Array =>
        x.roll(&shift.0, axis.as_ref().map(|axes| &axes.0[..]));

    /// The whole array repeated this many times along each axis.
    fn tile(x: Array, reps: Shape) -> Array => x.tile(&reps.0);

    /// Each element repeated along an axis, or in the flattened array. `repeats` is one count, or one for each.
    async fn repeat(x: Array, repeats: NumberOrArray, axis: Option<isize> = None) -> Array [method] => match repeats.0 {
        Value::Array(counts) => x.repeat_each_async(&counts, axis).await,
        count => x.repeat(usize::from_value(count).map_err(|error| error.during("repeat"))?, axis),
    };

    /// The differences of neighbours along an axis, taken `n` times, after joining `prepend` and `append`.
    fn diff(x: Array, /, n: usize = 1, axis: isize = -1, prepend: Option<Array> = None, append: Option<Array> = None)
        -> View =>
        x.diff_between(n, axis, prepend.as_ref(), append.as_ref());
}

/// NumPy gives a scalar there, which a later write to the array does not change.
fn value_at_rank_0(view: Array) -> Result<Array> {
    if view.ndim() == 0 { view.copy() } else { Ok(view) }
}

/// Which casts are allowed.
#[derive(Clone, Copy)]
enum Casting {
    No,
    Safe,
    SameKind,
    Unsafe,
}

words!(Casting {
    "no" => Self::No,
    "equiv" => Self::No,
    "safe" => Self::Safe,
    "same_kind" => Self::SameKind,
    "unsafe" => Self::Unsafe,
});

impl Casting {
    /// The arrays in `dtype`, or else as they are, if the rule lets them have their common one.
    fn of(self, function: &str, arrays: Arrays, dtype: Option<DType>) -> Result<Arrays> {
        let common = arrays.0.iter().map(Array::dtype).reduce(DType::promote);
        let cast = |array: Array| {
            let (from, to) = (array.dtype(), dtype.or(common).unwrap_or(array.dtype()));
            let is_allowed = match self {
                Self::No => from == to,
                Self::Safe => from.can_cast(to),
                Self::SameKind => from.kind() <= to.kind(),
                Self::Unsafe => true,
            };
            ensure!(is_allowed, DType, "{function}: cannot cast {from} to {to} by this rule of casting");
            with_dtype(array, dtype.unwrap_or(from))
        };
        arrays.0.into_iter().map(cast).collect::<Result<_>>().map(Arrays)
    }
}

impl Argument for Sections {
    const KIND: Kind = Kind::Plain;

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::List(_) => Ints::from_value(value).map(|indices| Self::At(indices.0)),
            count => usize::from_value(count).map(Self::Count),
        }
    }
}
