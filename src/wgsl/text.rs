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

/// The text, which has `N` bytes, without its indentation and its comments, and the length of what is left.
/// Directives stay, and so do line breaks.
#[cfg(any(test, target_family = "wasm"))]
pub(super) const fn bare<const N: usize>(text: &str) -> ([u8; N], usize) {
    let (mut rest, mut kept, mut length) = (text.as_bytes(), [0; N], 0);
    let (mut starts_line, mut is_comment) = (true, false);
    while let [byte, after @ ..] = rest {
        match rest {
            [b'\n', ..] => (starts_line, is_comment) = (true, false),
            [b' ', ..] | [b'/', b'/', b'!', ..] => {}
            [b'/', b'/', ..] => is_comment = true,
            _ => starts_line = false,
        }
        if !(is_comment || starts_line && *byte == b' ') {
            kept[length] = *byte;
            length += 1;
        }
        rest = after;
    }
    (kept, length)
}
