//! Operands: arrays, views and numbers.

use std::ffi::c_void;

use ndgpu::{Complex64, Operand, Result, Scalar};

use crate::status::invalid;
use crate::view::array_from_handle;

/// An `ndgpu_value` whose `handle` is an array or a view.
pub const NDGPU_VALUE_HANDLE: i32 = 1;
/// An `ndgpu_value` that is true unless `integer` is 0.
pub const NDGPU_VALUE_BOOL: i32 = 2;
/// An `ndgpu_value` held in `integer`.
pub const NDGPU_VALUE_INT: i32 = 3;
/// An `ndgpu_value` held in `integer`, whose bits are read as unsigned.
pub const NDGPU_VALUE_UINT: i32 = 4;
/// An `ndgpu_value` held in `real`.
pub const NDGPU_VALUE_FLOAT: i32 = 5;
/// An `ndgpu_value` held in `real` and `imag`.
pub const NDGPU_VALUE_COMPLEX: i32 = 6;

/// An array, a view or a number. Make one with `ndgpu_of`, `ndgpu_float` and the others at the end of this file.
/// It owns nothing. Numbers are weak, as Python's are in NumPy: 2.0 times a float32 array is float32.
/// Its layout is final: later versions add only kinds.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ndgpu_value {
    /// An NDGPU_VALUE_ constant.
    pub kind: i32,
    /// For an array or a view.
    pub handle: *mut c_void,
    /// For an integer or a truth value.
    pub integer: i64,
    /// For a real number, or a complex one's real part.
    pub real: f64,
    /// For a complex number's imaginary part.
    pub imag: f64,
}

impl ndgpu_value {
    pub(crate) fn scalar(&self, name: &str) -> Result<Scalar> {
        match self.kind {
            NDGPU_VALUE_BOOL => Ok((self.integer != 0).into()),
            NDGPU_VALUE_INT => Ok(self.integer.into()),
            NDGPU_VALUE_UINT => Ok(self.integer.cast_unsigned().into()),
            NDGPU_VALUE_FLOAT => Ok(self.real.into()),
            NDGPU_VALUE_COMPLEX => Ok(Complex64::new(self.real, self.imag).into()),
            NDGPU_VALUE_HANDLE => Err(invalid(format!("`{name}` must be a number"))),
            kind => Err(invalid(format!("`{name}` has the unknown kind {kind}"))),
        }
    }

    pub(crate) fn operand(&self, name: &str) -> Result<Operand> {
        match self.kind {
            NDGPU_VALUE_HANDLE => array_from_handle(self.handle, name).map(Operand::Array),
            _ => self.scalar(name).map(Operand::Scalar),
        }
    }
}
