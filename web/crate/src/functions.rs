//! NumPy's functions. Those that wait work on copies, since the caller may write its arrays meanwhile.

use ndgpu::{Array, Axes, Cumulative, DType, Histogram, Operand, PadMode, Result, Scalar, Side, Sorting};
use wasm_bindgen::JsValue;

use crate::from_js::{FromJs, Several, borrowed, expected};
use crate::to_js::promise;

type Axis = Option<isize>;

exports! {
    reduce(how: Reduction, x: Array, axes: Axes, keepdims: bool) => how.0(&x, axes.keepdims(keepdims));
    sum(x: Array, axes: Axes, keepdims: bool, dtype: Option<DType>) => match (axes.keepdims(keepdims), dtype) {
        (axes, Some(dtype)) => x.sum_as(axes, dtype),
        (axes, None) => x.sum(axes),
    };
    prod(x: Array, axes: Axes, keepdims: bool, dtype: Option<DType>) => match (axes.keepdims(keepdims), dtype) {
        (axes, Some(dtype)) => x.prod_as(axes, dtype),
        (axes, None) => x.prod(axes),
    };
    variance(x: Array, axes: Axes, keepdims: bool, correction: f64) => x.var(axes.keepdims(keepdims), correction);
    deviation(x: Array, axes: Axes, keepdims: bool, correction: f64) => x.std(axes.keepdims(keepdims), correction);
    norm(x: Array, order: Option<f64>, axes: Axes, keepdims: bool) => x.norm(order, axes.keepdims(keepdims));
    cumsum(x: Array, axis: Axis, dtype: Option<DType>) => flat_without(x, axis)?.cumulative_sum(Cumulative::along(axis).dtype(dtype));
    cumprod(x: Array, axis: Axis, dtype: Option<DType>) => flat_without(x, axis)?.cumulative_prod(Cumulative::along(axis).dtype(dtype));

    matmul(a: Array, b: Array) => ndgpu::matmul(&a, &b);
    dot(a: Array, b: Array) => ndgpu::dot(&a, &b);
    outer(a: Array, b: Array) => ndgpu::outer(&a, &b);

    sort(x: Array, axis: Axis, descending: bool) => x.sort(Sorting::along(axis).descending(descending));
    argsort(x: Array, axis: Axis, descending: bool) => x.argsort(Sorting::along(axis).descending(descending));
    searchsorted(sorted: Array, values: Operand, side: Side) => sorted.searchsorted(values, side, None);
    take(x: Array, indices: Array, axis: Axis) => x.take(&indices, axis);
    take_along_axis(x: Array, indices: Array, axis: Axis) => x.take_along_axis(&indices, axis);
    nonzero(x: Array) => promise(async move { x.copy()?.nonzero_async().await });
    unique_values(x: Array) => promise(async move { x.copy()?.unique_values_async().await });
    unique_counts(x: Array) => promise(async move { x.copy()?.unique_counts_async().await });
    bincount(x: Array, weights: Option<Array>, min_length: usize) => promise(async move {
        let weights = weights.as_ref().map(Array::copy).transpose()?;
        x.copy()?.bincount_async(weights.as_ref(), min_length).await
    });
    histogram(x: Array, bins: usize, edges: Option<Array>, range: Option<[f64; 2]>, weights: Option<Array>, density: bool) => {
        let bins = edges.as_ref().map_or_else(|| Histogram::bins(bins), Histogram::edges).density(density);
        let bins = range.into_iter().fold(bins, |bins, [low, high]| bins.range(low, high));
        x.histogram(weights.iter().fold(bins, Histogram::weights))
    };

    concat(arrays: Vec<Array>, axis: Axis) => ndgpu::concat(&borrowed(&arrays), axis);
    stack(arrays: Vec<Array>, axis: isize) => ndgpu::stack(&borrowed(&arrays), axis);
    roll(x: Array, shifts: Several<isize>, axes: Option<Several<isize>>) => x.roll(&shifts.0, axes.as_ref().map(|axes| &axes.0[..]));
    tile(x: Array, counts: Several<usize>) => x.tile(&counts.0);
    repeat(x: Array, count: usize, axis: Axis) => x.repeat(count, axis);
    pad(x: Array, widths: Vec<[usize; 2]>, mode: PadMode) => x.pad(&widths.into_iter().map(Into::into).collect::<Vec<_>>(), mode);
    diff(x: Array, n: usize, axis: isize) => x.diff(n, axis);
    tril(x: Array, k: isize) => x.tril(k);
    triu(x: Array, k: isize) => x.triu(k);
    flip(x: Array, axes: Axes) => x.flip(axes);
    squeeze(x: Array, axes: Axes) => x.squeeze(axes);
    diagonal(x: Array, k: isize) => x.diagonal(k, [-2, -1]);
}

fn flat_without(x: Array, axis: Axis) -> Result<Array> {
    if axis.is_some() { Ok(x) } else { x.reshape(&[x.size()]) }
}

struct Reduction(fn(&Array, Axes) -> Result<Array>);

impl FromJs for Reduction {
    fn from_js(value: &JsValue) -> Result<Self> {
        macro_rules! named {
            ($($method:ident)*) => {
                match String::from_js(value)?.as_str() {
                    $(stringify!($method) => Ok(Self(Array::$method)),)*
                    _ => Err(expected("a reduction", value)),
                }
            };
        }
        named!(mean min max argmin argmax any all count_nonzero nansum nanprod nanmean nanmin nanmax nanargmin nanargmax)
    }
}

impl FromJs for Side {
    fn from_js(value: &JsValue) -> Result<Self> {
        match String::from_js(value)?.as_str() {
            "left" => Ok(Self::Left),
            "right" => Ok(Self::Right),
            _ => Err(expected("left or right", value)),
        }
    }
}

impl FromJs for PadMode {
    fn from_js(value: &JsValue) -> Result<Self> {
        match value.as_string().as_deref() {
            None => Scalar::from_js(value).map(Self::Constant),
            Some("edge") => Ok(Self::Edge),
            Some("wrap") => Ok(Self::Wrap),
            Some("reflect") => Ok(Self::Reflect),
            Some("symmetric") => Ok(Self::Symmetric),
            Some(_) => Err(expected("a number, edge, wrap, reflect or symmetric", value)),
        }
    }
}
