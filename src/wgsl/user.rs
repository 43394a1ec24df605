//! Links WGSL that a user wrote, without moving any of it from its line and column.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::depth::{Nesting, ensure_shallow};
use super::items::items;
use super::lexer::tokens;
use super::library::{EMULATED, NATIVE, link};
use super::template;
use crate::error::{Result, error};

/// What the library defines or calls, on any adapter. To declare one of these would change what its functions compute.
static RESERVED: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    NATIVE.vocabulary().chain(EMULATED.vocabulary()).chain(["bitcast", "lit_f32", "lit_f64"]).collect()
});

/// Returns a whole module, whose last `source.len()` bytes stand for `source`. `prelude` has what the engine adds.
pub(crate) fn link_user(source: &str, prelude: &str, native_wide: bool, nesting: Nesting) -> Result<String> {
    ensure_shallow(source, nesting)?;
    let taken = |name: &str| error!(Shader, "the name `{name}` is taken by ndgpu or WGSL; choose another");
    let mut provided = HashSet::new();
    for name in items(prelude).iter().filter_map(|item| item.name) {
        if RESERVED.contains(name) || !provided.insert(name) {
            return Err(taken(name));
        }
    }
    let items = items(source);
    for (item, name) in items.iter().filter_map(|item| Some((item, item.name?))) {
        if RESERVED.contains(name) || provided.contains(name) || name.starts_with("nd_") {
            return Err(taken(name).at(source, item.span.start));
        }
    }
    let (constants, source) = name_literals(source, native_wide)?;
    let directives = items.iter().take_while(|item| item.is_directive).last().map_or(0, |item| item.span.end);
    let (directives, rest) = source.split_at(directives);
    Ok(link(&format!("{directives}\n{constants}{prelude}{}{rest}", " ".repeat(directives.len())), native_wide))
}

/// Declares a constant for each `lit_f64(0.1)`, and puts its name in that place, padded to the same length.
fn name_literals(source: &str, native_wide: bool) -> Result<(String, String)> {
    let (mut constants, mut renamed) = (String::new(), source.to_owned());
    let literals = tokens(source).filter(|token| matches!(token.text, "lit_f32" | "lit_f64"));
    for (number, token) in literals.enumerate() {
        let rest = &source[token.start..];
        let call = &rest[..rest.find([')', '\n']).map_or(rest.len(), |end| end + 1)];
        let value =
            template::expand(call, native_wide).map_err(|cause| error!(Shader, "{cause}").at(source, token.start))?;
        constants += &format!("const nd_l{number} = {};\n", value.trim());
        let name = format!("nd_l{number:<width$}", width = call.len() - "nd_l".len());
        renamed.replace_range(token.start..token.start + call.len(), &name);
    }
    Ok((constants, renamed))
}
