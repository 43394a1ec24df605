//! Discovery and exclusion, by the profile likelihood ratios `q₀` and `q̃` of Cowan, Cranmer, Gross and Vitells.

use std::cell::RefCell;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::statistics::{crossing, normal_deviations, normal_tail};
use super::{Cost, FitResult, Toys, stored};
use crate::Result;
use crate::minimise::Conditional;
use crate::plot::{Axis, Curve, Figure, Series};

const FORMAT: &str = "ndgpu-upper-limit";
const VERSION: u32 = 1;

/// The expected bands, in standard deviations of an excess.
const BANDS: [f64; 5] = [-2.0, -1.0, 0.0, 1.0, 2.0];
/// Test statistics this close are equal, as those of equal counts are but for the minimiser's tolerance.
const TIE: f64 = 3e-4;
/// The points of a scan, from below the least of the limits to beyond the greatest.
const SCAN_POINTS: usize = 12;

/// How far the data speak against the null hypothesis.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Significance {
    /// The p-value, in standard deviations of a one-sided normal tail.
    pub z: f64,
    /// The probability of such an excess under the null hypothesis.
    pub p_value: f64,
    /// `q₀`: the rise of the cost to the null hypothesis, or 0 without an excess.
    pub statistic: f64,
    /// Whether no toy reached it, so that `z` is only a lower bound.
    pub is_bound: bool,
}

/// `CLs` at one value of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cls {
    /// The parameter's value.
    pub value: f64,
    /// For the data.
    pub observed: f64,
    /// For data without a signal that fluctuate by -2, -1, 0, 1 and 2 standard deviations.
    pub expected: [f64; 5],
}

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

/// A cost along one parameter, which is kept from falling below its null value.
struct Ratio {
    cost: Cost,
    index: usize,
    best: Conditional,
    /// The other minima so far, to start from.
    known: RefCell<Vec<Conditional>>,
}

impl Ratio {
    fn new(cost: &Cost, index: usize, start: &[f64]) -> Result<Self> {
        let best = cost.lowest(start, &[])?;
        Ok(Self { cost: cost.clone(), index, best, known: RefCell::default() })
    }

    fn held_at(&self, value: f64) -> Result<Conditional> {
        let distance = |point: &&Conditional| (point.values[self.index] - value).abs();
        let mut known = self.known.borrow_mut();
        let nearest = known.iter().chain([&self.best]).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let mut found = nearest.unwrap_or(&self.best).clone();
        if found.values[self.index] != value {
            found.values[self.index] = value;
            // Another yield may be zero, and unable to take over this one's events.
            let mut fresh = self.cost.inputs.start.clone();
            fresh[self.index] = value;
            let start = if self.cost.at(&found.values)?.is_ok() { &found.values } else { &fresh };
            found = self.cost.lowest(start, &[self.index])?;
            known.push(found.clone());
        }
        Ok(found)
    }

    /// `q₀` or `q̃`: the rise, if the best value lies on the given side.
    fn statistic(&self, value: f64, side: f64) -> Result<f64> {
        if side * (self.best.values[self.index] - value) <= 0.0 {
            return Ok(0.0);
        }
        Ok((self.held_at(value)?.cost - self.best.cost).max(0.0))
    }

    /// Like that, for data whose every fit must succeed.
    fn sure_statistic(&self, value: f64, side: f64) -> Result<f64> {
        let (statistic, name) = (self.statistic(value, side)?, &self.cost.parameters()[self.index]);
        if statistic > 0.0 {
            require!(
                self.best.converged && self.held_at(value)?.converged,
                "no minimum is found where {name} is {value}"
            );
        }
        Ok(statistic)
    }

    /// The statistics at some values, for each toy that is drawn where the parameter is `truth`.
    fn of_toys(&self, truth: f64, values: &[f64], side: f64, toys: Toys) -> Result<Vec<Vec<f64>>> {
        let (cost, index) = (self.cost.starting_at(&self.held_at(truth)?.values), self.index);
        let found = cost.for_toys(toys, |toy| {
            let ratio = Ratio::new(toy, index, &toy.inputs.start)?;
            values.iter().map(|&value| ratio.statistic(value, side)).collect::<Result<Vec<_>>>()
        })?;
        let (all, found): (_, Vec<_>) = (found.len(), found.into_iter().flatten().collect());
        let lost = all - found.len();
        require!(100 * lost <= all, "the likelihood is not defined for {lost} of {all} toys");
        Ok(found)
    }

    /// `CLs` at ascending values, by toys with a signal at each and one set of toys without.
    fn scan_by_toys(&self, null: f64, values: &[f64], toys: Toys) -> Result<Vec<Cls>> {
        let without = self.of_toys(null, values, -1.0, toys.numbered(0))?;
        let cls = |(place, &value): (usize, &f64)| {
            let with = self.of_toys(value, &[value], -1.0, toys.numbered(1 + place))?.concat();
            let mut without: Vec<f64> = without.iter().map(|statistics| statistics[place]).collect();
            without.sort_by(f64::total_cmp);
            let tail = |sample: &[f64], q: f64| {
                sample.iter().filter(|&&other| other >= q - TIE).count() as f64 / sample.len() as f64
            };
            let ratio = |q: f64| (tail(&with, q) / tail(&without, q)).min(1.0);
            let band = |excess: f64| ratio(without[(normal_tail(excess) * without.len() as f64) as usize]);
            let observed = self.sure_statistic(value, -1.0)?;
            require!(tail(&without, observed) > 0.0, "the data lie further below the background than any of the toys");
            Ok(Cls { value, observed: ratio(observed), expected: BANDS.map(band) })
        };
        values.iter().enumerate().map(cls).collect()
    }

