//! Reads the rows of one table of text.

use super::cells::{Cell, DecimalMark, MOST_COLUMNS};
use super::columns::{Columns, Header, Role};
use super::lines::Line;
use super::points::{Point, add_sets, flaw};
use super::spread::Spread;
use super::text::Context;
use super::units::{has_lost_sign, has_word, intensity_unit_in};
use super::{DataFile, DataSet, QUnit, excerpt, refuse};
use crate::Result;

/// So many rows at each end may be a header's or a footer's numbers, or be cut short, without a refusal.
pub(super) const LOOSE_ENDS: usize = 3;
/// In 1/Å. Small-angle instruments stop well short of it.
const LARGE_Q: f64 = 3.0;
const SAY_COLUMNS: &str = "say what each column holds with `columns`, such as q,I,-,dI";

pub(super) struct Table<'a> {
    pub rows: Vec<&'a Line<'a>>,
    /// Which cells of a row are the table's columns.
    pub places: Vec<usize>,
    pub header: Option<&'a Header>,
    /// Otherwise any header is that of an earlier table.
    pub has_own_header: bool,
    /// The unit of q that the text between it and the table before states.
    pub stated_above: Option<QUnit>,
    pub context: &'a Context<'a>,
}

/// The cells that most rows fill. Where tabs only line the columns up, they are those of the first such row.
pub(super) fn places(rows: &[&Line], delimiter: char) -> Vec<usize> {
    let is_filled = |row: &Line, place: usize| row.cells.get(place).is_some_and(|&(_, cell)| cell != Cell::Empty);
    if delimiter == '\t' && is_even(rows) {
        return (0..rows[0].cells.len()).filter(|&place| is_filled(rows[0], place)).collect();
    }
    let widest = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    (0..widest).filter(|&place| 2 * rows.iter().filter(|row| is_filled(row, place)).count() >= rows.len()).collect()
}

fn is_even(rows: &[&Line]) -> bool {
    rows.iter().all(|row| row.filled().count() == rows[0].filled().count())
}

