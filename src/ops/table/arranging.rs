//! The rows that make indices, choose and write through them, and edit or restride an array.

use super::*;
use crate::error::{ensure, error};
use crate::layout::{Axes, Order, Tuple};
use crate::ops::common::flat;
use crate::ops::{BitOrder, IndexMode, Places, Sections, Trim, dstack, put_async, ravel_multi_index, select};

words!(IndexMode { "raise" => Self::Raise, "wrap" => Self::Wrap, "clip" => Self::Clip });
words!(BitOrder { "big" => Self::Big, "little" => Self::Little });
words!(Trim { "fb" => Self::Both, "bf" => Self::Both, "f" => Self::Front, "b" => Self::Back });

functions! {
    in "";

    /// For each axis of a grid, every point's index along it. They are stacked on a new first axis.
    fn indices(dimensions: Shape, dtype: DType = "int64", *, device: Device = None) -> Array =>
        device.indices(&dimensions.0, dtype);

    /// A matrix of `N` rows and `M` columns, with ones on and below diagonal `k`, and zeros above it.
    fn tri(N: usize, M: Option<usize> = None, k: isize = 0, dtype: DType = "float64", *, device: Device = None)
        -> Array =>
        device.tri(N, M.unwrap_or(N), k, dtype);

    /// The rows and the columns of the elements on and below diagonal `k` of an `n` by `m` matrix.
    fn tril_indices(n: usize, k: isize = 0, m: Option<usize> = None, *, device: Device = None) -> Arrays =>
        device.tril_indices(n, m.unwrap_or(n), k);

    /// The rows and the columns of the elements on and above diagonal `k` of an `n` by `m` matrix.
    fn triu_indices(n: usize, k: isize = 0, m: Option<usize> = None, *, device: Device = None) -> Arrays =>
        device.triu_indices(n, m.unwrap_or(n), k);

    /// The indices of the main diagonal of an array with `ndim` axes of length `n`.
    fn diag_indices(n: usize, ndim: usize = 2, *, device: Device = None) -> Arrays => device.diag_indices(n, ndim);

    /// `tril_indices` for a matrix.
    fn tril_indices_from(arr: Array, k: isize = 0) -> Arrays => arr.tril_indices_from(k);

    /// `triu_indices` for a matrix.
    fn triu_indices_from(arr: Array, k: isize = 0) -> Arrays => arr.triu_indices_from(k);

    /// `diag_indices` for an array whose axes have one length.
    fn diag_indices_from(arr: Array) -> Arrays => arr.diag_indices_from();

    /// A square matrix with the flattened array on diagonal `k`.
    fn diagflat(v: Array, k: isize = 0) -> Array => v.diagflat(k);

    /// For each axis of `shape`, the part that it has in these flat indices.
    fn unravel_index(indices: Array, shape: Shape, order: Order = "C") -> Tuple [checked] =>
        indices.unravel_index(&shape.0, order);

    /// The flat indices, in the shape `dims`, of these indices along each axis. `mode` may have a word for each.
    fn ravel_multi_index(multi_index: Arrays, dims: Shape, mode: Modes = "raise", order: Order = "C")
        -> Computed [checked] =>
        ravel_multi_index(&multi_index.borrowed(), &dims.0, &mode.0, order);

    /// At each place, the choice whose condition is the first to hold there, or else `default`.
    fn select(condlist: Arrays, choicelist: Arrays, default: Operand = 0) -> Array [positional(&[])] =>
        select(&condlist.borrowed(), &choicelist.borrowed(), default);

    /// At each place, the element of the choice that `a` numbers there.
    fn choose(a: Array, choices: Arrays, out: CastOut = None, mode: IndexMode = "raise") -> Computed [checked] =>
        a.choose(&choices.borrowed(), mode);

    /// The slices along an axis, or the elements of the flattened array, at which a vector is nonzero.
    async fn compress(condition: Array, a: Array, axis: Option<isize> = None, out: CastOut = None) -> Array =>
        a.compress_async(&condition, axis).await;

    /// The elements at which the condition is nonzero, once both are flattened.
    async fn extract(condition: Array, arr: Array) -> Array [rust("Array::compress")] =>
        arr.compress_async(&flat(&condition)?, None).await;

    /// Stores values at indices of the flattened array, going round the values as often as it takes.
    async fn put(a: Target, ind: Array, v: Array, mode: IndexMode = "raise") -> Nothing =>
        put_async(&a.0, &ind, &v, mode).await;

    /// Where the mask is nonzero, stores the value that has that place when the values are repeated.
    fn putmask(a: Target, /, mask: Array, values: Array) -> Nothing => a.0.putmask(&mask, &values);

    /// Where the mask is nonzero, stores the values in turn, going round them as often as it takes.
    fn place(arr: Target, mask: Array, vals: Array) -> Nothing => arr.0.place(&mask, &vals);

    /// In each line along an axis, stores values at the places that the same line of `indices` names.
    async fn put_along_axis(arr: Target, indices: Array, values: Array, axis: Option<isize> = -1) -> Nothing =>
        arr.0.put_along_axis_async(&indices, &values, axis).await;

    /// A copy with values put in before an index, or before those that an array or a mask names.
    async fn insert(arr: Array, obj: Places, values: Operand, axis: Option<isize> = None) -> Array [cost(Pass)] =>
        arr.insert_async(obj, values, axis).await;

    /// A copy without the slice at an index, or without those that an array or a mask names.
    async fn delete(arr: Array, obj: Places, axis: Option<isize> = None) -> Array [cost(Pass)] =>
        arr.delete_async(obj, axis).await;

    /// A copy of any shape, filled with the flattened array as often as it takes.
    fn resize(a: Array, new_shape: Shape) -> Array => a.resize(&new_shape.0);

    /// A view without the zeros at the front and the back of these axes, or of all.
    async fn trim_zeros(filt: Array, trim: Trim = "fb", axis: Axes = None) -> Array =>
        filt.trim_zeros_async(trim, axis).await;

    /// Whether each integer is nonzero, as the bits of uint8 numbers.
    fn packbits(a: Array, /, axis: Option<isize> = None, bitorder: BitOrder = "big") -> Array =>
        a.packbits(axis, bitorder);

    /// The bits of uint8 numbers. `count` is how many to give, or if it is negative how many to leave off.
    fn unpackbits(a: Array, /, axis: Option<isize> = None, count: Option<isize> = None, bitorder: BitOrder = "big")
        -> Array =>
        a.unpackbits(axis, count, bitorder);

    /// A view turned by `k` right angles, from the first of two axes towards the second.
    fn rot90(m: Array, k: isize = 1, axes: Ints = [0, 1]) -> Array => {
        let plane = axes.0[..].try_into().map_err(|_| error!(Value, "rot90: {} is not two axes", Tuple(&axes.0)))?;
        m.rot90(k, plane)
    };

    /// A view with one axis moved to just before the axis `start`.
    fn rollaxis(a: Array, axis: isize, start: isize = 0) -> Array => a.rollaxis(axis, start);

    /// A view of every window of this shape along these axes, or along all. Windows that overlap can't be written.
    fn sliding_window_view(x: Array, window_shape: Shape, axis: Option<Ints> = None, *, subok: bool = false,
        writeable: bool = false) -> Array => {
        let windows = x.sliding_window_view(&window_shape.0, axis.as_ref().map(|axes| &axes.0[..]))?;
        Ok(if writeable { windows } else { windows.read_only() })
    };

    /// A view with any shape and strides, in bytes, that stay inside the array's storage. If its elements repeat, it
    /// can't be written.
    fn as_strided(x: Array, shape: Option<Shape> = None, strides: Option<Ints> = None, subok: bool = false,
        writeable: bool = true) -> Array [positional(&["shape", "strides"])] => {
        let shape = shape.map_or_else(|| x.shape().to_vec(), |shape| shape.0);
        let view = x.as_strided(&shape, &strides.map_or_else(|| own_strides(&x, &shape), |strides| strides.0))?;
        Ok(if writeable { view } else { view.read_only() })
    };

    /// Joins arrays along their third axis. A vector of `n` counts as 1 by `n` by 1.
    fn dstack(arrays: Arrays, /) -> Array => dstack(&arrays.borrowed());

    /// `split` along the first axis of two or more.
    fn vsplit(ary: Array, indices_or_sections: Sections) -> List [rust("Array::split")] =>
        with_rank("vsplit", &ary, 2)?.split(indices_or_sections, 0);

    /// `split` along the second axis, or along a vector.
    fn hsplit(ary: Array, indices_or_sections: Sections) -> List [rust("Array::split")] =>
        with_rank("hsplit", &ary, 1)?.split(indices_or_sections, (ary.ndim() > 1).into());

    /// `split` along the third axis.
    fn dsplit(ary: Array, indices_or_sections: Sections) -> List [rust("Array::split")] =>
        with_rank("dsplit", &ary, 3)?.split(indices_or_sections, 2);
}

fn with_rank<'a>(function: &str, array: &'a Array, least: usize) -> Result<&'a Array> {
    ensure!(array.ndim() >= least, Shape, "{function}: shape {} has fewer than {least} axes", Tuple(array.shape()));
    Ok(array)
}

/// As in NumPy, an array in C order stays so under another shape.
fn own_strides(array: &Array, shape: &[usize]) -> Vec<isize> {
    if !array.is_contiguous(Order::C) {
        return array.byte_strides();
    }
    let step = |stride: isize, &extent: &usize| stride.saturating_mul(extent.try_into().unwrap_or(isize::MAX));
    (1..=shape.len()).map(|axis| shape[axis..].iter().fold(array.dtype().itemsize() as isize, step)).collect()
}

/// One mode, or one for each axis.
struct Modes(Vec<IndexMode>);

impl Argument for Modes {
    const KIND: Kind = Kind::Plain;

    fn from_value(value: Value) -> Result<Self> {
        argument::one_or_each(value).map(Self)
    }
}

impl Argument for Places {
    const KIND: Kind = Kind::NumberOrArray;

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Array(array) => Ok(Self::Several(array)),
            index => isize::from_value(index).map(Self::One),
        }
    }
}
