//! Finding the minimum of a cost, and the covariance there.

mod metric;
mod objective;
mod profile;

use metric::{Metric, dot};
use objective::{Objective, Point};
pub use profile::Profile;

use super::{Cost, Data, Estimate, Fcn, FitResult, Pdf, Status};
use crate::{ErrorKind, Result};

/// The estimated distance to the minimum at which a fit has converged: about 0.003 standard deviations.
const EDM_GOAL: f64 = 1e-5;
const MOST_ROUNDS: usize = 8;
/// Far from the minimum a curvature may be small by chance, and would send the first step too far.
const FIRST_FLOOR: f64 = 0.05;

/// Fits a PDF to data over the observables' bounds. [`Cost`] has the further choices.
pub fn minimize(fcn: Fcn, pdf: &Pdf, data: impl Into<Data>) -> Result<FitResult> {
    Cost::new(fcn, pdf, data)?.minimize()
}

struct Minimum {
    point: Point,
    /// Of the parameters that no bound holds.
    metric: Metric,
    /// The parameters that lie on a bound.
    at_bound: Vec<usize>,
}

impl Minimum {
    fn has_converged(&self) -> bool {
        self.metric.edm(&self.point) < EDM_GOAL
    }
}

/// Descends and measures the curvature in turn, along the parameters that `metric` moves.
fn search(objective: &Objective, mut point: Point, mut metric: Metric) -> Result<Minimum> {
    let mut round = 0;
    loop {
        let before = point.cost.value;
        point = objective.descend(&point, &metric)?;
        let side = |place: usize| objective.against_bound(&point, &metric, place);
        let at_bound = metric.moved.iter().copied().filter(|&place| side(place).is_some()).collect();
        let loose: Vec<_> = metric.moved.iter().copied().filter(|&place| side(place) != Some(true)).collect();
        let is_held = loose.len() < metric.moved.len();
        let guess =
            if is_held { Metric::diagonal(loose, point.values.len(), |p| metric.width(p)) } else { metric.clone() };
        let mut minimum = Minimum { metric: guess.settle(objective, &point)?, point, at_bound };

        // Close to the minimum the gradient is a surer guide than the value, whose changes drown in rounding.
        let measured_at = minimum.metric.edm(&minimum.point);
        for _ in 0..if minimum.metric.is_positive && measured_at < 1.0 { 4 } else { 0 } {
            let Minimum { point, metric, .. } = &mut minimum;
            let edm = metric.edm(point);
            let next = if edm < EDM_GOAL / 10.0 {
                None
            } else {
                objective.at(&metric.step(&point.values, &metric.newton(point)))?
            };
            let Some(next) = next.filter(|next| metric.edm(next) < edm) else { break };
            *point = next;
        }
        round += 1;
        let is_stuck = round == MOST_ROUNDS || (round > 1 && before - minimum.point.cost.value < EDM_GOAL);
        if is_stuck || (minimum.has_converged() && measured_at < 0.02) {
            return Ok(minimum);
        }
        point = minimum.point;
        let is_usable = minimum.metric.is_positive && !is_held;
        metric = if is_usable { minimum.metric } else { metric.measure(objective, &point, false, FIRST_FLOOR)?.0 };
    }
}

impl Cost {
    /// Finds the minimum from the start values. A fit that fails is no error: look at the result's status.
    pub fn minimize(&self) -> Result<FitResult> {
        let (objective, count) = (Objective::new(self), self.start().len());
        let start = objective.defined_at(self.start())?;
        let guess = Metric::diagonal((0..count).collect(), count, |place| {
            let ((low, high), size) = (self.bounds()[place], self.start()[place].abs());
            let scale = if size > 0.0 { size.min(high - low) } else { (high - low).min(1.0) };
            scale * if objective.is_noisy { 1e-2 } else { 1e-3 }
        });
        let metric = if count > 0 { guess.measure(&objective, &start, false, FIRST_FLOOR)?.0 } else { guess };
        let mut minimum = search(&objective, start, metric.clone())?;
        if minimum.metric.is_positive {
            minimum.metric.is_positive = minimum.metric.is_confirmed(&objective, &minimum.point)?;
        }
        let Minimum { point, at_bound, .. } = &minimum;

        // A parameter that a bound holds still gets an error, if the cost curves upward there.
        let width =
            |place: usize| if minimum.metric.moved.contains(&place) { &minimum.metric } else { &metric }.width(place);
        let is_partial = minimum.metric.is_positive && minimum.metric.moved.len() < count;
        let whole = is_partial.then(|| Metric::diagonal((0..count).collect(), count, width).settle(&objective, point));
        let curvature = whole.transpose()?.filter(|whole| whole.is_positive).unwrap_or_else(|| minimum.metric.clone());
        let covariance = self.covariance(point, &curvature)?;

        let mut status = Status {
            converged: minimum.has_converged(),
            hessian_is_positive: covariance.is_some(),
            density_is_negative: false,
            edm: minimum.metric.edm(point),
            calls: objective.calls.get(),
            problems: Vec::new(),
        };
        self.list_problems(&mut status, &objective, &minimum)?;
        let covariance = covariance.unwrap_or_else(|| vec![vec![f64::NAN; count]; count]);
        let estimate = |place: usize| Estimate {
            name: self.parameters()[place].name().into(),
            value: point.values[place],
            error: covariance[place][place].sqrt(),
            at_bound: at_bound.contains(&place),
            asymmetric_error: None,
            rise: covariance[place][place] / (2.0 * curvature.inverse(place, place)),
        };
        let constants = self.inputs.constants.iter().map(|(parameter, value)| (parameter.name().into(), *value));
        let (estimates, events, fval) = ((0..count).map(estimate).collect(), self.events(), point.cost.value);
        Ok(FitResult {
            status,
            fval,
            estimates,
            constants: constants.collect(),
            covariance,
            events,
            cost: Some(self.clone()),
        })
    }

