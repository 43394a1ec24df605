//! Measurements, and the readers of canSAS XML and column text.

mod cells;
mod columns;
mod lines;
mod points;
mod spread;
mod table;
mod text;
mod units;
mod xml;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;

pub use cells::DecimalMark;
pub use columns::Columns;
pub use units::QUnit;

use crate::text_file::{self, LOST};
use crate::{Error, ErrorKind, Result};

const MOST_BYTES: usize = 32 << 20;
const MOST_LINES: usize = 1_000_000;
const MOST_SETS: usize = 1000;
/// So many bytes tell a file's format.
const HEAD: usize = 1 << 14;

/// One curve. The columns have one length, and a file's come in order of q.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct DataSet {
    /// What the file calls it: canSAS's run, or else the file's own name.
    pub name: String,
    /// canSAS's title, or empty.
    pub title: String,
    /// In 1/Å. The `geometry` may give it another meaning.
    pub q: Vec<f64>,
    /// In 1/cm if the file gives an absolute unit, and else in its own.
    pub intensity: Vec<f64>,
    /// That unit, or empty if the file does not say.
    pub intensity_unit: String,
    /// One standard deviation of each intensity.
    pub error: Option<Vec<f64>>,
    /// One standard deviation of a pinhole instrument's resolution, in 1/Å.
    pub dq: Option<Vec<f64>>,
    /// A slit's length, in 1/Å.
    pub slit_length: Option<Vec<f64>>,
    /// A slit's width, in 1/Å.
    pub slit_width: Option<Vec<f64>>,
    /// What was measured.
    pub geometry: Geometry,
}

/// What the points of a [`DataSet`] are.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Geometry {
    /// A curve of I against q.
    #[default]
    Curve,
    /// Pixels, whose `q` is their |q| and whose `dq` is the resolution along q.
    Detector {
        /// In 1/Å.
        qx: Vec<f64>,
        /// In 1/Å.
        qy: Vec<f64>,
        /// The resolution across q, if it differs from `dq`.
        dq_perp: Option<Vec<f64>>,
    },
    /// SESANS, whose `q` is the spin-echo length in Å, and whose intensity is ln(P/P₀)/(tλ²) in 1/(Å² cm).
    SpinEcho {
        /// In Å, for each point.
        wavelength: Vec<f64>,
        /// The largest angle of scattering that is detected, in radians.
        acceptance: f64,
    },
}

impl DataSet {
    /// Turns an absolute unit of the intensity into the models' own, 1/cm.
    pub(super) fn convert_intensity(&mut self) {
        let Some(unit) = QUnit::of_intensity(&self.intensity_unit) else { return };
        let values = self.intensity.iter_mut().chain(self.error.iter_mut().flatten());
        values.for_each(|value| *value *= unit.per_centimetre());
        self.intensity_unit = "1/cm".into();
    }
}

/// The curves in a file, and an account of all else that it held.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DataFile {
    /// There is at least one, and none is empty.
    pub sets: Vec<DataSet>,
    /// Every line of text that is neither blank nor a point, and every `Idata` element that is not a point.
    pub skipped: Vec<SkippedLine>,
    notes: Vec<String>,
}

/// A line that gave no point.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SkippedLine {
    /// Counted from 1.
    pub line: usize,
    /// Its first 80 characters.
    pub text: String,
    /// Such as "a comment" or "q is 0".
    pub reason: String,
    /// Whether it could have been meant as data, as a title or a comment could not.
    pub is_row: bool,
}

/// What settles an ambiguous file. Each option wins over what the file says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// The unit of q and of its resolution. Unless the file names another, it is 1/Å.
    pub q_unit: Option<QUnit>,
    /// What each column of text holds.
    pub columns: Option<Columns>,
    /// Whether `1,234` is a little over one, or over a thousand.
    pub decimal: Option<DecimalMark>,
    /// Leave out rows that cannot be read, and report them, instead of refusing the file.
    pub skip_bad_rows: bool,
}

