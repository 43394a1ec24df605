//! Small pieces of WGSL text that every generator needs.

/// Appends a formatted line to a `String`. Indentation is added later.
macro_rules! emit {
    ($code:ident, $($format:tt)+) => {{
        use $crate::kernel::wgsl::Lines as _;
        $code.push_line(format_args!($($format)+))
    }};
}

pub(crate) use emit;

pub(crate) trait Lines {
    fn push_line(&mut self, line: std::fmt::Arguments);
}

impl Lines for String {
    #[inline(never)]
    fn push_line(&mut self, line: std::fmt::Arguments) {
        std::fmt::Write::write_fmt(self, line).expect("a string takes any text");
        self.push('\n');
    }
}

pub(crate) fn list<T>(items: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(", ")
}

/// Opens the entry point, in which `group` is the workgroup's number and `local` the invocation's within it.
///
/// Mesa 22 compiles a much-used uniform in as a constant, again at every dispatch, and would then see through the
/// barriers against fast-math. It cannot know `workgroup.z`, which is always 0.
pub(crate) fn begin_main(workgroup_size: usize) -> String {
    format!(
        "@compute @workgroup_size({workgroup_size})\n\
         fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) local: u32) {{\n\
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

/// Indents each line by the braces that are open at its start.
pub(crate) fn indent(code: &str) -> String {
    let mut indented = String::with_capacity(2 * code.len());
    let mut depth = 0usize;
    for line in code.lines().map(str::trim) {
        if !line.is_empty() {
            indented.push_str(&"    ".repeat(depth.saturating_sub(usize::from(line.starts_with('}')))));
        }
        emit!(indented, "{line}");
        depth = (depth + line.matches('{').count()).saturating_sub(line.matches('}').count());
    }
    indented
}
