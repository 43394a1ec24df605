//! The distributions of vectors.

use super::discrete::MAX_ITEMS;
use super::distribution::Domain::{Count, NonNegative};
use super::distribution::{BINOMIAL, Distribution, HYPERGEOMETRIC, LOG_GAMMA, Source, formula, guarded, shape_of};
use super::{Generator, Size, working_dtype};
use crate::array::functions::{add, divide, subtract};
use crate::array::{Array, Operand};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::layout::{Axes, Order, Tuple};
use crate::linalg::{Triangle, cholesky, eigh};
use crate::ops::common::{narrow, with_dtype};
use crate::ops::{concat, matmul};

/// How [`Generator::multivariate_normal`] finds a square root of the covariance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Factorisation {
    /// From its eigenvalues, which may be 0.
    #[default]
    Eigen,
    /// By Cholesky's method, which is faster, and fails unless it is positive definite.
    Cholesky,
}

/// The covariance matrix of [`Generator::multivariate_normal`], and how it is treated.
#[derive(Clone, Debug)]
pub struct CovarianceMatrix {
    matrix: Array,
    factorisation: Factorisation,
    tolerance: Option<f64>,
}

impl CovarianceMatrix {
    /// It must be symmetric and positive semidefinite, to a tolerance of 1e-8.
    pub fn new(matrix: &Array) -> Self {
        Self { matrix: matrix.clone(), factorisation: Factorisation::Eigen, tolerance: Some(1e-8) }
    }

    /// Sets how it is factorised.
    #[must_use]
    pub fn factorisation(self, factorisation: Factorisation) -> Self {
        Self { factorisation, ..self }
    }

    /// Sets the tolerance of the check. With `None` there is no check, and a negative eigenvalue counts by its size.
    #[must_use]
    pub fn tolerance(self, tolerance: impl Into<Option<f64>>) -> Self {
        Self { tolerance: tolerance.into(), ..self }
    }

    /// A float64 matrix whose product with its transpose is this one.
    fn root(&self) -> Result<Array> {
        let matrix = with_dtype(self.matrix.clone(), DType::F64)?;
        if self.factorisation == Factorisation::Cholesky || matrix.size() == 0 {
            return cholesky(&matrix, Triangle::Lower);
        }
        let (values, vectors) = eigh(&matrix, Triangle::Lower)?;
        let root = formula([&vectors, &values], |[vector, value]| vector * value.abs().sqrt())?;
        let Some(tolerance) = self.tolerance else { return Ok(root) };
        let (largest, tolerance) =
            (narrow(&values, 0, values.size() - 1, 1), root.device().fill(&[], tolerance.into(), DType::F64)?);
        let is_valid =
            formula([&matrix, &matrix.t(), &values, &largest, &tolerance], |[a, b, value, largest, tolerance]| {
                (a - b).abs().maximum(-value).less_equal((largest.abs() + 1) * tolerance)
            })?;
        let fault = error!(Value, "multivariate_normal: the covariance is not symmetric positive-semidefinite");
        guarded(&root, &is_valid, fault)
    }
}

impl Generator {
    /// Normal vectors, along a last axis that follows those of `size`.
    pub fn multivariate_normal(
        &mut self,
        mean: &Array,
        cov: &CovarianceMatrix,
        size: &[usize],
        dtype: DType,
    ) -> Result<Array> {
        self.attempt("multivariate_normal", |generator| {
            let (working, length) = (working_dtype(dtype)?, length_of("mean", mean)?);
            let shape = Tuple(cov.matrix.shape());
            ensure!(cov.matrix.shape() == [length; 2], Shape, "cov has shape {shape}, but mean has length {length}");
            ensure!(!mean.dtype().is_complex() && !cov.matrix.dtype().is_complex(), DType, "mean and cov must be real");
            let root = with_dtype(cov.root()?, working)?;
            let offsets = matmul(&generator.normal(0.0, 1.0, &[size, &[length]].concat(), working)?, &root.t())?;
            with_dtype(add(offsets, with_dtype(mean.clone(), working)?)?, dtype)
        })
    }

