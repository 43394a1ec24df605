//! The covariance at a minimum, with weights and with parameters that a bound holds.

use super::Minimum;
use super::metric::{Metric, between, dot};
use super::objective::Objective;
use crate::Result;
use crate::fit::Cost;

pub type Matrix = Vec<Vec<f64>>;

/// Adds a direction for each parameter that a bound holds, along which the others follow it. Its error is then how far
/// it goes before the cost has risen by 1. With each direction comes the share of that rise that the slope makes.
fn with_held(objective: &Objective, minimum: &Minimum, guide: &Metric) -> Result<(Metric, Vec<f64>)> {
    let Minimum { point, metric, held, .. } = minimum;
    let (mut whole, mut shares, loose) = (metric.clone(), vec![0.0; metric.directions.len()], metric.directions.len());
    if held.is_empty() {
        return Ok((whole, shares));
    }
    let step = |place: usize| guide.width(place).min(point.cost.gradient[place].abs().recip());
    let mut trial = Metric::diagonal(held.clone(), point.values.len(), step);
    trial.directions.splice(..0, metric.directions.clone());
    let Some(rows) = trial.hessian(objective, point, objective.is_noisy)? else { return Ok((whole, shares)) };
    for ((&place, row), number) in held.iter().zip(&rows[loose..]).zip(loose..) {
        let following: Vec<f64> = row[..loose].iter().map(|coupling| -coupling).collect();
        let curvature = (row[number] - dot(&following, &following)).max(0.0);
        let slope = point.cost.gradient[place].abs() * step(place);
        let reach = 2.0 / (slope + (slope * slope + 2.0 * curvature).sqrt());
        let direction = metric.step(&trial.directions[number], &following);
        whole.directions.push(direction.iter().map(|part| part * reach / 2f64.sqrt()).collect());
        whole.moved.push(place);
        shares.push(slope * reach);
    }
    Ok((whole, shares))
}

impl Cost {
    /// The covariance, and twice the inverse Hessian. With weights the latter is only the bread of a sandwich, around
    /// the covariance of the gradient.
    pub(super) fn covariance(
        &self,
        objective: &Objective,
        minimum: &Minimum,
        guide: &Metric,
    ) -> Result<Option<[Matrix; 2]>> {
        if !minimum.metric.is_positive {
            return Ok(None);
        }
        let ((curvature, shares), point) = (with_held(objective, minimum, guide)?, &minimum.point);
        let (directions, count) = (&curvature.directions, point.values.len());
        // The covariance of the lengths along the directions.
        let diagonal = |entry: &dyn Fn(usize) -> f64| -> Matrix {
            (0..shares.len())
                .map(|a| (0..shares.len()).map(|b| if a == b { entry(a) } else { 0.0 }).collect())
                .collect()
        };
        let (plain, is_weighted) = (diagonal(&|_| 2.0), self.terms.iter().any(|term| term.is_weighted));
        let mut filling = if is_weighted { diagonal(&|a| 2.0 * shares[a]) } else { plain.clone() };
        if let Some(rest) = self.only(|number| !self.terms[number].is_weighted).filter(|_| is_weighted) {
            let objective = Objective::new(&rest);
            objective.notice_kinks(&point.values)?;
            let Some(rows) = curvature.hessian(&objective, &objective.defined_at(&point.values)?, true)? else {
                return Ok(None);
            };
            for (a, row) in filling.iter_mut().enumerate() {
                row.iter_mut().enumerate().for_each(|(b, entry)| *entry += rows[a][b] + rows[b][a]);
            }
        }
        for term in self.terms.iter().filter(|term| term.is_weighted) {
            let scores = term.gradient_covariance(&point.values)?;
            for (row, a) in filling.iter_mut().zip(directions) {
                row.iter_mut().zip(directions).for_each(|(entry, b)| *entry += 4.0 * between(&scores, a, b));
            }
        }
        let along: Matrix = (0..count).map(|place| directions.iter().map(|d| d[place]).collect()).collect();
        let spread = |filling: &Matrix| -> Matrix {
            let entry = |a: usize, b: usize| {
                let is_known = curvature.moved.contains(&a) && curvature.moved.contains(&b);
                if is_known { between(filling, &along[a.min(b)], &along[a.max(b)]) } else { f64::NAN }
            };
            (0..count).map(|a| (0..count).map(|b| entry(a, b)).collect()).collect()
        };
        let covariance = spread(&filling);
        let is_positive = curvature.moved.iter().all(|&place| covariance[place][place] > 0.0);
        Ok(is_positive.then(|| [covariance, spread(&plain)]))
    }
}
