//! `scipy.special`. The elementwise functions broadcast, and fuse with what is around them.
//!
//! They take real numbers. The result is float32 if the operands' common dtype is that or float16, and otherwise
//! float64. `docs/scipy.md` has their accuracy.
//!
//! ```
//! use ndgpu::scipy::special::{ndtr, ndtri};
//!
//! let x = ndgpu::default_device()?.array(&[-9.0f32], &[])?;
//! assert!((ndtri(ndtr(&x)?)?.item::<f32>()? + 9.0).abs() < 1e-5);
//! # Ok::<(), ndgpu::Error>(())
//! ```

mod logarithmic;
mod routines;

pub use logarithmic::*;
pub use routines::*;

use crate::array::{Array, Input, Operand, compose};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::expr::{Expr, result_type};
use crate::ops::common::named;

/// The dtype of a function of these.
fn dtype_of(inputs: &[Input]) -> Result<DType> {
    let strong: Vec<_> = inputs.iter().filter_map(Input::array).map(Array::dtype).collect();
    let weak: Vec<_> =
        inputs.iter().filter_map(|it| if let Input::Scalar(it) = it { Some(*it) } else { None }).collect();
    let common = result_type(&strong, &weak);
    ensure!(!common.is_complex(), DType, "not defined for {common}");
    Ok(if matches!(common, DType::F16 | DType::F32) { DType::F32 } else { DType::F64 })
}

/// A function that is a formula in the library's operations.
fn formula<const N: usize>(name: &str, operands: [Operand; N], write: impl FnOnce([Expr; N]) -> Expr) -> Result<Array> {
    named(name, || {
        let inputs = operands.map(Input::from);
        let dtype = dtype_of(&inputs)?;
        compose(&Input::device(&inputs)?, inputs, None, |values| write(values.map(|value| value.astype(dtype))))
    })
}
