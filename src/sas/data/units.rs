//! The units of q and of the intensity, as files spell it.

use std::str::FromStr;

use crate::text_file::LOST;
use crate::{Error, ErrorKind};

/// A unit of q. It parses from spellings such as `1/A`, `Å⁻¹`, `1/nm` and `nm^-1`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QUnit {
    /// The length that it is the inverse of, in Å.
    length: f64,
}

/// Latin-1's Å and µ arrive as [`LOST`], and the rest of the word tells which it was.
const LENGTHS: [(&[&str], f64); 8] = [
    (&["a", "aa", "ang", "angs", "angstrom", "angstroms", "angstroem"], 1.0),
    (&["\u{fffd}", "\u{fffd}ngstrom", "\u{fffd}ngstr\u{fffd}m", "\u{fffd}ngstr\u{fffd}ms"], 1.0),
    (&["nm", "nanometer", "nanometers", "nanometre", "nanometres"], 10.0),
    (&["pm"], 0.01),
    (&["um", "micron", "\u{fffd}m"], 1e4),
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

    /// What turns an intensity in this unit into 1/cm.
    #[doc(hidden)]
    pub fn per_centimetre(self) -> f64 {
        1e8 / self.length
    }

    /// The unit of an absolute intensity, such as `1/m` or `cm^-1 sr^-1`, if the text is nothing more.
    pub(super) fn of_intensity(unit: &str) -> Option<Self> {
        let text = simplified(unit);
        // A lone lost letter may be another script's metre.
        let is_length = |word: &str| word != "\u{fffd}" && Self::in_name(word).is_some();
        let is_plain = words(&text)
            .all(|(_, word, _)| is_length(word) || ["sr", "ster", "per", "inv", "inverse"].contains(&word))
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
        let word = Some(stated.trim_matches(|mark: char| !is_letter(mark) && !mark.is_numeric()))
            .filter(|word| word.len() > 2 || ["nm", "um"].contains(word));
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
    // Beside a length, a lost character was a dot, a dash or a raised one.
    const SIGNS: [(&str, &str); 6] = [
        ("\u{fffd}nm", " *nm"),
        ("\u{fffd}cm", " *cm"),
        ("m\u{fffd}1", "m-1"),
        ("m\u{fffd}\u{fffd}", "m-1"),
        ("-\u{fffd})", "-1)"),
        ("m-\u{fffd}", "m-1"),
    ];
    let text: String = text.chars().take(1000).collect();
    let text = without_unit_products(&SIGNS.iter().fold(text, |text, (lost, sign)| text.replace(lost, sign)))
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

/// Whether a character that was not UTF-8 could change what a column means, as in `q²`, `I·q`, `sigma²` and `x (°)`.
pub(super) fn has_lost_sign(name: &str) -> bool {
    words(&simplified(name)).any(|(before, word, _)| match word {
        _ if word.starts_with(LOST) && before.ends_with(')') => true,
        // It is Å in a unit, and ± at the start.
        "\u{fffd}" => !before.is_empty() && !before.contains('q') && QUnit::mentioned(name).is_empty(),
        // Intensité, and cm²/g.
        "intensit\u{fffd}" | "cm\u{fffd}" => false,
        // A word of another script is merely unknown.
        _ if !word.starts_with(|first: char| first.is_ascii()) => false,
        _ => word.ends_with(LOST) || word.starts_with("i\u{fffd}") || word.contains("\u{fffd}q"),
    })
}

pub(super) fn has_word(text: &str, word: &str) -> bool {
    words(&simplified(text)).any(|(_, other, _)| other == word)
}

fn is_letter(character: char) -> bool {
    character.is_alphabetic() || character == LOST
}

/// Each run of letters, between the text before it and the text after it.
pub(super) fn words(text: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(is_letter)?;
        end = text[start..].find(|next| !is_letter(next)).map_or(text.len(), |length| start + length);
        Some((&text[..start], &text[start..end], &text[end..]))
    })
}
