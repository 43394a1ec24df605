//! Cuts text into tokens.

use num_complex::Complex64;

use super::OPERATORS;
use crate::dtype::Scalar;
use crate::error::{Result, error};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Number(Scalar),
    Name,
    Symbol,
    /// A semicolon, or a line break outside brackets.
    Break,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub offset: usize,
}

fn is_in_word(symbol: char) -> bool {
    symbol.is_alphanumeric() || symbol == '_'
}

/// The last token is always `End`.
pub(super) fn tokenize(text: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let (mut rest, mut brackets) = (text.trim_start_matches('\u{feff}'), 0_usize);
    while let Some(first) = rest.chars().next() {
        let offset = text.len() - rest.len();
        let until = |ends: &dyn Fn(char) -> bool| rest.find(ends).unwrap_or(rest.len());
        let (length, class) = match first {
            ';' => (1, Some(Class::Break)),
            '\n' if brackets == 0 => (1, Some(Class::Break)),
            '#' => (until(&|symbol| symbol == '\n'), None),
            '\\' if rest.starts_with("\\\n") || rest.starts_with("\\\r\n") => {
                (until(&|symbol| symbol == '\n') + 1, None)
            }
            _ if first.is_whitespace() => (first.len_utf8(), None),
            _ if rest.strip_prefix('.').unwrap_or(rest).starts_with(|symbol: char| symbol.is_ascii_digit()) => {
                let word = &rest[..number_length(rest)];
                let value = number(word).map_err(|error| error.at(text, offset))?;
                (word.len(), Some(Class::Number(value)))
            }
            _ if is_in_word(first) => (until(&|symbol| !is_in_word(symbol)), Some(Class::Name)),
            _ => {
                let operators = OPERATORS.iter().filter(|(symbol, ..)| rest.starts_with(symbol));
                (operators.map(|(symbol, ..)| symbol.len()).max().unwrap_or(first.len_utf8()), Some(Class::Symbol))
            }
        };
        brackets = (brackets + usize::from("([".contains(first))).saturating_sub(usize::from(")]".contains(first)));
        tokens.extend(class.map(|class| Token { class, text: &rest[..length], offset }));
        rest = &rest[length..];
    }
    tokens.push(Token { class: Class::End, text: "", offset: text.len() });
    Ok(tokens)
}

fn radix(word: &str) -> Option<u32> {
    match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'b' | b'B', ..] => Some(2),
        _ => None,
    }
}

/// Letters that follow are taken too, so that `2x` is reported whole.
fn number_length(text: &str) -> usize {
    let is_exponent_sign = |place: usize, symbol: char| {
        "+-".contains(symbol) && text[..place].ends_with(['e', 'E']) && radix(text).is_none()
    };
    let belongs =
        |&(place, symbol): &(usize, char)| is_in_word(symbol) || symbol == '.' || is_exponent_sign(place, symbol);
    text.char_indices().find(|item| !belongs(item)).map_or(text.len(), |(place, _)| place)
}

fn number(word: &str) -> Result<Scalar> {
    let digits = word.replace('_', "");
    let value = if let Some(radix) = radix(&digits) {
        i128::from_str_radix(&digits[2..], radix).ok().map(Scalar::Int)
    } else if let Some(imaginary) = digits.strip_suffix(['j', 'J']) {
        imaginary.parse().ok().map(|im| Complex64::new(0.0, im).into())
    } else if digits.bytes().all(|digit| digit.is_ascii_digit()) {
        Some(Scalar::Int(digits.parse().map_err(|_| error!(Overflow, "this integer is too large"))?))
    } else {
        digits.parse().ok().map(Scalar::Float)
    };
    value.ok_or_else(|| error!(Value, "`{word:.40}` is not a number"))
}
