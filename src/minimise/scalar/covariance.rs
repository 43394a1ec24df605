//! The covariance at a minimum, with weights and with parameters that a bound holds.

use super::metric::Metric;
use super::minimiser::Minimiser;
use super::search::Minimum;
use crate::Result;
use crate::minimise::{Matrix, bilinear, dot, matrix};

/// Both are NaN for a variable that has no error.
pub struct Covariance {
    pub matrix: Matrix,
    /// Twice the inverse Hessian. With weights that is only the bread of a sandwich, around the gradient's covariance.
    pub plain: Matrix,
}

/// Adds a direction for each parameter that a bound holds, along which the others follow it. Its error is then how far
/// it goes before the cost has risen by 1. With each direction comes the share of that rise that the derivative makes.
fn with_held(minimiser: &Minimiser, minimum: &Minimum, guide: &Metric) -> Result<(Metric, Vec<f64>)> {
    let Minimum { point, metric, held, .. } = minimum;
    let (mut whole, mut shares, loose) = (metric.clone(), vec![0.0; metric.directions.len()], metric.directions.len());
    if held.is_empty() {
        return Ok((whole, shares));
    }
    let step = |index: usize| guide.width(index).min(point.cost.gradient[index].abs().recip());
    let mut trial = Metric::diagonal(held.clone(), point.values.len(), step);
    trial.directions.splice(..0, metric.directions.clone());
    let Some(rows) = trial.hessian(minimiser, point, minimiser.is_noisy())? else { return Ok((whole, shares)) };
    for ((&index, row), number) in held.iter().zip(&rows[loose..]).zip(loose..) {
        let following: Vec<f64> = row[..loose].iter().map(|coupling| -coupling).collect();
        let curvature = (row[number] - dot(&following, &following)).max(0.0);
        let derivative = point.cost.gradient[index].abs() * step(index);
        let reach = 2.0 / (derivative + (derivative * derivative + 2.0 * curvature).sqrt());
        let direction = metric.step(&trial.directions[number], &following);
        whole.directions.push(direction.iter().map(|part| part * reach / 2f64.sqrt()).collect());
        whole.moved.push(index);
        shares.push(derivative * reach);
    }
    Ok((whole, shares))
}

/// `None` if it is not positive. `guide` has a width for every variable.
pub(super) fn covariance(minimiser: &Minimiser, minimum: &Minimum, guide: &Metric) -> Result<Option<Covariance>> {
    if !minimum.metric.is_positive {
        return Ok(None);
    }
    let ((curvature, shares), point) = (with_held(minimiser, minimum, guide)?, &minimum.point);
    // The covariances of the lengths along the directions.
    let plain = matrix(shares.len(), |a, b| if a == b { 2.0 } else { 0.0 });
    let mut filling = plain.clone();
    if let Some(part) = minimiser.objective.weighted_part(&point.values)? {
        let Some(rows) = curvature.hessian_with(&part, point, true)? else { return Ok(None) };
        filling = matrix(shares.len(), |a, b| plain[a][b] * shares[a] + rows[a][b] + rows[b][a]);
    }
    let count = point.values.len();
    let along: Matrix = (0..count).map(|index| curvature.directions.iter().map(|d| d[index]).collect()).collect();
    let spread = |filling: &Matrix| {
        matrix(count, |a, b| {
            let is_known = curvature.moved.contains(&a) && curvature.moved.contains(&b);
            if is_known { bilinear(filling, &along[a.min(b)], &along[a.max(b)]) } else { f64::NAN }
        })
    };
    let found = Covariance { matrix: spread(&filling), plain: spread(&plain) };
    Ok(curvature.moved.iter().all(|&index| found.matrix[index][index] > 0.0).then_some(found))
}
