//! A cost as an objective of the fitting core: its minimum, and its profiles.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::blinding::{Hidden, discreet};
use super::centring::far_polynomials;
use super::cost::{Term, Undefined};
use super::model::{Roughness, Varying};
use super::{AsymmetricError, Cost, Data, Fcn, FitResult, Pdf, Profile, Progress, Status};
use crate::minimise::scalar::{self, Objective, Outcome, Part};
use crate::minimise::{Best, Conditional, Matrix, Monitor, Profiler, Variable, matrix};
use crate::{Error, Result};

/// Fits a PDF to data over the observables' bounds. [`Cost`] has the further choices.
pub fn minimize(fcn: Fcn, pdf: &Pdf, data: impl Into<Data>) -> Result<FitResult> {
    Cost::new(fcn, pdf, data)?.minimize()
}

struct Likelihood {
    cost: Cost,
    variables: Vec<Variable>,
    /// The numbers of the terms that have been seen to have a kink at each event.
    kinked: RefCell<BTreeSet<usize>>,
}

impl Likelihood {
    fn new(cost: Cost) -> Self {
        let variable = |index: usize| {
            let ((lower, upper), size) = (cost.bounds()[index], cost.inputs.start[index].abs());
            let typical = if size > 0.0 { size } else { 1.0 }.min(upper - lower);
            Variable { name: cost.parameters()[index].name().into(), lower, upper, typical }
        };
        Self { variables: (0..cost.start().len()).map(variable).collect(), cost, kinked: RefCell::default() }
    }

    /// The terms whose numbers pass, with `factor` times the sum of their matrices. `None` if there are none.
    fn part(
        &self,
        passes: impl Fn(usize) -> bool,
        factor: f64,
        matrix_of: impl Fn(&Term) -> Result<Matrix>,
    ) -> Result<Option<Part>> {
        let numbers = (0..self.cost.terms.len()).filter(|&number| passes(number));
        let matrices: Vec<_> = numbers.map(|number| matrix_of(&self.cost.terms[number])).collect::<Result<_>>()?;
        Ok((!matrices.is_empty()).then(|| Part {
            matrix: matrix(self.variables.len(), |a, b| matrices.iter().map(|each| factor * each[a][b]).sum()),
            rest: self.cost.only(|number| !passes(number)).map(|rest| Box::new(Self::new(rest)) as _),
        }))
    }
}

impl Objective for Likelihood {
    fn variables(&self) -> &[Variable] {
        &self.variables
    }

    fn at(&self, values: &[f64]) -> Result<Option<Varying>> {
        Ok(self.cost.at(values)?.ok())
    }

    fn at_each(&self, points: &[Vec<f64>]) -> Result<Vec<Option<Varying>>> {
        Ok(self.cost.at_each(points)?.into_iter().map(Result::ok).collect())
    }

    fn explain(&self, values: &[f64]) -> Result<Error> {
        let cause = self.cost.at(values)?.err();
        self.cost.explain(values, cause.unwrap_or(Undefined::Because(failure!(Value, "the cost is not finite"))))
    }

    fn is_noisy(&self) -> bool {
        self.cost.is_noisy()
    }

    /// A jump is an error, since no gradient leads across it.
    fn kink_movers(&self, values: &[f64]) -> Result<Vec<usize>> {
        let mut all = Vec::new();
        for (number, term) in self.cost.terms.iter().enumerate() {
            match term.model.roughness(values)? {
                Roughness::Kinks(movers) => {
                    self.kinked.borrow_mut().extend((!movers.is_empty()).then_some(number));
                    all.extend(movers);
                }
                Roughness::Jump(index) => {
                    return Err(failure!(
                        Value,
                        "{} moves a jump in `{}`, so the likelihood jumps at each event; make it constant, fit a \
                         histogram, or convolve the density with a resolution",
                        self.cost.parameters()[index],
                        term.model.name
                    ));
                }
            }
        }
        Ok(all)
    }

    fn kinked_part(&self, values: &[f64]) -> Result<Option<Part>> {
        self.part(|number| self.kinked.borrow().contains(&number), 1.0, |term| term.information(values))
    }

    fn weighted_part(&self, values: &[f64]) -> Result<Option<Part>> {
        self.part(|number| self.cost.terms[number].is_weighted, 2.0, |term| term.gradient_covariance(values))
    }

