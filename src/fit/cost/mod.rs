//! Cost functions, with their exact gradients.

mod bins;
mod category;
mod constraint;
mod inputs;
mod scores;
mod selection;
mod term;

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

pub use category::{Category, Data, Fcn};
pub(super) use constraint::Constraint;
pub(super) use selection::{Sample, Selection};
use term::Pending;
pub(super) use term::Term;

use super::blinding::discreet;
use super::model::{Inputs, Varying};
use super::node::Node;
use super::parameter::names;
use super::workspace::Recipe;
use super::{EventCount, Parameter, Pdf};
use crate::{Error, ErrorKind, Result};

/// A function of the free parameters that a fit minimises: the sum of its categories and constraints.
///
/// It keeps the parameters' values, bounds and flags as they were when it was made. Each call is one pass over each
/// category's data, and compiles nothing. Cloning is cheap.
///
/// ```
/// use ndgpu::fit::{Backend, Cost, Fcn, Parameter};
///
/// let backend = Backend::from_environment()?;
/// let x = Parameter::observable("x", -20.0, 20.0)?;
/// let peak = backend.gaussian("peak", &x, Parameter::new("mean", 0.0), 1.0)?;
/// let cost = Cost::new(Fcn::Uml, &peak, backend.data_set(&[1.0, 3.0], &x)?)?;
///
/// let (_value, gradient) = cost.evaluate(cost.start())?;
/// assert!((gradient[0] + 8.0).abs() < 1e-6);
/// assert!((cost.minimize()?.estimate("mean")?.value - 2.0).abs() < 0.01);
///
/// assert_eq!(cost.evaluate(&[]).unwrap_err().kind(), ndgpu::ErrorKind::Value);
/// # Ok::<(), ndgpu::Error>(())
/// ```
///
/// # Errors
///
/// Making one returns [`Value`](crate::ErrorKind::Value) if the cost is not defined at the start values.
/// [`evaluate`](Self::evaluate) returns the same kind for a point of the wrong length, or if a free parameter is blind.
/// A fit that fails to converge is no error: see the result's status.
#[derive(Clone)]
pub struct Cost {
    pub(super) inputs: Arc<Inputs>,
    pub(super) terms: Vec<Arc<Term>>,
    pub(super) constraints: Vec<Constraint>,
    pub(super) bounds: Vec<(f64, f64)>,
    pub(super) recipe: Arc<Recipe>,
    /// The start values, with the offsets of any that are secret.
    shown_start: Vec<f64>,
    /// Minimisers ask for the value and then for the gradient, at one point.
    latest: Arc<Mutex<Option<Evaluation>>>,
}

/// A point, and the cost there.
type Evaluation = (Vec<f64>, Varying);

/// Why a cost is not defined at some point.
pub(super) enum Undefined {
    Because(Error),
    /// This term is not finite. It takes another kernel to say why.
    Term(usize),
}

impl Cost {
    /// The cost of one PDF and data set, over the observables' bounds.
    pub fn new(fcn: Fcn, pdf: &Pdf, data: impl Into<Data>) -> Result<Self> {
        Self::simultaneous(&[Category::new(fcn, pdf, data)], &[])
    }

