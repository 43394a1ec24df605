//! Two-operand plans with prefactors.

use std::ffi::{c_char, c_void};

use ndgpu::Plan;

use crate::handle::{get, handle};
use crate::pointer::{create, text, write_text};
use crate::status::{guard, ndgpu_status};
use crate::value::ndgpu_value;
use crate::view::Tensor;

/// A pattern of labels for two inputs and an output. It serves any shapes, dtype and device.
pub struct ndgpu_plan;
handle!(ndgpu_plan => Plan);

/// Plans `C = c_pre * C + ab_pre * sum(A * B)`. Each character names one axis: "ij", "ik", "kj" multiplies matrices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_compile_plan(
    c: *const c_char,
    a: *const c_char,
    b: *const c_char,
    out: *mut *mut ndgpu_plan,
) -> ndgpu_status {
    create(out, || Ok(ndgpu::compile_plan(text(c, "c")?, text(a, "a")?, text(b, "b")?)))
}

/// Runs the plan. `c`, `a` and `b` are arrays or views of one dtype, and may overlap. `c_pre` = 0 overwrites `c`.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_plan_execute(
    plan: *mut ndgpu_plan,
    c_pre: ndgpu_value,
    c: *mut c_void,
    ab_pre: ndgpu_value,
    a: *mut c_void,
    b: *mut c_void,
) -> ndgpu_status {
    guard(|| {
        let (plan, c_pre, ab_pre) = (get(plan, "plan")?, c_pre.scalar("c_pre")?, ab_pre.scalar("ab_pre")?);
        let (left, right) = (Tensor::get(a, "a")?.into_view(), Tensor::get(b, "b")?.into_view());
        let output = Tensor::get(c, "c")?.into_view();
        // Only the first lock is waited for, so that threads can't wait for each other in a circle.
        if let (mut c, Some(a), Some(b)) = (output.lock(), left.try_lock(), right.try_lock()) {
            return plan.execute(c_pre, &mut *c, ab_pre, &*a, &*b);
        }
        // A view is given twice, or another thread has it, so the inputs are taken first.
        let a = left.lock().array()?;
        let b = right.lock().array()?;
        plan.execute(c_pre, &mut *output.lock(), ab_pre, &a, &b)
    })
}

/// Writes what the pattern amounts to, such as "gemm", in the manner of `ndgpu_device_info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_plan_kind(
    plan: *mut ndgpu_plan,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> ndgpu_status {
    guard(|| write_text(&get(plan, "plan")?.kind().to_string(), buffer, capacity, length))
}
