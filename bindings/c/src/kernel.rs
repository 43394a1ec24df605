//! Users' kernels that are written as expressions.

use std::ffi::{c_char, c_void};

use ndgpu::{Combine, ElementwiseKernel, Expr, MapReduceKernel, Operand, Result};

use crate::array::ndgpu_array;
use crate::dtype::{ndgpu_dtype, to_optional_dtype};
use crate::handle::{get, handle};
use crate::pointer::{create, create_several, list, text, to_axes, write_text};
use crate::status::{guard, invalid, ndgpu_status};
use crate::value::ndgpu_value;
use crate::view::write_several;

/// Expressions that are computed for each element, in one pass.
pub struct ndgpu_elementwise_kernel;
handle!(ndgpu_elementwise_kernel => ElementwiseKernel);

/// Expressions that are computed for each element and folded, in one pass.
pub struct ndgpu_map_reduce_kernel;
handle!(ndgpu_map_reduce_kernel => MapReduceKernel);

/// The value of one of a kernel's variables, or of a function's option. Its layout is final.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ndgpu_argument {
    /// The variable or the option.
    pub name: *const c_char,
    /// Its value.
    pub value: ndgpu_value,
}

pub(crate) unsafe fn to_arguments<'a>(
    arguments: *const ndgpu_argument,
    count: usize,
) -> Result<Vec<(&'a str, Operand)>> {
    let named = |argument: &ndgpu_argument| {
        let name = text(argument.name, "arguments[].name")?;
        Ok((name, argument.value.operand(name)?))
    };
    list(arguments, count, "arguments")?.iter().map(named).collect()
}

/// The results of all the texts, in order.
unsafe fn to_expressions(texts: *const *const c_char, count: usize, name: &str) -> Result<Vec<Expr>> {
    let parsed = list(texts, count, name)?.iter().map(|&source| Expr::parse_all(text(source, name)?));
    Ok(parsed.collect::<Result<Vec<_>>>()?.concat())
}

/// Writes the derivative of an expression as an expression, in the manner of `ndgpu_device_info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_derivative(
    expression: *const c_char,
    variable: *const c_char,
    buffer: *mut c_char,
    capacity: usize,
    length: *mut usize,
) -> ndgpu_status {
    guard(|| {
        let derivative = Expr::parse(text(expression, "expression")?)?.derivative(text(variable, "variable")?)?;
        write_text(&derivative.to_string(), buffer, capacity, length)
    })
}

/// A kernel with an output for each result of each text. "d = x - c; d * d, d > 0" has two results.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_elementwise_kernel_create(
    expressions: *const *const c_char,
    count: usize,
    out: *mut *mut ndgpu_elementwise_kernel,
) -> ndgpu_status {
    create(out, || ElementwiseKernel::new(to_expressions(expressions, count, "expressions")?))
}

/// Gives a new array for each of the kernel's `out_count` outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_elementwise_kernel_run(
    kernel: *mut ndgpu_elementwise_kernel,
    arguments: *const ndgpu_argument,
    count: usize,
    out: *mut *mut ndgpu_array,
    out_count: usize,
) -> ndgpu_status {
    create_several(out, out_count, || get(kernel, "kernel")?.run(&to_arguments(arguments, count)?))
}

/// Stores the outputs in arrays or views of one shape. They may overlap the arguments, but not each other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_elementwise_kernel_run_into(
    kernel: *mut ndgpu_elementwise_kernel,
    arguments: *const ndgpu_argument,
    count: usize,
    targets: *const *mut c_void,
    target_count: usize,
) -> ndgpu_status {
    guard(|| {
        let (kernel, arguments) = (get(kernel, "kernel")?, to_arguments(arguments, count)?);
        write_several(list(targets, target_count, "targets")?, "targets", &mut |out| kernel.run_into(&arguments, out))
    })
}

fn map_reduce(outputs: Vec<Expr>, combine: Combine, accumulator: ndgpu_dtype) -> Result<MapReduceKernel> {
    let kernel = MapReduceKernel::new(outputs, combine)?;
    Ok(to_optional_dtype(accumulator)?.into_iter().fold(kernel, MapReduceKernel::accumulator))
}

/// A kernel that folds each result of each text by "sum", "prod", "max", "min", "any" or "all".
/// The accumulator may be NDGPU_DEFAULT_DTYPE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_map_reduce_kernel_create(
    expressions: *const *const c_char,
    count: usize,
    combine: *const c_char,
    accumulator: ndgpu_dtype,
    out: *mut *mut ndgpu_map_reduce_kernel,
) -> ndgpu_status {
    create(out, || {
        let combine = match text(combine, "combine")? {
            "sum" => Combine::Sum,
            "prod" => Combine::Product,
            "max" => Combine::Max,
            "min" => Combine::Min,
            "any" => Combine::Any,
            "all" => Combine::All,
            name => return Err(invalid(format!("unknown reduction {name:?}; use sum, prod, max, min, any or all"))),
        };
        map_reduce(to_expressions(expressions, count, "expressions")?, combine, accumulator)
    })
}

/// A kernel that folds each result by your own associative and commutative rule, an expression of `a` and `b`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_map_reduce_kernel_create_each(
    expressions: *const *const c_char,
    count: usize,
    rule: *const c_char,
    identity: ndgpu_value,
    accumulator: ndgpu_dtype,
    out: *mut *mut ndgpu_map_reduce_kernel,
) -> ndgpu_status {
    create(out, || {
        let combine = Combine::Each(Expr::parse(text(rule, "rule")?)?, identity.scalar("identity")?);
        map_reduce(to_expressions(expressions, count, "expressions")?, combine, accumulator)
    })
}

/// A kernel that folds its results together. `rules` is one text with a result for each, over `a0`, `a1`, ... and
/// `b0`, `b1`, ..., and there are as many identities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_map_reduce_kernel_create_joint(
    expressions: *const *const c_char,
    count: usize,
    rules: *const c_char,
    identities: *const ndgpu_value,
    identity_count: usize,
    accumulator: ndgpu_dtype,
    out: *mut *mut ndgpu_map_reduce_kernel,
) -> ndgpu_status {
    create(out, || {
        let rules = Expr::parse_all(text(rules, "rules")?)?;
        if rules.len() != identity_count {
            return Err(invalid(format!("the number of rules is {}, but of identities {identity_count}", rules.len())));
        }
        let pairs = rules.into_iter().zip(list(identities, identity_count, "identities")?);
        let joint = pairs.map(|(rule, identity)| Ok((rule, identity.scalar("identities")?))).collect::<Result<_>>()?;
        map_reduce(to_expressions(expressions, count, "expressions")?, Combine::Joint(joint), accumulator)
    })
}

/// Folds along axes, and gives a new array for each of `out_count` outputs. `axis_count` may be NDGPU_ALL_AXES.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndgpu_map_reduce_kernel_run(
    kernel: *mut ndgpu_map_reduce_kernel,
    arguments: *const ndgpu_argument,
    count: usize,
    axes: *const isize,
    axis_count: usize,
    keepdims: bool,
    out: *mut *mut ndgpu_array,
    out_count: usize,
) -> ndgpu_status {
    create_several(out, out_count, || {
        get(kernel, "kernel")?.run(&to_arguments(arguments, count)?, to_axes(axes, axis_count)?.keepdims(keepdims))
    })
}