    fn list_problems(&self, status: &mut Status, objective: &Objective, minimum: &Minimum) -> Result<()> {
        if !status.converged {
            status.problems.push(format!("it did not converge: the EDM is {:.2e}, above {EDM_GOAL:e}", status.edm));
        }
        if !status.hessian_is_positive {
            let meaning = "this is no minimum, or the data leave some combination of the parameters open";
            status.problems.push(format!("the Hessian is not positive definite: {meaning}"));
        }
        if !status.converged {
            status.problems.extend(objective.explain_refusal()?.map(|error| format!("it met a point where {error}")));
        }
        match self.ensure_not_negative(&minimum.point.values) {
            Err(error) if error.kind() == ErrorKind::Value => {
                status.density_is_negative = true;
                status.problems.push(error.to_string());
            }
            other => other?,
        }
        status
            .problems
            .extend(minimum.at_bound.iter().map(|&place| format!("{} is at a bound", self.parameters()[place])));
        Ok(())
    }

    /// Twice the inverse Hessian. With weights that is the bread of a sandwich, around the covariance of the gradient.
    fn covariance(&self, point: &Point, curvature: &Metric) -> Result<Option<Vec<Vec<f64>>>> {
        if !curvature.is_positive {
            return Ok(None);
        }
        let (directions, count) = (&curvature.directions, point.values.len());
        // The covariance of the lengths along the directions.
        let unit = |a: usize| (0..directions.len()).map(|b| if a == b { 2.0 } else { 0.0 }).collect();
        let mut filling: Vec<Vec<f64>> = (0..directions.len()).map(unit).collect();
        if self.terms.iter().any(|term| term.is_weighted) {
            filling.iter_mut().for_each(|row| row.fill(0.0));
            if let Some(rest) = self.unweighted() {
                let objective = Objective::new(&rest);
                let Some(rows) = curvature.hessian(&objective, &objective.defined_at(&point.values)?, true)? else {
                    return Ok(None);
                };
                for (a, row) in filling.iter_mut().enumerate() {
                    row.iter_mut().enumerate().for_each(|(b, entry)| *entry = rows[a][b] + rows[b][a]);
                }
            }
            for term in self.terms.iter().filter(|term| term.is_weighted) {
                let scores = term.gradient_covariance(&point.values)?;
                for (row, a) in filling.iter_mut().zip(directions) {
                    row.iter_mut().zip(directions).for_each(|(entry, b)| *entry += 4.0 * between(&scores, a, b));
                }
            }
        }
        let along: Vec<Vec<f64>> = (0..count).map(|place| directions.iter().map(|d| d[place]).collect()).collect();
        let entry = |a: usize, b: usize| {
            let is_known = curvature.moved.contains(&a) && curvature.moved.contains(&b);
            if is_known { between(&filling, &along[a.min(b)], &along[a.max(b)]) } else { f64::NAN }
        };
        let is_positive = curvature.moved.iter().all(|&place| entry(place, place) > 0.0);
        Ok(is_positive.then(|| (0..count).map(|a| (0..count).map(|b| entry(a, b)).collect()).collect()))
    }
}

fn between(matrix: &[Vec<f64>], left: &[f64], right: &[f64]) -> f64 {
    matrix.iter().zip(left).map(|(row, part)| part * dot(row, right)).sum()
}
