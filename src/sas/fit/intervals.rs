//! What a result can tell beyond its covariance: profiles, asymmetric errors, and the errors of formulas.

use super::problem::Problem;
use super::{FitOptions, FitResult, FittedParameter};
use crate::error::ensure;
use crate::minimise::{Profiler, bilinear};
use crate::sas::spelling::unknown;
use crate::sas::{AsymmetricError, DataSet, Model, Profile};
use crate::{Evaluator, Expr, Result};

/// What a fit was given. A profile sets the problem up again from it, so that a result holds no memory on the device.
#[derive(Debug)]
pub(super) struct Source {
    pub model: Model,
    pub data: Vec<DataSet>,
    pub options: FitOptions,
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.model.name() == other.model.name() && self.options == other.options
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
        // An expression's names have no brackets.
        let plain = |text: &str| text.replace(['[', ']'], "_");
        let names: Vec<_> = self.parameters.iter().map(|parameter| plain(&parameter.name)).collect();
        let expr = Expr::parse(&plain(formula))?;
        if let Some(name) = expr.variables().iter().find(|name| !names.contains(name)) {
            let separate = name.strip_suffix('_').and_then(|name| name.rsplit_once('_'));
            let name = separate.map_or(name.clone(), |(name, curve)| format!("{name}[{curve}]"));
            return Err(unknown("parameter", &name, self.parameters.iter().map(|parameter| &parameter.name)));
        }
        let gradient = self.varied().map(|parameter| expr.derivative(&plain(&parameter.name)));
        let outputs: Vec<_> = [Ok(expr.clone())].into_iter().chain(gradient).collect::<Result<_>>()?;
        let values: Vec<_> = self.parameters.iter().map(|parameter| std::slice::from_ref(&parameter.value)).collect();
        let found = Evaluator::new(&outputs, &names)?.run(&values)?.concat();
        Ok((found[0], bilinear(&self.covariance, &found[1..], &found[1..]).abs().sqrt()))
    }

    fn along<T>(&self, name: &str, work: impl FnOnce(Profiler) -> Result<T>) -> Result<T> {
        let (names, values): (Vec<_>, _) =
            self.varied().map(|FittedParameter { name, value, .. }| (name.as_str(), *value)).unzip();
        let index = names.iter().position(|known| *known == name);
        let index = index.ok_or_else(|| unknown("varied parameter", name, names))?;
        let Source { model, data, options } = &*self.source;
        let problem = Problem::new(model, data, options, &mut Vec::new())?;
        work(problem.least_squares().profiler(index, values, &self.covariance)?)
    }
}
