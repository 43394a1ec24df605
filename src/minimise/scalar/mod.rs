//! The minimum of a scalar objective that has an exact gradient, and the covariance there.

mod covariance;
mod descent;
mod kinks;
mod metric;
mod minimiser;
mod restarts;
mod search;

use covariance::Covariance;
use metric::Metric;
use minimiser::Minimiser;
use search::search;

use super::dual::Varying;
use super::profile::Conditional;
use super::{Best, Matrix, Monitor, Profiler, Variable};
use crate::{Error, ErrorKind, Result};

/// The estimated distance to the minimum at which a fit has converged: about 0.003 standard deviations.
const EDM_GOAL: f64 = 1e-5;
/// The same for a profile, which needs only the cost.
const PROFILE_GOAL: f64 = 1e-4;
/// Of descents from one start, and of restarts. Two or three are usual.
const MOST_ROUNDS: usize = 8;

/// A cost on the scale of `-2 ln L`. The methods that have defaults tell of what makes its minimum hard to find.
pub trait Objective {
    fn variables(&self) -> &[Variable];

    /// The cost and its gradient at a point within the bounds. `None` where it is not defined.
    fn at(&self, values: &[f64]) -> Result<Option<Varying>>;

    /// The same at several points, which may take less time than one after another.
    fn at_each(&self, points: &[Vec<f64>]) -> Result<Vec<Option<Varying>>> {
        points.iter().map(|values| self.at(values)).collect()
    }

    /// Why it is not defined at a point.
    fn explain(&self, values: &[f64]) -> Result<Error>;

    /// Whether its values have float32's noise.
    fn is_noisy(&self) -> bool {
        false
    }

    /// The variables along which the gradient jumps again and again near a point.
    fn kink_movers(&self, _values: &[f64]) -> Result<Vec<usize>> {
        Ok(Vec::new())
    }

    /// The terms in which [`kink_movers`](Self::kink_movers) has found kinks, with the Hessian that is expected of
    /// them. A difference of their gradients would only count the few kinks that it passes.
    fn kinked_part(&self, _values: &[f64]) -> Result<Option<Part>> {
        Ok(None)
    }

    /// The terms whose data have weights, with half the covariance of their gradient. Without weights that would be
    /// their Hessian.
    fn weighted_part(&self, _values: &[f64]) -> Result<Option<Part>> {
        Ok(None)
    }

    /// Groups of variables that can pass through infinity together, and come back with the opposite sign.
    fn projective_groups(&self) -> Vec<Vec<usize>> {
        Vec::new()
    }
}

/// Some terms of an objective, for which a matrix stands in place of the Hessian.
pub struct Part {
    pub matrix: Matrix,
    /// The other terms, if there are any.
    pub rest: Option<Box<dyn Objective>>,
}

pub struct Outcome {
    pub values: Vec<f64>,
    pub cost: f64,
    /// The estimated distance to the minimum: how much further the cost could fall.
    pub edm: f64,
    pub converged: bool,
    pub calls: usize,
    /// `None` if it is no minimum, or does not determine the variables.
    pub covariance: Option<Covariance>,
    /// The variables that lie on a bound.
    pub at_bound: Vec<usize>,
    /// All that went wrong, in words, and each variable that is at a bound.
    pub problems: Vec<String>,
}

/// Finds the minimum from a start where the cost is defined. If it is stopped, it ends at the best point so far.
pub fn minimise(objective: &dyn Objective, start: &[f64], monitor: &Monitor) -> Result<Outcome> {
    let minimiser = Minimiser::new(objective, Some(monitor));
    match (converge(&minimiser, start), minimiser.lowest.take()) {
        (Err(error), Some(lowest)) if error.kind() == ErrorKind::Interrupted && monitor.is_stopped() => Ok(Outcome {
            values: lowest.values,
            cost: lowest.cost.value,
            edm: f64::NAN,
            converged: false,
            calls: minimiser.calls.get(),
            covariance: None,
            at_bound: Vec::new(),
            problems: vec![format!("it was stopped after {} calls", monitor.so_far().steps)],
        }),
        (outcome, _) => outcome,
    }
}

/// The local minimum over the variables that are not held, with no covariance.
pub fn minimise_holding(objective: &dyn Objective, start: &[f64], held: &[usize]) -> Result<Conditional> {
    let minimiser = Minimiser::new(objective, None);
    let start = minimiser.defined_at(start)?;
    minimiser.notice_kinks(&start.values)?;
    let guide = first_guess(&minimiser, held).guide(&minimiser, &start)?;
    let minimum = search(&minimiser, start, guide)?;
    let converged = minimum.metric.edm(&minimum.point) <= PROFILE_GOAL;
    Ok(Conditional { values: minimum.point.values, cost: minimum.point.cost.value, converged })
}

