//! Refines several starts a little, and only the best of them to the end.

use std::ops::ControlFlow;

use super::solver::{Ending, NEAR_ENOUGH, Outcome};
use super::{LeastSquares, is_refusal};
use crate::Result;
use crate::minimise::Monitor;

/// Each start gets so many iterations to show its worth. One in the right minimum seldom needs ten.
const HEAT: usize = 12;

pub struct Contest<'a> {
    pub problem: &'a LeastSquares<'a>,
    pub monitor: &'a Monitor<'a>,
    /// The most iterations for each start.
    pub most: usize,
}

impl Contest<'_> {
    /// Goes downhill from one start alone.
    pub fn refine(&self, start: &[f64]) -> Result<Outcome> {
        self.descend(start, self.most, |_, _| false)
    }

    /// A few iterations, which end early if at their pace they would never near the best χ² so far.
    pub fn heat(&self, start: &[f64]) -> Result<Outcome> {
        let (best, mut previous) = (self.monitor.so_far().cost, f64::INFINITY);
        self.descend(start, self.most.min(HEAT), |iterations, chi2| {
            let gain = std::mem::replace(&mut previous, chi2) - chi2;
            iterations >= 2 && chi2 - HEAT as f64 * gain > 2.0 * best
        })
    }

    /// The best of what these starts lead to in their heats.
    pub fn best_of(&self, starts: &[Vec<f64>]) -> Result<Option<Outcome>> {
        let mut best: Option<Outcome> = None;
        for start in starts {
            if self.monitor.is_stopped() && best.is_some() {
                break;
            }
            match self.heat(start) {
                Ok(outcome) if best.as_ref().is_none_or(|best| outcome.beats(best)) => best = Some(outcome),
                Err(error) if !is_refusal(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(best)
    }

    /// Goes on from the end of a heat.
    pub fn finish(&self, outcome: Outcome) -> Result<Outcome> {
        let was_cut_short = matches!(outcome.ending, Ending::OutOfIterations | Ending::Stopped);
        if !was_cut_short || outcome.iterations >= self.most || self.monitor.is_stopped() {
            return Ok(outcome);
        }
        let rest = self.descend(&outcome.x, self.most - outcome.iterations, |_, _| false)?;
        Ok(Outcome { iterations: outcome.iterations + rest.iterations, ..rest })
    }

    fn descend(&self, start: &[f64], most: usize, mut is_hopeless: impl FnMut(usize, f64) -> bool) -> Result<Outcome> {
        self.problem.objective.restart();
        self.problem.descend(self.problem.linearise(start)?, None, most, &mut |iterations, chi2| {
            self.monitor.advance(iterations.min(1), chi2)?;
            if is_hopeless(iterations, chi2) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }
}

impl Outcome {
    /// Whether it is lower by more than two descents into one minimum may differ.
    pub fn beats(&self, other: &Outcome) -> bool {
        self.curvature.chi2 < other.curvature.chi2 - NEAR_ENOUGH * other.curvature.unit
    }
}
