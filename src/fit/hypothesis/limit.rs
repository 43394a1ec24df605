//! Upper limits: the search for them, their file and their figure.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::ratio::asymptotic_cls;
use super::{BANDS, Cls, rounded};
use crate::Result;
use crate::fit::statistics::{normal_deviations, normal_tail};
use crate::fit::{FitResult, Toys, stored};
use crate::minimise::Crossing;
use crate::plot::{Axis, Curve, Figure, Series};

const FORMAT: &str = "ndgpu-upper-limit";
const VERSION: u32 = 1;

/// The points of a scan, from below the least of the limits to beyond the greatest.
const SCAN_POINTS: usize = 12;

/// The values of a parameter at which `CLs` falls to one minus the confidence level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UpperLimit {
    /// The parameter's name.
    pub name: String,
    /// The confidence level.
    pub level: f64,
    /// For the data.
    pub observed: f64,
    /// For data without a signal that fluctuate by -2, -1, 0, 1 and 2 standard deviations.
    pub expected: [f64; 5],
    /// At ascending values around those.
    pub scan: Vec<Cls>,
}

/// Where a scan last falls through `alpha`, by straight lines in a measure that is nearly linear.
fn scanned_limit(null: f64, scan: &[Cls], alpha: f64, cls: impl Fn(&Cls) -> f64) -> Option<f64> {
    let points: Vec<_> = [(null, 1.0)].into_iter().chain(scan.iter().map(|point| (point.value, cls(point)))).collect();
    let [(low, above), (high, below)] = *points[points.iter().rposition(|point| point.1 > alpha)?..].first_chunk()?;
    let straight = |cls: f64| normal_deviations(cls.max(alpha / 100.0) / 2.0);
    Some(low + (high - low) * (straight(alpha) - straight(above)) / (straight(below) - straight(above)))
}

impl FitResult {
    /// The `CLs` upper limit on a parameter at a confidence level such as 0.95, with the limits that are expected if
    /// it is `null`. Toys are drawn at each point of the scan, at the other parameters' best values there.
    pub fn upper_limit(&self, name: &str, level: f64, null: f64, toys: Option<Toys>) -> Result<UpperLimit> {
        require!(0.5 < level && level < 1.0, "the confidence level must lie between 0.5 and 1, not {level}");
        self.testing(name, null, |ratio, fit| {
            let (asimov, alpha, high) = (ratio.asimov(null)?, 1.0 - level, ratio.cost.bounds[ratio.index].1);
            let beyond = || {
                failure!(Value, "an observed or expected limit on `{name}` lies beyond its upper bound, {high}; raise that, or fix or \
                     bound any shape that lets the signal pass for background")
            };
            let guess = [2.0 * fit.estimates[ratio.index].error, 1.0]
                .into_iter()
                .find(|guess| guess.is_normal())
                .unwrap_or(1.0);
            let solve = |excess: &dyn Fn(f64) -> Result<f64>| {
                Crossing::find("the profile", guess, high - null, |distance| excess((null + distance).min(high)))?
                    .distance()
                    .map(|d| null + d)
                    .ok_or_else(beyond)
            };
            let straight = |cls: f64| normal_deviations(cls.max(1e-300) / 2.0);
            let observed =
                solve(&|value| Ok(straight(asymptotic_cls(ratio, &asimov, value)?.observed) - straight(alpha)))?;
            let mut expected = BANDS;
            for band in &mut expected {
                let wanted = normal_deviations(alpha * normal_tail(-*band)) + *band;
                *band = solve(&|value| Ok(asimov.sure_statistic(value, -1.0)?.sqrt() - wanted))?;
            }
            let (least, most) = (observed.min(expected[0]) - null, observed.max(expected[4]) - null);
            let spaced = |reach: f64| -> Vec<f64> {
                let (first, last) = (0.7 * least, (reach * most).min(high - null));
                (0..SCAN_POINTS)
                    .map(|step| (null + first * (last / first).powf(step as f64 / (SCAN_POINTS - 1) as f64)).min(high))
                    .collect()
            };
            let Some(toys) = toys else {
                let scan = spaced(1.2)
                    .into_iter()
                    .map(|value| asymptotic_cls(ratio, &asimov, value))
                    .collect::<Result<_>>()?;
                return Ok(UpperLimit { name: name.into(), level, observed, expected, scan });
            };
            // With few events the asymptotic limits are too low.
            for reach in [1.4, 4.0] {
                let scan = ratio.scan_by_toys(null, &spaced(reach), toys)?;
                let bands: Option<Vec<f64>> =
                    (0..5).map(|band| scanned_limit(null, &scan, alpha, |cls| cls.expected[band])).collect();
                if let Some((observed, bands)) = scanned_limit(null, &scan, alpha, |cls| cls.observed).zip(bands) {
                    expected.copy_from_slice(&bands);
                    return Ok(UpperLimit { name: name.into(), level, observed, expected, scan });
                }
            }
            Err(beyond())
        })
    }
}

impl UpperLimit {
    /// JSON that [`from_json`](Self::from_json) reads back exactly, with a format version.
    pub fn to_json(&self) -> String {
        stored::to_json(FORMAT, VERSION, self)
    }

    /// Reads that.
    pub fn from_json(text: &str) -> Result<Self> {
        stored::from_json(text, FORMAT, VERSION, "a saved upper limit")
    }

    /// The scan: the observed `CLs`, the median that is expected, its bands, and the line that they cross.
    pub fn figure(&self) -> Figure {
        let x: Vec<f64> = self.scan.iter().map(|cls| cls.value).collect();
        let expected = |label: &str, bands: &[usize]| {
            let line = |&band: &usize| {
                self.scan.iter().map(move |cls| (cls.value, cls.expected[band])).chain([(f64::NAN, f64::NAN)])
            };
            let (x, y) = bands.iter().flat_map(line).unzip();
            Curve::new(label, x, y)
        };
        let cut =
            Curve::new(format!("{}% level", rounded(100.0 * self.level)), x.clone(), vec![1.0 - self.level; x.len()]);
        let series = Series {
            label: "observed".into(),
            y: self.scan.iter().map(|cls| cls.observed).collect(),
            x,
            fit: expected("expected", &[2]),
            components: vec![expected("± 1σ", &[1, 3]), expected("± 2σ", &[0, 4]), cut],
            ..Series::default()
        };
        let notes = vec![format!("{} < {}", self.name, rounded(self.observed))];
        Figure { x: Axis::linear(&self.name), y: Axis::linear("CLs"), series: vec![series], notes, ..Figure::default() }
    }
}

impl fmt::Display for UpperLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { name, level, observed, .. }, [a, b, median, c, d]) = (self, self.expected.map(rounded));
        write!(f, "{name} < {} at {}% confidence; ", rounded(*observed), rounded(100.0 * level))?;
        write!(f, "expected {median} (1σ: {b} to {c}; 2σ: {a} to {d})")
    }
}
