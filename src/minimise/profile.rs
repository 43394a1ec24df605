//! The cost along one variable, minimised over the others: scans, and intervals as MINOS finds them.

use serde::{Deserialize, Serialize};

use super::{Crossing, Matrix, Variable};
use crate::Result;
use crate::error::{ensure, error};

/// A crossing that misses 1 by so many standard deviations, far beyond its tolerance, is a jump.
const JUMP: f64 = 0.02;
/// A point that is this many times more standard deviations out than its inner neighbour suggests may be a false
/// minimum. Few true profiles steepen so fast, so few descents are repeated.
const SUSPECT_STEEPNESS: f64 = 1.5;

/// The cost at given values of one parameter, minimised over the others.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// The parameter's values.
    pub values: Vec<f64>,
    /// How far the cost lies above the fit's minimum at each. It is scaled as the fit's errors are, so 1 is always one
    /// standard deviation. It is infinite where the cost is not defined.
    pub rises: Vec<f64>,
    /// Whether each minimisation converged.
    pub converged: Vec<bool>,
}

/// An interval of one standard deviation, from the profile of the cost.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AsymmetricError {
    /// From the value to the lower end, and so not positive.
    pub lower: f64,
    /// From the value to the upper end.
    pub upper: f64,
    /// Whether the lower end is a bound, or where the cost stops being defined, and the cost has risen by less.
    pub lower_at_limit: bool,
    /// The same for the upper end.
    pub upper_at_limit: bool,
}

/// The minimum that a profile starts from.
pub struct Best<'a> {
    pub values: Vec<f64>,
    pub cost: f64,
    /// It may hold NaN.
    pub covariance: &'a Matrix,
    /// The rise of the cost that is one standard deviation.
    pub unit: f64,
}

impl Best<'_> {
    /// A variable's error, or a guess where it has none.
    pub(super) fn scale(&self, index: usize) -> f64 {
        let guesses = [self.covariance[index][index].sqrt(), 0.01 * self.values[index].abs()];
        guesses.into_iter().find(|scale| scale.is_normal()).unwrap_or(0.01)
    }
}

/// A minimum over the variables that are not held.
#[derive(Clone)]
pub struct Conditional {
    pub values: Vec<f64>,
    pub cost: f64,
    pub converged: bool,
}

/// Descends from a point, with the profile's variable held. It gives `None` if the cost is not defined there.
type Descend<'a> = Box<dyn Fn(&[f64]) -> Result<Option<Conditional>> + 'a>;

/// Each kind of objective makes one, with its own descent.
pub struct Profiler<'a> {
    pub(super) variables: &'a [Variable],
    pub(super) index: usize,
    pub(super) best: Best<'a>,
    /// A fall below the best cost by less than so many units is no better minimum.
    pub(super) noise: f64,
    pub(super) descend: Descend<'a>,
    /// The other minima found so far.
    pub(super) known: Vec<Conditional>,
}

