//! A descent by basin's SLSQP, in coordinates that a metric has whitened.

use std::cell::RefCell;

use basin::{
    ConstraintDescription, ConstraintSet, ConstraintSolveError, Constraints, CostFunction, DenseMatrix, Executor,
    Gradient, LinearBlock, LinearBlocks, NoBounds, NoLinearBlock, SelectedFirstOrderState, Slsqp,
};

use super::metric::Metric;
use super::minimiser::{Minimiser, Point};
use crate::minimise::{Variable, dot};
use crate::{Error, Result};

impl Minimiser<'_> {
    /// The lowest point that SLSQP finds along the metric's directions. Its quasi-Newton matrix starts from the metric,
    /// and the bounds become linear inequalities.
    pub fn descend(&self, start: &Point, metric: &Metric) -> Result<Point> {
        let count = metric.directions.len();
        if count == 0 {
            return Ok(start.clone());
        }
        let (mut rows, mut room) = (Vec::new(), Vec::new());
        for &index in &metric.moved {
            let (&Variable { lower, upper, .. }, width) = (&self.variables()[index], metric.width(index));
            for (sign, bound) in [(-1.0, lower), (1.0, upper)].into_iter().filter(|(_, bound)| bound.is_finite()) {
                rows.extend(metric.directions.iter().map(|direction| sign * direction[index] / width));
                room.push(sign * (bound - start.values[index]) / width);
            }
        }
        let (lowest, walls) = (RefCell::new(start.clone()), DenseMatrix::from_row_slice(room.len(), count, &rows));
        let latest = RefCell::new((vec![0.0; count], Some(start.clone())));
        let problem = Whitened { minimiser: self, start, metric, walls, room, lowest: &lowest, latest };
        let solver = Slsqp::new().with_absolute_accuracy_tolerance(if self.is_noisy() { 1e-2 } else { 1e-5 });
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
    minimiser: &'a Minimiser<'a>,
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
            let point = self.minimiser.at(&self.metric.step(&self.start.values, steps))?;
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
        let derivative =
            |direction: &Vec<f64>| point.as_ref().map_or(f64::NAN, |point| dot(direction, &point.cost.gradient));
        Ok(self.metric.directions.iter().map(derivative).collect())
    }
}

impl Constraints for Whitened<'_> {
    type Set = ConstraintSet<NoBounds, LinearBlocks<NoLinearBlock, LinearBlock<DenseMatrix<f64>, Vec<f64>>>>;

    fn constraints(&self) -> <Self::Set as ConstraintDescription>::Borrowed<'_> {
        ConstraintSet::new().with_linear_inequalities(LinearBlock::new(&self.walls, &self.room))
    }
}
