//! Cuts a line into cells, and reads a cell as a number.

use std::str::FromStr;

use crate::text_file::LOST;
use crate::{Error, ErrorKind};

/// A line is cut into no more cells than this.
pub(super) const MOST_COLUMNS: usize = 64;
/// Marks that only ever set thousands apart. The last is what remains of Latin-1's no-break space.
const GROUPING: [char; 7] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’', LOST];

/// What stands between a number's whole part and its fraction. It parses from `point` or `comma`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// As in 1,234.5.
    Point,
    /// As in 1.234,5.
    Comma,
}

impl FromStr for DecimalMark {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.to_lowercase().as_str() {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err(Error::new(ErrorKind::Value, format!("the decimal mark is point or comma, not {text:?}"))),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell {
    Empty,
    /// NaN, an infinity, or one of the ways that programs say so.
    Missing,
    /// Its value with a decimal point, and with a decimal comma. At least one exists.
    Number(Option<f64>, Option<f64>),
    Text,
}

impl Cell {
    pub fn of(text: &str) -> Self {
        const MISSING: [&str; 10] = ["nan", "inf", "infinity", "∞", "na", "n/a", "null", "none", "nan(ind)", ""];
        if text.is_empty() {
            return Self::Empty;
        }
        let plain = text.parse().ok();
        let (point, comma) = match plain {
            Some(_) if !text.contains('.') => (plain, plain),
            // Only three digits can follow a point that sets thousands apart.
            Some(_) if text.starts_with('0') || text.bytes().nth_back(3) != Some(b'.') => (plain, None),
            _ => (plain.or_else(|| number(text, '.', ',')), number(text, ',', '.')),
        };
        let word = text.trim_start_matches(['-', '+', '–', '—']);
        match point.or(comma) {
            Some(value) if value.is_finite() => Self::Number(point, comma),
            Some(_) => Self::Missing,
            None if word.starts_with("1.#") || is_spreadsheet_error(word) => Self::Missing,
            None if MISSING.iter().any(|missing| word.eq_ignore_ascii_case(missing)) => Self::Missing,
            None => Self::Text,
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number(..) | Self::Missing)
    }

    /// The value under either mark, for judging the shape of a table.
    pub fn roughly(self) -> Option<f64> {
        match self {
            Self::Number(Some(point), Some(comma)) => Some(if point.abs() < comma.abs() { point } else { comma }),
            Self::Number(point, comma) => point.or(comma),
            _ => None,
        }
    }
}

pub(super) fn is_spreadsheet_error(text: &str) -> bool {
    ["#N/A", "#NV", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"].iter().any(|error| text.starts_with(error))
}

fn number(text: &str, decimal: char, thousands: char) -> Option<f64> {
    if !text.ends_with(|last: char| last.is_ascii_digit()) {
        return None;
    }
    let sign = text.strip_prefix(['-', '−', '–']).map(|digits| ("-", digits));
    let (sign, digits) = sign.unwrap_or(("", text.strip_prefix('+').unwrap_or(text)));
    let (whole, rest) = digits.split_at(digits.find([decimal, 'e', 'E', 'd', 'D']).unwrap_or(digits.len()));
    let groups: Vec<_> = whole.split(|mark| mark == thousands || GROUPING.contains(&mark)).collect();
    let is_grouped = matches!(groups[0].len(), 1..=3)
        && !whole.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3)
        && !rest.contains(char::is_alphabetic);
    if (groups.len() > 1 && !is_grouped) || rest.contains(thousands) || whole.starts_with(['-', '+']) {
        return None;
    }
    // Fortran writes its exponents with D.
    let rest = rest.replace(decimal, ".").replace(['d', 'D'], "e").replace('−', "-");
    format!("{sign}{}{rest}", groups.concat()).parse().ok()
}

/// Cuts at `delimiter`, except within double quotes. A tab stands for blanks of any kind.
pub(super) fn split(line: &str, delimiter: char) -> Vec<&str> {
    if delimiter != '\t' {
        return split_unquoted(line, |character| character == delimiter).map(unquote).take(MOST_COLUMNS + 1).collect();
    }
    let has_tabs = line.contains('\t');
    let cells = split_unquoted(line, |character| character == '\t').flat_map(|cell| {
        let cell = cell.trim();
        // Between tabs, a cell may be empty, or a number with spaces between its thousands.
        let is_whole = !cell.contains([' ', '\u{a0}']) || has_tabs && Cell::of(cell).is_numeric();
        let words = split_unquoted(cell, move |character| !is_whole && character.is_whitespace());
        words.filter(move |word| is_whole || !word.is_empty())
    });
    cells.map(unquote).take(MOST_COLUMNS + 1).collect()
}

fn split_unquoted(line: &str, is_delimiter: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    line.split(move |character| {
        is_quoted ^= character == '"';
        !is_quoted && is_delimiter(character)
    })
}

fn unquote(cell: &str) -> &str {
    let cell = cell.trim();
    let within = |quote| cell.strip_prefix(quote)?.strip_suffix(quote);
    within('"').or_else(|| within('\'')).map_or(cell, str::trim)
}
