//! What each column of a table holds: from the user, from the names above it, or by custom.

use std::str::FromStr;

use super::cells::split;
use super::lines::Line;
use super::spread::{RELATIVE, Spread};
use super::units::{QUnit, simplified, without_unit_products, words};
use super::{excerpt, refuse};
use crate::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Q,
    Intensity,
    Error,
    Dq,
    SlitLength,
    SlitWidth,
}

impl Role {
    /// The first four are the customary order.
    pub const ALL: [Self; 6] = [Self::Q, Self::Intensity, Self::Error, Self::Dq, Self::SlitLength, Self::SlitWidth];

    pub fn name(self) -> &'static str {
        ["q", "I", "dI", "dq", "dql", "dqw"][self as usize]
    }

    fn of_name(name: &str) -> Option<Self> {
        const Q: [&str; 7] = ["q", "x", "modq", "qvalue", "scatteringvector", "momentumtransfer", "wavevector"];
        const INTENSITY: [&str; 11] =
            ["i", "iabs", "y", "iq", "int", "iexp", "iobs", "counts", "signal", "crosssection", "dσdω"];
        const UNCERTAINTY: [&str; 13] =
            ["err", "sig", "σ", "dev", "std", "unc", "delta", "δ", "∆", "resol", "fehler", "incert", "fwhm"];
        let text = simplified(name);

        let is_unit = |word: &str| {
            QUnit::in_name(word).is_some()
                || ["in", "inv", "per", "u", "au", "arb", "units", "sr"].contains(&word)
                || RELATIVE.contains(&word)
        };
        let outside = |before: &str| before.matches(['(', '[']).count() <= before.matches([')', ']']).count();
        let kept = words(&text).filter(|&(before, word, _)| outside(before) && !is_unit(word));
        let key: String = kept.map(|(_, word, _)| word).collect();
        let is_uncertainty = key != "signal" && UNCERTAINTY.iter().any(|part| key.contains(part));
        let is_about_q = key.contains('q') && !key.contains("iq")
            || key.contains("resol")
            || key.starts_with('x')
            || key.ends_with('x');
        match key.as_str() {
            "dql" | "dxl" | "slitlength" => Some(Self::SlitLength),
            "dqw" | "dxw" | "slitwidth" => Some(Self::SlitWidth),
            "dq" | "dx" | "dqq" => Some(Self::Dq),
            "di" | "dy" | "e" | "sd" | "esd" | "ei" | "dii" | "var" | "vari" | "variance" => Some(Self::Error),
            _ if is_uncertainty => Some(if is_about_q { Self::Dq } else { Self::Error }),
            key if Q.contains(&key) => Some(Self::Q),
            key if INTENSITY.contains(&key) || key.contains("intens") => Some(Self::Intensity),
            _ => None,
        }
    }
}

/// What each column holds. It parses from a list of `q`, `I`, `dI`, `dq`, `dql` (slit length), `dqw` (slit width) and
/// `-` (not used), such as `-,q,I,dI`. Columns beyond the list are not used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Columns(pub(super) Vec<Option<Role>>);

impl FromStr for Columns {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = |cause: String| Error::new(ErrorKind::Value, format!("the columns {text:?} {cause}"));
        let role = |name: &str| match Role::ALL.into_iter().find(|role| role.name().eq_ignore_ascii_case(name)) {
            None if !matches!(name, "-" | "_" | "") => {
                Err(wrong(format!("have {name:?}, which is not q, I, dI, dq, dql, dqw or -")))
            }
            role => Ok(role),
        };
        let columns = Self(text.split(',').map(|name| role(name.trim())).collect::<Result<_>>()?);
        match columns.repeated() {
            Some(role) => Err(wrong(format!("have {} twice", role.name()))),
            None if !columns.is_whole() => Err(wrong("need both q and I".into())),
            None => Ok(columns),
        }
    }
}

impl Columns {
    pub(super) fn find(&self, role: Role) -> Option<usize> {
        self.0.iter().position(|&other| other == Some(role))
    }

    pub(super) fn customary(width: usize) -> Self {
        Self(Role::ALL.into_iter().take(width.min(4)).map(Some).collect())
    }

    fn repeated(&self) -> Option<Role> {
        Role::ALL.into_iter().find(|&role| self.0.iter().filter(|&&other| other == Some(role)).count() > 1)
    }

    fn is_whole(&self) -> bool {
        self.find(Role::Q).is_some() && self.find(Role::Intensity).is_some()
    }
}

/// The line that names a table's columns.
#[derive(Clone, Debug)]
pub(super) struct Header {
    pub line: usize,
    /// With the units from a line beneath, if there is one.
    pub names: Vec<String>,
    /// Whether there is a name for each column.
    pub is_aligned: bool,
}