    /// The sum of categories that may share parameters. A constraint is a PDF whose observables are parameters, and
    /// adds `-2 ln` of its density at their values. A parameter that is in no PDF of a category, and has no constraint
    /// of its own, is a measured value and stays constant. One that is named as a column of the data is that column.
    ///
    /// It is an error if the cost is not defined at the start values.
    pub fn simultaneous(categories: &[Category], constraints: &[&Pdf]) -> Result<Self> {
        require!(!categories.is_empty(), "a cost needs at least one category");
        let numbered = |number: usize| {
            move |error: Error| if categories.len() > 1 { error.during(&format!("category {number}")) } else { error }
        };
        let select = |(number, category)| Selection::new(category).map_err(numbered(number));
        let selections: Vec<_> = categories.iter().enumerate().map(select).collect::<Result<_>>()?;
        let inputs = inputs::gather(categories, &selections, constraints)?;
        let has_secrets = !inputs.secret.is_empty();
        let term = |(number, selection): (usize, Selection)| {
            let Category { fcn, pdf, dtype, .. } = &categories[number];
            let term = Term::new(*fcn, *dtype, pdf.node.clone(), selection, &inputs);
            term.map(Arc::new).map_err(numbered(number))
        };
        let build = || {
            let of_pdf = |pdf: &&Pdf| Constraint::all(&pdf.node, &inputs);
            let cost = Self {
                terms: selections.into_iter().enumerate().map(term).collect::<Result<_>>()?,
                constraints: constraints.iter().map(of_pdf).collect::<Result<Vec<_>>>()?.concat(),
                bounds: inputs.free.iter().map(Parameter::bounds).collect(),
                recipe: Arc::new(Recipe::new(categories, constraints)),
                shown_start: inputs.free.iter().filter_map(Parameter::value).collect(),
                inputs: Arc::new(inputs.clone()),
                latest: Arc::default(),
            };
            cost.ensure_not_negative(&inputs.start).map_err(|error| cost.located(&inputs.start, error))?;
            cost.defined_at(&inputs.start).map(|_| cost)
        };
        build().map_err(|error| discreet(error, has_secrets))
    }

    /// The free parameters, in the order that points and gradients have.
    pub fn parameters(&self) -> &[Parameter] {
        &self.inputs.free
    }

    /// Their start values.
    pub fn start(&self) -> &[f64] {
        &self.shown_start
    }

    /// Their bounds.
    pub fn bounds(&self) -> &[(f64, f64)] {
        &self.bounds
    }

    /// For each category, how much of its data lies inside and outside the fit range.
    pub fn events(&self) -> Vec<EventCount> {
        self.terms.iter().map(|term| term.selection.count).collect()
    }

    /// The value and the gradient at a point. Where it is not defined, the error says why.
    ///
    /// It is refused if a free parameter is blind, since another minimiser would show its value.
    pub fn evaluate(&self, point: &[f64]) -> Result<(f64, Vec<f64>)> {
        self.ensure_none_is_blind()?;
        let cost = self.defined_at(point).map_err(|error| discreet(error, !self.inputs.secret.is_empty()))?;
        Ok((cost.value, cost.gradient.to_vec()))
    }

    /// Like [`evaluate`](Self::evaluate), but `None` where it is not defined, from which a minimiser should back away.
    pub fn try_evaluate(&self, point: &[f64]) -> Result<Option<(f64, Vec<f64>)>> {
        self.ensure_none_is_blind()?;
        Ok(self.at(point)?.ok().map(|cost| (cost.value, cost.gradient.to_vec())))
    }

    fn ensure_none_is_blind(&self) -> Result<()> {
        for parameter in self.parameters() {
            let is_open = !self.inputs.blind.contains_key(parameter.name());
            require!(is_open, "{parameter} is blind, so only this cost's own minimize may evaluate it");
        }
        Ok(())
    }

    pub(super) fn defined_at(&self, point: &[f64]) -> Result<Varying> {
        self.at(point)?.or_else(|cause| Err(self.explain(point, cause)?))
    }

    pub(super) fn at(&self, point: &[f64]) -> Result<Result<Varying, Undefined>> {
        let (wanted, given) = (self.start().len(), point.len());
        require!(given == wanted, "the cost takes ({}), not {given} values", names(self.parameters()).join(", "));
        if let Some((_, cost)) = self.latest.lock().as_ref().filter(|(latest, _)| latest == point) {
            return Ok(Ok(cost.clone()));
        }
        self.finish(point, self.begin(point))
    }

    /// The host prepares each point while the device works on the last.
    pub(super) fn at_each(&self, points: &[Vec<f64>]) -> Result<Vec<Result<Varying, Undefined>>> {
        let begun: Vec<_> = points.iter().map(|point| self.begin(point)).collect();
        points.iter().zip(begun).map(|(point, terms)| self.finish(point, terms)).collect()
    }

