//! Einsum, its options and its plans.

use std::ffi::{c_char, c_void};

use ndgpu::{Einsum, EinsumPlan, Error, ErrorKind, Optimize, Result, Subscript};
use parking_lot::Mutex;

use crate::array::{ndgpu_array, with_arrays};
use crate::handle::{get, handle};
use crate::pointer::{create, give, list, per_axis, text, write_list, write_text};
use crate::status::{guard, invalid, ndgpu_status};
use crate::view::Tensor;

/// An einsum expression, and the options for evaluating it.
pub struct ndgpu_einsum_spec;
handle!(ndgpu_einsum_spec => Mutex<Einsum>);

/// The steps that evaluate an einsum for operands of certain shapes.
pub struct ndgpu_einsum_plan;
handle!(ndgpu_einsum_plan => EinsumPlan);

/// NumPy's `...` in a list of labels.
pub const NDGPU_LABEL_ELLIPSIS: isize = -1;

/// Lists that stand one after another in `items`, with these lengths.
unsafe fn ragged<'a, T>(items: *const T, lengths: &[usize], name: &str) -> Result<Vec<&'a [T]>> {
    let mut rest = list(items, lengths.iter().fold(0, |total, &length| length.saturating_add(total)), name)?;
    Ok(lengths.iter().filter_map(|&length| rest.split_off(..length)).collect())
}

fn to_subscripts(labels: &[isize]) -> Result<Vec<Subscript>> {
    let subscript = |&label: &isize| match label {
        NDGPU_LABEL_ELLIPSIS => Ok(Subscript::Ellipsis),
        _ => label.try_into().map(Subscript::Label).map_err(|_| invalid(format!("the label {label} is negative"))),
    };
    labels.iter().map(subscript).collect()
}

fn snapshot(spec: *mut ndgpu_einsum_spec) -> Result<Einsum> {
    Ok(get(spec, "spec")?.lock().clone())
}

fn change(spec: *mut ndgpu_einsum_spec, how: impl FnOnce(Einsum) -> Einsum) -> Result<()> {
    let spec = get(spec, "spec")?;
    let mut einsum = spec.lock();
    *einsum = how(einsum.clone());
    Ok(())
}

/// NumPy's `einsum`, in a good order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum(
    subscripts: *const c_char,
    operands: *const *mut ndgpu_array,
    count: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || {
        let subscripts = text(subscripts, "subscripts")?;
        with_arrays(operands, count, "operands", |operands| ndgpu::einsum(subscripts, operands))
    })
}

/// An einsum from NumPy's subscripts, which are checked when it is planned or run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_spec_create(
    subscripts: *const c_char,
    out: *mut *mut ndgpu_einsum_spec,
) -> ndgpu_status {
    create(out, || Ok(Mutex::new(Einsum::new(text(subscripts, "subscripts")?))))
}

/// An einsum from numbered labels. `labels` has those of `count` operands one after another, `lengths[n]` for each.
/// An `output_length` of NDGPU_ALL_AXES gives the result the labels that appear once, in rising order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_spec_from_lists(
    labels: *const isize,
    lengths: *const usize,
    count: usize,
    output: *const isize,
    output_length: usize,
    out: *mut *mut ndgpu_einsum_spec,
) -> ndgpu_status {
    create(out, || {
        let inputs = ragged(labels, list(lengths, count, "lengths")?, "labels")?.into_iter().map(to_subscripts);
        let output = (output_length != usize::MAX).then(|| to_subscripts(list(output, output_length, "output")?));
        Ok(Mutex::new(Einsum::from_lists(inputs.collect::<Result<_>>()?, output.transpose()?)))
    })
}

/// Chooses how the order is found: "auto", "greedy", "optimal", or "false" for left to right.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_spec_set_optimize(
    spec: *mut ndgpu_einsum_spec,
    strategy: *const c_char,
) -> ndgpu_status {
    guard(|| {
        let optimize = text(strategy, "strategy")?.parse()?;
        change(spec, |einsum| einsum.optimize(optimize))
    })
}

/// Fixes the order as a NumPy path. `positions` has those of `count` steps one after another, `lengths[n]` for each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_spec_set_path(
    spec: *mut ndgpu_einsum_spec,
    positions: *const usize,
    lengths: *const usize,
    count: usize,
) -> ndgpu_status {
    guard(|| {
        let steps = ragged(positions, list(lengths, count, "lengths")?, "positions")?;
        change(spec, |einsum| einsum.optimize(Optimize::Path(steps.into_iter().map(Vec::from).collect())))
    })
}

/// Limits the elements that temporaries may hold at any one time.
#[unsafe(no_mangle)]
pub extern "C" fn ndgpu_einsum_spec_set_memory_limit(spec: *mut ndgpu_einsum_spec, elements: usize) -> ndgpu_status {
    guard(|| change(spec, |einsum| einsum.memory_limit(elements)))
}

