//! Truths packed eight to a byte.

use super::common::{named, narrow, with_dtype};
use super::concat;
use crate::array::{Array, compose};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::expr::Expr;
use crate::layout::{Dims, Order, checked_size};

/// Eight bytes go through a kernel as one word. In these, byte `k` has bit `k`, bit `7 - k`, and bit 0.
const RISING: u64 = 0x8040_2010_0804_0201;
const FALLING: u64 = 0x0102_0408_1020_4080;
const ONES: u64 = 0x0101_0101_0101_0101;

/// Each byte of a word as 1 if it is nonzero.
fn truths(word: Expr) -> Expr {
    let low_bits = Expr::constant(ONES * 0x7f);
    ((((&word & &low_bits) + low_bits) | word) >> 7) & ONES
}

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
            let lines = array.moveaxis(&[axis as isize], &[-1])?;
            let lines = if self.dtype().itemsize() == 1 { lines } else { with_dtype(lines, DType::Bool)? };
            let padded = lines.with_length(array.shape()[axis].next_multiple_of(8))?;
            if padded.shape().last() == Some(&0) {
                return self.device().fill(array.shape(), 0.into(), DType::U8);
            }
            let words = padded.view(DType::U64).or_else(|_| padded.copy_in(Order::C)?.view(DType::U64))?;
            // The product gathers a bit of each byte in the highest.
            let gather = if order == BitOrder::Big { RISING } else { FALLING };
            let packed = compose(self.device(), [words.into(), gather.into()], None, |[word, gather]| {
                ((truths(word) * gather) >> 56).astype(DType::U8)
            })?;
            packed.moveaxis(&[-1], &[axis as isize])?.as_contiguous(Order::C)
        })
    }

    /// The bits of uint8 numbers, as zeros and ones along an axis, or in the flattened array. `count` is how many to
    /// give, with zeros past the last, or if it is negative how many to leave off.
    pub fn unpackbits(&self, axis: impl Into<Option<isize>>, count: Option<isize>, order: BitOrder) -> Result<Array> {
        named("unpackbits", || {
            ensure!(self.dtype() == DType::U8, DType, "it takes uint8, not {}", self.dtype());
            let (array, axis) = self.at_least(1)?.along(axis.into())?;
            let all = checked_size(&[array.shape()[axis], 8])?;
            let length = match count {
                Some(count @ ..0) => all.checked_add_signed(count),
                _ => Some(count.map_or(all, isize::unsigned_abs)),
            };
            let length = length.ok_or_else(|| error!(Value, "the count leaves off more than the {all} bits"))?;
            let masks = if order == BitOrder::Big { FALLING } else { RISING };
            let inputs = [array.moveaxis(&[axis as isize], &[-1])?.into(), masks.into()];
            let words = compose(self.device(), inputs, Some(Order::C), |[byte, masks]| {
                truths((byte.astype(DType::U64) * ONES) & masks)
            })?;
            words.view(DType::U8)?.with_length(length)?.moveaxis(&[-1], &[axis as isize])?.as_contiguous(Order::C)
        })
    }

    /// Its last axis cut to a length, or filled up with zeros.
    fn with_length(&self, length: usize) -> Result<Array> {
        let (last, mut shape) = (self.ndim() - 1, Dims::from(self.shape()));
        if length <= shape[last] {
            return Ok(narrow(self, last, 0, length));
        }
        shape[last] = length - shape[last];
        concat(&[self, &self.device().fill(&shape, 0.into(), self.dtype())?], -1)
    }
}
