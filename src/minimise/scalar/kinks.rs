//! The minimum of a cost that has many kinks, as the likelihood of `exp(-abs(x - m))` has.

use super::EDM_GOAL;
use super::metric::Metric;
use super::minimiser::{Minimiser, Point};
use crate::Result;
use crate::minimise::dot;

const MOST_STEPS: usize = 200;

/// Descends by Wolfe's method: where a short step fails, the gradient beyond the kink is mixed in. The point that it
/// gives has the shortest such mixture for its gradient, which vanishes at a minimum.
pub fn descend(minimiser: &Minimiser, metric: &Metric, mut point: Point) -> Result<Point> {
    // In standard deviations. It is the accuracy of the result, and must change the cost by more than its noise.
    let shortest = if minimiser.is_noisy() { 0.05 } else { 1e-3 };
    'steps: for _ in 0..MOST_STEPS {
        let (newton, edm) = (metric.newton(&point), metric.edm(&point));
        if edm < EDM_GOAL / 10.0 {
            break;
        }
        let (mut share, least) = (1.0f64, shortest / (2.0 * edm).sqrt());
        let beyond = loop {
            let lengths: Vec<f64> = newton.iter().map(|length| share.max(least) * length).collect();
            match minimiser.at(&metric.step(&point.values, &lengths))? {
                // It must gain a fifth of what the derivative promises.
                Some(next) if next.cost.value < point.cost.value - 0.4 * share.max(least) * edm => {
                    point = next;
                    continue 'steps;
                }
                next if share <= least => break next,
                _ => share /= 4.0,
            }
        };
        let Some(beyond) = beyond else { break };
        let change: Vec<f64> = newton.iter().zip(metric.newton(&beyond)).map(|(here, there)| here - there).collect();
        let mix = (dot(&newton, &change) / dot(&change, &change)).min(1.0);
        if !(mix > 0.0 && mix.is_finite()) {
            break;
        }
        point.cost.gradient.iter_mut().zip(&beyond.cost.gradient).for_each(|(own, other)| *own += mix * (other - *own));
    }
    Ok(point)
}