/// Evaluates it. Plans are cached, so running it again plans nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_spec_run(
    spec: *mut ndgpu_einsum_spec,
    operands: *const *mut ndgpu_array,
    count: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || with_arrays(operands, count, "operands", |operands| snapshot(spec)?.run(operands)))
}

/// Evaluates it into a target, which may overlap an operand.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_spec_run_into(
    spec: *mut ndgpu_einsum_spec,
    operands: *const *mut ndgpu_array,
    count: usize,
    target: *mut c_void,
) -> ndgpu_status {
    guard(|| {
        let (einsum, target) = (snapshot(spec)?, Tensor::get(target, "target")?);
        with_arrays(operands, count, "operands", |operands| target.write(|out| einsum.run_into(operands, out)))
    })
}

/// Plans for these operands and their device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_spec_plan(
    spec: *mut ndgpu_einsum_spec,
    operands: *const *mut ndgpu_array,
    count: usize,
    out: *mut *mut ndgpu_einsum_plan,
) -> ndgpu_status {
    create(out, || with_arrays(operands, count, "operands", |operands| snapshot(spec)?.plan(operands)))
}

/// Plans with no device. `shapes` has those of `count` operands one after another, `ndims[n]` lengths for each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_spec_plan_shapes(
    spec: *mut ndgpu_einsum_spec,
    shapes: *const usize,
    ndims: *const usize,
    count: usize,
    out: *mut *mut ndgpu_einsum_plan,
) -> ndgpu_status {
    create(out, || {
        let shapes = ragged(shapes, list(ndims, count, "ndims")?, "shapes")?;
        shapes.iter().try_for_each(|shape| per_axis(shape.as_ptr(), shape.len(), "shapes").map(drop))?;
        snapshot(spec)?.plan_shapes(&shapes)
    })
}

/// Evaluates the plan for operands of its shapes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_plan_run(
    plan: *mut ndgpu_einsum_plan,
    operands: *const *mut ndgpu_array,
    count: usize,
    out: *mut *mut ndgpu_array,
) -> ndgpu_status {
    create(out, || with_arrays(operands, count, "operands", |operands| get(plan, "plan")?.run(operands)))
}

/// Evaluates the plan into a target, which may overlap an operand.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_plan_run_into(
    plan: *mut ndgpu_einsum_plan,
    operands: *const *mut ndgpu_array,
    count: usize,
    target: *mut c_void,
) -> ndgpu_status {
    guard(|| {
        let (plan, target) = (get(plan, "plan")?, Tensor::get(target, "target")?);
        with_arrays(operands, count, "operands", |operands| target.write(|out| plan.run_into(operands, out)))
    })
}

/// One of the plan's figures: "flops", "peak_memory" (in elements), "slices", "steps" (of its path) or "ndim" (of its
/// result).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_plan_info(
    plan: *mut ndgpu_einsum_plan,
    key: *const c_char,
    out: *mut f64,
) -> ndgpu_status {
    give(out, || {
        let plan = get(plan, "plan")?;
        match text(key, "key")? {
            "flops" => Ok(plan.flops()),
            "peak_memory" => Ok(plan.peak_memory()),
            "slices" => Ok(plan.slices() as f64),
            "steps" => Ok(plan.path().len() as f64),
            "ndim" => Ok(plan.output_shape().len() as f64),
            key => Err(invalid(format!("unknown key {key:?}; use flops, peak_memory, slices, steps or ndim"))),
        }
    })
}

/// Writes the shape of the plan's result. Too small a `capacity` is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_plan_shape(
    plan: *mut ndgpu_einsum_plan,
    shape: *mut usize,
    capacity: usize,
) -> ndgpu_status {
    guard(|| write_list(&get(plan, "plan")?.output_shape(), shape, capacity, "shape"))
}

/// Writes the positions that one step of the plan's path contracts, and gives their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_plan_step(
    plan: *mut ndgpu_einsum_plan,
    step: usize,
    positions: *mut usize,
    capacity: usize,
    out: *mut usize,
) -> ndgpu_status {
    give(out, || {
        let path = get(plan, "plan")?.path();
        let missing = || Error::new(ErrorKind::Index, format!("there is no step {step} among {}", path.len()));
        let chosen = path.get(step).ok_or_else(missing)?;
        write_list(chosen, positions, capacity, "positions").map(|()| chosen.len())
    })
}

/// Writes the plan as a table for people, in the manner of `ndgpu_device_info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_einsum_plan_format(
    plan: *mut ndgpu_einsum_plan,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> ndgpu_status {
    guard(|| write_text(&get(plan, "plan")?.to_string(), buffer, capacity, length))
}
