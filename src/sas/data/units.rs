//! The units of q and of the intensity, as files spell it.

use std::str::FromStr;

use crate::{Error, ErrorKind};

/// A unit of q. It parses from spellings such as `1/A`, `Å⁻¹`, `1/nm` and `nm^-1`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QUnit {
    /// The length that it is the inverse of, in Å.
    length: f64,
}

const LENGTHS: [(&[&str], f64); 7] = [
    (&["a", "aa", "ang", "angs", "angstrom", "angstroms", "angstroem"], 1.0),
    (&["nm", "nanometer", "nanometers", "nanometre", "nanometres"], 10.0),
    (&["pm"], 0.01),
    (&["um", "micron"], 1e4),
    (&["mm"], 1e7),
    (&["cm"], 1e8),
    (&["m"], 1e10),
];

impl QUnit {
    /// 1/Å.
    pub const PER_ANGSTROM: Self = Self { length: 1.0 };
    /// 1/nm.
    pub const PER_NANOMETRE: Self = Self { length: 10.0 };

    pub(super) fn to_per_angstrom(self, q: f64) -> f64 {
        q / self.length
    }

    /// Intensities are per millimetre at the least.
    pub(super) fn is_only_for_q(self) -> bool {
        self.length <= 1e4
    }

    pub(super) fn name(self) -> String {
        LENGTHS
            .iter()
            .find(|(_, length)| *length == self.length)
            .map_or(String::new(), |(names, _)| format!("1/{}", names[0]))
    }

    /// What turns an intensity in this unit into 1/cm.
    pub(super) fn per_centimetre(self) -> f64 {
        1e8 / self.length
    }

    /// The unit of an absolute intensity, such as `1/m` or `cm^-1 sr^-1`, if the text is nothing more.
    pub(super) fn of_intensity(unit: &str) -> Option<Self> {
        let text = simplified(unit);
        let is_part = |word: &str| ["sr", "ster", "per"].contains(&word) || Self::in_name(word).is_some();
        let is_plain = words(&text).all(|(_, word, _)| is_part(word) || ["inv", "inverse"].contains(&word))
            && !text.replace("-1", "").replace("1/", "").contains(|mark: char| mark.is_numeric());
        match Self::mentioned(unit)[..] {
            [unit] if is_plain => Some(unit),
            _ => None,
        }
    }

    /// The unit in a line such as `q unit: nm`, where a bare length can only mean its inverse.
    pub(super) fn bare_in(line: &str) -> Option<Self> {
        let text = simplified(line);
        let stated = stated_after(&text, &["q", "angular"])?;
        let word = Some(stated.trim_matches(|mark: char| !mark.is_alphanumeric()))
            .filter(|word| word.len() > 2 || *word == "nm");
        Self::of_length(word?).filter(|unit| unit.is_only_for_q())
    }

    fn of_length(word: &str) -> Option<Self> {
        LENGTHS.iter().find(|(names, _)| names.contains(&word)).map(|&(_, length)| Self { length })
    }

    /// The inverse lengths that a text mentions, in order.
    pub(super) fn mentioned(text: &str) -> Vec<Self> {
        let text = simplified(text);
        let units = words(&text).filter_map(|(before, word, after)| {
            // As in `Qnm-1`.
            let word = word.strip_prefix('q').unwrap_or(word);
            let fused = ["inv", "inverse", "per"].iter().find_map(|prefix| Self::of_length(word.strip_prefix(prefix)?));
            let after = after.strip_prefix([')', ']']).filter(|rest| rest.starts_with("-1")).unwrap_or(after);
            let (before, after) = (before.trim_end_matches([' ', '.', '(', '[']), after.trim_start_matches([' ', '(']));
            let goes_on =
                |rest: &str| rest.strip_prefix('.').unwrap_or(rest).starts_with(|next: char| next.is_ascii_digit());
            let power = after.strip_prefix("-1").is_some_and(|rest| !goes_on(rest));
            let slash = before
                .strip_suffix('/')
                .is_some_and(|rest| !rest.ends_with(|last: char| last.is_alphabetic() && last != 'q'));
            let is_inverse =
                power || slash || ["inv", "inverse", "reciprocal", " per"].iter().any(|word| before.ends_with(word));
            fused.or(Self::of_length(word).filter(|_| is_inverse))
        });
        units.collect()
    }

