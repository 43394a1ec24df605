//! Truths packed eight to a byte.

use super::common::{count_up, named, narrow};
use super::concat;
use crate::array::functions::bitwise_or;
use crate::array::{Array, compose};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Dims, Order, checked_size};

/// Which bit of a byte comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BitOrder {
    /// The highest.
    #[default]
    Big,
    /// The lowest.
    Little,
}

impl Array {
    /// Whether each integer is nonzero, as the bits of uint8 numbers along an axis, or in the flattened array.
    /// Zeros fill the last byte.
    pub fn packbits(&self, axis: impl Into<Option<isize>>, order: BitOrder) -> Result<Array> {
        named("packbits", || {
            ensure!(!self.dtype().is_inexact(), DType, "it takes integers or bools, not {}", self.dtype());
            let (array, axis) = self.at_least(1)?.along(axis.into())?;
            let bytes = array.shape()[axis].div_ceil(8);
            let padded = array.with_length(axis, bytes * 8)?;
            let mut layout = padded.layout().clone();
            (layout.shape[axis], layout.strides[axis]) = (bytes, layout.strides[axis] * 8);
            let mut packed = self.device().fill(&layout.shape, 0.into(), DType::U8)?;
            for bit in (0..8).filter(|_| array.size() > 0) {
                let weight = if order == BitOrder::Big { 128 >> bit } else { 1 << bit };
                let inputs = [padded.with_layout(layout.clone()).into(), i32::into(weight)];
                let part = compose(self.device(), inputs, None, |[x, weight]| x.r#where(weight.astype(DType::U8), 0))?;
                packed = bitwise_or(packed, part)?;
                layout.offset += padded.strides()[axis];
            }
            Ok(packed)
        })
    }

    /// The bits of uint8 numbers, as zeros and ones along an axis, or in the flattened array. `count` is how many to
    /// give, with zeros past the last, or if it is negative how many to leave off.
    pub fn unpackbits(&self, axis: impl Into<Option<isize>>, count: Option<isize>, order: BitOrder) -> Result<Array> {
        named("unpackbits", || {
            ensure!(self.dtype() == DType::U8, DType, "it takes uint8, not {}", self.dtype());
            let (array, axis) = self.at_least(1)?.along(axis.into())?;
            let mut shape = Dims::from(array.shape());
            shape[axis] = shape[axis].saturating_mul(8);
            checked_size(&shape)?;
            let all = shape[axis];
            let length = match count {
                Some(count @ ..0) => all.checked_add_signed(count),
                _ => Some(count.map_or(all, isize::unsigned_abs)),
            };
            let length = length.ok_or_else(|| error!(Value, "the count leaves off more than the {all} bits"))?;
            let trailing: Vec<_> = (1..(array.ndim() - axis) as isize).collect();
            let places = count_up(self.device(), 8)?.with_new_axes(&trailing)?;
            let inputs = [array.with_new_axes(&[axis as isize + 1])?.into(), places.into()];
            let bits = compose(self.device(), inputs, Some(Order::C), |[byte, place]| {
                let place = place.astype(DType::U8);
                (byte >> if order == BitOrder::Big { 7 - place } else { place }) & 1
            })?;
            bits.reshape(&shape)?.with_length(axis, length)?.as_contiguous(Order::C)
        })
    }

    /// Cut to a length along an axis, or filled up with zeros.
    fn with_length(&self, axis: usize, length: usize) -> Result<Array> {
        if length <= self.shape()[axis] {
            return Ok(narrow(self, axis, 0, length));
        }
        let mut shape = Dims::from(self.shape());
        shape[axis] = length - shape[axis];
        concat(&[self, &self.device().fill(&shape, 0.into(), self.dtype())?], axis as isize)
    }
}