impl Table<'_> {
    pub fn read(&self, name: String, file: &mut DataFile) -> Result<()> {
        let columns = self.columns(file)?;
        if let Some(name) = Role::ALL.map(|role| self.name(&columns, role)).into_iter().find(|name| has_lost_sign(name))
        {
            return refuse(format!("{:?} has lost a sign such as ² or °; save the file as UTF-8", excerpt(name)));
        }
        let is_packed = self.context.delimiter == '\t' && is_even(&self.rows);
        let rows: Vec<_> = self.rows.iter().map(|row| self.cells(row, is_packed, &columns)).collect();
        let decimal = self.decimal(&rows)?;
        let q_unit = self.q_unit(&columns, file)?;
        let [error, dq] = [Role::Error, Role::Dq].map(|role| Spread::of(self.name(&columns, role)));
        let (intensity_unit, [factor, error_factor]) = self.intensity_unit(&columns, file);
        let read = |cells: Cells| {
            let mut point = point(&cells, decimal)?;
            let [q, intensity, own_error, own_dq, ..] = &mut point;
            *own_error =
                error.deviation(*own_error, *intensity) * if error.fraction.is_some() { factor } else { error_factor };
            *intensity *= factor;
            *own_dq = dq.deviation(*own_dq, *q);
            for role in [Role::Q, Role::Dq, Role::SlitLength, Role::SlitWidth] {
                point[role as usize] = q_unit.unwrap_or(QUnit::PER_ANGSTROM).to_per_angstrom(point[role as usize]);
            }
            Ok(point)
        };
        let rows: Vec<Result<Point, String>> = rows.into_iter().map(|cells| cells.and_then(read)).collect();

        let (Some(first), Some(last)) = (rows.iter().position(Result::is_ok), rows.iter().rposition(Result::is_ok))
        else {
            let reason = rows.into_iter().find_map(Result::err).unwrap_or_default();
            return refuse(format!("line {}: {reason}; {SAY_COLUMNS}", self.rows[0].number));
        };
        let negative = rows.iter().flatten().filter(|point| point[Role::Q as usize] < 0.0).count();
        if 4 * negative > rows.len() {
            let line = self.rows[0].number;
            return refuse(format!(
                "line {line}: q is negative in {negative} of {} rows, so this is no 1-D curve",
                rows.len()
            ));
        }
        let (mut points, mut lines) = (Vec::new(), Vec::new());
        for (index, (row, line)) in rows.into_iter().zip(&self.rows).enumerate() {
            let is_loose =
                (index < first && first <= LOOSE_ENDS) || (index > last && self.rows.len() - last <= LOOSE_ENDS + 1);
            match row.map(|point| flaw(&point).map_or(Ok(point), Err)) {
                Ok(Ok(point)) => {
                    points.push(point);
                    lines.push(line.number);
                }
                Err(reason) if !is_loose => file.bad_row(line.number, line.text, reason, self.context.options)?,
                Ok(Err(reason)) | Err(reason) => file.skip(line.number, line.text, reason, true),
            }
        }
        self.check(&points, q_unit, file)?;
        let is_huge = |point: &&Point| point[Role::Error as usize] > point[Role::Intensity as usize].abs();
        if error.fraction == Some(1.0) && 2 * points.iter().filter(is_huge).count() > points.len() {
            let name = excerpt(self.name(&columns, Role::Error));
            return refuse(format!("{name:?} is mostly over 1; if it is a percentage, add (%) to its name"));
        }
        if let Some(place) = restart(&points) {
            file.note(format!("q starts again at line {}, but the rows are read as one curve", lines[place]));
        }
        add_sets(file, points, &DataSet { name, intensity_unit, ..DataSet::default() })
    }

    /// The unit of I, and the factors that turn I and dI into it.
    fn intensity_unit(&self, columns: &Columns, file: &mut DataFile) -> (String, [f64; 2]) {
        let [name, error_name] = [Role::Intensity, Role::Error].map(|role| self.name(columns, role));
        let absolute = |name: &str| QUnit::of_intensity(bracketed(name)).or_else(|| intensity_unit_in(name));
        let stated = self.context.intensity_unit.filter(|_| bracketed(name).is_empty());
        let Some(unit) = absolute(name).or(stated) else {
            if !QUnit::mentioned(name).is_empty() {
                file.note(format!("the unit of {:?} is not converted to 1/cm, so `scale` includes it", excerpt(name)));
            }
            return (excerpt(bracketed(name)), [1.0; 2]);
        };
        ("1/cm".into(), [unit, absolute(error_name).unwrap_or(unit)].map(QUnit::per_centimetre))
    }

    fn name(&self, columns: &Columns, role: Role) -> &str {
        // Names that do not line up with the columns still start with q's.
        let header = self.header.filter(|header| header.is_aligned || role == Role::Q);
        header.map_or("", |header| header.name(if header.is_aligned { columns.find(role) } else { Some(0) }))
    }

    fn columns(&self, file: &mut DataFile) -> Result<Columns> {
        let (width, line) = (self.places.len(), self.rows[0].number);
        if !(2..=MOST_COLUMNS).contains(&width) {
            return refuse(format!(
                "line {line}: a table has from 2 to {MOST_COLUMNS} columns, and a point to each row"
            ));
        }
        if let Some(columns) = &self.context.options.columns {
            return match columns.0.iter().rposition(Option::is_some).filter(|&last| last >= width) {
                Some(last) => {
                    refuse(format!("line {line}: `columns` asks for column {}, but there are {width}", last + 1))
                }
                None => Ok(columns.clone()),
            };
        }
        let names_q = self.header.is_some_and(|header| header.names.iter().any(|name| has_word(name, "q")));
        let is_q = names_q || self.context.options.q_unit.is_some() || matches!(self.context.q_unit, Ok(Some(_)));
        if let Some(Line { number, text, .. }) = self.context.angles.filter(|_| !is_q && !self.context.is_nist) {
            return refuse(format!(
                "line {number} ({}): the first column seems to be an angle, not q; convert it by q = 4π sin(θ)/λ, or \
                 if it is q, say so with `q_unit`",
                excerpt(text)
            ));
        }
        if self.context.is_nist && width == 6 {
            return if self.context.has_mean_q { "-,I,dI,dq,q" } else { "q,I,dI,dq" }.parse();
        }
        let columns = match self.header {
            Some(header) => header.columns(width)?,
            None if self.context.delimiter != '\t' && self.places[width - 1] - self.places[0] >= width => {
                return refuse(format!("line {line}: the table has an empty column and no names; {SAY_COLUMNS}"));
            }
            None if width <= 4 => Columns::customary(width),
            None => return refuse(format!("line {line}: the table has {width} columns and no names; {SAY_COLUMNS}")),
        };
        let counts_up =
            |pair: &[&Line]| pair[0].first_number().map(|number| number.round() + 1.0) == pair[1].first_number();
        if width > 2 && self.name(&columns, Role::Q).is_empty() && self.rows.windows(2).all(counts_up) {
            return refuse(format!("line {line}: the first column seems to count the rows; {SAY_COLUMNS}"));
        }
        let warnings = self.header.map_or(Vec::new(), |header| header.warnings(&columns));
        if !warnings.is_empty() {
            file.note(format!("{}; `columns` can say otherwise", warnings.join(", ")));
        }
        Ok(columns)
    }

    /// The cell for each role that has a column.
    fn cells<'a>(&self, row: &Line<'a>, is_packed: bool, columns: &Columns) -> Result<Cells<'a>, String> {
        let (width, filled) = (self.places.len(), row.filled().count());
        let cells: Vec<_> = match is_packed {
            true => row.cells.iter().copied().filter(|&(_, cell)| cell != Cell::Empty).collect(),
            false => {
                self.places.iter().map(|&place| row.cells.get(place).copied().unwrap_or(("", Cell::Empty))).collect()
            }
        };
        let is_stray = |(place, (_, cell)): (usize, &(&str, Cell))| cell.is_numeric() && !self.places.contains(&place);
        // Between blanks, there is no telling which value is the missing one.
        let is_short = filled < width && !row.text.contains(self.context.delimiter);
        if is_short || !is_packed && row.cells.iter().enumerate().any(is_stray) {
            return Err(format!("its {filled} values do not line up with the table's {width} columns"));
        }
        Ok(Role::ALL.map(|role| columns.find(role).map(|column| cells[column])))
    }

    /// The mark that the numbers show. Where they show none, no number depends on it, or it is the point.
    fn decimal(&self, rows: &[Result<Cells, String>]) -> Result<DecimalMark> {
        if let Some(mark) = self.context.options.decimal {
            return Ok(mark);
        }
        let find = |test: fn(&str, Cell) -> bool| {
            let mut rows = rows.iter().zip(&self.rows);
            rows.find_map(|(cells, row)| {
                let (text, _) = cells.iter().flatten().flatten().find(|(text, cell)| test(text, *cell))?;
                Some(format!("{} on line {}", excerpt(text), row.number))
            })
        };
        let point = find(|_, cell| matches!(cell, Cell::Number(Some(_), None)));
        let comma = find(|_, cell| matches!(cell, Cell::Number(None, Some(_))));
        let problem = match (point, comma) {
            (Some(point), Some(comma)) => format!("{point} has a decimal point, and {comma} a decimal comma"),
            (Some(_), None) => return Ok(DecimalMark::Point),
            (None, Some(_)) => return Ok(DecimalMark::Comma),
            (None, None) => match find(|text, cell| cell.is_numeric() && text.contains(',')) {
                Some(number) => format!("the comma in {number} could mark decimals or thousands"),
                None => return Ok(DecimalMark::Point),
            },
        };
        refuse(format!("{problem}; set `decimal` to point or comma"))
    }

    fn q_unit(&self, columns: &Columns, file: &mut DataFile) -> Result<Option<QUnit>> {
        let name = self.name(columns, Role::Q);
        let named = QUnit::in_name(name);
        let line = self.header.map_or(0, |header| header.line);
        let problem = match (self.context.options.q_unit, named) {
            (Some(unit), _) => return Ok(Some(unit)),
            (None, None) if name.contains(['(', '[', '/']) => format!("{:?} has no known unit of q", excerpt(name)),
            (None, None) => return self.context.q_unit.clone(),
            (None, Some(_)) if name.replace("-1", "").replace("1/", "").contains(['0', '×']) => {
                format!("{:?} has a factor in its unit", excerpt(name))
            }
            (None, Some(unit)) if QUnit::in_name(self.name(columns, Role::Dq)).is_some_and(|other| other != unit) => {
                "q and dq have different units".into()
            }
            (None, Some(unit)) if self.stated_above.is_some_and(|other| other != unit) => {
                let conflict = format!(
                    "{:?} and the text above line {} differ in the unit of q",
                    excerpt(name),
                    self.rows[0].number
                );
                if self.has_own_header {
                    file.note(format!("{conflict}; the name counts, unless `q_unit` says otherwise"));
                    return Ok(named);
                }
                conflict
            }
            (None, named) => return Ok(named),
        };
        refuse(format!("line {line}: {problem}; give the unit of both q and dq with `q_unit`"))
    }

    /// Whether the values are of a size with what their columns were taken for.
    fn check(&self, points: &[Point], q_unit: Option<QUnit>, file: &mut DataFile) -> Result<()> {
        let line = self.rows[0].number;
        let Some(largest) = points.iter().map(|point| point[Role::Q as usize]).reduce(f64::max) else {
            let reason = file.skipped.last().map_or("", |row| &row.reason);
            return refuse(format!("line {line}: no row of the table is usable ({reason}); {SAY_COLUMNS}"));
        };
        let too_wide = points.iter().filter(|point| point[Role::Dq as usize] > point[Role::Q as usize]).count();
        let repeats_q = points.iter().all(|point| point[Role::Error as usize] == point[Role::Q as usize]);
        let problem = if repeats_q { "dI repeats q" } else { "dq is mostly larger than q" };
        if (repeats_q || 2 * too_wide > points.len()) && self.context.options.columns.is_none() {
            return refuse(format!("line {line}: the column that would be {problem}; {SAY_COLUMNS}"));
        }
        if q_unit.is_none() && largest > LARGE_Q {
            file.note(format!("q reaches {largest} and is taken to be in 1/Å; if it is in 1/nm, say so with `q_unit`"));
        }
        Ok(())
    }
}

