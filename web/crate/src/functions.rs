//! NumPy's functions. Those that wait work on copies, since the caller may write its arrays meanwhile.

use ndgpu::{Array, Axes, Cumulative, DType, Operand, Result, Side, Sorting};
use wasm_bindgen::JsValue;

use crate::from_js::{FromJs, borrowed, expected};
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
    cumsum(x: Array, axis: Axis, dtype: Option<DType>) => flat_without(x, axis)?.cumulative_sum(Cumulative::along(axis).dtype(dtype));
    cumprod(x: Array, axis: Axis, dtype: Option<DType>) => flat_without(x, axis)?.cumulative_prod(Cumulative::along(axis).dtype(dtype));

    matmul(a: Array, b: Array) => ndgpu::matmul(&a, &b);

    sort(x: Array, axis: Axis, descending: bool) => x.sort(Sorting::along(axis).descending(descending));
    argsort(x: Array, axis: Axis, descending: bool) => x.argsort(Sorting::along(axis).descending(descending));
    searchsorted(sorted: Array, values: Operand, side: Side) => sorted.searchsorted(values, side, None);
    take(x: Array, indices: Array, axis: Axis) => x.take(&indices, axis);
    nonzero(x: Array) => promise(async move { x.copy()?.nonzero_async().await });

    concat(arrays: Vec<Array>, axis: Axis) => ndgpu::concat(&borrowed(&arrays), axis);
    stack(arrays: Vec<Array>, axis: isize) => ndgpu::stack(&borrowed(&arrays), axis);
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
