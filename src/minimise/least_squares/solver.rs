//! Drives basin's trust-region-reflective solver, and judges when it is done.

use std::cell::RefCell;
use std::ops::ControlFlow;

use basin::{
    BoxBounds, ConstraintDescription, ConstraintSet, ConstraintSolveError, Constraints, DenseMatrix, Executor,
    Jacobian, Residual, StepOutcome, TrustRegionReflective,
};

use super::curvature::{Curvature, Standing};
use super::{LeastSquares, Linearised, is_refusal};
use crate::minimise::dot;
use crate::{Error, ErrorKind, Result};

/// The promised fall in χ² at which to stop: a thousandth of an error from the minimum.
const DONE: f64 = 1e-6;
/// The same for when no step gains anything: a seventh of an error.
pub(super) const NEAR_ENOUGH: f64 = 0.02;
/// The solver starts afresh this often, with units that suit where it has got to.
const ROUND: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Converged,
    Stalled,
    OutOfIterations,
    Stopped,
}

pub struct Outcome {
    pub x: Vec<f64>,
    pub curvature: Curvature,
    pub ending: Ending,
    pub iterations: usize,
}

impl LeastSquares<'_> {
    /// Goes downhill for at most so many iterations, and leaves a `held` variable as it is. `progress` hears the number
    /// of iterations and χ², before each of them and at the end.
    pub(super) fn descend(
        &self,
        start: Linearised,
        held: Option<usize>,
        most: usize,
        progress: &mut dyn FnMut(usize, f64) -> ControlFlow<()>,
    ) -> Result<Outcome> {
        let noise_of_one = self.noise / start.residuals.len() as f64;
        let latest = RefCell::new(start);
        let curvature = || Curvature::new(self, &latest.borrow(), held);
        let mut iterations = 0;
        let mut previous = f64::INFINITY;
        let mut judge = |iterations| {
            let Curvature { chi2, unit, distance, .. } = curvature();
            let gain = std::mem::replace(&mut previous, chi2) - chi2;
            let is_in_noise = gain <= 2.0 * (chi2 * noise_of_one).sqrt() && distance <= NEAR_ENOUGH * unit;
            match progress(iterations, chi2) {
                _ if distance <= DONE * unit + noise_of_one || is_in_noise => Some(Ending::Converged),
                ControlFlow::Break(()) => Some(Ending::Stopped),
                _ => (iterations >= most).then_some(Ending::OutOfIterations),
            }
        };

        let mut ending = judge(0);
        while ending.is_none() {
            let before = curvature().chi2;
            let (scaled, start) = Scaled::new(self, &latest, held);
            let solver = TrustRegionReflective::new()
                .with_absolute_scaled_gradient_tolerance(None)
                .with_initial_radius(0.5)
                .with_max_inner_attempts(12);
            let mut stepper = Executor::from_start(scaled, solver, start).into_stepper().map_err(ours)?;
            for _ in 0..ROUND {
                if ending.is_some() || stepper.step().map_err(ours)? != StepOutcome::Continue {
                    break;
                }
                iterations += 1;
                ending = judge(iterations);
            }
            let Curvature { chi2, unit, distance, .. } = curvature();
            if ending.is_none() && before - chi2 <= DONE * unit {
                let is_near = distance <= NEAR_ENOUGH * unit || chi2 <= 100.0 * self.noise;
                ending = Some(if is_near { Ending::Converged } else { Ending::Stalled });
            }
        }

        let (curvature, ending) = (curvature(), ending.expect("the loop ends with one"));
        let x = self.onto_bounds(latest.into_inner().x, &curvature)?;
        Ok(Outcome { x, curvature, ending, iterations })
    }

    /// The solver stays strictly within the bounds, so it only comes near one.
    fn onto_bounds(&self, x: Vec<f64>, curvature: &Curvature) -> Result<Vec<f64>> {
        let position = |(&value, standing): (&f64, &Standing)| {
            if let Standing::AtBound(bound) = *standing { bound } else { value }
        };
        let moved: Vec<f64> = x.iter().zip(&curvature.standings).map(position).collect();
        if moved == x {
            return Ok(x);
        }
        let is_as_good =
            |residuals: Vec<f64>| dot(&residuals, &residuals) <= curvature.chi2 + NEAR_ENOUGH * curvature.unit;
        Ok(if self.trial(&moved)?.is_some_and(is_as_good) { moved } else { x })
    }

    /// Values that the objective refuses are only a step too far.
    fn trial(&self, x: &[f64]) -> Result<Option<Vec<f64>>> {
        match self.residuals(x) {
            Err(error) if is_refusal(&error) => Ok(None),
            residuals => residuals.map(Some),
        }
    }
}

