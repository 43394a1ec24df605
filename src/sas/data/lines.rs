//! Tells rows of numbers from the other lines of a text file.

use super::cells::{Cell, is_spreadsheet_error, split};

/// In order of preference. The tab stands for blanks of any kind.
const DELIMITERS: [char; 4] = [';', '|', '\t', ','];
/// About this many lines, from all over the file, choose the delimiter.
const SAMPLE: usize = 499;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Comment,
    Text,
    Row,
}

/// A line that is not blank.
pub(super) struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    pub kind: Kind,
    /// Only a row has any.
    pub cells: Vec<(&'a str, Cell)>,
}

impl Line<'_> {
    pub fn filled(&self) -> impl Iterator<Item = Cell> {
        self.cells.iter().map(|&(_, cell)| cell).filter(|&cell| cell != Cell::Empty)
    }

    pub fn first_number(&self) -> Option<f64> {
        self.filled().find_map(Cell::roughly)
    }
}

/// The lines that are not blank, and their delimiter.
pub(super) fn classify(text: &str) -> (Vec<Line<'_>>, char) {
    let is_blank =
        |line: &str| line.chars().all(|mark| mark.is_whitespace() || DELIMITERS.contains(&mark) || mark == '"');
    let lines: Vec<_> = (1..).zip(text.split('\n')).filter(|(_, line)| !is_blank(line)).collect();
    let sample = || lines.iter().step_by(lines.len() / SAMPLE + 1).map(|(_, line)| without_comment(line));
    let score = |&delimiter: &char| sample().map(|line| likeness(&cells(line, delimiter))).sum::<usize>();
    let delimiter = DELIMITERS.into_iter().rev().max_by_key(score).expect("there are delimiters");

    let line = |&(number, text): &(usize, _)| {
        let content = without_comment(text);
        let found = cells(content, delimiter);
        let is_row_of_another_dialect = || DELIMITERS.iter().any(|&other| likeness(&cells(content, other)) == 3);
        let kind = match content.trim_start_matches(|mark: char| mark.is_whitespace() || mark == '"') {
            rest if rest
                .chars()
                .all(|mark| mark.is_whitespace() || "-=+\"".contains(mark) || DELIMITERS.contains(&mark)) =>
            {
                Kind::Comment
            }
            _ if likeness(&found) > 0 || is_row_of_another_dialect() => Kind::Row,
            _ => Kind::Text,
        };
        Line { number, text, kind, cells: if kind == Kind::Row { found } else { Vec::new() } }
    };
    (lines.iter().map(line).collect(), delimiter)
}

fn cells(line: &str, delimiter: char) -> Vec<(&str, Cell)> {
    split(line, delimiter).into_iter().map(|text| (text, Cell::of(text))).collect()
}

/// 3 for nothing but numbers, 2 for mostly numbers, 1 for what may be a damaged row, and 0 for text.
fn likeness(cells: &[(&str, Cell)]) -> usize {
    let count = |test: fn(Cell) -> bool| cells.iter().filter(|(_, cell)| test(*cell)).count();
    let (filled, numeric) = (count(|cell| cell != Cell::Empty), count(Cell::is_numeric));
    let first = cells.iter().find(|(_, cell)| *cell != Cell::Empty).and_then(|(_, cell)| cell.roughly());
    match numeric {
        _ if count(|cell| cell.roughly().is_some()) == 0 && count(|cell| cell == Cell::Text) > 0 => 0,
        2.. if numeric == filled => 3,
        2.. if 2 * numeric > filled => 2,
        _ => usize::from(first.is_some_and(|value| value.fract() != 0.0)),
    }
}

fn without_comment(line: &str) -> &str {
    let is_comment =
        |rest: &str| (rest.starts_with(['#', '%', '!']) || rest.starts_with("//")) && !is_spreadsheet_error(rest);
    let mut follows_gap = true;
    for (at, character) in line.char_indices() {
        if follows_gap && is_comment(&line[at..]) {
            return &line[..at];
        }
        follows_gap = character.is_whitespace() || DELIMITERS.contains(&character) || (at == 0 && character == '"');
    }
    line
}
