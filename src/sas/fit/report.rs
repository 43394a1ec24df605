//! A fit's result as a table, JSON, CSV and a figure.

use std::fmt::{self, Write};
use std::path::Path;

use serde_json::{Map, json};

use super::labels::split;
use super::{FitResult, FittedCurve, FittedParameter};
use crate::error::error;
use crate::plot::{Axis, Curve, Figure, Series};
use crate::sas::{DataSet, Distribution, Geometry, Value, Values};
use crate::{Result, write_whole};

const JSON_VERSION: u32 = 1;

/// The kinds of file that a fit is saved as.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FitFile {
    /// `.json`: all of the result.
    Json,
    /// `.csv`: the data, the fitted curve and the residuals.
    Csv,
    /// `.png` or `.svg`: a figure of those.
    Figure,
}

impl FitFile {
    /// The kind that a file's extension asks for. Call it early, so that a long fit is not lost to a wrong name.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("json") => Ok(Self::Json),
            Some("csv") => Ok(Self::Csv),
            Some("png" | "svg") => Ok(Self::Figure),
            _ => Err(error!(Value, "cannot write {}: a fit is saved as .json, .csv, .png or .svg", path.display())),
        }
    }
}

/// How a parameter is dispersed.
enum Spread {
    Given(Vec<f64>, Vec<f64>),
    /// It has no count or reach if each call chooses that.
    Formula {
        kind: &'static str,
        count: Option<u32>,
        sigmas: Option<f64>,
    },
}

impl Spread {
    fn of(values: &Values, name: &str) -> Option<Self> {
        let distribution = values.distribution(name).ok()?;
        if distribution == Distribution::Array {
            return values.weighted(name).ok().map(|(points, weights)| Self::Given(points, weights));
        }
        let setting = |suffix: &str| values.get(&format!("{name}_pd{suffix}")).ok().filter(|value| !value.is_nan());
        let (kind, count) = (distribution.name(), setting("_n").map(|count| count as u32));
        (setting("")? > 0.0).then(|| Self::Formula { kind, count, sigmas: setting("_nsigma") })
    }
}

fn is_spin_echo(data: &DataSet) -> bool {
    matches!(data.geometry, Geometry::SpinEcho { .. })
}

fn is_detector(data: &DataSet) -> bool {
    matches!(data.geometry, Geometry::Detector { .. })
}

