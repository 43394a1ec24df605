//! Just enough WGSL syntax to find a module's items and the names that they mention.

use std::ops::Range;

use super::lexer::{Token, tokens};

/// A declaration or a directive at module scope.
pub(super) struct Item<'a> {
    /// The name that it declares, if any.
    pub(super) name: Option<&'a str>,
    /// Whether it is `enable`, `requires` or `diagnostic`, which must come before all declarations.
    pub(super) is_directive: bool,
    pub(super) span: Range<usize>,
    /// Every word in it but members' names. Local names are among them, which at worst links an unused item.
    pub(super) mentions: Vec<&'a str>,
}

/// The items of `source`. Any text is accepted, so that mistakes are left for the WGSL compiler to explain.
pub(super) fn items(source: &str) -> Vec<Item<'_>> {
    let tokens: Vec<Token> = tokens(source).collect();
    let mut depth = 0_usize;
    let ends_item = |token: &Token| {
        match token.text {
            "{" => depth += 1,
            "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && matches!(token.text, "}" | ";")
    };
    tokens.split_inclusive(ends_item).map(item).collect()
}

fn item<'a>(tokens: &[Token<'a>]) -> Item<'a> {
    let mentions = (0..tokens.len())
        .filter(|&index| tokens[index].is_word() && (index == 0 || tokens[index - 1].text != "."))
        .map(|index| tokens[index].text)
        .collect();
    Item {
        name: declared_name(tokens),
        is_directive: matches!(tokens[0].text, "enable" | "requires" | "diagnostic"),
        span: tokens[0].start..tokens[tokens.len() - 1].end(),
        mentions,
    }
}

fn declared_name<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let mut words = tokens.iter().map(|token| token.text);
    words.find(|word| matches!(*word, "fn" | "const" | "var" | "struct" | "alias" | "override"))?;
    match words.next()? {
        "<" => words.skip_while(|word| *word != ">").nth(1),
        name => Some(name),
    }
}
