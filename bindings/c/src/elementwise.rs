//! Elementwise operations, chosen by name, so that new ones need no new function.

use std::ffi::{c_char, c_void};

use ndgpu::{Op, Operand, Result, apply, apply_into};

use crate::array::ndgpu_array;
use crate::pointer::{create, list, text};
use crate::status::{guard, invalid, ndgpu_status};
use crate::value::ndgpu_value;
use crate::view::Tensor;

unsafe fn to_call(op: *const c_char, operands: &[ndgpu_value]) -> Result<(Op, Vec<Operand>)> {
    let op: Op = text(op, "op")?.parse()?;
    if operands.len() != op.arity() {
        return Err(invalid(format!("the number of operands of {op} is {}, not {}", op.arity(), operands.len())));
    }
    Ok((op, operands.iter().map(|value| value.operand("operand")).collect::<Result<_>>()?))
}

/// An elementwise operation by its Array API name, such as "add", "sin" or "where", with NumPy's broadcasting and
/// promotion. The result is deferred, so a chain of operations runs as one kernel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_apply(
    op: *const c_char,
    operands: *const ndgpu_value,
    count: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || to_call(op, list(operands, count, "operands")?).and_then(|(op, operands)| apply(op, operands)))
}

/// `ndgpu_apply` for one operand.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_unary(op: *const c_char, x: ndgpu_value, out: *mut *mut ndgpu_array) -> ndgpu_status {
    create(out, || to_call(op, &[x]).and_then(|(op, operands)| apply(op, operands)))
}

/// `ndgpu_apply` for two operands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_binary(
    op: *const c_char,
    a: ndgpu_value,
    b: ndgpu_value,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || to_call(op, &[a, b]).and_then(|(op, operands)| apply(op, operands)))
}

/// `ndgpu_apply` with NumPy's `out=`. The target may overlap the operands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_apply_into(
    op: *const c_char,
    operands: *const ndgpu_value,
    count: usize,
    target: *mut c_void,
) -> ndgpu_status {
    guard(|| {
        let (op, operands) = to_call(op, list(operands, count, "operands")?)?;
        Tensor::get(target, "target")?.write(|target| apply_into(op, operands, target))
    })
}

/// NumPy's `target[...] = value`.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_assign(target: *mut c_void, value: ndgpu_value) -> ndgpu_status {
    guard(|| {
        let value = value.operand("value")?;
        Tensor::get(target, "target")?.write(|target| target.assign(value))
    })
}
