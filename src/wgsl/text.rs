//! Writing WGSL, a line at a time.

/// Appends a formatted line to a `String`. Indentation is added later.
macro_rules! emit {
    ($code:ident, $($format:tt)+) => {{
        use std::fmt::Write as _;
        writeln!($code, $($format)+).expect("a string takes any text")
    }};
}

pub(crate) use emit;

pub(crate) fn list<T>(items: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(", ")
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