impl FitResult {
    /// Writes `.json`, the curves as `.csv`, or a figure as `.png` or `.svg`, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        match FitFile::of(&path)? {
            FitFile::Json => write_whole(path, self.to_json()),
            FitFile::Csv => write_whole(path, self.to_csv()),
            FitFile::Figure => self.figure().save(path),
        }
    }

    /// The whole result. A missing error, covariance or bound is `null`.
    pub fn to_json(&self) -> String {
        let parameter = |parameter: &FittedParameter| {
            let FittedParameter { name, value, error, asymmetric_error, prior, units, bounds, state, formula, .. } =
                parameter;
            let mut fields =
                json!({ "value": value, "error": error, "units": units, "bounds": bounds, "state": state });
            asymmetric_error.iter().for_each(|error| fields["asymmetric_error"] = json!(error));
            prior.iter().for_each(|prior| fields["prior"] = json!({ "mean": prior.mean, "sigma": prior.sigma }));
            formula.iter().for_each(|formula| fields["formula"] = json!(formula));
            (name.clone(), fields)
        };
        let curve = |FittedCurve { data, smearing, fit, residuals, chi2, weight, model, .. }: &FittedCurve| {
            let DataSet { name, q, intensity, intensity_unit, error, geometry, .. } = data;
            let mut fields = json!({
                "name": name, "model": model, "weight": weight, "smearing": smearing, "chi2": chi2,
                "intensity_unit": intensity_unit, "intensity": intensity, "error": error, "fit": fit,
                "residuals": residuals,
            });
            fields[if is_spin_echo(data) { "spin_echo_length" } else { "q" }] = json!(q);
            if let Geometry::Detector { qx, qy, .. } = geometry {
                (fields["qx"], fields["qy"]) = (json!(qx), json!(qy));
            }
            fields
        };
        let dispersity = |(name, settings): (&str, _)| {
            let fields = match settings {
                Spread::Given(values, weights) => json!({ "type": "array", "values": values, "weights": weights }),
                Spread::Formula { kind, count, sigmas } => json!({ "type": kind, "n": count, "nsigma": sigmas }),
            };
            (name.to_owned(), fields)
        };
        let document = json!({
            "version": JSON_VERSION,
            "model": self.model,
            "precision": self.precision.to_string(),
            "status": self.status.name(),
            "chi2": self.chi2,
            "degrees_of_freedom": self.degrees_of_freedom,
            "iterations": self.iterations,
            "parameters": self.parameters.iter().map(parameter).collect::<Map<_, _>>(),
            "dispersity": self.dispersity().into_iter().map(dispersity).collect::<Map<_, _>>(),
            "varied": self.varied().map(|parameter| &parameter.name).collect::<Vec<_>>(),
            "covariance": self.covariance,
            "warnings": self.warnings,
            "curves": self.curves.iter().map(curve).collect::<Vec<_>>(),
        });
        format!("{document:#}\n")
    }

    /// Each parameter by its name, and the settings of the distributions: what a kernel's call or another fit takes.
    pub fn named_values(&self) -> Vec<(String, Value)> {
        let mut named: Vec<_> = self.parameters.iter().map(|each| (each.name.clone(), each.value.into())).collect();
        for (name, settings) in self.dispersity() {
            match settings {
                Spread::Given(values, weights) => {
                    named.retain(|(other, _)| other != name);
                    named.push((name.into(), Value::Weighted(values, weights)));
                }
                Spread::Formula { kind, count, sigmas } => {
                    named.push((format!("{name}_pd_type"), kind.into()));
                    named.extend(count.map(|count| (format!("{name}_pd_n"), f64::from(count).into())));
                    named.extend(sigmas.map(|sigmas| (format!("{name}_pd_nsigma"), sigmas.into())));
                }
            }
        }
        named
    }

    /// Of each parameter that is dispersed.
    fn dispersity(&self) -> Vec<(&str, Spread)> {
        let mut found: Vec<(&str, Spread)> = Vec::new();
        for values in self.curves.iter().map(|curve| &curve.values) {
            for name in values.parameters().iter().map(|parameter| parameter.name.as_str()) {
                if found.iter().all(|(other, _)| *other != name) {
                    found.extend(Spread::of(values, name).map(|spread| (name, spread)));
                }
            }
        }
        found
    }

    /// A row for each point: `q,I,dI,fit,residual,set`, with the curves numbered from 1. With 2-D data, `qx,qy` follow.
    pub fn to_csv(&self) -> String {
        let is_2d = self.curves.iter().any(|curve| is_detector(&curve.data));
        let spin_echoes = self.curves.iter().filter(|curve| is_spin_echo(&curve.data)).count();
        let x = match spin_echoes {
            0 => "q (1/A)",
            count if count == self.curves.len() => "spin-echo length (A)",
            _ => "q (1/A) or spin-echo length (A)",
        };
        let mut text = format!("{x},I,dI,fit,residual,set{}\n", if is_2d { ",qx,qy" } else { "" });
        for (number, FittedCurve { data, fit, residuals, .. }) in (1..).zip(&self.curves) {
            for (row, (q, intensity)) in data.q.iter().zip(&data.intensity).enumerate() {
                let error = data.error.as_ref().map_or(String::new(), |error| format!("{:?}", error[row]));
                let pixel = match &data.geometry {
                    Geometry::Detector { qx, qy, .. } => format!(",{:?},{:?}", qx[row], qy[row]),
                    _ => if is_2d { ",," } else { "" }.into(),
                };
                writeln!(text, "{q:?},{intensity:?},{error},{:?},{:?},{number}{pixel}", fit[row], residuals[row])
                    .expect("a string takes any text");
            }
        }
        text
    }

    /// χ², any doubt, and the fitted values, for a plot.
    #[doc(hidden)]
    pub fn notes(&self) -> Vec<String> {
        let doubt = (!self.status.is_minimum()).then(|| self.status.name().replace('_', " "));
        let mut varied: Vec<_> = self.varied().collect();
        // A legend may have no room for the last ones.
        varied.sort_by_key(|parameter| matches!(split(&parameter.name).0, "scale" | "background"));
        let values = varied.into_iter().map(row).map(|[name, value, error, _]| format!("{name} = {value} {error}"));
        let chi2 = format!("χ²/dof = {} / {}", rounded(self.chi2, 4), self.degrees_of_freedom);
        [chi2].into_iter().chain(doubt).chain(values).collect()
    }

    /// The data and the fit on log axes, above the residuals. Change what you like before you save it.
    ///
    /// Pixels are drawn against |q|, with no line. SESANS has linear axes, and is left out if there is other data.
    pub fn figure(&self) -> Figure {
        let series = |FittedCurve { data, fit, residuals, .. }: &FittedCurve| Series {
            label: data.name.clone(),
            x: data.q.clone(),
            y: data.intensity.clone(),
            y_error: data.error.clone().unwrap_or_default(),
            residuals: residuals.clone(),
            fit: if is_detector(data) { Curve::default() } else { Curve::new("fit", data.q.clone(), fit.clone()) },
            ..Series::default()
        };
        let first = &self.curves[0].data;
        let intensity = match first.intensity_unit.as_str() {
            unit if unit.is_empty() || self.curves.iter().any(|curve| curve.data.intensity_unit != unit) => {
                "I(q)".into()
            }
            "1/cm" => "I(q) (cm⁻¹)".into(),
            unit => format!("I(q) ({unit})"),
        };
        let is_sesans = self.curves.iter().all(|curve| is_spin_echo(&curve.data));
        let (x, y) = match is_sesans {
            true => (Axis::linear("spin-echo length (Å)"), Axis::linear("ln(P/P₀)/(tλ²) (Å⁻² cm⁻¹)")),
            false => (Axis::log("q (Å⁻¹)"), Axis::log(intensity)),
        };
        Figure {
            title: self.model.clone(),
            x,
            y,
            residual_label: if first.error.is_some() { "(I − fit) / dI" } else { "I − fit" }.into(),
            series: self.curves.iter().filter(|curve| is_spin_echo(&curve.data) == is_sesans).map(series).collect(),
            notes: self.notes(),
        }
    }
}