impl Header {
    /// Looks among the last few of the lines above a table, whose columns are the cells at `places`.
    pub fn find(above: &[Line], delimiter: char, places: &[usize]) -> Option<Self> {
        let known = |names: &[String]| names.iter().filter(|name| Role::of_name(name).is_some()).count();
        let candidates = above.iter().enumerate().rev().take(4).flat_map(|(index, line)| {
            let spellings = names(line.text, delimiter, places).into_iter();
            spellings
                .map(move |names| (index, Self { line: line.number, is_aligned: names.len() == places.len(), names }))
        });
        let candidates: Vec<_> = candidates.collect();
        let is_plausible = |header: &Self| {
            let is_foreign = header.names.first().is_some_and(|name| foreign_quantity(name).is_some());
            let has_q = header.names.iter().any(|name| Role::of_name(name) == Some(Role::Q));
            match header.is_aligned {
                true => is_foreign || has_q || known(&header.names) >= 2.min(places.len() - 1),
                // "q in 1/nm, I in 1/m" only tells of units.
                false if header.names.iter().all(|name| name.contains(" in ")) => false,
                false => has_q && 2 * known(&header.names) > header.names.len().max(2),
            }
        };
        let plausible = candidates.iter().rev().filter(|(_, header)| is_plausible(header));
        let (index, header) = plausible.max_by_key(|(_, header)| (header.is_aligned, known(&header.names).min(2)))?;

        let mut header = header.clone();
        let beneath =
            candidates.iter().find(|(other, units)| *other == index + 1 && units.is_aligned && header.is_aligned);
        let is_unit = |unit: &String| {
            unit.parse::<QUnit>().is_ok() || unit.starts_with(['(', '[']) && QUnit::in_name(unit).is_some()
        };
        if let Some((_, units)) = beneath.filter(|(_, units)| units.names.iter().any(is_unit)) {
            for (name, unit) in header.names.iter_mut().zip(&units.names).filter(|(_, unit)| !unit.is_empty()) {
                *name = format!("{name} ({})", unit.trim_matches(['(', ')', '[', ']']));
            }
        }
        Some(header)
    }

    pub fn name(&self, column: Option<usize>) -> &str {
        column.and_then(|column| self.names.get(column)).map_or("", String::as_str)
    }

    pub fn columns(&self, width: usize) -> Result<Columns> {
        let line = self.line;
        let mut named = Columns(self.names.iter().map(|name| Role::of_name(name)).collect());
        // Beside a plain error or width, a relative one only repeats it.
        for role in [Role::Error, Role::Dq] {
            let columns = (0..self.names.len()).filter(|&column| named.0[column] == Some(role));
            let (derived, plain): (Vec<_>, Vec<_>) = columns.partition(|&at| Spread::of(&self.names[at]).is_derived());
            derived.into_iter().filter(|_| !plain.is_empty()).for_each(|column| named.0[column] = None);
        }
        // "σ(q)" is the error of I at q, unless another column is that already.
        let last_error = named.0.iter().rposition(|&role| role == Some(Role::Error));
        if let Some(last) = last_error.filter(|&last| Some(last) != named.find(Role::Error))
            && self.names[last].to_lowercase().ends_with("(q)")
        {
            named.0[last] = Some(Role::Dq);
        }
        if let Some(quantity) = foreign_quantity(self.name(Some(0))).filter(|_| named.find(Role::Q).is_none()) {
            return refuse(format!("line {line}: the first column is {quantity}, not q"));
        }
        let customary = Columns::customary(width);
        let is_customary = named.0.iter().zip(&customary.0).all(|(named, usual)| named.is_none() || named == usual);
        let problem = match named.repeated() {
            Some(role) => format!("several columns could be {}", role.name()),
            None if self.is_aligned && named.is_whole() => return self.untransformed(named),
            None if is_customary && self.names.len() >= width && width <= 4 => return self.untransformed(customary),
            None if self.is_aligned => "the names do not show which columns are q and I".into(),
            None => format!("there are {} names for {width} columns", self.names.len()),
        };
        let names = excerpt(&self.names.join(", "));
        refuse(format!("line {line} ({names}): {problem}; say what each holds with `columns`, such as q,I,-,dI"))
    }

    /// Refuses the columns of a Guinier, Kratky or Porod plot.
    fn untransformed(&self, columns: Columns) -> Result<Columns> {
        let is_transformed = |name: &&str| {
            let bare = without_unit_products(name).to_lowercase().replace(' ', "");
            let is_scaled = ["*q", "q*", "·q", "q·", "×q", "q×"].iter().any(|product| bare.contains(product))
                || bare.starts_with("i^");
            let name = simplified(name);
            is_scaled
                || words(&name).any(|(before, word, after)| {
                    word.starts_with("log")
                        || (before, word) == ("1/", "i")
                        || ["ln", "lni", "lg"].contains(&word)
                        || word.ends_with('q') && after.starts_with(['²', '⁴'])
                })
                || ["q2", "q4", "iq3"].iter().any(|power| name.contains(power))
        };
        match [Role::Q, Role::Intensity].map(|role| self.name(columns.find(role))).into_iter().find(is_transformed) {
            Some(name) => refuse(format!(
                "line {}: {:?} is not plain q or I; if it is, say so with `columns`",
                self.line,
                excerpt(name)
            )),
            None => Ok(columns),
        }
    }

