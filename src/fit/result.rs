//! The outcome of a fit, as text and as JSON.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::blinding::{Hidden, Seal, discreet};
use super::cost::Term;
use super::model::{Builder, Inputs};
use super::parameter::{independent, names};
use super::stored;
use super::{AsymmetricError, Cost, Parameter};
use crate::minimise::scalar::Outcome;
use crate::minimise::{Monitor, bilinear, matrix};
use crate::{ErrorKind, Result};

const FORMAT: &str = "ndgpu-fit-result";
/// Version 2 has blind values, which a reader of version 1 would take for true ones. Other results keep version 1.
const VERSION: u32 = 2;

/// What a fit found. It keeps its cost, and so its data, for profiles and plots.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FitResult {
    /// Whether to trust it.
    pub status: Status,
    /// The cost at the minimum.
    pub fval: f64,
    /// The free parameters.
    pub estimates: Vec<Estimate>,
    /// The values of the constant parameters.
    pub constants: BTreeMap<String, f64>,
    /// In the order of the estimates. What could not be determined is NaN.
    #[serde(deserialize_with = "stored::matrix_or_nan")]
    pub covariance: Vec<Vec<f64>>,
    /// For each category.
    pub events: Vec<EventCount>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) blind: BTreeMap<String, Seal>,
    #[serde(skip)]
    pub(super) hidden: Option<Hidden>,
    #[serde(skip)]
    pub(super) cost: Option<Cost>,
    /// The same fit with polynomials about the middle of the range, and the indices of their coefficients.
    #[serde(skip)]
    pub(super) centred: Option<(Box<FitResult>, Vec<usize>)>,
}

/// How a fit ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// Whether the EDM is below 1e-5.
    pub converged: bool,
    /// Whether the cost curves upward in every direction that no bound closes. If not, there is no covariance.
    pub hessian_is_positive: bool,
    /// Whether the fitted density was found to be negative somewhere in the range.
    pub density_is_negative: bool,
    /// The estimated distance to the minimum: how much further the cost could fall.
    #[serde(deserialize_with = "stored::number_or_nan")]
    pub edm: f64,
    /// How often the cost and its gradient were computed.
    pub calls: usize,
    /// All that went wrong, in words, and each parameter that is at a bound.
    pub problems: Vec<String>,
}

/// One fitted parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The parameter's name.
    pub name: String,
    /// Its value at the minimum.
    pub value: f64,
    /// Its standard deviation by the covariance, or NaN. On a bound it is how far inward the cost rises by 1.
    #[serde(deserialize_with = "stored::number_or_nan")]
    pub error: f64,
    /// Whether it lies on a bound, where a symmetric error says little.
    pub at_bound: bool,
    /// What [`FitResult::minos`] found.
    pub asymmetric_error: Option<AsymmetricError>,
    /// The rise of the cost that is one standard deviation: 1, except with weights.
    #[serde(deserialize_with = "stored::number_or_nan")]
    pub rise: f64,
}

/// How much of a data set a fit saw: numbers of events, or sums of the contents of bins.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EventCount {
    /// Inside the fit range.
    pub used: f64,
    /// Outside it.
    pub outside: f64,
}

impl Status {
    pub(super) fn new(cost: &Cost, outcome: &Outcome) -> Result<Self> {
        let negative = match cost.ensure_not_negative(&outcome.values) {
            Err(error) if error.kind() == ErrorKind::Value => Some(error.to_string()),
            other => other.map(|()| None)?,
        };
        let lost = cost.terms.iter().map(|term| term.events_in_blank_bins(&outcome.values)).sum::<Result<f64>>()?;
        let lost = (lost > 0.0).then(|| format!("{lost} events are left out, in bins where every template is empty"));
        Ok(Self {
            converged: outcome.converged,
            hessian_is_positive: outcome.covariance.is_some(),
            density_is_negative: negative.is_some(),
            edm: outcome.edm,
            calls: outcome.calls,
            problems: outcome.problems.iter().cloned().chain(negative).chain(lost).collect(),
        })
    }

    /// Whether it converged to a true minimum with a covariance. A parameter at a bound leaves a fit valid.
    pub fn is_valid(&self) -> bool {
        self.converged && self.hessian_is_positive && !self.density_is_negative
    }
}

