//! New arrays.

use crate::array::Array;
use crate::device::Device;
use crate::dtype::{DType, Scalar};
use crate::error::Result;

impl Device {
    /// An array of one value. Like any elementwise result, it takes no memory until it is needed.
    pub fn full(&self, shape: &[usize], value: impl Into<Scalar>, dtype: DType) -> Result<Array> {
        self.fill(shape, value.into(), dtype).map_err(|error| error.during("full"))
    }

    /// An array of zeros.
    pub fn zeros(&self, shape: &[usize], dtype: DType) -> Result<Array> {
        self.fill(shape, 0.into(), dtype).map_err(|error| error.during("zeros"))
    }

    /// An array of ones.
    pub fn ones(&self, shape: &[usize], dtype: DType) -> Result<Array> {
        self.fill(shape, 1.into(), dtype).map_err(|error| error.during("ones"))
    }
}
