//! The curvature of a cost, from differences of its exact gradient.
//!
//! Each measurement steps along the directions that the last one found, so it is accurate however the parameters are
//! scaled or correlated.

use basin::{DenseMatrix, SymmetricEigen};

use super::objective::{Objective, Point};
use crate::Result;

const MOST_MEASUREMENTS: usize = 5;
/// With an eigenvalue of their correlations below this, parameters are taken to be interchangeable.
const LEAST_INDEPENDENCE: f64 = 1e-12;
/// Below this they may be.
const SUSPECT_INDEPENDENCE: f64 = 5e-3;

/// A parabola rises by 1 over a standard deviation. A cost that rises by less than this is level.
const LEAST_RISE: f64 = 1e-3;

/// Far from the minimum a curvature may be small by chance, and would send the first step too far.
const FIRST_FLOOR: f64 = 0.05;

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn between(matrix: &[Vec<f64>], left: &[f64], right: &[f64]) -> f64 {
    matrix.iter().zip(left).map(|(row, part)| part * dot(row, right)).sum()
}

/// Directions along each of which the cost's second derivative has size 1, and between which it is zero.
#[derive(Clone)]
pub struct Metric {
    /// The parameters that the directions move.
    pub moved: Vec<usize>,
    pub directions: Vec<Vec<f64>>,
    /// Whether the curvature was measured reliably, and is positive in every direction.
    pub is_positive: bool,
}

impl Metric {
    /// A guess, with a direction for each of `moved`.
    pub fn diagonal(moved: Vec<usize>, count: usize, width: impl Fn(usize) -> f64) -> Self {
        let direction =
            |&place: &usize| (0..count).map(|other| if other == place { width(place) } else { 0.0 }).collect();
        Self { directions: moved.iter().map(direction).collect(), moved, is_positive: false }
    }

    /// An entry of the inverse Hessian.
    pub fn inverse(&self, row: usize, column: usize) -> f64 {
        self.directions.iter().map(|direction| direction[row] * direction[column]).sum()
    }

    /// How far a step of length 1 can move a parameter.
    pub fn width(&self, place: usize) -> f64 {
        self.inverse(place, place).sqrt()
    }

    pub fn step(&self, from: &[f64], lengths: &[f64]) -> Vec<f64> {
        let along =
            |place: usize| self.directions.iter().zip(lengths).map(|(d, length)| d[place] * length).sum::<f64>();
        from.iter().enumerate().map(|(place, value)| value + along(place)).collect()
    }

    /// The lengths of Newton's step.
    pub fn newton(&self, point: &Point) -> Vec<f64> {
        self.directions.iter().map(|direction| -dot(direction, &point.cost.gradient)).collect()
    }

    /// The estimated distance to the minimum: how much Newton's step would lower the cost.
    pub fn edm(&self, point: &Point) -> f64 {
        let lengths = self.newton(point);
        dot(&lengths, &lengths) / 2.0
    }

    /// The Hessian between its directions, which is nearly symmetric. `None` if the cost is not defined close by.
    pub fn hessian(&self, objective: &Objective, point: &Point, is_central: bool) -> Result<Option<Vec<Vec<f64>>>> {
        let kinked = objective.kinked.borrow().clone();
        if kinked.is_empty() {
            return self.differences(objective, point, is_central);
        }
        // Across kinks a difference of gradients only counts the few events that it passes.
        let mut rows = vec![vec![0.0; self.directions.len()]; self.directions.len()];
        if let Some(rest) = objective.cost.only(|number| !kinked.contains(&number)) {
            let smooth = Objective::new(&rest);
            let Some(found) = self.differences(&smooth, &smooth.defined_at(&point.values)?, is_central)? else {
                return Ok(None);
            };
            rows = found;
        }
        for number in kinked {
            let information = objective.cost.terms[number].information(&point.values)?;
            for (row, a) in rows.iter_mut().zip(&self.directions) {
                row.iter_mut().zip(&self.directions).for_each(|(entry, b)| *entry += between(&information, a, b));
            }
        }
        Ok(Some(rows))
    }

