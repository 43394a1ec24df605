//! Which parameters vary, from where, and within what bounds.

use super::FitOptions;
use super::constraints::{self, Constraint};
use super::labels::label;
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
    /// Those that it acts on.
    pub curves: Vec<usize>,
    /// Whether a constraint reads it.
    pub is_read: bool,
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
        self.curves.contains(&curve)
    }

    /// These two are applied on the host, in f64.
    pub fn is_outermost(&self) -> bool {
        matches!(self.name.as_str(), "scale" | "background")
    }

    /// Whether its derivatives are exact.
    pub fn is_linear(&self) -> bool {
        self.is_outermost() && !self.is_read
    }

    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.lower, self.upper)
    }

    pub fn label(&self) -> String {
        label(&self.name, self.curve)
    }

    pub fn for_minimiser(&self) -> minimise::Variable {
        minimise::Variable { name: self.label(), lower: self.lower, upper: self.upper, typical: self.typical }
    }
}

/// Every parameter, each followed by the width of its distribution if it can have one.
pub(super) fn with_widths(parameters: &[Parameter]) -> impl Iterator<Item = (Parameter, bool)> {
    parameters.iter().flat_map(|parameter| {
        let width =
            Parameter { limits: (0.0, f64::INFINITY), ..Parameter::new(&format!("{}_pd", parameter.name), 0.0) };
        [(parameter.clone(), false)].into_iter().chain(parameter.kind.can_be_dispersed().then_some((width, true)))
    })
}

/// Each curve's values of what is held, the variables, and the constraints.
pub(super) fn choose(
    options: &FitOptions,
    curves: &[Measured],
    warnings: &mut Vec<String>,
) -> Result<(Vec<Values>, Vec<Variable>, Vec<Constraint>)> {
    ensure!(
        options.priors.is_empty() || curves[0].data.error.is_some(),
        Value,
        "the data has no errors, so a prior cannot be weighed against it"
    );
    let models: Vec<Model> = curves.iter().map(|curve| curve.kernel.model().clone()).collect();
    let added = constraints::new_parameters(&models, options)?;
    let widened = |model: &Model| model.defaults().resized([model.parameters(), &added].concat().into());
    let defaults: Vec<Values> = models.iter().map(widened).collect();
    let (mut narrowed, mut values) = (Vec::new(), Vec::new());
    for (index, own) in defaults.iter().enumerate() {
        // A name that no model has stays, to be refused.
        let mut options =
            options.for_curve(index, |name| own.knows(name) || !defaults.iter().any(|any| any.knows(name)));
        if curves[index].is_spin_echo() && options.labels().all(|name| name != "background") {
            options.separate.retain(|name| name != "background");
            options = options.fix("background", 0.0);
        }
        values.push(given_values(own.clone(), &options)?);
        narrowed.push(options);
    }
    let constraints = constraints::resolve(&narrowed, &values)?;

    let least_q =
        curves.iter().map(|curve| curve.q(0).min(curve.q(curve.data.q.len() - 1))).fold(f64::INFINITY, f64::min);
    let (mut variables, mut notes) = (Vec::<Variable>::new(), Vec::new());
    for (curve, (own, values)) in narrowed.iter().zip(&values).enumerate() {
        for variable in of_one_curve(values, own, least_q, &mut notes)? {
            let is_separate = curves.len() > 1 && own.separate.contains(&variable.name);
            let owner = (is_separate || options.is_own(&variable.name, curve)).then_some(curve);
            let is_read = constraints.iter().any(|constraint| constraint.reads(curve, &variable.name));
            match variables.iter_mut().find(|other| other.name == variable.name && other.curve == owner) {
                Some(shared) => {
                    (shared.lower, shared.upper) = (shared.lower.max(variable.lower), shared.upper.min(variable.upper));
                    let name = &shared.name;
                    ensure!(shared.lower < shared.upper, Value, "the models' limits leave no room for a shared {name}");
                    (shared.start, shared.is_read) = (shared.clamp(shared.start), shared.is_read || is_read);
                    shared.curves.push(curve);
                }
                None => variables.push(Variable { curve: owner, curves: vec![curve], is_read, ..variable }),
            }
        }
    }
    let order: Vec<_> = values.iter().flat_map(|values| with_widths(values.parameters())).collect();
    variables.sort_by_key(|variable| (order.iter().position(|(row, _)| row.name == variable.name), variable.curve));
    for note in notes {
        if !warnings.contains(&note) {
            warnings.push(note);
        }
    }
    Ok((values, variables, constraints))
}

fn of_one_curve(
    values: &Values,
    options: &FitOptions,
    least_q: f64,
    warnings: &mut Vec<String>,
) -> Result<Vec<Variable>> {
    let mut variables = Vec::new();
    for (parameter, is_width) in with_widths(values.parameters()) {
        let Parameter { name, limits: (least, most), default, kind, units, .. } = parameter;
        let (start, bounds) = (find(&options.start, &name), find(&options.bounds, &name));
        let prior = find(&options.priors, &name).copied();
        let (is_separate, value) = (options.separate.contains(&name), values.get(&name)?);

        let is_asked_for =
            matches!(start, Some(Value::Number(_))) || bounds.is_some() || prior.is_some() || is_separate;
        if find(&options.constraints, &name).is_some() {
            let is_told = is_asked_for || find(&options.fixed, &name).is_some();
            ensure!(!is_told, Value, "{name} follows from its constraint, so it can be given nothing else");
            continue;
        }
        let is_usual = start.is_none() && !is_width && matches!(kind, ParameterKind::Plain | ParameterKind::Volume);
        let is_free =
            find(&options.fixed, &name).is_none() && kind != ParameterKind::Mode && (is_asked_for || is_usual);
        let has_clash = is_asked_for && is_free && has_own_points(values, &name);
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
        variables.push(Variable {
            name,
            curve: None,
            curves: Vec::new(),
            is_read: false,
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
        });
    }
    Ok(variables)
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
fn given_values(mut values: Values, options: &FitOptions) -> Result<Values> {
    let parameters = values.parameters().to_vec();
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
    let others = options.priors.iter().map(|(name, _)| name).chain(options.constraints.iter().map(|(name, _)| name));
    for name in options.bounds.iter().map(|(name, _)| name).chain(others).chain(&options.separate) {
        values.get(name)?;
        let can_vary = with_widths(&parameters).any(|(row, _)| row.name == *name && row.kind != ParameterKind::Mode);
        ensure!(can_vary, Value, "{name} is a setting, which cannot vary");
        if radius_mode(&parameters, name).is_some() {
            values.set(name, values.get(name)?)?;
        }
    }
    // The modes are settled now, whatever the fit tries for a `radius_effective` that nobody gave.
    for Parameter { name, .. } in parameters.iter().filter(|row| row.name.ends_with("radius_effective_mode")) {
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