impl Profiler<'_> {
    /// Scans over values within the bounds.
    pub fn scan(mut self, values: &[f64]) -> Result<Profile> {
        let variable @ Variable { name, lower, upper, .. } = &self.variables[self.index];
        for &value in values {
            ensure!(variable.allows(value), Value, "{value} is outside the bounds of `{name}`, {lower} to {upper}");
        }
        // Outward from the minimum, so that each starts from a neighbour.
        let distance = |&number: &usize| (values[number] - self.best.values[self.index]).abs();
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let mut profile =
            Profile { values: values.to_vec(), rises: values.to_vec(), converged: vec![false; values.len()] };
        for number in order {
            (profile.rises[number], profile.converged[number]) = self.rise_at(values[number])?;
        }
        Ok(profile)
    }

    /// Finds where the rise is 1 on each side.
    pub fn interval(mut self) -> Result<AsymmetricError> {
        let (lower, lower_at_limit) = self.crossing(-1.0)?;
        let (upper, upper_at_limit) = self.crossing(1.0)?;
        Ok(AsymmetricError { lower, upper, lower_at_limit, upper_at_limit })
    }

    /// The rise, and whether its minimisation converged.
    fn rise_at(&mut self, value: f64) -> Result<(f64, bool)> {
        let (index, best, row) = (self.index, &self.best, &self.best.covariance[self.index]);
        let origin = Conditional { values: best.values.clone(), cost: best.cost, converged: true };
        let offset = |point: &Conditional| point.values[index] - best.values[index];
        let rise = |point: &Conditional| (point.cost - best.cost) / best.unit;
        let distance = |point: &&Conditional| (point.values[index] - value).abs();
        let closer = |a: &&Conditional, b: &&Conditional| distance(a).total_cmp(&distance(b));
        let start = |from: &Conditional, follows: bool| -> Vec<f64> {
            let guess = |other: usize| match (value - from.values[index]) * row[other] / row[index] {
                _ if other == index => value,
                drift if follows && drift.is_finite() => self.variables[other].clamp(from.values[other] + drift),
                _ => from.values[other],
            };
            (0..row.len()).map(guess).collect()
        };
        let nearest = [&origin].into_iter().chain(&self.known).min_by(closer).unwrap_or(&origin);
        let first = start(nearest, true);
        let mut found = (self.descend)(&first)?;

        // The others have followed as their correlations predict, which leads out of a valley that bends.
        let wanted = value - best.values[index];
        let is_inner = |point: &&Conditional| offset(point) != 0.0 && (0.0..=1.0).contains(&(offset(point) / wanted));
        let inner = self.known.iter().filter(is_inner).min_by(closer);
        let width = inner.map_or(best.scale(index), |inner| offset(inner).abs() / rise(inner).abs().sqrt());
        let highest = (SUSPECT_STEEPNESS * wanted / width).powi(2) + self.noise;
        let second = start(inner.unwrap_or(&origin), false);
        if second != first && found.as_ref().is_none_or(|found| rise(found) > highest) {
            found = found.into_iter().chain((self.descend)(&second)?).min_by(|a, b| a.cost.total_cmp(&b.cost));
        }
        let outcome = found.as_ref().map_or((f64::INFINITY, false), |found| (rise(found), found.converged));
        self.known.extend(found);
        Ok(outcome)
    }

    /// The signed distance at which the rise is 1, and whether the variable's limit came first.
    fn crossing(&mut self, sign: f64) -> Result<(f64, bool)> {
        let variable @ Variable { name, lower, upper, .. } = &self.variables[self.index];
        let (best, scale, noise) = (self.best.values[self.index], self.best.scale(self.index), self.noise);
        let room = if sign > 0.0 { upper - best } else { best - lower };
        let mut meets_limit = false;
        // Nearly linear in the distance.
        let excess = |distance: f64| {
            let value = variable.clamp(best + sign * distance);
            let (rise, converged) = self.rise_at(value)?;
            meets_limit |= rise == f64::INFINITY;
            let fall = -rise;
            ensure!(fall < noise, Value, "the cost is lower by {fall} where `{name}` is {value}; fit again from there");
            ensure!(converged || !(0.9..1.1).contains(&rise), Value, "no minimum is found where `{name}` is {value}");
            Ok((rise.max(0.0).sqrt() - 1.0).min(1e3))
        };
        match Crossing::find(&format!("the profile of `{name}`"), 1.05 * scale, room, excess)? {
            // If it jumps, that is where the cost stops being defined, or else where a false minimum begins.
            Crossing::At { distance, excess } if meets_limit || excess.abs() < JUMP + noise => {
                Ok((sign * distance, meets_limit && excess.abs() > JUMP))
            }
            Crossing::At { distance, .. } => {
                Err(error!(Value, "the profile of `{name}` jumps at {}", best + sign * distance))
            }
            Crossing::PastTheEnd => Ok((sign * room, true)),
            Crossing::Never => Err(error!(Value, "the cost does not rise by 1 along `{name}`")),
        }
    }
}
