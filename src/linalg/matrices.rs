//! What the functions on stacks of matrices share: checks, views, workspaces and products in place.

use std::ops::Range;

use crate::array::Array;
use crate::array::functions::conj;
use crate::device::Device;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Dims, Order, Tuple, broadcast_shapes};
pub(crate) use crate::ops::common::named;
use crate::ops::common::narrow;
use crate::work::factor::Factor;
use crate::work::{Kind, Update, Work};

/// The dtype in which NumPy's `linalg` gives results for these operands.
pub(crate) fn working_dtype(arrays: &[&Array]) -> Result<DType> {
    arrays.iter().try_fold(DType::F32, |common, array| {
        ensure!(array.dtype() != DType::F16, DType, "float16 is unsupported in linalg; convert it to float32");
        Ok(common.promote(if array.dtype().is_inexact() { array.dtype() } else { DType::F64 }))
    })
}

/// The rows and columns of each matrix.
pub(crate) fn sides(a: &Array) -> Result<[usize; 2]> {
    let sides = a.shape().last_chunk().copied();
    sides.ok_or_else(|| error!(LinAlg, "an array of shape {} must be at least two-dimensional", Tuple(a.shape())))
}

pub(crate) fn square_side(a: &Array) -> Result<usize> {
    let [rows, columns] = sides(a)?;
    ensure!(rows == columns, LinAlg, "the last two axes of shape {} must be square", Tuple(a.shape()));
    Ok(rows)
}

/// The lengths of all axes but the last two.
pub(crate) fn stack_shape(a: &Array) -> &[usize] {
    &a.shape()[..a.ndim() - 2]
}

/// The shape that the stacks broadcast to.
pub(crate) fn common_stack(arrays: &[&Array]) -> Result<Dims> {
    broadcast_shapes(&arrays.iter().map(|array| stack_shape(array)).collect::<Vec<_>>())
}

/// A view of the matrices, repeated to fill a stack of this shape.
pub(crate) fn stacked(a: &Array, stack: &[usize]) -> Result<Array> {
    if stack_shape(a) == stack { Ok(a.clone()) } else { a.broadcast_to(&[stack, &sides(a)?].concat()) }
}

/// A view of part of each matrix. The caller has checked the ranges.
pub(crate) fn block(a: &Array, rows: Range<usize>, columns: Range<usize>) -> Array {
    let some_rows = narrow(a, a.ndim() - 2, rows.start, rows.len());
    narrow(&some_rows, a.ndim() - 1, columns.start, columns.len())
}

/// A view of some whole rows of each matrix.
pub(crate) fn rows_of(a: &Array, rows: Range<usize>) -> Array {
    block(a, rows, 0..a.shape()[a.ndim() - 1])
}

/// A view of each vector as a matrix of one column.
pub(crate) fn as_column(vectors: &Array) -> Array {
    let mut layout = vectors.layout().clone();
    layout.insert_axis(vectors.ndim(), 1, 1);
    vectors.with_layout(layout)
}

/// A view of the first column of each matrix, as a vector.
pub(crate) fn first_column(a: &Array) -> Array {
    a.with_layout(a.layout().select_axes(&Order::C.axes(a.ndim() - 1)))
}

/// A writable view of each matrix's diagonal.
pub(crate) fn diagonal_of(a: &Array) -> Array {
    let (mut layout, last) = (first_column(a).layout().clone(), a.ndim() - 1);
    layout.shape[last - 1] = a.shape()[last - 1].min(a.shape()[last]);
    layout.strides[last - 1] += a.strides()[last];
    a.with_layout(layout)
}

/// The axes of a stack from slowest to fastest, if each matrix lies in this order.
fn axes_in(order: Order, rank: usize) -> Dims {
    let mut axes = Order::C.axes(rank);
    if order == Order::F {
        axes.swap(rank - 2, rank - 1);
    }
    axes
}

