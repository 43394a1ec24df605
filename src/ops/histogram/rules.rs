//! The rules that choose a number of bins from the data.

use super::{Histogram, ensure_range};
use crate::array::functions::{greater_equal, less_equal, logical_and, multiply};
use crate::array::{Array, compose};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::ops::{QuantileMethod, Selector};

/// How the width of a histogram's bins follows from its `n` elements, as in NumPy's `histogram_bin_edges`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BinRule {
    /// The narrower of `Sturges` and `FreedmanDiaconis`, with at most twice as many bins as `Sqrt` for the latter.
    Auto,
    /// Twice the interquartile range, over the cube root of `n`.
    FreedmanDiaconis,
    /// `Sturges`, with more bins for skewed data.
    Doane,
    /// About 3.5 standard deviations, over the cube root of `n`.
    Scott,
    /// The best by cross-validation, of up to 100 bins or `Sqrt`'s. It takes a histogram for each.
    Stone,
    /// Twice the cube root of `n` bins.
    Rice,
    /// `log2(n) + 1` bins.
    Sturges,
    /// The square root of `n` bins.
    Sqrt,
}

async fn number(array: Result<Array>) -> Result<f64> {
    Ok(array?.astype(DType::F64)?.read::<f64>()?.await?[0])
}

/// The elements of a vector that lie in a range, of which there is at least one.
struct Sample {
    x: Array,
    /// From the least to the greatest.
    spread: f64,
    range: (f64, f64),
}

impl BinRule {
    /// The number of bins for a vector. It waits for the device.
    pub(super) async fn count(self, data: &Array, range: Option<(f64, f64)>) -> Result<usize> {
        let mut x = if data.dtype() == DType::Bool { data.astype(DType::U8)? } else { data.clone() };
        if let Some((low, high)) = range {
            ensure_range(low, high)?;
            let is_inside = logical_and(greater_equal(&x, low)?, less_equal(&x, high)?)?;
            x = x.get_async(&[Selector::Array(is_inside)]).await?;
        }
        if x.size() == 0 {
            return Ok(1);
        }
        let (least, greatest) = (number(x.eval()?.min(..)).await?, number(x.max(..)).await?);
        ensure!(least.is_finite() && greatest.is_finite(), Value, "the data's range is not finite; give a range");
        if least == greatest {
            return Ok(1);
        }
        let (low, high) = range.unwrap_or((least, greatest));
        let width = Sample { x, spread: greatest - least, range: (low, high) }.width(self).await?;
        let least_width = if data.dtype().is_float() { 0.0 } else { 1.0 };
        Ok(if width > 0.0 { (((high - low) / width.max(least_width)).ceil() as usize).max(1) } else { 1 })
    }
}

impl Sample {
    /// Zero if the rule has nothing to go by.
    async fn width(&self, rule: BinRule) -> Result<f64> {
        let (x, n) = (&self.x, self.x.size() as f64);
        let (sturges, sqrt) = (self.spread / (n.log2() + 1.0), self.spread / n.sqrt());
        Ok(match rule {
            BinRule::Sqrt => sqrt,
            BinRule::Sturges => sturges,
            BinRule::Rice => self.spread / (2.0 * n.powf(1.0 / 3.0)),
            BinRule::Scott => (24.0 * std::f64::consts::PI.sqrt() / n).powf(1.0 / 3.0) * number(x.std(.., 0.0)).await?,
            BinRule::FreedmanDiaconis => self.freedman_diaconis().await?,
            BinRule::Auto => self.freedman_diaconis().await?.max(sqrt / 2.0).min(sturges),
            BinRule::Doane if n < 3.0 => 0.0,
            BinRule::Doane => {
                let inputs = [x.into(), x.mean(..)?.into(), x.std(.., 0.0)?.into()];
                let cubes = compose(x.device(), inputs, None, |[x, mean, deviation]| {
                    let score = (x - mean) / deviation;
                    score.square() * score
                });
                let (skew, error) =
                    (number(cubes?.mean(..)).await?, (6.0 * (n - 2.0) / ((n + 1.0) * (n + 3.0))).sqrt());
                self.spread / (1.0 + n.log2() + (1.0 + skew.abs() / error).log2())
            }
            BinRule::Stone => self.stone().await?,
        })
    }

    async fn freedman_diaconis(&self) -> Result<f64> {
        let fractions = self.x.device().array(&[0.25, 0.75], &[2])?;
        let quartiles =
            self.x.quantile(fractions, .., QuantileMethod::Linear)?.astype(DType::F64)?.read::<f64>()?.await?;
        Ok(2.0 * (quartiles[1] - quartiles[0]) * (self.x.size() as f64).powf(-1.0 / 3.0))
    }

    /// The width with the least estimate of the integrated squared error.
    async fn stone(&self) -> Result<f64> {
        let (n, mut best) = (self.x.size() as f64, (f64::INFINITY, 0.0));
        for count in 1..=self.x.size().isqrt().max(100) {
            let (counts, _) = self.x.histogram(Histogram::bins(count).range(self.range.0, self.range.1))?;
            let counts = counts.astype(DType::F64)?;
            let (squares, width) = (number(multiply(&counts, &counts)?.sum(..)).await?, self.spread / count as f64);
            let error = (2.0 - (n + 1.0) * squares / (n * n)) / width;
            if error < best.0 {
                best = (error, width);
            }
        }
        Ok(best.1)
    }
}
