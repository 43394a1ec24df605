//! Which parameters vary, from where, and within what bounds.

use super::FitOptions;
use super::measured::Measured;
use crate::Result;
use crate::error::{ensure, error};
use crate::minimise::{self, least_squares::Prior};
use crate::sas::values::radius_mode;
use crate::sas::{Distribution, Model, Parameter, ParameterKind, Value, Values};

/// A width of zero is a stationary point, so none starts there.
const FIRST_WIDTH: f64 = 0.1;

/// A size that nothing else bounds stops at this over the least q, or at so many times its start. The data can hardly
/// tell it from infinity there, and would let it run on while each step costs more.
const LARGEST_PHASE: f64 = 50.0;
const LARGEST_GROWTH: f64 = 10.0;

/// What a variable does to the intensity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// It, or a term of it, is proportional to the variable.
    Amplitude,
    /// It changes by a factor, as with a lone contrast.
    Factor,
    Shape,
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub name: String,
    /// The one curve that it belongs to, if it is not shared.
    pub curve: Option<usize>,
    pub start: f64,
    pub lower: f64,
    pub upper: f64,
    /// A size that is usual for it, and not zero.
    pub typical: f64,
    pub prior: Option<Prior>,
    /// Whether the user asked for it to vary.
    pub is_asked_for: bool,
    pub has_start: bool,
    /// Whether it is a length, which the search scans.
    pub is_size: bool,
    /// Whether its upper bound is only as far as the data can see.
    pub is_open_ended: bool,
    pub role: Role,
}

impl Variable {
    pub fn acts_on(&self, curve: usize) -> bool {
        self.curve.is_none_or(|own| own == curve)
    }

    /// These two are applied on the host, in f64, and their derivatives are exact.
    pub fn is_linear(&self) -> bool {
        matches!(self.name.as_str(), "scale" | "background")
    }

    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.lower, self.upper)
    }

    pub fn label(&self) -> String {
        self.curve.map_or(self.name.clone(), |curve| format!("{}[{}]", self.name, curve + 1))
    }

    pub fn for_minimiser(&self) -> minimise::Variable {
        minimise::Variable { name: self.label(), lower: self.lower, upper: self.upper, typical: self.typical }
    }
}

/// Every parameter, each followed by the width of its distribution if it can have one.
pub(super) fn with_widths(model: &Model) -> impl Iterator<Item = (Parameter, bool)> {
    model.parameters().iter().flat_map(|parameter| {
        let width =
            Parameter { limits: (0.0, f64::INFINITY), ..Parameter::new(&format!("{}_pd", parameter.name), 0.0) };
        [(parameter.clone(), false)].into_iter().chain(parameter.kind.can_be_dispersed().then_some((width, true)))
    })
}

/// The values of what is held, and the variables.
pub(super) fn choose(
    model: &Model,
    options: &FitOptions,
    curves: &[Measured],
    warnings: &mut Vec<String>,
) -> Result<(Values, Vec<Variable>)> {
    let values = given_values(model, options)?;
    ensure!(
        options.priors.is_empty() || curves[0].data.error.is_some(),
        Value,
        "the data has no errors, so a prior cannot be weighed against it"
    );
    let least_q = curves.iter().map(|curve| curve.data.q[0]).fold(f64::INFINITY, f64::min);
    let (curves, mut variables) = (curves.len(), Vec::new());
    for (Parameter { name, limits: (least, most), default, kind, units, .. }, is_width) in with_widths(model) {
        let (start, bounds) = (find(&options.start, &name), find(&options.bounds, &name));
        let prior = find(&options.priors, &name).copied();
        let (is_separate, value) = (options.separate.contains(&name), values.get(&name)?);

        let is_asked_for =
            matches!(start, Some(Value::Number(_))) || bounds.is_some() || prior.is_some() || is_separate;
        let is_usual = start.is_none() && !is_width && matches!(kind, ParameterKind::Plain | ParameterKind::Volume);
        let is_free =
            find(&options.fixed, &name).is_none() && kind != ParameterKind::Mode && (is_asked_for || is_usual);
        let has_clash = is_asked_for && is_free && has_own_points(&values, &name);
        ensure!(!has_clash, Value, "{name} is given as values and weights, so it cannot vary");
        let is_given = start.is_some() || bounds.is_some() || prior.is_some() || fixed_value(options, &name).is_some();
        if is_given
            && name.ends_with("radius_effective")
            && values.get(&format!("{name}_mode")).is_ok_and(|mode| mode > 0.0)
        {
            warnings.push(format!("{name} has no effect unless {name}_mode is fixed at 0"));
        }
        if !is_free {
            if is_separate || prior.is_some() {
                let wish = if is_separate { "be separate" } else { "have a prior" };
                return Err(error!(Value, "{name} does not vary, so it cannot {wish}"));
            }
            continue;
        }

        let (low, high) = bounds.map_or((least, most), |bounds| (*bounds.start(), *bounds.end()));
        let (lower, upper) = (low.max(least), high.min(most));
        ensure!(
            !low.is_nan() && !high.is_nan() && lower.next_up() < upper,
            Value,
            "the bounds of {name}, {low} to {high}, leave no room within its limits, {least} to {most}; \
                 to hold it, fix it"
        );
        if low.is_finite() && low < least || high.is_finite() && high > most {
            warnings.push(format!("the model's limits narrow the bounds of {name} to {lower} to {upper}"));
        }
        let is_inside = start.is_none() || (lower..=upper).contains(&value);
        ensure!(is_inside, Value, "{name} starts at {value}, outside its bounds, {lower} to {upper}");
        let value = prior.filter(|_| start.is_none()).map_or(value, |prior| prior.mean.clamp(lower, upper));
        let value = inside(if is_width && value == 0.0 { FIRST_WIDTH } else { value }, lower, upper);
        let typical = [value.abs(), default.abs(), 1.0].into_iter().find(|size| size.is_normal()).unwrap_or(1.0);
        let is_size = kind == ParameterKind::Volume || ["Ang", "A", "Å"].contains(&&*units);
        let is_open_ended = is_size && upper == f64::INFINITY;
        let upper = if is_open_ended { (LARGEST_PHASE / least_q).max(LARGEST_GROWTH * value) } else { upper };
        let variable = Variable {
            name,
            curve: None,
            start: value,
            lower,
            upper,
            typical,
            prior,
            is_asked_for,
            has_start: start.is_some() || prior.is_some(),
            is_size,
            is_open_ended,
            role: Role::Shape,
        };
        match is_separate && curves > 1 {
            true => variables.extend((0..curves).map(|curve| Variable { curve: Some(curve), ..variable.clone() })),
            false => variables.push(variable),
        }
    }
    Ok((values, variables))
}

