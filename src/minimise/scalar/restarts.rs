//! Points from which a descent may find a lower minimum, where a cost is known to have several.

use super::minimiser::{Minimiser, Point};
use super::search::Minimum;
use crate::Result;
use crate::minimise::Variable;
use crate::quadrature::even_edges;

/// The steps of a scan. Over four standard deviations each changes a parabola's minimum by 0.003 at most.
const STEPS: usize = 40;
/// They shrink a coefficient by 1e-18, and beside one that much larger the constant term is lost to rounding.
const MOST_HALVINGS: usize = 60;
/// A rise below this may be rounding.
const LEVEL: f64 = 1e-3;

/// The one of some points that has the least score, if that is negative.
fn best(
    minimiser: &Minimiser,
    points: impl Iterator<Item = Vec<f64>>,
    score: impl Fn(&Point) -> f64,
) -> Result<Option<Point>> {
    let found: Vec<_> = points.map(|values| minimiser.at(&values)).collect::<Result<_>>()?;
    Ok(found.into_iter().flatten().filter(|point| score(point) < 0.0).min_by(|a, b| score(a).total_cmp(&score(b))))
}

pub(super) fn restarts(minimiser: &Minimiser, minimum: &Minimum) -> Result<Vec<Point>> {
    let (Minimum { point, metric, held, idle, .. }, mut found) = (minimum, Vec::new());
    let rise = |other: &Point| other.cost.value - point.cost.value;

    // Coefficients that have run towards infinity may go on from the other side, with the opposite sign.
    for coefficients in minimiser.objective.projective_groups() {
        let scaled = |from: &Point, factor: f64| {
            let mut values = from.values.clone();
            coefficients.iter().for_each(|&index| values[index] *= factor);
            minimiser.at(&values)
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
    for &index in idle {
        let Variable { lower, upper, .. } = minimiser.variables()[index];
        let values = even_edges((lower, upper), STEPS).into_iter().filter(|_| (upper - lower).is_finite());
        let at = |value: f64| [&point.values[..index], &[value], &point.values[index + 1..]].concat();
        let pull = |other: &Point, held: usize| other.cost.gradient[held] / point.cost.gradient[held];
        let least_pull = |other: &Point| held.iter().map(|&held| pull(other, held)).fold(0.0, f64::min);
        found.extend(best(minimiser, values.map(at), least_pull)?);
    }

    // A kink may catch on any event close to the minimum.
    let movers = minimiser.kink_movers.borrow().clone();
    for index in movers.into_iter().filter(|index| metric.is_positive && metric.moved.contains(index)) {
        let deviations = even_edges((-2.0, 2.0), STEPS).into_iter().filter(|deviations| deviations.abs() > 0.01);
        let points = deviations.map(|deviations| metric.step(&point.values, &metric.deviation(index, deviations)));
        found.extend(best(minimiser, points, rise)?);
    }
    Ok(found)
}
