//! Links WGSL that a user wrote, without moving any of it from its line and column.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::{EMULATED, NATIVE, link, scan, template};
use crate::error::{Result, error};
use crate::expr::locate;

/// The WGSL compiler recurses once for each operator of `a + b + c + ...`, and a stack overflow can't be caught.
const MAX_CHAIN: usize = 256;

/// What the library defines or calls, on any adapter. To declare one of these would change what its functions compute.
static RESERVED: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    NATIVE.vocabulary().chain(EMULATED.vocabulary()).chain(["bitcast", "lit_f32", "lit_f64"]).collect()
});

/// Returns a whole module, whose last `source.len()` bytes stand for `source`. `prelude` has what the engine adds.
pub(crate) fn link_user(source: &str, prelude: &str, native_wide: bool) -> Result<String> {
    ensure_shallow(source)?;
    let taken = |name: &str| error!(Shader, "the name `{name}` is taken by ndgpu or WGSL; choose another");
    let mut provided = HashSet::new();
    for name in scan::items(prelude).iter().filter_map(|item| item.name) {
        if RESERVED.contains(name) || !provided.insert(name) {
            return Err(taken(name));
        }
    }
    let items = scan::items(source);
    for (item, name) in items.iter().filter_map(|item| Some((item, item.name?))) {
        if RESERVED.contains(name) || provided.contains(name) || name.starts_with("nd_") {
            return Err(locate(source, item.span.start, taken(name)));
        }
    }
    let (constants, source) = name_literals(source, native_wide)?;
    let directives = items.iter().take_while(|item| item.is_directive).last().map_or(0, |item| item.span.end);
    let (directives, rest) = source.split_at(directives);
    Ok(link(&format!("{directives}\n{constants}{prelude}{}{rest}", " ".repeat(directives.len())), native_wide))
}

/// Bounds the height of every expression by its operators, plus those of its tallest bracketed part.
fn ensure_shallow(source: &str) -> Result<()> {
    #[derive(Default)]
    struct Bracket {
        operators: usize,
        tallest_part: usize,
        tallest_item: usize,
    }
    let (mut current, mut outer) = (Bracket::default(), Vec::new());
    for token in scan::tokens(source) {
        let tallest_item = current.tallest_item.max(current.operators + current.tallest_part);
        match token.text {
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" => current.operators += 1,
            "," | ";" | "{" | "}" => current = Bracket { tallest_item, ..Bracket::default() },
            "(" | "[" => outer.push(std::mem::take(&mut current)),
            ")" | "]" => {
                current = outer.pop().unwrap_or_default();
                current.tallest_part = current.tallest_part.max(tallest_item);
            }
            _ => {}
        }
        if current.operators + current.tallest_part > MAX_CHAIN {
            let error =
                error!(Limit, "an expression chains more than {MAX_CHAIN} operators; name its parts with `let`");
            return Err(locate(source, token.start, error));
        }
    }
    Ok(())
}

/// Declares a constant for each `lit_f64(0.1)`, and puts its name in that place, padded to the same length.
fn name_literals(source: &str, native_wide: bool) -> Result<(String, String)> {
    let (mut constants, mut renamed) = (String::new(), source.to_owned());
    let literals = scan::tokens(source).filter(|token| matches!(token.text, "lit_f32" | "lit_f64"));
    for (number, token) in literals.enumerate() {
        let rest = &source[token.start..];
        let call = &rest[..rest.find([')', '\n']).map_or(rest.len(), |end| end + 1)];
        let value = template::expand(call, native_wide)
            .map_err(|cause| locate(source, token.start, error!(Shader, "{cause}")))?;
        constants += &format!("const nd_l{number} = {};\n", value.trim());
        let name = format!("nd_l{number:<width$}", width = call.len() - "nd_l".len());
        renamed.replace_range(token.start..token.start + call.len(), &name);
    }
    Ok((constants, renamed))
}