    fn begin(&self, point: &[f64]) -> Vec<Result<Pending<'_>>> {
        if !point.iter().all(|value| value.is_finite()) {
            return vec![Err(failure!(Value, "a parameter is not finite"))];
        }
        self.terms.iter().map(|term| term.begin(point)).collect()
    }

    fn finish(&self, point: &[f64], terms: Vec<Result<Pending>>) -> Result<Result<Varying, Undefined>> {
        let mut total = Varying::constant(0.0, point.len());
        let parts = terms.into_iter().map(|term| term?.wait()).chain(self.constraints.iter().map(|c| c.at(point)));
        for (number, part) in parts.enumerate() {
            match part {
                Ok(part) if part.is_finite() => total.add(1.0, &part),
                Ok(_) => return Ok(Err(Undefined::Term(number))),
                Err(error) if error.kind() == ErrorKind::Value => return Ok(Err(Undefined::Because(error))),
                Err(error) => return Err(error),
            }
        }
        *self.latest.lock() = Some((point.to_vec(), total.clone()));
        Ok(Ok(total))
    }

    pub(super) fn explain(&self, point: &[f64], cause: Undefined) -> Result<Error> {
        let error = match cause {
            Undefined::Because(error) => error,
            Undefined::Term(number) => self.terms[number].explain(point)?,
        };
        Ok(self.located(point, error))
    }

    fn located(&self, point: &[f64], error: Error) -> Error {
        let values: Vec<_> =
            self.parameters().iter().zip(point).map(|(p, value)| format!("{} = {value}", p.name())).collect();
        if values.is_empty() { error } else { Error::new(error.kind(), format!("{error}, with {}", values.join(", "))) }
    }

    pub(super) fn ensure_not_negative(&self, point: &[f64]) -> Result<()> {
        self.terms.iter().try_for_each(|term| term.ensure_not_negative(point))
    }

    /// The constraints, and the terms whose numbers pass. `None` if that leaves nothing.
    pub(super) fn only(&self, keeps: impl Fn(usize) -> bool) -> Option<Self> {
        let terms: Vec<_> =
            (0..self.terms.len()).filter(|&number| keeps(number)).map(|n| self.terms[n].clone()).collect();
        (terms.len() + self.constraints.len() > 0).then(|| self.of(terms, self.constraints.clone()))
    }

    /// A cost of the same parameters.
    pub(super) fn of(&self, terms: Vec<Arc<Term>>, constraints: Vec<Constraint>) -> Self {
        Self { terms, constraints, latest: Arc::default(), ..self.clone() }
    }

    pub(super) fn starting_at(&self, point: &[f64]) -> Self {
        Self { inputs: Arc::new(Inputs { start: point.to_vec(), ..(*self.inputs).clone() }), ..self.clone() }
    }

    /// Whether its values have float32's noise.
    pub(super) fn is_noisy(&self) -> bool {
        self.terms.iter().any(|term| term.is_single_precision())
    }

    /// The parameters that constraints depend on.
    pub(super) fn constrained(&self) -> impl Iterator<Item = Parameter> {
        self.constraints.iter().flat_map(|constraint| constraint.parameters.clone())
    }

    /// The cost of other PDFs for the same data. The parameters at `indices` have a new meaning, and so no bounds.
    pub(super) fn rewritten(
        &self,
        inputs: Inputs,
        indices: &[usize],
        rewrite: impl Fn(&Node) -> Arc<Node>,
    ) -> Result<Self> {
        let term =
            |old: &Arc<Term>| Term::new(old.fcn, old.dtype, rewrite(&old.node), (*old.selection).clone(), &inputs);
        let terms = self.terms.iter().map(|old| term(old).map(Arc::new)).collect::<Result<_>>()?;
        let mut cost = Self { terms, inputs: Arc::new(inputs), latest: Arc::default(), ..self.clone() };
        indices.iter().for_each(|&index| cost.bounds[index] = super::WHOLE_LINE);
        Ok(cost)
    }
}

impl fmt::Debug for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms: Vec<_> = self.terms.iter().map(|term| format!("{} of {:?}", term.fcn, term.model.name)).collect();
        write!(f, "Cost({}; {})", terms.join(" + "), names(self.parameters()).join(", "))
    }
}
