//! What the derivatives at a point say: how far off the minimum is, and the covariance.

use basin::{DenseMatrix, SymmetricEigen};

use super::problem::{Linearised, Problem, dot};
use crate::sas::Precision;

/// A variable is at a bound if going all the way there would gain less χ² than this.
const NEGLIGIBLE: f64 = 1e-4;
/// A variable is undetermined if the flat directions hold this share of it.
const SHARE: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Standing {
    Determined,
    /// χ² falls towards this bound, and it is there or as good as there.
    AtBound(f64),
    /// χ² does not depend on it, or others can make up for it.
    Undetermined,
}

pub(super) struct Curvature {
    pub chi2: f64,
    /// The rise in χ² that a variable's error is worth: 1, or more where the fit is poor. Data without errors sets it.
    pub unit: f64,
    /// The fall in χ² that a Gauss-Newton step promises.
    pub distance: f64,
    pub standings: Vec<Standing>,
    /// The inverse of JᵀJ. It means something between determined variables only.
    pub inverse: Vec<Vec<f64>>,
}

impl Curvature {
    pub fn new(problem: &Problem, Linearised { x, residuals, columns }: &Linearised) -> Self {
        let chi2 = dot(residuals, residuals);
        let reduced = chi2 / (residuals.len() - x.len()) as f64;
        let unit = if problem.has_errors() { reduced.max(1.0) } else { reduced };
        let lengths: Vec<f64> = columns.iter().map(|column| dot(column, column).sqrt()).collect();
        let slopes: Vec<f64> = columns.iter().map(|column| dot(column, residuals)).collect();

        let standing = |index: usize| {
            let (variable, slope) = (&problem.variables[index], slopes[index]);
            let bound = if slope > 0.0 { variable.lower } else { variable.upper };
            let room = (x[index] - bound).abs();
            match lengths[index] {
                length if length.is_normal() => {
                    let would_pass = slope.abs() >= room * length * length;
                    let is_there = would_pass && 2.0 * slope.abs() * room <= NEGLIGIBLE * unit;
                    if is_there { Standing::AtBound(bound) } else { Standing::Determined }
                }
                // A width has no slope at zero.
                _ if x[index] - variable.lower <= 1e-3 * variable.typical => Standing::AtBound(variable.lower),
                _ => Standing::Undetermined,
            }
        };
        let mut standings: Vec<_> = (0..x.len()).map(standing).collect();
        let inner: Vec<usize> = (0..x.len()).filter(|&index| standings[index] == Standing::Determined).collect();

        // With ones on the diagonal, so that units do not decide what is flat.
        let cosines = DenseMatrix::from_fn(inner.len(), inner.len(), |row, column| {
            let (a, b) = (inner[row], inner[column]);
            dot(&columns[a], &columns[b]) / (lengths[a] * lengths[b])
        });
        // About the square of the derivatives' relative error.
        let flat = if problem.model.precision() == Precision::Single { 2e-6 } else { 1e-12 };
        let mut inverse = vec![vec![0.0; x.len()]; x.len()];
        let mut flat_shares = vec![0.0; x.len()];
        let mut distance = 0.0;
        match (!inner.is_empty()).then(|| cosines.try_eigh()) {
            None => {}
            Some(Err(_)) => (distance, flat_shares) = (f64::INFINITY, vec![1.0; x.len()]),
            Some(Ok((vectors, eigenvalues))) => {
                for (which, &eigenvalue) in eigenvalues.iter().enumerate() {
                    let parts = || inner.iter().enumerate().map(|(row, &index)| (index, vectors.get(row, which)));
                    if eigenvalue < flat {
                        parts().for_each(|(index, part)| flat_shares[index] += part * part);
                        continue;
                    }
                    let direction = || parts().map(|(index, part)| (index, part / lengths[index]));
                    distance += direction().map(|(index, part)| part * slopes[index]).sum::<f64>().powi(2) / eigenvalue;
                    for ((a, first), (b, second)) in direction().flat_map(|a| direction().map(move |b| (a, b))) {
                        inverse[a][b] += first * second / eigenvalue;
                    }
                }
            }
        }
        for index in inner.into_iter().filter(|&index| flat_shares[index] > SHARE) {
            standings[index] = Standing::Undetermined;
        }
        Self { chi2, unit, distance, standings, inverse }
    }
}
