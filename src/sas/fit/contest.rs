//! Refines the user's start and those of the search, and keeps the best.

use std::ops::ControlFlow;

use super::minimise::{self, Ending, NEAR_ENOUGH, Outcome};
use super::problem::{Problem, is_refusal};
use super::{FitOptions, FitProgress, search};
use crate::Result;

/// Each start gets so many iterations to show its worth. One in the right minimum seldom needs ten.
const HEAT: usize = 12;

/// The most times that a second scan may lead on to a better minimum. A rippled valley takes several.
const HOPS: usize = 16;

/// χ² for each degree of freedom, under which a fit leaves no room for a much better one.
const GOOD: f64 = 1.3;

/// Reports all the refinements as one.
struct Reporter<'a> {
    listener: &'a mut dyn FnMut(FitProgress) -> ControlFlow<()>,
    so_far: FitProgress,
    is_stopped: bool,
}

impl Reporter<'_> {
    fn report(&mut self, iterations: usize, chi2: f64) -> ControlFlow<()> {
        self.so_far = FitProgress { iterations, chi2: self.so_far.chi2.min(chi2) };
        self.is_stopped = self.is_stopped || (self.listener)(self.so_far).is_break();
        if self.is_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// A few iterations, which end early if at their pace they would never near the best χ² so far.
    fn heat(&mut self, problem: &Problem, start: Vec<f64>, most: usize) -> Result<Outcome> {
        let (FitProgress { iterations: before, chi2: best }, mut previous) = (self.so_far, f64::INFINITY);
        minimise::run(problem, start, most.min(HEAT), &mut |FitProgress { iterations, chi2 }| {
            self.report(before + iterations, chi2)?;
            let gain = std::mem::replace(&mut previous, chi2) - chi2;
            let is_hopeless = iterations >= 2 && chi2 - HEAT as f64 * gain > 2.0 * best;
            if is_hopeless { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }

    /// The best of what these starts lead to.
    fn challenge(&mut self, problem: &Problem, starts: Vec<Vec<f64>>, most: usize) -> Result<Option<Outcome>> {
        let mut best: Option<Outcome> = None;
        for start in starts {
            if self.is_stopped && best.is_some() {
                break;
            }
            match self.heat(problem, start, most) {
                Ok(outcome) if best.as_ref().is_none_or(|best| beats(&outcome, best)) => best = Some(outcome),
                Err(error) if !is_refusal(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(best)
    }

    fn finish(&mut self, problem: &Problem, outcome: Outcome, most: usize) -> Result<Outcome> {
        let was_cut_short = matches!(outcome.ending, Ending::OutOfIterations | Ending::Stopped);
        if !was_cut_short || outcome.iterations >= most || self.is_stopped {
            return Ok(outcome);
        }
        let (before, left) = (self.so_far.iterations, most - outcome.iterations);
        let rest = minimise::run(problem, outcome.x, left, &mut |now| self.report(before + now.iterations, now.chi2))?;
        Ok(Outcome { iterations: outcome.iterations + rest.iterations, ..rest })
    }
}

fn beats(rival: &Outcome, holder: &Outcome) -> bool {
    rival.curvature.chi2 < holder.curvature.chi2 - NEAR_ENOUGH * holder.curvature.unit
}

pub(super) fn run(
    problem: &Problem,
    start: Vec<f64>,
    options: &FitOptions,
    listener: &mut dyn FnMut(FitProgress) -> ControlFlow<()>,
) -> Result<Outcome> {
    let most = options.max_iterations;
    let so_far = FitProgress { iterations: 0, chi2: f64::INFINITY };
    let mut reporter = Reporter { listener, so_far, is_stopped: false };
    let others = match options.search && most > 0 {
        true => search::starts(problem, &start, &mut |chi2| reporter.report(0, chi2))?,
        false => Vec::new(),
    };
    if others.is_empty() {
        return minimise::run(problem, start, most, &mut |now| reporter.report(now.iterations, now.chi2));
    }
    // The search's χ² is only rough.
    reporter.so_far = so_far;

    let found = reporter.challenge(problem, others, most)?;
    let own = reporter.heat(problem, start, most)?;
    // Of minima that are as good, such as those of a box with its sides swapped, the user's own stands.
    let mut best = reporter.finish(problem, found.filter(|found| beats(found, &own)).unwrap_or(own), most)?;
    for _ in 0..HOPS {
        let (FitProgress { iterations, .. }, chi2) = (reporter.so_far, best.curvature.chi2);
        if reporter.is_stopped {
            break;
        }
        let is_good = problem.has_errors() && best.curvature.unit < GOOD;
        let rivals = search::rivals(problem, &best.x, is_good, &mut |_| reporter.report(iterations, chi2))?;
        match reporter.challenge(problem, rivals, most)?.filter(|rival| beats(rival, &best)) {
            Some(rival) => best = rival,
            None => break,
        }
    }
    let best = reporter.finish(problem, best, most)?;
    if reporter.is_stopped {
        return Ok(Outcome { ending: Ending::Stopped, iterations: reporter.so_far.iterations, ..best });
    }
    Ok(best)
}
