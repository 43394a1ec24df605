//! The cost along one parameter, minimised over the others: scans and asymmetric errors.

use basin::{BrentRoot, RootError};

use super::metric::Metric;
use super::objective::{Objective, Point};
use super::search;
use crate::Result;
use crate::fit::{AsymmetricError, FitResult};

/// A profile needs only values, which are this accurate.
const VALUE_GOAL: f64 = 1e-4;
/// In standard deviations.
const CROSSING_TOLERANCE: f64 = 2e-4;
const MOST_DOUBLINGS: usize = 30;

/// The cost at given values of one parameter, minimised over the others.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// The parameter's values.
    pub values: Vec<f64>,
    /// How far the cost lies above the fit's minimum at each, in units of [`rise`](crate::fit::Estimate::rise). So 1
    /// is one standard deviation, with weights too. It is infinite where the cost is not defined.
    pub rises: Vec<f64>,
    /// Whether each minimisation converged.
    pub converged: Vec<bool>,
}

struct Profiler<'a> {
    result: &'a FitResult,
    objective: Objective<'a>,
    place: usize,
    /// Of the other parameters.
    metric: Metric,
    /// Whether the metric can tell that a point is a minimum.
    is_measured: bool,
    /// The minima found so far.
    known: Vec<Point>,
}

impl<'a> Profiler<'a> {
    fn new(result: &'a FitResult, name: &str) -> Result<Self> {
        let place = result.place(name)?;
        // Any other parameter's profile is the same in whichever coefficients a polynomial has.
        let result = result
            .centred
            .as_ref()
            .filter(|(_, places)| !places.contains(&place))
            .map_or(result, |(centred, _)| centred);
        let (objective, count) = (Objective::new(result.cost()?), result.estimates.len());
        let best = objective.defined_at(&result.point())?;
        let others = (0..count).filter(|&other| other != place).collect();
        objective.notice_kinks(&best.values)?;
        let guess = Metric::diagonal(others, count, |other| result.scale(other));
        let is_inside = result.estimates.iter().all(|estimate| !estimate.at_bound);
        let measured =
            is_inside.then(|| guess.clone().settle(&objective, &best)).transpose()?.filter(|m| m.is_positive);
        let (is_measured, metric) = (measured.is_some(), measured.map_or_else(|| guess.guide(&objective, &best), Ok)?);
        Ok(Self { result, objective, place, metric, is_measured, known: vec![best] })
    }

    /// The rise, and whether its minimisation converged.
    fn rise_at(&mut self, value: f64) -> Result<(f64, bool)> {
        let distance = |point: &&Point| (point.values[self.place] - value).abs();
        let nearest = self.known.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("the best is known");
        let (row, change) = (&self.result.covariance[self.place], value - nearest.values[self.place]);
        let guess = |follows: bool| {
            let drift = row
                .iter()
                .map(|entry| change * entry / row[self.place])
                .map(|d| if follows && d.is_finite() { d } else { 0.0 });
            let mut values: Vec<f64> = nearest.values.iter().zip(drift).map(|(value, drift)| value + drift).collect();
            values[self.place] = value;
            self.objective.at(&values)
        };
        let Some(start) = guess(true)?.map_or_else(|| guess(false), |start| Ok(Some(start)))? else {
            return Ok((f64::INFINITY, false));
        };
        let mut point = self.objective.descend(&start, &self.metric)?;
        let mut edm = self.metric.edm(&point);
        if edm > VALUE_GOAL || !self.is_measured {
            let minimum = search(&self.objective, point, self.metric.clone())?;
            (edm, point) = (minimum.metric.edm(&minimum.point), minimum.point);
        }
        let unit = Some(self.result.estimates[self.place].rise).filter(|rise| rise.is_finite()).unwrap_or(1.0);
        let rise = (point.cost.value - self.result.fval) / unit;
        self.known.push(point);
        Ok((rise, edm <= VALUE_GOAL))
    }

