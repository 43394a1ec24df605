//! What a fit found.

use std::sync::Arc;

use super::intervals::Source;
use super::problem::Problem;
use super::rows;
use crate::Result;
use crate::minimise::dot;
use crate::minimise::least_squares::{Ending, Outcome, Standing};
use crate::sas::{AsymmetricError, DataSet, Precision, Prior, Values};

/// How a fit ended. Where several hold, it is the one that is listed last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FitStatus {
    /// At a minimum, with an error for each parameter that varied.
    Converged,
    /// At a minimum on a bound. That parameter has no error, and the others' are for it held there.
    AtBound,
    /// At a minimum that does not determine some parameters. They have no errors.
    Singular,
    /// Not at a minimum: the iterations ran out, or no step helped. No parameter has an error.
    NotConverged,
    /// Stopped on request, at the best values so far. No parameter has an error.
    Stopped,
}

impl FitStatus {
    /// `converged`, `at_bound`, `singular`, `not_converged` or `stopped`.
    pub fn name(self) -> &'static str {
        ["converged", "at_bound", "singular", "not_converged", "stopped"][self as usize]
    }

    /// Whether the fit reached a minimum.
    pub fn is_minimum(self) -> bool {
        matches!(self, Self::Converged | Self::AtBound | Self::Singular)
    }
}

/// A parameter at the end of a fit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FittedParameter {
    /// The model's name for it. One that is separate ends in its curve's number, as `scale[2]` does.
    pub name: String,
    /// Where it ended. For a size that was given as values and weights, their mean.
    pub value: f64,
    /// One standard deviation. See [`FitStatus`] for when one that varied has none.
    pub error: Option<f64>,
    /// What [`FitResult::minos`] found.
    pub asymmetric_error: Option<AsymmetricError>,
    /// What the fit was told of it.
    pub prior: Option<Prior>,
    /// The model's units for it.
    pub units: String,
    /// The bounds within which it varied, or none if it was held.
    pub bounds: Option<(f64, f64)>,
    /// `fitted`, `at_bound` or `undetermined` if it varied. Else `fixed`, `constrained`, or `unused` if it had no
    /// effect at the start.
    pub state: &'static str,
    /// Its constraint.
    pub formula: Option<String>,
    /// Its derivatives by those that varied.
    pub(super) gradient: Vec<f64>,
}

/// One data set with its fit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FittedCurve {
    /// The points that were used, in order of q and without their resolution.
    pub data: DataSet,
    /// `pinhole`, `slit` or `none`.
    pub smearing: &'static str,
    /// The smeared model at each point.
    pub fit: Vec<f64>,
    /// Data minus fit, divided by the error if there is one.
    pub residuals: Vec<f64>,
    /// This curve's part of χ², which includes its weight.
    pub chi2: f64,
    /// The factor on its χ².
    pub weight: f64,
    /// Its model's name.
    pub model: String,
    /// What gives `fit` in a kernel's call.
    pub values: Values,
}

/// The outcome of [`fit`](super::fit). It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FitResult {
    /// The model's name, or those of the curves' models.
    pub model: String,
    /// What the model was computed in.
    pub precision: Precision,
    /// How it ended.
    pub status: FitStatus,
    /// The sum of the squared residuals, with those of any priors.
    pub chi2: f64,
    /// The number of points and priors, less the number of parameters that varied.
    pub degrees_of_freedom: usize,
    /// How many steps it took from the start that won.
    pub iterations: usize,
    /// In the model's order, without the angles and the widths that are fixed at zero.
    pub parameters: Vec<FittedParameter>,
    /// Between the parameters that [varied](Self::varied), in order. NaN where one has no error.
    pub covariance: Vec<Vec<f64>>,
    /// In the order of the data sets.
    pub curves: Vec<FittedCurve>,
    /// The points that were left out, and the reason for any status but `Converged`.
    pub warnings: Vec<String>,
    pub(super) source: Arc<Source>,
}

impl FitResult {
    /// The parameter of this name.
    pub fn parameter(&self, name: &str) -> Option<&FittedParameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    /// The parameters that were not held.
    pub fn varied(&self) -> impl Iterator<Item = &FittedParameter> {
        self.parameters.iter().filter(|parameter| parameter.bounds.is_some())
    }

