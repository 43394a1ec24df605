//! The engine's functions, with every argument spelled out and positional.

use std::path::PathBuf;

use ndgpu::{
    Array, Cumulative, Endpoint, Error, ErrorKind, Histogram, Indexing, PadMode, PrintOptions, Result, Side, Sorting,
    Tolerance,
};
use pyo3::prelude::*;

use crate::convert::{Arr, Computed, Dt, MemoryOrder, Number, Pair, axes, borrowed, listed};
use crate::device::{PyDevice, chosen};
use crate::einsum::most_terms;
use crate::engine::{effort, run_long};

type Shape = Vec<usize>;
type Numbers = Vec<isize>;
type Spread = fn(&Array, ndgpu::Axes, f64) -> Result<Array>;
type Axis = Option<isize>;

/// An argument, which may bring deferred work with it.
trait Effort {
    fn effort(&self) -> usize {
        0
    }
}

impl Effort for Arr {
    fn effort(&self) -> usize {
        effort(&self.0)
    }
}

impl<T: Effort> Effort for Option<T> {
    fn effort(&self) -> usize {
        self.as_ref().map_or(0, T::effort)
    }
}

impl<T: Effort> Effort for Vec<T> {
    fn effort(&self) -> usize {
        self.iter().map(T::effort).max().unwrap_or(0)
    }
}

macro_rules! effortless {
    ($($type:ty),*) => { $(impl Effort for $type {})* };
}

effortless!(bool, usize, isize, f64, &str, PathBuf, (usize, usize), (f64, f64), [usize; 4]);
effortless!(Number, Pair, Dt, MemoryOrder, &PyDevice);

/// A row: the signature, for a call that may last the `[elements]` that it goes over, and the engine's call.
macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*) -> $output:ty $([$elements:expr])? => $body:expr;)*) => {
        $(
            #[pyfunction]
            fn $name(py: Python, $($argument: $type),*) -> PyResult<$output> {
                run_long(py, [$($argument.effort(),)* $($elements)?].into_iter().max().unwrap_or(0), || $body)
            }
        )*

        pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($name, module)?)?;)*
            Ok(())
        }
    };
}

