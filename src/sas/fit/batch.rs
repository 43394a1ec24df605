//! Many fits of one model, as one table.

use std::fmt;
use std::path::Path;

use super::report::{rounded, row};
use super::{FitFile, FitOptions, FitResult, FittedParameter};
use crate::error::ensure;
use crate::plot::{Axis, Figure, Series};
use crate::sas::spelling::unknown;
use crate::{Result, write_whole};

/// The fits of a series of files. It prints as a table with a line for each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// What the rows' `x` is, such as a temperature.
    pub x_label: String,
    /// In the order of the series.
    pub rows: Vec<BatchRow>,
}

/// One fit of a [`Batch`].
#[derive(Clone, Debug, PartialEq)]
pub struct BatchRow {
    /// The file or the curve.
    pub name: String,
    /// Where a plot puts it.
    pub x: f64,
    /// The fit, or why there is none.
    pub result: Result<FitResult, String>,
}

impl FitOptions {
    /// For the next fit of a chain, which only goes downhill from where this one ended.
    pub fn after(mut self, result: &FitResult) -> Self {
        // One that the data doesn't determine may have run far off.
        for FittedParameter { name, value, .. } in result.varied().filter(|each| each.state != "undetermined") {
            self.start.retain(|(other, _)| other != name);
            self.start.push((name.clone(), (*value).into()));
        }
        Self { search: false, ..self }
    }
}

impl Batch {
    fn results(&self) -> impl DoubleEndedIterator<Item = &FitResult> {
        self.rows.iter().filter_map(|row| row.result.as_ref().ok())
    }

    /// The latest fit that reached a minimum, which a chain goes on from.
    pub fn last_minimum(&self) -> Option<&FitResult> {
        self.results().rfind(|result| result.status.is_minimum())
    }

    /// The parameters that varied in some fit, or that follow from those.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for parameter in self.results().flat_map(|result| &result.parameters) {
            if (parameter.bounds.is_some() || parameter.formula.is_some()) && !names.contains(&&*parameter.name) {
                names.push(&parameter.name);
            }
        }
        names
    }

    /// A line for each fit: its name, x, status, χ², degrees of freedom, each value and error, and any message.
    pub fn to_csv(&self) -> String {
        // A spreadsheet would run a cell that starts like a formula.
        let cell = |text: &str| {
            let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
            format!("\"{guard}{}\"", text.replace('"', "\"\""))
        };
        let number = |number: Option<f64>| number.map_or(String::new(), |number| format!("{number:?}"));
        let names = self.names();
        let columns: String = names.iter().map(|name| format!(",{name},{name}_error")).collect();
        let mut text = format!("name,{},status,chi2,degrees_of_freedom{columns},message\n", cell(&self.x_label));
        for BatchRow { name, x, result } in &self.rows {
            let mut cells = vec![cell(name), number(Some(*x))];
            cells.extend(match result {
                Ok(fit) => [fit.status.name().into(), number(Some(fit.chi2)), fit.degrees_of_freedom.to_string()],
                Err(_) => ["failed", "", ""].map(String::from),
            });
            for found in names.iter().map(|name| result.as_ref().ok()?.parameter(name)) {
                cells.extend([found.map(|each| each.value), found.and_then(|each| each.error)].map(number));
            }
            cells.push(cell(&result.as_ref().map_or_else(String::clone, |fit| fit.warnings.join("; "))));
            text += &(cells.join(",") + "\n");
        }
        text
    }

    /// One parameter against x, with its errors. Only the fits that reached a minimum are shown.
    pub fn figure(&self, name: &str) -> Result<Figure> {
        let names = self.names();
        ensure!(!names.is_empty(), Value, "no fit of the batch has a parameter to plot");
        if !names.contains(&name) {
            return Err(unknown("varied parameter", name, names));
        }
        let (mut series, mut units) = (Series::default(), "");
        for BatchRow { x, result, .. } in &self.rows {
            let result = result.as_ref().ok().filter(|result| result.status.is_minimum());
            if let Some(found) = result.and_then(|result| result.parameter(name)) {
                series.x.push(*x);
                series.y.push(found.value);
                series.y_error.push(found.error.unwrap_or(0.0));
                units = &found.units;
            }
        }
        let missing = self.rows.len() - series.x.len();
        Ok(Figure {
            title: self.results().next().map_or(String::new(), |result| result.model.clone()),
            x: Axis::linear(&self.x_label),
            y: Axis::linear(if units.is_empty() { name.into() } else { format!("{name} ({units})") }),
            series: vec![series],
            notes: (missing > 0).then(|| format!("{missing} without a minimum")).into_iter().collect(),
            ..Figure::default()
        })
    }

    /// Writes the table as `.csv`. For `.png` or `.svg` it writes a plot of each parameter, so that `series.png` gives
    /// `series-radius.png` and so on.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        Self::ensure_savable(path)?;
        if FitFile::of(path)? == FitFile::Csv {
            return write_whole(path, self.to_csv());
        }
        self.names().into_iter().try_for_each(|name| {
            let mut file = path.file_stem().unwrap_or_default().to_owned();
            file.push(format!("-{}.", name.replace('[', "-").replace(']', "")));
            file.push(path.extension().unwrap_or_default());
            self.figure(name)?.save(path.with_file_name(file))
        })
    }

    /// Call it early, so that a long batch is not lost to a wrong name.
    #[doc(hidden)]
    pub fn ensure_savable(path: &Path) -> Result<()> {
        let is_known = FitFile::of(path).is_ok_and(|kind| kind != FitFile::Json);
        ensure!(is_known, Value, "cannot write {}: a batch is saved as .csv, .png or .svg", path.display());
        Ok(())
    }
}

impl fmt::Display for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.names();
        let head = ["name"].iter().chain(&names).chain(&["χ²/dof", "status"]).map(|name| name.to_string());
        let mut lines = vec![head.collect::<Vec<_>>()];
        for BatchRow { name, result, .. } in &self.rows {
            let value = |name: &&str| {
                let cells = result.as_ref().ok().and_then(|result| result.parameter(name)).map(row);
                cells.map_or(String::new(), |[_, value, error, _]| format!("{value} {error}"))
            };
            let end = match result {
                Ok(fit) => [rounded(fit.chi2 / fit.degrees_of_freedom as f64, 3), fit.status.name().replace('_', " ")],
                Err(cause) => [String::new(), format!("failed: {cause}")],
            };
            lines.push([name.clone()].into_iter().chain(names.iter().map(value)).chain(end).collect());
        }
        let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..lines[0].len() - 1).map(width).chain([0]).collect();
        let line = |cells: &Vec<String>| {
            let padded: Vec<_> = cells.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
            padded.join("  ").replace(char::is_control, " ")
        };
        f.write_str(&lines.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}
