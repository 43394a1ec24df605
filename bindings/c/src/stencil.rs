//! Stencil kernels and steppers, from the text form.

use std::ffi::{c_char, c_void};
use std::ops::ControlFlow;

use ndgpu::stencil::{self, Boundary, Kernel, Stepper, create_descriptor};
use ndgpu::{Array, Operand, Result, ViewMode};
use parking_lot::Mutex;

use crate::array::ndgpu_array;
use crate::device::ndgpu_device;
use crate::dtype::{ndgpu_dtype, to_dtype, to_optional_dtype};
use crate::handle::{get, handle};
use crate::kernel::{ndgpu_argument, to_arguments};
use crate::pointer::{create, give, list, per_axis, text, write_text};
use crate::status::{guard, invalid, ndgpu_status};
use crate::value::NDGPU_VALUE_HANDLE;
use crate::view::{Tensor, array_from_handle};

/// A stencil that is bound to its arrays and its output, and reads them as they are at each run.
pub struct ndgpu_stencil;
handle!(ndgpu_stencil => Kernel);

/// Stencils that update their fields in place, step after step. It takes one call at a time, and refuses another.
pub struct ndgpu_stepper;
handle!(ndgpu_stepper => Mutex<Stepper>);

/// Hears how many of a run's steps are queued, and returns false to end the run there. It must leave the stepper and
/// its arrays alone.
pub type ndgpu_progress = Option<unsafe extern "C" fn(steps: u64, context: *mut c_void) -> bool>;

/// A stencil keeps its arrays, and a MAP view has none to keep: it synchronises around each call.
fn lasting(handle: *const c_void, name: &str) -> Result<Tensor> {
    match Tensor::get(handle, name)? {
        Tensor::View(view) if view.lock().mode() == ViewMode::Map => {
            Err(invalid(format!("`{name}` is an NDGPU_MAP view, but a stencil takes arrays and NDGPU_COPY views")))
        }
        tensor => Ok(tensor),
    }
}

unsafe fn to_names<'a>(arguments: *const ndgpu_argument, count: usize) -> Result<Vec<(&'a str, Operand)>> {
    let names = to_arguments(arguments, count)?;
    for (argument, (name, _)) in list(arguments, count, "arguments")?.iter().zip(&names) {
        if argument.value.kind == NDGPU_VALUE_HANDLE {
            lasting(argument.value.handle, name)?;
        }
    }
    Ok(names)
}

unsafe fn to_boundary(boundary: *const c_char) -> Result<Boundary> {
    if boundary.is_null() { Ok(Boundary::default()) } else { text(boundary, "boundary")?.parse() }
}

fn with_stepper<T>(stepper: *mut ndgpu_stepper, work: impl FnOnce(&mut Stepper) -> Result<T>) -> Result<T> {
    let stepper = get(stepper, "stepper")?;
    // Waiting would hang a progress function that calls back in.
    let mut stepper = stepper.try_lock().ok_or_else(|| invalid("`stepper` is busy with another call"))?;
    work(&mut stepper)
}

/// Binds a stencil such as `u[-1,0] + u[1,0] - k*u` to the arrays and numbers that it names.
/// Results go to `target`, moved by `offset`, whose missing axes are 0. With a NULL target they go to new zeros.
/// `boundary` is NULL for the interior only, or text such as "wrap" or "constant=1:nearest,mirror".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_stencil_create(
    formula: *const c_char,
    arguments: *const ndgpu_argument,
    count: usize,
    target: *mut c_void,
    offset: *const isize,
    offset_count: usize,
    boundary: *const c_char,
    out: *mut *mut ndgpu_stencil,
) -> ndgpu_status {
    create(out, || {
        let description = stencil::parse(text(formula, "formula")?, &to_names(arguments, count)?)?;
        let (offset, mut output) = (per_axis(offset, offset_count, "offset")?, None);
        if !target.is_null() || !offset.is_empty() {
            let describe = |array: &Array| create_descriptor(array)?.at(offset).map(|cell| output = Some(cell));
            lasting(target, "target")?.write(describe)?;
        }
        stencil::create_kernel_with(&description, output.as_ref(), to_boundary(boundary)?)
    })
}

/// Queues one run.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_stencil_execute(stencil: *mut ndgpu_stencil) -> ndgpu_status {
    guard(|| get(stencil, "stencil")?.execute().map(drop))
}

/// The array that each run writes, sharing its memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_stencil_output(stencil: *mut ndgpu_stencil, out: *mut *mut ndgpu_array) -> ndgpu_status {
    create(out, || get(stencil, "stencil")?.output())
}

