//! Finding the minimum of a cost, and the covariance there.

mod covariance;
mod kinks;
mod metric;
mod objective;
mod polynomials;
mod profile;
mod restarts;

use covariance::Matrix;
use metric::Metric;
use objective::{Objective, Point};
pub use profile::Profile;

use super::{Cost, Data, Estimate, Fcn, FitResult, Pdf, Status};
use crate::{ErrorKind, Result};

/// The estimated distance to the minimum at which a fit has converged: about 0.003 standard deviations.
const EDM_GOAL: f64 = 1e-5;
const MOST_ROUNDS: usize = 8;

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
    /// Those of them beyond whose bounds the cost would fall.
    held: Vec<usize>,
    /// The parameters that have no effect while those are held, such as the shape of a part whose yield is zero.
    idle: Vec<usize>,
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
        point = objective.onto_bounds(objective.descend(&point, &metric)?, &metric)?;
        objective.notice_kinks(&point.values)?;
        let side = |place: usize| objective.against_bound(&point, &metric, place);
        let those = |test: &dyn Fn(usize) -> bool| {
            metric.moved.iter().copied().filter(|&place| test(place)).collect::<Vec<_>>()
        };
        let (at_bound, held) = (those(&|place| side(place).is_some()), those(&|place| side(place) == Some(true)));
        let is_bounded = point.values.iter().zip(objective.cost.bounds()).any(|(x, (low, high))| x == low || x == high);
        let mut idle = Vec::new();
        for place in those(&|place| is_bounded && point.cost.gradient[place] == 0.0) {
            idle.extend(objective.is_idle(&point, &metric, place)?.then_some(place));
        }
        let loose = those(&|place| !held.contains(&place) && !idle.contains(&place));
        let is_held = loose.len() < metric.moved.len();
        let guess =
            if is_held { Metric::diagonal(loose, point.values.len(), |p| metric.width(p)) } else { metric.clone() };
        let mut minimum = Minimum { metric: guess.settle(objective, &point)?, point, at_bound, held, idle };
        let is_kinked = !objective.kinked.borrow().is_empty();
        if is_kinked && minimum.metric.is_positive {
            minimum.point = kinks::descend(objective, &minimum.metric, minimum.point)?;
        }

        // Close to the minimum the gradient is a surer guide than the value, whose changes drown in rounding.
        let measured_at = minimum.metric.edm(&minimum.point);
        for _ in 0..if minimum.metric.is_positive && measured_at < 1.0 && !is_kinked { 4 } else { 0 } {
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
        let newton = minimum.metric.step(&point.values, &minimum.metric.newton(&point));
        let stays_inside = newton.iter().zip(objective.cost.bounds()).all(|(x, (low, high))| low <= x && x <= high);
        let is_usable = minimum.metric.is_positive && !is_held && stays_inside;
        metric = if is_usable { minimum.metric } else { metric.guide(objective, &point)? };
    }
}

impl Cost {
    /// Finds the minimum from the start values. A fit that fails is no error: look at the result's status.
    pub fn minimize(&self) -> Result<FitResult> {
        self.fit_centred(self.start())?.map_or_else(|| Ok(self.fit()?.0), Ok)
    }

    /// The result, and the covariance that the Hessian alone would give.
    fn fit(&self) -> Result<(FitResult, Matrix)> {
        let (objective, count) = (Objective::new(self), self.start().len());
        let start = objective.defined_at(self.start())?;
        objective.notice_kinks(self.start())?;
        let guess = Metric::diagonal((0..count).collect(), count, |place| {
            let ((low, high), size) = (self.bounds()[place], self.start()[place].abs());
            let scale = if size > 0.0 { size.min(high - low) } else { (high - low).min(1.0) };
            scale * if objective.is_noisy { 1e-2 } else { 1e-3 }
        });
        let metric = guess.guide(&objective, &start)?;
        let mut minimum = search(&objective, start, metric.clone())?;
        for _ in 0..MOST_ROUNDS {
            let before = minimum.point.cost.value;
            for start in restarts::restarts(&objective, &minimum)? {
                let other = search(&objective, start.clone(), guess.guide(&objective, &start)?)?;
                minimum = if other.point.cost.value < minimum.point.cost.value - EDM_GOAL { other } else { minimum };
            }
            if minimum.point.cost.value == before {
                break;
            }
        }
        let mut runaway = None;
        if minimum.metric.is_positive {
            runaway = minimum.metric.runaway(&objective, &minimum.point)?;
            minimum.metric.is_positive =
                runaway.is_none() && minimum.metric.is_confirmed(&objective, &minimum.point)?;
        }
        let Minimum { point, at_bound, .. } = &minimum;
        let covariance = self.covariance(&objective, &minimum, &metric)?;

        let mut status = Status {
            converged: minimum.has_converged(),
            hessian_is_positive: covariance.is_some(),
            density_is_negative: false,
            edm: minimum.metric.edm(point),
            calls: objective.calls.get(),
            problems: Vec::new(),
        };
        self.list_problems(&mut status, &objective, &minimum)?;
        let runs_away = |place: usize| format!("the cost does not rise as {} grows in size", self.parameters()[place]);
        status.problems.extend(runaway.map(runs_away));
        let [covariance, plain] = covariance.unwrap_or_else(|| [(); 2].map(|()| vec![vec![f64::NAN; count]; count]));
        let estimate = |place: usize| Estimate {
            name: self.parameters()[place].name().into(),
            value: point.values[place],
            error: covariance[place][place].sqrt(),
            at_bound: at_bound.contains(&place),
            asymmetric_error: None,
            rise: covariance[place][place] / plain[place][place],
        };
        let constants = self.inputs.constants.iter().map(|(parameter, value)| (parameter.name().into(), *value));
        let (estimates, events, fval) = ((0..count).map(estimate).collect(), self.events(), point.cost.value);
        Ok((
            FitResult {
                status,
                fval,
                estimates,
                constants: constants.collect(),
                covariance,
                events,
                cost: Some(self.clone()),
                centred: None,
            },
            plain,
        ))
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
        let idle = minimum
            .idle
            .iter()
            .map(|&place| format!("{} has no effect there, and so no error", self.parameters()[place]));
        status.problems.extend(idle);
        Ok(())
    }
}
