//! Calls an objective within its bounds, and keeps what those calls have shown.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::Objective;
use super::metric::Metric;
use crate::Result;
use crate::error::ensure;
use crate::minimise::dual::Varying;
use crate::minimise::{Monitor, Variable};

/// A point this close to a bound, in standard deviations, is on it.
const AT_BOUND: f64 = 1e-6;
/// A descent may stop this far short of one.
const NEAR_BOUND: f64 = 1e-2;
/// So many calls are made together. A fit can be stopped only between such groups.
const CALLS_AT_ONCE: usize = 8;

/// Values of all the variables, with the cost there.
#[derive(Clone)]
pub struct Point {
    pub values: Vec<f64>,
    pub cost: Varying,
}

pub struct Minimiser<'a> {
    pub objective: &'a dyn Objective,
    monitor: Option<&'a Monitor<'a>>,
    pub calls: Cell<usize>,
    /// The best point so far, which a fit that is stopped ends at.
    pub lowest: RefCell<Option<Point>>,
    /// The latest point where the cost was not defined.
    pub refused: RefCell<Option<Vec<f64>>>,
    /// The variables that have been seen to move kinks.
    pub kink_movers: RefCell<BTreeSet<usize>>,
}

impl<'a> Minimiser<'a> {
    pub fn new(objective: &'a dyn Objective, monitor: Option<&'a Monitor<'a>>) -> Self {
        let (calls, lowest, refused, kink_movers) = Default::default();
        Self { objective, monitor, calls, lowest, refused, kink_movers }
    }

    pub fn variables(&self) -> &'a [Variable] {
        self.objective.variables()
    }

    pub fn is_noisy(&self) -> bool {
        self.objective.is_noisy()
    }

    pub fn is_kinked(&self) -> bool {
        !self.kink_movers.borrow().is_empty()
    }

    pub fn notice_kinks(&self, values: &[f64]) -> Result<()> {
        self.kink_movers.borrow_mut().extend(self.objective.kink_movers(values)?);
        Ok(())
    }

    /// The nearest point within the bounds. `None` if the cost is not defined there. It is an `Interrupted` error if
    /// the monitor's listener asks to stop.
    pub fn at(&self, values: &[f64]) -> Result<Option<Point>> {
        let values = self.clamped(values);
        let cost = self.objective.at(&values)?;
        self.note(values, cost)
    }

    /// Like [`at`](Self::at) for several points, and `None` unless the cost is defined at them all.
    pub fn at_all(&self, points: &[Vec<f64>]) -> Result<Option<Vec<Point>>> {
        let mut found = Vec::new();
        for group in points.chunks(CALLS_AT_ONCE) {
            let group: Vec<_> = group.iter().map(|values| self.clamped(values)).collect();
            for (cost, values) in self.objective.at_each(&group)?.into_iter().zip(group) {
                let Some(point) = self.note(values, cost)? else { return Ok(None) };
                found.push(point);
            }
        }
        Ok(Some(found))
    }

    fn clamped(&self, values: &[f64]) -> Vec<f64> {
        values.iter().zip(self.variables()).map(|(&x, variable)| variable.clamp(x)).collect()
    }

    fn note(&self, values: Vec<f64>, cost: Option<Varying>) -> Result<Option<Point>> {
        self.calls.set(self.calls.get() + 1);
        let point = cost.map(|cost| Point { values: values.clone(), cost });
        let cost = point.as_ref().map_or(f64::INFINITY, |point| point.cost.value);
        if point.is_none() {
            self.refused.replace(Some(values));
        } else if self.lowest.borrow().as_ref().is_none_or(|lowest| cost < lowest.cost.value) {
            self.lowest.replace(point.clone());
        }
        let goes_on = self.monitor.is_none_or(|monitor| monitor.advance(1, cost).is_continue());
        ensure!(goes_on, Interrupted, "the fit was stopped");
        Ok(point)
    }

    /// Like [`at`](Self::at), with an error that says why it is not defined.
    pub fn defined_at(&self, values: &[f64]) -> Result<Point> {
        self.at(values)?.map_or_else(|| Err(self.objective.explain(values)?), Ok)
    }

    fn bounds(&self, index: usize) -> (f64, f64) {
        (self.variables()[index].lower, self.variables()[index].upper)
    }

    /// Whether a parameter is on a bound, and if so whether the cost falls beyond it.
    pub fn against_bound(&self, point: &Point, metric: &Metric, index: usize) -> Option<bool> {
        let ((low, high), value) = (self.bounds(index), point.values[index]);
        let (derivative, near) = (point.cost.gradient[index], AT_BOUND * metric.width(index).min(high - low));
        if value - low <= near { Some(derivative > 0.0) } else { (high - value <= near).then_some(derivative < 0.0) }
    }

    /// Puts the parameters that have all but reached a bound exactly on it, so that a yield there is zero.
    pub fn onto_bounds(&self, point: Point, metric: &Metric) -> Result<Point> {
        let mut values = point.values.clone();
        for &index in &metric.moved {
            let ((low, high), derivative) = (self.bounds(index), point.cost.gradient[index]);
            let bound = if derivative > 0.0 { low } else { high };
            if derivative != 0.0 && (values[index] - bound).abs() < NEAR_BOUND * metric.width(index).min(high - low) {
                values[index] = bound;
            }
        }
        let moved = if values == point.values { None } else { self.at(&values)? };
        let rounding = if self.is_noisy() { 1e-3 } else { 1e-14 * point.cost.value.abs() };
        Ok(moved.filter(|moved| moved.cost.value <= point.cost.value + rounding).unwrap_or(point))
    }

    /// Whether a parameter whose derivative is exactly zero has a zero one close by too.
    pub fn is_idle(&self, point: &Point, metric: &Metric, index: usize) -> Result<bool> {
        let (mut values, (low, high)) = (point.values.clone(), self.bounds(index));
        let step = 1e-3 * metric.width(index).min(high - low).min(1.0 + values[index].abs());
        values[index] += if values[index] + step <= high { step } else { -step };
        Ok(self.at(&values)?.is_some_and(|near| near.cost.gradient[index] == 0.0))
    }

    /// How far a parameter can usefully go in one step: to the bound that it heads for, or until its derivative has
    /// changed the cost by 1.
    pub fn room(&self, point: &Point, index: usize) -> f64 {
        let ((low, high), value, derivative) = (self.bounds(index), point.values[index], point.cost.gradient[index]);
        if derivative > 0.0 { value - low } else { high - value }.max(derivative.abs().recip()).min(high - low)
    }
}
