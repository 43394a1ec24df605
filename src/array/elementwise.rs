//! Elementwise operations, which are deferred.

use smallvec::{SmallVec, smallvec};

use super::fused::Fused;
use super::{Array, Input, Operand};
use crate::device::Device;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::expr::{Formula, NodeId, Op, Value};
use crate::layout::{Dims, Layout, Order, checked_size, memory_order};

/// A deferred array of whatever `build` makes of the broadcast inputs. With no `order`, it follows the inputs'.
pub(crate) fn elementwise(
    device: &Device,
    (inputs, order): (&mut [Input], Option<Order>),
    build: &dyn Fn(&mut Formula, &[Value]) -> Result<NodeId>,
) -> Result<Array> {
    let shape = Input::broadcast(inputs)?;
    let axes = match order {
        Some(order) => order.axes(shape.len()),
        None => memory_order(shape.len(), &inputs.iter().filter_map(Input::layout).collect::<SmallVec<[_; 3]>>()),
    };
    Input::relayout(inputs, &|layout| Ok(layout.select_axes(&axes)))?;
    let stored_shape: Dims = axes.iter().map(|&axis| shape[axis]).collect();

    let recorder = &mut device.record();
    let fused =
        Fused::new(recorder, (inputs, &stored_shape), 1, &|formula, values| Ok(smallvec![build(formula, values)?]))?;
    Ok(Array { layout: Layout::dense(&shape, &axes), ..fused.defer(recorder)? })
}

/// Applies an operation that is chosen at run time, with NumPy's broadcasting and promotion.
pub fn apply(op: Op, operands: impl IntoIterator<Item = Operand>) -> Result<Array> {
    let mut inputs: SmallVec<[Input; 3]> = operands.into_iter().map(Input::from).collect();
    let device = Input::device(&inputs)?;
    elementwise(&device, (&mut inputs, None), &|formula, values| formula.apply(op, values))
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
        let recorder = &mut self.record();
        let build = |formula: &mut Formula, _: &[Value]| Ok(smallvec![formula.convert(Value::Scalar(value), dtype)?]);
        Fused::new(recorder, (&[], shape), 1, &build)?.defer(recorder)
    }
}

impl Array {
    /// A copy with another dtype. Floats are truncated to integers, and complex numbers lose their imaginary part.
    pub fn astype(&self, dtype: DType) -> Result<Array> {
        self.converted(dtype, None).map_err(|error| error.during("astype"))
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

    fn converted(&self, dtype: DType, order: Option<Order>) -> Result<Array> {
        elementwise(self.device(), (&mut [self.into()], order), &|formula, values| formula.convert(values[0], dtype))
    }
}
