//! Parameters, observables and formulas of parameters.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Interval;
use super::blinding::Blinding;
use crate::{Evaluator, Expr, Result};

/// A named quantity: a parameter of a model, an observable, or a formula of other parameters.
///
/// Clones are the same parameter, which PDFs share. It belongs to no backend, and a fit leaves it as it is. A number
/// converts to a nameless constant.
#[derive(Clone)]
pub struct Parameter(Arc<Shared>);

struct Shared {
    name: String,
    source: Source,
    settings: Mutex<Settings>,
}

pub(super) enum Source {
    Named,
    Number,
    Formula { expr: Expr, text: String, arguments: Vec<Parameter> },
}

/// The range that a yield or a fraction refers to: intervals, by the name of the observable.
pub(super) type Reference = BTreeMap<String, Vec<Interval>>;

#[derive(Clone, Default)]
pub(super) struct Settings {
    pub value: Option<f64>,
    pub bounds: Interval,
    pub ranges: BTreeMap<String, Vec<Interval>>,
    pub is_constant: bool,
    /// Of the fit that gave it its value.
    pub reference: Reference,
    pub blinding: Option<Blinding>,
    /// Whether it is blind, and has its value from a fit.
    pub is_secret: bool,
}

impl Parameter {
    fn with_source(name: &str, value: Option<f64>, source: Source) -> Self {
        let (bounds, is_constant) = ((f64::NEG_INFINITY, f64::INFINITY), matches!(source, Source::Number));
        let settings = Mutex::new(Settings { value, bounds, is_constant, ..Settings::default() });
        Self(Arc::new(Shared { name: name.into(), source, settings }))
    }

    /// A free parameter without bounds, whose value is where a fit starts.
    pub fn new(name: &str, value: impl Into<Option<f64>>) -> Self {
        Self::with_source(name, value.into(), Source::Named)
    }

    /// A measured quantity, whose bounds are the default fit range.
    pub fn observable(name: &str, low: f64, high: f64) -> Result<Self> {
        Self::new(name, None).within(low, high)
    }

    /// A value that follows from `arguments`, by text that [`Expr::parse`] reads and that uses their names.
    pub fn formula(name: &str, text: &str, arguments: &[&Parameter]) -> Result<Self> {
        let (expr, arguments) = parse_formula(text, arguments).map_err(|error| error.during(&format!("`{name}`")))?;
        Ok(Self::with_source(name, None, Source::Formula { expr, text: text.into(), arguments }))
    }

    /// Sets the bounds, of which either may be infinite.
    pub fn within(self, low: f64, high: f64) -> Result<Self> {
        self.set_bounds(low, high).map(|()| self)
    }

    /// Makes it constant.
    pub fn fixed(self) -> Result<Self> {
        self.set_constant(true).map(|()| self)
    }

    /// The name, by which results and the columns of data sets are found.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The value, unless it has none. A formula's follows from its arguments. One that a fit has given to a
    /// [blind](Self::blind) parameter comes with the hidden offset.
    pub fn value(&self) -> Option<f64> {
        let Source::Formula { expr, arguments, .. } = self.source() else {
            let settings = self.0.settings.lock();
            return settings.value.map(|value| value + settings.offset(self.name()));
        };
        let values: Vec<f64> = arguments.iter().map(Self::value).collect::<Option<_>>()?;
        let evaluator = Evaluator::new(std::slice::from_ref(expr), &names(arguments)).ok()?;
        Some(evaluator.run(&values.chunks(1).collect::<Vec<_>>()).ok()?[0][0])
    }

    /// The least and the greatest value allowed.
    pub fn bounds(&self) -> (f64, f64) {
        self.0.settings.lock().bounds
    }

    /// Whether fits leave it alone. A formula is constant if all its arguments are.
    pub fn is_constant(&self) -> bool {
        match self.source() {
            Source::Formula { arguments, .. } => arguments.iter().all(Self::is_constant),
            _ => self.0.settings.lock().is_constant,
        }
    }

    /// The named ranges, each a list of ascending intervals.
    pub fn ranges(&self) -> BTreeMap<String, Vec<(f64, f64)>> {
        self.0.settings.lock().ranges.clone()
    }

    pub(super) fn change(&self, change: impl FnOnce(&mut Settings)) -> Result<()> {
        require!(!matches!(self.source(), Source::Formula { .. }), "{self} is a formula, which cannot be changed");
        change(&mut self.0.settings.lock());
        Ok(())
    }

    /// Sets the value. It is checked against the bounds when a fit starts. A yield or a fraction then refers to
    /// whichever range is in use, and no longer to that of a fit.
    pub fn set_value(&self, value: f64) -> Result<()> {
        self.change(|settings| {
            (settings.value, settings.reference, settings.is_secret) = (Some(value), Reference::new(), false)
        })
    }

    /// Sets the bounds, of which either may be infinite.
    pub fn set_bounds(&self, low: f64, high: f64) -> Result<()> {
        require!(low < high, "the bounds of {self} must ascend, but are {low} and {high}");
        self.change(|settings| settings.bounds = (low, high))
    }

    /// Sets whether fits leave it alone.
    pub fn set_constant(&self, is_constant: bool) -> Result<()> {
        self.change(|settings| settings.is_constant = is_constant)
    }

