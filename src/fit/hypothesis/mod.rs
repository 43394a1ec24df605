//! Discovery and exclusion, by the profile likelihood ratios `q₀` and `q̃` of Cowan, Cranmer, Gross and Vitells.

mod limit;
mod ratio;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use limit::UpperLimit;
use ratio::{Ratio, asymptotic_cls};

use super::statistics::{normal_deviations, normal_tail};
use super::{FitResult, Toys};
use crate::Result;

/// The expected bands, in standard deviations of an excess.
const BANDS: [f64; 5] = [-2.0, -1.0, 0.0, 1.0, 2.0];
/// Test statistics this close are equal, as those of equal counts are but for the minimiser's tolerance.
const TIE: f64 = 3e-4;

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
}

/// To four digits.
fn rounded(number: f64) -> String {
    let number: f64 = format!("{number:.3e}").parse().unwrap_or(number);
    if number == 0.0 || (1e-4..1e7).contains(&number.abs()) { number.to_string() } else { format!("{number:e}") }
}

impl fmt::Display for Significance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (z, p) = if self.is_bound { ("over ", "<") } else { ("", "=") };
        write!(f, "{z}{:.2} standard deviations (p {p} {})", self.z, rounded(self.p_value))
    }
}
