//! Users' kernels that are written in WGSL.

use std::ffi::c_char;

use ndgpu::{Operand, RawKernel, Result};
use parking_lot::Mutex;

use crate::dtype::{ndgpu_dtype, to_dtype};
use crate::handle::{get, handle};
use crate::kernel::ndgpu_argument;
use crate::pointer::{create, list, text};
use crate::status::{guard, invalid, ndgpu_status};
use crate::value::NDGPU_VALUE_HANDLE;
use crate::view::write_several;

/// A WGSL function that runs once for each index of a launch.
pub struct ndgpu_raw_kernel;
handle!(ndgpu_raw_kernel => Mutex<Declared>);

/// NDGPU_INPUT, NDGPU_OUTPUT or NDGPU_ATOMIC.
pub type ndgpu_role = i32;

/// An array that a raw kernel only reads.
pub const NDGPU_INPUT: ndgpu_role = 0;
/// An array that a raw kernel writes, and may read.
pub const NDGPU_OUTPUT: ndgpu_role = 1;
/// An int32 or uint32 output that is a WGSL array of atomics.
pub const NDGPU_ATOMIC: ndgpu_role = 2;

#[derive(Clone)]
pub(crate) struct Declared {
    kernel: RawKernel,
    /// The arguments that must go back to the host if they are MAP views.
    written: Vec<String>,
}

fn change(
    kernel: *mut ndgpu_raw_kernel,
    written: Option<&str>,
    how: impl FnOnce(RawKernel) -> RawKernel,
) -> Result<()> {
    let shared = get(kernel, "kernel")?;
    let mut declared = shared.lock();
    declared.kernel = how(declared.kernel.clone());
    declared.written.extend(written.map(String::from));
    Ok(())
}

/// A kernel from WGSL that defines `fn kernel(id: vec3u)`. The source is checked at the first launch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_raw_kernel_create(
    source: *const c_char,
    out: *mut *mut ndgpu_raw_kernel,
) -> ndgpu_status {
    create(out, || Ok(Mutex::new(Declared { kernel: RawKernel::new(text(source, "source")?), written: Vec::new() })))
}

/// Declares an array. For "x", the source can call `x_get(i, j)`, `x_set(i, j, value)`, `x_size()` and so on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_raw_kernel_add_array(
    kernel: *mut ndgpu_raw_kernel,
    name: *const c_char,
    role: ndgpu_role,
) -> ndgpu_status {
    guard(|| {
        let name = text(name, "name")?;
        match role {
            NDGPU_INPUT => change(kernel, None, |kernel| kernel.input(name)),
            NDGPU_OUTPUT => change(kernel, Some(name), |kernel| kernel.output(name)),
            NDGPU_ATOMIC => change(kernel, Some(name), |kernel| kernel.atomic(name)),
            _ => Err(invalid(format!("{role} is not a role"))),
        }
    })
}

/// Declares a number that is given at each launch. For "a", the source can call `a()`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_raw_kernel_add_parameter(
    kernel: *mut ndgpu_raw_kernel,
    name: *const c_char,
    dtype: ndgpu_dtype,
) -> ndgpu_status {
    guard(|| {
        let (name, dtype) = (text(name, "name")?, to_dtype(dtype)?);
        change(kernel, None, |kernel| kernel.parameter(name, dtype))
    })
}

/// Sets whether arrays are also plain WGSL arrays in C order, so that `x[n]` works.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_raw_kernel_set_contiguous(kernel: *mut ndgpu_raw_kernel, contiguous: bool) -> ndgpu_status {
    guard(|| change(kernel, None, |kernel| kernel.contiguous(contiguous)))
}

/// Fixes the workgroup's shape. The source then defines `fn kernel(id: vec3u, local: vec3u, group: vec3u)`.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_raw_kernel_set_workgroup(
    kernel: *mut ndgpu_raw_kernel,
    x: u32,
    y: u32,
    z: u32,
) -> ndgpu_status {
    guard(|| change(kernel, None, |kernel| kernel.workgroup([x, y, z])))
}

/// Tells roughly how many operations an invocation does, so that launches are cut before a watchdog would end them.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_raw_kernel_set_work(kernel: *mut ndgpu_raw_kernel, operations: u64) -> ndgpu_status {
    guard(|| change(kernel, None, |kernel| kernel.work_per_invocation(operations)))
}

/// Queues the kernel for each `id` below `size`, which has one to three numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_raw_kernel_launch(
    kernel: *mut ndgpu_raw_kernel,
    size: *const usize,
    ndim: usize,
    arguments: *const ndgpu_argument,
    count: usize,
) -> ndgpu_status {
    guard(|| {
        let Declared { kernel, written } = get(kernel, "kernel")?.lock().clone();
        let size = list(size, ndim, "size")?;
        let (mut inputs, mut target_names, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        for &ndgpu_argument { name, value } in list(arguments, count, "arguments")? {
            let name = text(name, "arguments[].name")?;
            if value.kind == NDGPU_VALUE_HANDLE && written.iter().any(|output| output == name) {
                target_names.push(name);
                targets.push(value.handle);
            } else {
                inputs.push((name, value.operand(name)?));
            }
        }
        write_several(&targets, "arguments", &mut |arrays| {
            let outputs = target_names.iter().zip(arrays).map(|(&name, &array)| (name, Operand::from(array)));
            kernel.launch(size, &inputs.iter().cloned().chain(outputs).collect::<Vec<_>>())
        })
    })
}