    /// Names a range of one interval or several that don't overlap, such as the two sides of a peak.
    pub fn set_range(&self, name: &str, intervals: &[(f64, f64)]) -> Result<()> {
        let mut sorted = intervals.to_vec();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ascend = !sorted.is_empty() && sorted.iter().all(|(low, high)| low < high);
        require!(ascend, "the range {name:?} of {self} needs intervals that ascend, not {intervals:?}");
        let are_apart = sorted.windows(2).all(|pair| pair[0].1 <= pair[1].0);
        require!(are_apart, "the range {name:?} of {self} has intervals that overlap: {intervals:?}");
        self.change(|settings| drop(settings.ranges.insert(name.into(), sorted)))
    }

    pub(super) fn reference(&self) -> Reference {
        self.0.settings.lock().reference.clone()
    }

    pub(super) fn set_reference(&self, reference: &Reference) {
        self.0.settings.lock().reference.clone_from(reference);
    }

    pub(super) fn settings(&self) -> Settings {
        self.0.settings.lock().clone()
    }

    /// Gives the former ones.
    pub(super) fn replace_settings(&self, settings: Settings) -> Settings {
        std::mem::replace(&mut self.0.settings.lock(), settings)
    }

    pub(super) fn source(&self) -> &Source {
        &self.0.source
    }
}

/// The intervals of each observable in a range. One that lacks a range of that name has its bounds.
pub(super) fn intervals_of(observables: &[Parameter], range: Option<&str>) -> Result<Vec<Vec<Interval>>> {
    if let Some(name) = range {
        let is_known = observables.iter().any(|observable| observable.ranges().contains_key(name));
        require!(is_known, "there is no range named {name:?} for {}", names(observables).join(" or "));
    }
    let intervals = |observable: &Parameter| {
        let (low, high) = observable.bounds();
        let Some((name, intervals)) = range.and_then(|name| observable.ranges().remove_entry(name)) else {
            return Ok(vec![(low, high)]);
        };
        let is_inside = intervals.iter().all(|interval| low <= interval.0 && interval.1 <= high);
        require!(is_inside, "the range {name:?} of {observable} reaches outside its bounds, {low} to {high}");
        Ok(intervals)
    };
    observables.iter().map(intervals).collect()
}

pub(super) fn names(parameters: &[Parameter]) -> Vec<&str> {
    parameters.iter().map(Parameter::name).collect()
}

pub(super) fn owned(parameters: &[&Parameter]) -> Vec<Parameter> {
    parameters.iter().map(|&parameter| parameter.clone()).collect()
}

pub(super) fn ensure_distinct(parameters: &[Parameter]) -> Result<()> {
    for (index, parameter) in parameters.iter().enumerate() {
        require!(!names(&parameters[..index]).contains(&parameter.name()), "the name {parameter} is given twice");
    }
    Ok(())
}

/// A real formula that has derivatives, and those of `given` that it reads.
pub(super) fn parse_formula(text: &str, given: &[&Parameter]) -> Result<(Expr, Vec<Parameter>)> {
    let (expr, mut given) = (Expr::parse(text)?, owned(given));
    ensure_distinct(&given)?;
    let used = expr.variables();
    for name in &used {
        require!(names(&given).contains(&&**name), "`{name}` is not among the names ({})", names(&given).join(", "));
    }
    for parameter in &given {
        let is_constant = Expr::parse(parameter.name()).is_ok_and(|name| name.as_constant().is_some());
        require!(!is_constant, "{parameter} means a constant in a formula, so the parameter needs another name");
    }
    let derivatives = used.iter().map(|name| expr.derivative(name)).chain([Ok(expr.clone())]);
    Evaluator::new(&derivatives.collect::<Result<Vec<_>>>()?, &used)?;
    given.retain(|parameter| used.iter().any(|name| name == parameter.name()));
    Ok((expr, given))
}

/// The named parameters behind `parameters`, through any formulas, in order and each once.
pub(super) fn independent(parameters: &[Parameter]) -> Vec<Parameter> {
    let (mut found, mut seen) = (Vec::new(), Vec::new());
    let mut pending: Vec<&Parameter> = parameters.iter().rev().collect();
    while let Some(parameter) = pending.pop() {
        match parameter.source() {
            _ if seen.contains(&parameter) => continue,
            Source::Named => found.push(parameter.clone()),
            Source::Number => {}
            Source::Formula { arguments, .. } => pending.extend(arguments.iter().rev()),
        }
        seen.push(parameter);
    }
    found
}

/// Whether they are the same parameter, and not merely alike.
impl PartialEq for Parameter {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Parameter {}

impl From<f64> for Parameter {
    fn from(value: f64) -> Self {
        Self::with_source(&value.to_string(), Some(value), Source::Number)
    }
}

impl From<&Parameter> for Parameter {
    fn from(parameter: &Parameter) -> Self {
        parameter.clone()
    }
}

/// The name in backticks, for messages.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name())
    }
}

impl fmt::Debug for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Parameter");
        fields.field("name", &self.name()).field("value", &self.value()).field("bounds", &self.bounds());
        fields.field("is_constant", &self.is_constant()).field("is_blind", &self.is_blind()).finish()
    }
}