    pub(super) fn new(
        problem: &Problem,
        outcome: &Outcome,
        mut warnings: Vec<String>,
        source: Arc<Source>,
    ) -> Result<Self> {
        let Outcome { x, curvature, iterations, .. } = outcome;
        let status = diagnose(problem, outcome, &mut warnings);
        let curves = curves(problem, x)?;
        let of_priors =
            problem.variables.iter().zip(x).filter_map(|(variable, &x)| Some(variable.prior?.residual(x).powi(2)));
        let chi2: f64 = curves.iter().map(|curve| curve.chi2).chain(of_priors).sum();
        let covariance =
            if status.is_minimum() { curvature.covariance() } else { vec![vec![f64::NAN; x.len()]; x.len()] };

        let parameters = rows::parameters(problem, outcome, &covariance, &source.options)?;
        let mut models: Vec<&str> = source.models.iter().map(|model| model.name()).collect();
        if models.iter().all(|name| *name == models[0]) {
            models.truncate(1);
        }
        let (model, precision, iterations) = (models.join(", "), problem.precision, *iterations);
        Ok(Self {
            model,
            precision,
            status,
            chi2,
            degrees_of_freedom: problem.degrees_of_freedom(),
            iterations,
            parameters,
            covariance,
            curves,
            warnings,
            source,
        })
    }
}

fn curves(problem: &Problem, x: &[f64]) -> Result<Vec<FittedCurve>> {
    let (mut points, values) = (problem.points().zip(problem.intensities(x)?), problem.all_values_at(x)?);
    let curves = problem.curves.iter().enumerate().map(|(index, curve)| {
        let (own, weight) = (points.by_ref().take(curve.data.q.len()), curve.weight);
        let (fit, residuals): (_, Vec<_>) =
            own.map(|(point, fit)| (fit, (point.intensity - fit) / point.error / weight.sqrt())).unzip();
        let (chi2, values) = (weight * dot(&residuals, &residuals), problem.for_kernel(&values, index));
        let (data, model) = (curve.data.clone(), curve.kernel.model().name().into());
        FittedCurve { data, smearing: curve.smearing, fit, residuals, chi2, weight, model, values }
    });
    Ok(curves.collect())
}

fn diagnose(problem: &Problem, outcome: &Outcome, warnings: &mut Vec<String>) -> FitStatus {
    /// χ² for each degree of freedom, above which a fit is plainly poor.
    const POOR: f64 = 10.0;
    let Outcome { curvature, ending, iterations, .. } = outcome;
    let mut status = FitStatus::Converged;
    let mut undetermined = Vec::new();
    for (variable, standing) in problem.variables.iter().zip(&curvature.standings) {
        match standing {
            Standing::Determined => {}
            Standing::Undetermined => undetermined.push(variable.label()),
            Standing::AtBound(bound) => {
                let name = variable.label();
                warnings.push(match variable.is_open_ended && *bound == variable.upper {
                    true => {
                        format!("{name} is too large for the data's least q to measure, and was stopped at {bound:.0}")
                    }
                    false => format!("{name} is at its bound, {bound}, and so has no error"),
                });
                status = FitStatus::AtBound;
            }
        }
    }
    if !undetermined.is_empty() {
        let advice = if undetermined.len() == 1 { "fix it" } else { "fix one of them" };
        warnings.push(format!("the data does not determine {}; {advice}, or start elsewhere", undetermined.join(", ")));
        status = FitStatus::Singular;
    }
    let or_double = if problem.precision == Precision::Single { ", or double precision" } else { "" };
    let (status, warning) = match ending {
        Ending::Converged if problem.has_errors() && curvature.unit > POOR => (
            status,
            "χ² is far too large for the data's errors: this may be the wrong model, or a false minimum".into(),
        ),
        Ending::Converged => return status,
        Ending::Stalled => (
            FitStatus::NotConverged,
            format!("no step lowers χ², yet this is not a smooth minimum; try another start{or_double}"),
        ),
        Ending::OutOfIterations => {
            (FitStatus::NotConverged, format!("the fit did not converge in {iterations} iterations"))
        }
        Ending::Stopped => (FitStatus::Stopped, format!("the fit was stopped after {iterations} iterations")),
    };
    warnings.push(warning);
    status
}