    /// The same ratio for the data that are expected without a signal.
    fn asimov(&self, null: f64) -> Result<Self> {
        let cost = self.cost.starting_at(&self.held_at(null)?.values).asimov()?;
        Self::new(&cost, self.index, &cost.inputs.start)
    }
}

/// `CLs` by the asymptotic formulas, where the data lie `deficit` standard deviations below the background.
fn asymptotic(deficit: f64, sensitivity: f64) -> f64 {
    // Far out both tails underflow.
    let log_tail = |z: f64| if z < 30.0 { normal_tail(z).ln() } else { -z * z / 2.0 - (2.506_628_274_631 * z).ln() };
    (log_tail(deficit + sensitivity) - log_tail(deficit)).exp()
}

fn asymptotic_cls(data: &Ratio, asimov: &Ratio, value: f64) -> Result<Cls> {
    let (q, expected) = (data.sure_statistic(value, -1.0)?, asimov.sure_statistic(value, -1.0)?);
    let sensitivity = expected.sqrt();
    let deficit =
        if q <= expected || expected == 0.0 { q.sqrt() - sensitivity } else { (q - expected) / (2.0 * sensitivity) };
    Ok(Cls {
        value,
        observed: asymptotic(deficit, sensitivity),
        expected: BANDS.map(|excess| asymptotic(-excess, sensitivity)),
    })
}

/// Where a scan last falls through `alpha`, by straight lines in a measure that is nearly linear.
fn scanned_limit(null: f64, scan: &[Cls], alpha: f64, cls: impl Fn(&Cls) -> f64) -> Option<f64> {
    let points: Vec<_> = [(null, 1.0)].into_iter().chain(scan.iter().map(|point| (point.value, cls(point)))).collect();
    let [(low, above), (high, below)] = *points[points.iter().rposition(|point| point.1 > alpha)?..].first_chunk()?;
    let straight = |cls: f64| normal_deviations(cls.max(alpha / 100.0) / 2.0);
    Some(low + (high - low) * (straight(alpha) - straight(above)) / (straight(below) - straight(above)))
}

impl FitResult {
    /// Works on the ratio along a parameter.
    fn testing<T>(&self, name: &str, null: f64, work: impl FnOnce(&Ratio, &Self) -> Result<T>) -> Result<T> {
        let index = self.index(name)?;
        self.ensure_open(&self.cost()?.parameters()[index..=index], "a test")?;
        self.openly(|result| {
            let fit = result.best_for(&[index]);
            let (mut cost, mut start) = (fit.cost()?.clone(), fit.point());
            let (low, high) = cost.bounds[index];
            require!(
                low <= null && null < high,
                "the null value {null} is outside the bounds of `{name}`, {low} to {high}"
            );
            (cost.bounds[index].0, start[index]) = (null, start[index].max(null));
            work(&Ratio::new(&cost, index, &start)?, fit)
        })
    }

    /// How significantly a parameter, such as a signal's yield, lies above `null`. The other parameters are profiled.
    ///
    /// Without toys it takes the asymptotic formula. It is local: it doesn't allow for having looked elsewhere.
    pub fn significance(&self, name: &str, null: f64, toys: Option<Toys>) -> Result<Significance> {
        self.testing(name, null, |ratio, fit| {
            let statistic = ratio.sure_statistic(null, 1.0)? / fit.unit(ratio.index);
            let Some(toys) = toys else {
                return Ok(Significance {
                    z: statistic.sqrt(),
                    p_value: normal_tail(statistic.sqrt()),
                    statistic,
                    is_bound: false,
                });
            };
            let drawn = ratio.of_toys(null, &[null], 1.0, toys)?.concat();
            let reached = drawn.iter().filter(|&&other| other >= statistic - TIE).count();
            // The data count as one more toy, so that the p-value is never too small. Without an excess it is a half.
            let p_value = ((reached + 1) as f64 / (drawn.len() + 1) as f64).min(0.5);
            Ok(Significance { z: normal_deviations(p_value), p_value, statistic, is_bound: reached == 0 })
        })
    }

    /// `CLs` for one value of a parameter, against `null`.
    pub fn cls(&self, name: &str, value: f64, null: f64, toys: Option<Toys>) -> Result<Cls> {
        self.testing(name, null, |ratio, _| {
            let high = ratio.cost.bounds[ratio.index].1;
            require!(null <= value && value <= high, "`{name}` can be tested from {null} to {high}, not at {value}");
            match toys {
                Some(toys) => Ok(ratio.scan_by_toys(null, &[value], toys)?[0]),
                None => asymptotic_cls(ratio, &ratio.asimov(null)?, value),
            }
        })
    }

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
                crossing(guess, high - null, |distance| excess((null + distance).min(high)))?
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

/// To four digits.
fn rounded(number: f64) -> String {
    let number: f64 = format!("{number:.3e}").parse().unwrap_or(number);
    if number == 0.0 || (1e-4..1e7).contains(&number.abs()) { number.to_string() } else { format!("{number:e}") }
}

impl fmt::Display for UpperLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { name, level, observed, .. }, [a, b, median, c, d]) = (self, self.expected.map(rounded));
        write!(f, "{name} < {} at {}% confidence; ", rounded(*observed), rounded(100.0 * level))?;
        write!(f, "expected {median} (1σ: {b} to {c}; 2σ: {a} to {d})")
    }
}

impl fmt::Display for Significance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (z, p) = if self.is_bound { ("over ", "<") } else { ("", "=") };
        write!(f, "{z}{:.2} standard deviations (p {p} {})", self.z, rounded(self.p_value))
    }
}