impl FitResult {
    pub(super) fn new(cost: &Cost, outcome: &Outcome, status: Status) -> Self {
        let Outcome { values, covariance, .. } = outcome;
        let entry = |a: usize, b: usize| covariance.as_ref().map_or(f64::NAN, |found| found.matrix[a][b]);
        let estimate = |index: usize| Estimate {
            name: cost.parameters()[index].name().into(),
            value: values[index],
            error: entry(index, index).sqrt(),
            at_bound: outcome.at_bound.contains(&index),
            asymmetric_error: None,
            rise: covariance.as_ref().map_or(f64::NAN, |found| entry(index, index) / found.plain[index][index]),
        };
        Self {
            status,
            fval: outcome.cost,
            estimates: (0..values.len()).map(estimate).collect(),
            constants: cost.inputs.constants.iter().map(|(constant, value)| (constant.name().into(), *value)).collect(),
            covariance: matrix(values.len(), entry),
            events: cost.events(),
            blind: BTreeMap::new(),
            hidden: None,
            cost: Some(cost.clone()),
            centred: None,
        }
    }

    /// The estimate of the free parameter with this name.
    pub fn estimate(&self, name: &str) -> Result<&Estimate> {
        self.index(name).map(|index| &self.estimates[index])
    }

    /// The value and the error of a formula of the fit's parameters, to first order. The value follows from those
    /// that are shown, so it is blind if one of them is.
    pub fn propagate(&self, formula: &Parameter) -> Result<(f64, f64)> {
        let inputs = &self.cost()?.inputs;
        for parameter in independent(std::slice::from_ref(formula)) {
            let is_known = inputs.free.contains(&parameter) || inputs.constant(&parameter).is_some();
            require!(is_known, "{parameter} is not a parameter of this fit");
        }
        let at_values = |result: &Self| {
            let shown = |(constant, _): &(Parameter, f64)| (constant.clone(), result.constants[constant.name()]);
            let constants = inputs.constants.iter().map(shown).collect();
            let inputs = Inputs { start: result.point(), constants, ..(**inputs).clone() };
            let mut builder = Builder::new(&inputs, 0);
            builder.parameter(formula).map(|slot| builder.state.slots.swap_remove(slot.0))
        };
        let gradient = self.openly(at_values)?.gradient;
        Ok((at_values(self)?.value, bilinear(&self.covariance, &gradient, &gradient).abs().sqrt()))
    }

    /// Gives the free parameters their fitted values, for further fits or toys. Yields and fractions go on referring to
    /// this fit's range, so the PDFs have the fitted shapes in any range.
    pub fn apply(&self) -> Result<()> {
        let inputs = &self.cost()?.inputs;
        for (parameter, value) in inputs.free.iter().zip(self.openly(|result| Ok(result.point()))?) {
            parameter.set_value(value)?;
            parameter.change(|settings| settings.is_secret = settings.blinding.is_some())?;
        }
        inputs.references.iter().for_each(|(coefficient, reference)| coefficient.set_reference(reference));
        Ok(())
    }

    /// Gives a loaded result its cost again, so that it can be profiled, plotted and applied.
    pub fn attach(&mut self, cost: &Cost) -> Result<()> {
        let (ours, theirs): (Vec<_>, _) = (self.estimates.iter().map(|e| &*e.name).collect(), names(cost.parameters()));
        require!(ours == theirs, "the result is for ({}), and the cost for ({})", ours.join(", "), theirs.join(", "));
        if !self.blind.is_empty() {
            let mut blindings = cost.inputs.blind.clone();
            blindings.retain(|name, blinding| self.blind.get(name) == Some(&blinding.seal(name)));
            require!(blindings.len() == self.blind.len(), "the result is blind, and the cost is not by the same keys");
            let mut truth = Self { hidden: None, ..self.shifted(&blindings, -1.0) };
            for (estimate, &(low, high)) in truth.estimates.iter_mut().zip(cost.bounds()) {
                // The offset has rounded it.
                let is_near = |bound: &f64| (estimate.value - bound).abs() < 1e-9 * estimate.error;
                let bound = [low, high].into_iter().find(is_near);
                (estimate.value, estimate.at_bound) =
                    (bound.unwrap_or(estimate.value), estimate.at_bound || bound.is_some());
            }
            truth.attach(cost).map_err(|error| discreet(error, true))?;
            *self = truth.blinded(&blindings);
            return Ok(());
        }
        let value = cost.defined_at(&self.point())?.value;
        let agrees = (value - self.fval).abs() <= 0.01 + 1e-7 * value.abs();
        require!(agrees, "the cost is {value} at the result's values, not {}: its model or data differ", self.fval);
        let unheard = Monitor::new(&|_| ControlFlow::Continue(()));
        self.centred = cost.fit_centred(&self.point(), &unheard)?.and_then(|again| again.centred);
        (self.fval, self.cost) = (value, Some(cost.clone()));
        Ok(())
    }