    fn differences(&self, objective: &Objective, point: &Point, is_central: bool) -> Result<Option<Vec<Vec<f64>>>> {
        let bounds = objective.cost.bounds();
        let usual = if objective.is_noisy { 0.1 } else { 1e-3 };
        for shrink in [1.0, 1e-2, 1e-4, 1e-7] {
            let length = |direction: &Vec<f64>| {
                let room = direction.iter().zip(bounds).map(|(part, (low, high))| (high - low) / 4.0 / part.abs());
                shrink * room.fold(usual, f64::min)
            };
            let lengths: Vec<f64> = self.directions.iter().map(length).collect();
            // The steps stay within the bounds, around a centre that keeps its distance from them.
            let inward = |(place, (value, (low, high))): (usize, (&f64, &(f64, f64)))| {
                let reach = self.directions.iter().zip(&lengths).map(|(d, length)| (d[place] * length).abs());
                let margin = reach.fold(0.0, f64::max);
                value.min(high - margin).max(low + margin)
            };
            let centre: Vec<f64> = point.values.iter().zip(bounds).enumerate().map(inward).collect();
            let middle =
                if is_central || centre == point.values { Some(point.clone()) } else { objective.at(&centre)? };
            let mut rows = Vec::new();
            for (direction, &length) in self.directions.iter().zip(&lengths) {
                let at = |length: f64| {
                    objective.at(&centre.iter().zip(direction).map(|(x, part)| x + length * part).collect::<Vec<_>>())
                };
                let (behind, span) = if is_central { (at(-length)?, 2.0 * length) } else { (middle.clone(), length) };
                let Some((behind, ahead)) = behind.zip(at(length)?) else { break };
                let change = |other: &Vec<f64>| dot(other, &ahead.cost.gradient) - dot(other, &behind.cost.gradient);
                rows.push(self.directions.iter().map(|other| change(other) / span).collect());
            }
            if rows.len() == self.directions.len() {
                return Ok(Some(rows));
            }
        }
        Ok(None)
    }

    /// A rough measurement to descend by. Where the cost is nearly straight, as it is along a yield that has no events,
    /// the bounds set the length of a step.
    pub fn guide(&self, objective: &Objective, point: &Point) -> Result<Self> {
        let Some(mut rows) = self.hessian(objective, point, objective.is_noisy)? else { return Ok(self.unsure()) };
        for &place in &self.moved {
            let room = 3.0 * objective.room(point, place);
            for (row, a) in rows.iter_mut().zip(&self.directions) {
                row.iter_mut()
                    .zip(&self.directions)
                    .for_each(|(entry, b)| *entry += (a[place] / room) * (b[place] / room));
            }
        }
        Ok(self.whiten(&rows, FIRST_FLOOR).0)
    }

    fn unsure(&self) -> Self {
        Self { is_positive: false, ..self.clone() }
    }

    /// Measures once. Also tells whether this metric was close enough for the measurement to be accurate.
    fn measure(&self, objective: &Objective, point: &Point, is_central: bool) -> Result<(Self, bool)> {
        let rows = self.hessian(objective, point, is_central || objective.is_noisy)?;
        Ok(rows.map_or_else(|| (self.unsure(), false), |rows| self.whiten(&rows, 1e-8)))
    }

