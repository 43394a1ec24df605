//! Operands and options: arrays, views, numbers, words and lists.

use std::ffi::c_void;

use ndgpu::table::{Kind, MAX_NESTING, Value};
use ndgpu::{Array, Complex64, Device, Operand, Result, Scalar};

use crate::array::ndgpu_array;
use crate::call::generator;
use crate::device::ndgpu_device;
use crate::dtype::to_optional_dtype;
use crate::handle::get;
use crate::pointer::{list, text};
use crate::status::invalid;
use crate::view::array_from_handle;

/// An `ndgpu_value` whose `handle` is an array or a view, or a device where an option takes one.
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
/// An `ndgpu_value` that is Python's `None`, for an option.
pub const NDGPU_VALUE_NONE: i32 = 7;
/// An `ndgpu_value` whose `handle` points to text, for an option.
pub const NDGPU_VALUE_TEXT: i32 = 8;
/// An `ndgpu_value` whose `handle` points to `integer` further values, for an option.
pub const NDGPU_VALUE_LIST: i32 = 9;

/// An array, a view, a number or an option. Make one with `ndgpu_of`, `ndgpu_float` and the others at the end of this file.
/// It owns nothing. Numbers are weak, as Python's are in NumPy: 2.0 times a float32 array is float32.
/// Its layout is final: later versions add only kinds.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ndgpu_value {
    /// An NDGPU_VALUE_ constant.
    pub kind: i32,
    /// For a handle, text or a list.
    pub handle: *mut c_void,
    /// For an integer, a truth value or a list's length.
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
            NDGPU_VALUE_HANDLE | NDGPU_VALUE_NONE..=NDGPU_VALUE_LIST => {
                Err(invalid(format!("`{name}` must be a number")))
            }
            kind => Err(invalid(format!("`{name}` has the unknown kind {kind}"))),
        }
    }

    pub(crate) fn operand(&self, name: &str) -> Result<Operand> {
        match self.kind {
            NDGPU_VALUE_HANDLE => array_from_handle(self.handle, name).map(Operand::Array),
            _ => self.scalar(name).map(Operand::Scalar),
        }
    }

    /// As the argument of a parameter of this kind, inside `depth` lists.
    pub(crate) unsafe fn argument(&self, kind: Kind, name: &str, depth: usize) -> Result<Value> {
        let items = || list(self.handle.cast::<Self>(), self.integer.try_into().unwrap_or(usize::MAX), name);
        Ok(match (self.kind, kind) {
            (NDGPU_VALUE_NONE, _) => Value::None,
            (NDGPU_VALUE_TEXT, _) => text(self.handle.cast(), name)?.into(),
            (NDGPU_VALUE_LIST, Kind::Generator) => match items()? {
                [device, seed] => {
                    generator(&*get::<ndgpu_device>(device.handle.cast(), name)?, seed.integer.cast_unsigned())
                }
                _ => return Err(invalid(format!("`{name}` must be a list of a device and a seed"))),
            },
            (NDGPU_VALUE_LIST, _) if depth == MAX_NESTING => return Err(invalid(format!("`{name}` nests too deep"))),
            (NDGPU_VALUE_LIST, _) => {
                Value::List(items()?.iter().map(|item| item.argument(kind, name, depth + 1)).collect::<Result<_>>()?)
            }
            (NDGPU_VALUE_INT, Kind::DType) => {
                to_optional_dtype(self.integer.try_into().unwrap_or(i32::MAX))?.map_or(Value::None, Value::DType)
            }
            (NDGPU_VALUE_HANDLE, Kind::Device) => {
                Value::Device(Device::clone(&*get::<ndgpu_device>(self.handle.cast(), name)?))
            }
            // A view would not be told of the write.
            (NDGPU_VALUE_HANDLE, Kind::Out { .. } | Kind::Target) => {
                Value::Array(Array::clone(&*get::<ndgpu_array>(self.handle.cast(), name)?))
            }
            _ => self.operand(name)?.into(),
        })
    }
}