functions! {
    full(shape: Shape, value: Number, dtype: Dt, order: MemoryOrder, device: Option<&PyDevice>) -> Arr =>
        chosen(device)?.full_in(&shape, value.0, dtype.0, order.0).map(Arr);
    arange(start: Number, stop: Number, step: Number, dtype: Option<Dt>, device: Option<&PyDevice>) -> Arr =>
        chosen(device)?.arange(start.0, stop.0, step.0, dtype.map(|dtype| dtype.0)).map(Arr);
    linspace(start: Number, stop: Number, count: usize, closed: bool, dtype: Option<Dt>, device: Option<&PyDevice>) -> Arr => {
        let endpoint = if closed { Endpoint::Included } else { Endpoint::Excluded };
        chosen(device)?.linspace(start.0, stop.0, count, endpoint, dtype.map(|dtype| dtype.0)).map(Arr)
    };
    eye(rows: usize, columns: usize, k: isize, dtype: Dt, device: Option<&PyDevice>) -> Arr =>
        chosen(device)?.eye(rows, columns, k, dtype.0).map(Arr);
    tril(x: Arr, k: isize) -> Arr => x.0.tril(k).map(Arr);
    triu(x: Arr, k: isize) -> Arr => x.0.triu(k).map(Arr);
    diag(x: Arr, k: isize) -> Arr => x.0.diag(k).map(Arr);
    meshgrid(vectors: Vec<Arr>, cartesian: bool) -> Vec<Arr> =>
        ndgpu::meshgrid(&borrowed(&vectors), if cartesian { Indexing::Xy } else { Indexing::Ij }).map(listed);
    ix_(vectors: Vec<Arr>) -> Vec<Arr> => ndgpu::ix_(&borrowed(&vectors)).map(listed);

    astype(x: Arr, dtype: Dt) -> Arr => x.0.astype(dtype.0).map(Arr);
    copy_in(x: Arr, order: MemoryOrder) -> Arr => x.0.copy_in(order.0).map(Arr);
    to_device(x: Arr, device: &PyDevice) -> Arr => x.0.to_device(&device.0).map(Arr);
    evaluate(x: Arr) -> () => x.0.eval().map(drop);
    verify(x: Arr) -> () => pollster::block_on(x.0.verify());
    may_share_memory(a: Arr, b: Arr) -> bool => Ok(a.0.may_share_memory(&b.0));

    reshape(x: Arr, shape: Numbers, order: MemoryOrder) -> Arr => x.0.reshape_in(&shape, order.0).map(Arr);
    ravel(x: Arr, order: MemoryOrder) -> Arr => x.0.ravel(order.0).map(Arr);
    view(x: Arr, dtype: Dt) -> Arr => x.0.view(dtype.0).map(Arr);
    real(x: Arr) -> Arr => Ok(Arr(x.0.real()));
    imag(x: Arr) -> Arr => x.0.imag().map(Arr);
    transpose(x: Arr, order: Numbers) -> Arr => x.0.transpose(&order).map(Arr);
    matrix_transpose(x: Arr) -> Arr => x.0.matrix_transpose().map(Arr);
    moveaxis(x: Arr, source: Numbers, destination: Numbers) -> Arr => x.0.moveaxis(&source, &destination).map(Arr);
    swapaxes(x: Arr, first: isize, second: isize) -> Arr => x.0.swapaxes(first, second).map(Arr);
    expand_dims(x: Arr, axis: Numbers) -> Arr => x.0.expand_dims(&axis).map(Arr);
    squeeze(x: Arr, axis: Option<Numbers>) -> Arr => x.0.squeeze(axes(axis, false)).map(Arr);
    flip(x: Arr, axis: Option<Numbers>) -> Arr => x.0.flip(axes(axis, false)).map(Arr);
    unstack(x: Arr, axis: isize) -> Vec<Arr> => x.0.unstack(axis).map(listed);
    diagonal(x: Arr, k: isize, first: isize, second: isize) -> Arr => x.0.diagonal(k, [first, second]).map(Arr);
    broadcast_to(x: Arr, shape: Shape) -> Arr => x.0.broadcast_to(&shape).map(Arr);
    broadcast_arrays(arrays: Vec<Arr>) -> Vec<Arr> => ndgpu::broadcast_arrays(&borrowed(&arrays)).map(listed);

    concat(arrays: Vec<Arr>, axis: Axis) -> Arr => ndgpu::concat(&borrowed(&arrays), axis).map(Arr);
    stack(arrays: Vec<Arr>, axis: isize) -> Arr => ndgpu::stack(&borrowed(&arrays), axis).map(Arr);
    roll(x: Arr, shifts: Numbers, axis: Option<Numbers>) -> Arr => x.0.roll(&shifts, axis.as_deref()).map(Arr);
    tile(x: Arr, counts: Shape) -> Arr => x.0.tile(&counts).map(Arr);
    repeat(x: Arr, count: usize, axis: Axis) -> Arr => x.0.repeat(count, axis).map(Arr);
    repeat_each(x: Arr, counts: Arr, axis: Axis) -> Arr => x.0.repeat_each(&counts.0, axis).map(Arr);
    pad(x: Arr, widths: Vec<(usize, usize)>, mode: &str, value: Number) -> Arr =>
        x.0.pad(&widths, pad_mode(mode, value)?).map(Arr);
    diff(x: Arr, n: usize, axis: isize, prepend: Option<Arr>, append: Option<Arr>) -> Arr =>
        x.0.diff_between(n, axis, inner(&prepend), inner(&append)).map(Arr);

    reduce(name: &str, x: Arr, axis: Option<Numbers>, keepdims: bool) -> Computed [x.0.size() / 16] =>
        reduction(name)?(&x.0, axes(axis, keepdims)).map(Computed);
    sum_as(x: Arr, axis: Option<Numbers>, keepdims: bool, dtype: Dt) -> Computed [x.0.size() / 16] =>
        x.0.sum_as(axes(axis, keepdims), dtype.0).map(Computed);
    prod_as(x: Arr, axis: Option<Numbers>, keepdims: bool, dtype: Dt) -> Computed [x.0.size() / 16] =>
        x.0.prod_as(axes(axis, keepdims), dtype.0).map(Computed);
    spread(name: &str, x: Arr, axis: Option<Numbers>, keepdims: bool, correction: f64) -> Computed [x.0.size() / 16] =>
        measure_of_spread(name)?(&x.0, axes(axis, keepdims), correction).map(Computed);
    norm(x: Arr, order: Option<f64>, axis: Option<Numbers>, keepdims: bool) -> Computed =>
        x.0.norm(order, axes(axis, keepdims)).map(Computed);
    vector_norm(x: Arr, order: f64, axis: Option<Numbers>, keepdims: bool) -> Computed =>
        x.0.vector_norm(order, axes(axis, keepdims)).map(Computed);
    cumulative_sum(x: Arr, axis: Axis, dtype: Option<Dt>, include_initial: bool) -> Arr [x.0.size() / 16] =>
        x.0.cumulative_sum(running(axis, dtype, include_initial)).map(Arr);
    cumulative_prod(x: Arr, axis: Axis, dtype: Option<Dt>, include_initial: bool) -> Arr [x.0.size() / 16] =>
        x.0.cumulative_prod(running(axis, dtype, include_initial)).map(Arr);
    isclose(pair: Pair, rtol: f64, atol: f64, equal_nan: bool) -> Computed =>
        ndgpu::isclose(pair.0, pair.1, Tolerance { rtol, atol, equal_nan }).map(Computed);
    array_equal(a: Arr, b: Arr, equal_nan: bool) -> Computed => ndgpu::array_equal(&a.0, &b.0, equal_nan).map(Computed);
    histogram(x: Arr, count: usize, edges: Option<Arr>, range: Option<(f64, f64)>, weights: Option<Arr>, density: bool)
        -> Vec<Arr> [x.0.size()] => {
        let bins = inner(&edges).map_or_else(|| Histogram::bins(count), Histogram::edges).density(density);
        let bins = range.into_iter().fold(bins, |bins, (low, high)| bins.range(low, high));
        let (counts, edges) = x.0.histogram(inner(&weights).into_iter().fold(bins, Histogram::weights))?;
        Ok(listed(vec![counts, edges]))
    };
    bincount(x: Arr, weights: Option<Arr>, min_length: usize) -> Arr [x.0.size()] =>
        x.0.bincount(inner(&weights), min_length).map(Arr);

    sort(x: Arr, axis: Axis, descending: bool) -> Arr [x.0.size()] =>
        x.0.sort(Sorting::along(axis).descending(descending)).map(Arr);
    argsort(x: Arr, axis: Axis, descending: bool) -> Arr [x.0.size()] =>
        x.0.argsort(Sorting::along(axis).descending(descending)).map(Arr);
    searchsorted(x: Arr, values: Arr, right: bool, sorter: Option<Arr>) -> Computed =>
        x.0.searchsorted(values.0, if right { Side::Right } else { Side::Left }, inner(&sorter)).map(Computed);
    nonzero(x: Arr) -> Vec<Arr> => x.0.nonzero().map(listed);
    flatnonzero(x: Arr) -> Arr => x.0.flatnonzero().map(Arr);
    take(x: Arr, indices: Arr, axis: Axis) -> Computed => x.0.take(&indices.0, axis).map(Computed);
    take_along_axis(x: Arr, indices: Arr, axis: Axis) -> Arr => x.0.take_along_axis(&indices.0, axis).map(Arr);
    unique_values(x: Arr) -> Arr [x.0.size()] => x.0.unique_values().map(Arr);
    unique_counts(x: Arr) -> Vec<Arr> [x.0.size()] => x.0.unique_counts().map(|(a, b)| listed(vec![a, b]));
    unique_inverse(x: Arr) -> Vec<Arr> [x.0.size()] => x.0.unique_inverse().map(|(a, b)| listed(vec![a, b]));
    unique_all(x: Arr) -> Vec<Arr> [x.0.size()] =>
        x.0.unique_all().map(|all| listed(vec![all.values, all.indices, all.inverse_indices, all.counts]));

    matmul(a: Arr, b: Arr) -> Computed [most_terms(&[&a.0, &b.0])] => ndgpu::matmul(&a.0, &b.0).map(Computed);
    dot(a: Arr, b: Arr) -> Computed [most_terms(&[&a.0, &b.0])] => ndgpu::dot(&a.0, &b.0).map(Computed);
    tensordot(a: Arr, b: Arr, count: usize) -> Arr [most_terms(&[&a.0, &b.0])] =>
        ndgpu::tensordot(&a.0, &b.0, count).map(Arr);
    tensordot_along(a: Arr, b: Arr, a_axes: Numbers, b_axes: Numbers) -> Arr [most_terms(&[&a.0, &b.0])] =>
        ndgpu::tensordot_along(&a.0, &b.0, &a_axes, &b_axes).map(Arr);
    vecdot(a: Arr, b: Arr, axis: isize) -> Computed => ndgpu::vecdot(&a.0, &b.0, axis).map(Computed);
    outer(a: Arr, b: Arr) -> Arr => ndgpu::outer(&a.0, &b.0).map(Arr);
    kron(a: Arr, b: Arr) -> Computed => ndgpu::kron(&a.0, &b.0).map(Computed);

    // The baseline against which benches/python_overhead.py times `a + b`.
    add_repeatedly(a: Arr, b: Arr, count: usize, evaluates: bool) -> () => (0..count).try_for_each(|_| {
        let sum = ndgpu::add(&a.0, &b.0)?;
        if evaluates { sum.eval().map(drop) } else { Ok(()) }
    });

    load(path: PathBuf, device: Option<&PyDevice>) -> Arr => chosen(device)?.load(path).map(Arr);
    save(path: PathBuf, x: Arr) -> () => x.0.save(path);
    save_png(path: PathBuf, x: Arr) -> (f64, f64) => x.0.save_png(path).map(|ends| ends.into_inner());
    text(x: Arr, as_repr: bool, sizes: [usize; 4], suppress: bool) -> String => {
        let mut options = PrintOptions::default();
        [options.precision, options.threshold, options.edge_items, options.line_width] = sizes;
        options.suppress = suppress;
        if as_repr { options.repr(&x.0) } else { options.str(&x.0) }
    };
}

