//! The test statistics, and their distributions by the asymptotic formulas and by toys.

use std::cell::RefCell;

use super::{BANDS, Cls, TIE};
use crate::Result;
use crate::fit::statistics::normal_tail;
use crate::fit::{Cost, Toys};
use crate::minimise::Conditional;

/// A cost along one parameter, which is kept from falling below its null value.
pub struct Ratio {
    pub cost: Cost,
    pub index: usize,
    best: Conditional,
    /// The other minima so far, to start from.
    known: RefCell<Vec<Conditional>>,
}

impl Ratio {
    pub fn new(cost: &Cost, index: usize, start: &[f64]) -> Result<Self> {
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
    pub fn sure_statistic(&self, value: f64, side: f64) -> Result<f64> {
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
    pub fn of_toys(&self, truth: f64, values: &[f64], side: f64, toys: Toys) -> Result<Vec<Vec<f64>>> {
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
    pub fn scan_by_toys(&self, null: f64, values: &[f64], toys: Toys) -> Result<Vec<Cls>> {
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
    pub fn asimov(&self, null: f64) -> Result<Self> {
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

pub fn asymptotic_cls(data: &Ratio, asimov: &Ratio, value: f64) -> Result<Cls> {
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
