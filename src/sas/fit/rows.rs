//! The rows of a result's table.

use super::labels::label;
use super::problem::Problem;
use super::variables::{has_own_points, with_widths};
use super::{FitOptions, FittedParameter};
use crate::Result;
use crate::minimise::least_squares::{Outcome, Standing};
use crate::minimise::{bilinear, dot};
use crate::sas::{Geometry, Parameter, ParameterKind, Values};

struct Rows<'a> {
    problem: &'a Problem,
    outcome: &'a Outcome,
    covariance: &'a [Vec<f64>],
    /// Each curve's values at the minimum.
    values: Vec<Values>,
    /// The same for a small step in each variable, with that step.
    moved: Vec<(f64, Vec<Values>)>,
}

pub(super) fn parameters(
    problem: &Problem,
    outcome: &Outcome,
    covariance: &[Vec<f64>],
    options: &FitOptions,
) -> Result<Vec<FittedParameter>> {
    let x = &outcome.x;
    let moved = problem.variables.iter().enumerate().map(|(index, variable)| {
        let size = 1e-7 * x[index].abs().max(0.05 * variable.typical);
        let by = |step: f64| {
            let mut x = x.clone();
            x[index] += step;
            problem.all_values_at(&x).map(|values| (step, values))
        };
        by(size).or_else(|_| by(-size))
    });
    let rows =
        Rows { problem, outcome, covariance, values: problem.all_values_at(x)?, moved: moved.collect::<Result<_>>()? };
    let (mut parameters, mut seen) = (Vec::new(), Vec::new());
    for (parameter, is_width) in rows.values.iter().flat_map(|values| with_widths(values.parameters())) {
        if !seen.contains(&parameter.name) {
            parameters.extend(rows.of(&parameter, is_width, options)?);
            seen.push(parameter.name);
        }
    }
    Ok(parameters)
}

impl Rows<'_> {
    /// One for each variable of this name, and one for the curves that hold it alike.
    fn of(&self, parameter: &Parameter, is_width: bool, options: &FitOptions) -> Result<Vec<FittedParameter>> {
        let (name, variables) = (&parameter.name, &self.problem.variables);
        let own: Vec<usize> = (0..variables.len()).filter(|&index| variables[index].name == *name).collect();
        let mut rows: Vec<_> =
            own.iter().map(|&index| (variables[index].curve, self.varied(parameter, index))).collect();
        let mut held = Vec::new();
        for curve in (0..self.values.len()).filter(|&curve| self.values[curve].knows(name)) {
            if own.iter().all(|&index| !variables[index].acts_on(curve)) {
                held.push((curve, self.held(parameter, curve)?));
            }
        }
        let (mut apart, mut shared): (Vec<_>, Vec<_>) =
            held.into_iter().partition(|(curve, _)| options.is_own(name, *curve));
        let is_alike = shared
            .windows(2)
            .all(|pair| pair[0].1.value == pair[1].1.value && pair[0].1.gradient == pair[1].1.gradient);
        if !is_alike || rows.iter().any(|(curve, _)| curve.is_none()) {
            apart.append(&mut shared);
        }
        let is_2d = self.problem.curves.iter().any(|curve| matches!(curve.data.geometry, Geometry::Detector { .. }));
        let is_shown = |row: &FittedParameter| match parameter.kind {
            _ if row.formula.is_some() => true,
            ParameterKind::Orientation => is_2d,
            ParameterKind::Magnetic => row.value != parameter.default,
            _ => !is_width || row.value != 0.0,
        };
        rows.extend(shared.into_iter().take(1).map(|(_, row)| (None, row)).filter(|(_, row)| is_shown(row)));
        rows.extend(apart.into_iter().map(|(curve, row)| (Some(curve), row)));
        rows.sort_by_key(|(curve, _)| *curve);
        Ok(rows.into_iter().map(|(curve, row)| FittedParameter { name: label(name, curve), ..row }).collect())
    }

    fn blank(&self, parameter: &Parameter, value: f64, state: &'static str, gradient: Vec<f64>) -> FittedParameter {
        let error = bilinear(self.covariance, &gradient, &gradient).sqrt();
        let error = Some(error).filter(|error| !error.is_nan() && gradient.iter().any(|&part| part != 0.0));
        let (name, units) = (parameter.name.clone(), parameter.units.clone());
        let (asymmetric_error, prior, bounds, formula) = Default::default();
        FittedParameter { name, value, error, asymmetric_error, prior, units, bounds, state, formula, gradient }
    }

    fn varied(&self, parameter: &Parameter, index: usize) -> FittedParameter {
        let (variable, x) = (&self.problem.variables[index], &self.outcome.x);
        let state = match self.outcome.curvature.standings[index] {
            Standing::Determined => "fitted",
            Standing::AtBound(_) => "at_bound",
            Standing::Undetermined => "undetermined",
        };
        let row = self.blank(parameter, x[index], state, (0..x.len()).map(|other| f64::from(other == index)).collect());
        FittedParameter { prior: variable.prior, bounds: Some((variable.lower, variable.upper)), ..row }
    }

    fn held(&self, parameter: &Parameter, curve: usize) -> Result<FittedParameter> {
        let (name, values) = (&parameter.name, &self.values[curve]);
        let mut value = values.get(name)?;
        let gradient = self.moved.iter().map(|(step, moved)| Ok((moved[curve].get(name)? - value) / step));
        let gradient = gradient.collect::<Result<_>>()?;
        if has_own_points(values, name) {
            value = values.weighted(name).map(|(points, weights)| dot(&points, &weights))?;
        }
        let constraint = self.problem.constraints.iter().find(|each| each.target.0 == curve && each.target.1 == *name);
        let state = match constraint {
            Some(_) => "constrained",
            None if self.problem.unused.contains(name) => "unused",
            None => "fixed",
        };
        let formula = constraint.map(|constraint| constraint.formula.clone());
        Ok(FittedParameter { formula, ..self.blank(parameter, value, state, gradient) })
    }
}
