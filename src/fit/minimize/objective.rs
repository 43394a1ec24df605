//! A cost in which some parameters may be held, and its descent by a library's minimiser.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use basin::{
    ConstraintDescription, ConstraintSet, ConstraintSolveError, Constraints, CostFunction, DenseMatrix, Executor,
    Gradient, LinearBlock, LinearBlocks, NoBounds, NoLinearBlock, SelectedFirstOrderState, Slsqp,
};

use super::metric::{Metric, dot};
use crate::fit::Cost;
use crate::fit::cost::Undefined;
use crate::fit::model::{Roughness, Varying};
use crate::{Error, Result};

/// A point this close to a bound, in standard deviations, is on it.
const AT_BOUND: f64 = 1e-6;
/// A descent may stop this far short of one.
const NEAR_BOUND: f64 = 1e-2;

/// Values of all the free parameters, with the cost there.
#[derive(Clone)]
pub struct Point {
    pub values: Vec<f64>,
    pub cost: Varying,
}

pub struct Objective<'a> {
    pub cost: &'a Cost,
    pub calls: Cell<usize>,
    /// The latest point where the cost was not defined.
    pub refusal: RefCell<Option<(Vec<f64>, Undefined)>>,
    /// Whether the values have float32's noise.
    pub is_noisy: bool,
    /// The numbers of the terms that have been seen to have a kink at each event.
    pub kinked: RefCell<BTreeSet<usize>>,
    /// The places of the parameters that move those kinks.
    pub kink_movers: RefCell<BTreeSet<usize>>,
}

impl<'a> Objective<'a> {
    pub fn new(cost: &'a Cost) -> Self {
        Self {
            cost,
            calls: Cell::new(0),
            refusal: RefCell::default(),
            is_noisy: cost.is_noisy(),
            kinked: RefCell::default(),
            kink_movers: RefCell::default(),
        }
    }

    /// Looks at how smooth each term is at a point. A jump is an error, since no gradient leads across it.
    pub fn notice_kinks(&self, values: &[f64]) -> Result<()> {
        for (number, term) in self.cost.terms.iter().enumerate() {
            match term.model.roughness(values)? {
                Roughness::Kinks(movers) => {
                    self.kinked.borrow_mut().extend((!movers.is_empty()).then_some(number));
                    self.kink_movers.borrow_mut().extend(movers);
                }
                Roughness::Jump(place) => {
                    return Err(failure!(
                        Value,
                        "{} moves a jump in `{}`, so the likelihood jumps at each event; make it constant, fit a \
                         histogram, or convolve the density with a resolution",
                        self.cost.parameters()[place],
                        term.model.name
                    ));
                }
            }
        }
        Ok(())
    }

    /// The nearest point within the bounds. `None` if the cost is not defined there.
    pub fn at(&self, values: &[f64]) -> Result<Option<Point>> {
        let values: Vec<_> =
            values.iter().zip(self.cost.bounds()).map(|(x, &(low, high))| x.clamp(low, high)).collect();
        self.calls.set(self.calls.get() + 1);
        Ok(match self.cost.at(&values)? {
            Ok(cost) => Some(Point { values, cost }),
            Err(cause) => {
                self.refusal.replace(Some((values, cause)));
                None
            }
        })
    }

    /// Like [`at`](Self::at), with an error that says why it is not defined.
    pub fn defined_at(&self, values: &[f64]) -> Result<Point> {
        match self.at(values)? {
            Some(point) => Ok(point),
            None => Err(self.explain_refusal()?.expect("a point was refused")),
        }
    }

    pub fn explain_refusal(&self) -> Result<Option<Error>> {
        self.refusal.take().map(|(values, cause)| self.cost.explain(&values, cause)).transpose()
    }

    /// Whether a parameter is on a bound, and if so whether the cost falls beyond it.
    pub fn against_bound(&self, point: &Point, metric: &Metric, place: usize) -> Option<bool> {
        let ((low, high), value) = (self.cost.bounds()[place], point.values[place]);
        let (slope, near) = (point.cost.gradient[place], AT_BOUND * metric.width(place).min(high - low));
        if value - low <= near { Some(slope > 0.0) } else { (high - value <= near).then_some(slope < 0.0) }
    }

    /// Puts the parameters that have all but reached a bound exactly on it, so that a yield there is zero.
    pub fn onto_bounds(&self, point: Point, metric: &Metric) -> Result<Point> {
        let mut values = point.values.clone();
        for &place in &metric.moved {
            let ((low, high), slope) = (self.cost.bounds()[place], point.cost.gradient[place]);
            let bound = if slope > 0.0 { low } else { high };
            if slope != 0.0 && (values[place] - bound).abs() < NEAR_BOUND * metric.width(place).min(high - low) {
                values[place] = bound;
            }
        }
        let moved = if values == point.values { None } else { self.at(&values)? };
        let rounding = if self.is_noisy { 1e-3 } else { 1e-14 * point.cost.value.abs() };
        Ok(moved.filter(|moved| moved.cost.value <= point.cost.value + rounding).unwrap_or(point))
    }