    /// The metric of a Hessian between its directions. Curvatures below `floor` of the usual count as that.
    fn whiten(&self, rows: &[Vec<f64>], floor: f64) -> (Self, bool) {
        let failed = (self.unsure(), false);
        if rows.is_empty() {
            return failed;
        }
        let count = rows.len();
        // Along a direction that seems flat, the next steps are longer.
        let units: Vec<f64> =
            (0..count).map(|a| if rows[a][a] == 0.0 { 1e3 } else { rows[a][a].abs().powf(-0.5) }).collect();
        // The diagonal is exact, or its rounding would choose between the eigenvectors' signs.
        let scaled = |a: usize, b: usize| match rows[a][b] * units[a] * units[b] {
            entry if a == b => entry.round(),
            entry => entry,
        };
        let symmetric = DenseMatrix::from_fn(count, count, |a, b| (scaled(a, b) + scaled(b, a)) / 2.0);
        let Ok((vectors, values)) = SymmetricEigen::<Vec<f64>>::try_eigh(&symmetric) else { return failed };
        let origin = vec![0.0; self.directions[0].len()];
        let direction = |number: usize| {
            let size = values[number].abs().max(floor).sqrt();
            self.step(&origin, &(0..count).map(|a| vectors.get(a, number) * units[a] / size).collect::<Vec<_>>())
        };
        let (directions, least) = ((0..count).map(direction).collect(), values.iter().copied().fold(1.0, f64::min));
        let measured = Self { moved: self.moved.clone(), directions, is_positive: least > floor };
        if !self.moved.iter().all(|&place| measured.width(place).is_normal()) {
            return failed;
        }
        let skew =
            (0..count).flat_map(|a| (0..a).map(move |b| (scaled(a, b) - scaled(b, a)).abs())).fold(0.0, f64::max);
        let steps_suit = units.iter().all(|unit| (0.1..30.0).contains(unit));
        (measured, steps_suit && values.iter().all(|value| value.abs() > 0.02 && value.abs() > 20.0 * skew))
    }

    /// Measures until that is accurate. If it never is, the result is not positive.
    pub fn settle(mut self, objective: &Objective, point: &Point) -> Result<Self> {
        if self.directions.is_empty() {
            return Ok(Self { is_positive: true, ..self });
        }
        for number in 0..MOST_MEASUREMENTS {
            let (measured, is_accurate) = self.measure(objective, point, number > 1)?;
            self = measured;
            if is_accurate {
                self.is_positive &= self.least_independence() > LEAST_INDEPENDENCE;
                return Ok(self);
            }
        }
        Ok(Self { is_positive: false, ..self })
    }

    /// Along a curved valley that is level, the curvature comes only from the length of the steps and from the slope
    /// that remains. So where parameters are strongly correlated, it must survive a change of both.
    pub fn is_confirmed(&self, objective: &Objective, point: &Point) -> Result<bool> {
        if self.moved.len() < 2 || self.least_independence() > SUSPECT_INDEPENDENCE {
            return Ok(true);
        }
        let lower = objective.at(&self.step(&point.values, &self.newton(point)))?;
        let mut shorter = self.clone();
        shorter.directions.iter_mut().flatten().for_each(|part| *part *= 0.4);
        let again = shorter.measure(objective, lower.as_ref().unwrap_or(point), true)?.0;
        Ok(again.is_positive
            && self.moved.iter().all(|&place| (again.width(place) / self.width(place) - 1.0).abs() < 0.1))
    }

    /// A parameter that has run towards infinity, where the cost levels off. Slope and curvature are then those of a
    /// minimum with an error far above the value, but a standard deviation further out the cost has not risen.
    pub fn runaway(&self, objective: &Objective, point: &Point) -> Result<Option<usize>> {
        for &place in self.moved.iter().filter(|&&place| self.width(place) > point.values[place].abs()) {
            let length = 2f64.sqrt().copysign(point.values[place]) / self.width(place);
            let further =
                self.step(&point.values, &self.directions.iter().map(|d| d[place] * length).collect::<Vec<_>>());
            let (low, high) = objective.cost.bounds()[place];
            if (low..=high).contains(&further[place])
                && objective.at(&further)?.is_some_and(|other| other.cost.value < point.cost.value + LEAST_RISE)
            {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }

    /// The smallest eigenvalue of the parameters' correlations.
    fn least_independence(&self) -> f64 {
        let correlation = |a: usize, b: usize| self.inverse(a, b) / self.width(a) / self.width(b);
        let count = self.moved.len();
        let matrix = DenseMatrix::from_fn(count, count, |a, b| correlation(self.moved[a], self.moved[b]));
        SymmetricEigen::<Vec<f64>>::try_eigh(&matrix).map_or(0.0, |(_, values)| values.into_iter().fold(1.0, f64::min))
    }
}