fn inner(array: &Option<Arr>) -> Option<&Array> {
    array.as_ref().map(|array| &array.0)
}

fn running(axis: Axis, dtype: Option<Dt>, include_initial: bool) -> Cumulative {
    Cumulative::along(axis).dtype(dtype.map(|dtype| dtype.0)).include_initial(include_initial)
}

macro_rules! method_named {
    ($wanted:ident: $($method:ident)*) => {
        match $wanted {
            $(stringify!($method) => Ok(Array::$method),)*
            _ => Err(Error::new(ErrorKind::Value, format!("there is no reduction named {:?}", $wanted))),
        }
    };
}

fn reduction(name: &str) -> Result<fn(&Array, ndgpu::Axes) -> Result<Array>> {
    method_named!(name: sum prod mean min max argmin argmax any all count_nonzero
        nansum nanprod nanmean nanmin nanmax nanargmin nanargmax)
}

fn measure_of_spread(name: &str) -> Result<Spread> {
    method_named!(name: var std nanvar nanstd)
}

fn pad_mode(name: &str, value: Number) -> Result<PadMode> {
    match name {
        "constant" => Ok(PadMode::Constant(value.0)),
        "edge" => Ok(PadMode::Edge),
        "wrap" => Ok(PadMode::Wrap),
        "reflect" => Ok(PadMode::Reflect),
        "symmetric" => Ok(PadMode::Symmetric),
        _ => {
            let message = format!("pad: the modes are constant, edge, wrap, reflect and symmetric, not {name:?}");
            Err(Error::new(ErrorKind::Value, message))
        }
    }
}
