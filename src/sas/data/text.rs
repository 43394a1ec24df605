//! Column text: finds the tables among a file's lines, and the unit of q.

use std::ops::Range;

use super::columns::{Header, names_an_angle};
use super::lines::{Kind, Line, classify};
use super::table::{LOOSE_ENDS, Table, places};
use super::units::{QUnit, has_word, intensity_unit_in};
use super::{DataFile, MOST_SETS, ReadOptions, excerpt, refuse};
use crate::Result;

/// Fewer rows than this, apart from a longer table, are taken for part of its header or footer.
const SHORTEST_TABLE: usize = 4;
const LONGEST_LINE: usize = 65_536;

/// What the lines outside the tables say.
pub(super) struct Context<'a> {
    pub delimiter: char,
    pub options: &'a ReadOptions,
    /// An error counts only if the columns' names and the options leave the unit open.
    pub q_unit: Result<Option<QUnit>>,
    /// The absolute unit of the intensity, unless a column's name gives its own.
    pub intensity_unit: Option<QUnit>,
    /// A line that speaks of angles. It counts only if nothing names q.
    pub angles: Option<&'a Line<'a>>,
    /// NIST's six columns: q, I, dI, dq, the mean q and the beam stop's shadow.
    pub is_nist: bool,
    /// Whether those are headed so, and are not from the USANS instrument, whose fifth column is something else.
    pub has_mean_q: bool,
}

pub(super) fn read(text: &str, options: &ReadOptions) -> Result<DataFile> {
    if let Some(index) = text.split('\n').position(|line| line.len() > LONGEST_LINE) {
        return refuse(format!("line {} is longer than {LONGEST_LINE} bytes", index + 1));
    }
    let text: String = text.chars().map(narrow).collect();
    let (mut lines, delimiter) = classify(&text);
    let is_pdh = mark_pdh_header(&mut lines);
    let prose = || lines.iter().filter(|line| line.kind != Kind::Row);
    let is_2d =
        |line: &&Line| has_word(line.text, "qx") && has_word(line.text, "qy") || line.text.starts_with("SIZE_X:");
    if let Some(line) = prose().find(is_2d).filter(|_| options.columns.is_none()) {
        return refuse(format!("line {} speaks of 2-D data, and only 1-D curves are read", line.number));
    }
    let says = |words: &str| prose().any(|line| line.text.contains(words));
    let context = Context {
        delimiter,
        options,
        q_unit: match stated_unit(prose()) {
            Ok(None) if is_pdh => {
                refuse("it is a PDH file that names no unit of q; give one with `q_unit`, probably 1/nm")
            }
            stated => stated,
        },
        intensity_unit: prose()
            .filter(|line| !has_word(line.text, "error"))
            .find_map(|line| intensity_unit_in(line.text)),
        angles: prose().find(|line| names_an_angle(line.text)),
        is_nist: says("MON CNT") || says("The 6 columns") || says("EMP LEVEL"),
        has_mean_q: says("The 6 columns") && !says(".bt5"),
    };

    let spans = tables(&lines, delimiter)?;
    let mut file = DataFile::default();
    let (mut done, mut header) = (0, None);
    for span in &spans {
        let mut rows = rows(&lines[span.clone()]);
        let places = places(&rows, delimiter);
        for stray in remove_strays(&mut rows) {
            file.skip(
                stray.number,
                stray.text,
                "its numbers do not carry on the table's q, as a line of counts does not",
                true,
            );
        }
        let above = &lines[done..span.start];
        let inherited = header.filter(|header: &Header| header.names.len() == places.len());
        header = Header::find(above, delimiter, &places).or(inherited);
        account_for(above, "above the table", places.len(), lines[..done].last(), &mut file);
        for line in lines[span.clone()].iter().filter(|line| line.kind != Kind::Row) {
            let is_text = line.kind == Kind::Text;
            file.skip(line.number, line.text, if is_text { "it is text among the rows" } else { "a comment" }, is_text);
        }
        if Some(span) == spans.last() {
            account_for(&lines[span.end..], "below the table", places.len(), rows.last().copied(), &mut file);
        }
        let name = if spans.len() > 1 { format!("line {}", rows[0].number) } else { String::new() };
        let is_header = |line: &Line| header.as_ref().is_some_and(|header| header.line == line.number);
        let about_q = above.iter().filter(|line| !is_header(line) && has_word(line.text, "q"));
        let (stated_above, has_own_header) = (stated_unit(about_q).ok().flatten(), above.iter().any(is_header));
        Table { rows, places, header: header.as_ref(), has_own_header, stated_above, context: &context }
            .read(name, &mut file)?;
        done = span.end;
    }
    Ok(file)
}

