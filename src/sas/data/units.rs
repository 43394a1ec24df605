//! The unit of q, as files spell it.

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

/// Lower case, without the marks of TeX and of Origin, and with plain letters for Å and µ.
pub(super) fn simplified(text: &str) -> String {
    let text = text.chars().take(1000).collect::<String>().to_lowercase().replace("n_m", "nm").replace("\\+", "");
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
