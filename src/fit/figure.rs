//! A fit drawn over its data, with pulls.

use std::path::Path;

use super::{FitResult, Projection};
use crate::Result;
use crate::plot::{self, Figure, Series};

/// More parameters than this would hide the data.
const MOST_PARAMETERS: usize = 8;

impl FitResult {
    /// Draws the data, the fit and the parts of a sum above the pulls, into a .png or .svg file.
    pub fn plot(&self, path: impl AsRef<Path>, projection: &Projection) -> Result<()> {
        plot::Format::of(&path)?;
        self.figure(projection)?.save(path)
    }

    /// The figure that [`plot`](Self::plot) saves, to change or to draw by other means. [`project`](Self::project)
    /// has its numbers.
    pub fn figure(&self, projection: &Projection) -> Result<Figure> {
        let (found, term) = (self.project(projection)?, self.term(projection.category)?);
        let scaled = |values: &[f64]| {
            values.iter().zip(&found.bins).map(|(y, (low, high))| y * found.width / (high - low)).collect()
        };
        let series = Series {
            label: "data".into(),
            x: found.bins.iter().map(|(low, high)| (low + high) / 2.0).collect(),
            y: scaled(&found.contents),
            y_error: scaled(&found.errors_below),
            y_error_above: scaled(&found.errors_above),
            residuals: found.pulls.clone(),
            fit: found.curve.clone(),
            components: found.components.clone(),
        };

        let chi2: f64 = found.pulls.iter().map(|pull| pull * pull).sum();
        let (mut notes, outside) =
            (vec![format!("χ² = {chi2:.1} in {} bins", found.bins.len())], term.selection.count.outside);
        notes.extend((outside > 0.0).then(|| format!("{outside} events outside the range")));
        notes.extend((!self.status.is_valid()).then(|| "the fit is not valid".into()));
        let own = term.node.parameters();
        let usual =
            self.estimates.iter().map(|estimate| &estimate.name).filter(|name| own.iter().any(|p| p.name() == *name));
        let usual: Vec<_> = usual.cloned().collect();
        for name in
            projection.parameters.as_deref().unwrap_or(if usual.len() <= MOST_PARAMETERS { &usual } else { &[] })
        {
            let estimate = self.estimate(name)?;
            notes.push(if self.blind.contains_key(name) {
                format!("{name} is blind")
            } else {
                format!("{name} = {estimate}")
            });
        }

        let label = projection.x_label.as_ref().unwrap_or(&found.observable);
        let width: f64 = format!("{:.2e}", found.width).parse().unwrap_or(found.width);
        let (x, y) = match &projection.unit {
            Some(unit) => (format!("{label} ({unit})"), format!("events / ({width} {unit})")),
            None => (label.clone(), format!("events / {width}")),
        };
        let y = plot::Axis { label: projection.y_label.clone().unwrap_or(y), is_log: projection.is_log };
        let (title, residual_label) = (projection.title.clone(), "pull".into());
        Ok(Figure { title, x: plot::Axis::linear(x), y, residual_label, series: vec![series], notes })
    }
}