    /// The signed distance at which the rise is 1, and whether the parameter's limit came first.
    fn crossing(&mut self, sign: f64) -> Result<(f64, bool)> {
        let (estimate, scale) = (&self.result.estimates[self.place], self.result.scale(self.place));
        let (low, high) = self.objective.cost.bounds()[self.place];
        let room = if sign > 0.0 { high - estimate.value } else { estimate.value - low };
        let noise = if self.objective.is_noisy || !self.objective.kinked.borrow().is_empty() { 0.1 } else { 1e-3 };
        // Nearly linear in the distance.
        let mut excess = |distance: f64| {
            let value = (estimate.value + sign * distance).clamp(low, high);
            let (rise, converged) = self.rise_at(value)?;
            let name = &estimate.name;
            require!(rise > -noise, "the cost is lower by {} where `{name}` is {value}; fit again from there", -rise);
            require!(converged || !(0.9..1.1).contains(&rise), "no minimum is found where `{name}` is {value}");
            Ok((rise.max(0.0).sqrt() - 1.0).min(1e3))
        };
        let (mut inner, mut outer) = (0.0, (1.05 * scale).min(room));
        for _ in 0..MOST_DOUBLINGS {
            if excess(outer)? > 0.0 {
                let finder = BrentRoot::new(inner, outer).with_absolute_position_tolerance(CROSSING_TOLERANCE * outer);
                return match finder.solve(&mut excess) {
                    // If it jumps, that is where the cost stops being defined.
                    Ok(found) => Ok((sign * found.root(), found.value().abs() > 0.02)),
                    Err(RootError::Evaluation(error)) => Err(error),
                    Err(error) => Err(failure!(Value, "the profile of `{}` is too rough: {error}", estimate.name)),
                };
            }
            if outer == room {
                return Ok((sign * room, true));
            }
            (inner, outer) = (outer, (2.0 * outer).min(room));
        }
        Err(failure!(Value, "the cost does not rise by 1 along `{}`", estimate.name))
    }
}

impl FitResult {
    /// A parameter's error, or a guess where it has none.
    fn scale(&self, place: usize) -> f64 {
        let estimate = &self.estimates[place];
        [estimate.error, 0.01 * estimate.value.abs()].into_iter().find(|scale| scale.is_normal()).unwrap_or(0.01)
    }

    /// Scans a parameter over values within its bounds, minimising over the others at each.
    pub fn profile(&self, name: &str, values: &[f64]) -> Result<Profile> {
        let mut profiler = Profiler::new(self, name)?;
        let (low, high) = self.cost()?.bounds()[profiler.place];
        for value in values {
            require!((low..=high).contains(value), "{value} is outside the bounds of `{name}`, {low} to {high}");
        }
        // Outward from the minimum, so that each starts from a neighbour.
        let distance = |&number: &usize| (values[number] - self.estimate(name).map_or(0.0, |best| best.value)).abs();
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let mut profile =
            Profile { values: values.to_vec(), rises: values.to_vec(), converged: vec![false; values.len()] };
        for number in order {
            (profile.rises[number], profile.converged[number]) = profiler.rise_at(values[number])?;
        }
        Ok(profile)
    }

    /// Finds where a parameter's profile has risen by 1 on each side, as MINOS does, and keeps that in its estimate.
    pub fn minos(&mut self, name: &str) -> Result<AsymmetricError> {
        require!(self.status.is_valid(), "asymmetric errors need a valid fit: {}", self.status.problems.join("; "));
        let mut profiler = Profiler::new(self, name)?;
        let place = profiler.place;
        let (lower, lower_at_limit) = profiler.crossing(-1.0)?;
        let (upper, upper_at_limit) = profiler.crossing(1.0)?;
        let error = AsymmetricError { lower, upper, lower_at_limit, upper_at_limit };
        self.estimates[place].asymmetric_error = Some(error);
        Ok(error)
    }
}