/// East Asian keyboards type ASCII's characters in full-width forms.
fn narrow(character: char) -> char {
    match character {
        '！'..='～' => char::from((u32::from(character) - u32::from('！')) as u8 + b'!'),
        _ => character,
    }
}

fn rows<'a, 'b>(lines: &'a [Line<'b>]) -> Vec<&'a Line<'b>> {
    lines.iter().filter(|line| line.kind == Kind::Row).collect()
}

/// Takes out the lines at a table's ends that have its number of cells, but hold counts or settings.
fn remove_strays<'a, 'b>(rows: &mut Vec<&'a Line<'b>>) -> Vec<&'a Line<'b>> {
    /// No instrument's next q is this many times its last.
    const LEAP: f64 = 3.0;
    let q = |row: &Line| row.first_number().unwrap_or(f64::NAN);
    let is_whole = |row: &Line| row.filled().all(|cell| cell.roughly().is_some_and(|number| number.fract() == 0.0));
    let mut strays = Vec::new();
    for is_first in [true, false] {
        // From this end inwards.
        let inwards = |rows: &[&'a Line<'b>], depth: usize| rows[if is_first { depth } else { rows.len() - 1 - depth }];
        for depth in (0..LOOSE_ENDS).rev() {
            if rows.len() < depth + 1 + SHORTEST_TABLE {
                continue;
            }
            let [own, next, third] = [0, 1, SHORTEST_TABLE].map(|more| q(inwards(rows, depth + more)));
            let is_out_of_line = (next - own) * (third - next) < 0.0 || own > LEAP * next;
            let inner = (depth + 1..rows.len()).map(|depth| inwards(rows, depth));
            let is_count = is_whole(inwards(rows, depth)) && own > 0.0 && is_out_of_line;
            let tops_all = is_first && next < third && inner.clone().all(|row| own > q(row));
            let is_orderly =
                inner.clone().zip(inner.skip(1)).take(LOOSE_ENDS).all(|(a, b)| (q(b) - q(a)) * (third - next) >= 0.0);
            if (is_count || tops_all) && is_orderly && next.fract() != 0.0 {
                strays.extend(rows.drain(if is_first { 0..depth + 1 } else { rows.len() - 1 - depth..rows.len() }));
                break;
            }
        }
    }
    strays
}

fn account_for(lines: &[Line], place: &str, width: usize, last_row: Option<&Line>, file: &mut DataFile) {
    let follows = |q: f64| last_row.and_then(Line::first_number).is_some_and(|last| (0.1..10.0).contains(&(q / last)));
    for line in lines {
        let count = line.filled().count();
        let is_row = line.first_number().is_some_and(|q| count == width && q > 0.0 || count > 1 && follows(q));
        let has_other_digits = line.kind == Kind::Text
            && line.text.chars().filter(|mark| mark.is_numeric() && !mark.is_ascii()).count() >= width
            && !line.text.contains(|mark: char| mark.is_alphabetic() && !"eE".contains(mark));
        let reason = match line.kind {
            Kind::Comment => "a comment".into(),
            _ if has_other_digits => "its digits are not 0 to 9".into(),
            _ if is_row => format!("it stands apart, {place}"),
            _ => format!("text {place}"),
        };
        file.skip(line.number, line.text, reason, is_row || has_other_digits);
    }
}

/// Anton Paar's PDH has a title, keywords, and three lines of numbers that run straight into the table.
fn mark_pdh_header(lines: &mut [Line]) -> bool {
    let has_cells =
        |number, count| lines.iter().take(5).any(|line| line.number == number && line.filled().count() == count);
    let is_pdh = has_cells(3, 8) && has_cells(4, 5) && has_cells(5, 5);
    for line in lines.iter_mut().take_while(|line| is_pdh && line.number <= 5) {
        (line.kind, line.cells) = (Kind::Text, Vec::new());
    }
    is_pdh
}