/// The unit in the last brackets of a name, which may have brackets of its own. The q of `I(q)` is none.
fn bracketed(name: &str) -> &str {
    let (name, mut depth) = (name.trim_end(), 0);
    let opens = |&(_, mark): &(usize, char)| {
        depth += i32::from(")]".contains(mark)) - i32::from("([".contains(mark));
        depth == 0
    };
    let start = name.char_indices().rev().find(opens).filter(|(_, mark)| "([".contains(*mark));
    let unit = start.map_or("", |(start, _)| name[start + 1..name.len() - 1].trim());
    if ["q", "Q", "s"].contains(&unit) { "" } else { unit }
}

/// Where q first goes back to near its start. The ranges of one sample's detector distances overlap by less.
fn restart(points: &[Point]) -> Option<usize> {
    let q = |place: usize| points[place][Role::Q as usize];
    (4..points.len()).find(|&place| {
        let trend = q(place - 1) - q(0);
        trend * (q(place) - q(place - 1)) < 0.0 && trend * (q(place) - q(place / 4)) <= 0.0
    })
}

type Cells<'a> = [Option<(&'a str, Cell)>; 6];

fn point(cells: &Cells, decimal: DecimalMark) -> Result<Point, String> {
    let mut point = [0.0; 6];
    for (role, cell) in Role::ALL.into_iter().zip(cells) {
        let Some((text, cell)) = cell else { continue };
        point[role as usize] = match (*cell, decimal) {
            (Cell::Empty | Cell::Missing, _) => f64::NAN,
            (Cell::Number(Some(value), _), DecimalMark::Point) | (Cell::Number(_, Some(value)), DecimalMark::Comma) => {
                value
            }
            _ => return Err(format!("{} is {:?}, which is not a number", role.name(), excerpt(text))),
        };
    }
    Ok(point)
}
