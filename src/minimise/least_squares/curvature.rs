//! What the derivatives at a point say: how far off the minimum is, and the covariance.

use super::{LeastSquares, Linearised};
use crate::minimise::{Matrix, dot, eigenpairs, is_in_flat_direction, matrix};

/// A variable is at a bound if going all the way there would gain less χ² than this.
const NEGLIGIBLE: f64 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Determined,
    /// χ² falls towards this bound, and it is there or as good as there.
    AtBound(f64),
    /// χ² does not depend on it, or others can make up for it.
    Undetermined,
}

pub struct Curvature {
    pub chi2: f64,
    /// The rise in χ² that tolerances refer to: `variance`, or more where the fit is poor.
    pub unit: f64,
    /// The rise that is one standard deviation: 1, or χ² for each degree of freedom if the data has no errors.
    pub variance: f64,
    /// The fall in χ² that a Gauss-Newton step promises.
    pub distance: f64,
    pub standings: Vec<Standing>,
    /// The inverse of JᵀJ. It means something between determined variables only.
    inverse: Matrix,
}

impl Curvature {
    /// A variable that is `held` counts as at a bound.
    pub fn new(problem: &LeastSquares, point: &Linearised, held: Option<usize>) -> Self {
        let Linearised { x, residuals, columns } = point;
        let chi2 = dot(residuals, residuals);
        let reduced = chi2 / (residuals.len() - x.len()) as f64;
        let variance = if problem.has_errors { 1.0 } else { reduced };
        let unit = variance.max(reduced);
        let lengths: Vec<f64> = columns.iter().map(|column| dot(column, column).sqrt()).collect();
        let derivatives: Vec<f64> = columns.iter().map(|column| dot(column, residuals)).collect();

        let standing = |index: usize| {
            let (variable, derivative) = (&problem.variables[index], derivatives[index]);
            let bound = if derivative > 0.0 { variable.lower } else { variable.upper };
            let room = (x[index] - bound).abs();
            match lengths[index] {
                _ if held == Some(index) => Standing::AtBound(x[index]),
                length if length.is_normal() => {
                    let would_pass = derivative.abs() >= room * length * length;
                    let is_there = would_pass && 2.0 * derivative.abs() * room <= NEGLIGIBLE * unit;
                    if is_there { Standing::AtBound(bound) } else { Standing::Determined }
                }
                // The derivative along a width vanishes at zero.
                _ if x[index] - variable.lower <= 1e-3 * variable.typical => Standing::AtBound(variable.lower),
                _ => Standing::Undetermined,
            }
        };
        let mut standings: Vec<_> = (0..x.len()).map(standing).collect();
        let inner: Vec<usize> = (0..x.len()).filter(|&index| standings[index] == Standing::Determined).collect();

        // With ones on the diagonal, so that units do not decide what is flat.
        let cosine = |a: usize, b: usize| dot(&columns[a], &columns[b]) / (lengths[a] * lengths[b]);
        let pairs = eigenpairs(inner.len(), |row, column| cosine(inner[row], inner[column]));
        let mut inverse = matrix(x.len(), |_, _| 0.0);
        let mut distance = if pairs.is_some() { 0.0 } else { f64::INFINITY };
        for (eigenvalue, vector) in pairs.iter().flatten().filter(|(eigenvalue, _)| *eigenvalue >= problem.flatness) {
            let direction = || inner.iter().zip(vector).map(|(&index, part)| (index, part / lengths[index]));
            distance += direction().map(|(index, part)| part * derivatives[index]).sum::<f64>().powi(2) / eigenvalue;
            for ((a, first), (b, second)) in direction().flat_map(|a| direction().map(move |b| (a, b))) {
                inverse[a][b] += first * second / eigenvalue;
            }
        }
        for (row, &index) in inner.iter().enumerate() {
            if pairs.as_ref().is_none_or(|pairs| is_in_flat_direction(pairs, row, problem.flatness)) {
                standings[index] = Standing::Undetermined;
            }
        }
        Self { chi2, unit, variance, distance, standings, inverse }
    }

    /// It is NaN for a variable that is not determined.
    pub fn covariance(&self) -> Matrix {
        let is_determined = |index: usize| self.standings[index] == Standing::Determined;
        let entry =
            |a, b| if is_determined(a) && is_determined(b) { self.variance * self.inverse[a][b] } else { f64::NAN };
        matrix(self.standings.len(), entry)
    }
}
