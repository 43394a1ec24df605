//! Cuts WGSL into tokens. Any text is accepted, so that mistakes are left for the compiler to explain.

/// A word (a name or a keyword), a number, or one other character, with its byte offset.
#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub start: usize,
    pub text: &'a str,
}

impl Token<'_> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is a word or a number.
    pub(super) fn is_word(&self) -> bool {
        self.text.len() > 1 || self.text.starts_with(is_word_character)
    }
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || !(character.is_ascii() || character.is_whitespace())
}

/// The tokens of `source`, without blanks and comments.
pub(crate) fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let start = position;
            let rest = &source[start..];
            let first = rest.chars().next()?;
            let (length, is_token) = match first {
                '/' if rest.starts_with("//") => (rest.find(['\n', '\r']).unwrap_or(rest.len()), false),
                '/' if rest.starts_with("/*") => (block_comment_length(rest), false),
                _ if rest.strip_prefix('.').unwrap_or(rest).starts_with(|digit: char| digit.is_ascii_digit()) => {
                    (number_length(rest), true)
                }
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

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let exponent = if text.starts_with("0x") || text.starts_with("0X") { b'p' } else { b'e' };
    let continues = |place: usize| match bytes[place] {
        b'+' | b'-' => bytes[place - 1].to_ascii_lowercase() == exponent,
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    (1..bytes.len()).find(|&place| !continues(place)).unwrap_or(bytes.len())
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
