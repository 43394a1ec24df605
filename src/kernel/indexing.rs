//! How an invocation finds its place in a box of indices.

use crate::wgsl::emit;

/// Opens the entry point, in which `group` is the workgroup's number and `local` the invocation's within it.
pub(crate) fn begin_main(workgroup_size: usize) -> String {
    begin_main_with(workgroup_size, "@builtin(local_invocation_index) local: u32")
}

/// Mesa 22 compiles a much-used uniform in as a constant, again at every dispatch, and would then see through the
/// barriers against fast-math. It cannot know `workgroup.z`, which is always 0.
pub(super) fn begin_main_with(workgroup_size: usize, builtins: &str) -> String {
    format!(
        "@compute @workgroup_size({workgroup_size})\n\
         fn main(@builtin(workgroup_id) workgroup: vec3u, {builtins}) {{\n\
         load_params();\n\
         opaque_zero = params.zero | workgroup.z;\n\
         let group = workgroup.x;\n"
    )
}

/// How many steps of `step` indices cover an axis.
pub(crate) fn steps_along(axis: usize, step: usize) -> String {
    if step == 1 {
        format!("params.extent{axis}")
    } else {
        format!("((params.extent{axis} + {}u) / {step}u)", step - 1)
    }
}

/// Declares the coordinate `i{axis}` for each `(axis, step)`, from a number that counts those steps in C order.
/// A number past the end shows in the first coordinate.
pub(crate) fn unravel(flat: &str, axes: &[(usize, usize)]) -> String {
    let mut code = String::new();
    let mut rest = flat.to_owned();
    for (place, &(axis, step)) in axes.iter().enumerate().rev() {
        let scale = if step == 1 { String::new() } else { format!(" * {step}u") };
        if place == 0 {
            emit!(code, "let i{axis} = {rest}{scale};");
        } else {
            let steps = steps_along(axis, step);
            emit!(code, "let above{axis} = {rest} / {steps};");
            emit!(code, "let i{axis} = ({rest} - above{axis} * {steps}){scale};");
            rest = format!("above{axis}");
        }
    }
    code
}

/// The workgroups needed when each takes `per_group` of the steps that cover a box.
pub(crate) fn count_groups(extents: &[usize], steps: &[(usize, usize)], per_group: usize) -> usize {
    let counts = steps.iter().map(|&(axis, step)| extents[axis].div_ceil(step));
    counts.fold(1, usize::saturating_mul).div_ceil(per_group)
}

pub(crate) fn volume(extents: &[usize]) -> f64 {
    extents.iter().map(|&extent| extent as f64).product()
}
