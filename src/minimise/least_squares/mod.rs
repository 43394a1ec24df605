//! The least sum of squares of some residuals, and the covariance there.

mod contest;
mod curvature;
mod solver;

use std::ops::ControlFlow;

pub use contest::Contest;
use curvature::Curvature;
pub use curvature::Standing;
pub use solver::{Ending, Outcome};

use super::profile::Conditional;
use super::{Best, Matrix, Profiler, Variable};
use crate::error::ensure;
use crate::{Error, ErrorKind, Result};

/// For each point of a profile. It starts next to its minimum, and seldom needs five.
const PROFILE_ITERATIONS: usize = 100;

/// Differences between a model and data, each divided by its error. There are more of them than variables.
pub trait Residuals {
    fn residuals(&self, x: &[f64]) -> Result<Vec<f64>>;

    /// It is asked only for points that the descent has moved to.
    fn linearise(&self, x: &[f64]) -> Result<Linearised>;

    /// Whether the residuals are linear in a variable, so that a step along it may be of any length.
    fn is_linear(&self, _index: usize) -> bool {
        false
    }

    /// Tells that a descent begins, which may be far from the last one.
    fn restart(&self) {}
}

/// Whether an objective refuses some values, and nothing worse has happened.
pub fn is_refusal(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Value | ErrorKind::Limit)
}

/// The residuals at `x`, and the Jacobian: a column of their derivatives for each variable.
pub struct Linearised {
    pub x: Vec<f64>,
    pub residuals: Vec<f64>,
    pub columns: Vec<Vec<f64>>,
}

/// A Gaussian constraint: what another measurement says of a parameter. It adds `((value - mean) / sigma)²` to χ².
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prior {
    /// The measured value.
    pub mean: f64,
    /// Its standard deviation.
    pub sigma: f64,
}

impl Prior {
    pub(crate) fn residual(self, value: f64) -> f64 {
        (value - self.mean) / self.sigma
    }
}

pub struct LeastSquares<'a> {
    pub objective: &'a dyn Residuals,
    pub variables: Vec<Variable>,
    /// Each with the index of its variable. They count as further residuals.
    pub priors: Vec<(usize, Prior)>,
    /// If the data has none, the scatter of the residuals stands for them.
    pub has_errors: bool,
    /// The χ² that the rounding of the model alone would give.
    pub noise: f64,
    /// The relative error of the derivatives, squared. A direction that curves less than that is flat.
    pub flatness: f64,
}

impl LeastSquares<'_> {
    fn residuals(&self, x: &[f64]) -> Result<Vec<f64>> {
        let of_priors = self.priors.iter().map(|&(index, prior)| prior.residual(x[index]));
        Ok(self.objective.residuals(x)?.into_iter().chain(of_priors).collect())
    }

    fn linearise(&self, x: &[f64]) -> Result<Linearised> {
        let mut found = self.objective.linearise(x)?;
        for &(own, prior) in &self.priors {
            found.residuals.push(prior.residual(x[own]));
            for (index, column) in found.columns.iter_mut().enumerate() {
                column.push(if index == own { prior.sigma.recip() } else { 0.0 });
            }
        }
        Ok(found)
    }

    /// For the profile of one variable, about the values that a fit found.
    pub fn profiler<'a>(&'a self, index: usize, values: Vec<f64>, covariance: &'a Matrix) -> Result<Profiler<'a>> {
        let curvature = Curvature::new(self, &self.linearise(&values)?, None);
        let best = Best { values, cost: curvature.chi2, covariance, unit: curvature.variance };
        ensure!(best.unit > 0.0, Value, "data without errors that the model fits exactly gives a profile no scale");
        let descend = move |start: &[f64]| {
            let first = match self.linearise(start) {
                Ok(first) if first.residuals.iter().all(|residual| residual.is_finite()) => first,
                Err(error) if !is_refusal(&error) => return Err(error),
                _ => return Ok(None),
            };
            let found = self.descend(first, Some(index), PROFILE_ITERATIONS, &mut |_, _| ControlFlow::Continue(()))?;
            let converged = found.ending == Ending::Converged;
            Ok(Some(Conditional { values: found.x, cost: found.curvature.chi2, converged }))
        };
        // A few times what a descent that has converged may leave.
        let noise = 5.0 * solver::NEAR_ENOUGH * curvature.unit / best.unit;
        Ok(Profiler { variables: &self.variables, index, best, noise, descend: Box::new(descend), known: Vec::new() })
    }
}