pub(crate) fn transposed(a: &Array) -> Array {
    a.with_layout(a.layout().select_axes(&axes_in(Order::F, a.ndim())))
}

/// The array itself if it is real.
pub(crate) fn conjugated(a: &Array) -> Result<Array> {
    if a.dtype().is_complex() { conj(a) } else { Ok(a.clone()) }
}

pub(crate) fn adjoint(a: &Array) -> Result<Array> {
    conjugated(&transposed(a))
}

/// The array itself if it has this dtype.
pub(crate) fn with_dtype(a: &Array, dtype: DType) -> Result<Array> {
    if a.dtype() == dtype { Ok(a.clone()) } else { a.astype(dtype) }
}

/// A copy to work on in place, each of whose matrices is contiguous in this order.
pub(crate) fn working_copy(a: &Array, dtype: DType, order: Order) -> Result<Array> {
    padded_copy(a, dtype, order, sides(a)?)
}

/// The length to which the fastest axis of a large workspace is padded. Products then move whole vectors of four, which
/// is up to twice as fast.
pub(crate) fn padded_length(length: usize, device: &Device) -> usize {
    if length > device.tuning().factor_whole { length.next_multiple_of(4) } else { length }
}

/// A [working copy](working_copy) in the top left corner of matrices with these sides, which are zero elsewhere.
pub(crate) fn padded_copy(a: &Array, dtype: DType, order: Order, padded: [usize; 2]) -> Result<Array> {
    let ([rows, columns], shape) = (sides(a)?, [stack_shape(a), &padded].concat());
    let copy = Array::unwritten_along(a.device(), dtype, &shape, &axes_in(order, a.ndim()))?;
    block(&copy, 0..rows, 0..columns).assign(a)?;
    for margin in [rows_of(&copy, rows..padded[0]), block(&copy, 0..rows, columns..padded[1])] {
        if margin.size() > 0 {
            margin.assign(0)?;
        }
    }
    Ok(copy)
}

/// The array itself if each matrix is contiguous in this order, and otherwise a copy whose are.
pub(crate) fn compacted(a: Array, order: Order) -> Result<Array> {
    let axes = axes_in(order, a.ndim());
    a.laid_out(&axes)
}

/// Runs a step, with its inputs broadcast to the stack of its outputs.
pub(crate) fn run(step: &Factor, inputs: &[&Array], outputs: &[&Array]) -> Result<()> {
    if inputs.iter().chain(outputs).any(|operand| operand.size() == 0) {
        return Ok(());
    }
    let inputs = inputs.iter().map(|input| stacked(input, stack_shape(outputs[0]))).collect::<Result<Vec<_>>>()?;
    Work::new(Kind::Factor(step), &inputs, outputs.iter().copied()).run()
}

fn update(c: &Array, a: &Array, b: &Array, c_factor: f64, ab_factor: f64) -> Result<()> {
    let scratch_bytes = [a, b, c].iter().map(|x| x.dtype().bytes(x.layout().stored_size())).sum();
    let update = Update { c_factor: c_factor.into(), ab_factor: ab_factor.into(), scratch_bytes };
    run(&Factor::Product(update), &[a, b], &[c])
}

/// `c -= a @ b`, in place. `a` and `b` may be other blocks of the array that `c` is a block of.
pub(crate) fn subtract_product(c: &Array, a: &Array, b: &Array) -> Result<()> {
    update(c, a, b, 1.0, -1.0)
}

/// `a @ b` for operands that are not empty, with each matrix in this order.
pub(crate) fn product(a: &Array, b: &Array, order: Order) -> Result<Array> {
    let shape = [&common_stack(&[a, b])?[..], &[sides(a)?[0], sides(b)?[1]]].concat();
    let c = Array::unwritten_along(a.device(), a.dtype(), &shape, &axes_in(order, shape.len()))?;
    update(&c, a, b, 0.0, 1.0).map(|()| c)
}
