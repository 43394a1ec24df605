//! The distributions of whole numbers.

use super::distribution::Domain::{Count, Positive, Probability, Real};
use super::distribution::{BINOMIAL, Distribution, GAMMA, HYPERGEOMETRIC, POISSON, Source, ZIPF};
use super::distribution::{formula, guarded, shape_of};
use super::{Generator, Size, scale_block};
use crate::array::{Array, Operand};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};

/// The greatest mean of a Poisson count: ten deviations short of what int64 holds.
pub(super) const MAX_MEAN: f64 = 9.223_372_006_484_771e18;
/// NumPy's limit on the items of one kind in an urn.
pub(super) const MAX_ITEMS: i64 = 1_000_000_000;

impl Generator {
    /// Int64 counts from the Poisson distribution, with mean `lam`.
    pub fn poisson(&mut self, lam: impl Into<Operand>, size: Size) -> Result<Array> {
        Distribution::new("poisson", [Real.of("lam", lam)])
            .requiring("lam must be from 0 to about 9.2e18", |[lam]| lam.greater_equal(0) & lam.less_equal(MAX_MEAN))
            .counts(self, size, |source, [lam]| source.counts(&POISSON, &[&lam]))
    }

    /// How many of `n` trials succeed, each with chance `p`, as int64.
    pub fn binomial(&mut self, n: impl Into<Operand>, p: impl Into<Operand>, size: Size) -> Result<Array> {
        Distribution::new("binomial", [Count.of("n", n), Probability.of("p", p)]).counts(
            self,
            size,
            |source, [n, p]| source.counts(&BINOMIAL, &[&n, &p]),
        )
    }

    /// How many trials fail before `n` have succeeded, each with chance `p`, as int64.
    pub fn negative_binomial(&mut self, n: impl Into<Operand>, p: impl Into<Operand>, size: Size) -> Result<Array> {
        Distribution::new("negative_binomial", [Positive.of("n", n), Probability.of("p", p)])
            .requiring("n is NaN or too large, or p is too small", |[n, p]| {
                p.greater(0) & ((1 - &p) * (n.sqrt() * 10 + n)).less_equal(p * MAX_MEAN)
            })
            .counts(self, size, |source, [n, p]| {
                let mean =
                    formula([&source.floats(&GAMMA, &n)?, &p], |[total, p]| (total * (1 - &p) / p).minimum(MAX_MEAN))?;
                source.counts(&POISSON, &[&mean])
            })
    }

    /// How many trials it takes for one to succeed, each with chance `p`, as int64. It saturates.
    pub fn geometric(&mut self, p: impl Into<Operand>, size: Size) -> Result<Array> {
        Distribution::new("geometric", [Probability.of("p", p)])
            .requiring("p cannot be 0", |[p]| p.not_equal(0))
            .counts(self, size, |source, [p]| {
                source.map([&p], |draw, [p]| {
                    let trials = (draw.level().log() / (-p).log1p()).ceil().maximum(1);
                    trials.less(2f64.powi(63)).r#where(trials.astype(DType::I64), i64::MAX)
                })
            })
    }

    /// How many of `nsample` items are good, when they are taken from `ngood` and `nbad` with none put back, as int64.
    pub fn hypergeometric(
        &mut self,
        ngood: impl Into<Operand>,
        nbad: impl Into<Operand>,
        nsample: impl Into<Operand>,
        size: Size,
    ) -> Result<Array> {
        Distribution::new(
            "hypergeometric",
            [Count.of("ngood", ngood), Count.of("nbad", nbad), Count.of("nsample", nsample)],
        )
        .requiring("ngood and nbad must be less than 10**9", |[good, bad, _]| good.maximum(bad).less(MAX_ITEMS))
        .requiring("nsample cannot be more than ngood + nbad", |[good, bad, taken]| taken.less_equal(good + bad))
        .counts(self, size, |source, [ngood, nbad, nsample]| source.counts(&HYPERGEOMETRIC, &[&ngood, &nbad, &nsample]))
    }

    /// Positive int64, with chances in proportion to `p ** k / k`.
    pub fn logseries(&mut self, p: impl Into<Operand>, size: Size) -> Result<Array> {
        Distribution::new("logseries", [Probability.of("p", p)])
            .requiring("p cannot be 1", |[p]| p.not_equal(1))
            .counts(self, size, |source, [p]| {
                // Kemp's mixture of geometric laws.
                source.map([&p], |draw, [p]| {
                    let log_failure = (-((-p).log1p() * draw.fraction()).exp()).log1p();
                    (draw.level().log() / log_failure).astype(DType::I64) + 1
                })
            })
    }

    /// Positive int64, with chances in proportion to `k ** -a`.
    pub fn zipf(&mut self, a: impl Into<Operand>, size: Size) -> Result<Array> {
        Distribution::new("zipf", [Real.of("a", a)]).requiring("a must be more than 1", |[a]| a.greater(1)).counts(
            self,
            size,
            |source, [a]| source.counts(&ZIPF, &[&a]),
        )
    }

    /// [`integers`](Self::integers) with ends that may be arrays. With `endpoint`, `high` may be drawn too.
    pub fn integers_each(
        &mut self,
        low: impl Into<Operand>,
        high: impl Into<Operand>,
        size: Size,
        dtype: DType,
        endpoint: bool,
    ) -> Result<Array> {
        self.attempt("integers", |generator| {
            let (least, greatest) = super::range_of(dtype)?;
            // A number is made inclusive here, since no dtype holds 2**64.
            let (high, excess) = match high.into() {
                Operand::Scalar(Scalar::Int(high)) => (Scalar::Int(high.saturating_sub((!endpoint).into())).into(), 0),
                high => (high, i32::from(!endpoint)),
            };
            let (low, high) = (generator.whole(low.into())?, generator.whole(high)?);
            let shape = shape_of(&[low.clone(), high.clone()], size)?;
            let fits = formula([&low, &high], |[low, high]| {
                low.greater_equal(Scalar::Int(least)) & high.less_equal(Scalar::Int(greatest + i128::from(excess)))
            })?;
            let is_ordered =
                formula([&low, &high], |[low, high]| if excess == 0 { low.less_equal(high) } else { low.less(high) })?;
            let low = guarded(&low, &fits, error!(Value, "integers: low or high is out of bounds for {dtype}"))?;
            let low = guarded(&low, &is_ordered, error!(Value, "integers: there are none from low up to high"))?;
            Source { generator, shape, working: DType::F32 }.map([&low, &high], |draw, ends| {
                let [low, high] = ends.map(|end| end.astype(DType::U64));
                (scale_block(draw.block, high - &low - excess) + low).astype(dtype)
            })
        })
    }

    /// An end of a range, in a dtype of integers that holds it. As in NumPy, a float is truncated.
    fn whole(&self, end: Operand) -> Result<Array> {
        match end {
            Operand::Scalar(Scalar::Int(number)) if number > 0 => {
                self.device.fill(&[], Scalar::Int(number), DType::U64)
            }
            Operand::Scalar(Scalar::Int(number)) => self.device.fill(&[], Scalar::Int(number), DType::I64),
            Operand::Scalar(number) => self.whole(self.device.fill(&[], number, number.default_dtype())?.into()),
            Operand::Array(array) if array.dtype().is_integer() => Ok(array),
            Operand::Array(array) => {
                ensure!(!array.dtype().is_complex(), DType, "low and high must be real, not {}", array.dtype());
                array.astype_checked(DType::I64)
            }
        }
    }
}
