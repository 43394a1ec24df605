//! Points from which a descent may find a lower minimum, where a likelihood is known to have several.

use super::Minimum;
use super::objective::{Objective, Point};
use super::polynomials::far_polynomials;
use crate::Result;
use crate::fit::even_edges;

/// The steps of a scan. Over four standard deviations each changes a parabola's minimum by 0.003 at most.
const STEPS: usize = 40;
/// They shrink a coefficient by 1e-18, and beside one that much larger the constant term is lost to rounding.
const MOST_HALVINGS: usize = 60;
/// A rise below this may be rounding.
const LEVEL: f64 = 1e-3;

/// The one of some points that has the least score, if that is negative.
fn best(
    objective: &Objective,
    points: impl Iterator<Item = Vec<f64>>,
    score: impl Fn(&Point) -> f64,
) -> Result<Option<Point>> {
    let found: Vec<_> = points.map(|values| objective.at(&values)).collect::<Result<_>>()?;
    Ok(found.into_iter().flatten().filter(|point| score(point) < 0.0).min_by(|a, b| score(a).total_cmp(&score(b))))
}

pub fn restarts(objective: &Objective, minimum: &Minimum) -> Result<Vec<Point>> {
    let (Minimum { point, metric, held, idle, .. }, mut found) = (minimum, Vec::new());
    let rise = |other: &Point| other.cost.value - point.cost.value;

    // Coefficients that have run towards infinity may go on from the other side, with the opposite sign.
    for polynomial in far_polynomials(objective.cost) {
        let scaled = |from: &Point, factor: f64| {
            let mut values = from.values.clone();
            polynomial.sources.iter().for_each(|&place| values[place] *= factor);
            objective.at(&values)
        };
        let Some(mut start) = scaled(point, -1.0)?.filter(|other| rise(other) < 1.0) else { continue };
        // Out there the cost is too level for a descent to find its way back.
        for _ in 0..MOST_HALVINGS {
            let Some(nearer) = scaled(&start, 0.5)?.filter(|nearer| rise(nearer) < rise(&start) + LEVEL) else { break };
            start = nearer;
        }
        found.push(start);
    }

    // A peak whose yield is zero feels no pull from the events, though elsewhere they would raise the yield.
    for &place in idle {
        let (low, high) = objective.cost.bounds()[place];
        let values = if (high - low).is_finite() { even_edges((low, high), STEPS) } else { Vec::new() };
        let at = |value: f64| [&point.values[..place], &[value], &point.values[place + 1..]].concat();
        let pull = |other: &Point, held: usize| other.cost.gradient[held] / point.cost.gradient[held];
        let least_pull = |other: &Point| held.iter().map(|&held| pull(other, held)).fold(0.0, f64::min);
        found.extend(best(objective, values.into_iter().map(at), least_pull)?);
    }

    // A kink may catch on any event close to the minimum.
    let movers = objective.kink_movers.borrow().clone();
    for place in movers.into_iter().filter(|place| metric.is_positive && metric.moved.contains(place)) {
        let lengths = |deviations: f64| {
            metric
                .directions
                .iter()
                .map(|d| d[place] * deviations * 2f64.sqrt() / metric.width(place))
                .collect::<Vec<_>>()
        };
        let points = even_edges((-2.0, 2.0), STEPS).into_iter().filter(|deviations| deviations.abs() > 0.01);
        found.extend(best(objective, points.map(|deviations| metric.step(&point.values, &lengths(deviations))), rise)?);
    }
    Ok(found)
}