impl fmt::Display for FitResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = |text: &str| text.replace(char::is_control, " ");
        writeln!(f, "model: {} ({})", plain(&self.model), self.precision)?;
        for FittedCurve { data, smearing, chi2, weight, .. } in &self.curves {
            let [low, high] = [data.q.first(), data.q.last()].map(|q| rounded(q.copied().unwrap_or(f64::NAN), 3));
            let smearing = if *smearing == "none" { "no" } else { smearing };
            let (x, unit) = if is_spin_echo(data) { ("spin-echo length", "Å") } else { ("q", "1/Å") };
            let (name, count, kind) =
                (plain(&data.name), data.q.len(), if is_detector(data) { "pixels" } else { "points" });
            write!(f, "data:  {name}, {count} {kind}, {x} {low} to {high} {unit}, {smearing} smearing")?;
            if *weight != 1.0 {
                write!(f, ", weight {weight}")?;
            }
            if self.curves.len() > 1 { writeln!(f, ", χ² {}", rounded(*chi2, 5)) } else { writeln!(f) }?;
        }
        let rows: Vec<[String; 4]> = self.parameters.iter().map(row).collect();
        let [names, values, errors] =
            [0, 1, 2].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        writeln!(f)?;
        for [name, value, error, units] in &rows {
            writeln!(f, "{}", plain(&format!("{name:names$}  {value:>values$} {error:errors$}  {units}")).trim_end())?;
        }
        let (chi2, freedom) = (self.chi2, self.degrees_of_freedom);
        writeln!(
            f,
            "\nχ² = {} for {freedom} degrees of freedom ({} each)",
            rounded(chi2, 4),
            rounded(chi2 / freedom as f64, 3)
        )?;
        write!(f, "status: {}, after {} iterations", self.status.name().replace('_', " "), self.iterations)
    }
}

/// The error has two digits, and the value ends at the same place.
pub(super) fn row(parameter: &FittedParameter) -> [String; 4] {
    let FittedParameter { name, value, error, asymmetric_error, units, bounds, state, formula, .. } = parameter;
    let (value, mut error) = match *error {
        Some(error) if error.is_normal() => {
            let digits = (decade(*value) - decade(error) + 2).clamp(1, 15);
            (rounded(*value, digits), format!("± {}", rounded(error, 2)))
        }
        _ if bounds.is_none() && formula.is_none() => {
            (format!("{value:?}").trim_end_matches(".0").into(), state.to_string())
        }
        _ => (rounded(*value, 6), if *state == "fitted" { String::new() } else { state.replace('_', " ") }),
    };
    if let Some(found) = asymmetric_error {
        error += &format!(" (-{} +{})", rounded(found.lower.abs(), 2), rounded(found.upper, 2));
    }
    let units = formula.as_ref().map_or(units.clone(), |formula| format!("{units}  = {formula}").trim_start().into());
    [name.clone(), value, error, units]
}

fn decade(value: f64) -> i32 {
    if value.is_normal() { value.abs().log10().floor() as i32 } else { 0 }
}

pub(super) fn rounded(value: f64, digits: i32) -> String {
    match decade(value) {
        _ if value == 0.0 => "0".into(),
        decade @ -6..=6 => format!("{value:.*}", (digits - 1 - decade).max(0) as usize),
        _ => format!("{value:.*e}", digits as usize - 1),
    }
}
