//! The fitting core: minima, covariances, profiles and intervals of any objective. It knows no device and no model.
//!
//! An objective is a scalar with its gradient, as a likelihood is, or residuals with their Jacobian, as a scattering
//! curve has. Either is on the scale of χ², where a rise of 1 is one standard deviation. Each kind has its own descent
//! and its own measure of curvature. Variables, progress, profiles and the propagation of errors are the same for both.

mod crossing;
#[cfg(feature = "fit")]
pub mod dual;
#[cfg(feature = "sas")]
pub mod least_squares;
mod profile;
mod progress;
#[cfg(feature = "fit")]
pub mod scalar;
#[cfg(all(test, feature = "fit", feature = "sas"))]
mod tests;

use basin::{DenseMatrix, SymmetricEigen};

pub use crossing::Crossing;
#[cfg(feature = "fit")]
pub use profile::Conditional;
pub use profile::{AsymmetricError, Best, Profile, Profiler};
pub use progress::{Monitor, Progress};

/// A list of rows.
pub type Matrix = Vec<Vec<f64>>;

/// A parameter that a minimiser moves.
#[derive(Clone, Debug)]
pub struct Variable {
    /// For messages.
    pub name: String,
    /// Either bound may be infinite.
    pub lower: f64,
    pub upper: f64,
    /// A size that is usual for it, and not zero.
    pub typical: f64,
}

impl Variable {
    pub fn clamp(&self, value: f64) -> f64 {
        value.clamp(self.lower, self.upper)
    }

    pub fn allows(&self, value: f64) -> bool {
        (self.lower..=self.upper).contains(&value)
    }
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The square matrix with these entries.
pub fn matrix(size: usize, entry: impl Fn(usize, usize) -> f64) -> Matrix {
    (0..size).map(|row| (0..size).map(|column| entry(row, column)).collect()).collect()
}

/// `leftᵀ matrix right`. Of two gradients and a covariance, that is the covariance of their functions to first order.
/// It skips what a zero multiplies, so a variable whose error is NaN spoils only what depends on it.
pub fn bilinear(matrix: &[Vec<f64>], left: &[f64], right: &[f64]) -> f64 {
    let times = |factor: f64, other: f64| if factor == 0.0 { 0.0 } else { factor * other };
    let along = |row: &[f64]| right.iter().zip(row).map(|(&part, &entry)| times(part, entry)).sum();
    left.iter().zip(matrix).map(|(&part, row)| times(part, along(row))).sum()
}

/// The eigenvalues of a symmetric matrix, each with its unit vector. `None` if the iteration fails, as it does on NaN.
fn eigenpairs(size: usize, entry: impl Fn(usize, usize) -> f64) -> Option<Vec<(f64, Vec<f64>)>> {
    if size == 0 {
        return Some(Vec::new());
    }
    let (vectors, values) = SymmetricEigen::<Vec<f64>>::try_eigh(&DenseMatrix::from_fn(size, size, entry)).ok()?;
    let vector = |column: usize| (0..size).map(|row| vectors.get(row, column)).collect();
    Some(values.into_iter().zip((0..size).map(vector)).collect())
}

/// The inverse of a symmetric matrix. `None` unless it is well within the positive definite ones.
#[cfg(feature = "fit")]
pub fn inverse(rows: &Matrix) -> Option<Matrix> {
    let unit = |a: usize, b: usize| (rows[a][a] * rows[b][b]).sqrt();
    let pairs = eigenpairs(rows.len(), |a, b| rows[a][b] / unit(a, b))?;
    let entry = |a: usize, b: usize| pairs.iter().map(|(value, v)| v[a] * v[b] / value).sum::<f64>() / unit(a, b);
    pairs.iter().all(|(value, _)| *value > 1e-10).then(|| matrix(rows.len(), entry))
}

/// Whether the eigenvectors whose values are below `least` hold more of a variable than rounding and chance give.
fn is_in_flat_direction(pairs: &[(f64, Vec<f64>)], row: usize, least: f64) -> bool {
    pairs.iter().filter(|(value, _)| *value < least).map(|(_, vector)| vector[row].powi(2)).sum::<f64>() > 1e-3
}