    /// Tells of the columns that are left out, or that are used although their names do not say what they are.
    pub fn warnings(&self, columns: &Columns) -> Vec<String> {
        let names = self.names.iter().zip(&columns.0).filter(|(name, _)| self.is_aligned && !name.is_empty());
        let warning = |(name, role): (&String, &Option<Role>)| match role {
            None => Some(format!("the column {:?} is not used", excerpt(name))),
            Some(role) => Role::of_name(name)
                .is_none()
                .then(|| format!("the column {:?} is taken for {}", excerpt(name), role.name())),
        };
        names.filter_map(warning).collect()
    }
}

fn foreign_quantity(name: &str) -> Option<&'static str> {
    let name = simplified(name);
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    match () {
        () if has(&["theta", "θ", "tth", "2th", "angle"]) && !has(&["small angle", "small-angle"])
            || names_an_angle(&name) =>
        {
            Some("an angle")
        }
        () if has(&["lag time", "tau"]) => Some("a time"),
        () if has(&["spinecho", "spin echo"]) => Some("a spin-echo length (SESANS)"),
        () => None,
    }
}

/// Whether a line speaks of an angle as of a column, and not as of a setting with its value, or of the technique.
pub(super) fn names_an_angle(line: &str) -> bool {
    let text = simplified(line).replace('-', " ");
    let is_angle = |(before, word, after): (&str, &str, &str)| match word {
        "angle" | "angles" => {
            !["small", "wide", "low", "high", "multi"].iter().any(|kind| before.trim_end().ends_with(kind))
        }
        "deg" | "degree" | "degrees" => !matches!(words(after).next(), Some((_, "c" | "k" | "celsius" | "of", _))),
        "th" | "theta" | "θ" => before.trim_end().ends_with('2') || before.ends_with("two "),
        _ => ["tth", "twotheta", "mrad", "radians", "arcsec"].contains(&word),
    };
    // The digits of a name or a unit are no value.
    let rest = ["2 th", "2th", "2 θ", "2θ", "m 1", "1/"].iter().fold(text.clone(), |rest, part| rest.replace(part, ""));
    words(&text).any(is_angle) && !rest.contains(|mark: char| mark.is_ascii_digit())
}

/// The ways to cut a line into names.
fn names(line: &str, delimiter: char, places: &[usize]) -> Vec<Vec<String>> {
    let line = excerpt_of_names(line);
    let owned =
        |cells: &[&str]| cells.iter().filter(|cell| !cell.is_empty()).map(|&cell| cell.into()).collect::<Vec<_>>();
    let mut ways = Vec::new();
    for mark in [delimiter, '|', '\t', ';', ','].into_iter().filter(|&mark| line.contains(mark)) {
        let cells = if mark == '\t' {
            line.split(mark).map(|cell| cell.trim().trim_matches('"')).collect()
        } else {
            split(line, mark)
        };
        ways.push(owned(&cells));
        // A column may have no name, as pandas' index has not.
        if mark == delimiter
            && places.last().is_some_and(|&last| last < cells.len())
            && owned(&cells).len() != places.len()
        {
            ways.push(places.iter().map(|&place| cells[place].into()).collect());
        }
    }
    ways.push(owned(&line.split("  ").map(str::trim).collect::<Vec<_>>()));
    let mut joined: Vec<String> = Vec::new();
    for word in split(line, '\t').into_iter().filter(|word| !word.is_empty()) {
        let is_open =
            |name: &str| name.matches(['(', '[']).count() > name.matches([')', ']']).count() || name.ends_with('/');
        let is_unit = word.starts_with(['(', '[', '/'])
            || word == "in"
            || !word.starts_with(['q', 'Q', 'I', 'd']) && word.parse::<QUnit>().is_ok();
        match joined.last_mut() {
            Some(name) if is_open(name) || is_unit && Role::of_name(name).is_some() => *name = format!("{name} {word}"),
            _ => joined.push(word.into()),
        }
    }
    ways.push(joined);
    ways
}

/// The line without its comment mark, and without an introduction such as "Columns:".
fn excerpt_of_names(line: &str) -> &str {
    let line = &line[..line.floor_char_boundary(2000)];
    let line = line.trim_start_matches(['#', '%', '!', '/', ' ']);
    let introduced = ["columns are", "olumns:"].iter().find_map(|words| line.split_once(words));
    introduced.map_or(line, |(_, names)| names)
}
