//! The functions of polynomials that need a factorisation. Coefficients have the highest power first.

use super::{Cutoff, LeastSquares, eigvals_async, inv, lstsq_async};
use crate::array::Array;
use crate::array::functions::{add, conj, divide, multiply, negative, subtract};
use crate::device::block_on;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::layout::Tuple;
use crate::ops::common::{named, narrow};
use crate::ops::{array_equal, coefficients, concat, matmul, outer};

/// What [`polyfit`] finds.
#[derive(Clone, Debug)]
pub struct PolynomialFit {
    /// The coefficients as its `solution`. The rank and the singular values are those of the scaled design matrix.
    pub least_squares: LeastSquares,
    /// The fraction of the largest singular value below which others were ignored.
    pub rcond: f64,
    /// The weighted Vandermonde matrix, with columns of length 1.
    design: Array,
    /// The lengths that its columns had.
    scales: Array,
}

impl PolynomialFit {
    /// The covariance of the coefficients, where the weights are the reciprocals of the errors.
    /// If `y` has columns it has a last axis of length 1.
    pub fn unscaled_covariance(&self) -> Result<Array> {
        let matrix = divide(inv(&matmul(&self.design.t(), &self.design)?)?, outer(&self.scales, &self.scales)?)?;
        if self.least_squares.solution.ndim() == 2 { matrix.expand_dims(&[2]) } else { Ok(matrix) }
    }

    /// The covariance, scaled so that the reduced χ² is 1. If `y` has columns, a last axis runs over them.
    pub fn covariance(&self) -> Result<Array> {
        let (points, terms, fit) = (self.design.shape()[0], self.design.shape()[1], &self.least_squares);
        ensure!(points > terms, Value, "polyfit: {points} points are too few to scale the covariance of {terms} terms");
        ensure!(fit.residuals.size() > 0, LinAlg, "polyfit: the points do not determine all {terms} terms");
        multiply(self.unscaled_covariance()?, divide(&fit.residuals, points - terms)?)
    }
}

/// The polynomial of this degree that fits `y`, or each of its columns, at `x` by least squares. `weights` multiply
/// the residuals. `rcond` is by default the number of points times the epsilon of `x`. It waits for the rank.
pub fn polyfit(
    x: &Array,
    y: &Array,
    degree: usize,
    weights: Option<&Array>,
    rcond: Option<f64>,
) -> Result<PolynomialFit> {
    block_on(polyfit_async(x, y, degree, weights, rcond))
}

/// [`polyfit`], without blocking.
pub async fn polyfit_async(
    x: &Array,
    y: &Array,
    degree: usize,
    weights: Option<&Array>,
    rcond: Option<f64>,
) -> Result<PolynomialFit> {
    let per_row = |vector: &Array| if y.ndim() == 2 { vector.expand_dims(&[1]) } else { Ok(vector.clone()) };
    let (design, targets, scales, rcond) = named("polyfit", || {
        let (points, shapes) = (x.size(), [x, y].map(|array| Tuple(array.shape())));
        ensure!(x.ndim() == 1 && points > 0, Type, "x must be a vector with elements, not of shape {}", shapes[0]);
        ensure!(
            matches!(y.ndim(), 1 | 2) && y.shape()[0] == points,
            Type,
            "y of shape {} does not fit {points} points",
            shapes[1]
        );
        let (x, mut targets) = (add(x, 0.0)?, add(y, 0.0)?);
        let mut design = x.vander(degree.saturating_add(1), false)?;
        if let Some(weights) = weights {
            ensure!(
                weights.shape() == [points],
                Type,
                "weights of shape {} don't fit {points} points",
                Tuple(weights.shape())
            );
            (design, targets) = (multiply(design, weights.expand_dims(&[1])?)?, multiply(targets, per_row(weights)?)?);
        }
        let (scales, default) = (design.vector_norm(2.0, 0)?, points as f64 * x.dtype().real().finfo()?.eps);
        Ok((divide(design, &scales)?, targets, scales, rcond.unwrap_or(default)))
    })?;
    let fit = lstsq_async(&design, &targets, &Cutoff::Relative(rcond.into())).await?;
    let least_squares = LeastSquares { solution: divide(&fit.solution, per_row(&scales)?)?, ..fit };
    Ok(PolynomialFit { least_squares, rcond, design, scales })
}

/// The roots of a polynomial: the eigenvalues of its companion matrix, which [`eigvals`](super::eigvals) finds on the host.
pub fn roots(p: &Array) -> Result<Array> {
    block_on(roots_async(p))
}

/// [`roots`], without blocking for the device.
pub async fn roots_async(p: &Array) -> Result<Array> {
    let (device, p) = (p.device(), named("roots", || coefficients(p))?);
    let places = p.flatnonzero_async().await?.read::<i64>()?.await?;
    let (Some(&first), Some(&last)) = (places.first(), places.last()) else { return device.zeros(&[0], DType::F64) };
    let (first, degree, zeros) = (first as usize, (last - first) as usize, p.size() - 1 - last as usize);
    if degree == 0 {
        return device.zeros(&[zeros], DType::F64);
    }
    let top = negative(divide(narrow(&p, 0, first + 1, degree), narrow(&p, 0, first, 1))?)?;
    let companion = device.eye(degree, degree, -1, top.dtype())?;
    narrow(&companion, 0, 0, 1).assign(top)?;
    let found = eigvals_async(&companion).await?;
    concat(&[&found, &device.zeros(&[zeros], found.dtype())?], 0)
}

/// The monic polynomial with a vector of roots, or the characteristic polynomial of a square matrix.
/// It waits if the roots are complex, since the coefficients are real where those come in conjugate pairs.
pub fn poly(roots: &Array) -> Result<Array> {
    block_on(poly_async(roots))
}

/// [`poly`], without blocking for the device.
pub async fn poly_async(roots: &Array) -> Result<Array> {
    let (device, is_square) =
        (roots.device(), matches!(*roots.shape(), [rows, columns] if rows == columns && rows > 0));
    ensure!(
        is_square || roots.ndim() <= 1,
        Shape,
        "poly: shape {} is neither a vector nor a square",
        Tuple(roots.shape())
    );
    let roots = if is_square { eigvals_async(roots).await? } else { roots.at_least(1)? };
    let (count, is_single) = (roots.size(), roots.dtype().real() == DType::F32);
    if count == 0 {
        return device.ones(&[], DType::F64);
    }
    let product =
        device.eye(1, count + 1, 0, if is_single { roots.dtype() } else { roots.dtype().promote(DType::F64) })?;
    let product = product.reshape(&[count + 1])?;
    for root in 0..count {
        let [earlier, later] = [0, 1].map(|start| narrow(&product, 0, start, root + 1));
        later.assign(subtract(&later, multiply(earlier, narrow(&roots, 0, root, 1))?)?)?;
    }
    if !roots.dtype().is_complex() {
        return Ok(product);
    }
    let are_paired = array_equal(&roots.sort(0)?, &conj(&roots)?.sort(0)?, false)?.read::<bool>()?.await?[0];
    if are_paired { product.real().copy() } else { Ok(product) }
}
