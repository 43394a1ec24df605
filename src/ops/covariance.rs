//! Weighted means, and the covariances of variables.

use super::common::{named, require, with_dtype};
use super::{concat, matmul};
use crate::array::functions::{
    conj, divide, equal, greater_equal, maximum, multiply, not_equal, round, sqrt, subtract,
};
use crate::array::{Array, Operand, compose};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Axes, Tuple};

/// NumPy's keywords of [`Array::cov`] and [`Array::corrcoef`]. By default each row is a variable, and `ddof` is 1.
#[derive(Clone, Debug)]
pub struct Covariance {
    /// More variables, with the same observations.
    pub y: Option<Array>,
    /// Whether the variables are rows, and not columns.
    pub rowvar: bool,
    /// What is taken off the number of observations.
    pub ddof: isize,
    /// How often each observation occurred.
    pub fweights: Option<Array>,
    /// How much each observation counts.
    pub aweights: Option<Array>,
    /// The dtype to work in. By default it is float64 or complex128.
    pub dtype: Option<DType>,
}

impl Default for Covariance {
    fn default() -> Self {
        Self { y: None, rowvar: true, ddof: 1, fweights: None, aweights: None, dtype: None }
    }
}

impl Covariance {
    /// A row for each variable.
    fn variables(&self, x: &Array) -> Result<Array> {
        let parts: Vec<_> = [x].into_iter().chain(&self.y).collect();
        let dtype = self.dtype.unwrap_or(parts.iter().fold(DType::F64, |dtype, part| dtype.promote(part.dtype())));
        ensure!(dtype.is_inexact(), DType, "cannot work in {dtype}");
        let rows = |part: &Array, is_one_row: bool| {
            ensure!(part.ndim() <= 2, Shape, "shape {} has more than two axes", Tuple(part.shape()));
            let matrix = with_dtype(part.at_least(2)?, dtype)?;
            Ok(if self.rowvar || is_one_row { matrix } else { matrix.t() })
        };
        let x = rows(x, x.ndim() == 1)?;
        match &self.y {
            Some(y) if x.shape()[0] > 0 => concat(&[&x, &rows(y, y.ndim() < 2 || y.shape()[0] == 1)?], 0),
            _ => Ok(x),
        }
    }

    /// The product of both sorts of weights, and `aweights` alone.
    fn weights(&self, count: usize, dtype: DType) -> Result<(Option<Array>, Option<Array>)> {
        let checked = |name: &str, weights: &Array| {
            let shape = Tuple(weights.shape());
            ensure!(weights.shape() == [count], Shape, "there are {count} observations, but {name} has shape {shape}");
            let weights = weights.astype(dtype)?;
            let is_valid = greater_equal(&weights, 0)?;
            require(&weights, &is_valid, error!(Value, "cov: {name} cannot be negative or NaN"))
        };
        let whole = |given: &Array| {
            require(
                &checked("fweights", given)?,
                &equal(given, round(given)?)?,
                error!(Type, "cov: fweights must be whole numbers"),
            )
        };
        let frequencies = self.fweights.as_ref().map(whole).transpose()?;
        let reliabilities = self.aweights.as_ref().map(|given| checked("aweights", given)).transpose()?;
        let both = match (frequencies, &reliabilities) {
            (Some(frequencies), Some(reliabilities)) => Some(multiply(frequencies, reliabilities)?),
            (frequencies, _) => frequencies.or(reliabilities.clone()),
        };
        Ok((both, reliabilities))
    }

    fn matrix(&self, x: &Array) -> Result<Array> {
        let x = self.variables(x)?;
        let (dtype, count, ddof) = (x.dtype(), x.shape()[1], self.ddof as f64);
        let (along, counter) = (Axes::from(1).keepdims(true), dtype.real().promote(DType::F32));
        let (weights, reliabilities) = self.weights(count, counter)?;
        let x = with_dtype(x, dtype.promote(counter))?;
        let (centred, weighted, freedom): (_, _, Operand) = match weights {
            None => {
                let centred = subtract(&x, x.mean(along)?)?;
                (centred.clone(), centred, (count as f64 - ddof).max(0.0).into())
            }
            Some(weights) => {
                let (mean, total) = (x.average(along, Some(&weights))?.0, weights.sum(..)?);
                let lost: Operand = match reliabilities {
                    None => ddof.into(),
                    Some(others) => divide(multiply(multiply(&weights, others)?.sum(..)?, ddof)?, &total)?.into(),
                };
                let centred = subtract(&x, mean)?;
                (centred.clone(), multiply(centred, weights)?, maximum(subtract(total, lost)?, 0)?.into())
            }
        };
        let products = matmul(&centred, &if dtype.is_complex() { conj(weighted)? } else { weighted }.t())?;
        compose(x.device(), [products.into(), freedom.into()], None, |[product, freedom]| {
            product.by_parts(dtype, |part| part / &freedom).astype(dtype)
        })
    }
}

impl Array {
    /// The weighted mean along `axes`, and the sum of the weights in the same shape.
    ///
    /// The weights have the array's shape, or that of the listed axes. If they sum to zero, reading the mean is an error.
    pub fn average(&self, axes: impl Into<Axes>, weights: Option<&Array>) -> Result<(Array, Array)> {
        let axes = axes.into();
        named("average", || {
            let Some(weights) = weights else {
                let mean = self.mean(axes.clone())?;
                let count: usize = axes.resolve(self.ndim())?.iter().map(|&axis| self.shape()[axis]).product();
                let count = mean.full_like(count, None)?;
                return Ok((mean, count));
            };
            let least = if self.dtype().is_inexact() { self.dtype() } else { DType::F64 };
            let weights = self.weights_along(&with_dtype(weights.clone(), least.promote(weights.dtype()))?, &axes)?;
            let total = weights.sum(axes.clone())?;
            let fault = error!(ZeroDivision, "average: the weights sum to zero");
            let divisor = require(&total, &not_equal(&total, 0)?, fault)?;
            let mean = divide(multiply(self, weights)?.sum(axes.clone())?, divisor)?;
            Ok((mean, total))
        })
    }

    /// The covariance matrix of the variables. For one variable it has rank 0.
    ///
    /// ```
    /// let x = ndgpu::default_device()?.array(&[0, 1, 2, 4, 2, 0], &[2, 3])?;
    /// assert_eq!(x.cov(&Default::default())?.to_vec::<f64>()?, [1.0, -2.0, -2.0, 4.0]);
    /// # Ok::<(), ndgpu::Error>(())
    /// ```
    pub fn cov(&self, how: &Covariance) -> Result<Array> {
        named("cov", || how.matrix(self)?.squeeze(..))
    }

    /// Pearson's coefficients of correlation: [`cov`](Self::cov) over the standard deviations, kept within ±1.
    pub fn corrcoef(&self, how: &Covariance) -> Result<Array> {
        named("corrcoef", || {
            let covariances = how.matrix(self)?;
            let (dtype, spreads) = (covariances.dtype(), sqrt(covariances.diagonal_view(0, [0, 1])?.real())?);
            let inputs = [covariances.into(), spreads.with_new_axes(&[1])?.into(), spreads.into()];
            let scaled = compose(self.device(), inputs, None, |[covariance, of_row, of_column]| {
                covariance.by_parts(dtype, |part| (part / &of_row / &of_column).clip(-1, 1))
            });
            scaled?.squeeze(..)
        })
    }
}
