//! Elementwise operations, which are deferred.

use smallvec::{SmallVec, smallvec};

use super::fused::Fused;
use super::{Array, Input, Operand};
use crate::device::Device;
use crate::dtype::{DType, Scalar};
use crate::error::{Error, Result, error};
use crate::expr::{Composite, Expr, Formula, NodeId, Op, Value};
use crate::layout::{Dims, Layout, Order, checked_size, memory_order};

/// A deferred array of whatever `build` makes of the broadcast inputs. With no `order`, it follows the inputs'.
pub(crate) fn elementwise(
    device: &Device,
    inputs: &mut [Input],
    order: Option<Order>,
    build: &dyn Fn(&mut Formula, &[Value]) -> Result<NodeId>,
) -> Result<Array> {
    defer(device, inputs, order, build, &|_| {})
}

/// [`elementwise`], with the formula written in [`Expr`]'s operators.
pub(crate) fn compose<const N: usize>(
    device: &Device,
    mut inputs: [Input; N],
    order: Option<Order>,
    write: impl FnOnce([Expr; N]) -> Expr,
) -> Result<Array> {
    let composite = Composite::new(|operands| [write(operands)]);
    elementwise(device, &mut inputs, order, &|formula, values| Ok(composite.lower(formula, values)?[0]))
}

/// `value`, which reads as the error `fault` unless the bool `condition` holds everywhere.
/// The check fuses into whatever consumes the result.
pub(crate) fn require(value: &Array, condition: &Array, fault: Error) -> Result<Array> {
    compose_checked(value.device(), [value.into(), condition.into()], fault, |operands| operands)
}

/// [`compose`] of a value and of the condition that it [requires](require).
pub(crate) fn compose_checked<const N: usize>(
    device: &Device,
    mut inputs: [Input; N],
    fault: Error,
    write: impl FnOnce([Expr; N]) -> [Expr; 2],
) -> Result<Array> {
    let composite = Composite::new(write);
    let build = |formula: &mut Formula, values: &[Value]| {
        let results = composite.lower(formula, values)?;
        let holds = formula.convert(results[1], DType::Bool)?;
        Ok(formula.require(results[0], holds, &fault))
    };
    defer(device, &mut inputs, None, &build, &|fused| fused.must_run = false)
}

fn defer(
    device: &Device,
    inputs: &mut [Input],
    order: Option<Order>,
    build: &dyn Fn(&mut Formula, &[Value]) -> Result<NodeId>,
    adjust: &dyn Fn(&mut Fused),
) -> Result<Array> {
    let shape = Input::broadcast(inputs)?;
    let axes = match order {
        Some(order) => order.axes(shape.len()),
        None => memory_order(shape.len(), &inputs.iter().filter_map(Input::layout).collect::<SmallVec<[_; 3]>>()),
    };
    Input::relayout(inputs, &|layout| Ok(layout.select_axes(&axes)))?;
    let stored_shape: Dims = axes.iter().map(|&axis| shape[axis]).collect();

    let stored = device.enqueue(|queue| {
        let mut fused =
            Fused::for_map(queue, inputs, &stored_shape, 1, &|formula, values| Ok(smallvec![build(formula, values)?]))?;
        adjust(&mut fused);
        fused.defer(queue, inputs)
    })?;
    Ok(Array { layout: Layout::dense(&shape, &axes), ..stored })
}

/// Applies an operation that is chosen at run time, with NumPy's broadcasting and promotion.
pub fn apply(op: Op, operands: impl IntoIterator<Item = Operand>) -> Result<Array> {
    let mut inputs: SmallVec<[Input; 3]> = operands.into_iter().map(Input::from).collect();
    let device = Input::device(&inputs)?;
    elementwise(&device, &mut inputs, None, &|formula, values| formula.apply(op, values))
        .map_err(|error| error.during(op.name()))
}

macro_rules! define_functions {
    ($($op:ident $name:ident ($($operand:ident),+) $domain:ident $gives:ident $effort:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        pub fn $name($($operand: impl Into<Operand>),+) -> Result<Array> {
            apply(Op::$op, [$($operand.into()),+])
        }
    )*};
}

pub mod functions {
    //! A function for each [`Op`].
    use super::*;

    crate::expr::for_each_op!(define_functions);
}

impl Device {
    /// A deferred C-ordered array of one value.
    pub(crate) fn fill(&self, shape: &[usize], value: Scalar, dtype: DType) -> Result<Array> {
        checked_size(shape)?;
        let build = |formula: &mut Formula, _: &[Value]| Ok(smallvec![formula.convert(Value::Scalar(value), dtype)?]);
        self.enqueue(|queue| Fused::new(queue, &[], shape, 1, &build)?.defer(queue, &[]))
    }
}

impl Array {
    /// A copy with another dtype. Floats are truncated to integers, and complex numbers lose their imaginary part.
    pub fn astype(&self, dtype: DType) -> Result<Array> {
        self.converted(dtype, None).map_err(|error| error.during("astype"))
    }

    /// Like [`astype`](Self::astype), but a number that an integer `dtype` can't hold is an error, as it is for a
    /// Python number. The error comes when the result is read.
    pub fn astype_checked(&self, dtype: DType) -> Result<Array> {
        let Some((least, greatest)) = dtype.integer_range() else { return self.astype(dtype) };
        let exact = if self.dtype.is_inexact() { DType::F64 } else { self.dtype };
        let checks = Composite::new(|[x]| {
            let number = x.astype(exact).trunc();
            let fits = number.greater_equal(Scalar::Int(least)).logical_and(number.less(Scalar::Int(greatest + 1)));
            [number.equal(&number), fits, number]
        });
        let build = |formula: &mut Formula, values: &[Value]| {
            let checks = checks.lower(formula, values)?;
            let (is_number, fits, number) = (checks[0], checks[1], checks[2]);
            // Of two faults, the later is reported.
            let number = formula.require(number, fits, &error!(Overflow, "a number is out of bounds for {dtype}"));
            let number = formula.require(number, is_number, &error!(Value, "cannot convert NaN to {dtype}"));
            formula.convert(number, dtype)
        };
        elementwise(self.device(), &mut [self.into()], None, &build)
    }

    /// A copy whose axes lie in memory as this array's do. It costs nothing until one of the two is written or read.
    pub fn copy(&self) -> Result<Array> {
        self.converted(self.dtype, None).map_err(|error| error.during("copy"))
    }

    /// A copy that is contiguous in this order.
    pub fn copy_in(&self, order: Order) -> Result<Array> {
        self.converted(self.dtype, Some(order)).map_err(|error| error.during("copy"))
    }

    /// The array itself if it is contiguous in this order, and otherwise a copy that is.
    #[doc(alias("ascontiguousarray", "asfortranarray"))]
    pub fn as_contiguous(&self, order: Order) -> Result<Array> {
        if self.is_contiguous(order) { Ok(self.clone()) } else { self.copy_in(order) }
    }

    /// The array itself if its axes lie in memory in this order, slowest first, and otherwise a copy whose do.
    pub(crate) fn laid_out(self, axes: &[usize]) -> Result<Array> {
        let (dense, permuted) = (Layout::dense(self.shape(), axes), self.with_layout(self.layout.select_axes(axes)));
        if permuted.is_contiguous(Order::C) { Ok(self) } else { Ok(permuted.copy_in(Order::C)?.with_layout(dense)) }
    }

    fn converted(&self, dtype: DType, order: Option<Order>) -> Result<Array> {
        elementwise(self.device(), &mut [self.into()], order, &|formula, values| formula.convert(values[0], dtype))
    }
}