impl DataFile {
    /// Reads a file of at most 32 MiB, 1,000,000 lines and 1,000 curves. Its contents decide the format.
    pub fn load(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let mut bytes = Vec::new();
        let mut file = File::open(path)
            .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::new(ErrorKind::Io, cause.to_string()))
            .and_then(|_| Self::from_bytes(&bytes, options))
            .map_err(|error| Error::new(error.kind(), format!("cannot read {}: {error}", path.display())))?;
        for set in file.sets.iter_mut().filter(|set| set.name.is_empty()) {
            set.name = path.file_name().unwrap_or_default().to_string_lossy().into();
        }
        Ok(file)
    }

    /// Data sets that were read elsewhere.
    #[doc(hidden)]
    pub fn of(sets: Vec<DataSet>) -> Self {
        Self { sets, ..Self::default() }
    }

    /// The format of a file that only the Python package reads.
    #[doc(hidden)]
    pub fn other_format(path: impl AsRef<Path>) -> Option<&'static str> {
        // What is read from a pipe is gone.
        let file = File::open(Some(path).filter(|path| path.as_ref().is_file())?).ok()?;
        let mut head = Vec::new();
        file.take(HEAD as u64).read_to_end(&mut head).ok()?;
        other_format(&head)
    }

    /// Reads a file's contents.
    ///
    /// ```
    /// use ndgpu::sas::{DataFile, ReadOptions};
    ///
    /// let text = "Silica\nq (1/nm);I;dI\n0,5;12,5;0,2\n1,0;n/a;0,1\n2,0;3,25;0,1\n";
    /// let file = DataFile::from_bytes(text.as_bytes(), &ReadOptions::default())?;
    /// assert_eq!(file.sets[0].q, [0.05, 0.2]);
    /// assert_eq!(file.warnings(), ["line 4 is left out: I has no value"]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn from_bytes(bytes: &[u8], options: &ReadOptions) -> Result<Self> {
        let text = decode(bytes)?;
        if text.bytes().filter(|&byte| byte == b'\n').count() > MOST_LINES {
            return refuse(format!("it has more than {MOST_LINES} lines"));
        }
        let start = text.trim_start();
        // SasView heads its columns with "<X> <Y>", which is no XML.
        let is_xml =
            start.starts_with("<?") || start.starts_with("<!") || start.starts_with('<') && start.contains("</");
        let file = if is_xml { xml::read(&text, options) } else { text::read(&text, options) };
        let mut file = file.map_err(|error| match text.lines().position(|line| line.contains(LOST)) {
            Some(index) => Error::new(error.kind(), format!("{error} (line {} is not UTF-8)", index + 1)),
            None => error,
        })?;
        file.skipped.sort_by_key(|skipped| skipped.line);
        Ok(file)
    }

    /// What a user should be told: the rows that were left out, and columns and units that may be wrong.
    pub fn warnings(&self) -> Vec<String> {
        const MOST_NAMED: usize = 8;
        let rows: Vec<_> = self.skipped.iter().filter(|skipped| skipped.is_row).collect();
        let named = rows.iter().take(MOST_NAMED).map(|row| format!("line {} is left out: {}", row.line, row.reason));
        let rest = (rows.get(MOST_NAMED).zip(rows.last()))
            .map(|(_, last)| format!("{} rows are left out in all, the last on line {}", rows.len(), last.line));
        named.chain(rest).chain(self.notes.iter().cloned()).collect()
    }

    /// The curve with this name, or else this number from 1, or else with this text in its name or title.
    pub fn set(&self, which: &str) -> Result<&DataSet> {
        self.position(which).map(|place| &self.sets[place])
    }

    /// The places in `sets` of the curves to fit: those that are [named](Self::set), or else all of them. Several
    /// that are not named must be asked for as `joint`, since a file may hold different samples.
    pub fn choose(&self, which: &[String], joint: bool) -> Result<Vec<usize>> {
        if which.is_empty() && self.sets.len() > 1 && !joint {
            let advice = "choose with `dataset`, or fit them all with `joint`";
            return Err(Error::new(
                ErrorKind::Value,
                format!("the file has the data sets {}; {advice}", self.contents()),
            ));
        }
        let named = which.iter().map(|which| self.position(which)).collect::<Result<Vec<_>>>()?;
        Ok((0..self.sets.len()).filter(|place| named.is_empty() || named.contains(place)).collect())
    }

    fn position(&self, which: &str) -> Result<usize> {
        let part = which.to_lowercase();
        let matches = |attempt: u8, place: usize| {
            let DataSet { name, title, .. } = &self.sets[place];
            match (attempt, which.parse::<usize>()) {
                (0, _) => name == which,
                (_, Ok(number)) => number == place + 1,
                _ => format!("{name}\n{title}").to_lowercase().contains(&part),
            }
        };
        let attempts =
            [0, 1].map(|attempt| (0..self.sets.len()).filter(|&place| matches(attempt, place)).collect::<Vec<_>>());
        let problem = match attempts.iter().find(|found| found.len() == 1) {
            Some(found) => return Ok(found[0]),
            None if attempts.iter().all(Vec::is_empty) => "no data set matches",
            None => "several data sets match",
        };
        Err(Error::new(ErrorKind::Value, format!("{problem} {which:?}; the file has {}", self.contents())))
    }

    fn contents(&self) -> String {
        let describe =
            |(index, set): (usize, &DataSet)| format!("{}: {} ({} points)", index + 1, set.name, set.q.len());
        let more = (self.sets.len() > 12).then(|| format!("and {} more", self.sets.len() - 12));
        self.sets.iter().enumerate().take(12).map(describe).chain(more).collect::<Vec<_>>().join(", ")
    }

    fn skip(&mut self, line: usize, text: &str, reason: impl Into<String>, is_row: bool) {
        self.skipped.push(SkippedLine { line, text: excerpt(text), reason: reason.into(), is_row });
    }

    /// Refuses the file for a row that cannot be read, unless the user has said to go on.
    fn bad_row(&mut self, line: usize, text: &str, reason: String, options: &ReadOptions) -> Result<()> {
        if !options.skip_bad_rows {
            return refuse(format!("line {line}: {reason}; mend it, or leave such rows out with `skip_bad_rows`"));
        }
        self.skip(line, text, reason, true);
        Ok(())
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

fn other_format(bytes: &[u8]) -> Option<&'static str> {
    if bytes.starts_with(b"\x89HDF") {
        return Some("HDF5 (NXcanSAS)");
    }
    let text = text_file::decode(&bytes[..bytes.len().min(HEAD)]);
    let lines = || text.split(['\n', '\r']).map(str::trim);
    let starts = |start: &str| lines().any(|line| line.starts_with(start));
    // A curve may be headed "ASCII data" too, but its q is positive.
    let is_detector = starts("ASCII data") && (text.contains("Qx - Qy") || starts("-0.") || starts("-0,"));
    let is_pixels = starts("FORMATVERSION") && starts("SIZE_X");
    let formats =
        [(is_detector, "NIST's 2-D text"), (is_pixels, "DANSE's 2-D text"), (starts("SpinEchoLength"), "SESANS")];
    formats.into_iter().find(|format| format.0).map(|format| format.1)
}