    fn projective_groups(&self) -> Vec<Vec<usize>> {
        far_polynomials(&self.cost).into_iter().map(|polynomial| polynomial.sources).collect()
    }
}

impl Cost {
    /// Finds the minimum from the start values. A fit that fails is no error: look at the result's status.
    pub fn minimize(&self) -> Result<FitResult> {
        self.minimize_with(|_| ControlFlow::Continue(()))
    }

    /// Like [`minimize`](Self::minimize), and calls `progress` after each call of the cost. A break gives the best
    /// values so far, in a result that is not valid.
    pub fn minimize_with(&self, progress: impl FnMut(Progress) -> ControlFlow<()>) -> Result<FitResult> {
        let progress = RefCell::new(progress);
        let listener = |now| progress.borrow_mut()(now);
        let monitor = Monitor::new(&listener);
        let plain = || {
            let outcome = self.fit(&monitor)?;
            Ok(FitResult::new(self, &outcome, Status::new(self, &outcome)?))
        };
        let result = self.fit_centred(&self.inputs.start, &monitor).transpose().unwrap_or_else(plain);
        let blind = &self.inputs.blind;
        result.map(|result| result.blinded(blind)).map_err(|error| discreet(error, !blind.is_empty()))
    }

    /// The minimum that a point leads to, with some parameters held there.
    pub(super) fn lowest(&self, start: &[f64], held: &[usize]) -> Result<Conditional> {
        scalar::minimise_holding(&Likelihood::new(self.clone()), start, held)
    }

    pub(super) fn fit(&self, monitor: &Monitor) -> Result<Outcome> {
        scalar::minimise(&Likelihood::new(self.clone()), &self.inputs.start, monitor)
    }
}

impl FitResult {
    /// Scans a parameter over values within its bounds, minimising over the others at each.
    pub fn profile(&self, name: &str, values: &[f64]) -> Result<Profile> {
        let (index, offset) = (self.index(name)?, self.offset(name));
        let moved: Vec<f64> = values.iter().map(|value| value - offset).collect();
        let profile = self.openly(|result| result.along(index, |profiler| profiler.scan(&moved)))?;
        Ok(Profile { values: values.to_vec(), ..profile })
    }

    /// Finds where a parameter's profile has risen by 1 on each side, as MINOS does, and keeps that in its estimate.
    pub fn minos(&mut self, name: &str) -> Result<AsymmetricError> {
        require!(self.status.is_valid(), "asymmetric errors need a valid fit: {}", self.status.problems.join("; "));
        let index = self.index(name)?;
        let error = self.openly(|result| result.along(index, |profiler| profiler.interval()))?;
        if error.lower_at_limit || error.upper_at_limit {
            self.ensure_open(&self.cost()?.parameters()[index..=index], "its asymmetric error")?;
        }
        if let Some(Hidden(truth)) = &mut self.hidden {
            Arc::make_mut(truth).estimates[index].asymmetric_error = Some(error);
        }
        self.estimates[index].asymmetric_error = Some(error);
        Ok(error)
    }

    /// The fit to go on from, with some parameters held. Their profile is the same in whichever coefficients a
    /// polynomial has, unless they are among those.
    pub(super) fn best_for(&self, held: &[usize]) -> &Self {
        let suits = |(_, coefficients): &&(_, Vec<usize>)| !held.iter().any(|index| coefficients.contains(index));
        self.centred.as_ref().filter(suits).map_or(self, |(centred, _)| centred)
    }

    /// The rise of the cost along a parameter that is one standard deviation.
    pub(super) fn unit(&self, index: usize) -> f64 {
        Some(self.estimates[index].rise).filter(|rise| rise.is_finite()).unwrap_or(1.0)
    }

    fn along<T>(&self, index: usize, work: impl FnOnce(Profiler) -> Result<T>) -> Result<T> {
        let fit = self.best_for(&[index]);
        let best = Best { values: fit.point(), cost: fit.fval, covariance: &fit.covariance, unit: fit.unit(index) };
        let is_inside = fit.estimates.iter().all(|estimate| !estimate.at_bound);
        work(scalar::profiler(&Likelihood::new(fit.cost()?.clone()), index, best, is_inside)?)
    }
}
