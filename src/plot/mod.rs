//! Draws data with fitted curves, above a panel of residuals. It needs the `plot` feature.
//!
//! ```
//! use ndgpu::plot::{Axis, Curve, Figure, Series};
//!
//! let x = vec![1.0, 2.0, 4.0];
//! let decay = Series {
//!     label: "counts".into(),
//!     x: x.clone(),
//!     y: vec![98.0, 53.0, 24.0],
//!     y_error: vec![9.9, 7.3, 4.9],
//!     residuals: vec![-0.2, 0.4, -0.2],
//!     fit: Curve::new("fit", x, vec![100.0, 50.0, 25.0]),
//!     ..Series::default()
//! };
//! let figure = Figure { x: Axis::linear("t (s)"), y: Axis::log("N"), series: vec![decay], ..Figure::default() };
//! assert!(figure.to_svg()?.contains("t (s)"));
//! # Ok::<(), ndgpu::Error>(())
//! ```

mod axis;
mod font;
mod layout;
mod legend;
mod marks;
mod render;

use std::path::Path;

use crate::error::{Result, ensure, error};
use crate::write_whole;

/// A figure 7 inches wide. All its text is plain, never markup, and is shortened if it does not fit.
///
/// A point that cannot be placed, because it is not finite or not positive on a log axis, is counted in the legend.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figure {
    /// Stands above the figure.
    pub title: String,
    /// The horizontal axis, which both panels share.
    pub x: Axis,
    /// The vertical axis of the upper panel.
    pub y: Axis,
    /// Names the vertical axis of the lower panel, which is left out if no series has residuals.
    pub residual_label: String,
    /// Each has a colour of its own.
    pub series: Vec<Series>,
    /// Lines of text that end the legend, such as a χ².
    pub notes: Vec<String>,
}

/// An axis, whose range follows the data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Axis {
    /// The quantity and its unit.
    pub label: String,
    /// Whether it is logarithmic. With no positive value to show, it is linear all the same.
    pub is_log: bool,
}

/// Measured points, and what was fitted to them. Anything with an empty label stays out of the legend.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    /// Names the points.
    pub label: String,
    /// The points' positions, in any order.
    pub x: Vec<f64>,
    /// The points' values.
    pub y: Vec<f64>,
    /// Half the length of each point's error bar, or empty for none.
    pub y_error: Vec<f64>,
    /// The length of each bar above its point, where that differs. `y_error` is then the length below.
    pub y_error_above: Vec<f64>,
    /// Each point's residual or pull, or empty for none.
    pub residuals: Vec<f64>,
    /// A solid line. It may be empty.
    pub fit: Curve,
    /// Dashed lines.
    pub components: Vec<Curve>,
}

/// A line through points in the order given, which breaks where one cannot be placed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curve {
    /// Names the line.
    pub label: String,
    /// The points' positions.
    pub x: Vec<f64>,
    /// The points' values.
    pub y: Vec<f64>,
}

/// The kinds of file that a figure is saved as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
#[non_exhaustive]
pub enum Format {
    /// Pixels, at 300 to the inch.
    Png,
    /// Vectors, with the text as text.
    Svg,
}

impl Axis {
    /// A linear axis.
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), is_log: false }
    }

    /// A logarithmic axis.
    pub fn log(label: impl Into<String>) -> Self {
        Self { label: label.into(), is_log: true }
    }
}

impl Series {
    /// Each point that has a bar, with the bar's ends.
    fn bars(&self) -> impl Iterator<Item = (f64, f64, [f64; 2])> {
        let above = if self.y_error_above.is_empty() { &self.y_error } else { &self.y_error_above };
        let points = self.x.iter().zip(&self.y).zip(self.y_error.iter().zip(above));
        points.map(|((&x, &y), (below, above))| (x, y, [y - below.abs(), y + above.abs()]))
    }
}

impl Curve {
    /// A line through the points `(x[i], y[i])`.
    pub fn new(label: impl Into<String>, x: Vec<f64>, y: Vec<f64>) -> Self {
        Self { label: label.into(), x, y }
    }
}

impl Format {
    /// The format that a file's extension asks for. Call it early, so that a long fit is not lost to a wrong name.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("png") => Ok(Self::Png),
            Some("svg") => Ok(Self::Svg),
            _ => Err(error!(Value, "cannot draw {}: a figure's name must end in .png or .svg", path.display())),
        }
    }
}

impl Figure {
    /// Writes a .png or .svg file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = match Format::of(path)? {
            Format::Png => self.to_png(),
            Format::Svg => self.to_svg().map(String::into_bytes),
        };
        write_whole(path, bytes.map_err(|error| error.during(&format!("cannot draw {}", path.display())))?)
    }

    /// The contents of an SVG file.
    pub fn to_svg(&self) -> Result<String> {
        self.check()?;
        Ok(render::svg(&layout::draw(self)))
    }

    /// The contents of a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        self.check()?;
        render::png(&layout::draw(self))
    }

    fn check(&self) -> Result<()> {
        for Series { label, x, y, y_error, y_error_above, residuals, fit, components } in &self.series {
            let optional = [("errors", y_error), ("errors above", y_error_above), ("residuals", residuals)];
            for (name, values) in optional.into_iter().filter(|(_, values)| !values.is_empty()).chain([("y", y)]) {
                let (points, count) = (x.len(), values.len());
                ensure!(count == points, Shape, "the series {label:?} has {points} x and {count} {name}");
            }
            for Curve { label, x, y } in components.iter().chain([fit]) {
                ensure!(x.len() == y.len(), Shape, "the curve {label:?} has {} x and {} y", x.len(), y.len());
            }
        }
        Ok(())
    }
}
