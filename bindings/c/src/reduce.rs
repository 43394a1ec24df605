//! Reductions, chosen by name.

use std::ffi::c_char;

use ndgpu::Result;
use ndgpu::table::{FUNCTIONS, Function, Kind};

use crate::array::ndgpu_array;
use crate::call::Call;
use crate::dtype::ndgpu_dtype;
use crate::pointer::{create, text};
use crate::status::{invalid, ndgpu_status};

fn is_reduction(row: &Function) -> bool {
    let has = |name, kind| row.parameters().any(|it| it.name == name && it.kind == kind);
    row.namespace.is_empty() && has("axis", Kind::Ints) && has("keepdims", Kind::Bool) && row.required().len() == 1
}

unsafe fn reduction(
    op: *const c_char,
    array: *mut ndgpu_array,
    axes: *const isize,
    count: usize,
    keepdims: bool,
) -> Result<Call> {
    let (name, reductions) = (text(op, "op")?, FUNCTIONS.iter().filter(|row| is_reduction(row)));
    let Some(row) = reductions.clone().find(|row| row.name == name) else {
        let names: Vec<_> = reductions.map(|row| row.name).collect();
        return Err(invalid(format!("unknown reduction {name:?}; use {}", names.join(", "))));
    };
    Call::of(row).array(row.required()[0], array)?.per_axis("axis", axes, count)?.number("keepdims", keepdims)
}

/// Any of NumPy's reductions, such as "sum", "argmax", "nanmean" or "count_nonzero". `count` may be NDGPU_ALL_AXES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_reduce(
    op: *const c_char,
    array: *mut ndgpu_array,
    axes: *const isize,
    count: usize,
    keepdims: bool,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || reduction(op, array, axes, count, keepdims)?.run_for_one())
}

/// A reduction such as "sum" or "prod" with NumPy's `dtype=`.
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
    create(out, || reduction(op, array, axes, count, keepdims)?.dtype("dtype", dtype)?.run_for_one())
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
    create(out, || reduction(op, array, axes, count, keepdims)?.number("correction", correction)?.run_for_one())
}