/// Whether it is a size that was given as values and weights, so that its own number means nothing.
pub(super) fn has_own_points(values: &Values, name: &str) -> bool {
    values.parameters().iter().any(|parameter| parameter.name == name && parameter.kind == ParameterKind::Volume)
        && values.distribution(name) == Ok(Distribution::Array)
}

fn find<'a, T>(pairs: &'a [(String, T)], name: &str) -> Option<&'a T> {
    pairs.iter().find(|(other, _)| other == name).map(|(_, value)| value)
}

fn fixed_value<'a>(options: &'a FitOptions, name: &str) -> Option<&'a Value> {
    find(&options.fixed, name)?.as_ref()
}

/// The model's defaults, overlaid with the options' values once their names are checked.
fn given_values(model: &Model, options: &FitOptions) -> Result<Values> {
    let mut values = model.defaults();
    let fixed = options.fixed.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?)));
    values.set_all(options.start.iter().cloned().chain(fixed))?;
    for (name, _) in options.fixed.iter().filter(|(_, value)| value.is_none()) {
        values.get(name)?;
    }
    for (index, (name, _)) in options.bounds.iter().enumerate() {
        ensure!(find(&options.bounds[..index], name).is_none(), Value, "{name} is given bounds twice");
    }
    for (index, (name, Prior { mean, sigma })) in options.priors.iter().enumerate() {
        ensure!(find(&options.priors[..index], name).is_none(), Value, "{name} is given two priors");
        let is_valid = mean.is_finite() && sigma.is_normal() && *sigma > 0.0;
        ensure!(is_valid, Value, "the prior of {name} needs a finite mean and a positive sigma, not {mean} ± {sigma}");
    }
    let with_priors = options.priors.iter().map(|(name, _)| name);
    for name in options.bounds.iter().map(|(name, _)| name).chain(with_priors).chain(&options.separate) {
        values.get(name)?;
        let can_vary = with_widths(model).any(|(row, _)| row.name == *name && row.kind != ParameterKind::Mode);
        ensure!(can_vary, Value, "{name} is a setting, which cannot vary");
        if radius_mode(model.parameters(), name).is_some() {
            values.set(name, values.get(name)?)?;
        }
    }
    // The modes are settled now, whatever the fit tries for a `radius_effective` that nobody gave.
    for Parameter { name, .. } in model.parameters().iter().filter(|row| row.name.ends_with("radius_effective_mode")) {
        values.set(name, values.get(name)?)?;
    }
    Ok(values)
}

/// The value, or where a default misses the user's bounds, one well within them.
fn inside(value: f64, lower: f64, upper: f64) -> f64 {
    match (lower.is_finite(), upper.is_finite()) {
        _ if (lower..=upper).contains(&value) => value,
        (true, true) if lower > 0.0 => lower.sqrt() * upper.sqrt(),
        (true, true) => lower / 2.0 + upper / 2.0,
        (true, false) => lower + 0.1 * lower.abs(),
        _ => upper - 0.1 * upper.abs(),
    }
}
