//! The local minimum that a start leads to.

use super::metric::Metric;
use super::minimiser::{Minimiser, Point};
use super::{EDM_GOAL, MOST_ROUNDS, kinks};
use crate::Result;

pub struct Minimum {
    pub point: Point,
    /// Of the parameters that no bound holds.
    pub metric: Metric,
    /// The parameters that lie on a bound.
    pub at_bound: Vec<usize>,
    /// Those of them beyond whose bounds the cost would fall.
    pub held: Vec<usize>,
    /// The parameters that have no effect while those are held, such as the shape of a part whose yield is zero.
    pub idle: Vec<usize>,
}

impl Minimum {
    pub fn has_converged(&self) -> bool {
        self.metric.edm(&self.point) < EDM_GOAL
    }
}

/// Descends and measures the curvature in turn, along the parameters that `metric` moves.
pub fn search(minimiser: &Minimiser, mut point: Point, mut metric: Metric) -> Result<Minimum> {
    let mut round = 0;
    loop {
        let before = point.cost.value;
        point = minimiser.onto_bounds(minimiser.descend(&point, &metric)?, &metric)?;
        minimiser.notice_kinks(&point.values)?;
        let side = |index: usize| minimiser.against_bound(&point, &metric, index);
        let those = |test: &dyn Fn(usize) -> bool| {
            metric.moved.iter().copied().filter(|&index| test(index)).collect::<Vec<_>>()
        };
        let (at_bound, held) = (those(&|index| side(index).is_some()), those(&|index| side(index) == Some(true)));
        let is_bounded = point.values.iter().zip(minimiser.variables()).any(|(&x, v)| x == v.lower || x == v.upper);
        let mut idle = Vec::new();
        for index in those(&|index| is_bounded && point.cost.gradient[index] == 0.0) {
            idle.extend(minimiser.is_idle(&point, &metric, index)?.then_some(index));
        }
        let loose = those(&|index| !held.contains(&index) && !idle.contains(&index));
        let is_held = loose.len() < metric.moved.len();
        let guess =
            if is_held { Metric::diagonal(loose, point.values.len(), |p| metric.width(p)) } else { metric.clone() };
        let mut minimum = Minimum { metric: guess.settle(minimiser, &point)?, point, at_bound, held, idle };
        let is_kinked = minimiser.is_kinked();
        if is_kinked && minimum.metric.is_positive {
            minimum.point = kinks::descend(minimiser, &minimum.metric, minimum.point)?;
        }

        // Close to the minimum the gradient is a surer guide than the value, whose changes drown in rounding.
        let measured_at = minimum.metric.edm(&minimum.point);
        for _ in 0..if minimum.metric.is_positive && measured_at < 1.0 && !is_kinked { 4 } else { 0 } {
            let Minimum { point, metric, .. } = &mut minimum;
            let edm = metric.edm(point);
            let next = if edm < EDM_GOAL / 10.0 {
                None
            } else {
                minimiser.at(&metric.step(&point.values, &metric.newton(point)))?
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
        let stays_inside = newton.iter().zip(minimiser.variables()).all(|(&x, variable)| variable.allows(x));
        let is_usable = minimum.metric.is_positive && !is_held && stays_inside;
        metric = if is_usable { minimum.metric } else { metric.guide(minimiser, &point)? };
    }
}