fn ours(error: ConstraintSolveError<Error>) -> Error {
    match error {
        ConstraintSolveError::Evaluation(error) => error,
        other => Error::new(ErrorKind::Value, format!("the bounds cannot be used: {other}")),
    }
}

/// The problem in units that make each variable about 1, since the trust region is round.
struct Scaled<'a> {
    problem: &'a LeastSquares<'a>,
    /// The solver asks for derivatives only at the points that it accepts.
    latest: &'a RefCell<Linearised>,
    /// The index and the unit of each variable that moves.
    units: Vec<(usize, f64)>,
    lower: Vec<f64>,
    upper: Vec<f64>,
}

impl<'a> Scaled<'a> {
    fn new(problem: &'a LeastSquares<'a>, latest: &'a RefCell<Linearised>, held: Option<usize>) -> (Self, Vec<f64>) {
        let Linearised { x, residuals, columns } = &*latest.borrow();
        let unit = |index: usize| {
            let variable = &problem.variables[index];
            // What would be enough to cancel the residuals.
            let useful = (dot(residuals, residuals) / dot(&columns[index], &columns[index])).sqrt();
            let least = match useful.is_normal() {
                true if problem.objective.is_linear(index) => useful,
                true => useful.min(0.2 * variable.typical),
                false => 0.2 * variable.typical,
            };
            // A power of two, so that the way back is exact.
            x[index].abs().max(least).log2().round().exp2()
        };
        let units: Vec<_> =
            (0..x.len()).filter(|&index| Some(index) != held).map(|index| (index, unit(index))).collect();
        let in_units = |value: &dyn Fn(usize) -> f64| units.iter().map(|&(index, unit)| value(index) / unit).collect();
        let lower = in_units(&|index| problem.variables[index].lower);
        let upper = in_units(&|index| problem.variables[index].upper);
        let start = in_units(&|index| x[index]);
        (Self { problem, latest, units, lower, upper }, start)
    }

    fn unscaled(&self, point: &[f64]) -> Vec<f64> {
        let mut x = self.latest.borrow().x.clone();
        self.units.iter().zip(point).for_each(|(&(index, unit), value)| x[index] = value * unit);
        x
    }
}

impl Constraints for Scaled<'_> {
    type Set = ConstraintSet<BoxBounds<Vec<f64>>>;

    fn constraints(&self) -> <Self::Set as ConstraintDescription>::Borrowed<'_> {
        ConstraintSet::new().with_bounds(BoxBounds::new(Some(&self.lower), Some(&self.upper)))
    }
}

impl Residual for Scaled<'_> {
    type Param = Vec<f64>;
    type Output = Vec<f64>;
    type Error = Error;

    fn residual(&self, point: &Vec<f64>) -> Result<Vec<f64>> {
        let undefined = || vec![f64::NAN; self.latest.borrow().residuals.len()];
        Ok(self.problem.trial(&self.unscaled(point))?.unwrap_or_else(undefined))
    }
}

impl Jacobian for Scaled<'_> {
    type Jacobian = DenseMatrix;

    fn jacobian(&self, point: &Vec<f64>) -> Result<DenseMatrix> {
        let (x, mut latest) = (self.unscaled(point), self.latest.borrow_mut());
        if latest.x != x {
            *latest = self.problem.linearise(&x)?;
        }
        Ok(DenseMatrix::from_fn(latest.residuals.len(), point.len(), |row, column| {
            let (index, unit) = self.units[column];
            latest.columns[index][row] * unit
        }))
    }
}