/// The text, with every line ending in `\n`.
fn decode(bytes: &[u8]) -> Result<String> {
    const OTHERS: [(&[u8], &str); 3] = [
        (b"PK\x03\x04", "a workbook or a zip archive; save the table as CSV"),
        (b"\xd0\xcf\x11\xe0", "an Excel workbook; save the table as CSV"),
        (b"\x1f\x8b", "compressed with gzip; unpack it"),
    ];
    if let Some(format) = other_format(bytes) {
        return refuse(format!("it is {format}, which only the Python package and the command read"));
    }
    if let Some((_, what)) = OTHERS.iter().find(|(signature, _)| bytes.starts_with(signature)) {
        return refuse(format!("it is {what}"));
    }
    if bytes.len() > MOST_BYTES {
        return refuse(format!("it is larger than {} MiB", MOST_BYTES >> 20));
    }
    let text = text_file::decode(bytes);
    let text = text.trim_end_matches(['\0', '\x1a']);
    if text.contains('\0') {
        return refuse("it is binary, or UTF-16 without a byte-order mark; the formats are canSAS XML and column text");
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn excerpt(text: &str) -> String {
    text.trim().chars().take(80).map(|character| if character.is_control() { ' ' } else { character }).collect()
}

fn refuse<T>(cause: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Format, cause.into()))
}