/// Executes the stencils in turn, over and over, `runs` times in all, and gives the last one's output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_stencil_batch_run(
    stencils: *const *mut ndgpu_stencil,
    count: usize,
    runs: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        let kernels = list(stencils, count, "stencils")?.iter().map(|&stencil| get(stencil, "stencils"));
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        stencil::batch_run(&kernels.iter().map(AsRef::as_ref).collect::<Vec<_>>(), runs)
    })
}

/// Lets go of the stencil's arrays now, whoever else holds the handle. The handle must still be released.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_stencil_destroy(stencil: *mut ndgpu_stencil) -> ndgpu_status {
    guard(|| get(stencil, "stencil")?.destroy())
}

/// Writes a stencil's terms, arrays and size, in the manner of `ndgpu_device_info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_stencil_describe(
    formula: *const c_char,
    arguments: *const ndgpu_argument,
    count: usize,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> ndgpu_status {
    guard(|| {
        let description = stencil::parse(text(formula, "formula")?, &to_arguments(arguments, count)?)?;
        write_text(&description.to_string(), buffer, capacity, length)
    })
}

/// Zeros whose rows are padded for the stencil kernels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_create_optimized_array(
    device: *mut ndgpu_device,
    dtype: ndgpu_dtype,
    shape: *const usize,
    ndim: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        stencil::create_optimized_array(&*get(device, "device")?, per_axis(shape, ndim, "shape")?, to_dtype(dtype)?)
    })
}

/// A copy whose rows are padded. With NDGPU_DEFAULT_DTYPE, integers and bool become float64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_convert_optimized_array(
    array: *mut ndgpu_array,
    dtype: ndgpu_dtype,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || stencil::convert_optimized_array(&*get(array, "array")?, to_optional_dtype(dtype)?))
}

/// A stepper whose formula lists the new values of the first arrays among the arguments, in order:
/// "2*u - old + c * laplacian(u, 8), u" updates `u` and `old`. `boundary` is as in `ndgpu_stencil_create`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_stepper_create(
    formula: *const c_char,
    arguments: *const ndgpu_argument,
    count: usize,
    boundary: *const c_char,
    out: *mut *mut ndgpu_stepper,
) -> ndgpu_status {
    create(out, || {
        let updates = stencil::parse_updates(text(formula, "formula")?, &to_names(arguments, count)?)?;
        let updates = updates.iter().map(|(field, next)| (field, next.clone()));
        stencil::create_stepper(updates, to_boundary(boundary)?).map(Mutex::new)
    })
}

/// Queues `steps` steps. `progress` may be NULL, and is otherwise called with `context` after each pass over memory.
/// A run that it ends early succeeds, and `ndgpu_stepper_step` tells how far it got.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_stepper_run(
    stepper: *mut ndgpu_stepper,
    steps: u64,
    progress: ndgpu_progress,
    context: *mut c_void,
) -> ndgpu_status {
    let report = |done| match progress {
        Some(progress) if !progress(done, context) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    guard(|| with_stepper(stepper, |stepper| stepper.run_with(steps, report).map(drop)))
}

/// Records cells of an updated field after each of the next `steps` steps, in an array with a row for each step.
/// `cells` has `count` indices: one for each axis of the first cell, then those of the next.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_stepper_probe(
    stepper: *mut ndgpu_stepper,
    field: *mut c_void,
    cells: *const isize,
    count: usize,
    steps: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        let field = create_descriptor(&array_from_handle(field, "field")?)?;
        let cells: Vec<_> = list(cells, count, "cells")?.chunks(field.array().ndim()).collect();
        with_stepper(stepper, |stepper| stepper.probe(&field, &cells, steps))
    })
}

/// The number of steps taken so far, which is what `step` means in the formula.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_stepper_step(stepper: *mut ndgpu_stepper, out: *mut u64) -> ndgpu_status {
    give(out, || with_stepper(stepper, |stepper| Ok(stepper.step())))
}

/// Sets the step number, as when a run goes on from saved fields.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_stepper_set_step(stepper: *mut ndgpu_stepper, step: u64) -> ndgpu_status {
    guard(|| {
        with_stepper(stepper, |stepper| {
            stepper.set_step(step);
            Ok(())
        })
    })
}

/// How many steps the next pass over memory would take.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_stepper_fused_steps(stepper: *mut ndgpu_stepper, out: *mut usize) -> ndgpu_status {
    give(out, || with_stepper(stepper, |stepper| Ok(stepper.fused_steps())))
}

/// Sets whether steps are fused where they can be. Left alone, a stepper fuses them once its runs are long enough.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_stepper_set_fusion(stepper: *mut ndgpu_stepper, fuses: bool) -> ndgpu_status {
    guard(|| {
        with_stepper(stepper, |stepper| {
            stepper.set_fusion(fuses);
            Ok(())
        })
    })
}
