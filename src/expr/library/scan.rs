//! Just enough WGSL syntax to find a module's items and the names that they mention.

use std::ops::Range;

/// A word (an identifier, a keyword or part of a number) or one other character, with its byte offset.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) start: usize,
    pub(super) text: &'a str,
}

impl Token<'_> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(super) fn is_word(&self) -> bool {
        self.text.starts_with(is_word_character)
    }
}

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

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || !(character.is_ascii() || character.is_whitespace())
}

/// The tokens of `source`, without blanks and comments.
pub(super) fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let start = position;
            let rest = &source[start..];
            let first = rest.chars().next()?;
            let (length, is_token) = match first {
                '/' if rest.starts_with("//") => (rest.find(['\n', '\r']).unwrap_or(rest.len()), false),
                '/' if rest.starts_with("/*") => (block_comment_length(rest), false),
                _ if is_word_character(first) => (rest.find(|c| !is_word_character(c)).unwrap_or(rest.len()), true),
                _ => (first.len_utf8(), !first.is_whitespace()),
            };
            position += length;
            if is_token {
                return Some(Token { start, text: &rest[..length] });
            }
        }
    })
}

/// Block comments nest. One that is never closed runs to the end.
fn block_comment_length(text: &str) -> usize {
    let (mut depth, mut position) = (0, 0);
    while let Some(pair) = text.as_bytes().get(position..position + 2) {
        position += if matches!(pair, b"/*" | b"*/") { 2 } else { 1 };
        depth += i32::from(pair == b"/*") - i32::from(pair == b"*/");
        if depth == 0 {
            return position;
        }
    }
    text.len()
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
