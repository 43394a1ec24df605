//! The constants for dtypes and memory orders. C can pass any integer, so they are not Rust enums.

#![allow(missing_docs, reason = "the constants have NumPy's names")]

use ndgpu::{DType, Error, ErrorKind, Order, Result};

use crate::pointer::give;
use crate::status::{invalid, ndgpu_status};

/// The type of an array's elements, NDGPU_BOOL to NDGPU_COMPLEX128. Elements have NumPy's byte layout.
pub type ndgpu_dtype = i32;

/// Leaves the choice to NumPy's rules, where a function says that it may.
pub const NDGPU_DEFAULT_DTYPE: ndgpu_dtype = 0;
pub const NDGPU_BOOL: ndgpu_dtype = 1;
pub const NDGPU_INT8: ndgpu_dtype = 2;
pub const NDGPU_UINT8: ndgpu_dtype = 3;
pub const NDGPU_INT16: ndgpu_dtype = 4;
pub const NDGPU_UINT16: ndgpu_dtype = 5;
pub const NDGPU_INT32: ndgpu_dtype = 6;
pub const NDGPU_UINT32: ndgpu_dtype = 7;
pub const NDGPU_INT64: ndgpu_dtype = 8;
pub const NDGPU_UINT64: ndgpu_dtype = 9;
pub const NDGPU_FLOAT16: ndgpu_dtype = 10;
pub const NDGPU_FLOAT32: ndgpu_dtype = 11;
pub const NDGPU_FLOAT64: ndgpu_dtype = 12;
pub const NDGPU_COMPLEX64: ndgpu_dtype = 13;
pub const NDGPU_COMPLEX128: ndgpu_dtype = 14;

/// NDGPU_C_ORDER or NDGPU_F_ORDER.
pub type ndgpu_order = i32;

/// The last axis varies fastest.
pub const NDGPU_C_ORDER: ndgpu_order = 0;
/// The first axis varies fastest, as in Fortran and R.
pub const NDGPU_F_ORDER: ndgpu_order = 1;

const DTYPES: &[(ndgpu_dtype, DType)] = &[
    (NDGPU_BOOL, DType::Bool),
    (NDGPU_INT8, DType::I8),
    (NDGPU_UINT8, DType::U8),
    (NDGPU_INT16, DType::I16),
    (NDGPU_UINT16, DType::U16),
    (NDGPU_INT32, DType::I32),
    (NDGPU_UINT32, DType::U32),
    (NDGPU_INT64, DType::I64),
    (NDGPU_UINT64, DType::U64),
    (NDGPU_FLOAT16, DType::F16),
    (NDGPU_FLOAT32, DType::F32),
    (NDGPU_FLOAT64, DType::F64),
    (NDGPU_COMPLEX64, DType::C64),
    (NDGPU_COMPLEX128, DType::C128),
];

pub(crate) fn to_dtype(code: ndgpu_dtype) -> Result<DType> {
    let found = DTYPES.iter().find(|row| row.0 == code);
    found.map(|row| row.1).ok_or_else(|| invalid(format!("{code} is not a dtype")))
}

pub(crate) fn to_optional_dtype(code: ndgpu_dtype) -> Result<Option<DType>> {
    (code != NDGPU_DEFAULT_DTYPE).then(|| to_dtype(code)).transpose()
}

pub(crate) fn from_dtype(dtype: DType) -> Result<ndgpu_dtype> {
    let found = DTYPES.iter().find(|row| row.1 == dtype);
    found.map(|row| row.0).ok_or_else(|| Error::new(ErrorKind::DType, format!("{dtype} has no constant in C")))
}

pub(crate) fn to_order(code: ndgpu_order) -> Result<Order> {
    match code {
        NDGPU_C_ORDER => Ok(Order::C),
        NDGPU_F_ORDER => Ok(Order::F),
        _ => Err(invalid(format!("{code} is not a memory order"))),
    }
}

/// The size of one element in bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_dtype_itemsize(dtype: ndgpu_dtype, out: *mut usize) -> ndgpu_status {
    give(out, || Ok(to_dtype(dtype)?.itemsize()))
}
