//! Drives basin's trust-region-reflective solver, and judges when it is done.

use std::cell::RefCell;
use std::ops::ControlFlow;

use basin::{
    BoxBounds, ConstraintDescription, ConstraintSet, ConstraintSolveError, Constraints, DenseMatrix, Executor,
    Jacobian, Residual, StepOutcome, TrustRegionReflective,
};

use super::FitProgress;
use super::curvature::{Curvature, Standing};
use super::problem::{Linearised, Problem, dot, is_refusal};
use super::variables::Variable;
use crate::{Error, ErrorKind, Result};

/// The promised fall in χ² at which to stop: a thousandth of an error from the minimum.
const DONE: f64 = 1e-6;
/// The same for when no step gains anything: a seventh of an error.
pub(super) const NEAR_ENOUGH: f64 = 0.02;
/// The solver starts afresh this often, with units that suit where it has got to.
const ROUND: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ending {
    Converged,
    Stalled,
    OutOfIterations,
    Stopped,
}

pub(super) struct Outcome {
    pub x: Vec<f64>,
    pub curvature: Curvature,
    pub ending: Ending,
    pub iterations: usize,
}

pub(super) fn run(
    problem: &Problem,
    start: Vec<f64>,
    most: usize,
    progress: &mut dyn FnMut(FitProgress) -> ControlFlow<()>,
) -> Result<Outcome> {
    problem.forget_grids();
    let latest = RefCell::new(problem.linearise(&start)?);
    let curvature = || Curvature::new(problem, &latest.borrow());
    // The χ² that rounding alone would give.
    let noise = problem.points().map(|point| (problem.rounding() * point.intensity / point.error).powi(2)).sum::<f64>();
    let mut iterations = 0;
    let mut previous = f64::INFINITY;
    let mut judge = |iterations| {
        let Curvature { chi2, unit, distance, .. } = curvature();
        let gain = std::mem::replace(&mut previous, chi2) - chi2;
        let noise_of_one = noise / problem.points().count() as f64;
        let is_in_noise = gain <= 2.0 * (chi2 * noise_of_one).sqrt() && distance <= NEAR_ENOUGH * unit;
        match progress(FitProgress { iterations, chi2 }) {
            _ if distance <= DONE * unit + noise_of_one || is_in_noise => Some(Ending::Converged),
            ControlFlow::Break(()) => Some(Ending::Stopped),
            _ => (iterations >= most).then_some(Ending::OutOfIterations),
        }
    };

    let mut ending = judge(0);
    while ending.is_none() {
        let before = curvature().chi2;
        let (scaled, start) = Scaled::new(problem, &latest);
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
            let is_near = distance <= NEAR_ENOUGH * unit || chi2 <= 100.0 * noise;
            ending = Some(if is_near { Ending::Converged } else { Ending::Stalled });
        }
    }

    let (curvature, ending) = (curvature(), ending.expect("the loop ends with one"));
    let x = onto_bounds(problem, latest.into_inner().x, &curvature)?;
    Ok(Outcome { x, curvature, ending, iterations })
}

/// The solver stays strictly within the bounds, so it only comes near one.
fn onto_bounds(problem: &Problem, x: Vec<f64>, curvature: &Curvature) -> Result<Vec<f64>> {
    let place =
        |(&value, standing): (&f64, &Standing)| if let Standing::AtBound(bound) = *standing { bound } else { value };
    let moved: Vec<f64> = x.iter().zip(&curvature.standings).map(place).collect();
    if moved == x {
        return Ok(x);
    }
    let residuals = trial(problem, &moved)?;
    Ok(if dot(&residuals, &residuals) <= curvature.chi2 + NEAR_ENOUGH * curvature.unit { moved } else { x })
}

/// Values that the model refuses are only a step too far.
fn trial(problem: &Problem, x: &[f64]) -> Result<Vec<f64>> {
    match problem.residuals(x) {
        Err(error) if is_refusal(&error) => Ok(vec![f64::NAN; problem.points().count()]),
        outcome => outcome,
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
    problem: &'a Problem<'a>,
    /// The solver asks for derivatives only at the points that it accepts.
    latest: &'a RefCell<Linearised>,
    units: Vec<f64>,
    lower: Vec<f64>,
    upper: Vec<f64>,
}

impl<'a> Scaled<'a> {
    fn new(problem: &'a Problem<'a>, latest: &'a RefCell<Linearised>) -> (Self, Vec<f64>) {
        let Linearised { x, residuals, columns } = &*latest.borrow();
        let unit = |index: usize| {
            let variable = &problem.variables[index];
            // What would be enough to cancel the residuals.
            let useful = (dot(residuals, residuals) / dot(&columns[index], &columns[index])).sqrt();
            let least = match useful.is_normal() {
                true if variable.is_linear() => useful,
                true => useful.min(0.2 * variable.typical),
                false => 0.2 * variable.typical,
            };
            // A power of two, so that the way back is exact.
            x[index].abs().max(least).log2().round().exp2()
        };
        let units: Vec<f64> = (0..x.len()).map(unit).collect();
        let in_units = |(variable, unit): (&Variable, &f64)| (variable.lower / unit, variable.upper / unit);
        let (lower, upper) = problem.variables.iter().zip(&units).map(in_units).unzip();
        let start = x.iter().zip(&units).map(|(x, unit)| x / unit).collect();
        (Self { problem, latest, units, lower, upper }, start)
    }

    fn unscaled(&self, point: &[f64]) -> Vec<f64> {
        point.iter().zip(&self.units).map(|(value, unit)| value * unit).collect()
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
        trial(self.problem, &self.unscaled(point))
    }
}

impl Jacobian for Scaled<'_> {
    type Jacobian = DenseMatrix;

    fn jacobian(&self, point: &Vec<f64>) -> Result<DenseMatrix> {
        let (x, mut latest) = (self.unscaled(point), self.latest.borrow_mut());
        if latest.x != x {
            *latest = self.problem.linearise(&x)?;
        }
        Ok(DenseMatrix::from_fn(latest.residuals.len(), x.len(), |row, column| {
            latest.columns[column][row] * self.units[column]
        }))
    }
}