    /// Whether a parameter whose slope is exactly zero has none close by either.
    pub fn is_idle(&self, point: &Point, metric: &Metric, place: usize) -> Result<bool> {
        let (mut values, (low, high)) = (point.values.clone(), self.cost.bounds()[place]);
        let step = 1e-3 * metric.width(place).min(high - low).min(1.0 + values[place].abs());
        values[place] += if values[place] + step <= high { step } else { -step };
        Ok(self.at(&values)?.is_some_and(|near| near.cost.gradient[place] == 0.0))
    }

    /// How far a parameter can usefully go in one step: to the bound that it heads for, or until its slope has changed
    /// the cost by 1.
    pub fn room(&self, point: &Point, place: usize) -> f64 {
        let ((low, high), value, slope) = (self.cost.bounds()[place], point.values[place], point.cost.gradient[place]);
        if slope > 0.0 { value - low } else { high - value }.max(slope.abs().recip()).min(high - low)
    }

    /// The lowest point that SLSQP finds along the metric's directions. Its quasi-Newton matrix starts from the metric,
    /// and the bounds become linear inequalities.
    pub fn descend(&self, start: &Point, metric: &Metric) -> Result<Point> {
        let count = metric.directions.len();
        if count == 0 {
            return Ok(start.clone());
        }
        let (mut rows, mut room) = (Vec::new(), Vec::new());
        for &place in &metric.moved {
            let ((low, high), width) = (self.cost.bounds()[place], metric.width(place));
            for (sign, bound) in [(-1.0, low), (1.0, high)].into_iter().filter(|(_, bound)| bound.is_finite()) {
                rows.extend(metric.directions.iter().map(|direction| sign * direction[place] / width));
                room.push(sign * (bound - start.values[place]) / width);
            }
        }
        let (lowest, walls) = (RefCell::new(start.clone()), DenseMatrix::from_row_slice(room.len(), count, &rows));
        let latest = RefCell::new((vec![0.0; count], Some(start.clone())));
        let problem = Whitened { objective: self, start, metric, walls, room, lowest: &lowest, latest };
        let solver = Slsqp::new().with_absolute_accuracy_tolerance(if self.is_noisy { 1e-2 } else { 1e-5 });
        let executor = Executor::new(problem, solver, SelectedFirstOrderState::new(vec![0.0; count]));
        // Its own verdict is of no use, since the distance to the minimum is measured afterwards.
        match executor.max_iter(40 + 10 * count as u64).run() {
            Ok(_) => Ok(lowest.borrow().clone()),
            Err(ConstraintSolveError::Evaluation(error)) => Err(error),
            Err(_) => Ok(start.clone()),
        }
    }
}

/// The cost above its start, in coordinates where the metric is the identity.
struct Whitened<'a> {
    objective: &'a Objective<'a>,
    start: &'a Point,
    metric: &'a Metric,
    walls: DenseMatrix<f64>,
    room: Vec<f64>,
    lowest: &'a RefCell<Point>,
    latest: RefCell<(Vec<f64>, Option<Point>)>,
}

impl Whitened<'_> {
    fn at(&self, steps: &[f64]) -> Result<Option<Point>> {
        if self.latest.borrow().0 != steps {
            let point = self.objective.at(&self.metric.step(&self.start.values, steps))?;
            if let Some(point) = point.as_ref().filter(|point| point.cost.value < self.lowest.borrow().cost.value) {
                self.lowest.replace(point.clone());
            }
            self.latest.replace((steps.to_vec(), point));
        }
        Ok(self.latest.borrow().1.clone())
    }
}

impl CostFunction for Whitened<'_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Error;

    fn cost(&self, steps: &Vec<f64>) -> Result<f64> {
        // From a huge value the line search backs away tenfold, and from infinity only by half.
        Ok(self.at(steps)?.map_or(1e100, |point| point.cost.value - self.start.cost.value))
    }
}

impl Gradient for Whitened<'_> {
    type Gradient = Vec<f64>;

    fn gradient(&self, steps: &Vec<f64>) -> Result<Vec<f64>> {
        let point = self.at(steps)?;
        let slope =
            |direction: &Vec<f64>| point.as_ref().map_or(f64::NAN, |point| dot(direction, &point.cost.gradient));
        Ok(self.metric.directions.iter().map(slope).collect())
    }
}

impl Constraints for Whitened<'_> {
    type Set = ConstraintSet<NoBounds, LinearBlocks<NoLinearBlock, LinearBlock<DenseMatrix<f64>, Vec<f64>>>>;

    fn constraints(&self) -> <Self::Set as ConstraintDescription>::Borrowed<'_> {
        ConstraintSet::new().with_linear_inequalities(LinearBlock::new(&self.walls, &self.room))
    }
}