    /// Shares that add up to 1, along a last axis that follows those of `size`.
    pub fn dirichlet(&mut self, alpha: &Array, size: &[usize], dtype: DType) -> Result<Array> {
        let shape = [size, &[length_of("alpha", alpha).map_err(|error| error.during("dirichlet"))?]].concat();
        Distribution::new("dirichlet", [NonNegative.of("alpha", alpha)]).floats(
            self,
            Some(&shape),
            dtype,
            |source, [alpha]| {
                // Smaller shapes would overflow the logarithms.
                let least = source.working.finfo()?.max.recip() * 1e3;
                let lifted = formula([&alpha], |[alpha]| alpha.equal(0).r#where(0, alpha.maximum(least)))?;
                let logarithms = source.floats(&LOG_GAMMA, &lifted)?;
                if logarithms.size() == 0 {
                    return Ok(logarithms);
                }
                let last = Axes::from(-1).keepdims(true);
                let weights =
                    formula([&logarithms, &logarithms.eval()?.max(last.clone())?], |[it, most]| (it - most).exp())?;
                formula([&weights, &weights.sum(last)?, &alpha], |[weight, total, alpha]| {
                    alpha.equal(0).r#where(0, weight / total)
                })
            },
        )
    }

    /// How many of `n` trials have each outcome, as int64. The outcomes lie along the last axis of `chances` and of the
    /// result, and the last one has whatever chance is left. `n` and the other axes of `chances` broadcast to `size`.
    pub fn multinomial(&mut self, n: impl Into<Operand>, chances: &Array, size: Size) -> Result<Array> {
        Distribution::new("multinomial", [Count.of("n", n)]).counts(self, None, |source, [n]| {
            let outcomes = chances.shape().last().copied().unwrap_or(0);
            ensure!(outcomes > 0, Value, "pvals must have a last axis that is not empty");
            ensure!(!chances.dtype().is_complex(), DType, "pvals must be real, not {}", chances.dtype());
            let chances = with_dtype(chances.clone(), DType::F64)?;
            let (last, leading) = (chances.ndim() - 1, narrow(&chances, chances.ndim() - 1, 0, outcomes - 1));
            let total = leading.sum(Axes::from(-1).keepdims(true))?;
            let shape = shape_of(&[n.clone(), total.reshape(&chances.shape()[..last])?], size)?;
            let are_valid = formula([&chances, &total], |[chance, total]| {
                chance.greater_equal(0) & chance.less_equal(1) & total.less_equal(1.0 + 1e-12)
            })?;
            let fault = error!(Value, "multinomial: pvals must be from 0 to 1, and sum(pvals[:-1]) at most 1");
            let rest = formula([&total], |[total]| (1 - total).maximum(0))?;
            let chances = guarded(&concat(&[&leading, &rest], -1)?, &are_valid, fault)?;
            share_out(source.generator, &n.broadcast_to(&shape)?, &chances, &|source, count, [part, whole]| {
                let chance = crate::r#where(whole, divide(part, whole)?, 0)?;
                source.counts(&BINOMIAL, &[count, &chance])
            })
        })
    }

    /// How many of `taken` items have each colour, when none is put back, along a last axis that follows those of `size`.
    pub fn multivariate_hypergeometric(&mut self, colors: &Array, taken: usize, size: &[usize]) -> Result<Array> {
        self.attempt("multivariate_hypergeometric", |generator| {
            if length_of("colors", colors)? == 0 {
                ensure!(taken == 0, Value, "nsample cannot be more than the sum of colors");
                return generator.device.zeros(&[size, &[0]].concat(), DType::I64);
            }
            ensure!(colors.dtype().is_integer(), Value, "colors must be integers, not {}", colors.dtype());
            let colors = with_dtype(colors.clone(), DType::I64)?;
            let taken = generator.device.fill(&[], (taken as u64).into(), DType::I64)?;
            let are_valid = formula([&colors, &colors.sum(..)?, &taken], |[color, total, taken]| {
                color.greater_equal(0) & color.maximum(&total).less(MAX_ITEMS) & taken.less_equal(total)
            })?;
            let fault = error!(
                Value,
                "multivariate_hypergeometric: colors cannot be negative, and must add up to at least nsample and less than 10**9"
            );
            let colors = guarded(&colors, &are_valid, fault)?;
            share_out(generator, &taken.broadcast_to(size)?, &colors, &|source, count, [part, whole]| {
                source.counts(&HYPERGEOMETRIC, &[part, &subtract(whole, part)?, count])
            })
        })
    }
}

fn length_of(name: &str, vector: &Array) -> Result<usize> {
    ensure!(vector.ndim() == 1, Shape, "{name} must have one axis, but has shape {}", Tuple(vector.shape()));
    Ok(vector.size())
}

/// Draws how much of a count goes to a part of a whole, given the weights of those two.
type Split<'a> = &'a dyn Fn(&mut Source, &Array, [&Array; 2]) -> Result<Array>;

/// Shares out each count among the weights along a last axis. It halves them, so it takes few kernels however many they are.
fn share_out(generator: &mut Generator, counts: &Array, weights: &Array, split: Split) -> Result<Array> {
    let rank = counts.ndim() + 1;
    let padded = |array: &Array| array.reshape(&[&vec![1; rank - array.ndim()], array.shape()].concat());
    let mut levels = vec![padded(weights)?.moveaxis(&[-1], &[0])?];
    // Each weight of the second half joins one of the first.
    while let Some(level) = levels.last().filter(|level| level.shape()[0] > 1) {
        let (pairs, kept) = (level.shape()[0] / 2, level.shape()[0].div_ceil(2));
        let joined = add(narrow(level, 0, 0, pairs), narrow(level, 0, kept, pairs))?;
        levels.push(concat(&[&joined, &narrow(level, 0, pairs, kept - pairs)], 0)?);
    }
    // With one weight there is no draw to carry its check.
    let mut shares =
        formula([&padded(counts)?, &levels[levels.len() - 1]], |[count, all]| all.less(0).r#where(0, count))?;
    for pair in levels.windows(2).rev() {
        let (pairs, kept) = (pair[0].shape()[0] / 2, pair[1].shape()[0]);
        let both = narrow(&shares, 0, 0, pairs);
        let mut source = Source { generator, shape: both.shape().into(), working: DType::F64 };
        let second = split(&mut source, &both, [&narrow(&pair[0], 0, kept, pairs), &narrow(&pair[1], 0, 0, pairs)])?;
        let first = subtract(&both, second.eval()?)?;
        shares = concat(&[&first, &narrow(&shares, 0, pairs, kept - pairs), &second], 0)?;
    }
    shares.moveaxis(&[0], &[-1])?.as_contiguous(Order::C)
}
