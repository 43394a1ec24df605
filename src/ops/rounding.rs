//! Rounding to decimal places.

use super::common::{named, with_dtype};
use crate::array::Array;
use crate::array::functions::{complex, divide, multiply, round};
use crate::error::Result;
use crate::layout::Order;

impl Array {
    /// A copy rounded to this many decimal places, and halves to the even neighbour. -1 rounds to tens.
    pub fn around(&self, decimals: isize) -> Result<Array> {
        named("around", || {
            // Parsing rounds once, as NumPy's table of powers does, and gives infinity past the range.
            let scale: f64 = format!("1e{}", decimals.unsigned_abs()).parse().unwrap_or(f64::INFINITY);
            let rounded = match decimals {
                0 => return round(self),
                _ if self.dtype().is_complex() => {
                    complex(self.real().around(decimals)?, self.imag()?.around(decimals)?)
                }
                ..0 => multiply(round(divide(self, scale)?)?, scale),
                _ if self.dtype().is_float() => divide(round(multiply(self, scale)?)?, scale),
                _ => self.copy(),
            };
            let is_fortran = self.is_contiguous(Order::F) && !self.is_contiguous(Order::C);
            with_dtype(rounded?, self.dtype())?.as_contiguous(if is_fortran { Order::F } else { Order::C })
        })
    }
}