    /// The unit in a column's name, where a bare length, as in `q_nm`, can only mean its inverse.
    pub(super) fn in_name(name: &str) -> Option<Self> {
        let text = simplified(name);
        let bare = || words(&text).find_map(|(_, word, _)| Self::of_length(word)).filter(|_| !text.contains("a.u"));
        Self::mentioned(name).first().copied().or_else(bare)
    }
}

impl FromStr for QUnit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match Self::mentioned(text)[..] {
            [unit] => Ok(unit),
            _ => Err(Error::new(ErrorKind::Value, format!("{text:?} is not a unit of q, as 1/A and 1/nm are"))),
        }
    }
}

/// The absolute unit that a name or a line gives the intensity, as `I_cm^-1` and `# q in 1/nm, I(q) in 1/m` do.
pub(super) fn intensity_unit_in(line: &str) -> Option<QUnit> {
    let text = simplified(line);
    let stated = stated_after(&text, &["i", "intensity", "intensities", "iq", "dσ", "di", "error", "err", "sigma"])?;
    let end = stated.find([')', ']']).filter(|&end| !stated[end + 1..].starts_with("-1")).unwrap_or(stated.len());
    QUnit::of_intensity(&stated[..end])
}

/// The rest of the clause after one of the `subjects`, and after any words that only lead to its unit.
fn stated_after<'a>(text: &'a str, subjects: &[&str]) -> Option<&'a str> {
    const LEADING: [&str; 11] = ["q", "in", "is", "are", "of", "unit", "units", "abs", "absolute", "scale", "dω"];
    let (.., mut rest) = words(text).find(|(_, word, _)| subjects.contains(word))?;
    while let Some((before, word, after)) = words(rest).next()
        && LEADING.contains(&word)
        && !before.contains(|mark: char| mark.is_numeric() || ",;".contains(mark))
    {
        rest = after;
    }
    let clause = rest.split([',', ';', '|']).next()?.split(" and ").next()?;
    Some(clause.trim_start_matches([' ', '\t', ':', '=', ')', '(', '[', '"']))
}

/// A quantity times a length is a number in the inverse of that length: `q*nm` becomes `q (nm-1)`.
pub(super) fn without_unit_products(text: &str) -> String {
    let mut pieces = text.split_inclusive(['*', '·', '×']);
    let mut plain = String::from(pieces.next().unwrap_or(""));
    for piece in pieces {
        let rest = piece.trim_start();
        let (word, after) = rest.split_at(rest.find(|next: char| !next.is_alphabetic()).unwrap_or(rest.len()));
        let quantity = plain.trim_end_matches(['*', '·', '×', ' ']);
        let is_product = quantity.ends_with(['q', 'Q', 'I', 's'])
            && QUnit::of_length(&word.to_lowercase().replace('å', "a")).is_some()
            && !after.starts_with(['^', '-', '⁻', '*']);
        plain = if is_product { format!("{quantity}({word}-1){after}") } else { plain + piece };
    }
    plain
}

/// Lower case, without the marks of TeX and of Origin, and with plain letters for Å and µ.
pub(super) fn simplified(text: &str) -> String {
    let text = without_unit_products(&text.chars().take(1000).collect::<String>())
        .to_lowercase()
        .replace("n_m", "nm")
        .replace("\\+", "");
    let plain = text.chars().filter_map(|character| match character {
        '^' | '{' | '}' | '$' | '*' | '\u{30a}' => None,
        '_' | '\\' | '\u{a0}' => Some(' '),
        'å' => Some('a'),
        'ö' => Some('o'),
        'µ' | 'μ' => Some('u'),
        '⁻' | '−' | '–' | '¯' => Some('-'),
        '¹' => Some('1'),
        other => Some(other),
    });
    plain.collect()
}

/// Each run of letters, between the text before it and the text after it.
pub(super) fn words(text: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(char::is_alphabetic)?;
        end = text[start..].find(|next: char| !next.is_alphabetic()).map_or(text.len(), |length| start + length);
        Some((&text[..start], &text[start..end], &text[end..]))
    })
}
