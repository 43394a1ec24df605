//! The operands of elementwise operations.

use smallvec::SmallVec;

use super::Array;
use crate::device::{Device, default_device};
use crate::dtype::Scalar;
use crate::error::Result;
use crate::layout::{Dims, Layout, broadcast_shapes};

/// An array or a host number. Functions take `impl Into<Operand>`, so `&array`, `array` and `2.5` all serve.
#[derive(Clone, Debug)]
pub enum Operand {
    /// An array, whose dtype counts fully in promotion.
    Array(Array),
    /// A number, which takes the arrays' dtype unless it is of a higher kind.
    Scalar(Scalar),
}

impl From<Array> for Operand {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl From<&Array> for Operand {
    fn from(array: &Array) -> Self {
        Self::Array(array.clone())
    }
}

impl<T: Into<Scalar>> From<T> for Operand {
    fn from(scalar: T) -> Self {
        Self::Scalar(scalar.into())
    }
}

/// An operand inside the engine.
#[derive(Clone)]
pub(crate) enum Input {
    Array(Array),
    Scalar(Scalar),
    /// The int64 positions that a layout names, which must not be negative. They take no memory.
    Positions(Layout),
}

impl<T: Into<Operand>> From<T> for Input {
    fn from(operand: T) -> Self {
        match operand.into() {
            Operand::Array(array) => Self::Array(array),
            Operand::Scalar(scalar) => Self::Scalar(scalar),
        }
    }
}

impl Input {
    pub fn array(&self) -> Option<&Array> {
        if let Self::Array(array) = self { Some(array) } else { None }
    }

    pub fn layout(&self) -> Option<&Layout> {
        match self {
            Self::Array(array) => Some(&array.layout),
            Self::Positions(layout) => Some(layout),
            Self::Scalar(_) => None,
        }
    }

    /// Replaces the layout of each input that has one.
    pub fn relayout(inputs: &mut [Input], change: &dyn Fn(&Layout) -> Result<Layout>) -> Result<()> {
        for input in inputs {
            if let Self::Array(Array { layout, .. }) | Self::Positions(layout) = input {
                *layout = change(layout)?;
            }
        }
        Ok(())
    }

    /// Broadcasts the inputs against each other, and gives their shape.
    pub fn broadcast(inputs: &mut [Input]) -> Result<Dims> {
        let shapes: SmallVec<[&[usize]; 3]> = inputs.iter().filter_map(Self::layout).map(|l| &l.shape[..]).collect();
        let shape = broadcast_shapes(&shapes)?;
        drop(shapes);
        Self::relayout(inputs, &|layout| layout.broadcast_to(&shape))?;
        Ok(shape)
    }

    /// How many bindings the arrays take once they are evaluated. Views of one small buffer share one.
    pub fn bindings(inputs: &[Input]) -> usize {
        let arrays: SmallVec<[&Array; 8]> = inputs.iter().filter_map(Self::array).collect();
        let share = |a: &Array, b: &Array| {
            let is_small = a.storage.bytes <= a.device().limits().max_binding_size;
            is_small && a.dtype == b.dtype && std::sync::Arc::ptr_eq(&a.storage, &b.storage)
        };
        (0..arrays.len()).filter(|&place| !arrays[..place].iter().any(|earlier| share(earlier, arrays[place]))).count()
    }

    /// The device of the first array, or the default one if there is none.
    pub fn device(inputs: &[Input]) -> Result<Device> {
        inputs.iter().find_map(Self::array).map_or_else(default_device, |array| Ok(array.device().clone()))
    }
}
