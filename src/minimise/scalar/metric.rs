//! The curvature of a cost, from differences of its exact gradient.
//!
//! Each measurement steps along the directions that the last one found, so it is accurate however the parameters are
//! scaled or correlated.

use std::f64::consts::SQRT_2;

use super::Part;
use super::minimiser::{Minimiser, Point};
use crate::Result;
use crate::minimise::{Matrix, Variable, bilinear, dot, eigenpairs, is_in_flat_direction, matrix};

const MOST_MEASUREMENTS: usize = 5;
/// With an eigenvalue of their correlations below this, parameters are taken to be interchangeable.
const LEAST_INDEPENDENCE: f64 = 1e-12;
/// Below this they may be.
const SUSPECT_INDEPENDENCE: f64 = 5e-3;
/// A flat direction holds a variable if it stretches its width by this share of what it does to any.
const LEAST_STRETCH: f64 = 0.01;

/// A parabola rises by 1 over a standard deviation. A cost that rises by less than this is level.
const LEAST_RISE: f64 = 1e-3;

/// Far from the minimum a curvature may be small by chance, and would send the first step too far.
const FIRST_FLOOR: f64 = 0.05;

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
            |&index: &usize| (0..count).map(|other| if other == index { width(index) } else { 0.0 }).collect();
        Self { directions: moved.iter().map(direction).collect(), moved, is_positive: false }
    }

    /// An entry of the inverse Hessian.
    pub fn inverse(&self, row: usize, column: usize) -> f64 {
        self.directions.iter().map(|direction| direction[row] * direction[column]).sum()
    }

    /// How far a step of length 1 can move a parameter.
    pub fn width(&self, index: usize) -> f64 {
        self.inverse(index, index).sqrt()
    }

    /// The lengths of a step that moves one variable by `count` standard deviations, while the others follow it.
    pub fn deviation(&self, index: usize, count: f64) -> Vec<f64> {
        self.directions.iter().map(|direction| direction[index] * count * SQRT_2 / self.width(index)).collect()
    }

    pub fn step(&self, from: &[f64], lengths: &[f64]) -> Vec<f64> {
        let along =
            |index: usize| self.directions.iter().zip(lengths).map(|(d, length)| d[index] * length).sum::<f64>();
        from.iter().enumerate().map(|(index, value)| value + along(index)).collect()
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
    pub fn hessian(&self, minimiser: &Minimiser, point: &Point, is_central: bool) -> Result<Option<Matrix>> {
        match minimiser.objective.kinked_part(&point.values)? {
            Some(part) => self.hessian_with(&part, point, is_central),
            None => self.differences(minimiser, point, is_central),
        }
    }

    /// The part's own matrix between its directions, plus the Hessian of the rest.
    pub fn hessian_with(&self, part: &Part, point: &Point, is_central: bool) -> Result<Option<Matrix>> {
        let (directions, count) = (&self.directions, self.directions.len());
        let mut rows = Some(matrix(count, |_, _| 0.0));
        if let Some(rest) = &part.rest {
            let rest = Minimiser::new(&**rest, None);
            rest.notice_kinks(&point.values)?;
            rows = self.hessian(&rest, &rest.defined_at(&point.values)?, is_central)?;
        }
        Ok(rows.map(|rows| matrix(count, |a, b| rows[a][b] + bilinear(&part.matrix, &directions[a], &directions[b]))))
    }

    fn differences(&self, minimiser: &Minimiser, point: &Point, is_central: bool) -> Result<Option<Matrix>> {
        let variables = minimiser.variables();
        let usual = if minimiser.is_noisy() { 0.1 } else { 1e-3 };
        for shrink in [1.0, 1e-2, 1e-4, 1e-7] {
            let length = |direction: &Vec<f64>| {
                let room = direction.iter().zip(variables).map(|(part, v)| (v.upper - v.lower) / 4.0 / part.abs());
                shrink * room.fold(usual, f64::min)
            };
            let lengths: Vec<f64> = self.directions.iter().map(length).collect();
            // The steps stay within the bounds, around a centre that keeps its distance from them.
            let inward = |(index, variable): (usize, &Variable)| {
                let reach = self.directions.iter().zip(&lengths).map(|(d, length)| (d[index] * length).abs());
                let margin = reach.fold(0.0, f64::max);
                point.values[index].min(variable.upper - margin).max(variable.lower + margin)
            };
            let centre: Vec<f64> = variables.iter().enumerate().map(inward).collect();
            let middle =
                if is_central || centre == point.values { Some(point.clone()) } else { minimiser.at(&centre)? };
            let Some(middle) = middle else { continue };
            let signs: &[f64] = if is_central { &[-1.0, 1.0] } else { &[1.0] };
            let mut steps: Vec<Vec<f64>> = Vec::new();
            for (direction, length) in self.directions.iter().zip(&lengths) {
                let step =
                    |sign: &f64| centre.iter().zip(direction).map(|(x, part)| x + sign * length * part).collect();
                steps.extend(signs.iter().map(step));
            }
            let Some(ends) = minimiser.at_all(&steps)? else { continue };
            let row = |(ends, length): (&[Point], &f64)| {
                let (behind, ahead) = if is_central { (&ends[0], &ends[1]) } else { (&middle, &ends[0]) };
                let change = |other: &Vec<f64>| dot(other, &ahead.cost.gradient) - dot(other, &behind.cost.gradient);
                self.directions.iter().map(|other| change(other) / (signs.len() as f64 * length)).collect()
            };
            return Ok(Some(ends.chunks(signs.len()).zip(&lengths).map(row).collect()));
        }
        Ok(None)
    }

    /// A rough measurement to descend by. Where the cost is nearly straight, as it is along a yield that has no events,
    /// the bounds set the length of a step.
    pub fn guide(&self, minimiser: &Minimiser, point: &Point) -> Result<Self> {
        let Some(mut rows) = self.hessian(minimiser, point, minimiser.is_noisy())? else { return Ok(self.unsure()) };
        for &index in &self.moved {
            let room = 3.0 * minimiser.room(point, index);
            for (row, a) in rows.iter_mut().zip(&self.directions) {
                row.iter_mut()
                    .zip(&self.directions)
                    .for_each(|(entry, b)| *entry += (a[index] / room) * (b[index] / room));
            }
        }
        Ok(self.whiten(&rows, FIRST_FLOOR).0)
    }

    fn unsure(&self) -> Self {
        Self { is_positive: false, ..self.clone() }
    }

    /// Measures once. Also tells whether this metric was close enough for the measurement to be accurate.
    fn measure(&self, minimiser: &Minimiser, point: &Point, is_central: bool) -> Result<(Self, bool)> {
        let rows = self.hessian(minimiser, point, is_central || minimiser.is_noisy())?;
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
        let Some(pairs) = eigenpairs(count, |a, b| (scaled(a, b) + scaled(b, a)) / 2.0) else { return failed };
        let origin = vec![0.0; self.directions[0].len()];
        let direction = |(value, vector): &(f64, Vec<f64>)| {
            let size = value.abs().max(floor).sqrt();
            self.step(&origin, &vector.iter().zip(&units).map(|(part, unit)| part * unit / size).collect::<Vec<_>>())
        };
        let values = || pairs.iter().map(|(value, _)| *value);
        let (directions, least) = (pairs.iter().map(direction).collect(), values().fold(1.0, f64::min));
        let measured = Self { moved: self.moved.clone(), directions, is_positive: least > floor };
        if !self.moved.iter().all(|&index| measured.width(index).is_normal()) {
            return failed;
        }
        let skew =
            (0..count).flat_map(|a| (0..a).map(move |b| (scaled(a, b) - scaled(b, a)).abs())).fold(0.0, f64::max);
        let steps_suit = units.iter().all(|unit| (0.1..30.0).contains(unit));
        (measured, steps_suit && values().all(|value| value.abs() > 0.02 && value.abs() > 20.0 * skew))
    }

    /// Measures until that is accurate. If it never is, the result is not positive.
    pub fn settle(mut self, minimiser: &Minimiser, point: &Point) -> Result<Self> {
        if self.directions.is_empty() {
            return Ok(Self { is_positive: true, ..self });
        }
        for number in 0..MOST_MEASUREMENTS {
            let (measured, is_accurate) = self.measure(minimiser, point, number > 1)?;
            self = measured;
            if is_accurate {
                self.is_positive &= self.least_independence() > LEAST_INDEPENDENCE;
                return Ok(self);
            }
        }
        Ok(Self { is_positive: false, ..self })
    }

    /// Along a curved valley that is level, the curvature comes only from the length of the steps and from the
    /// derivative that remains. So where parameters are strongly correlated, it must survive a change of both.
    pub fn is_confirmed(&self, minimiser: &Minimiser, point: &Point) -> Result<bool> {
        if self.moved.len() < 2 || self.least_independence() > SUSPECT_INDEPENDENCE {
            return Ok(true);
        }
        let lower = minimiser.at(&self.step(&point.values, &self.newton(point)))?;
        let mut shorter = self.clone();
        shorter.directions.iter_mut().flatten().for_each(|part| *part *= 0.4);
        let again = shorter.measure(minimiser, lower.as_ref().unwrap_or(point), true)?.0;
        Ok(again.is_positive
            && self.moved.iter().all(|&index| (again.width(index) / self.width(index) - 1.0).abs() < 0.1))
    }

    /// A parameter that has run towards infinity, where the cost levels off. Gradient and curvature are then those of
    /// a minimum with an error far above the value, but a standard deviation further out the cost has not risen.
    pub fn runaway(&self, minimiser: &Minimiser, point: &Point) -> Result<Option<usize>> {
        for &index in self.moved.iter().filter(|&&index| self.width(index) > point.values[index].abs()) {
            let further = self.step(&point.values, &self.deviation(index, point.values[index].signum()));
            if minimiser.variables()[index].allows(further[index])
                && minimiser.at(&further)?.is_some_and(|other| other.cost.value < point.cost.value + LEAST_RISE)
            {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// The variables that others can nearly make up for. `guide` has the widths of a rough measurement, which no flat
    /// direction has stretched.
    pub fn interchangeable(&self, guide: &Self) -> Vec<usize> {
        let pairs = self.correlation_eigenpairs().unwrap_or_default();
        let rows = (0..self.moved.len()).filter(|&row| is_in_flat_direction(&pairs, row, SUSPECT_INDEPENDENCE));
        let mut found: Vec<usize> = rows.map(|row| self.moved[row]).collect();
        // Rounding leaves a trace of every variable in a flat direction, which is enough to correlate it fully.
        let stretch = |&index: &usize| self.width(index) / guide.width(index);
        let most = found.iter().map(stretch).fold(0.0, f64::max);
        found.retain(|index| stretch(index) > LEAST_STRETCH * most);
        found
    }

    /// The smallest eigenvalue of the variables' correlations.
    fn least_independence(&self) -> f64 {
        self.correlation_eigenpairs().map_or(0.0, |pairs| pairs.iter().map(|(value, _)| *value).fold(1.0, f64::min))
    }

    fn correlation_eigenpairs(&self) -> Option<Vec<(f64, Vec<f64>)>> {
        let correlation = |a: usize, b: usize| self.inverse(a, b) / self.width(a) / self.width(b);
        eigenpairs(self.moved.len(), |a, b| correlation(self.moved[a], self.moved[b]))
    }
}
