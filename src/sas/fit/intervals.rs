//! What a result can tell beyond its covariance: profiles, asymmetric errors, the errors of formulas, and χ² anywhere.

use super::labels::{bracketed, plain};
use super::problem::{Problem, Purpose};
use super::{FitOptions, FitResult, FittedParameter};
use crate::error::ensure;
use crate::minimise::{Profiler, bilinear, dot};
use crate::sas::spelling::unknown;
use crate::sas::{AsymmetricError, DataSet, Model, Profile};
use crate::{Evaluator, Expr, Result};

/// What a fit was given. A profile sets the problem up again from it, so that a result holds no memory on the device.
#[derive(Debug)]
pub(super) struct Source {
    pub models: Vec<Model>,
    pub data: Vec<DataSet>,
    pub options: FitOptions,
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.models.iter().map(Model::name).eq(other.models.iter().map(Model::name)) && self.options == other.options
    }
}

impl FitResult {
    /// Scans a parameter that varied over values within its bounds, minimising χ² over the others at each.
    pub fn profile(&self, name: &str, values: &[f64]) -> Result<Profile> {
        self.along(name, |profiler| profiler.scan(values))
    }

    /// Finds where a parameter's profile has risen by 1 on each side, as MINOS does, and keeps that with the parameter.
    pub fn minos(&mut self, name: &str) -> Result<AsymmetricError> {
        let status = self.status.name();
        ensure!(self.status.is_minimum(), Value, "asymmetric errors need a minimum, but the fit's status is {status}");
        // Its interval may have no end, and rounding would then pass for one.
        let is_open = self.parameter(name).is_some_and(|parameter| parameter.state == "undetermined");
        ensure!(!is_open, Value, "the data does not determine {name}, so it has no interval; scan its profile instead");
        let error = self.along(name, |profiler| profiler.interval())?;
        let own = self.parameters.iter_mut().filter(|parameter| parameter.name == name);
        own.for_each(|parameter| parameter.asymmetric_error = Some(error));
        Ok(error)
    }

    /// The value and the error, to first order, of an [expression](Expr::parse) of the parameters, such as
    /// `radius + thickness` or `scale[2] / scale[1]`. The error is NaN if it depends on one that varied and has none.
    pub fn propagate(&self, formula: &str) -> Result<(f64, f64)> {
        let names: Vec<_> = self.parameters.iter().map(|parameter| plain(&parameter.name)).collect();
        let expr = Expr::parse(&plain(formula))?;
        if let Some(name) = expr.variables().iter().find(|name| !names.contains(name)) {
            return Err(unknown(
                "parameter",
                &bracketed(name),
                self.parameters.iter().map(|parameter| &parameter.name),
            ));
        }
        let moving: Vec<_> =
            self.parameters.iter().filter(|each| each.gradient.iter().any(|&part| part != 0.0)).collect();
        let gradient = moving.iter().map(|parameter| expr.derivative(&plain(&parameter.name)));
        let outputs: Vec<_> = [Ok(expr.clone())].into_iter().chain(gradient).collect::<Result<_>>()?;
        let values: Vec<_> = self.parameters.iter().map(|parameter| std::slice::from_ref(&parameter.value)).collect();
        let found = Evaluator::new(&outputs, &names)?.run(&values)?.concat();
        let by_variable = |index: usize| {
            let terms = moving.iter().zip(&found[1..]).filter(|(each, _)| each.gradient[index] != 0.0);
            terms.map(|(each, outer)| outer * each.gradient[index]).sum()
        };
        let gradient: Vec<f64> = (0..self.covariance.len()).map(by_variable).collect();
        Ok((found[0], bilinear(&self.covariance, &gradient, &gradient).abs().sqrt()))
    }

    /// χ² as a function of the parameters that varied, for a sampler.
    pub fn objective(&self) -> Result<Objective> {
        let problem = Problem::new(&self.source, &mut Vec::new())?;
        problem.shapes_for(&[self.varied().map(|parameter| parameter.value).collect()], Purpose::Step)?;
        let variance = if problem.has_errors() { 1.0 } else { self.chi2 / self.degrees_of_freedom as f64 };
        Ok(Objective { problem, variance })
    }

    fn along<T>(&self, name: &str, work: impl FnOnce(Profiler) -> Result<T>) -> Result<T> {
        let (names, values): (Vec<_>, _) =
            self.varied().map(|FittedParameter { name, value, .. }| (name.as_str(), *value)).unzip();
        let index = names.iter().position(|known| *known == name);
        let index = index.ok_or_else(|| unknown("varied parameter", name, names))?;
        let problem = Problem::new(&self.source, &mut Vec::new())?;
        work(problem.least_squares().profiler(index, values, &self.covariance)?)
    }
}

/// A fit's χ² with its priors, which is −2 ln of the posterior. Data without errors gets them from its scatter.
pub struct Objective {
    problem: Problem,
    variance: f64,
}

impl Objective {
    /// For each set of values of the parameters that [varied](FitResult::varied), in one call of each curve's kernel.
    /// It is infinite outside the bounds, and where the model fails.
    pub fn chi2(&self, xs: &[Vec<f64>]) -> Result<Vec<f64>> {
        let (variables, count) = (&self.problem.variables, self.problem.variables.len());
        ensure!(xs.iter().all(|x| x.len() == count), Shape, "each set needs a value for each of {count} parameters");
        let is_inside = |x: &&Vec<f64>| variables.iter().zip(*x).all(|(variable, &x)| variable.clamp(x) == x);
        let inside: Vec<Vec<f64>> = xs.iter().filter(is_inside).cloned().collect();
        let shapes = if inside.is_empty() { Vec::new() } else { self.problem.shapes_for(&inside, Purpose::Sample)? };
        let mut shapes = shapes.iter();
        let chi2 = |x: &Vec<f64>| {
            let residuals =
                self.problem.residuals_from(Some(x).filter(is_inside).and_then(|_| shapes.next())?, x).ok()?;
            let priors = variables.iter().zip(x).filter_map(|(variable, &x)| Some(variable.prior?.residual(x).powi(2)));
            Some(dot(&residuals, &residuals) / self.variance + priors.sum::<f64>()).filter(|chi2| !chi2.is_nan())
        };
        Ok(xs.iter().map(chi2).map(|chi2| chi2.unwrap_or(f64::INFINITY)).collect())
    }
}