/// The unit of q that titles and comments state.
fn stated_unit<'a>(prose: impl Iterator<Item = &'a Line<'a>>) -> Result<Option<QUnit>> {
    let (mut stated, mut stray): (Option<(usize, QUnit)>, _) = (None, None);
    for line in prose {
        let mut units = QUnit::mentioned(line.text);
        let bare = QUnit::bare_in(line.text).filter(|_| units.is_empty());
        units.extend(bare);
        let is_usual = |unit: &QUnit| [QUnit::PER_ANGSTROM, QUnit::PER_NANOMETRE].contains(unit);
        units.retain(|unit| is_usual(unit) || unit.is_only_for_q() && has_word(line.text, "q"));
        let is_about_q =
            || ["q", "s", "unit", "units", "vector", "angular"].iter().any(|word| has_word(line.text, word));
        for unit in units {
            if !is_about_q() {
                stray = stray.or((unit == QUnit::PER_NANOMETRE).then_some(line));
            } else if let (first, other) = *stated.get_or_insert((line.number, unit))
                && other != unit
            {
                let place = if first == line.number {
                    format!("line {first} has")
                } else {
                    format!("lines {first} and {} have", line.number)
                };
                return refuse(format!("{place} q in two units; say which the table is in with `q_unit`"));
            }
        }
    }
    match (stated, stray) {
        (None, Some(Line { number, text, .. })) => {
            refuse(format!("line {number} ({}) may mean that q is in 1/nm; give its unit with `q_unit`", excerpt(text)))
        }
        _ => Ok(stated.map(|(_, unit)| unit)),
    }
}

/// The lines of each table, from its first row to its last.
fn tables(lines: &[Line], delimiter: char) -> Result<Vec<Range<usize>>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut is_broken = true;
    for (index, line) in lines.iter().enumerate() {
        match (line.kind, runs.last_mut()) {
            (Kind::Row, Some(run)) if !is_broken && !starts_again(&lines[run.clone()], &lines[index..]) => {
                run.end = index + 1
            }
            (Kind::Row, _) => runs.push(index..index + 1),
            _ => {}
        }
        is_broken = line.kind == Kind::Text || is_broken && line.kind == Kind::Comment;
    }
    if runs.len() > 5 * MOST_SETS {
        return refuse(format!("text breaks its rows into more than {} pieces", 5 * MOST_SETS));
    }
    let length = |run: &Range<usize>| rows(&lines[run.clone()]).iter().filter(|row| row.filled().count() > 1).count();
    let longest = runs.iter().map(length).max().unwrap_or(0);
    if longest < 2 {
        return refuse(match lines {
            [] => "it is empty",
            _ => "it has no table: that takes two or more lines with a number for q and one for I",
        });
    }

    let mut tables: Vec<Range<usize>> = Vec::new();
    for run in runs {
        match tables.last_mut() {
            Some(table) if carries_on(lines, table, &run, delimiter) => table.end = run.end,
            _ if length(&run) >= SHORTEST_TABLE.min(longest) => tables.push(run),
            _ => {}
        }
    }
    Ok(tables)
}

/// Whether q rises, and after a blank line or a comment rises again from lower down.
fn starts_again(before: &[Line], after: &[Line]) -> bool {
    let rises = |rows: &[Line]| {
        let follows =
            |pair: &[Line]| pair[1].number == pair[0].number + 1 && pair[0].first_number() < pair[1].first_number();
        rows.len() == SHORTEST_TABLE && rows.iter().all(|row| row.kind == Kind::Row) && rows.windows(2).all(follows)
    };
    let (last, next) = (&before[before.len() - 1], &after[0]);
    next.number > last.number + 1
        && next.first_number() < last.first_number()
        && rises(&before[before.len().saturating_sub(SHORTEST_TABLE)..])
        && rises(&after[..SHORTEST_TABLE.min(after.len())])
}

/// Whether a run of rows continues a table after some text, such as a page's header.
fn carries_on(lines: &[Line], table: &Range<usize>, run: &Range<usize>, delimiter: char) -> bool {
    const NEAR: usize = 50;
    let (first, last, next) = (&lines[table.start], &lines[table.end - 1], &lines[run.start]);
    let rises = first.first_number() < last.first_number();
    if run.start - table.end > NEAR
        || next.cells.len() != last.cells.len() && next.filled().count() != last.filled().count()
        || rises != (last.first_number() < next.first_number())
    {
        return false;
    }
    let places = places(&[next], delimiter);
    let names = |above: &[Line]| Header::find(above, delimiter, &places).map(|header| header.names);
    let between = &lines[table.end..run.start];
    match names(between) {
        // A lone line of numbers beneath a footer's text is more of the footer.
        None => {
            (run.len() > 1 || between.len() == 1) && between.iter().all(|line| QUnit::mentioned(line.text).is_empty())
        }
        again => again == names(&lines[..table.start]),
    }
}