fn first_guess(minimiser: &Minimiser, held: &[usize]) -> Metric {
    let (variables, step) = (minimiser.variables(), if minimiser.is_noisy() { 1e-2 } else { 1e-3 });
    let moved = (0..variables.len()).filter(|index| !held.contains(index)).collect();
    Metric::diagonal(moved, variables.len(), |index| variables[index].typical * step)
}

fn converge(minimiser: &Minimiser, start: &[f64]) -> Result<Outcome> {
    let (start, variables) = (minimiser.defined_at(start)?, minimiser.variables());
    minimiser.notice_kinks(&start.values)?;
    let guess = first_guess(minimiser, &[]);
    let guide = guess.guide(minimiser, &start)?;
    let mut minimum = search(minimiser, start, guide.clone())?;
    for _ in 0..MOST_ROUNDS {
        let before = minimum.point.cost.value;
        for start in restarts::restarts(minimiser, &minimum)? {
            let other = search(minimiser, start.clone(), guess.guide(minimiser, &start)?)?;
            minimum = if other.point.cost.value < minimum.point.cost.value - EDM_GOAL { other } else { minimum };
        }
        if minimum.point.cost.value == before {
            break;
        }
    }
    let mut runaway = None;
    if minimum.metric.is_positive {
        runaway = minimum.metric.runaway(minimiser, &minimum.point)?;
        minimum.metric.is_positive = runaway.is_none() && minimum.metric.is_confirmed(minimiser, &minimum.point)?;
    }
    let covariance = covariance::covariance(minimiser, &minimum, &guide)?;

    let (edm, converged, mut problems) = (minimum.metric.edm(&minimum.point), minimum.has_converged(), Vec::new());
    let name = |&index: &usize| format!("`{}`", variables[index].name);
    if !converged {
        problems.push(format!("it did not converge: the EDM is {edm:.2e}, above {EDM_GOAL:e}"));
    }
    if covariance.is_none() {
        let meaning = "this is no minimum, or the data leave some combination of the parameters open";
        problems.push(format!("the Hessian is not positive definite: {meaning}"));
        let names: Vec<_> = minimum.metric.interchangeable(&guide).iter().map(name).collect();
        problems.extend((names.len() > 1).then(|| format!("{} can make up for each other there", names.join(", "))));
    }
    if let Some(values) = minimiser.refused.take().filter(|_| !converged) {
        problems.push(format!("it met a point where {}", minimiser.objective.explain(&values)?));
    }
    problems.extend(minimum.at_bound.iter().map(|index| format!("{} is at a bound", name(index))));
    problems.extend(minimum.idle.iter().map(|index| format!("{} has no effect there, and so no error", name(index))));
    problems.extend(runaway.iter().map(|index| format!("the cost does not rise as {} grows in size", name(index))));
    let (values, cost, calls) = (minimum.point.values, minimum.point.cost.value, minimiser.calls.get());
    Ok(Outcome { values, cost, edm, converged, calls, covariance, at_bound: minimum.at_bound, problems })
}

/// For the profile of one variable. `is_inside` tells that none of them is at a bound.
pub fn profiler<'a>(
    objective: &'a dyn Objective,
    index: usize,
    best: Best<'a>,
    is_inside: bool,
) -> Result<Profiler<'a>> {
    let (minimiser, count) = (Minimiser::new(objective, None), best.values.len());
    let point = minimiser.defined_at(&best.values)?;
    minimiser.notice_kinks(&point.values)?;
    let guess =
        Metric::diagonal((0..count).filter(|&other| other != index).collect(), count, |other| best.scale(other));
    let measured = is_inside.then(|| guess.clone().settle(&minimiser, &point)).transpose()?.filter(|m| m.is_positive);
    // Only a measured metric can tell that a point is a minimum.
    let (is_measured, metric) = (measured.is_some(), measured.map_or_else(|| guess.guide(&minimiser, &point), Ok)?);
    let noise = if minimiser.is_noisy() || minimiser.is_kinked() { 0.1 } else { 1e-3 };
    let descend = move |start: &[f64]| {
        let Some(start) = minimiser.at(start)? else { return Ok(None) };
        let mut point = minimiser.descend(&start, &metric)?;
        let mut edm = metric.edm(&point);
        if edm > PROFILE_GOAL || !is_measured {
            let minimum = search(&minimiser, point, metric.clone())?;
            (edm, point) = (minimum.metric.edm(&minimum.point), minimum.point);
        }
        Ok(Some(Conditional { values: point.values, cost: point.cost.value, converged: edm <= PROFILE_GOAL }))
    };
    Ok(Profiler { variables: objective.variables(), index, best, noise, descend: Box::new(descend), known: Vec::new() })
}
