//! A cost in which some parameters may be held, and its descent by a library's minimiser.

use std::cell::{Cell, RefCell};

use basin::{
    ConstraintDescription, ConstraintSet, ConstraintSolveError, Constraints, CostFunction, DenseMatrix, Executor,
    Gradient, LinearBlock, LinearBlocks, NoBounds, NoLinearBlock, SelectedFirstOrderState, Slsqp,
};

use super::metric::{Metric, dot};
use crate::fit::Cost;
use crate::fit::cost::Undefined;
use crate::fit::model::Varying;
use crate::{Error, Result};

/// A point this close to a bound, in standard deviations, is on it.
const AT_BOUND: f64 = 1e-6;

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
}

impl<'a> Objective<'a> {
    pub fn new(cost: &'a Cost) -> Self {
        let is_noisy = cost.terms.iter().any(|term| term.is_single_precision());
        Self { cost, calls: Cell::new(0), refusal: RefCell::default(), is_noisy }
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