    /// JSON that [`from_json`](Self::from_json) reads back exactly, with a format version. NaN is written as null.
    pub fn to_json(&self) -> String {
        stored::to_json(FORMAT, if self.blind.is_empty() { 1 } else { VERSION }, self)
    }

    /// Reads a result, which then has no cost: see [`attach`](Self::attach).
    pub fn from_json(text: &str) -> Result<Self> {
        let result: Self = stored::from_json(text, FORMAT, VERSION, "a saved fit result")?;
        let count = result.estimates.len();
        if result.covariance.len() != count || result.covariance.iter().any(|row| row.len() != count) {
            return Err(failure!(Format, "the covariance does not fit the {count} parameters"));
        }
        if let Some(Estimate { name, rise, .. }) = result.estimates.iter().find(|estimate| estimate.rise <= 0.0) {
            return Err(failure!(Format, "the rise of `{name}` must be positive, not {rise}"));
        }
        Ok(result)
    }

    /// Writes the JSON to a file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::write_whole(path, self.to_json())
    }

    /// Reads a file that [`save`](Self::save) wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        stored::load(path.as_ref(), Self::from_json)
    }

    pub(super) fn index(&self, name: &str) -> Result<usize> {
        let known: Vec<_> = self.estimates.iter().map(|estimate| &*estimate.name).collect();
        let index = known.iter().position(|known| *known == name);
        index.ok_or_else(|| failure!(Value, "`{name}` is not among the free parameters ({})", known.join(", ")))
    }

    pub(super) fn term(&self, category: usize) -> Result<&Term> {
        let terms = &self.cost()?.terms;
        require!(category < terms.len(), "there is no category {category}, only {}", terms.len());
        Ok(&terms[category])
    }

    pub(super) fn point(&self) -> Vec<f64> {
        self.estimates.iter().map(|estimate| estimate.value).collect()
    }

    pub(super) fn cost(&self) -> Result<&Cost> {
        let cost = self.cost.as_ref().filter(|cost| cost.start().len() == self.estimates.len());
        cost.ok_or_else(|| failure!(Value, "a loaded result has no model or data; attach its cost first"))
    }
}

impl Estimate {
    /// A number of its size, rounded at the error's third digit.
    fn rounded(&self, number: f64) -> String {
        let size = if self.error.is_normal() { self.error } else { 1e-4 * self.value.abs() };
        let decimals = if size.is_normal() { 2.0 - size.log10().floor() } else { 0.0 };
        if decimals > 10.0 { format!("{number:.6e}") } else { format!("{number:.*}", decimals.max(0.0) as usize) }
    }
}

/// The value and its errors.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ± {}", self.rounded(self.value), self.rounded(self.error))?;
        let Some(error) = self.asymmetric_error else { return Ok(()) };
        write!(f, " (-{} +{})", self.rounded(error.lower.abs()), self.rounded(error.upper))
    }
}

impl fmt::Display for FitResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Status { edm, calls, problems, .. } = &self.status;
        let verdict = if self.status.is_valid() { "valid" } else { "NOT VALID" };
        write!(f, "{verdict}: cost {:.4}, EDM {edm:.1e}, {calls} calls", self.fval)?;
        for EventCount { used, outside } in &self.events {
            write!(f, "\n{used} events in the range, {outside} outside")?;
        }
        let width = self.estimates.iter().map(|estimate| estimate.name.chars().count()).max().unwrap_or(0);
        for estimate @ Estimate { name, .. } in &self.estimates {
            write!(f, "\n  {name:width$}  {estimate}{}", if self.blind.contains_key(name) { "  (blind)" } else { "" })?;
        }
        problems.iter().try_for_each(|problem| write!(f, "\nwarning: {problem}"))
    }
}
