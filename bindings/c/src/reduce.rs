//! Reductions, chosen by name.

use std::ffi::c_char;

use ndgpu::{Array, Axes, Result};

use crate::array::ndgpu_array;
use crate::dtype::{ndgpu_dtype, to_dtype};
use crate::handle::get;
use crate::pointer::{create, text, to_axes};
use crate::status::{invalid, ndgpu_status};

type Reduction = fn(&Array, Axes) -> Result<Array>;
type Spread = fn(&Array, Axes, f64) -> Result<Array>;

const REDUCTIONS: &[(&str, Reduction)] = &[
    ("sum", Array::sum),
    ("prod", Array::prod),
    ("mean", Array::mean),
    ("min", Array::min),
    ("max", Array::max),
    ("argmin", Array::argmin),
    ("argmax", Array::argmax),
    ("any", Array::any),
    ("all", Array::all),
    ("count_nonzero", Array::count_nonzero),
    ("nansum", Array::nansum),
    ("nanprod", Array::nanprod),
    ("nanmean", Array::nanmean),
    ("nanmin", Array::nanmin),
    ("nanmax", Array::nanmax),
    ("nanargmin", Array::nanargmin),
    ("nanargmax", Array::nanargmax),
];

const SPREADS: &[(&str, Spread)] =
    &[("var", Array::var), ("std", Array::std), ("nanvar", Array::nanvar), ("nanstd", Array::nanstd)];

fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Result<T> {
    table.iter().find(|row| row.0 == name).map(|row| row.1).ok_or_else(|| {
        let names: Vec<_> = table.iter().map(|row| row.0).collect();
        invalid(format!("unknown reduction {name:?}; use {}", names.join(", ")))
    })
}

/// NumPy's "sum", "prod", "mean", "min", "max", "argmin" or "argmax", any of those after "nan", or "any", "all" or
/// "count_nonzero". `count` may be NDGPU_ALL_AXES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_reduce(
    op: *const c_char,
    array: *mut ndgpu_array,
    axes: *const isize,
    count: usize,
    keepdims: bool,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || find(REDUCTIONS, text(op, "op")?)?(&*get(array, "array")?, to_axes(axes, count)?.keepdims(keepdims)))
}

/// "sum" or "prod" with NumPy's `dtype=`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_reduce_as(
    op: *const c_char,
    array: *mut ndgpu_array,
    axes: *const isize,
    count: usize,
    keepdims: bool,
    dtype: ndgpu_dtype,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        let total =
            find::<fn(&Array, _, _) -> _>(&[("sum", Array::sum_as), ("prod", Array::prod_as)], text(op, "op")?)?;
        total(&*get(array, "array")?, to_axes(axes, count)?.keepdims(keepdims), to_dtype(dtype)?)
    })
}

/// "var", "std", "nanvar" or "nanstd". `correction` is NumPy's `ddof`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_reduce_spread(
    op: *const c_char,
    array: *mut ndgpu_array,
    axes: *const isize,
    count: usize,
    keepdims: bool,
    correction: f64,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        find(SPREADS, text(op, "op")?)?(&*get(array, "array")?, to_axes(axes, count)?.keepdims(keepdims), correction)
    })
}
